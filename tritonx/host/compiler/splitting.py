"""Gives each kernel a module of its own, with the functions that it calls, as Triton needs it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerType, ModuleOp, StringAttr, UnknownLoc, i32, i64
from xdsl.ir import Attribute, Operation

from tritonx.dialects import TRITON_DIALECTS, tt
from tritonx.dialects.adoption import adopted, verify_adopted
from tritonx.dialects.functions import callee_name, symbol_name
from tritonx.ir.bridge.twins import Form
from tritonx.ir.errors import PassError, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.interning import is_ours
from tritonx.ir.locations import position_of
from tritonx.ir.text.attribute_writer import spell
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module

_AS_TRITONS = {"func.func": tt.FuncOp, "func.call": tt.CallOp, "func.return": tt.ReturnOp}
_FLOATS = {"f16": "fp16", "bf16": "bf16", "f32": "fp32", "f64": "fp64"}
_FP8 = {"f8E4M3FN": "fp8e4nv", "f8E4M3FNUZ": "fp8e4b8", "f8E5M2": "fp8e5", "f8E5M2FNUZ": "fp8e5b16"}


class SingleKernel(NamedTuple):
    name: str
    module: ModuleOp
    """A copy, whose first op is the kernel."""
    listing: str
    """The module's text if it has ops that had no location. They now have one in `<name>`."""

    def error(self, message: str, position: Position | None = None) -> PassError:
        """At this position, or else at the kernel's."""
        position = position or position_of(self.module.location)
        is_listed = position is not None and position.file == f"<{self.name}>"
        line = self.listing.split("\n")[position.line - 1] if position and is_listed else None
        return PassError(message, position, line)

    def signature(self) -> dict[str, str]:
        """The types of the arguments, as Triton's launcher names them."""
        function: Any = self.module.body.block.first_op
        if not (self.name.isascii() and self.name.isidentifier()):
            raise self.error(f"expected a name of letters, digits and _, found '{self.name}'")
        if function.function_type.outputs:
            raise self.error(f"a kernel has no results; make @{self.name} private to call it")
        pending, kinds = [*function.function_type.inputs], list[str]()
        while pending:
            found = pending.pop(0)
            if isinstance(found, tt.TensorDescType):
                # The launcher passes a descriptor's shape and strides right after it.
                companions = [i32] * len(found.shape) + [i64] * len(found.shape)
                if pending[: len(companions)] != companions:
                    raise self.error("expected a descriptor's i32 shape and i64 strides after it")
                del pending[: len(companions)]
            if (kind := _launched_as(found)) is None:
                raise self.error(f"a kernel cannot be launched with an argument of {spell(found)}")
            kinds.append(kind)
        return {f"arg{index}": kind for index, kind in enumerate(kinds)}


def _launched_as(found: Attribute, is_element: bool = False) -> str | None:
    if isinstance(found, tt.PointerType):
        return f"*{_launched_as(found.pointee, True)}"
    if isinstance(found, tt.TensorDescType):
        return f"tensordesc<{_launched_as(found.element_type, True)}{list(found.shape)}>"
    if isinstance(found, IntegerType) and found.width.data in (1, 8, 16, 32, 64):
        return f"i{found.width.data}"
    return (_FLOATS | _FP8 if is_element else _FLOATS).get(found.name)


def kernels_in(module: ModuleOp) -> list[SingleKernel]:
    """Raises `VerifyError` or `PassError`."""
    verify_adopted(module)
    kernels: dict[str, SingleKernel] = {}
    for holder in (op for op in module.walk() if isinstance(op, ModuleOp)):
        symbols = {name: op for op in holder.ops if (name := symbol_name(op)) is not None}
        for name, op in symbols.items():
            if isinstance(op, tt.FuncOp) and op.is_public:
                if name in kernels:
                    raise kernels[name].error(f"two modules have a kernel named @{name}")
                kernels[name] = _alone(name, [*_with_callees(op, symbols)], holder.attributes)
    if not kernels:
        raise PassError("expected a kernel: a public tt.func", position_of(module.location))
    return [*kernels.values()]


def _with_callees(kernel: Operation, symbols: dict[str, Operation]) -> Iterator[Operation]:
    found, seen = [kernel], {kernel}
    for function in found:
        yield function
        for callee in filter(None, map(callee_name, ops_under(function))):
            if (called := symbols.get(callee, kernel)) not in seen:
                seen.add(called)
                found.append(called)


def _alone(name: str, functions: list[Operation], attributes: dict[str, Attribute]) -> SingleKernel:
    tritons = {key: v for key, v in attributes.items() if key.partition(".")[0] in TRITON_DIALECTS}
    module = ModuleOp([function.clone() for function in functions], tritons)
    first, *helpers = module.ops
    for helper in helpers:
        helper.properties["sym_visibility"] = StringAttr("private")
    ops = ops_under(module)
    for op in ops:
        if op.name in _AS_TRITONS:
            Form(_AS_TRITONS[op.name], op.properties).apply_to(op)
    with adopted(module):
        for op in ops:
            if not is_ours(type(op)) and op.name != "builtin.unrealized_conversion_cast":
                found = op.op_name.data if isinstance(op, builtin.UnregisteredOp) else op.name
                message = f"@{name} holds {found}, which must be lowered before it is compiled"
                raise PassError(message, position_of(op.location) or position_of(first.location))
    listing = print_module(module) if any(type(op.location) is UnknownLoc for op in ops) else ""
    for op, listed in zip(ops, ops_under(parse_module(listing, f"<{name}>"))):
        if type(op.location) is UnknownLoc:
            op.location = listed.location
    module.location = first.location
    return SingleKernel(name, module, listing)
