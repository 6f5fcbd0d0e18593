// RUN: tritonx-opt %s -triton-widen-products | filecheck %s

// A high half alone stays as it is.
// CHECK: %[[PRODUCT:.*]] = arith.muli %{{.*}} : i64
// CHECK-NOT: arith.muli
// CHECK: arith.shrui %[[PRODUCT]], %c32_i64
// CHECK: arith.trunci %[[PRODUCT]]
// CHECK: tt.mulhiui %arg0, %arg0
tt.func @halves(%a: i32, %b: i32) -> (i32, i32, i32) {
  %high = tt.mulhiui %a, %b : i32
  %low = arith.muli %b, %a : i32
  %alone = tt.mulhiui %a, %a : i32
  tt.return %high, %low, %alone : i32, i32, i32
}
