"""Copies by the tensor memory accelerator, and the descriptors that steer them."""

from math import prod
from typing import cast

from xdsl.dialects.builtin import IntegerAttr, UnitAttr, bf16, f16, f32, i1, i16, i32, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.encodings import layout_of
from tritonx.dialects.encodings.shared import NvmmaSharedEncoding
from tritonx.dialects.tt.attributes import DESCRIPTOR_REDUCE_KIND
from tritonx.dialects.tt.base import module_attribute
from tritonx.dialects.tt.cache_hints import ATTRIBUTES, HINTS, CacheHintedOp
from tritonx.dialects.tt.descriptors import verify_block, verify_rows
from tritonx.dialects.tt.types import ANY_DESCRIPTOR, AnyTensorDescType, PointerType, TensorDescType
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.rules import bits_of_ctas_left_out, require_mutable
from tritonx.dialects.ttg.types import MemDescType, memdesc_of
from tritonx.dialects.ttng.attributes import TensorDescIm2ColType
from tritonx.dialects.ttng.barriers import is_shared_by, verify_barrier
from tritonx.ir.constants import FALSE, TRUE
from tritonx.ir.definitions.constraints import BOOL, I32, Kind, require, tensor_of
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.effects import GLOBAL_MEMORY, SHARED_MEMORY, Reads, Writes
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import bit_width, encoding_of, is_float
from tritonx.linear.tensors import BLOCK, LANE, REGISTER

_MAX_RANK = 5
_L2_POLICY: Kind[Attribute] = Kind(
    "a cache policy that only says what L2 evicts",
    lambda found: (
        getattr(found, "cache_modifier", None) == getattr(found, "l1", "none") == "none"
        and getattr(found, "l2_prefetch_size", None) is None
    ),
)
_ROW_INDICES = tensor_of(Kind("i32", lambda found: found == i32))


def _descriptor_of(desc: SSAValue) -> AnyTensorDescType:
    return cast(AnyTensorDescType, desc.type)


def _verify_buffer(desc: SSAValue, buffer: SSAValue) -> NvmmaSharedEncoding:
    view, described = memdesc_of(buffer), _descriptor_of(desc).shared_layout
    encoding = cast(NvmmaSharedEncoding, view.encoding)
    require(type(encoding) is NvmmaSharedEncoding, "a buffer with an nvmma_shared encoding")
    require(encoding.rank == view.rank, "a buffer without stages")
    require(
        type(described) is NvmmaSharedEncoding and described.swizzling == encoding.swizzling,
        "the descriptor's encoding to be the buffer's, rank and CTAs aside",
    )
    require(not encoding.is_transposed, "a buffer that is not transposed")
    return encoding


def _verify_load(op: "AsyncTMACopyGlobalToLocalOp | AsyncTMAGatherOp") -> NvmmaSharedEncoding:
    verify_barrier(op, op.barrier)
    two_ctas = module_attribute(op, "ttng.two-ctas")
    require(
        two_ctas is None
        or is_shared_by(1, op, op.barrier)
        or (two_ctas == TRUE and is_shared_by(2, op, op.barrier)),
        "a barrier for each CTA or, under ttng.two-ctas, for each pair",
    )
    require_mutable(op.result)
    encoding, view = _verify_buffer(op.desc, op.result), memdesc_of(op.result)
    left_out = bits_of_ctas_left_out(view)
    sharers = memdesc_of(op.barrier).layout.free_variables()[BLOCK]
    require(
        not left_out or (left_out == [0] and sharers <= 1),
        "the buffer and its barrier to be in one CTA, or in one pair",
    )
    require(
        op.multicast is None or view.layout.free_variables()[BLOCK],
        "several CTAs to hold the same part of a buffer for multicast",
    )
    return encoding


def _verify_store(desc: SSAValue, buffer: SSAValue) -> None:
    require(not _verify_buffer(desc, buffer).fp4_padded, "a buffer that is not fp4Padded")
    require(not bits_of_ctas_left_out(memdesc_of(buffer)), "a buffer that has a part in every CTA")


def _verify_coordinates(desc: SSAValue, count: int) -> None:
    rank = len(_descriptor_of(desc).shape)
    require(count == rank, f"{rank} coordinates, found {count}")
    require(1 <= count <= _MAX_RANK, f"1 to {_MAX_RANK} coordinates, found {count}")


def _verify_indexed_rows(desc: SSAValue, buffer: SSAValue, indices: SSAValue) -> None:
    view = memdesc_of(buffer)
    verify_rows(_descriptor_of(desc), view.shape, view.element_type, indices.type)
    if encoding_of(indices.type) is None:
        return
    layout = layout_of(indices.type)
    require(layout.flat_bases(REGISTER)[:2] == (1, 2), "4 consecutive row indices in each thread")
    require(not any(layout.flat_bases(LANE)), "all threads of a warp to hold the same row indices")
    require(
        [bool(basis) for basis in layout.flat_bases(BLOCK)]
        == [bool(basis[0]) for basis in view.encoding.cta_bases],
        "the row indices to be split among the CTAs as the buffer's rows are",
    )


class AsyncTMACopyGlobalToLocalOp(CacheHintedOp, GpuOp):
    """Starts a copy of the block at `coord` into the buffer `result`. It reports to `barrier`."""

    name = "ttng.async_tma_copy_global_to_local"
    desc = operand_def(ANY_DESCRIPTOR)
    coord = var_operand_def(i32)
    offsets = var_operand_def(i16)
    barrier = operand_def(MemDescType)
    result = operand_def(MemDescType)
    pred = operand_def(i1)
    multicast = opt_prop_def(UnitAttr)
    cache_policy = opt_prop_def(_L2_POLICY, prop_name="cachePolicy")
    is_volatile = prop_def(BOOL, FALSE, prop_name="isVolatile")
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Reads(GLOBAL_MEMORY), Writes(SHARED_MEMORY))
    assembly_format = f"""
        $desc `[` $coord `]` (`offsets` `=` `[` $offsets^ `]`)? $result `,` $barrier `,` $pred
        {HINTS} {ATTRIBUTES}
        `:` type($desc) `,` qualified(type($barrier)) `->` qualified(type($result))
    """

    def verify_(self) -> None:
        count, view = len(self.coord), self.result.type
        if isinstance(self.desc.type, TensorDescIm2ColType):
            require(3 <= count <= _MAX_RANK, f"3 to {_MAX_RANK} coordinates, found {count}")
            require(len(self.offsets) == count - 2, "an offset for each spatial dimension")
        else:
            _verify_coordinates(self.desc, count)
            require(not self.offsets, "offsets only with an im2col descriptor")
        verify_block(_descriptor_of(self.desc), prod(view.shape), view.element_type)
        require(self.is_volatile == FALSE, "a copy that is not volatile")
        _verify_load(self)


def _verify_block_store(op: "AsyncTMACopyLocalToGlobalOp | AsyncTMAReduceOp") -> None:
    view = memdesc_of(op.src)
    _verify_coordinates(op.desc, len(op.coord))
    verify_block(_descriptor_of(op.desc), prod(view.shape), view.element_type)
    _verify_store(op.desc, op.src)


_STORE_EFFECTS = (Reads(GLOBAL_MEMORY), Writes(GLOBAL_MEMORY), Reads(SHARED_MEMORY))
_BLOCK_STORE = (
    "$desc `[` $coord `]` $src attr-dict `:` qualified(type($desc)) `,` qualified(type($src))"
)


class AsyncTMACopyLocalToGlobalOp(GpuOp):
    name = "ttng.async_tma_copy_local_to_global"
    desc = operand_def(TensorDescType)
    coord = var_operand_def(i32)
    src = operand_def(MemDescType)
    cache_policy = opt_prop_def(_L2_POLICY, prop_name="cachePolicy")
    traits = traits_def(*_STORE_EFFECTS)
    assembly_format = _BLOCK_STORE

    def verify_(self) -> None:
        _verify_block_store(self)


def _can_reduce(kind: str, element: Attribute) -> bool:
    if element in (f16, bf16):
        return kind in ("add", "min", "max")
    if is_float(element):
        return kind == "add" and element == f32
    is_signed_add = kind == "add" and spell(element) == "si64"
    return bit_width(element) in (32, 64) and kind not in ("inc", "dec") and not is_signed_add


class AsyncTMAReduceOp(GpuOp):
    """Starts to combine a buffer with the block at `coord`, atomically for each element."""

    name = "ttng.async_tma_reduce"
    desc = operand_def(TensorDescType)
    coord = var_operand_def(i32)
    src = operand_def(MemDescType)
    kind = prop_def(DESCRIPTOR_REDUCE_KIND)
    traits = traits_def(*_STORE_EFFECTS)
    assembly_format = f"$kind `,` {_BLOCK_STORE}"

    def verify_(self) -> None:
        _verify_block_store(self)
        kind, element = (
            DESCRIPTOR_REDUCE_KIND.word(self.kind),
            _descriptor_of(self.desc).element_type,
        )
        require(
            _can_reduce(kind, element), f"an element type that has {kind}, not {spell(element)}"
        )


class AsyncTMAGatherOp(GpuOp):
    """Starts a copy of the rows `x_offsets`, from the column `y_offset` on."""

    name = "ttng.async_tma_gather"
    desc = operand_def(TensorDescType)
    x_offsets = operand_def(_ROW_INDICES)
    y_offset = operand_def(i32)
    barrier = operand_def(MemDescType)
    result = operand_def(MemDescType)
    pred = operand_def(i1)
    multicast = opt_prop_def(UnitAttr)
    cache_policy = opt_prop_def(_L2_POLICY, prop_name="cachePolicy")
    traits = traits_def(Reads(GLOBAL_MEMORY), Writes(SHARED_MEMORY))
    assembly_format = """
        $desc `[` $x_offsets `,` $y_offset `]` $result `,` $barrier `,` $pred attr-dict
        `:` type(operands)
    """

    def verify_(self) -> None:
        require(not _verify_load(self).fp4_padded, "a buffer that is not fp4Padded")
        _verify_indexed_rows(self.desc, self.result, self.x_offsets)


class AsyncTMAScatterOp(GpuOp):
    name = "ttng.async_tma_scatter"
    desc = operand_def(TensorDescType)
    x_offsets = operand_def(_ROW_INDICES)
    y_offset = operand_def(i32)
    src = operand_def(MemDescType)
    cache_policy = opt_prop_def(_L2_POLICY, prop_name="cachePolicy")
    traits = traits_def(*_STORE_EFFECTS)
    assembly_format = "$desc `[` $x_offsets `,` $y_offset `]` $src attr-dict `:` type(operands)"

    def verify_(self) -> None:
        _verify_store(self.desc, self.src)
        _verify_indexed_rows(self.desc, self.src, self.x_offsets)


class TMAStoreWaitOp(GpuOp):
    """Waits until at most `pendings` stores are unfinished."""

    name = "ttng.async_tma_store_wait"
    pendings = prop_def(I32)
    read_only = opt_prop_def(UnitAttr)
    assembly_format = "attr-dict"


class ReinterpretTensorDescOp(GpuOp):
    name = "ttng.reinterpret_tensor_descriptor"
    raw_desc = operand_def(PointerType)
    result = result_def(TensorDescType)
    traits = traits_def(Pure())
    assembly_format = (
        "$raw_desc attr-dict `:` qualified(type($raw_desc)) `to` qualified(type($result))"
    )


def _code_up_to(last: int) -> Kind[IntegerAttr]:
    return Kind(
        f"an i32 from 0 to {last}",
        lambda found: I32.accepts(found) and 0 <= found.value.data <= last,
    )


class TensormapCreateOp(GpuOp):
    """Writes a descriptor to `desc_ptr`. The properties are CUDA's codes."""

    name = "ttng.tensormap_create"
    desc_ptr = operand_def(PointerType)
    global_address = operand_def(PointerType)
    box_dim = var_operand_def(i32)
    global_dim = var_operand_def(i32)
    global_stride = var_operand_def(i64)
    element_stride = var_operand_def(i32)
    elem_type = prop_def(_code_up_to(15))
    interleave_layout = prop_def(_code_up_to(2))
    swizzle_mode = prop_def(_code_up_to(3))
    fill_mode = prop_def(_code_up_to(1))
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Reads(GLOBAL_MEMORY), Writes(GLOBAL_MEMORY))
    assembly_format = """
        $desc_ptr `,` $global_address `,` `[` $box_dim `]` `,` `[` $global_dim `]` `,`
        `[` $global_stride `]` `,` `[` $element_stride `]` attr-dict
        `:` functional-type(operands, results)
    """

    def verify_(self) -> None:
        rank = len(self.box_dim)
        require(
            len(self.global_dim) == len(self.global_stride) + 1 == len(self.element_stride) == rank,
            f"{rank} global sizes, {rank} element strides and one global stride fewer",
        )


class TensormapFenceproxyAcquireOp(GpuOp):
    """Makes a new descriptor visible to the accelerator."""

    name = "ttng.tensormap_fenceproxy_acquire"
    desc_ptr = operand_def(PointerType)
    traits = traits_def(Writes(GLOBAL_MEMORY))
    assembly_format = "$desc_ptr attr-dict `:` qualified(type($desc_ptr))"
