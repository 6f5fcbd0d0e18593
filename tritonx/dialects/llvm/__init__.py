"""MLIR's LLVM dialect, as far as Triton's lowerings emit it."""

from xdsl.dialects.llvm import FastMathAttr, LLVMArrayType, LLVMPointerType, LLVMVoidType

from tritonx.dialects.llvm import attributes
from tritonx.dialects.llvm.aggregates import (
    ExtractElementOp,
    ExtractValueOp,
    InsertElementOp,
    InsertValueOp,
    ShuffleVectorOp,
)
from tritonx.dialects.llvm.arithmetic import (
    AddOp,
    AndOp,
    AShrOp,
    FAddOp,
    FCmpOp,
    FDivOp,
    FMulOp,
    FNegOp,
    FreezeOp,
    FRemOp,
    FSubOp,
    ICmpOp,
    LShrOp,
    MulOp,
    OrOp,
    SDivOp,
    SelectOp,
    ShlOp,
    SRemOp,
    SubOp,
    UDivOp,
    URemOp,
    XOrOp,
)
from tritonx.dialects.llvm.branches import BrOp, CondBrOp, SwitchOp, UnreachableOp
from tritonx.dialects.llvm.calls import CallIntrinsicOp, CallOp, InlineAsmOp
from tritonx.dialects.llvm.casts import (
    AddrSpaceCastOp,
    BitcastOp,
    FPExtOp,
    FPToSIOp,
    FPToUIOp,
    FPTruncOp,
    IntToPtrOp,
    PtrToAddrOp,
    PtrToIntOp,
    SExtOp,
    SIToFPOp,
    TruncOp,
    UIToFPOp,
    ZExtOp,
)
from tritonx.dialects.llvm.constants import ConstantOp, PoisonOp, UndefOp, UniformOp, ZeroOp
from tritonx.dialects.llvm.intrinsics import INTRINSICS
from tritonx.dialects.llvm.memory import (
    AllocaOp,
    AtomicCmpXchgOp,
    AtomicRMWOp,
    FenceOp,
    GEPOp,
    LoadOp,
    StoreOp,
)
from tritonx.dialects.llvm.packing import pack_struct, unpack_struct
from tritonx.dialects.llvm.symbols import AddressOfOp, FuncOp, GlobalOp, ReturnOp
from tritonx.dialects.llvm.types import (
    VOID,
    FunctionType,
    StructType,
    member_count,
    member_type,
    pointer_type,
)
from tritonx.ir.operations import collect_dialect

DIALECT = collect_dialect("llvm", globals(), vars(attributes), INTRINSICS)
