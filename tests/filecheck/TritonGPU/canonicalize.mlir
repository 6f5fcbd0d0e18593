// RUN: tritonx-opt %s -split-input-file -canonicalize | filecheck %s

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#columns = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0, 1]}>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
!fixed = !ttg.memdesc<8x16xf32, #rows, #smem>
!values = tensor<8x16xf32, #regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @copy_of_a_constant_buffer(
  tt.func @copy_of_a_constant_buffer(%f: !fixed) -> !fixed {
    %0 = ttg.local_load %f : !fixed -> !values
    %1 = ttg.local_alloc %0 : (!values) -> !fixed
    // CHECK-NEXT: tt.return %arg0
    tt.return %1 : !fixed
  }

  // CHECK-LABEL: @copy_of_a_mutable_buffer(
  tt.func @copy_of_a_mutable_buffer(%t: !tile) -> !tile {
    // CHECK-NEXT: ttg.local_load
    %0 = ttg.local_load %t : !tile -> !values
    // CHECK-NEXT: ttg.local_alloc
    %1 = ttg.local_alloc %0 : (!values) -> !tile
    tt.return %1 : !tile
  }

  // CHECK-LABEL: @views_that_cancel(
  tt.func @views_that_cancel(%t: !tile) -> !tile {
    %0 = ttg.memdesc_trans %t {order = array<i32: 1, 0>} : !tile -> !ttg.memdesc<16x8xf32, #columns, #smem, mutable>
    %1 = ttg.memdesc_trans %0 {order = array<i32: 1, 0>} : !ttg.memdesc<16x8xf32, #columns, #smem, mutable> -> !tile
    %2 = ttg.memdesc_reinterpret %1 : !tile -> !tile
    // CHECK-NEXT: tt.return %arg0
    tt.return %2 : !tile
  }

  // CHECK-LABEL: @slice_of_a_slice(
  tt.func @slice_of_a_slice(%t: !tile) -> !ttg.memdesc<4x8xf32, #rows, #smem, mutable, 8x16> {
    // CHECK-NEXT: ttg.memdesc_subslice %arg0[4, 8]
    %0 = ttg.memdesc_subslice %t[4, 0] : !tile -> !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16>
    %1 = ttg.memdesc_subslice %0[0, 8] : !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16> -> !ttg.memdesc<4x8xf32, #rows, #smem, mutable, 8x16>
    // CHECK-NEXT: tt.return %0
    tt.return %1 : !ttg.memdesc<4x8xf32, #rows, #smem, mutable, 8x16>
  }

  // CHECK-LABEL: @needless_captures_and_results(
  tt.func @needless_captures_and_results(%p: !tt.ptr<i32>, %i: i32, %x: f32) -> f32 {
    // CHECK-NEXT: %0 = ttg.warp_specialize(%arg0, %arg1)
    %0:2 = ttg.warp_specialize(%p, %x, %i, %p)
    default {
      // CHECK: ttg.warp_yield %arg2 : f32
      ttg.warp_yield %i, %x : i32, f32
    }
    // CHECK: partition0(%arg3: !tt.ptr<i32>, %arg4: i32)
    partition0(%a: !tt.ptr<i32>, %b: f32, %c: i32, %d: !tt.ptr<i32>) num_warps(1) {
      // CHECK-NEXT: tt.store %arg3, %arg4
      tt.store %a, %c : !tt.ptr<i32>
      // CHECK-NEXT: tt.store %arg3, %arg4
      tt.store %d, %c : !tt.ptr<i32>
      ttg.warp_return
    } : (!tt.ptr<i32>, f32, i32, !tt.ptr<i32>) -> (i32, f32)
    tt.return %0#1 : f32
  }
}
