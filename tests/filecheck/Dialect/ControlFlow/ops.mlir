// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt - | filecheck %s

// CHECK-LABEL: @forms
// CHECK-NEXT: cf.assert %arg0, "must hold"
// CHECK-NEXT: cf.cond_br %arg0 weights([9, 1]), ^bb1(%arg1 : i8), ^bb2
// CHECK-NEXT: ^bb1(%0: i8):
// CHECK-NEXT: cf.switch %0 : i8, [
// CHECK-NEXT:   default: ^bb2,
// CHECK-NEXT:   255: ^bb1(%arg1 : i8),
// CHECK-NEXT:   3: ^bb3
// CHECK-NEXT: ]
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: cf.br ^bb3
tt.func @forms(%c: i1, %x: i8) {
  cf.assert %c, "must hold"
  cf.cond_br %c weights([9, 1]), ^pick(%x : i8), ^other
^pick(%key: i8):
  cf.switch %key : i8, [default: ^other, -1: ^pick(%x : i8), 3: ^done]
^other:
  cf.br ^done
^done:
  tt.return
}
