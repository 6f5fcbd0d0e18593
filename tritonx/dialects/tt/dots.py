"""Matrix products."""

from math import prod

from xdsl.dialects.builtin import i8
from xdsl.ir import SSAValue
from xdsl.irdl import AttrSizedOperandSegments, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.tt.attributes import INPUT_PRECISION, SCALED_FORMAT
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.dot_layouts import verify_dot_layouts
from tritonx.dialects.tt.types import FLOAT, FLOAT_TENSOR, NUMBER_TENSOR
from tritonx.ir.constants import TRUE, bool_attr, int_attr
from tritonx.ir.definitions.constraints import BOOL, I32, Kind, require, tensor_of
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.types import Shape, bit_width, shape_of

_SCALED = tensor_of(Kind("a float or i8", lambda found: found == i8 or FLOAT.accepts(found)))
_SCALE_GROUP_SIZES = (16, 32)


def verify_product_shapes(a: Shape, b: Shape, c: Shape) -> None:
    """Checks that `a @ b` has the shape `c`, with or without a batch dimension."""
    require(len(a) in (2, 3) and len(a) == len(b) == len(c), "operands all of rank 2 or of rank 3")
    require(a[-1] == b[-2], f"as many rows in 'b' as columns in 'a', found {b[-2]} and {a[-1]}")
    require(a[:-2] == b[:-2] == c[:-2], "one batch size for all operands")
    require(c[-2:] == (a[-2], b[-1]), f"an accumulator of {a[-2]} rows and {b[-1]} columns")


class DotOp(TritonOp):
    """`d = a @ b + c`"""

    name = "tt.dot"
    a = operand_def(NUMBER_TENSOR)
    b = operand_def(NUMBER_TENSOR)
    c = operand_def(NUMBER_TENSOR)
    d = result_def()
    input_precision = prop_def(INPUT_PRECISION, INPUT_PRECISION["ieee"], prop_name="inputPrecision")
    max_num_imprecise_acc = prop_def(I32, int_attr(0), prop_name="maxNumImpreciseAcc")
    traits = traits_def(Pure(), SameType("c", "d"))
    assembly_format = (
        "$a `,` $b `,` $c (`,` `inputPrecision` `=` $inputPrecision^)? attr-dict"
        " `:` type($a) `*` type($b) `->` type($d)"
    )

    def __init__(
        self, a: SSAValue, b: SSAValue, c: SSAValue, *, input_precision: str = "ieee"
    ) -> None:
        self.assemble(a=a, b=b, c=c, input_precision=INPUT_PRECISION[input_precision])

    def verify_(self) -> None:
        a, b, c = self.a.type, self.b.type, self.c.type
        verify_product_shapes(shape_of(a), shape_of(b), shape_of(c))
        require(bit_width(a) == bit_width(b), "elements of the same width in 'a' and 'b'")
        verify_dot_layouts(a, b, c, uses_tf32=self.input_precision == INPUT_PRECISION["tf32"])


class DotScaledOp(TritonOp):
    """`d = (a * a_scale) @ (b * b_scale) + c`, with one scale for each group along K."""

    name = "tt.dot_scaled"
    a = operand_def(_SCALED)
    b = operand_def(_SCALED)
    c = operand_def(FLOAT_TENSOR)
    a_scale = opt_operand_def(_SCALED)
    b_scale = opt_operand_def(_SCALED)
    d = result_def()
    a_elem_type = prop_def(SCALED_FORMAT)
    b_elem_type = prop_def(SCALED_FORMAT)
    fast_math = prop_def(BOOL, prop_name="fastMath")
    lhs_k_pack = prop_def(BOOL, TRUE)
    rhs_k_pack = prop_def(BOOL, TRUE)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Pure(), SameType("c", "d"))
    assembly_format = (
        "$a (`scale` $a_scale^)? `,` $b (`scale` $b_scale^)? `,` $c"
        " `lhs` `=` $a_elem_type `rhs` `=` $b_elem_type attr-dict"
        " `:` type($a) (`,` type($a_scale)^)? `*` type($b) (`,` type($b_scale)^)? `->` type($d)"
    )

    def __init__(
        self,
        a: SSAValue,
        b: SSAValue,
        c: SSAValue,
        a_elem_type: str,
        b_elem_type: str,
        *,
        a_scale: SSAValue | None = None,
        b_scale: SSAValue | None = None,
        fast_math: bool = False,
    ) -> None:
        self.assemble(
            a=a,
            b=b,
            c=c,
            a_scale=a_scale,
            b_scale=b_scale,
            a_elem_type=SCALED_FORMAT[a_elem_type],
            b_elem_type=SCALED_FORMAT[b_elem_type],
            fast_math=bool_attr(fast_math),
        )

    def verify_(self) -> None:
        a, b, c = ([*shape_of(operand.type)] for operand in (self.a, self.b, self.c))
        require(min(len(a), len(b)) >= 2, "operands of rank 2 or 3")
        # A byte holds two 4-bit floats, which are neighbours along K unless stated otherwise.
        if SCALED_FORMAT.word(self.a_elem_type) == "e2m1":
            a[-1 if self.lhs_k_pack == TRUE else -2] *= 2
        if SCALED_FORMAT.word(self.b_elem_type) == "e2m1":
            b[-2 if self.rhs_k_pack == TRUE else -1] *= 2
        verify_product_shapes(tuple(a), tuple(b), tuple(c))
        self._verify_scales(len(c), c[-2], c[-1], a[-1])

    def _verify_scales(self, rank: int, m: int, n: int, k: int) -> None:
        group_counts: set[int] = set()
        for name, scale, rows in (("a_scale", self.a_scale, m), ("b_scale", self.b_scale, n)):
            if scale is not None:
                shape = shape_of(scale.type)
                require(len(shape) == rank and shape[-2] == rows, f"{rows} rows in '{name}'")
                require(
                    prod(shape) == 1 or any(shape[-1] * size == k for size in _SCALE_GROUP_SIZES),
                    f"one scale in '{name}' for every 16 or 32 of the {k} elements along K",
                )
                group_counts.add(shape[-1])
        require(len(group_counts) <= 1, "as many scales along K in 'a_scale' as in 'b_scale'")
