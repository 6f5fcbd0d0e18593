// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt | filecheck %s

// Every op of tt is printed as Triton 3.9 prints it.

// CHECK: module {
module {

  // CHECK-NEXT: tt.func private @declared(i32 {tt.divisibility = 16 : i32}, !tt.ptr<f32, "constant">) -> (f32 {tt.note})
  tt.func private @declared(i32 {tt.divisibility = 16 : i32}, !tt.ptr<f32, "constant">) -> (f32 {tt.note})

  // CHECK-NEXT: tt.func public @program(%arg0: i32, %arg1: !tt.ptr<f32, "constant">, %arg2: i1) -> f32 attributes {noinline = false} {
  // CHECK-NEXT: %0 = tt.get_program_id y : i32
  // CHECK-NEXT: %1 = tt.get_num_programs z : i32
  // CHECK-NEXT: %2 = tt.call @declared(%arg0, %arg1) : (i32, !tt.ptr<f32, "constant">) -> f32
  // CHECK-NEXT: tt.print "at " {hex = false, isSigned = array<i32: 1, 0>} : %0, %2 : i32, f32
  // CHECK-NEXT: tt.assert %arg2, "not ok" : i1
  // CHECK-NEXT: tt.grid_dependency_wait
  // CHECK-NEXT: tt.grid_dependency_launch_dependents
  // CHECK-NEXT: tt.return %2 : f32
  // CHECK-NEXT: }
  tt.func public @program(%arg0: i32, %arg1: !tt.ptr<f32, "constant">, %arg2: i1) -> f32 attributes {noinline = false} {
    %0 = tt.get_program_id y : i32
    %1 = tt.get_num_programs z : i32
    %2 = tt.call @declared(%arg0, %arg1) : (i32, !tt.ptr<f32, "constant">) -> f32
    tt.print "at " {hex = false, isSigned = array<i32: 1, 0>} : %0, %2 : i32, f32
    tt.assert %arg2, "not ok" : i1
    tt.grid_dependency_wait
    tt.grid_dependency_launch_dependents
    tt.return %2 : f32
  }

  // CHECK-NEXT: tt.func @elementwise(%arg0: tensor<8xf32>, %arg1: i64) {
  // CHECK-NEXT: %0 = tt.int_to_ptr %arg1 : i64 -> !tt.ptr<f16>
  // CHECK-NEXT: %1 = tt.addptr %0, %arg1 : !tt.ptr<f16>, i64
  // CHECK-NEXT: %2 = tt.ptr_to_int %1 : !tt.ptr<f16> -> i64
  // CHECK-NEXT: %3 = tt.bitcast %arg0 : tensor<8xf32> -> tensor<8xi32>
  // CHECK-NEXT: %4 = tt.fp_to_fp %arg0, rounding = rtz : tensor<8xf32> -> tensor<8xf8E5M2>
  // CHECK-NEXT: %5 = tt.clampf %arg0, %arg0, %arg0, propagateNan = all : tensor<8xf32>
  // CHECK-NEXT: %6 = tt.precise_sqrt %arg0 : tensor<8xf32>
  // CHECK-NEXT: %7 = tt.precise_divf %arg0, %6 : tensor<8xf32>
  // CHECK-NEXT: %8 = tt.approx_divf %arg0, %6 : tensor<8xf32>
  // CHECK-NEXT: %9 = tt.mulhiui %arg1, %2 : i64
  // CHECK-NEXT: %10 = tt.extern_elementwise %arg0 {libname = "", libpath = "", pure = true, symbol = "tanh"} : (tensor<8xf32>) -> tensor<8xf32>
  // CHECK-NEXT: %11:2 = tt.elementwise_inline_asm "nop;" {constraints = "=r,=r,r", packed_element = 1 : i32, pure = false} %arg1 : i64 -> i32, i32
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @elementwise(%arg0: tensor<8xf32>, %arg1: i64) {
    %0 = tt.int_to_ptr %arg1 : i64 -> !tt.ptr<f16>
    %1 = tt.addptr %0, %arg1 : !tt.ptr<f16>, i64
    %2 = tt.ptr_to_int %1 : !tt.ptr<f16> -> i64
    %3 = tt.bitcast %arg0 : tensor<8xf32> -> tensor<8xi32>
    %4 = tt.fp_to_fp %arg0, rounding = rtz : tensor<8xf32> -> tensor<8xf8E5M2>
    %5 = tt.clampf %arg0, %arg0, %arg0, propagateNan = all : tensor<8xf32>
    %6 = tt.precise_sqrt %arg0 : tensor<8xf32>
    %7 = tt.precise_divf %arg0, %6 : tensor<8xf32>
    %8 = tt.approx_divf %arg0, %6 : tensor<8xf32>
    %9 = tt.mulhiui %arg1, %2 : i64
    %10 = tt.extern_elementwise %arg0 {libname = "", libpath = "", pure = true, symbol = "tanh"} : (tensor<8xf32>) -> tensor<8xf32>
    %11:2 = tt.elementwise_inline_asm "nop;" {constraints = "=r,=r,r", packed_element = 1 : i32, pure = false} %arg1 : i64 -> i32, i32
    tt.return
  }

  // CHECK-NEXT: tt.func @memory(%arg0: tensor<8x!tt.ptr<i32>>, %arg1: tensor<8xi1>, %arg2: tensor<8xi32>, %arg3: i64) {
  // CHECK-NEXT: %0 = tt.load %arg0, %arg1, %arg2 {isVolatile = true} : tensor<8x!tt.ptr<i32>>
  // CHECK-NEXT: tt.store %arg0, %0, %arg1 {cachePolicy = #tt.cache_policy<cache_modifier = wb, eviction_policy = evict_last>} : tensor<8x!tt.ptr<i32>>
  // CHECK-NEXT: %1 = tt.atomic_load acquire, sys, %arg0, %arg1 : (tensor<8x!tt.ptr<i32>>, tensor<8xi1>) -> tensor<8xi32>
  // CHECK-NEXT: tt.atomic_store release, cta, %arg0, %1 : tensor<8x!tt.ptr<i32>>
  // CHECK-NEXT: %2 = tt.atomic_poll relaxed, gpu, %arg0, %arg2 timeout %arg3 : tensor<8x!tt.ptr<i32>>, tensor<8xi32> -> tensor<8xi1>
  // CHECK-NEXT: %3 = tt.atomic_rmw umax, acq_rel, gpu, %arg0, %arg2 : (tensor<8x!tt.ptr<i32>>, tensor<8xi32>) -> tensor<8xi32>
  // CHECK-NEXT: %4 = tt.atomic_cas acq_rel, gpu, %arg0, %arg2, %3 : (tensor<8x!tt.ptr<i32>>, tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @memory(%arg0: tensor<8x!tt.ptr<i32>>, %arg1: tensor<8xi1>, %arg2: tensor<8xi32>, %arg3: i64) {
    %0 = tt.load %arg0, %arg1, %arg2 {isVolatile = true} : tensor<8x!tt.ptr<i32>>
    tt.store %arg0, %0, %arg1 {cachePolicy = #tt.cache_policy<cache_modifier = wb, eviction_policy = evict_last>} : tensor<8x!tt.ptr<i32>>
    %1 = tt.atomic_load acquire, sys, %arg0, %arg1 : (tensor<8x!tt.ptr<i32>>, tensor<8xi1>) -> tensor<8xi32>
    tt.atomic_store release, cta, %arg0, %1 : tensor<8x!tt.ptr<i32>>
    %2 = tt.atomic_poll relaxed, gpu, %arg0, %arg2 timeout %arg3 : tensor<8x!tt.ptr<i32>>, tensor<8xi32> -> tensor<8xi1>
    %3 = tt.atomic_rmw umax, acq_rel, gpu, %arg0, %arg2 : (tensor<8x!tt.ptr<i32>>, tensor<8xi32>) -> tensor<8xi32>
    %4 = tt.atomic_cas acq_rel, gpu, %arg0, %arg2, %3 : (tensor<8x!tt.ptr<i32>>, tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
    tt.return
  }

  // CHECK-NEXT: tt.func @descriptors(%arg0: !tt.ptr<i32>, %arg1: i32, %arg2: i64, %arg3: tensor<8xi32>) {
  // CHECK-NEXT: %0 = tt.make_tensor_descriptor %arg0, [%arg1, %arg1], [%arg2, %arg2] : <i32>, <1x16xsi32>
  // CHECK-NEXT: %1 = tt.descriptor_load %0[%arg1, %arg1] : !tt.tensordesc<1x16xsi32> -> tensor<16xi32>
  // CHECK-NEXT: tt.descriptor_store %0[%arg1, %arg1], %1 : !tt.tensordesc<1x16xsi32>, tensor<16xi32>
  // CHECK-NEXT: tt.descriptor_reduce min, %0[%arg1, %arg1], %1 : !tt.tensordesc<1x16xsi32>, tensor<16xi32>
  // CHECK-NEXT: %2 = tt.descriptor_gather %0[%arg3, %arg1] : (!tt.tensordesc<1x16xsi32>, tensor<8xi32>, i32) -> tensor<8x16xi32>
  // CHECK-NEXT: tt.descriptor_scatter %0[%arg3, %arg1], %2 : !tt.tensordesc<1x16xsi32>, tensor<8xi32>, i32, tensor<8x16xi32>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @descriptors(%arg0: !tt.ptr<i32>, %arg1: i32, %arg2: i64, %arg3: tensor<8xi32>) {
    %0 = tt.make_tensor_descriptor %arg0, [%arg1, %arg1], [%arg2, %arg2] : <i32>, <1x16xsi32>
    %1 = tt.descriptor_load %0[%arg1, %arg1] : !tt.tensordesc<1x16xsi32> -> tensor<16xi32>
    tt.descriptor_store %0[%arg1, %arg1], %1 : !tt.tensordesc<1x16xsi32>, tensor<16xi32>
    tt.descriptor_reduce min, %0[%arg1, %arg1], %1 : !tt.tensordesc<1x16xsi32>, tensor<16xi32>
    %2 = tt.descriptor_gather %0[%arg3, %arg1] : (!tt.tensordesc<1x16xsi32>, tensor<8xi32>, i32) -> tensor<8x16xi32>
    tt.descriptor_scatter %0[%arg3, %arg1], %2 : !tt.tensordesc<1x16xsi32>, tensor<8xi32>, i32, tensor<8x16xi32>
    tt.return
  }

  // CHECK-NEXT: tt.func @shapes(%arg0: i32) {
  // CHECK-NEXT: %0 = tt.make_range {end = 8 : i32, start = 4 : i32} : tensor<4xi32>
  // CHECK-NEXT: %1 = tt.splat %arg0 : i32 -> tensor<1xi32>
  // CHECK-NEXT: %2 = tt.unsplat %1 : tensor<1xi32>
  // CHECK-NEXT: %3 = tt.expand_dims %0 {axis = 0 : i32} : tensor<4xi32> -> tensor<1x4xi32>
  // CHECK-NEXT: %4 = tt.broadcast %3 : tensor<1x4xi32> -> tensor<2x4xi32>
  // CHECK-NEXT: %5 = tt.trans %4 {order = array<i32: 1, 0>} : tensor<2x4xi32> -> tensor<4x2xi32>
  // CHECK-NEXT: %outLHS, %outRHS = tt.split %5 : tensor<4x2xi32> -> tensor<4xi32>
  // CHECK-NEXT: %6 = tt.join %outRHS, %outLHS : tensor<4xi32> -> tensor<4x2xi32>
  // CHECK-NEXT: %7 = tt.reshape %6 allow_reorder efficient_layout : tensor<4x2xi32> -> tensor<8xi32>
  // CHECK-NEXT: %8 = tt.cat %7, %7 : tensor<8xi32> -> tensor<16xi32>
  // CHECK-NEXT: %9 = tt.gather %8[%0] {axis = 0 : i32} : (tensor<16xi32>, tensor<4xi32>) -> tensor<4xi32>
  // CHECK-NEXT: %10 = tt.histogram %8 : tensor<16xi32> -> tensor<2xi32>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @shapes(%arg0: i32) {
    %0 = tt.make_range {end = 8 : i32, start = 4 : i32} : tensor<4xi32>
    %1 = tt.splat %arg0 : i32 -> tensor<1xi32>
    %2 = tt.unsplat %1 : tensor<1xi32>
    %3 = tt.expand_dims %0 {axis = 0 : i32} : tensor<4xi32> -> tensor<1x4xi32>
    %4 = tt.broadcast %3 : tensor<1x4xi32> -> tensor<2x4xi32>
    %5 = tt.trans %4 {order = array<i32: 1, 0>} : tensor<2x4xi32> -> tensor<4x2xi32>
    %outLHS, %outRHS = tt.split %5 : tensor<4x2xi32> -> tensor<4xi32>
    %6 = tt.join %outRHS, %outLHS : tensor<4xi32> -> tensor<4x2xi32>
    %7 = tt.reshape %6 allow_reorder efficient_layout : tensor<4x2xi32> -> tensor<8xi32>
    %8 = tt.cat %7, %7 : tensor<8xi32> -> tensor<16xi32>
    %9 = tt.gather %8[%0] {axis = 0 : i32} : (tensor<16xi32>, tensor<4xi32>) -> tensor<4xi32>
    %10 = tt.histogram %8 : tensor<16xi32> -> tensor<2xi32>
    tt.return
  }

  // CHECK-NEXT: tt.func @regions(%arg0: tensor<4x8xf32>) {
  // CHECK-NEXT: %0 = "tt.reduce"(%arg0) <{axis = 1 : i32}> ({
  // CHECK-NEXT: ^bb0(%arg1: f32, %arg2: f32):
  // CHECK-NEXT: tt.reduce.return %arg1 : f32
  // CHECK-NEXT: }) : (tensor<4x8xf32>) -> tensor<4xf32>
  // CHECK-NEXT: %1 = "tt.scan"(%0) <{axis = 0 : i32, reverse = true}> ({
  // CHECK-NEXT: ^bb0(%arg1: f32, %arg2: f32):
  // CHECK-NEXT: tt.scan.return %arg2 : f32
  // CHECK-NEXT: }) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK-NEXT: %2 = "tt.map_elementwise"(%1) <{pack = 2 : i32}> ({
  // CHECK-NEXT: ^bb0(%arg1: f32, %arg2: f32):
  // CHECK-NEXT: tt.map_elementwise.return %arg2, %arg1 : f32, f32
  // CHECK-NEXT: }) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @regions(%arg0: tensor<4x8xf32>) {
    %0 = "tt.reduce"(%arg0) <{axis = 1 : i32}> ({
    ^bb0(%arg1: f32, %arg2: f32):
      tt.reduce.return %arg1 : f32
    }) : (tensor<4x8xf32>) -> tensor<4xf32>
    %1 = "tt.scan"(%0) <{axis = 0 : i32, reverse = true}> ({
    ^bb0(%arg1: f32, %arg2: f32):
      tt.scan.return %arg2 : f32
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %2 = "tt.map_elementwise"(%1) <{pack = 2 : i32}> ({
    ^bb0(%arg1: f32, %arg2: f32):
      tt.map_elementwise.return %arg2, %arg1 : f32, f32
    }) : (tensor<4xf32>) -> tensor<4xf32>
    tt.return
  }

  // CHECK-NEXT: tt.func @dots(%arg0: tensor<16x16xf32>, %arg1: tensor<16x32xi8>, %arg2: tensor<16x2xi8>, %arg3: tensor<64x16xbf16>) {
  // CHECK-NEXT: %0 = tt.dot %arg0, %arg0, %arg0, inputPrecision = tf32x3 : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
  // CHECK-NEXT: %1 = tt.dot_scaled %arg1 scale %arg2, %arg3, %0 lhs = e2m1 rhs = bf16 {fastMath = false} : tensor<16x32xi8>, tensor<16x2xi8> * tensor<64x16xbf16> -> tensor<16x16xf32>
  // CHECK-NEXT: tt.return
  // CHECK-NEXT: }
  tt.func @dots(%arg0: tensor<16x16xf32>, %arg1: tensor<16x32xi8>, %arg2: tensor<16x2xi8>, %arg3: tensor<64x16xbf16>) {
    %0 = tt.dot %arg0, %arg0, %arg0, inputPrecision = tf32x3 : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
    %1 = tt.dot_scaled %arg1 scale %arg2, %arg3, %0 lhs = e2m1 rhs = bf16 {fastMath = false} : tensor<16x32xi8>, tensor<16x2xi8> * tensor<64x16xbf16> -> tensor<16x16xf32>
    tt.return
  }

}
