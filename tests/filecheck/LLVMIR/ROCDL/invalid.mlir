// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

llvm.func @f(%x: f32, %i: i32) {
  // expected-error @below {{all as numbers or all as operands}}
  %0 = rocdl.mfma.f32.16x16x4f32 %x, %x, %x, %i : (f32, f32, f32, i32) -> f32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr<8>, %i: i32) {
  // expected-error @below {{'aux' as either a number or an operand}}
  %0 = "rocdl.raw.ptr.buffer.load"(%p, %i, %i) : (!llvm.ptr<8>, i32, i32) -> f32
  llvm.return
}
