// RUN: tritonx-opt %s -tritongpu-coalesce | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-coalesce -t triton | filecheck %s

// CHECK-DAG: [[X1:#blocked[0-9]*]] = #ttg.blocked<{sizePerThread = [1],
// CHECK-DAG: [[X2:#blocked[0-9]*]] = #ttg.blocked<{sizePerThread = [2],
// CHECK-DAG: [[X4:#blocked[0-9]*]] = #ttg.blocked<{sizePerThread = [4],
// CHECK-DAG: [[X8:#blocked[0-9]*]] = #ttg.blocked<{sizePerThread = [8],
// CHECK-DAG: [[DOWN:#blocked[0-9]*]] = #ttg.blocked<{sizePerThread = [4, 1], threadsPerWarp = [16, 2], warpsPerCTA = [1, 4], order = [0, 1]}>
// CHECK-DAG: [[ALONG:#blocked[0-9]*]] = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1], order = [1, 0]}>

#row = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#tile = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
!Floats = tensor<1024xf32, #row>
!Halves = tensor<1024xf16, #row>
!ToFloats = tensor<1024x!tt.ptr<f32>, #row>
!ToHalves = tensor<1024x!tt.ptr<f16>, #row>
!Tile = tensor<64x64xf32, #tile>
!ToTile = tensor<64x64x!tt.ptr<f32>, #tile>

module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:80"} {

// A load takes the width of the store that it feeds; a store keeps its own; so does a stranger.
// CHECK: @related
// CHECK: tt.load {{.*}}<f32>, [[X8]]>
// CHECK: tt.store {{.*}}<f16>, [[X8]]>
// CHECK: tt.store {{.*}}<f32>, [[X4]]>
// CHECK: tt.load {{.*}}<f32>, [[X4]]>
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

// CHECK: @order
// CHECK: tt.load {{.*}}, [[DOWN]]>
// CHECK: tt.descriptor_store {{.*}}, [[ALONG]]>
tt.func @order(%p: !ToTile {tt.contiguity = dense<[64, 1]> : tensor<2xi32>, tt.divisibility = dense<[16, 4]> : tensor<2xi32>},
               %desc: !tt.tensordesc<64x64xf32>, %at: i32) {
  %x = tt.load %p : !ToTile
  tt.descriptor_store %desc[%at, %at], %x : !tt.tensordesc<64x64xf32>, !Tile
  tt.return
}

// Before sm90 an atomic sum moves two halves, or one float.
// CHECK: @atomics
// CHECK: tt.atomic_load {{.*}} -> tensor<1024xf16, [[X8]]>
// CHECK: tt.atomic_rmw {{.*}} -> tensor<1024xf16, [[X2]]>
// CHECK: tt.atomic_cas {{.*}} -> tensor<1024xf16, [[X1]]>
// CHECK: tt.atomic_store {{.*}}, [[X8]]>
tt.func @atomics(%p: !ToHalves {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}) {
  %x = tt.atomic_load relaxed, gpu, %p : (!ToHalves) -> !Halves
  %y = tt.atomic_rmw fadd, relaxed, gpu, %p, %x : (!ToHalves, !Halves) -> !Halves
  %z = tt.atomic_cas relaxed, gpu, %p, %x, %y : (!ToHalves, !Halves, !Halves) -> !Halves
  tt.atomic_store relaxed, gpu, %p, %z : !ToHalves
  tt.return
}

// What a caller passes counts in the callee, and is written into its hints.
// CHECK: @callee(%arg0: {{.*}} {tt.constancy = 1 : i64, tt.contiguity = 1024 : i64, tt.divisibility = 8 : i64})
// CHECK: tt.load {{.*}}, [[X2]]>
tt.func private @callee(%p: !ToFloats) {
  %x = tt.load %p : !ToFloats
  tt.return
}
tt.func @caller(%p: !ToFloats {tt.contiguity = 1024 : i32, tt.divisibility = 8 : i32}) {
  tt.call @callee(%p) : (!ToFloats) -> ()
  tt.return
}

}
