// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{expected order to name each of 2 dimensions once, found [1, 1]}}
#bad = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 1]}>

// -----

// expected-error @below {{expected a CGA layout of rank 1}}
#bad = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0], CGALayout = [[1, 0]]}>

// -----

// expected-error @below {{expected swizzlingByteWidth to be 0, 32, 64 or 128, found 48}}
#bad = #ttg.nvmma_shared<{swizzlingByteWidth = 48, transposed = false, elementBitWidth = 16}>

// -----

// expected-error @below {{expected an elementBitWidth of at least 1}}
#bad = #ttg.nvmma_shared<{swizzlingByteWidth = 32, transposed = false, elementBitWidth = 0}>

// -----

// expected-error @below {{expected an alignment that is a power of two}}
#bad = #ttg.shared_linear<{offset = [[1], [2]]}, alignment = 12>

// -----

// expected-error @below {{expected bases that reach every element}}
#bad = #ttg.shared_linear<{offset = [[1], [4]]}, alignment = 16>

// -----

// expected-error @below {{expected non-zero bases that reach each element only once}}
#bad = #ttg.shared_linear<{offset = [[1], [2], [3]]}, alignment = 16>

// -----

// expected-error @below {{expected powers of two in the intervals, found [6]}}
#bad = #ttg.padded_shared<[6:+1] {order = [0], shape = [8]}>

// -----

// expected-error @below {{expected intervals that differ from each other}}
#bad = #ttg.padded_shared<[4:+1, 4:+2] {order = [0], shape = [8]}>

// -----

// expected-error @below {{expected each basis to be a power of two along one dimension}}
#bad = #ttg.padded_shared<[4:+1] {offset = [[0, 1], [1, 1]], block = []}>

// -----

// expected-error @below {{expected distinct, non-zero offsets}}
#bad = #ttg.padded_shared<[4:+1] {offset = [[0], [1]], block = []}>

// -----

// expected-error @below {{expected an order and a shape of one length}}
#bad = #ttg.padded_shared<[4:+1] {order = [0], shape = [8, 8]}>

// -----

#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
// expected-error @below {{expected at least 2 partitions}}
#bad = #ttg.partitioned_shared<{numPartitions = 1, numGroups = 1, partitionDim = 0, partitionLayout = #rows}>

// -----

#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
// expected-error @below {{expected a shared partitionLayout}}
#bad = #ttg.partitioned_shared<{numPartitions = 2, numGroups = 1, partitionDim = 0, partitionLayout = #regs}>

// -----

// expected-error @below {{expected blockM to be 64 or 128, found 32}}
#bad = #ttng.tensor_memory_encoding<blockM = 32, blockN = 8, colStride = 1>

// -----

// expected-error @below {{expected blockN to be a power of two up to 512, found 1024}}
#bad = #ttng.tensor_memory_encoding<blockM = 64, blockN = 1024, colStride = 1>

// -----

// expected-error @below {{expected the field colStride}}
#bad = #ttng.tensor_memory_encoding<blockM = 64, blockN = 8>

// -----

// expected-error @below {{expected a CGALayout that starts with [1, 0], given twoCTAs}}
#bad = #ttng.tensor_memory_encoding<blockM = 64, blockN = 8, colStride = 1, twoCTAs = true, CGALayout = [[0, 1]]>

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
// expected-error @below {{expected sizes that are powers of two, found [8, 12]}}
!bad = !ttg.memdesc<8x12xf32, #rows, #smem, mutable>

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
// expected-error @below {{expected elements of whole bytes, found 4 bits}}
!bad = !ttg.memdesc<8x16xi4, #rows, #smem, mutable>

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
// expected-error @below {{expected 2 dimensions as in the encoding, or one more for stages}}
!bad = !ttg.memdesc<8xf32, #rows, #smem, mutable>

// -----

#smem = #ttg.shared_memory
#regs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
// expected-error @below {{expected an encoding of shared or tensor memory}}
!bad = !ttg.memdesc<8x16xf32, #regs, #smem, mutable>

// -----

#smem = #ttg.shared_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
// expected-error @below {{expected a view that fits its allocation [8, 8], found [8, 16]}}
!bad = !ttg.memdesc<8x16xf32, #rows, #smem, 8x8>

// -----

#tm = #ttng.tensor_memory
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
// expected-error @below {{expected the memory space #ttg.shared_memory for this encoding}}
!bad = !ttg.memdesc<8x16xf32, #rows, #tm>

// -----

#smem = #ttg.shared_memory
#padded = #ttg.padded_shared<[16:+2] {order = [1, 0], shape = [8, 16]}>
// expected-error @below {{expected an allocation of [8, 16] as in the encoding, found [16, 16]}}
!bad = !ttg.memdesc<16x16xf32, #padded, #smem, mutable>

// -----

#smem = #ttg.shared_memory
#nv = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
// expected-error @below {{expected 64 contiguous elements, to swizzle 128 bytes, found 16}}
!bad = !ttg.memdesc<64x16xf16, #nv, #smem, mutable>

// -----

#tm = #ttng.tensor_memory
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
// expected-error @below {{expected at least 128x64 elements, a block for each CTA}}
!bad = !ttg.memdesc<64x64xf32, #acc, #tm, mutable>

// -----

#tm = #ttng.tensor_memory
#scales = #ttng.tensor_memory_scales_encoding<>
// expected-error @below {{expected scales of 8 bits, found 16}}
!bad = !ttg.memdesc<128x4xf16, #scales, #tm, mutable>
