// RUN: tritonx-opt %s -triton-sink-splats | filecheck %s

// The count starts equal in all elements and stays so. The sum starts so too, but does not.
// CHECK: scf.for {{.*}} -> (f32, tensor<64xf32>)
// CHECK: %[[COUNT:.*]] = arith.addf %{{.*}} : f32
// CHECK: tt.splat %[[COUNT]]
// CHECK: scf.yield %[[COUNT]]
tt.func @count(%x: tensor<64xf32>, %start: i32, %end: i32, %step: i32) -> tensor<64xf32> {
  %one = arith.constant dense<1.0> : tensor<64xf32>
  %r:2 = scf.for %i = %start to %end step %step iter_args(%count = %one, %sum = %one) -> (tensor<64xf32>, tensor<64xf32>) : i32 {
    %more = arith.addf %count, %one : tensor<64xf32>
    %part = arith.divf %x, %more : tensor<64xf32>
    %total = arith.addf %sum, %part : tensor<64xf32>
    scf.yield %more, %total : tensor<64xf32>, tensor<64xf32>
  }
  tt.return %r#1 : tensor<64xf32>
}
