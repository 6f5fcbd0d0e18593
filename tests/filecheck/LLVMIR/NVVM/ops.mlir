// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt | filecheck %s

// The nvvm and nvg ops are printed as Triton prints them.

// CHECK: llvm.func @registers() {
// CHECK-NEXT: %0 = nvvm.read.ptx.sreg.tid.x range <i32, 0, 128> : i32
// CHECK-NEXT: %1 = nvvm.read.ptx.sreg.cluster.ctarank : i32
// CHECK-NEXT: %2 = nvvm.read.ptx.sreg.clock64 : i64
// CHECK-NEXT: %3 = nvg.cluster_id
// CHECK-NEXT: %4 = nvg.tensor_memory_base
// CHECK-NEXT: %5 = nvg.warp_group_barrier_id
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func @registers() {
  %0 = nvvm.read.ptx.sreg.tid.x range <i32, 0, 128> : i32
  %1 = nvvm.read.ptx.sreg.cluster.ctarank : i32
  %2 = nvvm.read.ptx.sreg.clock64 : i64
  %3 = nvg.cluster_id
  %4 = nvg.tensor_memory_base
  %5 = nvg.warp_group_barrier_id
  llvm.return
}

// CHECK: llvm.func @synchronization(%arg0: i32, %arg1: !llvm.ptr<3>) {
// CHECK-NEXT: nvvm.barrier
// CHECK-NEXT: nvvm.barrier id = %arg0 number_of_threads = %arg0 {aligned = false}
// CHECK-NEXT: nvvm.barrier.arrive number_of_threads = %arg0
// CHECK-NEXT: nvvm.bar.warp.sync %arg0 : i32
// CHECK-NEXT: nvvm.cluster.arrive.relaxed {aligned}
// CHECK-NEXT: nvvm.cluster.wait
// CHECK-NEXT: nvvm.memory.barrier <gpu>
// CHECK-NEXT: nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
// CHECK-NEXT: nvvm.fence.mbarrier.init
// CHECK-NEXT: nvvm.cp.async.commit.group
// CHECK-NEXT: nvvm.cp.async.wait.group 2
// CHECK-NEXT: nvvm.cp.async.bulk.wait_group 0 {read}
// CHECK-NEXT: nvvm.cp.async.mbarrier.arrive %arg1 {noinc = true} : !llvm.ptr<3>
// CHECK-NEXT: nvvm.wgmma.wait.group.sync.aligned 1
// CHECK-NEXT: nvvm.tcgen05.wait <load>
// CHECK-NEXT: nvvm.tcgen05.fence <after>
// CHECK-NEXT: nvvm.griddepcontrol launch_dependents
// CHECK-NEXT: nvvm.nanosleep %arg0
// CHECK-NEXT: nvvm.setmaxregister increase 232
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func @synchronization(%i: i32, %p: !llvm.ptr<3>) {
  nvvm.barrier
  nvvm.barrier id = %i number_of_threads = %i {aligned = false}
  nvvm.barrier.arrive number_of_threads = %i
  nvvm.bar.warp.sync %i : i32
  nvvm.cluster.arrive.relaxed {aligned}
  nvvm.cluster.wait
  nvvm.memory.barrier <gpu>
  nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
  nvvm.fence.mbarrier.init
  nvvm.cp.async.commit.group
  nvvm.cp.async.wait.group 2
  nvvm.cp.async.bulk.wait_group 0 {read}
  nvvm.cp.async.mbarrier.arrive %p {noinc = true} : !llvm.ptr<3>
  nvvm.wgmma.wait.group.sync.aligned 1
  nvvm.tcgen05.wait <load>
  nvvm.tcgen05.fence <after>
  nvvm.griddepcontrol launch_dependents
  nvvm.nanosleep %i
  nvvm.setmaxregister increase 232
  llvm.return
}

// CHECK: llvm.func @exchange(%arg0: i32, %arg1: f32, %arg2: !llvm.ptr<3>) {
// CHECK-NEXT: %0 = nvvm.elect.sync -> i1
// CHECK-NEXT: %1 = nvvm.shfl.sync bfly %arg0, %arg1, %arg0, %arg0 : f32 -> f32
// CHECK-NEXT: %2 = nvvm.redux.sync fmax %arg1, %arg0 {nan = true} : f32 -> f32
// CHECK-NEXT: %3 = nvvm.vote.sync ballot %arg0, %0 -> i32
// CHECK-NEXT: %4 = nvvm.match.sync any %arg0, %arg0 : i32 -> i32
// CHECK-NEXT: %5 = nvvm.mapa %arg2, %arg0 : !llvm.ptr<3> -> !llvm.ptr<7>
// CHECK-NEXT: %6 = nvvm.ldmatrix %arg2 {eltType = #nvvm.ld_st_matrix_elt_type<b16>, layout = #nvvm.mma_layout<row>, num = 2 : i32, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>} : (!llvm.ptr<3>) -> !llvm.struct<(i32, i32)>
// CHECK-NEXT: nvvm.stmatrix %arg2, %arg0, %3 {eltType = #nvvm.ld_st_matrix_elt_type<b16>, layout = #nvvm.mma_layout<col>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>} : !llvm.ptr<3>, i32, i32
// CHECK-NEXT: %7 = nvvm.movmatrix %arg0 {eltType = #nvvm.ld_st_matrix_elt_type<b16>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>} : i32
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func @exchange(%i: i32, %f: f32, %p: !llvm.ptr<3>) {
  %0 = nvvm.elect.sync -> i1
  %1 = nvvm.shfl.sync bfly %i, %f, %i, %i : f32 -> f32
  %2 = nvvm.redux.sync fmax %f, %i {nan = true} : f32 -> f32
  %3 = nvvm.vote.sync ballot %i, %0 -> i32
  %4 = nvvm.match.sync any %i, %i : i32 -> i32
  %5 = nvvm.mapa %p, %i : !llvm.ptr<3> -> !llvm.ptr<7>
  %6 = nvvm.ldmatrix %p {eltType = #nvvm.ld_st_matrix_elt_type<b16>, layout = #nvvm.mma_layout<row>, num = 2 : i32, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>} : (!llvm.ptr<3>) -> !llvm.struct<(i32, i32)>
  nvvm.stmatrix %p, %i, %3 {eltType = #nvvm.ld_st_matrix_elt_type<b16>, layout = #nvvm.mma_layout<col>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>} : !llvm.ptr<3>, i32, i32
  %7 = nvvm.movmatrix %i {eltType = #nvvm.ld_st_matrix_elt_type<b16>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>} : i32
  llvm.return
}

// CHECK: llvm.func @tensor_cores(%arg0: i64, %arg1: i1, %arg2: !llvm.struct<(f32, f32)>, %arg3: !llvm.ptr<1>) {
// CHECK-NEXT: %0 = nvg.wgmma %arg0, %arg0, %arg1, %arg2 {eltTypeA = 4 : i32, eltTypeB = 4 : i32, eltTypeC = 7 : i32, k = 16 : i32, layoutA = 0 : i32, layoutB = 1 : i32, m = 64 : i32, n = 8 : i32} : (i64, i64, i1, !llvm.struct<(f32, f32)>) -> !llvm.struct<(f32, f32)>
// CHECK-NEXT: %1 = nvg.wgmma_wait_group %0 {pendings = 0 : i32} : !llvm.struct<(f32, f32)>
// CHECK-NEXT: %2 = nvg.ld_acquire acquire, gpu, %arg3, %arg1 : (!llvm.ptr<1>) -> i32
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func @tensor_cores(%d: i64, %b: i1, %c: !llvm.struct<(f32, f32)>, %p: !llvm.ptr<1>) {
  %0 = nvg.wgmma %d, %d, %b, %c {eltTypeA = 4 : i32, eltTypeB = 4 : i32, eltTypeC = 7 : i32, k = 16 : i32, layoutA = 0 : i32, layoutB = 1 : i32, m = 64 : i32, n = 8 : i32} : (i64, i64, i1, !llvm.struct<(f32, f32)>) -> !llvm.struct<(f32, f32)>
  %1 = nvg.wgmma_wait_group %0 {pendings = 0 : i32} : !llvm.struct<(f32, f32)>
  %2 = nvg.ld_acquire acquire, gpu, %p, %b : (!llvm.ptr<1>) -> i32
  llvm.return
}
