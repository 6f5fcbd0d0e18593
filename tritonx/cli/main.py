"""`tritonx`: the reports. Only the module of the subcommand that is asked for is loaded."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

import tritonx
from tritonx.cli.exit_status import exit_status

_SUBCOMMANDS = {
    "explain": "say why a kernel is slow: narrow accesses, conversions, registers",
    "memory": "list what takes the shared and tensor memory of a kernel",
    "layout": "show which warp, lane and register hold each element of a tensor",
    "check": "run two modules on the CPU and compare what they compute",
    "diff": "say what changed between two builds of some kernels",
    "reduce": "shrink a module while a pass fails on it in the same way",
    "tune": "search faster builds of the kernels of a script, or run it with them",
}


def main(arguments: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(sys.argv[1:] if arguments is None else arguments))


def _run(arguments: Sequence[str]) -> int:
    parser = ArgumentParser(prog="tritonx", description="Reports on Triton's IR.")
    parser.add_argument("--version", action="version", version=f"tritonx {tritonx.__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:
            module = import_module(f"tritonx.cli.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    return args.run(args)
