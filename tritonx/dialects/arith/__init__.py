"""MLIR's `arith` dialect, on scalars and on tensors with encodings."""

from tritonx.dialects.arith import cast_patterns, choice_patterns, float_patterns, integer_patterns
from tritonx.dialects.arith.casts import (
    BitcastOp as BitcastOp,
    ConvertFOp as ConvertFOp,
    ExtFOp as ExtFOp,
    ExtSIOp as ExtSIOp,
    ExtUIOp as ExtUIOp,
    FPToSIOp as FPToSIOp,
    FPToUIOp as FPToUIOp,
    IndexCastOp as IndexCastOp,
    IndexCastUIOp as IndexCastUIOp,
    SIToFPOp as SIToFPOp,
    TruncFOp as TruncFOp,
    TruncIOp as TruncIOp,
    UIToFPOp as UIToFPOp,
)
from tritonx.dialects.arith.choices import CmpFOp as CmpFOp, CmpIOp as CmpIOp, SelectOp as SelectOp
from tritonx.dialects.arith.constant import ConstantOp as ConstantOp, MaterializeConstant
from tritonx.dialects.arith.flags import FastMathAttr as FastMathAttr, OverflowAttr as OverflowAttr
from tritonx.dialects.arith.floats import (
    AddFOp as AddFOp,
    DivFOp as DivFOp,
    FlushDenormalsOp as FlushDenormalsOp,
    MaximumFOp as MaximumFOp,
    MaxNumFOp as MaxNumFOp,
    MinimumFOp as MinimumFOp,
    MinNumFOp as MinNumFOp,
    MulFOp as MulFOp,
    NegFOp as NegFOp,
    RemFOp as RemFOp,
    SubFOp as SubFOp,
)
from tritonx.dialects.arith.integers import (
    AddIOp as AddIOp,
    AddUIExtendedOp as AddUIExtendedOp,
    AndIOp as AndIOp,
    CeilDivSIOp as CeilDivSIOp,
    CeilDivUIOp as CeilDivUIOp,
    DivSIOp as DivSIOp,
    DivUIOp as DivUIOp,
    FloorDivSIOp as FloorDivSIOp,
    MaxSIOp as MaxSIOp,
    MaxUIOp as MaxUIOp,
    MinSIOp as MinSIOp,
    MinUIOp as MinUIOp,
    MulIOp as MulIOp,
    MulSIExtendedOp as MulSIExtendedOp,
    MulUIExtendedOp as MulUIExtendedOp,
    OrIOp as OrIOp,
    RemSIOp as RemSIOp,
    RemUIOp as RemUIOp,
    ShLIOp as ShLIOp,
    ShRSIOp as ShRSIOp,
    ShRUIOp as ShRUIOp,
    SubIOp as SubIOp,
    SubUIExtendedOp as SubUIExtendedOp,
    XOrIOp as XOrIOp,
)
from tritonx.dialects.context import collect_dialect

DIALECT = collect_dialect("arith", globals(), interfaces=[MaterializeConstant()])

integer_patterns.RULES.attach()
float_patterns.RULES.attach()
choice_patterns.RULES.attach()
cast_patterns.RULES.attach()
