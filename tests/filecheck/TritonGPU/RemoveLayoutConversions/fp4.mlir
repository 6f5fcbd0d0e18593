// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s
// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions -tritongpu-remove-layout-conversions | filecheck %s

// Layouts pass through the unpacking of two 4-bit floats from each byte. A second run of the pass
// leaves the conversions where the first has put them.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#c = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#tc = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
#lhs = #ttg.dot_op<{opIdx = 0, parent = #tc, kWidth = 2}>
#rhs = #ttg.dot_op<{opIdx = 1, parent = #tc, kWidth = 2}>
#twos = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
#apart = #ttg.linear<{register = [[4], [1], [2]], lane = [[8], [16], [32], [64], [128]], warp = [[256], [512]], block = []}>
#together = #ttg.linear<{register = [[1], [4], [2]], lane = [[8], [16], [32], [64], [128]], warp = [[256], [512]], block = []}>
#groups = #ttg.blocked<{sizePerThread = [1, 1, 4], threadsPerWarp = [4, 2, 4], warpsPerCTA = [4, 1, 1], order = [2, 1, 0]}>
!HalfWide = tensor<32x32xf16, #wide>
!Bytes = tensor<32x32xi8, #wide>
!Acc = tensor<32x32xf32, #tc>
!Lhs = tensor<32x32xf16, #lhs>
!Rhs = tensor<32x32xf16, #rhs>
!BoolWide = tensor<32x32xi1, #wide>
!Packed = tensor<512xi8, #a>
!Unpacked = tensor<1024xf16, #c>
!PerGroup = tensor<32x2xi8, #ttg.slice<{dim = 2, parent = #groups}>>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @fp4_keep_convert
// CHECK-LABEL: @fp4_backward
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @fp4_backward(%byte: i8) -> tensor<1024xf16, #together> {
  %packed = tt.splat %byte : i8 -> !Packed
  %halves = ttg.fp4_to_fp %packed {axis = 0 : i32} : !Packed -> !Unpacked
  %linear = ttg.convert_layout %halves : !Unpacked -> tensor<1024xf16, #together>
  tt.return %linear : tensor<1024xf16, #together>
}

// The two values of a byte go to neighbouring registers. No layout of the bytes gives #apart, which
// has other registers between them, or #a, which has them in two threads. One gives #b.
// Mirrors: TritonGPU/combine.mlir @fp4_no_backward_inference
// CHECK-LABEL: @fp4_keeps_a_byte_together
// CHECK-COUNT-2: ttg.fp4_to_fp
// CHECK-COUNT-2: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @fp4_keeps_a_byte_together(%byte: i8) -> (tensor<1024xf16, #apart>, tensor<1024xf16, #a>, tensor<1024xf16, #b>) {
  %packed = tt.splat %byte : i8 -> !Packed
  %halves = ttg.fp4_to_fp %packed {axis = 0 : i32} : !Packed -> !Unpacked
  %apart = ttg.convert_layout %halves : !Unpacked -> tensor<1024xf16, #apart>
  %a = ttg.convert_layout %halves : !Unpacked -> tensor<1024xf16, #a>
  %b = ttg.convert_layout %halves : !Unpacked -> tensor<1024xf16, #b>
  tt.return %apart, %a, %b : tensor<1024xf16, #apart>, tensor<1024xf16, #a>, tensor<1024xf16, #b>
}

// A scaled dot that was decomposed: packed values, a scale for each group of 16 that may stand for
// NaN, and a second operand of 8-bit floats. Each of the three is converted right after its load.
// Mirrors: TritonGPU/combine.mlir @remove_layout_dot_scaled @remove_layout_is_idempotent
// CHECK-LABEL: @decomposed_scaled_dot
// CHECK: tt.load %arg0
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.load %arg1
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.load %arg2
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @decomposed_scaled_dot(%p: tensor<32x16x!tt.ptr<i8>, #twos>, %s: tensor<32x2x!tt.ptr<i8>, #lanepairs>,
                               %q: tensor<32x32x!tt.ptr<f8E5M2>, #wide>, %c: !Acc) -> !Acc {
  %nans = arith.constant dense<0x7E00> : !HalfWide
  %reserved = arith.constant dense<-1> : tensor<32x32xi8, #wide>
  %packed = tt.load %p : tensor<32x16x!tt.ptr<i8>, #twos>
  %scale = tt.load %s : tensor<32x2x!tt.ptr<i8>, #lanepairs>
  %slice = ttg.convert_layout %scale : tensor<32x2xi8, #lanepairs> -> !PerGroup
  %small = tt.load %q : tensor<32x32x!tt.ptr<f8E5M2>, #wide>
  %values = ttg.fp4_to_fp %packed {axis = 1 : i32} : tensor<32x16xi8, #twos> -> !HalfWide
  %one = tt.expand_dims %slice {axis = 2 : i32} : !PerGroup -> tensor<32x2x1xi8, #groups>
  %each = tt.broadcast %one : tensor<32x2x1xi8, #groups> -> tensor<32x2x16xi8, #groups>
  %scales = tt.reshape %each : tensor<32x2x16xi8, #groups> -> !Bytes
  %factors = arith.uitofp %scales : !Bytes to !HalfWide
  %scaled = arith.mulf %values, %factors : !HalfWide
  %invalid = arith.cmpi eq, %scales, %reserved : !Bytes
  %left = arith.select %invalid, %nans, %scaled : !BoolWide, !HalfWide
  %right = tt.fp_to_fp %small : tensor<32x32xf8E5M2, #wide> -> !HalfWide
  %l = ttg.convert_layout %left : !HalfWide -> !Lhs
  %r = ttg.convert_layout %right : !HalfWide -> !Rhs
  %d = tt.dot %l, %r, %c : !Lhs * !Rhs -> !Acc
  tt.return %d : !Acc
}

}
