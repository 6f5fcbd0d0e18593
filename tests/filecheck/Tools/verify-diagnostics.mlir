// RUN: not tritonx-opt %s -split-input-file -verify-diagnostics 2>&1 >/dev/null | filecheck %s

// Each way to point at a line is met, and prints nothing.
// CHECK-NOT: {{first|second|third|passed over}}

// expected-error @+2 {{unknown op}}
// expected-note @below {{is passed over}}
arith.first

// -----

arith.second // expected-error {{unknown op 'arith.second'}}

// -----

arith.third
// expected-error-re @above {{unknown op '{{[a-z]+}}.third'}}

// -----

// CHECK: verify-diagnostics.mlir:24:1: error: unexpected error: unknown op 'arith.fourth'
// CHECK: verify-diagnostics.mlir:23:4: error: expected error "other words" was not produced
// expected-error @below {{other words}}
arith.fourth

// -----

// CHECK: verify-diagnostics.mlir:29:4: error: expected error "anything" was not produced
// expected-error @below {{anything}}
module {}

// -----

// CHECK: verify-diagnostics.mlir:35:4: error: expected a line such as @below or @+1
// expected-error @+1 {one brace}
module {}

// -----

// CHECK: "another" was not produced; only the first error of a section is reported
arith.fifth // expected-error {{unknown op}}
arith.sixth // expected-error {{another}}
