"""The encodings of shared memory that are given by a linear layout, or built on another."""

from typing import Self, cast

from tritonx.dialects.encodings.cga import CgaLayout
from tritonx.dialects.encodings.fields import (
    Bases,
    Fields,
    Sizes,
    number,
    numbers,
    read_braces,
    read_fields,
    require_order,
    require_powers_of_two,
    spell_braces,
    spell_fields,
    vectors,
)
from tritonx.dialects.encodings.legacy import SPLIT_FIELDS
from tritonx.dialects.encodings.linear import layout_from_bases
from tritonx.dialects.encodings.memory import OFFSET, PARTITION, Padding, SharedEncoding
from tritonx.ir.definitions.constraints import require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.bits import is_power_of_two
from tritonx.linear.tensors import BLOCK, along, grid, row_major, select_dims, shape_of, with_order

_BASES_FIELDS = {OFFSET: vectors, BLOCK: vectors}


def _in_order(shape: Shape, order: Sizes) -> LinearLayout:
    """A buffer in one CTA that is contiguous along `order[0]`, then `order[1]`, and so on."""
    return with_order(grid(OFFSET, shape, order) * along(BLOCK, 1, 0), range(len(shape)))


class _ExplicitEncoding(SharedEncoding):
    """Fits only allocations of its layout's shape."""

    layout: LinearLayout

    @property
    def rank(self) -> int:
        return len(self.layout.out_dims)

    @property
    def cta_bases(self) -> Bases:
        bases = self.layout.bases[BLOCK]
        parts = [1 << sum(map(bool, steps)) for steps in zip(*bases)]
        sizes = [max(size // count, 1) for size, count in zip(shape_of(self.layout), parts)]
        return tuple(tuple(step // size for step, size in zip(basis, sizes)) for basis in bases)

    def build_layout(self, shape: Shape) -> LinearLayout:
        own = shape_of(self.layout)
        require(
            shape == own, f"an allocation of {list(own)} as in the encoding, found {list(shape)}"
        )
        return self.layout

    def verify_buffer(self, shape: Shape, allocated: Shape, element_bits: int) -> None:
        self.build_layout(allocated[-self.rank :])

    def transposed(self, shape: Shape, order: tuple[int, ...]) -> Self:
        return self.replace(layout=select_dims(self.layout, order))

    def verify(self) -> None:
        require(list(self.layout.in_dims) == [OFFSET, BLOCK], "a layout from offset and block")
        require(self.layout.is_surjective(), "bases that reach every element")


class SharedLinearEncoding(_ExplicitEncoding):
    """`#ttg.shared_linear<{offset = [[0, 1], [1, 0]]}, alignment = 16>`"""

    name = "ttg.shared_linear"
    alignment_bytes: int

    @property
    def alignment(self) -> int:
        return self.alignment_bytes

    def verify(self) -> None:
        super().verify()
        require(is_power_of_two(self.alignment), "an alignment that is a power of two")
        require(
            self.layout.without_broadcast(OFFSET).without_broadcast(BLOCK).is_injective(),
            "non-zero bases that reach each element only once",
        )

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        fields = read_braces(reader, _BASES_FIELDS)
        reader.expect(",")
        reader.expect_word("alignment")
        reader.expect("=")
        alignment = number(reader)
        reader.expect(">")
        return cls(
            layout_from_bases({OFFSET: fields[OFFSET], BLOCK: fields.get(BLOCK, ())}), alignment
        )

    def spell(self, writer: AttributeWriter) -> str:
        bases = self.layout.bases
        layout = spell_braces(offset=bases[OFFSET], block=bases[BLOCK] or None)
        return f"<{layout}, alignment = {self.alignment}>"


class PaddedSharedEncoding(_ExplicitEncoding):
    """`#ttg.padded_shared<[64:+4] {order = [1, 0], shape = [32, 64]}>`

    Avoids bank conflicts by leaving, here, 4 elements empty after every 64.
    """

    name = "ttg.padded_shared"
    gaps: Padding

    @property
    def padding(self) -> Padding:
        return self.gaps

    def verify(self) -> None:
        super().verify()
        require(self.gaps, "at least one interval with its padding")
        intervals, paddings = zip(*self.gaps)
        require_powers_of_two("the intervals", intervals)
        require_powers_of_two("the paddings", paddings)
        require(len(set(intervals)) == len(intervals), "intervals that differ from each other")
        offsets, blocks = self.layout.flat_bases(OFFSET), self.layout.flat_bases(BLOCK)
        require(
            all(basis.bit_count() <= 1 for basis in offsets + blocks),
            "each basis to be a power of two along one dimension",
        )
        require(all(offsets) and len(set(offsets)) == len(offsets), "distinct, non-zero offsets")

    @classmethod
    def read(cls, reader: AttributeReader) -> "PaddedSharedEncoding":
        def read_gap() -> tuple[int, int]:
            interval = reader.integer()
            reader.expect(":")
            reader.expect("+")
            return interval, reader.integer()

        reader.expect("<")
        gaps = tuple(reader.list_in("[", "]", read_gap))
        known = {**_BASES_FIELDS, "order": numbers, "shape": numbers, **SPLIT_FIELDS}
        fields = read_braces(reader, known)
        reader.expect(">")
        if "order" in fields and fields.keys() <= {"order", *SPLIT_FIELDS}:
            order, cga = fields["order"], CgaLayout.from_fields(fields)
            require_order("order", order)
            cga.verify(len(order))
            return _ShapelessPaddedEncoding(_in_order((1,) * len(order), order), gaps, order, cga)
        require(fields.keys().isdisjoint(SPLIT_FIELDS), "CTAsPerCGA only without a shape")
        return cls(_padded_layout(fields), gaps)

    def spell(self, writer: AttributeWriter) -> str:
        bases, shape = self.layout.bases, shape_of(self.layout)
        stepped = [dim for basis in bases[OFFSET] for dim, step in enumerate(basis) if step]
        order = tuple(dict.fromkeys([*stepped, *row_major(self.rank)]))
        is_plain = self.layout == _in_order(shape, order)
        layout = spell_braces(order=order, shape=shape) if is_plain else spell_braces(**bases)
        return self._with_gaps(layout)

    def _with_gaps(self, layout: str) -> str:
        return f"<[{', '.join(f'{each}:+{empty}' for each, empty in self.gaps)}] {layout}>"


class _ShapelessPaddedEncoding(PaddedSharedEncoding):
    """Triton 3.5's `#ttg.padded_shared<[64:+4] {order = [1, 0]}>`, which fits any shape."""

    order: Sizes
    cga: CgaLayout

    @property
    def cta_bases(self) -> Bases:
        return self.cga.bases

    def build_layout(self, shape: Shape) -> LinearLayout:
        return self.cga.cover(grid(OFFSET, self.cga.shape_per_cta(shape), self.order), shape)

    def transposed(self, shape: Shape, order: tuple[int, ...]) -> Self:
        return self.replace(order=tuple(map(order.index, self.order)), cga=self.cga.select(order))

    def spell(self, writer: AttributeWriter) -> str:
        return self._with_gaps(spell_braces(order=self.order, **self.cga.fields()))


def _padded_layout(fields: Fields) -> LinearLayout:
    if OFFSET in fields or BLOCK in fields:
        require(
            fields.keys() <= _BASES_FIELDS.keys(), "either offset and block, or order and shape"
        )
        return layout_from_bases({name: fields[name] for name in _BASES_FIELDS})
    shape, order = fields["shape"], fields["order"]
    require(len(shape) == len(order) > 0, "an order and a shape of one length")
    require_order("order", order)
    require_powers_of_two("shape", shape)
    return _in_order(shape, order)


class PartitionedSharedEncoding(SharedEncoding):
    """Cuts a buffer into pieces along one dimension, and deals them out to separate partitions.

    Each partition gets `num_groups` pieces, and each piece is laid out by `partition_layout`.
    """

    name = "ttg.partitioned_shared"
    num_partitions: int
    num_groups: int
    partition_dim: int
    partition_layout: SharedEncoding

    @property
    def rank(self) -> int:
        return self.partition_layout.rank

    @property
    def cta_bases(self) -> Bases:
        return self.partition_layout.cta_bases

    @property
    def padding(self) -> Padding:
        return self.partition_layout.padding

    def build_layout(self, shape: Shape) -> LinearLayout:
        piece, dim = self.partition_layout, self.partition_dim
        layout = (
            piece.layout
            if isinstance(piece, _ExplicitEncoding)
            else piece.linear_layout(self._piece_shape(shape))
        )
        layout *= along(PARTITION, self.num_partitions, dim) * along(OFFSET, self.num_groups, dim)
        require(shape_of(layout) == shape, f"pieces that make up the allocation, {list(shape)}")
        return layout

    def transposed(self, shape: Shape, order: tuple[int, ...]) -> Self:
        piece = transposed_shared(self.partition_layout, self._piece_shape(shape), order)
        return self.replace(partition_dim=order.index(self.partition_dim), partition_layout=piece)

    def _piece_shape(self, shape: Shape) -> Shape:
        pieces, dim = self.num_partitions * self.num_groups, self.partition_dim
        return (*shape[:dim], shape[dim] // pieces, *shape[dim + 1 :])

    def verify(self) -> None:
        require(isinstance(self.partition_layout, SharedEncoding), "a shared partitionLayout")
        require_powers_of_two("numPartitions and numGroups", (self.num_partitions, self.num_groups))
        require(self.num_partitions > 1, "at least 2 partitions")
        require(self.partition_dim < self.rank, f"a partitionDim below the rank, {self.rank}")

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        counts = dict.fromkeys(("numPartitions", "numGroups", "partitionDim"), number)
        fields = read_fields(reader, {**counts, "partitionLayout": AttributeReader.attribute})
        return cls(
            fields["numPartitions"],
            fields["numGroups"],
            fields.get("partitionDim", 0),
            fields["partitionLayout"],
        )

    def spell(self, writer: AttributeWriter) -> str:
        return spell_fields(
            numPartitions=self.num_partitions,
            numGroups=self.num_groups,
            partitionDim=self.partition_dim,
            partitionLayout=writer.attribute(self.partition_layout),
        )


def transposed_shared(
    encoding: SharedEncoding, shape: Shape, order: tuple[int, ...]
) -> SharedEncoding:
    """The encoding under which a transposed view finds every element at its address."""
    if (own_kind := encoding.transposed(shape, order)) is not None:
        return cast(SharedEncoding, own_kind)
    return SharedLinearEncoding(
        select_dims(encoding.linear_layout(shape), order), encoding.alignment
    )
