// RUN: tritonx-opt %s -split-input-file -verify-diagnostics -triton-respell=version=3.7 -triton-respell=version=3.9

tt.func @op(%p: !tt.ptr<i32>) {
  // expected-error @below {{Triton 3.7 has no equivalent of tt.atomic_load}}
  %x = tt.atomic_load acquire, gpu, %p : (!tt.ptr<i32>) -> i32
  tt.return
}

// -----

tt.func @property(%p: !tt.ptr<i32>, %x: i32) {
  // expected-error @below {{Triton 3.7 has no equivalent of 'ignore_cta' on tt.store}}
  tt.store %p, %x {ignore_cta} : !tt.ptr<i32>
  tt.return
}

// -----

tt.func @attribute(%p: !tt.ptr<i32>) {
  // expected-error @below {{Triton 3.7 has no equivalent of #ttng.cache_policy}}
  %x = tt.load %p {cachePolicy = #ttng.cache_policy<l1 = evict_first>} : !tt.ptr<i32>
  tt.return
}

// -----

// expected-error @below {{Triton 3.9 has no equivalent of the block pointer !tt.ptr<tensor<8xf32>>}}
tt.func @type(%p: !tt.ptr<tensor<8xf32>>) {
  tt.return
}
