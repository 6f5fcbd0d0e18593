// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt - | filecheck %s

// CHECK-LABEL: @loops
// CHECK-NEXT: scf.for unsigned %arg4 = %arg0 to %arg0 step %arg0 iter_args(%arg5 = %arg1) -> (f32) : i32 {
// CHECK-NEXT:   scf.yield %arg5 : f32
// CHECK-NEXT: } {tt.num_stages = 2 : i32}
// CHECK-NEXT: scf.for %arg4 = %arg3 to %arg3 step %arg3 {
// CHECK-NEXT: }
// CHECK-NEXT: scf.while (%arg4 = %arg0) : (i32) -> f32 {
// CHECK-NEXT:   scf.condition(%arg2) %0 : f32
// CHECK-NEXT: } do {
// CHECK-NEXT: ^bb0(%arg4: f32):
// CHECK-NEXT:   scf.yield %arg0 : i32
// CHECK-NEXT: } attributes {note}
tt.func @loops(%n: i32, %f: f32, %c: i1, %x: index) {
  %0 = scf.for unsigned %i = %n to %n step %n iter_args(%a = %f) -> f32 : i32 {
    scf.yield %a : f32
  } {tt.num_stages = 2 : i32}
  scf.for %i = %x to %x step %x {
    scf.yield
  }
  %1 = scf.while (%a = %n) : (i32) -> f32 {
    scf.condition(%c) %0 : f32
  } do {
  ^body(%b: f32):
    scf.yield %n : i32
  } attributes {note}
  tt.return
}

// CHECK-LABEL: @branches
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT: }
// CHECK-NEXT: scf.if %arg0 -> (index) {
// CHECK:      } else {
// CHECK:      scf.index_switch %0 -> i1
// CHECK-NEXT: case 4 {
// CHECK:      default {
// CHECK:      scf.execute_region -> i1 no_inline {
tt.func @branches(%c: i1, %x: index) {
  scf.if %c {}
  %0 = scf.if %c -> index { scf.yield %x : index } else { scf.yield %x : index }
  %1 = scf.index_switch %0 -> i1 case 4 { scf.yield %c : i1 } default { scf.yield %c : i1 }
  %2 = scf.execute_region -> i1 no_inline { scf.yield %1 : i1 }
  tt.return
}
