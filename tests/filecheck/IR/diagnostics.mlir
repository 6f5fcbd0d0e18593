// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{unknown op 'arith.plus'}}
%0 = arith.plus

// -----

// expected-error @below {{of the unknown dialect 'other'}}
"other.op"() : () -> ()

// -----

// expected-error @below {{%late is never defined}}
%0 = arith.addi %late, %late : i32

// -----

%0 = arith.constant 1 : i32
// expected-error @below {{%0 is already defined}}
%0 = arith.constant 2 : i32

// -----

%0 = arith.constant 1 : i32
// expected-error @below {{%0 is used as i64, but it is i32}}
%1 = arith.addi %0, %0 : i64

// -----

%0 = arith.constant 1 : i32
// expected-error @below {{%0 has only 1 result(s)}}
%1 = arith.addi %0, %0#1 : i32

// -----

// expected-error @below {{this op has 1 result(s), but 2 are named}}
%0:2 = arith.constant 1 : i32

// -----

// expected-error @below {{the alias #missing is not defined}}
tt.func private @f(tensor<4xf32, #missing>)

// -----

// expected-error @below {{the location #missing is never defined}}
module {} loc(#missing)

// -----

#twice = 1
// expected-error @below {{#twice is already defined}}
#twice = 2

// -----

// expected-error @below {{unknown type !tt.pointer}}
!p = !tt.pointer<f32>

// -----

// expected-error @below {{300 is out of range for i8}}
#n = 300 : i8

// -----

// expected-error @below {{expected one value, or values of shape [3]}}
#n = dense<[1, 2]> : tensor<3xi32>

// -----

// expected-error @below {{no closing quote}}
#s = "open

// -----

// expected-error @below {{expected a new, non-empty name, found 'a'}}
#d = {a = 1, a = 2}

// -----

tt.func @f() {
  // expected-error @below {{the block ^nowhere is never defined}}
  cf.br ^nowhere
}

// -----

%outer = arith.constant 1 : i32
tt.func @f() -> i32 {
  // expected-error @below {{%outer is never defined}}
  tt.return %outer : i32
}

// -----

tt.func private @f()
// expected-error @below {{the symbol "f" is already defined}}
tt.func private @f()

// -----

tt.func @f() {
  // expected-error @below {{expected a terminator at the end of the block}}
  %0 = arith.constant 1 : i32
}

// -----

tt.func @f() {
  // expected-error @below {{the definition of operand 0 does not dominate it}}
  %1 = arith.addi %0, %0 : i32
  %0 = arith.constant 1 : i32
  tt.return
}

// -----

tt.func @f(%c: i1) -> i32 {
  cf.cond_br %c, ^define, ^use
^define:
  %0 = arith.constant 1 : i32
  cf.br ^use
^use:
  // expected-error @below {{the definition of operand 0 does not dominate it}}
  tt.return %0 : i32
}

// -----

tt.func @f() {
^entry:
  // expected-error @below {{the entry block cannot be a successor}}
  cf.br ^entry
}

// -----

tt.func @f() {
  // expected-error @below {{this value is defined only inside the op that uses it}}
  scf.if %inner {
    %inner = arith.constant true
  }
  tt.return
}

// -----

// expected-error @below {{expected elements such as integers, floats or pointers}}
!t = tensor<4xtensor<4xf32>>

// -----

// expected-error @below {{expected a vector's sizes to be positive}}
!t = vector<?xf32>
