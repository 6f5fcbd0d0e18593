// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A dot anchors its result's layout. Its operands are converted right after their loads.

#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#hopper = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>
#group = #ttg.dot_op<{opIdx = 0, parent = #hopper, kWidth = 2}>
#swizzled = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#twos = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#twopairs = #ttg.blocked<{sizePerThread = [1, 2, 2], threadsPerWarp = [4, 8, 1], warpsPerCTA = [4, 1, 1], order = [2, 1, 0]}>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Wide = tensor<32x32xf32, #wide>
!IntWide = tensor<32x32xi32, #wide>
!HalfRows = tensor<32x32xf16, #rows>
!HalfWide = tensor<32x32xf16, #wide>
!PtrWide = tensor<32x32x!tt.ptr<f32>, #wide>
!HalfPtrs = tensor<32x32x!tt.ptr<f16>, #wide>
!Bytes = tensor<32x32xi8, #wide>
!BytePtrs = tensor<32x32x!tt.ptr<i8>, #wide>
!OfRows = tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
!Column = tensor<32x1xf32, #rows>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!GroupAcc = tensor<64x64xf32, #hopper>
!GroupLhs = tensor<64x64xf16, #group>
!GroupRhs = !ttg.memdesc<64x64xf16, #swizzled, #ttg.shared_memory>
!BigWide = tensor<64x64xf32, #wide>
!BigHalves = tensor<64x64xf16, #wide>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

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

// CHECK-LABEL: @above_bitcast_and_fp_to_fp
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.bitcast
// CHECK-NEXT: tt.fp_to_fp
// CHECK-NEXT: tt.dot
tt.func @above_bitcast_and_fp_to_fp(%p: !BytePtrs, %r: !Rhs, %c: !Acc) -> !Acc {
  %bytes = tt.load %p : !BytePtrs
  %small = tt.bitcast %bytes : !Bytes -> tensor<32x32xf8E5M2, #wide>
  %half = tt.fp_to_fp %small : tensor<32x32xf8E5M2, #wide> -> !HalfWide
  %l = ttg.convert_layout %half : !HalfWide -> !Lhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// The conversion is where the pass would put it, so it does not sink below the cast.
// CHECK-LABEL: @already_at_the_load
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: arith.sitofp
// CHECK-NEXT: tt.dot
tt.func @already_at_the_load(%p: !BytePtrs, %r: !Rhs, %c: !Acc) -> !Acc {
  %bytes = tt.load %p : !BytePtrs
  %early = ttg.convert_layout %bytes : !Bytes -> tensor<32x32xi8, #lhs>
  %l = arith.sitofp %early : tensor<32x32xi8, #lhs> to !Lhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// CHECK-LABEL: @above_pure_assembly
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.elementwise_inline_asm
// CHECK-NEXT: tt.dot
tt.func @above_pure_assembly(%p: !BytePtrs, %r: !Rhs, %c: !Acc) -> !Acc {
  %bytes = tt.load %p : !BytePtrs
  %half = tt.elementwise_inline_asm "mov.b16 $0, $1;" {constraints = "=h,h", packed_element = 1 : i32, pure = true} %bytes : !Bytes -> !HalfWide
  %l = ttg.convert_layout %half : !HalfWide -> !Lhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// The constant is made in the operand's layout.
// CHECK-LABEL: @both_operands_and_a_constant
// CHECK-NEXT: arith.constant {{.*}}opIdx = 1
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout {{.*}}xi8, #ttg.dot_op<{opIdx = 0
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout {{.*}}xi8, #ttg.dot_op<{opIdx = 1
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @both_operands_and_a_constant(%p: !BytePtrs, %q: !BytePtrs, %c: !Acc) -> !Acc {
  %scale = arith.constant dense<0.5> : !HalfWide
  %x = tt.load %p : !BytePtrs
  %y = tt.load %q : !BytePtrs
  %left = arith.sitofp %x : !Bytes to !HalfWide
  %right = arith.uitofp %y : !Bytes to !HalfWide
  %scaled = arith.mulf %right, %scale : !HalfWide
  %l = ttg.convert_layout %left : !HalfWide -> !Lhs
  %r = ttg.convert_layout %scaled : !HalfWide -> !Rhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// CHECK-LABEL: @up_to_a_constant_outside_the_loop
// CHECK-NEXT: arith.constant {{.*}}opIdx = 1
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @up_to_a_constant_outside_the_loop(%l: !Lhs, %c: !Acc, %lo: i32, %hi: i32) -> !Acc {
  %ones = arith.constant dense<1.0> : !HalfWide
  %total = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %c) -> (!Acc) : i32 {
    %opaque = tt.elementwise_inline_asm "mov.b16 $0, $1;" {constraints = "=h,h", packed_element = 1 : i32, pure = true} %ones : !HalfWide -> !HalfWide
    %r = ttg.convert_layout %opaque : !HalfWide -> !Rhs
    %d = tt.dot %l, %r, %sofar : !Lhs * !Rhs -> !Acc
    scf.yield %d : !Acc
  }
  tt.return %total : !Acc
}

// CHECK-LABEL: @not_through_an_iter_arg
// CHECK: arith.addf
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.dot
tt.func @not_through_an_iter_arg(%p: !HalfPtrs, %r: !Rhs, %c: !Acc, %lo: i32, %hi: i32) -> !Acc {
  %start = tt.load %p : !HalfPtrs
  %total:2 = scf.for %i = %lo to %hi step %hi iter_args(%state = %start, %sofar = %c) -> (!HalfWide, !Acc) : i32 {
    %doubled = arith.addf %state, %state : !HalfWide
    %l = ttg.convert_layout %doubled : !HalfWide -> !Lhs
    %d = tt.dot %l, %r, %sofar : !Lhs * !Rhs -> !Acc
    scf.yield %doubled, %d : !HalfWide, !Acc
  }
  tt.return %total#1 : !Acc
}

// What computes the pointers does not matter, even if it could not change its layout.
// CHECK-LABEL: @whatever_is_above_the_load
// CHECK: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: arith.negf
tt.func @whatever_is_above_the_load(%p: !HalfPtrs, %at: !IntWide, %r: !Rhs, %c: !Acc) -> !Acc {
  %offsets = tt.gather %at[%at] {axis = 0 : i32} : (!IntWide, !IntWide) -> !IntWide
  %moved = tt.addptr %p, %offsets : !HalfPtrs, !IntWide
  %x = tt.load %moved : !HalfPtrs
  %negated = arith.negf %x : !HalfWide
  %l = ttg.convert_layout %negated : !HalfWide -> !Lhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// A scaled dot that was decomposed: packed values, and a scale for each row.
// CHECK-LABEL: @fp4_values_and_broadcast_scales
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @fp4_values_and_broadcast_scales(%p: tensor<32x16x!tt.ptr<i8>, #twos>, %s: tensor<32x1x!tt.ptr<f16>, #wide>, %r: !Rhs, %c: !Acc) -> !Acc {
  %packed = tt.load %p : tensor<32x16x!tt.ptr<i8>, #twos>
  %scale = tt.load %s : tensor<32x1x!tt.ptr<f16>, #wide>
  %values = ttg.fp4_to_fp %packed {axis = 1 : i32} : tensor<32x16xi8, #twos> -> !HalfWide
  %scales = tt.broadcast %scale : tensor<32x1xf16, #wide> -> !HalfWide
  %scaled = arith.mulf %values, %scales : !HalfWide
  %l = ttg.convert_layout %scaled : !HalfWide -> !Lhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// CHECK-LABEL: @above_join_and_reshape
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout {{.*}} -> tensor<32x16xf16, #linear
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @above_join_and_reshape(%p: tensor<32x16x!tt.ptr<f16>, #twos>, %r: !Rhs, %c: !Acc) -> !Acc {
  %x = tt.load %p : tensor<32x16x!tt.ptr<f16>, #twos>
  %twice = tt.join %x, %x : tensor<32x16xf16, #twos> -> tensor<32x16x2xf16, #twopairs>
  %flat = tt.reshape %twice : tensor<32x16x2xf16, #twopairs> -> !HalfWide
  %l = ttg.convert_layout %flat : !HalfWide -> !Lhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// CHECK-LABEL: @warp_group_dot
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: arith.sitofp
// CHECK-NEXT: math.absf
// CHECK-NEXT: ttng.warp_group_dot
tt.func @warp_group_dot(%p: tensor<64x64x!tt.ptr<i8>, #wide>, %r: !GroupRhs, %c: !GroupAcc) -> !GroupAcc {
  %bytes = tt.load %p : tensor<64x64x!tt.ptr<i8>, #wide>
  %half = arith.sitofp %bytes : tensor<64x64xi8, #wide> to !BigHalves
  %size = math.absf %half : !BigHalves
  %l = ttg.convert_layout %size : !BigHalves -> !GroupLhs
  %d = ttng.warp_group_dot %l, %r, %c : !GroupLhs * !GroupRhs -> !GroupAcc
  tt.return %d : !GroupAcc
}

// CHECK-LABEL: @warp_group_dot_from_a_descriptor
// CHECK-NEXT: tt.descriptor_load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: math.absf
// CHECK-NEXT: ttng.warp_group_dot
tt.func @warp_group_dot_from_a_descriptor(%desc: !tt.tensordesc<64x64xf16>, %i: i32, %r: !GroupRhs, %c: !GroupAcc) -> !GroupAcc {
  %x = tt.descriptor_load %desc[%i, %i] : !tt.tensordesc<64x64xf16> -> !BigHalves
  %size = math.absf %x : !BigHalves
  %l = ttg.convert_layout %size : !BigHalves -> !GroupLhs
  %d = ttng.warp_group_dot %l, %r, %c : !GroupLhs * !GroupRhs -> !GroupAcc
  tt.return %d : !GroupAcc
}

// CHECK-LABEL: @through_a_wait
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @through_a_wait(%x: !GroupAcc) -> !GroupAcc {
  %wide = ttg.convert_layout %x : !GroupAcc -> !BigWide
  %ready = ttng.warp_group_dot_wait %wide {pendings = 0 : i32} : !BigWide
  %back = ttg.convert_layout %ready : !BigWide -> !GroupAcc
  tt.return %back : !GroupAcc
}

// A layout passes from an operand to its own result, and not to the other one.
// CHECK-LABEL: @wait_for_two_layouts
// CHECK-NEXT: %[[READY:.*]]:2 = ttng.warp_group_dot_wait %arg0, %arg1
// CHECK-NEXT: tt.return %[[READY]]#0, %[[READY]]#1
tt.func @wait_for_two_layouts(%x: !GroupAcc, %y: !BigWide) -> (!GroupAcc, !BigWide) {
  %ready:2 = ttng.warp_group_dot_wait %x, %y {pendings = 0 : i32} : !GroupAcc, !BigWide
  tt.return %ready#0, %ready#1 : !GroupAcc, !BigWide
}

}
