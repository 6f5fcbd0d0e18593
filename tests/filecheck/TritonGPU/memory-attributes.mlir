// RUN: tritonx-opt %s -split-input-file | filecheck %s

// Fields print in a fixed order, and without those that say nothing.

// CHECK: #shared = #ttg.swizzled_shared<{vec = 4, perPhase = 2, maxPhase = 8, order = [0, 1], CGALayout = {{\[}}[0, 1]]}>
module attributes {test.encoding = #ttg.swizzled_shared<{order = [0, 1], maxPhase = 8, perPhase = 2, vec = 4, CGALayout = [[0, 1]]}>} {}

// -----

// CHECK: #shared = #ttg.amd_rotating_shared<{vec = 4, perPhase = 1, maxPhase = 4, order = [1, 0]}>
module attributes {test.encoding = #ttg.amd_rotating_shared<{vec = 4, perPhase = 1, maxPhase = 4, order = [1, 0]}>} {}

// -----

// CHECK: #shared = #ttg.nvmma_shared<{swizzlingByteWidth = 64, transposed = false, elementBitWidth = 8, fp4Padded = true, rank = 3}>
module attributes {test.encoding = #ttg.nvmma_shared<{swizzlingByteWidth = 64, elementBitWidth = 8, fp4Padded = true, rank = 3}>} {}

// -----

// CHECK: #shared = #ttg.nvmma_shared<{swizzlingByteWidth = 0, transposed = true, elementBitWidth = 32}>
module attributes {test.encoding = #ttg.nvmma_shared<{swizzlingByteWidth = 0, transposed = true, elementBitWidth = 32, rank = 2}>} {}

// -----

// CHECK: #shared = #ttg.shared_linear<{offset = {{\[}}[0, 1], [1, 1]]}, alignment = 32>
module attributes {test.encoding = #ttg.shared_linear<{offset = [[0, 1], [1, 1]], block = []}, alignment = 32>} {}

// -----

// CHECK: #shared = #ttg.padded_shared<[4:+1, 8:+2] {order = [0, 1], shape = [4, 2]}>
module attributes {test.encoding = #ttg.padded_shared<[4:+1, 8:+2] {offset = [[1, 0], [2, 0], [0, 1]], block = []}>} {}

// -----

// CHECK: #shared = #ttg.padded_shared<[4:+1] {offset = {{\[}}[1, 0], [0, 1], [2, 0]], block = []}>
module attributes {test.encoding = #ttg.padded_shared<[4:+1] {offset = [[1, 0], [0, 1], [2, 0]], block = []}>} {}

// -----

// CHECK: #shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
// CHECK: #shared1 = #ttg.partitioned_shared<{numPartitions = 2, numGroups = 4, partitionDim = 1, partitionLayout = #shared}>
module attributes {test.encoding = #ttg.partitioned_shared<{numPartitions = 2, numGroups = 4, partitionDim = 1, partitionLayout = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>}>} {}

// -----

// CHECK: #tmem = #ttng.tensor_memory_encoding<blockM = 64, blockN = 32, colStride = 2, CGALayout = {{\[}}[1, 0]], twoCTAs = true>
module attributes {test.encoding = #ttng.tensor_memory_encoding<twoCTAs = true, blockM = 64, blockN = 32, colStride = 2, CGALayout = [[1, 0]]>} {}

// -----

// CHECK: #tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 8, colStride = 1, fp4Padded = true>
module attributes {test.encoding = #ttng.tensor_memory_encoding<blockM = 128, blockN = 8, colStride = 1, twoCTAs = false, fp4Padded = true>} {}

// -----

// CHECK: #tmem_scales = #ttng.tensor_memory_scales_encoding<blockRepOrder = kThenMn>
module attributes {test.encoding = #ttng.tensor_memory_scales_encoding<blockRepOrder = kThenMn>} {}
