// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions=disable-remat-splitting=true | filecheck %s --check-prefixes=CHECK,WHOLE

// A conversion that has to stay moves up to where the tensor is narrower or smaller.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
#quads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#turnedquads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!LongA = tensor<512xi64, #a>
!LongB = tensor<512xi64, #b>
!HalfA = tensor<512xf16, #a>
!ByteA = tensor<512xf8E5M2, #a>
!ByteB = tensor<512xf8E5M2, #b>
!Rows = tensor<32x32xf32, #rows>
!Wide = tensor<32x32xf32, #wide>
!Column = tensor<32x1xf32, #rows>
!Pairs = tensor<512x2xf32, #pairs>
!Quads = tensor<256x2xf32, #quads>
!TurnedQuads = tensor<256x2xf32, #turnedquads>
!Two = tensor<2xi32, #ttg.slice<{dim = 0, parent = #quads}>>
!TwoAlong = tensor<1x2xi32, #quads>
!TwoDown = tensor<2x1xi32, #quads>
!Four = tensor<2x2xi32, #quads>
!FourInLanes = tensor<2x2xi32, #lanepairs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// The other extension starts from a splat, so it needs no conversion.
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

// CHECK-LABEL: @above_an_integer_extension
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: arith.extui
tt.func @above_an_integer_extension(%x: !IntA) -> !LongB {
  %long = arith.extui %x : !IntA to !LongA
  %b = ttg.convert_layout %long : !LongA -> !LongB
  tt.return %b : !LongB
}

// CHECK-LABEL: @above_a_widening_fp_to_fp
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: tt.fp_to_fp
tt.func @above_a_widening_fp_to_fp(%x: !ByteA) -> !B {
  %float = tt.fp_to_fp %x : !ByteA -> !A
  %b = ttg.convert_layout %float : !A -> !B
  tt.return %b : !B
}

// CHECK-LABEL: @not_above_a_narrowing_fp_to_fp
// CHECK-NEXT: tt.fp_to_fp %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @not_above_a_narrowing_fp_to_fp(%x: !A) -> !ByteB {
  %byte = tt.fp_to_fp %x, rounding = rtne : !A -> !ByteA
  %b = ttg.convert_layout %byte : !ByteA -> !ByteB
  tt.return %b : !ByteB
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

// CHECK-LABEL: @broadcast_has_another_user
// SPLIT-NEXT: ttg.convert_layout %arg0
// SPLIT-COUNT-2: tt.broadcast
// WHOLE-NEXT: tt.broadcast %arg0
// WHOLE-NEXT: ttg.convert_layout
tt.func @broadcast_has_another_user(%x: !Column) -> (!Wide, !Rows) {
  %rows = tt.broadcast %x : !Column -> !Rows
  %wide = ttg.convert_layout %rows : !Rows -> !Wide
  tt.return %wide, %rows : !Wide, !Rows
}

// Both conversions move above the same extension, which for the first means a second copy of it.
// CHECK-LABEL: @twice_above_one_extension
// SPLIT: ttg.convert_layout %arg0
// SPLIT-NEXT: arith.extsi
// SPLIT-NEXT: ttg.convert_layout %arg0
// WHOLE: arith.addi
// WHOLE-NEXT: ttg.convert_layout
tt.func @twice_above_one_extension(%x: !IntA) -> (!LongB, !LongB) {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %long = arith.extsi %x : !IntA to !LongA
  %steps = arith.extsi %range : !IntA to !LongA
  %sum = arith.addi %long, %steps : !LongA
  %first = ttg.convert_layout %sum : !LongA -> !LongB
  %product = arith.muli %long, %steps : !LongA
  %second = ttg.convert_layout %product : !LongA -> !LongB
  tt.return %first, %second : !LongB, !LongB
}

// The slice would go through the free conversion to an argument, so nothing moves.
// CHECK-LABEL: @not_past_a_free_conversion
// CHECK: tt.broadcast %arg1
// CHECK-NEXT: arith.addf
// CHECK-NEXT: ttg.convert_layout
tt.func @not_past_a_free_conversion(%x: !TurnedQuads, %y: tensor<256x1xf32, #quads>) -> tensor<256x2xf32, #lanepairs> {
  %quads = ttg.convert_layout %x : !TurnedQuads -> !Quads
  %twice = tt.broadcast %y : tensor<256x1xf32, #quads> -> !Quads
  %sum = arith.addf %twice, %quads : !Quads
  %lanes = ttg.convert_layout %sum : !Quads -> tensor<256x2xf32, #lanepairs>
  tt.return %lanes : tensor<256x2xf32, #lanepairs>
}

// Two broadcasts conflict and a third reads an argument, so hoisting would leave two conversions.
// CHECK-LABEL: @conflict_and_an_argument
// CHECK: arith.addi
// CHECK-NEXT: ttg.convert_layout
tt.func @conflict_and_an_argument(%x: !TwoDown) -> !FourInLanes {
  %range = tt.make_range {start = 0 : i32, end = 2 : i32} : !Two
  %row = tt.expand_dims %range {axis = 0 : i32} : !Two -> !TwoAlong
  %column = tt.reshape %range : !Two -> !TwoDown
  %along = tt.broadcast %row : !TwoAlong -> !Four
  %down = tt.broadcast %column : !TwoDown -> !Four
  %given = tt.broadcast %x : !TwoDown -> !Four
  %table = arith.subi %along, %down : !Four
  %sum = arith.addi %table, %given : !Four
  %lanes = ttg.convert_layout %sum : !Four -> !FourInLanes
  tt.return %lanes : !FourInLanes
}

// The conversion before the split cannot go. With splitting it is copied for the new layout.
// CHECK-LABEL: @conversion_inside_the_slice
// SPLIT-COUNT-2: ttg.convert_layout %arg0
// SPLIT-COUNT-2: tt.split
// WHOLE-NEXT: ttg.convert_layout %arg0
// WHOLE-NEXT: tt.split
// WHOLE-NEXT: arith.addf
// WHOLE-NEXT: ttg.convert_layout
tt.func @conversion_inside_the_slice(%x: tensor<512x2xf32, #lanepairs>) -> (!A, !B) {
  %pairs = ttg.convert_layout %x : tensor<512x2xf32, #lanepairs> -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  %sum = arith.addf %left, %right : !A
  %b = ttg.convert_layout %sum : !A -> !B
  tt.return %sum, %b : !A, !B
}

}
