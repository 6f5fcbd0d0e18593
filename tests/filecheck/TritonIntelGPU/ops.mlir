// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt | filecheck %s

// Intel's ops keep their syntax, and DPAS operands may differ in kWidth.

// CHECK: #mma = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 16, warpsPerCTA = [1, 1], repCluster = [1, 1], A = [8, 16], B = [16, 16], C = [8, 16]}>
#mma = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 16, warpsPerCTA = [1, 1], repCluster = [1, 1], A = [8, 16], B = [16, 16], C = [8, 16]}>

// CHECK-NEXT: module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 16 : i32} {
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 16 : i32} {

  // CHECK-NEXT: tt.func @dpas(%arg0: !tt.ptr<f16>, %arg1: i32, %arg2: tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 2}>>, %arg3: tensor<8x16xf32, #mma>) {
  // CHECK-NEXT: %0 = ttig.2d_block_load %arg0, %arg1, %arg1, %arg1[%arg1, %arg1] {row_major, pad_nan} : <f16> -> tensor<8x16xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 1}>>
  // CHECK-NEXT: %1 = tt.dot %0, %arg2, %arg3 : tensor<8x16xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 1}>> * tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 2}>> -> tensor<8x16xf32, #mma>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @dpas(%arg0: !tt.ptr<f16>, %arg1: i32, %arg2: tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 2}>>, %arg3: tensor<8x16xf32, #mma>) {
    %0 = ttig.2d_block_load %arg0, %arg1, %arg1, %arg1[%arg1, %arg1] {row_major, pad_nan} : <f16> -> tensor<8x16xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 1}>>
    %1 = tt.dot %0, %arg2, %arg3 : tensor<8x16xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 1}>> * tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 2}>> -> tensor<8x16xf32, #mma>
    tt.return
  }

  // CHECK-NEXT: tt.func @memory(%arg0: !tt.tensordesc<1x16xf16>, %arg1: tensor<8x16x!tt.ptr<f16>>, %arg2: i32, %arg3: tensor<8xi32>) {
  // CHECK-NEXT: ttig.prefetch %arg1 {cache = 1 : i32, evict = 1 : i32, isVolatile = false} : tensor<8x16x!tt.ptr<f16>>
  // CHECK-NEXT: ttig.descriptor_prefetch %arg0[%arg2, %arg2] cacheModifier = ca : !tt.tensordesc<1x16xf16>
  // CHECK-NEXT: %0 = ttig.extract_desc %arg0[0] : <1x16xf16> -> i64
  // CHECK-NEXT: %1 = ttig.2d_block_load_from_ptr %arg1, %arg2 {column_major} {base_height = 8 : i32, base_width = 32 : i32} : (tensor<8x16x!tt.ptr<f16>>, i32) -> tensor<8x16xf16>
  // CHECK-NEXT: %2 = ttig.descriptor_gather %arg0[%arg3, %arg2] : (!tt.tensordesc<1x16xf16>, tensor<8xi32>, i32) -> tensor<8x16xf16>
  // CHECK-NEXT: ttig.descriptor_scatter %arg0[%arg3, %arg2], %2 : !tt.tensordesc<1x16xf16>, tensor<8xi32>, i32, tensor<8x16xf16>
  // CHECK-NEXT: %3 = ttig.alloc : <f16, 3>
  // CHECK-NEXT: %4 = ttig.sub_group_transpose %3, %1 : tensor<8x16xf16>
  // CHECK-NEXT: %5 = ttig.broadcast %4 : tensor<8x16xf16> -> tensor<8x32xf16>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @memory(%arg0: !tt.tensordesc<1x16xf16>, %arg1: tensor<8x16x!tt.ptr<f16>>, %arg2: i32, %arg3: tensor<8xi32>) {
    ttig.prefetch %arg1 {cache = 1 : i32, evict = 1 : i32, isVolatile = false} : tensor<8x16x!tt.ptr<f16>>
    ttig.descriptor_prefetch %arg0[%arg2, %arg2] cacheModifier = ca : !tt.tensordesc<1x16xf16>
    %0 = ttig.extract_desc %arg0[0] : <1x16xf16> -> i64
    %1 = ttig.2d_block_load_from_ptr %arg1, %arg2 {column_major} {base_height = 8 : i32, base_width = 32 : i32} : (tensor<8x16x!tt.ptr<f16>>, i32) -> tensor<8x16xf16>
    %2 = ttig.descriptor_gather %arg0[%arg3, %arg2] : (!tt.tensordesc<1x16xf16>, tensor<8xi32>, i32) -> tensor<8x16xf16>
    ttig.descriptor_scatter %arg0[%arg3, %arg2], %2 : !tt.tensordesc<1x16xf16>, tensor<8xi32>, i32, tensor<8x16xf16>
    %3 = ttig.alloc : <f16, 3>
    %4 = ttig.sub_group_transpose %3, %1 : tensor<8x16xf16>
    %5 = ttig.broadcast %4 : tensor<8x16xf16> -> tensor<8x32xf16>
    tt.return
  }

}
