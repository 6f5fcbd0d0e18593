// Without Triton's IR in it, a file keeps xDSL's own dialects, passes and value names.
// RUN: xdsl-opt %s -p cse,canonicalize | filecheck %s
// xDSL's ops can also stand beside ours.
// RUN: xdsl-opt %s -f triton -t triton | filecheck %s --check-prefix=OURS

// CHECK:      func.func @f(%buffer: memref<4xi32>, %at: index) -> i32 {
// CHECK-NEXT:   %loaded = memref.load %buffer[%at] : memref<4xi32>
// CHECK-NEXT:   func.return %loaded : i32
// OURS:       func.func @f(%arg0: memref<4xi32>, %arg1: index) -> i32 {
// OURS-NEXT:    %c0_i32 = arith.constant 0 : i32
// OURS-NEXT:    %0 = memref.load %arg0[%arg1] : memref<4xi32>
// OURS-NEXT:    %1 = arith.addi %0, %c0_i32 : i32
// OURS-NEXT:    func.return %1 : i32
func.func @f(%buffer: memref<4xi32>, %at: index) -> i32 {
  %zero = arith.constant 0 : i32
  %loaded = memref.load %buffer[%at] : memref<4xi32>
  %sum = arith.addi %loaded, %zero : i32
  return %sum : i32
}
