// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// AMD's matrix unit anchors layouts as NVIDIA's does.

#tile = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#mfma = #ttg.amd_mfma<{version = 4, warpsPerCTA = [2, 2], instrShape = [32, 32, 64], isTransposed = true}>
#single = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [0, 1]}>
#tall = #ttg.blocked<{sizePerThread = [2, 1], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [0, 1]}>
#turned = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [8, 8], warpsPerCTA = [1, 4], order = [1, 0]}>
#halves = #ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [32, 32, 8], isTransposed = true}>
!Tile = tensor<64x64xf32, #tile>
!Mfma = tensor<64x64xf32, #mfma>
!Left = tensor<64x64xf8E4M3FN, #ttg.dot_op<{opIdx = 0, parent = #mfma, kWidth = 16}>>
!Right = tensor<64x64xf8E4M3FN, #ttg.dot_op<{opIdx = 1, parent = #mfma, kWidth = 16}>>
!Scales = tensor<64x2xi8, #tile>
!OfTile = tensor<64xf32, #ttg.slice<{dim = 1, parent = #tile}>>
!Halves = tensor<64x64xf16, #tall>
!Sums = tensor<64x64xf32, #halves>
!HalfLeft = tensor<64x64xf16, #ttg.dot_op<{opIdx = 0, parent = #halves, kWidth = 4}>>
!HalfRight = tensor<64x64xf16, #ttg.dot_op<{opIdx = 1, parent = #halves, kWidth = 4}>>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 64 : i32} {

// Mirrors: TritonGPU/combine.mlir @mfma_dot_scaled_no_redundant_convert_layout
// CHECK-LABEL: @scaled_dot_in_a_loop
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.dot_scaled
// CHECK-NEXT: scf.yield
// CHECK: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @scaled_dot_in_a_loop(%l: !Left, %r: !Right, %s: !Scales, %lo: i32, %hi: i32) -> !Tile {
  %zeros = arith.constant dense<0.0> : !Tile
  %total = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros) -> (!Tile) : i32 {
    %c = ttg.convert_layout %sofar : !Tile -> !Mfma
    %d = tt.dot_scaled %l scale %s, %r scale %s, %c lhs = e4m3 rhs = e4m3 {fastMath = false} : !Left, !Scales * !Right, !Scales -> !Mfma
    %next = ttg.convert_layout %d : !Mfma -> !Tile
    scf.yield %next : !Tile
  }
  tt.return %total : !Tile
}

// The column of maxima takes the dot's layout, although it is narrower than one instruction.
// Mirrors: TritonGPU/combine.mlir @small_tensor_mfma
// CHECK-LABEL: @smaller_than_an_instruction
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.expand_dims {{.*}} -> tensor<64x1xf32, #mma>
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @smaller_than_an_instruction(%l: !Left, %r: !Right, %c: !Mfma) -> !Mfma {
  %d = tt.dot %l, %r, %c : !Left * !Right -> !Mfma
  %tile = ttg.convert_layout %d : !Mfma -> !Tile
  %max = "tt.reduce"(%tile) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Tile) -> !OfTile
  %column = tt.expand_dims %max {axis = 1 : i32} : !OfTile -> tensor<64x1xf32, #tile>
  %maxes = tt.broadcast %column : tensor<64x1xf32, #tile> -> !Tile
  %back = ttg.convert_layout %maxes : !Tile -> !Mfma
  tt.return %back : !Mfma
}

// A decomposed scaled dot in a loop. Its second operand is packed along the rows, and has scales
// that are loaded transposed. Each load is converted at once, and nothing else in the loop is.
// Mirrors: TritonGPU/combine.mlir @fp8_mxfp4_matmul_decompose
// CHECK-LABEL: @decomposed_scaled_dot_in_a_loop
// CHECK: tt.load %arg0
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.load %arg1
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.load %arg2
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: scf.yield
tt.func @decomposed_scaled_dot_in_a_loop(%p: tensor<64x64x!tt.ptr<f8E5M2>, #tile>, %q: tensor<32x64x!tt.ptr<i8>, #tile>,
                                         %s: tensor<64x1x!tt.ptr<i8>, #turned>, %lo: i32, %hi: i32) -> !Tile {
  %zeros = arith.constant dense<0.0> : !Tile
  %total = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros) -> (!Tile) : i32 {
    %small = tt.load %p : tensor<64x64x!tt.ptr<f8E5M2>, #tile>
    %packed = tt.load %q : tensor<32x64x!tt.ptr<i8>, #tile>
    %bytes = ttg.convert_layout %packed : tensor<32x64xi8, #tile> -> tensor<32x64xi8, #single>
    %column = tt.load %s : tensor<64x1x!tt.ptr<i8>, #turned>
    %left = tt.fp_to_fp %small : tensor<64x64xf8E5M2, #tile> -> tensor<64x64xf16, #tile>
    %values = ttg.fp4_to_fp %bytes {axis = 0 : i32} : tensor<32x64xi8, #single> -> !Halves
    %row = tt.trans %column {order = array<i32: 1, 0>} : tensor<64x1xi8, #turned> -> tensor<1x64xi8, #tall>
    %factor = arith.uitofp %row : tensor<1x64xi8, #tall> to tensor<1x64xf16, #tall>
    %factors = tt.broadcast %factor : tensor<1x64xf16, #tall> -> !Halves
    %right = arith.mulf %values, %factors : !Halves
    %l = ttg.convert_layout %left : tensor<64x64xf16, #tile> -> !HalfLeft
    %r = ttg.convert_layout %right : !Halves -> !HalfRight
    %c = ttg.convert_layout %sofar : !Tile -> !Sums
    %d = tt.dot %l, %r, %c : !HalfLeft * !HalfRight -> !Sums
    %next = ttg.convert_layout %d : !Sums -> !Tile
    scf.yield %next : !Tile
  }
  tt.return %total : !Tile
}

}
