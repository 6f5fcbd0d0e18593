// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Reductions take their operands' layout, and their results are slices of it.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#mixed = #ttg.linear<{register = [[0, 1], [8, 0], [16, 0]], lane = [[1, 0], [0, 2], [2, 0], [0, 4], [4, 0]], warp = [[0, 8], [0, 16]], block = []}>
#cube = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 32], warpsPerCTA = [1, 4, 1], order = [2, 1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#turnedcube = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 32, 1], warpsPerCTA = [1, 1, 4], order = [1, 2, 0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!Rows = tensor<32x32xf32, #rows>
!Wide = tensor<32x32xf32, #wide>
!Mixed = tensor<32x32xf32, #mixed>
!PtrWide = tensor<32x32x!tt.ptr<f32>, #wide>
!OfRows = tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
!OfCols = tensor<32xf32, #ttg.slice<{dim = 1, parent = #cols}>>
!Column = tensor<32x1xf32, #rows>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!Plane = tensor<32x32xf32, #ttg.slice<{dim = 0, parent = #cube}>>
!Line = tensor<32xf32, #ttg.slice<{dim = 0, parent = #ttg.slice<{dim = 0, parent = #cube}>}>>
!TurnedLine = tensor<32xf32, #ttg.slice<{dim = 0, parent = #ttg.slice<{dim = 0, parent = #turnedcube}>}>>
!OfMixed = tensor<32xf32, #ttg.slice<{dim = 1, parent = #mixed}>>
!AlongRows = tensor<32xf32, #ttg.slice<{dim = 0, parent = #rows}>>
!Cube = tensor<32x32x32xf32, #cube>
!Vector = tensor<32xf32, #a>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @forward_from_a_linear_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @forward_from_a_linear_layout(%x: !Mixed) -> !OfMixed {
  %rows = ttg.convert_layout %x : !Mixed -> !Rows
  %max = "tt.reduce"(%rows) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %back = ttg.convert_layout %max : !OfRows -> !OfMixed
  tt.return %back : !OfMixed
}

// The conversion of a whole tile becomes one of its sums.
// CHECK-LABEL: @conversion_sinks_below_a_sum_of_a_dot
// CHECK-NEXT: tt.dot
// CHECK-NEXT: "tt.reduce"
// CHECK: ttg.convert_layout {{.*}} : tensor<32xf32,
tt.func @conversion_sinks_below_a_sum_of_a_dot(%l: !Lhs, %r: !Rhs, %c: !Acc) -> !OfRows {
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  %rows = ttg.convert_layout %d : !Acc -> !Rows
  %sum = "tt.reduce"(%rows) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  tt.return %sum : !OfRows
}

// CHECK-LABEL: @backward_with_two_results
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @backward_with_two_results(%f: f32, %g: f32) -> !OfCols {
  %x = tt.splat %f : f32 -> !Rows
  %y = tt.splat %g : f32 -> !Rows
  %both:2 = "tt.reduce"(%x, %y) <{axis = 1 : i32}> ({
  ^bb0(%x0: f32, %y0: f32, %x1: f32, %y1: f32):
    %least = arith.minnumf %x0, %x1 : f32
    %most = arith.maxnumf %y0, %y1 : f32
    tt.reduce.return %least, %most : f32, f32
  }) : (!Rows, !Rows) -> (!OfRows, !OfRows)
  %cols = ttg.convert_layout %both#1 : !OfRows -> !OfCols
  tt.return %cols : !OfCols
}

// No operand gives a slice of dimension 0 when dimension 1 is reduced.
// CHECK-LABEL: @slice_of_another_axis
// CHECK: "tt.reduce"
// CHECK: ttg.convert_layout
tt.func @slice_of_another_axis(%f: f32) -> !AlongRows {
  %x = tt.splat %f : f32 -> !Rows
  %max = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %along = ttg.convert_layout %max : !OfRows -> !AlongRows
  tt.return %along : !AlongRows
}

// The range is made again in the layout of the load.
// CHECK-LABEL: @two_operands_to_scalars
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @two_operands_to_scalars(%p: !PtrB) -> (f32, i32) {
  %x = tt.load %p : !PtrB
  %a = ttg.convert_layout %x : !B -> !A
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %best:2 = "tt.reduce"(%a, %range) <{axis = 0 : i32}> ({
  ^bb0(%u: f32, %i: i32, %v: f32, %j: i32):
    %first = arith.cmpf oge, %u, %v : f32
    %value = arith.select %first, %u, %v : f32
    %place = arith.select %first, %i, %j : i32
    tt.reduce.return %value, %place : f32, i32
  }) : (!A, !IntA) -> (f32, i32)
  tt.return %best#0, %best#1 : f32, i32
}

// CHECK-LABEL: @scan_takes_a_blocked_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @scan_takes_a_blocked_layout(%x: !B) -> !B {
  %a = ttg.convert_layout %x : !B -> !A
  %sums = "tt.scan"(%a) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%u: f32, %v: f32):
    %sum = arith.addf %u, %v : f32
    tt.scan.return %sum : f32
  }) : (!A) -> !A
  %b = ttg.convert_layout %sums : !A -> !B
  tt.return %b : !B
}

// The row's maximum goes through a flat layout and back, as the conversion from TTIR leaves it.
// CHECK-LABEL: @softmax
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @softmax(%p: !PtrWide) {
  %x = tt.load %p : !PtrWide
  %rows = ttg.convert_layout %x : !Wide -> !Rows
  %max = "tt.reduce"(%rows) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %flat = ttg.convert_layout %max : !OfRows -> !Vector
  %slice = ttg.convert_layout %flat : !Vector -> !OfRows
  %column = tt.expand_dims %slice {axis = 1 : i32} : !OfRows -> !Column
  %maxes = tt.broadcast %column : !Column -> !Rows
  %shifted = arith.subf %rows, %maxes : !Rows
  %e = math.exp %shifted : !Rows
  %wide = ttg.convert_layout %e : !Rows -> !Wide
  tt.store %p, %wide : !PtrWide
  tt.return
}

// The accumulator takes the layout of the load, and only the 32 sums are converted.
// CHECK-LABEL: @sum_after_a_loop
// CHECK-NOT: ttg.convert_layout
// CHECK: "tt.reduce"
// CHECK: ttg.convert_layout {{.*}} : tensor<32xf32,
// CHECK-NEXT: tt.return
tt.func @sum_after_a_loop(%p: !PtrWide, %lo: i32, %hi: i32) -> !Vector {
  %zeros = arith.constant dense<0.0> : !Rows
  %total = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros) -> (!Rows) : i32 {
    %x = tt.load %p : !PtrWide
    %rows = ttg.convert_layout %x : !Wide -> !Rows
    %next = arith.addf %sofar, %rows : !Rows
    scf.yield %next : !Rows
  }
  %sum = "tt.reduce"(%total) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %flat = ttg.convert_layout %sum : !OfRows -> !Vector
  tt.return %flat : !Vector
}

// The broadcast's operand is larger than what the reductions leave.
// CHECK-LABEL: @no_hoist_to_a_larger_tensor
// CHECK-NEXT: tt.broadcast %arg0
// CHECK-COUNT-2: "tt.reduce"
// CHECK: ttg.convert_layout
tt.func @no_hoist_to_a_larger_tensor(%x: tensor<1x32x32xf32, #cube>) -> !TurnedLine {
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
  %turned = ttg.convert_layout %line : !Line -> !TurnedLine
  tt.return %turned : !TurnedLine
}

}
