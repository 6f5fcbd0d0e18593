// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s
// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!Unknown = tensor<512xf32, "other">

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @to_an_unknown_encoding
// CHECK: math.exp
// CHECK-NEXT: ttg.convert_layout {{.*}} -> tensor<512xf32, "other">
tt.func @to_an_unknown_encoding(%f: f32) -> !Unknown {
  %s = tt.splat %f : f32 -> !A
  %e = math.exp %s : !A
  %u = ttg.convert_layout %e : !A -> !Unknown
  tt.return %u : !Unknown
}

// CHECK-LABEL: @from_an_unknown_encoding
// CHECK: math.log %arg0 : tensor<512xf32, "other">
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: math.exp
tt.func @from_an_unknown_encoding(%x: !Unknown) -> !B {
  %l = math.log %x : !Unknown
  %a = ttg.convert_layout %l : !Unknown -> !A
  %e = math.exp %a : !A
  %b = ttg.convert_layout %e : !A -> !B
  tt.return %b : !B
}

}
