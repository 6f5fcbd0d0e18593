// RUN: tritonx-opt %s -split-input-file -allow-unregistered-dialect | filecheck %s
// RUN: tritonx-opt %s -split-input-file -allow-unregistered-dialect -mlir-print-op-generic | tritonx-opt -split-input-file -allow-unregistered-dialect | filecheck %s

// Ops outside a module are put in one, and aliases that Triton would not make are written out.
// CHECK:      module {
// CHECK-NEXT:   tt.func @aliases(%arg0: tensor<4xf32>) attributes {limits = [1, 2]} {
!row = tensor<4xf32>
#limits = [1, 2]
tt.func @aliases(%x: !row) attributes {limits = #limits} {
  tt.return
}

// -----

// Results may be named one by one or in groups.
// CHECK:      %0:3 = "any.make"() : () -> (i1, i8, i16)
// CHECK-NEXT: "any.use"(%0#2, %0#1, %0#0) : (i16, i8, i1) -> ()
%first, %rest:2 = "any.make"() : () -> (i1, i8, i16)
"any.use"(%rest#1, %rest#0, %first) : (i16, i8, i1) -> ()

// -----

// A value may be used above its definition, if its block comes first when the function runs.
// CHECK-LABEL: @forward
// CHECK-NEXT:    cf.br ^bb2
// CHECK-NEXT:  ^bb1:  // pred: ^bb2
// CHECK-NEXT:    tt.return %c1_i32 : i32
// CHECK-NEXT:  ^bb2:  // pred: ^bb0
tt.func @forward() -> i32 {
  cf.br ^define
^use:
  tt.return %one : i32
^define:
  %one = arith.constant 1 : i32
  cf.br ^use
}

// -----

// Unknown attributes and types are kept, and entries are sorted.
// CHECK: "any.op"() {"a key", m = memref<4x?xf32>, s = @outer::@"in ner", u = #any.thing<1, "x>">, w = #any<wrapped 2>} : () -> !any.type<[i32]>
"any.op"() {w = #any<wrapped 2>, u = #any.thing<1, "x>">, s = @outer::@"in ner", m = memref<4x?xf32>, "a key"} : () -> !any.type<[i32]>

// -----

// A property may be written among the attributes of the generic form.
// CHECK: tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>
%0 = "tt.make_range"() {start = 0 : i32, end = 4 : i32} : () -> tensor<4xi32>

{-#
  external_resources: {
    mlir_reproducer: { pipeline: "builtin.module(canonicalize{max-iterations=10})" }
  }
#-}
