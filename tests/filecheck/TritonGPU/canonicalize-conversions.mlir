// RUN: tritonx-opt %s -canonicalize | filecheck %s

// A conversion folds into the op before or after it, if that op can take any layout.

#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>
#wide = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#copied = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 4], order = [1, 0]}>
#likerows = #ttg.linear<{register = [[4, 0], [8, 0], [16, 0]], lane = [[0, 1], [0, 2], [0, 4], [0, 8], [0, 16]], warp = [[1, 0], [2, 0]], block = []}>
#lanerows = #ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
#likelanerows = #ttg.linear<{register = [[0, 1], [0, 2], [0, 4]], lane = [[1, 0], [2, 0], [4, 0], [8, 0], [16, 0]], warp = [[32, 0], [64, 0]], block = []}>
#plain = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#acc = #ttng.tensor_memory_encoding<blockM = 128, blockN = 8, colStride = 1>
!A = tensor<512xi32, #a>
!B = tensor<512xi32, #b>
!Flat = tensor<1024xi32, #a>
!Rows = tensor<32x32xi32, #rows>
!Cols = tensor<32x32xi32, #cols>
!Wide = tensor<32x32xi32, #wide>
!Copied = tensor<32x32xi32, #copied>
!LikeRows = tensor<32x32xi32, #likerows>
!Few = tensor<4xi32, #a>
!FewInWarps = tensor<4xi32, #ttg.slice<{dim = 1, parent = #rows}>>
!FewInLanes = tensor<4xi32, #ttg.slice<{dim = 0, parent = #rows}>>
!Buffer = !ttg.memdesc<512xi32, #plain, #ttg.shared_memory, mutable>
!Acc = !ttg.memdesc<128x8xf32, #acc, #ttng.tensor_memory, mutable>

module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:100"} {
  // Mirrors: TritonGPU/canonicalize.mlir @test_canonicalize_convert_view
  // CHECK-LABEL: @before_a_reordering_reshape(
  // CHECK-NEXT: tt.reshape %arg0 allow_reorder :
  // CHECK-NEXT: tt.reshape %arg0 allow_reorder efficient_layout :
  // CHECK-NEXT: tt.return
  tt.func @before_a_reordering_reshape(%x: !Wide) -> (!Flat, !Flat) {
    %rows = ttg.convert_layout %x : !Wide -> !Rows
    %plain = tt.reshape %rows allow_reorder : !Rows -> !Flat
    %efficient = tt.reshape %rows allow_reorder efficient_layout : !Rows -> !Flat
    tt.return %plain, %efficient : !Flat, !Flat
  }

  // A thread has 32 elements of the first argument and 8 of the result, so the reshape would have
  // to move data. It has 8 of the second.
  // Mirrors: TritonGPU/canonicalize.mlir @test_canonicalize_convert_expensive_view
  // CHECK-LABEL: @reshape_would_change_a_threads_share(
  // CHECK-NEXT: %[[KEPT:.*]] = ttg.convert_layout %arg0
  // CHECK-NEXT: tt.reshape %[[KEPT]]
  // CHECK-NEXT: tt.reshape %arg1
  tt.func @reshape_would_change_a_threads_share(%x: !Copied, %y: !Cols) -> (!Flat, !Flat) {
    %kept = ttg.convert_layout %x : !Copied -> !Rows
    %0 = tt.reshape %kept allow_reorder : !Rows -> !Flat
    %removed = ttg.convert_layout %y : !Cols -> !Rows
    %1 = tt.reshape %removed allow_reorder : !Rows -> !Flat
    tt.return %0, %1 : !Flat, !Flat
  }

  // A thread has one element in each of these layouts. But the first argument's differ from warp
  // to warp, and those of the result and the second argument from lane to lane.
  // Mirrors: TritonGPU/canonicalize.mlir @test_canonicalize_convert_expensive_view2
  // CHECK-LABEL: @reshape_would_change_who_has_copies(
  // CHECK-NEXT: %[[KEPT:.*]] = ttg.convert_layout %arg0
  // CHECK-NEXT: tt.reshape %[[KEPT]]
  // CHECK-NEXT: tt.reshape %arg1
  tt.func @reshape_would_change_who_has_copies(%x: !FewInWarps, %y: !FewInLanes) -> (!Few, !Few) {
    %kept = ttg.convert_layout %x : !FewInWarps -> !Few
    %0 = tt.reshape %kept allow_reorder : !Few -> !Few
    %removed = ttg.convert_layout %y : !FewInLanes -> !Few
    %1 = tt.reshape %removed allow_reorder : !Few -> !Few
    tt.return %0, %1 : !Few, !Few
  }

  // The values and the counts take any layout. The mask needs that of the values.
  // Mirrors: TritonGPU/canonicalize.mlir @test_canonicalize_convert_histogram
  // CHECK-LABEL: @around_a_histogram(
  // CHECK-NEXT: %[[MASK:.*]] = ttg.convert_layout %arg1
  // CHECK-NEXT: %[[COUNTS:.*]] = tt.histogram %arg0, %[[MASK]]
  // CHECK-NEXT: tt.return %[[COUNTS]]
  tt.func @around_a_histogram(%x: !B, %mask: tensor<512xi1, #a>) -> !B {
    %a = ttg.convert_layout %x : !B -> !A
    %counts = tt.histogram %a, %mask : !A -> !A
    %b = ttg.convert_layout %counts : !A -> !B
    tt.return %b : !B
  }

  // The load keeps its token, and stays on its side of the barrier.
  // Mirrors: TritonGPU/canonicalize.mlir @test_canonicalize_convert_local_load
  // CHECK-LABEL: @after_a_read_of_shared_memory(
  // CHECK-NEXT: %[[X:.*]] = ttg.local_load %arg0 token %arg1
  // CHECK-NEXT: ttg.barrier
  // CHECK-NEXT: tt.return %[[X]]
  tt.func @after_a_read_of_shared_memory(%buffer: !Buffer, %copied: !ttg.async.token) -> !B {
    %x = ttg.local_load %buffer token %copied : !Buffer -> !A
    ttg.barrier local
    %b = ttg.convert_layout %x : !A -> !B
    tt.return %b : !B
  }

  // Mirrors: TritonGPU/canonicalize.mlir @test_canonicalize_convert_tmem_store
  // CHECK-LABEL: @before_a_store_to_tensor_memory(
  // CHECK-NEXT: ttng.tmem_store %arg0,
  tt.func @before_a_store_to_tensor_memory(%x: tensor<128x8xf32, #likelanerows>, %acc: !Acc, %go: i1) {
    %rows = ttg.convert_layout %x : tensor<128x8xf32, #likelanerows> -> tensor<128x8xf32, #lanerows>
    ttng.tmem_store %rows, %acc, %go : tensor<128x8xf32, #lanerows> -> !Acc
    tt.return
  }

  // A gather reads its table in any layout, unless that was chosen for it.
  // Mirrors: TritonGPU/canonicalize.mlir @convert_layout_gather_src @gather_efficient_layout
  // CHECK-LABEL: @before_a_gather(
  // CHECK-NEXT: %[[ROWS:.*]] = ttg.convert_layout %arg0
  // CHECK-NEXT: tt.gather %[[ROWS]][%arg1] {{.*}}efficient_layout
  // CHECK-NEXT: tt.gather %arg0[%arg1]
  tt.func @before_a_gather(%table: !Wide, %at: !Rows) -> (!Rows, !Rows) {
    %rows = ttg.convert_layout %table : !Wide -> !Rows
    %efficient = tt.gather %rows[%at] {axis = 1 : i32, efficient_layout} : (!Rows, !Rows) -> !Rows
    %plain = tt.gather %rows[%at] {axis = 1 : i32} : (!Rows, !Rows) -> !Rows
    tt.return %efficient, %plain : !Rows, !Rows
  }

  // The conversion only spells the same layout in another way.
  // Mirrors: TritonGPU/canonicalize.mlir @infer_trans
  // CHECK-LABEL: @before_a_transposition(
  // CHECK-NEXT: %0 = tt.trans %arg0
  // CHECK-NEXT: tt.return %0
  tt.func @before_a_transposition(%x: !LikeRows) -> !Cols {
    %rows = ttg.convert_layout %x : !LikeRows -> !Rows
    %cols = tt.trans %rows {order = array<i32: 1, 0>} : !Rows -> !Cols
    tt.return %cols : !Cols
  }

  // Two transpositions cancel, but they end in another spelling, which takes a conversion.
  // Mirrors: TritonGPU/canonicalize.mlir @simplify_trans_trans
  // CHECK-LABEL: @transposed_twice(
  // CHECK-NEXT: %0 = ttg.convert_layout %arg0
  // CHECK-NEXT: tt.return %0
  tt.func @transposed_twice(%x: !LikeRows) -> !Rows {
    %cols = tt.trans %x {order = array<i32: 1, 0>} : !LikeRows -> !Cols
    %rows = tt.trans %cols {order = array<i32: 1, 0>} : !Cols -> !Rows
    tt.return %rows : !Rows
  }
}
