"""xDSL's own passes on kernels: PDL, which needs our help, and those that cannot see our ops."""

from collections.abc import Callable
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils import exceptions

from tritonx.dialects.adoption import adopted
from tritonx.dialects.context import KernelContext, OwnContext
from tritonx.ir.bridge.running_tool import for_xdsl
from tritonx.ir.bridge.twins import Twins
from tritonx.ir.errors import Error, PassError, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.interning import is_ours
from tritonx.ir.xdsl_patches import patch_with

FOR_HOSTS_ONLY = {
    "approximate-math-with-bitcast": "`triton-fast-math`",
    "arith-add-fastmath": "`triton-fast-math`",
    "constant-fold-interp": "`canonicalize`",
    "control-flow-hoist": None,
    "convert-arith-to-riscv": None,
    "convert-arith-to-varith": None,
    "convert-arith-to-x86": None,
    "convert-scf-to-cf": "Triton's `convert-scf-to-cf`",
    "convert-scf-to-riscv-scf": None,
    "convert-scf-to-x86-scf": None,
    "convert-stencil-to-csl-stencil": None,
    "function-persist-arg-names": None,
    "scf-for-loop-flatten": "Triton's `tritongpu-fuse-nested-loops`",
    "scf-for-loop-range-folding": None,
    "scf-for-loop-unroll": "`triton-unroll-loads`, or Triton's `triton-loop-unroll`",
}
"""The passes that match xDSL's classes of `arith`, `math` and `scf`, and a kernel's equivalent."""


def refuse_if_for_hosts(name: str) -> None:
    """In our commands all code is made of our ops, so such a pass would silently do nothing."""
    if name in FOR_HOSTS_ONLY:
        instead = f"; for a kernel there is {other}" if (other := FOR_HOSTS_ONLY[name]) else ""
        raise PassError(f"xDSL's {name} acts only on a host's code, under xdsl-opt{instead}")


def apply_pdl(apply: Callable[..., None], pdl_pass: Any, host: Context, module: ModuleOp) -> None:
    """PDL matches ops by name, but creates them in the classes of the context that it is given."""
    if not isinstance(host, OwnContext) and not any(is_ours(type(op)) for op in module.walk()):
        return apply(pdl_pass, host, module)
    kernels, old = KernelContext(host), set(ops_under(module))
    (file,) = vars(pdl_pass).values()
    try:
        if file is not None:
            open(file).close()  # xDSL only asserts that it exists.
        elif not any(op.name.startswith("pdl") for op in old):
            raise PassError(f"{pdl_pass.name} needs a file of patterns, or some in the module")
        with adopted(module, strict=False):
            apply(pdl_pass, kernels, module)
            twins = Twins.ours(kernels)  # xDSL's parser has read the patterns' constants.
            for op in ops_under(module):
                if op not in old and is_ours(type(op)):
                    op.properties = {name: twins.attribute(v) for name, v in op.properties.items()}
    except Exception as failure:  # xDSL's interpreter refuses a pattern with any kind of exception.
        raise for_xdsl(_diagnostic(failure, pdl_pass.name, str(file))) from failure


def _diagnostic(failure: Exception, name: str, file: str) -> Error:
    if isinstance(failure, Error) and not isinstance(failure, exceptions.ParseError):
        return failure
    if isinstance(failure, exceptions.ParseError):
        place = failure.span.get_location()
        return PassError(failure.msg, Position(file, place.line, place.col + 1))
    return PassError(f"{name} cannot apply its patterns: {type(failure).__name__}: {failure}")


patch_with("apply", apply_pdl)
