// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

tt.func @f(%i: i32) {
  // expected-error @below {{expected the values for successor 0 to have the types (f32)}}
  cf.br ^next(%i : i32)
^next(%f: f32):
  tt.return
}

// -----

tt.func @f(%c: i1) {
  // expected-error @below {{expected one weight for each successor}}
  cf.cond_br %c weights([1]), ^next, ^next
^next:
  tt.return
}

// -----

tt.func @f(%f: f32) {
  // expected-error @below {{expected a flag of an integer type}}
  cf.switch %f : f32, [default: ^next]
^next:
  tt.return
}
