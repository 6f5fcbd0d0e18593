// RUN: tritonx-opt %s -canonicalize | filecheck %s

// A conversion stays where it takes a layout to tell whether it may go. With a known one, it goes.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<256xf32, #a>
!B = tensor<256xf32, #b>
!Unknown = tensor<256xf32, "other">

module attributes {"ttg.num-warps" = 4 : i32} {
  // CHECK-LABEL: @before_reshape
  // CHECK-NEXT: ttg.convert_layout %arg0
  // CHECK-NEXT: tt.reshape
  // CHECK-NEXT: tt.reshape %arg1
  tt.func @before_reshape(%x: !Unknown, %y: !B) -> (!A, !A) {
    %kept = ttg.convert_layout %x : !Unknown -> !A
    %0 = tt.reshape %kept allow_reorder : !A -> !A
    %removed = ttg.convert_layout %y : !B -> !A
    %1 = tt.reshape %removed allow_reorder : !A -> !A
    tt.return %0, %1 : !A, !A
  }

  // CHECK-LABEL: @after_cat
  // CHECK-NEXT: tt.cat
  // CHECK-NEXT: ttg.convert_layout
  // CHECK-NEXT: tt.cat
  // CHECK-NEXT: tt.return
  tt.func @after_cat(%x: tensor<128xf32, #a>) -> (!Unknown, !B) {
    %0 = tt.cat %x, %x : tensor<128xf32, #a> -> !A
    %kept = ttg.convert_layout %0 : !A -> !Unknown
    %1 = tt.cat %x, %x : tensor<128xf32, #a> -> !A
    %removed = ttg.convert_layout %1 : !A -> !B
    tt.return %kept, %removed : !Unknown, !B
  }
}
