// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | filecheck %s --check-prefix=GENERIC

// Encodings get Triton's aliases, numbered by first use; those never used are dropped.
// CHECK:      #blocked = #ttg.blocked<{sizePerThread = [2],
// CHECK-NEXT: #blocked1 = #ttg.blocked<{sizePerThread = [1],
// CHECK-NEXT: module
#unused = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#narrow = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#wide = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  // CHECK: @encodings(%arg0: tensor<256xf32, #blocked>, %arg1: tensor<256xf32, #blocked1>)
  tt.func @encodings(%a: tensor<256xf32, #wide>, %b: tensor<256xf32, #narrow>) {
    tt.return
  }

  // A region is numbered before those inside it, and sibling regions reuse names.
  // CHECK-LABEL: @names
  // CHECK-NEXT:    %cst = arith.constant
  // CHECK-NEXT:    %cst_0 = arith.constant
  // CHECK-NEXT:    %0 = scf.if %arg0
  // CHECK-NEXT:      %2 = arith.addf %cst, %cst_0
  // CHECK:           %2 = arith.mulf %cst, %cst_0
  // CHECK:         %1 = arith.negf %0
  // GENERIC:      "tt.func"() <{function_type = (i1) -> f32, sym_name = "names"}> ({
  // GENERIC-NEXT: ^bb0(%arg0: i1):
  // GENERIC-NEXT:   %0 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32
  tt.func @names(%flag: i1) -> f32 {
    %one = arith.constant 1.0 : f32
    %two = arith.constant 2.0 : f32
    %chosen = scf.if %flag -> f32 {
      %sum = arith.addf %one, %two : f32
      scf.yield %sum : f32
    } else {
      %product = arith.mulf %one, %two : f32
      scf.yield %product : f32
    }
    %negated = arith.negf %chosen : f32
    tt.return %negated : f32
  }
}
