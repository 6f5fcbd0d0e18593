"""Calls of functions, of intrinsics by name, and of inline assembly."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import ArrayAttr, StringAttr, SymbolRefAttr, UnitAttr, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, opt_result_def, prop_def, traits_def
from xdsl.traits import MemoryEffect

from tritonx.dialects import functions
from tritonx.dialects.checks import require_types
from tritonx.dialects.llvm.arithmetic import FastMathOp
from tritonx.dialects.llvm.attributes import (
    C_CONVENTION,
    NO_TAIL_CALL,
    CallingConventionAttr,
    MemoryEffectsAttr,
    TailCallKindAttr,
)
from tritonx.dialects.llvm.memory import READS_AND_WRITES
from tritonx.dialects.llvm.symbols import FuncOp, require_symbol
from tritonx.dialects.llvm.types import POINTER, VALUE, FunctionType
from tritonx.ir.constants import int_array
from tritonx.ir.definitions.constraints import I32_ARRAY, Keywords, require
from tritonx.ir.definitions.operands import var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.signature import OPERAND_SEGMENTS
from tritonx.ir.effects import NO_EFFECTS, Effects
from tritonx.ir.text.reader import Operand, Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.verifier import LooksAtOthers

_IN_SIGNATURE = ("arg_attrs", "res_attrs", OPERAND_SEGMENTS)


class _Call(FastMathOp):
    args = var_operand_def(VALUE)
    op_bundle_operands = var_operand_def()
    result = opt_result_def(VALUE)
    op_bundle_sizes = prop_def(I32_ARRAY, int_array(()))
    arg_attrs = opt_prop_def(functions.DICTIONARIES)
    res_attrs = opt_prop_def(functions.DICTIONARIES)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    @classmethod
    def read_signature(
        cls,
        reader: Reader,
        operands: Sequence[Operand],
        entries: dict[str, Attribute],
        callee_types: Sequence[Attribute] = (),
    ) -> Self:
        """Reads `(i32) -> f32`, which ends a call, and makes the op."""
        signature = functions.read_signature(reader)
        entries |= signature.properties | {OPERAND_SEGMENTS: int_array((len(operands), 0))}
        values = reader.resolve_all(operands, [*callee_types, *signature.inputs])
        return cls.make(values, signature.outputs, entries)

    def spell_signature(self, writer: Writer, arguments: Sequence[SSAValue]) -> str:
        inputs, outputs = [value.type for value in arguments], self.result_types
        text = functions.spell_signature(self, writer, inputs, outputs)
        return text if outputs else f"{text} -> ()"

    def verify_attributes(self, arguments: Sequence[SSAValue]) -> None:
        require(not self.op_bundle_operands, "no operand bundles")
        functions.verify_signature(self, [value.type for value in arguments], self.result_types)


class CallOp(_Call):
    """`llvm.call @f(%x) : (i32) -> f32`. Without a callee, the first operand points to it."""

    name = "llvm.call"
    traits = traits_def(LooksAtOthers())
    callee = opt_prop_def(functions.FLAT_SYMBOL)
    var_callee_type = opt_prop_def(FunctionType)
    convention = prop_def(CallingConventionAttr, C_CONVENTION, prop_name="CConv")
    tail_call_kind = prop_def(TailCallKindAttr, NO_TAIL_CALL, prop_name="TailCallKind")
    memory_effects = opt_prop_def(MemoryEffectsAttr)
    convergent = opt_prop_def(UnitAttr)
    no_unwind = opt_prop_def(UnitAttr)
    will_return = opt_prop_def(UnitAttr)

    @property
    def arguments(self) -> Sequence[SSAValue]:
        return tuple(self.args)[self.callee is None :]

    @classmethod
    def read(cls, reader: Reader) -> Self:
        entries: dict[str, Attribute] = {}
        for name, kind in (("CConv", CallingConventionAttr), ("TailCallKind", TailCallKindAttr)):
            if (word := reader.accept_any_word(kind.WORDS)) is not None:
                entries[name] = kind(word)
        pointer = [reader.operand()] if reader.peek("%") else []
        if not pointer:
            entries["callee"] = SymbolRefAttr(reader.symbol())
        operands = pointer + reader.list_in("(", ")", reader.operand)
        if reader.accept_word("vararg"):
            reader.expect("(")
            entries["var_callee_type"] = reader.type()
            reader.expect(")")
        entries |= reader.dictionary()
        reader.expect(":")
        pointer_types = [reader.type()] if pointer else []
        if pointer:
            reader.expect(",")
        return cls.read_signature(reader, operands, entries, pointer_types)

    def spell(self, writer: Writer) -> str:
        kinds = self.convention, self.tail_call_kind
        text = "".join(
            f" {each.word}" for each in kinds if each not in (C_CONVENTION, NO_TAIL_CALL)
        )
        callee, pointer_type = self.callee, ""
        if callee is None:
            pointer_type = f"{writer.attribute(self.args[0].type)}, "
        text += f" {writer.value(self.args[0]) if callee is None else writer.attribute(callee)}"
        text += f"({writer.values(self.arguments)})"
        if self.var_callee_type is not None:
            text += f" vararg({writer.attribute(self.var_callee_type)})"
        elided = (*_IN_SIGNATURE, "callee", "var_callee_type", "CConv", "TailCallKind")
        signature = self.spell_signature(writer, self.arguments)
        return f"{text}{writer.attr_dict(self, elided)} : {pointer_type}{signature}"

    def verify_(self) -> None:
        if self.callee is None:
            require(self.args and POINTER.accepts(self.args[0].type), "a callee or a pointer to it")
        self.verify_attributes(self.arguments)
        if self.callee is None:
            return
        function = require_symbol(self, self.callee)
        require(function.name == FuncOp.name, "a callee that is an llvm.func")
        if not isinstance(function, FuncOp):
            return  # It is a host's, whose types are of xDSL's classes.
        wanted, given = function.function_type, [value.type for value in self.args]
        if wanted.is_variadic:
            require(self.var_callee_type is not None, "vararg(...) with the callee's type")
            given = given[: len(wanted.inputs)]
        require_types(given, wanted.inputs, "the operands")
        require_types(self.result_types, wanted.outputs, "the results")


class CallIntrinsicOp(_Call):
    """`llvm.call_intrinsic "llvm.nvvm.ex2.approx.f32"(%x) : (f32) -> f32`"""

    name = "llvm.call_intrinsic"
    intrin = prop_def(StringAttr)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        name, operands = reader.string(), reader.list_in("(", ")", reader.operand)
        entries = reader.dictionary() | {"intrin": StringAttr(name)}
        reader.expect(":")
        return cls.read_signature(reader, operands, entries)

    def spell(self, writer: Writer) -> str:
        return (
            f" {writer.attribute(self.intrin)}({writer.values(self.args)})"
            f"{writer.attr_dict(self, (*_IN_SIGNATURE, 'intrin'))}"
            f" : {self.spell_signature(writer, self.args)}"
        )

    def verify_(self) -> None:
        require(self.intrin.data.startswith("llvm."), "a name that starts with 'llvm.'")
        self.verify_attributes(self.args)


class _DeclaredEffects(MemoryEffect):
    @classmethod
    def get_effects(cls, op: Operation) -> Effects:  # pyright: ignore[reportIncompatibleMethodOverride]
        return READS_AND_WRITES if "has_side_effects" in op.properties else NO_EFFECTS


class InlineAsmOp(Op):
    name = "llvm.inline_asm"
    args = var_operand_def(VALUE)
    res = opt_result_def(VALUE)
    asm_string = prop_def(StringAttr)
    constraints = prop_def(StringAttr)
    has_side_effects = opt_prop_def(UnitAttr)
    is_align_stack = opt_prop_def(UnitAttr)
    tail_call_kind = prop_def(TailCallKindAttr, NO_TAIL_CALL)
    asm_dialect = opt_prop_def(Keywords(("att", "intel"), i64))
    operand_attrs = opt_prop_def(ArrayAttr)
    traits = traits_def(_DeclaredEffects())
    assembly_format = """
        (`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)?
        (`tail_call_kind` `=` $tail_call_kind^)? (`asm_dialect` `=` $asm_dialect^)?
        (`operand_attrs` `=` $operand_attrs^)? attr-dict
        $asm_string `,` $constraints operands `:` functional-type(operands, results)
    """
