// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// In a loop, a conversion moves into the one side of a branch that needs it.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#quads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!HalfWide = tensor<32x32xf16, #wide>
!HalfPtrs = tensor<32x32x!tt.ptr<f16>, #wide>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!Two = tensor<2xi32, #ttg.slice<{dim = 0, parent = #quads}>>
!TwoAlong = tensor<1x2xi32, #quads>
!TwoDown = tensor<2x1xi32, #quads>
!Four = tensor<2x2xi32, #quads>
!FourInLanes = tensor<2x2xi32, #lanepairs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @two_branches_outside_a_loop
// CHECK-NOT: ttg.convert_layout
// CHECK: arith.addf
// CHECK-NEXT: ttg.convert_layout
tt.func @two_branches_outside_a_loop(%p: !PtrA, %first: i1, %second: i1) -> !B {
  %zeros = arith.constant dense<0.0> : !A
  %x = scf.if %first -> !A {
    %loaded = tt.load %p : !PtrA
    scf.yield %loaded : !A
  } else {
    scf.yield %zeros : !A
  }
  %y = scf.if %second -> !A {
    %loaded = tt.load %p : !PtrA
    scf.yield %loaded : !A
  } else {
    scf.yield %x : !A
  }
  %sum = arith.addf %x, %y : !A
  %b = ttg.convert_layout %sum : !A -> !B
  tt.return %b : !B
}

// The operand is loaded on some trips only, and is carried in the dot's layout in between.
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

// The branch before the loop ends the slice, so its result is converted once, outside.
// CHECK-LABEL: @peeled_first_trip
// CHECK: %[[FIRST:.*]] = scf.if
// CHECK: } else {
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: ttg.convert_layout %[[FIRST]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: scf.if
// CHECK-NEXT: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @peeled_first_trip(%p: !PtrA, %out: !PtrB, %go: i1, %again: i1, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !A
  %first = scf.if %go -> !A {
    %loaded = tt.load %p : !PtrA
    scf.yield %loaded : !A
  } else {
    scf.yield %zeros : !A
  }
  %end = scf.for %i = %lo to %hi step %hi iter_args(%kept = %first) -> (!A) : i32 {
    %x = scf.if %again -> !A {
      %loaded = tt.load %p : !PtrA
      scf.yield %loaded : !A
    } else {
      scf.yield %kept : !A
    }
    %b = ttg.convert_layout %x : !A -> !B
    tt.store %out, %b : !PtrB
    scf.yield %x : !A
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

// The two sides want the range in different layouts, so one of them converts.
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
