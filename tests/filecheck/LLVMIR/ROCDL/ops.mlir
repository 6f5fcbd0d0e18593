// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt | filecheck %s

// CHECK: #alias_scope_domain = #llvm.alias_scope_domain<id = "copies">
#alias_scope_domain = #llvm.alias_scope_domain<id = "copies">
// CHECK: #mmra_tag = #llvm.mmra_tag<"space":"local">
#mmra_tag = #llvm.mmra_tag<"space":"local">
// CHECK: #alias_scope = #llvm.alias_scope<id = "early", domain = #alias_scope_domain>
#alias_scope = #llvm.alias_scope<id = "early", domain = #alias_scope_domain>

llvm.func @f(%arg0: f32, %arg1: vector<4xf32>, %arg2: !llvm.ptr<1>, %arg3: !llvm.ptr<3>, %arg4: i16, %arg5: i64) {
  // CHECK: %0 = rocdl.workgroup.id.y : i32
  %0 = rocdl.workgroup.id.y : i32
  // CHECK: %1 = rocdl.readfirstlane %0 : i32
  %1 = rocdl.readfirstlane %0 : i32
  // CHECK: %2 = rocdl.readlane %0, %1 : (i32, i32) -> i32
  %2 = rocdl.readlane %0, %1 : (i32, i32) -> i32
  // CHECK: %3 = rocdl.ds_bpermute %0, %1 : (i32, i32) -> i32
  %3 = rocdl.ds_bpermute %0, %1 : (i32, i32) -> i32
  // CHECK: %4 = rocdl.update.dpp %arg0, %arg0 with 273, 15, 15, true : f32
  %4 = rocdl.update.dpp %arg0, %arg0 with 273, 15, 15, true : f32
  // CHECK: %5 = rocdl.rsq %arg0 f32 -> f32
  %5 = rocdl.rsq %arg0 f32 -> f32
  // CHECK: %6 = rocdl.mfma.f32.16x16x4f32 %4, %5, %arg1, 0, 0, none : (f32, f32, vector<4xf32>) -> vector<4xf32>
  %6 = rocdl.mfma.f32.16x16x4f32 %4, %5, %arg1, 0, 0, none : (f32, f32, vector<4xf32>) -> vector<4xf32>
  // CHECK: %7 = rocdl.mfma.f32.16x16x4f32 %4, %5, %6, 0, 0, 0 : (f32, f32, vector<4xf32>) -> vector<4xf32>
  %7 = rocdl.mfma.f32.16x16x4f32 %4, %5, %6, 0, 0, 0 : (f32, f32, vector<4xf32>) -> vector<4xf32>
  // CHECK: %8 = rocdl.mfma.f32.16x16x4f32 %4, %5, %7, %0, %0, %0 : (f32, f32, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
  %8 = rocdl.mfma.f32.16x16x4f32 %4, %5, %7, %0, %0, %0 : (f32, f32, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
  // CHECK: %9 = rocdl.make.buffer.rsrc %arg2, %arg4, %arg5, %0 : <1> to <8>
  %9 = rocdl.make.buffer.rsrc %arg2, %arg4, %arg5, %0 : <1> to <8>
  // CHECK: %10 = rocdl.raw.ptr.buffer.load %9, %0, %1, 0 : f32
  %10 = rocdl.raw.ptr.buffer.load %9, %0, %1, 0 : f32
  // CHECK: %11 = rocdl.raw.ptr.buffer.load %9, %0, %1, %2 : f32
  %11 = rocdl.raw.ptr.buffer.load %9, %0, %1, %2 : f32
  // CHECK: rocdl.raw.ptr.buffer.store %10, %9, %0, %1, 2 : f32
  rocdl.raw.ptr.buffer.store %10, %9, %0, %1, 2 : f32
  // CHECK: rocdl.raw.ptr.buffer.store %10, %9, %0, %1, %2 : f32
  rocdl.raw.ptr.buffer.store %10, %9, %0, %1, %2 : f32
  // CHECK: rocdl.global.load.async.lds %arg2, %arg3, 16, 0, 0 {alias_scopes = [#alias_scope]} : !llvm.ptr<1>, !llvm.ptr<3>
  rocdl.global.load.async.lds %arg2, %arg3, 16, 0, 0 {alias_scopes = [#alias_scope]} : !llvm.ptr<1>, !llvm.ptr<3>
  // CHECK: rocdl.asyncmark
  rocdl.asyncmark
  // CHECK: rocdl.wait.asyncmark 1
  rocdl.wait.asyncmark 1
  // CHECK: %12 = rocdl.ds.read.tr16.b64 %arg3 : <3> -> vector<4xf16>
  %12 = rocdl.ds.read.tr16.b64 %arg3 : <3> -> vector<4xf16>
  // CHECK: rocdl.s.waitcnt 0
  rocdl.s.waitcnt 0
  // CHECK: rocdl.barrier
  rocdl.barrier
  // CHECK: llvm.fence release {llvm.mmra = #mmra_tag}
  llvm.fence release {llvm.mmra = #mmra_tag}
  llvm.return
}
