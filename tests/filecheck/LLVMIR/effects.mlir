// RUN: tritonx-opt %s -cse | filecheck %s

// Of these unused values, only those whose op has an effect stay.
// CHECK-LABEL: @unused
// CHECK-NEXT: llvm.load volatile
// CHECK-NEXT: llvm.load %arg0 atomic acquire
// CHECK-NEXT: llvm.inline_asm has_side_effects
// CHECK-NEXT: llvm.atomicrmw
// CHECK-NEXT: nvvm.read.ptx.sreg.clock64
// CHECK-NEXT: nvvm.shfl.sync
// CHECK-NEXT: nvg.ld_acquire
// CHECK-NEXT: llvm.return
llvm.func @unused(%p: !llvm.ptr<1>, %i: i32) {
  %0 = llvm.load %p : !llvm.ptr<1> -> i32
  %1 = llvm.load volatile %p : !llvm.ptr<1> -> i32
  %2 = llvm.load %p atomic acquire {alignment = 4 : i64} : !llvm.ptr<1> -> i32
  %3 = llvm.inline_asm "mov.u32 $0, 0;", "=r" : () -> i32
  %4 = llvm.inline_asm has_side_effects "mov.u32 $0, %clock;", "=r" : () -> i32
  %5 = llvm.atomicrmw add %p, %i monotonic : !llvm.ptr<1>, i32
  %6 = nvvm.read.ptx.sreg.tid.x : i32
  %7 = nvvm.read.ptx.sreg.clock64 : i64
  %8 = nvvm.shfl.sync up %i, %i, %i, %i : i32 -> i32
  %9 = nvg.cluster_id
  %10 = nvg.ld_acquire acquire, gpu, %p : (!llvm.ptr<1>) -> i32
  %11 = llvm.alloca %i x i8 : (i32) -> !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @reads_across_a_barrier
// CHECK-NEXT: llvm.load
// CHECK-NEXT: nvvm.barrier
// CHECK-NEXT: llvm.load
// CHECK-NEXT: llvm.intr.fshl(%0, %0, %1)
llvm.func @reads_across_a_barrier(%p: !llvm.ptr<3>) -> i32 {
  %0 = llvm.load %p : !llvm.ptr<3> -> i32
  %1 = llvm.load %p : !llvm.ptr<3> -> i32
  nvvm.barrier
  %2 = llvm.load %p : !llvm.ptr<3> -> i32
  %3 = llvm.intr.fshl(%0, %1, %2) : (i32, i32, i32) -> i32
  llvm.return %3 : i32
}
