// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A conversion that has to stay moves up to where the tensor is narrower or smaller.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#quads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#turnedquads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
#cube = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 32], warpsPerCTA = [1, 4, 1], order = [2, 1, 0]}>
#turnedcube = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 32, 1], warpsPerCTA = [1, 1, 4], order = [1, 2, 0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Wide = tensor<32x32xf32, #wide>
!Quads = tensor<256x2xf32, #quads>
!TurnedQuads = tensor<256x2xf32, #turnedquads>
!HalfRows = tensor<32x32xf16, #rows>
!OfRows = tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
!Column = tensor<32x1xf32, #rows>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!OfCols = tensor<32xf32, #ttg.slice<{dim = 1, parent = #cols}>>
!Plane = tensor<32x32xf32, #ttg.slice<{dim = 0, parent = #cube}>>
!Line = tensor<32xf32, #ttg.slice<{dim = 0, parent = #ttg.slice<{dim = 0, parent = #cube}>}>>
!TurnedLine = tensor<32xf32, #ttg.slice<{dim = 0, parent = #ttg.slice<{dim = 0, parent = #turnedcube}>}>>
!Cube = tensor<32x32x32xf32, #cube>
!HalfA = tensor<512xf16, #a>
!ByteA = tensor<512xf8E5M2, #a>
!ByteB = tensor<512xf8E5M2, #b>
!LanePairs = tensor<256x2xf32, #lanepairs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @hoist_above_ext
// CHECK-LABEL: @above_an_extension
// CHECK-NEXT: %[[X:.*]] = ttg.convert_layout %arg0
// CHECK-NEXT: arith.extf %[[X]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @above_an_extension(%x: !HalfA, %f: f32) -> !B {
  %wide = arith.extf %x : !HalfA to !A
  %scale = tt.splat %f : f32 -> !A
  %scaled = arith.mulf %wide, %scale : !A
  %b = ttg.convert_layout %scaled : !A -> !B
  tt.return %b : !B
}

// The other extension starts from a splat, so it needs no conversion.
// Mirrors: TritonGPU/combine.mlir @hoist_above_ext2
// CHECK-LABEL: @one_of_two_extensions_is_free
// CHECK-NEXT: %[[HALF:.*]] = ttg.convert_layout %arg0
// CHECK-NEXT: arith.extf %[[HALF]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @one_of_two_extensions_is_free(%x: !HalfA, %h: f16) -> !B {
  %left = arith.extf %x : !HalfA to !A
  %splat = tt.splat %h : f16 -> !HalfA
  %right = arith.extf %splat : !HalfA to !A
  %product = arith.mulf %left, %right : !A
  %b = ttg.convert_layout %product : !A -> !B
  tt.return %b : !B
}

// Hoisting would turn the sum's one conversion into two. The square has a single extension.
// CHECK-LABEL: @not_above_two_extensions
// CHECK: arith.addf
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: ttg.convert_layout %arg2
tt.func @not_above_two_extensions(%x: !HalfA, %y: !HalfA, %z: !HalfA) -> (!B, !B) {
  %u = arith.extf %x : !HalfA to !A
  %v = arith.extf %y : !HalfA to !A
  %sum = arith.addf %u, %v : !A
  %kept = ttg.convert_layout %sum : !A -> !B
  %w = arith.extf %z : !HalfA to !A
  %square = arith.mulf %w, %w : !A
  %hoisted = ttg.convert_layout %square : !A -> !B
  tt.return %kept, %hoisted : !B, !B
}

// Mirrors: TritonGPU/combine.mlir @hoist_above_fptofp @dont_hoist_above_trunc_fptofp
// CHECK-LABEL: @above_fp_to_fp_only_if_it_widens
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: tt.fp_to_fp
// CHECK-NEXT: tt.fp_to_fp %arg1
// CHECK-NEXT: ttg.convert_layout
tt.func @above_fp_to_fp_only_if_it_widens(%x: !ByteA, %y: !A) -> (!B, !ByteB) {
  %float = tt.fp_to_fp %x : !ByteA -> !A
  %hoisted = ttg.convert_layout %float : !A -> !B
  %byte = tt.fp_to_fp %y, rounding = rtne : !A -> !ByteA
  %kept = ttg.convert_layout %byte : !ByteA -> !ByteB
  tt.return %hoisted, %kept : !B, !ByteB
}

// Mirrors: TritonGPU/combine.mlir @hoist_above_broadcast
// CHECK-LABEL: @above_a_broadcast
// CHECK-NEXT: %[[X:.*]] = ttg.convert_layout %arg0
// CHECK-NEXT: tt.broadcast %[[X]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @above_a_broadcast(%x: !Column, %f: f32) -> !Cols {
  %all = tt.broadcast %x : !Column -> !Rows
  %scale = tt.splat %f : f32 -> !Rows
  %scaled = arith.mulf %all, %scale : !Rows
  %cols = ttg.convert_layout %scaled : !Rows -> !Cols
  tt.return %cols : !Cols
}

// The column's other user goes on reading it as it is.
// CHECK-LABEL: @operand_has_another_user
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: tt.broadcast
// CHECK-NEXT: arith.negf %arg0
tt.func @operand_has_another_user(%x: !Column) -> (!Wide, !Column) {
  %rows = tt.broadcast %x : !Column -> !Rows
  %wide = ttg.convert_layout %rows : !Rows -> !Wide
  %negated = arith.negf %x : !Column
  tt.return %wide, %negated : !Wide, !Column
}

// The bias is converted to the dot's layout while it is one row. The extension and its two users,
// the reduction and the difference, stay in that layout.
// Mirrors: TritonGPU/combine.mlir @hoist_convert_above_extf_and_remat
// CHECK-LABEL: @bias_before_an_extension_with_two_users
// CHECK: %[[BIAS:.*]] = ttg.convert_layout {{.*}} -> tensor<1x32xf16, #mma>
// CHECK-NEXT: tt.broadcast %[[BIAS]]
// CHECK-NEXT: arith.addf
// CHECK-NEXT: %[[X:.*]] = arith.extf {{.*}} to tensor<32x32xf32, #mma>
// CHECK-NEXT: "tt.reduce"(%[[X]])
// CHECK: arith.subf %[[X]]
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @bias_before_an_extension_with_two_users(%l: !Lhs, %r: !Rhs, %c: !Acc, %bias: tensor<1x32xf16, #rows>) -> !Wide {
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  %rows = ttg.convert_layout %d : !Acc -> !Rows
  %half = arith.truncf %rows : !Rows to !HalfRows
  %biases = tt.broadcast %bias : tensor<1x32xf16, #rows> -> !HalfRows
  %biased = arith.addf %half, %biases : !HalfRows
  %x = arith.extf %biased : !HalfRows to !Rows
  %sum = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %column = tt.expand_dims %sum {axis = 1 : i32} : !OfRows -> !Column
  %sums = tt.broadcast %column : !Column -> !Rows
  %centred = arith.subf %x, %sums : !Rows
  %wide = ttg.convert_layout %centred : !Rows -> !Wide
  tt.return %wide : !Wide
}

// The sum's slice would go through the free conversion to an argument, so nothing moves. The
// square's has only the broadcast.
// Mirrors: TritonGPU/combine.mlir @hoist_with_free_convert
// CHECK-LABEL: @not_past_a_free_conversion
// CHECK: tt.broadcast %arg1
// CHECK-NEXT: arith.addf
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: ttg.convert_layout %arg2
tt.func @not_past_a_free_conversion(%x: !TurnedQuads, %y: tensor<256x1xf32, #quads>, %z: tensor<256x1xf32, #quads>) -> (!LanePairs, !LanePairs) {
  %quads = ttg.convert_layout %x : !TurnedQuads -> !Quads
  %ys = tt.broadcast %y : tensor<256x1xf32, #quads> -> !Quads
  %sum = arith.addf %ys, %quads : !Quads
  %kept = ttg.convert_layout %sum : !Quads -> !LanePairs
  %zs = tt.broadcast %z : tensor<256x1xf32, #quads> -> !Quads
  %square = arith.mulf %zs, %zs : !Quads
  %hoisted = ttg.convert_layout %square : !Quads -> !LanePairs
  tt.return %kept, %hoisted : !LanePairs, !LanePairs
}

// The first broadcast's operand is larger than what the reductions leave. The second one's is not.
// Mirrors: TritonGPU/combine.mlir @hoist_convert_unprofitable
// CHECK-LABEL: @no_hoist_to_a_larger_tensor
// CHECK-NEXT: tt.broadcast %arg0
// CHECK-COUNT-2: "tt.reduce"
// CHECK: ttg.convert_layout
// CHECK-NEXT: ttg.convert_layout %arg1
// CHECK-NEXT: tt.broadcast
tt.func @no_hoist_to_a_larger_tensor(%x: tensor<1x32x32xf32, #cube>, %y: !Column) -> (!TurnedLine, !OfCols) {
  %cube = tt.broadcast %x : tensor<1x32x32xf32, #cube> -> !Cube
  %plane = "tt.reduce"(%cube) <{axis = 0 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Cube) -> !Plane
  %line = "tt.reduce"(%plane) <{axis = 0 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Plane) -> !Line
  %kept = ttg.convert_layout %line : !Line -> !TurnedLine
  %rows = tt.broadcast %y : !Column -> !Rows
  %max = "tt.reduce"(%rows) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %hoisted = ttg.convert_layout %max : !OfRows -> !OfCols
  tt.return %kept, %hoisted : !TurnedLine, !OfCols
}

}
