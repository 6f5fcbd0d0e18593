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
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// A large load is an anchor: its layout runs down to the store, which takes it as it is.
// CHECK-LABEL: @load_to_store
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @load_to_store(%p: !PtrB) {
  %x = tt.load %p : !PtrB
  %a = ttg.convert_layout %x : !B -> !A
  %e = math.exp %a : !A
  %b = ttg.convert_layout %e : !A -> !B
  tt.store %p, %b : !PtrB
  tt.return
}

// CHECK-LABEL: @through_for
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @through_for(%x: !B, %lo: i32, %hi: i32) -> !B {
  %a = ttg.convert_layout %x : !B -> !A
  %r = scf.for %i = %lo to %hi step %hi iter_args(%v = %a) -> (!A) : i32 {
    %e = math.exp %v : !A
    scf.yield %e : !A
  }
  %b = ttg.convert_layout %r : !A -> !B
  tt.return %b : !B
}

// CHECK-LABEL: @through_while
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @through_while(%x: !B, %go: i1) -> !B {
  %a = ttg.convert_layout %x : !B -> !A
  %r = scf.while (%v = %a) : (!A) -> !A {
    scf.condition(%go) %v : !A
  } do {
  ^bb0(%w: !A):
    %e = math.exp %w : !A
    scf.yield %e : !A
  }
  %b = ttg.convert_layout %r : !A -> !B
  tt.return %b : !B
}

// CHECK-LABEL: @through_if
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @through_if(%x: !B, %go: i1) -> !B {
  %a = ttg.convert_layout %x : !B -> !A
  %r = scf.if %go -> !A {
    %e = math.exp %a : !A
    scf.yield %e : !A
  } else {
    %l = math.log %a : !A
    scf.yield %l : !A
  }
  %b = ttg.convert_layout %r : !A -> !B
  tt.return %b : !B
}

// Of two candidates the dot's wins, so it is the other operand that is converted.
// CHECK-LABEL: @mma_wins_a_conflict
// CHECK: %[[X:.*]] = ttg.convert_layout %arg3 : {{.*}} -> tensor<32x32xf32, #mma>
// CHECK: arith.addf %{{.*}}, %[[X]] : tensor<32x32xf32, #mma>
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @mma_wins_a_conflict(%l: !Lhs, %r: !Rhs, %c: !Acc, %x: !Rows) -> !Acc {
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  %rows = ttg.convert_layout %d : !Acc -> !Rows
  %sum = arith.addf %rows, %x : !Rows
  %back = ttg.convert_layout %sum : !Rows -> !Acc
  tt.return %back : !Acc
}

// A reduction to a scalar and an assertion work in any layout.
// CHECK-LABEL: @sinks
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @sinks(%x: !B) -> f32 {
  %a = ttg.convert_layout %x : !B -> !A
  %same = arith.cmpf oeq, %a, %a : !A
  tt.assert %same, "a number" : tensor<512xi1, #a>
  %max = "tt.reduce"(%a) <{axis = 0 : i32}> ({
  ^bb0(%u: f32, %v: f32):
    %m = arith.maxnumf %u, %v : f32
    tt.reduce.return %m : f32
  }) : (!A) -> f32
  tt.return %max : f32
}

// A scan takes blocked layouts only.
// CHECK-LABEL: @scan_refuses_mma
// CHECK: ttg.convert_layout
// CHECK-NEXT: "tt.scan"
tt.func @scan_refuses_mma(%x: !Acc) -> !Rows {
  %rows = ttg.convert_layout %x : !Acc -> !Rows
  %s = "tt.scan"(%rows) <{axis = 1 : i32, reverse = false}> ({
  ^bb0(%u: f32, %v: f32):
    %m = arith.addf %u, %v : f32
    tt.scan.return %m : f32
  }) : (!Rows) -> !Rows
  tt.return %s : !Rows
}

// Each side of an early return sees the new layout.
// CHECK-LABEL: @several_blocks
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.store
tt.func @several_blocks(%p: !PtrB, %done: i1) {
  %x = tt.load %p : !PtrB
  %a = ttg.convert_layout %x : !B -> !A
  cf.cond_br %done, ^exit, ^work
^exit:
  tt.return
^work:
  %e = math.exp %a : !A
  %b = ttg.convert_layout %e : !A -> !B
  tt.store %p, %b : !PtrB
  tt.return
}

// Both candidates of the sum are blocked. The loop uses the argument first, so its layout wins.
// CHECK-LABEL: @earlier_use_wins_a_tie
// CHECK: iter_args(%[[SUM:[a-z0-9]+]] = %arg0)
// CHECK-NEXT: %[[T:.*]] = tt.trans %arg0
// CHECK-NEXT: %[[C:.*]] = ttg.convert_layout %[[T]]
// CHECK-NEXT: %[[NEXT:.*]] = arith.addf %[[C]], %[[SUM]]
// CHECK-NEXT: scf.yield %[[NEXT]]
tt.func @earlier_use_wins_a_tie(%x: !Rows, %lo: i32, %hi: i32) -> !Rows {
  %r = scf.for %i = %lo to %hi step %hi iter_args(%sum = %x) -> !Rows : i32 {
    %t = tt.trans %x {order = array<i32: 1, 0>} : !Rows -> !Cols
    %c = ttg.convert_layout %t : !Cols -> !Rows
    %next = arith.addf %c, %sum : !Rows
    scf.yield %next : !Rows
  }
  tt.return %r : !Rows
}

}
