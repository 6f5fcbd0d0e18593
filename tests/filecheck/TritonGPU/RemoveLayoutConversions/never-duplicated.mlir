// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions -allow-unregistered-dialect | filecheck %s
// RUN: xdsl-opt %s --allow-unregistered-dialect -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// Ops that could be seen to run twice keep their conversions, however cheap they are. Each case
// ends with a like op that has no such effect, and loses its conversion.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!SmallA = tensor<64xf32, #a>
!SmallB = tensor<64xf32, #b>
!SmallPtr = tensor<64x!tt.ptr<f32>, #a>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Triton would run the volatile load twice.
// CHECK-LABEL: @volatile_load
// CHECK: tt.load {{.*}}isVolatile
// CHECK-NEXT: ttg.convert_layout
// CHECK-COUNT-2: tt.load
// CHECK-NEXT: tt.return
tt.func @volatile_load(%base: !tt.ptr<f32>) -> (!SmallA, !SmallB, !SmallA, !SmallB) {
  %p = tt.splat %base : !tt.ptr<f32> -> !SmallPtr
  %x = tt.load %p {isVolatile = true} : !SmallPtr
  %kept = ttg.convert_layout %x : !SmallA -> !SmallB
  %y = tt.load %p : !SmallPtr
  %removed = ttg.convert_layout %y : !SmallA -> !SmallB
  tt.return %x, %kept, %y, %removed : !SmallA, !SmallB, !SmallA, !SmallB
}

// CHECK-LABEL: @atomic
// CHECK: tt.atomic_rmw
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.load
// CHECK-NEXT: tt.return
tt.func @atomic(%base: !tt.ptr<f32>) -> (!SmallB, !SmallB) {
  %one = arith.constant dense<1.0> : !SmallA
  %p = tt.splat %base : !tt.ptr<f32> -> !SmallPtr
  %x = tt.atomic_rmw fadd, relaxed, gpu, %p, %one : (!SmallPtr, !SmallA) -> !SmallA
  %kept = ttg.convert_layout %x : !SmallA -> !SmallB
  %y = tt.load %p : !SmallPtr
  %removed = ttg.convert_layout %y : !SmallA -> !SmallB
  tt.return %kept, %removed : !SmallB, !SmallB
}

// CHECK-LABEL: @impure_assembly
// CHECK: pure = false
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: pure = true
// CHECK-NEXT: tt.return
tt.func @impure_assembly(%f: f32) -> (!B, !B) {
  %s = tt.splat %f : f32 -> !A
  %x = tt.elementwise_inline_asm "mov.b32 $0, $1;" {constraints = "=r,r", packed_element = 1 : i32, pure = false} %s : !A -> !A
  %kept = ttg.convert_layout %x : !A -> !B
  %y = tt.elementwise_inline_asm "mov.b32 $0, $1;" {constraints = "=r,r", packed_element = 1 : i32, pure = true} %s : !A -> !A
  %removed = ttg.convert_layout %y : !A -> !B
  tt.return %kept, %removed : !B, !B
}

tt.func private @spread(f32) -> !A

// CHECK-LABEL: @call
// CHECK-NEXT: tt.call
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.splat
// CHECK-NEXT: tt.return
tt.func @call(%f: f32) -> (!B, !B) {
  %x = tt.call @spread(%f) : (f32) -> !A
  %kept = ttg.convert_layout %x : !A -> !B
  %y = tt.splat %f : f32 -> !A
  %removed = ttg.convert_layout %y : !A -> !B
  tt.return %kept, %removed : !B, !B
}

// An unknown op keeps the layouts on both of its sides.
// CHECK-LABEL: @unknown_op
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: "other.op"
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: math.exp %arg0
// CHECK-NEXT: tt.return
tt.func @unknown_op(%x: !B) -> (!B, !B) {
  %a = ttg.convert_layout %x : !B -> !A
  %y = "other.op"(%a) : (!A) -> !A
  %kept = ttg.convert_layout %y : !A -> !B
  %e = math.exp %a : !A
  %removed = ttg.convert_layout %e : !A -> !B
  tt.return %kept, %removed : !B, !B
}

}
