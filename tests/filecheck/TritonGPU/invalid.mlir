// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!values = tensor<8x16xf32, #regs>
!indices = tensor<8x16xi32, #regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%v: !values) {
    // expected-error @below {{expected the source's element type, f32, found i32}}
    %0 = ttg.convert_layout %v : !values -> !indices
    tt.return
  }
}

// -----

#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#other_regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [1, 4], order = [1, 0]}>
!values = tensor<8x16xf32, #regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%v: !values) {
    // expected-error @below {{expected no element to leave its warp under force_warp_shuffle}}
    %0 = ttg.convert_layout %v {force_warp_shuffle} : !values -> tensor<8x16xf32, #other_regs>
    tt.return
  }
}

// -----

#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!packed = tensor<16x16xf16, #pairs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%v: tensor<16x8xi8, #regs>) {
    // expected-error @below {{expected a result of shape [32, 8], two for each byte}}
    %0 = ttg.fp4_to_fp %v {axis = 0 : i32} : tensor<16x8xi8, #regs> -> !packed
    tt.return
  }
}

// -----

#other_regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [1, 4], order = [1, 0]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!packed = tensor<16x16xf16, #pairs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%v: tensor<16x8xi8, #other_regs>) {
    // expected-error @below {{expected encodings under which each byte and its two elements are in the same thread}}
    %0 = ttg.fp4_to_fp %v {axis = 1 : i32} : tensor<16x8xi8, #other_regs> -> !packed
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile) {
    // expected-error @below {{expected assembly that takes a memdesc to be impure}}
    ttg.inline_asm "" {constraints = "r", pure = true} %t : (!tile) -> ()
    tt.return
  }
}

// -----

module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: tensor<4xi32>) {
    // expected-error @below {{expected every tensor to have an encoding}}
    ttg.inline_asm "" {constraints = "r", pure = false} %t : (tensor<4xi32>) -> ()
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!fixed = !ttg.memdesc<8x16xf32, #rows, #smem>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f() {
    // expected-error @below {{expected a buffer without initial contents to be mutable}}
    %0 = ttg.local_alloc : () -> !fixed
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f() {
    // expected-error @below {{expected a result that views its whole allocation}}
    %0 = ttg.local_alloc : () -> !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16>
    tt.return
  }
}

// -----

#tm = #ttng.tensor_memory
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f() {
    // expected-error @below {{expected a buffer of shared memory}}
    %0 = ttg.local_alloc : () -> !acc
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#each_cta = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0], CGALayout = [[1]]}>
!barriers = !ttg.memdesc<2xi64, #each_cta, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f() {
    // expected-error @below {{expected buffers for 1 CTA(s), as in the module, found 2}}
    %0 = ttg.local_alloc : () -> !barriers
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!fixed = !ttg.memdesc<8x16xf32, #rows, #smem>
!values = tensor<8x16xf32, #regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%v: !values, %t: !fixed) {
    // expected-error @below {{expected a mutable buffer to write to}}
    ttg.local_store %v, %t : !values -> !fixed
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile) {
    // expected-error @below {{expected the source's shape, [8, 16], found [8, 8]}}
    %0 = ttg.local_load %t : !tile -> tensor<8x8xf32, #regs>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
!values = tensor<8x16xf32, #regs>
!indices = tensor<8x16xi32, #regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile, %i: !indices) {
    // expected-error @below {{expected an axis below the buffer's rank, 2, found 2}}
    %0 = ttg.local_gather %t[%i] {axis = 2 : i32} : !tile, !indices -> !values
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
!indices = tensor<8x16xi32, #regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile, %i: !indices) {
    // expected-error @below {{expected the values to have the shape and the encoding of the indices}}
    %0 = ttg.local_gather %t[%i] {axis = 0 : i32} : !tile, !indices -> tensor<8x16xf32, #pairs>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!fixed = !ttg.memdesc<8x16xf32, #rows, #smem>
!pointers = tensor<8x16x!tt.ptr<f32>, #regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%p: !pointers, %t: !fixed) {
    // expected-error @below {{expected a mutable buffer to write to}}
    %0 = ttg.async_copy_global_to_local %p, %t : !pointers -> !fixed
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile, %i: i32) {
    // expected-error @below {{expected a source with stages and a result that is one of them, [8, 16]}}
    %0 = ttg.memdesc_index %t[%i] : !tile -> !tile
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile) {
    // expected-error @below {{expected a slice within the source, but 4 elements from 8 leave its 8}}
    %0 = ttg.memdesc_subslice %t[8, 0] : !tile -> !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile) {
    // expected-error @below {{expected the offset 2 to be a multiple of the size 4}}
    %0 = ttg.memdesc_subslice %t[2, 0] : !tile -> !ttg.memdesc<4x16xf32, #rows, #smem, mutable, 8x16>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#swizzled = #ttg.swizzled_shared<{vec = 4, perPhase = 1, maxPhase = 4, order = [1, 0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !ttg.memdesc<8x16xf32, #swizzled, #smem, mutable>) {
    // expected-error @below {{expected a slice that holds whole swizzling patterns}}
    %0 = ttg.memdesc_subslice %t[0, 0] : !ttg.memdesc<8x16xf32, #swizzled, #smem, mutable> -> !ttg.memdesc<2x16xf32, #swizzled, #smem, mutable, 8x16>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile) {
    // expected-error @below {{expected an encoding equivalent to}}
    %0 = ttg.memdesc_trans %t {order = array<i32: 1, 0>} : !tile -> !ttg.memdesc<16x8xf32, #rows, #smem, mutable>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#columns = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0, 1]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile) {
    // expected-error @below {{expected an encoding that leaves every element at its address}}
    %0 = ttg.memdesc_reshape %t : !tile -> !ttg.memdesc<16x8xf32, #columns, #smem, mutable>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
!staged = !ttg.memdesc<3x8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile) {
    // expected-error @below {{expected a result within the 512 contiguous bytes of the source}}
    %0 = ttg.memdesc_reinterpret %t : !tile -> !staged
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !ttg.memdesc<8x8xf32, #rows, #smem, mutable, 8x16>) {
    // expected-error @below {{expected a result within the 32 contiguous bytes of the source}}
    %0 = ttg.memdesc_reinterpret %t : !ttg.memdesc<8x8xf32, #rows, #smem, mutable, 8x16> -> !ttg.memdesc<16xf32, #flat, #smem, mutable>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#padded = #ttg.padded_shared<[16:+2] {order = [1, 0], shape = [8, 16]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !tile) {
    // expected-error @below {{expected the source's padding, byte for byte}}
    %0 = ttg.memdesc_reinterpret %t : !tile -> !ttg.memdesc<8x16xf32, #padded, #smem, mutable>
    tt.return
  }
}

// -----

module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f() {
    // expected-error @below {{expected one of none, all, local, global_read, global_write}}
    ttg.barrier local|remote
    tt.return
  }
}

// -----

module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f() {
    // expected-error @below {{expected numbers of warps that are powers of two, found [6]}}
    ttg.warp_specialize()
    default {
      ttg.warp_yield
    }
    partition0() num_warps(6) {
      ttg.warp_return
    } : () -> ()
    tt.return
  }
}

// -----

module attributes {"ttg.num-warps" = 2 : i32} {
  tt.func @f() {
    // expected-error @below {{expected the number of warps to be a multiple of 4, found 2}}
    ttg.warp_specialize()
    default {
      ttg.warp_yield
    }
    partition0() num_warps(1) {
      ttg.warp_return
    } : () -> ()
    tt.return
  }
}

// -----

module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%i: i32) {
    ttg.warp_specialize(%i)
    default {
      ttg.warp_yield
    }
    // expected-error @below {{expected partition 0's arguments to have the types (i32)}}
    partition0(%x: f32) num_warps(1) {
      ttg.warp_return
    } : (i32) -> ()
    tt.return
  }
}

// -----

module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f() {
    %0 = ttg.warp_specialize()
    default {
      // expected-error @below {{expected the operands to have the types (i32)}}
      ttg.warp_yield
    }
    partition0() num_warps(1) {
      ttg.warp_return
    } : () -> i32
    tt.return
  }
}
