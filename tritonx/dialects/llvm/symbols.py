"""Functions and global variables."""

from typing import Any, Self

from xdsl.dialects.builtin import ArrayAttr, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue, TypeAttribute
from xdsl.irdl import opt_prop_def, prop_def, region_def, result_def, traits_def
from xdsl.traits import IsolatedFromAbove, IsTerminator, Pure, SymbolOpInterface

from tritonx.dialects import functions
from tritonx.dialects.checks import require_types
from tritonx.dialects.llvm.attributes import (
    C_CONVENTION,
    EXTERNAL,
    UNNAMED_ADDRESS,
    VISIBILITY,
    CallingConventionAttr,
    FramePointerKindAttr,
    LinkageAttr,
    MemoryEffectsAttr,
)
from tritonx.dialects.llvm.constants import string_type
from tritonx.dialects.llvm.types import POINTER, VALUE, VOID, FunctionType, address_space_of
from tritonx.ir.constants import UNIT, int_attr
from tritonx.ir.definitions.constraints import I32, I64, require
from tritonx.ir.definitions.operands import opt_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.errors import Invalid
from tritonx.ir.text.literals import name_or_quoted
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.verifier import LooksAtOthers

_LEADING = ("sym_name", "linkage", "visibility_", "unnamed_addr")


def require_symbol(user: Operation, symbol: SymbolRefAttr) -> Operation:
    """Like `find_symbol`, for a verifier."""
    if (found := functions.find_symbol(user, symbol)) is None:
        raise Invalid(f"expected @{symbol.root_reference.data} to be defined in the module")
    return found


class _Symbol(Op):
    sym_name = prop_def(StringAttr)
    linkage = prop_def(LinkageAttr, EXTERNAL)
    visibility = prop_def(VISIBILITY, VISIBILITY["default"], prop_name="visibility_")
    unnamed_addr = prop_def(UNNAMED_ADDRESS, UNNAMED_ADDRESS["none"])
    sym_visibility = opt_prop_def(StringAttr)
    dso_local = opt_prop_def(UnitAttr)
    alignment = opt_prop_def(I64)
    section = opt_prop_def(StringAttr)
    body = region_def()
    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface())

    @classmethod
    def read_leading(cls, reader: Reader) -> dict[str, Attribute]:
        """`internal hidden thread_local unnamed_addr`, each of which may be left out."""
        found: dict[str, Attribute] = {}
        if (linkage := reader.accept_any_word(LinkageAttr.WORDS)) is not None:
            found["linkage"] = LinkageAttr(linkage)
        if VISIBILITY.follows(reader):
            found["visibility_"] = VISIBILITY.read(reader)
        if "thread_local_" in cls.SIGNATURE.properties and reader.accept_word("thread_local"):
            found["thread_local_"] = UNIT
        if UNNAMED_ADDRESS.follows(reader):
            found["unnamed_addr"] = UNNAMED_ADDRESS.read(reader)
        return found

    def spell_name(self, linkage: str, *keywords: str) -> str:
        """The words before the name, without the empty and the default ones; then the name."""
        words = (
            linkage,
            VISIBILITY.word(self.visibility),
            "thread_local" if "thread_local_" in self.properties else "",
            UNNAMED_ADDRESS.word(self.unnamed_addr),
            *keywords,
            f"@{name_or_quoted(self.sym_name.data)}",
        )
        return "".join(f" {word}" for word in words if word not in ("", "default", "none"))


class FuncOp(_Symbol):
    """`llvm.func internal spir_kernelcc @name(%x: i32) -> f32 attributes {...} { ... }`"""

    name = "llvm.func"
    function_type = prop_def(FunctionType)
    convention = prop_def(CallingConventionAttr, C_CONVENTION, prop_name="CConv")
    arg_attrs = opt_prop_def(functions.DICTIONARIES)
    res_attrs = opt_prop_def(functions.DICTIONARIES)
    passthrough = opt_prop_def(ArrayAttr)
    memory_effects = opt_prop_def(MemoryEffectsAttr)
    frame_pointer = opt_prop_def(FramePointerKindAttr)
    convergent = opt_prop_def(UnitAttr)
    always_inline = opt_prop_def(UnitAttr)
    no_inline = opt_prop_def(UnitAttr)
    no_unwind = opt_prop_def(UnitAttr)
    will_return = opt_prop_def(UnitAttr)
    intel_reqd_sub_group_size = opt_prop_def(I32)

    def __init__(self, name: str, function_type: FunctionType, body: Region | None = None) -> None:
        body = Region() if body is None else body
        self.assemble(sym_name=StringAttr(name), function_type=function_type, body=body)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        entries = cls.read_leading(reader)
        if (convention := reader.accept_any_word(CallingConventionAttr.WORDS)) is not None:
            entries["CConv"] = CallingConventionAttr(convention)
        entries["sym_name"] = StringAttr(reader.symbol())
        signature = functions.read_signature(reader, allow_variadic=True)
        require(len(signature.outputs) <= 1, "at most one result")
        entries["function_type"] = FunctionType(
            tuple(signature.inputs), (*signature.outputs, VOID)[0], signature.is_variadic
        )
        entries |= reader.keyword_dictionary() | signature.properties
        return cls.make((), (), entries, (functions.read_body(reader, signature),))

    def spell(self, writer: Writer) -> str:
        head = self.spell_name(
            "" if self.linkage is EXTERNAL else self.linkage.word,
            "" if self.convention is C_CONVENTION else self.convention.word,
        )
        type = self.function_type
        elided = (*_LEADING, "CConv", "function_type", "arg_attrs", "res_attrs")
        return (
            head
            + functions.spell_signature(
                self, writer, type.inputs, type.outputs, is_variadic=type.is_variadic
            )
            + writer.attr_dict(self, elided, keyword=True)
            + functions.spell_body(self, writer)
        )

    def verify_(self) -> None:
        functions.verify_signature(self, self.function_type.inputs, self.function_type.outputs)
        require(
            self.body.blocks or self.linkage.word in ("external", "extern_weak"),
            "external or extern_weak linkage on a function without a body",
        )


class GlobalOp(_Symbol):
    """`llvm.mlir.global internal constant @name(1 : i32) : i32`; a region may give the value."""

    name = "llvm.mlir.global"
    global_type = prop_def(TypeAttribute)
    value = opt_prop_def(Attribute)
    addr_space = prop_def(I32, int_attr(0))
    constant = opt_prop_def(UnitAttr)
    thread_local = opt_prop_def(UnitAttr, prop_name="thread_local_")
    externally_initialized = opt_prop_def(UnitAttr)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        entries = cls.read_leading(reader)
        if reader.accept_word("constant"):
            entries["constant"] = UNIT
        entries["sym_name"] = StringAttr(reader.symbol())
        reader.expect("(")
        if not reader.peek(")"):
            entries["value"] = reader.attribute()
        reader.expect(")")
        entries |= reader.dictionary()
        if isinstance(text := entries.get("value"), StringAttr) and not reader.peek(":"):
            entries["global_type"] = string_type(text)
        else:
            reader.expect(":")
            entries["global_type"] = reader.type()
        return cls.make(
            (), (), entries, (functions.read_body(reader, functions.FunctionSignature()),)
        )

    def spell(self, writer: Writer) -> str:
        head = self.spell_name(self.linkage.word, "" if self.constant is None else "constant")
        value = "" if self.value is None else writer.attribute(self.value)
        elided = (*_LEADING, "global_type", "value", "constant", "thread_local_")
        listed = {name: each for name, each in self.properties.items() if name not in elided}
        text = f"{head}({value}) {writer.dictionary(self.attributes | listed)}"
        if isinstance(self.value, StringAttr):
            return text
        return f"{text} : {writer.attribute(self.global_type)}{functions.spell_body(self, writer)}"

    def verify_(self) -> None:
        require(VALUE.accepts(self.global_type), VALUE.description)
        require(self.value is None or not self.body.blocks, "a value or a region, not both")
        functions.verify_signature(self, (), ())
        if isinstance(self.value, StringAttr):
            require(self.global_type == string_type(self.value), "an array of the string's bytes")


class ReturnOp(Op):
    name = "llvm.return"
    arg = opt_operand_def(VALUE)
    traits = traits_def(IsTerminator(), Pure(), LooksAtOthers())
    assembly_format = "attr-dict ($arg^ `:` type($arg))?"

    def __init__(self, arg: SSAValue | None = None) -> None:
        self.assemble(arg=arg)

    def verify_(self) -> None:
        owner: Any = self.parent_op()
        if type(owner) in (FuncOp, GlobalOp):
            wanted = owner.function_type.outputs if type(owner) is FuncOp else (owner.global_type,)
            require_types(self.operand_types, wanted, "the operands")


class AddressOfOp(Op):
    name = "llvm.mlir.addressof"
    res = result_def(POINTER)
    global_name = prop_def(functions.FLAT_SYMBOL)
    traits = traits_def(Pure(), LooksAtOthers())
    assembly_format = "$global_name attr-dict `:` type($res)"

    def verify_(self) -> None:
        symbol = require_symbol(self, self.global_name)
        names = (GlobalOp.name, FuncOp.name)  # A host's symbols are of xDSL's classes.
        require(symbol.name in names, "the name of an llvm.mlir.global or an llvm.func")
        if isinstance(symbol, GlobalOp):
            space = symbol.addr_space.value.data
            require(
                address_space_of(self.res.type) == space, f"a pointer into address space {space}"
            )
