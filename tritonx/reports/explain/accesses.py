"""How wide each load, store and atomic is, what limits it, and what would widen it."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, SSAValue

from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import HINTS, extents
from tritonx.analysis.pointers import is_address
from tritonx.analysis.width_causes import Cause, CauseFinder
from tritonx.analysis.widths import VectorAccess, possible_width, vector_access
from tritonx.dialects.encodings import BlockedEncoding, layout_of
from tritonx.dialects.encodings.base import contiguous_run, has_layout
from tritonx.dialects.encodings.memory import OFFSET
from tritonx.dialects.encodings.shared import NvmmaSharedEncoding
from tritonx.dialects.tt.base import num_warps, types_of
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.types import bit_width, encoding_of, shape_of
from tritonx.reports.explain.reasons import name_of, subject_of
from tritonx.reports.explain.trials import NONE_NEEDED, NOTHING_SIMPLE, Advice, Edit
from tritonx.reports.quoting import counted
from tritonx.reports.subject import is_written_in_gluon

_HINT_FUNCTIONS = dict[str, str](zip(HINTS, ("max_contiguous", "multiple_of", "max_constancy")))
_MOST_FORECASTS = 16
"""Each runs axis info over the whole module, so a bound keeps the time linear."""
_MOST_PADDING = 1 / 16
"""The share by which advice may grow a size. Nobody pads 3 colours to 4, or a 3x3 filter to 10."""


class Width(NamedTuple):
    """Widths count elements. The last three fields are for an access that could be wider."""

    elements: int
    cause: str
    reason: str
    advice: Advice = Advice(NONE_NEEDED)
    causes: Sequence[Cause] = ()
    if_mended: int = 0
    in_addresses: bool = False


def on_operand_order(write: Operation, dim: int) -> str | None:
    """Advice for an op that fills a matrix unit's buffer with a tile that lies along `dim`."""
    for buffer in types_of(write):
        is_for_dot = isinstance(getattr(buffer, "encoding", None), NvmmaSharedEncoding)
        if (
            is_for_dot
            and isinstance(buffer, MemDescType)
            and not buffer.layout.bases[OFFSET][0][dim]
        ):
            return (
                f"the dot reads {bit_width(buffer.element_type)}-bit operands only along K, "
                "so keep this one transposed in global memory, contiguous along K"
            )
    return None


class Widths:
    """`of[op]` for each access through pointers. `ops` are those, the costliest first."""

    def __init__(self, module: Operation, ops: Sequence[Operation]) -> None:
        self._module = module
        self.facts = AxisInfoAnalysis(module, like_triton=True)
        self._finder = CauseFinder(module, self.facts)
        self._forecasts: dict[tuple[Cause, ...], AxisInfoAnalysis] = {}
        self.of = {op: self._width(vector_access(op)) for op in ops}

    def open_factors(self, op: Operation) -> list[SSAValue]:
        """The numbers that only the launch gives, on which the steps between addresses depend."""
        access = vector_access(op)
        dims = [dim for dim, size in enumerate(shape_of(access.addresses.type)) if size > 1]
        causes = (each for dim in dims for each in self._finder.of_addresses(access, dim, 2))
        values = (each.value for each in causes if each.kind in ("stride", "alignment", "indirect"))
        return [v for v in values if self.facts[v].constant is None and not is_address(v)]

    def _width(self, access: VectorAccess) -> Width:
        width, addresses = access.present_width(self.facts), access.addresses
        if not has_layout(addresses.type):
            return Width(1, "scalar", "it is of a single element")
        if width >= access.instruction_limit:
            cause = "atomic" if "atomic" in access.op.name else "widest"
            return Width(width, cause, "no instruction of its kind moves more on this GPU")
        if width >= access.block_limit:
            warps, share = counted(num_warps(access.op), "warp"), counted(width, "element")
            return Width(width, "block", f"with {warps}, the block has at most {share} a thread")
        known, sizes = self.facts[addresses], extents(addresses.type)
        dims = [dim for dim, size in enumerate(sizes) if size > 1]
        if max(known.contiguity) > 1:
            dims = [access.most_contiguous_dim(self.facts)]
        elif all(known.constancy[dim] > 1 for dim in dims):
            return Width(width, "repeated", "neighbouring elements have the same address")
        # Of dimensions that are all narrow, the one that takes least to mend is the intended one.
        return max(
            (self._along(access, dim, width) for dim in reversed(dims)),
            key=lambda each: (each.if_mended > 0, each.cause != "stride"),
        )

    def _along(self, access: VectorAccess, dim: int, width: int) -> Width:
        tensor = access.addresses.type
        goal = min(access.instruction_limit, access.block_limit, extents(tensor)[dim])
        if width >= goal:
            return Width(width, "block", f"the block is only {counted(width, 'element')} wide")
        held_along, held = contiguous_run(layout_of(tensor))
        if is_written_in_gluon(access.op) or not isinstance(encoding_of(tensor), BlockedEncoding):
            goal = min(goal, held if held_along == dim else 1)  # This layout is there to stay.
        if goal <= width or possible_width(access.op, self.facts) > width:
            reason = f"in its layouts, a thread's runs have only {counted(width, 'element')}"
            advice = on_operand_order(access.op, dim) or NOTHING_SIMPLE
            return Width(width, "layout", reason, Advice(advice))
        # The greatest width that an edit can reach or, failing that, what forbids the next one.
        while True:
            in_addresses = self._finder.of_addresses(access, dim, goal)
            in_mask = self._finder.of_mask(access, dim, goal)
            causes = _merged([*in_addresses, *in_mask])
            stuck = [each for each in causes if not self._can_mend(each)]
            if not stuck or goal <= 2 * width:
                break
            goal //= 2
        causes = stuck[:1] or causes
        blamed = {each.value for each in causes}
        parts = ("addresses", in_addresses), ("mask", in_mask)
        places = [name for name, own in parts if any(each.value in blamed for each in own)]
        # One number may be several values, such as a scalar and a splat, but is named only once.
        faults = ", and ".join(dict.fromkeys(map(self._in_words, causes)))
        reason = f"in its {' and '.join(places)}, {faults}"
        kind = next((each.kind for each in causes if each.kind not in ("runs", "repeats")), "op")
        kind = "mask" if places == ["mask"] else kind
        is_new = not stuck and tuple(causes) not in self._forecasts
        if is_new and len(self._forecasts) == _MOST_FORECASTS:
            return Width(width, kind, reason, Advice("mend the costlier accesses first"), causes)
        gain = 0 if stuck else min(goal, self._forecast(access, causes))
        if gain <= width:
            return Width(width, kind, reason, Advice(NOTHING_SIMPLE), causes)
        edits = "; and ".join(dict.fromkeys(map(self._edit, causes)))
        is_in_ttir = all(each.kind != "constant" for each in causes)
        advice = Advice(edits, Edit(tuple(causes)) if is_in_ttir else None)
        return Width(width, kind, reason, advice, causes, gain, bool(in_addresses))

    def _can_mend(self, cause: Cause) -> bool:
        number = self.facts[cause.value].constant
        if number is not None and -number % cause.size > _MOST_PADDING * number:
            return False
        return cause.if_mended(self.facts) is not None

    def _forecast(self, access: VectorAccess, causes: Sequence[Cause]) -> int:
        """The width that Triton's own rules give once the causes are mended."""
        if (key := tuple(causes)) not in self._forecasts:
            assumed = {each.value: info for each in causes if (info := each.if_mended(self.facts))}
            self._forecasts[key] = AxisInfoAnalysis(self._module, assumed, like_triton=True)
        return possible_width(access.op, self._forecasts[key])

    def _in_words(self, cause: Cause) -> str:
        value, number = cause.value, self.facts[cause.value].constant
        match cause.kind:
            case "alignment":
                return f"{subject_of(value)} is not known to be {_multiple(cause)}"
            case "stride" if number is None:
                return f"the stride is {subject_of(value)}, which is known only at run time"
            case "stride":
                return f"the stride is {number}, so the elements are not adjacent"
            case "constant":
                return f"the constant {number} is not {_multiple(cause)}"
            case "indirect":
                return f"{subject_of(value)} may differ in any way from element to element"
            case "hint":
                return f"the hint on {subject_of(value)} promises only shorter runs"
            case _:
                return f"Triton does not see aligned runs of {cause.size} in {subject_of(value)}"

    def _edit(self, cause: Cause) -> str:
        value, size = cause.value, cause.size
        it, name = subject_of(value), (name_of(value) or "...").lstrip("%")
        if cause.kind == "stride":
            return f"lay the tensor out so that {it} is 1, and let Triton specialize on that"
        if cause.kind == "constant":
            return f"if {self.facts[value].constant} is a size, pad it to {_multiple(cause)}"
        if isinstance(value, BlockArgument) and is_address(value):
            return f"pass a tensor for {it} that starts at a multiple of 16 bytes, unlike x[1:]"
        if isinstance(value, BlockArgument):
            rounded = f"{name} = {name} // {size} * {size}"
            return f"if {it} is always {_multiple(cause)}, start with `{rounded}`"
        for hint, numbers in cause.hints.items():
            name = f"tl.{_HINT_FUNCTIONS[hint]}({name}, {[*numbers] if numbers[1:] else size})"
        if cause.kind == "alignment":
            return f"if {it} is always {_multiple(cause)}, say so with `{name}`"
        return f"if no index is negative, write {it} as `{name}`"


def _merged(causes: Sequence[Cause]) -> list[Cause]:
    """One for each value: a stride before a multiple, and the greatest multiple before others."""
    ranked = sorted(causes, key=lambda each: (each.kind == "stride", each.size))
    strongest = {each.value: each for each in ranked}
    merged = (strongest[value] for value in dict.fromkeys(each.value for each in causes))
    return sorted(merged, key=lambda each: each.kind != "stride")


def _multiple(cause: Cause) -> str:
    size = cause.size
    return f"aligned to {size} bytes" if is_address(cause.value) else f"a multiple of {size}"
