"""The algebra of linear layouts.

A layout says which element of a tensor each piece of hardware holds. Take a 4x4 tensor on
8 lanes with 2 registers each; a cell shows lane:register.

            dim1
          0:0  0:1  1:0  1:1
    dim0  2:0  2:1  3:0  3:1
          4:0  4:1  5:0  5:1
          6:0  6:1  7:0  7:1

It is enough to know where register 1 and lanes 1, 2 and 4 are. These are the *bases*:

    >>> rows = LinearLayout(
    ...     {"register": [(0, 1)], "lane": [(0, 2), (1, 0), (2, 0)]}, {"dim0": 4, "dim1": 4}
    ... )

Every other position is the xor of the bases of its set bits. Lane 5 is 1 xor 4, so its
register 1 holds (0, 2) xor (2, 0) xor (0, 1):

    >>> rows.apply({"register": 1, "lane": 5})
    {'dim0': 2, 'dim1': 3}

A zero basis is a *broadcast*: the two values of that bit hold the same element. Being linear
maps, layouts compose and invert. To see where the elements of another layout come from:

    >>> columns = LinearLayout(
    ...     {"register": [(1, 0)], "lane": [(0, 2), (0, 1), (2, 0)]}, {"dim0": 4, "dim1": 4}
    ... )
    >>> columns.invert_and_compose(rows).apply({"register": 1, "lane": 0})
    {'register': 0, 'lane': 2}
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from tritonx.linear.bits import Span, combine, is_power_of_two

# A basis is packed into one int, a column of the matrix, with the first output in the low bits.
_Columns = dict[str, tuple[int, ...]]
_Widths = dict[str, int]


class LayoutError(ValueError):
    """A layout is malformed, or does not fit the operation asked of it."""


class LinearLayout:
    """An immutable, hashable linear map from named inputs to named outputs.

    Every size is a power of two. Dimensions are ordered, minor first, and the order is part of
    a layout's identity.
    """

    __slots__ = ("_columns", "_hash", "_widths")

    def __init__(
        self,
        bases: Mapping[str, Sequence[Sequence[int]]],
        out_dims: Mapping[str, int] | Sequence[str],
    ):
        """`out_dims` gives sizes, or only names to get the smallest sizes that hold the bases."""
        vectors = [basis for vectors in bases.values() for basis in vectors]
        if any(len(basis) != len(out_dims) for basis in vectors):
            raise LayoutError(f"each basis must have {len(out_dims)} coordinates")
        if isinstance(out_dims, Mapping):
            widths = _widths_of(out_dims)
        else:
            widths = {
                name: max((basis[index].bit_length() for basis in vectors), default=0)
                for index, name in enumerate(out_dims)
            }
            if len(widths) != len(out_dims):
                raise LayoutError("output dimensions must have distinct names")
        self._widths: _Widths = widths
        self._columns: _Columns = {
            name: tuple(_pack(basis, widths) for basis in vectors)
            for name, vectors in bases.items()
        }
        self._hash: int | None = None

    @staticmethod
    def _packed(columns: _Columns, widths: _Widths) -> "LinearLayout":
        layout = object.__new__(LinearLayout)
        layout._columns, layout._widths, layout._hash = columns, widths, None
        return layout

    @staticmethod
    def empty() -> "LinearLayout":
        """The layout with no dimensions, which is the unit of `*`."""
        return LinearLayout._packed({}, {})

    @staticmethod
    def identity(size: int, in_dim: str, out_dim: str) -> "LinearLayout":
        """Maps each of `size` inputs to itself."""
        width = _log2(size)
        return LinearLayout._packed({in_dim: _units(width)}, {out_dim: width})

    @staticmethod
    def zeros(size: int, in_dim: str, out_dim: str, out_size: int = 1) -> "LinearLayout":
        """Maps each of `size` inputs to 0."""
        return LinearLayout._packed({in_dim: (0,) * _log2(size)}, {out_dim: _log2(out_size)})

    @property
    def in_dims(self) -> dict[str, int]:
        """The size of each input."""
        return {name: 1 << len(columns) for name, columns in self._columns.items()}

    @property
    def out_dims(self) -> dict[str, int]:
        """The size of each output."""
        return {name: 1 << width for name, width in self._widths.items()}

    @property
    def bases(self) -> dict[str, tuple[tuple[int, ...], ...]]:
        """For each input, the images of 1, 2, 4, ..."""
        return {
            name: tuple(_unpack(column, self._widths) for column in columns)
            for name, columns in self._columns.items()
        }

    def flat_bases(self, in_dim: str) -> tuple[int, ...]:
        """The bases of one input as indices into all the outputs, flattened minor first."""
        _require_subset([in_dim], self._columns)
        return self._columns[in_dim]

    def is_surjective(self) -> bool:
        """Whether every output is reached."""
        return Span(self._matrix()).dimension == sum(self._widths.values())

    def is_injective(self) -> bool:
        """Whether no output is reached twice."""
        return not Span(self._matrix()).redundant

    def is_invertible(self) -> bool:
        return self.is_injective() and self.is_surjective()

    def free_variables(self) -> dict[str, int]:
        """For each input, a mask of the bits that reach nothing that earlier bits do not."""
        widths = self._in_widths()
        return dict(zip(widths, _unpack(Span(self._matrix()).redundant, widths)))

    def apply(self, point: Mapping[str, int]) -> dict[str, int]:
        """The image of a point. Inputs that it leaves out are 0."""
        _require_subset(point, self._columns)
        selection = _pack([point.get(name, 0) for name in self._columns], self._in_widths())
        return dict(zip(self._widths, _unpack(combine(self._matrix(), selection), self._widths)))

    def __mul__(self, outer: "LinearLayout") -> "LinearLayout":
        """Tile `self` by `outer`: in each shared dimension, `self` has the low bits."""
        widths = {
            name: self._widths.get(name, 0) + outer._widths.get(name, 0)
            for name in _merge_orders(list(self._widths), list(outer._widths))
        }
        low = _mover(self._widths, widths)
        high = _mover(outer._widths, widths, above=self._widths)
        columns = {
            name: (*map(low, self._columns.get(name, ())), *map(high, outer._columns.get(name, ())))
            for name in _merge_orders(list(self._columns), list(outer._columns))
        }
        return LinearLayout._packed(columns, widths)

    def divide_left(self, tile: "LinearLayout") -> "LinearLayout | None":
        """The layout `rest` with `tile * rest == self`, or None if there is none."""
        if any(name not in self._columns for name in tile._columns) or any(
            self._widths.get(name, -1) < width for name, width in tile._widths.items()
        ):
            return None
        low = [tile._widths.get(name, 0) for name in self._widths]
        widths = {name: width - bits for (name, width), bits in zip(self._widths.items(), low)}
        columns = {
            name: tuple(
                _pack([index >> bits for index, bits in zip(basis, low)], widths)
                for basis in bases[len(tile._columns.get(name, ())) :]
            )
            for name, bases in self.bases.items()
        }
        rest = LinearLayout._packed(columns, widths)
        product = (tile * rest).transpose_outs(list(widths))
        return rest if product._columns == self._columns else None

    def compose(self, outer: "LinearLayout") -> "LinearLayout":
        """The layout that applies `self`, then `outer`."""
        matrix = outer._matrix()
        move = self._mover_into(outer._in_widths())
        return self._map(lambda column: combine(matrix, move(column)), outer._widths)

    def invert(self) -> "LinearLayout":
        if not self.is_injective():
            raise LayoutError("a layout that reaches an output twice has no inverse")
        return self.pseudo_invert()

    def pseudo_invert(self) -> "LinearLayout":
        """For a surjective layout, the map from each output to the first input that reaches it."""
        units = _units(sum(self._widths.values()))
        identity = LinearLayout._packed(_split(units, self._widths), self._widths)
        return identity.invert_and_compose(self)

    def invert_and_compose(self, outer: "LinearLayout") -> "LinearLayout":
        """The layout `c` with `c.compose(outer) == self`: where `outer` has each of our elements.

        An input that both layouts treat alike maps to itself if it can, so that copies of an
        element stay where they are. Otherwise the first input that will do is chosen.
        """
        widths = outer._in_widths()
        wanted = self._map(self._mover_into(outer._widths), outer._widths)._columns
        alike = {name for name, columns in wanted.items() if columns == outer._columns.get(name)}
        others = Span(
            0 if name in alike else column
            for name, columns in outer._columns.items()
            for column in columns
        )
        everything = Span(outer._matrix())

        def locate(column: int) -> int:
            for span in (others, everything):
                if (selection := span.solve(column)) is not None:
                    return selection
            raise LayoutError("the inverted layout does not reach every element that is needed")

        units = _split(_units(sum(widths.values())), widths)
        columns = {
            name: units[name] if name in alike else tuple(map(locate, columns))
            for name, columns in wanted.items()
        }
        return LinearLayout._packed(columns, widths)

    def sublayout(self, in_dims: Collection[str], out_dims: Collection[str]) -> "LinearLayout":
        """Keep only these dimensions, in their present order."""
        _require_subset(in_dims, self._columns)
        _require_subset(out_dims, self._widths)
        columns = {name: value for name, value in self._columns.items() if name in in_dims}
        widths = {name: width for name, width in self._widths.items() if name in out_dims}
        kept = LinearLayout._packed(columns, self._widths)
        return kept._map(_mover(self._widths, widths), widths)

    def quotient(self, dims: Collection[str]) -> "LinearLayout | None":
        """Drop `dims` if each maps to itself and nothing else maps to it; otherwise None."""
        if any(name not in self._columns or name not in self._widths for name in dims):
            return None
        units = _split(_units(sum(self._widths.values())), self._widths)
        mask = sum(sum(units[name]) for name in set(dims))
        for name, columns in self._columns.items():
            if columns != units[name] if name in dims else any(c & mask for c in columns):
                return None
        return self.sublayout(self._columns.keys() - dims, self._widths.keys() - dims)

    def transpose_ins(self, order: Sequence[str]) -> "LinearLayout":
        _require_same(order, self._columns)
        return LinearLayout._packed({name: self._columns[name] for name in order}, self._widths)

    def transpose_outs(self, order: Sequence[str]) -> "LinearLayout":
        _require_same(order, self._widths)
        widths = {name: self._widths[name] for name in order}
        return self._map(_mover(self._widths, widths), widths)

    def reshape_ins(self, in_dims: Mapping[str, int]) -> "LinearLayout":
        """Flatten the inputs, minor first, and split them anew."""
        widths = _reshaped(self._in_widths(), in_dims)
        return LinearLayout._packed(_split(self._matrix(), widths), self._widths)

    def reshape_outs(self, out_dims: Mapping[str, int]) -> "LinearLayout":
        """Flatten the outputs, minor first, and split them anew."""
        return LinearLayout._packed(self._columns, _reshaped(self._widths, out_dims))

    def resize_in(self, in_dim: str, size: int) -> "LinearLayout":
        """Drop the last bases of an input, or add zero ones."""
        width = _log2(size)
        resized = (self.flat_bases(in_dim) + (0,) * width)[:width]
        return LinearLayout._packed(self._columns | {in_dim: resized}, self._widths)

    def resize_out(self, out_dim: str, size: int) -> "LinearLayout":
        """Give an output a new size. A coordinate of a basis that no longer fits becomes 0."""
        _require_subset([out_dim], self._widths)
        sizes = self.out_dims | {out_dim: size}
        bases = {
            name: [[x if x < limit else 0 for x, limit in zip(b, sizes.values())] for b in vectors]
            for name, vectors in self.bases.items()
        }
        return LinearLayout(bases, sizes)

    def without_broadcast(self, in_dim: str) -> "LinearLayout":
        """Drop the zero bases of an input."""
        kept = tuple(column for column in self.flat_bases(in_dim) if column)
        return LinearLayout._packed(self._columns | {in_dim: kept}, self._widths)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, LinearLayout) and self._key() == other._key())

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(self._key())
        return self._hash

    def __reduce__(self):
        # A string's hash differs between processes, so the cached hash must not travel.
        return LinearLayout, (self.bases, self.out_dims)

    def __repr__(self) -> str:
        bases = {name: list(vectors) for name, vectors in self.bases.items()}
        return f"LinearLayout({bases}, {self.out_dims})"

    def _key(self) -> tuple[object, ...]:
        return (*self._columns.items(), *self._widths.items())

    def _matrix(self) -> tuple[int, ...]:
        return sum(self._columns.values(), ())

    def _in_widths(self) -> _Widths:
        return {name: len(columns) for name, columns in self._columns.items()}

    def _map(self, change: Callable[[int], int], widths: _Widths) -> "LinearLayout":
        columns = {name: tuple(map(change, value)) for name, value in self._columns.items()}
        return LinearLayout._packed(columns, widths)

    def _mover_into(self, widths: _Widths) -> Callable[[int], int]:
        """Repacks our columns for a space with the same dimensions, each at least as large."""
        _require_same(self._widths, widths)
        for name, width in self._widths.items():
            if width > widths[name]:
                raise LayoutError(f"{name} has size {1 << width}, but {1 << widths[name]} fit")
        return _mover(self._widths, widths)


def _log2(size: int) -> int:
    if not is_power_of_two(size):
        raise LayoutError(f"size {size} is not a power of two")
    return size.bit_length() - 1


def _widths_of(sizes: Mapping[str, int]) -> _Widths:
    return {name: _log2(size) for name, size in sizes.items()}


def _reshaped(old: _Widths, sizes: Mapping[str, int]) -> _Widths:
    new = _widths_of(sizes)
    if sum(new.values()) != sum(old.values()):
        raise LayoutError(f"cannot reshape {1 << sum(old.values())} points to {dict(sizes)}")
    return new


def _units(count: int) -> tuple[int, ...]:
    return tuple(1 << bit for bit in range(count))


def _offsets(widths: _Widths) -> dict[str, int]:
    offsets, offset = {}, 0
    for name, width in widths.items():
        offsets[name] = offset
        offset += width
    return offsets


def _split(matrix: tuple[int, ...], widths: _Widths) -> _Columns:
    return {name: matrix[at : at + widths[name]] for name, at in _offsets(widths).items()}


def _pack(point: Sequence[int], widths: _Widths) -> int:
    packed = offset = 0
    for index, (name, width) in zip(point, widths.items()):
        if index >> width or index < 0:
            raise LayoutError(f"{index} is outside {name}, which has size {1 << width}")
        packed |= index << offset
        offset += width
    return packed


def _unpack(packed: int, widths: _Widths) -> tuple[int, ...]:
    point = []
    for width in widths.values():
        point.append(packed & ((1 << width) - 1))
        packed >>= width
    return tuple(point)


def _mover(source: _Widths, target: _Widths, above: _Widths | None = None) -> Callable[[int], int]:
    """Repacks columns, dropping outputs that `target` lacks and leaving room for `above`."""
    offsets = _offsets(target)
    fields = [
        (at, (1 << source[name]) - 1, offsets[name] + (above.get(name, 0) if above else 0))
        for name, at in _offsets(source).items()
        if source[name] and name in target
    ]

    def move(column: int) -> int:
        moved = 0
        for at, mask, to in fields:
            moved |= (column >> at & mask) << to
        return moved

    return move


def _merge_orders(first: list[str], second: list[str]) -> list[str]:
    """An order that agrees with both where they agree with each other; `first` wins ties."""
    merged = []
    while first and second:
        head, rival = first[0], second[0]
        if head in second and (rival not in first or first.index(rival) < second.index(head)):
            head = rival
        merged.append(head)
        first = [name for name in first if name != head]
        second = [name for name in second if name != head]
    return merged + first + second


def _require_subset(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise LayoutError(f"no dimension is named {name!r}; there are {list(known)}")


def _require_same(names: Collection[str], known: Collection[str]) -> None:
    if sorted(names) != sorted(known):
        raise LayoutError(f"expected the dimensions {list(known)}, not {list(names)}")
