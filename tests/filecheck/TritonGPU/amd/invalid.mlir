// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

tt.func @f(%p: !tt.ptr<f32>, %o: tensor<8xi32>) {
  // expected-error @below {{a pointer to the elements of 'result'}}
  %0 = amdg.buffer_load %p[%o] : !tt.ptr<f32> -> tensor<8xi32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{a slice that lies within the source}}
  %0 = amdg.extract_slice %v [6] : tensor<8xf32> to tensor<4xf32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{operands that tile the result}}
  %0 = amdg.concat %v, %v : tensor<8xf32>, tensor<8xf32> -> tensor<32xf32>
  tt.return
}

// -----

tt.func @f(%d: !tt.tensordesc<8x8xf32>, %i: i32) {
  // expected-error @below {{2 values in 'add_offsets'}}
  %0 = amdg.update_tensor_descriptor %d add_offsets = [%i] : !tt.tensordesc<8x8xf32>
  tt.return
}

// -----

tt.func @f(%v: tensor<4x4xf32>) {
  // expected-error @below {{operands that tile the result}}
  %0 = amdg.concat %v, %v, %v : tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32> -> tensor<6x8xf32>
  tt.return
}
