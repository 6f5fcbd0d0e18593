// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt | filecheck %s

// What AMD's back end adds is printed as Triton 3.9 prints it.

// CHECK: #blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
// CHECK-NEXT: #blocked1 = #ttg.blocked<{sizePerThread = [1, 32], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>
// CHECK-NEXT: #blocked2 = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>
// CHECK-NEXT: #shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
// CHECK-NEXT: #shared1 = #ttg.padded_shared<[64:+4] {order = [1, 0], shape = [32, 64]}>
// CHECK-NEXT: #smem = #ttg.shared_memory
#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
#blocked1 = #ttg.blocked<{sizePerThread = [1, 32], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>
#blocked2 = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#shared1 = #ttg.padded_shared<[64:+4] {order = [1, 0], shape = [32, 64]}>
#smem = #ttg.shared_memory

// CHECK-NEXT: module attributes {"ttg.num-warps" = 1 : i32} {
module attributes {"ttg.num-warps" = 1 : i32} {

  // CHECK-NEXT: tt.func @buffers(%arg0: !tt.ptr<f32>, %arg1: tensor<32xi32, #blocked>, %arg2: tensor<32xi1, #blocked>, %arg3: i32, %arg4: !ttg.memdesc<32xf32, #shared, #smem, mutable>, %arg5: tensor<32x!tt.ptr<f32>, #blocked>) {
  // CHECK-NEXT: %0 = amdg.buffer_load %arg0[%arg1], %arg2 stride = %arg3 {contiguity = 4 : i32} : !tt.ptr<f32> -> tensor<32xf32, #blocked>
  // CHECK-NEXT: amdg.buffer_store %0, %arg0[%arg1] : !tt.ptr<f32> -> tensor<32xf32, #blocked>
  // CHECK-NEXT: %1 = amdg.buffer_atomic_rmw fadd, relaxed, gpu, %0, %arg0[%arg1], %arg2 : !tt.ptr<f32> -> tensor<32xf32, #blocked>
  // CHECK-NEXT: %2 = amdg.buffer_atomic_cas acq_rel, cta, %0, %1, %arg0[%arg1] : !tt.ptr<f32> -> tensor<32xf32, #blocked>
  // CHECK-NEXT: %3 = amdg.buffer_load_to_local %arg0[%arg1] mask = %arg2 other = %0 cachePolicy = #tt.cache_policy<cache_modifier = cg, eviction_policy = evict_normal> into %arg4 : !tt.ptr<f32>[tensor<32xi32, #blocked>] tensor<32xf32, #blocked> -> <32xf32, #shared, #smem, mutable>
  // CHECK-NEXT: %4 = amdg.async_copy_local_to_global %arg4, %arg5 mask %arg2 : !ttg.memdesc<32xf32, #shared, #smem, mutable> -> tensor<32x!tt.ptr<f32>, #blocked>
  // CHECK-NEXT: %5 = amdg.async_wait %3, %4 {num_inst = 0 : i32}
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @buffers(%arg0: !tt.ptr<f32>, %arg1: tensor<32xi32, #blocked>, %arg2: tensor<32xi1, #blocked>, %arg3: i32, %arg4: !ttg.memdesc<32xf32, #shared, #smem, mutable>, %arg5: tensor<32x!tt.ptr<f32>, #blocked>) {
    %0 = amdg.buffer_load %arg0[%arg1], %arg2 stride = %arg3 {contiguity = 4 : i32} : !tt.ptr<f32> -> tensor<32xf32, #blocked>
    amdg.buffer_store %0, %arg0[%arg1] : !tt.ptr<f32> -> tensor<32xf32, #blocked>
    %1 = amdg.buffer_atomic_rmw fadd, relaxed, gpu, %0, %arg0[%arg1], %arg2 : !tt.ptr<f32> -> tensor<32xf32, #blocked>
    %2 = amdg.buffer_atomic_cas acq_rel, cta, %0, %1, %arg0[%arg1] : !tt.ptr<f32> -> tensor<32xf32, #blocked>
    %3 = amdg.buffer_load_to_local %arg0[%arg1] mask = %arg2 other = %0 cachePolicy = #tt.cache_policy<cache_modifier = cg, eviction_policy = evict_normal> into %arg4 : !tt.ptr<f32>[tensor<32xi32, #blocked>] tensor<32xf32, #blocked> -> <32xf32, #shared, #smem, mutable>
    %4 = amdg.async_copy_local_to_global %arg4, %arg5 mask %arg2 : !ttg.memdesc<32xf32, #shared, #smem, mutable> -> tensor<32x!tt.ptr<f32>, #blocked>
    %5 = amdg.async_wait %3, %4 {num_inst = 0 : i32}
    tt.return
  }

  // CHECK-NEXT: tt.func @registers(%arg0: tensor<32xf32, #blocked>, %arg1: tensor<32x32xf32, #blocked1>, %arg2: tensor<32x1xi8, #blocked2>) {
  // CHECK-NEXT: %0 = amdg.concat %arg0, %arg0 : tensor<32xf32, #blocked>, tensor<32xf32, #blocked> -> tensor<64xf32, #blocked>
  // CHECK-NEXT: %1 = amdg.extract_slice %0 [32] : tensor<64xf32, #blocked> to tensor<32xf32, #blocked>
  // CHECK-NEXT: %2 = amdg.scaled_downcast_fp8 %arg1 scale %arg2 {axis = 1 : i32} : tensor<32x32xf32, #blocked1>, tensor<32x1xi8, #blocked2> -> tensor<32x32xf8E5M2, #blocked1>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @registers(%arg0: tensor<32xf32, #blocked>, %arg1: tensor<32x32xf32, #blocked1>, %arg2: tensor<32x1xi8, #blocked2>) {
    %0 = amdg.concat %arg0, %arg0 : tensor<32xf32, #blocked>, tensor<32xf32, #blocked> -> tensor<64xf32, #blocked>
    %1 = amdg.extract_slice %0 [32] : tensor<64xf32, #blocked> to tensor<32xf32, #blocked>
    %2 = amdg.scaled_downcast_fp8 %arg1 scale %arg2 {axis = 1 : i32} : tensor<32x32xf32, #blocked1>, tensor<32x1xi8, #blocked2> -> tensor<32x32xf8E5M2, #blocked1>
    tt.return
  }

  // CHECK-NEXT: tt.func @data_mover(%arg0: !tt.tensordesc<32x64xf16, #shared1>, %arg1: !ttg.memdesc<32x64xf16, #shared1, #smem, mutable>, %arg2: !ttg.memdesc<1xi64, #shared, #smem, mutable>, %arg3: i32, %arg4: i1) {
  // CHECK-NEXT: %0 = amdg.update_tensor_descriptor %arg0 add_offsets = [%arg3, %arg3] pred = %arg3 : !tt.tensordesc<32x64xf16, #shared1>
  // CHECK-NEXT: %1 = amdg.async_tdm_copy_global_to_local %0 into %arg1, barrier = %arg2 : !tt.tensordesc<32x64xf16, #shared1>, !ttg.memdesc<1xi64, #shared, #smem, mutable> -> !ttg.memdesc<32x64xf16, #shared1, #smem, mutable>
  // CHECK-NEXT: %2 = amdg.async_tdm_copy_local_to_global %0 from %arg1 : !ttg.memdesc<32x64xf16, #shared1, #smem, mutable> -> !tt.tensordesc<32x64xf16, #shared1>
  // CHECK-NEXT: %3 = amdg.async_tdm_wait %1, %2 {num = 0 : i32}
  // CHECK-NEXT: amdg.tdm_prefetch %arg0[%arg3, %arg3], %arg4, speculative = true : !tt.tensordesc<32x64xf16, #shared1>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @data_mover(%arg0: !tt.tensordesc<32x64xf16, #shared1>, %arg1: !ttg.memdesc<32x64xf16, #shared1, #smem, mutable>, %arg2: !ttg.memdesc<1xi64, #shared, #smem, mutable>, %arg3: i32, %arg4: i1) {
    %0 = amdg.update_tensor_descriptor %arg0 add_offsets = [%arg3, %arg3] pred = %arg3 : !tt.tensordesc<32x64xf16, #shared1>
    %1 = amdg.async_tdm_copy_global_to_local %0 into %arg1, barrier = %arg2 : !tt.tensordesc<32x64xf16, #shared1>, !ttg.memdesc<1xi64, #shared, #smem, mutable> -> !ttg.memdesc<32x64xf16, #shared1, #smem, mutable>
    %2 = amdg.async_tdm_copy_local_to_global %0 from %arg1 : !ttg.memdesc<32x64xf16, #shared1, #smem, mutable> -> !tt.tensordesc<32x64xf16, #shared1>
    %3 = amdg.async_tdm_wait %1, %2 {num = 0 : i32}
    amdg.tdm_prefetch %arg0[%arg3, %arg3], %arg4, speculative = true : !tt.tensordesc<32x64xf16, #shared1>
    tt.return
  }

  // CHECK-NEXT: tt.func @synchronization(%arg0: !ttg.memdesc<1xi64, #shared, #smem, mutable>, %arg1: i1) {
  // CHECK-NEXT: amdg.init_barrier %arg0, 1 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
  // CHECK-NEXT: %0 = amdg.arrive_barrier %arg0, 1 : !ttg.memdesc<1xi64, #shared, #smem, mutable> -> i32
  // CHECK-NEXT: amdg.wait_barrier %arg0, %0 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
  // CHECK-NEXT: amdg.async_copy_mbarrier_arrive %arg0 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
  // CHECK-NEXT: amdg.cond_barrier %arg1
  // CHECK-NEXT: rocdl.s.setprio 1
  // CHECK-NEXT: rocdl.s.barrier
  // CHECK-NEXT: rocdl.sched.barrier valu|salu
  // CHECK-NEXT: rocdl.sched.barrier all
  // CHECK-NEXT: rocdl.sched.group.barrier none, 1, 0
  // CHECK-NEXT: %1 = rocdl.workitem.id.x : i32
  // CHECK-NEXT: %thread_id_x = gpu.thread_id x upper_bound 32
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: gpu.barrier memfence [#gpu.address_space<workgroup>]
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @synchronization(%arg0: !ttg.memdesc<1xi64, #shared, #smem, mutable>, %arg1: i1) {
    amdg.init_barrier %arg0, 1 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
    %0 = amdg.arrive_barrier %arg0, 1 : !ttg.memdesc<1xi64, #shared, #smem, mutable> -> i32
    amdg.wait_barrier %arg0, %0 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
    amdg.async_copy_mbarrier_arrive %arg0 : !ttg.memdesc<1xi64, #shared, #smem, mutable>
    amdg.cond_barrier %arg1
    rocdl.s.setprio 1
    rocdl.s.barrier
    rocdl.sched.barrier valu|salu
    rocdl.sched.barrier all
    rocdl.sched.group.barrier none, 1, 0
    %1 = rocdl.workitem.id.x : i32
    %thread_id_x = gpu.thread_id x upper_bound 32
    gpu.barrier
    gpu.barrier memfence [#gpu.address_space<workgroup>]
    tt.return
  }

}
