"""Finding the module in text as people paste it, and splitting a log into its dumps."""

import pytest

import tritonx
from tritonx.pipeline.source import split_log

CLEAN = """#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], \
warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%arg0: tensor<128xi32, #blocked>) -> tensor<128xi32, #blocked> {
    %0 = arith.addi %arg0, %arg0 : tensor<128xi32, #blocked>
    tt.return %0 : tensor<128xi32, #blocked>
  }
}
"""
COMPLAINT = """k.py:3:5: error: 'tt.reduce' op is unhappy
    # The sum of {x
    y = tl.sum(x)
        ^
k.py:3:5: note: see current operation:
%1 = "tt.reduce"(%0) <{axis = 0 : i32}> ({
^bb0(%a: f32, %b: f32):
  "tt.reduce.return"(%a) : (f32) -> ()
}) : (tensor<4xf32>) -> f32
"""
REPRODUCER = '\n{-#\n  external_resources: {\n    mlir_reproducer: {pipeline: "cse"}\n  }\n#-}\n'
TRACEBACK = 'Traceback (most recent call last):\n  File "k.py", line 9\n    run({\nError: failed\n'
FAILED_COMPILE = COMPLAINT + CLEAN + REPRODUCER + TRACEBACK


def prefixed(prefix, text=FAILED_COMPILE):
    lines = enumerate(text.splitlines(), 95)
    return "".join(f"{prefix.format(number)}{line}".rstrip() + "\n" for number, line in lines)


PASTED = {
    "fence": f"It fails on this module (see below:\n\n```mlir\n{CLEAN}```\n\n- Why?\n",
    "indented fence": "1. Run it:\n" + prefixed("   ", f"~~~\n{CLEAN}~~~"),
    "fence with CRLF": f"```\n{CLEAN}```\n".replace("\n", "\r\n"),
    "no indentation": "```\n" + CLEAN.replace("\n    ", "\n").replace("\n  ", "\n") + "```",
    "alias over lines": "```\n" + CLEAN.replace(", order", ",\n  order") + "```",
    "failed compile": FAILED_COMPILE,
    "quoted module line": f"k.mlir:2:1: error: failed\n{CLEAN.splitlines()[1]}\n^\n{CLEAN}",
    "prose that starts like an op": f"torch.compile fails here:\n{CLEAN}tl.sum is to blame.\n",
    "message at a location": f'loc("k.py":1:2): error: a\n{CLEAN}loc(unknown): note: b\n',
    "only messages below": CLEAN + TRACEBACK,
    "label on the first line": f"TTGIR: {CLEAN}",
    "rank": prefixed("[rank0]: "),
    "another rank's message": prefixed("[rank0]: ", CLEAN).replace("\n", "\n[rank1]: hello\n"),
    "worker in colour": prefixed("\x1b[36m(Worker pid=41)\x1b[0m "),
    "lines in colour": prefixed("\x1b[1;31m").replace("\n", "\x1b[0m\n"),
    "time stamp": prefixed("2025-01-02T03:04:05.{}Z "),
    "padded seconds": prefixed("[{:5}.25] "),
    "logger": prefixed("[rank3]:E0102 03:04:05.{} 77 torch/run.py:12] [0/0] "),
    "build step": prefixed("#12 {}.5 "),
    "numbered lines": prefixed("{:6}\t"),
    "lines numbered by grep": prefixed("k.log:{}:"),
    "lines numbered in a margin": prefixed("{:3} | "),
    "elapsed time": prefixed("[+{}ms] "),
    "another task's message": prefixed("0: ", CLEAN).replace("\n", "\n1: hello\n"),
    "file names around": f"kernel.ttgir\n{CLEAN}\nkernel.py\n",
    "prose like an op above a fence": f"tt.dot with %a crashes\n```\n{CLEAN}```",
    "a trainer's dictionaries around": f"{{'loss': 0.2}}\n{CLEAN}{{\"loss\": 0.1}}\n",
    "fence on the same lines": f"```{CLEAN.rstrip()}```",
    "quotation": prefixed("> "),
    "pytest": prefixed("E       "),
}


@pytest.mark.parametrize("text", PASTED.values(), ids=PASTED)
def test_pasted_text_gives_the_clean_module_and_true_positions(text):
    assert tritonx.to_text(tritonx.parse(text)) == CLEAN

    above = text[: text.index("arith.addi")].split("\n")
    with pytest.raises(tritonx.ParseError) as raised:
        tritonx.parse(text.replace("addi", "addz"), "log")
    assert str(raised.value.position) == f"log:{len(above)}:{len(above[-1]) + 1}"


def test_functions_without_a_module_are_found():
    functions = "tt.func @f() {\n  tt.return\n}\ntt.func @g() {\n  tt.return\n}\n"
    assert len(tritonx.parse(prefixed("> ", f"```\n{functions}```")).ops) == 2


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (f"Before:\n{CLEAN}After:\n{CLEAN}", "that of line 3; keep only the one"),
        (f"{CLEAN}becomes\n{CLEAN}", "that of line 2; keep only the one"),
        (prefixed("[rank0]: ", CLEAN) + prefixed("[rank1]: ", CLEAN), "start with '.rank0.:'"),
    ],
)
def test_two_modules_are_ambiguous(text, advice):
    with pytest.raises(tritonx.ParseError, match=f"ambiguous.*{advice}"):
        tritonx.parse(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(CLEAN + CLEAN, "a second module"), ("It fails:\n```\n%0 = ...\n```", "no line .* a module")],
)
def test_no_module_or_one_too_many_is_named_as_the_cause(text, cause):
    with pytest.raises(tritonx.ParseError, match=cause):
        tritonx.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "}\n",
        CLEAN + "tt.fnuc @g() {\n}\n",
        CLEAN + "oops\ntt.func @g() {\n  tt.return\n}\n",
        CLEAN.replace("    tt.return", "oops\n    tt.return"),
        "Nothing but prose.\n",
    ],
)
def test_broken_ir_is_not_taken_for_prose(text):
    with pytest.raises(tritonx.ParseError):
        tritonx.parse(text)


@pytest.mark.parametrize("prefix", ["", "[rank0]: "])
def test_a_log_is_split_into_dumps_between_named_passes(prefix):
    banners = [
        "IR Dump Before Inliner (inline) ('builtin.module' operation) //----- //",
        "IR Dump Before CanonicalizerPass: canonicalize{top-down=true} ('tt.func' operation: @f)",
        "SoftwarePipeliner internal IR Dump After: LowerLoops",
        "IR Dump Before symbol-dce //----- //",
        "IR Dump After CSE Failed (cse) //----- //",
    ]
    log = "".join(f"a warning\n// -----// {banner}\n{CLEAN}" for banner in banners)
    dumps = split_log(prefixed(prefix, log), "log")
    assert [(dump.first_line, dump.after, dump.before) for dump in dumps] == [
        (2, None, "inline"),
        (11, "inline", "canonicalize"),
        (29, "canonicalize", "symbol-dce"),
        (38, "cse", None),
    ]
    assert {tritonx.to_text(tritonx.parse(dump.text)) for dump in dumps} == {CLEAN}
    assert split_log(CLEAN, "k.ttgir") == []


def test_a_dump_is_not_confused_with_the_reproducer_below_it():
    log = f"// -----// IR Dump Before cse\n{CLEAN}{FAILED_COMPILE.replace('addi', 'muli')}"
    (dump,) = split_log(log, "log")
    assert tritonx.to_text(tritonx.parse(dump.text)) == CLEAN


def test_a_quoted_string_is_named():
    with pytest.raises(tritonx.ParseError, match="a quoted string"):
        tritonx.parse(repr(CLEAN))
