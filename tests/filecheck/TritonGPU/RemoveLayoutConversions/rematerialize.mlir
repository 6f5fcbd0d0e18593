// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s
// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions=disable-remat-splitting=true | filecheck %s --check-prefix=WHOLE

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!IntB = tensor<512xi32, #b>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!SmallA = tensor<64xf32, #a>
!SmallB = tensor<64xf32, #b>
!SmallPtr = tensor<64x!tt.ptr<f32>, #a>
!Rows = tensor<32x32xf32, #rows>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @index_arithmetic
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
// WHOLE-LABEL: @index_arithmetic
// WHOLE-NOT: ttg.convert_layout
// WHOLE: tt.return
tt.func @index_arithmetic(%n: i32) -> !IntB {
  %r = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %s = tt.splat %n : i32 -> !IntA
  %m = arith.muli %r, %s : !IntA
  %b = ttg.convert_layout %m : !IntA -> !IntB
  tt.return %b : !IntB
}

// A value that is still needed as it was is computed twice, unless the option forbids that.
// CHECK-LABEL: @needed_in_both
// CHECK-COUNT-2: math.exp
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
// WHOLE-LABEL: @needed_in_both
// WHOLE: math.exp
// WHOLE-NEXT: ttg.convert_layout
tt.func @needed_in_both(%f: f32) -> (!A, !B) {
  %s = tt.splat %f : f32 -> !A
  %e = math.exp %s : !A
  %b = ttg.convert_layout %e : !A -> !B
  tt.return %e, %b : !A, !B
}

// A conversion costs as much as four slow functions, so a fifth tips the balance.
// CHECK-LABEL: @too_costly
// CHECK-COUNT-5: math.exp
// CHECK-NEXT: ttg.convert_layout
tt.func @too_costly(%f: f32) -> (!A, !B) {
  %0 = tt.splat %f : f32 -> !A
  %1 = math.exp %0 : !A
  %2 = math.exp %1 : !A
  %3 = math.exp %2 : !A
  %4 = math.exp %3 : !A
  %5 = math.exp %4 : !A
  %b = ttg.convert_layout %5 : !A -> !B
  tt.return %5, %b : !A, !B
}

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

// CHECK-LABEL: @not_through_a_loop_result
// CHECK: scf.yield
// CHECK: ttg.convert_layout
tt.func @not_through_a_loop_result(%f: f32, %lo: i32, %hi: i32) -> !B {
  %s = tt.splat %f : f32 -> !A
  %r = scf.for %i = %lo to %hi step %hi iter_args(%v = %s) -> (!A) : i32 {
    %e = math.exp %v : !A
    scf.yield %e : !A
  }
  %b = ttg.convert_layout %r : !A -> !B
  tt.return %b : !B
}

// CHECK-LABEL: @through_both_branches
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @through_both_branches(%f: f32, %go: i1) -> !B {
  %s = tt.splat %f : f32 -> !A
  %r = scf.if %go -> !A {
    %e = math.exp %s : !A
    scf.yield %e : !A
  } else {
    %l = math.log %s : !A
    scf.yield %l : !A
  }
  %b = ttg.convert_layout %r : !A -> !B
  tt.return %b : !B
}

// A load too small to keep all threads busy is no anchor.
// CHECK-LABEL: @small_load
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @small_load(%base: !tt.ptr<f32>) -> !SmallB {
  %p = tt.splat %base : !tt.ptr<f32> -> !SmallPtr
  %x = tt.load %p : !SmallPtr
  %b = ttg.convert_layout %x : !SmallA -> !SmallB
  tt.return %b : !SmallB
}

// Two sums in two layouts could round differently.
// CHECK-LABEL: @one_float_sum
// CHECK: "tt.reduce"
// CHECK-NOT: "tt.reduce"
// CHECK: ttg.convert_layout
tt.func @one_float_sum(%f: f32) -> (tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>, tensor<32xf32, #ttg.slice<{dim = 1, parent = #cols}>>) {
  %s = tt.splat %f : f32 -> !Rows
  %sum = "tt.reduce"(%s) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %v: f32):
    %m = arith.addf %u, %v : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
  %c = ttg.convert_layout %sum : tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>> -> tensor<32xf32, #ttg.slice<{dim = 1, parent = #cols}>>
  tt.return %sum, %c : tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>, tensor<32xf32, #ttg.slice<{dim = 1, parent = #cols}>>
}

// As in Triton, the cost counts a branch even if its condition rules it out.
// CHECK-LABEL: @costly_branch_never_taken
// CHECK: ttg.convert_layout
tt.func @costly_branch_never_taken(%f: f32) -> (!A, !B) {
  %false = arith.constant false
  %s = tt.splat %f : f32 -> !A
  %x = scf.if %false -> !A {
    %1 = math.exp %s : !A
    %2 = math.exp %1 : !A
    %3 = math.exp %2 : !A
    %4 = math.exp %3 : !A
    %5 = math.exp %4 : !A
    scf.yield %5 : !A
  } else {
    %negated = arith.negf %s : !A
    scf.yield %negated : !A
  }
  %b = ttg.convert_layout %x : !A -> !B
  tt.return %x, %b : !A, !B
}

}
