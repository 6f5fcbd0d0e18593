// RUN: tritonx-opt %s -triton-fast-math | filecheck %s

// One reciprocal serves a whole tensor, and doubles stay exact.
// CHECK: math.exp2
// CHECK: tt.extern_elementwise %{{.*}}, %arg1 {{.*}} symbol = "__nv_fast_fdividef"} : (f32, f32) -> f32
// CHECK: arith.mulf
// CHECK: math.exp %arg2 : f64
tt.func @softmax(%x: tensor<64xf32>, %total: f32, %double: f64) -> (tensor<64xf32>, f64) {
  %e = tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "__nv_expf"} : (tensor<64xf32>) -> tensor<64xf32>
  %totals = tt.splat %total : f32 -> tensor<64xf32>
  %share = arith.divf %e, %totals : tensor<64xf32>
  %exact = math.exp %double : f64
  tt.return %share, %exact : tensor<64xf32>, f64
}
