// RUN: tritonx-opt %s -canonicalize | filecheck %s

// A long run of `if`s is joined in one step. Each still sees what the one before it yielded.

// CHECK-LABEL: @long_run
// CHECK: scf.if %arg0 -> (f32) {
// CHECK-NEXT: %[[FIRST:.*]] = math.exp %arg1
// CHECK-NEXT: math.exp %[[FIRST]]
// CHECK-COUNT-31: math.exp
// CHECK-NEXT: %[[LAST:.*]] = math.exp
// CHECK-NEXT: scf.yield %[[LAST]]
// CHECK-NEXT: } else {
// CHECK-NEXT: %[[OTHER:.*]] = math.sin %arg1
// CHECK-NEXT: scf.yield %[[OTHER]]
// CHECK-NEXT: }
// CHECK-NEXT: tt.return
tt.func @long_run(%c: i1, %v0: f32) -> f32 {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %v1 = scf.if %c -> f32 { %e = math.exp %v0 : f32 scf.yield %e : f32 } else { scf.yield %v0 : f32 }
  %v2 = scf.if %c -> f32 { %e = math.exp %v1 : f32 scf.yield %e : f32 } else { scf.yield %v1 : f32 }
  %v3 = scf.if %c -> f32 { %e = math.exp %v2 : f32 scf.yield %e : f32 } else { scf.yield %v2 : f32 }
  %v4 = scf.if %c -> f32 { %e = math.exp %v3 : f32 scf.yield %e : f32 } else { scf.yield %v3 : f32 }
  %v5 = scf.if %c -> f32 { %e = math.exp %v4 : f32 scf.yield %e : f32 } else { scf.yield %v4 : f32 }
  %v6 = scf.if %c -> f32 { %e = math.exp %v5 : f32 scf.yield %e : f32 } else { scf.yield %v5 : f32 }
  %v7 = scf.if %c -> f32 { %e = math.exp %v6 : f32 scf.yield %e : f32 } else { scf.yield %v6 : f32 }
  %v8 = scf.if %c -> f32 { %e = math.exp %v7 : f32 scf.yield %e : f32 } else { scf.yield %v7 : f32 }
  %v9 = scf.if %c -> f32 { %e = math.exp %v8 : f32 scf.yield %e : f32 } else { scf.yield %v8 : f32 }
  %v10 = scf.if %c -> f32 { %e = math.exp %v9 : f32 scf.yield %e : f32 } else { scf.yield %v9 : f32 }
  %v11 = scf.if %c -> f32 { %e = math.exp %v10 : f32 scf.yield %e : f32 } else { scf.yield %v10 : f32 }
  %v12 = scf.if %c -> f32 { %e = math.exp %v11 : f32 scf.yield %e : f32 } else { scf.yield %v11 : f32 }
  %v13 = scf.if %c -> f32 { %e = math.exp %v12 : f32 scf.yield %e : f32 } else { scf.yield %v12 : f32 }
  %v14 = scf.if %c -> f32 { %e = math.exp %v13 : f32 scf.yield %e : f32 } else { scf.yield %v13 : f32 }
  %v15 = scf.if %c -> f32 { %e = math.exp %v14 : f32 scf.yield %e : f32 } else { scf.yield %v14 : f32 }
  %v16 = scf.if %c -> f32 { %e = math.exp %v15 : f32 scf.yield %e : f32 } else { scf.yield %v15 : f32 }
  %v17 = scf.if %c -> f32 { %e = math.exp %v16 : f32 scf.yield %e : f32 } else { scf.yield %v16 : f32 }
  %v18 = scf.if %c -> f32 { %e = math.exp %v17 : f32 scf.yield %e : f32 } else { scf.yield %v17 : f32 }
  %v19 = scf.if %c -> f32 { %e = math.exp %v18 : f32 scf.yield %e : f32 } else { scf.yield %v18 : f32 }
  %v20 = scf.if %c -> f32 { %e = math.exp %v19 : f32 scf.yield %e : f32 } else { scf.yield %v19 : f32 }
  %v21 = scf.if %c -> f32 { %e = math.exp %v20 : f32 scf.yield %e : f32 } else { scf.yield %v20 : f32 }
  %v22 = scf.if %c -> f32 { %e = math.exp %v21 : f32 scf.yield %e : f32 } else { scf.yield %v21 : f32 }
  %v23 = scf.if %c -> f32 { %e = math.exp %v22 : f32 scf.yield %e : f32 } else { scf.yield %v22 : f32 }
  %v24 = scf.if %c -> f32 { %e = math.exp %v23 : f32 scf.yield %e : f32 } else { scf.yield %v23 : f32 }
  %v25 = scf.if %c -> f32 { %e = math.exp %v24 : f32 scf.yield %e : f32 } else { scf.yield %v24 : f32 }
  %v26 = scf.if %c -> f32 { %e = math.exp %v25 : f32 scf.yield %e : f32 } else { scf.yield %v25 : f32 }
  %v27 = scf.if %c -> f32 { %e = math.exp %v26 : f32 scf.yield %e : f32 } else { scf.yield %v26 : f32 }
  %v28 = scf.if %c -> f32 { %e = math.exp %v27 : f32 scf.yield %e : f32 } else { scf.yield %v27 : f32 }
  %v29 = scf.if %c -> f32 { %e = math.exp %v28 : f32 scf.yield %e : f32 } else { scf.yield %v28 : f32 }
  %v30 = scf.if %c -> f32 { %e = math.exp %v29 : f32 scf.yield %e : f32 } else { scf.yield %v29 : f32 }
  %v31 = scf.if %c -> f32 { %e = math.exp %v30 : f32 scf.yield %e : f32 } else { scf.yield %v30 : f32 }
  %v32 = scf.if %c -> f32 { %e = math.exp %v31 : f32 scf.yield %e : f32 } else { scf.yield %v31 : f32 }
  %v33 = scf.if %c -> f32 { %e = math.exp %v32 : f32 scf.yield %e : f32 } else { scf.yield %v32 : f32 }
  %v34 = scf.if %c -> f32 { %e = math.exp %v33 : f32 scf.yield %e : f32 } else { scf.yield %v33 : f32 }
  %last = scf.if %not -> f32 { %s = math.sin %v34 : f32 scf.yield %s : f32 } else { scf.yield %v34 : f32 }
  tt.return %last : f32
}
