// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// In a loop, a conversion moves into the one side of a branch that needs it.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!HalfWide = tensor<32x32xf16, #wide>
!HalfPtrs = tensor<32x32x!tt.ptr<f16>, #wide>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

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

// The operand is loaded on some trips only, and is carried in the dot's layout in between.
// Mirrors: TritonGPU/combine.mlir @hoist_across_loop
// CHECK-LABEL: @reloaded_on_some_trips
// CHECK: iter_args({{.*}}opIdx = 0
// CHECK-NEXT: scf.if
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @reloaded_on_some_trips(%p: !HalfPtrs, %go: i1, %r: !Rhs, %c: !Acc, %lo: i32, %hi: i32) -> !Acc {
  %zeros = arith.constant dense<0.0> : !HalfWide
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%kept = %zeros, %sofar = %c) -> (!HalfWide, !Acc) : i32 {
    %x = scf.if %go -> !HalfWide {
      %loaded = tt.load %p : !HalfPtrs
      scf.yield %loaded : !HalfWide
    } else {
      scf.yield %kept : !HalfWide
    }
    %l = ttg.convert_layout %x : !HalfWide -> !Lhs
    %d = tt.dot %l, %r, %sofar : !Lhs * !Rhs -> !Acc
    scf.yield %x, %d : !HalfWide, !Acc
  }
  tt.return %end#1 : !Acc
}

// Each load is converted in its branch. The branches before the loop end the slice, so they come to
// share one conversion after them, and only the one in the loop keeps its own.
// Mirrors: TritonGPU/combine.mlir @cvt_in_peeled_prologue
// CHECK-LABEL: @peeled_first_trips
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[SECOND:.*]] = scf.if %arg3
// CHECK-NEXT: tt.load
// CHECK-NEXT: scf.yield
// CHECK: %[[START:.*]] = ttg.convert_layout %[[SECOND]]
// CHECK-NEXT: scf.for {{.*}} = %[[START]])
// CHECK-NEXT: scf.if
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @peeled_first_trips(%p: !PtrA, %out: !PtrB, %go: i1, %again: i1, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !B
  %first = scf.if %go -> !B {
    %loaded = tt.load %p : !PtrA
    %b = ttg.convert_layout %loaded : !A -> !B
    scf.yield %b : !B
  } else {
    scf.yield %zeros : !B
  }
  %second = scf.if %again -> !B {
    %loaded = tt.load %p : !PtrA
    %b = ttg.convert_layout %loaded : !A -> !B
    scf.yield %b : !B
  } else {
    scf.yield %first : !B
  }
  %end = scf.for %i = %lo to %hi step %hi iter_args(%kept = %second) -> (!B) : i32 {
    %x = scf.if %go -> !B {
      %loaded = tt.load %p : !PtrA
      %b = ttg.convert_layout %loaded : !A -> !B
      scf.yield %b : !B
    } else {
      scf.yield %kept : !B
    }
    tt.store %out, %x : !PtrB
    scf.yield %x : !B
  }
  tt.return
}

// One term of the sum comes from a branch before the loop, and is converted there, once.
// Mirrors: TritonGPU/combine.mlir @cvt_in_loop_if_slice
// CHECK-LABEL: @branches_before_and_in_a_loop
// CHECK: %[[BIAS:.*]] = scf.if %arg2
// CHECK-NEXT: tt.load
// CHECK-NEXT: scf.yield
// CHECK: ttg.convert_layout %[[BIAS]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: scf.if
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @branches_before_and_in_a_loop(%p: !PtrA, %out: !PtrB, %biased: i1, %go: i1, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !A
  %bias = scf.if %biased -> !A {
    %loaded = tt.load %p : !PtrA
    scf.yield %loaded : !A
  } else {
    scf.yield %zeros : !A
  }
  %end = scf.for %i = %lo to %hi step %hi iter_args(%kept = %zeros) -> (!A) : i32 {
    %x = scf.if %go -> !A {
      %loaded = tt.load %p : !PtrA
      scf.yield %loaded : !A
    } else {
      scf.yield %kept : !A
    }
    %sum = arith.addf %x, %bias : !A
    %b = ttg.convert_layout %sum : !A -> !B
    tt.store %out, %b : !PtrB
    scf.yield %sum : !A
  }
  tt.return
}

// Both sides of the first branch load, so it is converted after; the second one is entered.
// CHECK-LABEL: @one_branch_ends_the_slice
// CHECK: %[[ALWAYS:.*]] = scf.if %arg3
// CHECK: } else {
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: ttg.convert_layout %[[ALWAYS]]
// CHECK-NEXT: scf.if %arg4
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @one_branch_ends_the_slice(%p: !PtrA, %q: !PtrA, %out: !PtrB, %first: i1, %second: i1, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !A
  scf.for %i = %lo to %hi step %hi : i32 {
    %x = scf.if %first -> !A {
      %loaded = tt.load %p : !PtrA
      scf.yield %loaded : !A
    } else {
      %loaded = tt.load %q : !PtrA
      scf.yield %loaded : !A
    }
    %y = scf.if %second -> !A {
      %loaded = tt.load %p : !PtrA
      scf.yield %loaded : !A
    } else {
      scf.yield %zeros : !A
    }
    %sum = arith.addf %x, %y : !A
    %b = ttg.convert_layout %sum : !A -> !B
    tt.store %out, %b : !PtrB
  }
  tt.return
}

// Outside a loop the conversion stays after the branch. The second result has no load, and needs none.
// Mirrors: TritonGPU/combine.mlir @hoist_one_conditional
// CHECK-LABEL: @not_into_a_branch_outside_loops
// CHECK-NOT: ttg.convert_layout
// CHECK: arith.negf
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @not_into_a_branch_outside_loops(%p: !PtrA, %go: i1, %f: f32) -> (!B, !B) {
  %zeros = arith.constant dense<0.0> : !A
  %x, %cheap = scf.if %go -> (!A, !A) {
    %loaded = tt.load %p : !PtrA
    %splat = tt.splat %f : f32 -> !A
    scf.yield %loaded, %splat : !A, !A
  } else {
    scf.yield %zeros, %zeros : !A, !A
  }
  %negated = arith.negf %x : !A
  %kept = ttg.convert_layout %negated : !A -> !B
  %removed = ttg.convert_layout %cheap : !A -> !B
  tt.return %kept, %removed : !B, !B
}

// Outside a loop, a conversion in each of two branches becomes one of their sum.
// Mirrors: TritonGPU/combine.mlir @hoist_multiple_conditional
// CHECK-LABEL: @two_branches_outside_a_loop
// CHECK-NOT: ttg.convert_layout
// CHECK: arith.addf
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @two_branches_outside_a_loop(%p: !PtrA, %q: !PtrA, %first: i1, %second: i1) -> !B {
  %zeros = arith.constant dense<0.0> : !B
  %x = scf.if %first -> !B {
    %loaded = tt.load %p : !PtrA
    %b = ttg.convert_layout %loaded : !A -> !B
    scf.yield %b : !B
  } else {
    scf.yield %zeros : !B
  }
  %y = scf.if %second -> !B {
    %loaded = tt.load %q : !PtrA
    %b = ttg.convert_layout %loaded : !A -> !B
    scf.yield %b : !B
  } else {
    scf.yield %zeros : !B
  }
  %sum = arith.addf %x, %y : !B
  tt.return %sum : !B
}

// The same holds where one branch falls back on the other's result.
// Mirrors: TritonGPU/combine.mlir @chained_if
// CHECK-LABEL: @branch_falls_back_on_a_branch
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[Y:.*]] = scf.if %arg3
// CHECK-NEXT: tt.load
// CHECK-NEXT: scf.yield
// CHECK: ttg.convert_layout %[[Y]]
// CHECK-NEXT: tt.return
tt.func @branch_falls_back_on_a_branch(%p: !PtrA, %q: !PtrA, %first: i1, %second: i1) -> !B {
  %zeros = arith.constant dense<0.0> : !B
  %x = scf.if %first -> !B {
    %loaded = tt.load %p : !PtrA
    %b = ttg.convert_layout %loaded : !A -> !B
    scf.yield %b : !B
  } else {
    scf.yield %zeros : !B
  }
  %y = scf.if %second -> !B {
    %loaded = tt.load %q : !PtrA
    %b = ttg.convert_layout %loaded : !A -> !B
    scf.yield %b : !B
  } else {
    scf.yield %x : !B
  }
  tt.return %y : !B
}

}
