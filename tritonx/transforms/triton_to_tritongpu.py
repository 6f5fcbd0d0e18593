"""Gives every tensor of a TTIR module an encoding, which makes it TTGIR.

1. Each tensor type gets the default encoding for its shape: one element for each thread, with the
   last dimension fastest.
2. A few ops need other encodings of their operands, or give other ones to their results. Such an
   operand is converted just before its op.
3. Each use of such a result gets a conversion of its own, back to the default.

So the output is full of conversions, for `tritongpu-remove-layout-conversions` to remove. Its
result depends on their places and on the order of uses, so both are as in Triton.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

from xdsl.context import Context
from xdsl.dialects.builtin import (
    FunctionType,
    ModuleOp,
    StringAttr,
    UnrealizedConversionCastOp,
)
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.encodings import (
    BlockedEncoding,
    CgaLayout,
    DotOperandEncoding,
    SliceEncoding,
    elements_per_thread,
)
from tritonx.dialects.layout_rules import Elementwise, layout_rule
from tritonx.ir.bridge.twins import values_of
from tritonx.ir.constants import DenseAttr, int_attr
from tritonx.ir.errors import PassError
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.locations import position_of
from tritonx.ir.rewrite.edits import (
    copy_op,
    insert_after_definition,
    insert_before,
    location_of,
    replace,
    retype,
    set_operand,
)
from tritonx.ir.rewrite.rules import folds_of
from tritonx.ir.types import Shape, encoding_of, is_tensor, shape_of, with_encoding
from tritonx.linear.bits import is_power_of_two
from tritonx.transforms.rewriting import RewritePass

__all__ = ["ConvertTritonToTritonGPUPass"]

_DIALECTS = ("tt.", "arith.", "math.", "scf.", "cf.", "ub.", "func.")
_ROWS_PER_GATHER = 4
"""One TMA instruction gathers or scatters this many rows, so one thread needs their offsets."""


@dataclass(frozen=True)
class ConvertTritonToTritonGPUPass(RewritePass):
    """Gives each tensor a default encoding for the target, which turns TTIR into TTGIR."""

    name = "convert-triton-to-tritongpu"

    target: str = ""
    """The GPU, such as `cuda:90` or `hip:gfx942`. It must be given."""
    num_warps: int = 4
    threads_per_warp: int = 32
    num_ctas: int = 1
    enable_source_remat: bool = False
    """Lets an op of another dialect go on using a tensor without an encoding, through a cast."""

    def __post_init__(self) -> None:
        for option, count in self._launch().items():
            if not is_power_of_two(count) or count >= 1 << 31:
                raise ValueError(f"expected a power of two for '{option}', found {count}")

    def _launch(self) -> dict[str, int]:
        return {
            "num-ctas": self.num_ctas,
            "num-warps": self.num_warps,
            "threads-per-warp": self.threads_per_warp,
        }

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        if not self.target:
            raise PassError(f"{self.name} needs the option 'target', such as target=cuda:90")
        _Converter(self, rewriter).convert(module)
        module.attributes |= {f"ttg.{name}": int_attr(n) for name, n in self._launch().items()}
        module.attributes["ttg.target"] = StringAttr(self.target)
        rewriter.notify_op_modified(module)


def _is_convertible(op: Operation) -> bool:
    return op.name.startswith(_DIALECTS) or isinstance(layout_rule(op), Elementwise)


def _lacks_encoding(value_type: Attribute) -> bool:
    if isinstance(value_type, tt.PointerType):  # Triton 3.7 and older have pointers to tensors.
        value_type = value_type.pointee
    return is_tensor(value_type) and encoding_of(value_type) is None


def _is_bare(value: SSAValue) -> bool:
    """Whether the value is yet to get an encoding."""
    owner = value.block.parent_op() if isinstance(value, BlockArgument) else value.owner
    return _lacks_encoding(value.type) and isinstance(owner, Operation) and _is_convertible(owner)


@dataclass
class _Converter:
    options: ConvertTritonToTritonGPUPass
    rewriter: PatternRewriter

    def convert(self, module: ModuleOp) -> None:
        ops = list(module.walk())
        for op in ops:
            self._require_convertible(op)
        for op in ops:
            self._fold(op)
        ops = list(module.walk())
        bare = {value: value.type for value in values_of(ops) if _is_bare(value)}
        for value, old in bare.items():
            retype(self.rewriter, value, self._encoded(old))

        own_layouts: dict[SSAValue, Attribute] = {}
        for op in ops:
            if not _is_convertible(op):
                self._cast_operands(op, bare)
                continue
            is_new = any(value in bare for value in (*op.operands, *op.results))
            self._update_properties(op)
            operands, result = (
                self._layouts_of(op) if is_new or _needs_dot_layouts(op) else ({}, None)
            )
            self._convert_operands(op, operands, own_layouts)
            if result is not None:
                own_layouts |= {each: result for each in op.results if is_tensor(each.type)}
        for value, encoding in own_layouts.items():
            self._set_encoding(value, encoding)

    def _require_convertible(self, op: Operation) -> None:
        """Refuses before anything has changed."""
        shapes = [shape_of(v.type) for v in values_of([op]) if is_tensor(v.type) and _is_bare(v)]
        if not all(shape and all(map(is_power_of_two, shape)) for shape in shapes):
            problem = "an encoding needs a rank above 0, and sizes that are powers of two"
        elif _is_convertible(op) or self.options.enable_source_remat:
            return
        elif any(map(_is_bare, op.operands)):
            problem = "its operands cannot get encodings; enable-source-remat would cast them back"
        else:
            return
        name = getattr(op, "op_name", StringAttr(op.name)).data
        raise PassError(f"cannot convert '{name}': {problem}", position_of(op.location))

    def _fold(self, op: Operation) -> None:
        """MLIR folds an op rather than convert it, but cannot see where its tensors come from."""
        if op.regions or not any(map(_is_bare, (*op.operands, *op.results))):
            return
        if not (folds := folds_of(type(op))) or has_unknown_property(op):
            return
        tensors = [*dict.fromkeys(filter(_is_bare, op.operands))]
        opaque = Block(arg_types=[each.type for each in tensors]).args
        hidden = dict(zip(tensors, opaque))
        probe = copy_op(op, [hidden.get(each, each) for each in op.operands])
        folded = next((each for fold in folds if (each := fold(probe)) is not None), None)
        probe.erase()
        if isinstance(folded, SSAValue):
            shown = next((each for each in tensors if hidden[each] is folded), folded)
            replace(self.rewriter, op, shown)
        elif isinstance(folded, Operation):
            replace(self.rewriter, op, folded)

    def _default(self, shape: Shape, size_per_thread: Shape | None = None) -> BlockedEncoding:
        options = self.options
        return BlockedEncoding.spread(
            shape, options.num_warps, options.threads_per_warp, options.num_ctas, size_per_thread
        )

    def _encoded(self, old: Attribute) -> Attribute:
        if not _lacks_encoding(old):
            return old
        if isinstance(old, tt.PointerType):
            return old.replace(pointee=self._encoded(old.pointee))
        return with_encoding(old, self._default(shape_of(old)))

    def _update_properties(self, op: Operation) -> None:
        """Some ops repeat their types in a property."""
        if isinstance(op, arith.ConstantOp) and isinstance(op.value, DenseAttr):
            op.value = op.value.replace(type=op.result.type)
        elif isinstance(signature := op.properties.get("function_type"), FunctionType):
            op.properties["function_type"] = FunctionType.from_lists(
                [*map(self._encoded, signature.inputs)], [*map(self._encoded, signature.outputs)]
            )
            self.rewriter.notify_op_modified(op)

    def _layouts_of(self, op: Operation) -> tuple[Mapping[int, Attribute], Attribute | None]:
        """The encodings that operands need, by index, and that of the results. None is default."""
        match op:
            case tt.ExpandDimsOp():
                axis = op.axis.value.data
                result = _with_unit_dim(self._default(shape_of(op.src.type)), axis)
                return {0: SliceEncoding(axis, result)}, result
            case tt.DotOp():
                result = self._dot_layout(shape_of(op.d.type))
                factors = {
                    index: DotOperandEncoding(index, result)
                    for index in (0, 1)
                    if not _is_dot_operand(op.operands[index])
                }
                return factors | {2: result}, result
            case tt.SplitOp():
                return {0: self._default(shape_of(op.out_lhs.type)).joined()}, None
            case tt.CatOp():
                # Each thread keeps all the registers that it has of both halves.
                shape = shape_of(op.result.type)
                run = 2 * elements_per_thread(op.lhs.type) // elements_per_thread(op.result.type)
                sizes = (*(1 for _ in shape[1:]), max(run, 1))
                return {}, self._default(shape).replace(size_per_thread=sizes)
            case tt.DescriptorGatherOp() | tt.DescriptorScatterOp():
                return {1: self._row_offsets_layout()}, None
            case tt.BroadcastOp():
                return {}, encoding_of(op.src.type)
            case tt.ReduceOp() | tt.TransOp() | tt.JoinOp() if is_tensor(op.results[0].type):
                source = encoding_of(op.operands[0].type)
                return {}, source and layout_rule(op).result_encoding(op, source)
            case _:
                return {}, None

    def _dot_layout(self, shape: Shape) -> BlockedEncoding:
        """Each thread gets a square of the result, so that it uses each operand's element often."""
        options = self.options
        share = prod(shape) // (options.num_warps * options.threads_per_warp)
        side = 4 if share >= 16 else 2 if share >= 4 else 1
        square = (min(side, size) for size in shape[-2:])
        return self._default(shape, (*(1 for _ in shape[2:]), *square))

    def _row_offsets_layout(self) -> SliceEncoding:
        """All lanes of a warp have the same offsets; warps and CTAs divide them."""
        options = self.options
        cga = CgaLayout(tuple((0, 1 << bit) for bit in range(options.num_ctas.bit_length() - 1)))
        lanes, warps = (options.threads_per_warp, 1), (1, options.num_warps)
        return SliceEncoding(0, BlockedEncoding((1, _ROWS_PER_GATHER), lanes, warps, (1, 0), cga))

    def _convert_operands(
        self, op: Operation, wanted: Mapping[int, Attribute], own_layouts: dict[SSAValue, Attribute]
    ) -> None:
        """Sets each tensor operand anew, which puts the uses in the order of the ops."""
        for index, value in enumerate(op.operands):
            if not is_tensor(value.type):
                continue
            if _lacks_encoding(value.type):
                value = self._converted(value, self._default(shape_of(value.type)), op)
            if index in wanted:
                conversion = ttg.ConvertLayoutOp(value, wanted[index])
                if isinstance(op, tt.DotOp) and value not in own_layouts:
                    conversion.location = location_of(value)
                value = insert_before(self.rewriter, conversion, op).result
            set_operand(self.rewriter, op, index, value)

    def _cast_operands(self, op: Operation, bare: dict[SSAValue, Attribute]) -> None:
        for index, value in enumerate(op.operands):
            if value in bare:
                back = UnrealizedConversionCastOp.get([value], [bare[value]])
                insert_before(self.rewriter, back, op)
                set_operand(self.rewriter, op, index, back.results[0])

    def _set_encoding(self, value: SSAValue, encoding: Attribute) -> None:
        """Changes the encoding of a value, but not that which its users see."""
        seen = encoding_of(value.type)
        if encoding != seen:
            retype(self.rewriter, value, with_encoding(value.type, encoding))
            for use in reversed(list(value.uses)):
                converted = self._converted(value, seen, use.operation)
                set_operand(self.rewriter, use.operation, use.index, converted)

    def _converted(self, value: SSAValue, encoding: Attribute | None, user: Operation) -> SSAValue:
        conversion = ttg.ConvertLayoutOp(value, encoding)
        conversion.location = user.location
        return insert_after_definition(self.rewriter, conversion, value).result


def _is_dot_operand(value: SSAValue) -> bool:
    return isinstance(encoding_of(value.type), DotOperandEncoding)


def _needs_dot_layouts(op: Operation) -> bool:
    return isinstance(op, tt.DotOp) and not (_is_dot_operand(op.a) and _is_dot_operand(op.b))


def _with_unit_dim(encoding: BlockedEncoding, axis: int) -> BlockedEncoding:
    """The encoding with a new dimension of size 1. Triton makes the first dimension fastest."""
    dims: list[int | None] = [*range(encoding.rank)]
    dims.insert(axis, None)
    levels = encoding.size_per_thread, encoding.threads_per_warp, encoding.warps_per_cta
    sizes, lanes, warps = ((*level[:axis], 1, *level[axis:]) for level in levels)
    return BlockedEncoding(sizes, lanes, warps, tuple(range(len(dims))), encoding.cga.select(dims))
