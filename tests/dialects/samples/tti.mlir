#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#mma = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#shared1 = #ttg.nvmma_shared<{swizzlingByteWidth = 64, transposed = false, elementBitWidth = 16}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%arg0: i1, %arg1: i32, %arg2: !tt.ptr<i32>, %arg3: !ttg.memdesc<1xi64, #shared, #smem, mutable>, %arg4: !tt.tensordesc<32x32xf16, #shared1>, %arg5: tensor<128x!tt.ptr<f32>, #blocked>, %arg6: tensor<128xi1, #blocked>, %arg7: tensor<128xf32, #blocked>, %arg8: tensor<128xi32, #blocked>, %arg9: !ttg.memdesc<128xf32, #shared, #smem, mutable>, %arg10: tensor<64x32xi8, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 4}>>, %arg11: tensor<32x8xi8, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 4}>>, %arg12: tensor<64x8xi32, #mma>) {
    tti.experimental_assert_uniform %arg0, "a race"
    %0 = tti.experimental_buffer_descriptors [0, 64], [64, 8], shared_mem : tensor<2xi64, #blocked>
    %1 = tti.experimental_memdesc_to_i32 %arg3 : <1xi64, #shared, #smem, mutable>
    %2 = tti.experimental_memory_offset_to_i32 16, tensor_mem
    %3 = tti.experimental_cluster_cta_id : i32
    %4 = tti.experimental_local_gather %arg9[%arg8] offsets = [%arg1] {axis = 0 : i32} : !ttg.memdesc<128xf32, #shared, #smem, mutable>, tensor<128xi32, #blocked> -> tensor<128xf32, #blocked>
    tti.experimental_lock_acquire %arg2, %arg0 : !tt.ptr<i32>
    %5 = tti.experimental_fpsan_embed %arg7 : (tensor<128xf32, #blocked>) -> tensor<128xi32, #blocked>
    %6 = tti.experimental_fpsan_unembed %5 : (tensor<128xi32, #blocked>) -> tensor<128xf32, #blocked>
    %7 = tti.dot_i8 %arg10, %arg11, %arg12, aSigned = true, bSigned = false : tensor<64x32xi8, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 4}>> * tensor<32x8xi8, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 4}>> -> tensor<64x8xi32, #mma>
    tti.experimental_gsan_init
    tti.experimental_gsan_cluster_barrier_sync %arg2 : <i32>
    tti.experimental_gsan_mbarrier_table_init %arg2, 4 : <i32>
    tti.experimental_gsan_mbarrier_init %arg2, %arg3, 2 : <i32>, !ttg.memdesc<1xi64, #shared, #smem, mutable>
    tti.experimental_gsan_mbarrier_arrive %arg2, %arg3, %arg0, 1 {multicast = false, multicastMasks = array<i32>, sourceBroadcastMask = 0 : i32} : <i32>, !ttg.memdesc<1xi64, #shared, #smem, mutable>
    tti.experimental_gsan_mbarrier_wait %arg2, %arg3, %arg1, %arg0 : <i32>, !ttg.memdesc<1xi64, #shared, #smem, mutable>
    tti.experimental_gsan_tensor_access %arg5, true, %arg6 : tensor<128x!tt.ptr<f32>, #blocked>
    tti.experimental_gsan_tensordesc_access %arg4[%arg1, %arg1], false, %arg0 : !tt.tensordesc<32x32xf16, #shared1>
    tti.experimental_gsan_indexed_tensordesc_access %arg4[%arg8, %arg1], true : !tt.tensordesc<32x32xf16, #shared1>, tensor<128xi32, #blocked>
    tti.experimental_gsan_atomic_tensordesc_access %arg4[%arg1, %arg1], relaxed, gpu : !tt.tensordesc<32x32xf16, #shared1>
    %8 = tti.experimental_gsan_atomic_load acquire, sys, %arg5, %arg6 : (tensor<128x!tt.ptr<f32>, #blocked>, tensor<128xi1, #blocked>) -> tensor<128xf32, #blocked>
    tti.experimental_gsan_atomic_store release, cta, %arg5, %arg7, %arg6 : tensor<128x!tt.ptr<f32>, #blocked>
    tti.experimental_gsan_atomic_poll acquire, gpu, %arg2, %arg0 : !tt.ptr<i32>
    %9 = tti.experimental_gsan_atomic_rmw fadd, acq_rel, gpu, %arg5, %arg7 : (tensor<128x!tt.ptr<f32>, #blocked>, tensor<128xf32, #blocked>) -> tensor<128xf32, #blocked>
    %10 = tti.experimental_gsan_atomic_cas acq_rel, gpu, %arg2, %arg1, %arg1 : (!tt.ptr<i32>, i32, i32) -> i32
    tt.return
  }
}
