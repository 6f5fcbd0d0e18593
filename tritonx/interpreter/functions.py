"""The functions of a module, and which of them are kernels."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Block, Operation

from tritonx.dialects.functions import symbol_name
from tritonx.interpreter.errors import InterpreterError
from tritonx.ir.locations import position_of

_FUNCTIONS = ("tt.func", "llvm.func", "func.func")
CALLS = ("tt.call", "llvm.call", "func.call")


def _top_level(module: ModuleOp) -> Iterator[Operation]:
    for op in module.ops:
        yield from _top_level(op) if isinstance(op, ModuleOp) else (op,)


def functions_by_name(module: ModuleOp) -> dict[str, Operation]:
    """The functions that have a body, by name."""
    found: dict[str, Operation] = {}
    for op in _top_level(module):
        name = symbol_name(op) if op.name in _FUNCTIONS else None
        if name and op.regions[0].blocks and found.setdefault(name, op) is not op:
            raise InterpreterError(f"two modules each have a @{name}", position_of(op.location))
    return found


def is_public(function: Operation) -> bool:
    return function.get_attr_or_prop("sym_visibility") in (None, StringAttr("public"))


def kernels_in(module: ModuleOp, name: str | None) -> dict[str, Operation]:
    """The function with this name; without one, the public functions, or else all."""
    functions = functions_by_name(module)
    if name is None:
        return {name: op for name, op in functions.items() if is_public(op)} or functions
    if name not in functions:
        raise InterpreterError(f"no function is named '{name}'", position_of(module.location))
    return {name: functions[name]}


def entry_of(function: Operation) -> Block:
    return function.regions[0].blocks[0]
