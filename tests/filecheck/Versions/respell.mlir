// RUN: tritonx-opt %s -split-input-file -triton-respell=version=3.6 | filecheck %s --check-prefixes=BEFORE9,BEFORE8,V6
// RUN: tritonx-opt %s -split-input-file -triton-respell=version=3.7 | filecheck %s --check-prefixes=BEFORE9,BEFORE8,FROM7
// RUN: tritonx-opt %s -split-input-file -triton-respell=version=3.8 | filecheck %s --check-prefixes=BEFORE9,FROM8,FROM7
// RUN: tritonx-opt %s -split-input-file -triton-respell=version=3.6 -triton-respell=version=3.9 | filecheck %s --check-prefixes=V9,FROM8,FROM7

// BEFORE9: tt.load %arg0 cacheModifier = ca evictionPolicy = evict_last : !tt.ptr<f32>
// BEFORE9: tt.store %arg0, %0 evictionPolicy = evict_first : !tt.ptr<f32>
// V9: tt.load %arg0 {cachePolicy = #tt.cache_policy<cache_modifier = ca, eviction_policy = evict_last>}
// V9: tt.store %arg0, %0 {cachePolicy = #tt.cache_policy<cache_modifier = none, eviction_policy = evict_first>}
tt.func @hints_of_both_kinds(%p: !tt.ptr<f32>) {
  %x = tt.load %p {cachePolicy = #tt.cache_policy<cache_modifier = ca, eviction_policy = evict_last>} : !tt.ptr<f32>
  tt.store %p, %x evictionPolicy = evict_first : !tt.ptr<f32>
  tt.return
}

// BEFORE9: @spaces(%arg0: tensor<4x!tt.ptr<f32>>, %arg1: !tt.ptr<i8, 0>)
// V9: @spaces(%arg0: tensor<4x!tt.ptr<f32>>, %arg1: !tt.ptr<i8, "descriptor">)
tt.func @spaces(%p: tensor<4x!tt.ptr<f32, "constant">>, %q: !tt.ptr<i8, "descriptor">) {
  tt.return
}

// BEFORE8: @descriptor(%arg0: !tt.tensordesc<tensor<8x16xf16>>
// FROM8: @descriptor(%arg0: !tt.tensordesc<8x16xf16>
tt.func @descriptor(%d: !tt.tensordesc<8x16xf16>) {
  tt.return
}

// BEFORE9: arith.divf %arg0, %arg0
// BEFORE9: tt.elementwise_inline_asm "griddepcontrol.wait;" {{.*}}pure = false
// V6: ttg.local_barrier
// V6: gpu.barrier
// FROM7: ttg.barrier local
tt.func @newer_ops(%x: f32) -> f32 {
  %y = tt.approx_divf %x, %x : f32
  tt.grid_dependency_wait
  ttg.barrier local
  ttg.barrier all
  tt.return %y : f32
}

// BEFORE9: arith.constant 0.000000e+00
// BEFORE9: arith.constant -0.000000e+00
tt.func @zeros() -> (f32, f32) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  tt.return %plus, %minus : f32, f32
}

// BEFORE8: %[[ZERO:.*]] = arith.constant dense<-0.000000e+00>
// BEFORE8: arith.subf %[[ZERO]], %arg0
tt.func @negation(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.negf %x : tensor<4xf32>
  tt.return %y : tensor<4xf32>
}

// -----

#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 4], order = [1, 0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [1, 32], warpsPerCTA = [1, 4], order = [1, 0]}>
#column = #ttg.slice<{dim = 1, parent = #rows}>
module attributes {"ttg.num-warps" = 4 : i32} {
// BEFORE9: %[[COLUMN:.*]] = tt.expand_dims %arg0 {axis = 1 : i32}
// BEFORE9: %[[WIDE:.*]] = ttg.convert_layout %[[COLUMN]]
// BEFORE9: tt.broadcast %[[WIDE]]
tt.func @views(%x: tensor<4xf32, #column>) -> tensor<4x512xf32, #wide> {
  %0 = tt.reshape %x : tensor<4xf32, #column> -> tensor<4x1xf32, #rows>
  %1 = tt.broadcast %0 : tensor<4x1xf32, #rows> -> tensor<4x512xf32, #wide>
  tt.return %1 : tensor<4x512xf32, #wide>
}
}

// -----

// V6: #ttg.amd_wmma<{version = 1, isTranspose = true, warpsPerCTA = [2, 2]}>
// FROM7: #ttg.amd_wmma<{version = 1, isTranspose = true, ctaLayout = {warp = {{.}}[0, 1], [1, 0]]}}>
// BEFORE9: amdg.buffer_load %arg0[%arg1] cacheModifier = cg : tensor<32x32xf32, #mma>
// BEFORE9: rocdl.sched.barrier 6
// V9: amdg.buffer_load %arg0[%arg1] {cachePolicy = {{.*}}cg{{.*}}} : !tt.ptr<f32> -> tensor<32x32xf32, #mma>
// V9: rocdl.sched.barrier valu|salu
#mma = #ttg.amd_wmma<{version = 1, isTranspose = true, ctaLayout = {warp = [[0, 1], [1, 0]]}}>
module attributes {"ttg.num-warps" = 4 : i32} {
tt.func @amd(%p: !tt.ptr<f32>, %at: tensor<32x32xi32, #mma>) {
  %x = amdg.buffer_load %p[%at] {cachePolicy = #tt.cache_policy<cache_modifier = cg, eviction_policy = evict_last>} : !tt.ptr<f32> -> tensor<32x32xf32, #mma>
  rocdl.sched.barrier valu|salu
  tt.return
}
}

// -----

// FROM8: ttng.tmem_subslice {{.*}} -> !ttg.memdesc<128x64xf32, #tmem, #ttng.tensor_memory, mutable, 128x128>
#tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, colStride = 1>
#half = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
module attributes {"ttg.num-warps" = 4 : i32} {
tt.func @columns(%t: !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable>) {
  %0 = ttng.tmem_subslice %t {N = 64 : i32} : !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable> -> !ttg.memdesc<128x64xf32, #half, #ttng.tensor_memory, mutable, 128x128>
  tt.return
}
}
