// RUN: tritonx-opt %s | filecheck %s

llvm.func @f() -> i32 {
  // CHECK:      %0 = nvg.warp_id
  // CHECK-NEXT: nvvm.barrier0
  %0 = nvg.warp_id
  nvvm.barrier0
  llvm.return %0 : i32
}
