"""A lit case that holds when no pass runs would also hold if its pass did nothing at all."""

import re
import shlex
from pathlib import Path

import pytest
from filecheck.matcher import Matcher
from filecheck.options import Options

from tritonx.cli import opt
from tritonx.transforms import PASS_NAMES

SUITE = Path(__file__).with_name("filecheck")
RUN = re.compile(r"RUN: tritonx-opt %s (.*?) \| filecheck %s(?: --check-prefix(?:es)?=(\S+))?\n")


def is_pass(flag):
    return flag.lstrip("-").partition("=")[0] in PASS_NAMES


def runs_of_passes(path):
    """For each RUN line that runs passes, its other flags and its check prefixes."""
    for command, prefixes in RUN.findall(path.read_text()):
        flags = [flag for flag in shlex.split(command) if "verify-diagnostics" not in flag]
        if any(map(is_pass, flags)):
            yield [flag for flag in flags if not is_pass(flag)], (prefixes or "CHECK").split(",")


def cases(text, prefixes):
    """The name and the text of each case. A file without labels is one case."""
    labels = list(re.finditer(rf"(?:{'|'.join(prefixes)})-LABEL: .*?(@\w+)", text))
    if not labels:
        yield "the whole file", text
    for label, after in zip(labels, [*labels[1:], None], strict=False):
        if after is None:
            yield label[1], text[label.start() :]
        else:  # The next label keeps the checks from matching in the functions that follow.
            end = prefixes[0] + "-LABEL: .func {{.*}}" + after[1] + "("
            yield label[1], text[label.start() : after.start()] + end


def holding_without_a_pass(path, scratch):
    """The cases for which every RUN line's checks hold on the file's own, unchanged IR."""
    checks, unchanged = scratch / "checks", scratch / "unchanged"
    names, failing = set(), set()
    for flags, prefixes in runs_of_passes(path):
        assert opt.main([str(path), *flags, "-o", str(unchanged)]) == 0
        for name, case in cases(path.read_text(), prefixes):
            checks.write_text(case)
            names.add(name)
            if Matcher.from_opts(Options(str(checks), str(unchanged), prefixes)).run():
                failing.add(name)
    return sorted(names - failing)


# The tests under Tools/ are about the command line, whatever its passes do.
FILES = [
    path.relative_to(SUITE).as_posix()
    for path in sorted(SUITE.rglob("*.*ir"))
    if path.parent.name != "Tools" and any(runs_of_passes(path))
]


@pytest.mark.parametrize("file", FILES)
def test_each_case_fails_without_its_pass(file, tmp_path):
    assert holding_without_a_pass(SUITE / file, tmp_path) == []


def test_a_case_that_holds_is_found_beside_one_that_fails(tmp_path):
    path = tmp_path / "sample.mlir"
    path.write_text("""// RUN: tritonx-opt %s -canonicalize | filecheck %s
        // CHECK-LABEL: @idle
        // CHECK-NOT: arith.addi
        tt.func @idle() { tt.return }
        // CHECK-LABEL: @dead_sum
        // CHECK-NOT: arith.addi
        tt.func @dead_sum(%n: i32) { %sum = arith.addi %n, %n : i32 tt.return }
        """)
    assert holding_without_a_pass(path, tmp_path) == ["@idle"]
