// RUN: tritonx-opt %s -triton-version-scalars | filecheck %s

// Without the barrier, a wider store would leave the load to read what another thread writes.
// CHECK-LABEL: @ordered
// CHECK: tritonx.fast_path
// CHECK: @unordered
// CHECK-NOT: scf.if
tt.func public @ordered(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32, %other: tensor<512x!tt.ptr<i32>>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %row = tt.addptr %p, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %rows, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  tt.store %at, %i : tensor<512x!tt.ptr<i32>>
  ttg.barrier all
  %back = tt.load %other : tensor<512x!tt.ptr<i32>>
  tt.store %at, %back : tensor<512x!tt.ptr<i32>>
  tt.return
}
tt.func public @unordered(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32, %other: tensor<512x!tt.ptr<i32>>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %row = tt.addptr %p, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %rows, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  tt.store %at, %i : tensor<512x!tt.ptr<i32>>
  %back = tt.load %other : tensor<512x!tt.ptr<i32>>
  tt.store %at, %back : tensor<512x!tt.ptr<i32>>
  tt.return
}
