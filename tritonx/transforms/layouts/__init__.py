"""All that chooses and applies layouts: Triton's pass, Intel's, and the search by cost.

    assignment.py, edits.py   retype a function, once its layouts are chosen
    engine/                   the steps below, which ask a `Policy` and name no vendor
    phases.py                 the steps as the phases of a pass, and as xDSL's walkers
    triton.py                 Triton's policy and pass
    intel/                    Intel's policy and pass
    slice_query.py            `backward_slice`, outside a run of either pass
    search/                   chooses layouts for a whole function by cost, for the tuner too

A tensor's *layout* says which thread holds which element. A `ttg.convert_layout` moves the elements
between threads, mostly through shared memory, which is slow. The pass runs these steps:

1. **Propagate** (`propagate.py`). An *anchor* is an op whose layout matters for its own speed, such
   as a dot or a large load. Each anchor offers its layout to everything downstream that can take
   it. The policy picks one offer for each value, and `assignment.py` retypes the function.
2. **Clean up.** Conversions that have become needless, or that a neighbour can absorb, go.
3. **Rematerialize** (`rematerialize.py`). For each remaining conversion, `slice.py` finds the
   *backward slice*: the ops that would have to run again to give its operand in the wanted layout.
   If the slice holds no anchor and costs no more than converting (`remat_cost.py`), `plan.py`
   copies it in that layout and drops the conversion. Steps 3 and 2 repeat until nothing more goes.
4. **Hoist** (`hoist.py`). A conversion that stays is moved to where it costs less: above a
   broadcast or an extension, into one branch of an `scf.if`, or up to the loads of a dot's operand.
5. **Drop what is dead,** such as a value that a loop still carries in its old layout.

For example, with a load that is fastest in layout `#b`:

    %i = tt.make_range : #a                      %i = tt.make_range : #b
    %p = tt.addptr %base, %i : #a                %p = tt.addptr %base, %i : #b
    %q = ttg.convert_layout %p : #a -> #b
    %x = tt.load %q : #b                 ==>     %x = tt.load %p : #b
    %y = ttg.convert_layout %x : #b -> #a
    %z = math.exp %y : #a                        %z = math.exp %x : #b

Step 1 hands the load's `#b` down to `%y` and `%z`, and step 2 drops `%y`, which now converts `#b`
to `#b`. Step 3 finds that `%p`, `%i` and the splat behind `%base` are cheap, and computes them in
`#b`, so `%q` goes too.

Triton's words for ours:

    policy              isLayoutAnchor, canBeRemat, resolveConflicts and the body of runOnOperation
    layout rule         inferDstEncoding, inferSrcEncoding and canUseResultEncoding
    tie                 the cases for scf.for, scf.if and scf.while throughout
    slice               getConvertBackwardSlice and getRematerializableSlice
    copies              rematMapping
    plan                the arguments of rewriteSlice
    refusal             failure(), with the reason and the op to blame
"""

from tritonx.transforms.layouts import phases
from tritonx.transforms.layouts.assignment import apply_layouts
from tritonx.transforms.layouts.engine.hoist import (
    HoistAboveWidening,
    HoistIntoBranches,
    HoistToLoads,
)
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.propagate import PropagateLayouts
from tritonx.transforms.layouts.engine.refusals import Refusal
from tritonx.transforms.layouts.engine.remat_cost import CostModel
from tritonx.transforms.layouts.engine.rematerialize import Rematerialize
from tritonx.transforms.layouts.engine.slice import Slice
from tritonx.transforms.layouts.intel.policy import IntelRemoveLayoutConversionsPass
from tritonx.transforms.layouts.phases import CleanUpConversions
from tritonx.transforms.layouts.slice_query import backward_slice
from tritonx.transforms.layouts.triton import RemoveLayoutConversionsPass, TritonPolicy

__all__ = [
    "CleanUpConversions",
    "CostModel",
    "HoistAboveWidening",
    "HoistIntoBranches",
    "HoistToLoads",
    "IntelRemoveLayoutConversionsPass",
    "Policy",
    "PropagateLayouts",
    "Refusal",
    "Rematerialize",
    "RemoveLayoutConversionsPass",
    "Slice",
    "TritonPolicy",
    "apply_layouts",
    "backward_slice",
    "phases",
]
