// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

llvm.func @f(%i: i32) {
  // expected-error @below {{expected a result of type i32}}
  %0 = nvvm.shfl.sync up %i, %i, %i, %i : i32 -> f32
  llvm.return
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @below {{expected f32 for 'fmax'}}
  %0 = nvvm.redux.sync fmax %i, %i : i32 -> i32
  llvm.return
}

// -----

llvm.func @f(%i: i32, %b: i1) {
  // expected-error @below {{expected a result of type i1}}
  %0 = nvvm.vote.sync any %i, %b -> i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr<3>) {
  // expected-error @below {{expected a result of type !llvm.struct<(i32, i32)>}}
  %0 = nvvm.ldmatrix %p {num = 2 : i32, eltType = #nvvm.ld_st_matrix_elt_type<b16>, layout = #nvvm.mma_layout<row>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>} : (!llvm.ptr<3>) -> i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr<1>, %i: i32) {
  // expected-error @below {{expected !llvm.ptr<3>, found !llvm.ptr<1>}}
  nvvm.stmatrix %p, %i {eltType = #nvvm.ld_st_matrix_elt_type<b16>, layout = #nvvm.mma_layout<row>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>} : !llvm.ptr<1>, i32
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @below {{expected a multiple of 8 from 24 to 256}}
  nvvm.setmaxregister increase 100
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @below {{expected one of load, store}}
  nvvm.tcgen05.wait <both>
  llvm.return
}

// -----

llvm.func @f(%i: i32) {
  // expected-error @below {{expected an !llvm.struct, found i32}}
  %0 = nvg.wgmma_wait_group %i {pendings = 0 : i32} : i32
  llvm.return
}
