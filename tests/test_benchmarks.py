"""The growth shapes give their passes the work that the benchmark says they do."""

import json
from xml.etree import ElementTree

import pytest
from wheel import LAYOUT_PASS

import tritonx
from benchmarks.growth import FROM_TTIR, ON_TTIR, SHAPES, measure
from benchmarks.steps_report import report

SIZE = 8


@pytest.mark.parametrize(
    ("shape", "name", "op", "left"),
    [
        ("free-chain", LAYOUT_PASS, "ttg.convert_layout", 0),
        ("carried-values", "tritongpu-canonicalize-loops", "arith.muli", 1),
        ("struct-members", "llvm-forward-insertvalue", "llvm.extractvalue", 0),
    ],
)
def test_the_pass_removes_what_the_shape_repeats(shape: str, name: str, op: str, left: int):
    text = SHAPES[shape](SIZE)
    assert text.count(op) == SIZE
    assert tritonx.to_text(tritonx.run(tritonx.parse(text), name)).count(op) == left


@pytest.mark.parametrize("shape", ["anchored-chain", "unrolled", "many-layouts", "many-blocks"])
def test_the_shape_keeps_a_conversion(shape: str):
    module = tritonx.run(tritonx.parse(SHAPES[shape](SIZE)), LAYOUT_PASS)
    assert "ttg.convert_layout" in tritonx.to_text(module)


@pytest.mark.parametrize("name", ON_TTIR)
def test_each_pass_on_ttir_changes_the_masked_loops(name: str):
    def after(passes):
        return tritonx.to_text(tritonx.run(tritonx.parse(SHAPES["masked-loops"](SIZE)), passes))

    assert after(name) != after([])


@pytest.mark.parametrize(
    "name", [FROM_TTIR, "triton-optimize", LAYOUT_PASS, "explain", "diff", "reduce"]
)
def test_a_command_runs_on_a_shape(name: str):
    assert measure("unrolled", name, size=3, repeats=1, memory=False).endswith(" s)")


def test_a_measured_command_prints_nothing(capfd):
    measure("unrolled", "reduce", size=3, repeats=1, memory=True)
    assert capfd.readouterr() == ("", "")


def test_the_table_and_the_chart_of_steps_show_gains_and_losses(tmp_path, capsys):
    def row(time):
        times = {"triton_us": time, "card_us": 900 + time, "step_us": 1000 + time}
        return times | {"loss": 1, "gradient_error": 0}

    variants = {"stock": row(100), "descent": row(125), "tune": row(80)}
    file = tmp_path / "steps.json"
    file.write_text(json.dumps({"bert": {"machine": "A <card>", "variants": variants}}))
    report(file)
    assert "| tune    | 80 us, 1.250     | 980 us, 1.020" in capsys.readouterr().out
    labels = {each.text for each in ElementTree.parse(tmp_path / "steps.svg").iter()}
    assert {"0.80", "1.25", "bert"} <= labels
