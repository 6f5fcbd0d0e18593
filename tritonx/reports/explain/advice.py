"""What in the Python source would remove a change of layout.

`tests/reports/test_advice.py` makes each edit that is advised here, and compiles again. Where
advice comes with an `Edit`, `trials.py` also tries it on the kernel at hand.
"""

from collections.abc import Sequence
from functools import cached_property

from xdsl.dialects.builtin import f32
from xdsl.ir import Attribute, Operation, SSAValue

from tritonx.analysis.conversions import ConversionKind
from tritonx.analysis.gpus import MOST_THREADS
from tritonx.analysis.widths import is_global_access
from tritonx.dialects import scf, tt, ttg
from tritonx.dialects.dots import DOTS
from tritonx.dialects.encodings import (
    BlockedEncoding,
    DotOperandEncoding,
    MmaEncoding,
    layout_of,
)
from tritonx.dialects.encodings.base import contiguous_run
from tritonx.dialects.tt.base import enclosing, num_warps, threads_per_warp
from tritonx.ir.effects import only_reads
from tritonx.ir.types import bit_width, element_count, element_of, encoding_of
from tritonx.linear.tensors import WARP
from tritonx.reports.explain.accesses import Widths, on_operand_order
from tritonx.reports.explain.anchors import LOOPS, Anchor, Anchors, moves_nothing
from tritonx.reports.explain.reasons import mention
from tritonx.reports.explain.staging import (
    Staging,
    StagingKind,
    is_transpose,
    load_behind,
    loop_depth,
)
from tritonx.reports.explain.trials import NONE_NEEDED, NOTHING_SIMPLE, Advice, Edit
from tritonx.reports.quoting import short_place, source_position
from tritonx.reports.subject import is_written_in_gluon

_USUAL_WAY = f"{NOTHING_SIMPLE}: this is how a loaded tile reaches a dot"
_KEEP_THE_LAYOUT = "use the first layout for what follows, and drop the {}"
_NARROWEST_ASYNC_COPY_BITS = 32
"""NVIDIA's `cp.async` moves 4, 8 or 16 bytes."""
_MOST_SHRINKING = 8
"""A block that must shrink by more than this factor would be another kernel altogether."""


class Adviser:
    def __init__(
        self, module: Operation, anchors: Anchors, stagings: Sequence[Staging], widths: Widths
    ) -> None:
        self._module = module
        self._stagings = stagings
        self._anchors = anchors
        self._widths = widths

    @cached_property
    def _outer_loops(self) -> set[Operation]:
        loops = (op for op in self._module.walk() if isinstance(op, LOOPS))
        return {outer for loop in loops for outer in enclosing(loop.parent_op())}

    @cached_property
    def _pipelined_loops(self) -> set[Operation | None]:
        """Those in which some load runs ahead, into a buffer or into registers."""
        ahead = (each.op for each in self._stagings if each.kind is StagingKind.PIPELINED_LOAD)
        loops = (op for op in self._module.walk() if isinstance(op, scf.ForOp))
        carrying = (loop for loop in loops if any(map(load_behind, loop.results)))
        return {*carrying, *(op.parent_op() for op in ahead)}

    def on_conversion(self, conversion: ttg.ConvertLayoutOp, kind: ConversionKind) -> Advice | str:
        if moves_nothing(conversion):
            return f"{NONE_NEEDED}: it compiles to nothing"
        if kind is ConversionKind.REGISTERS:
            return f"{NONE_NEEDED}: no element leaves its thread"
        first = self._anchors.behind(conversion.src) or self._anchors.inherited.get(conversion.src)
        second = self._anchors.ahead(conversion.result)
        if is_written_in_gluon(conversion):
            return _for_gluon(self._anchors.upstream.get(conversion.src), second)
        if first is None or second is None:
            return f"{NOTHING_SIMPLE}: the compiler chose this layout; `tritonx tune` tries others"
        if second.dot_operand is not None:
            return self._on_dot_operand(conversion.src, first, second, kind) or NOTHING_SIMPLE
        return self._between(first, second, conversion.result) or NOTHING_SIMPLE

    def on_staging(self, staging: Staging) -> Advice | str:
        if not staging.is_avoidable:
            return NONE_NEEDED
        first, second = self._anchors.behind(staging.tile), staging.destination(self._anchors)
        is_gluon = is_written_in_gluon(staging.op)
        if not _is_product(second):
            return _KEEP_THE_LAYOUT.format("buffer") if is_gluon else NOTHING_SIMPLE
        is_loaded = staging.load or (first and isinstance(first.op, ttg.LocalLoadOp))
        tile = encoding_of(staging.tile.type) if is_loaded else None
        if isinstance(tile, BlockedEncoding) and (
            text := on_operand_order(staging.op, tile.order[0])
        ):
            return text
        if staging.load is not None:
            is_beside_load = staging.load.parent is staging.op.parent
            advice = is_beside_load and not is_gluon and self._on_pipelining(staging.load)
            return advice or _USUAL_WAY
        if first is None or second.dot_operand is None:
            return NOTHING_SIMPLE
        return (
            self._on_dot_operand(staging.tile, first, second, ConversionKind.SHARED)
            or NOTHING_SIMPLE
        )

    def _on_pipelining(self, load: Operation) -> Advice | str | None:
        """Triton pipelines the loads of innermost loops, if a thread takes enough at a time."""
        loop = load.parent_op()
        if not isinstance(loop, scf.ForOp) or loop in self._outer_loops:
            return None
        if isinstance(load, tt.LoadOp) and (width := self._widths.of.get(load)) is not None:
            enough = _NARROWEST_ASYNC_COPY_BITS / bit_width(load.result.type)
            if width.elements < enough <= width.if_mended:
                text = f"to have it pipelined, widen {mention(load)}: {width.advice.text}"
                return width.advice._replace(text=text)
            if width.elements < enough:
                return f"{NOTHING_SIMPLE}: this load is too narrow to be pipelined"
        if loop in self._pipelined_loops:
            return f"{NOTHING_SIMPLE}: Triton pipelines this loop, but leaves this load out"
        text = "if num_stages is 1, raise it to have this load pipelined"
        return Advice(text, Edit(options=(("num_stages", 2),)))

    def _on_dot_operand(
        self, value: SSAValue, first: Anchor, dot: Anchor, kind: ConversionKind
    ) -> Advice | str | None:
        """For a value that leaves its threads to become operand A or B of a dot."""
        wanted = encoding_of(dot.value.type)
        if isinstance(wanted, DotOperandEncoding) and not isinstance(wanted.parent, MmaEncoding):
            return (
                f"{NOTHING_SIMPLE}: a dot on scalar FMAs takes all its operands from shared memory"
            )
        if load_behind(value) is not None:
            return _USUAL_WAY
        if isinstance(first.op, ttg.LocalLoadOp) or (
            _is_load(first.op) and value in self._anchors.upstream
        ):
            return (
                "if what is done to the loaded tile can be done to the product instead, as a scale "
                "can, give the tile to the dot as it is loaded"
            )
        if not _is_product(first):
            return None
        if kind is ConversionKind.WARP and dot.dot_operand == 0 and element_of(value.type) == f32:
            return "if this dot can take 16-bit operands, no element has to leave its thread"
        turn, warps = _on_orientation(first, dot), _on_shared_rows(first, dot)
        return f"{turn}; also {warps.text}" if turn and warps else turn or warps

    def _between(self, first: Anchor, second: Anchor, value: SSAValue) -> Advice | str | None:
        if isinstance(first.op, tt.ReduceOp):
            return (
                f"{NOTHING_SIMPLE}: a reduction leaves its result where the reduced elements were"
            )
        is_broadcast = _count(first.value) == _count(value) < _count(second.value)
        if is_broadcast and _takes_pointers(first.op) and only_reads(first.op):
            return _on_broadcast_load(first, second, value)
        if _takes_pointers(first.op) and _takes_pointers(second.op):
            return self._between_accesses(first, second)
        if _is_product(first) and _is_product(second):
            return _on_shared_rows(first, second)
        sides = (first, second)
        if any(map(_is_product, sides)) and any(is_global_access(each.op) for each in sides):
            # Outside a loop, it is the usual start or end of a matrix product.
            is_repeated = isinstance(value.owner, Operation) and loop_depth(value.owner)
            verdict = NOTHING_SIMPLE if is_repeated else NONE_NEEDED
            return f"{verdict}: it is the price of a coalesced access beside a dot"
        return None

    def _between_accesses(self, first: Anchor, second: Anchor) -> Advice | str | None:
        if _count(first.value) != _count(second.value):
            return None
        one, other = (encoding_of(each.value.type) for each in (first, second))
        reshapes = [each.reshaped_by for each in (first, second) if each.reshaped_by is not None]
        if not (isinstance(one, BlockedEncoding) and isinstance(other, BlockedEncoding)):
            return None
        if not all(isinstance(each, tt.TransOp) for each in reshapes):
            return None
        if (one.order[0] != other.order[0]) != (len(reshapes) == 1):
            return f"{NOTHING_SIMPLE}: the two accesses run along different dimensions of the tile"
        narrow, wide = sorted((first, second), key=lambda each: _run(each.value.type))
        short, long = _run(narrow.value.type), _run(wide.value.type)
        width = self._widths.of.get(narrow.op)
        if width is not None and width.in_addresses and width.if_mended == long:
            return width.advice._replace(text=f"widen {mention(narrow.op)}: {width.advice.text}")
        if short == long:
            return None
        why = f"one access gives each thread runs of {long} elements and the other of {short}"
        return _more_threads(why, narrow.op, _count(narrow.value) // (short * _threads(narrow.op)))


def _for_gluon(first: Anchor | None, second: Anchor | None) -> str:
    """In Gluon the author chose the layouts. Only those of matrix units are not theirs to pick."""
    if second is None or not _is_product(second):
        return _KEEP_THE_LAYOUT.format("convert_layout")
    if first is None or not _is_product(first):
        return "make the value in the second layout, and drop the convert_layout"
    return NOTHING_SIMPLE


def _on_orientation(product: Anchor, dot: Anchor) -> str | None:
    is_transposed = is_transpose(product.reshaped_by) != is_transpose(dot.reshaped_by)
    if dot.dot_operand == 1:
        return (
            "only operand A can stay in registers, so compute the transpose of this dot, with the "
            f"value {'untransposed' if is_transposed else 'computed transposed'} as its operand A"
        )
    if is_transposed:
        return (
            "compute the value transposed to begin with, as tl.dot(tl.trans(b), tl.trans(a)) "
            "does, and drop its tl.trans"
        )
    return None


def _on_shared_rows(first: Anchor, second: Anchor) -> Advice | None:
    """One dot's result stays in its warp for the next only if each warp has whole rows in both."""
    if not (_splits_rows(first.op) or _splits_rows(second.op)):
        return None
    return Advice(
        "warps share the rows of these dots, so use fewer, down to num_warps=1", _with_warps(1)
    )


def _splits_rows(dot: Operation) -> bool:
    if not dot.results or not isinstance(encoding_of(dot.results[0].type), MmaEncoding):
        return False
    return any(basis[-1] for basis in layout_of(dot.results[0].type).bases[WARP])


def _on_broadcast_load(load: Anchor, user: Anchor, vector: SSAValue) -> Advice | str | None:
    """A load with an element for each thread gets a layout of its own; a smaller one does not."""
    if _takes_pointers(user.op) and _run(vector.type) == _run(user.value.type) > 1:
        place = short_place(source_position(load.op))
        return f"broadcast the pointers at {place} to the whole tile, rather than the loaded values"
    why = "a load with fewer elements than there are threads takes any layout"
    return _more_threads(why, load.op, 2 * _count(load.value) // _threads(load.op))


def _more_threads(why: str, op: Operation, factor: int) -> Advice | str | None:
    if not 2 <= factor <= _MOST_SHRINKING:
        return None
    smaller, warps = f"make the block {factor} times smaller", num_warps(op) * factor
    if _threads(op) * factor > MOST_THREADS:
        return f"{why}; {smaller}"
    return Advice(f"{why}; use num_warps={warps}, or {smaller}", _with_warps(warps))


def _with_warps(warps: int) -> Edit:
    return Edit(options=(("num_warps", warps),))


def _is_product(anchor: Anchor) -> bool:
    return anchor.op.name in DOTS or anchor.op.name.startswith("ttng.tmem_")


def _takes_pointers(op: Operation) -> bool:
    """Whether the op is an access whose layout Triton coalesces, unlike one by a descriptor."""
    return is_global_access(op) and hasattr(op, "ptr")


def _is_load(op: Operation) -> bool:
    return is_global_access(op) and only_reads(op)


def _threads(op: Operation) -> int:
    return num_warps(op) * threads_per_warp(op)


def _count(tensor: SSAValue) -> int:
    return element_count(tensor.type)


def _run(tensor: Attribute) -> int:
    """How many adjacent elements a thread has along the dimension in which its lanes run."""
    encoding, (dim, run) = encoding_of(tensor), contiguous_run(layout_of(tensor))
    return 1 if isinstance(encoding, BlockedEncoding) and dim != encoding.order[0] else run
