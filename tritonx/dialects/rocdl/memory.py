"""Buffer accesses, and copies to and from LDS. They declare no effects, so any is possible."""

from importlib import import_module

from xdsl.dialects.builtin import i16, i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def

from tritonx.dialects.families import define_ops
from tritonx.ir.definitions.constraints import I32, Kind, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.signature import Parts
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.text.attribute_syntax import BORROWED_SYNTAX
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer

_POINTER = Kind[Attribute]("an !llvm.ptr", lambda found: found.name == "llvm.ptr")
_LDS_SPACE, _BUFFER_SPACE = 3, 8


def _pointer_type(address_space: int = 0) -> Attribute:
    """TTGIR holds ops of this dialect too, and must not pay for loading LLVM's."""
    return import_module("tritonx.dialects.llvm").pointer_type(address_space)


class _BarePointer:
    """`<3>` for `!llvm.ptr<3>`. A subclass is named for the operand or result of that type."""

    @classmethod
    def read(cls, reader: Reader, parts: Parts) -> None:
        syntax = BORROWED_SYNTAX[type(_pointer_type())]
        parts.types[cls.__name__.lower()] = [
            syntax.read(reader) if reader.peek("<") else reader.type()
        ]

    @classmethod
    def spell(cls, op: Op, writer: Writer) -> str:
        whole = writer.attribute(getattr(op, cls.__name__.lower()).type)
        return whole.removeprefix("!llvm.ptr") or whole


class Base(_BarePointer):
    pass


class Res(_BarePointer):
    pass


class MakeBufferRsrcOp(Op):
    name = "rocdl.make.buffer.rsrc"
    base = operand_def(_POINTER)
    stride = operand_def(i16)
    num_records = operand_def(i64)
    flags = operand_def(i32)
    res = result_def(_POINTER)
    assembly_format = (
        "$base `,` $stride `,` $num_records `,` $flags attr-dict"
        " `:` custom<Base>(type($base)) `to` custom<Res>(type($res))"
    )
    custom_directives = (Base, Res)  # pyright: ignore[reportAssignmentType]


_BUFFER_PLACE = "$rsrc `,` $offset `,` $soffset `,` ($aux^):($aux_value)? attr-dict"


class _BufferAccess(Op):
    """Before Triton 3.9, the cache bits are an operand."""

    aux = opt_prop_def(I32)
    traits = traits_def(DerivedType("rsrc", "offset", lambda _: _pointer_type(_BUFFER_SPACE)))

    def verify_(self) -> None:
        has_operand = getattr(self, "aux_value") is not None  # noqa: B009
        require(has_operand == (self.aux is None), "'aux' as either a number or an operand")


class RawPtrBufferLoadOp(_BufferAccess):
    name = "rocdl.raw.ptr.buffer.load"
    rsrc = operand_def(_POINTER)
    offset = operand_def(i32)
    soffset = operand_def(i32)
    aux_value = opt_operand_def(i32)
    res = result_def()
    assembly_format = f"{_BUFFER_PLACE} `:` type($res)"


class RawPtrBufferStoreOp(_BufferAccess):
    name = "rocdl.raw.ptr.buffer.store"
    vdata = operand_def()
    rsrc = operand_def(_POINTER)
    offset = operand_def(i32)
    soffset = operand_def(i32)
    aux_value = opt_operand_def(i32)
    assembly_format = f"$vdata `,` {_BUFFER_PLACE} `:` type($vdata)"


class RawPtrBufferAtomicCmpSwapOp(_BufferAccess):
    name = "rocdl.raw.ptr.buffer.atomic.cmpswap"
    src = operand_def()
    cmp = operand_def()
    rsrc = operand_def(_POINTER)
    offset = operand_def(i32)
    soffset = operand_def(i32)
    aux_value = opt_operand_def(i32)
    res = result_def()
    traits = traits_def(SameType("src", "cmp", "res"))
    assembly_format = f"$src `,` $cmp `,` {_BUFFER_PLACE} `:` type($res)"


class _BufferToLds(_BufferAccess):
    rsrc = operand_def(_POINTER)
    lds_ptr = operand_def(_POINTER)
    size = operand_def(i32)
    voffset = operand_def(i32)
    soffset = operand_def(i32)
    offset = operand_def(i32)
    aux_value = opt_operand_def(i32)
    traits = traits_def(DerivedType("lds_ptr", "offset", lambda _: _pointer_type(_LDS_SPACE)))
    assembly_format = (
        "$rsrc `,` $lds_ptr `,` $size `,` $voffset `,` $soffset `,` $offset"
        " `,` ($aux^):($aux_value)? attr-dict"
    )


_POINTERS = "attr-dict `:` type($global_ptr) `,` type($lds_ptr)"


class _GlobalToLds(Op):
    global_ptr = operand_def(_POINTER)
    lds_ptr = operand_def(_POINTER)
    offset = prop_def(I32)
    aux = prop_def(I32)
    assembly_format = f"operands `,` $offset `,` $aux {_POINTERS}"


class GlobalLoadAsyncLDSOp(_GlobalToLds):
    name = "rocdl.global.load.async.lds"
    size = prop_def(I32)
    assembly_format = f"operands `,` $size `,` $offset `,` $aux {_POINTERS}"


class _GlobalToCluster(Op):
    global_ptr = operand_def(_POINTER)
    lds_ptr = operand_def(_POINTER)
    mask = operand_def(i32)
    offset = prop_def(I32)
    cpol = prop_def(I32)
    assembly_format = f"$global_ptr `,` $lds_ptr `,` $offset `,` $cpol `,` $mask {_POINTERS}"


class GlobalPrefetchOp(Op):
    name = "rocdl.global.prefetch"
    ptr = operand_def(_POINTER)
    cache_policy = prop_def(I32, prop_name="cachePolicy")
    assembly_format = "$ptr `,` $cachePolicy attr-dict `:` type($ptr)"


class _OnBarrier(Op):
    ptr = operand_def(_POINTER)
    assembly_format = "$ptr attr-dict `:` type($ptr)"


class _CountedBarrier(_OnBarrier):
    member_count = prop_def(I32, prop_name="memberCnt")
    assembly_format = "$ptr `member_cnt` `=` $memberCnt attr-dict `:` type($ptr)"


class DsAtomicBarrierArriveRtnOp(Op):
    name = "rocdl.ds.atomic.barrier.arrive.rtn.b64"
    ptr = operand_def(_POINTER)
    val = operand_def(i64)
    res = result_def(i64)
    assembly_format = "operands attr-dict `:` type(operands) `->` type($res)"


class _TransposingRead(Op):
    base = operand_def(_POINTER)
    res = result_def()
    assembly_format = "$base attr-dict `:` custom<Base>(type($base)) `->` type($res)"
    custom_directives = (Base,)  # pyright: ignore[reportAssignmentType]


_WIDTHS = (8, 32, 64, 128)
FAMILIES = define_ops(
    "rocdl.",
    {
        _BufferToLds: "raw.ptr.buffer.load.lds raw.ptr.buffer.load.async.lds",
        _GlobalToLds: [f"global.load.async.to.lds.b{bits}" for bits in _WIDTHS],
        _GlobalToCluster: [f"cluster.load.async.to.lds.b{bits}" for bits in _WIDTHS],
        _OnBarrier: "s.barrier.join ds.atomic.async.barrier.arrive.b64",
        _CountedBarrier: "s.barrier.init s.barrier.signal.var",
        _TransposingRead: "ds.read.tr4.b64 ds.read.tr8.b64 ds.read.tr16.b64",
    },
)
