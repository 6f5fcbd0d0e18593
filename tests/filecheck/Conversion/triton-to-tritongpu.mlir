// RUN: tritonx-opt %s -convert-triton-to-tritongpu='target=cuda:90 num-warps=2' | filecheck %s
// RUN: xdsl-opt %s -p 'convert-triton-to-tritongpu{target="cuda:90" num_warps=2}' -t triton | filecheck %s

// CHECK-DAG: [[ROW:#blocked[0-9]*]] = {{.*}}sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [2], order = [0]
// CHECK-DAG: [[TWICE:#blocked[0-9]*]] = {{.*}}sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [2], order = [0]
// CHECK-DAG: [[TILE:#blocked[0-9]*]] = {{.*}}sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [2, 1], order = [1, 0]
// CHECK-DAG: [[COLUMN:#blocked[0-9]*]] = {{.*}}sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [2, 1], order = [0, 1]
// CHECK-DAG: [[SQUARES:#blocked[0-9]*]] = {{.*}}sizePerThread = [4, 4], threadsPerWarp = [4, 8], warpsPerCTA = [2, 1], order = [1, 0]
// CHECK-DAG: [[FOURS:#blocked[0-9]*]] = {{.*}}sizePerThread = [1, 4], threadsPerWarp = [32, 1], warpsPerCTA = [1, 2], order = [1, 0]
// CHECK: module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 2 : i32, ttg.target = "cuda:90", "ttg.threads-per-warp" = 32 : i32}

!Row = tensor<32xi32>
!Tile = tensor<32x32xf32>

// CHECK: @blocks_and_calls(%arg0: tensor<32xi32, [[ROW]]>) -> tensor<32xi32, [[ROW]]>
// CHECK: ^bb1(%{{.*}}: tensor<32xi32, [[ROW]]>):
// CHECK-NEXT: tt.call @blocks_and_calls({{.*}}) : (tensor<32xi32, [[ROW]]>) -> tensor<32xi32, [[ROW]]>
tt.func @blocks_and_calls(%x: !Row) -> !Row {
  cf.br ^next(%x : !Row)
^next(%y: !Row):
  %z = tt.call @blocks_and_calls(%y) : (!Row) -> !Row
  tt.return %z : !Row
}

// Each use gets the default layout back through a conversion of its own.
// CHECK: @expand_dims
// CHECK-NEXT: ttg.convert_layout %arg0 {{.*}} -> tensor<32xi32, #ttg.slice<{dim = 1, parent = [[COLUMN]]}>>
// CHECK-NEXT: [[NEW:%.*]] = tt.expand_dims
// CHECK-NEXT: [[RHS:%.*]] = ttg.convert_layout [[NEW]]
// CHECK-NEXT: [[LHS:%.*]] = ttg.convert_layout [[NEW]]
// CHECK-NEXT: arith.muli [[LHS]], [[RHS]]
tt.func @expand_dims(%x: !Row) {
  %column = tt.expand_dims %x {axis = 1 : i32} : !Row -> tensor<32x1xi32>
  %square = arith.muli %column, %column : tensor<32x1xi32>
  tt.return
}

// CHECK: @dot
// CHECK: tt.dot {{.*}}opIdx = 0, parent = [[SQUARES]]{{.*}}opIdx = 1, parent = [[SQUARES]]{{.*}} -> tensor<32x32xf32, [[SQUARES]]>
// CHECK-NEXT: ttg.convert_layout {{.*}} -> tensor<32x32xf32, [[TILE]]>
tt.func @dot(%x: !Tile) -> !Tile {
  %d = tt.dot %x, %x, %x : !Tile * !Tile -> !Tile
  tt.return %d : !Tile
}

// CHECK: @cat
// CHECK-NEXT: tt.cat %arg0, %arg0 {{.*}} -> tensor<64xi32, [[TWICE]]>
tt.func @cat(%x: !Row) {
  %both = tt.cat %x, %x : !Row -> tensor<64xi32>
  tt.return
}

// CHECK: @rows
// CHECK: tt.descriptor_gather {{.*}}tensor<32xi32, #ttg.slice<{dim = 0, parent = [[FOURS]]}>>
// CHECK: tt.descriptor_scatter {{.*}}tensor<32xi32, #ttg.slice<{dim = 0, parent = [[FOURS]]}>>
tt.func @rows(%desc: !tt.tensordesc<1x32xf32>, %rows: !Row, %y: i32) {
  %x = tt.descriptor_gather %desc[%rows, %y] : (!tt.tensordesc<1x32xf32>, !Row, i32) -> !Tile
  tt.descriptor_scatter %desc[%rows, %y], %x : !tt.tensordesc<1x32xf32>, !Row, i32, !Tile
  tt.return
}

// A splat of a constant folds, but nothing looks through a tensor.
// CHECK: @folds
// CHECK: [[ZEROS:%.*]] = arith.constant dense<0> : tensor<32xi32, [[ROW]]>
// CHECK-NEXT: arith.addi %arg0, [[ZEROS]]
tt.func @folds(%x: !Row) -> !Row {
  %zero = arith.constant 0 : i32
  %zeros = tt.splat %zero : i32 -> !Row
  %same = tt.bitcast %x : !Row -> !Row
  %sum = arith.addi %same, %zeros : !Row
  tt.return %sum : !Row
}
