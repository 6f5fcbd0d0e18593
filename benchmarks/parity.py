"""Counts the files on which a pass gives Triton's result: python -m benchmarks.parity [FOLDER]"""

import argparse
import sys

import tritonx
from tests.wheel import LAYOUT_PASS, fingerprint, run_triton

from .measure import add_files_argument


def difference(text: str, name: str = LAYOUT_PASS) -> str | None:
    """How tritonx's result differs from the wheel's, if it does."""
    # The layout pass leaves copies of pure ops behind, and how many is no part of its result.
    clean_up = ["cse"] if name == LAYOUT_PASS else []
    try:
        module = tritonx.run(tritonx.parse(text), name)
        ours = run_triton(tritonx.to_text(module), *clean_up)
        theirs = run_triton(text, name, *clean_up)
    except (tritonx.Error, RuntimeError) as error:
        return str(error).partition("\n")[0]
    if fingerprint(ours) == fingerprint(theirs):
        return None
    left = [result.count("ttg.convert_layout") for result in (ours, theirs)]
    return f"another module, with {left[0]} conversions where Triton's has {left[1]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_files_argument(parser)
    parser.add_argument("--pass", dest="name", default=LAYOUT_PASS, help="default: %(default)s")
    args = parser.parse_args()
    same = 0
    for path in args.files:
        if problem := difference(path.read_text(), args.name):
            print(f"{path.name}: {problem}")
        same += problem is None
    print(f"{same} of {len(args.files)} files give Triton's result")
    return same != len(args.files)


if __name__ == "__main__":
    sys.exit(main())
