"""MLIR's LLVM dialect, as far as Triton's lowerings emit it."""

from xdsl.dialects.llvm import (
    FastMathAttr as FastMathAttr,
    LLVMArrayType as LLVMArrayType,
    LLVMPointerType as LLVMPointerType,
    LLVMVoidType as LLVMVoidType,
)

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.llvm import attributes, forwarding_patterns, metadata
from tritonx.dialects.llvm.aggregates import (
    ExtractElementOp as ExtractElementOp,
    ExtractValueOp as ExtractValueOp,
    InsertElementOp as InsertElementOp,
    InsertValueOp as InsertValueOp,
    ShuffleVectorOp as ShuffleVectorOp,
)
from tritonx.dialects.llvm.arithmetic import (
    AddOp as AddOp,
    AndOp as AndOp,
    AShrOp as AShrOp,
    FAddOp as FAddOp,
    FCmpOp as FCmpOp,
    FDivOp as FDivOp,
    FMulOp as FMulOp,
    FNegOp as FNegOp,
    FreezeOp as FreezeOp,
    FRemOp as FRemOp,
    FSubOp as FSubOp,
    ICmpOp as ICmpOp,
    LShrOp as LShrOp,
    MulOp as MulOp,
    OrOp as OrOp,
    SDivOp as SDivOp,
    SelectOp as SelectOp,
    ShlOp as ShlOp,
    SRemOp as SRemOp,
    SubOp as SubOp,
    UDivOp as UDivOp,
    URemOp as URemOp,
    XOrOp as XOrOp,
)
from tritonx.dialects.llvm.branches import (
    BrOp as BrOp,
    CondBrOp as CondBrOp,
    SwitchOp as SwitchOp,
    UnreachableOp as UnreachableOp,
)
from tritonx.dialects.llvm.calls import (
    CallIntrinsicOp as CallIntrinsicOp,
    CallOp as CallOp,
    InlineAsmOp as InlineAsmOp,
)
from tritonx.dialects.llvm.casts import (
    AddrSpaceCastOp as AddrSpaceCastOp,
    BitcastOp as BitcastOp,
    FPExtOp as FPExtOp,
    FPToSIOp as FPToSIOp,
    FPToUIOp as FPToUIOp,
    FPTruncOp as FPTruncOp,
    IntToPtrOp as IntToPtrOp,
    PtrToAddrOp as PtrToAddrOp,
    PtrToIntOp as PtrToIntOp,
    SExtOp as SExtOp,
    SIToFPOp as SIToFPOp,
    TruncOp as TruncOp,
    UIToFPOp as UIToFPOp,
    ZExtOp as ZExtOp,
)
from tritonx.dialects.llvm.constants import (
    ConstantOp as ConstantOp,
    PoisonOp as PoisonOp,
    UndefOp as UndefOp,
    UniformOp as UniformOp,
    ZeroOp as ZeroOp,
)
from tritonx.dialects.llvm.intrinsics import INTRINSICS as INTRINSICS
from tritonx.dialects.llvm.memory import (
    AllocaOp as AllocaOp,
    AtomicCmpXchgOp as AtomicCmpXchgOp,
    AtomicRMWOp as AtomicRMWOp,
    FenceOp as FenceOp,
    GEPOp as GEPOp,
    LoadOp as LoadOp,
    StoreOp as StoreOp,
)
from tritonx.dialects.llvm.packing import pack_struct as pack_struct, unpack_struct as unpack_struct
from tritonx.dialects.llvm.symbols import (
    AddressOfOp as AddressOfOp,
    FuncOp as FuncOp,
    GlobalOp as GlobalOp,
    ReturnOp as ReturnOp,
)
from tritonx.dialects.llvm.types import (
    VOID as VOID,
    FunctionType as FunctionType,
    StructType as StructType,
    member_count as member_count,
    member_type as member_type,
    pointer_type as pointer_type,
)

DIALECT = collect_dialect(
    "llvm", globals(), vars(attributes), vars(metadata), metadata.WITH_ENTRIES, INTRINSICS
)

forwarding_patterns.RULES.attach()
