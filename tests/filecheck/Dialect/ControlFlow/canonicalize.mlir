// RUN: tritonx-opt %s -canonicalize | filecheck %s

// CHECK-LABEL: @diamond_becomes_select
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: tt.return %0
tt.func @diamond_becomes_select(%c: i1, %a: f32, %b: f32) -> f32 {
  cf.cond_br %c, ^left, ^right
^left:
  cf.br ^join(%a : f32)
^right:
  cf.br ^join(%b : f32)
^join(%r: f32):
  tt.return %r : f32
}

// CHECK-LABEL: @known_case
// CHECK-NEXT: tt.return %arg1
tt.func @known_case(%a: f32, %b: f32) -> f32 {
  %true = arith.constant true
  %key = arith.constant -1 : i8
  cf.assert %true, "never fails"
  cf.switch %key : i8, [default: ^done(%a : f32), 255: ^done(%b : f32)]
^done(%r: f32):
  tt.return %r : f32
}

// CHECK-LABEL: @argument_feeds_only_itself
// CHECK-NEXT: cf.br ^bb1
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: tt.load
// CHECK-NEXT: cf.cond_br %0, ^bb1, ^bb2
tt.func @argument_feeds_only_itself(%p: !tt.ptr<i1>, %x: i32) {
  cf.br ^again(%x : i32)
^again(%count: i32):
  %more = arith.addi %count, %x : i32
  %go = tt.load %p : !tt.ptr<i1>
  cf.cond_br %go, ^again(%more : i32), ^done
^done:
  tt.return
}

// An op that nothing reaches may use its own result.
// CHECK-LABEL: @unreachable_cycle
// CHECK-NEXT: tt.return %arg0
// CHECK-NEXT: }
tt.func @unreachable_cycle(%x: i32) -> i32 {
  tt.return %x : i32
^lost:
  %zero = arith.constant 0 : i32
  %0 = arith.addi %0, %zero : i32
  tt.return %0 : i32
}
