"""Functions and calls, a program's place in the grid, and its messages."""

from collections.abc import Sequence
from typing import Self, cast

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, SymbolRefAttr, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, region_def, result_def, traits_def, var_result_def
from xdsl.traits import (
    CallableOpInterface,
    IsolatedFromAbove,
    IsTerminator,
    Pure,
    ReturnLike,
    SymbolOpInterface,
)

from tritonx.dialects import functions
from tritonx.dialects.checks import require_types
from tritonx.dialects.functions import DICTIONARIES, VISIBILITIES
from tritonx.dialects.layout_rules import SameLayout
from tritonx.dialects.tt.attributes import PROGRAM_AXIS
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.older_syntax import verify_older_inputs
from tritonx.dialects.tt.types import BOOL_LIKE, SCALAR_OR_TENSOR
from tritonx.ir.definitions.constraints import BOOL, I32_ARRAY, Kind, require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.effects import GLOBAL_MEMORY, Writes
from tritonx.ir.errors import FaultAt
from tritonx.ir.text.attribute_reader import function_type
from tritonx.ir.text.literals import name_or_quoted
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.verifier import LooksAtOthers

_IN_SIGNATURE = ("sym_name", "function_type", "sym_visibility", "arg_attrs", "res_attrs")
_VISIBILITY = Kind[StringAttr](
    " or ".join(VISIBILITIES),
    lambda found: type(found) is StringAttr and found.data in VISIBILITIES,
)


class _Callable(CallableOpInterface):
    @classmethod
    def get_callable_region(cls, op: Operation) -> Region:
        return op.regions[0]

    @classmethod
    def get_argument_types(cls, op: Operation) -> tuple[Attribute, ...]:
        return cast(FuncOp, op).function_type.inputs.data

    @classmethod
    def get_result_types(cls, op: Operation) -> tuple[Attribute, ...]:
        return cast(FuncOp, op).function_type.outputs.data


class FuncOp(TritonOp):
    name = "tt.func"
    body = region_def()
    sym_name = prop_def(StringAttr)
    function_type = prop_def(FunctionType)
    sym_visibility = opt_prop_def(_VISIBILITY)
    arg_attrs = opt_prop_def(DICTIONARIES)
    res_attrs = opt_prop_def(DICTIONARIES)
    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface(), _Callable())

    def __init__(
        self,
        name: str,
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute] = (),
        *,
        visibility: str = "public",
    ) -> None:
        """A function whose body is one empty block with an argument for each input."""
        self.assemble(
            sym_name=StringAttr(name),
            function_type=function_type([*inputs], [*outputs]),
            sym_visibility=StringAttr(visibility),
            body=Region(Block(arg_types=inputs)),
        )

    @classmethod
    def read(cls, reader: Reader) -> Self:
        entries: dict[str, Attribute] = {}
        if (visibility := reader.accept_any_word(VISIBILITIES)) is not None:
            entries["sym_visibility"] = StringAttr(visibility)
        entries["sym_name"] = StringAttr(reader.symbol())
        signature = functions.read_signature(reader)
        entries["function_type"] = function_type(signature.inputs, signature.outputs)
        entries = reader.keyword_dictionary() | entries | signature.properties
        return cls.make((), (), entries, [functions.read_body(reader, signature)])

    def spell(self, writer: Writer) -> str:
        visibility = "" if self.sym_visibility is None else f" {self.sym_visibility.data}"
        inputs, outputs = self.function_type.inputs.data, self.function_type.outputs.data
        return (
            f"{visibility} @{name_or_quoted(self.sym_name.data)}"
            + functions.spell_signature(self, writer, inputs, outputs)
            + writer.attr_dict(self, _IN_SIGNATURE, keyword=True)
            + functions.spell_body(self, writer)
        )

    @property
    def is_public(self) -> bool:
        return self.sym_visibility is None or self.sym_visibility.data == "public"

    def verify_(self) -> None:
        require(self.parent is None or type(self.parent_op()) is ModuleOp, "a module around it")
        require(self.body.blocks or not self.is_public, "a body, since the function is public")
        signature = self.function_type
        functions.verify_signature(self, signature.inputs.data, signature.outputs.data)
        verify_older_inputs(self, signature.inputs.data)


class ReturnOp(TritonOp):
    name = "tt.return"
    srcs = var_operand_def()
    traits = traits_def(Pure(), IsTerminator(), ReturnLike())
    assembly_format = "attr-dict ($srcs^ `:` type($srcs))?"

    def __init__(self, *srcs: SSAValue) -> None:
        self.assemble(srcs=srcs)

    def verify_(self) -> None:
        function = self.parent_op()
        if not isinstance(function, FuncOp):
            raise FaultAt(self, "expected to stand directly in a tt.func")
        require_types(self.operand_types, function.function_type.outputs.data, "the operands")


class CallOp(TritonOp):
    name = "tt.call"
    arguments = var_operand_def()
    outputs = var_result_def()
    callee = prop_def(functions.FLAT_SYMBOL)
    arg_attrs = opt_prop_def(DICTIONARIES)
    res_attrs = opt_prop_def(DICTIONARIES)
    traits = traits_def(LooksAtOthers())
    assembly_format = (
        "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, results)"
    )

    def __init__(self, callee: FuncOp, arguments: Sequence[SSAValue]) -> None:
        outputs = callee.function_type.outputs.data
        self.assemble(callee=SymbolRefAttr(callee.sym_name), arguments=arguments, outputs=outputs)

    def function(self) -> FuncOp | None:
        """The callee, if the enclosing module defines it."""
        callee = functions.find_symbol(self, self.callee)
        return callee if type(callee) is FuncOp else None

    def verify_(self) -> None:
        if (function := self.function()) is None:
            raise FaultAt(self, f"expected a tt.func named @{self.callee.root_reference.data}")
        require_types(self.operand_types, function.function_type.inputs.data, "the operands")
        require_types(self.result_types, function.function_type.outputs.data, "the results")


class _GridOp(TritonOp):
    result = result_def(i32)
    axis = prop_def(PROGRAM_AXIS)
    traits = traits_def(Pure())
    assembly_format = "$axis attr-dict `:` type($result)"

    def __init__(self, axis: str = "x") -> None:
        self.assemble(axis=PROGRAM_AXIS[axis])


class GetProgramIdOp(_GridOp):
    name = "tt.get_program_id"


class GetNumProgramsOp(_GridOp):
    name = "tt.get_num_programs"


class PrintOp(TritonOp):
    name = "tt.print"
    args = var_operand_def(SCALAR_OR_TENSOR)
    prefix = prop_def(StringAttr)
    hex = prop_def(BOOL)
    is_signed = prop_def(I32_ARRAY, prop_name="isSigned")
    traits = traits_def(Writes(GLOBAL_MEMORY))
    assembly_format = "$prefix attr-dict (`:` $args^ `:` type($args))?"


class AssertOp(TritonOp):
    name = "tt.assert"
    condition = operand_def(BOOL_LIKE)
    message = prop_def(StringAttr)
    traits = traits_def(Writes(GLOBAL_MEMORY), SameLayout())
    assembly_format = "$condition `,` $message attr-dict `:` type($condition)"

    def __init__(self, condition: SSAValue, message: str) -> None:
        self.assemble(condition=condition, message=StringAttr(message))
