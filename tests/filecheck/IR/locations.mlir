// RUN: tritonx-opt %s -mlir-print-debuginfo | filecheck %s
// RUN: xdsl-opt %s -t 'triton{locations}' | filecheck %s
// RUN: tritonx-opt %s | filecheck %s --check-prefix=PLAIN

// PLAIN-NOT: loc(

// The aliases that arguments use stand above the module, all others below it.
// CHECK:      #loc1 = loc("k.py":1:0)
// CHECK-NEXT: #{{.*}} = loc("x"(#loc1))
// CHECK-NEXT: module {
// CHECK-NEXT:   tt.func @f(%x: i32 loc("x"(#loc1))) {
#start = loc("k.py":1:0)
module {
  tt.func @f(%a: i32 loc("x"(#start))) {
    // A value takes the name of its Python variable.
    // CHECK-NEXT: %total = arith.addi %x, %x : i32 loc(#[[NAMED:.*]])
    %0 = arith.addi %a, %a : i32 loc(#named)
    // CHECK-NEXT: %total_0 = arith.subi %total, %x : i32 loc(#[[CALL:.*]])
    %1 = arith.subi %0, %a : i32 loc(callsite(#named at #start))
    // CHECK-NEXT: %0 = arith.muli %x, %x : i32 loc(#[[FUSED:.*]])
    %2 = arith.muli %a, %a : i32 loc(fused<"why">[#start, "k.py":4:2 to 5:1])
    // An op without a location has its place in this file.
    // CHECK-NEXT: tt.return loc(#[[HERE:.*]])
    tt.return
  } loc(#start)
} loc(unknown)
#named = loc("total"(#range))
#range = loc("k.py":2:4 to :9)

// CHECK-DAG: #[[RANGE:loc[0-9]*]] = loc("k.py":2:4 to :9)
// CHECK-DAG: #[[LINES:loc[0-9]*]] = loc("k.py":4:2 to 5:1)
// CHECK-DAG: #[[HERE]] = loc("{{.*}}locations.mlir":24:5)
// CHECK-DAG: #[[NAMED]] = loc("total"(#[[RANGE]]))
// CHECK-DAG: #[[FUSED]] = loc(fused<"why">[#loc1, #[[LINES]]])
// CHECK-DAG: #[[CALL]] = loc(callsite(#[[NAMED]] at #loc1))
