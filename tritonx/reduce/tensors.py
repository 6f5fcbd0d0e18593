"""Reductions of shapes and layouts. Each changes the whole module, so that types go on agreeing."""

from collections.abc import Callable, Sequence
from functools import cache
from math import prod
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, FunctionType, ModuleOp
from xdsl.ir import Attribute

from tritonx.dialects import tt
from tritonx.dialects.encodings import (
    BlockedEncoding,
    DistributedEncoding,
    DotOperandEncoding,
    Encoding,
    NvidiaMmaEncoding,
)
from tritonx.dialects.tt.base import num_ctas, num_warps, threads_per_warp
from tritonx.dialects.tt.inference import require_equivalent, reshaped
from tritonx.dialects.tt.shapes import CatLayout
from tritonx.ir.bridge.twins import values_of
from tritonx.ir.constants import DenseAttr, int_attr
from tritonx.ir.definitions.constraints import require
from tritonx.ir.internals import ops_under, retype
from tritonx.ir.interning import Interned
from tritonx.ir.types import Shape, encoding_of, is_tensor, shape_of, tensor_type
from tritonx.linear.bits import is_power_of_two
from tritonx.reduce.editor import Editor

_SMALLEST_SIZE = 2
"""A dimension of one element would read as a broadcast."""
_NUM_WARPS = "ttg.num-warps"


def sizes(module: ModuleOp, *, above: int = _SMALLEST_SIZE) -> list[int]:
    """The largest first. One that is no power of two counts the stages of a buffer, and stays."""
    found = {size for each in _attributes_in(module) for size in _shape(each)}
    return sorted((size for size in found if size > above and is_power_of_two(size)), reverse=True)


def shrink_sizes(editor: Editor, chosen: Sequence[int], *, factor: int) -> None:
    """Divides every dimension that has one of the chosen sizes."""
    new = {size: max(size // factor, _SMALLEST_SIZE) for size in chosen}

    def shrunk(shape: Shape) -> Shape:
        return tuple(new.get(size, size) for size in shape)

    def change(old: Any) -> Attribute:
        if is_tensor(old):
            return tensor_type(shrunk(shape_of(old)), old.element_type, encoding_of(old))
        if isinstance(old, DenseAttr):
            return DenseAttr.of(old.type, old.elements[: prod(old.shape)])
        shapes = [name for name in ("shape", "alloc_shape") if _shape(old) and hasattr(old, name)]
        return old.replace(**{n: shrunk(getattr(old, n)) for n in shapes}) if shapes else old

    ops = ops_under(editor.module)
    for op in (op for op in ops if isinstance(op, tt.ReshapeOp)):
        # A reshape keeps the number of elements, so its larger side must give up as many.
        sides = shape_of(op.operands[0].type), shape_of(op.results[0].type)
        fewer, more = sorted(sides, key=lambda shape: prod(shrunk(shape)))
        if (excess := prod(shrunk(more)) // prod(shrunk(fewer))) > 1:
            size = max(more, key=lambda size: (size not in fewer, size))
            new[size] = max(new.get(size, size) // excess, 1)
    _rewrite(editor.module, change)
    for op in (op for op in ops if isinstance(op, tt.MakeRangeOp)):
        op.properties["end"] = int_attr(op.start.value.data + shape_of(op.result.type)[0])


def layouts(module: ModuleOp) -> list[Encoding]:
    """The encodings that are printed as aliases, on a line each."""
    found = _attributes_in(module)
    return [each for each in found if isinstance(each, Encoding) and getattr(each, "ALIAS", None)]


def merge_layouts(editor: Editor, chosen: Sequence[Encoding]) -> None:
    """Replaces each layout by the first of its kind and rank that is not itself replaced."""
    replaced = set(chosen)
    ordered = sorted(layouts(editor.module), key=replaced.__contains__)
    first = {(type(each), each.rank): each for each in reversed(ordered)}
    _rewrite(editor.module, lambda e: first[type(e), e.rank] if e in replaced else e)


def use_default_layout(editor: Editor, chosen: Sequence[Encoding]) -> None:
    """Replaces each layout of registers by a plain blocked one."""
    wanted = set(chosen)
    warps, lanes, ctas = (n(editor.module) for n in (num_warps, threads_per_warp, num_ctas))

    def change(old: Attribute) -> Attribute:
        if isinstance(old, DistributedEncoding) and old in wanted:
            return BlockedEncoding.spread((warps * lanes * ctas,) * old.rank, warps, lanes, ctas)
        return old

    _rewrite(editor.module, change)


def halve_size_per_thread(editor: Editor, chosen: Sequence[Encoding]) -> None:
    wanted = set(chosen)

    def change(old: Attribute) -> Attribute:
        if isinstance(old, BlockedEncoding) and old in wanted:
            return old.replace(size_per_thread=tuple(max(n // 2, 1) for n in old.size_per_thread))
        return old

    _rewrite(editor.module, change)


def modules_with_warps(module: ModuleOp) -> list[ModuleOp]:
    return [module] if _NUM_WARPS in module.attributes else []


def use_one_warp(editor: Editor, _: Sequence[ModuleOp]) -> None:
    def change(old: Any) -> Attribute:
        warps = vars(old).get("warps_per_cta")
        return old.replace(warps_per_cta=(1,) * len(warps)) if warps else old

    editor.module.attributes[_NUM_WARPS] = int_attr(1)
    _rewrite(editor.module, change)


def verify_strictly(editor: Editor) -> None:
    """Triton 3.9's rules for layouts that our verifier leaves out, as older versions do."""
    for op in ops_under(editor.module):
        for result in op.result_types:
            shape = shape_of(result)
            if (encoding := encoding_of(result)) is None:
                continue
            if isinstance(op, tt.ReshapeOp):
                wanted = reshaped(op.src.type, shape, encoding, op.allow_reorder is not None)
                require_equivalent(result, wanted)
            elif isinstance(op, tt.CatOp):
                require(CatLayout().is_free(op, encoding), "twice the registers of an operand")
            if (
                isinstance(encoding, DotOperandEncoding)
                and type(encoding.parent) is NvidiaMmaEncoding
            ):
                depth = shape[-1 - encoding.op_idx]
                require(depth >= 4 * encoding.k_width, "elements for four lanes along K")


def _shape(attribute: Attribute) -> Shape:
    """Of a tensor, a buffer or a descriptor's block."""
    if isinstance(attribute, Interned) and "shape" in type(attribute).FIELDS:
        return vars(attribute)["shape"]
    return shape_of(attribute) if is_tensor(attribute) else ()


def _attributes_in(module: ModuleOp) -> list[Attribute]:
    found: dict[Attribute, Attribute] = {}
    _rewrite(module, lambda each: found.setdefault(each, each))
    return [*found]


def _rewrite(module: ModuleOp, change: Callable[[Any], Attribute]) -> None:
    """Applies `change` to every type and property of the module, and first to their parts."""

    @cache
    def changed(old: Any) -> Any:
        if is_tensor(old):
            parts = changed(old.element_type), changed(encoding_of(old))
            return change(tensor_type(shape_of(old), *parts))
        if isinstance(old, FunctionType):
            return FunctionType(*(ArrayAttr(map(changed, p)) for p in (old.inputs, old.outputs)))
        if isinstance(old, Interned):
            fields = {name: vars(old)[name] for name in type(old).FIELDS}
            parts = {name: changed(f) for name, f in fields.items() if isinstance(f, Attribute)}
            return change(old.replace(**parts))
        return old

    for op in ops_under(module):
        for value in values_of([op]):
            retype(value, changed(value.type))
        op.properties = {name: changed(each) for name, each in op.properties.items()}
