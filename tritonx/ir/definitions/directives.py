"""The elements of a compiled assembly format. Each reads its part of an op, and spells it."""

from collections import abc
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, Operation
from xdsl.irdl import BaseAttr

from tritonx.ir.constants import UNIT
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import ShortForm
from tritonx.ir.definitions.signature import Group, Groups, Parts, Signature
from tritonx.ir.definitions.traits import values_named
from tritonx.ir.internals import operands_of, type_of
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer


@dataclass
class Spacing:
    """MLIR decides where spaces go from the format alone, whatever turns out to be present."""

    wanted: bool = True
    after_punctuation: bool = False


class Directive:
    space = ""

    def lay_out(self, spacing: Spacing) -> None:
        self.space = " " if spacing.wanted or not spacing.after_punctuation else ""
        spacing.wanted, spacing.after_punctuation = True, False

    def follows(self, reader: Reader) -> bool:
        """Whether the text goes on with this, when it opens an optional group."""
        raise NotImplementedError

    def is_present(self, op: Operation) -> bool:
        """Whether the op has this, when it anchors an optional group."""
        return False

    def read(self, reader: Reader, parts: Parts) -> None:
        raise NotImplementedError

    def spell(self, op: Operation, writer: Writer) -> str:
        raise NotImplementedError


class Sequence(Directive):
    def __init__(self, items: list[Directive], anchor: Directive | None) -> None:
        self.items = items
        self.anchors = items if anchor is None else [anchor]

    def lay_out(self, spacing: Spacing) -> None:
        for item in self.items:
            item.lay_out(spacing)

    def follows(self, reader: Reader) -> bool:
        return next(item for item in self.items if type(item) is not _Space).follows(reader)

    def is_present(self, op: Operation) -> bool:
        return any(anchor.is_present(op) for anchor in self.anchors)

    def read(self, reader: Reader, parts: Parts) -> None:
        for item in self.items:
            item.read(reader, parts)

    def spell(self, op: Operation, writer: Writer) -> str:
        return "".join([item.spell(op, writer) for item in self.items])


class OptionalGroup(Directive):
    def __init__(self, present: Sequence, absent: Sequence | None) -> None:
        self.present, self.absent = present, absent

    def lay_out(self, spacing: Spacing) -> None:
        self.present.lay_out(spacing)
        if self.absent is not None:
            self.absent.lay_out(spacing)

    def is_present(self, op: Operation) -> bool:
        return self.present.is_present(op)

    def read(self, reader: Reader, parts: Parts) -> None:
        if self.present.follows(reader):
            self.present.read(reader, parts)
        elif self.absent is not None:
            self.absent.read(reader, parts)

    def spell(self, op: Operation, writer: Writer) -> str:
        chosen = self.present if self.present.is_present(op) else self.absent
        return "" if chosen is None else chosen.spell(op, writer)


class Clauses(Directive):
    def __init__(self, clauses: list[Sequence]) -> None:
        self.clauses = clauses

    def lay_out(self, spacing: Spacing) -> None:
        for clause in self.clauses:
            spacing.wanted, spacing.after_punctuation = True, False
            clause.lay_out(spacing)

    def read(self, reader: Reader, parts: Parts) -> None:
        remaining = list(self.clauses)
        while clause := next((each for each in remaining if each.follows(reader)), None):
            remaining.remove(clause)
            clause.read(reader, parts)

    def spell(self, op: Operation, writer: Writer) -> str:
        return "".join(each.spell(op, writer) for each in self.clauses if each.is_present(op))


class _Punctuation(Directive):
    def __init__(self, text: str) -> None:
        self.text = text

    def lay_out(self, spacing: Spacing) -> None:
        tight = ">)}]," if spacing.after_punctuation else "<>(){}[],"
        self.space = (
            " " if spacing.wanted and not (len(self.text) == 1 and self.text in tight) else ""
        )
        spacing.wanted = self.text not in ("<", "(", "{", "[")
        spacing.after_punctuation = type(self) is _Punctuation

    def follows(self, reader: Reader) -> bool:
        return reader.peek(self.text)

    def read(self, reader: Reader, parts: Parts) -> None:
        reader.expect(self.text)

    def spell(self, op: Operation, writer: Writer) -> str:
        return self.space + self.text


class _Keyword(_Punctuation):
    def follows(self, reader: Reader) -> bool:
        return reader.peek(self.text) and reader.peek_word() == self.text

    def read(self, reader: Reader, parts: Parts) -> None:
        reader.expect_word(self.text)


class _Space(_Punctuation):
    def lay_out(self, spacing: Spacing) -> None:
        spacing.wanted, spacing.after_punctuation = False, not self.text

    def read(self, reader: Reader, parts: Parts) -> None:
        pass


def literal(text: str) -> Directive:
    if not text.strip():
        return _Space(text)
    return _Keyword(text) if text[0].isalpha() or text[0] == "_" else _Punctuation(text)


class _Operands(Directive):
    def __init__(self, group: Group) -> None:
        self.name, self.at_most_one = group.name, group.optional

    def follows(self, reader: Reader) -> bool:
        return reader.peek_operand()

    def is_present(self, op: Operation) -> bool:
        return bool(values_named(op, self.name))

    def read(self, reader: Reader, parts: Parts) -> None:
        if reader.peek_operand():
            parts.operands[self.name] = (
                [reader.operand()] if self.at_most_one else reader.operands()
            )

    def spell(self, op: Operation, writer: Writer) -> str:
        return self.space + writer.values(values_named(op, self.name))


class _Operand(_Operands):
    def read(self, reader: Reader, parts: Parts) -> None:
        parts.operands[self.name] = (reader.operand(),)

    def spell(self, op: Operation, writer: Writer) -> str:
        return self.space + writer.value(getattr(op, self.name))


def operand(group: Group) -> Directive:
    return _Operand(group) if group.single else _Operands(group)


def _share_out(
    groups: Groups, items: abc.Sequence[Any], into: dict[str, Any], reader: Reader
) -> None:
    """Divides a flat list among groups of which at most one is not single."""
    spare = len(items) - groups.singles
    if spare < 0 or (spare and groups.singles == len(groups.all)):
        reader.fail(
            f"expected {groups.singles} {groups.noun}s, found {len(items)}", reader.op_start
        )
    start = 0
    for group in groups.all:
        size, spare = (1, spare) if group.single else (spare, 0)
        into[group.name] = items[start : start + size]
        start += size


class AllOperands(Directive):
    def __init__(self, groups: Groups) -> None:
        self.groups = groups

    def read(self, reader: Reader, parts: Parts) -> None:
        _share_out(self.groups, reader.operands(), parts.operands, reader)

    def spell(self, op: Operation, writer: Writer) -> str:
        return self.space + writer.values(operands_of(op))


class TypeList(Directive):
    def types(self, op: Operation) -> list[Attribute]:
        raise NotImplementedError

    def store(self, types: list[Attribute], reader: Reader, parts: Parts) -> None:
        raise NotImplementedError

    def follows(self, reader: Reader) -> bool:
        return reader.peek_type()

    def is_present(self, op: Operation) -> bool:
        return bool(self.types(op))

    def read(self, reader: Reader, parts: Parts) -> None:
        self.store(reader.types() if reader.peek_type() else [], reader, parts)

    def spell(self, op: Operation, writer: Writer) -> str:
        return self.space + writer.types(self.types(op))


class AllTypes(TypeList):
    def __init__(self, groups: Groups) -> None:
        self.groups = groups

    def types(self, op: Operation) -> list[Attribute]:
        return [*map(type_of, op.results if self.groups.noun == "result" else operands_of(op))]

    def store(self, types: list[Attribute], reader: Reader, parts: Parts) -> None:
        if self.groups.noun == "result":
            _share_out(self.groups, types, parts.types, reader)
            return
        start = 0
        for group in self.groups.all:
            end = start + len(parts.operands.get(group.name, ()))
            parts.types[group.name], start = types[start:end], end
        if start != len(types):
            reader.fail(f"expected {start} operand types, found {len(types)}", reader.op_start)


def _record_class(constraint: object) -> type[Record] | None:
    """The one class that a constraint allows, whose name can therefore go without saying."""
    if isinstance(constraint, BaseAttr) and issubclass(constraint.attr, Record):
        return constraint.attr if "name" in vars(constraint.attr) else None
    return None


def _spell_stripped(record: Any, writer: Writer) -> str:
    return (record.ALIAS is None and record.spell(writer).lstrip()) or writer.attribute(record)


class Types(TypeList):
    def __init__(self, group: Group, qualified: bool) -> None:
        self.group, self.name = group, group.name
        self.record_class = _record_class(group.constraint)
        self.stripped = self.record_class is not None and not qualified

    def types(self, op: Operation) -> list[Attribute]:
        return [*map(type_of, values_named(op, self.name))]

    def store(self, types: list[Attribute], reader: Reader, parts: Parts) -> None:
        parts.types[self.name] = types

    def read(self, reader: Reader, parts: Parts) -> None:
        if self.group.single:
            parts.types[self.name] = (self._read_one(reader),)
        elif reader.peek_type() or reader.peek("<"):
            count = 1 if self.group.optional else len(parts.operands.get(self.name, ()))
            types = parts.types[self.name] = [self._read_one(reader)]
            while len(types) != count and reader.accept(","):
                types.append(self._read_one(reader))

    def _read_one(self, reader: Reader) -> Attribute:
        if (record_class := self.record_class) is not None and self.stripped and reader.peek("<"):
            return reader.checked(lambda: record_class.read(reader))
        return reader.type()

    def spell(self, op: Operation, writer: Writer) -> str:
        if self.stripped:
            return self.space + ", ".join(_spell_stripped(t, writer) for t in self.types(op))
        if self.group.single:
            return self.space + writer.attribute(type_of(getattr(op, self.name)))
        return self.space + writer.types(self.types(op))


class FunctionalType(Directive):
    def __init__(self, inputs: TypeList, outputs: TypeList) -> None:
        self.inputs, self.outputs = inputs, outputs

    def read(self, reader: Reader, parts: Parts) -> None:
        inputs, outputs = reader.signature()
        self.inputs.store(inputs, reader, parts)
        self.outputs.store(outputs, reader, parts)

    def spell(self, op: Operation, writer: Writer) -> str:
        return self.space + writer.signature(self.inputs.types(op), self.outputs.types(op))


class Property(Directive):
    def __init__(
        self, name: str, constraint: object, default: Attribute | None, qualified: bool
    ) -> None:
        self.name, self.default = name, default
        self.short_form = constraint if isinstance(constraint, ShortForm) else None
        self.record_class = None if qualified else _record_class(constraint)
        self.is_flag = isinstance(constraint, BaseAttr) and constraint.attr is UnitAttr

    def lay_out(self, spacing: Spacing) -> None:
        if not self.is_flag:
            super().lay_out(spacing)

    def follows(self, reader: Reader) -> bool:
        if self.short_form is not None:
            return self.short_form.follows(reader)
        return reader.peek(("#", '"', "@", "[", "<", "dense<", "array<"))

    def is_present(self, op: Operation) -> bool:
        found = op.properties.get(self.name)
        return found is not None and found is not self.default and found != self.default

    def read(self, reader: Reader, parts: Parts) -> None:
        if self.is_flag:
            found = UNIT
        elif self.short_form is not None:
            found = self.short_form.read(reader)
        elif (record_class := self.record_class) is not None and not reader.peek(("#", "!")):
            found = reader.checked(lambda: record_class.read(reader))
        else:
            found = reader.attribute()
        parts.properties[self.name] = found

    def spell(self, op: Operation, writer: Writer) -> str:
        found = op.properties.get(self.name, self.default)
        if self.is_flag or found is None:
            return ""
        if self.short_form is not None:
            return self.space + self.short_form.spell(found, writer)
        if self.record_class is not None:
            return self.space + _spell_stripped(found, writer)
        return self.space + writer.attribute(found)


class AttributeDictionary(Directive):
    def __init__(self, signature: Signature, elided: set[str], with_keyword: bool) -> None:
        self.signature, self.elided, self.with_keyword = signature, elided, with_keyword

    def lay_out(self, spacing: Spacing) -> None:
        spacing.after_punctuation = False

    def read(self, reader: Reader, parts: Parts) -> None:
        entries = reader.keyword_dictionary() if self.with_keyword else reader.dictionary()
        if entries:
            self.signature.sort_attributes(entries, parts)

    def spell(self, op: Operation, writer: Writer) -> str:
        return writer.attr_dict(op, self.elided, keyword=self.with_keyword)


class Regions(Directive):
    def __init__(self, group: Group) -> None:
        self.group = group

    def follows(self, reader: Reader) -> bool:
        return reader.peek("{")

    def is_present(self, op: Operation) -> bool:
        return any(region.blocks for region in self._regions(op))

    def read(self, reader: Reader, parts: Parts) -> None:
        regions = [reader.region()] if self.group.single else reader.list_of(reader.region)
        parts.regions[self.group.name] = regions

    def spell(self, op: Operation, writer: Writer) -> str:
        return self.space + ", ".join(map(writer.region, self._regions(op)))

    def _regions(self, op: Operation) -> Any:
        found = getattr(op, self.group.name)
        return (found,) if self.group.single else found


class Successors(Directive):
    def __init__(self, group: Group) -> None:
        self.group = group

    def read(self, reader: Reader, parts: Parts) -> None:
        blocks = [reader.successor()] if self.group.single else reader.list_of(reader.successor)
        parts.successors[self.group.name] = blocks

    def spell(self, op: Operation, writer: Writer) -> str:
        found = getattr(op, self.group.name)
        return self.space + ", ".join(map(writer.label, (found,) if self.group.single else found))


class Custom(Directive):
    def __init__(self, implementation: Any, arguments: list[Directive]) -> None:
        self.implementation, self.arguments = implementation, arguments

    def is_present(self, op: Operation) -> bool:
        return any(argument.is_present(op) for argument in self.arguments)

    def read(self, reader: Reader, parts: Parts) -> None:
        self.implementation.read(reader, parts)

    def spell(self, op: Operation, writer: Writer) -> str:
        return self.space + self.implementation.spell(op, writer)
