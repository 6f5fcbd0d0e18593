// RUN: tritonx-opt %s -canonicalize | filecheck %s

// CHECK-LABEL: @invariant_and_repeated_slots
// CHECK-NEXT: %0 = scf.for {{.*}} iter_args(%arg4 = %arg1) -> (f32)
// CHECK-NEXT:   %1 = arith.mulf %arg4, %arg1
// CHECK-NEXT:   scf.yield %1
// CHECK-NEXT: } {tt.flatten}
// CHECK-NEXT: tt.return %0, %0, %arg1
tt.func @invariant_and_repeated_slots(%n: i32, %x: f32, %end: i32) -> (f32, f32, f32) {
  %r:3 = scf.for %i = %n to %end step %n iter_args(%a = %x, %b = %x, %k = %x) -> (f32, f32, f32) : i32 {
    %m = arith.mulf %b, %k : f32
    scf.yield %m, %m, %k : f32, f32, f32
  } {tt.flatten}
  tt.return %r#0, %r#1, %r#2 : f32, f32, f32
}

// CHECK-LABEL: @known_trip_counts
// CHECK: %0 = arith.muli %arg0, %c4_i32
// CHECK-NEXT: tt.return %0, %arg0
tt.func @known_trip_counts(%x: i32) -> (i32, i32) {
  %two = arith.constant 2 : i32
  %four = arith.constant 4 : i32
  %six = arith.constant 6 : i32
  %once = scf.for %i = %four to %six step %two iter_args(%a = %x) -> i32 : i32 {
    %m = arith.muli %a, %i : i32
    scf.yield %m : i32
  }
  %never = scf.for %i = %six to %four step %two iter_args(%a = %x) -> i32 : i32 {
    scf.yield %i : i32
  }
  tt.return %once, %never : i32, i32
}

// CHECK-LABEL: @neighbours_join
// CHECK-NEXT: %0 = arith.select %arg0, %arg2, %arg3
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT:   tt.store %arg1, %arg2
// CHECK-NEXT: } else {
// CHECK-NEXT:   tt.store %arg1, %arg3
// CHECK-NEXT: }
// CHECK-NEXT: tt.return %0
tt.func @neighbours_join(%c: i1, %p: !tt.ptr<i32>, %a: i32, %b: i32) -> i32 {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  scf.if %c { tt.store %p, %a : !tt.ptr<i32> }
  %r = scf.if %not -> i32 {
    tt.store %p, %b : !tt.ptr<i32>
    scf.yield %b : i32
  } else {
    scf.yield %a : i32
  }
  tt.return %r : i32
}

// CHECK-LABEL: @nested_join
// CHECK: %0 = arith.andi %arg0, %arg1
// CHECK-NEXT: scf.if %0 {
// CHECK-NEXT:   tt.store %arg2, %true
tt.func @nested_join(%c: i1, %d: i1, %p: !tt.ptr<i1>) {
  %true = arith.constant true
  scf.if %c {
    scf.if %d { tt.store %p, %true : !tt.ptr<i1> }
  }
  tt.return
}

// CHECK-LABEL: @guard_moves_to_body
// CHECK: scf.condition(%[[GO:.*]]) %[[SEEN:.*]] : i32
// CHECK-NEXT: } do {
// CHECK-NEXT: ^bb0(%[[PASSED:.*]]: i32):
// CHECK-NEXT:   tt.store %arg0, %[[PASSED]]
tt.func @guard_moves_to_body(%p: !tt.ptr<i32>, %n: i32) {
  scf.while : () -> () {
    %seen = tt.load %p : !tt.ptr<i32>
    %go = arith.cmpi slt, %seen, %n : i32
    scf.if %go { tt.store %p, %seen : !tt.ptr<i32> }
    scf.condition(%go)
  } do {
    scf.yield
  }
  tt.return
}

// CHECK-LABEL: @known_case
// CHECK-NEXT: tt.return %arg1
tt.func @known_case(%a: i32, %b: i32) -> i32 {
  %key = arith.constant 5 : index
  %0 = scf.index_switch %key -> i32 case 5 { scf.yield %b : i32 } default { scf.yield %a : i32 }
  %1 = scf.execute_region -> i32 { scf.yield %0 : i32 }
  tt.return %1 : i32
}

// CHECK-LABEL: @region_stays_but_its_result_goes
// CHECK-NEXT: scf.execute_region no_inline {
// CHECK:      tt.return %arg1
tt.func @region_stays_but_its_result_goes(%p: !tt.ptr<i32>, %x: i32) -> i32 {
  %0 = scf.execute_region -> i32 no_inline {
    tt.store %p, %x : !tt.ptr<i32>
    scf.yield %x : i32
  }
  tt.return %0 : i32
}
