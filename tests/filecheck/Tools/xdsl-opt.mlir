// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions,triton-cse -t triton | filecheck %s
// RUN: xdsl-opt %s -f ttgir -p 'tritongpu-remove-layout-conversions{disable-remat-splitting=true}' -t triton | filecheck %s
// RUN: xdsl-opt %s --print-op-generic | xdsl-opt -p 'tritongpu-remove-layout-conversions{disable_remat_splitting},symbol-dce' | tritonx-opt | filecheck %s
// RUN: not xdsl-opt %s -p 'tritongpu-remove-layout-conversions{disable-splitting}' 2>&1 | filecheck %s --check-prefix=TYPO

// TYPO-NOT: Traceback
// TYPO:     error: {{.*}} has no option 'disable-splitting'; did you mean 'disable-remat-splitting'?

// CHECK:      #blocked = #ttg.blocked<{sizePerThread = [2],
// CHECK-NEXT: module
// CHECK:        %cst = arith.constant dense<0xFF800000> : tensor<256xf32, #blocked>
// CHECK:        %[[BELOW:.*]] = arith.cmpf olt, %cst, %{{.*}} : tensor<256xf32, #blocked>
// CHECK-NEXT:   tt.return %[[BELOW]]
#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%x: f32) -> tensor<256xi1, #b> {
    %lowest = arith.constant dense<0xFF800000> : tensor<256xf32, #a>
    %xs = tt.splat %x : f32 -> tensor<256xf32, #a>
    %below = arith.cmpf olt, %lowest, %xs : tensor<256xf32, #a> loc(#later)
    %result = ttg.convert_layout %below : tensor<256xi1, #a> -> tensor<256xi1, #b>
    tt.return %result : tensor<256xi1, #b>
  }
}
#later = loc("k.py":3:4 to :9)
