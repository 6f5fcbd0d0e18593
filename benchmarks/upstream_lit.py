"""Runs Triton's own lit tests on tritonx-opt: python -m benchmarks.upstream_lit CHECKOUT

It runs the files that call `triton-opt` only with passes and flags that tritonx-opt has, natively
or, with --with-triton, from the wheel, and says why each other file does not pass. Further
arguments, such as -v or --filter=combine, go to lit. FileCheck is LLVM's, from the Triton wheel.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import triton

from .measure import TRITONX_OPT, print_table

CONFIG = """
import os
import lit.formats
config.name = "Triton"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = {tests!r}
config.test_exec_root = {scratch!r}
config.environment["FILECHECK_OPTS"] = "--enable-var-scope"
config.environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
config.substitutions += [(r"\\btriton-opt\\b", {opt!r}), (r"\\bFileCheck\\b", {filecheck!r})]
"""

CAUSES = {
    "It needs one of LLVM's tools, which is not installed": r"command not found",
    "An option that the wheel lacks or cannot set": r"has no option|only with|unknown pass",
    "Unregistered ops, which the wheel refuses": r"parser failed.*(unregistered|not found for)",
    "IR that this Triton no longer parses": r"(?<!unexpected )error: Triton's parser",
    "A borrowed pass fails or aborts": r"(?<!unexpected )error: Triton's \S+ (failed|aborted)",
    "Intel's triton_gen dialect, which tritonx lacks": r"unknown (attribute #|dialect ')triton_gen",
    "Diagnostics in other words, or a warning": r"was not produced|unexpected error",
    "IR that tritonx refuses": r"error: (tritonx cannot go on|unknown |\w+\.\w+: expected)",
    "The output differs from the checks": r"error: [\w{}-]+: (expected|excluded|is not|is on)",
}
"""The first pattern that a failed test's output has gives its cause."""
MOST_NAMED = 12


def flags_in(text: str) -> set[str]:
    """With the passes that a -pass-pipeline names."""
    pipelines = re.sub(r"\{.*?\}", "", " ".join(re.findall(r"pipeline=.builtin.*\)", text)))
    passes = re.findall(r"[(,] *([a-z][\w-]*) *(?=[,)])", pipelines)
    return {*re.findall(r"(?<![\w=-])--?([a-z][\w-]*)", text), *passes}


def obstacle(test: Path, known_flags: set[str]) -> str | None:
    script = "\n".join(re.findall(r"RUN:(.*)", test.read_text())).replace("\\\n", " ")
    commands = [command for command in re.split(r"[|\n]", script) if "triton-opt" in command]
    missing = " ".join(flags_in(" ".join(commands)) - known_flags)
    if not commands or re.search(r"\btriton-(?!opt)[a-z-]+ +[-%]", re.sub(r"-\S+", "", script)):
        return "Not run: it tests another tool"
    if re.search(r"intel|tritongen|annotate-module", missing):
        return "Not run: it needs a pass of Intel's"
    return "Not run: it needs another pass or flag" if missing else None


def run_lit(folder: Path, names: list[Path], opt: list[str], arguments: list[str]) -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        filecheck = str(Path(triton.__file__).with_name("FileCheck"))
        Path(scratch, "lit.cfg").write_text(
            CONFIG.format(
                tests=str(folder), scratch=scratch, opt=" ".join(opt), filecheck=filecheck
            )
        )
        results = Path(scratch, "results.json")
        lit = [sys.executable, "-c", "from lit.main import main; main()", "-o", results]
        subprocess.call([*lit, *arguments, *(Path(scratch, name) for name in names)])
        return json.loads(results.read_text())["tests"]


def outcome(result: dict) -> str:
    if result["code"] == "PASS":
        return "Passes"
    if result["code"] != "FAIL":
        return f"lit reports {result['code']}"
    matching = (cause for cause, sign in CAUSES.items() if re.search(sign, result["output"]))
    return next(matching, "Another failure")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("--with-triton", nargs="?", const="true", choices=["true", "all"])
    args, lit_arguments = parser.parse_known_args()
    folder = args.checkout.resolve() / "test"
    opt = [*TRITONX_OPT, *([f"-with-triton={args.with_triton}"] if args.with_triton else [])]
    known_flags = flags_in(subprocess.check_output([*opt, "--help"], text=True))
    if not args.with_triton:
        known_flags.remove("run-reproducer")  # It would borrow passes.

    files = defaultdict(list)
    for test in sorted(folder.rglob("*.mlir")):
        files[obstacle(test, known_flags)].append(test.relative_to(folder))
    if not (runnable := files.pop(None, [])):
        parser.error(f"no test that tritonx-opt can run is in {folder}")
    for result in run_lit(folder, runnable, opt, lit_arguments):
        files[outcome(result)].append(result["name"].partition(" :: ")[2])
    rows = [
        [what, len(names), " ".join(map(str, names)) if len(names) <= MOST_NAMED else ""]
        for what, names in sorted(files.items(), key=lambda item: -len(item[1]))
    ]
    print_table(["Result", "Files", "Which"], rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
