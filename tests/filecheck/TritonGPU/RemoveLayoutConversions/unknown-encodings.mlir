// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s
// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s

// Nothing is computed in an encoding that tritonx does not know, unless it already was.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!Unknown = tensor<512xf32, "other">

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @to_an_unknown_encoding
// CHECK: math.exp
// CHECK-NEXT: ttg.convert_layout {{.*}} -> tensor<512xf32, "other">
// CHECK-NEXT: math.log
// CHECK-NEXT: tt.return
tt.func @to_an_unknown_encoding(%f: f32, %g: f32) -> (!Unknown, !B) {
  %x = tt.splat %f : f32 -> !A
  %y = tt.splat %g : f32 -> !A
  %e = math.exp %x : !A
  %kept = ttg.convert_layout %e : !A -> !Unknown
  %l = math.log %y : !A
  %removed = ttg.convert_layout %l : !A -> !B
  tt.return %kept, %removed : !Unknown, !B
}

// CHECK-LABEL: @from_an_unknown_encoding
// CHECK: math.log %arg0 : tensor<512xf32, "other">
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: math.exp
// CHECK: math.sin %arg1
// CHECK-NEXT: tt.return
tt.func @from_an_unknown_encoding(%x: !Unknown, %y: !B) -> (!B, !B) {
  %l = math.log %x : !Unknown
  %kept = ttg.convert_layout %l : !Unknown -> !A
  %e = math.exp %kept : !A
  %first = ttg.convert_layout %e : !A -> !B
  %removed = ttg.convert_layout %y : !B -> !A
  %s = math.sin %removed : !A
  %second = ttg.convert_layout %s : !A -> !B
  tt.return %first, %second : !B, !B
}

}
