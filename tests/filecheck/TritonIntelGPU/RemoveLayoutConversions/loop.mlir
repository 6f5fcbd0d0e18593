// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions | filecheck %s
// RUN: tritonx-opt %s -tritonintelgpu-remove-layout-conversions=push-forward=false | filecheck %s --check-prefix=TWICE
// RUN: xdsl-opt %s -p tritonintelgpu-remove-layout-conversions -t triton | filecheck %s

// The state is carried in a blocked layout and converted for the dot on each trip. Recomputing it
// as a dot operand adds an iter-arg; pushing that layout forward to the two stores kills the old.

#dpas = #ttig.dpas<{repeatCount = 8, systolicDepth = 8, executionSize = 16, opsPerChan = 2, threadsPerWarp = 16, warpsPerCTA = [4, 1], repCluster = [1, 1]}>
#tile = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 16], warpsPerCTA = [4, 1], order = [1, 0]}>
#left = #ttg.dot_op<{opIdx = 0, parent = #dpas, kWidth = 1}>
#right = #ttg.dot_op<{opIdx = 1, parent = #dpas, kWidth = 2}>
!Dpas = tensor<32x32xf32, #dpas>
!Left = tensor<32x32xf16, #left>
!Right = tensor<32x32xf16, #right>
!HalfTile = tensor<32x32xf16, #tile>

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 16 : i32} {

// CHECK-LABEL: @recurrence
// CHECK-NOT: ttg.convert_layout
// CHECK: scf.for {{.*}} -> (tensor<32x32xf32, #mma>, tensor<32x32xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 1}>>)
// CHECK-NOT: ttg.convert_layout
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK-NOT: ttg.convert_layout
// CHECK: tt.return

// TWICE-LABEL: @recurrence
// TWICE: scf.for {{.*}} -> (tensor<32x32xf16, #blocked>, tensor<32x32xf32, #mma>, tensor<32x32xf16, #ttg.dot_op
// TWICE-COUNT-2: math.exp
tt.func @recurrence(%out: !tt.tensordesc<32x32xf16>, %h: f16, %r: !Right, %c: !Dpas, %lo: i32, %hi: i32) -> !Dpas {
  %start = tt.splat %h : f16 -> !HalfTile
  %end:2 = scf.for %i = %lo to %hi step %hi iter_args(%state = %start, %acc = %c) -> (!HalfTile, !Dpas) : i32 {
    %negated = arith.negf %state : !HalfTile
    tt.descriptor_store %out[%i, %lo], %negated : !tt.tensordesc<32x32xf16>, !HalfTile
    %l = ttg.convert_layout %state : !HalfTile -> !Left
    %d = tt.dot %l, %r, %acc : !Left * !Right -> !Dpas
    %next = math.exp %state : !HalfTile
    scf.yield %next, %d : !HalfTile, !Dpas
  }
  tt.descriptor_store %out[%hi, %lo], %end#0 : !tt.tensordesc<32x32xf16>, !HalfTile
  tt.return %end#1 : !Dpas
}

}
