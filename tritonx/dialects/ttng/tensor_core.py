"""Blackwell's matrix multiplication, which accumulates in tensor memory."""

from __future__ import annotations

from typing import cast

from xdsl.dialects.builtin import StringAttr, UnitAttr, i1
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, opt_result_def, prop_def, traits_def
from xdsl.traits import EffectInstance, MemoryEffect

from tritonx.dialects.encodings.shared import NvmmaSharedEncoding
from tritonx.dialects.encodings.tensor_memory import (
    COLUMN_BITS,
    TensorMemoryEncoding,
    TensorMemoryScalesEncoding,
    rows_used,
)
from tritonx.dialects.tt.attributes import SCALED_FORMAT
from tritonx.dialects.tt.base import module_attribute
from tritonx.dialects.tt.dots import verify_product_shapes
from tritonx.dialects.ttg.registers import doubled
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType, memdesc_of
from tritonx.dialects.ttng.barriers import verify_barrier_of_each_cta
from tritonx.dialects.ttng.tensor_memory import Dependency, TensorMemoryOp
from tritonx.dialects.ttng.warp_group_dot import MATRIX_ENCODINGS
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.signature import Parts
from tritonx.ir.effects import (
    NO_EFFECTS,
    SHARED_MEMORY,
    TENSOR_MEMORY,
    WRITE,
    Effects,
    Reads,
    Writes,
)
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import Shape, bit_width, is_float
from tritonx.linear.tensors import BLOCK

_MAX_INSTRUCTION_COLUMNS = 256
_FP8_FORMATS = ("e4m3", "e5m2")
_NARROW_FLOAT = "narrow float"
_INSTRUCTION_KINDS = {
    "f32": ("tf32", ("f32",)),
    "f16": ("f16", ("f16", "f32")),
    "bf16": ("f16", ("f32",)),
    _NARROW_FLOAT: ("f8f6f4", ("f16", "f32")),
    "i8": ("i8", ("i32",)),
}
"""For each type of operand, the kind of instruction and the types that it can accumulate in."""


class _Barriers:
    """`, %barrier[%pred]`, any number of times."""

    @staticmethod
    def read(reader: Reader, parts: Parts) -> None:
        barriers, preds = [], []
        while reader.accept(","):
            barriers.append(reader.operand())
            reader.expect("[")
            preds.append(reader.operand())
            reader.expect("]")
        parts.operands.update(barriers=barriers, barrier_preds=preds)

    @staticmethod
    def spell(op: _MMA, writer: Writer) -> str:
        pairs = zip(map(writer.value, op.barriers), map(writer.value, op.barrier_preds))
        return "".join(f", {barrier}[{pred}]" for barrier, pred in pairs)


class _WritesBarriers(MemoryEffect):
    def get_effects(self, op: Operation) -> Effects:  # pyright: ignore[reportIncompatibleMethodOverride]
        written = frozenset((EffectInstance(WRITE, None, SHARED_MEMORY),))
        return written if cast("_MMA", op).barriers else NO_EFFECTS


_EFFECTS = (Reads(SHARED_MEMORY), Reads(TENSOR_MEMORY), Writes(TENSOR_MEMORY), _WritesBarriers())


def _operand_type(operand: SSAValue) -> str:
    element = memdesc_of(operand).element_type
    return _NARROW_FLOAT if is_float(element) and bit_width(element) == 8 else spell(element)


def _verify_mma(op: _MMA, a_type: str, b_type: str) -> TensorMemoryEncoding:
    require(len(op.barriers) == len(op.barrier_preds), "a predicate for each barrier")
    for barrier in op.barriers:
        verify_barrier_of_each_cta(op, barrier)
    a, d = memdesc_of(op.a), memdesc_of(op.d)
    (a_kind, a_sums), (b_kind, b_sums) = (
        _INSTRUCTION_KINDS.get(each, (None, ())) for each in (a_type, b_type)
    )
    sums = spell(d.element_type)
    require(
        a_kind == b_kind and sums in a_sums and sums in b_sums,
        f"an instruction that exists, but none sums {a_type} times {b_type} in {sums}",
    )
    encoding = cast(TensorMemoryEncoding, d.encoding)
    require(
        isinstance(encoding, TensorMemoryEncoding) and not encoding.fp4_padded,
        "an accumulator in a tensor_memory_encoding that is not fp4Padded",
    )
    # In Triton 3.4, which says `unpacked`, a barrier is what makes the op asynchronous.
    require(
        op.is_async is not None or not op.barriers or encoding.unpacked is not None,
        "barriers only with is_async",
    )
    require(
        not (_is_interleaved(a) and _is_interleaved(d)),
        "at most one of 'a' and the accumulator to interleave blocks of 64 rows",
    )
    return encoding


def _is_interleaved(view: MemDescType) -> bool:
    encoding = view.encoding
    half_height = isinstance(encoding, TensorMemoryEncoding) and encoding.block_m == 64
    return half_height and rows_used(view.layout) > 64


class TCGen5MMAOp(TensorMemoryOp):
    """`d += a * b`, or `d = a * b` where `use_d` is false. It then arrives at the barriers."""

    name = "ttng.tc_gen5_mma"
    a = operand_def(MemDescType)
    b = operand_def(MemDescType)
    d = operand_def(MemDescType)
    dep = opt_operand_def(ASYNC_TOKEN)
    use_d = operand_def(i1)
    pred = operand_def(i1)
    barriers = var_operand_def(MemDescType)
    barrier_preds = var_operand_def(i1)
    token = opt_result_def(ASYNC_TOKEN)
    is_async = opt_prop_def(UnitAttr)
    two_ctas = opt_prop_def(UnitAttr)
    multicast = opt_prop_def(UnitAttr)
    is_unsigned = opt_prop_def(UnitAttr)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(*_EFFECTS)
    custom_directives = (Dependency, _Barriers)  # pyright: ignore[reportAssignmentType]
    assembly_format = """
        $a `,` $b `,` $d `` custom<Dependency>($dep, type($token)) `,` $use_d `,` $pred
        `` custom<_Barriers>($barriers, $barrier_preds) attr-dict
        `:` qualified(type($a)) `,` qualified(type($b)) `,` qualified(type($d))
        (`,` qualified(type($barriers))^)?
    """

    def verify_(self) -> None:
        a, b, d = self.a.type, self.b.type, self.d.type
        verify_product_shapes(a.shape, b.shape, d.shape)
        encoding = _verify_mma(self, _operand_type(self.a), _operand_type(self.b))
        if encoding.unpacked is not None:
            return  # The encodings of Triton 3.4 and 3.5 do not state what is checked below.
        paired = self.two_ctas is not None
        if isinstance(a.encoding, TensorMemoryEncoding):
            require(
                a.encoding.col_stride == 1 and not a.encoding.fp4_padded,
                "'a' to be dense in tensor memory: colStride = 1, and not fp4Padded",
            )
            require(a.encoding.two_ctas == paired, "twoCTAs on 'a' just if the op has two_ctas")
        else:
            require(isinstance(a.encoding, MATRIX_ENCODINGS), "'a' in a layout for tensor cores")
        require(isinstance(b.encoding, MATRIX_ENCODINGS), "'b' in nvmma_shared or shared_linear")
        require(a.rank == a.encoding.rank == b.encoding.rank == 2, "operands of rank 2")
        stride = COLUMN_BITS // bit_width(d.element_type)
        require(encoding.col_stride == stride, f"an accumulator with colStride = {stride}")
        require(encoding.two_ctas == paired, "twoCTAs on the accumulator just with two_ctas")
        columns = encoding.cga.shape_per_cta(d.shape)[1]
        require(
            (columns if paired else min(encoding.block_n, columns)) <= _MAX_INSTRUCTION_COLUMNS,
            f"at most {_MAX_INSTRUCTION_COLUMNS} columns for one instruction",
        )
        _verify_split(a, b, d, paired)


def _verify_split(a: MemDescType, b: MemDescType, d: MemDescType, paired: bool) -> None:
    """Each CTA computes its rows of `a` times its columns of `b`. A pair pools its columns."""
    a_bases, b_bases = a.layout.bases[BLOCK], b.layout.bases[BLOCK]
    require(
        not any(k for _, k in a_bases) and not any(k for k, _ in b_bases),
        "operands that are not split among CTAs along K",
    )
    wanted = [(row, column) for (row, _), (_, column) in zip(a_bases, b_bases)]
    if paired:
        require(b.encoding.cta_bases[:1] == ((0, 1),), "the CGALayout of 'b' to start with [0, 1]")
        wanted[:1] = [(row, 0) for row, _ in wanted[:1]]
    require(
        list(d.layout.bases[BLOCK]) == wanted,
        "the accumulator to be split among CTAs as the rows of 'a' and the columns of 'b' are",
    )


class TCGen5MMAScaledOp(TensorMemoryOp):
    """As `ttng.tc_gen5_mma`, with a scale for each group of elements along K."""

    name = "ttng.tc_gen5_mma_scaled"
    a = operand_def(MemDescType)
    b = operand_def(MemDescType)
    d = operand_def(MemDescType)
    dep = opt_operand_def(ASYNC_TOKEN)
    a_scale = operand_def(MemDescType)
    b_scale = operand_def(MemDescType)
    use_d = operand_def(i1)
    pred = operand_def(i1)
    barriers = var_operand_def(MemDescType)
    barrier_preds = var_operand_def(i1)
    token = opt_result_def(ASYNC_TOKEN)
    a_type = prop_def(SCALED_FORMAT)
    b_type = prop_def(SCALED_FORMAT)
    two_ctas = opt_prop_def(UnitAttr)
    multicast = opt_prop_def(UnitAttr)
    is_async = opt_prop_def(UnitAttr)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(*_EFFECTS)
    custom_directives = (Dependency, _Barriers)  # pyright: ignore[reportAssignmentType]
    assembly_format = """
        $a `,` $b `,` $d `` custom<Dependency>($dep, type($token)) `,` $a_scale `,` $b_scale
        `,` $use_d `,` $pred `lhs` `=` $a_type `rhs` `=` $b_type
        `` custom<_Barriers>($barriers, $barrier_preds) attr-dict
        `:` qualified(type($a)) `,` qualified(type($b)) `,` qualified(type($d))
        `,` qualified(type($a_scale)) `,` qualified(type($b_scale))
        (`,` qualified(type($barriers))^)?
    """

    def verify_(self) -> None:
        a, b, d = self.a.type, self.b.type, self.d.type
        a_format, b_format = map(SCALED_FORMAT.word, (self.a_type, self.b_type))
        verify_product_shapes(_unpacked(a, a_format, 1), _unpacked(b, b_format, 0), d.shape)
        encoding = _verify_mma(self, _scaled_type(self.a, a_format), _scaled_type(self.b, b_format))
        require(encoding.block_m == 128, "an accumulator with blockM = 128")
        if isinstance(a.encoding, TensorMemoryEncoding):
            _verify_scaled_tmem_operand(a, a.encoding, a_format, b_format)
        scales = self.a_scale.type, self.b_scale.type
        a_runs_along_k = (
            a_format == b_format == "e2m1"
            and all(scale.element_type.name == "f8E4M3FN" for scale in scales)
            and module_attribute(self, "ttg.target") == StringAttr("cuda:107")
        )
        _verify_scale_order(scales[0], "kThenMn" if a_runs_along_k else "mnThenK")
        _verify_scale_order(scales[1], "mnThenK")


_MMA = TCGen5MMAOp | TCGen5MMAScaledOp


def _unpacked(view: MemDescType, format: str, k_dim: int) -> Shape:
    """The shape in elements: a byte holds two of e2m1, along the contiguous dimension."""
    if format != "e2m1":
        return view.shape
    encoding = view.encoding
    axis = int(not encoding.is_transposed) if isinstance(encoding, NvmmaSharedEncoding) else k_dim
    return doubled(view.shape, axis)


def _scaled_type(operand: SSAValue, format: str) -> str:
    if is_float(memdesc_of(operand).element_type):
        return _operand_type(operand)
    return {"bf16": "bf16", "fp16": "f16"}.get(format, _NARROW_FLOAT)


def _verify_scaled_tmem_operand(
    a: MemDescType, encoding: TensorMemoryEncoding, a_format: str, b_format: str
) -> None:
    element = spell(a.element_type)
    if a_format == "e2m1":
        require(element == "i8", "e2m1 in tensor memory to be stored as i8")
        require(
            encoding.fp4_padded == (b_format in _FP8_FORMATS),
            "e2m1 in tensor memory to be fp4Padded just if 'b' has 8-bit floats",
        )
    else:
        require(
            element in ("f8E4M3FN", "f8E5M2") and a_format in _FP8_FORMATS,
            "'a' in tensor memory to be e2m1, or 8-bit floats as e4m3 or e5m2",
        )


def _verify_scale_order(scales: MemDescType, wanted: str) -> None:
    encoding = scales.encoding
    if not isinstance(encoding, TensorMemoryEncoding | TensorMemoryScalesEncoding):
        return
    rows, columns = encoding.cga.shape_per_cta(scales.tile_shape)
    order = encoding.block_rep_order if isinstance(encoding, TensorMemoryScalesEncoding) else None
    # The order shows only where blocks of 128x4 scales repeat in both dimensions.
    if (rows > 128 and columns > 4) or order == "kThenMn":
        require(order == wanted, f"a tensor_memory_scales_encoding with blockRepOrder = {wanted}")


class TCGen5CommitOp(TensorMemoryOp):
    """Arrives at `barrier` once the multiplications and copies started so far are done."""

    name = "ttng.tc_gen5_commit"
    barrier = operand_def(MemDescType)
    pred = opt_operand_def(i1)
    descs = var_operand_def(MemDescType)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = """
        $barrier (`,` $pred^)? (`descs` $descs^)? attr-dict
        `:` qualified(type($barrier)) (`,` qualified(type($descs))^)?
    """

    def verify_(self) -> None:
        require(len(self.descs) <= 4, f"at most 4 buffers, found {len(self.descs)}")
        verify_barrier_of_each_cta(self, self.barrier)
