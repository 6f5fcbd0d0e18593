// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Reductions take their operands' layout, and their results are slices of it.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#mixed = #ttg.linear<{register = [[0, 1], [8, 0], [16, 0]], lane = [[1, 0], [0, 2], [2, 0], [0, 4], [4, 0]], warp = [[0, 8], [0, 16]], block = []}>
#fma = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!Rows = tensor<32x32xf32, #rows>
!Wide = tensor<32x32xf32, #wide>
!IntRows = tensor<32x32xi32, #rows>
!PtrWide = tensor<32x32x!tt.ptr<f32>, #wide>
!OfRows = tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
!Column = tensor<32x1xf32, #rows>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!Mixed = tensor<32x32xf32, #mixed>
!OfCols = tensor<32xf32, #ttg.slice<{dim = 1, parent = #cols}>>
!OfMixed = tensor<32xf32, #ttg.slice<{dim = 1, parent = #mixed}>>
!AlongRows = tensor<32xf32, #ttg.slice<{dim = 0, parent = #rows}>>
!IntOfRows = tensor<32xi32, #ttg.slice<{dim = 1, parent = #rows}>>
!Along = tensor<32xi32, #ttg.slice<{dim = 0, parent = #rows}>>
!IntRow = tensor<1x32xi32, #rows>
!ColumnOfCols = tensor<32x1xf32, #cols>
!Fma = tensor<32x32xf32, #fma>
!FmaLhs = tensor<32x32xf32, #ttg.dot_op<{opIdx = 0, parent = #fma}>>
!FmaRhs = tensor<32x32xf32, #ttg.dot_op<{opIdx = 1, parent = #fma}>>
!IntVector = tensor<32xi32, #a>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @reduce_linear_layouts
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

// The reduction reads the dot's result as it is, and the places are made again in that layout.
// Mirrors: TritonGPU/combine.mlir @reduce_cvt3
// CHECK-LABEL: @place_of_a_dots_maximum
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[D:.*]] = tt.dot
// CHECK-NEXT: %[[BEST:.*]]:2 = "tt.reduce"(%[[D]],
// CHECK: ttg.convert_layout %[[BEST]]#1
// CHECK-NEXT: tt.return
tt.func @place_of_a_dots_maximum(%l: !FmaLhs, %r: !FmaRhs, %c: !Fma) -> !IntVector {
  %range = tt.make_range {start = 0 : i32, end = 32 : i32} : !Along
  %row = tt.expand_dims %range {axis = 0 : i32} : !Along -> !IntRow
  %places = tt.broadcast %row : !IntRow -> !IntRows
  %d = tt.dot %l, %r, %c : !FmaLhs * !FmaRhs -> !Fma
  %rows = ttg.convert_layout %d : !Fma -> !Rows
  %best:2 = "tt.reduce"(%rows, %places) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %i: i32, %v: f32, %j: i32):
    %first = arith.cmpf oge, %u, %v : f32
    %value = arith.select %first, %u, %v : f32
    %place = arith.select %first, %i, %j : i32
    tt.reduce.return %value, %place : f32, i32
  }) : (!Rows, !IntRows) -> (!OfRows, !IntOfRows)
  %flat = ttg.convert_layout %best#1 : !IntOfRows -> !IntVector
  tt.return %flat : !IntVector
}

// The range is made again in the layout of the load.
// Mirrors: TritonGPU/combine.mlir @reduce_to_scalar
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

// The accumulator takes the layout of the load. Only the 32 sums are converted, before they get
// their second dimension back.
// Mirrors: TritonGPU/combine.mlir @reduce_cvt2
// CHECK-LABEL: @sum_after_a_loop
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[SUM:.*]] = "tt.reduce"
// CHECK: ttg.convert_layout %[[SUM]]
// CHECK-NEXT: tt.expand_dims
// CHECK-NEXT: tt.return
tt.func @sum_after_a_loop(%p: !PtrWide, %lo: i32, %hi: i32) -> !Column {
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
  %slice = ttg.convert_layout %sum : !OfRows -> !OfCols
  %cols = tt.expand_dims %slice {axis = 1 : i32} : !OfCols -> !ColumnOfCols
  %column = ttg.convert_layout %cols : !ColumnOfCols -> !Column
  tt.return %column : !Column
}

// No anchor is above the reduction, so it is recomputed for the store, through three conversions.
// Mirrors: TritonGPU/combine.mlir @reduce_cvt1
// CHECK-LABEL: @reduction_of_a_constant
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @reduction_of_a_constant(%p: !PtrWide) {
  %ones = arith.constant dense<1.0> : !Rows
  %sum = "tt.reduce"(%ones) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %slice = ttg.convert_layout %sum : !OfRows -> !OfCols
  %cols = tt.expand_dims %slice {axis = 1 : i32} : !OfCols -> !ColumnOfCols
  %column = ttg.convert_layout %cols : !ColumnOfCols -> !Column
  %sums = tt.broadcast %column : !Column -> !Rows
  %wide = ttg.convert_layout %sums : !Rows -> !Wide
  tt.store %p, %wide : !PtrWide
  tt.return
}

// Mirrors: TritonGPU/combine.mlir @backward_reduce_multiple_results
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

// When dimension 1 is reduced, some operand gives any slice of dimension 1, and none gives a slice
// of dimension 0.
// Mirrors: TritonGPU/combine.mlir @axis_mismatch
// CHECK-LABEL: @slice_of_another_axis
// CHECK-COUNT-2: "tt.reduce"
// CHECK: ttg.convert_layout {{.*}} -> tensor<32xf32, #ttg.slice<{dim = 0,
// CHECK-NEXT: tt.return
tt.func @slice_of_another_axis(%f: f32) -> (!AlongRows, !OfCols) {
  %x = tt.splat %f : f32 -> !Rows
  %max = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %kept = ttg.convert_layout %max : !OfRows -> !AlongRows
  %removed = ttg.convert_layout %max : !OfRows -> !OfCols
  tt.return %kept, %removed : !AlongRows, !OfCols
}

}
