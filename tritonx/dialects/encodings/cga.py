"""How a tensor is divided among the CTAs of a cluster, which Triton calls a CGA."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tritonx.dialects.encodings.fields import Bases, Fields, vectors
from tritonx.dialects.encodings.legacy import SPLIT_FIELDS, CtaSplit
from tritonx.ir.definitions.constraints import require
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import (
    BLOCK,
    dim_names,
    grow_to,
    is_permutation,
    shape_of,
    shrink_to,
    with_order,
)

CGA_FIELDS = {"CGALayout": vectors, **SPLIT_FIELDS}
"""For `read_fields`."""


@dataclass(frozen=True)
class CgaLayout:
    """For each bit of a CTA's index, which part of the tensor it selects.

    `CgaLayout()` is a single CTA, whatever the rank.
    """

    bases: Bases = ()
    legacy: CtaSplit | None = None

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        split = CtaSplit.from_fields(fields)
        if split is None:
            return cls(fields.get("CGALayout", ()))
        require("CGALayout" not in fields, "either CGALayout or CTAsPerCGA, not both")
        return cls(split.bases(), split)

    def fields(self) -> dict[str, object]:
        """For `spell_fields`."""
        return self.legacy.fields() if self.legacy else {"CGALayout": self.bases or None}

    def verify(self, rank: int) -> None:
        require(
            all(len(basis) == rank for basis in self.bases)
            and (self.legacy is None or len(self.legacy.order) == rank),
            f"a CGA layout of rank {rank}",
        )
        require(
            not self.bases or is_permutation(self.linear_layout(rank)),
            "a CGA layout whose non-zero bases each select a different bit, with no gaps",
        )

    @property
    def num_ctas(self) -> int:
        return 1 << len(self.bases)

    def linear_layout(self, rank: int) -> LinearLayout:
        """From `block` to the index of a part."""
        return LinearLayout({BLOCK: self.bases}, dim_names(rank))

    def shape_per_cta(self, shape: Shape) -> Shape:
        parts = shape_of(self.linear_layout(len(shape)))
        return tuple(max(1, size // count) for size, count in zip(shape, parts))

    def cover(self, tile: LinearLayout, shape: Shape) -> LinearLayout:
        """A whole tensor's layout, from one CTA's tile.

        The tile is repeated, in the order of its outputs, or folded to fit the CTA's part.
        """
        part = self.shape_per_cta(shape)
        parts = shrink_to(self.linear_layout(len(shape)), shape)
        return with_order(shrink_to(grow_to(tile, part), part) * parts, range(len(shape)))

    def select(self, dims: Sequence[int | None]) -> "CgaLayout":
        """The layout whose dimension `i` is `dims[i]` of this one; None is a new, whole one."""
        bases = tuple(tuple(0 if dim is None else b[dim] for dim in dims) for b in self.bases)
        split = self.legacy and self.legacy.select(dims)
        return CgaLayout(bases, split if split and split.bases() == bases else None)

    def in_older_spelling(self, rank: int) -> "CgaLayout":
        """As Triton 3.5 writes it, if that can say the same: its copies follow its parts."""
        dims = [dim for basis in self.bases for dim, step in enumerate(basis) if step]
        parts = tuple(1 << dims.count(dim) for dim in range(rank))
        order = tuple(dict.fromkeys([*dims, *reversed(range(rank))]))
        copies = self.num_ctas >> len(dims)
        ctas = tuple(
            count * copies if dim == order[-1] else count for dim, count in enumerate(parts)
        )
        split = CtaSplit(ctas, parts, order)
        return CgaLayout(self.bases, split) if split.bases() == self.bases else self

    def replicated_along(self, dim: int, rank: int) -> "CgaLayout":
        """The layout in which every CTA has the whole of one dimension."""
        return self.select([None if other == dim else other for other in range(rank)])


ONE_CTA = CgaLayout()
