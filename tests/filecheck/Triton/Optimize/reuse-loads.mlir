// RUN: tritonx-opt %s -triton-reuse-loads | filecheck %s

// The second load and its sine go. The third load may see the store, so it stays.
// CHECK: %[[ALL:.*]] = tt.load %arg0 :
// CHECK-NEXT: %[[SINE:.*]] = math.sin %[[ALL]]
// CHECK-NEXT: arith.negf %[[SINE]]
// CHECK-NEXT: arith.select %arg1, %[[SINE]]
// CHECK-NEXT: tt.store
// CHECK-NEXT: tt.load %arg0, %arg1
tt.func @halves(%p: tensor<64x!tt.ptr<f32>>, %low: tensor<64xi1>) -> tensor<64xf32> {
  %zero = arith.constant dense<0.0> : tensor<64xf32>
  %all = tt.load %p : tensor<64x!tt.ptr<f32>>
  %a = math.sin %all : tensor<64xf32>
  %minus = arith.negf %a : tensor<64xf32>
  %half = tt.load %p, %low, %zero : tensor<64x!tt.ptr<f32>>
  %b = math.sin %half : tensor<64xf32>
  %both = arith.select %low, %b, %minus : tensor<64xi1>, tensor<64xf32>
  tt.store %p, %both : tensor<64x!tt.ptr<f32>>
  %again = tt.load %p, %low, %zero : tensor<64x!tt.ptr<f32>>
  tt.return %again : tensor<64xf32>
}
