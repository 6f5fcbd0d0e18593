"""Arithmetic on several elements of a register at once."""

from itertools import product

from xdsl.ir import Attribute
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.encodings import equivalent, unique_elements_per_thread
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.registers import doubled, unpacks_to
from tritonx.ir.definitions.constraints import Keywords, Kind, require
from tritonx.ir.definitions.operands import var_operand_def
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import element_of, encoding_of, is_tensor, shape_of

_KIND = Keywords(("add", "sub", "mul", "fma", "min", "max"))
_TENSOR = Kind[Attribute]("a tensor", is_tensor)

_FP4_PAIR = "i8"
_HALVES = ("f16", "bf16")
_FP8 = ("f8E5M2", "f8E4M3FN")
_NARROW = (*_FP8, "f8E8M0FNU", _FP4_PAIR)


def _operand_elements(kind: str, result: str) -> list[tuple[str, ...]]:
    """The element types of the operands, for each instruction that gives this result."""
    same = (result,)
    if result in _FP8:
        narrow = {"mul": (_NARROW, _NARROW), "fma": (_NARROW, _NARROW, same)}
        return [] if kind in ("min", "max") else [*product(*narrow.get(kind, (_NARROW, same)))]
    if result == "f32":
        others = {"add": [same], "sub": [same], "fma": [same, same]}
        if kind in others:
            return [*product((*_HALVES, result), *others[kind])]
        return [same * 2] if kind == "mul" else []
    if result not in _HALVES:
        return []
    if kind == "mul":
        return [*product(same, _HALVES), ("f32", "f32")]
    return [same * 2, ("f32", "f32")] if kind in ("add", "sub") else [same * (2 + (kind == "fma"))]


class PackedArithOp(GpuOp):
    """An operand of i8 holds two 4-bit floats in each element."""

    name = "ttng.packed_arith"
    inputs = var_operand_def(_TENSOR)
    result = result_def(_TENSOR)
    op_kind = prop_def(_KIND)
    traits = traits_def(Pure())
    assembly_format = "$op_kind $inputs attr-dict `:` functional-type($inputs, $result)"

    def verify_(self) -> None:
        kind, result = _KIND.word(self.op_kind), self.result.type
        element = spell(element_of(result))
        elements = tuple(spell(element_of(value.type)) for value in self.inputs)
        require(
            elements in _operand_elements(kind, element),
            f"an instruction that exists, but no {kind} gives {element} from {', '.join(elements)}",
        )
        for value in (*self.inputs, self.result):
            require(has_layout(value.type), "tensors with distributed encodings")
        lanes = 4 if element in _FP8 else 2
        require(
            unique_elements_per_thread(result) % lanes == 0,
            f"each thread to hold a multiple of {lanes} distinct elements",
        )
        shape, packed = shape_of(result), []
        for value, found in zip(self.inputs, elements):
            if found == _FP4_PAIR:
                packed.append(value.type)
                continue
            require(
                shape_of(value.type) == shape
                and equivalent(shape, encoding_of(value.type), encoding_of(result)),
                "operands with the shape and the layout of the result",
            )
        require(
            not packed
            or any(
                all(
                    doubled(shape_of(each), axis) == shape and unpacks_to(each, result, axis)
                    for each in packed
                )
                for axis in range(len(shape))
            ),
            "4-bit operands that unpack, along one axis, to the shape and layout of the result",
        )
