"""MLIR's declarative assembly formats, which xDSL's own resemble but print differently.

    `word` `,` ``               a keyword, punctuation, or no space
    $name                       an operand, property, region or successor
    type($name)  type(operands)  type(results)  qualified(...)  functional-type(a, b)
    attr-dict  attr-dict-with-keyword  operands
    (... $anchor^ ...)?  (...^):(...)?   an optional group, known by its first element
    oilist(`a` $a | `b` $b)     optional clauses in any order
    custom<Name>($a, type($b))  a class in the op's `custom_directives`, with static methods
                                `read(reader, parts)` and `spell(op, writer) -> str`

Types that a format leaves out are inferred from `SameType` and `DerivedType` traits, or from a
constraint that allows only one type. A property is written in the short form of its constraint,
if that is a `ShortForm`. Where the constraint is one `Record` class, a property or type drops its
`#dialect.name` unless `qualified`. Properties that have their default value are left out.
"""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from tritonx.ir.definitions import directives
from tritonx.ir.definitions.directives import Directive, Spacing
from tritonx.ir.definitions.signature import OPERAND_SEGMENTS, RESULT_SEGMENTS, Parts, Signature
from tritonx.ir.internals import create_op
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer

_TOKEN = re.compile(r"`[^`]*`|\$\w+|[\w-]+|\S")


class Format:
    def __init__(self, op_class: type[Operation], signature: Signature, text: str) -> None:
        self._op_class = op_class
        self._signature = signature
        self._text = text

    @cached_property
    def _compiled(self) -> tuple[directives.Sequence, Callable[[Parts], None]]:
        compiler = _Compiler(self._op_class, self._signature, self._text)
        body = compiler.sequence()
        body.lay_out(Spacing())
        return body, self._signature.type_inference(compiler.typed)

    def read(self, reader: Reader) -> Any:
        body, infer_types = self._compiled
        signature, start = self._signature, reader.op_start
        parts = Parts({}, {}, signature.defaults.copy(), {}, {}, {})
        body.read(reader, parts)
        try:
            infer_types(parts)
        except VerifyException as refusal:
            reader.fail(str(refusal), start)
        properties, types = parts.properties, parts.types
        operands: list[SSAValue] = []
        for group in signature.operands.all:
            operands += reader.resolve_all(
                parts.operands.get(group.name, ()), types.get(group.name, ())
            )
        if signature.operands.segments:
            signature.operands.flatten(parts.operands, properties)
        blocks = signature.successors.flatten(parts.successors, {}) if parts.successors else ()
        return create_op(
            self._op_class,
            operands,
            signature.results.flatten(types, properties),
            properties,
            parts.attributes,
            regions=signature.regions.flatten(parts.regions, properties) if parts.regions else (),
            successors=blocks,
        )

    def spell(self, op: Operation, writer: Writer) -> str:
        return self._compiled[0].spell(op, writer)


class _Compiler:
    """Turns a format into directives, and notes which types and properties it spells out."""

    def __init__(self, op_class: type[Operation], signature: Signature, text: str) -> None:
        self._op_class = op_class
        self._signature = signature
        self._tokens = [*reversed(_TOKEN.findall(text))]
        self._elided = {OPERAND_SEGMENTS, RESULT_SEGMENTS}
        self.typed: set[str] = set()

    def sequence(self) -> directives.Sequence:
        items: list[Directive] = []
        anchor = None
        while self._tokens and self._tokens[-1] not in (")", "|"):
            items.append(self._directive())
            if self._accept("^"):
                anchor = items[-1]
        return directives.Sequence(items, anchor)

    def _directive(self, qualified: bool = False) -> Directive:
        token = self._tokens.pop()
        if token.startswith("`"):
            return directives.literal(token[1:-1])
        if token.startswith("$"):
            return self._variable(token[1:], qualified)
        if token in ("attr-dict", "attr-dict-with-keyword"):
            return directives.AttributeDictionary(
                self._signature, self._elided, token != "attr-dict"
            )
        if token == "operands":
            return directives.AllOperands(self._signature.operands)
        if token == "(":
            return self._optional_group()
        name = ""
        if token == "custom":
            self._expect("<")
            name = self._tokens.pop()
            self._expect(">")
        self._expect("(")
        directive = self._call(token, name, qualified)
        self._expect(")")
        return directive

    def _call(self, function: str, custom_name: str, qualified: bool) -> Directive:
        if function == "qualified":
            return self._directive(qualified=True)
        if function == "type":
            return self._types(qualified)
        if function == "functional-type":
            inputs = self._types(True)
            self._expect(",")
            return directives.FunctionalType(inputs, self._types(True))
        if function == "oilist":
            clauses = [self.sequence()]
            while self._accept("|"):
                clauses.append(self.sequence())
            return directives.Clauses(clauses)
        if function == "custom":
            arguments = [self._directive()]
            while self._accept(","):
                arguments.append(self._directive())
            custom = self._signature.definition.custom_directives[custom_name]
            return directives.Custom(custom, arguments)
        raise self._error(f"unknown directive '{function}'")

    def _optional_group(self) -> Directive:
        present, absent = self.sequence(), None
        self._expect(")")
        if self._accept(":"):
            self._expect("(")
            absent = self.sequence()
            self._expect(")")
        self._expect("?")
        return directives.OptionalGroup(present, absent)

    def _variable(self, name: str, qualified: bool) -> Directive:
        signature = self._signature
        if name in signature.operands.by_name:
            return directives.operand(signature.operands.by_name[name])
        if name in signature.regions.by_name:
            return directives.Regions(signature.regions.by_name[name])
        if name in signature.successors.by_name:
            return directives.Successors(signature.successors.by_name[name])
        if (property_name := signature.property_name(name)) is None:
            raise self._error(f"unknown variable '${name}'")
        self._elided.add(property_name)
        definition = signature.properties[property_name]
        default: Attribute | None = definition.default_value
        return directives.Property(property_name, definition.constr, default, qualified)

    def _types(self, qualified: bool) -> directives.TypeList:
        token = self._tokens.pop()
        if token in ("operands", "results"):
            groups = getattr(self._signature, token)
            self.typed.update(groups.by_name)
            return directives.AllTypes(groups)
        if (group := self._signature.typed_group(token[1:])) is None:
            raise self._error(f"'{token}' has no type")
        self.typed.add(group.name)
        return directives.Types(group, qualified)

    def _accept(self, token: str) -> bool:
        return bool(self._tokens) and self._tokens[-1] == token and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._error(f"expected '{token}'")

    def _error(self, message: str) -> TypeError:
        return TypeError(f"in the assembly format of {self._op_class.name}: {message}")
