// RUN: tritonx-opt %s -split-input-file -cse | filecheck %s

#smem = #ttg.shared_memory
#tm = #ttng.tensor_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#row_regs = #ttg.blocked<{sizePerThread = [1, 64], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
!fixed = !ttg.memdesc<8x16xf32, #rows, #smem>
!values = tensor<8x16xf32, #regs>
!pointers = tensor<8x16x!tt.ptr<f32>, #regs>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
!sums = tensor<128x64xf32, #row_regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  // Immutable buffers are values, until they have an address.
  // CHECK-LABEL: @allocations(
  tt.func @allocations(%v: !values) -> (!fixed, !fixed, !tile, !tile, !fixed, !fixed) {
    %0 = ttg.local_alloc %v : (!values) -> !fixed
    %1 = ttg.local_alloc %v : (!values) -> !fixed
    %2 = ttg.local_alloc %v : (!values) -> !tile
    %3 = ttg.local_alloc %v : (!values) -> !tile
    %4 = ttg.local_alloc %v {allocation.offset = 0 : i32} : (!values) -> !fixed
    %5 = ttg.local_alloc %v {allocation.offset = 0 : i32} : (!values) -> !fixed
    // CHECK: tt.return %0, %0, %1, %2, %3, %4 :
    tt.return %0, %1, %2, %3, %4, %5 : !fixed, !fixed, !tile, !tile, !fixed, !fixed
  }

  // CHECK-LABEL: @unused(
  tt.func @unused(%v: !values, %t: !tile, %acc: !acc) {
    %0 = ttg.local_alloc %v : (!values) -> !tile
    %1 = ttg.local_load %t : !tile -> !values
    %2 = ttng.tmem_alloc : () -> !acc
    %3 = ttng.tmem_load %acc : !acc -> !sums
    %4 = ttg.global_scratch_alloc {alignment = 8 : i32, nbytes = 8 : i32} : !tt.ptr<i8>
    // CHECK-NEXT: ttg.async_commit_group
    %5 = ttg.async_commit_group
    // CHECK-NEXT: ttg.local_dealloc
    ttg.local_dealloc %t : !tile
    tt.return
  }

  // Only a write to the same memory keeps two loads apart.
  // CHECK-LABEL: @loads(
  tt.func @loads(%v: !values, %t: !tile, %p: !pointers) -> (!values, !values, !values) {
    %0 = ttg.local_load %t : !tile -> !values
    tt.store %p, %v : !pointers
    %1 = ttg.local_load %t : !tile -> !values
    ttg.local_store %v, %t : !values -> !tile
    %2 = ttg.local_load %t : !tile -> !values
    // CHECK: tt.return %0, %0, %1 :
    tt.return %0, %1, %2 : !values, !values, !values
  }
}
