// RUN: tritonx-opt %s -triton-pipeline-loads=stages=4 | filecheck %s --check-prefix=STAGES
// RUN: tritonx-opt %s -triton-unroll-loads=factor=2 | filecheck %s --check-prefix=UNROLL
// RUN: tritonx-opt %s -triton-drop-eviction-hints | filecheck %s --check-prefix=HINTS

// The second loop stores, and a later trip may load what it stored.
// STAGES: } {tt.num_stages = 4 : i32}
// STAGES-NOT: tt.num_stages
// UNROLL-COUNT-2: arith.addf
// UNROLL-COUNT-2: tt.store
// HINTS: tt.load %{{[0-9]+}} :
// HINTS: tt.load %{{[0-9]+}} {cachePolicy = #tt.cache_policy<cache_modifier = cg, eviction_policy = evict_normal>}
tt.func @rows(%p: tensor<64x!tt.ptr<f32>>, %x: tensor<64xf32>) {
  %zero = arith.constant 0 : i32
  %step = arith.constant 64 : i32
  %end = arith.constant 1024 : i32
  %sums = scf.for %i = %zero to %end step %step iter_args(%sum = %x) -> tensor<64xf32> : i32 {
    %is = tt.splat %i : i32 -> tensor<64xi32>
    %at = tt.addptr %p, %is : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
    %row = tt.load %at {cachePolicy = #tt.cache_policy<cache_modifier = none, eviction_policy = evict_first>} : tensor<64x!tt.ptr<f32>>
    %more = arith.addf %sum, %row : tensor<64xf32>
    scf.yield %more : tensor<64xf32>
  }
  scf.for %i = %zero to %end step %step : i32 {
    %is = tt.splat %i : i32 -> tensor<64xi32>
    %at = tt.addptr %p, %is : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
    %row = tt.load %at {cachePolicy = #tt.cache_policy<cache_modifier = cg, eviction_policy = evict_last>} : tensor<64x!tt.ptr<f32>>
    %scaled = arith.mulf %row, %sums : tensor<64xf32>
    tt.store %p, %scaled : tensor<64x!tt.ptr<f32>>
  }
  tt.return
}
