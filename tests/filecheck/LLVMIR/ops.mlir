// RUN: tritonx-opt %s | filecheck %s
// RUN: tritonx-opt %s -mlir-print-op-generic | tritonx-opt | filecheck %s

// Each op and type is printed as Triton prints it.

// CHECK: #loop_licm = #llvm.loop_licm<disable = true>
// CHECK: #loop_unroll = #llvm.loop_unroll<count = 2 : i32>
// CHECK: #loop_annotation = #llvm.loop_annotation<unroll = #loop_unroll, licm = #loop_licm>

// CHECK: llvm.mlir.global external @shared() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>
llvm.mlir.global external @shared() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>

// CHECK: llvm.mlir.global internal constant @text("hi\0A\00") {addr_space = 0 : i32}
llvm.mlir.global internal constant @text("hi\0A\00")

// CHECK: llvm.mlir.global private thread_local unnamed_addr constant @one(1 : i32) {addr_space = 1 : i32, dso_local} : i32
llvm.mlir.global private thread_local unnamed_addr constant @one(1 : i32) {addr_space = 1 : i32, dso_local} : i32

// CHECK: llvm.mlir.global weak hidden @computed() {addr_space = 0 : i32} : i32 {
// CHECK-NEXT: %0 = llvm.mlir.constant(1 : i32) : i32
// CHECK-NEXT: llvm.return %0 : i32
// CHECK-NEXT: }
llvm.mlir.global weak hidden @computed() : i32 {
  %0 = llvm.mlir.constant(1 : i32) : i32
  llvm.return %0 : i32
}

// CHECK: llvm.func @printf(!llvm.ptr {llvm.noundef}, ...) -> (i32 {llvm.noundef})
llvm.func @printf(!llvm.ptr {llvm.noundef}, ...) -> (i32 {llvm.noundef})

// CHECK: llvm.func extern_weak spir_funccc @pure(f32) -> f32 attributes {memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_unwind}
llvm.func extern_weak spir_funccc @pure(f32) -> f32 attributes {memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_unwind}

// CHECK: llvm.func @types(!llvm.struct<packed (i8, struct<"pair", (ptr<3>, array<2 x vector<2xf16>>)>)>, !llvm.struct<()>)
llvm.func @types(!llvm.struct<packed (i8, struct<"pair", (ptr<3>, array<2 x vector<2xf16>>)>)>, !llvm.struct<()>)

// CHECK: llvm.func spir_kernelcc @arithmetic(%arg0: i32, %arg1: f32, %arg2: vector<2xf32>, %arg3: !llvm.ptr) attributes {nvvm.kernel = 1 : ui1} {
// CHECK-NEXT: %0 = llvm.add %arg0, %arg0 overflow<nsw, nuw> {tag} : i32
// CHECK-NEXT: %1 = llvm.udiv exact %arg0, %arg0 : i32
// CHECK-NEXT: %2 = llvm.or disjoint %arg0, %arg0 : i32
// CHECK-NEXT: %3 = llvm.fmul %arg2, %arg2 {fastmathFlags = #llvm.fastmath<nnan, contract>} : vector<2xf32>
// CHECK-NEXT: %4 = llvm.fneg %arg1 {fastmathFlags = #llvm.fastmath<fast>} : f32
// CHECK-NEXT: %5 = llvm.icmp "ult" %arg3, %arg3 : !llvm.ptr
// CHECK-NEXT: %6 = llvm.fcmp "une" %arg2, %arg2 : vector<2xf32>
// CHECK-NEXT: %7 = llvm.select %6, %arg2, %3 : vector<2xi1>, vector<2xf32>
// CHECK-NEXT: %8 = llvm.freeze %arg0 : i32
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func spir_kernelcc @arithmetic(%i: i32, %f: f32, %v: vector<2xf32>, %p: !llvm.ptr) attributes {nvvm.kernel = 1 : ui1} {
  %0 = llvm.add %i, %i overflow<nsw, nuw> {tag} : i32
  %1 = llvm.udiv exact %i, %i : i32
  %2 = llvm.or disjoint %i, %i : i32
  %3 = llvm.fmul %v, %v {fastmathFlags = #llvm.fastmath<nnan, contract>} : vector<2xf32>
  %4 = llvm.fneg %f {fastmathFlags = #llvm.fastmath<fast>} : f32
  %5 = llvm.icmp "ult" %p, %p : !llvm.ptr
  %6 = llvm.fcmp "une" %v, %v : vector<2xf32>
  %7 = llvm.select %6, %v, %3 : vector<2xi1>, vector<2xf32>
  %8 = llvm.freeze %i : i32
  llvm.return
}

// CHECK: llvm.func @casts(%arg0: i32, %arg1: f32, %arg2: !llvm.ptr<1>) {
// CHECK-NEXT: %0 = llvm.trunc %arg0 overflow<nuw> : i32 to i16
// CHECK-NEXT: %1 = llvm.zext nneg %arg0 : i32 to i64
// CHECK-NEXT: %2 = llvm.uitofp %arg0 : i32 to bf16
// CHECK-NEXT: %3 = llvm.fptosi %arg1 : f32 to i8
// CHECK-NEXT: %4 = llvm.fpext %arg1 fastmath<contract> : f32 to f64
// CHECK-NEXT: %5 = llvm.bitcast %arg0 : i32 to vector<2xf16>
// CHECK-NEXT: %6 = llvm.ptrtoint %arg2 : !llvm.ptr<1> to i64
// CHECK-NEXT: %7 = llvm.inttoptr %arg0 : i32 to !llvm.ptr<3>
// CHECK-NEXT: %8 = llvm.addrspacecast %arg2 : !llvm.ptr<1> to !llvm.ptr
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func @casts(%i: i32, %f: f32, %p: !llvm.ptr<1>) {
  %0 = llvm.trunc %i overflow<nuw> : i32 to i16
  %1 = llvm.zext nneg %i : i32 to i64
  %2 = llvm.uitofp %i : i32 to bf16
  %3 = llvm.fptosi %f : f32 to i8
  %4 = llvm.fpext %f fastmath<contract> : f32 to f64
  %5 = llvm.bitcast %i : i32 to vector<2xf16>
  %6 = llvm.ptrtoint %p : !llvm.ptr<1> to i64
  %7 = llvm.inttoptr %i : i32 to !llvm.ptr<3>
  %8 = llvm.addrspacecast %p : !llvm.ptr<1> to !llvm.ptr
  llvm.return
}

// CHECK: llvm.func @values(%arg0: f32, %arg1: i32) {
// CHECK-NEXT: %0 = llvm.mlir.constant(0 : index) : i32
// CHECK-NEXT: %1 = llvm.mlir.constant(1.000000e+00 : f8E5M2) : i8
// CHECK-NEXT: %2 = llvm.mlir.constant(dense<[1.000000e+00, 2.000000e+00]> : vector<2xf32>) : vector<2xf32>
// CHECK-NEXT: %3 = llvm.mlir.constant([1 : i32, 2.000000e+00 : f32]) : !llvm.struct<(i32, f32)>
// CHECK-NEXT: %4 = llvm.mlir.poison : !llvm.struct<(i32, array<2 x f32>)>
// CHECK-NEXT: %5 = llvm.insertvalue %arg0, %4[1, 0] {tag} : !llvm.struct<(i32, array<2 x f32>)>
// CHECK-NEXT: %6 = llvm.extractvalue %5[1] : !llvm.struct<(i32, array<2 x f32>)>
// CHECK-NEXT: %7 = llvm.insertelement %arg0, %2[%arg1 : i32] : vector<2xf32>
// CHECK-NEXT: %8 = llvm.shufflevector %2, %7 [0, -1, 3] : vector<2xf32>
// CHECK-NEXT: %9 = llvm.extractelement %8[%arg1 : i32] : vector<3xf32>
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func @values(%f: f32, %i: i32) {
  %0 = llvm.mlir.constant(0 : index) : i32
  %1 = llvm.mlir.constant(1.000000e+00 : f8E5M2) : i8
  %2 = llvm.mlir.constant(dense<[1.000000e+00, 2.000000e+00]> : vector<2xf32>) : vector<2xf32>
  %3 = llvm.mlir.constant([1 : i32, 2.000000e+00 : f32]) : !llvm.struct<(i32, f32)>
  %4 = llvm.mlir.poison : !llvm.struct<(i32, array<2 x f32>)>
  %5 = llvm.insertvalue %f, %4[1, 0] {tag} : !llvm.struct<(i32, array<2 x f32>)>
  %6 = llvm.extractvalue %5[1] : !llvm.struct<(i32, array<2 x f32>)>
  %7 = llvm.insertelement %f, %2[%i : i32] : vector<2xf32>
  %8 = llvm.shufflevector %2, %7 [0, -1, 3] : vector<2xf32>
  %9 = llvm.extractelement %8[%i : i32] : vector<3xf32>
  llvm.return
}

// CHECK: llvm.func @memory(%arg0: i32, %arg1: f32) {
// CHECK-NEXT: %0 = llvm.mlir.addressof @shared : !llvm.ptr<3>
// CHECK-NEXT: %1 = llvm.alloca %arg0 x !llvm.struct<(i32, f32)> {alignment = 8 : i64} : (i32) -> !llvm.ptr
// CHECK-NEXT: %2 = llvm.getelementptr inbounds|nuw %1[%arg0, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32, f32)>
// CHECK-NEXT: %3 = llvm.load volatile %2 atomic syncscope("block") acquire {alignment = 4 : i64} : !llvm.ptr -> f32
// CHECK-NEXT: llvm.store %3, %0 {nontemporal} : f32, !llvm.ptr<3>
// CHECK-NEXT: %4 = llvm.atomicrmw fadd %0, %arg1 syncscope("device") acq_rel : !llvm.ptr<3>, f32
// CHECK-NEXT: %5 = llvm.cmpxchg weak %0, %arg0, %arg0 seq_cst monotonic : !llvm.ptr<3>, i32
// CHECK-NEXT: llvm.fence release
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func @memory(%i: i32, %f: f32) {
  %0 = llvm.mlir.addressof @shared : !llvm.ptr<3>
  %1 = llvm.alloca %i x !llvm.struct<(i32, f32)> {alignment = 8 : i64} : (i32) -> !llvm.ptr
  %2 = llvm.getelementptr inbounds|nuw %1[%i, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32, f32)>
  %3 = llvm.load volatile %2 atomic syncscope("block") acquire {alignment = 4 : i64} : !llvm.ptr -> f32
  llvm.store %3, %0 {nontemporal} : f32, !llvm.ptr<3>
  %4 = llvm.atomicrmw fadd %0, %f syncscope("device") acq_rel : !llvm.ptr<3>, f32
  %5 = llvm.cmpxchg weak %0, %i, %i seq_cst monotonic : !llvm.ptr<3>, i32
  llvm.fence release
  llvm.return
}

// CHECK: llvm.func @calls(%arg0: i32, %arg1: f32, %arg2: !llvm.ptr, %arg3: i1) {
// CHECK-NEXT: %0 = llvm.call spir_funccc tail @pure(%arg1) {no_unwind} : (f32 {llvm.noundef}) -> f32
// CHECK-NEXT: %1 = llvm.call @printf(%arg2, %arg0) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
// CHECK-NEXT: llvm.call %arg2(%arg0) : !llvm.ptr, (i32) -> ()
// CHECK-NEXT: %2 = llvm.call_intrinsic "llvm.nvvm.ex2.approx.f"(%arg1) : (f32) -> f32
// CHECK-NEXT: %3 = llvm.inline_asm has_side_effects asm_dialect = att operand_attrs = [] "st.b32 [$0], $1;", "l,r" %arg2, %arg0 : (!llvm.ptr, i32) -> !llvm.void
// CHECK-NEXT: %4 = llvm.inline_asm is_align_stack tail_call_kind = <tail> "mov.u32 $0, 1;", "=r" : () -> i32
// CHECK-NEXT: %5 = llvm.intr.fma(%arg1, %arg1, %arg1) : (f32, f32, f32) -> f32
// CHECK-NEXT: %6 = llvm.intr.umin(%arg0, %arg0) : (i32, i32) -> i32
// CHECK-NEXT: %7 = llvm.intr.powi(%arg1, %arg0) : (f32, i32) -> f32
// CHECK-NEXT: %8 = "llvm.intr.abs"(%arg0) <{is_int_min_poison = false}> : (i32) -> i32
// CHECK-NEXT: %9 = "llvm.intr.uadd.with.overflow"(%arg0, %arg0) : (i32, i32) -> !llvm.struct<(i32, i1)>
// CHECK-NEXT: llvm.intr.assume %arg3 : i1
// CHECK-NEXT: llvm.intr.trap
// CHECK-NEXT: llvm.return
// CHECK-NEXT: }
llvm.func @calls(%i: i32, %f: f32, %p: !llvm.ptr, %b: i1) {
  %0 = llvm.call spir_funccc tail @pure(%f) {no_unwind} : (f32 {llvm.noundef}) -> f32
  %1 = llvm.call @printf(%p, %i) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  llvm.call %p(%i) : !llvm.ptr, (i32) -> ()
  %2 = llvm.call_intrinsic "llvm.nvvm.ex2.approx.f"(%f) : (f32) -> f32
  %3 = llvm.inline_asm has_side_effects asm_dialect = att operand_attrs = [] "st.b32 [$0], $1;", "l,r" %p, %i : (!llvm.ptr, i32) -> !llvm.void
  %4 = llvm.inline_asm is_align_stack tail_call_kind = <tail> "mov.u32 $0, 1;", "=r" : () -> i32
  %5 = llvm.intr.fma(%f, %f, %f) : (f32, f32, f32) -> f32
  %6 = llvm.intr.umin(%i, %i) : (i32, i32) -> i32
  %7 = llvm.intr.powi(%f, %i) : (f32, i32) -> f32
  %8 = "llvm.intr.abs"(%i) <{is_int_min_poison = false}> : (i32) -> i32
  %9 = "llvm.intr.uadd.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
  llvm.intr.assume %b : i1
  llvm.intr.trap
  llvm.return
}

// CHECK: llvm.func @branches(%arg0: i1, %arg1: i32) -> i32 {
// CHECK-NEXT: llvm.cond_br %arg0 weights([1, 9]), ^bb1, ^bb3(%arg1 : i32)
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: llvm.switch %arg1 : i32, ^bb2 [
// CHECK-NEXT: -1: ^bb3(%arg1 : i32),
// CHECK-NEXT: 4: ^bb4
// CHECK-NEXT: ]
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: llvm.br ^bb1 {loop_annotation = #loop_annotation}
// CHECK-NEXT: ^bb3(%0: i32):
// CHECK-NEXT: llvm.return %0 : i32
// CHECK-NEXT: ^bb4:
// CHECK-NEXT: llvm.unreachable
// CHECK-NEXT: }
llvm.func @branches(%b: i1, %i: i32) -> i32 {
  llvm.cond_br %b weights([1, 9]), ^bb1, ^bb3(%i : i32)
^bb1:
  llvm.switch %i : i32, ^bb2 [
    -1: ^bb3(%i : i32),
    4: ^bb4
  ]
^bb2:
  llvm.br ^bb1 {loop_annotation = #llvm.loop_annotation<unroll = <count = 2 : i32>, licm = <disable = true>>}
^bb3(%r: i32):
  llvm.return %r : i32
^bb4:
  llvm.unreachable
}
