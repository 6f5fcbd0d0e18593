// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A conversion that already exists ends a backward slice, for the uses that it dominates.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
!IntRows = tensor<32x32xi32, #rows>
!PtrRows = tensor<32x32x!tt.ptr<f32>, #rows>
!PtrCols = tensor<32x32x!tt.ptr<f32>, #cols>
!IntCols = tensor<32x32xi32, #cols>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// The walk ends at %x, whose conversion dominates it: the exp is redone from that conversion.
// Mirrors: TritonGPU/combine.mlir @reuse_layout_conversion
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

// The first conversion comes after the product, so the product's copy cannot read it. The sum's can.
// Mirrors: TritonGPU/combine.mlir @respect_dominance
// CHECK-LABEL: @later_conversion_is_not_reused
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK-NEXT: %[[B:.*]] = ttg.convert_layout %arg0
// CHECK-NEXT: ttg.convert_layout %[[SQUARE]]
// CHECK-NEXT: arith.addf %[[B]], %[[B]]
// CHECK-NEXT: tt.return
tt.func @later_conversion_is_not_reused(%x: !A) -> (!B, !B, !B) {
  %square = arith.mulf %x, %x : !A
  %first = ttg.convert_layout %x : !A -> !B
  %kept = ttg.convert_layout %square : !A -> !B
  %sum = arith.addf %x, %x : !A
  %removed = ttg.convert_layout %sum : !A -> !B
  tt.return %first, %kept, %removed : !B, !B, !B
}

// The first conversion is too costly to remove, and is recorded for reuse. The second goes, which
// makes the third one's slice cheap. That slice must not read the first, which comes after it.
// Mirrors: TritonGPU/combine.mlir @kernel
// CHECK-LABEL: @recorded_conversion_comes_too_late
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @recorded_conversion_comes_too_late(%f: f32) -> (!B, !B, !B) {
  %0 = tt.splat %f : f32 -> !A
  %1 = math.exp %0 : !A
  %2 = math.exp %1 : !A
  %3 = math.exp %2 : !A
  %4 = math.exp %3 : !A
  %5 = math.exp %4 : !A
  %6 = math.exp %5 : !A
  %first = ttg.convert_layout %5 : !A -> !B
  %second = ttg.convert_layout %4 : !A -> !B
  %third = ttg.convert_layout %6 : !A -> !B
  tt.return %first, %second, %third : !B, !B, !B
}

// Neither side's conversion dominates the other's. Within one side, the first serves again.
// Mirrors: TritonGPU/combine.mlir @remat_across_regions
// CHECK-LABEL: @one_conversion_in_each_branch
// CHECK: ttg.convert_layout %arg0
// CHECK: else
// CHECK-NEXT: ttg.convert_layout %arg0
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @one_conversion_in_each_branch(%x: !A, %go: i1, %p: !PtrB, %q: !PtrB) {
  scf.if %go {
    %b = ttg.convert_layout %x : !A -> !B
    tt.store %p, %b : !PtrB
  } else {
    %kept = ttg.convert_layout %x : !A -> !B
    tt.store %q, %kept : !PtrB
    %removed = ttg.convert_layout %x : !A -> !B
    tt.store %p, %removed : !PtrB
  }
  tt.return
}

// A conversion inside a branch serves the rest of that branch, and not what follows it.
// CHECK-LABEL: @conversion_in_a_branch
// CHECK: scf.if
// CHECK-NEXT: %[[B:.*]] = ttg.convert_layout %arg0
// CHECK: math.exp %[[B]]
// CHECK: math.log %arg0
// CHECK-NEXT: ttg.convert_layout
tt.func @conversion_in_a_branch(%x: !A, %p: !PtrB, %go: i1) -> !B {
  scf.if %go {
    %first = ttg.convert_layout %x : !A -> !B
    tt.store %p, %first : !PtrB
    %e = math.exp %x : !A
    %removed = ttg.convert_layout %e : !A -> !B
    tt.store %p, %removed : !PtrB
  }
  %log = math.log %x : !A
  %kept = ttg.convert_layout %log : !A -> !B
  tt.return %kept : !B
}

// One column is broadcast and converted twice, for a mask and for offsets, and both are then
// needed in the first layout again. So is a second iter-arg that the mask steers. The copies that
// earlier slices made are reused, and only the loop's result is converted.
// Mirrors: TritonGPU/remove-layout-conversions-backward-remat-reuse.mlir @backward_remat_reuse
// CHECK-LABEL: @copy_is_reused_and_converted_back
// CHECK-NOT: ttg.convert_layout
// CHECK-COUNT-2: tt.broadcast
// CHECK-NOT: ttg.convert_layout
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @copy_is_reused_and_converted_back(%base: !tt.ptr<f32>, %lo: i32, %hi: i32) -> !Cols {
  %zeros = arith.constant dense<0> : !IntCols
  %ones = arith.constant dense<1.0> : !Cols
  %column = tt.splat %lo : i32 -> tensor<32x1xi32, #rows>
  %bases = tt.splat %base : !tt.ptr<f32> -> !PtrCols
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%sofar = %ones, %scale = %ones) -> (!Cols, !Cols) : i32 {
    %first = tt.broadcast %column : tensor<32x1xi32, #rows> -> !IntRows
    %index = ttg.convert_layout %first : !IntRows -> !IntCols
    %positive = arith.cmpi sgt, %index, %zeros : !IntCols
    %second = tt.broadcast %column : tensor<32x1xi32, #rows> -> !IntRows
    %offsets = ttg.convert_layout %second : !IntRows -> !IntCols
    %p = tt.addptr %bases, %offsets : !PtrCols, !IntCols
    %q = ttg.convert_layout %p : !PtrCols -> !PtrRows
    %x = tt.load %q : !PtrRows
    %cols = ttg.convert_layout %x : !Rows -> !Cols
    %scaled = arith.mulf %cols, %scale : !Cols
    %next = arith.select %positive, %scaled, %sofar : tensor<32x32xi1, #cols>, !Cols
    %reset = arith.select %positive, %ones, %scale : tensor<32x32xi1, #cols>, !Cols
    scf.yield %next, %reset : !Cols, !Cols
  }
  tt.return %end#0 : !Cols
}

}
