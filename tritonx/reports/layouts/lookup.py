"""Finds the type that a user means by its text, an encoding, an alias or a value."""

import re
from collections.abc import Sequence
from math import prod

from xdsl.dialects.builtin import i8, i32
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.exceptions import VerifyException

from tritonx.analysis.gpus import gpu_of
from tritonx.dialects.context import new_context
from tritonx.dialects.encodings import DistributedEncoding, Encoding
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.encodings.memory import MemoryEncoding
from tritonx.dialects.encodings.shared import NvmmaSharedEncoding
from tritonx.dialects.encodings.tensor_memory import (
    COLUMN_BITS,
    TensorMemoryEncoding,
    TensorMemoryScalesEncoding,
)
from tritonx.dialects.tt.types import PointerType
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.errors import Error, Position
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.text.reader import Reader
from tritonx.ir.types import (
    Shape,
    bit_width,
    integer_type,
    tensor_type,
)
from tritonx.pipeline.reading import read_module
from tritonx.pipeline.source import find_module
from tritonx.reports.subject import tile_of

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
        self.gpu = gpu_of(read_module(self._file))
        values = [value for _, _, values in self._file.definitions for value in values]
        values.sort(key=lambda value: prod(tile_of(value.type)[0]))
        self._largest = {tile_of(value.type)[2]: value.type for value in values}

    def aliases(self) -> dict[str, Attribute]:
        """Each alias of an encoding that is in use, with its largest tensor or buffer."""
        return {
            alias: self._largest[encoding]
            for alias, encoding in self._file.aliases.items()
            if isinstance(encoding, Encoding) and encoding in self._largest
        }

    def laid_out(self, wanted: str, shape: Shape | None, beside: Attribute | None) -> Attribute:
        """A tensor type that has a layout, or a memdesc.

        What an encoding does not say comes from `shape`, from the type `beside` it, or from its
        largest use in the file.
        """
        found = self._value_type(wanted) if wanted.startswith("%") else self._attribute(wanted)
        encoding, example = tile_of(found)[2], found
        if isinstance(found, Encoding):
            encoding, example = found, self._largest.get(found, beside)
            shape = shape or (None if beside is None else tile_of(beside)[0])
        if not isinstance(encoding, DistributedEncoding | MemoryEncoding):
            message = f"expected an encoding, or a type that has one, found {spell(found)}"
            raise _about(wanted, message + self._namesakes(wanted))
        own_shape, element, _ = (None, None, None) if example is None else tile_of(example)
        if (shape := shape or own_shape) is None:
            raise _about(wanted, "this encoding needs a shape; give one with --shape")
        try:
            if isinstance(example, MemDescType) and (shape, encoding) == tile_of(example)[::2]:
                return example
            if example is beside and isinstance(element, PointerType):
                element = element.pointee
            return _type_with(shape, element, encoding)
        except VerifyException as refusal:
            raise _about(wanted, str(refusal)) from None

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


def _type_with(shape: Shape, element: Attribute | None, encoding: Encoding) -> Attribute:
    """Raises `VerifyException` if the encoding does not fit."""
    encoding.linear_layout(shape)
    match encoding:
        case NvmmaSharedEncoding() if (
            element is None or bit_width(element) != encoding.element_bit_width
        ):
            element = integer_type(encoding.element_bit_width)
        case TensorMemoryEncoding() if element is None:
            element = integer_type(COLUMN_BITS // encoding.col_stride)
        case TensorMemoryScalesEncoding():
            element = i8
        case _:
            element = i32 if element is None else element
    if isinstance(encoding, MemoryEncoding):
        return MemDescType(shape, element, encoding, encoding.MEMORY_SPACE, False, shape)
    return tensor_type(shape, element, encoding)


def _about(argument: str, message: str) -> Error:
    return Error(message, Position(_ARGUMENT, 1, 1), argument)
