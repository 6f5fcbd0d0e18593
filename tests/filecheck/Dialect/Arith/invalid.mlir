// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

tt.func @f(%f: f32) {
  // expected-error @below {{expected an integer or an index}}
  %0 = arith.addi %f, %f : f32
  tt.return
}

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{expected a float}}
  %0 = arith.negf %i : i32
  tt.return
}

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{expected a result wider than i32}}
  %0 = arith.extsi %i : i32 to i32
  tt.return
}

// -----

tt.func @f(%f: f16) {
  // expected-error @below {{expected a result narrower than f16}}
  %0 = arith.truncf %f : f16 to f32
  tt.return
}

// -----

tt.func @f(%f: f16) {
  // expected-error @below {{expected a result as wide as f16}}
  %0 = arith.bitcast %f : f16 to i32
  tt.return
}

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{expected an index on one side}}
  %0 = arith.index_cast %i : i32 to i64
  tt.return
}

// -----

tt.func @f(%t: tensor<4xi8>) {
  // expected-error @below {{expected one shape}}
  %0 = arith.extui %t : tensor<4xi8> to tensor<8xi32>
  tt.return
}

// -----

tt.func @f(%t: tensor<4xi8>) {
  // expected-error @below {{expected one encoding}}
  %0 = arith.extui %t : tensor<4xi8> to tensor<4xi32, "other">
  tt.return
}

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{expected one of eq, ne, slt}}
  %0 = arith.cmpi olt, %i, %i : i32
  tt.return
}

// -----

tt.func @f(%i: i32) {
  // expected-error @below {{expected one of none, nsw, nuw}}
  %0 = arith.addi %i, %i overflow<fast> : i32
  tt.return
}

// -----

tt.func @f(%c: tensor<2xi1>, %t: tensor<4xf32>) {
  // expected-error @below {{expected a condition of type i1}}
  %0 = arith.select %c, %t, %t : tensor<2xi1>, tensor<4xf32>
  tt.return
}

// -----

tt.func @f() {
  // expected-error @below {{expected a number or dense}}
  %0 = arith.constant "one"
  tt.return
}

// -----

tt.func @f() {
  // expected-error @below {{expected a signless integer type}}
  %0 = arith.constant 1 : ui8
  tt.return
}

// -----

tt.func @f() {
  // expected-error @below {{expected a value of the result's type}}
  %0 = "arith.constant"() <{value = 1 : i8}> : () -> i32
  tt.return
}
