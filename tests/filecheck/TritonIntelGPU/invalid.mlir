// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

tt.func @f(%p: !tt.ptr<f32>, %i: i32) {
  // expected-error @below {{one of row_major, column_major}}
  %0 = ttig.2d_block_load %p, %i, %i, %i[%i, %i] {diagonal} : <f32> -> tensor<8x8xf32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{agree in element type}}
  %0 = ttig.broadcast %v : tensor<8xf32> -> tensor<16xf16>
  tt.return
}
