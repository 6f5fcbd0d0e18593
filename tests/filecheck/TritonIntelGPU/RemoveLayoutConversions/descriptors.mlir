// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s --check-prefixes=CHECK,ALL
// RUN: xdsl-opt %s -p tritonintelgpu-remove-layout-conversions -t triton | filecheck %s --check-prefixes=CHECK,ALL
// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions=block-io-for-all-layouts=false | filecheck %s --check-prefixes=CHECK,DPAS

// Intel's block loads and stores take other layouts, as long as they stay block accesses.

#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [16], warpsPerCTA = [4], order = [0]}>
#tile = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 16], warpsPerCTA = [4, 1], order = [1, 0]}>
#stripes = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 16], warpsPerCTA = [1, 4], order = [1, 0]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [2, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#lanesdown = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 1], warpsPerCTA = [1, 4], order = [1, 0]}>
#dpas = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 16, warpsPerCTA = [4, 1], repCluster = [1, 1]}>
#left = #ttg.dot_op<{opIdx = 0, parent = #dpas, kWidth = 1}>
#right = #ttg.dot_op<{opIdx = 1, parent = #dpas, kWidth = 2}>
!B = tensor<256xf32, #b>
!Tile = tensor<32x32xf32, #tile>
!Wide = tensor<32x32xf32, #wide>
!Cols = tensor<32x32xf32, #cols>
!HalfTile = tensor<32x32xf16, #tile>
!Dpas = tensor<32x32xf32, #dpas>
!Left = tensor<32x32xf16, #left>
!Right = tensor<32x32xf16, #right>
!Floats = !tt.tensordesc<32x32xf32>
!Halves = !tt.tensordesc<32x32xf16>
!Big = tensor<64x64xf32, #tile>
!Stripes = tensor<64x64xf32, #stripes>
!OfWide = tensor<256xf32, #ttg.slice<{dim = 0, parent = #wide}>>
!OfTile = tensor<256xf32, #ttg.slice<{dim = 0, parent = #tile}>>
!Row = tensor<1x256xf32, #tile>
!WideRow = tensor<1x256xf32, #wide>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 16 : i32} {

// CHECK-LABEL: @load_to_store
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @load_to_store(%desc: !Floats, %i: i32) {
  %x = tt.descriptor_load %desc[%i, %i] : !Floats -> !Wide
  %tile = ttg.convert_layout %x : !Wide -> !Tile
  %e = math.exp %tile : !Tile
  %wide = ttg.convert_layout %e : !Tile -> !Wide
  tt.descriptor_store %desc[%i, %i], %wide : !Floats, !Wide
  tt.return
}

// CHECK-LABEL: @matrix_product
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @matrix_product(%in: !Halves, %out: !Halves, %lo: i32, %hi: i32) {
  %zeros = arith.constant dense<0.0> : !Tile
  %total = scf.for %k = %lo to %hi step %hi iter_args(%sofar = %zeros) -> (!Tile) : i32 {
    %x = tt.descriptor_load %in[%lo, %k] {ttig.block_io = "row_major"} : !Halves -> !HalfTile
    %y = tt.descriptor_load %in[%k, %lo] {ttig.block_io = "row_major"} : !Halves -> !HalfTile
    %l = ttg.convert_layout %x : !HalfTile -> !Left
    %r = ttg.convert_layout %y : !HalfTile -> !Right
    %c = ttg.convert_layout %sofar : !Tile -> !Dpas
    %d = tt.dot %l, %r, %c : !Left * !Right -> !Dpas
    %next = ttg.convert_layout %d : !Dpas -> !Tile
    scf.yield %next : !Tile
  }
  %half = arith.truncf %total : !Tile to !HalfTile
  tt.descriptor_store %out[%lo, %lo], %half : !Halves, !HalfTile
  tt.return
}

// The load from the same descriptor keeps its own layout.
// CHECK-LABEL: @store_takes_the_dots_layout
// CHECK-NEXT: tt.descriptor_store {{.*}}, %arg1 : {{.*}}#mma>
// CHECK-NEXT: tt.descriptor_load {{.*}}#blocked
tt.func @store_takes_the_dots_layout(%desc: !Floats, %x: !Dpas, %i: i32) -> !Tile {
  %tile = ttg.convert_layout %x : !Dpas -> !Tile
  tt.descriptor_store %desc[%i, %i], %tile : !Floats, !Tile
  %again = tt.descriptor_load %desc[%i, %i] : !Floats -> !Tile
  tt.return %again : !Tile
}

// CHECK-LABEL: @store_of_a_constant
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @store_of_a_constant(%desc: !Floats, %i: i32) {
  %ones = arith.constant dense<1.0> : !Cols
  %wide = ttg.convert_layout %ones : !Cols -> !Wide
  tt.descriptor_store %desc[%i, %i], %wide : !Floats, !Wide
  tt.return
}

// CHECK-LABEL: @store_after_a_dot_of_scalar_products
// CHECK-NEXT: %[[D:.*]] = tt.dot
// CHECK-NEXT: tt.descriptor_store {{.*}}, %[[D]]
tt.func @store_after_a_dot_of_scalar_products(%desc: !Floats, %i: i32, %c: !Tile,
    %l: tensor<32x32xf32, #ttg.dot_op<{opIdx = 0, parent = #tile}>>, %r: tensor<32x32xf32, #ttg.dot_op<{opIdx = 1, parent = #tile}>>) {
  %d = tt.dot %l, %r, %c : tensor<32x32xf32, #ttg.dot_op<{opIdx = 0, parent = #tile}>> * tensor<32x32xf32, #ttg.dot_op<{opIdx = 1, parent = #tile}>> -> !Tile
  %wide = ttg.convert_layout %d : !Tile -> !Wide
  tt.descriptor_store %desc[%i, %i], %wide : !Floats, !Wide
  tt.return
}

// A store gives up its layout for one with more elements to a thread, and not the other way round.
// CHECK-LABEL: @store_keeps_its_coalesced_layout
// CHECK-NEXT: ttg.convert_layout %arg1
// CHECK-NEXT: tt.descriptor_store
// CHECK-NEXT: tt.descriptor_store {{.*}}, %arg2
tt.func @store_keeps_its_coalesced_layout(%desc: !Floats, %x: !Tile, %y: !Wide, %i: i32) {
  %kept = ttg.convert_layout %x : !Tile -> !Wide
  tt.descriptor_store %desc[%i, %i], %kept : !Floats, !Wide
  %removed = ttg.convert_layout %y : !Wide -> !Tile
  tt.descriptor_store %desc[%i, %i], %removed : !Floats, !Tile
  tt.return
}

// Lanes that run down a column would scatter, whatever the encoding's order says.
// CHECK-LABEL: @store_keeps_lanes_along_rows
// CHECK-NEXT: ttg.convert_layout %arg1
// CHECK-NEXT: tt.descriptor_store
// CHECK-NEXT: ttg.convert_layout %arg2
// CHECK-NEXT: tt.descriptor_store
// CHECK-NEXT: tt.descriptor_store {{.*}}, %arg3
tt.func @store_keeps_lanes_along_rows(%desc: !Floats, %x: !Cols, %y: tensor<32x32xf32, #lanesdown>, %z: !Wide, %i: i32) {
  %first = ttg.convert_layout %x : !Cols -> !Tile
  tt.descriptor_store %desc[%i, %i], %first : !Floats, !Tile
  %second = ttg.convert_layout %y : tensor<32x32xf32, #lanesdown> -> !Tile
  tt.descriptor_store %desc[%i, %i], %second : !Floats, !Tile
  %removed = ttg.convert_layout %z : !Wide -> !Tile
  tt.descriptor_store %desc[%i, %i], %removed : !Floats, !Tile
  tt.return
}

// A warp that has whole columns loads them in tall blocks.
// CHECK-LABEL: @block_load_gets_faster
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @block_load_gets_faster(%desc: !tt.tensordesc<64x64xf32>, %i: i32) -> !Stripes {
  %x = tt.descriptor_load %desc[%i, %i] {ttig.block_io = "row_major"} : !tt.tensordesc<64x64xf32> -> !Big
  %stripes = ttg.convert_layout %x : !Big -> !Stripes
  tt.return %stripes : !Stripes
}

// CHECK-LABEL: @block_load_would_get_slower
// CHECK-NEXT: tt.descriptor_load
// ALL-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.return
tt.func @block_load_would_get_slower(%desc: !tt.tensordesc<64x64xf32>, %i: i32) -> !Big {
  %x = tt.descriptor_load %desc[%i, %i] {ttig.block_io = "row_major"} : !tt.tensordesc<64x64xf32> -> !Stripes
  %tile = ttg.convert_layout %x : !Stripes -> !Big
  tt.return %tile : !Big
}

// A block load does not leave the dot's layout, but it does enter it.
// CHECK-LABEL: @dpas_load_would_get_slower
// CHECK-NEXT: tt.descriptor_load
// CHECK-NEXT: ttg.convert_layout
// CHECK-NEXT: tt.descriptor_load
// CHECK-NEXT: tt.return
tt.func @dpas_load_would_get_slower(%desc: !Floats, %i: i32) -> (!Tile, !Dpas) {
  %x = tt.descriptor_load %desc[%i, %i] {ttig.block_io = "row_major"} : !Floats -> !Dpas
  %kept = ttg.convert_layout %x : !Dpas -> !Tile
  %y = tt.descriptor_load %desc[%i, %i] {ttig.block_io = "row_major"} : !Floats -> !Tile
  %removed = ttg.convert_layout %y : !Tile -> !Dpas
  tt.return %kept, %removed : !Tile, !Dpas
}

// A large load is an anchor, but not if all that follows only relabels its elements.
// CHECK-LABEL: @load_into_a_slice
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @load_into_a_slice(%desc: !tt.tensordesc<256xf32>, %i: i32) -> tensor<8x256xf32, #wide> {
  %x = tt.descriptor_load %desc[%i] : !tt.tensordesc<256xf32> -> !B
  %slice = ttg.convert_layout %x : !B -> !OfWide
  %row = tt.expand_dims %slice {axis = 0 : i32} : !OfWide -> tensor<1x256xf32, #wide>
  %rows = tt.broadcast %row : tensor<1x256xf32, #wide> -> tensor<8x256xf32, #wide>
  tt.return %rows : tensor<8x256xf32, #wide>
}

// The first load would not be coalesced in the slice, and the second has another user. The third
// has neither obstacle.
// CHECK-LABEL: @not_into_every_slice
// CHECK-NEXT: tt.descriptor_load
// CHECK-NEXT: ttg.convert_layout
// CHECK: tt.descriptor_load
// CHECK-NEXT: ttg.convert_layout
// CHECK: tt.descriptor_load
// CHECK-NEXT: tt.expand_dims
tt.func @not_into_every_slice(%desc: !tt.tensordesc<256xf32>, %i: i32) -> (!Row, !WideRow, !B, !WideRow) {
  %x = tt.descriptor_load %desc[%i] : !tt.tensordesc<256xf32> -> !B
  %uncoalesced = ttg.convert_layout %x : !B -> !OfTile
  %first = tt.expand_dims %uncoalesced {axis = 0 : i32} : !OfTile -> !Row
  %y = tt.descriptor_load %desc[%i] : !tt.tensordesc<256xf32> -> !B
  %shared = ttg.convert_layout %y : !B -> !OfWide
  %second = tt.expand_dims %shared {axis = 0 : i32} : !OfWide -> !WideRow
  %z = tt.descriptor_load %desc[%i] : !tt.tensordesc<256xf32> -> !B
  %removed = ttg.convert_layout %z : !B -> !OfWide
  %third = tt.expand_dims %removed {axis = 0 : i32} : !OfWide -> !WideRow
  tt.return %first, %second, %y, %third : !Row, !WideRow, !B, !WideRow
}

}
