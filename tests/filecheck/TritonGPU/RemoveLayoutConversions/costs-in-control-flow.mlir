// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A chain of five slow functions is too costly to compute twice. If it only flows on through a
// loop or a branch into the conversion, the old chain dies, and recomputing it costs nothing.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @remat_for_iter_arg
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

// Mirrors: TritonGPU/combine.mlir @remat_cycle_single_use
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

// Mirrors: TritonGPU/combine.mlir @remat_if_yield
// CHECK-LABEL: @chain_into_a_branch
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @chain_into_a_branch(%f: f32, %go: i1) -> !B {
  %x = tt.splat %f : f32 -> !A
  %slow1 = math.exp %x : !A
  %slow2 = math.exp %slow1 : !A
  %slow3 = math.exp %slow2 : !A
  %slow4 = math.exp %slow3 : !A
  %slow = math.exp %slow4 : !A
  %either = scf.if %go -> !A {
    scf.yield %slow : !A
  } else {
    scf.yield %x : !A
  }
  %b = ttg.convert_layout %either : !A -> !B
  tt.return %b : !B
}

// Mirrors: TritonGPU/combine.mlir @remat_if_nested_yield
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

// Another user of the first result keeps its whole chain alive. The second result has none.
// Mirrors: TritonGPU/combine.mlir @remat_if_yield_in_branch_multi_use_negative
// CHECK-LABEL: @branch_result_has_another_user
// CHECK: %[[R:.*]]:2 = scf.if
// CHECK-COUNT-5: math.exp
// CHECK-NOT: math.exp
// CHECK: ttg.convert_layout %[[R]]#0
// CHECK-NEXT: tt.return
tt.func @branch_result_has_another_user(%f: f32, %go: i1) -> (!A, !B, !B) {
  %x = tt.splat %f : f32 -> !A
  %shared, %alone = scf.if %go -> (!A, !A) {
    %e1 = math.exp %x : !A
    %e2 = math.exp %e1 : !A
    %e3 = math.exp %e2 : !A
    %e4 = math.exp %e3 : !A
    %e = math.exp %e4 : !A
    %l1 = math.log %x : !A
    %l2 = math.log %l1 : !A
    %l3 = math.log %l2 : !A
    %l4 = math.log %l3 : !A
    %l = math.log %l4 : !A
    scf.yield %e, %l : !A, !A
  } else {
    scf.yield %x, %x : !A, !A
  }
  %kept = ttg.convert_layout %shared : !A -> !B
  %removed = ttg.convert_layout %alone : !A -> !B
  tt.return %shared, %kept, %removed : !A, !B, !B
}

// The first iter-arg is also stored as it is, which keeps the chain before the loop alive.
// Mirrors: TritonGPU/combine.mlir @remat_for_iter_arg_multi_use_negative
// CHECK-LABEL: @iter_arg_has_another_user
// CHECK: iter_args(%[[SHARED:[a-z0-9]+]] =
// CHECK-NEXT: tt.store %arg2, %[[SHARED]]
// CHECK-NEXT: ttg.convert_layout %[[SHARED]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @iter_arg_has_another_user(%f: f32, %p: !PtrB, %q: !PtrA, %lo: i32, %hi: i32) {
  %x = tt.splat %f : f32 -> !A
  %e1 = math.exp %x : !A
  %e2 = math.exp %e1 : !A
  %e3 = math.exp %e2 : !A
  %e4 = math.exp %e3 : !A
  %e = math.exp %e4 : !A
  %l1 = math.log %x : !A
  %l2 = math.log %l1 : !A
  %l3 = math.log %l2 : !A
  %l4 = math.log %l3 : !A
  %l = math.log %l4 : !A
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%shared = %e, %alone = %l) -> (!A, !A) : i32 {
    tt.store %q, %shared : !PtrA
    %kept = ttg.convert_layout %shared : !A -> !B
    tt.store %p, %kept : !PtrB
    %removed = ttg.convert_layout %alone : !A -> !B
    tt.store %p, %removed : !PtrB
    %u = arith.negf %shared : !A
    %v = arith.negf %alone : !A
    scf.yield %u, %v : !A, !A
  }
  tt.return
}

// As in Triton, the cost counts a branch even if its condition rules it out. So the negation keeps
// its conversion, although it is as cheap as the absolute value.
// CHECK-LABEL: @costly_branch_never_taken
// CHECK: arith.negf
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: math.absf
// CHECK-NEXT: tt.return
tt.func @costly_branch_never_taken(%f: f32) -> (!A, !B, !B) {
  %false = arith.constant false
  %x = tt.splat %f : f32 -> !A
  %negated = arith.negf %x : !A
  %either = scf.if %false -> !A {
    %slow1 = math.exp %x : !A
    %slow2 = math.exp %slow1 : !A
    %slow3 = math.exp %slow2 : !A
    %slow4 = math.exp %slow3 : !A
    %slow = math.exp %slow4 : !A
    scf.yield %slow : !A
  } else {
    scf.yield %negated : !A
  }
  %kept = ttg.convert_layout %either : !A -> !B
  %size = math.absf %x : !A
  %removed = ttg.convert_layout %size : !A -> !B
  tt.return %either, %kept, %removed : !A, !B, !B
}

}
