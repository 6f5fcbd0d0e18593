// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Small whole kernels, with the conversions that lowering from TTIR and coalescing leave in them.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#fma = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Wide = tensor<32x32xf32, #wide>
!IntRows = tensor<32x32xi32, #rows>
!PtrRows = tensor<32x32x!tt.ptr<f32>, #rows>
!PtrCols = tensor<32x32x!tt.ptr<f32>, #cols>
!PtrWide = tensor<32x32x!tt.ptr<f32>, #wide>
!Down = tensor<32xi32, #ttg.slice<{dim = 1, parent = #rows}>>
!IntColumn = tensor<32x1xi32, #rows>
!OfRows = tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
!Column = tensor<32x1xf32, #rows>
!Vector = tensor<32xf32, #a>
!Along = tensor<32xi32, #ttg.slice<{dim = 0, parent = #rows}>>
!IntRow = tensor<1x32xi32, #rows>
!BoolRows = tensor<32x32xi1, #rows>
!BoolWide = tensor<32x32xi1, #wide>
!Fma = tensor<32x32xf32, #fma>
!FmaLhs = tensor<32x32xf32, #ttg.dot_op<{opIdx = 0, parent = #fma}>>
!FmaRhs = tensor<32x32xf32, #ttg.dot_op<{opIdx = 1, parent = #fma}>>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// The addresses and the mask are computed for each access. Only the data has to move.
// Mirrors: TritonGPU/combine.mlir @transpose
// CHECK-LABEL: @transposing_copy
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[X:.*]] = tt.load
// CHECK-NEXT: ttg.convert_layout %[[X]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @transposing_copy(%base: !tt.ptr<f32>, %n: i32) {
  %range = tt.make_range {start = 0 : i32, end = 32 : i32} : !Down
  %column = tt.expand_dims %range {axis = 1 : i32} : !Down -> !IntColumn
  %offsets = tt.broadcast %column : !IntColumn -> !IntRows
  %limit = tt.splat %n : i32 -> !IntRows
  %inside = arith.cmpi slt, %offsets, %limit : !IntRows
  %bases = tt.splat %base : !tt.ptr<f32> -> !PtrRows
  %p = tt.addptr %bases, %offsets : !PtrRows, !IntRows
  %from = ttg.convert_layout %p : !PtrRows -> !PtrWide
  %mask = ttg.convert_layout %inside : tensor<32x32xi1, #rows> -> tensor<32x32xi1, #wide>
  %x = tt.load %from, %mask : !PtrWide
  %rows = ttg.convert_layout %x : !Wide -> !Rows
  %to = ttg.convert_layout %p : !PtrRows -> !PtrCols
  %cols = ttg.convert_layout %rows : !Rows -> !Cols
  tt.store %to, %cols : !PtrCols
  tt.return
}

// The tile is loaded twice through one set of pointers, and each reduction's result goes through a
// flat layout and back. All of it is recomputed in the loads' layout, in a valid order.
// Mirrors: TritonGPU/combine.mlir @mnist
// CHECK-LABEL: @log_softmax
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @log_softmax(%base: !tt.ptr<f32>, %n: i32) {
  %lowest = arith.constant dense<0xFF800000> : !Rows
  %range = tt.make_range {start = 0 : i32, end = 32 : i32} : !Along
  %row = tt.expand_dims %range {axis = 0 : i32} : !Along -> !IntRow
  %offsets = tt.broadcast %row : !IntRow -> !IntRows
  %limit = tt.splat %n : i32 -> !IntRows
  %inside = arith.cmpi slt, %offsets, %limit : !IntRows
  %bases = tt.splat %base : !tt.ptr<f32> -> !PtrRows
  %pointers = tt.addptr %bases, %offsets : !PtrRows, !IntRows
  %p = ttg.convert_layout %pointers : !PtrRows -> !PtrWide
  %mask = ttg.convert_layout %inside : !BoolRows -> !BoolWide
  %first = tt.load %p, %mask : !PtrWide
  %x = ttg.convert_layout %first : !Wide -> !Rows
  %masked = arith.select %inside, %x, %lowest : !BoolRows, !Rows
  %max = "tt.reduce"(%masked) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %flat_max = ttg.convert_layout %max : !OfRows -> !Vector
  %flat_max_slice = ttg.convert_layout %flat_max : !Vector -> !OfRows
  %flat_max_column = tt.expand_dims %flat_max_slice {axis = 1 : i32} : !OfRows -> !Column
  %maxes = tt.broadcast %flat_max_column : !Column -> !Rows
  %q = ttg.convert_layout %pointers : !PtrRows -> !PtrWide
  %second = tt.load %q, %mask : !PtrWide
  %y = ttg.convert_layout %second : !Wide -> !Rows
  %shifted = arith.subf %y, %maxes : !Rows
  %e = math.exp %shifted : !Rows
  %sum = "tt.reduce"(%e) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %flat_sum = ttg.convert_layout %sum : !OfRows -> !Vector
  %log = math.log %flat_sum : !Vector
  %log_slice = ttg.convert_layout %log : !Vector -> !OfRows
  %log_column = tt.expand_dims %log_slice {axis = 1 : i32} : !OfRows -> !Column
  %logs = tt.broadcast %log_column : !Column -> !Rows
  %result = arith.subf %shifted, %logs : !Rows
  %wide = ttg.convert_layout %result : !Rows -> !Wide
  tt.store %q, %wide, %mask : !PtrWide
  tt.return
}

// The converted weights have two users, the running total and the tile's factors. The pass ends
// with the weights converted once for each, and the tile not at all.
// Mirrors: TritonGPU/combine.mlir @loop_convert_multi_uses
// CHECK-LABEL: @weighted_sum_of_tiles
// CHECK: %[[W:.*]] = tt.load %arg1
// CHECK-COUNT-2: ttg.convert_layout %[[W]]
// CHECK-NOT: ttg.convert_layout
// CHECK: scf.yield
tt.func @weighted_sum_of_tiles(%p: !PtrWide, %w: tensor<32x!tt.ptr<f32>, #b>, %lo: i32, %hi: i32) -> (!Rows, !Vector) {
  %zeros = arith.constant dense<0.0> : !Rows
  %none = arith.constant dense<0.0> : !Vector
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros, %total = %none) -> (!Rows, !Vector) : i32 {
    %loaded = tt.load %w : tensor<32x!tt.ptr<f32>, #b>
    %weight = ttg.convert_layout %loaded : tensor<32xf32, #b> -> !Vector
    %more = arith.addf %total, %weight : !Vector
    %share = arith.divf %weight, %more : !Vector
    %share_slice = ttg.convert_layout %share : !Vector -> !OfRows
    %share_column = tt.expand_dims %share_slice {axis = 1 : i32} : !OfRows -> !Column
    %shares = tt.broadcast %share_column : !Column -> !Rows
    %x = tt.load %p : !PtrWide
    %rows = ttg.convert_layout %x : !Wide -> !Rows
    %term = arith.mulf %rows, %shares : !Rows
    %next = arith.addf %sofar, %term : !Rows
    scf.yield %next, %more : !Rows, !Vector
  }
  tt.return %end#0, %end#1 : !Rows, !Vector
}

// The running maximum and the output are carried in the dots' layout. In the loop, only the dots'
// operands are converted.
// Mirrors: TritonGPU/combine.mlir @attention_fw
// CHECK-LABEL: @attention
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.load %arg2
// CHECK-NEXT: ttg.convert_layout {{.*}}opIdx = 0
// CHECK-NEXT: ttg.convert_layout {{.*}}opIdx = 1
// CHECK-NEXT: tt.dot
// CHECK-NOT: ttg.convert_layout
// CHECK: arith.mulf
// CHECK-NEXT: ttg.convert_layout {{.*}}opIdx = 0
// CHECK-NEXT: ttg.convert_layout {{.*}}opIdx = 1
// CHECK-NEXT: tt.dot
// CHECK-NEXT: scf.yield
tt.func @attention(%queries: !PtrWide, %keys: !PtrWide, %values: !PtrWide, %lo: i32, %hi: i32) -> !Rows {
  %zeros = arith.constant dense<0.0> : !Rows
  %none = arith.constant dense<0.0> : !Fma
  %lowest = arith.constant dense<0xFF800000> : !Vector
  %loaded = tt.load %queries : !PtrWide
  %q = ttg.convert_layout %loaded : !Wide -> !Rows
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros, %old = %lowest) -> (!Rows, !Vector) : i32 {
    %k = tt.load %keys : !PtrWide
    %v = tt.load %values : !PtrWide
    %ql = ttg.convert_layout %q : !Rows -> !FmaLhs
    %kr = ttg.convert_layout %k : !Wide -> !FmaRhs
    %qk = tt.dot %ql, %kr, %none : !FmaLhs * !FmaRhs -> !Fma
    %scores = ttg.convert_layout %qk : !Fma -> !Rows
    %max = "tt.reduce"(%scores) <{axis = 1 : i32}> ({
    ^bb0(%u: f32, %w: f32):
      %m = arith.maxnumf %u, %w : f32
      tt.reduce.return %m : f32
    }) : (!Rows) -> !OfRows
    %flat = ttg.convert_layout %max : !OfRows -> !Vector
    %new = arith.maxnumf %old, %flat : !Vector
    %new_slice = ttg.convert_layout %new : !Vector -> !OfRows
    %new_column = tt.expand_dims %new_slice {axis = 1 : i32} : !OfRows -> !Column
    %maxes = tt.broadcast %new_column : !Column -> !Rows
    %shifted = arith.subf %scores, %maxes : !Rows
    %weights = math.exp %shifted : !Rows
    %step = arith.subf %old, %new : !Vector
    %decay = math.exp %step : !Vector
    %decay_slice = ttg.convert_layout %decay : !Vector -> !OfRows
    %decay_column = tt.expand_dims %decay_slice {axis = 1 : i32} : !OfRows -> !Column
    %decays = tt.broadcast %decay_column : !Column -> !Rows
    %scaled = arith.mulf %sofar, %decays : !Rows
    %c = ttg.convert_layout %scaled : !Rows -> !Fma
    %wl = ttg.convert_layout %weights : !Rows -> !FmaLhs
    %vr = ttg.convert_layout %v : !Wide -> !FmaRhs
    %d = tt.dot %wl, %vr, %c : !FmaLhs * !FmaRhs -> !Fma
    %next = ttg.convert_layout %d : !Fma -> !Rows
    scf.yield %next, %new : !Rows, !Vector
  }
  tt.return %end#0 : !Rows
}

}
