// RUN: tritonx-opt %s | filecheck %s
// RUN: xdsl-opt %s | tritonx-opt | filecheck %s

// What Triton 3.6 prints is printed back unchanged.

// CHECK: #blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
// CHECK-NEXT: #shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
// CHECK-NEXT: #shared1 = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 32}>
// CHECK-NEXT: #shared2 = #ttg.padded_shared<[64:+4] {order = [1, 0], shape = [32, 64]}>
// CHECK-NEXT: #smem = #ttg.shared_memory
// CHECK-NEXT: #tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, colStride = 1>
// CHECK-NEXT: #tmem1 = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#shared1 = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 32}>
#shared2 = #ttg.padded_shared<[64:+4] {order = [1, 0], shape = [32, 64]}>
#smem = #ttg.shared_memory
#tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, colStride = 1>
#tmem1 = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>

// CHECK-NEXT: module attributes {"ttg.num-warps" = 4 : i32} {
module attributes {"ttg.num-warps" = 4 : i32} {

  // CHECK-NEXT: tt.func @block_pointers(%arg0: !tt.ptr<f32>, %arg1: i64, %arg2: i32, %arg3: !tt.ptr<f32, 3>) {
  // CHECK-NEXT: %0 = tt.make_tensor_ptr %arg0, [%arg1], [%arg1], [%arg2] {order = array<i32: 0>} : <tensor<8xf32>>
  // CHECK-NEXT: %1 = tt.advance %0, [%arg2] : <tensor<8xf32>>
  // CHECK-NEXT: %2 = tt.load %1 cacheModifier = cg evictionPolicy = evict_first {boundaryCheck = array<i32: 0>, padding = 2 : i32} : !tt.ptr<tensor<8xf32>>
  // CHECK-NEXT: tt.store %0, %2 cacheModifier = wt : !tt.ptr<tensor<8xf32>>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @block_pointers(%arg0: !tt.ptr<f32>, %arg1: i64, %arg2: i32, %arg3: !tt.ptr<f32, 3>) {
    %0 = tt.make_tensor_ptr %arg0, [%arg1], [%arg1], [%arg2] {order = array<i32: 0>} : <tensor<8xf32>>
    %1 = tt.advance %0, [%arg2] : <tensor<8xf32>>
    %2 = tt.load %1 cacheModifier = cg evictionPolicy = evict_first {boundaryCheck = array<i32: 0>, padding = 2 : i32} : !tt.ptr<tensor<8xf32>>
    tt.store %0, %2 cacheModifier = wt : !tt.ptr<tensor<8xf32>>
    tt.return
  }

  // CHECK-NEXT: tt.func @nvidia(%arg0: tensor<128x!tt.ptr<f32>, #blocked>, %arg1: !ttg.memdesc<128xf32, #shared, #smem, mutable>, %arg2: !ttg.memdesc<128x128xf32, #shared1, #smem, mutable>, %arg3: !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable>, %arg4: !ttg.memdesc<1xi64, #shared, #smem, mutable>, %arg5: !tt.tensordesc<tensor<128x128xf32, #shared1>>, %arg6: i32, %arg7: i1) {
  // CHECK-NEXT: %0 = ttg.async_copy_global_to_local %arg0, %arg1 cacheModifier = ca : tensor<128x!tt.ptr<f32>, #blocked> -> <128xf32, #shared, #smem, mutable>
  // CHECK-NEXT: ttng.async_tma_copy_global_to_local %arg5[%arg6, %arg6] %arg2, %arg4, %arg7 evictionPolicy = evict_last : !tt.tensordesc<tensor<128x128xf32, #shared1>>, !ttg.memdesc<1xi64, #shared, #smem, mutable> -> !ttg.memdesc<128x128xf32, #shared1, #smem, mutable>
  // CHECK-NEXT: ttng.tmem_copy %arg2, %arg3, %arg4 : !ttg.memdesc<128x128xf32, #shared1, #smem, mutable>, !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable>, !ttg.memdesc<1xi64, #shared, #smem, mutable>
  // CHECK-NEXT: %1 = ttng.tmem_subslice %arg3 {N = 64 : i32} : !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable> -> !ttg.memdesc<128x64xf32, #tmem1, #ttng.tensor_memory, mutable, 128x128>
  // CHECK-NEXT: ttg.local_barrier
  // CHECK-NEXT: ttng.cluster_arrive {relaxed = true}
  // CHECK-NEXT: ttng.cluster_wait
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @nvidia(%arg0: tensor<128x!tt.ptr<f32>, #blocked>, %arg1: !ttg.memdesc<128xf32, #shared, #smem, mutable>, %arg2: !ttg.memdesc<128x128xf32, #shared1, #smem, mutable>, %arg3: !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable>, %arg4: !ttg.memdesc<1xi64, #shared, #smem, mutable>, %arg5: !tt.tensordesc<tensor<128x128xf32, #shared1>>, %arg6: i32, %arg7: i1) {
    %0 = ttg.async_copy_global_to_local %arg0, %arg1 cacheModifier = ca : tensor<128x!tt.ptr<f32>, #blocked> -> <128xf32, #shared, #smem, mutable>
    ttng.async_tma_copy_global_to_local %arg5[%arg6, %arg6] %arg2, %arg4, %arg7 evictionPolicy = evict_last : !tt.tensordesc<tensor<128x128xf32, #shared1>>, !ttg.memdesc<1xi64, #shared, #smem, mutable> -> !ttg.memdesc<128x128xf32, #shared1, #smem, mutable>
    ttng.tmem_copy %arg2, %arg3, %arg4 : !ttg.memdesc<128x128xf32, #shared1, #smem, mutable>, !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable>, !ttg.memdesc<1xi64, #shared, #smem, mutable>
    %1 = ttng.tmem_subslice %arg3 {N = 64 : i32} : !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable> -> !ttg.memdesc<128x64xf32, #tmem1, #ttng.tensor_memory, mutable, 128x128>
    ttg.local_barrier
    ttng.cluster_arrive {relaxed = true}
    ttng.cluster_wait
    tt.return
  }

  // CHECK-NEXT: tt.func @amd(%arg0: !tt.ptr<f32>, %arg1: tensor<128xi32, #blocked>, %arg2: !ttg.memdesc<128xf32, #shared, #smem, mutable>, %arg3: !tt.tensordesc<tensor<32x64xf16, #shared2>>, %arg4: !ttg.memdesc<32x64xf16, #shared2, #smem, mutable>, %arg5: i32, %arg6: i1, %arg7: !tt.tensordesc<tensor<128xf32, #shared>>) {
  // CHECK-NEXT: %0 = amdg.buffer_load %arg0[%arg1] cacheModifier = cg stride = %arg5 : tensor<128xf32, #blocked>
  // CHECK-NEXT: amdg.buffer_store %0, %arg0[%arg1] : tensor<128xf32, #blocked>
  // CHECK-NEXT: %1 = amdg.buffer_atomic_rmw fadd, relaxed, gpu, %0, %arg0[%arg1] : tensor<128xf32, #blocked>
  // CHECK-NEXT: %2 = amdg.buffer_load_to_local %arg0[%arg1] cacheModifier = ca into %arg2 : <f32>[tensor<128xi32, #blocked>]  -> <128xf32, #shared, #smem, mutable>
  // CHECK-NEXT: %3 = amdg.async_tdm_copy_global_to_local %arg3[%arg5, %arg5] into %arg4, %arg6 : !tt.tensordesc<tensor<32x64xf16, #shared2>> -> !ttg.memdesc<32x64xf16, #shared2, #smem, mutable>
  // CHECK-NEXT: amdg.async_tdm_copy_local_to_global %arg7[%arg5] from %arg2 : !ttg.memdesc<128xf32, #shared, #smem, mutable> -> !tt.tensordesc<tensor<128xf32, #shared>>
  // CHECK-NEXT: amdg.memory_counter_wait ds(0)
  // CHECK-NEXT: amdg.instruction_sched_hint {variant = #amdg.SchedHintVariant<attention>}
  // CHECK-NEXT: rocdl.sched.barrier 6
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @amd(%arg0: !tt.ptr<f32>, %arg1: tensor<128xi32, #blocked>, %arg2: !ttg.memdesc<128xf32, #shared, #smem, mutable>, %arg3: !tt.tensordesc<tensor<32x64xf16, #shared2>>, %arg4: !ttg.memdesc<32x64xf16, #shared2, #smem, mutable>, %arg5: i32, %arg6: i1, %arg7: !tt.tensordesc<tensor<128xf32, #shared>>) {
    %0 = amdg.buffer_load %arg0[%arg1] cacheModifier = cg stride = %arg5 : tensor<128xf32, #blocked>
    amdg.buffer_store %0, %arg0[%arg1] : tensor<128xf32, #blocked>
    %1 = amdg.buffer_atomic_rmw fadd, relaxed, gpu, %0, %arg0[%arg1] : tensor<128xf32, #blocked>
    %2 = amdg.buffer_load_to_local %arg0[%arg1] cacheModifier = ca into %arg2 : <f32>[tensor<128xi32, #blocked>]  -> <128xf32, #shared, #smem, mutable>
    %3 = amdg.async_tdm_copy_global_to_local %arg3[%arg5, %arg5] into %arg4, %arg6 : !tt.tensordesc<tensor<32x64xf16, #shared2>> -> !ttg.memdesc<32x64xf16, #shared2, #smem, mutable>
    amdg.async_tdm_copy_local_to_global %arg7[%arg5] from %arg2 : !ttg.memdesc<128xf32, #shared, #smem, mutable> -> !tt.tensordesc<tensor<128xf32, #shared>>
    amdg.memory_counter_wait ds(0)
    amdg.instruction_sched_hint {variant = #amdg.SchedHintVariant<attention>}
    rocdl.sched.barrier 6
    tt.return
  }

}
