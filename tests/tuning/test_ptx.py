"""The peephole on PTX keeps each `fma`'s operands, whichever way the branch goes."""

import pytest

from tritonx.tuning.ptx import split_polynomials

CHAIN = """\
\tmov.b32 \t%r1, 0f3F800000;
\tmov.b32 \t%r2, 0f40000000;
\t@%p1 bra \t$L__BB0_2;
// %bb.1:
\tmov.b32 \t%r1, 0f40400000;
\tmov.b32 \t%r2, 0f40800000;
$L__BB0_2:
\t.loc\t1 2 3
\tfma.rn.f32 \t%r5, %r9, %r9, %r1;
\tfma.rn.f32 \t%r6, %r5, %r9, %r2;
\tfma.rn.f32 \t%r7, %r6, %r9, %r9;
"""


def instructions(ptx):
    after = ptx.partition(".loc\t1 2 3")[2].split(";")
    return [" ".join(each.split()) for each in after if each.strip() and ".reg" not in each]


def test_a_chain_runs_both_ways_until_its_last_coefficient():
    assert instructions(split_polynomials(CHAIN)) == [
        "fma.rn.f32 %both0, %r9, %r9, 0f3F800000",
        "fma.rn.f32 %both1, %r9, %r9, 0f40400000",
        "selp.f32 %r5, %both0, %both1, %p1",
        "fma.rn.f32 %both2, %both0, %r9, 0f40000000",
        "fma.rn.f32 %both3, %both1, %r9, 0f40800000",
        "selp.f32 %r6, %both2, %both3, %p1",
        "fma.rn.f32 %r7, %r6, %r9, %r9",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\t.loc\t1 2 3\n", "\t.loc\t1 2 3\n\tsetp.eq.b32 %p1, %r9, 0;\n"),
        ("\t.loc\t1 2 3\n", "\t.loc\t1 2 3\n\tabs.f32 %r1, %r9; abs.f32 %r2, %r9;\n"),
        ("\t.loc\t1 2 3\n", "\t.loc\t1 2 3\n$L__BB0_3:\n"),
        ("// %bb.1:\n", "\tsetp.eq.b32 %p1, %r9, 0;\n"),
        ("%r6, %r9, %r9;\n", "%r6, %r9, %r9;\n\t@%p2 bra $L__BB0_2;\n"),
        ("\tmov.b32 \t%r2, 0f40000000;", "\t@%p2 mov.b32 \t%r2, 0f40000000;"),
    ],
)
def test_nothing_changes_if_the_constants_or_the_predicate_may_be_others(old, new):
    text = CHAIN.replace(old, new)
    assert text != CHAIN and split_polynomials(text) == text
