// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{expected powers of two in sizePerThread}}
#bad = #ttg.blocked<{sizePerThread = [3], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>

// -----

// expected-error @below {{expected an integer from 0}}
#bad = #ttg.blocked<{sizePerThread = [-1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>

// -----

// expected-error @below {{expected sizePerThread as long as order}}
#bad = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>

// -----

// expected-error @below {{expected order to name each}}
#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [1]}>

// -----

// expected-error @below {{the field order is given twice}}
#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0], order = [0]}>

// -----

// expected-error @below {{unknown field colour}}
#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0], colour = 1}>

// -----

// expected-error @below {{expected the field sizePerThread}}
#bad = #ttg.blocked<{order = [0]}>

// -----

// expected-error @below {{each select a different bit}}
#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0], CGALayout = [[2]]}>

// -----

// expected-error @below {{expected a CGA layout of rank 1}}
#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0], CGALayout = [[1, 0]]}>

// -----

// expected-error @below {{expected the field CTASplitNum}}
#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0], CTAsPerCGA = [1]}>

// -----

// expected-error @below {{expected CTASplitNum to divide CTAsPerCGA}}
#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0], CTAsPerCGA = [1], CTASplitNum = [2], CTAOrder = [0]}>

// -----

// expected-error @below {{expected a parent of rank 2 or more}}
#bad = #ttg.slice<{dim = 0, parent = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>}>

// -----

// expected-error @below {{expected a dim below the parent's rank 2}}
#bad = #ttg.slice<{dim = 2, parent = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>}>

// -----

// expected-error @below {{expected a distributed encoding as parent}}
#bad = #ttg.slice<{dim = 0, parent = 7}>

// -----

// expected-error @below {{expected opIdx to be 0 or 1}}
#bad = #ttg.dot_op<{opIdx = 2, parent = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>}>

// -----

// expected-error @below {{expected no kWidth with a blocked parent}}
#bad = #ttg.dot_op<{opIdx = 0, parent = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>, kWidth = 2}>

// -----

// expected-error @below {{expected a blocked or MMA encoding as parent}}
#bad = #ttg.dot_op<{opIdx = 0, parent = #ttg.linear<{register = [[1]], lane = [], warp = [], block = []}>}>

// -----

// expected-error @below {{expected a kWidth}}
#bad = #ttg.dot_op<{opIdx = 0, parent = #ttg.nvidia_mma<{versionMajor = 2, warpsPerCTA = [4, 1], instrShape = [16, 8]}>}>

// -----

// expected-error @below {{wgmma reads B from shared memory}}
#bad = #ttg.dot_op<{opIdx = 1, parent = #ttg.nvidia_mma<{versionMajor = 3, warpsPerCTA = [4, 1], instrShape = [16, 8, 16]}>, kWidth = 2}>

// -----

// expected-error @below {{expected a kWidth}}
#bad = #ttg.dot_op<{opIdx = 0, parent = #ttg.amd_mfma<{version = 3, warpsPerCTA = [4, 1], instrShape = [32, 32, 8], isTransposed = false}>}>

// -----

// expected-error @below {{expected kWidth to be 8 or 16}}
#bad = #ttg.dot_op<{opIdx = 0, parent = #ttg.amd_wmma<{version = 1, ctaLayout = {warp = []}}>, kWidth = 4}>

// -----

// expected-error @below {{expected kWidth to be 2}}
#bad = #ttg.dot_op<{opIdx = 1, parent = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 16, warpsPerCTA = [4, 1], repCluster = [1, 1]}>, kWidth = 1}>

// -----

// expected-error @below {{something for each of 32 lanes}}
#bad = #ttg.dot_op<{opIdx = 0, parent = #ttig.dpas<{repeatCount = 1, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 32, warpsPerCTA = [4, 1], repCluster = [1, 1]}>, kWidth = 1}>

// -----

// expected-error @below {{expected versionMajor to be 2 or 3}}
#bad = #ttg.nvidia_mma<{versionMajor = 5, warpsPerCTA = [4, 1], instrShape = [16, 8]}>

// -----

// expected-error @below {{expected version to be}}
#bad = #ttg.amd_mfma<{version = 7, warpsPerCTA = [4, 1], instrShape = [32, 32, 8], isTransposed = false}>

// -----

// expected-error @below {{expected M and N of instrShape}}
#bad = #ttg.amd_mfma<{version = 3, warpsPerCTA = [4, 1], instrShape = [8, 8, 8], isTransposed = false}>

// -----

// expected-error @below {{expected elementBitWidth to be 32 or 64}}
#bad = #ttg.amd_mfma<{version = 3, warpsPerCTA = [4, 1], instrShape = [32, 32, 8], isTransposed = false, elementBitWidth = 8}>

// -----

// expected-error @below {{expected instrShape to be}}
#bad = #ttg.amd_wmma<{version = 3, ctaLayout = {warp = []}}>

// -----

// expected-error @below {{reaches every tile}}
#bad = #ttg.amd_wmma<{version = 2, ctaLayout = {warp = [[0, 2]]}}>

// -----

// expected-error @below {{expected a repeatCount of 1 to 8}}
#bad = #ttig.dpas<{repeatCount = 9, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 16, warpsPerCTA = [4, 1], repCluster = [1, 1]}>

// -----

// expected-error @below {{at least the executionSize}}
#bad = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 8, warpsPerCTA = [4, 1], repCluster = [1, 1]}>

// -----

// expected-error @below {{expected at least one basis}}
#bad = #ttg.linear<{register = [], lane = [], warp = [], block = []}>

// -----

// expected-error @below {{each basis must have 1 coordinates}}
#bad = #ttg.linear<{register = [[1], [1, 0]], lane = [], warp = [], block = []}>

// -----

// expected-error @below {{each select a different bit}}
#bad = #ttg.linear<{register = [[1], [3]], lane = [], warp = [], block = []}>

// -----

// expected-error @below {{each register basis to move along at most one dimension}}
#bad = #ttg.generic_linear<{register = [[1, 1], [0, 1]], lane = [], warp = [], block = []}>

// -----

// expected-error @below {{reaches every element}}
#bad = #ttg.generic_linear<{register = [[2]], lane = [], warp = [], block = []}>

// -----

#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%x: f32) {
    // expected-error @below {{expected an encoding of rank 2, found one of rank 1}}
    %0 = tt.splat %x : f32 -> tensor<8x8xf32, #bad>
    tt.return
  }
}

// -----

#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [2], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%x: f32) {
    // expected-error @below {{expected an encoding for 4 warps, found one for 2}}
    %0 = tt.splat %x : f32 -> tensor<128xf32, #bad>
    tt.return
  }
}

// -----

#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%x: f32) {
    // expected-error @below {{expected an encoding for 32 threads per warp}}
    %0 = tt.splat %x : f32 -> tensor<128xf32, #bad>
    tt.return
  }
}

// -----

#bad = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32, "ttg.num-ctas" = 2 : i32} {
  tt.func @f(%x: f32) {
    // expected-error @below {{expected an encoding for 2 CTAs}}
    %0 = tt.splat %x : f32 -> tensor<128xf32, #bad>
    tt.return
  }
}

// -----

#bad = #ttg.nvidia_mma<{versionMajor = 1, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%x: f32) {
    // expected-error @below {{expected versionMajor to be 2 or 3}}
    %0 = tt.splat %x : f32 -> tensor<64x64xf32, #bad>
    tt.return
  }
}

// -----

#bad = #ttg.nvidia_mma<{versionMajor = 3, warpsPerCTA = [4, 1], instrShape = [16, 24, 16]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%x: f32) {
    // expected-error @below {{has no layout}}
    %0 = tt.splat %x : f32 -> tensor<64x64xf32, #bad>
    tt.return
  }
}

// -----

#bad = #ttg.nvidia_mma<{versionMajor = 2, warpsPerCTA = [4, 1], instrShape = []}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%x: f32) {
    // expected-error @below {{expected an instrShape of at least 8 by 8}}
    %0 = tt.splat %x : f32 -> tensor<64x64xf32, #bad>
    tt.return
  }
}
