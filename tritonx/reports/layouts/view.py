"""A bounded part of a tensor or a buffer, with the place of each element."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import BLOCK, dim_names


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


class Look(NamedTuple):
    """How a picture shows a place. Adjacent cells that look alike share a box."""

    hue: int
    shade: int
    group: str
    """What the hue stands for."""


class View(ABC):
    """One layout under the name that the user gave it."""

    PICTURE_LEGEND: ClassVar[str]

    def __init__(self, name: str, shape: Shape, layout: LinearLayout) -> None:
        self.name, self.shape, self.layout = name, shape, layout
        self._inverse = layout.pseudo_invert()

    @property
    @abstractmethod
    def counts(self) -> dict[str, int]:
        """The parts of a place, the largest first, and how many there are of each."""

    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def summary(self) -> list[str]:
        """The lines below the description."""

    @abstractmethod
    def look(self, place: dict[str, int]) -> Look: ...

    def heading(self) -> list[str]:
        return [self.name, f"{spell_sizes(self.shape)}: {self.description()}", *self.summary()]

    @property
    def places(self) -> dict[str, int]:
        """The `counts`, after that of the CTAs if there are several."""
        ctas = self.layout.in_dims[BLOCK]
        return {BLOCK: ctas, **self.counts} if ctas > 1 else self.counts

    def place(self, index: Shape) -> dict[str, int]:
        """Of the places that hold an element, the first."""
        return self._inverse.apply(dict(zip(dim_names(len(index)), index)))
