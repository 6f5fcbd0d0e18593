// RUN: tritonx-opt %s -canonicalize | filecheck %s

// Buffers in shared memory, and views of them.

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#columns = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0, 1]}>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
!fixed = !ttg.memdesc<8x16xf32, #rows, #smem>
!turned = !ttg.memdesc<8x16xf32, #columns, #smem>
!values = tensor<8x16xf32, #regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  // A copy is its source only if neither can change, and both have the same layout.
  // Mirrors: TritonGPU/canonicalize.mlir @local_alloc_fold @local_alloc_nofold1 @local_alloc_nofold2
  // CHECK-LABEL: @copies_of_buffers(
  tt.func @copies_of_buffers(%f: !fixed, %t: !tile) -> (!fixed, !fixed, !turned, !tile) {
    // CHECK-NEXT: %[[CONSTANT:.*]] = ttg.local_load %arg0
    %constant = ttg.local_load %f : !fixed -> !values
    // CHECK-NEXT: %[[MUTABLE:.*]] = ttg.local_load %arg1
    %mutable = ttg.local_load %t : !tile -> !values
    %same = ttg.local_alloc %constant : (!values) -> !fixed
    // CHECK-NEXT: ttg.local_alloc %[[MUTABLE]]
    %snapshot = ttg.local_alloc %mutable : (!values) -> !fixed
    // CHECK-NEXT: ttg.local_alloc %[[CONSTANT]]
    %turned = ttg.local_alloc %constant : (!values) -> !turned
    // CHECK-NEXT: ttg.local_alloc %[[MUTABLE]]
    %scratch = ttg.local_alloc %mutable : (!values) -> !tile
    // CHECK-NEXT: tt.return %arg0,
    tt.return %same, %snapshot, %turned, %scratch : !fixed, !fixed, !turned, !tile
  }

  // CHECK-LABEL: @views_that_cancel(
  tt.func @views_that_cancel(%t: !tile) -> !tile {
    %0 = ttg.memdesc_trans %t {order = array<i32: 1, 0>} : !tile -> !ttg.memdesc<16x8xf32, #columns, #smem, mutable>
    %1 = ttg.memdesc_trans %0 {order = array<i32: 1, 0>} : !ttg.memdesc<16x8xf32, #columns, #smem, mutable> -> !tile
    %2 = ttg.memdesc_reinterpret %1 : !tile -> !tile
    // CHECK-NEXT: tt.return %arg0
    tt.return %2 : !tile
  }

  // Mirrors: TritonGPU/canonicalize.mlir @fold_subslice_chain
  // CHECK-LABEL: @slice_of_a_slice(
  tt.func @slice_of_a_slice(%t: !tile) -> !ttg.memdesc<2x8xf32, #rows, #smem, mutable, 8x16> {
    // CHECK-NEXT: ttg.memdesc_subslice %arg0[6, 8]
    %0 = ttg.memdesc_subslice %t[4, 0] : !tile -> !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16>
    %1 = ttg.memdesc_subslice %0[2, 8] : !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16> -> !ttg.memdesc<2x8xf32, #rows, #smem, mutable, 8x16>
    // CHECK-NEXT: tt.return %0
    tt.return %1 : !ttg.memdesc<2x8xf32, #rows, #smem, mutable, 8x16>
  }
}
