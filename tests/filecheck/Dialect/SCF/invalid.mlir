// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

tt.func @f(%n: i32, %f: f32) {
  // expected-error @below {{expected the values of its scf.yield to have the types (f32), found (i32)}}
  %0 = scf.for %i = %n to %n step %n iter_args(%a = %f) -> f32 : i32 {
    scf.yield %i : i32
  }
  tt.return
}

// -----

tt.func @f(%f: f32) {
  // expected-error @below {{expected an integer or an index}}
  scf.for %i = %f to %f step %f : f32 {}
  tt.return
}

// -----

tt.func @f(%c: i1) {
  // expected-error @below {{expected an else region}}
  %0 = scf.if %c -> i1 {
    scf.yield %c : i1
  }
  tt.return
}

// -----

tt.func @f(%c: i1) {
  // expected-error @below {{expected a region that ends in scf.yield}}
  scf.if %c {
    scf.condition(%c)
  }
  tt.return
}

// -----

tt.func @f(%c: i1) {
  // expected-error @below {{expected a region that ends in scf.condition}}
  scf.while : () -> () {
    scf.yield
  } do {
    scf.yield
  }
  tt.return
}

// -----

tt.func @f(%c: i1) {
  // expected-error @below {{expected the second region's arguments to have the types (i1), found ()}}
  %0 = scf.while : () -> i1 {
    scf.condition(%c) %c : i1
  } do {
    scf.yield
  }
  tt.return
}

// -----

tt.func @f(%x: index) {
  // expected-error @below {{expected cases that differ}}
  scf.index_switch %x case 1 {} case 1 {} default {}
  tt.return
}

// -----

tt.func @f() {
  // expected-error @below {{expected to end a region of an scf op}}
  scf.yield
^next:
  tt.return
}
