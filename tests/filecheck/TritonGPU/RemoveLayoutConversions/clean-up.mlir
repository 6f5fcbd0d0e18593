// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// The pass ends by folding conversions and dropping what loops and branches carry in vain.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#c = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!C = tensor<512xf32, #c>
!PtrA = tensor<512x!tt.ptr<f32>, #a>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @two_in_a_row
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: tt.return
tt.func @two_in_a_row(%x: !A) -> !C {
  %b = ttg.convert_layout %x : !A -> !B
  %c = ttg.convert_layout %b : !B -> !C
  tt.return %c : !C
}

// The load is redone where it stood, not after the store.
// CHECK-LABEL: @shared_memory_takes_any_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: ttg.local_load
// CHECK-NEXT: ttg.local_store %arg0
// CHECK-NEXT: tt.return
tt.func @shared_memory_takes_any_layout(%x: !A) -> !C {
  %b = ttg.convert_layout %x : !A -> !B
  %buffer = ttg.local_alloc %b : (!B) -> !ttg.memdesc<512xf32, #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>, #ttg.shared_memory, mutable>
  %y = ttg.local_load %buffer : !ttg.memdesc<512xf32, #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>, #ttg.shared_memory, mutable> -> !A
  ttg.local_store %b, %buffer : !B -> !ttg.memdesc<512xf32, #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>, #ttg.shared_memory, mutable>
  %c = ttg.convert_layout %y : !A -> !C
  tt.return %c : !C
}

// Two iter-args that feed only each other go, and so does a branch's unused result.
// CHECK-LABEL: @dead_control_flow
// CHECK-NOT: iter_args
// CHECK: scf.if %arg2 {
// CHECK-NOT: math.
// CHECK: tt.return
tt.func @dead_control_flow(%x: !A, %p: !PtrA, %go: i1, %lo: i32, %hi: i32) {
  %r:2 = scf.for %i = %lo to %hi step %hi iter_args(%u = %x, %v = %x) -> (!A, !A) : i32 {
    %e = scf.if %go -> !A {
      tt.store %p, %x : !PtrA
      %exp = math.exp %v : !A
      scf.yield %exp : !A
    } else {
      scf.yield %v : !A
    }
    scf.yield %e, %u : !A, !A
  }
  tt.return
}

// A loop that makes a trip gives what it yields, even if nothing reads the iter-arg.
// Mirrors: TritonGPU/combine.mlir @yield_outside_loop1
// CHECK-LABEL: @yields_a_value_from_outside
// CHECK: tt.return %arg1
tt.func @yields_a_value_from_outside(%x: !A, %y: !A) -> !A {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %end = scf.for %i = %c0 to %c3 step %c1 iter_args(%unread = %x) -> (!A) : i32 {
    scf.yield %y : !A
  }
  tt.return %end : !A
}

// Mirrors: TritonGPU/combine.mlir @yield_outside_loop2
// CHECK-LABEL: @yields_its_initial_value
// CHECK: iter_args(%[[SUM:[a-z0-9]+]] = %arg1) ->
// CHECK-NEXT: arith.addf %[[SUM]], %arg0
tt.func @yields_its_initial_value(%x: !A, %y: !A, %lo: i32, %hi: i32) -> (!A, !A) {
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%same = %x, %sum = %y) -> (!A, !A) : i32 {
    %next = arith.addf %sum, %same : !A
    scf.yield %x, %next : !A, !A
  }
  tt.return %end#0, %end#1 : !A, !A
}

// These two iter-args are no one's results, but they steer a branch and an inner loop.
// Mirrors: TritonGPU/combine.mlir @for_arg_used_in_nested_for_bound
// CHECK-LABEL: @iter_args_that_only_steer
// CHECK-NEXT: scf.for {{.*}} iter_args(%[[GO:[a-z0-9]+]] = %arg1, %[[BOUND:[a-z0-9]+]] = %arg2) ->
// CHECK-NEXT: scf.if %[[GO]]
// CHECK-NEXT: scf.for {{.*}} to %[[BOUND]]
tt.func @iter_args_that_only_steer(%p: !tt.ptr<i32>, %first: i1, %lo: i32, %hi: i32) {
  %end:3 = scf.for %i = %lo to %hi step %hi iter_args(%go = %first, %bound = %lo, %dead = %lo) -> (i1, i32, i32) : i32 {
    scf.if %go {
      scf.for %j = %hi to %bound step %hi : i32 {
        tt.store %p, %j : !tt.ptr<i32>
      }
    }
    %again = arith.cmpi ne, %i, %bound : i32
    %next = arith.addi %bound, %i : i32
    %unused = arith.muli %dead, %i : i32
    scf.yield %again, %next, %unused : i1, i32, i32
  }
  tt.return
}

// A loop that surely runs never returns its initial value, so the outer slot is dead.
// CHECK-LABEL: @initial_value_of_a_loop_that_runs
// CHECK-NOT: math.exp
// CHECK: tt.return
tt.func @initial_value_of_a_loop_that_runs(%x: !A, %p: !PtrA, %lo: i32, %hi: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %r = scf.for %i = %lo to %hi step %c1 iter_args(%u = %x) -> !A : i32 {
    %last = scf.for %j = %c0 to %c4 step %c1 iter_args(%v = %u) -> !A : i32 {
      %loaded = tt.load %p : !PtrA
      scf.yield %loaded : !A
    }
    tt.store %p, %last : !PtrA
    %next = math.exp %u : !A
    scf.yield %next : !A
  }
  tt.return
}

// Neither a branch that is never taken nor a loop that makes no trip keeps a value alive.
// CHECK-LABEL: @used_only_where_nothing_runs
// CHECK-NOT: math.exp
// CHECK: tt.return
tt.func @used_only_where_nothing_runs(%x: !A, %p: !PtrA, %lo: i32, %hi: i32) {
  %false = arith.constant false
  %r = scf.for %i = %lo to %hi step %hi iter_args(%u = %x) -> !A : i32 {
    %next = math.exp %u : !A
    scf.yield %next : !A
  }
  scf.if %false {
    tt.store %p, %r : !PtrA
  }
  scf.for %i = %lo to %lo step %hi : i32 {
    tt.store %p, %r : !PtrA
  }
  tt.return
}

// CHECK-LABEL: @used_only_in_a_while_that_never_enters
// CHECK: math.exp %arg0
tt.func @used_only_in_a_while_that_never_enters(%x: !A, %p: !PtrA, %lo: i32, %hi: i32) {
  %false = arith.constant false
  %r = scf.for %i = %lo to %hi step %hi iter_args(%u = %x) -> !A : i32 {
    %next = math.exp %u : !A
    scf.yield %next : !A
  }
  scf.while : () -> () {
    scf.condition(%false)
  } do {
    tt.store %p, %r : !PtrA
    scf.yield
  }
  tt.return
}

tt.func private @second(%ignored: !A, %y: !A) -> !A {
  tt.return %y : !A
}

// CHECK-LABEL: @passed_to_an_ignored_parameter
// CHECK-NOT: math.exp
// CHECK: math.log
// CHECK-NOT: math.exp
// CHECK: tt.return
tt.func @passed_to_an_ignored_parameter(%x: !A, %p: !PtrA, %lo: i32, %hi: i32) {
  %r:2 = scf.for %i = %lo to %hi step %hi iter_args(%u = %x, %v = %x) -> (!A, !A) : i32 {
    %y = tt.call @second(%u, %v) : (!A, !A) -> !A
    tt.store %p, %y : !PtrA
    %dead = math.exp %u : !A
    %live = math.log %v : !A
    scf.yield %dead, %live : !A, !A
  }
  tt.return
}

}
