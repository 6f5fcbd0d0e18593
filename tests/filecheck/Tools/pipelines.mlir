// RUN: tritonx-opt %s -cse | filecheck %s --check-prefixes=OUTER-ONCE,INNER-ONCE
// RUN: tritonx-opt - --pass-pipeline 'builtin.module(tt.func(cse))' < %s | filecheck %s --check-prefixes=OUTER-ONCE,INNER-TWICE
// RUN: tritonx-opt %s -pass-pipeline='builtin.module(builtin.module(cse))' | filecheck %s --check-prefixes=OUTER-TWICE,INNER-ONCE
// RUN: tritonx-opt %s -cse -symbol-dce -mlir-print-ir-after-all -mlir-timing 2>&1 >/dev/null | filecheck %s --check-prefix=LOG

// LOG:      IR Dump After cse
// LOG-NEXT: module {
// LOG:      IR Dump After symbol-dce
// LOG:      Execution time report
// LOG-NEXT: parse and verify
// LOG-NEXT: cse
// LOG:      100.0% total

// OUTER-ONCE:  tt.return %c1_i32, %c1_i32 :
// OUTER-TWICE: tt.return %c1_i32, %c1_i32_0 :
tt.func @outer() -> (i32, i32) {
  %0 = arith.constant 1 : i32
  %1 = arith.constant 1 : i32
  tt.return %0, %1 : i32, i32
}

module {
  // INNER-ONCE:  tt.return %c2_i32, %c2_i32 :
  // INNER-TWICE: tt.return %c2_i32, %c2_i32_0 :
  tt.func @inner() -> (i32, i32) {
    %0 = arith.constant 2 : i32
    %1 = arith.constant 2 : i32
    tt.return %0, %1 : i32, i32
  }
}
