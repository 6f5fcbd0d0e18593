// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s

// The conversion feeds its own source through the loop, so it is part of the slice that replaces it.

#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1], order = [1, 0]}>
#columns = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [1, 4], order = [0, 1]}>
!Rows = tensor<16x16xi32, #rows>
!Columns = tensor<16x16xi32, #columns>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32} {

// CHECK-LABEL: @symmetrize
// CHECK: scf.for
// CHECK: tt.trans
// CHECK: arith.minsi
// CHECK: tt.return
tt.func @symmetrize(%n: i32) -> !Rows {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %start = tt.splat %n : i32 -> !Rows
  %result = scf.for %i = %zero to %n step %one iter_args(%x = %start) -> !Rows : i32 {
    %flipped = tt.trans %x {order = array<i32: 1, 0>} : !Rows -> !Columns
    %converted = ttg.convert_layout %flipped : !Columns -> !Rows
    %least = arith.minsi %converted, %x : !Rows
    scf.yield %least : !Rows
  }
  tt.return %result : !Rows
}

}
