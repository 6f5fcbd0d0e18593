// RUN: tritonx-opt %s -allow-unregistered-dialect -cse | filecheck %s

// CHECK-LABEL: @order_matters_unless_commutative
// CHECK: tt.return %0, %0, %1, %2
tt.func @order_matters_unless_commutative(%a: i32, %b: i32) -> (i32, i32, i32, i32) {
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %b, %a : i32
  %2 = arith.subi %a, %b : i32
  %3 = arith.subi %b, %a : i32
  tt.return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: @only_dominating_ops
// CHECK-NEXT: %[[OUTER:.*]] = arith.negf
// CHECK-NEXT: scf.if
// CHECK-NEXT:   arith.mulf %[[OUTER]], %[[OUTER]]
// CHECK:      arith.mulf %[[OUTER]], %[[OUTER]]
tt.func @only_dominating_ops(%c: i1, %x: f32, %p: !tt.ptr<f32>) -> f32 {
  %0 = arith.negf %x : f32
  scf.if %c {
    %1 = arith.negf %x : f32
    %2 = arith.mulf %0, %1 : f32
    tt.store %p, %2 : !tt.ptr<f32>
  }
  %3 = arith.mulf %0, %0 : f32
  tt.return %3 : f32
}

// CHECK-LABEL: @regions_are_compared
// CHECK: tt.return %0, %0, %1
tt.func @regions_are_compared(%t: tensor<8xf32>) -> (f32, f32, f32) {
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    tt.reduce.return %r : f32
  }) : (tensor<8xf32>) -> f32
  %1 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %b, %a : f32
    tt.reduce.return %r : f32
  }) : (tensor<8xf32>) -> f32
  %2 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %r = arith.maxnumf %a, %b : f32
    tt.reduce.return %r : f32
  }) : (tensor<8xf32>) -> f32
  tt.return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @reads_until_a_write
// CHECK: tt.return %0, %0, %1, %2, %3
tt.func @reads_until_a_write(%p: !tt.ptr<i32>, %c: i1) -> (i32, i32, i32, i32, i32) {
  %0 = tt.load %p : !tt.ptr<i32>
  %1 = tt.load %p : !tt.ptr<i32>
  scf.if %c { tt.store %p, %0 : !tt.ptr<i32> }
  %2 = tt.load %p : !tt.ptr<i32>
  "other.anything"() : () -> ()
  %3 = tt.load %p : !tt.ptr<i32>
  cf.assert %c, "writes to no memory in particular"
  %4 = tt.load %p : !tt.ptr<i32>
  tt.return %0, %1, %2, %3, %4 : i32, i32, i32, i32, i32
}

// CHECK-LABEL: @zeros_differ
// CHECK: tt.return %cst, %cst_0, %cst_0 :
tt.func @zeros_differ() -> (f32, f32, f32) {
  %0 = arith.constant 0.0 : f32
  %1 = arith.constant -0.0 : f32
  %2 = arith.constant -0.0 : f32
  tt.return %0, %1, %2 : f32, f32, f32
}
