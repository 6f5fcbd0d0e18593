"""Attributes that are written as one keyword, or as a set of them."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import IntegerAttr, i32
from xdsl.ir import OpaqueSyntaxAttribute

from tritonx.ir.constants import int_attr
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import I32, ShortForm, require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter


class WordAttr(Record):
    """`<word>`, for one of `WORDS`."""

    WORDS: ClassVar[tuple[str, ...]]
    word: str

    def verify(self) -> None:
        require(self.word in self.WORDS, f"one of {', '.join(self.WORDS)}")

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        word = reader.choice(cls.WORDS)
        reader.expect(">")
        return cls(word)

    def spell(self, writer: AttributeWriter) -> str:
        return f"<{self.word}>"


class BareWordAttr(WordAttr, OpaqueSyntaxAttribute):
    """`#nvvm<shfl_kind up>`, which is only `up` in an op."""

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        return cls(reader.choice(cls.WORDS))

    def spell(self, writer: AttributeWriter) -> str:
        return f" {self.word}"


class FlagSet(ShortForm[IntegerAttr[Any]]):
    """Words with a separator between them, for an i32 with their bits.

    A word that stands for several bits is written in their place if it comes before them.
    """

    _bits: Mapping[str, int]
    _separator: str

    def __init__(self, bits: Mapping[str, int], separator: str) -> None:
        valid = {0}
        for bit in bits.values():
            valid |= {known | bit for known in valid}
        super().__init__(
            f"an i32 with the flags {', '.join(bits)}",
            lambda found: (
                isinstance(found, IntegerAttr) and found.type == i32 and found.value.data in valid
            ),
        )
        vars(self).update(_bits=bits, _separator=separator)

    def follows(self, reader: AttributeReader) -> bool:
        return reader.peek_word() in self._bits

    def read(self, reader: AttributeReader) -> IntegerAttr[Any]:
        flags = self._bits[reader.choice(self._bits)]
        while reader.accept(self._separator.strip()):
            flags |= self._bits[reader.choice(self._bits)]
        return int_attr(flags)

    def spell(self, attribute: IntegerAttr[Any], writer: AttributeWriter) -> str:
        remaining, found = attribute.value.data, []
        for word, bits in self._bits.items():
            if bits and remaining & bits == bits:
                remaining &= ~bits
                found.append(word)
        return self._separator.join(found) or "none"


class WordsOrNumber(ShortForm[Any]):
    """The keywords of an attribute, or the i32 that stands for them before Triton 3.9."""

    _record: type[Record]

    def __init__(self, description: str, record: type[Record]) -> None:
        super().__init__(description, lambda found: type(found) is record or I32.accepts(found))
        vars(self)["_record"] = record

    def follows(self, reader: AttributeReader) -> bool:
        return True

    def read(self, reader: AttributeReader) -> Any:
        return (I32 if I32.follows(reader) else self._record).read(reader)

    def spell(self, attribute: Any, writer: AttributeWriter) -> str:
        if type(attribute) is self._record:
            return attribute.spell(writer).lstrip()
        return I32.spell(attribute, writer)
