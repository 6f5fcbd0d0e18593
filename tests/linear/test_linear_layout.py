"""The algebra obeys its laws, refuses what it cannot do, and agrees with Triton's."""

import doctest
import pickle
from itertools import product
from random import Random

import pytest

import tritonx.linear.layout
from tests.wheel import NO_TRITON
from tritonx.linear import LayoutError, LinearLayout
from tritonx.linear.tensors import grid, reshape, select_dims

SEEDS = range(200)
identity, zeros = LinearLayout.identity, LinearLayout.zeros


def random_layout(random: Random, ins: dict[str, int], outs: dict[str, int]) -> LinearLayout:
    def basis() -> list[int]:
        return [random.randrange(size) * (random.random() < 0.7) for size in outs.values()]

    bases = {name: [basis() for _ in range(size.bit_length() - 1)] for name, size in ins.items()}
    return LinearLayout(bases, outs)


def random_dims(random: Random, names: str, largest: int = 2) -> dict[str, int]:
    return {name: 1 << random.randint(0, largest) for name in names}


def surjective(random: Random, ins: str, outs: dict[str, int]) -> LinearLayout:
    while not (found := random_layout(random, random_dims(random, ins, 4), outs)).is_surjective():
        pass
    return found


def points(dims: dict[str, int]) -> list[dict[str, int]]:
    return [dict(zip(dims, point)) for point in product(*map(range, dims.values()))]


def test_the_worked_example_holds():
    outcome = doctest.testmod(tritonx.linear.layout)
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_composing_applies_one_after_the_other():
    for random in map(Random, SEEDS):
        middle = random_dims(random, "xy")
        inner = random_layout(random, random_dims(random, "ab"), middle)
        outer = random_layout(random, dict(reversed(middle.items())), random_dims(random, "pq"))
        both = inner.compose(outer)
        assert all(both.apply(at) == outer.apply(inner.apply(at)) for at in points(inner.in_dims))


def test_rank_questions_agree_with_counting():
    for random in map(Random, SEEDS):
        layout = random_layout(random, random_dims(random, "ab"), random_dims(random, "xy"))
        inputs = points(layout.in_dims)
        images = {tuple(layout.apply(point).values()) for point in inputs}
        free = sum(mask.bit_count() for mask in layout.free_variables().values())
        assert layout.is_injective() == (len(images) == len(inputs))
        assert layout.is_surjective() == (len(images) == len(points(layout.out_dims)))
        assert len(images) << free == len(inputs)


def test_invert_and_compose_finds_every_element():
    for random in map(Random, SEEDS):
        outs = random_dims(random, "xy")
        source, target = surjective(random, "ab", outs), surjective(random, "ab", outs)
        assert target.invert_and_compose(source).compose(source) == target
        back = source.pseudo_invert()
        assert all(source.apply(back.apply(point)) == point for point in points(outs))


def test_copies_stay_where_they_are():
    layout = identity(4, "lane", "x") * zeros(2, "warp", "x")
    assert layout.invert_and_compose(layout).apply({"warp": 1}) == {"lane": 0, "warp": 1}


def test_dividing_undoes_multiplying():
    for random in map(Random, SEEDS):
        tile, rest = (
            random_layout(random, random_dims(random, "ab"), random_dims(random, "xy"))
            for _ in range(2)
        )
        assert (tile * rest).divide_left(tile) == rest
    lanes_first = identity(2, "lane", "x") * identity(2, "register", "x")
    assert lanes_first.divide_left(identity(2, "register", "x")) is None
    assert lanes_first.divide_left(identity(2, "warp", "x")) is None


def test_a_quotient_needs_an_untouched_identity():
    swap = LinearLayout({"a": [(2,), (1,)]}, ["a"])
    assert (swap * identity(4, "b", "b")).quotient(["b"]) == swap
    assert (swap * identity(4, "b", "b")).quotient(["a"]) is None
    assert LinearLayout({"a": [(1, 1)], "b": [(0, 1)]}, ["a", "b"]).quotient(["b"]) is None


def test_dimensions_can_be_rearranged():
    rows = grid("lane", (2, 4), order=(1, 0))
    assert reshape(rows, (8,)) == identity(8, "lane", "dim0")
    assert select_dims(rows, (1, 0)).bases == {"lane": ((1, 0), (2, 0), (0, 1))}
    assert rows.reshape_ins({"a": 2, "b": 4}).apply({"b": 2}) == rows.apply({"lane": 4})
    assert rows.resize_out("dim1", 2).flat_bases("lane") == (1, 0, 2)
    assert rows.resize_in("lane", 16).without_broadcast("lane") == rows
    assert rows.sublayout(["lane"], ["dim0"]).bases == {"lane": ((0,), (0,), (1,))}


def test_a_layout_is_a_value():
    layout = identity(4, "a", "x") * identity(2, "b", "y")
    layout.bases.clear()
    assert {layout, eval(repr(layout)), pickle.loads(pickle.dumps(layout))} == {layout}
    assert layout != layout.transpose_ins(["b", "a"])
    assert layout != layout.transpose_outs(["y", "x"])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: identity(3, "a", "x"), "not a power of two"),
        (lambda: LinearLayout({"a": [(1, 0)]}, ["x"]), "must have 1 coordinates"),
        (lambda: LinearLayout({"a": [(4,)]}, {"x": 4}), "4 is outside x"),
        (lambda: LinearLayout({"a": [(-1,)]}, ["x"]), "-1 is outside x"),
        (lambda: identity(4, "a", "x").apply({"b": 1}), "no dimension is named 'b'"),
        (lambda: zeros(2, "a", "x").invert(), "has no inverse"),
        (lambda: zeros(2, "a", "x", 2).pseudo_invert(), "does not reach"),
        (lambda: identity(4, "a", "x").compose(identity(2, "x", "y")), "x has size 4"),
        (lambda: identity(4, "a", "x").reshape_outs({"y": 2}), "cannot reshape"),
    ],
)
def test_misuse_is_named(attempt, message):
    with pytest.raises(LayoutError, match=message):
        attempt()


def test_operations_agree_with_triton():
    pytest.importorskip("triton", reason=NO_TRITON)
    from triton._C.libtriton.linear_layout import LinearLayout as Reference

    def theirs(layout: LinearLayout):
        sizes = layout.out_dims
        return Reference.from_bases([*layout.bases.items()], [*sizes], [*sizes.values()], False)

    def ours(layout) -> LinearLayout:
        return LinearLayout(dict(layout.bases), dict(layout.out_dims))

    for random in map(Random, SEEDS):
        outs = random_dims(random, "xy")
        first, second = surjective(random, "ab", outs), surjective(random, "cd", outs)
        ins, other_outs = ("".join(random.sample(names, 2)) for names in ("abc", "xyz"))
        other = random_layout(random, random_dims(random, ins), random_dims(random, other_outs))
        outer = random_layout(random, outs, random_dims(random, "pq"))
        assert first * other == ours(theirs(first) * theirs(other))
        assert first.compose(outer) == ours(theirs(first).compose(theirs(outer)))
        assert first.pseudo_invert() == ours(theirs(first).pseudoinvert())
        located = theirs(first).invert_and_compose(theirs(second))
        assert first.invert_and_compose(second) == ours(located)
