"""The comparison that the parity tests rest on tells apart what it should, and no more."""

import pytest
from wheel import NO_TRITON, same_module

pytest.importorskip("triton", reason=NO_TRITON)

ADD = "%sum = arith.addi %a, %b : i32"
SUB = "%difference = arith.subi %a, %b : i32"
LOAD = "%read = tt.load %p : !tt.ptr<i32>"
STORE_SUM = "tt.store %p, %sum : !tt.ptr<i32>"
STORE_DIFFERENCE = "tt.store %p, %difference : !tt.ptr<i32>"


def function(*lines: str) -> str:
    body = "\n".join(lines)
    return f"tt.func @f(%a: i32, %b: i32, %c: i1, %p: !tt.ptr<i32>) {{\n{body}\ntt.return\n}}"


def test_names_and_the_order_of_pure_ops_do_not_count():
    first = function(ADD, SUB, STORE_SUM, STORE_DIFFERENCE)
    second = function(SUB, ADD, STORE_SUM, STORE_DIFFERENCE).replace("%sum", "%total")
    assert same_module(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([SUB], [SUB.replace("%a, %b", "%b, %a")]),
        ([ADD], [ADD, ADD.replace("%sum", "%again")]),
        ([ADD, SUB, STORE_SUM, STORE_DIFFERENCE], [ADD, SUB, STORE_DIFFERENCE, STORE_SUM]),
        ([ADD, LOAD, STORE_SUM], [ADD, STORE_SUM, LOAD]),
        ([ADD, "scf.if %c {", STORE_SUM, "}"], ["scf.if %c {", ADD, STORE_SUM, "}"]),
        (
            ["scf.if %c {", ADD, "} else {", SUB, "}"],
            ["scf.if %c {", SUB, "} else {", ADD, "}"],
        ),
    ],
    ids=["operands", "copies", "writes", "read-and-write", "scope", "branch"],
)
def test_everything_else_counts(first: list[str], second: list[str]):
    assert not same_module(function(*first), function(*second))
