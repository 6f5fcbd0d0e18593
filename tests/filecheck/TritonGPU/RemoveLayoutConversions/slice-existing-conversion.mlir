// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A conversion that already exists ends a backward slice, for the uses that it dominates.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!PtrB = tensor<512x!tt.ptr<f32>, #b>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// The walk ends at %x, whose conversion dominates it: the exp is redone from that conversion.
// CHECK-LABEL: @existing_conversion
// CHECK: %[[B:.*]] = ttg.convert_layout %arg0
// CHECK-NOT: ttg.convert_layout
// CHECK: math.exp %[[B]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @existing_conversion(%x: !A, %p: !PtrB) {
  %first = ttg.convert_layout %x : !A -> !B
  tt.store %p, %first : !PtrB
  %e = math.exp %x : !A
  %second = ttg.convert_layout %e : !A -> !B
  tt.store %p, %second : !PtrB
  tt.return
}

// The five functions above the existing conversion are not charged to the second one.
// CHECK-LABEL: @existing_conversion_is_free
// CHECK-COUNT-5: math.exp
// CHECK-NEXT: %[[B:.*]] = ttg.convert_layout
// CHECK-NEXT: math.log %[[B]]
// CHECK-NEXT: tt.return
tt.func @existing_conversion_is_free(%f: f32) -> (!A, !B, !B) {
  %0 = tt.splat %f : f32 -> !A
  %1 = math.exp %0 : !A
  %2 = math.exp %1 : !A
  %3 = math.exp %2 : !A
  %4 = math.exp %3 : !A
  %5 = math.exp %4 : !A
  %first = ttg.convert_layout %5 : !A -> !B
  %log = math.log %5 : !A
  %second = ttg.convert_layout %log : !A -> !B
  tt.return %5, %first, %second : !A, !B, !B
}

// A conversion inside a branch does not dominate what follows the branch.
// CHECK-LABEL: @conversion_in_a_branch
// CHECK: scf.if
// CHECK: ttg.convert_layout
// CHECK: }
// CHECK: math.log
// CHECK-NEXT: ttg.convert_layout
tt.func @conversion_in_a_branch(%f: f32, %p: !PtrB, %go: i1, %lo: i32, %hi: i32) -> !B {
  %s = tt.splat %f : f32 -> !A
  %x = scf.for %i = %lo to %hi step %hi iter_args(%v = %s) -> (!A) : i32 {
    %e = math.exp %v : !A
    scf.yield %e : !A
  }
  scf.if %go {
    %first = ttg.convert_layout %x : !A -> !B
    tt.store %p, %first : !PtrB
  }
  %log = math.log %x : !A
  %second = ttg.convert_layout %log : !A -> !B
  tt.return %second : !B
}

}
