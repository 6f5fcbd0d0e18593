// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A dot anchors its result's layout.

#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#hopper = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Wide = tensor<32x32xf32, #wide>
!PtrWide = tensor<32x32x!tt.ptr<f32>, #wide>
!HalfRows = tensor<32x32xf16, #rows>
!OfRows = tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
!Column = tensor<32x1xf32, #rows>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!GroupAcc = tensor<64x64xf32, #hopper>
!BigWide = tensor<64x64xf32, #wide>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @matmul_add
// CHECK-LABEL: @accumulator_stays_in_the_dots_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: arith.addf {{.*}} : tensor<32x32xf32, #mma>
// CHECK-NEXT: scf.yield
// CHECK: ttg.convert_layout
// CHECK-NEXT: tt.store
tt.func @accumulator_stays_in_the_dots_layout(%l: !Lhs, %r: !Rhs, %out: !PtrWide, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !Wide
  %none = arith.constant dense<0.0> : !Acc
  %total = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros) -> (!Wide) : i32 {
    %d = tt.dot %l, %r, %none : !Lhs * !Rhs -> !Acc
    %wide = ttg.convert_layout %d : !Acc -> !Wide
    %next = arith.addf %sofar, %wide : !Wide
    scf.yield %next : !Wide
  }
  tt.store %out, %total : !PtrWide
  tt.return
}

// As in attention, only the step from the first dot's result to the second one's operand is left.
// CHECK-LABEL: @two_dots_in_a_row
// CHECK-NOT: ttg.convert_layout
// CHECK: arith.truncf {{.*}}#mma>
// CHECK-NEXT: ttg.convert_layout {{.*}}opIdx = 0
// CHECK-NEXT: tt.dot
// CHECK-NEXT: tt.return
tt.func @two_dots_in_a_row(%q: !Lhs, %k: !Rhs, %v: !Rhs, %c: !Acc) -> !Acc {
  %scores = tt.dot %q, %k, %c : !Lhs * !Rhs -> !Acc
  %rows = ttg.convert_layout %scores : !Acc -> !Rows
  %max = "tt.reduce"(%rows) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %column = tt.expand_dims %max {axis = 1 : i32} : !OfRows -> !Column
  %maxes = tt.broadcast %column : !Column -> !Rows
  %shifted = arith.subf %rows, %maxes : !Rows
  %half = arith.truncf %shifted : !Rows to !HalfRows
  %weights = ttg.convert_layout %half : !HalfRows -> !Lhs
  %d = tt.dot %weights, %v, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// Mirrors: TritonGPU/combine.mlir @dot_scale_transpose
// CHECK-LABEL: @transposed_accumulator
// CHECK-NOT: ttg.convert_layout
// CHECK: scf.yield
// CHECK: ttg.convert_layout
tt.func @transposed_accumulator(%l: !Lhs, %r: !Rhs, %lo: i32, %hi: i32) -> !Cols {
  %zeros = arith.constant dense<0.0> : !Cols
  %total = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros) -> (!Cols) : i32 {
    %turned = tt.trans %sofar {order = array<i32: 1, 0>} : !Cols -> !Rows
    %c = ttg.convert_layout %turned : !Rows -> !Acc
    %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
    %rows = ttg.convert_layout %d : !Acc -> !Rows
    %next = tt.trans %rows {order = array<i32: 1, 0>} : !Rows -> !Cols
    scf.yield %next : !Cols
  }
  tt.return %total : !Cols
}

// Mirrors: TritonGPU/combine.mlir @warp_group_dot_wait_propagate
// CHECK-LABEL: @through_a_wait
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @through_a_wait(%x: !GroupAcc) -> !GroupAcc {
  %wide = ttg.convert_layout %x : !GroupAcc -> !BigWide
  %ready = ttng.warp_group_dot_wait %wide {pendings = 0 : i32} : !BigWide
  %back = ttg.convert_layout %ready : !BigWide -> !GroupAcc
  tt.return %back : !GroupAcc
}

// A layout passes from an operand to its own result, and not to the other one. So the first wait
// stays as it is, while both results of the second follow their operands.
// Mirrors: TritonGPU/combine.mlir @dot_wait
// CHECK-LABEL: @wait_for_two_layouts
// CHECK-NEXT: %[[TWO:.*]]:2 = ttng.warp_group_dot_wait %arg0, %arg1
// CHECK-NEXT: %[[ONE:.*]]:2 = ttng.warp_group_dot_wait %arg0, %arg0
// CHECK-NEXT: tt.return %[[TWO]]#0, %[[TWO]]#1, %[[ONE]]#1
tt.func @wait_for_two_layouts(%x: !GroupAcc, %y: !BigWide) -> (!GroupAcc, !BigWide, !GroupAcc) {
  %two:2 = ttng.warp_group_dot_wait %x, %y {pendings = 0 : i32} : !GroupAcc, !BigWide
  %wide = ttg.convert_layout %x : !GroupAcc -> !BigWide
  %one:2 = ttng.warp_group_dot_wait %wide, %wide {pendings = 0 : i32} : !BigWide, !BigWide
  %back = ttg.convert_layout %one#1 : !BigWide -> !GroupAcc
  tt.return %two#0, %two#1, %back : !GroupAcc, !BigWide, !GroupAcc
}

// Triton would give the second result the first one's new layout, and so convert a value before
// the wait for it.
// CHECK-LABEL: @one_result_of_a_wait_changes
// CHECK-NEXT: %[[READY:.*]]:2 = ttng.warp_group_dot_wait %arg0, %arg1
// CHECK-NEXT: tt.return %[[READY]]#0, %[[READY]]#1
tt.func @one_result_of_a_wait_changes(%x: !GroupAcc, %y: !BigWide) -> (!GroupAcc, !BigWide) {
  %wide = ttg.convert_layout %x : !GroupAcc -> !BigWide
  %ready:2 = ttng.warp_group_dot_wait %wide, %y {pendings = 0 : i32} : !BigWide, !BigWide
  %back = ttg.convert_layout %ready#0 : !BigWide -> !GroupAcc
  tt.return %back, %ready#1 : !GroupAcc, !BigWide
}

}
