// RUN: tritonx-opt %s -canonicalize | filecheck %s

// Mirrors: Triton/canonicalize.mlir @fold_broadcast_constant_pattern @fold_transpose_constant
// CHECK-LABEL: @views_of_constants
// CHECK-NEXT: %cst = arith.constant dense<7> : tensor<4x2xi32>
// CHECK-NEXT: %cst_0 = arith.constant dense<{{\[\[}}1, 2], [3, 4]]> : tensor<2x2xi32>
// CHECK-NEXT: tt.return %cst, %cst_0 : tensor<4x2xi32>, tensor<2x2xi32>
tt.func @views_of_constants() -> (tensor<4x2xi32>, tensor<2x2xi32>) {
  %seven = arith.constant 7 : i32
  %0 = tt.splat %seven : i32 -> tensor<4xi32>
  %1 = tt.expand_dims %0 {axis = 0 : i32} : tensor<4xi32> -> tensor<1x4xi32>
  %2 = tt.broadcast %1 : tensor<1x4xi32> -> tensor<2x4xi32>
  %3 = tt.trans %2 {order = array<i32: 1, 0>} : tensor<2x4xi32> -> tensor<4x2xi32>
  %list = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %4 = tt.reshape %list : tensor<4xi32> -> tensor<2x2xi32>
  tt.return %3, %4 : tensor<4x2xi32>, tensor<2x2xi32>
}

// Mirrors: Triton/canonicalize.mlir @make_range
// CHECK-LABEL: @range_of_one_element
// CHECK-DAG: %[[ONE:.*]] = arith.constant dense<3> : tensor<1xi32>
// CHECK-DAG: %[[ROW:.*]] = arith.constant dense<3> : tensor<1x8xi32>
// CHECK-NEXT: tt.return %[[ONE]], %[[ROW]]
tt.func @range_of_one_element() -> (tensor<1xi32>, tensor<1x8xi32>) {
  %one = tt.make_range {start = 3 : i32, end = 4 : i32} : tensor<1xi32>
  %corner = tt.expand_dims %one {axis = 0 : i32} : tensor<1xi32> -> tensor<1x1xi32>
  %row = tt.broadcast %corner : tensor<1x1xi32> -> tensor<1x8xi32>
  tt.return %one, %row : tensor<1xi32>, tensor<1x8xi32>
}

// CHECK-LABEL: @views_of_a_splat
// CHECK-NEXT: %0 = tt.splat %arg0 : f32 -> tensor<4x8xf32>
// CHECK-NEXT: tt.return %0 : tensor<4x8xf32>
tt.func @views_of_a_splat(%x: f32) -> tensor<4x8xf32> {
  %0 = tt.splat %x : f32 -> tensor<2x4xf32>
  %1 = tt.reshape %0 : tensor<2x4xf32> -> tensor<8xf32>
  %2 = tt.expand_dims %1 {axis = 0 : i32} : tensor<8xf32> -> tensor<1x8xf32>
  %3 = tt.broadcast %2 : tensor<1x8xf32> -> tensor<4x8xf32>
  tt.return %3 : tensor<4x8xf32>
}

// CHECK-LABEL: @broadcasts_merge_across_expand_dims
// CHECK-NEXT: %0 = tt.expand_dims %arg0 {axis = 0 : i32} : tensor<1xf32> -> tensor<1x1xf32>
// CHECK-NEXT: %1 = tt.broadcast %0 : tensor<1x1xf32> -> tensor<4x8xf32>
// CHECK-NEXT: tt.return %1 : tensor<4x8xf32>
tt.func @broadcasts_merge_across_expand_dims(%x: tensor<1xf32>) -> tensor<4x8xf32> {
  %0 = tt.broadcast %x : tensor<1xf32> -> tensor<8xf32>
  %1 = tt.expand_dims %0 {axis = 0 : i32} : tensor<8xf32> -> tensor<1x8xf32>
  %2 = tt.broadcast %1 : tensor<1x8xf32> -> tensor<4x8xf32>
  tt.return %2 : tensor<4x8xf32>
}

// With layouts the operand is a slice, and the new ops get the slice's parent.
// Mirrors: Triton/canonicalize.mlir @fn
// CHECK-LABEL: @expand_dims_of_a_broadcast_slice
// CHECK-NEXT: %0 = tt.expand_dims %arg0 {{.*}} -> tensor<1x1xi32, #blocked>
// CHECK-NEXT: %1 = tt.broadcast %0 : {{.*}} -> tensor<1x64xi32, #blocked>
// CHECK-NEXT: tt.return %1
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 2], order = [1, 0]}>
#along = #ttg.slice<{dim = 0, parent = #rows}>
module attributes {"ttg.num-warps" = 2 : i32} {
  tt.func @expand_dims_of_a_broadcast_slice(%x: tensor<1xi32, #along>) -> tensor<1x64xi32, #rows> {
    %0 = tt.broadcast %x : tensor<1xi32, #along> -> tensor<64xi32, #along>
    %1 = tt.expand_dims %0 {axis = 0 : i32} : tensor<64xi32, #along> -> tensor<1x64xi32, #rows>
    tt.return %1 : tensor<1x64xi32, #rows>
  }
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: %0 = tt.reshape %arg0 allow_reorder : tensor<8xf32> -> tensor<2x4xf32>
// CHECK-NEXT: %1 = tt.reshape %arg0 allow_reorder : tensor<8xf32> -> tensor<4x2xf32>
// CHECK-NEXT: %2 = tt.reshape %0 efficient_layout : tensor<2x4xf32> -> tensor<8xf32>
// CHECK-NEXT: tt.return %arg0, %1, %2 : tensor<8xf32>, tensor<4x2xf32>, tensor<8xf32>
tt.func @reshapes(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<4x2xf32>, tensor<8xf32>) {
  %0 = tt.expand_dims %x {axis = 0 : i32} : tensor<8xf32> -> tensor<1x8xf32>
  %1 = tt.reshape %0 : tensor<1x8xf32> -> tensor<8xf32>
  %2 = tt.reshape %x allow_reorder : tensor<8xf32> -> tensor<2x4xf32>
  %3 = tt.reshape %2 : tensor<2x4xf32> -> tensor<4x2xf32>
  %4 = tt.reshape %2 efficient_layout : tensor<2x4xf32> -> tensor<8xf32>
  tt.return %1, %3, %4 : tensor<8xf32>, tensor<4x2xf32>, tensor<8xf32>
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: %0 = tt.trans %arg0 {order = array<i32: 2, 1, 0>} : tensor<2x4x8xf32> -> tensor<8x4x2xf32>
// CHECK-NEXT: tt.return %0, %arg0 : tensor<8x4x2xf32>, tensor<2x4x8xf32>
tt.func @transposes(%x: tensor<2x4x8xf32>) -> (tensor<8x4x2xf32>, tensor<2x4x8xf32>) {
  %0 = tt.trans %x {order = array<i32: 1, 2, 0>} : tensor<2x4x8xf32> -> tensor<4x8x2xf32>
  %1 = tt.trans %0 {order = array<i32: 1, 0, 2>} : tensor<4x8x2xf32> -> tensor<8x4x2xf32>
  %2 = tt.trans %0 {order = array<i32: 2, 0, 1>} : tensor<4x8x2xf32> -> tensor<2x4x8xf32>
  tt.return %1, %2 : tensor<8x4x2xf32>, tensor<2x4x8xf32>
}

// CHECK-LABEL: @join_and_split
// CHECK-NEXT: %outLHS, %outRHS = tt.split %arg0 : tensor<4x2xf32> -> tensor<4xf32>
// CHECK-NEXT: %0 = tt.join %outRHS, %outLHS : tensor<4xf32> -> tensor<4x2xf32>
// CHECK-NEXT: tt.return %arg0, %0, %outRHS : tensor<4x2xf32>, tensor<4x2xf32>, tensor<4xf32>
tt.func @join_and_split(%x: tensor<4x2xf32>) -> (tensor<4x2xf32>, tensor<4x2xf32>, tensor<4xf32>) {
  %a, %b = tt.split %x : tensor<4x2xf32> -> tensor<4xf32>
  %same = tt.join %a, %b : tensor<4xf32> -> tensor<4x2xf32>
  %swapped = tt.join %b, %a : tensor<4xf32> -> tensor<4x2xf32>
  %c, %d = tt.split %swapped : tensor<4x2xf32> -> tensor<4xf32>
  tt.return %same, %swapped, %c : tensor<4x2xf32>, tensor<4x2xf32>, tensor<4xf32>
}

// Mirrors: Triton/canonicalize.mlir @fp_to_fp_pos_zero_fold @fp_to_fp_pos_zero_fold_scalar
// CHECK-LABEL: @cast_of_zero
// CHECK-DAG: %[[SCALAR:.*]] = arith.constant 0.000000e+00 : f8E5M2
// CHECK-DAG: %[[TENSOR:.*]] = arith.constant dense<0.000000e+00> : tensor<8xf8E5M2>
// CHECK-NEXT: tt.return %[[SCALAR]], %[[TENSOR]]
tt.func @cast_of_zero() -> (f8E5M2, tensor<8xf8E5M2>) {
  %zero = arith.constant 0.0 : f16
  %zeros = arith.constant dense<0.0> : tensor<8xf16>
  %0 = tt.fp_to_fp %zero, rounding = rtz : f16 -> f8E5M2
  %1 = tt.fp_to_fp %zeros, rounding = rtz : tensor<8xf16> -> tensor<8xf8E5M2>
  tt.return %0, %1 : f8E5M2, tensor<8xf8E5M2>
}

// The sign is kept where the type has two zeros.
// Mirrors: Triton/canonicalize.mlir @fp_to_fp_neg_zero_fold
// CHECK-LABEL: @cast_of_negative_zero
// CHECK-DAG: %[[SIGNED:.*]] = arith.constant dense<-0.000000e+00> : tensor<8xf8E5M2>
// CHECK-DAG: %[[UNSIGNED:.*]] = arith.constant dense<0.000000e+00> : tensor<8xf8E5M2FNUZ>
// CHECK-NEXT: tt.return %[[SIGNED]], %[[UNSIGNED]]
tt.func @cast_of_negative_zero() -> (tensor<8xf8E5M2>, tensor<8xf8E5M2FNUZ>) {
  %zeros = arith.constant dense<-0.0> : tensor<8xf16>
  %0 = tt.fp_to_fp %zeros, rounding = rtz : tensor<8xf16> -> tensor<8xf8E5M2>
  %1 = tt.fp_to_fp %zeros, rounding = rtz : tensor<8xf16> -> tensor<8xf8E5M2FNUZ>
  tt.return %0, %1 : tensor<8xf8E5M2>, tensor<8xf8E5M2FNUZ>
}

// Mirrors: Triton/canonicalize.mlir @fold_fp_to_fp_non_zero_nofold @fold_fp_to_fp_non_constant_nofold
// CHECK-LABEL: @only_the_cast_of_zero_folds
// CHECK: %0 = tt.fp_to_fp %arg0
// CHECK-NEXT: %1 = tt.fp_to_fp %cst
// CHECK-NEXT: tt.return %0, %1, %cst
tt.func @only_the_cast_of_zero_folds(%x: tensor<8xf16>) -> (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %twos = arith.constant dense<2.0> : tensor<8xf16>
  %zeros = arith.constant dense<0.0> : tensor<8xf16>
  %0 = tt.fp_to_fp %x : tensor<8xf16> -> tensor<8xf32>
  %1 = tt.fp_to_fp %twos : tensor<8xf16> -> tensor<8xf32>
  %2 = tt.fp_to_fp %zeros : tensor<8xf16> -> tensor<8xf32>
  tt.return %0, %1, %2 : tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}
