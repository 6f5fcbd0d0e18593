// RUN: tritonx-opt %s -split-input-file -triton-simplify-indices | filecheck %s

// A program id is not negative, but a multiple of it may wrap around.
// CHECK-LABEL: @signs
// CHECK: arith.remui
// CHECK: arith.remsi
tt.func @signs() -> (i32, i32) {
  %seven = arith.constant 7 : i32
  %id = tt.get_program_id x : i32
  %a = arith.remsi %id, %seven : i32
  %far = arith.muli %id, %id : i32
  %b = arith.remsi %far, %seven : i32
  tt.return %a, %b : i32, i32
}

// -----

// Only under the condition is the divisor positive, so only there does the division fit 32 bits.
// CHECK-LABEL: @widths
// CHECK: scf.if
// CHECK: arith.divsi %arg0, %arg1 : i32
// CHECK: } else {
// CHECK: arith.divsi %{{.*}} : i64
tt.func @widths(%a: i32, %b: i32, %p: !tt.ptr<i64>) {
  %zero = arith.constant 0 : i32
  %x = arith.extsi %a : i32 to i64
  %is_positive = arith.cmpi sgt, %b, %zero : i32
  scf.if %is_positive {
    %y = arith.extsi %b : i32 to i64
    %q = arith.divsi %x, %y : i64
    tt.store %p, %q : !tt.ptr<i64>
  } else {
    %y = arith.extsi %b : i32 to i64
    %q = arith.divsi %x, %y : i64
    tt.store %p, %q : !tt.ptr<i64>
  }
  tt.return
}

// -----

// CHECK-LABEL: @known_outcome
// CHECK: %[[TRUE:.*]] = arith.constant dense<true>
// CHECK: tt.return %[[TRUE]]
tt.func @known_outcome() -> tensor<8xi1> {
  %i = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
  %limit = arith.constant dense<8> : tensor<8xi32>
  %mask = arith.cmpi slt, %i, %limit : tensor<8xi32>
  tt.return %mask : tensor<8xi1>
}
