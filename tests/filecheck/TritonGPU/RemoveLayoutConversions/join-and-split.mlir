// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Layouts pass through the ops that make and part pairs, as long as each pair lies in one thread.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#pairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#widepairs = #ttg.blocked<{sizePerThread = [4, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
#mixedpairs = #ttg.linear<{register = [[1, 0], [0, 1], [256, 0]], lane = [[8, 0], [4, 0], [2, 0], [16, 0], [32, 0]], warp = [[64, 0], [128, 0]], block = []}>
#turnedpairs = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!Pairs = tensor<512x2xf32, #pairs>
!WidePairs = tensor<512x2xf32, #widepairs>
!WideHalf = tensor<512xf32, #ttg.slice<{dim = 1, parent = #widepairs}>>
!OfPairs = tensor<512xf32, #ttg.slice<{dim = 1, parent = #turnedpairs}>>
!TurnedPairs = tensor<512x2xf32, #turnedpairs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @join_forward
// CHECK-LABEL: @conversion_sinks_below_a_join
// CHECK-NEXT: tt.join %arg0, %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @conversion_sinks_below_a_join(%x: !B) -> !Pairs {
  %a = ttg.convert_layout %x : !B -> !A
  %both = tt.join %a, %a : !A -> !Pairs
  tt.return %both : !Pairs
}

// CHECK-LABEL: @join_backward
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @join_backward(%f: f32, %g: f32) -> !WidePairs {
  %left = tt.splat %f : f32 -> !A
  %right = tt.splat %g : f32 -> !A
  %both = tt.join %left, %right : !A -> !Pairs
  %wide = ttg.convert_layout %both : !Pairs -> !WidePairs
  tt.return %wide : !WidePairs
}

// The two layouts of the pairs differ only in their order, so the same operands give either.
// Mirrors: TritonGPU/combine.mlir @join_backward_blocked
// CHECK-LABEL: @join_gives_either_order
// CHECK-NEXT: %[[BOTH:.*]] = tt.join %arg0, %arg1
// CHECK-NEXT: tt.return %[[BOTH]]
tt.func @join_gives_either_order(%x: !A, %y: !A) -> !TurnedPairs {
  %both = tt.join %x, %y : !A -> !Pairs
  %turned = ttg.convert_layout %both : !Pairs -> !TurnedPairs
  tt.return %turned : !TurnedPairs
}

// The operands are slices of the wanted layout.
// Mirrors: TritonGPU/combine.mlir @join_backward_slice
// CHECK-LABEL: @join_of_slices
// CHECK-NEXT: %[[BOTH:.*]] = tt.join %arg0, %arg1
// CHECK-NEXT: tt.return %[[BOTH]]
tt.func @join_of_slices(%x: !OfPairs, %y: !OfPairs) -> !TurnedPairs {
  %both = tt.join %x, %y : !OfPairs -> !Pairs
  %turned = ttg.convert_layout %both : !Pairs -> !TurnedPairs
  tt.return %turned : !TurnedPairs
}

// Mirrors: TritonGPU/combine.mlir @split_propagation
// CHECK-LABEL: @split_forward
// CHECK-NEXT: tt.split %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @split_forward(%x: !WidePairs) -> !A {
  %pairs = ttg.convert_layout %x : !WidePairs -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  tt.return %left : !A
}

// Mirrors: TritonGPU/combine.mlir @split_propagation_linear
// CHECK-LABEL: @split_of_a_linear_layout
// CHECK-NEXT: tt.split %arg0 {{.*}} -> tensor<512xf32, #linear
// CHECK-NEXT: ttg.convert_layout
tt.func @split_of_a_linear_layout(%x: tensor<512x2xf32, #mixedpairs>) -> !A {
  %pairs = ttg.convert_layout %x : tensor<512x2xf32, #mixedpairs> -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  tt.return %right : !A
}

// Each pair of the first argument lies in two lanes, so no thread can split it.
// CHECK-LABEL: @split_refuses_pairs_across_lanes
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: tt.split
// CHECK-NEXT: tt.split %arg1
tt.func @split_refuses_pairs_across_lanes(%x: tensor<512x2xf32, #lanepairs>, %y: !WidePairs) -> (!A, !A) {
  %kept = ttg.convert_layout %x : tensor<512x2xf32, #lanepairs> -> !Pairs
  %x0, %x1 = tt.split %kept : !Pairs -> !A
  %sunk = ttg.convert_layout %y : !WidePairs -> !Pairs
  %y0, %y1 = tt.split %sunk : !Pairs -> !A
  tt.return %x0, %y0 : !A, !A
}

// Mirrors: TritonGPU/combine.mlir @split_slice_backward_propagation
// CHECK-LABEL: @split_backward_into_a_slice
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @split_backward_into_a_slice(%f: f32) -> !WideHalf {
  %pairs = tt.splat %f : f32 -> !Pairs
  %left, %right = tt.split %pairs : !Pairs -> !A
  %slice = ttg.convert_layout %left : !A -> !WideHalf
  tt.return %slice : !WideHalf
}

}
