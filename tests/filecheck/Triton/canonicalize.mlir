// RUN: tritonx-opt %s -canonicalize | filecheck %s

// CHECK-LABEL: @views_of_constants
// CHECK-NEXT: %cst = arith.constant dense<7> : tensor<4x2xi32>
// CHECK-NEXT: %cst_0 = arith.constant dense<{{\[\[}}1, 2], [3, 4]]> : tensor<2x2xi32>
// CHECK-NEXT: %cst_1 = arith.constant dense<3> : tensor<1xi32>
// CHECK-NEXT: %cst_2 = arith.constant -0.000000e+00 : f16
// CHECK-NEXT: tt.return %cst, %cst_0, %cst_1, %cst_2 : tensor<4x2xi32>, tensor<2x2xi32>, tensor<1xi32>, f16
tt.func @views_of_constants() -> (tensor<4x2xi32>, tensor<2x2xi32>, tensor<1xi32>, f16) {
  %seven = arith.constant 7 : i32
  %0 = tt.splat %seven : i32 -> tensor<4xi32>
  %1 = tt.expand_dims %0 {axis = 0 : i32} : tensor<4xi32> -> tensor<1x4xi32>
  %2 = tt.broadcast %1 : tensor<1x4xi32> -> tensor<2x4xi32>
  %3 = tt.trans %2 {order = array<i32: 1, 0>} : tensor<2x4xi32> -> tensor<4x2xi32>
  %list = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %4 = tt.reshape %list : tensor<4xi32> -> tensor<2x2xi32>
  %5 = tt.make_range {start = 3 : i32, end = 4 : i32} : tensor<1xi32>
  %zero = arith.constant -0.0 : f32
  %6 = tt.fp_to_fp %zero, rounding = rtne : f32 -> f16
  tt.return %3, %4, %5, %6 : tensor<4x2xi32>, tensor<2x2xi32>, tensor<1xi32>, f16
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

// CHECK-LABEL: @constant_masks
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %0 = tt.load %arg0 {isVolatile = true} : !tt.ptr<f32>
// CHECK-NEXT: %1 = tt.load %arg0, %false : !tt.ptr<f32>
// CHECK-NEXT: tt.store %arg0, %arg1 {ignore_cta} : !tt.ptr<f32>
// CHECK-NEXT: tt.return %0, %arg1, %1 : f32, f32, f32
tt.func @constant_masks(%p: !tt.ptr<f32>, %x: f32) -> (f32, f32, f32) {
  %true = arith.constant true
  %false = arith.constant false
  %0 = tt.load %p, %true, %x {isVolatile = true} : !tt.ptr<f32>
  %1 = tt.load %p, %false, %x : !tt.ptr<f32>
  %2 = tt.load %p, %false : !tt.ptr<f32>
  tt.store %p, %x, %true {ignore_cta} : !tt.ptr<f32>
  tt.store %p, %x, %false : !tt.ptr<f32>
  tt.atomic_store release, gpu, %p, %x, %false : !tt.ptr<f32>
  tt.return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @pointers_through_integers
// CHECK-NEXT: %c3_i64 = arith.constant 3 : i64
// CHECK-NEXT: %c12_i64 = arith.constant 12 : i64
// CHECK-NEXT: %0 = tt.ptr_to_int %arg0 : !tt.ptr<f32> -> i64
// CHECK-NEXT: %1 = arith.addi %0, %c12_i64 : i64
// CHECK-NEXT: %2 = tt.addptr %arg0, %c3_i64 : !tt.ptr<f32>, i64
// CHECK-NEXT: %3 = tt.int_to_ptr %1 : i64 -> !tt.ptr<i64>
// CHECK-NEXT: %4 = tt.bitcast %arg0 : !tt.ptr<f32> -> !tt.ptr<i8>
// CHECK-NEXT: tt.return %2, %3, %4 : !tt.ptr<f32>, !tt.ptr<i64>, !tt.ptr<i8>
tt.func @pointers_through_integers(%p: !tt.ptr<f32>) -> (!tt.ptr<f32>, !tt.ptr<i64>, !tt.ptr<i8>) {
  %zero = arith.constant 0 : i32
  %twelve = arith.constant 12 : i64
  %0 = tt.addptr %p, %zero : !tt.ptr<f32>, i32
  %1 = tt.ptr_to_int %0 : !tt.ptr<f32> -> i64
  %2 = arith.addi %1, %twelve : i64
  %whole = tt.int_to_ptr %2 : i64 -> !tt.ptr<f32>
  %part = tt.int_to_ptr %2 : i64 -> !tt.ptr<i64>
  %cast = tt.int_to_ptr %1 : i64 -> !tt.ptr<i8>
  tt.return %whole, %part, %cast : !tt.ptr<f32>, !tt.ptr<i64>, !tt.ptr<i8>
}
