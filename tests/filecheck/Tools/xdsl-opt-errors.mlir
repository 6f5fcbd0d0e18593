// RUN: not xdsl-opt %s -f triton --split-input-file 2>&1 | filecheck %s --check-prefix=FIRST
// RUN: xdsl-opt %s -f triton --split-input-file --parsing-diagnostics --verify-diagnostics | filecheck %s --check-prefixes=FIRST,SECOND
// RUN: xdsl-opt %s --split-input-file --parsing-diagnostics --verify-diagnostics | filecheck %s --check-prefix=PLAIN

// FIRST-NOT:  Traceback
// FIRST:      xdsl-opt-errors.mlir:12:8: error: unknown op 'arith.plus'
// FIRST-NEXT:   %0 = arith.plus
// FIRST-NEXT:        ^
// PLAIN:      xdsl-opt-errors.mlir:12:8: error: unknown op 'arith.plus'
// PLAIN-NEXT:   %0 = arith.plus
tt.func @f() {
  %0 = arith.plus
}

// -----

// xDSL's own verifier does not check dominance.
// SECOND: xdsl-opt-errors.mlir:21:8: error: arith.addi: the definition of operand 0 does not dominate it
// PLAIN:  xdsl-opt-errors.mlir:21:8: error: arith.addi: the definition of operand 0 does not dominate it
tt.func @g() {
  %1 = arith.addi %0, %0 : i32
  %0 = arith.constant 1 : i32
  tt.return
}
