"""Attributes that become LLVM's metadata: debug information, alias scopes and fence tags."""

from typing import ClassVar, Self

from tritonx.dialects.llvm.attributes import EntriesAttr, words
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.text.literals import quoted


class _TwoStrings(Record):
    BETWEEN: ClassVar[str]
    first: str
    second: str

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        first = reader.string()
        reader.expect(cls.BETWEEN.strip())
        second = reader.string()
        reader.expect(">")
        return cls(first, second)

    def spell(self, writer: AttributeWriter) -> str:
        return f"<{quoted(self.first)}{self.BETWEEN}{quoted(self.second)}>"


class MmraTagAttr(_TwoStrings):
    """`<"prefix":"suffix">`"""

    name = "llvm.mmra_tag"
    ALIAS: ClassVar = "mmra_tag"
    BETWEEN: ClassVar = ":"


class DIFileAttr(_TwoStrings):
    """`<"name" in "directory">`"""

    name = "llvm.di_file"
    ALIAS: ClassVar = "di_file"
    BETWEEN: ClassVar = " in "


class DINullTypeAttr(Record):
    name = "llvm.di_null_type"
    ALIAS: ClassVar = "di_null_type"


_KEYS = {
    "alias_scope_domain": "id description",
    "alias_scope": "id domain description",
    "di_basic_type": "tag name sizeInBits encoding",
    "di_derived_type": "tag name baseType sizeInBits alignInBits offsetInBits dwarfAddressSpace",
    "di_subroutine_type": "callingConvention types",
    "di_compile_unit": "id sourceLanguage file producer isOptimized emissionKind",
    "di_subprogram": """recId id compileUnit scope name linkageName file line scopeLine
        subprogramFlags type""",
    "di_lexical_block_file": "scope file discriminator",
}

WITH_ENTRIES = {
    alias: type(
        f"{alias.title().replace('_', '')}Attr",
        (EntriesAttr,),
        {"name": f"llvm.{alias}", "ALIAS": alias, "KEYS": words(keys), "__module__": __name__},
    )
    for alias, keys in _KEYS.items()
}
