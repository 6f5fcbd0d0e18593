"""The encodings of shared memory that swizzle by a formula."""

from math import prod
from typing import Self

from tritonx.dialects.encodings.cga import CGA_FIELDS, ONE_CTA, CgaLayout
from tritonx.dialects.encodings.fields import (
    Bases,
    Sizes,
    number,
    numbers,
    read_fields,
    require_one_of,
    require_order,
    spell_fields,
)
from tritonx.dialects.encodings.memory import OFFSET, SharedEncoding
from tritonx.ir.definitions.constraints import require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import (
    dim_name,
    dim_names,
    grid,
    grow_to,
    reshape,
    row_major,
    select_dims,
    with_order,
)

_MAX_BOX_SIZE = 256
"""How far one copy by the tensor memory accelerator reaches along a dimension."""
_MAX_RANK = 64


def _bits(size: int) -> list[int]:
    return [1 << bit for bit in range(size.bit_length() - 1)]


class _PhasedEncoding(SharedEncoding):
    """Rows along `order[0]`, whose groups of `vec` elements are xored with the row's phase."""

    vec: int
    per_phase: int
    max_phase: int
    order: Sizes
    cga: CgaLayout = ONE_CTA

    @property
    def rank(self) -> int:
        return len(self.order)

    @property
    def cta_bases(self) -> Bases:
        return self.cga.bases

    def phase(self, row: int) -> int:
        return row // self.per_phase % self.max_phase

    def build_layout(self, shape: Shape) -> LinearLayout:
        part = self.cga.shape_per_cta(shape)
        if self.rank < 2:
            return self.cga.cover(grid(OFFSET, part, self.order), shape)
        column, row, *others = self.order
        bases = [(0, step) for step in _bits(part[column])]
        bases += [(step, self.vec * self.phase(step) % part[column]) for step in _bits(part[row])]
        plane = LinearLayout({OFFSET: bases}, (dim_name(row), dim_name(column)))
        return self.cga.cover(plane * grid(OFFSET, part, others), shape)

    def verify(self) -> None:
        counts = {"vec": self.vec, "perPhase": self.per_phase, "maxPhase": self.max_phase}
        for name, count in counts.items():
            require(count >= 1, f"{name} to be at least 1, found {count}")
        require_order("order", self.order)
        self.cga.verify(self.rank)

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        counts = dict.fromkeys(("vec", "perPhase", "maxPhase"), number)
        fields = read_fields(reader, {**counts, "order": numbers, **CGA_FIELDS})
        vec, per_phase, max_phase = (fields[name] for name in counts)
        return cls(vec, per_phase, max_phase, fields["order"], CgaLayout.from_fields(fields))

    def spell(self, writer: AttributeWriter) -> str:
        return spell_fields(
            vec=self.vec,
            perPhase=self.per_phase,
            maxPhase=self.max_phase,
            order=self.order,
            **self.cga.fields(),
        )


class SwizzledSharedEncoding(_PhasedEncoding):
    """`#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>`"""

    name = "ttg.swizzled_shared"

    def transposed(self, shape: Shape, order: tuple[int, ...]) -> Self:
        return self.replace(order=tuple(map(order.index, self.order)), cga=self.cga.select(order))


class AmdRotatingSharedEncoding(_PhasedEncoding):
    """Like `swizzled_shared`, but each round of phases is xored with its own number."""

    name = "ttg.amd_rotating_shared"

    def phase(self, row: int) -> int:
        return super().phase(row) ^ super().phase(row // self.max_phase)


class NvmmaSharedEncoding(SharedEncoding):
    """`#ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>`

    The layout that NVIDIA's tensor cores read and that its tensor memory accelerator writes.
    """

    name = "ttg.nvmma_shared"
    swizzling_byte_width: int
    is_transposed: bool
    element_bit_width: int
    fp4_padded: bool = False
    """Whether 8 empty bytes follow every 8 bytes of 4-bit floats."""
    dimensions: int = 2
    cga: CgaLayout = ONE_CTA

    @property
    def rank(self) -> int:
        return self.dimensions

    @property
    def cta_bases(self) -> Bases:
        return self.cga.bases

    @property
    def alignment(self) -> int:
        return 8 * max(16, self.swizzling_byte_width)

    @property
    def swizzling(self) -> tuple[object, ...]:
        """All but the rank and the CTAs."""
        return (
            self.swizzling_byte_width,
            self.is_transposed,
            self.element_bit_width,
            self.fp4_padded,
        )

    def transposed(self, shape: Shape, order: tuple[int, ...]) -> Self | None:
        if order != (1, 0):
            return None
        return self.replace(is_transposed=not self.is_transposed, cga=self.cga.select(order))

    def verify_buffer(self, shape: Shape, allocated: Shape, element_bits: int) -> None:
        self._box(allocated[-self.rank :])

    def build_layout(self, shape: Shape) -> LinearLayout:
        box, last = self._box(shape), self.rank - 1
        if self.swizzling_byte_width == 0:
            tile = grid(OFFSET, box, row_major(self.rank))
            if self.is_transposed:
                tile = select_dims(tile, (*range(1, self.rank), 0))
            return self.cga.cover(with_order(tile, row_major(self.rank)), shape)
        require(last > 0, "a swizzled buffer with at least two dimensions")
        rows = box[-2] if self.is_transposed else prod(box[:-1])
        require(rows >= 8, f"at least 8 rows in a swizzled buffer, found {rows}")
        tile = reshape(grow_to(self._eight_rows(box[-1]), (rows, prod(box) // rows)), box)
        if self.is_transposed:
            tile = select_dims(tile, (last, *range(last)))
        return self.cga.cover(tile, shape)

    def _box(self, shape: Shape) -> Shape:
        """The shape that one copy moves, with the contiguous dimension last."""
        part = self.cga.shape_per_cta(shape)
        *rows, columns = (*part[1:], part[0]) if self.is_transposed else part
        spread = 2 if self.fp4_padded else 1
        width = min(columns * spread, _MAX_BOX_SIZE)
        if self.swizzling_byte_width:
            swizzled = 8 * self.swizzling_byte_width // self.element_bit_width
            require(
                width >= swizzled,
                f"{swizzled // spread} contiguous elements, to swizzle "
                f"{self.swizzling_byte_width} bytes, found {columns}",
            )
            width = swizzled
        return (*(min(size, _MAX_BOX_SIZE) for size in rows), width // spread)

    def _eight_rows(self, columns: int) -> LinearLayout:
        """Rows as wide as the swizzle, whose groups of 16 bytes are xored with the row's phase."""
        width, group = self.swizzling_byte_width, 128 // self.element_bit_width
        bases = [(0, step) for step in _bits(8 * width // self.element_bit_width)]
        bases += [(row, group * (row * width // 128)) for row in _bits(8)]
        if self.fp4_padded:
            bases = [(row, column // 16 * 8 + column % 8) for row, column in bases]
        return LinearLayout({OFFSET: bases}, dict(zip(dim_names(2), (8, columns))))

    def verify(self) -> None:
        require_one_of("swizzlingByteWidth", self.swizzling_byte_width, (0, 32, 64, 128))
        require(self.element_bit_width > 0, "an elementBitWidth of at least 1")
        require(0 < self.rank <= _MAX_RANK, f"a rank from 1 to {_MAX_RANK}")
        self.cga.verify(self.rank)

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        known = {
            **dict.fromkeys(("swizzlingByteWidth", "elementBitWidth", "rank"), number),
            **dict.fromkeys(("transposed", "fp4Padded"), AttributeReader.boolean),
        }
        fields = read_fields(reader, known | CGA_FIELDS)
        cga = CgaLayout.from_fields(fields)
        implied_rank = len(fields.get("CTAOrder") or (*cga.bases, (0, 0))[0])
        return cls(
            fields["swizzlingByteWidth"],
            fields.get("transposed", False),
            fields["elementBitWidth"],
            fields.get("fp4Padded", False),
            fields.get("rank", implied_rank),
            cga,
        )

    def spell(self, writer: AttributeWriter) -> str:
        return spell_fields(
            swizzlingByteWidth=self.swizzling_byte_width,
            transposed=self.is_transposed,
            elementBitWidth=self.element_bit_width,
            fp4Padded=self.fp4_padded or None,
            rank=self.rank if self.cga == ONE_CTA and self.rank != 2 else None,
            **self.cga.fields(),
        )
