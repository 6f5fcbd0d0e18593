// RUN: tritonx-opt %s -triton-optimize | filecheck %s
// RUN: xdsl-opt %s -p triton-optimize -t triton | filecheck %s
// RUN: not tritonx-opt %s -convert-triton-to-tritongpu=target=cuda:90 -triton-optimize 2>&1 | filecheck %s --check-prefix=LATE

// LATE: error: triton-optimize works on TTIR, and this '{{.*}}' already has a layout

// Only the first kernel's mask keeps its store narrow.
// CHECK-LABEL: @any_size
// CHECK: } {tritonx.fast_path}
// CHECK: tt.func {{.*}}@aligned_size
// CHECK-NOT: scf.if
tt.func public @any_size(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %n: i32) {
  %tile = arith.constant 512 : i32
  %id = tt.get_program_id x : i32
  %start = arith.muli %id, %tile : i32
  %starts = tt.splat %start : i32 -> tensor<512xi32>
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %i = arith.addi %starts, %range : tensor<512xi32>
  %ns = tt.splat %n : i32 -> tensor<512xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<512xi32>
  %ps = tt.splat %p : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %ps, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  tt.store %at, %i, %mask : tensor<512x!tt.ptr<i32>>
  tt.return
}
tt.func public @aligned_size(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %n: i32 {tt.divisibility = 16 : i32}) {
  %tile = arith.constant 512 : i32
  %id = tt.get_program_id x : i32
  %start = arith.muli %id, %tile : i32
  %starts = tt.splat %start : i32 -> tensor<512xi32>
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %i = arith.addi %starts, %range : tensor<512xi32>
  %ns = tt.splat %n : i32 -> tensor<512xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<512xi32>
  %ps = tt.splat %p : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>>
  %at = tt.addptr %ps, %i : tensor<512x!tt.ptr<i32>>, tensor<512xi32>
  tt.store %at, %i, %mask : tensor<512x!tt.ptr<i32>>
  tt.return
}
