// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A slice is recomputed only if that costs no more than the conversion.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#onelane = #ttg.linear<{register = [[0, 1], [0, 2], [0, 4], [0, 8], [0, 16], [4, 0], [8, 0], [16, 0]], lane = [[0, 0], [0, 0], [0, 0], [0, 0], [0, 0]], warp = [[1, 0], [2, 0]], block = []}>
#quads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#turnedquads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
#slab = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 1, 32], warpsPerCTA = [1, 1, 4], order = [2, 1, 0]}>
#long = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 4], order = [1, 0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!Rows = tensor<32x32xf32, #rows>
!Wide = tensor<32x32xf32, #wide>
!OneLane = tensor<32x32xf32, #onelane>
!Quads = tensor<256x2xf32, #quads>
!TurnedQuads = tensor<256x2xf32, #turnedquads>
!OfRows = tensor<32xf32, #ttg.slice<{dim = 1, parent = #rows}>>
!OfCols = tensor<32xf32, #ttg.slice<{dim = 1, parent = #cols}>>
!Corner = tensor<4x1x1xf32, #slab>
!Slab = tensor<4x2x512xf32, #slab>
!Long = tensor<4x1024xf32, #long>
!OfLong = tensor<4xf32, #ttg.slice<{dim = 1, parent = #long}>>
!OfSlab = tensor<4xf32, #ttg.slice<{dim = 1, parent = #ttg.slice<{dim = 2, parent = #slab}>}>>
!LanePairs = tensor<256x2xf32, #lanepairs>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// A conversion costs as much as four slow functions, so a fifth tips the balance.
// CHECK-LABEL: @too_costly
// CHECK-COUNT-5: math.exp
// CHECK-NEXT: ttg.convert_layout
// CHECK-COUNT-8: math.log
// CHECK-NEXT: tt.return
tt.func @too_costly(%f: f32) -> (!A, !B, !A, !B) {
  %x = tt.splat %f : f32 -> !A
  %e1 = math.exp %x : !A
  %e2 = math.exp %e1 : !A
  %e3 = math.exp %e2 : !A
  %e4 = math.exp %e3 : !A
  %e5 = math.exp %e4 : !A
  %kept = ttg.convert_layout %e5 : !A -> !B
  %l1 = math.log %x : !A
  %l2 = math.log %l1 : !A
  %l3 = math.log %l2 : !A
  %l4 = math.log %l3 : !A
  %removed = ttg.convert_layout %l4 : !A -> !B
  tt.return %e5, %kept, %l4, %removed : !A, !B, !A, !B
}

// The second conversion is cheap once the first has made a copy of most of the chain.
// CHECK-LABEL: @earlier_copy_makes_a_chain_cheap
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @earlier_copy_makes_a_chain_cheap(%f: f32) -> (!A, !B, !B) {
  %x = tt.splat %f : f32 -> !A
  %near1 = math.exp %x : !A
  %near2 = math.exp %near1 : !A
  %near = math.exp %near2 : !A
  %far1 = math.exp %near : !A
  %far2 = math.exp %far1 : !A
  %far = math.exp %far2 : !A
  %first = ttg.convert_layout %near : !A -> !B
  %second = ttg.convert_layout %far : !A -> !B
  tt.return %far, %first, %second : !A, !B, !B
}

// A conversion that only reorders a thread's registers is cheaper than any second copy. One that
// moves elements between lanes is not.
// Mirrors: TritonGPU/combine.mlir @register_reorder_convert_kept
// CHECK-LABEL: @reordering_registers_is_free
// CHECK: math.exp
// CHECK-NEXT: ttg.convert_layout
// CHECK-COUNT-2: math.log
// CHECK-NEXT: tt.return
tt.func @reordering_registers_is_free(%f: f32) -> (!Quads, !TurnedQuads, !Quads, !LanePairs) {
  %x = tt.splat %f : f32 -> !Quads
  %e = math.exp %x : !Quads
  %kept = ttg.convert_layout %e : !Quads -> !TurnedQuads
  %l = math.log %x : !Quads
  %removed = ttg.convert_layout %l : !Quads -> !LanePairs
  tt.return %e, %kept, %l, %removed : !Quads, !TurnedQuads, !Quads, !LanePairs
}

// In the first wanted layout each lane would compute all of a warp's elements.
// CHECK-LABEL: @replicated_work_counts
// CHECK: math.exp
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: math.log
// CHECK-NEXT: tt.return
tt.func @replicated_work_counts(%f: f32) -> (!OneLane, !Wide) {
  %x = tt.splat %f : f32 -> !Rows
  %e = math.exp %x : !Rows
  %kept = ttg.convert_layout %e : !Rows -> !OneLane
  %l = math.log %x : !Rows
  %removed = ttg.convert_layout %l : !Rows -> !Wide
  tt.return %kept, %removed : !OneLane, !Wide
}

// To give the maxima in the wanted layout, the reshape's operand would be held whole by each lane.
// That is free for a broadcast alone, but not with arithmetic below it.
// Mirrors: TritonGPU/combine.mlir @remove_layout_avoids_per_lane_broadcast
// CHECK-LABEL: @replicated_work_below_a_broadcast
// CHECK-NEXT: tt.broadcast %arg0
// CHECK-NEXT: arith.mulf {{.*}}#blocked
// CHECK: tt.reduce.return
// CHECK: ttg.convert_layout
// CHECK-NEXT: tt.broadcast %arg1 {{.*}}#linear
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @replicated_work_below_a_broadcast(%x: !Corner, %y: !Corner) -> (!OfSlab, !OfSlab) {
  %xs = tt.broadcast %x : !Corner -> !Slab
  %squares = arith.mulf %xs, %xs : !Slab
  %long = tt.reshape %squares : !Slab -> !Long
  %max = "tt.reduce"(%long) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Long) -> !OfLong
  %kept = ttg.convert_layout %max : !OfLong -> !OfSlab
  %ys = tt.broadcast %y : !Corner -> !Slab
  %plain = tt.reshape %ys : !Slab -> !Long
  %min = "tt.reduce"(%plain) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.minnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Long) -> !OfLong
  %removed = ttg.convert_layout %min : !OfLong -> !OfSlab
  tt.return %kept, %removed : !OfSlab, !OfSlab
}

// Two sums in two layouts could round differently. Two maxima cannot.
// CHECK-LABEL: @one_float_sum
// CHECK: arith.addf
// CHECK-NOT: arith.addf
// CHECK: ttg.convert_layout
// CHECK-COUNT-2: arith.maxnumf
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @one_float_sum(%f: f32) -> (!OfRows, !OfCols, !OfRows, !OfCols) {
  %x = tt.splat %f : f32 -> !Rows
  %sum = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %v: f32):
    %m = arith.addf %u, %v : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %kept = ttg.convert_layout %sum : !OfRows -> !OfCols
  %max = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %v: f32):
    %m = arith.maxnumf %u, %v : f32
    tt.reduce.return %m : f32
  }) : (!Rows) -> !OfRows
  %removed = ttg.convert_layout %max : !OfRows -> !OfCols
  tt.return %sum, %kept, %max, %removed : !OfRows, !OfCols, !OfRows, !OfCols
}

}
