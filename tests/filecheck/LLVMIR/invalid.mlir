// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

llvm.func @f(%s: !llvm.struct<(i32, f32)>) {
  // expected-error @below {{expected a position within !llvm.struct<(i32, f32)>, found [2]}}
  %0 = llvm.extractvalue %s[2] : !llvm.struct<(i32, f32)>
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.struct<(i32, f32)>) {
  // expected-error @below {{found [0, 0]}}
  %0 = llvm.extractvalue %s[0, 0] : !llvm.struct<(i32, f32)>
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.array<2 x i8>) {
  // expected-error @below {{found [-1]}}
  %0 = llvm.extractvalue %s[-1] : !llvm.array<2 x i8>
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.struct<(i32, f32)>) {
  // expected-error @below {{at least one index}}
  %0 = llvm.extractvalue %s[] : !llvm.struct<(i32, f32)>
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.struct<(i32, f32)>, %i: i32) {
  // expected-error @below {{%i is used as f32, but it is i32}}
  %0 = llvm.insertvalue %i, %s[1] : !llvm.struct<(i32, f32)>
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.struct<(i32, f32)>) {
  // expected-error @below {{expected a member of type f32, found i32}}
  %0 = "llvm.extractvalue"(%s) <{position = array<i64: 1>}> : (!llvm.struct<(i32, f32)>) -> i32
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.struct<(i32, f32)>, %i: i32) {
  // expected-error @below {{expected 'res' to have the type of 'container'}}
  %0 = "llvm.insertvalue"(%s, %i) <{position = array<i64: 0>}> : (!llvm.struct<(i32, f32)>, i32) -> i32
  llvm.return
}

// -----

llvm.func @f(%v: vector<2xi8>) {
  // expected-error @below {{expected a mask from -1 to 3}}
  %0 = llvm.shufflevector %v, %v [4] : vector<2xi8>
  llvm.return
}

// -----

llvm.func @f(%f: f32) {
  // expected-error @below {{expected a signless integer}}
  %0 = llvm.add %f, %f : f32
  llvm.return
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @below {{expected one of eq, ne}}
  %0 = llvm.icmp "lt" %i, %i : i32
  llvm.return
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @below {{expected a condition of type i1}}
  %0 = llvm.select %i, %i, %i : i32, i32
  llvm.return
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @below {{wider than the operand}}
  %0 = llvm.sext %i : i32 to i32
  llvm.return
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @below {{expected a result of the operand's 32 bits, found 64}}
  %0 = llvm.bitcast %i : i32 to f64
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @below {{expected pointers into one address space}}
  %0 = llvm.bitcast %p : !llvm.ptr to i64
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @below {{expected a value of type f16}}
  %0 = llvm.mlir.constant(1.0 : f32) : f16
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{expected a constant index into a struct}}
  %0 = llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32, f32)>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @below {{expected an alignment on an atomic access}}
  %0 = llvm.load %p atomic acquire : !llvm.ptr -> i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{for 'fadd'}}
  %0 = llvm.atomicrmw fadd %p, %i monotonic : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @below {{expected no ordering among}}
  llvm.fence monotonic
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @below {{expected @missing to be defined}}
  llvm.call @missing() : () -> ()
  llvm.return
}

// -----

llvm.func @g(f32)
llvm.func @f(%i: i32) {
  // expected-error @below {{expected the operands to have the types (f32), found (i32)}}
  llvm.call @g(%i) : (i32) -> ()
  llvm.return
}

// -----

llvm.mlir.global external @g() {addr_space = 3 : i32} : i8
llvm.func @f() {
  // expected-error @below {{expected a pointer into address space 3}}
  %0 = llvm.mlir.addressof @g : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @below {{expected the operands to have the types (), found (i32)}}
  llvm.return %i : i32
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @below {{for successor 0}}
  llvm.br ^next(%i : i32)
^next:
  llvm.return
}

// -----

// expected-error @below {{expected external or extern_weak linkage}}
llvm.func internal @g()

// -----

// expected-error @below {{expected a type that LLVM has, found tensor<2xf32>}}
llvm.func @g(tensor<2xf32>)

// -----

// expected-error @below {{expected members that are not void}}
llvm.func @g(!llvm.struct<(void)>)

// -----

// expected-error @below {{expected an array of the string's bytes}}
llvm.mlir.global internal @g("abc") : !llvm.array<2 x i8>
