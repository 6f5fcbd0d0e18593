"""Ops that exist only while Triton pipelines a loop."""

from xdsl.dialects.builtin import i1
from xdsl.irdl import prop_def, region_def, result_def, traits_def, var_result_def
from xdsl.traits import IsTerminator, Pure

from tritonx.dialects.checks import INTEGER_OR_INDEX
from tritonx.dialects.ttg.base import GpuOp
from tritonx.ir.definitions.constraints import I32, require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.definitions.traits import SameType


class PredicateStageOp(GpuOp):
    """Whether a stage of the pipeline has work in this iteration."""

    name = "ttg.predicate_stage"
    iv = operand_def(INTEGER_OR_INDEX)
    ub = operand_def()
    step = operand_def()
    result = result_def(i1)
    max_stage = prop_def(I32, prop_name="maxStage")
    stage = prop_def(I32)
    traits = traits_def(SameType("iv", "ub", "step"), Pure())
    assembly_format = """
        $iv `,` $ub `,` $step `maxStage` $max_stage `stage` $stage attr-dict
        `:` type($iv) `->` type($result)
    """


class MaskOp(GpuOp):
    """Holds ops that are yet to be predicated on `pred`."""

    name = "ttg.mask"
    pred = operand_def(i1)
    result = var_result_def()
    region = region_def("single_block")


class MaskReturnOp(GpuOp):
    name = "ttg.mask.return"
    result = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "$result attr-dict `:` type($result)"

    def verify_(self) -> None:
        require(isinstance(self.parent_op(), MaskOp), "to end the region of a ttg.mask")
