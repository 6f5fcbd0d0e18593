"""A peephole on PTX: computes both polynomials where a branch picks the coefficients of one.

libdevice's `erf` has one for small arguments and one for large ones. Moving their coefficients into
registers takes 14 of its 35 instructions, whereas an `fma` takes a literal for free.

    mov.b32 %k, A;                          fma %d1, %x, %y, A;
    @%p bra L;                      ==>     fma %d2, %x, %y, B;
    mov.b32 %k, B;                          selp %d, %d1, %d2, %p;
    L: fma %d, %x, %y, %k;

The next `fma` goes on from `%d1` and `%d2`, so only the last `selp` is needed. `ptxas` drops the
others, and the moves. The arithmetic that is kept is the same to the bit.
"""

import re
from collections.abc import Iterator
from itertools import count

SPLIT_POLYNOMIALS = "tritonx.split_polynomials"
"""The attribute of a module whose PTX is to be rewritten."""

_NOISE = r"(?:\s|//.*|\.loc\s.*)*+"
_STRAIGHT = rf"(?:{_NOISE}(?!call)[a-z][^;:\n{{}}]*;)*+"
"""Instructions without a label, a predicate or a scope among them."""
_DIAMOND = re.compile(
    rf"(?m)^[ \t]*(?P<before>(?:mov\.b32\s[^;\n]*;{_NOISE})++)"
    r"@(?P<if>%p\d+) bra\s+(?P<label>\$\w+);"
    rf"(?P<skipped>{_STRAIGHT}){_NOISE}(?P=label):"
    rf"(?P<after>(?:{_NOISE}(?!call|bra)[a-z][^;:\n]*;)*+)"
)
_INSTRUCTION = re.compile(r"(?m)(?:^|(?<=;))\s*([a-z][\w.]*)\s+(\{[^}]*\}|[^,;]+),([^;]*);")


def split_polynomials(ptx: str) -> str:
    numbers = count()

    def rewritten(diamond: re.Match[str]) -> str:
        if len(re.findall(rf"{re.escape(diamond['label'])}\b", ptx)) != 2:
            return diamond[0]  # Another branch leads there too.
        taken = _constants(diamond["before"], {})
        passed = _constants(diamond["skipped"], dict(taken))
        if re.search(rf"{diamond['if']}\b", diamond["skipped"]):
            return diamond[0]
        picked = {each: (taken[each], passed[each]) for each in taken if each in passed}
        after = _both_ways(diamond["after"], diamond["if"], picked, numbers)
        return diamond[0].removesuffix(diamond["after"]) + after

    return _DIAMOND.sub(rewritten, ptx)


def _constants(code: str, known: dict[str, str]) -> dict[str, str]:
    """The registers that hold a float literal after the code."""
    for opcode, target, sources in _INSTRUCTION.findall(code):
        for register in re.findall(r"%\w+", target):
            known.pop(register, None)
        if opcode == "mov.b32" and re.fullmatch(r"%\w+ 0f\w{8}", f"{target} {sources.strip()}"):
            known[target] = sources.strip()
    return known


def _both_ways(
    code: str, predicate: str, picked: dict[str, tuple[str, str]], numbers: Iterator[int]
) -> str:
    """`picked` has what each register holds if the predicate is true, and if it is false."""

    def rewritten(instruction: re.Match[str]) -> str:
        opcode, target, sources = instruction.groups()
        operands = [each.strip() for each in sources.split(",")]
        pairs = [picked.get(each, (each, each)) for each in operands]
        written = re.findall(r"%\w+", target)
        for register in [*picked] if predicate in written else written:
            picked.pop(register, None)
        is_step = any(a != b and a.startswith("0f") for a, b in pairs)
        if not (is_step and opcode.startswith("fma.") and opcode.endswith(".f32")):
            return instruction[0]
        a, b = picked[target] = f"%both{next(numbers)}", f"%both{next(numbers)}"
        steps = (f"{opcode} {to}, {', '.join(each)};" for to, each in zip((a, b), zip(*pairs)))
        lines = f".reg .b32 {a}, {b};", *steps, f"selp.f32 {target}, {a}, {b}, {predicate};"
        return "".join(f"\n\t{line}" for line in lines)

    return _INSTRUCTION.sub(rewritten, code)
