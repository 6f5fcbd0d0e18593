// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s --check-prefixes=CHECK,ONCE
// RUN: xdsl-opt %s -p tritonintelgpu-remove-layout-conversions -t triton | filecheck %s --check-prefixes=CHECK,ONCE
// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions=max-backward-remat-iterations=5 | filecheck %s --check-prefixes=CHECK,AGAIN

// What Intel's pass recomputes and hoists, and what it leaves.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [16], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [16], warpsPerCTA = [4], order = [0]}>
#c = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [16], warpsPerCTA = [4], order = [0]}>
#tile = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 16], warpsPerCTA = [4, 1], order = [1, 0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [2, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#quads = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [16, 1], warpsPerCTA = [4, 1], order = [1, 0]}>
#lanepairs = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [8, 2], warpsPerCTA = [4, 1], order = [1, 0]}>
#dpas = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 16, warpsPerCTA = [4, 1], repCluster = [1, 1]}>
#left = #ttg.dot_op<{opIdx = 0, parent = #dpas, kWidth = 1}>
#right = #ttg.dot_op<{opIdx = 1, parent = #dpas, kWidth = 2}>
!A = tensor<256xf32, #a>
!B = tensor<256xf32, #b>
!C = tensor<256xf32, #c>
!IntA = tensor<256xi32, #a>
!IntB = tensor<256xi32, #b>
!PtrA = tensor<256x!tt.ptr<f32>, #a>
!PtrB = tensor<256x!tt.ptr<f32>, #b>
!Tile = tensor<32x32xf32, #tile>
!HalfTile = tensor<32x32xf16, #tile>
!PtrTile = tensor<32x32x!tt.ptr<f32>, #tile>
!Dpas = tensor<32x32xf32, #dpas>
!Left = tensor<32x32xf16, #left>
!Right = tensor<32x32xf16, #right>
!Floats = !tt.tensordesc<32x32xf32>
!Halves = !tt.tensordesc<32x32xf16>
!Two = tensor<2xi32, #ttg.slice<{dim = 0, parent = #quads}>>
!TwoAlong = tensor<1x2xi32, #quads>
!TwoDown = tensor<2x1xi32, #quads>
!Four = tensor<2x2xi32, #quads>
!FourInLanes = tensor<2x2xi32, #lanepairs>
!OfTile = tensor<256xf32, #ttg.slice<{dim = 0, parent = #tile}>>
!OneOfTile = tensor<1xf32, #ttg.slice<{dim = 1, parent = #tile}>>
!OneOfWide = tensor<1xf32, #ttg.slice<{dim = 1, parent = #wide}>>
!Row = tensor<1x256xf32, #tile>
!WideRow = tensor<1x256xf32, #wide>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 16 : i32} {

// The first round copies the inner conversion along with the slice. Only a second can remove that.
// CHECK-LABEL: @second_round
// ONCE: ttg.convert_layout
// AGAIN-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @second_round(%f: f32, %p: !PtrB, %lo: i32, %hi: i32) {
  %start = tt.splat %f : f32 -> !A
  %c = tt.splat %f : f32 -> !C
  %end = scf.for %i = %lo to %hi step %hi iter_args(%previous = %start) -> (!A) : i32 {
    %b = ttg.convert_layout %previous : !A -> !B
    tt.store %p, %b : !PtrB
    %e = math.exp %c : !C
    %a = ttg.convert_layout %e : !C -> !A
    scf.yield %a : !A
  }
  tt.return
}

// CHECK-LABEL: @pointers_and_mask_follow_the_dot
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @pointers_and_mask_follow_the_dot(%base: !tt.ptr<f32>, %n: i32, %l: !Left, %r: !Right, %c: !Dpas) {
  %range = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32, #ttg.slice<{dim = 0, parent = #tile}>>
  %row = tt.expand_dims %range {axis = 0 : i32} : tensor<32xi32, #ttg.slice<{dim = 0, parent = #tile}>> -> tensor<1x32xi32, #tile>
  %offsets = tt.broadcast %row : tensor<1x32xi32, #tile> -> tensor<32x32xi32, #tile>
  %limit = tt.splat %n : i32 -> tensor<32x32xi32, #tile>
  %inside = arith.cmpi slt, %offsets, %limit : tensor<32x32xi32, #tile>
  %bases = tt.splat %base : !tt.ptr<f32> -> !PtrTile
  %p = tt.addptr %bases, %offsets : !PtrTile, tensor<32x32xi32, #tile>
  %d = tt.dot %l, %r, %c : !Left * !Right -> !Dpas
  %x = ttg.convert_layout %d : !Dpas -> !Tile
  tt.store %p, %x, %inside : !PtrTile
  tt.return
}

// CHECK-LABEL: @block_load_through_pointers
// CHECK-NEXT: tt.splat {{.*}}opIdx = 0
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @block_load_through_pointers(%base: !tt.ptr<f16>, %r: !Right, %c: !Dpas) -> !Dpas {
  %p = tt.splat %base : !tt.ptr<f16> -> tensor<32x32x!tt.ptr<f16>, #tile>
  %x = tt.load %p {ttig.block_io = "row_major"} : tensor<32x32x!tt.ptr<f16>, #tile>
  %l = ttg.convert_layout %x : !HalfTile -> !Left
  %d = tt.dot %l, %r, %c : !Left * !Right -> !Dpas
  tt.return %d : !Dpas
}

// The result is returned too, so the op runs in both layouts.
// CHECK-LABEL: @dot_operand_at_its_load
// CHECK-NEXT: tt.descriptor_load
// CHECK-NEXT: ttg.convert_layout
// CHECK-COUNT-2: math.absf
tt.func @dot_operand_at_its_load(%in: !Halves, %i: i32, %r: !Right, %c: !Dpas) -> (!Dpas, !HalfTile) {
  %x = tt.descriptor_load %in[%i, %i] : !Halves -> !HalfTile
  %size = math.absf %x : !HalfTile
  %l = ttg.convert_layout %size : !HalfTile -> !Left
  %d = tt.dot %l, %r, %c : !Left * !Right -> !Dpas
  tt.return %d, %size : !Dpas, !HalfTile
}

// The operands' layouts suit halves, so no conversion moves above a change of width. The last
// one moves above an op that keeps the width.
// CHECK-LABEL: @not_to_a_load_of_another_width
// CHECK: tt.fp_to_fp
// CHECK-NEXT: ttg.convert_layout
// CHECK: arith.truncf
// CHECK-NEXT: ttg.convert_layout
// CHECK: tt.descriptor_load %arg2
// CHECK-NEXT: ttg.convert_layout
tt.func @not_to_a_load_of_another_width(%bytes: !tt.tensordesc<32x32xf8E5M2>, %floats: !Floats, %halves: !Halves, %i: i32, %c: !Dpas) -> !Dpas {
  %x = tt.descriptor_load %bytes[%i, %i] : !tt.tensordesc<32x32xf8E5M2> -> tensor<32x32xf8E5M2, #tile>
  %widened = tt.fp_to_fp %x : tensor<32x32xf8E5M2, #tile> -> !HalfTile
  %l = ttg.convert_layout %widened : !HalfTile -> !Left
  %y = tt.descriptor_load %floats[%i, %i] : !Floats -> !Tile
  %narrowed = arith.truncf %y : !Tile to !HalfTile
  %r = ttg.convert_layout %narrowed : !HalfTile -> !Right
  %d = tt.dot %l, %r, %c : !Left * !Right -> !Dpas
  %z = tt.descriptor_load %halves[%i, %i] : !Halves -> !HalfTile
  %size = math.absf %z : !HalfTile
  %hoisted = ttg.convert_layout %size : !HalfTile -> !Left
  %e = tt.dot %hoisted, %r, %d : !Left * !Right -> !Dpas
  tt.return %e : !Dpas
}

// The range is needed in both layouts, but the atomic that also uses it runs once.
// CHECK-LABEL: @atomic_is_not_pushed_forward
// CHECK: tt.atomic_rmw
// CHECK-NOT: tt.atomic_rmw
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @atomic_is_not_pushed_forward(%base: !tt.ptr<i32>) -> !IntB {
  %range = tt.make_range {start = 0 : i32, end = 256 : i32} : !IntA
  %squares = arith.muli %range, %range : !IntA
  %p = tt.splat %base : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>, #a>
  %old = tt.atomic_rmw add, relaxed, gpu, %p, %squares : (tensor<256x!tt.ptr<i32>, #a>, !IntA) -> !IntA
  %b = ttg.convert_layout %squares : !IntA -> !IntB
  tt.return %b : !IntB
}

// CHECK-LABEL: @assertion_follows_the_slice
// CHECK: %[[SQUARES:.*]] = arith.muli
// CHECK-NOT: arith.muli
// CHECK: tt.assert
// CHECK-NEXT: tt.return %[[SQUARES]]
tt.func @assertion_follows_the_slice(%n: i32) -> !IntB {
  %range = tt.make_range {start = 0 : i32, end = 256 : i32} : !IntA
  %limit = tt.splat %n : i32 -> !IntA
  %squares = arith.muli %range, %range : !IntA
  %inside = arith.cmpi ult, %squares, %limit : !IntA
  tt.assert %inside, "in range" : tensor<256xi1, #a>
  %b = ttg.convert_layout %squares : !IntA -> !IntB
  tt.return %b : !IntB
}

// A scan has no result for a slice layout, so the push stops before it.
// CHECK-LABEL: @scan_is_not_pushed_into_a_slice
// CHECK-COUNT-2: math.exp
// CHECK-NEXT: "tt.scan"
// CHECK-NOT: "tt.scan"
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @scan_is_not_pushed_into_a_slice(%f: f32) -> (!A, !OfTile) {
  %x = tt.splat %f : f32 -> !A
  %e = math.exp %x : !A
  %slice = ttg.convert_layout %e : !A -> !OfTile
  %sums = "tt.scan"(%e) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%u: f32, %v: f32):
    %sum = arith.addf %u, %v : f32
    tt.scan.return %sum : f32
  }) : (!A) -> !A
  tt.return %sums, %slice : !A, !OfTile
}

// CHECK-LABEL: @one_load_and_three_layouts
// CHECK-NEXT: %[[X:.*]] = tt.load
// CHECK-NEXT: math.exp %[[X]]
// CHECK-COUNT-2: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @one_load_and_three_layouts(%p: !PtrA) -> (!A, !B, !C) {
  %x = tt.load %p : !PtrA
  %e = math.exp %x : !A
  %a = ttg.convert_layout %x : !A -> !A
  %b = ttg.convert_layout %e : !A -> !B
  %c = ttg.convert_layout %x : !A -> !C
  tt.return %a, %b, %c : !A, !B, !C
}

// One element needs no trip through shared memory, so it is not worth a second reduction. A whole
// row is worth a second function.
// CHECK-LABEL: @cheap_conversion_of_one_element
// CHECK: "tt.reduce"
// CHECK-NOT: "tt.reduce"
// CHECK: ttg.convert_layout
// CHECK-COUNT-2: math.log
// CHECK-NEXT: tt.return
tt.func @cheap_conversion_of_one_element(%f: f32, %g: f32) -> (!OneOfTile, !OneOfWide, !Row, !WideRow) {
  %x = tt.splat %f : f32 -> !Row
  %y = tt.splat %g : f32 -> !Row
  %e = math.exp %x : !Row
  %max = "tt.reduce"(%e) <{axis = 1 : i32}> ({
  ^bb0(%u: f32, %w: f32):
    %m = arith.maxnumf %u, %w : f32
    tt.reduce.return %m : f32
  }) : (!Row) -> !OneOfTile
  %kept = ttg.convert_layout %max : !OneOfTile -> !OneOfWide
  %l = math.log %y : !Row
  %removed = ttg.convert_layout %l : !Row -> !WideRow
  tt.return %max, %kept, %l, %removed : !OneOfTile, !OneOfWide, !Row, !WideRow
}

// Adding a dimension makes nothing smaller, and the result is needed as it is too. Above a
// broadcast there is less to convert.
// CHECK-LABEL: @hoist_would_gain_nothing
// CHECK-NEXT: tt.expand_dims %arg0
// CHECK-NEXT: math.exp
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: ttg.convert_layout %arg1
tt.func @hoist_would_gain_nothing(%x: !OfTile, %y: tensor<1x1xf32, #tile>) -> (!Row, !WideRow, !Row, !WideRow) {
  %row = tt.expand_dims %x {axis = 0 : i32} : !OfTile -> !Row
  %e = math.exp %row : !Row
  %kept = ttg.convert_layout %e : !Row -> !WideRow
  %copies = tt.broadcast %y : tensor<1x1xf32, #tile> -> !Row
  %l = math.log %copies : !Row
  %hoisted = ttg.convert_layout %l : !Row -> !WideRow
  tt.return %e, %kept, %l, %hoisted : !Row, !WideRow, !Row, !WideRow
}

// CHECK-LABEL: @into_a_branch
// CHECK: tt.load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @into_a_branch(%p: !PtrA, %out: !PtrB, %go: i1, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !A
  scf.for %i = %lo to %hi step %hi : i32 {
    %x = scf.if %go -> !A {
      %loaded = tt.load %p : !PtrA
      scf.yield %loaded : !A
    } else {
      scf.yield %zeros : !A
    }
    %b = ttg.convert_layout %x : !A -> !B
    tt.store %out, %b : !PtrB
  }
  tt.return
}

// Each side could be recomputed by itself, so Intel sees no side to hoist into.
// CHECK-LABEL: @sides_conflict
// CHECK: %[[X:.*]] = scf.if
// CHECK: ttg.convert_layout %[[X]]
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @sides_conflict(%out: tensor<2x2x!tt.ptr<i32>, #lanepairs>, %go: i1, %lo: i32, %hi: i32) {
  %range = tt.make_range {start = 0 : i32, end = 2 : i32} : !Two
  scf.for %i = %lo to %hi step %hi : i32 {
    %x = scf.if %go -> !Four {
      %row = tt.expand_dims %range {axis = 0 : i32} : !Two -> !TwoAlong
      %squares = arith.muli %row, %row : !TwoAlong
      %first = tt.broadcast %row : !TwoAlong -> !Four
      %second = tt.broadcast %squares : !TwoAlong -> !Four
      %along = arith.addi %first, %second : !Four
      scf.yield %along : !Four
    } else {
      %column = tt.reshape %range : !Two -> !TwoDown
      %squares = arith.muli %column, %column : !TwoDown
      %first = tt.broadcast %column : !TwoDown -> !Four
      %second = tt.broadcast %squares : !TwoDown -> !Four
      %down = arith.addi %first, %second : !Four
      scf.yield %down : !Four
    }
    %lanes = ttg.convert_layout %x : !Four -> !FourInLanes
    tt.store %out, %lanes : tensor<2x2x!tt.ptr<i32>, #lanepairs>
    %row = tt.expand_dims %range {axis = 0 : i32} : !Two -> !TwoAlong
    %one_side = tt.broadcast %row : !TwoAlong -> !Four
    %removed = ttg.convert_layout %one_side : !Four -> !FourInLanes
    tt.store %out, %removed : tensor<2x2x!tt.ptr<i32>, #lanepairs>
  }
  tt.return
}

}
