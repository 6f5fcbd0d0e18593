"""Encodings that give a linear layout's bases directly."""

from collections.abc import Mapping
from typing import Self

from tritonx.dialects.encodings.base import DistributedEncoding, register_order
from tritonx.dialects.encodings.fields import Bases, read_fields, spell_fields, vectors
from tritonx.ir.definitions.constraints import require
from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape
from tritonx.linear import LayoutError, LinearLayout
from tritonx.linear.tensors import (
    HARDWARE,
    REGISTER,
    WARP,
    dim_names,
    grow_to,
    is_permutation,
    shrink_to,
    with_order,
)


def layout_from_bases(bases: Mapping[str, Bases], rank: int | None = None) -> LinearLayout:
    """The layout that some fields spell. The bases give its rank, unless there are none."""
    rank = next((len(basis) for each in bases.values() for basis in each), rank)
    if not rank:
        raise Invalid("expected at least one basis, to give the layout a rank")
    try:
        return LinearLayout(bases, dim_names(rank))
    except LayoutError as error:
        raise Invalid(str(error)) from None


class _ExplicitEncoding(DistributedEncoding):
    layout: LinearLayout

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        fields = read_fields(reader, dict.fromkeys(HARDWARE, vectors), skip_unknown=True)
        return cls(layout_from_bases({name: fields[name] for name in HARDWARE}))

    def spell(self, writer: AttributeWriter) -> str:
        return spell_fields(**self.layout.bases)

    def verify(self) -> None:
        require(tuple(self.layout.in_dims) == HARDWARE, f"the inputs {', '.join(HARDWARE)}")
        require(list(self.layout.out_dims) == dim_names(self.rank), "the outputs dim0, dim1, ...")
        require(self.rank > 0, "at least one dimension")

    @property
    def rank(self) -> int:
        return len(self.layout.out_dims)

    def build_layout(self, shape: Shape) -> LinearLayout:
        """A larger tensor repeats the layout in more registers; a smaller one needs fewer."""
        ordered = with_order(self.layout, register_order(self.layout))
        grown = with_order(grow_to(ordered, shape), range(self.rank))
        shrunk = shrink_to(grown, shape)
        bases = shrunk.bases
        pairs = zip(grown.bases[REGISTER], bases[REGISTER])
        bases[REGISTER] = tuple(new for old, new in pairs if any(new) or not any(old))
        return LinearLayout(bases, shrunk.out_dims)


class LinearEncoding(_ExplicitEncoding):
    """A layout in which each bit of an index comes from one bit of the hardware."""

    name = "ttg.linear"
    ALIAS = "linear"

    def verify(self) -> None:
        super().verify()
        require(
            is_permutation(self.layout),
            "a layout whose non-zero bases each select a different bit, with no gaps",
        )


class GenericLinearEncoding(_ExplicitEncoding):
    """A layout whose warps may be swizzled, and whose bases may repeat one another."""

    name = "ttg.generic_linear"
    ALIAS = "generic_linear"

    def verify(self) -> None:
        super().verify()
        for name, bases in self.layout.bases.items():
            require(
                name == WARP or all(sum(map(bool, basis)) <= 1 for basis in bases),
                f"each {name} basis to move along at most one dimension",
            )
        require(self.layout.is_surjective(), "a layout that reaches every element")

    @property
    def is_generic(self) -> bool:
        return True
