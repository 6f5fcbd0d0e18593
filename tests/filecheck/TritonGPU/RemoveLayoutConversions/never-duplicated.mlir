// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions -allow-unregistered-dialect | filecheck %s
// RUN: xdsl-opt %s --allow-unregistered-dialect -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Ops that could be seen to run twice keep their conversions, however cheap they are.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!SmallA = tensor<64xf32, #a>
!SmallB = tensor<64xf32, #b>
!SmallPtr = tensor<64x!tt.ptr<f32>, #a>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// CHECK-LABEL: @volatile_load
// CHECK: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @volatile_load(%base: !tt.ptr<f32>) -> (!SmallA, !SmallB) {
  %p = tt.splat %base : !tt.ptr<f32> -> !SmallPtr
  %x = tt.load %p {isVolatile = true} : !SmallPtr
  %b = ttg.convert_layout %x : !SmallA -> !SmallB
  tt.return %x, %b : !SmallA, !SmallB
}

// CHECK-LABEL: @atomic
// CHECK: tt.atomic_rmw
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @atomic(%base: !tt.ptr<f32>) -> !SmallB {
  %one = arith.constant dense<1.0> : !SmallA
  %p = tt.splat %base : !tt.ptr<f32> -> !SmallPtr
  %x = tt.atomic_rmw fadd, relaxed, gpu, %p, %one : (!SmallPtr, !SmallA) -> !SmallA
  %b = ttg.convert_layout %x : !SmallA -> !SmallB
  tt.return %b : !SmallB
}

// CHECK-LABEL: @impure_assembly
// CHECK: tt.elementwise_inline_asm
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @impure_assembly(%f: f32) -> !B {
  %s = tt.splat %f : f32 -> !A
  %x = tt.elementwise_inline_asm "mov.b32 $0, $1;" {constraints = "=r,r", packed_element = 1 : i32, pure = false} %s : !A -> !A
  %b = ttg.convert_layout %x : !A -> !B
  tt.return %b : !B
}

tt.func private @source() -> !A

// CHECK-LABEL: @call
// CHECK-NEXT: tt.call
// CHECK-NEXT: ttg.convert_layout
tt.func @call() -> !B {
  %x = tt.call @source() : () -> !A
  %b = ttg.convert_layout %x : !A -> !B
  tt.return %b : !B
}

// An unknown op keeps the layouts on both of its sides.
// CHECK-LABEL: @unknown_op
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: "other.op"
// CHECK-NEXT: ttg.convert_layout
tt.func @unknown_op(%y: !B) -> !B {
  %a = ttg.convert_layout %y : !B -> !A
  %x = "other.op"(%a) : (!A) -> !A
  %b = ttg.convert_layout %x : !A -> !B
  tt.return %b : !B
}

}
