// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions -canonicalize | filecheck %s --check-prefix=NEW
// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions=older-triton=true -canonicalize=older-triton=true | filecheck %s --check-prefix=OLD

// Nothing here shows which Triton wrote it, so only the option can keep the output readable by 3.6.

#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 4], order = [1, 0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [1, 32], warpsPerCTA = [1, 4], order = [1, 0]}>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "cuda:80"} {

// NEW-LABEL: @broadcast
// NEW-NOT: ttg.convert_layout
// NEW: tt.broadcast %arg0
// OLD-LABEL: @broadcast
// OLD-NEXT: %[[X:.*]] = ttg.convert_layout %arg0 : {{.*}} -> tensor<4x1xf32, [[LAYOUT:#[a-z0-9]+]]>
// OLD-NEXT: tt.broadcast %[[X]] : {{.*}} -> tensor<4x512xf32, [[LAYOUT]]>
tt.func @broadcast(%x: tensor<4x1xf32, #rows>) -> tensor<4x512xf32, #wide> {
  %all = tt.broadcast %x : tensor<4x1xf32, #rows> -> tensor<4x512xf32, #rows>
  %wide = ttg.convert_layout %all : tensor<4x512xf32, #rows> -> tensor<4x512xf32, #wide>
  tt.return %wide : tensor<4x512xf32, #wide>
}

// NEW-LABEL: @division
// NEW: tt.approx_divf
// OLD-LABEL: @division
// OLD-NOT: tt.approx_divf
// OLD: arith.divf
tt.func @division(%x: f32) -> f32 {
  %three = arith.constant 3.0 : f32
  %third = arith.divf %x, %three : f32
  tt.return %third : f32
}

}
