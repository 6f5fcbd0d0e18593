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

  // None of Triton's ops takes such tensors, so they are not spread over registers.
  // CHECK: tt.func private @odd
  // CHECK: tt.func private @huge
  tt.func private @odd(tensor<3xf32, #wide>)
  tt.func private @huge(tensor<1073741824xf32, #wide>)
}
