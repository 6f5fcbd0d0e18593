"""What a report asks of a module, its functions and its tiles."""

import re
from math import prod

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation

from tritonx.dialects import ttg
from tritonx.dialects.functions import functions_in, symbol_name
from tritonx.dialects.tt.base import types_of
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.text.attribute_writer import spell, spell_shape
from tritonx.ir.types import Shape, bit_width, element_of, encoding_of, is_tensor, shape_of
from tritonx.reports.quoting import source_line, source_position


def require_ttgir(module: ModuleOp, position: Position | None = None) -> None:
    """A module that has no layouts to report on must not get an all-clear."""
    ops = ops_under(module)
    if any(isinstance(op, ttg.ConvertLayoutOp | ttg.LocalAllocOp) for op in ops):
        return
    if all(function.name == "llvm.func" for function in functions_in(module)):
        raise Error("expected TTGIR, but the module has no tt.func", position)
    tensors = [each for op in ops for each in types_of(op) if is_tensor(each)]
    is_bare = all(encoding_of(each) is None for each in tensors)
    if is_bare and (tensors or "ttg.num-warps" not in module.attributes):
        advice = "compile it first, as the flag --target cuda:90 does"
        raise Error(f"this is TTIR, which has no layouts yet; {advice}", position)


def tile_of(found: Attribute) -> tuple[Shape, Attribute, Attribute | None]:
    """The shape, element type and encoding of a tensor, or of one stage of a buffer."""
    if isinstance(found, ttg.MemDescType):
        return found.tile_shape, found.element_type, found.encoding
    return shape_of(found), element_of(found), encoding_of(found)


def tile_in_words(tile: Attribute) -> str:
    """Such as `128x64xf16`."""
    shape, element, _ = tile_of(tile)
    return spell_shape(shape) + spell(element)


def tile_bytes(tile: Attribute) -> int:
    shape, element, _ = tile_of(tile)
    return prod(shape) * ((bit_width(element) + 7) // 8)


def function_name(function: Operation) -> str:
    return symbol_name(function) or "-"


def python_name(function: Operation) -> str:
    """Triton's name for a helper has its module in front and its arguments' types behind."""
    found = re.match(r"(?:[\w<>]+\.)+(_*[^\W_]\w*?)__", name := function_name(function))
    return found[1] if found else name


def is_written_in_gluon(op: Operation) -> bool:
    """The IR does not tell, but the source line does: only there does an author ask for the op."""
    line = source_line(source_position(op))
    calls = r"\b(tt)?gl\.\w|convert_layout\(|allocate_shared_memory\("
    return bool(re.search(calls, line)) or (isinstance(op, ttg.LocalStoreOp) and ".store(" in line)
