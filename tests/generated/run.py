"""Checks many generated programs against every pass, and against the Triton wheel if installed.

    python -m tests.generated.run --count 1000 --seed 0 --keep /tmp/faults

Program N is the same in every run, and a run takes the programs from SEED to SEED + COUNT - 1.
"""

import sys
from argparse import ArgumentParser
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from tests.generated.properties import GENERATORS, TRITONS_FAULTS, Fault, Judge
from tests.generated.reference import Reference
from tests.generated.tapes import Tape, random_tape, shrink


def _keep(folder: Path, seed: int, fault: Fault, judge: Judge, shrinks: bool) -> None:
    details = [fault.detail]

    def fails(tape: Tape) -> bool:
        again = [f.detail for f in judge.faults(tape, [fault.pass_name]) if f.kind == fault.kind]
        details.extend(again)
        return bool(again)

    tape = shrink(random_tape(seed), fails) if shrinks else random_tape(seed)
    folder.mkdir(parents=True, exist_ok=True)
    text = f"// {' '.join(details[-1].split())}\n{GENERATORS[fault.pass_name](tape)}"
    (folder / f"{fault.pass_name}.{fault.kind}.{seed}.mlir").write_text(text)


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save failing programs here")
    parser.add_argument(
        "--shrink", type=int, default=5, metavar="N", help="shrink the first N of each kind"
    )
    parser.add_argument(
        "--pass", dest="passes", action="append", choices=GENERATORS, help="default: all"
    )
    parser.add_argument(
        "--rotate", action="store_true", help="run the first pass, and only one other in turn"
    )
    parser.add_argument("--no-triton", action="store_true", help="do not compare with the wheel")
    args = parser.parse_args()

    reference = None if args.no_triton or not find_spec("triton") else Reference()
    judge, faults = Judge(reference), Counter[tuple[str, str]]()
    first, *others = args.passes or GENERATORS
    for seed in range(args.seed, args.seed + args.count):
        due = [others[seed % len(others)]] if args.rotate and others else others
        for fault in judge.faults(random_tape(seed), [first, *due]):
            print(f"{seed}: {fault.pass_name}: {fault.kind}: {fault.detail[:300]}", flush=True)
            faults[fault[:2]] += 1
            if args.keep:
                _keep(args.keep, seed, fault, Judge(reference), faults[fault[:2]] <= args.shrink)

    print(f"{args.count:7} programs")
    for what, count in sorted(judge.tally.items()):
        print(f"{count:7} {what}")
    for (name, kind), count in sorted(faults.items()):
        print(f"{count:7} {kind} in {name}")
    return int(any(kind not in TRITONS_FAULTS for _, kind in faults))


if __name__ == "__main__":
    sys.exit(main())
