// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Layouts pass through the ops that give elements other places, such as reshape, join and gather.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#c = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#widepairs = #ttg.blocked<{sizePerThread = [4, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
#mixedpairs = #ttg.linear<{register = [[1, 0], [0, 1], [256, 0]], lane = [[8, 0], [4, 0], [2, 0], [16, 0], [32, 0]], warp = [[64, 0], [128, 0]], block = []}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#plain = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#quads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Wide = tensor<32x32xf32, #wide>
!IntRows = tensor<32x32xi32, #rows>
!IntWide = tensor<32x32xi32, #wide>
!HalfRows = tensor<32x32xf16, #rows>
!Pairs = tensor<512x2xf32, #pairs>
!WidePairs = tensor<512x2xf32, #widepairs>
!Flat = tensor<1024xf32, #a>
!FlatB = tensor<1024xf32, #b>
!Lhs = tensor<32x32xf16, #lhs>
!WideHalf = tensor<512xf32, #ttg.slice<{dim = 1, parent = #widepairs}>>
!Buffer = !ttg.memdesc<32x32xf32, #plain, #ttg.shared_memory>
!Two = tensor<2xi32, #ttg.slice<{dim = 0, parent = #quads}>>
!TwoAlong = tensor<1x2xi32, #quads>
!TwoDown = tensor<2x1xi32, #quads>
!Four = tensor<2x2xi32, #quads>
!FourInLanes = tensor<2x2xi32, #lanepairs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @reshape_forward
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @reshape_forward(%x: !Wide) -> !FlatB {
  %rows = ttg.convert_layout %x : !Wide -> !Rows
  %flat = tt.reshape %rows : !Rows -> !Flat
  %b = ttg.convert_layout %flat : !Flat -> !FlatB
  tt.return %b : !FlatB
}

// CHECK-LABEL: @conversion_sinks_below_a_reshape
// CHECK-NEXT: tt.reshape %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @conversion_sinks_below_a_reshape(%x: !Cols) -> !Flat {
  %rows = ttg.convert_layout %x : !Cols -> !Rows
  %flat = tt.reshape %rows : !Rows -> !Flat
  tt.return %flat : !Flat
}

// CHECK-LABEL: @efficient_reshape_takes_no_layout
// CHECK-NEXT: %[[ROWS:.*]] = ttg.convert_layout %arg0
// CHECK-NEXT: tt.reshape %[[ROWS]] efficient_layout
// CHECK-NEXT: tt.return
tt.func @efficient_reshape_takes_no_layout(%x: !Cols) -> !Flat {
  %rows = ttg.convert_layout %x : !Cols -> !Rows
  %flat = tt.reshape %rows efficient_layout : !Rows -> !Flat
  tt.return %flat : !Flat
}

// CHECK-LABEL: @efficient_reshape_hands_its_layout_on
// CHECK-NEXT: tt.reshape
// CHECK-NEXT: arith.negf
// CHECK-NEXT: ttg.convert_layout
tt.func @efficient_reshape_hands_its_layout_on(%x: !Rows) -> !FlatB {
  %flat = tt.reshape %x allow_reorder efficient_layout : !Rows -> !Flat
  %b = ttg.convert_layout %flat : !Flat -> !FlatB
  %negated = arith.negf %b : !FlatB
  tt.return %negated : !FlatB
}

// CHECK-LABEL: @reordering_reshape_is_recomputed
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @reordering_reshape_is_recomputed() -> tensor<16x32xi32, #wide> {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %rows = tt.reshape %range allow_reorder : !IntA -> tensor<16x32xi32, #rows>
  %wide = ttg.convert_layout %rows : tensor<16x32xi32, #rows> -> tensor<16x32xi32, #wide>
  tt.return %wide : tensor<16x32xi32, #wide>
}

// CHECK-LABEL: @efficient_reshape_is_not_recomputed
// CHECK: tt.reshape
// CHECK-NEXT: ttg.convert_layout
tt.func @efficient_reshape_is_not_recomputed() -> tensor<16x32xi32, #wide> {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %rows = tt.reshape %range allow_reorder efficient_layout : !IntA -> tensor<16x32xi32, #rows>
  %wide = ttg.convert_layout %rows : tensor<16x32xi32, #rows> -> tensor<16x32xi32, #wide>
  tt.return %wide : tensor<16x32xi32, #wide>
}

// CHECK-LABEL: @reshape_of_a_dot_operand
// CHECK-NEXT: tt.reshape %arg0 {{.*}}#linear
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @reshape_of_a_dot_operand(%x: !Lhs) -> tensor<1024xf16, #a> {
  %rows = ttg.convert_layout %x : !Lhs -> !HalfRows
  %flat = tt.reshape %rows : !HalfRows -> tensor<1024xf16, #a>
  tt.return %flat : tensor<1024xf16, #a>
}

// CHECK-LABEL: @conversion_sinks_below_a_transposition
// CHECK-NEXT: tt.trans %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @conversion_sinks_below_a_transposition(%x: !Wide) -> !Cols {
  %rows = ttg.convert_layout %x : !Wide -> !Rows
  %turned = tt.trans %rows {order = array<i32: 1, 0>} : !Rows -> !Cols
  tt.return %turned : !Cols
}

// CHECK-LABEL: @transposed_read_of_shared_memory
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @transposed_read_of_shared_memory(%buffer: !Buffer) -> !Wide {
  %x = ttg.local_load %buffer : !Buffer -> !Rows
  %turned = tt.trans %x {order = array<i32: 1, 0>} : !Rows -> !Cols
  %wide = ttg.convert_layout %turned : !Cols -> !Wide
  tt.return %wide : !Wide
}

// CHECK-LABEL: @join_forward
// CHECK-NEXT: tt.join %arg0, %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @join_forward(%x: !B) -> !Pairs {
  %a = ttg.convert_layout %x : !B -> !A
  %both = tt.join %a, %a : !A -> !Pairs
  tt.return %both : !Pairs
}

// CHECK-LABEL: @join_backward
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @join_backward(%f: f32, %g: f32) -> !WidePairs {
  %left = tt.splat %f : f32 -> !A
  %right = tt.splat %g : f32 -> !A
  %both = tt.join %left, %right : !A -> !Pairs
  %wide = ttg.convert_layout %both : !Pairs -> !WidePairs
  tt.return %wide : !WidePairs
}

// The slices already have the layout that the wanted pairs need.
// CHECK-LABEL: @join_of_slices
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @join_of_slices(%x: !WideHalf) -> !WidePairs {
  %a = ttg.convert_layout %x : !WideHalf -> !A
  %both = tt.join %a, %a : !A -> !Pairs
  %wide = ttg.convert_layout %both : !Pairs -> !WidePairs
  tt.return %wide : !WidePairs
}

// CHECK-LABEL: @split_forward
// CHECK-NEXT: tt.split %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @split_forward(%x: !WidePairs) -> !A {
  %pairs = ttg.convert_layout %x : !WidePairs -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  tt.return %left : !A
}

// CHECK-LABEL: @split_of_a_linear_layout
// CHECK-NEXT: tt.split %arg0 {{.*}} -> tensor<512xf32, #linear
// CHECK-NEXT: ttg.convert_layout
tt.func @split_of_a_linear_layout(%x: tensor<512x2xf32, #mixedpairs>) -> !A {
  %pairs = ttg.convert_layout %x : tensor<512x2xf32, #mixedpairs> -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  tt.return %right : !A
}

// Each pair lies in two lanes, so no thread can split it.
// CHECK-LABEL: @split_refuses_pairs_across_lanes
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: tt.split
tt.func @split_refuses_pairs_across_lanes(%x: tensor<512x2xf32, #lanepairs>) -> !A {
  %pairs = ttg.convert_layout %x : tensor<512x2xf32, #lanepairs> -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  tt.return %left : !A
}

// CHECK-LABEL: @split_backward_into_a_slice
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @split_backward_into_a_slice(%f: f32) -> !WideHalf {
  %pairs = tt.splat %f : f32 -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  %slice = ttg.convert_layout %left : !A -> !WideHalf
  tt.return %slice : !WideHalf
}

// CHECK-LABEL: @gather_follows_its_indices
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @gather_follows_its_indices(%table: !Cols, %at: !IntWide) -> !Wide {
  %rows = ttg.convert_layout %at : !IntWide -> !IntRows
  %found = tt.gather %table[%rows] {axis = 0 : i32} : (!Cols, !IntRows) -> !Rows
  %wide = ttg.convert_layout %found : !Rows -> !Wide
  tt.return %wide : !Wide
}

// CHECK-LABEL: @gather_forward_only
// CHECK-NEXT: tt.gather %arg0[%arg1]
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @gather_forward_only(%table: !Cols, %at: !IntWide) -> !Cols {
  %rows = ttg.convert_layout %at : !IntWide -> !IntRows
  %found = tt.gather %table[%rows] {axis = 0 : i32} : (!Cols, !IntRows) -> !Rows
  %cols = ttg.convert_layout %found : !Rows -> !Cols
  tt.return %cols : !Cols
}

// Only the indices change their layout, so the table may be an argument.
// CHECK-LABEL: @gather_backward
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @gather_backward(%table: !A) -> !B {
  %at = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %found = tt.gather %table[%at] {axis = 0 : i32} : (!A, !IntA) -> !A
  %b = ttg.convert_layout %found : !A -> !B
  tt.return %b : !B
}

// CHECK-LABEL: @efficient_gather_takes_no_layout
// CHECK-NEXT: ttg.convert_layout %arg1
// CHECK-NEXT: tt.gather
// CHECK-NEXT: ttg.convert_layout
tt.func @efficient_gather_takes_no_layout(%table: !Rows, %at: !IntWide) -> !Wide {
  %rows = ttg.convert_layout %at : !IntWide -> !IntRows
  %found = tt.gather %table[%rows] {axis = 1 : i32, efficient_layout} : (!Rows, !IntRows) -> !Rows
  %wide = ttg.convert_layout %found : !Rows -> !Wide
  tt.return %wide : !Wide
}

// CHECK-LABEL: @efficient_gather_is_not_recomputed
// CHECK: tt.gather
// CHECK-NEXT: ttg.convert_layout
tt.func @efficient_gather_is_not_recomputed(%table: !Rows, %i: i32) -> !Wide {
  %at = tt.splat %i : i32 -> !IntRows
  %found = tt.gather %table[%at] {axis = 1 : i32, efficient_layout} : (!Rows, !IntRows) -> !Rows
  %wide = ttg.convert_layout %found : !Rows -> !Wide
  tt.return %wide : !Wide
}

// CHECK-LABEL: @fp4_backward
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @fp4_backward(%byte: i8) -> tensor<1024xf16, #b> {
  %packed = tt.splat %byte : i8 -> tensor<512xi8, #a>
  %halves = ttg.fp4_to_fp %packed {axis = 0 : i32} : tensor<512xi8, #a> -> tensor<1024xf16, #c>
  %b = ttg.convert_layout %halves : tensor<1024xf16, #c> -> tensor<1024xf16, #b>
  tt.return %b : tensor<1024xf16, #b>
}

// The wanted layout would put the two halves of a byte in two threads.
// CHECK-LABEL: @fp4_keeps_a_byte_in_one_thread
// CHECK: ttg.fp4_to_fp
// CHECK-NEXT: ttg.convert_layout
tt.func @fp4_keeps_a_byte_in_one_thread(%byte: i8) -> tensor<1024xf16, #a> {
  %packed = tt.splat %byte : i8 -> tensor<512xi8, #a>
  %halves = ttg.fp4_to_fp %packed {axis = 0 : i32} : tensor<512xi8, #a> -> tensor<1024xf16, #c>
  %a = ttg.convert_layout %halves : tensor<1024xf16, #c> -> tensor<1024xf16, #a>
  tt.return %a : tensor<1024xf16, #a>
}

// The row and the column would need the range in two layouts.
// CHECK-LABEL: @two_views_of_one_value
// CHECK: ttg.convert_layout
// CHECK-NEXT: tt.broadcast
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @two_views_of_one_value() -> !FourInLanes {
  %range = tt.make_range {start = 0 : i32, end = 2 : i32} : !Two
  %row = tt.expand_dims %range {axis = 0 : i32} : !Two -> !TwoAlong
  %column = tt.reshape %range : !Two -> !TwoDown
  %along = tt.broadcast %row : !TwoAlong -> !Four
  %down = tt.broadcast %column : !TwoDown -> !Four
  %table = arith.subi %along, %down : !Four
  %lanes = ttg.convert_layout %table : !Four -> !FourInLanes
  tt.return %lanes : !FourInLanes
}

}
