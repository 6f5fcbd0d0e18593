"""Ops that allocate, read and write tensor memory."""

import re
from typing import Any

from xdsl.dialects.builtin import StringAttr, f32, i1
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    AttrSizedResultSegments,
    opt_prop_def,
    opt_result_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from tritonx.dialects.encodings import layout_of
from tritonx.dialects.encodings.memory import SharedEncoding
from tritonx.dialects.encodings.shared import NvmmaSharedEncoding
from tritonx.dialects.encodings.tensor_memory import (
    COLUMN,
    COLUMN_BITS,
    ROW,
    TENSOR_MEMORY_SPACE,
    TensorMemoryEncoding,
)
from tritonx.dialects.tt.base import module_attribute
from tritonx.dialects.tt.older_syntax import ChangedOp
from tritonx.dialects.tt.types import TENSOR
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.rules import (
    AllocatesBuffer,
    require_mutable,
    require_same_contents,
    require_same_shape,
    verify_allocation,
)
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType, memdesc_of
from tritonx.dialects.ttg.views import VIEW_TYPES, verify_slice
from tritonx.dialects.ttng.attributes import LoadReductionAttr
from tritonx.dialects.ttng.tmem_access import Packing, access_packing
from tritonx.ir.constants import TRUE, int_attr
from tritonx.ir.definitions.constraints import BOOL, I32, Keywords, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.signature import Parts
from tritonx.ir.definitions.traits import Satisfies, values_named
from tritonx.ir.effects import SHARED_MEMORY, TENSOR_MEMORY, Reads, Writes
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import bit_width, encoding_of, shape_of
from tritonx.linear.tensors import BLOCK, REGISTER, dim_name

_TARGET_WITH_TENSOR_MEMORY = re.compile("cuda:1[01][0-9]")


class Dependency:
    """`[%token]` or `[]` after a buffer: the op gives a `token`, and may wait for another."""

    @staticmethod
    def read(reader: Reader, parts: Parts) -> None:
        if reader.accept("["):
            parts.types["token"] = [ASYNC_TOKEN]
            parts.operands["dep"] = [] if reader.peek("]") else [reader.operand()]
            reader.expect("]")

    @staticmethod
    def spell(op: Any, writer: Writer) -> str:
        return "" if op.token is None else f"[{writer.values(values_named(op, 'dep'))}]"


def _verify_target(op: Operation) -> None:
    target = module_attribute(op, "ttg.target")
    if isinstance(target, StringAttr):
        require(
            _TARGET_WITH_TENSOR_MEMORY.fullmatch(target.data),
            f"a target with tensor memory, cuda:100 to cuda:119, found {target.data}",
        )


class TensorMemoryOp(GpuOp):
    """Checks that the module's target, if it names one, has tensor memory."""

    traits = traits_def(Satisfies(_verify_target))


def _require_tensor_memory(buffer: SSAValue) -> None:
    require(memdesc_of(buffer).memory_space is TENSOR_MEMORY_SPACE, "a buffer of tensor memory")


def _can_access(tensor: Attribute, view: MemDescType) -> bool:
    return encoding_of(tensor) is None or access_packing(tensor, view) is not None


def _is_older(buffer: SSAValue) -> bool:
    """Triton 3.4 and 3.5 each accept a list of layouts of their own, which we do not know."""
    encoding = memdesc_of(buffer).encoding
    return isinstance(encoding, TensorMemoryEncoding) and encoding.unpacked is not None


def _verify_access(tensor: SSAValue, buffer: SSAValue) -> None:
    _require_tensor_memory(buffer)
    require(len(shape_of(tensor.type)) == 2, "a tensor with two dimensions")
    require_same_contents(tensor, buffer)
    require(
        _is_older(buffer) or _can_access(tensor.type, memdesc_of(buffer)),
        "a layout in registers that an access to this tensor memory can have",
    )


class TMEMAllocOp(TensorMemoryOp):
    """A new buffer of tensor memory, which holds `src` if that is given."""

    name = "ttng.tmem_alloc"
    src = opt_operand_def(TENSOR)
    result = result_def(MemDescType)
    token = opt_result_def(ASYNC_TOKEN)
    traits = traits_def(AllocatesBuffer(TENSOR_MEMORY, "tensor_memory_col_offset"))
    assembly_format = "($src^)? attr-dict `:` functional-type(operands, results)"

    def result_names(self) -> tuple[str, ...]:
        return ("result", "token")[: len(self.results)]

    def verify_(self) -> None:
        _require_tensor_memory(self.result)
        verify_allocation(self.result, self.src)
        if self.src is not None:
            _verify_access(self.src, self.result)


class TMEMLoadOp(TensorMemoryOp):
    """Reads a buffer into registers. With `redOp`, `red` is the reduction of each row."""

    name = "ttng.tmem_load"
    src = operand_def(MemDescType)
    dep = opt_operand_def(ASYNC_TOKEN)
    result = result_def(TENSOR)
    token = opt_result_def(ASYNC_TOKEN)
    red = opt_result_def(TENSOR)
    red_op = opt_prop_def(LoadReductionAttr, prop_name="redOp")
    abs = opt_prop_def(BOOL)
    nan = opt_prop_def(BOOL, prop_name="NaN")
    irdl_options = (AttrSizedResultSegments(as_property=True),)
    traits = traits_def(Reads(TENSOR_MEMORY))
    custom_directives = (Dependency,)  # pyright: ignore[reportAssignmentType]
    assembly_format = """
        $src `` custom<Dependency>($dep, type($token)) attr-dict
        `:` qualified(type($src)) `->` type($result) (`,` type($red)^)?
    """

    def result_names(self) -> tuple[str, ...]:
        return tuple(name for name in ("result", "token", "red") if getattr(self, name) is not None)

    def verify_(self) -> None:
        view = self.src.type
        require(type(view.encoding) is TensorMemoryEncoding, "a tensor_memory_encoding")
        _verify_access(self.result, self.src)
        require((self.red is None) == (self.red_op is None), "redOp and a second tensor together")
        if TRUE in (self.abs, self.nan):
            require(self.red is not None, "abs and NaN only with redOp")
            require(view.element_type == f32, "abs and NaN only for f32")
        if self.red is not None and encoding_of(self.result.type) is not None:
            self._verify_reduction(view)

    def _verify_reduction(self, view: MemDescType) -> None:
        packing = access_packing(self.result.type, view)
        require(packing is Packing.PACKED, "packed columns for a reduction")
        registers = layout_of(self.result.type).bases[REGISTER]
        require(
            not any(row for row, _ in registers)
            and 1 << sum(column > 0 for _, column in registers) == view.shape[1],
            "each thread to hold exactly one whole row for a reduction",
        )


class TMEMStoreOp(TensorMemoryOp):
    name = "ttng.tmem_store"
    dst = operand_def(MemDescType)
    dep = opt_operand_def(ASYNC_TOKEN)
    src = operand_def(TENSOR)
    pred = operand_def(i1)
    token = opt_result_def(ASYNC_TOKEN)
    traits = traits_def(Writes(TENSOR_MEMORY))
    custom_directives = (Dependency,)  # pyright: ignore[reportAssignmentType]
    assembly_format = """
        $src `,` $dst `` custom<Dependency>($dep, type($token)) `,` $pred attr-dict
        `:` type($src) `->` qualified(type($dst))
    """

    def can_store(self, tensor: Attribute) -> bool:
        """Whether `src` could have this type, which differs at most in its encoding."""
        return not _is_older(self.dst) and _can_access(tensor, self.dst.type)

    def verify_(self) -> None:
        require_mutable(self.dst)
        _verify_access(self.src, self.dst)


class TMEMWaitOp(TensorMemoryOp):
    """Waits for the thread's earlier loads, or stores, of tensor memory."""

    name = "ttng.tmem_wait"
    kind = prop_def(Keywords(("load", "store")))
    assembly_format = "$kind attr-dict"


class TMEMSubSliceOp(ChangedOp, TensorMemoryOp):
    """The part of a buffer of tensor memory that starts at `offset` along `dim`."""

    name = "ttng.tmem_subslice"
    src = operand_def(MemDescType)
    result = result_def(MemDescType)
    offset = prop_def(I32)
    dim = prop_def(I32, int_attr(1))
    traits = traits_def(Pure())
    assembly_format = f"$src {VIEW_TYPES}"

    def verify_(self) -> None:
        _require_tensor_memory(self.src)
        verify_slice(self.src, self.result)
        source, view = self.src.type, self.result.type
        dim, offset = self.dim.value.data, self.offset.value.data
        require(0 <= dim < source.rank, f"a dim below the rank, {source.rank}, found {dim}")
        require(
            all(a == b for d, (a, b) in enumerate(zip(source.shape, view.shape)) if d != dim),
            f"the source's size in every dimension but {dim}",
        )
        size = view.shape[dim]
        require(0 <= offset <= source.shape[dim] - size, "a slice within the source")
        if (tile_dim := dim - (source.rank - 2)) >= 0:
            _verify_cut(source, tile_dim, offset, size)


def _verify_cut(source: MemDescType, dim: int, offset: int, size: int) -> None:
    bases = source.layout.bases
    if offset % size:
        # Counting through the slice carries across these bits, so the address must carry too.
        bits = range((offset & -offset).bit_length() - 1, (offset ^ offset + size - 1).bit_length())
        run = tuple((0, 1 << bit) if dim else (1 << bit, 0) for bit in bits)
        require(
            any(
                address[start : start + len(run)] == run
                for address in (bases[ROW], bases[COLUMN])
                for start in range(len(address))
            ),
            "a slice at a multiple of its size, or one that is contiguous in tensor memory",
        )
    require(all(basis[dim] < size for basis in bases[BLOCK]), "a slice with a part in every CTA")
    column = source.layout.pseudo_invert().apply({dim_name(dim): offset})[COLUMN]
    require(
        column * bit_width(source.element_type) % COLUMN_BITS == 0,
        f"a slice that starts at a whole column of {COLUMN_BITS} bits",
    )


class TMEMCopyOp(ChangedOp, TensorMemoryOp):
    """Starts a copy from shared memory to tensor memory."""

    name = "ttng.tmem_copy"
    src = operand_def(MemDescType)
    dst = operand_def(MemDescType)
    traits = traits_def(Reads(SHARED_MEMORY), Writes(TENSOR_MEMORY))
    assembly_format = "$src `,` $dst attr-dict `:` type(operands)"

    def verify_(self) -> None:
        source, target = self.src.type, self.dst.type
        shared = source.encoding
        require(
            isinstance(shared, SharedEncoding) and shared.alignment >= 16,
            "a source in shared memory that is aligned to 16 bytes",
        )
        _require_tensor_memory(self.dst)
        require_mutable(self.dst)
        holds_scales = not isinstance(target.encoding, TensorMemoryEncoding)
        if holds_scales and source.rank > 2 and isinstance(shared, NvmmaSharedEncoding):
            return  # Triton 3.5 copies scales in the shape in which they are stored.
        require_same_shape(self.src, self.dst)
        require(
            source.layout.bases[BLOCK] == target.layout.bases[BLOCK],
            "both buffers to be split among the CTAs in the same way",
        )
        if isinstance(shared, NvmmaSharedEncoding):
            require(
                not shared.is_transposed and not shared.fp4_padded, "no transposition or padding"
            )
            require(
                holds_scales == (shared.swizzling_byte_width == 0),
                "a source that is swizzled, unless it holds scales",
            )
        if isinstance(target.encoding, TensorMemoryEncoding):
            require(target.encoding.block_m == 128, "a destination with blockM = 128")
            require(bit_width(source.element_type) == 32, "elements of 32 bits")
            columns = target.layout.flat_bases(COLUMN)[:2]
            require(len(columns) == 2 and all(columns), "rows with at least 4 contiguous columns")
