// RUN: tritonx-opt %s -split-input-file -triton-loop-unroll | filecheck %s

// Six trips in groups of two leave none over.
// CHECK-LABEL: @whole_groups
// CHECK: %[[STEP:.*]] = arith.constant 4 : i32
// CHECK: scf.for %{{.*}} step %[[STEP]]
// CHECK-COUNT-2: tt.store
// CHECK-NOT: scf.for
tt.func @whole_groups(%p: !tt.ptr<i32>) {
  %start = arith.constant 1 : i32
  %step = arith.constant 2 : i32
  %end = arith.constant 12 : i32
  scf.for %i = %start to %end step %step : i32 {
    tt.store %p, %i : !tt.ptr<i32>
  } {tt.loop_unroll_factor = 2 : i32}
  tt.return
}

// -----

// The trips that are left go on from what the groups carried, and are not pipelined. An end below
// the start must give no trip at all.
// CHECK-LABEL: @unknown_end
// CHECK: arith.maxsi
// CHECK: %[[GROUPS:.*]] = scf.for %{{.*}} to %[[MIDDLE:.*]] step
// CHECK-COUNT-3: arith.xori
// CHECK: %[[REST:.*]] = scf.for %{{.*}} = %[[MIDDLE]] to %arg1 {{.*}} = %[[GROUPS]])
// CHECK: } {tt.num_stages = 1 : i32}
// CHECK: tt.return %[[REST]]
tt.func @unknown_end(%start: i32, %end: i32, %step: i32) -> i32 {
  %mixed = scf.for %i = %start to %end step %step iter_args(%x = %start) -> i32 : i32 {
    %y = arith.xori %x, %i : i32
    scf.yield %y : i32
  } {tt.loop_unroll_factor = 3 : i32}
  tt.return %mixed : i32
}
