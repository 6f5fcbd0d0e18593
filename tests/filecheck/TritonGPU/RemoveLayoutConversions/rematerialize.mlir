// RUN: tritonx-opt %s -tritongpu-remove-layout-conversions | filecheck %s
// RUN: xdsl-opt %s -p tritongpu-remove-layout-conversions -t triton | filecheck %s

// A conversion goes when its operand can be computed again in the wanted layout.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!IntA = tensor<512xi32, #a>
!PtrA = tensor<512x!tt.ptr<f32>, #a>
!PtrB = tensor<512x!tt.ptr<f32>, #b>
!SmallA = tensor<64xf32, #a>
!SmallB = tensor<64xf32, #b>
!IntB = tensor<512xi32, #b>
!SmallPtr = tensor<64x!tt.ptr<f32>, #a>
!SmallInt = tensor<64xi32, #a>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {

// Mirrors: TritonGPU/combine.mlir @cst @range @splat
// CHECK-LABEL: @free_in_any_layout
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @free_in_any_layout(%f: f32) -> (!B, !IntB, !B) {
  %constant = arith.constant dense<2.0> : !A
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %splat = tt.splat %f : f32 -> !A
  %0 = ttg.convert_layout %constant : !A -> !B
  %1 = ttg.convert_layout %range : !IntA -> !IntB
  %2 = ttg.convert_layout %splat : !A -> !B
  tt.return %0, %1, %2 : !B, !IntB, !B
}

// The product is recomputed once, for both conversions.
// Mirrors: TritonGPU/combine.mlir @remat
// CHECK-LABEL: @converted_twice
// CHECK-NOT: ttg.convert_layout
// CHECK: %[[PRODUCT:.*]] = arith.muli
// CHECK-NEXT: tt.return %[[PRODUCT]], %[[PRODUCT]]
tt.func @converted_twice(%n: i32) -> (!IntB, !IntB) {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %stride = tt.splat %n : i32 -> !IntA
  %product = arith.muli %range, %stride : !IntA
  %first = ttg.convert_layout %product : !IntA -> !IntB
  %second = ttg.convert_layout %product : !IntA -> !IntB
  tt.return %first, %second : !IntB, !IntB
}

// Mirrors: TritonGPU/combine.mlir @remat_single_value
// CHECK-LABEL: @load_of_one_element
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @load_of_one_element(%base: !tt.ptr<f32>) -> tensor<1xf32, #b> {
  %p = tt.splat %base : !tt.ptr<f32> -> tensor<1x!tt.ptr<f32>, #a>
  %x = tt.load %p : tensor<1x!tt.ptr<f32>, #a>
  %b = ttg.convert_layout %x : tensor<1xf32, #a> -> tensor<1xf32, #b>
  tt.return %b : tensor<1xf32, #b>
}

// A load too small to keep all threads busy is no anchor.
// Mirrors: TritonGPU/combine.mlir @remat_fast_load
// CHECK-LABEL: @small_load
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @small_load(%base: !tt.ptr<f32>) -> !SmallB {
  %bases = tt.splat %base : !tt.ptr<f32> -> !SmallPtr
  %range = tt.make_range {start = 0 : i32, end = 64 : i32} : !SmallInt
  %p = tt.addptr %bases, %range : !SmallPtr, !SmallInt
  %x = tt.load %p : !SmallPtr
  %b = ttg.convert_layout %x : !SmallA -> !SmallB
  tt.return %b : !SmallB
}

// Each index is made of the two before it, so there are over 10^8 paths from the pointers up to the
// range. The pass ends only if it visits each value once.
// Mirrors: TritonGPU/combine.mlir @long_func
// CHECK-LABEL: @many_paths_to_one_value
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return
tt.func @many_paths_to_one_value(%base: !tt.ptr<f32>, %n: i32) -> !B {
  %0 = tt.make_range {start = 0 : i32, end = 512 : i32} : !IntA
  %1 = tt.splat %n : i32 -> !IntA
  %2 = arith.xori %0, %1 : !IntA
  %3 = arith.addi %1, %2 : !IntA
  %4 = arith.xori %2, %3 : !IntA
  %5 = arith.addi %3, %4 : !IntA
  %6 = arith.xori %4, %5 : !IntA
  %7 = arith.addi %5, %6 : !IntA
  %8 = arith.xori %6, %7 : !IntA
  %9 = arith.addi %7, %8 : !IntA
  %10 = arith.xori %8, %9 : !IntA
  %11 = arith.addi %9, %10 : !IntA
  %12 = arith.xori %10, %11 : !IntA
  %13 = arith.addi %11, %12 : !IntA
  %14 = arith.xori %12, %13 : !IntA
  %15 = arith.addi %13, %14 : !IntA
  %16 = arith.xori %14, %15 : !IntA
  %17 = arith.addi %15, %16 : !IntA
  %18 = arith.xori %16, %17 : !IntA
  %19 = arith.addi %17, %18 : !IntA
  %20 = arith.xori %18, %19 : !IntA
  %21 = arith.addi %19, %20 : !IntA
  %22 = arith.xori %20, %21 : !IntA
  %23 = arith.addi %21, %22 : !IntA
  %24 = arith.xori %22, %23 : !IntA
  %25 = arith.addi %23, %24 : !IntA
  %26 = arith.xori %24, %25 : !IntA
  %27 = arith.addi %25, %26 : !IntA
  %28 = arith.xori %26, %27 : !IntA
  %29 = arith.addi %27, %28 : !IntA
  %30 = arith.xori %28, %29 : !IntA
  %31 = arith.addi %29, %30 : !IntA
  %32 = arith.xori %30, %31 : !IntA
  %33 = arith.addi %31, %32 : !IntA
  %34 = arith.xori %32, %33 : !IntA
  %35 = arith.addi %33, %34 : !IntA
  %36 = arith.xori %34, %35 : !IntA
  %37 = arith.addi %35, %36 : !IntA
  %38 = arith.xori %36, %37 : !IntA
  %39 = arith.addi %37, %38 : !IntA
  %40 = arith.xori %38, %39 : !IntA
  %41 = arith.addi %39, %40 : !IntA
  %bases = tt.splat %base : !tt.ptr<f32> -> !PtrA
  %p = tt.addptr %bases, %41 : !PtrA, !IntA
  %q = ttg.convert_layout %p : !PtrA -> !PtrB
  %x = tt.load %q : !PtrB
  tt.return %x : !B
}

}
