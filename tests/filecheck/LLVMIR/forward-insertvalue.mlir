// RUN: tritonx-opt %s -llvm-forward-insertvalue | filecheck %s --check-prefixes=CHECK,ALONE
// RUN: xdsl-opt %s -f triton -p llvm-forward-insertvalue -t triton | filecheck %s --check-prefixes=CHECK,ALONE
// RUN: tritonx-opt %s -canonicalize | filecheck %s

!pair = !llvm.struct<(i32, i32)>
!nest = !llvm.struct<(array<2 x i32>, i32)>
!row = !llvm.array<2 x i32>

// CHECK-LABEL: @each_read_sees_its_own_past
// CHECK-NEXT: %0 = llvm.extractvalue %arg0[1]
// CHECK-NEXT: llvm.intr.fshl(%arg1, %arg2, %0)
// CHECK-NEXT: llvm.return
llvm.func @each_read_sees_its_own_past(%base: !pair, %a: i32, %b: i32) -> i32 {
  %first = llvm.insertvalue %a, %base[0] : !pair
  %second = llvm.insertvalue %b, %first[0] : !pair
  %x = llvm.extractvalue %first[0] : !pair
  %y = llvm.extractvalue %second[0] : !pair
  %z = llvm.extractvalue %second[1] : !pair
  %r = llvm.intr.fshl(%x, %y, %z) : (i32, i32, i32) -> i32
  llvm.return %r : i32
}

// CHECK-LABEL: @chain_forks_across_blocks
// CHECK-NEXT: llvm.cond_br
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: llvm.sub %arg3, %arg2
// CHECK: ^bb2:
// CHECK-NEXT: llvm.xor %arg2, %arg3
llvm.func @chain_forks_across_blocks(%c: i1, %base: !pair, %a: i32, %b: i32) -> i32 {
  %half = llvm.insertvalue %a, %base[0] : !pair
  %full = llvm.insertvalue %a, %half[1] : !pair
  llvm.cond_br %c, ^left, ^right
^left:
  %l = llvm.insertvalue %b, %full[0] : !pair
  %l0 = llvm.extractvalue %l[0] : !pair
  %l1 = llvm.extractvalue %l[1] : !pair
  %x = llvm.sub %l0, %l1 : i32
  llvm.return %x : i32
^right:
  %r = llvm.insertvalue %b, %full[1] : !pair
  %r0 = llvm.extractvalue %r[0] : !pair
  %r1 = llvm.extractvalue %r[1] : !pair
  %y = llvm.xor %r0, %r1 : i32
  llvm.return %y : i32
}

// CHECK-LABEL: @through_an_inserted_aggregate
// CHECK-NEXT: llvm.return %arg2
llvm.func @through_an_inserted_aggregate(%outer: !nest, %inner: !row, %a: i32) -> i32 {
  %row = llvm.insertvalue %a, %inner[1] : !row
  %nest = llvm.insertvalue %row, %outer[0] : !nest
  %x = llvm.extractvalue %nest[0, 1] : !nest
  llvm.return %x : i32
}

// CHECK-LABEL: @stops_at_a_change_to_a_part
// CHECK-NEXT: %0 = llvm.insertvalue %arg1, %arg0[0]
// CHECK-NEXT: %1 = llvm.insertvalue %arg2, %0[0, 0]
// CHECK-NEXT: %2 = llvm.extractvalue %1[0]
// CHECK-NEXT: llvm.return %2
llvm.func @stops_at_a_change_to_a_part(%outer: !nest, %inner: !row, %a: i32) -> !row {
  %0 = llvm.insertvalue %inner, %outer[0] : !nest
  %1 = llvm.insertvalue %a, %0[0, 0] : !nest
  %2 = llvm.insertvalue %a, %1[1] : !nest
  %x = llvm.extractvalue %2[0] : !nest
  llvm.return %x : !row
}

// CHECK-LABEL: @uniform_bases
// CHECK-DAG: %[[U:.*]] = llvm.mlir.undef : i32
// CHECK-DAG: %[[P:.*]] = llvm.mlir.poison : i32
// CHECK-DAG: %[[Z:.*]] = llvm.mlir.zero : i32
// CHECK-NEXT: llvm.intr.fshl(%[[U]], %[[P]], %[[Z]])
llvm.func @uniform_bases(%a: i32) -> i32 {
  %undef = llvm.mlir.undef : !pair
  %poison = llvm.mlir.poison : !row
  %zero = llvm.mlir.zero : !nest
  %half = llvm.insertvalue %a, %undef[0] : !pair
  %u = llvm.extractvalue %half[1] : !pair
  %p = llvm.extractvalue %poison[0] : !row
  %row = llvm.extractvalue %zero[0] : !nest
  %z = llvm.extractvalue %row[1] : !row
  %r = llvm.intr.fshl(%u, %p, %z) : (i32, i32, i32) -> i32
  llvm.return %r : i32
}

// Only the first is its source again. The second has a part of another, and the third another type.
// CHECK-LABEL: @repacked
// CHECK: %[[MIXED:.*]] = llvm.insertvalue %{{.*}}[1] : !llvm.struct
// CHECK: %[[ROW:.*]] = llvm.insertvalue %{{.*}}[1] : !llvm.array
// CHECK-NEXT: llvm.call @use(%arg0, %[[MIXED]], %[[ROW]])
llvm.func @repacked(%s: !pair, %t: !pair) {
  %a = llvm.extractvalue %s[0] : !pair
  %b = llvm.extractvalue %s[1] : !pair
  %c = llvm.extractvalue %t[1] : !pair
  %0 = llvm.mlir.undef : !pair
  %1 = llvm.insertvalue %a, %0[0] : !pair
  %same = llvm.insertvalue %b, %1[1] : !pair
  %mixed = llvm.insertvalue %c, %1[1] : !pair
  %2 = llvm.mlir.undef : !row
  %3 = llvm.insertvalue %a, %2[0] : !row
  %row = llvm.insertvalue %b, %3[1] : !row
  llvm.call @use(%same, %mixed, %row) : (!pair, !pair, !row) -> ()
  llvm.return
}
llvm.func @use(!pair, !pair, !row)

// The wait gets its copy, and the return the source.
// CHECK-LABEL: @repacked_for_wgmma
// CHECK: %[[R:.*]] = llvm.insertvalue
// CHECK-NEXT: nvg.wgmma_wait_group %[[R]]
// CHECK-NEXT: llvm.return %arg0
llvm.func @repacked_for_wgmma(%s: !llvm.struct<(f32)>) -> !llvm.struct<(f32)> {
  %a = llvm.extractvalue %s[0] : !llvm.struct<(f32)>
  %0 = llvm.mlir.undef : !llvm.struct<(f32)>
  %1 = llvm.insertvalue %a, %0[0] : !llvm.struct<(f32)>
  %2 = nvg.wgmma_wait_group %1 {pendings = 0 : i32} : !llvm.struct<(f32)>
  %3 = llvm.insertvalue %a, %0[0] : !llvm.struct<(f32)>
  llvm.return %3 : !llvm.struct<(f32)>
}

// The pass touches no other op, and ends on the circles that an unreachable block allows.
// CHECK-LABEL: @left_alone
// ALONE-NEXT: llvm.add
// CHECK-NEXT: llvm.return %arg0
// ALONE: %[[S:.*]] = llvm.insertvalue %arg0, %[[S]][0]
// ALONE-NEXT: llvm.extractvalue %[[S]][1]
llvm.func @left_alone(%a: i32, %base: !pair) -> i32 {
  %unused = llvm.add %a, %a : i32
  %t = llvm.insertvalue %a, %base[0] : !pair
  %y = llvm.extractvalue %t[0] : !pair
  llvm.return %y : i32
^nowhere:
  %s = llvm.insertvalue %a, %s[0] : !pair
  %x = llvm.extractvalue %s[1] : !pair
  llvm.return %x : i32
}
