// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Layouts pass forward through `scf.for` and `scf.while`.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!BoolA = tensor<512xi1, #a>
!BoolB = tensor<512xi1, #b>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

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

// Mirrors: TritonGPU/combine.mlir @fw_propagate_for_op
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

// The pointers and the sum are carried in the load's layout, and the sum is converted once.
// Mirrors: TritonGPU/combine.mlir @loop
// CHECK-LABEL: @sum_over_moving_pointers
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[END:.*]]:2 = scf.for
// CHECK-NEXT: tt.load
// CHECK-NEXT: arith.addf
// CHECK-NEXT: tt.addptr
// CHECK-NEXT: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: ttg.convert_layout %[[END]]#0
// CHECK-NEXT: tt.store
tt.func @sum_over_moving_pointers(%base: !tt.ptr<f32>, %out: !PtrA, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !A
  %step = arith.constant dense<512> : !IntA
  %start = tt.splat %base : !tt.ptr<f32> -> !PtrA
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %zeros, %p = %start) -> (!A, !PtrA) : i32 {
    %q = ttg.convert_layout %p : !PtrA -> !PtrB
    %x = tt.load %q : !PtrB
    %a = ttg.convert_layout %x : !B -> !A
    %sum = arith.addf %sofar, %a : !A
    %next = tt.addptr %p, %step : !PtrA, !IntA
    scf.yield %sum, %next : !A, !PtrA
  }
  tt.store %out, %end#0 : !PtrA
  tt.return
}

// A branch that may skip the load, a mask and a moving pointer all take the load's layout.
// Mirrors: TritonGPU/combine.mlir @loop_if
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

// The condition of a select has another element type than its values, and the same layout.
// Mirrors: TritonGPU/combine.mlir @select
// CHECK-LABEL: @running_minimum
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @running_minimum(%p: !PtrB, %lo: i32, %hi: i32) {
  %ones = arith.constant dense<1.0> : !A
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %end = scf.for %i = %lo to %hi step %hi iter_args(%least = %ones) -> (!A) : i32 {
    %limit = tt.splat %i : i32 -> !IntA
    %inside = arith.cmpi slt, %range, %limit : !IntA
    %x = tt.load %p : !PtrB
    %a = ttg.convert_layout %x : !B -> !A
    %less = arith.cmpf olt, %a, %least : !A
    %take = arith.andi %inside, %less : !BoolA
    %next = arith.select %take, %a, %least : !BoolA, !A
    %b = ttg.convert_layout %next : !A -> !B
    %mask = ttg.convert_layout %inside : !BoolA -> !BoolB
    tt.store %p, %b, %mask : !PtrB
    scf.yield %next : !A
  }
  tt.return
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

// Mirrors: TritonGPU/combine.mlir @whileop
// CHECK-LABEL: @through_while
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @through_while(%p: !PtrB, %go: i1) -> !B {
  %x = tt.load %p : !PtrB
  %a = ttg.convert_layout %x : !B -> !A
  %r = scf.while (%v = %a) : (!A) -> !A {
    scf.condition(%go) %v : !A
  } do {
  ^bb0(%w: !A):
    %inner = ttg.convert_layout %w : !A -> !B
    %e = math.exp %inner : !B
    %next = ttg.convert_layout %e : !B -> !A
    scf.yield %next : !A
  }
  %b = ttg.convert_layout %r : !A -> !B
  tt.return %b : !B
}

// Mirrors: TritonGPU/combine.mlir @while_use_for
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

}
