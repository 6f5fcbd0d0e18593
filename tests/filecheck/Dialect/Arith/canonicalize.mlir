// RUN: tritonx-opt %s -canonicalize | filecheck %s

// CHECK-LABEL: @integers_wrap_and_truncate
// CHECK-DAG: %c-128_i8 = arith.constant -128
// CHECK-DAG: %c-3_i8 = arith.constant -3
// CHECK-DAG: %c124_i8 = arith.constant 124
// CHECK: tt.return %c-128_i8, %c-3_i8, %c124_i8
tt.func @integers_wrap_and_truncate() -> (i8, i8, i8) {
  %two = arith.constant 2 : i8
  %big = arith.constant 126 : i8
  %negative = arith.constant -7 : i8
  %0 = arith.addi %big, %two : i8
  %1 = arith.divsi %negative, %two : i8
  %2 = arith.divui %negative, %two : i8
  tt.return %0, %1, %2 : i8, i8, i8
}

// CHECK-LABEL: @undefined_results_stay
// CHECK: arith.remsi
// CHECK-NEXT: arith.shli
// CHECK-NEXT: arith.fptosi
// CHECK-NEXT: math.log
// CHECK-NEXT: tt.return {{.*}}, %c-300_i16 :
tt.func @undefined_results_stay() -> (i8, i8, i8, f32, i16) {
  %zero = arith.constant 0 : i8
  %nine = arith.constant 9 : i8
  %far = arith.constant -300.0 : f32
  %0 = arith.remsi %nine, %zero : i8
  %1 = arith.shli %nine, %nine : i8
  %2 = arith.fptosi %far : f32 to i8
  %3 = math.log %far : f32
  %fits = arith.fptosi %far : f32 to i16
  tt.return %0, %1, %2, %3, %fits : i8, i8, i8, f32, i16
}

// 2^60 + 2^36 + 1 is just above a tie; by way of a double it would round down.
// CHECK-LABEL: @rounds_once
// CHECK-NEXT: arith.constant 1.15292164E+18 : f32
tt.func @rounds_once() -> f32 {
  %big = arith.constant 1152921573326323713 : i64
  %0 = arith.sitofp %big : i64 to f32
  tt.return %0 : f32
}

// Adding +0.0 changes -0.0, and 0.1 is not exact in f16.
// CHECK-LABEL: @only_exact_float_folds
// CHECK: %[[SUM:.*]] = arith.addf %arg0
// CHECK: %[[NARROW:.*]] = arith.truncf
// CHECK: tt.return %[[SUM]], %arg0, %[[NARROW]]
tt.func @only_exact_float_folds(%x: f32) -> (f32, f32, f16) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %tenth = arith.constant 0.1 : f32
  %0 = arith.addf %plus, %x : f32
  %1 = arith.addf %minus, %x : f32
  %2 = arith.truncf %tenth : f32 to f16
  tt.return %0, %1, %2 : f32, f32, f16
}

// CHECK-LABEL: @splats_stay_small
// CHECK-NEXT: arith.constant dense<3.000000e+00> : tensor<1024x1024xf32>
// CHECK-NEXT: tt.return
tt.func @splats_stay_small() -> tensor<1024x1024xf32> {
  %nine = arith.constant dense<9.0> : tensor<1024x1024xf32>
  %0 = math.sqrt %nine : tensor<1024x1024xf32>
  tt.return %0 : tensor<1024x1024xf32>
}

// CHECK-LABEL: @offsets_join
// CHECK: %0 = arith.subi %c8_i32, %arg0
// CHECK-NEXT: tt.return %0
tt.func @offsets_join(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %ten = arith.constant 10 : i32
  %0 = arith.addi %two, %x : i32
  %1 = arith.subi %ten, %0 : i32
  tt.return %1 : i32
}

// The promise was about the wider value; the narrow one may well be negative.
// CHECK-LABEL: @flag_does_not_move
// CHECK-NEXT: arith.extui %arg0 : i8 to i32
tt.func @flag_does_not_move(%x: i8) -> i32 {
  %0 = arith.extui %x : i8 to i16
  %1 = arith.extui %0 nneg : i16 to i32
  tt.return %1 : i32
}

// CHECK-LABEL: @choices
// CHECK: arith.maxsi %arg0, %arg1
// CHECK: arith.cmpi sle, %arg0, %c2_i32
tt.func @choices(%a: i32, %b: i32) -> (i32, i1) {
  %bound = arith.constant 2.5 : f32
  %less = arith.cmpi slt, %a, %b : i32
  %0 = arith.select %less, %b, %a : i32
  %f = arith.sitofp %a : i32 to f32
  %1 = arith.cmpf olt, %f, %bound : f32
  tt.return %0, %1 : i32, i1
}

module attributes {ttg.target = "cuda:90"} {
  // CHECK-LABEL: @reciprocal_on_nvidia
  // CHECK: %[[ONE_THIRD:.*]] = tt.approx_divf %{{.*}} : f32
  // CHECK-NEXT: %[[FACTOR:.*]] = tt.splat %[[ONE_THIRD]]
  // CHECK-NEXT: %[[SCALED:.*]] = arith.mulf %arg0, %[[FACTOR]]
  // CHECK-NEXT: arith.divf %[[SCALED]]
  tt.func @reciprocal_on_nvidia(%x: tensor<4xf32>) -> tensor<4xf32> {
    %three = arith.constant dense<3.0> : tensor<4xf32>
    %too_large = arith.constant dense<3.0e38> : tensor<4xf32>
    %0 = arith.divf %x, %three : tensor<4xf32>
    %1 = arith.divf %0, %too_large : tensor<4xf32>
    tt.return %1 : tensor<4xf32>
  }
}

module attributes {ttg.target = "hip:gfx942"} {
  // The division of two constants still folds.
  // CHECK-LABEL: @no_reciprocal_on_amd
  // CHECK: %[[THIRD:.*]] = arith.divf %arg0
  // CHECK-NEXT: tt.return %[[THIRD]], %cst
  tt.func @no_reciprocal_on_amd(%x: f32) -> (f32, f32) {
    %three = arith.constant 3.0 : f32
    %0 = arith.divf %x, %three : f32
    %1 = arith.divf %three, %three : f32
    tt.return %0, %1 : f32, f32
  }
}
