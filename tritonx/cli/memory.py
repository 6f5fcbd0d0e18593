"""`tritonx memory`: one file in full, or folders as a table of kernels."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tritonx.cli.files import STANDARD_STREAM, write_text
from tritonx.cli.kernels import add_kernel_arguments, recorded_metadata, run_over_kernels
from tritonx.dialects import tt
from tritonx.dialects.functions import functions_in
from tritonx.ir.errors import Error
from tritonx.ir.locations import position_of
from tritonx.reports.compiler import Compiler
from tritonx.reports.memory import chart, listing
from tritonx.reports.memory.survey import Survey, survey


def add_arguments(parser: ArgumentParser) -> None:
    add_kernel_arguments(parser)
    parser.add_argument(
        "-o",
        dest="output",
        default=STANDARD_STREAM,
        help="the file to write; a name that ends in .svg gets a picture of one kernel",
    )


def run(args: Namespace) -> int:
    draws = args.output.lower().endswith(".svg")
    if draws and (args.json or args.paths[1:] or Path(args.paths[0]).is_dir()):
        raise Error("a picture is of one file, and cannot be combined with --json")
    batch = run_over_kernels(_surveyed, args)
    if args.target is None:
        checked = [(name, _checked_against_cache(each, name)) for name, each in batch.results]
        batch = replace(batch, results=checked)
    if not batch.results:
        return batch.status
    if draws:
        report = chart.as_svg(batch.results[0][1])
    elif args.json:
        report = batch.as_json(listing.as_json)
    elif batch.has_folder:
        report = listing.as_table(batch.results)
    else:
        report = "\n".join(listing.as_text(name, found) for name, found in batch.results)
    write_text(args.output, report, inputs=[*args.paths, *(name for name, _ in batch.results)])
    return batch.status


def _surveyed(module: ModuleOp, compiler: Compiler | None) -> Survey:
    if not any(isinstance(each, tt.FuncOp) for each in functions_in(module)):
        raise Error("the module has no tt.func", position_of(module.location))
    return survey(module, compiler)


def _checked_against_cache(found: Survey, file: str) -> Survey:
    """Triton's cache keeps the real total beside the IR, which may not show what version it is."""
    recorded = recorded_metadata(file)
    size, version = recorded.get("shared"), recorded.get("triton_version")
    if size in (None, found.shared.total) or version is None:
        return found
    doubt = f"Triton {version} compiled this kernel and recorded {size} bytes"
    return replace(found, doubts=[*found.doubts, doubt])
