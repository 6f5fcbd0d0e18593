"""Intel's pass: its policy, its costs of block loads, and the step that only it has.

It differs from Triton's pass in these ways:

- A load with `ttig.block_io` is no anchor and is cheap to recompute, unless it would need more
  memory messages in the new layout. Descriptor loads are anchors only when they are large.
- Conversions to DPAS operands are rematerialized, and a store takes on the layout of a dot.
- A conversion costs three times as much, and the hoist into branches is weighed by cost too.
- After each rematerialization, the new layout is pushed forward (`push_forward.py`).

It differs from Intel's own pass as ours does from Triton's, and also in these ways:

- A value that has a conversion is no part of a slice, and a copy is reused only where it dominates.
- A slice through a loop's result starts the new iter-arg from the loop's initial value. Intel's
  starts it from the yielded value, which is wrong for a loop that makes no trip.
- A reshape marked `efficient_layout` keeps its layout.
- Where a branch conflicts with the rest of a slice, the conversion stays.
"""
