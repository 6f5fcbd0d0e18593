"""Addresses, loads, stores and atomics."""

from typing import Any, Self

from xdsl.dialects.builtin import StringAttr, UnitAttr, i1, i64
from xdsl.dialects.llvm import GEP_USE_SSA_VAL, LLVMArrayType
from xdsl.ir import Attribute, Operation, SSAValue, TypeAttribute
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import EffectInstance, MemoryEffect, Pure

from tritonx.dialects.llvm.attributes import NO_FLAGS, NO_WRAP, words
from tritonx.dialects.llvm.types import (
    FLOAT_LIKE,
    INTEGER,
    INTEGER_LIKE,
    POINTER,
    POINTER_LIKE,
    SCALAR,
    STRUCT,
    VALUE,
    VECTOR,
    StructType,
    member_type,
)
from tritonx.ir.constants import int_array, ints_of
from tritonx.ir.definitions.constraints import I32_ARRAY, I64, Keywords, require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.effects import READ, WRITE, Allocates, Effects, Reads, Writes
from tritonx.ir.internals import operands_of, type_of
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import element_of

_ORDERINGS = Keywords(
    {"not_atomic": 0, "unordered": 1, "monotonic": 2}
    | {"acquire": 4, "release": 5, "acq_rel": 6, "seq_cst": 7},
    i64,
)
_ATOMIC_OPERATIONS = Keywords(
    words(
        """xchg add sub _and nand _or _xor max min umax umin fadd fsub fmax fmin uinc_wrap udec_wrap
        usub_cond usub_sat fmaximum fminimum fmaximumnum fminimumnum"""
    ),
    i64,
)
_UNORDERED = ("not_atomic", "unordered")
READS_AND_WRITES: Effects = frozenset((EffectInstance(READ), EffectInstance(WRITE)))

_VOLATILE = "(`volatile` $volatile^)?"
_SCOPE = "(`syncscope` `(` $syncscope^ `)`)?"
_ATOMIC = f"(`atomic` {_SCOPE} $ordering^)?"
_GROUP = "(`invariant_group` $invariant_group^)?"


def _exclude(ordering: Any, *excluded: str) -> None:
    require(_ORDERINGS.word(ordering) not in excluded, f"no ordering among {', '.join(excluded)}")


class AllocaOp(Op):
    """`llvm.alloca %count x f32 : (i32) -> !llvm.ptr`"""

    name = "llvm.alloca"
    array_size = operand_def(INTEGER)
    res = result_def(POINTER)
    elem_type = prop_def(VALUE)
    alignment = opt_prop_def(I64)
    inalloca = opt_prop_def(UnitAttr)
    traits = traits_def(Allocates())
    assembly_format = (
        "(`inalloca` $inalloca^)? $array_size `x` $elem_type attr-dict `:` "
        "functional-type(operands, results)"
    )


class GEPOp(Op):
    """`llvm.getelementptr inbounds %base[%i, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !element`"""

    name = "llvm.getelementptr"
    base = operand_def(POINTER_LIKE)
    dynamic_indices = var_operand_def(INTEGER_LIKE)
    res = result_def(POINTER_LIKE)
    raw_constant_indices = prop_def(I32_ARRAY, prop_name="rawConstantIndices")
    elem_type = prop_def(TypeAttribute)
    no_wrap_flags = prop_def(NO_WRAP, NO_FLAGS, prop_name="noWrapFlags")
    traits = traits_def(Pure())

    def __init__(self, base: SSAValue, offset: SSAValue, element: Attribute) -> None:
        """The address that is `offset` elements after `base`."""
        self.assemble(
            base=base,
            dynamic_indices=[offset],
            res=base.type,
            raw_constant_indices=int_array((GEP_USE_SSA_VAL,)),
            elem_type=element,
        )

    @classmethod
    def read(cls, reader: Reader) -> Self:
        flags = NO_WRAP.read(reader) if NO_WRAP.follows(reader) else NO_FLAGS
        operands = [reader.operand()]

        def index() -> int:
            if reader.peek("%"):
                operands.append(reader.operand())
                return GEP_USE_SSA_VAL
            constant = reader.integer()
            require(abs(constant) < -GEP_USE_SSA_VAL, "constant indices that fit i32")
            return constant

        indices = int_array(tuple(reader.list_in("[", "]", index)))
        entries = reader.dictionary()
        reader.expect(":")
        inputs, outputs = reader.signature()
        reader.expect(",")
        entries |= {"rawConstantIndices": indices, "elem_type": reader.type(), "noWrapFlags": flags}
        return cls.make(reader.resolve_all(operands, inputs), outputs, entries)

    def spell(self, writer: Writer) -> str:
        operands = operands_of(self)
        base, *dynamic = map(writer.value, operands)
        indices = [
            dynamic.pop(0) if index == GEP_USE_SSA_VAL else str(index)
            for index in ints_of(self.raw_constant_indices)
        ]
        flags = (
            ""
            if self.no_wrap_flags == NO_FLAGS
            else f" {NO_WRAP.spell(self.no_wrap_flags, writer)}"
        )
        return (
            f"{flags} {base}[{', '.join(indices)}]"
            f"{writer.attr_dict(self, self.properties) if self.attributes else ''}"
            f" : {writer.signature(map(type_of, operands), (self.res.type,))}"
            f", {writer.attribute(self.elem_type)}"
        )

    def verify_(self) -> None:
        indices = ints_of(self.raw_constant_indices)
        count = indices.count(GEP_USE_SSA_VAL)
        require(count == len(self.dynamic_indices), f"{count} dynamic indices")
        found: Any = self.elem_type
        for index in indices[1:]:
            if STRUCT.accepts(found):
                require(index != GEP_USE_SSA_VAL, "a constant index into a struct")
                found = member_type(found, (index,))
            else:
                is_array = type(found) is LLVMArrayType
                require(is_array or VECTOR.accepts(found), "no index into a scalar")
                found = found.type if is_array else element_of(found)


class _Access(Op):
    alignment = opt_prop_def(I64)
    volatile = opt_prop_def(UnitAttr, prop_name="volatile_")
    syncscope = opt_prop_def(StringAttr)


class _PlainAccess(_Access):
    ordering = prop_def(_ORDERINGS, _ORDERINGS["not_atomic"])
    nontemporal = opt_prop_def(UnitAttr)
    invariant_group = opt_prop_def(UnitAttr, prop_name="invariantGroup")

    def verify_ordering(self, *excluded: str) -> None:
        _exclude(self.ordering, *excluded)
        if _ORDERINGS.word(self.ordering) == "not_atomic":
            require(self.syncscope is None, "a syncscope only on an atomic access")
        else:
            require(self.alignment is not None, "an alignment on an atomic access")


class _Synchronizes(MemoryEffect):
    """A volatile or ordered access acts on all of memory."""

    @classmethod
    def get_effects(cls, op: Operation) -> Effects:  # pyright: ignore[reportIncompatibleMethodOverride]
        assert isinstance(op, _PlainAccess)
        plain = op.volatile is None and _ORDERINGS.word(op.ordering) in _UNORDERED
        return frozenset() if plain else READS_AND_WRITES


class LoadOp(_PlainAccess):
    name = "llvm.load"
    addr = operand_def(POINTER)
    res = result_def(VALUE)
    invariant = opt_prop_def(UnitAttr)
    traits = traits_def(Reads(), _Synchronizes())
    assembly_format = (
        f"{_VOLATILE} $addr {_ATOMIC} (`invariant` $invariant^)? {_GROUP} attr-dict "
        "`:` type($addr) `->` type($res)"
    )

    def __init__(self, addr: SSAValue, result_type: Attribute) -> None:
        self.assemble(addr=addr, res=result_type)

    def verify_(self) -> None:
        self.verify_ordering("release", "acq_rel")


class StoreOp(_PlainAccess):
    name = "llvm.store"
    value = operand_def(VALUE)
    addr = operand_def(POINTER)
    traits = traits_def(Writes(), _Synchronizes())
    assembly_format = (
        f"{_VOLATILE} $value `,` $addr {_ATOMIC} {_GROUP} attr-dict "
        "`:` type($value) `,` type($addr)"
    )

    def __init__(self, value: SSAValue, addr: SSAValue) -> None:
        self.assemble(value=value, addr=addr)

    def verify_(self) -> None:
        self.verify_ordering("acquire", "acq_rel")


class AtomicRMWOp(_Access):
    name = "llvm.atomicrmw"
    ptr = operand_def(POINTER)
    val = operand_def(VALUE)
    res = result_def()
    bin_op = prop_def(_ATOMIC_OPERATIONS)
    ordering = prop_def(_ORDERINGS)
    traits = traits_def(SameType("val", "res"), Reads(), Writes())
    assembly_format = (
        f"{_VOLATILE} $bin_op $ptr `,` $val {_SCOPE} $ordering attr-dict "
        "`:` type($ptr) `,` type($val)"
    )

    def verify_(self) -> None:
        _exclude(self.ordering, *_UNORDERED)
        word = _ATOMIC_OPERATIONS.word(self.bin_op)
        kind = SCALAR if word == "xchg" else FLOAT_LIKE if word[0] == "f" else INTEGER
        require(kind.accepts(self.val.type), f"{kind.description} for '{word}'")


def _with_success(value: Attribute) -> Attribute:
    return StructType((value, i1))


class AtomicCmpXchgOp(_Access):
    name = "llvm.cmpxchg"
    ptr = operand_def(POINTER)
    cmp = operand_def()
    val = operand_def(SCALAR)
    res = result_def()
    success_ordering = prop_def(_ORDERINGS)
    failure_ordering = prop_def(_ORDERINGS)
    weak = opt_prop_def(UnitAttr)
    traits = traits_def(
        SameType("cmp", "val"), DerivedType("res", "val", _with_success), Reads(), Writes()
    )
    assembly_format = (
        f"(`weak` $weak^)? {_VOLATILE} $ptr `,` $cmp `,` $val {_SCOPE} $success_ordering "
        "$failure_ordering attr-dict `:` type($ptr) `,` type($val)"
    )

    def verify_(self) -> None:
        _exclude(self.success_ordering, *_UNORDERED)
        _exclude(self.failure_ordering, *_UNORDERED, "release", "acq_rel")


class FenceOp(Op):
    name = "llvm.fence"
    ordering = prop_def(_ORDERINGS)
    syncscope = opt_prop_def(StringAttr)
    assembly_format = f"{_SCOPE} $ordering attr-dict"

    def verify_(self) -> None:
        _exclude(self.ordering, *_UNORDERED, "monotonic")
