module {
  llvm.func @conversions(%arg0: f32, %arg1: i32, %arg2: vector<2xi16>, %arg3: vector<2xf16>, %arg4: vector<8xbf16>, %arg5: vector<2xi32>) {
    %0 = rocdl.cvt.pkrtz %arg0, %arg0 : vector<2xf16>
    %1 = rocdl.cvt.pk.f32.fp8 %arg1[true] : vector<2xf32>
    %2 = rocdl.cvt.pk.bf8.f32 %arg0, %arg0 -> %arg1[false] : i32
    %3 = rocdl.cvt.scalef32.pk.f16.bf8 %arg1[true], %arg0 : vector<2xf16>
    %4 = rocdl.cvt.scalef32.pk.bf16.fp4 %arg1[3], %arg0 : vector<2xbf16>
    %5 = rocdl.cvt.scalef32.pk.fp8.f32 %arg0, %arg0, %arg0 -> %arg2[true] : vector<2xi16>
    %6 = rocdl.cvt.scalef32.pk.bf8.f16 %arg3, %arg0 -> %arg2[false] : vector<2xi16>
    %7 = rocdl.cvt.scalef32.pk.fp4.f32 %arg0, %arg0, %arg0 -> %arg1[2] : i32
    %8 = rocdl.cvt.scalef32.pk.fp4.f16 %arg3, %arg0 -> %arg1[1] : i32
    %9 = rocdl.cvt.scalef32.pk8.fp8.bf16 %arg4, %arg0 : vector<2xi32>
    %10 = rocdl.cvt.scalef32.pk8.fp4.bf16 %arg4, %arg0 : i32
    %11 = rocdl.cvt.scale.pk8.f16.fp4 %arg1, %arg1[0] : vector<8xf16>
    %12 = rocdl.cvt.scale.pk8.f32.bf8 %arg5, %arg1[8] : vector<8xf32>
    llvm.return
  }
  llvm.func @compute(%arg0: f32, %arg1: i32, %arg2: i1, %arg3: f64, %arg4: vector<4xf64>, %arg5: vector<8xi32>, %arg6: vector<4xf32>) {
    %0 = rocdl.wave.id : i32
    %1 = rocdl.cluster.workgroup.id.x : i32
    %2 = rocdl.ballot %arg2 : i64
    %3 = rocdl.mbcnt.lo %arg1, %arg1 : (i32, i32) -> i32
    %4 = rocdl.permlanex16 %arg0, %arg0, %arg1, %arg1, true, false : f32, i32
    %5 = rocdl.fmed3 %arg0, %arg0, %arg0 : f32
    %6 = rocdl.log %arg0 f32 -> f32
    %7 = rocdl.mfma.f64.16x16x4f64 %arg3, %arg3, %arg4, 0, 0, neg_a : (f64, f64, vector<4xf64>) -> vector<4xf64>
    %8 = rocdl.mfma.scale.f32.16x16x128.f8f6f4 %arg5, %arg5, %arg6, fp8_e5m2, fp4_e2m1, 0, %arg1, 1, %arg1 : (vector<8xi32>, vector<8xi32>, vector<4xf32>, i32, i32) -> vector<4xf32>
    llvm.return
  }
  llvm.func @memory(%arg0: !llvm.ptr<1>, %arg1: !llvm.ptr<3>, %arg2: !llvm.ptr<8>, %arg3: i32, %arg4: i64, %arg5: i1) {
    %0 = rocdl.raw.ptr.buffer.atomic.cmpswap %arg4, %arg4, %arg2, %arg3, %arg3, 1 : i64
    rocdl.raw.ptr.buffer.load.async.lds %arg2, %arg1, %arg3, %arg3, %arg3, %arg3, 2
    rocdl.global.load.async.to.lds.b64 %arg0, %arg1, 0, 1 : !llvm.ptr<1>, !llvm.ptr<3>
    rocdl.cluster.load.async.to.lds.b128 %arg0, %arg1, 0, 1, %arg3 : !llvm.ptr<1>, !llvm.ptr<3>
    rocdl.global.prefetch %arg0, 9 : !llvm.ptr<1>
    rocdl.ds.atomic.async.barrier.arrive.b64 %arg1 : !llvm.ptr<3>
    %1 = rocdl.ds.atomic.barrier.arrive.rtn.b64 %arg1, %arg4 : !llvm.ptr<3>, i64 -> i64
    rocdl.s.barrier.join %arg1 : !llvm.ptr<3>
    rocdl.s.barrier.signal.var %arg1 member_cnt = 4 : !llvm.ptr<3>
    rocdl.s.barrier.signal id = -3
    rocdl.s.barrier.wait id = -3
    rocdl.s.wait.tensorcnt 2
    rocdl.s.sleep 1
    %2 = amdg.masked_load %arg0, %arg5, %arg3 : (!llvm.ptr<1>, i1, i32) -> i32
    %3 = amdg.masked_load %arg0, %arg5, %arg3, %arg3 cacheModifier = cg volatile true forceNoAlias true : (!llvm.ptr<1>, i1, i32, i32) -> i32
    amdg.masked_store %arg0, %2, %arg5 cacheModifier = wt forceNoAlias true : !llvm.ptr<1>, i32, i1
    llvm.return
  }
}
