// RUN: tritonx-opt %s -canonicalize | filecheck %s

module attributes {"ttg.num-warps" = 4 : i32} {
  // Mirrors: TritonGPU/canonicalize.mlir @warp_specialize_with_no_uses_and_effects
  // CHECK-LABEL: @no_user_and_no_effect(
  // CHECK-NEXT: tt.return
  tt.func @no_user_and_no_effect(%x: f32) {
    %unused = ttg.warp_specialize(%x)
    default {
      %e = math.exp %x : f32
      ttg.warp_yield %e : f32
    }
    partition0(%y: f32) num_warps(1) {
      %l = math.log %y : f32
      ttg.warp_return
    } : (f32) -> f32
    tt.return
  }

  // Mirrors: TritonGPU/canonicalize.mlir @canonicalize_within_warp_specialize
  // CHECK-LABEL: @folds_in_each_region(
  // CHECK: ttg.warp_yield %arg0
  // CHECK: partition0(
  // CHECK-NEXT: ttg.warp_return
  tt.func @folds_in_each_region(%n: i32) -> i32 {
    %one = arith.constant 1 : i32
    %0 = ttg.warp_specialize()
    default {
      %same = arith.muli %n, %one : i32
      ttg.warp_yield %same : i32
    }
    partition0() num_warps(1) {
      %unused = tt.get_program_id x : i32
      ttg.warp_return
    } : () -> i32
    tt.return %0 : i32
  }

  // Mirrors: TritonGPU/canonicalize.mlir @unused_warp_specialize_results
  // CHECK-LABEL: @unused_result(
  // CHECK-NEXT: %0:2 = ttg.warp_specialize()
  // CHECK: ttg.warp_yield %arg1, %arg2 : f32, i1
  // CHECK: tt.return %0#1, %0#0
  tt.func @unused_result(%i: i32, %x: f32, %b: i1) -> (i1, f32) {
    %0:3 = ttg.warp_specialize()
    default {
      ttg.warp_yield %i, %x, %b : i32, f32, i1
    } : () -> (i32, f32, i1)
    tt.return %0#2, %0#1 : i1, f32
  }

  // Mirrors: TritonGPU/canonicalize.mlir @unused_warp_specialize_captures
  // CHECK-LABEL: @unused_capture(
  // CHECK-NEXT: ttg.warp_specialize(%arg0, %arg1)
  // CHECK: partition0(%arg3: !tt.ptr<i32>, %arg4: i32)
  // CHECK-NEXT: tt.store %arg3, %arg4
  tt.func @unused_capture(%p: !tt.ptr<i32>, %i: i32, %x: f32) {
    ttg.warp_specialize(%x, %p, %i)
    default {
      ttg.warp_yield
    }
    partition0(%unused: f32, %q: !tt.ptr<i32>, %j: i32) num_warps(1) {
      tt.store %q, %j : !tt.ptr<i32>
      ttg.warp_return
    } : (f32, !tt.ptr<i32>, i32) -> ()
    tt.return
  }

  // The pointer is captured twice. One other capture and one result have no user.
  // Mirrors: TritonGPU/canonicalize.mlir @unused_warp_specialize_captures_and_results
  // Mirrors: TritonGPU/canonicalize.mlir @duplicate_warp_specialize_captures
  // CHECK-LABEL: @needless_captures_and_results(
  tt.func @needless_captures_and_results(%p: !tt.ptr<i32>, %i: i32, %x: f32) -> f32 {
    // CHECK-NEXT: %0 = ttg.warp_specialize(%arg0, %arg1)
    %0:2 = ttg.warp_specialize(%p, %x, %i, %p)
    default {
      // CHECK: ttg.warp_yield %arg2 : f32
      ttg.warp_yield %i, %x : i32, f32
    }
    // CHECK: partition0(%arg3: !tt.ptr<i32>, %arg4: i32)
    partition0(%a: !tt.ptr<i32>, %b: f32, %c: i32, %d: !tt.ptr<i32>) num_warps(1) {
      // CHECK-NEXT: tt.store %arg3, %arg4
      tt.store %a, %c : !tt.ptr<i32>
      // CHECK-NEXT: tt.store %arg3, %arg4
      tt.store %d, %c : !tt.ptr<i32>
      ttg.warp_return
    } : (!tt.ptr<i32>, f32, i32, !tt.ptr<i32>) -> (i32, f32)
    tt.return %0#1 : f32
  }
}
