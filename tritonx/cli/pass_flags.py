"""The passes that a command can name: ours, plugins', the installed Triton's and xDSL's."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from xdsl.passes import ModulePass

from tritonx.ir.errors import PassError, suggestion
from tritonx.pipeline.pass_lists import configured, make_pass, parse_pipeline
from tritonx.pipeline.plugins import load_plugin, universe_passes
from tritonx.transforms import MLIR_NAMES, PASS_NAMES

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from tritonx.host.triton.borrowed import BorrowedPasses
    from tritonx.host.triton.catalogue import TritonPass

WITH_TRITON_HELP = "Run the passes that tritonx lacks on the installed Triton"
PLUGIN_HELP = "Load the passes of a Python file or module"

_INTEL_PASS = "tritonintelgpu-remove-layout-conversions"
_ON, _OFF = ("on", "true", "1"), ("off", "false", "0")
_INTEL_VARIABLES = {
    # Intel's pass asks only whether this is a boolean, so even 0 means yes.
    "TRITON_INTEL_REMOVELAYOUTCONVERSION_SUPPORT_FOR_LOOP": (_ON + _OFF, "slice-through-loops"),
    "TRITON_INTEL_ENABLE_BLOCK_IO_ALL_LAYOUTS": (_OFF, "block-io-for-all-layouts=false"),
}
"""The values of each variable that count, in either case, and the option that they stand for."""


def add_pass_flags(parser: ArgumentParser) -> None:
    flag = "load-pass-plugin"
    parser.add_argument("--with-triton", "-with-triton", action="store_true", help=WITH_TRITON_HELP)
    parser.add_argument(
        "--with-triton=all",
        "-with-triton=all",
        dest="with_triton",
        action="store_const",
        const="all",
        help="Run Triton's pass even where tritonx has one of the same name",
    )
    parser.add_argument(
        f"--{flag}", f"-{flag}", metavar="FILE", action="append", default=[], help=PLUGIN_HELP
    )


def finder_from(args: Namespace) -> PassFinder:
    chosen = args.with_triton
    return PassFinder(
        args.load_pass_plugin, with_triton=bool(chosen), prefer_triton=chosen == "all"
    )


def passes_from(args: Namespace, pipelines: Iterable[str]) -> list[ModulePass]:
    """The passes of some pipelines, under the flags of `add_pass_flags`. Raises `PassError`."""
    finder = finder_from(args)
    return finder.joined([each for text in pipelines for each in finder.parse(text)])


class PassFinder:
    """Looks a name up among the plugins' passes, then ours, Triton's if allowed, and xDSL's."""

    def __init__(
        self, plugins: Iterable[str], *, with_triton: bool = False, prefer_triton: bool = False
    ) -> None:
        self.plugins: dict[str, type[ModulePass]] = {}
        for plugin in plugins:
            for name, found in load_plugin(plugin).items():
                if _is_ours(name) or self.plugins.setdefault(name, found) is not found:
                    raise PassError(f"the plugin {plugin} has a pass '{name}'; that name is taken")
        self.borrowed = {
            name: found
            for name, found in (_triton_passes() if with_triton else {}).items()
            if name not in self.plugins and (prefer_triton or not _is_ours(name))
        }

    def has(self, name: str) -> bool:
        return _is_ours(name) or name in (self.plugins | self.borrowed) or name in universe_passes()

    def make(self, name: str, options: str) -> ModulePass:
        if name in self.plugins:
            return configured(self.plugins[name], name, options)
        if name in self.borrowed:
            from tritonx.host.triton.borrowed import BorrowedPasses

            return BorrowedPasses((self.borrowed[name].configured(options),))
        if not self.has(name):
            raise self.unknown(name)
        if not _is_ours(name):
            from tritonx.pipeline.xdsl_passes import refuse_if_for_hosts

            refuse_if_for_hosts(name)
        return make_pass(name, f"{_defaults_from_environment(name)} {options}")

    def parse(self, pipeline: str) -> list[ModulePass]:
        return parse_pipeline(pipeline, self.make)

    def joined(self, passes: list[ModulePass]) -> list[ModulePass]:
        """Borrowed passes that follow each other become one, so that Triton keeps the module."""
        if not self.borrowed:
            return passes
        from tritonx.host.triton.borrowed import joined

        return joined(passes)

    def as_borrowed(self, module_pass: ModulePass) -> BorrowedPasses | None:
        if not self.borrowed:
            return None
        from tritonx.host.triton.borrowed import BorrowedPasses

        return module_pass if isinstance(module_pass, BorrowedPasses) else None

    def unknown(self, name: str, flags: Collection[str] = ()) -> PassError:
        """The error for a name in a pipeline or, with the command's other `flags`, for a flag."""
        dash, what = ("-", "pass or option") if flags else ("", "pass")
        known = [dash + each for each in (*flags, *PASS_NAMES, *self.plugins, *self.borrowed)]
        try:
            if name in _triton_passes():
                return PassError(f"tritonx has no pass '{name}'; add -with-triton to run Triton's")
            hint = suggestion(dash + name, known)
        except PassError:
            hint = suggestion(dash + name, known, 0.8)
            hint = hint or "; Triton's own passes need -with-triton and the `triton` package"
        return PassError(f"unknown {what} '{dash}{name}'{hint}")


def _is_ours(name: str) -> bool:
    return name in PASS_NAMES or name in MLIR_NAMES


def _triton_passes() -> dict[str, TritonPass]:
    from tritonx.host.triton.catalogue import triton_passes  # Most runs never load Triton.

    return triton_passes()


def _defaults_from_environment(name: str) -> str:
    return " ".join(
        option
        for variable, (values, option) in _INTEL_VARIABLES.items()
        if name == _INTEL_PASS and os.environ.get(variable, "").lower() in values
    )
