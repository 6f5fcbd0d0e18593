// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt - | filecheck %s

// CHECK-LABEL: @forms
// CHECK-NEXT: ub.poison : tensor<4x!tt.ptr<f32>>
// CHECK-NEXT: ub.poison : i32
// CHECK-NEXT: ub.unreachable
tt.func @forms() {
  %0 = ub.poison : tensor<4x!tt.ptr<f32>>
  %1 = ub.poison <#ub.poison> : i32
  ub.unreachable
}
