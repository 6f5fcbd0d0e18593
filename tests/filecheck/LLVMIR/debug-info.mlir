// RUN: tritonx-opt %s -split-input-file -verify-diagnostics -mlir-print-debuginfo | filecheck %s

// A dump defines debug information below the module, among the locations that use it.
// CHECK: #di_file = #llvm.di_file<"k.py" in "/src">
// CHECK: #di_subroutine_type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #di_null_type, #di_basic_type>
// CHECK: #di_subprogram = #llvm.di_subprogram<id = distinct[1]<>, name = "f", file = #di_file, type = #di_subroutine_type>
// CHECK: loc(fused<#di_subprogram>[
llvm.func @f() {
  llvm.return loc(#inside)
}
#file = #llvm.di_file<"k.py" in "/src">
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32>
#type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #llvm.di_null_type, #int>
#f = #llvm.di_subprogram<id = distinct[1]<>, name = "f", file = #file, type = #type>
#inside = loc(fused<#f>["k.py":2:5])

// -----

module {} loc(#inside)
// expected-error @below {{nest at most}}
#block = #llvm.di_lexical_block_file<scope = #block>
#inside = loc(fused<#block>["k.py":2:5])
