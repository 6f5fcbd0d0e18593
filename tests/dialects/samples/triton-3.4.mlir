#blocked = #ttg.blocked<{sizePerThread = [1, 64], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
#mma = #ttg.amd_mfma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 16], isTransposed = true}>
#shared = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#shared1 = #ttg.nvmma_shared<{swizzlingByteWidth = 0, transposed = false, elementBitWidth = 8}>
#shared2 = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#smem = #ttg.shared_memory
#tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, unpacked = true>
#tmem_scales = #ttng.tensor_memory_scales_encoding<>
module {
  llvm.func @lowered(%arg0: !llvm.ptr<3>) {
    %0 = nvgpu.cluster_id
    nvgpu.wgmma_fence
    %1 = nvgpu.ldmatrix %arg0 {trans} : (!llvm.ptr<3>) -> i32
    nvgpu.stmatrix %arg0, %1 : !llvm.ptr<3>, i32
    llvm.return
  }
  module attributes {"ttg.num-warps" = 4 : i32} {
    tt.func @nvidia(%arg0: i32, %arg1: i1, %arg2: tensor<128x64x!tt.ptr<f16>, #blocked>, %arg3: !ttg.memdesc<64x64xf16, #shared, #smem>, %arg4: !ttg.memdesc<128x64xf16, #tmem, #ttng.tensor_memory, mutable>, %arg5: !ttg.memdesc<1x512xi8, #shared1, #smem>, %arg6: !ttg.memdesc<128x4xi8, #tmem_scales, #ttng.tensor_memory, mutable>) {
      %c0_i32 = arith.constant 0 : i32
      %0 = ttg.local_alloc : () -> !ttg.memdesc<3x128x64xf16, #shared, #smem, mutable>
      %1 = ttg.memdesc_subview %0[%arg0, %c0_i32, %c0_i32] : !ttg.memdesc<3x128x64xf16, #shared, #smem, mutable> -> !ttg.memdesc<128x64xf16, #shared, #smem, mutable, 3x128x64>
      %2 = ttg.async_copy_global_to_local %arg2, %1 : tensor<128x64x!tt.ptr<f16>, #blocked> -> <128x64xf16, #shared, #smem, mutable, 3x128x64>
      %3 = ttg.async_commit_group %2
      %4 = ttg.async_wait %3 {num = 1 : i32}
      %5 = ttg.async_wait  {num = 0 : i32}
      %6 = ttg.local_alloc : () -> !ttg.memdesc<3xi64, #shared2, #smem, mutable>
      %7 = ttg.memdesc_subview %6[%arg0] : !ttg.memdesc<3xi64, #shared2, #smem, mutable> -> !ttg.memdesc<1xi64, #shared2, #smem, mutable, 3>
      ttng.init_barrier %7, 1 : !ttg.memdesc<1xi64, #shared2, #smem, mutable, 3>
      ttng.tmem_copy %arg5, %arg6,  : (!ttg.memdesc<1x512xi8, #shared1, #smem>, !ttg.memdesc<128x4xi8, #tmem_scales, #ttng.tensor_memory, mutable>) -> ()
      ttng.tc_gen5_mma %1, %arg3, %arg4, %arg1, %arg1, %7[%arg1] : !ttg.memdesc<128x64xf16, #shared, #smem, mutable, 3x128x64>, !ttg.memdesc<64x64xf16, #shared, #smem>, !ttg.memdesc<128x64xf16, #tmem, #ttng.tensor_memory, mutable>, !ttg.memdesc<1xi64, #shared2, #smem, mutable, 3>
      %result = ttng.tmem_load %arg4 : !ttg.memdesc<128x64xf16, #tmem, #ttng.tensor_memory, mutable> -> tensor<128x64xf16, #blocked>
      tt.return
    }
  }
  module attributes {"ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 64 : i32} {
    tt.func @amd(%arg0: !tt.ptr<f32>, %arg1: tensor<32x32xi32, #mma>, %arg2: i1) {
      %0 = amdgpu.buffer_load %arg0[%arg1] cacheModifier = cg {OpIdx = #amdgpu.OpIdx<1>} : tensor<32x32xf32, #mma>
      amdgpu.cond_barrier %arg2
      amdgpu.instruction_sched_hint {isBufferLoadsAEnabled = false, isBufferLoadsBEnabled = true, numDsReadsA = #amdgpu.InstCounter<0, none>, numDsReadsB = #amdgpu.InstCounter<0, none>, numDsWritesA = #amdgpu.InstCounter<0, none>, numDsWritesB = #amdgpu.InstCounter<0, none>, numGlobalLoadsA = #amdgpu.InstCounter<0, none>, numGlobalLoadsB = #amdgpu.InstCounter<4, vector<8xf16>>, numMMAs = #amdgpu.InstCounter<0, none>, variant = #amdgpu.SchedHintVariant<local_prefetch>}
      amdgpu.buffer_store %0, %arg0[%arg1] : tensor<32x32xf32, #mma>
      tt.return
    }
  }
}
