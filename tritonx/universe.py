"""The `xdsl-opt` plugin. It adds only new names, and loads what is behind one on first use."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

from xdsl.universe import XDSL_UNIVERSE, Universe
from xdsl.utils.arg_spec import ArgSpec

from tritonx.dialects import TRITON_DIALECTS, dialect_factories
from tritonx.ir.bridge.running_tool import for_xdsl, is_command
from tritonx.ir.errors import Error, PassError
from tritonx.ir.patches import when_imported
from tritonx.ir.xdsl_patches import PDL_MODULES, patch_xdsl
from tritonx.transforms import PASS_NAMES, XDSL_NAMES, pass_class


def _with_mlir_options(base: type, **members: object) -> Any:
    """The class under any of its names, with options that are parsed as in `tritonx-opt`."""

    def from_spec(cls: type, spec: ArgSpec) -> Any:
        from tritonx.pipeline.pass_lists import configured

        try:
            return configured(cls, spec.name, str(spec).partition("{")[2].removesuffix("}"))
        except PassError as error:
            raise (SystemExit(str(error)) if is_command() else ValueError(error.message)) from None

    members |= {"from_spec": classmethod(from_spec), "__doc__": base.__doc__}
    return type(base.__name__, (base,), members | {"__module__": base.__module__})


@cache
def _frontend() -> Any:
    from tritonx.pipeline.frontend_and_target import TritonFrontend

    return _with_mlir_options(TritonFrontend)


@cache
def _target() -> Any:
    from tritonx.pipeline.frontend_and_target import TritonTarget

    return _with_mlir_options(TritonTarget)


@cache
def _pass(name: str) -> Any:

    base = pass_class(name)

    def apply(self: Any, *arguments: Any, **named: Any) -> None:
        try:
            base.apply(self, *arguments, **named)
        except Error as error:
            raise for_xdsl(error) from None

    return _with_mlir_options(base, apply=apply)


def _free(ours: dict[str, Callable[[], Any]], taken: dict[str, Any]) -> dict[str, Any]:
    """A name that both had would break every run of `xdsl-opt`."""
    return {name: factory for name, factory in ours.items() if name not in taken}


patch_xdsl()
for _name in PDL_MODULES:
    when_imported(_name, lambda _: import_module("tritonx.pipeline.xdsl_passes"))
UNIVERSE = Universe(
    all_dialects=_free(
        {name: dialect_factories()[name] for name in TRITON_DIALECTS}, XDSL_UNIVERSE.all_dialects
    ),
    all_passes=_free(
        {name: partial(_pass, name) for name in (*PASS_NAMES, *XDSL_NAMES.values())},
        XDSL_UNIVERSE.all_passes,
    ),
    all_frontends=_free(
        dict.fromkeys(("triton", "ttgir", "ttir"), _frontend), XDSL_UNIVERSE.all_frontends
    ),
    all_targets=_free({"triton": _target}, XDSL_UNIVERSE.all_targets),
)
