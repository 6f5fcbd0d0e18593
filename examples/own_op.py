"""An op of your own that takes part in layout propagation: python examples/own_op.py

It is an ordinary xDSL op. Without `Elementwise()`, both conversions around it would stay.
"""

from xdsl.context import Context
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.traits import Pure

import tritonx
from tritonx.dialects.layout_rules import Elementwise


@irdl_op_definition
class GeluOp(IRDLOperation):
    name = "nn.gelu"
    src = operand_def()
    result = result_def()
    traits = traits_def(Pure(), Elementwise())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"


def context_with(op: type[IRDLOperation]) -> Context:
    context = tritonx.new_context()
    context.load_dialect(Dialect("nn", [op]))
    return context


KERNEL = """
#a = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @activate(%pointers: tensor<512x!tt.ptr<f32>, #a>) {
    %x = tt.load %pointers : tensor<512x!tt.ptr<f32>, #a>
    %x_b = ttg.convert_layout %x : tensor<512xf32, #a> -> tensor<512xf32, #b>
    %y_b = nn.gelu %x_b : tensor<512xf32, #b> -> tensor<512xf32, #b>
    %y = ttg.convert_layout %y_b : tensor<512xf32, #b> -> tensor<512xf32, #a>
    tt.store %pointers, %y : tensor<512x!tt.ptr<f32>, #a>
    tt.return
  }
}
"""

if __name__ == "__main__":
    module = tritonx.parse(KERNEL, context=context_with(GeluOp))
    print(tritonx.to_text(tritonx.run(module, "tritongpu-remove-layout-conversions")), end="")
