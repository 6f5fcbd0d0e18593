// RUN: tritonx-opt %s -triton-merge-maxima | filecheck %s

// Outside a reduction the order of the operands is fixed, and so is the sign of a zero.
// CHECK: "tt.reduce"
// CHECK: arith.maximumf
// CHECK: tt.reduce.return
// CHECK: arith.select
tt.func @largest(%x: tensor<64xf32>, %floor: f32) -> f32 {
  %top = "tt.reduce"(%x) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %greater = arith.cmpf ogt, %a, %b : f32
    %nan = arith.cmpf une, %a, %a : f32
    %first = arith.ori %greater, %nan : i1
    %m = arith.select %first, %a, %b : f32
    tt.reduce.return %m : f32
  }) : (tensor<64xf32>) -> f32
  %greater = arith.cmpf ogt, %top, %floor : f32
  %nan = arith.cmpf une, %top, %top : f32
  %first = arith.ori %greater, %nan : i1
  %m = arith.select %first, %top, %floor : f32
  tt.return %m : f32
}
