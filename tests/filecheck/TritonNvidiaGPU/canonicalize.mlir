// RUN: tritonx-opt %s -split-input-file -canonicalize | filecheck %s

#smem = #ttg.shared_memory
#tm = #ttng.tensor_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
#row_regs = #ttg.blocked<{sizePerThread = [1, 64], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
!sums = tensor<128x64xf32, #row_regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @never_run(
  tt.func @never_run(%b: !barrier, %i: i32, %v: !sums, %t: !acc) {
    %no = arith.constant false
    ttng.barrier_expect %b, 16, %no : !barrier
    ttng.arrive_barrier %b, 1, %no : !barrier
    ttng.wait_barrier %b, %i, %no : !barrier
    ttng.tc_gen5_commit %b, %no : !barrier
    ttng.tmem_store %v, %t, %no : !sums -> !acc
    // CHECK-NEXT: tt.return
    tt.return
  }

  // The wait with dependencies stays, and so does the store with a token.
  // CHECK-LABEL: @never_run_but_needed(
  tt.func @never_run_but_needed(%b: !barrier, %i: i32, %v: !sums, %t: !acc) {
    %no = arith.constant false
    ttng.wait_barrier %b, %i, %no : !barrier
    // CHECK-NEXT: arith.constant false
    // CHECK-NEXT: ttng.wait_barrier {{.*}} deps
    ttng.wait_barrier %b, %i, %no deps %t : !barrier, !acc
    // CHECK-NEXT: ttng.tmem_store
    %0 = ttng.tmem_store %v, %t[], %no : !sums -> !acc
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#each_cta = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0], CGALayout = [[1]]}>
!barriers = !ttg.memdesc<2xi64, #each_cta, #smem, mutable>
module attributes {"ttg.num-ctas" = 2 : i32, "ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @from_every_cta(
  tt.func @from_every_cta(%b: !barriers) {
    // CHECK-NEXT: ttng.arrive_barrier %arg0, 1 :
    ttng.arrive_barrier %b, 1 {fromCTA = 1 : i32} : !barriers
    // CHECK-NEXT: ttng.arrive_barrier %arg0, 1 {fromCTA = 0 : i32}
    ttng.arrive_barrier %b, 1 {fromCTA = 0 : i32} : !barriers
    tt.return
  }
}
