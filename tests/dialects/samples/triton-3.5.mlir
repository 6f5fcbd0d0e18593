#mma = #ttg.amd_mfma<{version = 4, warpsPerCTA = [2, 2], tilesPerWarp = [2, 1], instrShape = [16, 16], isTransposed = true, elementType = f64}>
#shared = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#shared1 = #ttg.nvmma_shared<{swizzlingByteWidth = 0, transposed = false, elementBitWidth = 8, CTAsPerCGA = [1, 1, 1], CTASplitNum = [1, 1, 1], CTAOrder = [2, 1, 0]}>
#shared2 = #ttg.padded_shared<[32:+2] {order = [1, 0]}>
#smem = #ttg.shared_memory
#tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, unpacked = true>
#tmem1 = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, unpacked = false, CTASplitM = 2>
#tmem_scales = #ttng.tensor_memory_scales_encoding<>
module {
  module attributes {"ttg.num-warps" = 4 : i32} {
    tt.func @nvidia(%arg0: i32, %arg1: !ttg.memdesc<3x128x64xf16, #shared, #smem, mutable>, %arg2: !ttg.memdesc<1x2x256xi8, #shared1, #smem>, %arg3: !ttg.memdesc<128x4xi8, #tmem_scales, #ttng.tensor_memory, mutable>, %arg4: i1, %arg5: !ttg.memdesc<64x64xf16, #shared, #smem>, %arg6: !ttg.memdesc<128x64xf16, #tmem, #ttng.tensor_memory, mutable>) {
      %0 = ttg.memdesc_index %arg1[%arg0] : !ttg.memdesc<3x128x64xf16, #shared, #smem, mutable> -> !ttg.memdesc<128x64xf16, #shared, #smem, mutable, 3x128x64>
      %1 = ttg.memdesc_subslice %0[64, 0] : !ttg.memdesc<128x64xf16, #shared, #smem, mutable, 3x128x64> -> !ttg.memdesc<64x64xf16, #shared, #smem, mutable, 3x128x64>
      ttng.tmem_copy %arg2, %arg3 : !ttg.memdesc<1x2x256xi8, #shared1, #smem>, !ttg.memdesc<128x4xi8, #tmem_scales, #ttng.tensor_memory, mutable>
      ttng.tc_gen5_mma %0, %arg5, %arg6, %arg4, %arg4 : !ttg.memdesc<128x64xf16, #shared, #smem, mutable, 3x128x64>, !ttg.memdesc<64x64xf16, #shared, #smem>, !ttg.memdesc<128x64xf16, #tmem, #ttng.tensor_memory, mutable>
      tt.return
    }
  }
  module attributes {"ttg.num-ctas" = 2 : i32, "ttg.num-warps" = 4 : i32} {
    tt.func @pair() {
      %result = ttng.tmem_alloc : () -> !ttg.memdesc<256x64xf16, #tmem1, #ttng.tensor_memory, mutable>
      tt.return
    }
  }
  module attributes {"ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 64 : i32} {
    tt.func @amd(%arg0: !ttg.memdesc<64x32xf64, #shared2, #smem, mutable>) {
      %0 = ttg.local_load %arg0 : !ttg.memdesc<64x32xf64, #shared2, #smem, mutable> -> tensor<64x32xf64, #mma>
      %1 = amdgpu.concat %0, %0 : tensor<64x32xf64, #mma>, tensor<64x32xf64, #mma> -> tensor<128x32xf64, #mma>
      %2 = amdgpu.extract_slice %1 [64, 0] : tensor<128x32xf64, #mma> to tensor<64x32xf64, #mma>
      tt.return
    }
  }
}
