// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Layouts pass forward and backward through `scf.if`.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#c = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!C = tensor<512xf32, #c>
!PtrB = tensor<512x!tt.ptr<f32>, #b>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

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

// Mirrors: TritonGPU/combine.mlir @if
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

// Mirrors: TritonGPU/combine.mlir @if_convert_else_not @if_not_else_convert @if_else_both_convert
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

// Mirrors: TritonGPU/combine.mlir @rematerialize_through_if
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

// Mirrors: TritonGPU/combine.mlir @if_result_multi_encoding_cache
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

// Of the two results, only the tensor has a layout to change.
// Mirrors: TritonGPU/combine.mlir @if_no_tensor
// CHECK-LABEL: @scalars_are_left_alone
// CHECK: %[[EITHER:.*]]:2 = scf.if %arg1 -> (!tt.ptr<f32>, tensor
// CHECK: tt.load %[[EITHER]]#0 : !tt.ptr<f32>
// CHECK-NEXT: tt.return
tt.func @scalars_are_left_alone(%p: !tt.ptr<f32>, %go: i1, %n: i32, %x: !B) -> (f32, !B) {
  %a = ttg.convert_layout %x : !B -> !A
  %q, %y = scf.if %go -> (!tt.ptr<f32>, !A) {
    %moved = tt.addptr %p, %n : !tt.ptr<f32>, i32
    %e = math.exp %a : !A
    scf.yield %moved, %e : !tt.ptr<f32>, !A
  } else {
    scf.yield %p, %a : !tt.ptr<f32>, !A
  }
  %f = tt.load %q : !tt.ptr<f32>
  %b = ttg.convert_layout %y : !A -> !B
  tt.return %f, %b : f32, !B
}

// Each branch's old result dies only once the next one's has. The chain is longer than the ten
// rounds after which Triton's clean-up gives up, and leaves the first two old results.
// Mirrors: TritonGPU/remove-layout-conversions-scf-cleanup.mlir @crash_kernel
// CHECK-LABEL: @chain_of_branches
// CHECK-NOT: ttg.convert_layout
// CHECK-COUNT-12: = scf.if %arg{{[12]}} -> (tensor<512xf32, #{{[a-z0-9]+}}>) {
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @chain_of_branches(%f: f32, %odd: i1, %even: i1) -> !B {
  %0 = tt.splat %f : f32 -> !A
  %1 = scf.if %odd -> !A { %e = math.exp %0 : !A scf.yield %e : !A } else { scf.yield %0 : !A }
  %2 = scf.if %even -> !A { %e = math.exp %1 : !A scf.yield %e : !A } else { scf.yield %1 : !A }
  %3 = scf.if %odd -> !A { %e = math.exp %2 : !A scf.yield %e : !A } else { scf.yield %2 : !A }
  %4 = scf.if %even -> !A { %e = math.exp %3 : !A scf.yield %e : !A } else { scf.yield %3 : !A }
  %5 = scf.if %odd -> !A { %e = math.exp %4 : !A scf.yield %e : !A } else { scf.yield %4 : !A }
  %6 = scf.if %even -> !A { %e = math.exp %5 : !A scf.yield %e : !A } else { scf.yield %5 : !A }
  %7 = scf.if %odd -> !A { %e = math.exp %6 : !A scf.yield %e : !A } else { scf.yield %6 : !A }
  %8 = scf.if %even -> !A { %e = math.exp %7 : !A scf.yield %e : !A } else { scf.yield %7 : !A }
  %9 = scf.if %odd -> !A { %e = math.exp %8 : !A scf.yield %e : !A } else { scf.yield %8 : !A }
  %10 = scf.if %even -> !A { %e = math.exp %9 : !A scf.yield %e : !A } else { scf.yield %9 : !A }
  %11 = scf.if %odd -> !A { %e = math.exp %10 : !A scf.yield %e : !A } else { scf.yield %10 : !A }
  %12 = scf.if %even -> !A { %e = math.exp %11 : !A scf.yield %e : !A } else { scf.yield %11 : !A }
  %b = ttg.convert_layout %12 : !A -> !B
  tt.return %b : !B
}

}
