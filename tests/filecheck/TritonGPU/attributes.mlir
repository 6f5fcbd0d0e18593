// RUN: tritonx-opt %s -split-input-file | tritonx-opt -split-input-file | filecheck %s

// Fields come in any order, and a single CTA is not written.
// CHECK{LITERAL}: #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
module attributes {test.encoding = #ttg.blocked<{order=[1,0], CGALayout=[], warpsPerCTA=[4,1], threadsPerWarp=[4,8], sizePerThread=[1,4]}>} {}

// -----

// CHECK{LITERAL}: #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0], CGALayout = [[0, 1], [0, 0]]}>
module attributes {test.encoding = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0], CGALayout = [[0, 1], [0, 0]]}>} {}

// -----

// NVIDIA.
// CHECK{LITERAL}: #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>
module attributes {test.encoding = #ttg.nvidia_mma<{versionMajor = 2, warpsPerCTA = [2, 2], instrShape = [16, 8]}>} {}

// -----

// CHECK{LITERAL}: #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], CGALayout = [[1, 0]], instrShape = [16, 64, 16]}>
module attributes {test.encoding = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], CGALayout = [[1, 0]], instrShape = [16, 64, 16]}>} {}

// -----

// AMD: defaults are not written.
// CHECK{LITERAL}: #ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [32, 32, 8], isTransposed = true}>
module attributes {test.encoding = #ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [32, 32, 8], isTransposed = true, tilesPerWarp = [1, 1], elementBitWidth = 32}>} {}

// -----

// CHECK{LITERAL}: #ttg.amd_mfma<{version = 4, warpsPerCTA = [2, 2], instrShape = [16, 16, 4], isTransposed = false, tilesPerWarp = [2, 1], elementBitWidth = 64}>
module attributes {test.encoding = #ttg.amd_mfma<{version = 4, warpsPerCTA = [2, 2], instrShape = [16, 16, 4], isTransposed = false, tilesPerWarp = [2, 1], elementBitWidth = 64}>} {}

// -----

// CHECK{LITERAL}: #ttg.amd_wmma<{version = 3, isTranspose = true, ctaLayout = {register = [[0, 1]], warp = [[1, 0]]}, instrShape = [16, 16, 32]}>
module attributes {test.encoding = #ttg.amd_wmma<{version = 3, isTranspose = true, ctaLayout = {register = [[0, 1]], warp = [[1, 0]]}, instrShape = [16, 16, 32]}>} {}

// -----

// WMMA is written so that Triton can read it back.
// CHECK{LITERAL}: #ttg.amd_wmma<{version = 1, isTranspose = false, ctaLayout = {warp = []}}>
module attributes {test.encoding = #ttg.amd_wmma<{version = 1, ctaLayout = {}}>} {}

// -----

// CHECK{LITERAL}: #ttg.amd_wmma<{version = 2, isTranspose = false, rank = 3, ctaLayout = {warp = [[1, 0, 0]]}}>
module attributes {test.encoding = #ttg.amd_wmma<{version = 2, ctaLayout = {warp = [[1, 0, 0]]}}>} {}

// -----

// Linear.
// CHECK{LITERAL}: #ttg.linear<{register = [[0, 1], [0, 0]], lane = [[1, 0]], warp = [], block = []}>
module attributes {test.encoding = #ttg.linear<{register = [[0, 1], [0, 0]], lane = [[1, 0]], warp = [], block = []}>} {}

// -----

// CHECK{LITERAL}: #ttg.generic_linear<{register = [[0, 1]], lane = [], warp = [[1, 1]], block = []}>
module attributes {test.encoding = #ttg.generic_linear<{register = [[0, 1]], lane = [], warp = [[1, 1]], block = []}>} {}

// -----

// Older spellings print as they came.
// CHECK{LITERAL}: #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0], CTAsPerCGA = [1, 1], CTASplitNum = [1, 1], CTAOrder = [0, 1]}>
module attributes {test.encoding = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0], CTAsPerCGA = [1, 1], CTASplitNum = [1, 1], CTAOrder = [0, 1]}>} {}

// -----

// CHECK{LITERAL}: #ttg.amd_wmma<{version = 2, isTranspose = true, warpsPerCTA = [2, 2], tilesPerWarp = [2, 1]}>
module attributes {test.encoding = #ttg.amd_wmma<{version = 2, isTranspose = true, warpsPerCTA = [2, 2], tilesPerWarp = [2, 1]}>} {}

// -----

// Intel: the shapes A, B and C are computed.
// CHECK{LITERAL}: #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 4, fp4KPack = 2, threadsPerWarp = 16, warpsPerCTA = [2, 2], repCluster = [2, 2], A = [16, 32], B = [32, 32], C = [16, 32]}>
module attributes {test.encoding = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 4, fp4KPack = 2, threadsPerWarp = 16, warpsPerCTA = [2, 2], repCluster = [2, 2], A = [1, 1]}>} {}

// -----

// CHECK{LITERAL}: #ttig.subgroup_2d_block<{warpsPerCTA = [2, 1], instrShape = [8, 16], numBlocks=2, order=[1, 0], kWidth=2, threadsPerWarp=16}>
module attributes {test.encoding = #ttig.subgroup_2d_block<{warpsPerCTA = [2, 1], instrShape = [8, 16], numBlocks=2, order=[1, 0], kWidth=2, threadsPerWarp=16}>} {}

// -----

// CHECK{LITERAL}: #ttig.warp<{sizePerThread = [8, 16], threadsPerWarp = [1, 1], order = [1, 0]}>
module attributes {test.encoding = #ttig.warp<{sizePerThread = [8, 16], threadsPerWarp = [1, 1], order = [1, 0]}>} {}

// -----

// Slices and dot operands have no alias of their own.
// CHECK: #blocked = #ttg.blocked
// CHECK: #mma = #ttg.nvidia_mma
// CHECK: [#ttg.dot_op<{opIdx = 1, parent = #blocked}>, #ttg.slice<{dim = 0, parent = #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}>}>]
#rows = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tile = #ttg.nvidia_mma<{versionMajor = 2, warpsPerCTA = [2, 2], instrShape = [16, 8]}>
#a = #ttg.dot_op<{kWidth = 2, parent = #tile, opIdx = 0}>
module attributes {test.encodings = [#ttg.dot_op<{opIdx = 1, parent = #rows, kWidth = 0}>, #ttg.slice<{dim = 0, parent = #a}>]} {}
