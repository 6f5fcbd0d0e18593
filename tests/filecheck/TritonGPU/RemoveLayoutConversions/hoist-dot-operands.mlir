// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A dot's operands are converted right after their loads, where the pipeliner can merge the two.

#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#hopper = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>
#group = #ttg.dot_op<{opIdx = 0, parent = #hopper, kWidth = 2}>
#swizzled = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#twos = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#twopairs = #ttg.blocked<{sizePerThread = [1, 2, 2], threadsPerWarp = [4, 8, 1], warpsPerCTA = [4, 1, 1], order = [2, 1, 0]}>
#turnedwide = #ttg.blocked<{sizePerThread = [4, 1], threadsPerWarp = [8, 4], warpsPerCTA = [1, 4], order = [0, 1]}>
!IntWide = tensor<32x32xi32, #wide>
!HalfRows = tensor<32x32xf16, #rows>
!HalfWide = tensor<32x32xf16, #wide>
!HalfPtrs = tensor<32x32x!tt.ptr<f16>, #wide>
!Bytes = tensor<32x32xi8, #wide>
!BytePtrs = tensor<32x32x!tt.ptr<i8>, #wide>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!GroupAcc = tensor<64x64xf32, #hopper>
!GroupLhs = tensor<64x64xf16, #group>
!GroupRhs = !ttg.memdesc<64x64xf16, #swizzled, #ttg.shared_memory>
!BigHalves = tensor<64x64xf16, #wide>
!BigBytes = tensor<64x64xi8, #wide>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @to_the_load_of_a_dot_operand
// CHECK: %[[X:.*]] = tt.load
// CHECK-NEXT: %[[Y:.*]] = ttg.convert_layout %[[X]]
// CHECK-NEXT: %[[Z:.*]] = arith.mulf %[[Y]], %[[Y]]
// CHECK-NEXT: tt.dot %[[Z]],
tt.func @to_the_load_of_a_dot_operand(%p: tensor<32x32x!tt.ptr<f16>, #rows>, %r: !Rhs, %c: !Acc) -> !Acc {
  %x = tt.load %p : tensor<32x32x!tt.ptr<f16>, #rows>
  %square = arith.mulf %x, %x : !HalfRows
  %l = ttg.convert_layout %square : !HalfRows -> !Lhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// Mirrors: TritonGPU/combine.mlir @push_elementwise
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

// The first conversion is where the pass puts the second, so it does not sink below its cast.
// Mirrors: TritonGPU/combine.mlir @succeeds_if_arg_is_not_convert_layout
// CHECK-LABEL: @already_at_the_load
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: arith.sitofp
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: arith.sitofp
// CHECK-NEXT: tt.dot
tt.func @already_at_the_load(%p: !BytePtrs, %q: !BytePtrs, %c: !Acc) -> !Acc {
  %x = tt.load %p : !BytePtrs
  %early = ttg.convert_layout %x : !Bytes -> tensor<32x32xi8, #lhs>
  %l = arith.sitofp %early : tensor<32x32xi8, #lhs> to !Lhs
  %y = tt.load %q : !BytePtrs
  %half = arith.sitofp %y : !Bytes to !HalfWide
  %r = ttg.convert_layout %half : !HalfWide -> !Rhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// Mirrors: TritonGPU/combine.mlir @push_inline_asm_op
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
// Mirrors: TritonGPU/combine.mlir @push_convert_both_operands @update_kwidth_slice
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

// Mirrors: TritonGPU/combine.mlir @propagate_dot_op_to_constant
// CHECK-LABEL: @up_to_a_constant
// CHECK-NEXT: arith.constant {{.*}}opIdx = 1
// CHECK-NEXT: tt.elementwise_inline_asm
// CHECK-NEXT: tt.dot
tt.func @up_to_a_constant(%l: !Lhs, %c: !Acc) -> !Acc {
  %ones = arith.constant dense<1.0> : !HalfWide
  %opaque = tt.elementwise_inline_asm "mov.b16 $0, $1;" {constraints = "=h,h", packed_element = 1 : i32, pure = true} %ones : !HalfWide -> !HalfWide
  %r = ttg.convert_layout %opaque : !HalfWide -> !Rhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// Mirrors: TritonGPU/combine.mlir @propagate_dot_op_to_constant_above_for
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

// The first operand comes from an iter-arg, and keeps its conversion. The second comes straight
// from the constant.
// Mirrors: TritonGPU/combine.mlir @do_not_propagate_through_block_arguments
// CHECK-LABEL: @not_through_an_iter_arg
// CHECK: arith.addf {{.*}}#blocked
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.elementwise_inline_asm {{.*}}opIdx = 1
// CHECK-NEXT: tt.dot
tt.func @not_through_an_iter_arg(%c: !Acc, %lo: i32, %hi: i32) -> !Acc {
  %ones = arith.constant dense<1.0> : !HalfWide
  %total:2 = scf.for %i = %lo to %hi step %hi iter_args(%state = %ones, %sofar = %c) -> (!HalfWide, !Acc) : i32 {
    %doubled = arith.addf %state, %state : !HalfWide
    %l = ttg.convert_layout %doubled : !HalfWide -> !Lhs
    %opaque = tt.elementwise_inline_asm "add.f16 $0, $1, $1;" {constraints = "=h,h", packed_element = 1 : i32, pure = true} %ones : !HalfWide -> !HalfWide
    %r = ttg.convert_layout %opaque : !HalfWide -> !Rhs
    %d = tt.dot %l, %r, %sofar : !Lhs * !Rhs -> !Acc
    scf.yield %doubled, %d : !HalfWide, !Acc
  }
  tt.return %total#1 : !Acc
}

// What computes the pointers does not matter, even if it could not change its layout.
// Mirrors: TritonGPU/combine.mlir @dot_op_hoisted_to_load_with_unsupported_op_and_initializer_above_slice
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

// Mirrors: TritonGPU/combine.mlir @dot_op_hoisted_to_load_with_unsupported_op_and_initializer_above_slice
// CHECK-LABEL: @tile_and_a_broadcast_column
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @tile_and_a_broadcast_column(%p: !HalfPtrs, %s: tensor<32x1x!tt.ptr<f16>, #wide>, %r: !Rhs, %c: !Acc) -> !Acc {
  %x = tt.load %p : !HalfPtrs
  %scale = tt.load %s : tensor<32x1x!tt.ptr<f16>, #wide>
  %scales = tt.broadcast %scale : tensor<32x1xf16, #wide> -> !HalfWide
  %scaled = arith.mulf %x, %scales : !HalfWide
  %l = ttg.convert_layout %scaled : !HalfWide -> !Lhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// Assembly unpacks each byte into two values, which are then interleaved and transposed.
// Mirrors: TritonGPU/combine.mlir @join_reshape_dot
// CHECK-LABEL: @above_join_and_reshape
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout {{.*}} -> tensor<32x16xi8, #linear
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @above_join_and_reshape(%p: tensor<32x16x!tt.ptr<i8>, #twos>, %l: !Lhs, %c: !Acc) -> !Acc {
  %x = tt.load %p : tensor<32x16x!tt.ptr<i8>, #twos>
  %low, %high = tt.elementwise_inline_asm "unpack $0, $1, $2;" {constraints = "=h,=h,h", packed_element = 1 : i32, pure = true} %x
      : tensor<32x16xi8, #twos> -> tensor<32x16xf16, #twos>, tensor<32x16xf16, #twos>
  %pairs = tt.join %low, %high : tensor<32x16xf16, #twos> -> tensor<32x16x2xf16, #twopairs>
  %flat = tt.reshape %pairs : tensor<32x16x2xf16, #twopairs> -> !HalfWide
  %turned = tt.trans %flat {order = array<i32: 1, 0>} : !HalfWide -> tensor<32x32xf16, #turnedwide>
  %r = ttg.convert_layout %turned : tensor<32x32xf16, #turnedwide> -> !Rhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

// Mirrors: TritonGPU/combine.mlir @mma_v3_reg_push_elementwise
// CHECK-LABEL: @warp_group_dot
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.fp_to_fp
// CHECK-NEXT: ttng.warp_group_dot
tt.func @warp_group_dot(%p: tensor<64x64x!tt.ptr<f8E5M2>, #wide>, %r: !GroupRhs, %c: !GroupAcc) -> !GroupAcc {
  %small = tt.load %p : tensor<64x64x!tt.ptr<f8E5M2>, #wide>
  %half = tt.fp_to_fp %small : tensor<64x64xf8E5M2, #wide> -> !BigHalves
  %l = ttg.convert_layout %half : !BigHalves -> !GroupLhs
  %d = ttng.warp_group_dot %l, %r, %c : !GroupLhs * !GroupRhs -> !GroupAcc
  tt.return %d : !GroupAcc
}

// One chain of ops starts from a load through pointers, a descriptor's load and a constant.
// Mirrors: TritonGPU/combine.mlir @mma_v3_reg_push_elementwise_chained
// Mirrors: TritonGPU/combine.mlir @mma_v3_reg_push_elementwise_chained_descritor_load
// CHECK-LABEL: @warp_group_dot_after_a_chain
// CHECK-NEXT: arith.constant {{.*}}opIdx = 0
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.descriptor_load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @warp_group_dot_after_a_chain(%p: tensor<64x64x!tt.ptr<i8>, #wide>, %desc: !tt.tensordesc<64x64xsi8>, %i: i32,
                                      %r: !GroupRhs, %c: !GroupAcc) -> !GroupAcc {
  %scale = arith.constant dense<0.5> : !BigHalves
  %x = tt.load %p : tensor<64x64x!tt.ptr<i8>, #wide>
  %y = tt.descriptor_load %desc[%i, %i] : !tt.tensordesc<64x64xsi8> -> !BigBytes
  %difference = arith.subi %x, %y : !BigBytes
  %half = arith.sitofp %difference : !BigBytes to !BigHalves
  %scaled = arith.mulf %half, %scale : !BigHalves
  %l = ttg.convert_layout %scaled : !BigHalves -> !GroupLhs
  %d = ttng.warp_group_dot %l, %r, %c : !GroupLhs * !GroupRhs -> !GroupAcc
  tt.return %d : !GroupAcc
}

}
