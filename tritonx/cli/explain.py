"""`tritonx explain`: one file in full, or folders as a table of kernels."""

import sys
from argparse import ArgumentParser, Namespace

from tritonx.api import parse
from tritonx.cli.batch import run_batch
from tritonx.cli.files import display_name, read_text
from tritonx.dialects import tt
from tritonx.ir.internals import ops_under
from tritonx.reports.explain import formatting
from tritonx.reports.explain.conversions import Explanation, explain


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="FILE|DIR",
        help="TTGIR files, or folders such as a Triton cache to search for .ttgir files",
    )
    parser.add_argument("--json", action="store_true", help="write JSON, in program order")


def run(args: Namespace) -> int:
    batch = run_batch(_explain_file, args.paths)
    if args.json:
        sys.stdout.write(batch.as_json(lambda each: {"conversions": formatting.as_json(each[1])}))
    elif batch.has_folder:
        rows = [(kernel, name, found) for name, (kernel, found) in batch.results]
        total = formatting.tally([each for _, _, found in rows for each in found])
        sys.stdout.write(f"{formatting.as_table(rows)}\n{len(rows)} file(s), {total}\n")
    else:
        texts = [formatting.as_text(name, found) for name, (_, found) in batch.results]
        sys.stdout.write("\n".join(texts))
    return batch.status


def _explain_file(path: str) -> tuple[str, list[Explanation]]:
    module = parse(read_text(path), display_name(path))
    functions = (op.sym_name.data for op in ops_under(module) if type(op) is tt.FuncOp)
    return next(functions, "-"), explain(module)
