// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions -mlir-print-debuginfo | filecheck %s
// RUN: xdsl-opt %s --print-debuginfo -p tritongpu-remove-layout-conversions -t triton | filecheck %s

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Both copies of the exp stand for the same line.
// CHECK: math.exp {{.*}} loc(#[[EXP:loc[0-9]*]])
// CHECK: math.exp {{.*}} loc(#[[EXP]])
tt.func @recomputed(%f: f32) -> (!A, !B) {
  %s = tt.splat %f : f32 -> !A loc("kernel.py":1:5)
  %e = math.exp %s : !A loc("kernel.py":2:5)
  %b = ttg.convert_layout %e : !A -> !B loc("kernel.py":3:5)
  tt.return %e, %b : !A, !B
}

// A constant that moves up within its block keeps its line.
// CHECK: arith.constant 7 : i32 loc(#[[SEVEN:loc[0-9]*]])
// CHECK-NEXT: arith.muli
tt.func @constant(%n: i32) -> i32 {
  %square = arith.muli %n, %n : i32
  %seven = arith.constant 7 : i32 loc("kernel.py":9:5)
  %sum = arith.addi %square, %seven : i32
  tt.return %sum : i32
}

}

// CHECK: #[[EXP]] = loc("kernel.py":2:5)
// CHECK: #[[SEVEN]] = loc("kernel.py":9:5)
