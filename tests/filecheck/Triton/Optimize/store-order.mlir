// RUN: tritonx-opt %s -triton-version-scalars | filecheck %s

// The fast path widens the first store alone, so another thread makes the second.
// CHECK-LABEL: @overwrite
// CHECK: scf.if
// CHECK: tt.store
// CHECK-NEXT: barrier
// CHECK-NEXT: tt.store
tt.func public @overwrite(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32, %other: tensor<512x!tt.ptr<i32>>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %row = tt.addptr %p, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %rows, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  tt.store %at, %i : tensor<512x!tt.ptr<i32>>
  tt.store %other, %i : tensor<512x!tt.ptr<i32>>
  tt.return
}

// Only the load that the stored value does not come from may be overtaken.
// CHECK-LABEL: @clear
// CHECK: scf.if
// CHECK: tt.load
// CHECK-NEXT: barrier
// CHECK-NEXT: tt.store
// CHECK-NEXT: tt.store
tt.func public @clear(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32, %other: tensor<512x!tt.ptr<i32>>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %row = tt.addptr %p, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %rows, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  %old = tt.load %other : tensor<512x!tt.ptr<i32>>
  tt.store %at, %i : tensor<512x!tt.ptr<i32>>
  tt.store %at, %old : tensor<512x!tt.ptr<i32>>
  tt.return
}

// CHECK-LABEL: @atomic
// CHECK: tt.store
// CHECK-NEXT: barrier
// CHECK-NEXT: tt.atomic_rmw
tt.func public @atomic(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32, %other: tensor<512x!tt.ptr<i32>>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %row = tt.addptr %p, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %rows, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  tt.store %at, %i : tensor<512x!tt.ptr<i32>>
  %old = tt.atomic_rmw add, relaxed, gpu, %other, %i : (tensor<512x!tt.ptr<i32>>, tensor<512xi32>) -> tensor<512xi32>
  tt.return
}

// The store could overtake the load of the trip before.
// CHECK-LABEL: @next_trip
// CHECK: scf.for
// CHECK-NEXT: barrier
// CHECK-NEXT: tt.store
tt.func public @next_trip(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32, %other: tensor<512x!tt.ptr<i32>>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %row = tt.addptr %p, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %rows, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c9 = arith.constant 9 : i32
  %last = scf.for %k = %c0 to %c9 step %c1 iter_args(%old = %i) -> tensor<512xi32> : i32 {
    tt.store %at, %i : tensor<512x!tt.ptr<i32>>
    gpu.barrier
    %new = tt.load %other : tensor<512x!tt.ptr<i32>>
    scf.yield %new : tensor<512xi32>
  }
  tt.store %at, %last : tensor<512x!tt.ptr<i32>>
  tt.return
}

// CHECK-LABEL: @copy
// CHECK: scf.if
// CHECK-NOT: barrier
tt.func public @copy(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32, %other: tensor<512x!tt.ptr<i32>>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %row = tt.addptr %p, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %rows, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  %old = tt.load %other : tensor<512x!tt.ptr<i32>>
  tt.store %at, %old : tensor<512x!tt.ptr<i32>>
  tt.return
}
