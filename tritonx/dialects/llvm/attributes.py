"""The LLVM dialect's attributes, and the short forms of its flags."""

from collections.abc import Mapping
from typing import ClassVar, Self

from xdsl.dialects.builtin import i64
from xdsl.dialects.llvm import FastMathAttr
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute

from tritonx.dialects.keywords import FlagSet, WordAttr
from tritonx.ir.constants import int_attr
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import Keywords, ShortForm, require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_syntax import BORROWED_SYNTAX, AttributeSyntax
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.text.scanner import GAP, token
from tritonx.ir.types import is_integer

_DISTINCT = token(r"distinct\[[0-9]{1,9}\]<>")
_COMMA_BEFORE_ATTRIBUTE = token(f",(?={GAP}#)")


class EntriesAttr(Record):
    """`<key = value, ...>` for some of `KEYS`. A value is a word, a number or attributes."""

    KEYS: ClassVar[tuple[str, ...]]
    NESTED: ClassVar[Mapping[str, type[Record]]] = {}
    """The keys whose attribute may go without its name."""
    entries: tuple[tuple[str, tuple[Attribute, ...] | str], ...]

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        entries = reader.list_in("<", ">", lambda: cls._read_entry(reader))
        require(len(dict(entries)) == len(entries), "each key only once")
        return cls(tuple(sorted(entries, key=lambda entry: cls.KEYS.index(entry[0]))))

    @classmethod
    def _read_entry(cls, reader: AttributeReader) -> tuple[str, tuple[Attribute, ...] | str]:
        key = reader.choice(cls.KEYS)
        reader.expect("=")
        if key in cls.NESTED and reader.peek("<"):
            return key, (cls.NESTED[key].read(reader),)
        if (identity := reader.take(_DISTINCT)) is not None:
            return key, identity
        if reader.peek_word() is not None:
            return key, reader.word()
        start, number = reader.pos, reader.optional_integer()
        if number is not None and not reader.peek(":"):
            return key, str(number)
        reader.pos = start
        attributes = [reader.attribute()]
        while reader.take(_COMMA_BEFORE_ATTRIBUTE):
            attributes.append(reader.attribute())
        return key, tuple(attributes)

    def spell(self, writer: AttributeWriter) -> str:
        entries = (
            f"{key} = {value if isinstance(value, str) else writer.types(value)}"
            for key, value in self.entries
        )
        return f"<{', '.join(entries)}>"


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


class LinkageAttr(WordAttr):
    name = "llvm.linkage"
    WORDS: ClassVar = words(
        """external available_externally linkonce linkonce_odr weak weak_odr appending internal
        private extern_weak common"""
    )


class CallingConventionAttr(WordAttr):
    name = "llvm.cconv"
    WORDS: ClassVar = words(
        """ccc fastcc coldcc anyregcc preserve_mostcc preserve_allcc swiftcc tailcc ptx_kernelcc
        ptx_devicecc spir_funccc spir_kernelcc intel_ocl_bicc amdgpu_vscc amdgpu_gscc amdgpu_cscc
        amdgpu_hscc amdgpu_lscc amdgpu_escc amdgpu_gfxcc amdgpu_kernelcc"""
    )


class TailCallKindAttr(WordAttr):
    name = "llvm.tailcallkind"
    WORDS: ClassVar = ("none", "tail", "musttail", "notail")


class FramePointerKindAttr(WordAttr):
    name = "llvm.framePointerKind"
    WORDS: ClassVar = ("none", "all", "reserved")


class MemoryEffectsAttr(EntriesAttr):
    name = "llvm.memory_effects"
    KEYS: ClassVar = words("other argMem inaccessibleMem errnoMem targetMem0 targetMem1")


class LoopUnrollAttr(EntriesAttr):
    name = "llvm.loop_unroll"
    ALIAS: ClassVar = "loop_unroll"
    KEYS: ClassVar = ("disable", "count", "runtimeDisable", "full")


class LoopLicmAttr(EntriesAttr):
    name = "llvm.loop_licm"
    ALIAS: ClassVar = "loop_licm"
    KEYS: ClassVar = ("disable", "versioningDisable")


class LoopAnnotationAttr(EntriesAttr):
    name = "llvm.loop_annotation"
    ALIAS: ClassVar = "loop_annotation"
    KEYS: ClassVar = ("disableNonforced", "unroll", "licm", "mustProgress", "isVectorized")
    NESTED: ClassVar = {"unroll": LoopUnrollAttr, "licm": LoopLicmAttr}


class ConstantRangeAttr(Record):
    """`<i32, 0, 64>`: the values from `lower` up to but not including `upper`."""

    name = "llvm.constant_range"
    type: Attribute
    lower: int
    upper: int

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        integer = reader.type()
        reader.expect(",")
        bounds = reader.list_of(reader.integer)
        require(is_integer(integer) and len(bounds) == 2, "an integer type and two bounds")
        reader.expect(">")
        return cls(integer, bounds[0], bounds[1])

    def spell(self, writer: AttributeWriter) -> str:
        return f"<{writer.attribute(self.type)}, {self.lower}, {self.upper}>"


EXTERNAL = LinkageAttr("external")
C_CONVENTION = CallingConventionAttr("ccc")
NO_TAIL_CALL = TailCallKindAttr("none")
NO_FAST_MATH = FastMathAttr("none")

_FAST_MATH_FLAGS = ("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")


def _read_fast_math(reader: AttributeReader) -> FastMathAttr:
    found = reader.list_in("<", ">", lambda: reader.choice((*_FAST_MATH_FLAGS, "fast", "none")))
    return FastMathAttr(
        [FastMathFlag(f) for f in _FAST_MATH_FLAGS if f in found or "fast" in found]
    )


def _spell_fast_math(flags: FastMathAttr, writer: AttributeWriter) -> str:
    found = [flag for flag in _FAST_MATH_FLAGS if FastMathFlag(flag) in flags.data]
    return "<fast>" if len(found) == len(_FAST_MATH_FLAGS) else f"<{', '.join(found) or 'none'}>"


BORROWED_SYNTAX[FastMathAttr] = AttributeSyntax(_read_fast_math, _spell_fast_math)


class _FastMath(ShortForm[FastMathAttr]):
    """`<nnan, ninf>`"""

    def follows(self, reader: AttributeReader) -> bool:
        return reader.peek("<")

    def read(self, reader: AttributeReader) -> FastMathAttr:
        return _read_fast_math(reader)

    def spell(self, attribute: FastMathAttr, writer: AttributeWriter) -> str:
        return _spell_fast_math(attribute, writer)


FAST_MATH = _FastMath("an #llvm.fastmath", lambda found: type(found) is FastMathAttr)
OVERFLOW = FlagSet({"none": 0, "nsw": 1, "nuw": 2}, ", ")
NO_WRAP = FlagSet({"none": 0, "inbounds": 3, "nusw": 2, "nuw": 4}, "|")
NO_FLAGS = int_attr(0)

VISIBILITY = Keywords(("default", "hidden", "protected"), i64)
UNNAMED_ADDRESS = Keywords(("none", "local_unnamed_addr", "unnamed_addr"), i64)
