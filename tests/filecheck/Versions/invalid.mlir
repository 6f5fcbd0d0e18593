// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

tt.func @f(%p: !tt.ptr<f32>) {
  // expected-error @below {{one of none, ca}}
  %0 = tt.load %p cacheModifier = fast : !tt.ptr<f32>
  tt.return
}

// -----

tt.func @f(%p: !tt.ptr<f32>, %i: i32) {
  // expected-error @below {{a pointer to a tensor}}
  %0 = tt.advance %p, [%i] : <f32>
  tt.return
}

// -----

#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
// expected-error @below {{without the tensor<...> around its block}}
tt.func private @f(!tt.tensordesc<tensor<8xf32, #shared>>)
