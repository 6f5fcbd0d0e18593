// RUN: tritonx-opt %s -tritongpu-coalesce -mlir-print-local-scope | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-coalesce -t triton | tritonx-opt -mlir-print-local-scope | filecheck %s

// Each access gets the layout in which a thread moves the most neighbouring elements at once.

#row = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#tile = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cube = #ttg.blocked<{sizePerThread = [1, 1, 1], threadsPerWarp = [8, 4, 1], warpsPerCTA = [1, 2, 2], order = [0, 1, 2]}>
!Ints = tensor<1024xi32, #row>
!Floats = tensor<1024xf32, #row>
!Halves = tensor<1024xf16, #row>
!ToFloats = tensor<1024x!tt.ptr<f32>, #row>
!ToHalves = tensor<1024x!tt.ptr<f16>, #row>
!Tile = tensor<64x64xf32, #tile>
!Mask = tensor<64x64xi1, #tile>
!ToTile = tensor<64x64x!tt.ptr<f32>, #tile>

module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:80"} {

// The load runs down the columns and the store along the rows. Every operand is converted.
// Mirrors: TritonGPU/coalesce.mlir @transpose
// CHECK-LABEL: @transposing_copy
// CHECK-COUNT-3: ttg.convert_layout %arg
// CHECK-NEXT: tt.load {{.*}}sizePerThread = [4, 1], threadsPerWarp = [16, 2], warpsPerCTA = [1, 4], order = [0, 1]
// CHECK-COUNT-4: ttg.convert_layout
// CHECK-NEXT: tt.store {{.*}}sizePerThread = [1, 4], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1], order = [1, 0]
tt.func @transposing_copy(
    %p: !ToTile {tt.contiguity = dense<[64, 1]> : tensor<2xi32>, tt.divisibility = dense<[16, 4]> : tensor<2xi32>},
    %q: !ToTile {tt.contiguity = dense<[1, 64]> : tensor<2xi32>, tt.divisibility = dense<[4, 16]> : tensor<2xi32>},
    %mask: !Mask, %other: !Tile) {
  %x = tt.load %p, %mask, %other : !ToTile
  tt.store %q, %x, %mask : !ToTile
  tt.return
}

// Loads at the same offsets take the width of the narrowest type. A store moves at most 16 bytes.
// Mirrors: TritonGPU/coalesce.mlir @load_tensors_two_types
// CHECK-LABEL: @floats_and_halves
// CHECK: tt.load {{.*}}<f32>, #ttg.blocked<{sizePerThread = [8],
// CHECK: tt.load {{.*}}<f16>, #ttg.blocked<{sizePerThread = [8],
// CHECK: tt.store {{.*}}<f32>, #ttg.blocked<{sizePerThread = [4],
// CHECK: tt.store {{.*}}<f16>, #ttg.blocked<{sizePerThread = [8],
tt.func @floats_and_halves(%floats: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %halves: !tt.ptr<f16> {tt.divisibility = 16 : i32}) {
  %range = tt.make_range {start = 0 : i32, end = 1024 : i32} : !Ints
  %0 = tt.splat %floats : !tt.ptr<f32> -> !ToFloats
  %p = tt.addptr %0, %range : !ToFloats, !Ints
  %1 = tt.splat %halves : !tt.ptr<f16> -> !ToHalves
  %q = tt.addptr %1, %range : !ToHalves, !Ints
  %x = tt.load %p : !ToFloats
  %y = tt.load %q : !ToHalves
  %wide = arith.extf %y : !Halves to !Floats
  %product = arith.mulf %x, %wide : !Floats
  tt.store %p, %product : !ToFloats
  %narrow = arith.truncf %product : !Floats to !Halves
  tt.store %q, %narrow : !ToHalves
  tt.return
}

// A load takes the width of the store that it feeds. One that is not connected to it keeps its own.
// CHECK-LABEL: @related
// CHECK: tt.load {{.*}}<f32>, #ttg.blocked<{sizePerThread = [8],
// CHECK: tt.store {{.*}}<f16>, #ttg.blocked<{sizePerThread = [8],
// CHECK: tt.store {{.*}}<f32>, #ttg.blocked<{sizePerThread = [4],
// CHECK: tt.load {{.*}}<f32>, #ttg.blocked<{sizePerThread = [4],
tt.func @related(%p: !ToFloats {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32},
                 %q: !ToHalves {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}) {
  %first = ttg.convert_layout %p : !ToFloats -> !ToFloats
  %x = tt.load %first : !ToFloats
  %half = arith.truncf %x : !Floats to !Halves
  tt.store %q, %half : !ToHalves
  tt.store %p, %x : !ToFloats
  %second = ttg.convert_layout %p : !ToFloats -> !ToFloats
  %y = tt.load %second : !ToFloats
  tt.return
}

// If no dimension is contiguous, the last one runs fastest.
// Mirrors: TritonGPU/coalesce.mlir @load_3D_contig_1
// CHECK-LABEL: @nothing_is_contiguous
// CHECK: tt.load {{.*}}sizePerThread = [1, 1, 1], {{.*}} order = [2, 1, 0]
tt.func @nothing_is_contiguous(%base: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %p = tt.splat %base : !tt.ptr<f32> -> tensor<8x8x8x!tt.ptr<f32>, #cube>
  %x = tt.load %p : tensor<8x8x8x!tt.ptr<f32>, #cube>
  tt.return
}

// A descriptor's store is as wide as the tile allows: the small one has one element for each thread.
// Mirrors: TritonGPU/coalesce.mlir @descriptor_store
// CHECK-LABEL: @stores_through_descriptors
// CHECK: tt.descriptor_store {{.*}}sizePerThread = [1, 4], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1], order = [1, 0]
// CHECK: tt.descriptor_store {{.*}}sizePerThread = [1, 1], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1], order = [1, 0]
tt.func @stores_through_descriptors(%large: !tt.tensordesc<64x64xf32>, %x: !Tile,
                                    %small: !tt.tensordesc<8x16xf32>, %y: tensor<8x16xf32, #tile>, %at: i32) {
  tt.descriptor_store %large[%at, %at], %x : !tt.tensordesc<64x64xf32>, !Tile
  tt.descriptor_store %small[%at, %at], %y : !tt.tensordesc<8x16xf32>, tensor<8x16xf32, #tile>
  tt.return
}

// Poison takes nothing away from what is known of the other side.
// Mirrors: TritonGPU/coalesce.mlir @coalesce_poison
// CHECK-LABEL: @pointers_or_poison
// CHECK: tt.load {{.*}}sizePerThread = [4],
tt.func @pointers_or_poison(%p: !ToFloats {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}, %go: i1) {
  %q = scf.if %go -> !ToFloats {
    scf.yield %p : !ToFloats
  } else {
    %poison = ub.poison : !ToFloats
    scf.yield %poison : !ToFloats
  }
  %x = tt.load %q : !ToFloats
  tt.return
}

// The analysis of the pointers gets past a loop whose bounds and initial value come from nested
// branches.
// Mirrors: TritonGPU/coalesce.mlir @test_5122
// CHECK-LABEL: @loop_bounds_from_branches
// CHECK: scf.for
// CHECK: tt.load {{.*}}sizePerThread = [4],
tt.func @loop_bounds_from_branches(%p: !ToFloats {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}, %go: i1) {
  %two = arith.constant 2 : i32
  scf.if %go {
    %bound = scf.if %go -> i32 { scf.yield %two : i32 } else { scf.yield %two : i32 }
    %more = arith.cmpi ne, %bound, %two : i32
    %start = scf.if %more -> i32 { scf.yield %two : i32 } else { scf.yield %two : i32 }
    %end = scf.for %i = %bound to %bound step %two iter_args(%n = %start) -> i32 : i32 {
      %next = arith.muli %n, %two : i32
      scf.yield %next : i32
    }
    %x = tt.load %p : !ToFloats
  }
  tt.return
}

// What a caller passes counts in the callee, and is written into its hints.
// CHECK-LABEL: @callee
// CHECK-SAME: {tt.constancy = 1 : i64, tt.contiguity = 1024 : i64, tt.divisibility = 8 : i64})
// CHECK: tt.load {{.*}}sizePerThread = [2],
tt.func private @callee(%p: !ToFloats) {
  %x = tt.load %p : !ToFloats
  tt.return
}
tt.func @caller(%p: !ToFloats {tt.contiguity = 1024 : i32, tt.divisibility = 8 : i32}) {
  tt.call @callee(%p) : (!ToFloats) -> ()
  tt.return
}

}
