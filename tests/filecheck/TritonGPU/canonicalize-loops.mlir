// RUN: tritonx-opt %s -allow-unregistered-dialect -tritongpu-canonicalize-loops | filecheck %s
// RUN: xdsl-opt %s --allow-unregistered-dialect -p tritongpu-canonicalize-loops -t triton | filecheck %s
// RUN: tritonx-opt %s -allow-unregistered-dialect -tritongpu-canonicalize-loops -mlir-print-debuginfo | filecheck %s --check-prefix=LOC

// The pointer goes with its discarded load, and with the ops outside that only fed it.
// CHECK-LABEL: @discarded_load
// CHECK-NEXT: scf.for {{.*}} iter_args(%[[SUM:[a-z0-9]+]] = %arg1) -> (i32)
// CHECK-NEXT:   arith.addi %[[SUM]]
// CHECK-NEXT:   scf.yield
// CHECK-NEXT: } {tt.num_stages = 3 : i32}
// LOC: -> (i32)
// LOC: } {tt.num_stages = 3 : i32} loc(#[[LOOP:.*]])
// LOC: #[[LOOP]] = loc("kernel.py":7:4)
tt.func @discarded_load(%base: !tt.ptr<f32>, %lo: i32, %hi: i32) -> i32 {
  %start = tt.addptr %base, %lo : !tt.ptr<f32>, i32
  %r:2 = scf.for %i = %lo to %hi step %lo iter_args(%p = %start, %sum = %lo) -> (!tt.ptr<f32>, i32) : i32 {
    %unused = tt.load %p : !tt.ptr<f32>
    %next = tt.addptr %p, %i : !tt.ptr<f32>, i32
    %more = arith.addi %sum, %i : i32
    scf.yield %next, %more : !tt.ptr<f32>, i32
  } {tt.num_stages = 3 : i32} loc("kernel.py":7:4)
  tt.return %r#1 : i32
}

// A flag that only steers a branch whose result only feeds the flag.
// CHECK-LABEL: @dead_through_branch
// CHECK-NEXT: scf.for %{{[a-z0-9]+}} = %arg1 to %arg2 step %arg1 : i32 {
// CHECK-NEXT:   "other.observe"
// CHECK-NEXT: }
tt.func @dead_through_branch(%c: i1, %lo: i32, %hi: i32) {
  %r:2 = scf.for %i = %lo to %hi step %lo iter_args(%a = %c, %b = %c) -> (i1, i1) : i32 {
    %picked = scf.if %a -> i1 {
      %both = arith.andi %b, %c : i1
      scf.yield %both : i1
    } else {
      scf.yield %c : i1
    }
    "other.observe"(%i) : (i32) -> ()
    scf.yield %b, %picked : i1, i1
  }
  tt.return
}

// CHECK-LABEL: @branch_keeps_its_effect
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT:   tt.store
// CHECK-NEXT: } else {
// CHECK-NEXT: }
tt.func @branch_keeps_its_effect(%c: i1, %p: !tt.ptr<f32>, %x: f32) {
  %r = scf.if %c -> f32 {
    tt.store %p, %x : !tt.ptr<f32>
    %y = arith.negf %x : f32
    scf.yield %y : f32
  } else {
    scf.yield %x : f32
  }
  tt.return
}

// Each of three slots is handed to the next, and the third is stored. A fourth leads nowhere.
// CHECK-LABEL: @pipeline_stays
// CHECK-NEXT: -> (i32, i32, i32)
tt.func @pipeline_stays(%p: !tt.ptr<i32>, %lo: i32, %hi: i32) {
  %r:4 = scf.for %i = %lo to %hi step %lo iter_args(%a = %lo, %b = %lo, %c = %lo, %d = %lo) -> (i32, i32, i32, i32) : i32 {
    tt.store %p, %c : !tt.ptr<i32>
    scf.yield %i, %a, %b, %c : i32, i32, i32, i32
  }
  tt.return
}

// A loop that may never end is kept, with what decides that.
// CHECK-LABEL: @spin
// CHECK-NEXT: scf.while (%{{[a-z0-9]+}} = %arg0) : (!tt.ptr<i1>) -> () {
// CHECK-NEXT:   tt.load
// CHECK-NEXT:   scf.condition
// CHECK-NEXT: } do {
// CHECK-NEXT:   scf.yield %arg0
tt.func @spin(%p: !tt.ptr<i1>, %x: i32) {
  %r = scf.while (%q = %p, %n = %x) : (!tt.ptr<i1>, i32) -> i32 {
    %busy = tt.load %q : !tt.ptr<i1>
    scf.condition(%busy) %n : i32
  } do {
  ^body(%m: i32):
    %more = arith.addi %m, %x : i32
    scf.yield %p, %more : !tt.ptr<i1>, i32
  }
  tt.return
}

// The sum goes, since it only fed a dead iter-arg. The product has nothing to do with the loop.
// CHECK-LABEL: @other_dead_code_stays
// CHECK-NEXT: arith.muli
// CHECK-NEXT: scf.for
tt.func @other_dead_code_stays(%p: !tt.ptr<i32>, %x: i32, %hi: i32) {
  %product = arith.muli %x, %x : i32
  %sum = arith.addi %x, %x : i32
  %r = scf.for %i = %x to %hi step %x iter_args(%dead = %sum) -> i32 : i32 {
    tt.store %p, %i : !tt.ptr<i32>
    scf.yield %i : i32
  }
  tt.return
}
