"""What a report asks of the module that it is about."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.traits import SymbolOpInterface

from tritonx.dialects import ttg
from tritonx.dialects.functions import functions_in
from tritonx.dialects.tt.base import types_of
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.types import encoding_of, is_tensor


def require_ttgir(module: ModuleOp, position: Position | None = None) -> None:
    """A module that has no layouts to report on must not get an all-clear."""
    ops = ops_under(module)
    if any(isinstance(op, ttg.ConvertLayoutOp | ttg.LocalAllocOp) for op in ops):
        return
    if all(function.name == "llvm.func" for function in functions_in(module)):
        raise Error("expected TTGIR, but the module has no tt.func", position)
    tensors = [each for op in ops for each in types_of(op) if is_tensor(each)]
    is_bare = all(encoding_of(each) is None for each in tensors)
    if is_bare and (tensors or "ttg.num-warps" not in module.attributes):
        advice = "compile it first, as the flag --target cuda:90 does"
        raise Error(f"this is TTIR, which has no layouts yet; {advice}", position)


def function_name(function: Operation) -> str:
    name = SymbolOpInterface().get_sym_attr_name(function)
    return "-" if name is None else name.data
