#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%arg0: tensor<4x8xi32, #gluon.auto_encoding>, %arg1: tensor<128xi32, #gluon.coalesced_encoding>, %arg2: tensor<16x16xf32, #gluon.auto_encoding>) {
    %0 = tt.trans %arg0 {order = array<i32: 1, 0>} : tensor<4x8xi32, #gluon.auto_encoding> -> tensor<8x4xi32, #gluon.auto_encoding>
    %1 = tt.reshape %0 : tensor<8x4xi32, #gluon.auto_encoding> -> tensor<4x8xi32, #gluon.auto_encoding>
    %2 = tt.join %1, %1 : tensor<4x8xi32, #gluon.auto_encoding> -> tensor<4x8x2xi32, #gluon.auto_encoding>
    %outLHS, %outRHS = tt.split %2 : tensor<4x8x2xi32, #gluon.auto_encoding> -> tensor<4x8xi32, #gluon.auto_encoding>
    %3 = "tt.reduce"(%outLHS) <{axis = 0 : i32}> ({
    ^bb0(%arg3: i32, %arg4: i32):
      tt.reduce.return %arg3 : i32
    }) : (tensor<4x8xi32, #gluon.auto_encoding>) -> tensor<8xi32, #gluon.auto_encoding>
    %4 = tt.expand_dims %3 {axis = 0 : i32} : tensor<8xi32, #gluon.auto_encoding> -> tensor<1x8xi32, #gluon.auto_encoding>
    %5 = tt.broadcast %4 : tensor<1x8xi32, #gluon.auto_encoding> -> tensor<4x8xi32, #gluon.auto_encoding>
    %6 = gluon.set_auto_layout %3 : tensor<8xi32, #gluon.auto_encoding> -> tensor<8xi32, #blocked>
    %7 = ttg.convert_layout %arg1 : tensor<128xi32, #gluon.coalesced_encoding> -> tensor<128xi32, #blocked>
    %8 = tt.dot %arg2, %arg2, %arg2 : tensor<16x16xf32, #gluon.auto_encoding> * tensor<16x16xf32, #gluon.auto_encoding> -> tensor<16x16xf32, #gluon.auto_encoding>
    tt.return
  }
}
