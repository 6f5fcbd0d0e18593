// RUN: tritonx-opt %s -split-input-file -tritongpu-coalesce -mlir-print-local-scope | filecheck %s

// An atomic gets no more elements for each thread than one instruction of its target can take.

#row = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!Floats = tensor<1024xf32, #row>
!Halves = tensor<1024xf16, #row>
!ToFloats = tensor<1024x!tt.ptr<f32>, #row>
!ToHalves = tensor<1024x!tt.ptr<f16>, #row>

module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:80"} {
  // Before sm90 an atomic sum moves one float, or two halves.
  // Mirrors: TritonGPU/coalesce.mlir @atomic_add_f32_cuda80 @atomic_add_f16_cuda80
  // CHECK-LABEL: @sums_on_sm80
  // CHECK: tt.atomic_rmw {{.*}} -> tensor<1024xf32, #ttg.blocked<{sizePerThread = [1],
  // CHECK: tt.atomic_rmw {{.*}} -> tensor<1024xf16, #ttg.blocked<{sizePerThread = [2],
  tt.func @sums_on_sm80(%p: !ToFloats {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}, %x: !Floats,
                        %q: !ToHalves {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}, %y: !Halves) {
    %0 = tt.atomic_rmw fadd, relaxed, gpu, %p, %x : (!ToFloats, !Floats) -> !Floats
    %1 = tt.atomic_rmw fadd, relaxed, gpu, %q, %y : (!ToHalves, !Halves) -> !Halves
    tt.return
  }

  // CHECK-LABEL: @other_atomics
  // CHECK: tt.atomic_load {{.*}} -> tensor<1024xf16, #ttg.blocked<{sizePerThread = [8],
  // CHECK: tt.atomic_cas {{.*}} -> tensor<1024xf16, #ttg.blocked<{sizePerThread = [1],
  // CHECK: tt.atomic_store {{.*}}sizePerThread = [8],
  tt.func @other_atomics(%p: !ToHalves {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}, %y: !Halves) {
    %x = tt.atomic_load relaxed, gpu, %p : (!ToHalves) -> !Halves
    %z = tt.atomic_cas relaxed, gpu, %p, %x, %y : (!ToHalves, !Halves, !Halves) -> !Halves
    tt.atomic_store relaxed, gpu, %p, %z : !ToHalves
    tt.return
  }
}

// -----

#row = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!Ints = tensor<1024xi32, #row>
!Floats = tensor<1024xf32, #row>
!ToInts = tensor<1024x!tt.ptr<i32>, #row>
!ToFloats = tensor<1024x!tt.ptr<f32>, #row>

module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:90"} {
  // From sm90 on, floats are added four at a time. Integers are still added one by one.
  // Mirrors: TritonGPU/coalesce.mlir @atomic_add_i32
  // CHECK-LABEL: @sums_on_sm90
  // CHECK: tt.atomic_rmw {{.*}} -> tensor<1024xi32, #ttg.blocked<{sizePerThread = [1],
  // CHECK: tt.atomic_rmw {{.*}} -> tensor<1024xf32, #ttg.blocked<{sizePerThread = [4],
  tt.func @sums_on_sm90(%p: !ToInts {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}, %x: !Ints,
                        %q: !ToFloats {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}, %y: !Floats) {
    %0 = tt.atomic_rmw add, relaxed, gpu, %p, %x : (!ToInts, !Ints) -> !Ints
    %1 = tt.atomic_rmw fadd, relaxed, gpu, %q, %y : (!ToFloats, !Floats) -> !Floats
    tt.return
  }
}

// -----

#row = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!Halves = tensor<1024xf16, #row>
!ToHalves = tensor<1024x!tt.ptr<f16>, #row>

module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx1250"} {
  // Mirrors: TritonGPU/coalesce.mlir @atomic_add_f16_gfx1250
  // CHECK-LABEL: @sum_of_halves_on_amd
  // CHECK: tt.atomic_rmw {{.*}} -> tensor<1024xf16, #ttg.blocked<{sizePerThread = [2],
  tt.func @sum_of_halves_on_amd(%p: !ToHalves {tt.contiguity = 1024 : i32, tt.divisibility = 16 : i32}, %x: !Halves) {
    %0 = tt.atomic_rmw fadd, relaxed, gpu, %p, %x : (!ToHalves, !Halves) -> !Halves
    tt.return
  }
}
