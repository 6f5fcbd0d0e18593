// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

tt.func @f(%i: i32) {
  // expected-error @below {{expected a float}}
  %0 = math.sqrt %i : i32
  tt.return
}

// -----

tt.func @f(%f: tensor<4xf32>, %i: i32) {
  // expected-error @below {{expected one shape}}
  %0 = math.fpowi %f, %i : tensor<4xf32>, i32
  tt.return
}
