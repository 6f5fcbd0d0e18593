// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A value that has the wanted layout stays out of the slice, but its layout is recorded.

#want = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#turned = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
!Want = tensor<32x32xf32, #want>
!Turned = tensor<32x32xf32, #turned>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// For the sum to be in #want, the reshape needs %x as it is, while the transposition needs it in
// #turned. Recomputing %x for one would hand the other the wrong layout.
// CHECK-LABEL: @two_paths
// CHECK: %[[X:.*]] = math.exp
// CHECK-NOT: math.exp
// CHECK: arith.addf
// CHECK-NEXT: ttg.convert_layout
tt.func @two_paths(%f: f32) -> !Want {
  %s = tt.splat %f : f32 -> !Want
  %x = math.exp %s : !Want
  %shuffled = tt.reshape %x allow_reorder : !Want -> !Turned
  %transposed = tt.trans %x {order = array<i32: 1, 0>} : !Want -> !Turned
  %sum = arith.addf %shuffled, %transposed : !Turned
  %c = ttg.convert_layout %sum : !Turned -> !Want
  tt.return %c : !Want
}

// With one path there is no conflict.
// CHECK-LABEL: @one_path
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @one_path(%f: f32) -> !Want {
  %s = tt.splat %f : f32 -> !Want
  %x = math.exp %s : !Want
  %transposed = tt.trans %x {order = array<i32: 1, 0>} : !Want -> !Turned
  %sum = arith.addf %transposed, %transposed : !Turned
  %c = ttg.convert_layout %sum : !Turned -> !Want
  tt.return %c : !Want
}

}
