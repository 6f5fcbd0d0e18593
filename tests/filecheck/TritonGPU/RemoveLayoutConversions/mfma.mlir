// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// AMD's matrix unit anchors layouts as NVIDIA's does.

#tile = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#mfma = #ttg.amd_mfma<{version = 4, warpsPerCTA = [2, 2], instrShape = [32, 32, 64], isTransposed = true}>
!Tile = tensor<64x64xf32, #tile>
!Mfma = tensor<64x64xf32, #mfma>
!Left = tensor<64x64xf8E4M3FN, #ttg.dot_op<{opIdx = 0, parent = #mfma, kWidth = 16}>>
!Right = tensor<64x64xf8E4M3FN, #ttg.dot_op<{opIdx = 1, parent = #mfma, kWidth = 16}>>
!Scales = tensor<64x2xi8, #tile>
!OfTile = tensor<64xf32, #ttg.slice<{dim = 1, parent = #tile}>>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 64 : i32} {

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

}
