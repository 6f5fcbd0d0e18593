// RUN: tritonx-opt %s -split-input-file -allocate-shared-memory -verify-diagnostics | filecheck %s

#plain = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#padded = #ttg.padded_shared<[32:+4] {order = [0], shape = [64]}>
#halves = #ttg.partitioned_shared<{numPartitions = 2, numGroups = 1, partitionDim = 0, partitionLayout = #plain}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#columns = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
!small = !ttg.memdesc<16xi32, #plain, #ttg.shared_memory, mutable>
!large = !ttg.memdesc<64xi32, #plain, #ttg.shared_memory, mutable>

// CHECK: module attributes {"ttg.num-warps" = 4 : i32, ttg.shared = 4160 : i32}
module attributes {"ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @room_is_used_again
  // CHECK-NEXT: allocation.offset = 256 : i32
  // CHECK-NEXT: allocation.offset = 0 : i32
  // CHECK:      allocation.offset = 0 : i32
  tt.func @room_is_used_again() {
    %kept = ttg.local_alloc : () -> !small
    %first = ttg.local_alloc : () -> !large
    ttg.local_dealloc %first : !large
    %second = ttg.local_alloc : () -> !large
    ttg.local_dealloc %kept : !small
    tt.return
  }

  // CHECK-LABEL: @a_branch_keeps_a_buffer_alive
  // CHECK-NEXT: allocation.offset = 256 : i32
  // CHECK:      allocation.offset = 0 : i32
  tt.func @a_branch_keeps_a_buffer_alive(%again: i1) {
    %kept = ttg.local_alloc : () -> !small
    cf.br ^loop(%kept : !small)
  ^loop(%view: !small):
    cf.br ^use
  ^use:
    ttg.local_dealloc %view : !small
    %other = ttg.local_alloc : () -> !large
    cf.cond_br %again, ^use, ^end
  ^end:
    tt.return
  }

  // CHECK-LABEL: @no_padding_at_the_end
  // CHECK-NEXT: allocation.offset = 0 : i32
  // CHECK-NEXT: allocation.offset = [272 : i32, 400 : i32]
  tt.func @no_padding_at_the_end() {
    %a = ttg.local_alloc : () -> !ttg.memdesc<64xi32, #padded, #ttg.shared_memory, mutable>
    %b = ttg.local_alloc : () -> !ttg.memdesc<64xi32, #halves, #ttg.shared_memory, mutable>
    ttg.local_dealloc %a : !ttg.memdesc<64xi32, #padded, #ttg.shared_memory, mutable>
    tt.return
  }

  // CHECK-LABEL: @transpose
  // CHECK-NEXT: {allocation.offset = 0 : i32, allocation.size = 4096 : i32}
  tt.func private @transpose(%x: tensor<32x32xf32, #rows>) {
    %y = ttg.convert_layout %x : tensor<32x32xf32, #rows> -> tensor<32x32xf32, #columns>
    tt.return
  }

  // CHECK-LABEL: @a_call_needs_what_its_callee_does
  // CHECK-NEXT: allocation.offset = 4096 : i32
  // CHECK-NEXT: {allocation.offset = 0 : i32, allocation.size = 4096 : i32}
  tt.func @a_call_needs_what_its_callee_does(%x: tensor<32x32xf32, #rows>) {
    %kept = ttg.local_alloc : () -> !small
    tt.call @transpose(%x) : (tensor<32x32xf32, #rows>) -> ()
    ttg.local_dealloc %kept : !small
    tt.return
  }
}

// -----

// CHECK: ttg.shared = 0
// CHECK-NEXT: @recursion_that_needs_no_memory
func.func @recursion_that_needs_no_memory() {
  func.call @recursion_that_needs_no_memory() : () -> ()
  func.return
}

// -----

#plain = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
// expected-error @below {{a function that calls itself}}
tt.func @again() {
  %kept = ttg.local_alloc : () -> !ttg.memdesc<4xi32, #plain, #ttg.shared_memory, mutable>
  tt.call @again() : () -> ()
  tt.return
}

// -----

#whole = #ttg.padded_shared<[32:+4] {order = [0], shape = [64]}>
#twice = #ttg.partitioned_shared<{numPartitions = 2, numGroups = 1, partitionDim = 0, partitionLayout = #whole}>
tt.func @pieces_too_large() {
  // expected-error @below {{expected pieces that make up the allocation}}
  %buffer = ttg.local_alloc : () -> !ttg.memdesc<64xi32, #twice, #ttg.shared_memory, mutable>
  tt.return
}
