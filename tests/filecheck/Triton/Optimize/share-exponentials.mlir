// RUN: tritonx-opt %s -triton-share-exponentials | filecheck %s

// CHECK-LABEL: @maximum
// CHECK: math.absf
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: tt.func {{.*}}@minimum
// CHECK-COUNT-2: math.exp
tt.func @maximum(%a: f32, %b: f32) -> (f32, f32) {
  %m = arith.maxnumf %a, %b : f32
  %x = arith.subf %a, %m : f32
  %y = arith.subf %b, %m : f32
  %r = math.exp %x : f32
  %s = math.exp %y : f32
  tt.return %r, %s : f32, f32
}
tt.func @minimum(%a: f32, %b: f32) -> (f32, f32) {
  %less = arith.cmpf olt, %a, %b : f32
  %m = arith.select %less, %a, %b : f32
  %x = arith.subf %a, %m : f32
  %y = arith.subf %b, %m : f32
  %r = math.exp %x : f32
  %s = math.exp %y : f32
  tt.return %r, %s : f32, f32
}
