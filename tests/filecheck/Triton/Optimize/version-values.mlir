// RUN: tritonx-opt %s -triton-version-scalars="arguments=1 values=96" | filecheck %s
// RUN: not tritonx-opt %s -triton-version-scalars="arguments=0 values=96" 2>&1 | filecheck %s --check-prefix=POINTER

// CHECK: %[[GUARD:.*]] = arith.cmpi eq, %arg1, %c96_i32
// CHECK: scf.if %[[GUARD]] {
// CHECK: tt.store %arg0, %c9216_i32
// CHECK: } else {
// CHECK: arith.muli %arg1, %arg1
// POINTER: version-values.mlir:10:1: error: the kernel has no integer argument 0 that can be 96
tt.func public @square(%p: !tt.ptr<i32>, %n: i32) {
  %area = arith.muli %n, %n : i32
  tt.store %p, %area : !tt.ptr<i32>
  tt.return
}
