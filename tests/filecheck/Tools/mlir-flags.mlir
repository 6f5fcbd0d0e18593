// RUN: tritonx-opt %s -canonicalize -mlir-print-local-scope | filecheck %s --check-prefix=NORMAL
// RUN: tritonx-opt %s -canonicalize='region-simplify=disabled top-down=false max-iterations=-1' | filecheck %s --check-prefix=DISABLED
// RUN: tritonx-opt %s -canonicalize=region-simplify=aggressive | filecheck %s --check-prefix=AGGRESSIVE
// RUN: echo 'arith.nope' | tritonx-opt -verify-diagnostics=only-expected 2>&1 | filecheck %s --check-prefix=OTHER

// OTHER: error: unknown op 'arith.nope'

// NORMAL-NOT: #blocked
// NORMAL: tensor<32xf32, #ttg.blocked<{sizePerThread = [1],
// DISABLED: tensor<32xf32, #blocked>
#row = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
module attributes {"ttg.num-warps" = 1 : i32} {
  tt.func private @takes_a_row(tensor<32xf32, #row>)

  // The blocks are equal, and nothing uses their arguments.
  // NORMAL: cf.cond_br %arg0, ^bb1, ^bb2
  // DISABLED: cf.cond_br %arg0, ^bb1(%arg1 : i32), ^bb2(%arg1 : i32)
  // AGGRESSIVE-NOT: cf.cond_br
  tt.func @twins(%c: i1, %a: i32, %p: !tt.ptr<i32>) {
    cf.cond_br %c, ^left(%a : i32), ^right(%a : i32)
  ^left(%x: i32):
    tt.store %p, %a : !tt.ptr<i32>
    tt.return
  ^right(%y: i32):
    tt.store %p, %a : !tt.ptr<i32>
    tt.return
  }
}
