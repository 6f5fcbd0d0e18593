"""Fields that older versions of Triton wrote. They are kept, so that they print as they came."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tritonx.dialects.encodings.fields import (
    Bases,
    Fields,
    Sizes,
    numbers,
    require_order,
    require_powers_of_two,
)
from tritonx.ir.definitions.constraints import require
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import BLOCK, REGISTER, WARP, along, copies, row_major, with_order

SPLIT_FIELDS = {"CTAsPerCGA": numbers, "CTASplitNum": numbers, "CTAOrder": numbers}
WARP_GRID_FIELDS = {"warpsPerCTA": numbers, "tilesPerWarp": numbers}


@dataclass(frozen=True)
class CtaSplit:
    """What came before `CGALayout`, up to Triton 3.5."""

    ctas: Sizes
    parts: Sizes
    order: Sizes

    def __post_init__(self) -> None:
        require(
            len(self.ctas) == len(self.parts) == len(self.order),
            "CTAsPerCGA, CTASplitNum and CTAOrder of one length",
        )
        require_powers_of_two("CTAsPerCGA", self.ctas)
        require_powers_of_two("CTASplitNum", self.parts)
        require_order("CTAOrder", self.order)
        require(
            all(parts <= ctas for parts, ctas in zip(self.parts, self.ctas)),
            "CTASplitNum to divide CTAsPerCGA",
        )

    @classmethod
    def from_fields(cls, fields: Fields) -> Self | None:
        if fields.keys().isdisjoint(SPLIT_FIELDS):
            return None
        return cls(*(fields[name] for name in SPLIT_FIELDS))

    def fields(self) -> dict[str, object]:
        return dict(zip(SPLIT_FIELDS, (self.ctas, self.parts, self.order)))

    def bases(self) -> Bases:
        layout = LinearLayout({BLOCK: []}, [])
        for dim in self.order:
            parts = self.parts[dim]
            layout *= along(BLOCK, parts, dim) * copies(BLOCK, self.ctas[dim] // parts, dim)
        return with_order(layout, range(len(self.order))).bases[BLOCK]

    def select(self, dims: Sequence[int | None]) -> "CtaSplit":
        """See `CgaLayout.select`."""
        added = [index for index, dim in enumerate(dims) if dim is None]
        return CtaSplit(
            tuple(1 if dim is None else self.ctas[dim] for dim in dims),
            tuple(1 if dim is None else self.parts[dim] for dim in dims),
            (*reversed(added), *(dims.index(dim) for dim in self.order if dim in dims)),
        )


@dataclass(frozen=True)
class WarpGrid:
    """What came before the `ctaLayout` of a WMMA encoding, in Triton 3.6."""

    warps: Sizes
    tiles: Sizes

    def __post_init__(self) -> None:
        require(self.warps, "at least one dimension")
        require(len(self.tiles) >= len(self.warps), "tilesPerWarp as long as warpsPerCTA")
        require_powers_of_two("warpsPerCTA", self.warps)
        require_powers_of_two("tilesPerWarp", self.tiles)

    @classmethod
    def from_fields(cls, fields: Fields) -> Self | None:
        if "ctaLayout" in fields or "warpsPerCTA" not in fields:
            return None
        warps = fields["warpsPerCTA"]
        return cls(warps, fields.get("tilesPerWarp") or (1,) * len(warps))

    def fields(self) -> dict[str, object]:
        several = any(tiles > 1 for tiles in self.tiles)
        return {"warpsPerCTA": self.warps, "tilesPerWarp": self.tiles if several else None}

    def layout(self, columns: int = 1) -> LinearLayout:
        """Registers finish a row of `columns` tiles before they start on the next row."""
        layout, rank = LinearLayout.empty(), len(self.warps)
        for dim in row_major(rank):
            layout *= along(REGISTER, self.tiles[dim], dim) * along(WARP, self.warps[dim], dim)
            if dim == rank - 1:
                layout *= along(
                    REGISTER, max(1, columns // self.tiles[dim] // self.warps[dim]), dim
                )
        return with_order(layout, range(rank))
