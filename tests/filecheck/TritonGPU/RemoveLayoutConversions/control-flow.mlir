// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Layouts pass forward and backward through loops and branches, and what they leave dead is dropped.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#c = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!C = tensor<512xf32, #c>
!IntA = tensor<512xi32, #a>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!SmallA = tensor<64xf32, #a>
!SmallB = tensor<64xf32, #b>
!SmallPtrB = tensor<64x!tt.ptr<f32>, #b>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @conversion_inside_a_branch
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @conversion_inside_a_branch(%f: f32, %go: i1, %p: !PtrB) {
  %x = tt.splat %f : f32 -> !A
  %square = arith.mulf %x, %x : !A
  scf.if %go {
    %b = ttg.convert_layout %square : !A -> !B
    tt.store %p, %b : !PtrB
  }
  tt.return
}

// CHECK-LABEL: @branches_that_yield_conversions
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @branches_that_yield_conversions(%f: f32, %go: i1, %y: !B) -> (!B, !B, !B) {
  %x = tt.splat %f : f32 -> !A
  %negated = arith.negf %x : !A
  %only_then, %only_else, %both = scf.if %go -> (!B, !B, !B) {
    %b = ttg.convert_layout %x : !A -> !B
    scf.yield %b, %y, %b : !B, !B, !B
  } else {
    %b = ttg.convert_layout %negated : !A -> !B
    scf.yield %y, %b, %b : !B, !B, !B
  }
  tt.return %only_then, %only_else, %both : !B, !B, !B
}

// Neither conversion dominates the other.
// CHECK-LABEL: @one_conversion_in_each_branch
// CHECK: ttg.convert_layout %arg0
// CHECK: else
// CHECK-NEXT: ttg.convert_layout %arg0
tt.func @one_conversion_in_each_branch(%x: !A, %go: i1, %p: !PtrB, %q: !PtrB) {
  scf.if %go {
    %b = ttg.convert_layout %x : !A -> !B
    tt.store %p, %b : !PtrB
  } else {
    %b = ttg.convert_layout %x : !A -> !B
    tt.store %q, %b : !PtrB
  }
  tt.return
}

// CHECK-LABEL: @branch_result_in_two_layouts
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[BOTH:.*]]:2 = scf.if
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @branch_result_in_two_layouts(%f: f32, %g: f32, %go: i1) -> (!B, !C) {
  %x = tt.splat %f : f32 -> !A
  %y = tt.splat %g : f32 -> !A
  %either = scf.if %go -> !A {
    %e = math.exp %x : !A
    scf.yield %e : !A
  } else {
    scf.yield %y : !A
  }
  %b = ttg.convert_layout %either : !A -> !B
  %c = ttg.convert_layout %either : !A -> !C
  tt.return %b, %c : !B, !C
}

// CHECK-LABEL: @scalars_are_left_alone
// CHECK-NEXT: scf.if %arg1 -> (f32)
// CHECK-NEXT: tt.load %arg0 : !tt.ptr<f32>
tt.func @scalars_are_left_alone(%p: !tt.ptr<f32>, %go: i1, %f: f32) -> f32 {
  %either = scf.if %go -> f32 {
    %x = tt.load %p : !tt.ptr<f32>
    scf.yield %x : f32
  } else {
    scf.yield %f : f32
  }
  tt.return %either : f32
}

// A branch that may skip the load, a mask and a moving pointer all take the load's layout.
// CHECK-LABEL: @loop_with_a_branch_and_a_mask
// CHECK-NOT: ttg.convert_layout
// CHECK: arith.addf
// CHECK-NOT: ttg.convert_layout
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @loop_with_a_branch_and_a_mask(%base: !tt.ptr<f32>, %go: i1, %lo: i32, %hi: i32) -> !A {
  %zeros = arith.constant dense<0.0> : !A
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %start = tt.splat %base : !tt.ptr<f32> -> !PtrA
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros, %p = %start) -> (!A, !PtrA) : i32 {
    %limit = tt.splat %i : i32 -> !IntA
    %inside = arith.cmpi slt, %range, %limit : !IntA
    %x = scf.if %go -> !A {
      %q = ttg.convert_layout %p : !PtrA -> !PtrB
      %b = tt.load %q : !PtrB
      %a = ttg.convert_layout %b : !B -> !A
      scf.yield %a : !A
    } else {
      scf.yield %zeros : !A
    }
    %masked = arith.select %inside, %x, %zeros : tensor<512xi1, #a>, !A
    %sum = arith.addf %sofar, %masked : !A
    %next = tt.addptr %p, %range : !PtrA, !IntA
    scf.yield %sum, %next : !A, !PtrA
  }
  tt.return %end#0 : !A
}

// CHECK-LABEL: @conversion_sinks_below_a_loop
// CHECK-NEXT: scf.for {{.*}} = %arg0)
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @conversion_sinks_below_a_loop(%x: !B, %lo: i32, %hi: i32) -> !A {
  %a = ttg.convert_layout %x : !B -> !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %a) -> (!A) : i32 {
    %square = arith.mulf %v, %v : !A
    scf.yield %square : !A
  }
  tt.return %end : !A
}

// CHECK-LABEL: @branch_inside_a_loop
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @branch_inside_a_loop(%f: f32, %go: i1, %p: !PtrB, %lo: i32, %hi: i32) {
  %start = tt.splat %f : f32 -> !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!A) : i32 {
    %next = scf.if %go -> !A {
      %e = math.exp %v : !A
      %b = ttg.convert_layout %e : !A -> !B
      tt.store %p, %b : !PtrB
      scf.yield %e : !A
    } else {
      scf.yield %start : !A
    }
    scf.yield %next : !A
  }
  tt.return
}

// The second conversion finds the iter-arg that the first one added.
// CHECK-LABEL: @two_users_of_an_iter_arg
// CHECK-NOT: ttg.convert_layout
// CHECK: iter_args(%{{[a-z0-9]+}} = %{{[0-9]+}}) ->
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @two_users_of_an_iter_arg(%f: f32, %p: !PtrB, %lo: i32, %hi: i32) {
  %start = tt.splat %f : f32 -> !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!A) : i32 {
    %next = arith.addf %v, %start : !A
    %first = ttg.convert_layout %next : !A -> !B
    tt.store %p, %first : !PtrB
    %negated = arith.negf %v : !A
    %second = ttg.convert_layout %negated : !A -> !B
    tt.store %p, %second : !PtrB
    scf.yield %next : !A
  }
  tt.return
}

// The result is still wanted as it was, so the loop carries the value in both layouts.
// CHECK-LABEL: @iter_arg_in_both_layouts
// CHECK-NOT: ttg.convert_layout
// CHECK: %{{.*}}:2 = scf.for
// CHECK-COUNT-2: arith.addf
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @iter_arg_in_both_layouts(%f: f32, %p: !PtrB, %lo: i32, %hi: i32) -> !A {
  %start = tt.splat %f : f32 -> !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!A) : i32 {
    %next = arith.addf %v, %start : !A
    %b = ttg.convert_layout %next : !A -> !B
    tt.store %p, %b : !PtrB
    scf.yield %next : !A
  }
  tt.return %end : !A
}

// CHECK-LABEL: @iter_args_that_feed_each_other
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @iter_args_that_feed_each_other(%f: f32, %g: f32, %p: !PtrB, %lo: i32, %hi: i32) {
  %x = tt.splat %f : f32 -> !A
  %y = tt.splat %g : f32 -> !A
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%older = %x, %newer = %y) -> (!A, !A) : i32 {
    %next = arith.addf %older, %newer : !A
    %first = ttg.convert_layout %older : !A -> !B
    %second = ttg.convert_layout %next : !A -> !B
    %product = arith.mulf %first, %second : !B
    tt.store %p, %product : !PtrB
    scf.yield %newer, %next : !A, !A
  }
  tt.return
}

// The first slice holds the yielded conversion, which is itself removed afterwards.
// CHECK-LABEL: @yielded_conversion
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @yielded_conversion(%base: !tt.ptr<f32>, %p: !SmallPtrB, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !SmallA
  %end = scf.for %i = %lo to %hi step %hi iter_args(%previous = %zeros) -> (!SmallA) : i32 {
    %b = ttg.convert_layout %previous : !SmallA -> !SmallB
    tt.store %p, %b : !SmallPtrB
    %q = tt.splat %base : !tt.ptr<f32> -> !SmallPtrB
    %x = tt.load %q : !SmallPtrB
    %a = ttg.convert_layout %x : !SmallB -> !SmallA
    scf.yield %a : !SmallA
  }
  tt.return
}

// CHECK-LABEL: @from_a_for_into_a_while
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @from_a_for_into_a_while(%x: !B, %go: i1, %lo: i32, %hi: i32) -> !B {
  %a = ttg.convert_layout %x : !B -> !A
  %first = scf.for %i = %lo to %hi step %hi iter_args(%v = %a) -> (!A) : i32 {
    %e = math.exp %v : !A
    scf.yield %e : !A
  }
  %second = scf.while (%count = %lo, %v = %first) : (i32, !A) -> !A {
    %more = arith.cmpi slt, %count, %hi : i32
    scf.condition(%more) %v : !A
  } do {
  ^bb0(%w: !A):
    %l = math.log %w : !A
    scf.yield %hi, %l : i32, !A
  }
  %b = ttg.convert_layout %second : !A -> !B
  tt.return %b : !B
}

// CHECK-LABEL: @no_slice_through_a_while
// CHECK: scf.yield
// CHECK: ttg.convert_layout
tt.func @no_slice_through_a_while(%f: f32, %go: i1) -> !B {
  %start = tt.splat %f : f32 -> !A
  %end = scf.while (%v = %start) : (!A) -> !A {
    scf.condition(%go) %v : !A
  } do {
  ^bb0(%w: !A):
    %e = math.exp %w : !A
    scf.yield %e : !A
  }
  %b = ttg.convert_layout %end : !A -> !B
  tt.return %b : !B
}

// A loop that makes a trip gives what it yields, even if nothing reads the iter-arg.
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

// Each branch's old result dies only once the next one's has.
// CHECK-LABEL: @chain_of_branches
// CHECK-NOT: ttg.convert_layout
// CHECK-COUNT-3: = scf.if %arg1 -> (tensor<512xf32, #{{[a-z0-9]+}}>) {
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @chain_of_branches(%f: f32, %go: i1) -> !B {
  %0 = tt.splat %f : f32 -> !A
  %1 = scf.if %go -> !A {
    %e = math.exp %0 : !A
    scf.yield %e : !A
  } else {
    scf.yield %0 : !A
  }
  %2 = arith.negf %1 : !A
  %3 = scf.if %go -> !A {
    %e = math.exp %2 : !A
    scf.yield %e : !A
  } else {
    scf.yield %2 : !A
  }
  %4 = arith.negf %3 : !A
  %5 = scf.if %go -> !A {
    %e = math.exp %4 : !A
    scf.yield %e : !A
  } else {
    scf.yield %4 : !A
  }
  %b = ttg.convert_layout %5 : !A -> !B
  tt.return %b : !B
}

}
