"""`tritonx tune`: runs an unchanged script under `tritonx.tune` or `tritonx.tuned`."""

import gc
import inspect
import os
import runpy
import sys
import traceback
import warnings
from argparse import REMAINDER, SUPPRESS, ArgumentParser, Namespace

from tritonx.cli.exit_status import FAILURE
from tritonx.ir.errors import Error
from tritonx.tuning import format_results, read_results, record, replay, tune, tuned
from tritonx.tuning.api import NO_LAUNCH

_SEARCH_OPTIONS = [*inspect.signature(tune).parameters][1:]


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Options come before FILE. All that follows SCRIPT is passed on to it."
    parser.add_argument("file", metavar="FILE", help="the tuning file; alone, it is shown")
    parser.add_argument("command", metavar="SCRIPT [ARGS]", nargs=REMAINDER, help="what to run")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--apply", action="store_true", help="use FILE's winners; time nothing")
    add("--record", action="store_true", help="only save the script's launches, in FILE")
    add("--replay", metavar="RECORDING", help="search the launches saved there; run no script")
    add = parser.add_argument_group("the search", argument_default=SUPPRESS).add_argument
    add("--exact", action="store_true", help="keep only winners with bit-identical outputs")
    add("--fast-math", action="store_true", help="also try approximate functions and division")
    add("--layouts-only", action="store_true", help="change nothing but layouts")
    add("--budget", type=float, metavar="SECONDS", help="the time for all kernels (default 600)")
    add("--kernel-budget", type=float, metavar="SECONDS", help="the time for one (default 20)")
    add("--workers", type=int, metavar="N", help="processes that compile (default: one a core)")
    add("--export", metavar="FOLDER", help="write the winners' TTGIR, for TRITON_OVERRIDE_DIR")
    add("--quiet", action="store_true", help="print no progress bar and no table")


def run(args: Namespace) -> int:
    options = {name: getattr(args, name) for name in _SEARCH_OPTIONS if hasattr(args, name)}
    if args.replay:
        if args.command:
            raise Error("--replay runs no script, and options come before the tuning file")
        replay(args.file, args.replay, **options)
        return 0
    if not args.command:
        if options or args.apply or args.record:
            raise Error("expected a script to run after the tuning file")
        print(format_results(read_results(args.file)), end="")
        return 0
    if not os.path.isfile(script := args.command[0]):
        hint = "; options come before the tuning file" if script.startswith("-") else ""
        raise Error(f"cannot run {script}: there is no such file{hint}")
    if options and (args.apply or args.record):
        flag = "--apply" if args.apply else "--record"
        raise Error(f"{flag} searches nothing, so it takes no option of the search")
    if args.apply:
        with tuned(args.file) as uses:
            status = _run_script(args.command)
        applied = sum(each.applied for each in uses)
        print(f"tritonx: {applied} of {len(uses)} launched kernels were tuned", file=sys.stderr)
        return status
    warnings.filterwarnings("error", NO_LAUNCH)
    status = 0
    try:
        with record(args.file) if args.record else tune(args.file, **options):
            status = _run_script(args.command)
            _release_memory()
    except UserWarning as warning:
        if str(warning) != NO_LAUNCH:
            raise
        if not status:
            raise Error(f"{script} launched no Triton kernel in this process") from None
    return status


def _release_memory() -> None:
    """The script has ended, and the search needs room on the card for its own tensors."""
    gc.collect()
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()


def _run_script(command: list[str]) -> int:
    """Runs it as Python would, and returns its exit status. Raises `Error` if it raises."""
    sys.argv = command
    sys.path.insert(0, os.path.dirname(os.path.realpath(command[0])))
    try:
        with warnings.catch_warnings():  # Many scripts turn all warnings off, and ours follow.
            runpy.run_path(command[0], run_name="__main__")
    except SystemExit as end:
        if end.code is None or isinstance(end.code, int):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return FAILURE
    except Exception as error:  # It is the script's own, so its author wants the traceback.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != command[0]:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        raise Error(f"{command[0]} has failed, so tritonx stops too") from None
    return 0
