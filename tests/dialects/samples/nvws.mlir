#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#shared = #ttg.nvmma_shared<{swizzlingByteWidth = 64, transposed = false, elementBitWidth = 16}>
#shared1 = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%arg0: !ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>, %arg1: i32, %arg2: i1, %arg3: !tt.tensordesc<32x32xf16, #shared>, %arg4: tensor<128xi32, #blocked>, %arg5: !ttg.memdesc<2xi64, #shared1, #smem, mutable>) {
    %0 = nvws.aref.create %arg0, %arg0 : <[!ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>]>
    %buffers:2, %token = nvws.aref.put.enter %0[%arg1, %arg1] : <[!ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>]> -> !ttg.memdesc<32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<32x32xf16, #shared, #smem, mutable>, !ttg.async.token
    nvws.descriptor_load %arg3[%arg1, %arg1] 2048 %buffers#0 : !tt.tensordesc<32x32xf16, #shared>, i32, i32, !ttg.memdesc<32x32xf16, #shared, #smem, mutable>
    nvws.descriptor_gather %arg3[%arg4, %arg1] 2048 %buffers#1 : !tt.tensordesc<32x32xf16, #shared>, tensor<128xi32, #blocked>, i32, !ttg.memdesc<32x32xf16, #shared, #smem, mutable>
    nvws.aref.put.exit %0[%arg1], %token [#nvws.async_op<tma_load>] : <[!ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>]>, !ttg.async.token
    %1:2 = nvws.warp_group
    partition0 num_warps(4) {
      nvws.warp_group.yield %arg1, %arg2 : i32, i1
    }
    partition1 num_warps(2) {
      %buffers_0:2, %token_1 = nvws.aref.get.enter %0 : <[!ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>]> -> !ttg.memdesc<32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<32x32xf16, #shared, #smem, mutable>, !ttg.async.token
      %4:2 = nvws.aref.buffer %0, %token_1 : <[!ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>]>, !ttg.async.token -> !ttg.memdesc<32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<32x32xf16, #shared, #smem, mutable>
      nvws.aref.get.exit %0, %token_1 [#nvws.async_op<none>] : <[!ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>, !ttg.memdesc<2x32x32xf16, #shared, #smem, mutable>]>, !ttg.async.token
      nvws.warp_group.return
    } -> (i32, i1)
    %2 = nvws.warp_group
    partition0 num_warps(4) {
      nvws.warp_group.yield %arg1 : i32
    } -> i32
    %3 = nvws.create_token {loadType = 2 : i32, numBuffers = 3 : i32} : tensor<3x!nvws.token>
    nvws.producer_acquire %3, %arg1, %arg2 : tensor<3x!nvws.token>, i32, i1
    nvws.consumer_release %3, %arg1 : tensor<3x!nvws.token>, i32
    nvws.clc_try_cancel %arg5 : !ttg.memdesc<2xi64, #shared1, #smem, mutable>
    tt.return
  }
}
