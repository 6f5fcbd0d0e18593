// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{expected a cache_modifier or l1, not both}}
#bad = #ttng.cache_policy<cache_modifier = cg, l1 = evict_last>

// -----

// expected-error @below {{expected l2_primary, l2_secondary and l2_fraction together}}
#bad = #ttng.cache_policy<l2_primary = evict_last>

// -----

// expected-error @below {{expected l2_prefetch_size to be 64, 128 or 256}}
#bad = #ttng.cache_policy<l2_prefetch_size = 32 : i32>

// -----

// expected-error @below {{expected a block of rank 2, found rank 1}}
!bad = !ttng.tensordesc_im2col<64xf16>

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!tile = !ttg.memdesc<8x16xf32, #rows, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%b: !tile) {
    // expected-error @below {{expected a barrier of type Nxi64, where N is at most the number of CTAs, 1}}
    ttng.init_barrier %b, 1 : !tile
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%b: !barrier) {
    // expected-error @below {{expected a count of at least 1}}
    ttng.init_barrier %b, 0 : !barrier
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#each_cta = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0], CGALayout = [[1]]}>
!barriers = !ttg.memdesc<2xi64, #each_cta, #smem, mutable>
module attributes {"ttg.num-ctas" = 2 : i32, "ttg.num-warps" = 4 : i32} {
  tt.func @f(%b: !barriers) {
    // expected-error @below {{expected fromCTA to be below the number of CTAs, 2}}
    ttng.arrive_barrier %b, 1 {fromCTA = 2 : i32} : !barriers
    tt.return
  }
}

// -----

module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f() {
    // expected-error @below {{expected a module with more than one CTA}}
    ttng.cluster_barrier
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%r: !barrier) {
    // expected-error @below {{expected a response of type 2xi64}}
    %0 = ttng.clc_load_result %r : !barrier -> i128
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!block = !tt.tensordesc<64x64xf16, #nv>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%d: !block, %s: !b, %b: !barrier, %i: i32, %p: i1) {
    // expected-error @below {{expected 2 coordinates, found 1}}
    ttng.async_tma_copy_global_to_local %d[%i] %s, %b, %p : !block, !barrier -> !b
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!a = !ttg.memdesc<128x64xf16, #nv, #smem, mutable>
!block = !tt.tensordesc<64x64xf16, #nv>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%d: !block, %s: !a, %b: !barrier, %i: i32, %p: i1) {
    // expected-error @below {{expected the 4096 elements of the descriptor's block, found 8192}}
    ttng.async_tma_copy_global_to_local %d[%i, %i] %s, %b, %p : !block, !barrier -> !a
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#nv_t = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = true, elementBitWidth = 16}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!block = !tt.tensordesc<64x64xf16, #nv>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%d: !block, %s: !ttg.memdesc<64x64xf16, #nv_t, #smem, mutable>, %b: !barrier, %i: i32, %p: i1) {
    // expected-error @below {{expected the descriptor's encoding to be the buffer's}}
    ttng.async_tma_copy_global_to_local %d[%i, %i] %s, %b, %p : !block, !barrier -> !ttg.memdesc<64x64xf16, #nv_t, #smem, mutable>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!image = !ttng.tensordesc_im2col<64x64xf16, #nv>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%d: !image, %s: !b, %b: !barrier, %i: i32, %p: i1) {
    // expected-error @below {{expected an offset for each spatial dimension}}
    ttng.async_tma_copy_global_to_local %d[%i, %i, %i] %s, %b, %p : !image, !barrier -> !b
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!block = !tt.tensordesc<64x64xf16, #nv>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%d: !block, %s: !b, %b: !barrier, %i: i32, %p: i1) {
    // expected-error @below {{expected several CTAs to hold the same part of a buffer for multicast}}
    ttng.async_tma_copy_global_to_local %d[%i, %i] %s, %b, %p {multicast} : !block, !barrier -> !b
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!block = !tt.tensordesc<64x64xf16, #nv>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%d: !block, %s: !b, %b: !barrier, %i: i32, %p: i1) {
    // expected-error @below {{property 'cachePolicy': expected a cache policy that only says what L2 evicts}}
    ttng.async_tma_copy_global_to_local %d[%i, %i] %s, %b, %p {cachePolicy = #ttng.cache_policy<l1 = evict_last>} : !block, !barrier -> !b
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!block = !tt.tensordesc<64x64xf16, #nv>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%d: !block, %s: !b, %i: i32) {
    // expected-error @below {{expected an element type that has xor, not f16}}
    ttng.async_tma_reduce xor, %d[%i, %i] %s : !block, !b
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!block = !tt.tensordesc<64x64xf16, #nv>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%d: !block, %s: !b, %x: tensor<64xi32>, %i: i32) {
    // expected-error @below {{expected a descriptor whose block is one row, 1xN}}
    ttng.async_tma_scatter %d[%x, %i] %s : !block, tensor<64xi32>, i32, !b
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#row_regs = #ttg.blocked<{sizePerThread = [1, 64], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
!a = !ttg.memdesc<128x64xf16, #nv, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!sums = tensor<128x64xf32, #row_regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%a: !a, %b: !b, %c: !sums) {
    // expected-error @below {{expected a result in an nvidia_mma encoding of version 3}}
    %0 = ttng.warp_group_dot %a, %b, %c : !a * !b -> !sums
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#nv8 = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 8}>
#mma = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>
!a8 = !ttg.memdesc<128x128xf8E5M2, #nv8, #smem, mutable>
!b8 = !ttg.memdesc<128x64xf8E5M2, #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = true, elementBitWidth = 8}>, #smem, mutable>
!product = tensor<128x64xf32, #mma>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%a: !a8, %b: !b8, %c: !product) {
    // expected-error @below {{expected maxNumImpreciseAcc to be at least 32, to sum 8-bit floats in f32}}
    %0 = ttng.warp_group_dot %a, %b, %c : !a8 * !b8 -> !product
    tt.return
  }
}

// -----

#tm = #ttng.tensor_memory
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:90"} {
  tt.func @f() {
    // expected-error @below {{expected a target with tensor memory, cuda:100 to cuda:119}}
    %0 = ttng.tmem_alloc : () -> !acc
    tt.return
  }
}

// -----

#tm = #ttng.tensor_memory
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !acc) {
    // expected-error @below {{expected a layout in registers that an access to this tensor memory can have}}
    %0 = ttng.tmem_load %t : !acc -> tensor<128x64xf32, #regs>
    tt.return
  }
}

// -----

#tm = #ttng.tensor_memory
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
#row_regs = #ttg.blocked<{sizePerThread = [1, 64], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
!sums = tensor<128x64xf32, #row_regs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !acc) {
    // expected-error @below {{expected redOp and a second tensor together}}
    %0 = ttng.tmem_load %t {redOp = #ttng.redOp<min>} : !acc -> !sums
    tt.return
  }
}

// -----

#tm = #ttng.tensor_memory
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%t: !acc) {
    // expected-error @below {{expected a slice within the source}}
    %0 = ttng.tmem_subslice %t {offset = 48 : i32} : !acc -> !ttg.memdesc<128x32xf32, #acc, #tm, mutable, 128x64>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#tm = #ttng.tensor_memory
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!a = !ttg.memdesc<128x64xf16, #nv, #smem, mutable>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%s: !a, %t: !acc) {
    // expected-error @below {{expected elements of 32 bits}}
    ttng.tmem_copy %s, %t : !a, !acc
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#tm = #ttng.tensor_memory
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!a = !ttg.memdesc<128x64xf16, #nv, #smem, mutable>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%a: !a, %b: !a, %d: !acc, %p: i1) {
    // expected-error @below {{expected as many rows in 'b' as columns in 'a', found 128 and 64}}
    ttng.tc_gen5_mma %a, %b, %d, %p, %p : !a, !a, !acc
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#tm = #ttng.tensor_memory
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!a = !ttg.memdesc<128x64xf16, #nv, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%a: !a, %b: !b, %d: !ttg.memdesc<128x64xi32, #acc, #tm, mutable>, %p: i1) {
    // expected-error @below {{expected an instruction that exists, but none sums f16 times f16 in i32}}
    ttng.tc_gen5_mma %a, %b, %d, %p, %p : !a, !b, !ttg.memdesc<128x64xi32, #acc, #tm, mutable>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#tm = #ttng.tensor_memory
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!a = !ttg.memdesc<128x64xf16, #nv, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%a: !a, %b: !b, %d: !ttg.memdesc<128x64xf16, #acc, #tm, mutable>, %p: i1) {
    // expected-error @below {{expected an accumulator with colStride = 2}}
    ttng.tc_gen5_mma %a, %b, %d, %p, %p : !a, !b, !ttg.memdesc<128x64xf16, #acc, #tm, mutable>
    tt.return
  }
}

// -----

#smem = #ttg.shared_memory
#tm = #ttng.tensor_memory
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!barrier = !ttg.memdesc<1xi64, #flat, #smem, mutable>
!a = !ttg.memdesc<128x64xf16, #nv, #smem, mutable>
!b = !ttg.memdesc<64x64xf16, #nv, #smem, mutable>
!acc = !ttg.memdesc<128x64xf32, #acc, #tm, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%a: !a, %b: !b, %d: !acc, %p: i1, %done: !barrier) {
    // expected-error @below {{expected barriers only with is_async}}
    ttng.tc_gen5_mma %a, %b, %d, %p, %p, %done[%p] : !a, !b, !acc, !barrier
    tt.return
  }
}

// -----

#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!packed = tensor<16x16xf16, #pairs>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%x: !packed) {
    // expected-error @below {{expected an instruction that exists, but no fma gives f16 from f16, f16}}
    %0 = ttng.packed_arith fma %x, %x : (!packed, !packed) -> !packed
    tt.return
  }
}
