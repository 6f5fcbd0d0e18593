// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// The layouts of anchors (arguments, large loads and dots) pass forward to their users.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#c = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#onelane = #ttg.linear<{register = [[0, 1], [0, 2], [0, 4], [0, 8], [0, 16], [4, 0], [8, 0], [16, 0]], lane = [[0, 0], [0, 0], [0, 0], [0, 0], [0, 0]], warp = [[1, 0], [2, 0]], block = []}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#onelanecolumn = #ttg.linear<{register = [[4, 0], [8, 0], [16, 0]], lane = [[0, 0], [0, 0], [0, 0], [0, 0], [0, 0]], warp = [[1, 0], [2, 0]], block = []}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!C = tensor<512xf32, #c>
!IntA = tensor<512xi32, #a>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!IntB = tensor<512xi32, #b>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!PtrRows = tensor<32x32x!tt.ptr<f32>, #rows>
!OneLane = tensor<32x32xf32, #onelane>
!OfRows = tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!BoolA = tensor<512xi1, #a>
!PtrC = tensor<512x!tt.ptr<f32>, #c>
!ColumnOfCols = tensor<32x1xf32, #cols>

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

// Mirrors: TritonGPU/combine.mlir @vecadd
// CHECK-LABEL: @sum_of_two_loads
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @sum_of_two_loads(%p: !PtrB, %q: !PtrB) {
  %x = tt.load %p : !PtrB
  %left = ttg.convert_layout %x : !B -> !A
  %y = tt.load %q : !PtrB
  %right = ttg.convert_layout %y : !B -> !A
  %sum = arith.addf %left, %right : !A
  %b = ttg.convert_layout %sum : !A -> !B
  tt.store %p, %b : !PtrB
  tt.return
}

// Indices that were loaded hand their layout to the comparison, the choice and the next pointers.
// CHECK-LABEL: @indirect_load
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @indirect_load(%indices: tensor<512x!tt.ptr<i32>, #b>, %base: !tt.ptr<f32>, %n: i32) -> !B {
  %loaded = tt.load %indices : tensor<512x!tt.ptr<i32>, #b>
  %index = ttg.convert_layout %loaded : !IntB -> !IntA
  %limit = tt.splat %n : i32 -> !IntA
  %inside = arith.cmpi ult, %index, %limit : !IntA
  %wrapped = arith.remui %index, %limit : !IntA
  %offsets = arith.select %inside, %index, %wrapped : tensor<512xi1, #a>, !IntA
  %bases = tt.splat %base : !tt.ptr<f32> -> !PtrA
  %p = tt.addptr %bases, %offsets : !PtrA, !IntA
  %q = ttg.convert_layout %p : !PtrA -> !PtrB
  %x = tt.load %q : !PtrB
  tt.return %x : !B
}

// A comparison takes its operands' layout, but not their element type. Of the two loads' layouts
// one wins, so the other load's result is all that is converted.
// Mirrors: TritonGPU/combine.mlir @cmp
// CHECK-LABEL: @comparisons_of_two_loads
// CHECK: %[[X:.*]] = tt.load %arg0
// CHECK-NEXT: %[[MOVED:.*]] = ttg.convert_layout %[[X]]
// CHECK-NEXT: %[[Y:.*]] = tt.load %arg1
// CHECK-NEXT: arith.cmpf olt, %[[MOVED]], %[[Y]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @comparisons_of_two_loads(%p: !PtrB, %q: !PtrC, %n: i32) {
  %x = tt.load %p : !PtrB
  %left = ttg.convert_layout %x : !B -> !A
  %y = tt.load %q : !PtrC
  %right = ttg.convert_layout %y : !C -> !A
  %less = arith.cmpf olt, %left, %right : !A
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %limit = tt.splat %n : i32 -> !IntA
  %inside = arith.cmpi slt, %range, %limit : !IntA
  %both = arith.andi %less, %inside : !BoolA
  %least = arith.select %both, %left, %right : !BoolA, !A
  %c = ttg.convert_layout %least : !A -> !C
  tt.store %q, %c : !PtrC
  tt.return
}

// A reduction to a scalar and an assertion work in any layout.
// Mirrors: TritonGPU/combine.mlir @assertop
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
    %c = ttg.convert_layout %sum : !Rows -> !Cols
    %added = arith.addf %t, %c : !Cols
    %next = ttg.convert_layout %added : !Cols -> !Rows
    scf.yield %next : !Rows
  }
  tt.return %r : !Rows
}

// Of two candidates, the one that comes first wins, and so the division is not replicated.
// CHECK-LABEL: @first_candidate_wins
// CHECK-NEXT: %[[SUMS:.*]] = ttg.convert_layout %arg0
// CHECK-NEXT: arith.divf %arg1, %[[SUMS]]
// CHECK-NEXT: tt.return
tt.func @first_candidate_wins(%sums: !OneLane, %x: !Rows) -> !Rows {
  %divisor = ttg.convert_layout %sums : !OneLane -> !Cols
  %cols = ttg.convert_layout %x : !Rows -> !Cols
  %share = arith.divf %cols, %divisor : !Cols
  %rows = ttg.convert_layout %share : !Cols -> !Rows
  tt.return %rows : !Rows
}

// In the reshape's layout every lane holds every element. That layout must not reach the division,
// which takes the load's, and so spreads its work over the lanes.
// Mirrors: TritonGPU/combine.mlir @lane_degenerate_layout_not_selected
// CHECK-LABEL: @division_stays_spread_over_lanes
// CHECK: %[[X:.*]] = tt.load
// CHECK-NOT: ttg.convert_layout
// CHECK: arith.divf %[[X]], {{.*}}#blocked
// CHECK-NEXT: tt.store
tt.func @division_stays_spread_over_lanes(%p: !PtrRows) {
  %x = tt.load %p : !PtrRows
  %sum = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %copies = tt.reshape %sum : !OfRows -> tensor<32x1xf32, #onelanecolumn>
  %column = ttg.convert_layout %copies : tensor<32x1xf32, #onelanecolumn> -> !ColumnOfCols
  %sums = tt.broadcast %column : !ColumnOfCols -> !Cols
  %cols = ttg.convert_layout %x : !Rows -> !Cols
  %share = arith.divf %cols, %sums : !Cols
  %rows = ttg.convert_layout %share : !Cols -> !Rows
  tt.store %p, %rows : !PtrRows
  tt.return
}

}
