// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A value that a loop carries is recomputed by way of a new iter-arg.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!SmallA = tensor<64xf32, #a>
!SmallB = tensor<64xf32, #b>
!SmallPtrB = tensor<64x!tt.ptr<f32>, #b>
!SmallPtr = tensor<64x!tt.ptr<f32>, #a>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// The pointer gets a new iter-arg, and the old one is then dead.
// CHECK-LABEL: @through_an_iter_arg
// CHECK-NOT: ttg.convert_layout
// CHECK: iter_args(%{{[a-z0-9]+}} = %{{[0-9]+}}) ->
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @through_an_iter_arg(%base: !tt.ptr<f32>, %x: !B, %lo: i32, %hi: i32) {
  %step = arith.constant dense<512> : !IntA
  %start = tt.splat %base : !tt.ptr<f32> -> !PtrA
  %end = scf.for %i = %lo to %hi step %hi iter_args(%p = %start) -> (!PtrA) : i32 {
    %q = ttg.convert_layout %p : !PtrA -> !PtrB
    tt.store %q, %x : !PtrB
    %next = tt.addptr %p, %step : !PtrA, !IntA
    scf.yield %next : !PtrA
  }
  tt.return
}

// The second conversion finds the iter-arg that the first one added.
// Mirrors: TritonGPU/combine.mlir @rematerialize_loop_arg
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

// The result is wanted in both layouts, so the loop carries both, and the new result serves too.
// Mirrors: TritonGPU/combine.mlir @rematerialize_loop_arg
// CHECK-LABEL: @iter_arg_in_both_layouts
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[END:.*]]:2 = scf.for
// CHECK-COUNT-2: arith.addf
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return %[[END]]#0, %[[END]]#1
tt.func @iter_arg_in_both_layouts(%f: f32, %p: !PtrB, %lo: i32, %hi: i32) -> (!A, !B) {
  %start = tt.splat %f : f32 -> !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!A) : i32 {
    %next = arith.addf %v, %start : !A
    %b = ttg.convert_layout %next : !A -> !B
    tt.store %p, %b : !PtrB
    scf.yield %next : !A
  }
  %last = ttg.convert_layout %end : !A -> !B
  tt.return %end, %last : !A, !B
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

// Two conversions need the maximum in the new layout, one of them by way of the sum. The loop
// gets one new iter-arg for each of the two values, and no more.
// Mirrors: TritonGPU/combine.mlir @multi_rematerialize_loop_arg
// CHECK-LABEL: @two_iter_args_and_a_shared_one
// CHECK-NOT: ttg.convert_layout
// CHECK: %{{.*}}:4 = scf.for
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @two_iter_args_and_a_shared_one(%f: f32, %p: !PtrB, %lo: i32, %hi: i32) -> (!A, !A) {
  %zeros = arith.constant dense<0.0> : !A
  %x = tt.splat %f : f32 -> !A
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%max = %zeros, %sum = %zeros) -> (!A, !A) : i32 {
    %larger = arith.maxnumf %max, %x : !A
    %first = ttg.convert_layout %larger : !A -> !B
    %more = arith.addf %sum, %max : !A
    %second = ttg.convert_layout %more : !A -> !B
    %product = arith.mulf %first, %second : !B
    tt.store %p, %product : !PtrB
    scf.yield %larger, %more : !A, !A
  }
  tt.return %end#0, %end#1 : !A, !A
}

// Mirrors: TritonGPU/combine.mlir @rematerialize_if_inside_loop
// CHECK-LABEL: @branch_inside_a_loop
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @branch_inside_a_loop(%f: f32, %go: i1, %p: !PtrB, %lo: i32, %hi: i32) -> !B {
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
  %last = ttg.convert_layout %end : !A -> !B
  tt.return %last : !B
}

// The old iter-arg dies. The flag does not, although it only chooses between two yields.
// Mirrors: TritonGPU/combine.mlir @if_condition_not_dead_inside_loop
// CHECK-LABEL: @branch_on_an_iter_arg
// CHECK: iter_args(%[[GO:[a-z0-9]+]] = %arg1, {{.*}} -> (i1, tensor
// CHECK-NEXT: scf.if %[[GO]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @branch_on_an_iter_arg(%f: f32, %first: i1, %p: !PtrB, %lo: i32, %hi: i32) {
  %start = tt.splat %f : f32 -> !A
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%go = %first, %v = %start) -> (i1, !A) : i32 {
    %next = scf.if %go -> !A {
      %e = math.exp %v : !A
      scf.yield %e : !A
    } else {
      scf.yield %start : !A
    }
    %b = ttg.convert_layout %next : !A -> !B
    tt.store %p, %b : !PtrB
    %again = arith.cmpi ne, %i, %lo : i32
    scf.yield %again, %next : i1, !A
  }
  tt.return
}

// Printing needs the offsets as they are, so they are carried in the load's layout as well.
// Mirrors: TritonGPU/combine.mlir @loop_print
// CHECK-LABEL: @printed_iter_arg
// CHECK-NOT: ttg.convert_layout
// CHECK: %{{.*}}:3 = scf.for
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @printed_iter_arg(%base: !tt.ptr<f32>, %x: !B, %lo: i32, %hi: i32) -> !B {
  %step = arith.constant dense<512> : !IntA
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %bases = tt.splat %base : !tt.ptr<f32> -> !PtrA
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %x, %offsets = %range) -> (!B, !IntA) : i32 {
    tt.print "at" {hex = false, isSigned = array<i32: 1>} : %offsets : !IntA
    %p = tt.addptr %bases, %offsets : !PtrA, !IntA
    %q = ttg.convert_layout %p : !PtrA -> !PtrB
    %y = tt.load %q : !PtrB
    %sum = arith.addf %sofar, %y : !B
    %next = arith.addi %offsets, %step : !IntA
    scf.yield %sum, %next : !B, !IntA
  }
  tt.return %end#0 : !B
}

// The first slice holds the yielded conversion, which is itself replaced afterwards by the copy
// that was made for the conversion before it. Nothing may go on referring to it.
// Mirrors: TritonGPU/combine.mlir @remat_for_iter_arg_stale_mapping
// CHECK-LABEL: @yielded_conversion
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @yielded_conversion(%base: !tt.ptr<f32>, %p: !SmallPtrB, %q: !SmallPtr, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !SmallA
  %from = tt.splat %base : !tt.ptr<f32> -> !SmallPtrB
  %x = tt.load %from : !SmallPtrB
  %end = scf.for %i = %lo to %hi step %hi iter_args(%previous = %zeros) -> (!SmallA) : i32 {
    %b = ttg.convert_layout %previous : !SmallA -> !SmallB
    tt.store %p, %b : !SmallPtrB
    %stored = ttg.convert_layout %x : !SmallB -> !SmallA
    tt.store %q, %stored : !SmallPtr
    %yielded = ttg.convert_layout %x : !SmallB -> !SmallA
    scf.yield %yielded : !SmallA
  }
  tt.return
}

// A slice does not start in a loop's result. The same function outside a loop is recomputed.
// CHECK-LABEL: @not_through_a_loop_result
// CHECK: %[[END:.*]] = scf.for
// CHECK: ttg.convert_layout %[[END]]
// CHECK-NEXT: math.exp
// CHECK-NEXT: tt.return
tt.func @not_through_a_loop_result(%f: f32, %lo: i32, %hi: i32) -> (!B, !B) {
  %start = tt.splat %f : f32 -> !A
  %end = scf.for %i = %lo to %hi step %hi iter_args(%v = %start) -> (!A) : i32 {
    %e = math.exp %v : !A
    scf.yield %e : !A
  }
  %kept = ttg.convert_layout %end : !A -> !B
  %once = math.exp %start : !A
  %removed = ttg.convert_layout %once : !A -> !B
  tt.return %kept, %removed : !B, !B
}

// Nor does a slice cross `scf.while`.
// Mirrors: TritonGPU/combine.mlir @whileop_backward_negative
// CHECK-LABEL: @no_slice_through_a_while
// CHECK: %[[END:.*]] = scf.while
// CHECK: ttg.convert_layout %[[END]]
// CHECK-NEXT: math.exp
// CHECK-NEXT: tt.return
tt.func @no_slice_through_a_while(%f: f32, %go: i1) -> (!B, !B) {
  %start = tt.splat %f : f32 -> !A
  %end = scf.while (%v = %start) : (!A) -> !A {
    scf.condition(%go) %v : !A
  } do {
  ^bb0(%w: !A):
    %e = math.exp %w : !A
    scf.yield %e : !A
  }
  %kept = ttg.convert_layout %end : !A -> !B
  %once = math.exp %start : !A
  %removed = ttg.convert_layout %once : !A -> !B
  tt.return %kept, %removed : !B, !B
}

}
