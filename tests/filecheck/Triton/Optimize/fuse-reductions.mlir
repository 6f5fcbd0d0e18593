// RUN: tritonx-opt %s -triton-fuse-reductions | filecheck %s

// The third reduction needs the first one's result, so it stays apart.
// CHECK: %[[BOTH:.*]]:2 = "tt.reduce"(%arg0, %arg1)
// CHECK-NEXT: ^bb0(%[[A:.*]]: i32, %[[B:.*]]: i32, %[[C:.*]]: i32, %[[D:.*]]: i32):
// CHECK-NEXT: arith.addi %[[A]], %[[C]]
// CHECK-NEXT: arith.maxsi %[[B]], %[[D]]
// CHECK: %[[SPREAD:.*]] = tt.splat %[[BOTH]]#0
// CHECK: "tt.reduce"(%[[SPREAD]])
tt.func @three(%x: tensor<64xi32>, %y: tensor<64xi32>) -> (i32, i32) {
  %sum = "tt.reduce"(%x) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tt.reduce.return %c : i32
  }) : (tensor<64xi32>) -> i32
  %spread = tt.splat %sum : i32 -> tensor<64xi32>
  %top = "tt.reduce"(%y) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %c = arith.maxsi %a, %b : i32
    tt.reduce.return %c : i32
  }) : (tensor<64xi32>) -> i32
  %again = "tt.reduce"(%spread) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tt.reduce.return %c : i32
  }) : (tensor<64xi32>) -> i32
  tt.return %top, %again : i32, i32
}
