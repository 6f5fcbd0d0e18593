// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A scan takes blocked layouts only.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!Rows = tensor<32x32xf32, #rows>
!Wide = tensor<32x32xf32, #wide>
!Acc = tensor<32x32xf32, #tc>
!Sliced = tensor<512xf32, #ttg.slice<{dim = 0, parent = #wide}>>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @scan_propagation
// CHECK-LABEL: @scan_refuses_a_slice
// CHECK-NEXT: %[[A:.*]] = ttg.convert_layout %arg0
// CHECK-NEXT: %[[SUMS:.*]] = "tt.scan"(%[[A]])
// CHECK: ttg.convert_layout %[[SUMS]]
// CHECK-NEXT: "tt.scan"(%arg1)
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @scan_refuses_a_slice(%x: !Sliced, %y: !B) -> (!Sliced, !B) {
  %kept = ttg.convert_layout %x : !Sliced -> !A
  %xs = "tt.scan"(%kept) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.scan.return %m : f32
  }) : (!A) -> !A
  %first = ttg.convert_layout %xs : !A -> !Sliced
  %removed = ttg.convert_layout %y : !B -> !A
  %ys = "tt.scan"(%removed) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.scan.return %m : f32
  }) : (!A) -> !A
  %second = ttg.convert_layout %ys : !A -> !B
  tt.return %first, %second : !Sliced, !B
}

// CHECK-LABEL: @scan_refuses_mma
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NEXT: "tt.scan"
// CHECK: "tt.scan"(%arg1)
tt.func @scan_refuses_mma(%x: !Acc, %y: !Wide) -> (!Rows, !Rows) {
  %kept = ttg.convert_layout %x : !Acc -> !Rows
  %xs = "tt.scan"(%kept) <{axis = 1 : i32, reverse = false}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.scan.return %m : f32
  }) : (!Rows) -> !Rows
  %sunk = ttg.convert_layout %y : !Wide -> !Rows
  %ys = "tt.scan"(%sunk) <{axis = 1 : i32, reverse = false}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.addf %u, %w : f32
    tt.scan.return %m : f32
  }) : (!Rows) -> !Rows
  tt.return %xs, %ys : !Rows, !Rows
}

}
