// RUN: tritonx-opt %s -canonicalize | filecheck %s

// A conversion stays where it takes a layout to tell whether it may go.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @before_reshape
  // CHECK-NEXT: ttg.convert_layout
  // CHECK-NEXT: tt.reshape
  tt.func @before_reshape(%x: tensor<128xf32, "other">) -> tensor<128xf32, #a> {
    %0 = ttg.convert_layout %x : tensor<128xf32, "other"> -> tensor<128xf32, #a>
    %1 = tt.reshape %0 allow_reorder : tensor<128xf32, #a> -> tensor<128xf32, #a>
    tt.return %1 : tensor<128xf32, #a>
  }

  // CHECK-LABEL: @after_cat
  // CHECK-NEXT: tt.cat
  // CHECK-NEXT: ttg.convert_layout
  tt.func @after_cat(%x: tensor<128xf32, #a>) -> tensor<256xf32, "other"> {
    %0 = tt.cat %x, %x : tensor<128xf32, #a> -> tensor<256xf32, #a>
    %1 = ttg.convert_layout %0 : tensor<256xf32, #a> -> tensor<256xf32, "other">
    tt.return %1 : tensor<256xf32, "other">
  }
}
