"""Input at each limit is read and printed; past it, one `ParseError` says which limit it is."""

from collections.abc import Callable

import pytest

import tritonx
from tritonx.ir.text.location_reader import MAX_LOCATION_DEPTH
from tritonx.ir.text.number_reader import MAX_CONSTANT_ELEMENTS
from tritonx.ir.text.scanner import MAX_NESTING


def holding(attribute: str) -> str:
    return f"module attributes {{a.b = {attribute}}} {{}}"


def regions(depth: int, innermost: str = "") -> str:
    opening, closing = "scf.if %c {\n" * (depth - 2), "}" * (depth - 2)
    return f"module {{ tt.func @f(%c: i1) {{ {opening} {innermost} {closing} tt.return }} }}"


def arrays(depth: int) -> str:
    return holding("[" * depth + "]" * depth)


def chain(first: str, link: str, count: int) -> str:
    """Aliases numbered from 1, each made from the one before, which `link` calls `@`."""
    sigil = "!" if "!" in first + link else "#"
    links = (f"{sigil}a{n + 1} = {link.replace('@', f'{sigil}a{n}')}\n" for n in range(1, count))
    return f"{sigil}a1 = {first}\n{''.join(links)}"


def array_aliases(depth: int) -> str:
    return chain("[]", "[@]", depth) + holding(f"#a{depth}")


def type_aliases(depth: int) -> str:
    return chain("i8", "!llvm.struct<(@)>", depth) + f"%0 = unrealized_conversion_cast to !a{depth}"


def location_aliases(depth: int) -> str:
    return chain('loc("k.py":1:1)', 'loc("v"(@))', depth) + f"module {{}} loc(#a{depth})"


def rank(count: int) -> str:
    return holding(f"tensor<{'2x' * count}f32>")


def constant(count: int) -> str:
    return holding(f"dense<{[n % 7 for n in range(count)]}> : tensor<{count}xi8>")


LIMITS: list[tuple[Callable[[int], str], int]] = [
    (regions, MAX_NESTING),
    (arrays, MAX_NESTING),
    (array_aliases, MAX_NESTING),
    (type_aliases, MAX_NESTING),
    (location_aliases, MAX_LOCATION_DEPTH),
    (rank, MAX_NESTING),
    (constant, MAX_CONSTANT_ELEMENTS),
]


@pytest.mark.parametrize(("make", "limit"), LIMITS)
def test_a_limit_is_exact(make: Callable[[int], str], limit: int) -> None:
    printed = tritonx.to_text(tritonx.parse(make(limit)), locations=True)
    assert tritonx.to_text(tritonx.parse(printed), locations=True) == printed
    with pytest.raises(tritonx.ParseError, match=f"at most {limit}"):
        tritonx.parse(make(limit + 1))


def test_the_deepest_of_everything_at_once() -> None:
    attribute = "[" * MAX_NESTING + "]" * MAX_NESTING
    op = f'tt.assert %c, "" {{a.b = {attribute}}} : i1 loc(#a{MAX_LOCATION_DEPTH})'
    text = chain('loc("k.py":1:1)', 'loc("v"(@))', MAX_LOCATION_DEPTH) + regions(MAX_NESTING, op)
    module = tritonx.run(tritonx.parse(text), "cse")
    assert attribute in tritonx.to_text(module, locations=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (chain("[]", "[@, @]", 60), "longer than the whole input"),
        (chain("i8", "!llvm.struct<(@, @)>", 60), "longer than the whole input"),
        (chain('loc("k.py":1:1)', "loc(callsite(@ at @))", 60), "at most 65536 parts"),
        ("module {} loc(#a)\n#a = loc(#a)", "nest at most"),
        (holding("dense<" + "[" * 5000), "nest at most"),
        (holding("tuple<" * 5000), "RecursionError|recursion"),
        (holding("9" * 5000), "at most 1024 digits"),
        (holding("array<i8: " + "1, " * 100_000), "at most 65536 elements"),
    ],
    ids=["arrays", "types", "locations", "cycle", "dense", "foreign", "digits", "array"],
)
def test_input_that_would_explode(text: str, message: str) -> None:
    with pytest.raises(tritonx.ParseError, match=message):
        tritonx.parse(text)


def test_a_splat_of_any_shape_is_one_number() -> None:
    type = f"tensor<{1 << 40}x{1 << 20}xf32>"
    module = tritonx.parse(
        f"""%one = arith.constant dense<1.0> : {type}
        %two = arith.addf %one, %one : {type}
        "any.use"(%two) : ({type}) -> ()""",
        context=tritonx.new_context(allow_unregistered=True),
    )
    assert f"dense<2.000000e+00> : {type}" in tritonx.to_text(tritonx.run(module, "canonicalize"))


def test_a_long_chain_needs_no_stack() -> None:
    """The chain is five times as long as Python's stack is deep."""
    count = 5000
    encodings = (
        f"#ttg.blocked<{{sizePerThread = [{size}], threadsPerWarp = [32], warpsPerCTA = [4], "
        "order = [0]}>"
        for size in (1, 2)
    )
    a, b = (f"tensor<256xf32, {encoding}>" for encoding in encodings)
    links = "\n".join(f"%{n + 1} = math.exp %{n} : !a" for n in range(count))
    module = tritonx.parse(
        f"""!a = {a}
        module attributes {{"ttg.num-warps" = 4 : i32}} {{
          tt.func @f(%x: f32) -> {b} {{
            %0 = tt.splat %x : f32 -> !a
            {links}
            %r = ttg.convert_layout %{count} : !a -> {b}
            tt.return %r : {b}
          }}
        }}"""
    )
    tritonx.run(module, "tritongpu-remove-layout-conversions,canonicalize,cse")
    printed = tritonx.to_text(module)
    assert printed.count("math.exp") == count
    assert "convert_layout" not in printed
