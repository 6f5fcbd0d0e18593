"""The encodings of Blackwell's tensor memory: 128 rows of 32-bit columns in each CTA.

Their layouts count columns in elements. A zero basis leaves cells unused, except that in the two
highest bits of the row it gives each of four warps its own copy.
"""

from typing import ClassVar, Self

from xdsl.ir import Attribute

from tritonx.dialects.encodings.cga import CgaLayout
from tritonx.dialects.encodings.fields import (
    Bases,
    Fields,
    number,
    read_struct,
    require_one_of,
    spell_struct,
    vectors,
)
from tritonx.dialects.encodings.legacy import CtaSplit
from tritonx.dialects.encodings.memory import MemoryEncoding
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.bits import is_power_of_two
from tritonx.linear.tensors import along, copies, dim_names, shape_of, shrink_to

ROW, COLUMN = "row", "col"
COLUMN_BITS = 32

_MAX_COLUMNS = 512
_BLOCK_ORDERS = ("mnThenK", "kThenMn")
_SPLITS = ("CTASplitM", "CTASplitN")
"""What came before `CGALayout`, up to Triton 3.6."""
_CGA_FIELDS = {"CGALayout": vectors, **dict.fromkeys(_SPLITS, number)}


class TensorMemorySpace(Record):
    """`#ttng.tensor_memory`"""

    name = "ttng.tensor_memory"


TENSOR_MEMORY_SPACE = TensorMemorySpace()


def rows_used(layout: LinearLayout) -> int:
    """64 if each warp uses only 16 of its 32 rows; otherwise 128."""
    return 128 if layout.flat_bases(ROW)[4] else 64


def _cga_of(fields: Fields) -> CgaLayout:
    if fields.keys().isdisjoint(_SPLITS):
        return CgaLayout.from_fields(fields)
    parts = tuple(fields.get(name, 1) for name in _SPLITS)
    split = CtaSplit(parts, parts, (0, 1))
    return CgaLayout(split.bases(), split)


class _TensorMemoryEncoding(MemoryEncoding):
    MEMORY_SPACE: ClassVar[Attribute] = TENSOR_MEMORY_SPACE
    cga: CgaLayout

    @property
    def rank(self) -> int:
        return 2

    @property
    def cta_bases(self) -> Bases:
        return self.cga.bases

    def view_layout(self, shape: Shape, allocated: Shape, element_bits: int) -> LinearLayout:
        """Nothing is swizzled, so a view has just the columns that it uses, but at least one."""
        layout = shrink_to(self.linear_layout(allocated), shape)
        used = [2 << bit for bit, basis in enumerate(layout.flat_bases(COLUMN)) if basis]
        return layout.resize_in(COLUMN, max([COLUMN_BITS // element_bits, *used]))

    def _cga_fields(self) -> dict[str, object]:
        if self.cga.legacy is None:
            return self.cga.fields()
        return {name: parts for name, parts in zip(_SPLITS, self.cga.legacy.parts) if parts > 1}

    def _over_ctas(self, part: LinearLayout) -> LinearLayout:
        part = part.transpose_ins((ROW, COLUMN)).transpose_outs(dim_names(2))
        return part * self.cga.linear_layout(2)


class TensorMemoryEncoding(_TensorMemoryEncoding):
    """`#ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>`"""

    name = "ttng.tensor_memory_encoding"
    ALIAS = "tmem"
    block_m: int
    block_n: int
    col_stride: int
    """How many elements' room each element takes."""
    two_ctas: bool = False
    fp4_padded: bool = False
    unpacked: bool | None = None
    """Triton 3.4 and 3.5 have this for `col_stride`: whether each element takes a whole column."""

    def view_layout(self, shape: Shape, allocated: Shape, element_bits: int) -> LinearLayout:
        if self.unpacked:
            strided = self.replace(unpacked=None, col_stride=COLUMN_BITS // element_bits)
            return strided.view_layout(shape, allocated, element_bits)
        return super().view_layout(shape, allocated, element_bits)

    def build_layout(self, shape: Shape) -> LinearLayout:
        rows, columns = self.cga.shape_per_cta(shape)
        width, spread = min(self.block_n, columns), self.col_stride * (2 if self.fp4_padded else 1)
        block = copies(COLUMN, spread, 1) * along(COLUMN, width, 1) * along(ROW, self.block_m, 0)
        bases = {name: [*found] for name, found in block.transpose_outs(dim_names(2)).bases.items()}
        if self.block_m == 64 and self.two_ctas:
            require(bases[COLUMN], "at least two columns in each block of a pair of CTAs")
            bases[ROW].append(bases[COLUMN].pop())
        elif self.block_m == 64:
            # A block takes 16 of each warp's 32 rows. The next block, if any, takes the others.
            bases[ROW].insert(4, (64, 0) if rows > 64 else (0, width if columns > width else 0))
        block = LinearLayout(bases, dim_names(2))
        height, width = shape_of(block)
        return self._over_ctas(
            block * along(COLUMN, rows // height, 0) * along(COLUMN, columns // width, 1)
        )

    def verify_buffer(self, shape: Shape, allocated: Shape, element_bits: int) -> None:
        require(
            is_power_of_two(element_bits),
            f"elements of 8, 16 or 32 bits in tensor memory, found {element_bits}",
        )
        require(
            element_bits * self.col_stride <= COLUMN_BITS,
            f"{self.col_stride} elements of {element_bits} bits, the colStride, to fit a column",
        )
        row_parts, column_parts = shape_of(self.cga.linear_layout(2))
        least = self.block_m * row_parts, min(self.block_n, shape[-1]) * column_parts
        require(
            shape[-2] >= least[0] and shape[-1] >= least[1],
            f"at least {least[0]}x{least[1]} elements, a block for each CTA",
        )
        self.linear_layout(allocated[-2:])

    def verify(self) -> None:
        self.cga.verify(2)
        require_one_of("blockM", self.block_m, (64, 128))
        require(
            is_power_of_two(self.block_n) and self.block_n <= _MAX_COLUMNS,
            f"blockN to be a power of two up to {_MAX_COLUMNS}, found {self.block_n}",
        )
        require_one_of("colStride", self.col_stride, (1,) if self.fp4_padded else (1, 2, 4))
        require(
            not self.two_ctas or self.cga.bases[:1] == ((1, 0),),
            "a CGALayout that starts with [1, 0], given twoCTAs",
        )

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        sizes = dict.fromkeys(("blockM", "blockN", "colStride"), number)
        flags = dict.fromkeys(("twoCTAs", "fp4Padded", "unpacked"), AttributeReader.boolean)
        fields = read_struct(reader, {**sizes, **_CGA_FIELDS, **flags})
        return cls(
            _cga_of(fields),
            fields["blockM"],
            fields["blockN"],
            1 if "unpacked" in fields else fields["colStride"],
            fields.get("twoCTAs", False),
            fields.get("fp4Padded", False),
            fields.get("unpacked"),
        )

    def spell(self, writer: AttributeWriter) -> str:
        return spell_struct(
            blockM=self.block_m,
            blockN=self.block_n,
            colStride=self.col_stride if self.unpacked is None else None,
            unpacked=self.unpacked,
            **self._cga_fields(),
            twoCTAs=self.two_ctas or None,
            fp4Padded=self.fp4_padded or None,
        )


class TensorMemoryScalesEncoding(_TensorMemoryEncoding):
    """`#ttng.tensor_memory_scales_encoding<>`: the scales of `ttng.tc_gen5_mma_scaled`."""

    name = "ttng.tensor_memory_scales_encoding"
    ALIAS = "tmem_scales"
    block_rep_order: str = _BLOCK_ORDERS[0]
    """Along which dimension blocks of 128x4 scales follow each other first."""

    def build_layout(self, shape: Shape) -> LinearLayout:
        part = rows, columns = self.cga.shape_per_cta(shape)
        block = along(ROW, 32, 0) * copies(ROW, 4, 0) * along(COLUMN, 4, 1)
        block *= along(COLUMN, 4 if rows > 64 else 2, 0)
        down, across = along(COLUMN, rows // 128 or 1, 0), along(COLUMN, columns // 4 or 1, 1)
        repeats = across * down if self.block_rep_order == "kThenMn" else down * across
        return self._over_ctas(shrink_to(block * repeats, part))

    def verify_buffer(self, shape: Shape, allocated: Shape, element_bits: int) -> None:
        require(len(allocated) == 2, "scales of rank 2, without stages")
        require(element_bits == 8, f"scales of 8 bits, found {element_bits}")

    def verify(self) -> None:
        self.cga.verify(2)
        require_one_of("blockRepOrder", self.block_rep_order, _BLOCK_ORDERS)

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        known = {**_CGA_FIELDS, "blockRepOrder": lambda reader: reader.choice(_BLOCK_ORDERS)}
        fields = read_struct(reader, known)
        return cls(_cga_of(fields), fields.get("blockRepOrder", _BLOCK_ORDERS[0]))

    def spell(self, writer: AttributeWriter) -> str:
        order = None if self.block_rep_order == _BLOCK_ORDERS[0] else self.block_rep_order
        return spell_struct(**self._cga_fields(), blockRepOrder=order)
