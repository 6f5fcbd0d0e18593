// RUN: tritonx-opt %s -canonicalize | filecheck %s

// A rewrite keeps no flag that it makes false, and ignores no rounding mode that matters.

// CHECK-LABEL: @joined_constants
// CHECK: arith.addi %arg0, %c-56_i8 : i8
// CHECK-NEXT: arith.muli %arg0, %c-128_i8 overflow<nuw> : i8
// CHECK-NEXT: arith.addi %arg0, %c-8_i8 overflow<nsw> : i8
// CHECK-NEXT: arith.addi %arg0, %c24_i8 overflow<nsw, nuw> : i8
tt.func @joined_constants(%x: i8) -> (i8, i8, i8, i8) {
  %c8 = arith.constant 8 : i8
  %c16 = arith.constant 16 : i8
  %c100 = arith.constant 100 : i8
  %a0 = arith.addi %x, %c100 overflow<nsw> : i8
  %a = arith.addi %a0, %c100 overflow<nsw> : i8
  %b0 = arith.muli %x, %c16 overflow<nsw, nuw> : i8
  %b = arith.muli %b0, %c8 overflow<nsw, nuw> : i8
  %c0 = arith.subi %x, %c16 overflow<nsw, nuw> : i8
  %c = arith.addi %c0, %c8 overflow<nsw, nuw> : i8
  %d0 = arith.addi %x, %c16 overflow<nsw, nuw> : i8
  %d = arith.addi %d0, %c8 overflow<nsw, nuw> : i8
  tt.return %a, %b, %c, %d : i8, i8, i8, i8
}

// CHECK-LABEL: @high_half
// CHECK: %[[HIGH:.*]] = arith.shrui
// CHECK-NEXT: arith.trunci %[[HIGH]] : i64 to i32
tt.func @high_half(%x: i64) -> i32 {
  %c32 = arith.constant 32 : i64
  %high = arith.shrsi %x, %c32 : i64
  %narrow = arith.trunci %high overflow<nsw> : i64 to i32
  tt.return %narrow : i32
}

// CHECK-LABEL: @directed_rounding
// CHECK: %[[SUM:.*]] = arith.addf %arg0, %{{.*}} downward : f32
// CHECK-NEXT: %[[QUOTIENT:.*]] = arith.divf %arg0, %{{.*}} upward : f32
// CHECK-NEXT: tt.return %[[SUM]], %arg0, %[[QUOTIENT]]
module attributes {ttg.target = "cuda:90"} {
  tt.func @directed_rounding(%x: f32) -> (f32, f32, f32) {
    %zero = arith.constant -0.0 : f32
    %three = arith.constant 3.0 : f32
    %down = arith.addf %x, %zero downward : f32
    %up = arith.addf %x, %zero upward : f32
    %quotient = arith.divf %x, %three upward : f32
    tt.return %down, %up, %quotient : f32, f32, f32
  }
}
