// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A gather has the layout of its indices, which may change unless it is marked efficient.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Wide = tensor<32x32xf32, #wide>
!IntRows = tensor<32x32xi32, #rows>
!IntWide = tensor<32x32xi32, #wide>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @forward_propagate_layout_gather
// CHECK-LABEL: @gather_follows_its_indices
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @gather_follows_its_indices(%table: !Cols, %at: !IntWide) -> !Wide {
  %rows = ttg.convert_layout %at : !IntWide -> !IntRows
  %found = tt.gather %table[%rows] {axis = 0 : i32} : (!Cols, !IntRows) -> !Rows
  %wide = ttg.convert_layout %found : !Rows -> !Wide
  tt.return %wide : !Wide
}

// Mirrors: TritonGPU/combine.mlir @forward_only_propagation
// CHECK-LABEL: @gather_forward_only
// CHECK-NEXT: tt.gather %arg0[%arg1]
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @gather_forward_only(%table: !Cols, %at: !IntWide) -> !Cols {
  %rows = ttg.convert_layout %at : !IntWide -> !IntRows
  %found = tt.gather %table[%rows] {axis = 0 : i32} : (!Cols, !IntRows) -> !Rows
  %cols = ttg.convert_layout %found : !Rows -> !Cols
  tt.return %cols : !Cols
}

// Only the indices change their layout, so the table may be an argument.
// Mirrors: TritonGPU/combine.mlir @backward_remat_gather_layout
// CHECK-LABEL: @gather_backward
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @gather_backward(%table: !A) -> !B {
  %at = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %found = tt.gather %table[%at] {axis = 0 : i32} : (!A, !IntA) -> !A
  %b = ttg.convert_layout %found : !A -> !B
  tt.return %b : !B
}

// Mirrors: TritonGPU/combine.mlir @do_not_propagate
// CHECK-LABEL: @efficient_gather_takes_no_layout
// CHECK-NEXT: ttg.convert_layout %arg1
// CHECK-NEXT: tt.gather {{.*}}efficient_layout
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.gather %arg0[%arg1]
// CHECK-NEXT: tt.return
tt.func @efficient_gather_takes_no_layout(%table: !Rows, %at: !IntWide) -> (!Wide, !Wide) {
  %rows = ttg.convert_layout %at : !IntWide -> !IntRows
  %efficient = tt.gather %table[%rows] {axis = 1 : i32, efficient_layout} : (!Rows, !IntRows) -> !Rows
  %kept = ttg.convert_layout %efficient : !Rows -> !Wide
  %plain = tt.gather %table[%rows] {axis = 1 : i32} : (!Rows, !IntRows) -> !Rows
  %removed = ttg.convert_layout %plain : !Rows -> !Wide
  tt.return %kept, %removed : !Wide, !Wide
}

// Mirrors: TritonGPU/combine.mlir @do_not_remat
// CHECK-LABEL: @efficient_gather_is_not_recomputed
// CHECK: tt.gather {{.*}}efficient_layout
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.gather
// CHECK-NEXT: tt.return
tt.func @efficient_gather_is_not_recomputed(%table: !Rows, %i: i32) -> (!Wide, !Wide) {
  %at = tt.splat %i : i32 -> !IntRows
  %efficient = tt.gather %table[%at] {axis = 1 : i32, efficient_layout} : (!Rows, !IntRows) -> !Rows
  %kept = ttg.convert_layout %efficient : !Rows -> !Wide
  %plain = tt.gather %table[%at] {axis = 1 : i32} : (!Rows, !IntRows) -> !Rows
  %removed = ttg.convert_layout %plain : !Rows -> !Wide
  tt.return %kept, %removed : !Wide, !Wide
}

}
