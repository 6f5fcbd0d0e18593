// RUN: tritonx-opt %s -split-input-file | filecheck %s
// RUN: tritonx-opt %s -split-input-file -mlir-print-op-generic \
// RUN:   | tritonx-opt -split-input-file | filecheck %s

#smem = #ttg.shared_memory
#tm = #ttng.tensor_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#nv8 = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 8}>
#nv32 = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 32}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
#scales = #ttng.tensor_memory_scales_encoding<>
#row_regs = #ttg.blocked<{sizePerThread = [1, 64], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#mma = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>
!token = !ttg.async.token
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!a = !ttg.memdesc<128x64xf16, #nv, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!a8 = !ttg.memdesc<128x128xf8E5M2, #nv8, #smem, mutable>
!b8 = !ttg.memdesc<128x64xf8E5M2, #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = true, elementBitWidth = 8}>, #smem, mutable>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
!scales = !ttg.memdesc<128x4xi8, #scales, #tm, mutable>
!sums = tensor<128x64xf32, #row_regs>
!product = tensor<128x64xf32, #mma>
!block = !tt.tensordesc<64x64xf16, #nv>
!row = !tt.tensordesc<1x64xf16, #nv>
!image = !ttng.tensordesc_im2col<64x64xf16, #nv>
!packed = tensor<16x16xf16, #pairs>
module attributes {"ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @barriers(
  tt.func @barriers(%b: !barrier, %i: i32, %p: i1, %a: !a) {
    // CHECK-NEXT: ttng.init_barrier %arg0, 2 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
    ttng.init_barrier %b, 2 : !barrier
    // CHECK-NEXT: ttng.barrier_expect %arg0, 512, %arg2 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
    ttng.barrier_expect %b, 512, %p : !barrier
    // CHECK-NEXT: ttng.arrive_barrier %arg0, 1, %arg2 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
    ttng.arrive_barrier %b, 1, %p : !barrier
    // CHECK-NEXT: ttng.async_copy_mbarrier_arrive %arg0 {noIncrement} : !ttg.memdesc<1xi64, {{.*}}>
    ttng.async_copy_mbarrier_arrive %b {noIncrement} : !barrier
    // CHECK-NEXT: ttng.wait_barrier %arg0, %arg1 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
    ttng.wait_barrier %b, %i : !barrier
    // CHECK-NEXT: ttng.wait_barrier %arg0, %arg1, %arg2 deps %arg3, %arg3 : !ttg.memdesc<1xi64, {{.*}}>, !ttg.memdesc<128x64xf16, {{.*}}>, !ttg.memdesc<128x64xf16, {{.*}}>
    ttng.wait_barrier %b, %i, %p deps %a, %a : !barrier, !a, !a
    // CHECK-NEXT: ttng.inval_barrier %arg0 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
    ttng.inval_barrier %b : !barrier
    // CHECK-NEXT: ttng.fence_async_shared {bCluster = false}
    ttng.fence_async_shared {bCluster = false}
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @copies(
  tt.func @copies(%d: !block, %r: !row, %m: !image, %s: !b, %b: !barrier, %x: tensor<64xi32>, %i: i32, %o: i16, %p: i1) {
    // CHECK-NEXT: ttng.async_tma_copy_global_to_local %arg0[%arg6, %arg6] %arg3, %arg4, %arg8 : !tt.tensordesc<64x64xf16, #shared1>, !ttg.memdesc<1xi64, {{.*}}> -> !ttg.memdesc<64x64xf16, {{.*}}>
    ttng.async_tma_copy_global_to_local %d[%i, %i] %s, %b, %p : !block, !barrier -> !b
    // CHECK-NEXT: ttng.async_tma_copy_global_to_local %arg2[%arg6, %arg6, %arg6] offsets = [%arg7] %arg3, %arg4, %arg8 : !ttng.tensordesc_im2col<64x64xf16, #shared1>, !ttg.memdesc<1xi64, {{.*}}> -> !ttg.memdesc<64x64xf16, {{.*}}>
    ttng.async_tma_copy_global_to_local %m[%i, %i, %i] offsets = [%o] %s, %b, %p : !image, !barrier -> !b
    // CHECK-NEXT: ttng.async_tma_copy_local_to_global %arg0[%arg6, %arg6] %arg3 {cachePolicy = #tt.cache_policy<cache_modifier = none, eviction_policy = evict_last>} : !tt.tensordesc<64x64xf16, #shared1>, !ttg.memdesc<64x64xf16, {{.*}}>
    ttng.async_tma_copy_local_to_global %d[%i, %i] %s {cachePolicy = #tt.cache_policy<cache_modifier = none, eviction_policy = evict_last>} : !block, !b
    // CHECK-NEXT: ttng.async_tma_reduce max, %arg0[%arg6, %arg6] %arg3 : !tt.tensordesc<64x64xf16, #shared1>, !ttg.memdesc<64x64xf16, {{.*}}>
    ttng.async_tma_reduce max, %d[%i, %i] %s : !block, !b
    // CHECK-NEXT: ttng.async_tma_gather %arg1[%arg5, %arg6] %arg3, %arg4, %arg8 : !tt.tensordesc<1x64xf16, #shared1>, tensor<64xi32>, i32, !ttg.memdesc<1xi64, {{.*}}>, !ttg.memdesc<64x64xf16, {{.*}}>, i1
    ttng.async_tma_gather %r[%x, %i] %s, %b, %p : !row, tensor<64xi32>, i32, !barrier, !b, i1
    // CHECK-NEXT: ttng.async_tma_scatter %arg1[%arg5, %arg6] %arg3 : !tt.tensordesc<1x64xf16, #shared1>, tensor<64xi32>, i32, !ttg.memdesc<64x64xf16, {{.*}}>
    ttng.async_tma_scatter %r[%x, %i] %s : !row, tensor<64xi32>, i32, !b
    // CHECK-NEXT: ttng.async_tma_store_wait {pendings = 0 : i32, read_only}
    ttng.async_tma_store_wait {pendings = 0 : i32, read_only}
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @descriptors(
  tt.func @descriptors(%raw: !tt.ptr<i8>, %data: !tt.ptr<f16>, %i: i32, %stride: i64) {
    // CHECK-NEXT: ttng.tensormap_create %arg0, %arg1, [%arg2, %arg2], [%arg2, %arg2], [%arg3], [%arg2, %arg2] {elem_type = 6 : i32, fill_mode = 0 : i32, interleave_layout = 0 : i32, swizzle_mode = 3 : i32} : (!tt.ptr<i8>, !tt.ptr<f16>, i32, i32, i32, i32, i64, i32, i32) -> ()
    ttng.tensormap_create %raw, %data, [%i, %i], [%i, %i], [%stride], [%i, %i] {elem_type = 6 : i32, fill_mode = 0 : i32, interleave_layout = 0 : i32, swizzle_mode = 3 : i32} : (!tt.ptr<i8>, !tt.ptr<f16>, i32, i32, i32, i32, i64, i32, i32) -> ()
    // CHECK-NEXT: ttng.tensormap_fenceproxy_acquire %arg0 : !tt.ptr<i8>
    ttng.tensormap_fenceproxy_acquire %raw : !tt.ptr<i8>
    // CHECK-NEXT: %0 = ttng.reinterpret_tensor_descriptor %arg0 : !tt.ptr<i8> to !tt.tensordesc<64x64xf16, #shared1>
    %0 = ttng.reinterpret_tensor_descriptor %raw : !tt.ptr<i8> to !block
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @warp_group_dot(
  tt.func @warp_group_dot(%a: !a, %b: !b, %c: !product, %p: i1) {
    // CHECK-NEXT: %0 = ttng.warp_group_dot %arg0, %arg1, %arg2, %arg3 {isAsync = true} : !ttg.memdesc<128x64xf16, {{.*}}> * !ttg.memdesc<64x64xf16, {{.*}}> -> tensor<128x64xf32, #mma>
    %0 = ttng.warp_group_dot %a, %b, %c, %p {isAsync = true} : !a * !b -> !product
    // CHECK-NEXT: %1:2 = ttng.warp_group_dot_wait %0, %arg1 {pendings = 0 : i32} : tensor<128x64xf32, #mma>, !ttg.memdesc<64x64xf16, {{.*}}>
    %1:2 = ttng.warp_group_dot_wait %0, %b {pendings = 0 : i32} : !product, !b
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @tensor_memory(
  tt.func @tensor_memory(%v: !sums, %s: !ttg.memdesc<128x64xf32, #nv32, #smem, mutable>, %p: i1) {
    // CHECK-NEXT: %result, %token = ttng.tmem_alloc : () -> (!ttg.memdesc<128x64xf32, {{.*}}>, !ttg.async.token)
    %t, %ready = ttng.tmem_alloc : () -> (!acc, !token)
    // CHECK-NEXT: %0 = ttng.tmem_store %arg0, %result[%token], %arg2 : tensor<128x64xf32, #blocked> -> !ttg.memdesc<128x64xf32, {{.*}}>
    %stored = ttng.tmem_store %v, %t[%ready], %p : !sums -> !acc
    // CHECK-NEXT: %result_0 = ttng.tmem_load %result : !ttg.memdesc<128x64xf32, {{.*}}> -> tensor<128x64xf32, #blocked>
    %0 = ttng.tmem_load %t : !acc -> !sums
    // CHECK-NEXT: %result_1, %token_2, %red = ttng.tmem_load %result[] {abs = true, redOp = #ttng.redOp<max>} : !ttg.memdesc<128x64xf32, {{.*}}> -> tensor<128x64xf32, #blocked>, tensor<128xf32, #ttg.slice<{dim = 1, parent = #blocked}>>
    %1, %loaded, %largest = ttng.tmem_load %t[] {abs = true, redOp = #ttng.redOp<max>} : !acc -> !sums, tensor<128xf32, #ttg.slice<{dim = 1, parent = #row_regs}>>
    // CHECK-NEXT: %1 = ttng.tmem_subslice %result {offset = 32 : i32} : !ttg.memdesc<128x64xf32, {{.*}}> -> !ttg.memdesc<128x32xf32, {{.*}}>
    %2 = ttng.tmem_subslice %t {offset = 32 : i32} : !acc -> !ttg.memdesc<128x32xf32, #acc, #tm, mutable, 128x64>
    // CHECK-NEXT: ttng.tmem_copy %arg1, %result : !ttg.memdesc<128x64xf32, {{.*}}>, !ttg.memdesc<128x64xf32, {{.*}}>
    ttng.tmem_copy %s, %t : !ttg.memdesc<128x64xf32, #nv32, #smem, mutable>, !acc
    // CHECK-NEXT: ttng.tmem_wait store
    ttng.tmem_wait store
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @tensor_cores(
  tt.func @tensor_cores(%a: !a, %b: !b, %a8: !a8, %b8: !b8, %d: !acc, %s: !scales, %done: !barrier, %p: i1) {
    // CHECK-NEXT: %0 = ttng.tc_gen5_mma %arg0, %arg1, %arg4[], %arg7, %arg7, %arg6[%arg7] {is_async} : !ttg.memdesc<128x64xf16, {{.*}}>, !ttg.memdesc<64x64xf16, {{.*}}>, !ttg.memdesc<128x64xf32, {{.*}}>, !ttg.memdesc<1xi64, {{.*}}>
    %0 = ttng.tc_gen5_mma %a, %b, %d[], %p, %p, %done[%p] {is_async} : !a, !b, !acc, !barrier
    // CHECK-NEXT: ttng.tc_gen5_mma_scaled %arg2, %arg3, %arg4, %arg5, %arg5, %arg7, %arg7 lhs = e5m2 rhs = e5m2 : !ttg.memdesc<128x128xf8E5M2, {{.*}}>, !ttg.memdesc<128x64xf8E5M2, {{.*}}>, !ttg.memdesc<128x64xf32, {{.*}}>, !ttg.memdesc<128x4xi8, {{.*}}>, !ttg.memdesc<128x4xi8, {{.*}}>
    ttng.tc_gen5_mma_scaled %a8, %b8, %d, %s, %s, %p, %p lhs = e5m2 rhs = e5m2 : !a8, !b8, !acc, !scales, !scales
    // CHECK-NEXT: ttng.tc_gen5_commit %arg6, %arg7 descs %arg0 : !ttg.memdesc<1xi64, {{.*}}>, !ttg.memdesc<128x64xf16, {{.*}}>
    ttng.tc_gen5_commit %done, %p descs %a : !barrier, !a
    // CHECK-NEXT: tt.return
    tt.return
  }

  // CHECK-LABEL: @packed_arithmetic(
  tt.func @packed_arithmetic(%x: !packed) {
    // CHECK-NEXT: %0 = ttng.packed_arith fma %arg0, %arg0, %arg0 : (tensor<16x16xf16, #blocked1>, tensor<16x16xf16, #blocked1>, tensor<16x16xf16, #blocked1>) -> tensor<16x16xf16, #blocked1>
    %0 = ttng.packed_arith fma %x, %x, %x : (!packed, !packed, !packed) -> !packed
    // CHECK-NEXT: tt.return
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#each_cta = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0], CGALayout = [[1]]}>
#both_ctas = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0], CGALayout = [[0]]}>
#cluster_regs = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0], CGALayout = [[0]]}>
!barriers = !ttg.memdesc<2xi64, #each_cta, #smem, mutable>
!response = !ttg.memdesc<2xi64, #both_ctas, #smem, mutable>
module attributes {"ttg.num-ctas" = 2 : i32, "ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @cluster(
  tt.func @cluster(%b: !barriers, %r: !response, %v: tensor<2xi64, #cluster_regs>) {
    // CHECK-NEXT: ttng.fence_mbarrier_init_release_cluster
    ttng.fence_mbarrier_init_release_cluster
    // CHECK-NEXT: ttng.cluster_barrier {relaxed = true}
    ttng.cluster_barrier {relaxed = true}
    // CHECK-NEXT: ttng.arrive_barrier %arg0, 1 {multicastCTA = 1 : i32} : !ttg.memdesc<2xi64, {{.*}}>
    ttng.arrive_barrier %b, 1 {multicastCTA = 1 : i32} : !barriers
    // CHECK-NEXT: ttng.async_shared_store %arg2, %arg1, %arg0 : tensor<2xi64, #blocked> -> !ttg.memdesc<2xi64, {{.*}}>, !ttg.memdesc<2xi64, {{.*}}>
    ttng.async_shared_store %v, %r, %b : tensor<2xi64, #cluster_regs> -> !response, !barriers
    // CHECK-NEXT: ttng.clc_try_cancel %arg1, %arg0 : !ttg.memdesc<2xi64, {{.*}}>, !ttg.memdesc<2xi64, {{.*}}>
    ttng.clc_try_cancel %r, %b : !response, !barriers
    // CHECK-NEXT: %0 = ttng.clc_load_result %arg1 : !ttg.memdesc<2xi64, #shared1, #smem, mutable> -> i128
    %0 = ttng.clc_load_result %r : !response -> i128
    // CHECK-NEXT: %1 = ttng.clc_is_canceled %0 : i128 -> i1
    %1 = ttng.clc_is_canceled %0 : i128 -> i1
    // CHECK-NEXT: %2 = ttng.clc_get_program_id %0, y : i128 -> i32
    %2 = ttng.clc_get_program_id %0, y : i128 -> i32
    // CHECK-NEXT: %3 = ttng.clc_try_cancel_sync : tensor<2xi64, #blocked>
    %3 = ttng.clc_try_cancel_sync : tensor<2xi64, #cluster_regs>
    // CHECK-NEXT: tt.return
    tt.return
  }
}
