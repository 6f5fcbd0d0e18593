// RUN: tritonx-opt %s -canonicalize | filecheck %s

// CHECK-LABEL: @slice_of_concat
// CHECK-NEXT: %0 = amdg.concat %arg0, %arg1
// CHECK-NEXT: %1 = amdg.extract_slice %0 [2]
// CHECK-NEXT: tt.return %arg1, %1, %arg0
tt.func @slice_of_concat(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %both = amdg.concat %a, %b : tensor<4xf32>, tensor<4xf32> -> tensor<8xf32>
  %second = amdg.extract_slice %both [4] : tensor<8xf32> to tensor<4xf32>
  %middle = amdg.extract_slice %both [2] : tensor<8xf32> to tensor<4xf32>
  %alone = amdg.concat %a : tensor<4xf32> -> tensor<4xf32>
  tt.return %second, %middle, %alone : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
