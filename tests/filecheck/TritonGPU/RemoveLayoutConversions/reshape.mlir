// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Layouts pass through reshapes and transpositions, unless a reshape's layout is marked efficient.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#plain = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#fma = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
!IntA = tensor<512xi32, #a>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!Wide = tensor<32x32xf32, #wide>
!HalfRows = tensor<32x32xf16, #rows>
!Lhs = tensor<32x32xf16, #lhs>
!Flat = tensor<1024xf32, #a>
!FlatB = tensor<1024xf32, #b>
!Buffer = !ttg.memdesc<32x32xf32, #plain, #ttg.shared_memory>
!Tall = tensor<1024x1xf32, #cols>
!TallSlice = tensor<1024xf32, #ttg.slice<{dim = 1, parent = #cols}>>
!TallRhs = tensor<1024x1xf32, #ttg.dot_op<{opIdx = 1, parent = #fma}>>
!IntHalfRows = tensor<16x32xi32, #rows>
!IntHalfWide = tensor<16x32xi32, #wide>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @reshape_propagate
// CHECK-LABEL: @reshape_forward
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @reshape_forward(%x: !Wide) -> !FlatB {
  %rows = ttg.convert_layout %x : !Wide -> !Rows
  %flat = tt.reshape %rows : !Rows -> !Flat
  %b = ttg.convert_layout %flat : !Flat -> !FlatB
  tt.return %b : !FlatB
}

// Mirrors: TritonGPU/combine.mlir @reshape_sink_convert
// CHECK-LABEL: @conversion_sinks_below_a_reshape
// CHECK-NEXT: tt.reshape %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @conversion_sinks_below_a_reshape(%x: !Cols) -> !Flat {
  %rows = ttg.convert_layout %x : !Cols -> !Rows
  %flat = tt.reshape %rows : !Rows -> !Flat
  tt.return %flat : !Flat
}

// Mirrors: TritonGPU/combine.mlir @efficient_reshape_no_forward_propagate
// CHECK-LABEL: @efficient_reshape_takes_no_layout
// CHECK-NEXT: %[[ROWS:.*]] = ttg.convert_layout %arg0
// CHECK-NEXT: tt.reshape %[[ROWS]] efficient_layout
// CHECK-NEXT: tt.reshape %arg1
tt.func @efficient_reshape_takes_no_layout(%x: !Cols, %y: !Cols) -> (!Flat, !Flat) {
  %kept = ttg.convert_layout %x : !Cols -> !Rows
  %efficient = tt.reshape %kept efficient_layout : !Rows -> !Flat
  %sunk = ttg.convert_layout %y : !Cols -> !Rows
  %plain = tt.reshape %sunk : !Rows -> !Flat
  tt.return %efficient, %plain : !Flat, !Flat
}

// Mirrors: TritonGPU/combine.mlir @permuting_reshape_propagate
// CHECK-LABEL: @efficient_reshape_hands_its_layout_on
// CHECK-NEXT: tt.reshape
// CHECK-NEXT: arith.negf
// CHECK-NEXT: ttg.convert_layout
tt.func @efficient_reshape_hands_its_layout_on(%x: !Rows) -> !FlatB {
  %flat = tt.reshape %x allow_reorder efficient_layout : !Rows -> !Flat
  %b = ttg.convert_layout %flat : !Flat -> !FlatB
  %negated = arith.negf %b : !FlatB
  tt.return %negated : !FlatB
}

// Mirrors: TritonGPU/combine.mlir @permuting_reshape_backward_remat
// Mirrors: TritonGPU/combine.mlir @permuting_reshape_no_backward_remat_efficient_layout
// CHECK-LABEL: @reordering_reshape_is_recomputed_unless_efficient
// CHECK: tt.reshape {{.*}} efficient_layout
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @reordering_reshape_is_recomputed_unless_efficient() -> (!IntHalfWide, !IntHalfWide) {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %efficient = tt.reshape %range allow_reorder efficient_layout : !IntA -> !IntHalfRows
  %kept = ttg.convert_layout %efficient : !IntHalfRows -> !IntHalfWide
  %plain = tt.reshape %range allow_reorder : !IntA -> !IntHalfRows
  %squares = arith.muli %plain, %plain : !IntHalfRows
  %removed = ttg.convert_layout %squares : !IntHalfRows -> !IntHalfWide
  tt.return %kept, %removed : !IntHalfWide, !IntHalfWide
}

// CHECK-LABEL: @reshape_of_a_dot_operand
// CHECK-NEXT: tt.reshape %arg0 {{.*}}#linear
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @reshape_of_a_dot_operand(%x: !Lhs) -> tensor<1024xf16, #a> {
  %rows = ttg.convert_layout %x : !Lhs -> !HalfRows
  %flat = tt.reshape %rows : !HalfRows -> tensor<1024xf16, #a>
  tt.return %flat : tensor<1024xf16, #a>
}

// The reshape is not asked for a slice of a dot operand, so that conversion stays. One to a blocked
// layout moves up to the flat tensor.
// Mirrors: TritonGPU/combine.mlir @reshape_slice_dot_enc
// CHECK-LABEL: @reshape_into_a_dot_operand
// CHECK-COUNT-2: tt.expand_dims
// CHECK-NEXT: ttg.convert_layout {{.*}}opIdx = 1
// CHECK-NEXT: tt.return
tt.func @reshape_into_a_dot_operand(%x: !Rows) -> (!TallRhs, tensor<1024x1xf32, #fma>) {
  %flat = tt.reshape %x : !Rows -> !Flat
  %slice = ttg.convert_layout %flat : !Flat -> !TallSlice
  %column = tt.expand_dims %slice {axis = 1 : i32} : !TallSlice -> !Tall
  %kept = ttg.convert_layout %column : !Tall -> !TallRhs
  %hoisted = ttg.convert_layout %column : !Tall -> tensor<1024x1xf32, #fma>
  tt.return %kept, %hoisted : !TallRhs, tensor<1024x1xf32, #fma>
}

// Mirrors: TritonGPU/combine.mlir @trans_propagate
// CHECK-LABEL: @conversion_sinks_below_a_transposition
// CHECK-NEXT: tt.trans %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @conversion_sinks_below_a_transposition(%x: !Wide) -> !Cols {
  %rows = ttg.convert_layout %x : !Wide -> !Rows
  %turned = tt.trans %rows {order = array<i32: 1, 0>} : !Rows -> !Cols
  tt.return %turned : !Cols
}

// Mirrors: TritonGPU/combine.mlir @lift_convert_to_local_load
// CHECK-LABEL: @transposed_read_of_shared_memory
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @transposed_read_of_shared_memory(%buffer: !Buffer) -> !Wide {
  %x = ttg.local_load %buffer : !Buffer -> !Rows
  %turned = tt.trans %x {order = array<i32: 1, 0>} : !Rows -> !Cols
  %wide = ttg.convert_layout %turned : !Cols -> !Wide
  tt.return %wide : !Wide
}

}
