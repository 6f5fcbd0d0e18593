"""The `xdsl-opt` plugin. It adds only new names, and loads nothing until one of them is used."""

from functools import partial
from importlib import import_module
from typing import Any

from xdsl.universe import Universe
from xdsl.utils.arg_spec import ArgSpec

from tritonx.dialects import TRITON_DIALECTS, dialect_factories
from tritonx.transforms import XDSL_NAMES, pass_class


def _with_mlir_options(base: type) -> Any:
    """The class under any of its names, with options that are read as `tritonx-opt` reads them."""

    def from_spec(_: type, spec: ArgSpec) -> Any:
        from tritonx.ir.errors import PassError
        from tritonx.pipeline.parsing import configured

        try:
            return configured(base, spec.name, str(spec).partition("{")[2].removesuffix("}"))
        except PassError as error:
            raise SystemExit(str(error)) from None  # As for any mistake on a command line.

    members = {"from_spec": classmethod(from_spec), "__doc__": base.__doc__}
    return type(base.__name__, (base,), members)


def _format(class_name: str) -> Any:
    return _with_mlir_options(getattr(import_module("tritonx.syntax.xdsl_opt"), class_name))


def _pass(name: str) -> Any:
    return _with_mlir_options(pass_class(name))


UNIVERSE = Universe(
    all_dialects={name: dialect_factories()[name] for name in TRITON_DIALECTS},
    all_passes={name: partial(_pass, name) for name in (*XDSL_NAMES.values(), "symbol-dce")},
    all_frontends={
        extension: partial(_format, "TritonFrontend") for extension in ("triton", "ttgir", "ttir")
    },
    all_targets={"triton": partial(_format, "TritonTarget")},
)
