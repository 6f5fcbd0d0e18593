// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!HalfA = tensor<512xf16, #a>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!HalfRows = tensor<32x32xf16, #rows>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @above_an_extension
// CHECK: %[[X:.*]] = ttg.convert_layout %arg0 : tensor<512xf16,
// CHECK-NEXT: arith.extf %[[X]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @above_an_extension(%x: !HalfA) -> !B {
  %wide = arith.extf %x : !HalfA to !A
  %b = ttg.convert_layout %wide : !A -> !B
  tt.return %b : !B
}

// CHECK-LABEL: @above_a_broadcast
// CHECK: %[[X:.*]] = ttg.convert_layout %arg0 : tensor<32x1xf32,
// CHECK-NEXT: tt.broadcast %[[X]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @above_a_broadcast(%x: tensor<32x1xf32, #rows>) -> !Cols {
  %all = tt.broadcast %x : tensor<32x1xf32, #rows> -> !Rows
  %c = ttg.convert_layout %all : !Rows -> !Cols
  tt.return %c : !Cols
}

// Hoisting would turn one conversion into two.
// CHECK-LABEL: @not_above_two_extensions
// CHECK: arith.addf
// CHECK-NEXT: ttg.convert_layout
tt.func @not_above_two_extensions(%x: !HalfA, %y: !HalfA) -> !B {
  %u = arith.extf %x : !HalfA to !A
  %v = arith.extf %y : !HalfA to !A
  %sum = arith.addf %u, %v : !A
  %b = ttg.convert_layout %sum : !A -> !B
  tt.return %b : !B
}

// Only the branch that loads has to convert.
// CHECK-LABEL: @into_a_branch
// CHECK: scf.if
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK: } else {
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @into_a_branch(%p: !PtrA, %q: !PtrB, %go: i1, %lo: i32, %hi: i32) {
  %zero = arith.constant dense<0.0> : !A
  scf.for %i = %lo to %hi step %hi : i32 {
    %x = scf.if %go -> !A {
      %loaded = tt.load %p : !PtrA
      scf.yield %loaded : !A
    } else {
      scf.yield %zero : !A
    }
    %b = ttg.convert_layout %x : !A -> !B
    tt.store %q, %b : !PtrB
  }
  tt.return
}

// CHECK-LABEL: @not_into_a_branch_outside_loops
// CHECK: } else {
// CHECK: ttg.convert_layout
tt.func @not_into_a_branch_outside_loops(%p: !PtrA, %go: i1) -> !B {
  %zero = arith.constant dense<0.0> : !A
  %x = scf.if %go -> !A {
    %loaded = tt.load %p : !PtrA
    scf.yield %loaded : !A
  } else {
    scf.yield %zero : !A
  }
  %b = ttg.convert_layout %x : !A -> !B
  tt.return %b : !B
}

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

}
