'''How tritonx defines attributes and types.

    class PointerType(Record, TypeAttribute):
        """`!tt.ptr<f32>`"""

        name = "tt.ptr"
        pointee: Attribute
        address_space: int = 1

        @classmethod
        def read(cls, reader: AttributeReader) -> Self:
            reader.expect("<")
            pointee = reader.type()
            space = reader.integer() if reader.accept(",") else 1
            reader.expect(">")
            return cls(pointee, space)

        def spell(self, writer: AttributeWriter) -> str:
            return f"<{writer.attribute(self.pointee)}>"

Records are interned (`tritonx.ir.interning`). `verify` raises `Invalid`, which is an xDSL
`VerifyException`. A type that holds other types is a `ParametrizedRecord`.
'''

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

from tritonx.ir.bridge.printing import print_attribute_body
from tritonx.ir.bridge.takeover import read_attribute_body
from tritonx.ir.interning import Interned, Parametrized, Parsed
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer


class Record(Interned):
    """An attribute or a type of one of our dialects."""

    ALIAS: ClassVar[str | None] = None
    """The stem of the alias that stands for it in a printed module, such as `blocked`."""

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        """Reads what follows the name."""
        return cls()

    def spell(self, writer: AttributeWriter) -> str:
        """The text that follows the name."""
        return ""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Any:
        return Parsed((read_attribute_body(cls, parser),))

    def print_parameter(self, printer: Printer) -> None:
        print_attribute_body(self, printer)


class ParametrizedRecord(Record, Parametrized):
    """A record whose fields xDSL sees as parameters."""

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Any:
        return cls.parse_parameter(parser)
