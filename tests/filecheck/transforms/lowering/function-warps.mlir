// RUN: tritonx-opt %s -tritongpu-lower-register-ops | filecheck %s

// A function's own number of warps still holds for the ops that are not lowered.
// CHECK:      llvm.func @wide() attributes {{.*}}"ttg.num-warps" = 8 : i32
// CHECK-NEXT:   tt.make_range
#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [8], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @wide() attributes {"ttg.num-warps" = 8 : i32} {
    %0 = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32, #wide>
    tt.return
  }
}
