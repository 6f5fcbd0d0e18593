// RUN: tritonx-opt %s -canonicalize | filecheck %s

// Loads, stores and the arithmetic of pointers.

!Floats = tensor<8x!tt.ptr<f32>>
!Halves = tensor<8x!tt.ptr<f16>>
!Longs = tensor<8xi64>

// Mirrors: Triton/canonicalize.mlir @dead_load
// CHECK-LABEL: @unused_load_goes_unless_volatile
// CHECK-NEXT: tt.load %arg0, %arg1 {isVolatile = true}
// CHECK-NEXT: tt.return
tt.func @unused_load_goes_unless_volatile(%p: !Floats, %mask: tensor<8xi1>) {
  %kept = tt.load %p, %mask {isVolatile = true} : !Floats
  %removed = tt.load %p, %mask : !Floats
  tt.return
}

// CHECK-LABEL: @constant_masks
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %0 = tt.load %arg0 {isVolatile = true} : !tt.ptr<f32>
// CHECK-NEXT: %1 = tt.load %arg0, %false : !tt.ptr<f32>
// CHECK-NEXT: tt.store %arg0, %arg1 {ignore_cta} : !tt.ptr<f32>
// CHECK-NEXT: tt.return %0, %arg1, %1 : f32, f32, f32
tt.func @constant_masks(%p: !tt.ptr<f32>, %x: f32) -> (f32, f32, f32) {
  %true = arith.constant true
  %false = arith.constant false
  %0 = tt.load %p, %true, %x {isVolatile = true} : !tt.ptr<f32>
  %1 = tt.load %p, %false, %x : !tt.ptr<f32>
  %2 = tt.load %p, %false : !tt.ptr<f32>
  tt.store %p, %x, %true {ignore_cta} : !tt.ptr<f32>
  tt.store %p, %x, %false : !tt.ptr<f32>
  tt.atomic_store release, gpu, %p, %x, %false : !tt.ptr<f32>
  tt.return %0, %1, %2 : f32, f32, f32
}

// Mirrors: Triton/canonicalize.mlir @fold_addptr @fold_addptr_scalar
// CHECK-LABEL: @offset_of_zero
// CHECK-NEXT: tt.return %arg0, %arg1
tt.func @offset_of_zero(%p: !tt.ptr<f32>, %ps: !Floats) -> (!tt.ptr<f32>, !Floats) {
  %zero = arith.constant 0 : i64
  %zeros = arith.constant dense<0> : !Longs
  %0 = tt.addptr %p, %zero : !tt.ptr<f32>, i64
  %1 = tt.addptr %ps, %zeros : !Floats, !Longs
  tt.return %0, %1 : !tt.ptr<f32>, !Floats
}

// Mirrors: Triton/canonicalize.mlir @canonicalize_int_to_ptr_of_ptr_to_int
// CHECK-LABEL: @to_integers_and_back
// CHECK-NEXT: tt.return %arg0
tt.func @to_integers_and_back(%p: !Floats) -> !Floats {
  %address = tt.ptr_to_int %p : !Floats -> !Longs
  %same = tt.int_to_ptr %address : !Longs -> !Floats
  tt.return %same : !Floats
}

// Mirrors: Triton/canonicalize.mlir @canonicalize_int_to_ptr_of_ptr_to_int_with_different_ptr_type
// CHECK-LABEL: @back_as_another_type
// CHECK-NEXT: %0 = tt.bitcast %arg0 : !tt.ptr<f32> -> !tt.ptr<i8>
// CHECK-NEXT: tt.return %0
tt.func @back_as_another_type(%p: !tt.ptr<f32>) -> !tt.ptr<i8> {
  %address = tt.ptr_to_int %p : !tt.ptr<f32> -> i64
  %bytes = tt.int_to_ptr %address : i64 -> !tt.ptr<i8>
  tt.return %bytes : !tt.ptr<i8>
}

// Twelve bytes are three floats, or six halves.
// Mirrors: Triton/canonicalize.mlir @canonicalize_int_to_ptr_with_constant_offset_f32
// Mirrors: Triton/canonicalize.mlir @canonicalize_int_to_ptr_with_constant_offset_f16
// CHECK-LABEL: @bytes_become_elements
// CHECK-DAG: %[[THREE:.*]] = arith.constant dense<3>
// CHECK-DAG: %[[SIX:.*]] = arith.constant dense<6>
// CHECK-NEXT: %0 = tt.addptr %arg0, %[[THREE]]
// CHECK-NEXT: %1 = tt.addptr %arg1, %[[SIX]]
// CHECK-NEXT: tt.return %0, %1
tt.func @bytes_become_elements(%p: !Floats, %q: !Halves) -> (!Floats, !Halves) {
  %twelve = arith.constant dense<12> : !Longs
  %0 = tt.ptr_to_int %p : !Floats -> !Longs
  %1 = arith.addi %0, %twelve : !Longs
  %floats = tt.int_to_ptr %1 : !Longs -> !Floats
  %2 = tt.ptr_to_int %q : !Halves -> !Longs
  %3 = arith.addi %2, %twelve : !Longs
  %halves = tt.int_to_ptr %3 : !Longs -> !Halves
  tt.return %floats, %halves : !Floats, !Halves
}

// Of an unknown number of bytes, six and twelve, only the last is surely a whole number of floats.
// Mirrors: Triton/canonicalize.mlir @no_canonicalize_non_constant_offset @no_canonicalize_indivisible_offset
// CHECK-LABEL: @only_whole_elements
// CHECK: arith.addi %0, %arg1
// CHECK-NEXT: tt.int_to_ptr
// CHECK-NEXT: arith.addi %0, %c6_i64
// CHECK-NEXT: tt.int_to_ptr
// CHECK-NEXT: tt.addptr %arg0, %c3_i64
// CHECK-NEXT: tt.return
tt.func @only_whole_elements(%p: !tt.ptr<f32>, %n: i64) -> (!tt.ptr<f32>, !tt.ptr<f32>, !tt.ptr<f32>) {
  %six = arith.constant 6 : i64
  %twelve = arith.constant 12 : i64
  %address = tt.ptr_to_int %p : !tt.ptr<f32> -> i64
  %0 = arith.addi %address, %n : i64
  %unknown = tt.int_to_ptr %0 : i64 -> !tt.ptr<f32>
  %1 = arith.addi %address, %six : i64
  %part = tt.int_to_ptr %1 : i64 -> !tt.ptr<f32>
  %2 = arith.addi %address, %twelve : i64
  %whole = tt.int_to_ptr %2 : i64 -> !tt.ptr<f32>
  tt.return %unknown, %part, %whole : !tt.ptr<f32>, !tt.ptr<f32>, !tt.ptr<f32>
}

// Twelve bytes are three floats, but no whole number of 64-bit integers.
// CHECK-LABEL: @offset_and_another_type
// CHECK: tt.addptr %arg0, %c3_i64
// CHECK-NEXT: tt.int_to_ptr {{.*}} -> !tt.ptr<i64>
tt.func @offset_and_another_type(%p: !tt.ptr<f32>) -> (!tt.ptr<f32>, !tt.ptr<i64>) {
  %twelve = arith.constant 12 : i64
  %address = tt.ptr_to_int %p : !tt.ptr<f32> -> i64
  %moved = arith.addi %address, %twelve : i64
  %whole = tt.int_to_ptr %moved : i64 -> !tt.ptr<f32>
  %part = tt.int_to_ptr %moved : i64 -> !tt.ptr<i64>
  tt.return %whole, %part : !tt.ptr<f32>, !tt.ptr<i64>
}
