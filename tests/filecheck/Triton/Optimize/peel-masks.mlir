// RUN: tritonx-opt %s -split-input-file -triton-peel-masks | filecheck %s

// 1000 elements are 7 full tiles and a last one of 104.
// CHECK-LABEL: @loop
// CHECK: scf.for %{{.*}} = %c0_i32 to %c896_i32
// CHECK-NOT: arith.cmpi
// CHECK: tt.store %{{[0-9]+}}, %{{[0-9]+}} :
// CHECK: }
// CHECK: tt.store %{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}} :
tt.func public @loop(%p: tensor<128x!tt.ptr<i32>>) {
  %zero = arith.constant 0 : i32
  %step = arith.constant 128 : i32
  %end = arith.constant 1000 : i32
  %ends = arith.constant dense<1000> : tensor<128xi32>
  %range = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  scf.for %start = %zero to %end step %step : i32 {
    %starts = tt.splat %start : i32 -> tensor<128xi32>
    %i = arith.addi %starts, %range : tensor<128xi32>
    %mask = arith.cmpi slt, %i, %ends : tensor<128xi32>
    %at = tt.addptr %p, %i : tensor<128x!tt.ptr<i32>>, tensor<128xi32>
    tt.store %at, %i, %mask : tensor<128x!tt.ptr<i32>>
  }
  tt.return
}

// -----

// CHECK-LABEL: @grid
// CHECK: %[[LAST:.*]] = arith.subi %arg1, %c127_i32
// CHECK: arith.cmpi sgt, %arg1, %c127_i32
// CHECK: arith.cmpi slt, %{{.*}}, %[[LAST]]
// CHECK: scf.if
// CHECK: tt.store %arg0, %{{[0-9]+}} :
// CHECK: } else {
// CHECK: tt.store %arg0, %{{[0-9]+}}, %{{[0-9]+}} :
tt.func public @grid(%p: tensor<128x!tt.ptr<i32>>, %n: i32) {
  %tile = arith.constant 128 : i32
  %id = tt.get_program_id x : i32
  %start = arith.muli %id, %tile : i32
  %starts = tt.splat %start : i32 -> tensor<128xi32>
  %range = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %i = arith.addi %starts, %range : tensor<128xi32>
  %ns = tt.splat %n : i32 -> tensor<128xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<128xi32>
  tt.store %p, %i, %mask : tensor<128x!tt.ptr<i32>>
  tt.return
}

// -----

// CHECK-LABEL: @first_trip
// CHECK: scf.for %{{.*}} = %c0_i32 to
// CHECK-NEXT: tt.store %arg0, %arg1
// CHECK: scf.for %[[I:.*]] = %c1_i32 to %arg1
// CHECK-NEXT: tt.store %arg0, %[[I]]
tt.func public @first_trip(%p: !tt.ptr<i32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  scf.for %i = %zero to %n step %one : i32 {
    %is_first = arith.cmpi eq, %i, %zero : i32
    %value = arith.select %is_first, %n, %i : i32
    tt.store %p, %value : !tt.ptr<i32>
  }
  tt.return
}
