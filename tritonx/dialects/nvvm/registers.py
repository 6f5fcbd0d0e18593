"""Reads of PTX's special registers, `nvvm.read.ptx.sreg.*`."""

from xdsl.dialects.builtin import i32, i64
from xdsl.irdl import opt_prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.families import define_ops
from tritonx.dialects.llvm.attributes import ConstantRangeAttr
from tritonx.ir.definitions.operations import Op


class _Fixed(Op):
    res = result_def(i32)
    range = opt_prop_def(ConstantRangeAttr)
    traits = traits_def(Pure())
    assembly_format = "(`range` $range^)? attr-dict `:` type($res)"


class _Timer(Op):
    """Each read may give another value."""

    res = result_def(i32)
    assembly_format = "attr-dict `:` type($res)"


class _WideTimer(_Timer):
    res = result_def(i64)


_PER_AXIS = "tid ntid ctaid nctaid clusterid nclusterid cluster.ctaid cluster.nctaid"
_FAMILIES = {
    _Fixed: [
        *(f"{register}.{axis}" for register in _PER_AXIS.split() for axis in "xyz"),
        *(f"lanemask.{lanes}" for lanes in ("eq", "le", "lt", "ge", "gt")),
        *("laneid", "warpsize", "warpid", "nwarpid", "smid", "nsmid", "gridid"),
        *("cluster.ctarank", "cluster.nctarank"),
    ],
    _Timer: ["clock", "globaltimer.lo"],
    _WideTimer: ["clock64", "globaltimer"],
}

REGISTERS = define_ops("nvvm.read.ptx.sreg.", _FAMILIES)
