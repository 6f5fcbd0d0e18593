// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions=disable-remat-splitting=true | filecheck %s --check-prefixes=CHECK,WHOLE

// With the option, a slice changes its layout only as a whole: no value is computed in two layouts.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!IntB = tensor<512xi32, #b>
!Rows = tensor<32x32xf32, #rows>
!Wide = tensor<32x32xf32, #wide>
!Column = tensor<32x1xf32, #rows>
!Pairs = tensor<512x2xf32, #pairs>
!LongA = tensor<512xi64, #a>
!LongB = tensor<512xi64, #b>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @index_arithmetic
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @index_arithmetic(%n: i32) -> !IntB {
  %r = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %s = tt.splat %n : i32 -> !IntA
  %m = arith.muli %r, %s : !IntA
  %b = ttg.convert_layout %m : !IntA -> !IntB
  tt.return %b : !IntB
}

// CHECK-LABEL: @needed_in_both
// SPLIT-COUNT-2: math.exp
// WHOLE: math.exp
// WHOLE-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @needed_in_both(%f: f32) -> (!A, !B) {
  %s = tt.splat %f : f32 -> !A
  %e = math.exp %s : !A
  %b = ttg.convert_layout %e : !A -> !B
  tt.return %e, %b : !A, !B
}

// The conversion before the split cannot go. Nothing else reads the sum, so the two become one.
// Mirrors: TritonGPU/remove-layout-conversions-disable-remat.mlir @nested_convert_single_use
// CHECK-LABEL: @conversion_inside_a_whole_slice
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: tt.split
// CHECK-NEXT: arith.addf
// CHECK-NEXT: tt.return
tt.func @conversion_inside_a_whole_slice(%x: tensor<512x2xf32, #lanepairs>) -> !B {
  %pairs = ttg.convert_layout %x : tensor<512x2xf32, #lanepairs> -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  %sum = arith.addf %left, %right : !A
  %b = ttg.convert_layout %sum : !A -> !B
  tt.return %b : !B
}

// The conversion before the split cannot go. With splitting it is copied for the new layout.
// Mirrors: TritonGPU/remove-layout-conversions-disable-remat.mlir @nested_convert_multi_use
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

// Mirrors: TritonGPU/remove-layout-conversions-disable-remat.mlir @hoist_ext
// CHECK-LABEL: @above_an_integer_extension
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: arith.extui
tt.func @above_an_integer_extension(%x: !IntA) -> !LongB {
  %long = arith.extui %x : !IntA to !LongA
  %b = ttg.convert_layout %long : !LongA -> !LongB
  tt.return %b : !LongB
}

// Mirrors: TritonGPU/remove-layout-conversions-disable-remat.mlir @hoist_broadcast
// CHECK-LABEL: @broadcast_has_no_other_user
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: tt.broadcast
// CHECK-NEXT: tt.return
tt.func @broadcast_has_no_other_user(%x: !Column) -> !Wide {
  %rows = tt.broadcast %x : !Column -> !Rows
  %wide = ttg.convert_layout %rows : !Rows -> !Wide
  tt.return %wide : !Wide
}

// Mirrors: TritonGPU/remove-layout-conversions-disable-remat.mlir @reject_hoist_broadcast_multi_use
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
// Mirrors: TritonGPU/combine.mlir @test_hoist_cvt_existing_remat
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

}
