// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{a pointer to an integer or a float}}
tt.func private @f(!tt.ptr<index>)

// -----

// expected-error @below {{an address space among}}
tt.func private @f(!tt.ptr<f32, "near">)

// -----

// expected-error @below {{a body, since the function is public}}
tt.func @f(i32)

// -----

// expected-error @below {{a name with a dialect's prefix}}
tt.func private @f(i32 {aligned})

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{the operands to have the types (), found (i32)}}
  tt.return %i : i32
}

// -----

tt.func @f() {
  // expected-error @below {{a tt.func named @g}}
  tt.call @g() : () -> ()
  tt.return
}

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{the operands to have the types (i32)}}
  tt.call @f() : () -> ()
  tt.return
}

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{a power of two of elements}}
  %0 = tt.splat %i : i32 -> tensor<6xi32>
  tt.return
}

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{at most 1048576 elements}}
  %0 = tt.splat %i : i32 -> tensor<2048x1024xi32>
  tt.return
}

// -----

#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 1 : i32} {
  tt.func @f(%i: i32) {
    // expected-error @below {{an encoding for 1 warps}}
    %0 = tt.splat %i : i32 -> tensor<8xi32, #wide>
    tt.return
  }
}

// -----

#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
module attributes {"ttg.num-warps" = 1 : i32} {
  tt.func @f(%i: i32) {
    // expected-error @below {{a distributed encoding}}
    %0 = tt.splat %i : i32 -> tensor<8xi32, #shared>
    tt.return
  }
}

// -----

tt.func @f() {
  // expected-error @below {{a result of type tensor<4xi32>}}
  %0 = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<8xi32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{exactly one element}}
  %0 = tt.unsplat %v : tensor<8xf32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{the same width}}
  %0 = tt.bitcast %v : tensor<8xf32> -> tensor<8xi64>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{a rounding mode}}
  %0 = tt.fp_to_fp %v : tensor<8xf32> -> tensor<8xf16>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{a positive packed_element}}
  %0 = tt.elementwise_inline_asm "" {constraints = "", packed_element = 0 : i32, pure = true} %v : tensor<8xf32> -> tensor<8xf32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{an axis from 0 to 1}}
  %0 = tt.expand_dims %v {axis = 2 : i32} : tensor<8xf32> -> tensor<8x1xf32>
  tt.return
}

// -----

#row = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>
#line = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
module attributes {"ttg.num-warps" = 1 : i32} {
  tt.func @f(%v: tensor<8xf32, #line>) {
    // expected-error @below {{a slice of dim 0}}
    %0 = tt.expand_dims %v {axis = 0 : i32} : tensor<8xf32, #line> -> tensor<1x8xf32, #row>
    tt.return
  }
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{dimension 0 of the operand to be 1 or 16}}
  %0 = tt.broadcast %v : tensor<8xf32> -> tensor<16xf32>
  tt.return
}

// -----

#row = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>
#column = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>
module attributes {"ttg.num-warps" = 1 : i32} {
  tt.func @f(%v: tensor<1x32xf32, #row>) {
    // expected-error @below {{an operand of type}}
    %0 = tt.broadcast %v : tensor<1x32xf32, #row> -> tensor<32x32xf32, #column>
    tt.return
  }
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{a result of 8 elements}}
  %0 = tt.reshape %v : tensor<8xf32> -> tensor<4x4xf32>
  tt.return
}

// -----

#column = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>
#line = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
module attributes {"ttg.num-warps" = 1 : i32} {
  tt.func @f(%m: tensor<32x32xf32, #column>) {
    // expected-error @below {{a result of type}}
    %0 = tt.reshape %m : tensor<32x32xf32, #column> -> tensor<1024xf32, #line>
    tt.return
  }
}

// -----

tt.func @f(%m: tensor<4x8xf32>) {
  // expected-error @below {{a permutation of the 2 dimensions}}
  %0 = tt.trans %m {order = array<i32: 1, 1>} : tensor<4x8xf32> -> tensor<8x8xf32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{a result of 16 elements}}
  %0 = tt.cat %v, %v : tensor<8xf32> -> tensor<8xf32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{a result of type tensor<8x2xf32>}}
  %0 = tt.join %v, %v : tensor<8xf32> -> tensor<2x8xf32>
  tt.return
}

// -----

tt.func @f(%m: tensor<4x8xf32>) {
  // expected-error @below {{a last dimension of size 2}}
  %0:2 = tt.split %m : tensor<4x8xf32> -> tensor<4xf32>
  tt.return
}

// -----

tt.func @f(%m: tensor<4x8xf32>, %i: tensor<2x2xi32>) {
  // expected-error @below {{4 indices along dimension 0}}
  %0 = tt.gather %m[%i] {axis = 1 : i32} : (tensor<4x8xf32>, tensor<2x2xi32>) -> tensor<2x2xf32>
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{the region's arguments to have the types (f32, f32)}}
  %0 = "tt.reduce"(%v) <{axis = 0 : i32}> ({
  ^bb0(%a: f32):
    tt.reduce.return %a : f32
  }) : (tensor<8xf32>) -> f32
  tt.return
}

// -----

tt.func @f(%v: tensor<8xf32>) {
  // expected-error @below {{to end with tt.scan.return}}
  %0 = "tt.scan"(%v) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<8xf32>) -> tensor<8xf32>
  tt.return
}

// -----

tt.func @f(%m: tensor<4x8xf32>) {
  // expected-error @below {{as many rows in 'b' as columns in 'a'}}
  %0 = tt.dot %m, %m, %m : tensor<4x8xf32> * tensor<4x8xf32> -> tensor<4x8xf32>
  tt.return
}

// -----

#row = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>
module attributes {"ttg.num-warps" = 1 : i32} {
  tt.func @f(%m: tensor<32x32xf32, #row>) {
    // expected-error @below {{a dot_op encoding with opIdx = 0}}
    %0 = tt.dot %m, %m, %m : tensor<32x32xf32, #row> * tensor<32x32xf32, #row> -> tensor<32x32xf32, #row>
    tt.return
  }
}

// -----

tt.func @f(%m: tensor<32x32xbf16>, %s: tensor<32x4xi8>) {
  // expected-error @below {{for every 16 or 32}}
  %0 = tt.dot_scaled %m scale %s, %m, %m lhs = bf16 rhs = bf16 {fastMath = false} : tensor<32x32xbf16>, tensor<32x4xi8> * tensor<32x32xbf16> -> tensor<32x32xbf16>
  tt.return
}

// -----

tt.func @f(%p: !tt.ptr<f32>) {
  // expected-error @below {{whose cache_modifier is among}}
  %0 = tt.load %p {cachePolicy = #tt.cache_policy<cache_modifier = wb, eviction_policy = evict_last>} : !tt.ptr<f32>
  tt.return
}

// -----

tt.func @f(%p: !tt.ptr<f32>) {
  // expected-error @below {{relaxed or acquire semantics}}
  %0 = tt.atomic_load release, gpu, %p : (!tt.ptr<f32>) -> f32
  tt.return
}

// -----

tt.func @f(%p: !tt.ptr<f32>, %i: i32) {
  // expected-error @below {{'ptr' to have the type !tt.ptr<i32>}}
  %0 = tt.atomic_rmw add, relaxed, gpu, %p, %i : (!tt.ptr<f32>, i32) -> i32
  tt.return
}

// -----

tt.func @f(%d: !tt.tensordesc<8xf32>, %i: i32) {
  // expected-error @below {{the 8 elements of the descriptor's block}}
  %0 = tt.descriptor_load %d[%i] : !tt.tensordesc<8xf32> -> tensor<4xf32>
  tt.return
}

// -----

tt.func @f(%d: !tt.tensordesc<1x8xf32>, %r: tensor<4xi32>, %i: i32) {
  // expected-error @below {{at least 8 rows}}
  %0 = tt.descriptor_gather %d[%r, %i] : (!tt.tensordesc<1x8xf32>, tensor<4xi32>, i32) -> tensor<4x8xf32>
  tt.return
}
