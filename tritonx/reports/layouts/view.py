"""A bounded part of a tensor with the holder of each element, for a table or a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Attribute

from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects.encodings import layout_of
from tritonx.ir.types import Shape, shape_of
from tritonx.linear.tensors import BLOCK, HARDWARE, dim_names
from tritonx.reports.layouts.words import describe

_CONVERSIONS = {
    ConversionKind.REGISTERS: "each thread reorders its own registers",
    ConversionKind.WARP: "threads shuffle within their warp",
    ConversionKind.SHARED: "the tensor goes through shared memory",
}


class Holder(NamedTuple):
    register: int
    lane: int
    warp: int
    block: int


def spell_sizes(sizes: Sequence[int]) -> str:
    return "x".join(map(str, sizes))


def place_name(in_dim: str) -> str:
    return "CTA" if in_dim == BLOCK else in_dim


@dataclass(frozen=True)
class Window:
    """Rows and columns of the last two dimensions. A vector is wrapped into rows."""

    shape: Shape
    origin: Shape
    max_rows: int
    max_columns: int

    @property
    def rows(self) -> range:
        """For a vector, the index of the first element of each row."""
        if len(self.shape) == 1:
            return range(self.origin[0], self.shape[0], self.max_columns)[: self.max_rows]
        return range(self.origin[-2], self.shape[-2])[: self.max_rows]

    @property
    def columns(self) -> range:
        """For a vector, what to add to a row's first index."""
        if len(self.shape) == 1:
            return range(self.shape[0] - self.origin[0])[: self.max_columns]
        return range(self.origin[-1], self.shape[-1])[: self.max_columns]

    def indices(self, row: int) -> list[Shape]:
        if len(self.shape) == 1:
            return [(row + column,) for column in self.columns if row + column < self.shape[0]]
        return [(*self.origin[:-2], row, column) for column in self.columns]

    def note(self) -> str | None:
        """What is shown, if that is not everything."""
        last = self.indices(self.rows[-1])[-1]
        if not any(self.origin) and all(i + 1 == size for i, size in zip(last, self.shape)):
            return None
        spans = ", ".join(f"{start}:{end + 1}" for start, end in zip(self.origin, last))
        return f"Showing [{spans}] of {spell_sizes(self.shape)}."


class View:
    """One tensor type under the name that the user gave it."""

    def __init__(self, name: str, tensor: Attribute) -> None:
        self.name, self.tensor = name, tensor
        self.shape, self.layout = shape_of(tensor), layout_of(tensor)
        self._inverse = self.layout.pseudo_invert()
        several_ctas = self.layout.in_dims[BLOCK] > 1
        self.places = [place for place in reversed(HARDWARE) if place != BLOCK or several_ctas]

    def holder(self, index: Shape) -> Holder:
        """Of the places that hold an element, the first."""
        return Holder(**self._inverse.apply(dict(zip(dim_names(len(index)), index))))

    def summary(self) -> list[str]:
        sizes, free = self.layout.in_dims, self.layout.free_variables()
        places = self.places
        counts = " x ".join(_count(sizes[name], name) for name in places)
        lines = [f"{spell_sizes(self.shape)}: {describe(self.tensor)}", counts]
        if copies := [_count(1 << free[name].bit_count(), name) for name in places if free[name]]:
            lines.append(f"Each element is in {' x '.join(copies)}.")
        return lines


def _count(number: int, in_dim: str) -> str:
    return f"{number} {place_name(in_dim)}{'s' * (number != 1)}"


def conversion_note(views: Sequence[View]) -> str | None:
    if len(views) != 2:
        return None
    source, target = views
    kind = conversion_kind(source.tensor, target.tensor)
    same = source.layout == target.layout
    return f"Conversion: {kind.value} ({'the layouts are equal' if same else _CONVERSIONS[kind]})."
