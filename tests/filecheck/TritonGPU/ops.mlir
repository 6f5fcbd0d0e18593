// RUN: tritonx-opt %s -split-input-file | filecheck %s
// RUN: tritonx-opt %s -split-input-file -mlir-print-op-generic \
// RUN:   | tritonx-opt -split-input-file | filecheck %s

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#columns = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0, 1]}>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#other_regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [1, 4], order = [1, 0]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
!fixed = !ttg.memdesc<8x16xf32, #rows, #smem>
!staged = !ttg.memdesc<3x8x16xf32, #rows, #smem, mutable>
!values = tensor<8x16xf32, #regs>
!indices = tensor<8x16xi32, #regs>
!pointers = tensor<8x16x!tt.ptr<f32>, #regs>
!token = !ttg.async.token
!packed = tensor<16x16xf16, #pairs>
module attributes {"ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @registers(
  tt.func @registers(%v: !values, %bytes: tensor<16x8xi8, #regs>, %t: !tile) {
    // CHECK-NEXT: %0 = ttg.convert_layout %arg0 : tensor<8x16xf32, #blocked> -> tensor<8x16xf32, #blocked1>
    %0 = ttg.convert_layout %v : !values -> tensor<8x16xf32, #other_regs>
    // CHECK-NEXT: %1 = ttg.convert_layout %arg0 {force_warp_shuffle} : tensor<8x16xf32, #blocked> -> tensor<8x16xf32, #blocked2>
    %1 = ttg.convert_layout %v {force_warp_shuffle} : !values -> tensor<8x16xf32, #pairs>
    // CHECK-NEXT: %2 = ttg.fp4_to_fp %arg1 {axis = 1 : i32} : tensor<16x8xi8, #blocked> -> tensor<16x16xf16, #blocked2>
    %2 = ttg.fp4_to_fp %bytes {axis = 1 : i32} : tensor<16x8xi8, #regs> -> !packed
    // CHECK-NEXT: %3 = ttg.inline_asm "mov.b32 $0, %clock;" {constraints = "=r", pure = false} : () -> i32
    %3 = ttg.inline_asm "mov.b32 $0, %clock;" {constraints = "=r", pure = false} : () -> i32
    // CHECK-NEXT: ttg.inline_asm "prefetch [$0];" {constraints = "r", pure = false} %arg2 : (!ttg.memdesc<8x16xf32, {{.*}}>) -> ()
    ttg.inline_asm "prefetch [$0];" {constraints = "r", pure = false} %t : (!tile) -> ()
    // CHECK-NEXT: %4 = ttg.warp_id {omitUniformHint}
    %4 = ttg.warp_id {omitUniformHint}
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @local_memory(
  tt.func @local_memory(%v: !values, %i: !indices, %m: tensor<8x16xi1, #regs>, %k: !token) {
    // CHECK-NEXT: %0 = ttg.local_alloc {alignment = 64 : i32} : () -> !ttg.memdesc<8x16xf32, {{.*}}>
    %t = ttg.local_alloc {alignment = 64 : i32} : () -> !tile
    // CHECK-NEXT: %1 = ttg.local_alloc %arg0 : (tensor<8x16xf32, #blocked>) -> !ttg.memdesc<8x16xf32, {{.*}}>
    %f = ttg.local_alloc %v : (!values) -> !fixed
    // CHECK-NEXT: ttg.local_store %arg0, %0 : tensor<8x16xf32, #blocked> -> !ttg.memdesc<8x16xf32, {{.*}}>
    ttg.local_store %v, %t : !values -> !tile
    // CHECK-NEXT: %2 = ttg.local_load %1 token %arg3 : !ttg.memdesc<8x16xf32, {{.*}}> -> tensor<8x16xf32, #blocked>
    %0 = ttg.local_load %f token %k : !fixed -> !values
    // CHECK-NEXT: %3 = ttg.local_gather %0[%arg1] {axis = 0 : i32} : !ttg.memdesc<8x16xf32, {{.*}}>, tensor<8x16xi32, #blocked> -> tensor<8x16xf32, #blocked>
    %1 = ttg.local_gather %t[%i] {axis = 0 : i32} : !tile, !indices -> !values
    // CHECK-NEXT: ttg.local_scatter %0[%arg1], %arg0 token %arg3 {axis = 1 : i32} : !ttg.memdesc<8x16xf32, {{.*}}>, tensor<8x16xi32, #blocked>, tensor<8x16xf32, #blocked>
    ttg.local_scatter %t[%i], %v token %k {axis = 1 : i32} : !tile, !indices, !values
    // CHECK-NEXT: %4 = ttg.local_atomic_scatter_rmw fadd, %0[%arg1], %arg0, %arg2 {axis = 1 : i32} : (!ttg.memdesc<8x16xf32, {{.*}}>, tensor<8x16xf32, #blocked>, tensor<8x16xi32, #blocked>, tensor<8x16xi1, #blocked>) -> tensor<8x16xf32, #blocked>
    %2 = ttg.local_atomic_scatter_rmw fadd, %t[%i], %v, %m {axis = 1 : i32} : (!tile, !values, !indices, tensor<8x16xi1, #regs>) -> !values
    // CHECK-NEXT: ttg.local_dealloc %0 : !ttg.memdesc<8x16xf32, #shared, #smem, mutable>
    ttg.local_dealloc %t : !tile
    // CHECK-NEXT: %5 = ttg.global_scratch_alloc {alignment = 8 : i32, nbytes = 24 : i32} : !tt.ptr<i8>
    %3 = ttg.global_scratch_alloc {alignment = 8 : i32, nbytes = 24 : i32} : !tt.ptr<i8>
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @views(
  tt.func @views(%s: !staged, %i: i32) {
    // CHECK-NEXT: %0 = ttg.memdesc_index %arg0[%arg1] : !ttg.memdesc<3x8x16xf32, {{.*}}> -> !ttg.memdesc<8x16xf32, {{.*}}>
    %t = ttg.memdesc_index %s[%i] : !staged -> !tile
    // CHECK-NEXT: %1 = ttg.memdesc_subslice %0[4, 0] : !ttg.memdesc<8x16xf32, {{.*}}> -> !ttg.memdesc<4x16xf32, {{.*}}>
    %0 = ttg.memdesc_subslice %t[4, 0] : !tile -> !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16>
    // CHECK-NEXT: %2 = ttg.memdesc_trans %0 {order = array<i32: 1, 0>} : !ttg.memdesc<8x16xf32, {{.*}}> -> !ttg.memdesc<16x8xf32, {{.*}}>
    %1 = ttg.memdesc_trans %t {order = array<i32: 1, 0>} : !tile -> !ttg.memdesc<16x8xf32, #columns, #smem, mutable>
    // CHECK-NEXT: %3 = ttg.memdesc_reshape %0 : !ttg.memdesc<8x16xf32, {{.*}}> -> !ttg.memdesc<128xf32, {{.*}}>
    %2 = ttg.memdesc_reshape %t : !tile -> !ttg.memdesc<128xf32, #flat, #smem, mutable>
    // CHECK-NEXT: %4 = ttg.memdesc_reinterpret %1 : !ttg.memdesc<4x16xf32, {{.*}}> -> !ttg.memdesc<256xi8, {{.*}}>
    %3 = ttg.memdesc_reinterpret %0 : !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16> -> !ttg.memdesc<256xi8, #flat, #smem, mutable>
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @synchronization(
  tt.func @synchronization(%p: !pointers, %m: tensor<8x16xi1, #regs>, %v: !values, %t: !tile) {
    // CHECK-NEXT: %0 = ttg.async_copy_global_to_local %arg0, %arg3 mask %arg1 other %arg2 {contiguity = 4 : i32} : tensor<8x16x!tt.ptr<f32>, #blocked> -> <8x16xf32, #shared, #smem, mutable>
    %0 = ttg.async_copy_global_to_local %p, %t mask %m other %v {contiguity = 4 : i32} : !pointers -> <8x16xf32, #rows, #smem, mutable>
    // CHECK-NEXT: %1 = ttg.async_commit_group tokens %0
    %1 = ttg.async_commit_group tokens %0
    // CHECK-NEXT: %2 = ttg.async_commit_group
    %2 = ttg.async_commit_group
    // CHECK-NEXT: %3 = ttg.async_wait %1, %2 {num = 1 : i32}
    %3 = ttg.async_wait %1, %2 {num = 1 : i32}
    // CHECK-NEXT: ttg.barrier local|global_write
    ttg.barrier global_write|local
    // CHECK-NEXT: ttg.barrier all
    ttg.barrier local|global_read|global_write|tensor_read|tensor_write
    // CHECK-NEXT: ttg.barrier none
    ttg.barrier none
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @pipelining(
  tt.func @pipelining(%i: i32) {
    // CHECK-NEXT: %0 = ttg.predicate_stage %arg0, %arg0, %arg0 maxStage 2 stage 1 : i32 -> i1
    %0 = ttg.predicate_stage %i, %i, %i maxStage 2 stage 1 : i32 -> i1
    // CHECK-NEXT: %1 = "ttg.mask"(%0) ({
    %1 = "ttg.mask"(%0) ({
      // CHECK-NEXT: ttg.mask.return %arg0 : i32
      ttg.mask.return %i : i32
    // CHECK-NEXT: }) : (i1) -> i32
    }) : (i1) -> i32
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @warp_specialization(
  tt.func @warp_specialization(%i: i32, %t: !tile) {
    // CHECK-NEXT: %0 = ttg.warp_specialize(%arg0) attributes {requestedRegisters = array<i32: 40, 80>}
    %0 = ttg.warp_specialize(%i) attributes {requestedRegisters = array<i32: 40, 80>}
    // CHECK-NEXT: default {
    default {
      // CHECK-NEXT: ttg.warp_yield %arg0 : i32
      ttg.warp_yield %i : i32
    // CHECK-NEXT: }
    }
    // CHECK-NEXT: partition0(%arg2: i32) num_warps(1) {
    partition0(%first: i32) num_warps(1) {
      // CHECK-NEXT: ttg.warp_return
      ttg.warp_return
    // CHECK-NEXT: }
    }
    // CHECK-NEXT: partition1(%arg2: i32) num_warps(8) {
    partition1(%second: i32) num_warps(8) {
      // CHECK-NEXT: ttg.warp_return
      ttg.warp_return
    // CHECK-NEXT: } : (i32) -> i32
    } : (i32) -> i32
    // CHECK-NEXT: tt.return
    tt.return
  }
}
