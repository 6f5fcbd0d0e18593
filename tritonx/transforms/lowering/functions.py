"""Lowers functions, returns and calls. Several results travel in one struct."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute
from xdsl.rewriter import Rewriter

from tritonx.dialects import llvm, tt
from tritonx.dialects.functions import find_symbol
from tritonx.dialects.llvm.attributes import LinkageAttr
from tritonx.ir.constants import int_array
from tritonx.ir.definitions.signature import OPERAND_SEGMENTS
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.internals import ops_under
from tritonx.transforms.lowering.converter import Converter, Rule
from tritonx.transforms.lowering.registers import lowered_type


def lower_signatures(module: ModuleOp, converter: Converter) -> None:
    """Makes an `llvm.func` of each `tt.func` whose arguments and results all have LLVM types."""
    for function in ops_under(module):
        if isinstance(function, tt.FuncOp) and not has_unknown_property(function):
            inputs = _lowered_types(function.function_type.inputs.data)
            outputs = _lowered_types(function.function_type.outputs.data)
            if inputs is not None and outputs is not None:
                output = llvm.StructType(outputs) if len(outputs) > 1 else (*outputs, llvm.VOID)[0]
                _lower_function(function, llvm.FunctionType(inputs, output), converter)


def _lowered_types(types: Sequence[Attribute]) -> tuple[Attribute, ...] | None:
    lowered = tuple(found for found in map(lowered_type, types) if found is not None)
    return lowered if len(lowered) == len(types) else None


def _lower_function(
    function: tt.FuncOp, signature: llvm.FunctionType, converter: Converter
) -> None:
    entries = function.attributes | function.properties | {"function_type": signature}
    if len(function.function_type.outputs) > 1:
        entries.pop("res_attrs", None)
    if function.sym_visibility is not None and function.sym_visibility.data == "public":
        del entries["sym_visibility"]
    if "sym_visibility" in entries and function.body.blocks:
        entries["linkage"] = LinkageAttr("internal")
    body = Rewriter.move_region_contents_to_new_regions(function.body)
    converter.start(function)
    converter.build(llvm.FuncOp.make((), (), entries, (body,)))
    converter.replace(function, ())
    for argument, target in zip(body.blocks[0].args if body.blocks else (), signature.inputs):
        converter.lower_argument(argument, target)


def _lower_return(op: tt.ReturnOp, converter: Converter) -> None:
    if isinstance(op.parent_op(), llvm.FuncOp):
        values = [*map(converter.lowered, op.operands)]
        converter.build(llvm.ReturnOp(*([converter.pack(values)] if len(values) > 1 else values)))
        converter.replace(op, ())


def _lower_call(op: tt.CallOp, converter: Converter) -> None:
    callee = find_symbol(op, op.callee)
    if isinstance(callee, llvm.FuncOp):
        arguments = [*map(converter.lowered, op.operands)]
        entries = {"callee": op.callee, OPERAND_SEGMENTS: int_array((len(arguments), 0))}
        outputs = callee.function_type.outputs
        results = converter.build(
            llvm.CallOp.make(arguments, outputs, op.attributes | entries)
        ).results
        converter.replace(op, converter.unpack(results[0]) if len(op.results) > 1 else results)


RULES: dict[str, Rule] = {tt.ReturnOp.name: _lower_return, tt.CallOp.name: _lower_call}
