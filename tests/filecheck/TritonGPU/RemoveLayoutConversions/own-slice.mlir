// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s
// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s

#a = #ttg.blocked<{sizePerThread = [2, 1], threadsPerWarp = [8, 4], warpsPerCTA = [1, 4], order = [1, 0]}>
#turned = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [0, 1]}>
!A = tensor<16x16xf32, #a>
!Turned = tensor<16x16xf32, #turned>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Recomputing the transposed iter-arg would copy the conversion too, and so on for ever, as Triton
// does. The transposed initial value does not depend on its conversion, and is recomputed.
// CHECK-LABEL: @times_its_transpose
// CHECK-NOT: ttg.convert_layout
// CHECK: scf.for
// CHECK-NEXT: tt.trans
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: scf.yield
tt.func @times_its_transpose(%f: f32, %lo: i32, %hi: i32) -> (!A, !A) {
  %init = tt.splat %f : f32 -> !A
  %once = tt.trans %init {order = array<i32: 1, 0>} : !A -> !Turned
  %removed = ttg.convert_layout %once : !Turned -> !A
  %r = scf.for %i = %lo to %hi step %hi iter_args(%x = %init) -> !A : i32 {
    %t = tt.trans %x {order = array<i32: 1, 0>} : !A -> !Turned
    %kept = ttg.convert_layout %t : !Turned -> !A
    %next = arith.mulf %x, %kept : !A
    scf.yield %next : !A
  }
  tt.return %r, %removed : !A, !A
}

}
