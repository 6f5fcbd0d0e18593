// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// What is recomputed and what is converted, and which values count as computed twice.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#onelane = #ttg.linear<{register = [[0, 1], [0, 2], [0, 4], [0, 8], [0, 16], [4, 0], [8, 0], [16, 0]], lane = [[0, 0], [0, 0], [0, 0], [0, 0], [0, 0]], warp = [[1, 0], [2, 0]], block = []}>
#quads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#turnedquads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!IntB = tensor<512xi32, #b>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Wide = tensor<32x32xf32, #wide>
!IntRows = tensor<32x32xi32, #rows>
!PtrRows = tensor<32x32x!tt.ptr<f32>, #rows>
!PtrCols = tensor<32x32x!tt.ptr<f32>, #cols>
!PtrWide = tensor<32x32x!tt.ptr<f32>, #wide>
!Down = tensor<32xi32, #ttg.slice<{dim = 1, parent = #rows}>>
!IntColumn = tensor<32x1xi32, #rows>
!OneLane = tensor<32x32xf32, #onelane>
!Quads = tensor<256x2xf32, #quads>
!TurnedQuads = tensor<256x2xf32, #turnedquads>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @free_in_any_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @free_in_any_layout(%f: f32) -> (!B, !IntB, !B) {
  %constant = arith.constant dense<2.0> : !A
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %splat = tt.splat %f : f32 -> !A
  %0 = ttg.convert_layout %constant : !A -> !B
  %1 = ttg.convert_layout %range : !IntA -> !IntB
  %2 = ttg.convert_layout %splat : !A -> !B
  tt.return %0, %1, %2 : !B, !IntB, !B
}

// CHECK-LABEL: @load_of_one_element
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @load_of_one_element(%base: !tt.ptr<f32>) -> tensor<1xf32, #b> {
  %p = tt.splat %base : !tt.ptr<f32> -> tensor<1x!tt.ptr<f32>, #a>
  %x = tt.load %p : tensor<1x!tt.ptr<f32>, #a>
  %b = ttg.convert_layout %x : tensor<1xf32, #a> -> tensor<1xf32, #b>
  tt.return %b : tensor<1xf32, #b>
}

// The addresses and the mask are computed for each access. Only the data has to move.
// CHECK-LABEL: @transposing_copy
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[X:.*]] = tt.load
// CHECK-NEXT: ttg.convert_layout %[[X]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @transposing_copy(%base: !tt.ptr<f32>, %n: i32) {
  %range = tt.make_range {start = 0 : i32, end = 32 : i32} : !Down
  %column = tt.expand_dims %range {axis = 1 : i32} : !Down -> !IntColumn
  %offsets = tt.broadcast %column : !IntColumn -> !IntRows
  %limit = tt.splat %n : i32 -> !IntRows
  %inside = arith.cmpi slt, %offsets, %limit : !IntRows
  %bases = tt.splat %base : !tt.ptr<f32> -> !PtrRows
  %p = tt.addptr %bases, %offsets : !PtrRows, !IntRows
  %from = ttg.convert_layout %p : !PtrRows -> !PtrWide
  %mask = ttg.convert_layout %inside : tensor<32x32xi1, #rows> -> tensor<32x32xi1, #wide>
  %x = tt.load %from, %mask : !PtrWide
  %rows = ttg.convert_layout %x : !Wide -> !Rows
  %to = ttg.convert_layout %p : !PtrRows -> !PtrCols
  %cols = ttg.convert_layout %rows : !Rows -> !Cols
  tt.store %to, %cols : !PtrCols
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

// Printing takes the layout that it is given, so its conversion stays, and is not made twice.
// CHECK-LABEL: @print_in_a_loop
// CHECK: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.print
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @print_in_a_loop(%p: !PtrB, %lo: i32, %hi: i32) {
  scf.for %i = %lo to %hi step %hi : i32 {
    %x = tt.load %p : !PtrB
    %a = ttg.convert_layout %x : !B -> !A
    tt.print "x" {hex = false, isSigned = array<i32: 0>} : %a : !A
    %b = ttg.convert_layout %a : !A -> !B
    tt.store %p, %b : !PtrB
  }
  tt.return
}

// A conversion that only reorders a thread's registers is cheaper than any second copy.
// CHECK-LABEL: @reordering_registers_is_free
// CHECK: math.exp
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @reordering_registers_is_free(%f: f32) -> (!Quads, !TurnedQuads) {
  %x = tt.splat %f : f32 -> !Quads
  %e = math.exp %x : !Quads
  %turned = ttg.convert_layout %e : !Quads -> !TurnedQuads
  tt.return %e, %turned : !Quads, !TurnedQuads
}

// In the wanted layout each lane would compute all of a warp's elements.
// CHECK-LABEL: @replicated_work_counts
// CHECK: math.exp
// CHECK-NEXT: ttg.convert_layout
tt.func @replicated_work_counts(%f: f32) -> !OneLane {
  %x = tt.splat %f : f32 -> !Rows
  %e = math.exp %x : !Rows
  %copies = ttg.convert_layout %e : !Rows -> !OneLane
  tt.return %copies : !OneLane
}

// Of two candidates, the one that comes first wins, and so the division is not replicated.
// CHECK-LABEL: @division_stays_spread_over_lanes
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: arith.divf {{.*}}#blocked
tt.func @division_stays_spread_over_lanes(%sums: !OneLane, %x: !Rows) -> !Rows {
  %rows = ttg.convert_layout %sums : !OneLane -> !Rows
  %share = arith.divf %x, %rows : !Rows
  tt.return %share : !Rows
}

// The second conversion is cheap once the first has made a copy of most of the chain.
// CHECK-LABEL: @earlier_copy_makes_a_chain_cheap
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @earlier_copy_makes_a_chain_cheap(%f: f32) -> (!A, !B, !B) {
  %x = tt.splat %f : f32 -> !A
  %near1 = math.exp %x : !A
  %near2 = math.exp %near1 : !A
  %near = math.exp %near2 : !A
  %far1 = math.exp %near : !A
  %far2 = math.exp %far1 : !A
  %far = math.exp %far2 : !A
  %first = ttg.convert_layout %near : !A -> !B
  %second = ttg.convert_layout %far : !A -> !B
  tt.return %far, %first, %second : !A, !B, !B
}

// The first conversion comes after the product, so the product's copy cannot read it.
// CHECK-LABEL: @later_conversion_is_not_reused
// CHECK-NEXT: arith.mulf %arg0, %arg0
// CHECK-COUNT-2: ttg.convert_layout
tt.func @later_conversion_is_not_reused(%x: !A) -> (!B, !B) {
  %square = arith.mulf %x, %x : !A
  %first = ttg.convert_layout %x : !A -> !B
  %second = ttg.convert_layout %square : !A -> !B
  tt.return %first, %second : !B, !B
}

// A chain that only flows on through a loop or a branch dies with the slice, whatever it costs.
// CHECK-LABEL: @chain_into_an_iter_arg
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @chain_into_an_iter_arg(%f: f32, %p: !PtrB, %lo: i32, %hi: i32) {
  %x = tt.splat %f : f32 -> !A
  %start1 = math.exp %x : !A
  %start2 = math.exp %start1 : !A
  %start3 = math.exp %start2 : !A
  %start4 = math.exp %start3 : !A
  %start = math.exp %start4 : !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!A) : i32 {
    %b = ttg.convert_layout %v : !A -> !B
    tt.store %p, %b : !PtrB
    %next = arith.negf %v : !A
    scf.yield %next : !A
  }
  tt.return
}

// CHECK-LABEL: @chain_around_a_loop
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @chain_around_a_loop(%f: f32, %p: !PtrB, %lo: i32, %hi: i32) {
  %start = tt.splat %f : f32 -> !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!A) : i32 {
    %next1 = math.exp %v : !A
    %next2 = math.exp %next1 : !A
    %next3 = math.exp %next2 : !A
    %next4 = math.exp %next3 : !A
    %next = math.exp %next4 : !A
    %b = ttg.convert_layout %next : !A -> !B
    tt.store %p, %b : !PtrB
    scf.yield %next : !A
  }
  tt.return
}

// CHECK-LABEL: @chain_out_of_nested_branches
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @chain_out_of_nested_branches(%f: f32, %outer: i1, %inner: i1) -> !B {
  %x = tt.splat %f : f32 -> !A
  %either = scf.if %outer -> !A {
    %deep = scf.if %inner -> !A {
      %slow1 = math.exp %x : !A
      %slow2 = math.exp %slow1 : !A
      %slow3 = math.exp %slow2 : !A
      %slow4 = math.exp %slow3 : !A
      %slow = math.exp %slow4 : !A
      scf.yield %slow : !A
    } else {
      scf.yield %x : !A
    }
    scf.yield %deep : !A
  } else {
    scf.yield %x : !A
  }
  %b = ttg.convert_layout %either : !A -> !B
  tt.return %b : !B
}

// Another user of the branch's result keeps the whole chain alive.
// CHECK-LABEL: @branch_result_has_another_user
// CHECK-COUNT-5: math.exp
// CHECK-NOT: math.exp
// CHECK: ttg.convert_layout
tt.func @branch_result_has_another_user(%f: f32, %go: i1) -> (!A, !B) {
  %x = tt.splat %f : f32 -> !A
  %either = scf.if %go -> !A {
    %slow1 = math.exp %x : !A
    %slow2 = math.exp %slow1 : !A
    %slow3 = math.exp %slow2 : !A
    %slow4 = math.exp %slow3 : !A
    %slow = math.exp %slow4 : !A
    scf.yield %slow : !A
  } else {
    scf.yield %x : !A
  }
  %b = ttg.convert_layout %either : !A -> !B
  tt.return %either, %b : !A, !B
}

// CHECK-LABEL: @iter_arg_has_another_user
// CHECK: scf.for
// CHECK-NEXT: ttg.convert_layout
tt.func @iter_arg_has_another_user(%f: f32, %p: !PtrB, %q: !PtrA, %lo: i32, %hi: i32) {
  %x = tt.splat %f : f32 -> !A
  %start1 = math.exp %x : !A
  %start2 = math.exp %start1 : !A
  %start3 = math.exp %start2 : !A
  %start4 = math.exp %start3 : !A
  %start = math.exp %start4 : !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!A) : i32 {
    %b = ttg.convert_layout %v : !A -> !B
    tt.store %p, %b : !PtrB
    tt.store %q, %v : !PtrA
    %next = arith.negf %v : !A
    scf.yield %next : !A
  }
  tt.return
}

}
