// RUN: tritonx-opt %s -triton-batch-softmax=factor=3 | filecheck %s

// Three trips take four exponentials, not six. The trips that are left over stay as they were.
// CHECK: scf.for
// CHECK-COUNT-3: arith.maximumf
// CHECK-COUNT-4: math.exp
// CHECK-NOT: math.exp
// CHECK: scf.for
// CHECK-COUNT-2: math.exp
tt.func public @online(%arg0: !tt.ptr<f32>, %arg1: !tt.ptr<f32>, %arg2: i32) {
  %c8_i32 = arith.constant 8 : i32
  %c0_i32 = arith.constant 0 : i32
  %cst = arith.constant dense<1.000000e+00> : tensor<8xf32>
  %cst_0 = arith.constant dense<0xFF800000> : tensor<8xf32>
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<8xf32>
  %0:2 = scf.for %arg3 = %c0_i32 to %arg2 step %c8_i32 iter_args(%arg4 = %cst_0, %arg5 = %cst_1) -> (tensor<8xf32>, tensor<8xf32>)  : i32 {
    %4 = tt.addptr %arg0, %arg3 : !tt.ptr<f32>, i32
    %5 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
    %6 = tt.splat %4 : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
    %7 = tt.addptr %6, %5 : tensor<8x!tt.ptr<f32>>, tensor<8xi32>
    %8 = tt.load %7 : tensor<8x!tt.ptr<f32>>
    %9 = arith.cmpf ogt, %arg4, %8 : tensor<8xf32>
    %10 = arith.cmpf une, %arg4, %arg4 : tensor<8xf32>
    %11 = arith.ori %9, %10 : tensor<8xi1>
    %12 = arith.select %11, %arg4, %8 : tensor<8xi1>, tensor<8xf32>
    %13 = arith.cmpf oeq, %12, %cst_0 : tensor<8xf32>
    %14 = arith.subf %arg4, %12 : tensor<8xf32>
    %15 = math.exp %14 : tensor<8xf32>
    %16 = arith.select %13, %cst, %15 : tensor<8xi1>, tensor<8xf32>
    %17 = arith.mulf %arg5, %16 : tensor<8xf32>
    %18 = arith.subf %8, %12 : tensor<8xf32>
    %19 = math.exp %18 : tensor<8xf32>
    %20 = arith.select %13, %cst, %19 : tensor<8xi1>, tensor<8xf32>
    %21 = arith.addf %17, %20 : tensor<8xf32>
    scf.yield %12, %21 : tensor<8xf32>, tensor<8xf32>
  }
  %1 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %2 = tt.splat %arg1 : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
  %3 = tt.addptr %2, %1 : tensor<8x!tt.ptr<f32>>, tensor<8xi32>
  tt.store %3, %0#1 : tensor<8x!tt.ptr<f32>>
  tt.return
}
