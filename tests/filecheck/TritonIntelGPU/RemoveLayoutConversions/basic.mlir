// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s --check-prefixes=CHECK,STOPS
// RUN: xdsl-opt %s -p tritonintelgpu-remove-layout-conversions -t triton | filecheck %s --check-prefixes=CHECK,STOPS
// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions=slice-through-loops=true | filecheck %s --check-prefixes=CHECK,CROSSES
// RUN: env TRITON_INTEL_REMOVELAYOUTCONVERSION_SUPPORT_FOR_LOOP=0 tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s --check-prefixes=CHECK,CROSSES

#dpas = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 16, warpsPerCTA = [4, 1], repCluster = [1, 1]}>
#tile = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 16], warpsPerCTA = [4, 1], order = [1, 0]}>
#left = #ttg.dot_op<{opIdx = 0, parent = #dpas, kWidth = 1}>
#right = #ttg.dot_op<{opIdx = 1, parent = #dpas, kWidth = 2}>
!Tile = tensor<32x32xf32, #tile>
!Dpas = tensor<32x32xf32, #dpas>
!Left = tensor<32x32xf16, #left>
!Right = tensor<32x32xf16, #right>
!HalfTile = tensor<32x32xf16, #tile>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 16 : i32} {

// CHECK-LABEL: @block_load_takes_the_dot_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.descriptor_load {{.*}} -> tensor<32x32xf16, #ttg.dot_op
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @block_load_takes_the_dot_layout(%in: !tt.tensordesc<32x32xf16>, %r: !Right, %c: !Dpas, %i: i32) -> !Dpas {
  %x = tt.descriptor_load %in[%i, %i] {ttig.block_io = "row_major"} : !tt.tensordesc<32x32xf16> -> !HalfTile
  %l = ttg.convert_layout %x : !HalfTile -> !Left
  %d = tt.dot %l, %r, %c : !Left * !Right -> !Dpas
  tt.return %d : !Dpas
}

// Only the second load is a block load.
// CHECK-LABEL: @other_large_load_is_an_anchor
// CHECK-NEXT: tt.descriptor_load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.descriptor_load
// CHECK-NEXT: tt.dot
tt.func @other_large_load_is_an_anchor(%in: !tt.tensordesc<32x32xf16>, %c: !Dpas, %i: i32) -> !Dpas {
  %x = tt.descriptor_load %in[%i, %i] : !tt.tensordesc<32x32xf16> -> !HalfTile
  %l = ttg.convert_layout %x : !HalfTile -> !Left
  %y = tt.descriptor_load %in[%i, %i] {ttig.block_io = "row_major"} : !tt.tensordesc<32x32xf16> -> !HalfTile
  %r = ttg.convert_layout %y : !HalfTile -> !Right
  %d = tt.dot %l, %r, %c : !Left * !Right -> !Dpas
  tt.return %d : !Dpas
}

// CHECK-LABEL: @store_follows_the_dot
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.store {{.*}} : tensor<32x32x!tt.ptr<f32>, #mma>
tt.func @store_follows_the_dot(%base: !tt.ptr<f32>, %l: !Left, %r: !Right, %c: !Dpas) {
  %p = tt.splat %base : !tt.ptr<f32> -> tensor<32x32x!tt.ptr<f32>, #tile>
  %d = tt.dot %l, %r, %c : !Left * !Right -> !Dpas
  %x = ttg.convert_layout %d : !Dpas -> !Tile
  tt.store %p, %x : tensor<32x32x!tt.ptr<f32>, #tile>
  tt.return
}

// A conversion costs three times what it does for Triton, which would keep this one.
// CHECK-LABEL: @conversions_are_dearer
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @conversions_are_dearer(%f: f32) -> (!Tile, !Dpas) {
  %0 = tt.splat %f : f32 -> !Tile
  %1 = math.exp %0 : !Tile
  %2 = math.exp %1 : !Tile
  %3 = math.exp %2 : !Tile
  %4 = math.exp %3 : !Tile
  %5 = math.exp %4 : !Tile
  %d = ttg.convert_layout %5 : !Tile -> !Dpas
  tt.return %5, %d : !Tile, !Dpas
}

// The new iter-arg starts from the initial value, since the loop may make no trip.
// CHECK-LABEL: @loop_result
// STOPS: scf.yield
// STOPS: ttg.convert_layout
// CROSSES: %[[START:.*]] = tt.splat %arg0 : f32 -> tensor<32x32xf32, #mma>
// CROSSES: iter_args(%{{.*}} = %[[START]]) -> (tensor<32x32xf32, #mma>)
// CROSSES-NOT: ttg.convert_layout
tt.func @loop_result(%f: f32, %g: f32, %lo: i32, %hi: i32) -> !Dpas {
  %start = tt.splat %f : f32 -> !Tile
  %other = tt.splat %g : f32 -> !Tile
  %r = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!Tile) : i32 {
    scf.yield %other : !Tile
  }
  %d = ttg.convert_layout %r : !Tile -> !Dpas
  tt.return %d : !Dpas
}

}
