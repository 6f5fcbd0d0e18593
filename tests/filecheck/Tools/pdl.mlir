// RUN: sed -n 's|^// PDL ||p' %s >%t.pdl.mlir
// RUN: xdsl-opt %s -p 'apply-pdl{pdl_file="%t.pdl.mlir"}' -t triton | filecheck %s
// RUN: tritonx-opt %s -apply-pdl=pdl_file=%t.pdl.mlir | filecheck %s
// RUN: cat %t.pdl.mlir %s | tritonx-opt -apply-pdl | filecheck %s
// RUN: xdsl-opt %t.pdl.mlir -p convert-pdl-to-pdl-interp >%t.interp.mlir
// RUN: tritonx-opt %s -apply-pdl-interp=pdl_interp_file=%t.interp.mlir | filecheck %s

// RUN: not tritonx-opt %s -apply-pdl 2>&1 | filecheck %s --check-prefix=NONE
// NONE: error: apply-pdl needs a file of patterns, or some in the module
// RUN: not tritonx-opt %s -apply-pdl=pdl_file=missing.mlir 2>&1 | filecheck %s --check-prefix=MISSING
// MISSING: error: apply-pdl {{.*}} No such file or directory: 'missing.mlir'
// RUN: sed 's/pdl.result 0/pdl.result zero/' %t.pdl.mlir >%t.bad.mlir
// RUN: not tritonx-opt %s -apply-pdl=pdl_file=%t.bad.mlir 2>&1 | filecheck %s --check-prefix=BAD
// BAD: bad.mlir:7:{{[0-9]+}}: error:

// xDSL's own `arith.select` would refuse tensors with a layout.
// PDL pdl.pattern : benefit(1) {
// PDL   %type = pdl.type
// PDL   %c = pdl.operand
// PDL   %a = pdl.operand
// PDL   %b = pdl.operand
// PDL   %negation = pdl.operation "arith.negf"(%a : !pdl.value) -> (%type : !pdl.type)
// PDL   %negated = pdl.result 0 of %negation
// PDL   %root = pdl.operation "arith.select"(%c, %negated, %b : !pdl.value, !pdl.value, !pdl.value) -> (%type : !pdl.type)
// PDL   pdl.rewrite %root {
// PDL     %new = pdl.operation "arith.select"(%c, %a, %b : !pdl.value, !pdl.value, !pdl.value) -> (%type : !pdl.type)
// PDL     pdl.replace %root with %new
// PDL   }
// PDL }

#b = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
// CHECK: arith.select %arg0, %arg1, %arg2 : tensor<128xi1, #blocked>, tensor<128xf32, #blocked>
tt.func @f(%c: tensor<128xi1, #b>, %x: tensor<128xf32, #b>, %y: tensor<128xf32, #b>) -> tensor<128xf32, #b> {
  %0 = arith.negf %x : tensor<128xf32, #b>
  %1 = arith.select %c, %0, %y : tensor<128xi1, #b>, tensor<128xf32, #b>
  tt.return %1 : tensor<128xf32, #b>
}
}
