"""Runs Triton's own lit tests on tritonx-opt: python -m benchmarks.upstream_lit CHECKOUT

It takes the tests that call `triton-opt` only with flags that tritonx-opt has. Further arguments,
such as -v or --filter=combine, go to lit. FileCheck is LLVM's, from the Triton wheel.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import triton

from .measure import TRITONX_OPT

LEFT_OUT = {"verify-diagnostics", "pass-pipeline"}
"""Tests with these flags check the wording of Triton's errors, or name its other passes."""

CONFIG = """
import lit.formats
config.name = "Triton"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = {tests!r}
config.test_exec_root = {scratch!r}
config.environment["FILECHECK_OPTS"] = "--enable-var-scope"
config.substitutions += [(r"\\btriton-opt\\b", {opt!r}), (r"\\bFileCheck\\b", {filecheck!r})]
"""


def flags_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w=-])--?([a-z][\w-]*)", text))


def can_run(test: Path, known_flags: set[str]) -> bool:
    script = "\n".join(re.findall(r"RUN:(.*)", test.read_text())).replace("\\\n", " ")
    commands = [command for command in re.split(r"[|\n]", script) if "FileCheck" not in command]
    return bool(script) and all(
        "triton-opt" in command and flags_in(command) <= known_flags for command in commands
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    args, lit_arguments = parser.parse_known_args()
    folder = args.checkout.resolve() / "test"
    known_flags = flags_in(subprocess.check_output([*TRITONX_OPT, "--help"], text=True)) - LEFT_OUT
    tests = [test for test in sorted(folder.rglob("*.mlir")) if can_run(test, known_flags)]
    if not tests:
        parser.error(f"no test that tritonx-opt can run is in {folder}")
    with tempfile.TemporaryDirectory() as scratch:
        filecheck = str(Path(triton.__file__).with_name("FileCheck"))
        Path(scratch, "lit.cfg").write_text(
            CONFIG.format(
                tests=str(folder), scratch=scratch, opt=TRITONX_OPT[0], filecheck=filecheck
            )
        )
        lit = [sys.executable, "-c", "from lit.main import main; main()", *lit_arguments]
        return subprocess.call([*lit, *(Path(scratch, test.relative_to(folder)) for test in tests)])


if __name__ == "__main__":
    sys.exit(main())
