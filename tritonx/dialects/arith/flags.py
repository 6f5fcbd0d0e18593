"""The flags that arithmetic may carry, and the types that it works on."""

from typing import ClassVar, Self

from tritonx.dialects.checks import INTEGER_OR_INDEX
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import Keywords, Kind, like, require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import is_float, is_integer

INTEGERS = like(INTEGER_OR_INDEX)
FIXED_INTEGERS = like(Kind("an integer", is_integer))
FLOATS = like(Kind("a float", is_float))
NUMBERS = like(Kind("an integer or a float", lambda t: is_integer(t) or is_float(t)))

ROUNDING = Keywords(("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"))


class _Flags(Record):
    WORDS: ClassVar[tuple[str, ...]]
    SHORTHANDS: ClassVar[dict[str, frozenset[str]]]
    SEPARATOR: ClassVar[str]

    flags: frozenset[str] = frozenset()

    def verify(self) -> None:
        require(self.flags.issubset(self.WORDS), f"flags among {', '.join(self.WORDS)}")

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        words = reader.list_of(lambda: reader.choice((*cls.SHORTHANDS, *cls.WORDS)))
        reader.expect(">")
        return cls(frozenset(flag for word in words for flag in cls.SHORTHANDS.get(word, (word,))))

    def spell(self, writer: AttributeWriter) -> str:
        words = [word for word, flags in self.SHORTHANDS.items() if flags == self.flags]
        return f"<{self.SEPARATOR.join(words or [w for w in self.WORDS if w in self.flags])}>"

    def __and__(self, other: Self) -> Self:
        return type(self)(self.flags & other.flags)


class FastMathAttr(_Flags):
    """`#arith.fastmath<nnan,ninf>`"""

    name = "arith.fastmath"
    WORDS = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
    SHORTHANDS: ClassVar = {"none": frozenset(), "fast": frozenset(WORDS)}
    SEPARATOR = ","


class OverflowAttr(_Flags):
    """`#arith.overflow<nsw, nuw>`"""

    name = "arith.overflow"
    WORDS = ("nsw", "nuw")
    SHORTHANDS: ClassVar = {"none": frozenset()}
    SEPARATOR = ", "


STRICT_MATH, MAY_OVERFLOW = FastMathAttr(), OverflowAttr()

FASTMATH_CLAUSE = "(`fastmath` `` $fastmath^)?"
OVERFLOW_CLAUSE = "(`overflow` `` $overflow^)?"
