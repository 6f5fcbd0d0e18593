"""Finds the tensor type that a user means by a type, an encoding, an alias or a value."""

import re
from collections.abc import Sequence

from xdsl.ir import Attribute, SSAValue
from xdsl.utils.exceptions import VerifyException

from tritonx.dialects.context import new_context
from tritonx.dialects.encodings import DistributedEncoding, layout_of
from tritonx.dialects.encodings.base import has_layout
from tritonx.ir.errors import Error, Position
from tritonx.ir.types import (
    Shape,
    element_count,
    encoding_of,
    integer_type,
    is_tensor,
    shape_of,
    tensor_type,
)
from tritonx.syntax.parser import read_module
from tritonx.syntax.source import find_module
from tritonx.text.attribute_reader import AttributeReader
from tritonx.text.attribute_writer import spell
from tritonx.text.reader import Reader

_VALUE = re.compile(r"%([^#@]+)(?:#([0-9]{1,9}))?(?:@([0-9]{1,9}))?")
_SUFFIX = re.compile(r"_[0-9]+$")
_MAX_CHOICES = 8
_ARGUMENT = "<argument>"


class _NameKeeper(Reader):
    """A module forgets what its values were called; this remembers."""

    def __init__(self, text: str, filename: str) -> None:
        super().__init__(new_context(), text, filename)
        self.definitions: list[tuple[str, int, Sequence[SSAValue]]] = []

    def define(self, name: str, values: Sequence[SSAValue], offset: int) -> None:
        super().define(name, values, offset)
        self.definitions.append((name, offset, values))


class Names:
    """The aliases and values of one file; by default, of none."""

    def __init__(self, text: str = "", filename: str = "") -> None:
        self._file = _NameKeeper(find_module(text, filename), filename)
        read_module(self._file)
        types = [value.type for _, _, values in self._file.definitions for value in values]
        self._largest = {encoding_of(found): found for found in sorted(types, key=element_count)}

    def aliases(self) -> dict[str, Attribute]:
        """Each alias of a distributed encoding that is in use, with its largest tensor."""
        return {
            alias: self._largest[encoding]
            for alias, encoding in self._file.aliases.items()
            if isinstance(encoding, DistributedEncoding) and encoding in self._largest
        }

    def tensor(self, wanted: str, shape: Shape | None = None) -> Attribute:
        """A tensor type that has a layout. An encoding gets `shape`, or its largest tensor's."""
        found = self._value_type(wanted) if wanted.startswith("%") else self._attribute(wanted)
        encoding = encoding_of(found) if is_tensor(found) else found
        if not isinstance(encoding, DistributedEncoding):
            message = (
                f"expected a distributed encoding, or a tensor that has one, found {spell(found)}"
            )
            raise _about(wanted, message + self._namesakes(wanted))
        example = found if is_tensor(found) else self._largest.get(encoding)
        if shape is None and example is None:
            raise _about(wanted, "this encoding needs a shape; give one with --shape")
        if example is None or shape not in (None, shape_of(example)):
            example = tensor_type(shape or (), integer_type(32), encoding)
        try:
            layout_of(example)
        except VerifyException as refusal:
            raise _about(wanted, str(refusal)) from None
        return example

    def _namesakes(self, wanted: str) -> str:
        """Triton tells the values of one Python variable apart by a suffix: `%acc`, `%acc_7`."""
        if (match := _VALUE.fullmatch(wanted)) is None:
            return ""
        names = dict.fromkeys(
            f"%{name}#{number}" if len(values) > 1 else f"%{name}"
            for name, _, values in self._file.definitions
            if _SUFFIX.sub("", name) == _SUFFIX.sub("", match[1])
            for number, value in enumerate(values)
            if has_layout(value.type)
        )
        return f"; try {', '.join([*names][:_MAX_CHOICES])}" if names else ""

    def _attribute(self, text: str) -> Attribute:
        reader = AttributeReader(self._file.context, text, _ARGUMENT, aliases=self._file.aliases)
        attribute = reader.attribute()
        if not reader.at_end:
            reader.expected("nothing more")
        return attribute

    def _value_type(self, wanted: str) -> Attribute:
        """`%name`, `%name#1` for a second result, or `%name@12` for the one on line 12."""
        match = _VALUE.fullmatch(wanted)
        if match is None:
            raise _about(wanted, "expected a value such as %acc, %acc#1 or %acc@12")
        number = int(match[2] or 0)
        types = {
            self._file.place(offset)[0].line: values[number].type
            for name, offset, values in self._file.definitions
            if name == match[1] and number < len(values)
        }
        if match[3]:
            types = {line: found for line, found in types.items() if line == int(match[3])}
        if not types:
            where = self._file.filename
            message = f"{where} has no such value" if where else "a value needs a file"
            raise _about(wanted, message + self._namesakes(wanted))
        if len(set(types.values())) > 1:
            choices = ", ".join(f"{wanted}@{line}" for line in sorted(types)[:_MAX_CHOICES])
            raise _about(wanted, f"values of several types have this name; try {choices}")
        return next(iter(types.values()))


def _about(argument: str, message: str) -> Error:
    return Error(message, Position(_ARGUMENT, 1, 1), argument)
