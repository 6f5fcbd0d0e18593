"""Delta debugging over a table of reductions.

1. Each reduction's places are split into a number of parts, at first one.
2. Each reduction is tried on each part. A result is kept if it is valid, smaller and still fails.
3. The number of parts doubles, until each place has been tried alone.
4. Whenever the module has halved, the search goes back to one part. So where a failure needs few
   ops, most trials run on small modules, and all of them together take linear time.

Details such as shapes come after the structure, and both are repeated until neither finds anything.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp

from tritonx.api import parse, to_text, verify
from tritonx.dialects import arith, tt
from tritonx.ir.internals import ops_under
from tritonx.ir.ties import TiedOp
from tritonx.reduce import control_flow as flow, structure, tensors
from tritonx.reduce.editor import Editor, entry_blocks


class Reduction(NamedTuple):
    subject: str
    """What the progress bar calls it."""
    places: Callable[[ModuleOp], Sequence[Any]]
    edit: Callable[[Editor, Sequence[Any]], None]
    tidy: Callable[[Editor], None] | None = Editor.erase_dead_ops
    """What follows the edit: mostly, what happens to the values that it leaves unused."""


_NUMBER = re.compile(r"(?<![%#])\d{1,20}")
_OBSERVE, _STRICT = Editor.observe_cut_ends, tensors.verify_strictly
_LONG_ROWS = (  # These go first, because each later run of the interpreter pays for them.
    Reduction(
        "shapes",
        partial(tensors.sizes, above=1024),
        partial(tensors.shrink_sizes, factor=16),
        _STRICT,
    ),
)
_STRUCTURE = (
    Reduction("functions", structure.symbols, structure.drop_symbols, None),
    Reduction("results", structure.function_results, structure.drop_results),
    Reduction("stores", structure.effects, structure.cut),
    Reduction("ops", structure.computations, structure.cut, _OBSERVE),
    Reduction("arguments", structure.unused_arguments, structure.drop_arguments, None),
    Reduction("loops and branches", flow.loops_and_branches, flow.unwrap, _OBSERVE),
    Reduction("loops and branches", flow.jumps, flow.return_early, _OBSERVE),
    Reduction("loops and branches", flow.jumps, partial(flow.take_edge, index=0), _OBSERVE),
    Reduction("loops and branches", flow.jumps, partial(flow.take_edge, index=-1), _OBSERVE),
    Reduction(
        "carried values", flow.carried_values, partial(flow.drop_carried_values, keep_first=True)
    ),
    Reduction("carried values", flow.carried_values, flow.drop_carried_values, _OBSERVE),
    Reduction("partitions", flow.partitions, flow.drop_partitions),
    Reduction("ops", structure.computations, structure.cut),
    Reduction("ops", structure.computations, structure.bypass),
)
_DETAILS = (
    Reduction("regions", flow.other_ops_with_regions, flow.unwrap, _OBSERVE),
    Reduction("ops", structure.computations, structure.cut, None),
    Reduction("ops", structure.computations, partial(structure.bypass, skip=1)),
    Reduction("ops", structure.computations, partial(structure.make_constant, number=1)),
    Reduction("ops", structure.computations, partial(structure.make_constant, number=0)),
    Reduction("operands", structure.optional_operands, structure.drop_optional_operands),
    Reduction("attributes", structure.attributes, structure.drop_attributes, None),
    Reduction("constants", structure.constants, structure.cut, None),
    Reduction("arguments", structure.unused_arguments, structure.drop_arguments, None),
    Reduction("layouts", tensors.layouts, tensors.use_default_layout, _STRICT),
    Reduction("layouts", tensors.layouts, tensors.merge_layouts, _STRICT),
    Reduction("layouts", tensors.modules_with_warps, tensors.use_one_warp, _STRICT),
    Reduction("shapes", tensors.sizes, partial(tensors.shrink_sizes, factor=16), _STRICT),
    Reduction("shapes", tensors.sizes, partial(tensors.shrink_sizes, factor=2), _STRICT),
    Reduction("layouts", tensors.layouts, tensors.halve_size_per_thread, _STRICT),
)


class Size(NamedTuple):
    """Every step makes this smaller, so the search ends. Earlier fields count for more."""

    computations: int
    """The carried values, and the ops but for the constants and prints that stand in for others."""
    ops: int
    operands_and_arguments: int
    bits: int
    """Of all the numbers in the text, which are fewer with smaller shapes and simpler layouts."""
    length: int
    text: str

    @staticmethod
    def of(module: ModuleOp, text: str) -> "Size":
        ops = ops_under(module)
        count = sum(not isinstance(op, arith.ConstantOp | tt.PrintOp) for op in ops)
        count += sum(len(op.ties()) for op in ops if isinstance(op, TiedOp))
        arguments = sum(len(block.args) for op in ops for block in entry_blocks(op))
        operands = sum(len(op.operands) for op in ops)
        numbers = Counter(_NUMBER.findall(text))
        bits = sum(times * (1 + int(number).bit_length()) for number, times in numbers.items())
        return Size(count, len(ops), operands + arguments, bits, len(text), text)

    def gain(self, other: "Size") -> float:
        """The share of the ops, or of the text, that the other module lacks."""
        return 1 - min(other.computations / max(self.computations, 1), other.length / self.length)


class Search:
    """`fails` judges the text of a module. The last one that it accepts is the smallest."""

    def __init__(self, text: str, fails: Callable[[str], bool], *, locations: bool = False) -> None:
        self._fails, self._locations = fails, locations
        self._module = parse(text)
        self._size = Size.of(self._module, text)
        self._tried: set[int] = set()

    def trials(self) -> Iterator[str]:
        """Yields the subject of each trial, so that the caller can stop after any."""
        yield from self._refine(_LONG_ROWS)
        settled = None
        while self._size != settled:
            settled = self._size
            yield from self._refine(_STRUCTURE)
            yield from self._refine(_DETAILS)

    def _refine(self, reductions: Sequence[Reduction]) -> Iterator[str]:
        parts, ops = 1, self._size.ops
        while parts < 2 * (most := max(len(each.places(self._module)) for each in reductions)):
            # A trial that could remove much less than a part can wait until runs are cheaper.
            least_gain = 1 / (8 * parts) if reductions is _STRUCTURE and most > 8 * parts else 0
            for reduction in reductions:
                yield from self._sweep(reduction, parts, least_gain)
                if 2 * self._size.ops < ops:
                    parts, ops = 1, self._size.ops
                    break
            else:
                parts *= 2

    def _sweep(self, reduction: Reduction, parts: int, least_gain: float) -> Iterator[str]:
        """Goes from the last place to the first, since a use must go before what it uses can."""
        count = len(reduction.places(self._module))
        length, passed = -(-count // parts), 0
        while (end := count - passed) > 0:
            candidate = self._edited(reduction, slice(max(end - length, 0), end), least_gain)
            if candidate is not None and self._fails(candidate.text):
                self._module, self._size = parse(candidate.text), candidate
                count = len(reduction.places(self._module))
            else:
                passed += length
            yield reduction.subject

    def _edited(self, reduction: Reduction, part: slice, least_gain: float) -> Size | None:
        """None unless the edit gives a valid, smaller module that has not been tried."""
        editor = Editor(module := parse(self._size.text))
        try:
            reduction.edit(editor, reduction.places(module)[part])
            if reduction.tidy is not None:
                reduction.tidy(editor)
            editor.finish()
            verify(module)
            size = Size.of(module, to_text(module, locations=self._locations))
            is_worthwhile = size < self._size and self._size.gain(size) >= least_gain
            if not is_worthwhile or hash(size.text) in self._tried:
                return None
            self._tried.add(hash(size.text))
            parse(size.text)
        except Exception:  # Edits are blind, and no way of being invalid may end the search.
            return None
        return size
