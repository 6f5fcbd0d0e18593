// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt - | filecheck %s

// CHECK-LABEL: @forms
// CHECK-NEXT: math.exp2 %arg0 fastmath<afn> : tensor<4xf32>
// CHECK-NEXT: math.fma %arg0, %arg0, %0 : tensor<4xf32>
// CHECK-NEXT: math.clampf %arg0 to [%0, %1] : tensor<4xf32>
// CHECK-NEXT: math.fpowi %arg0, %arg1 : tensor<4xf32>, tensor<4xi8>
// CHECK-NEXT: math.ctpop %arg1 : tensor<4xi8>
// CHECK-NEXT: %sin, %cos = math.sincos %arg0 : tensor<4xf32>
// CHECK-NEXT: %5 = math.isnan %cos : tensor<4xf32>
// CHECK-NEXT: tt.return %5 : tensor<4xi1>
tt.func @forms(%f: tensor<4xf32>, %i: tensor<4xi8>) -> tensor<4xi1> {
  %0 = math.exp2 %f fastmath<afn> : tensor<4xf32>
  %1 = math.fma %f, %f, %0 : tensor<4xf32>
  %2 = math.clampf %f to [%0, %1] : tensor<4xf32>
  %3 = math.fpowi %f, %i : tensor<4xf32>, tensor<4xi8>
  %4 = math.ctpop %i : tensor<4xi8>
  %5:2 = math.sincos %f : tensor<4xf32>
  %6 = math.isnan %5#1 : tensor<4xf32>
  tt.return %6 : tensor<4xi1>
}
