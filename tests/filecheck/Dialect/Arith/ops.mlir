// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt - | filecheck %s

// CHECK-LABEL: @constants
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %c-1_i8 = arith.constant -1 : i8
// CHECK-NEXT: %c7 = arith.constant {note} 7 : index
// CHECK-NEXT: %cst = arith.constant 2.500000e-01 : bf16
// CHECK-NEXT: %cst_0 = arith.constant dense<[1, 2]> : tensor<2xi64>
tt.func @constants() {
  %0 = arith.constant 1 : i1
  %1 = arith.constant 255 : i8
  %2 = arith.constant {note} 7 : index
  %3 = arith.constant 0.25 : bf16
  %4 = arith.constant dense<[1, 2]> : tensor<2xi64>
  tt.return
}

// CHECK-LABEL: @flags
// CHECK-NEXT: arith.muli %arg0, %arg0 overflow<nsw, nuw> : i32
// CHECK-NEXT: arith.addi %arg0, %arg0 : i32
// CHECK-NEXT: arith.shrui %arg0, %arg0 exact : i32
// CHECK-NEXT: arith.uitofp %arg0 nneg : i32 to f32
// CHECK-NEXT: arith.divf %arg1, %arg1 toward_zero fastmath<nnan,arcp> : f32
// CHECK-NEXT: arith.truncf %arg1 upward fastmath<fast> : f32 to f16
// CHECK-NEXT: %sum, %overflow = arith.addui_extended %arg0, %arg0 : i32, i1
// CHECK-NEXT: %low, %high = arith.mulsi_extended %arg0, %arg0 : i32
tt.func @flags(%i: i32, %f: f32) {
  %0 = arith.muli %i, %i overflow<nuw, nsw> : i32
  %1 = arith.addi %i, %i overflow<none> : i32
  %2 = arith.shrui %i, %i exact : i32
  %3 = arith.uitofp %i nneg : i32 to f32
  %4 = arith.divf %f, %f toward_zero fastmath<arcp, nnan> : f32
  %5 = arith.truncf %f upward fastmath<fast> : f32 to f16
  %6:2 = arith.addui_extended %i, %i : i32, i1
  %7:2 = arith.mulsi_extended %i, %i : i32
  tt.return
}

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
module attributes {"ttg.num-warps" = 1 : i32} {
  // CHECK-LABEL: @encoded
  // CHECK-NEXT: arith.cmpf ult, %arg0, %arg0 : tensor<32xf16, #blocked>
  // CHECK-NEXT: arith.select %0, %arg0, %arg0 : tensor<32xi1, #blocked>, tensor<32xf16, #blocked>
  // CHECK-NEXT: arith.select %arg1, %1, %arg0 : tensor<32xf16, #blocked>
  // CHECK-NEXT: arith.bitcast %2 : tensor<32xf16, #blocked> to tensor<32xi16, #blocked>
  tt.func @encoded(%t: tensor<32xf16, #a>, %c: i1) {
    %0 = arith.cmpf "ult", %t, %t : tensor<32xf16, #a>
    %1 = arith.select %0, %t, %t : tensor<32xi1, #a>, tensor<32xf16, #a>
    %2 = arith.select %c, %1, %t : tensor<32xf16, #a>
    %3 = arith.bitcast %2 : tensor<32xf16, #a> to tensor<32xi16, #a>
    tt.return
  }
}
