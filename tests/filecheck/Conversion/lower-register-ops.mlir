// RUN: tritonx-opt %s -tritongpu-lower-register-ops | filecheck %s
// RUN: tritonx-opt %s -tritongpu-lower-register-ops=forward=false | filecheck %s --check-prefix=PLAIN

#two = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
#one = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>
#columns = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [0, 1]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32} {

// CHECK-LABEL: llvm.func internal @chain(%arg0: !llvm.struct<(f32, f32)>) -> !llvm.struct<(f32, f32)>
// CHECK-NEXT: %0 = llvm.mlir.constant(2.000000e+00 : f32) : f32
// CHECK-NEXT: %1 = llvm.extractvalue %arg0[0]
// CHECK-NEXT: %2 = llvm.extractvalue %arg0[1]
// CHECK-NEXT: %3 = llvm.fmul %1, %0
// CHECK-NEXT: %4 = llvm.fmul %2, %0
// CHECK-NEXT: %5 = llvm.fneg %3
// CHECK-NEXT: %6 = llvm.fneg %4
// CHECK-NEXT: %7 = llvm.mlir.undef
// CHECK-NEXT: %8 = llvm.insertvalue %5, %7[0]
// CHECK-NEXT: %9 = llvm.insertvalue %6, %8[1]
// CHECK-NEXT: llvm.return %9
// PLAIN-LABEL: @chain
// PLAIN: %[[PRODUCT:.*]] = llvm.fmul
// PLAIN: llvm.insertvalue %[[PRODUCT]]
// PLAIN: %[[AGAIN:.*]] = llvm.extractvalue
// PLAIN: llvm.fneg %[[AGAIN]]
tt.func private @chain(%x: tensor<64xf32, #two>) -> tensor<64xf32, #two> {
  %c = arith.constant dense<2.0> : tensor<64xf32, #two>
  %0 = arith.mulf %x, %c : tensor<64xf32, #two>
  %1 = arith.negf %0 : tensor<64xf32, #two>
  tt.return %1 : tensor<64xf32, #two>
}

// CHECK-LABEL: llvm.func @meets_other_ops(%arg0: !llvm.ptr<1> {tt.divisibility = 16 : i32})
// CHECK-NEXT: %[[RANGE:.*]] = tt.make_range
// CHECK-NEXT: %[[STRUCT:.*]] = builtin.unrealized_conversion_cast %[[RANGE]] : {{.*}} to !llvm.struct<(i32, i32)>
// CHECK-NEXT: %[[I:.*]] = llvm.extractvalue %[[STRUCT]][0]
// CHECK: llvm.getelementptr %arg0[%[[I]]] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f16
// CHECK: %[[POINTERS:.*]] = builtin.unrealized_conversion_cast %{{.*}} to tensor<64x!tt.ptr<f16>,
// CHECK-NEXT: %[[X:.*]] = tt.load %[[POINTERS]]
// CHECK-NEXT: tt.store %[[POINTERS]], %[[X]]
// CHECK-NEXT: llvm.return
tt.func public @meets_other_ops(%p: !tt.ptr<f16> {tt.divisibility = 16 : i32}) {
  %r = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32, #two>
  %ps = tt.splat %p : !tt.ptr<f16> -> tensor<64x!tt.ptr<f16>, #two>
  %qs = tt.addptr %ps, %r : tensor<64x!tt.ptr<f16>, #two>, tensor<64xi32, #two>
  %x = tt.load %qs : tensor<64x!tt.ptr<f16>, #two>
  tt.store %qs, %x : tensor<64x!tt.ptr<f16>, #two>
  tt.return
}

// CHECK-LABEL: @reorders_registers
// CHECK: llvm.insertvalue %0, %{{.*}}[0]
// CHECK-NEXT: llvm.insertvalue %2, %{{.*}}[1]
// CHECK-NEXT: llvm.insertvalue %1, %{{.*}}[2]
// CHECK-NEXT: llvm.insertvalue %3, %{{.*}}[3]
tt.func private @reorders_registers(%x: tensor<64x2xi8, #rows>) -> tensor<64x2xi8, #columns> {
  %0 = ttg.convert_layout %x : tensor<64x2xi8, #rows> -> tensor<64x2xi8, #columns>
  tt.return %0 : tensor<64x2xi8, #columns>
}

// The sum is lowered, and the conversion of it is not.
// CHECK-LABEL: @needs_other_threads
// CHECK-COUNT-2: llvm.add
// CHECK: ttg.convert_layout
tt.func private @needs_other_threads(%x: tensor<64xi8, #two>) -> tensor<64xi8, #one> {
  %sum = arith.addi %x, %x : tensor<64xi8, #two>
  %0 = ttg.convert_layout %sum : tensor<64xi8, #two> -> tensor<64xi8, #one>
  tt.return %0 : tensor<64xi8, #one>
}

// CHECK-LABEL: @small_floats(%arg0: i1, %arg1: !llvm.struct<(i8)>)
// CHECK: llvm.mlir.constant(1.000000e+00 : f8E5M2) : i8
// CHECK: llvm.select %arg0, %{{.*}} : i1, i8
// CHECK: arith.extf
tt.func private @small_floats(%c: i1, %x: tensor<32xf8E5M2, #one>) -> tensor<32xf32, #one> {
  %one = arith.constant dense<1.0> : tensor<32xf8E5M2, #one>
  %0 = arith.select %c, %x, %one : tensor<32xf8E5M2, #one>
  %1 = arith.extf %0 : tensor<32xf8E5M2, #one> to tensor<32xf32, #one>
  tt.return %1 : tensor<32xf32, #one>
}

// CHECK-LABEL: @caller
// CHECK-NEXT: %0 = llvm.call @callee(%arg0) : (i32) -> !llvm.struct<(i32, i1)>
// CHECK-NEXT: %1 = llvm.extractvalue %0[0]
// CHECK: llvm.return %1
tt.func private @caller(%x: i32) -> i32 {
  %0:2 = tt.call @callee(%x) : (i32) -> (i32, i1)
  tt.return %0#0 : i32
}

// CHECK-LABEL: llvm.func internal @callee(%arg0: i32) -> !llvm.struct<(i32, i1)>
// CHECK-NEXT: llvm.icmp "slt" %arg0, %arg0
tt.func private @callee(%x: i32) -> (i32, i1) {
  %0 = arith.cmpi slt, %x, %x : i32
  tt.return %x, %0 : i32, i1
}

// CHECK-LABEL: @defined_in_a_later_block
// CHECK: ^bb1:
// CHECK-NEXT: llvm.fneg %[[SUM:.*]] : f32
// CHECK: ^bb2:
// CHECK: %[[SUM]] = llvm.fadd
tt.func private @defined_in_a_later_block(%x: tensor<32xf32, #one>) -> tensor<32xf32, #one> {
  cf.br ^define
^use:
  %1 = arith.negf %0 : tensor<32xf32, #one>
  tt.return %1 : tensor<32xf32, #one>
^define:
  %0 = arith.addf %x, %x : tensor<32xf32, #one>
  cf.br ^use
}

// CHECK-LABEL: tt.func private @has_no_layout
// CHECK-NEXT: arith.addi
// CHECK-NEXT: tt.return
// CHECK: llvm.func internal @has_a_layout
// CHECK: llvm.add
tt.func private @has_no_layout(%x: tensor<8xi32>) -> tensor<8xi32> {
  %0 = arith.addi %x, %x : tensor<8xi32>
  tt.return %0 : tensor<8xi32>
}
tt.func private @has_a_layout(%x: tensor<32xi32, #one>) -> tensor<32xi32, #one> {
  %0 = arith.addi %x, %x : tensor<32xi32, #one>
  tt.return %0 : tensor<32xi32, #one>
}
}
