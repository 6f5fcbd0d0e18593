"""Reads ops, blocks and regions, and resolves the names of values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import (
    LocationAttr,
    ModuleOp,
    StringAttr,
    UnrealizedConversionCastOp,
    UnregisteredOp,
)
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.traits import IsolatedFromAbove
from xdsl.utils.exceptions import VerifyException

from tritonx.ir.internals import append_op, redirect_uses, set_arguments, type_of, uses_of
from tritonx.ir.interning import is_ours
from tritonx.ir.locations import file_location
from tritonx.ir.text.attribute_reader import AttributeReader, why_unknown
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.text.parser_link import read_foreign_op, stock_constant
from tritonx.ir.text.scanner import GAP, MAX_NESTING, SUFFIX_NAME, Argument, Operand, token

_OPERAND = re.compile(rf"%({SUFFIX_NAME})(?:{GAP}#([0-9]{{1,9}}+))?{GAP}").match
_NEXT_OPERAND = re.compile(rf",{GAP}(?=%)").match
_RESULT = re.compile(rf"%({SUFFIX_NAME}){GAP}(?::{GAP}([0-9]{{1,9}}+){GAP})?([=,]){GAP}").match
_VALUE_NAME = token(f"%{SUFFIX_NAME}")
_LABEL = token(rf"\^{SUFFIX_NAME}")
_IMPLIED_DIALECTS = ("func", "builtin")
"""MLIR writes `module` and `return` without their dialects."""


@dataclass(eq=False)
class _Forward(SSAValue):
    """Stands for a value that is used above its definition."""

    offset: int
    replaced: bool = False

    @property
    def owner(self) -> Operation:
        raise ValueError("this value is not defined yet")


@dataclass
class _Scope:
    """The names that one region defines."""

    values: list[str] = field(default_factory=list)
    blocks: dict[str, Block] = field(default_factory=dict)
    undefined_blocks: dict[str, int] = field(default_factory=dict)


class Reader(AttributeReader):
    def __init__(
        self,
        context: Context,
        text: str,
        filename: str,
        pos: int = 0,
        first_line: int = 1,
        aliases: dict[str, Attribute] | None = None,
    ) -> None:
        super().__init__(context, text, filename, pos, first_line, aliases)
        self.op_start = pos
        """The offset of the name of the op that is being read."""
        self.offsets: dict[Operation, int] = {}
        """The same for each op that has been read."""
        self.values: dict[str, Sequence[SSAValue]] = {}
        self._forward: dict[str, dict[int, _Forward]] = {}
        self._scopes = [_Scope()]
        self._op_classes: dict[str, Any] = {}
        self._file = StringAttr(filename)
        self._counted_to, self._line = 0, first_line

    def peek_operand(self) -> bool:
        """Whether a use follows, and not the results of the next op."""
        text, pos = self.text, self.pos
        if not text.startswith("%", pos):
            return False
        while (result := _RESULT(text, pos)) is not None:
            if result[3] == "=":
                return text[self.op_start : self.pos].find("\n") < 0
            pos = result.end()
        return True

    def operand(self) -> Operand:
        match = _OPERAND(self.text, self.pos) or self.expected("a value such as %0")
        start, self.pos = match.span()
        name, number = match.groups()
        return name, int(number) if number else 0, start

    def operands(self) -> list[Operand]:
        """Any number of operands with commas between them."""
        found = [self.operand()] if self.peek("%") else []
        while found and (comma := _NEXT_OPERAND(self.text, self.pos)) is not None:
            self.pos = comma.end()
            found.append(self.operand())
        return found

    def resolve(self, operand: Operand, type: Attribute) -> SSAValue:
        name, number, offset = operand
        values = self.values.get(name)
        if values is None:
            value = self._forward.setdefault(name, {}).setdefault(number, _Forward(type, offset))
        elif number < len(values):
            value = values[number]
        else:
            self.fail(f"%{name} has only {len(values)} result(s)", offset)
        if type_of(value) is not type and type_of(value) != type:
            self.fail(f"%{name} is used as {spell(type)}, but it is {spell(value.type)}", offset)
        return value

    def resolve_all(
        self, operands: Sequence[Operand], types: Sequence[Attribute]
    ) -> list[SSAValue]:
        if len(operands) != len(types):
            at = operands[0][2] if operands else self.op_start
            self.fail(f"expected {len(operands)} operand type(s), found {len(types)}", at)
        return [*map(self.resolve, operands, types)]

    def argument_name(self) -> Operand:
        start = self.pos
        return (self.take(_VALUE_NAME) or self.expected("a value such as %0"))[1:], 0, start

    def argument(self) -> Argument:
        """`%name: type loc(...)`"""
        name = self.argument_name()
        self.expect(":")
        return Argument(name, self.type(), self.optional_location())

    def successor(self) -> Block:
        start, scope = self.pos, self._scopes[-1]
        label = self.take(_LABEL) or self.expected("a block such as ^bb1")
        if label not in scope.blocks:
            scope.blocks[label] = Block()
            scope.undefined_blocks[label] = start
        return scope.blocks[label]

    def region(self, arguments: Sequence[Argument] = (), *, isolated: bool = False) -> Region:
        """`{ ... }`. An `isolated` region does not see the names of the values around it."""
        if len(self._scopes) > MAX_NESTING:
            self.fail(f"regions may nest at most {MAX_NESTING} deep")
        self.expect("{")
        outer = self.op_start, self.values, self._forward
        if isolated:
            self.values, self._forward = {}, {}
        self._scopes.append(scope := _Scope())
        region = Region()
        if arguments or not self.peek(("}", "^")):
            region.add_block(self._fill(Block(), arguments))
        while not self.accept("}"):
            region.add_block(self._labelled_block())
        for label, offset in scope.undefined_blocks.items():
            self.fail(f"the block {label} is never defined in this region", offset)
        if isolated:
            self.require_all_defined()
        for name in self._scopes.pop().values:
            del self.values[name]
        self.op_start, self.values, self._forward = outer
        return region

    def require_all_defined(self) -> None:
        for name, uses in self._forward.items():
            self.fail(f"%{name} is never defined", next(iter(uses.values())).offset)

    def operation(self) -> Operation:
        names: list[tuple[str, int, int]] = []
        while (result := _RESULT(self.text, self.pos)) is not None:
            names.append((result[1], int(result[2] or 1), self.pos))
            self.pos = result.end()
            if result[3] == "=":
                break
        else:
            if names or self.peek("%"):
                self.argument_name()
                self.expected("'='")
        start = self.op_start = self.pos
        here = self.location_at(start)
        try:
            op = self._generic_op() if self.text.startswith('"', start) else self._custom_op()
        except VerifyException as refusal:
            self.fail(str(refusal), start)
        location = self.optional_location()
        op.location = here if location is None else location
        self.offsets[op] = start
        if op.regions:
            self._require_defined_outside(op)
        results = tuple(op.results)
        if len(names) == 1 and names[0][1] == len(results) > 0:
            self.define(names[0][0], results, names[0][2])
        elif names:
            named = sum(count for _, count, _ in names)
            if named != len(results) or any(count == 0 for _, count, _ in names):
                self.fail(f"this op has {len(results)} result(s), but {named} are named", start)
            for name, count, offset in names:
                self.define(name, results[:count], offset)
                results = results[count:]
        return op

    def _require_defined_outside(self, op: Operation) -> None:
        """An op may resolve an operand, and only then read a region that defines the name."""
        for value in op.operands:
            if type(value) is _Forward and value.replaced:
                self.fail("this value is defined only inside the op that uses it", value.offset)

    def skip_metadata(self) -> None:
        """A crash reproducer ends in `{-# ... #-}`, which names a pipeline and holds no IR."""
        end = self.text.find("#-}", self.pos)
        if end < 0:
            self.fail("this '{-#' is never closed by '#-}'")
        self.move_to(end + len("#-}"))

    def define(self, name: str, values: Sequence[SSAValue], offset: int) -> None:
        if name in self.values:
            self.fail(f"%{name} is already defined", offset)
        self.values[name] = values
        self._scopes[-1].values.append(name)
        if name in self._forward:
            for number, placeholder in self._forward.pop(name).items():
                value = self.resolve((name, number, placeholder.offset), placeholder.type)
                redirect_uses(uses_of(placeholder), value)
                placeholder.replaced = True

    def location_at(self, offset: int) -> LocationAttr:
        """Where in this text an op stands, which is its location unless it names another."""
        text = self.text
        if offset >= self._counted_to:
            self._line += text.count("\n", self._counted_to, offset)
        else:
            self._line -= text.count("\n", offset, self._counted_to)
        self._counted_to = offset
        return file_location(self._file, self._line, offset - text.rfind("\n", 0, offset))

    def _labelled_block(self) -> Block:
        start, scope = self.pos, self._scopes[-1]
        label = self.take(_LABEL) or self.expected("an op or '}'")
        if label in scope.blocks and scope.undefined_blocks.pop(label, None) is None:
            self.fail(f"the block {label} is already defined", start)
        arguments = self.list_in("(", ")", self.argument) if self.peek("(") else []
        self.expect(":")
        return self._fill(scope.blocks.setdefault(label, Block()), arguments)

    def _fill(self, block: Block, arguments: Sequence[Argument]) -> Block:
        values = [
            BlockArgument(type, block, 0, self.location_at(name[2]) if where is None else where)
            for name, type, where in arguments
        ]
        set_arguments(block, values)
        for (name, _, _), value in zip(arguments, values):
            self.define(name[0], (value,), name[2])
        while not self.text.startswith(("}", "^"), self.pos):
            append_op(block, self.operation())
        return block

    def _op_class(self, name: str) -> Any:
        if name not in self._op_classes:
            found = self.context.get_optional_op(name, dialect_stack=_IMPLIED_DIALECTS)
            if found is None:
                self.fail(self._unknown_op(name), self.op_start)
            self._op_classes[name] = found
        return self._op_classes[name]

    def _unknown_op(self, name: str) -> str:
        dialect, dot, _ = name.partition(".")
        if not dot:
            return f"unknown op '{name}'"
        if self.context.get_optional_dialect(dialect) is not None:
            return f"unknown op '{name}'; {why_unknown(name)}"
        return (
            f"the op '{name}' is of the unknown dialect '{dialect}'; {why_unknown(name)}. "
            "Such ops are read only in generic form, by tritonx-opt -allow-unregistered-dialect"
        )

    def _custom_op(self) -> Operation:
        name = self.word() if self.peek_word() else self.expected("an op")
        op_class = self._op_classes.get(name) or self._op_class(name)
        if is_ours(op_class):
            return op_class.read(self)
        if op_class is ModuleOp:
            return self._module()
        if op_class is UnrealizedConversionCastOp:
            return self._cast()
        if issubclass(op_class, UnregisteredOp):
            self.fail(self._unknown_op(name), self.op_start)
        return read_foreign_op(op_class, self)

    def _generic_op(self) -> Operation:
        op_class = self._op_class(self.string())
        operands = self.list_in("(", ")", self.operand)
        successors = self.list_in("[", "]", self.successor) if self.peek("[") else []
        properties: dict[str, Attribute] = {}
        if self.accept("<"):
            properties = self.dictionary()
            self.expect(">")
        isolated = op_class.has_trait(IsolatedFromAbove, value_if_unregistered=False)
        regions: list[Region] = []
        if self.peek("("):
            regions = self.list_in("(", ")", lambda: self.region(isolated=isolated))
        attributes = self.dictionary()
        self.expect(":")
        operand_types, result_types = self.signature()
        if issubclass(op_class, IRDLOperation):
            for name in op_class.get_irdl_definition().properties:
                if name in attributes:
                    properties[name] = attributes.pop(name)
            if properties and not is_ours(op_class):
                properties = {name: stock_constant(value) for name, value in properties.items()}
        return op_class.create(
            operands=self.resolve_all(operands, operand_types),
            result_types=result_types,
            properties=properties,
            attributes=attributes,
            successors=successors,
            regions=regions,
        )

    def _module(self) -> ModuleOp:
        name = StringAttr(self.symbol()) if self.peek("@") else None
        attributes = self.keyword_dictionary()
        body = self.region(isolated=True)
        if not body.blocks:
            body.add_block(Block())
        return ModuleOp(body, attributes, name)

    def _cast(self) -> Operation:
        operands = self.operands()
        types = self.types() if operands and self.accept(":") else []
        self.expect_word("to")
        return UnrealizedConversionCastOp.create(
            operands=self.resolve_all(operands, types),
            result_types=self.types(),
            attributes=self.dictionary(),
        )
