// RUN: tritonx-opt %s -split-input-file -triton-version-scalars | filecheck %s

// A multiple of 4 is enough for 16 bytes of f32. The guard does not look at %value.
// CHECK-LABEL: @fill
// CHECK: arith.andi %arg1, %c3_i32
// CHECK-NOT: %arg2
// CHECK: scf.if
// CHECK: %[[FOURS:.*]] = arith.divsi %arg1, %c4_i32
// CHECK: %[[SIZE:.*]] = arith.muli %[[FOURS]], %c4_i32
// CHECK: tt.splat %[[SIZE]]
// CHECK: } else {
// CHECK: tt.splat %arg1
// CHECK: } {tritonx.fast_path}
tt.func public @fill(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %n: i32, %value: i32) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %ns = tt.splat %n : i32 -> tensor<512xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<512xi32>
  %ps = tt.splat %p : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %ps, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  %values = tt.splat %value : i32 -> tensor<512xi32>
  tt.store %at, %values, %mask : tensor<512x!tt.ptr<i32>>
  tt.return
}

// -----

// Both kernels wrap an index around. In the second it may be negative, where Triton would take the
// remainders for consecutive and store to the wrong places.
// CHECK-LABEL: @wrap_forwards
// CHECK: arith.cmpi sge, %{{.*}}, %c1_i32
// CHECK: scf.if
// CHECK: tt.func {{.*}}@wrap_backwards
// CHECK-NOT: scf.if
tt.func public @wrap_forwards(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %n: i32) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %ns = tt.splat %n : i32 -> tensor<512xi32>
  %j = arith.remsi %i, %ns : tensor<512xi32>
  %ps = tt.splat %p : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %ps, %j : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  tt.store %at, %j : tensor<512x!tt.ptr<i32>>
  tt.return
}
tt.func public @wrap_backwards(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %n: i32) {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %shift = arith.constant dense<64> : tensor<512xi32>
  %i = arith.subi %range, %shift : tensor<512xi32>
  %ns = tt.splat %n : i32 -> tensor<512xi32>
  %j = arith.remsi %i, %ns : tensor<512xi32>
  %ps = tt.splat %p : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %ps, %j : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  tt.store %at, %j : tensor<512x!tt.ptr<i32>>
  tt.return
}
