"""The backward slice of a use in a module as it stands, outside a run of the pass."""

from xdsl.ir import Attribute, Operation

from tritonx.dialects.adoption import adopted
from tritonx.dialects.tt.base import enclosing
from tritonx.ir.internals import operand_uses, ops_under
from tritonx.transforms.layouts.engine.copies import Copies
from tritonx.transforms.layouts.engine.planner import is_conversion, wanted_by
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.refusals import Refusal
from tritonx.transforms.layouts.engine.slice import Slice, Slicer
from tritonx.transforms.layouts.intel.policy import intel_policy
from tritonx.transforms.layouts.triton import triton_policy


def backward_slice(op: Operation, operand_index: int, encoding: Attribute) -> Slice | Refusal:
    """What would have to be recomputed for an operand of `op` to have `encoding`, or why it cannot.

    The conversions above `op` count as existing copies, as they do in the pass.
    """
    *_, root = enclosing(op)
    copies = Copies()
    for earlier in ops_under(root):
        if earlier is op:
            break
        if is_conversion(earlier):
            copies.add(earlier.operands[0], wanted_by(earlier)[1], earlier.results[0])
    with adopted(root):
        slicer = Slicer(policy_for(root), copies)
        return slicer.extend(operand_uses(op)[operand_index], encoding) or slicer.freeze()


def policy_for(module: Operation) -> Policy:
    for_intel = any(name.startswith("ttig.") for name in module.attributes)
    return intel_policy() if for_intel else triton_policy(module)
