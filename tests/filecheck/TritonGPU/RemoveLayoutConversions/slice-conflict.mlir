// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A backward slice fails if it would need one value in two layouts.

#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#quads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Two = tensor<2xi32, #ttg.slice<{dim = 0, parent = #quads}>>
!TwoAlong = tensor<1x2xi32, #quads>
!TwoDown = tensor<2x1xi32, #quads>
!Four = tensor<2x2xi32, #quads>
!FourInLanes = tensor<2x2xi32, #lanepairs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// The row and the column would need the range in two layouts.
// Mirrors: TritonGPU/combine.mlir @double_remat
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

// A value that has the wanted layout stays out of the slice, but its layout is recorded. For the
// first sum, the reshape needs %x as it is, while the transposition needs it in #cols. Recomputing
// %x for one would hand the other the wrong layout. The second sum has one path, and no conflict.
// Mirrors: TritonGPU/combine.mlir @test_existing_layout_conflict
// CHECK-LABEL: @two_paths
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: arith.addf
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @two_paths(%f: f32) -> (!Rows, !Rows) {
  %s = tt.splat %f : f32 -> !Rows
  %x = math.exp %s : !Rows
  %shuffled = tt.reshape %x allow_reorder : !Rows -> !Cols
  %transposed = tt.trans %x {order = array<i32: 1, 0>} : !Rows -> !Cols
  %two = arith.addf %shuffled, %transposed : !Cols
  %kept = ttg.convert_layout %two : !Cols -> !Rows
  %y = math.log %s : !Rows
  %turned = tt.trans %y {order = array<i32: 1, 0>} : !Rows -> !Cols
  %one = arith.addf %turned, %turned : !Cols
  %removed = ttg.convert_layout %one : !Cols -> !Rows
  tt.return %kept, %removed : !Rows, !Rows
}

// Two broadcasts conflict and a third reads an argument, so hoisting would leave two conversions.
// Without the conflict, the conversion moves to the argument.
// Mirrors: TritonGPU/combine.mlir @hoist_on_ext_broadcast_mismatch
// CHECK-LABEL: @conflict_and_an_argument
// CHECK: arith.addi
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: ttg.convert_layout %arg1
// CHECK-NEXT: tt.broadcast
// CHECK-NEXT: arith.muli
// CHECK-NEXT: tt.return
tt.func @conflict_and_an_argument(%x: !TwoDown, %y: !TwoDown) -> (!FourInLanes, !FourInLanes) {
  %range = tt.make_range {start = 0 : i32, end = 2 : i32} : !Two
  %row = tt.expand_dims %range {axis = 0 : i32} : !Two -> !TwoAlong
  %column = tt.reshape %range : !Two -> !TwoDown
  %along = tt.broadcast %row : !TwoAlong -> !Four
  %down = tt.broadcast %column : !TwoDown -> !Four
  %xs = tt.broadcast %x : !TwoDown -> !Four
  %table = arith.subi %along, %down : !Four
  %sum = arith.addi %table, %xs : !Four
  %kept = ttg.convert_layout %sum : !Four -> !FourInLanes
  %ys = tt.broadcast %y : !TwoDown -> !Four
  %product = arith.muli %along, %ys : !Four
  %hoisted = ttg.convert_layout %product : !Four -> !FourInLanes
  tt.return %kept, %hoisted : !FourInLanes, !FourInLanes
}

// The two sides want the range in different layouts, so one of them converts.
// Mirrors: TritonGPU/combine.mlir @hoist_into_cond_layout_conflict
// CHECK-LABEL: @sides_conflict
// CHECK: } else {
// CHECK: arith.addi
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: scf.yield
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @sides_conflict(%out: tensor<2x2x!tt.ptr<i32>, #lanepairs>, %go: i1, %lo: i32, %hi: i32) {
  %range = tt.make_range {start = 0 : i32, end = 2 : i32} : !Two
  scf.for %i = %lo to %hi step %hi : i32 {
    %x = scf.if %go -> !Four {
      %row = tt.expand_dims %range {axis = 0 : i32} : !Two -> !TwoAlong
      %squares = arith.muli %row, %row : !TwoAlong
      %first = tt.broadcast %row : !TwoAlong -> !Four
      %second = tt.broadcast %squares : !TwoAlong -> !Four
      %along = arith.addi %first, %second : !Four
      scf.yield %along : !Four
    } else {
      %column = tt.reshape %range : !Two -> !TwoDown
      %squares = arith.muli %column, %column : !TwoDown
      %first = tt.broadcast %column : !TwoDown -> !Four
      %second = tt.broadcast %squares : !TwoDown -> !Four
      %down = arith.addi %first, %second : !Four
      scf.yield %down : !Four
    }
    %lanes = ttg.convert_layout %x : !Four -> !FourInLanes
    tt.store %out, %lanes : tensor<2x2x!tt.ptr<i32>, #lanepairs>
  }
  tt.return
}

}
