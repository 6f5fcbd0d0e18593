"""What in the Python source would remove a change of layout.

`tests/reports/test_advice.py` makes each edit that is advised here, and compiles again.
"""

from collections.abc import Sequence
from functools import cached_property

from xdsl.dialects.builtin import f32
from xdsl.ir import Attribute, Operation, SSAValue

from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.conversions import ConversionKind
from tritonx.dialects import scf, tt, ttg
from tritonx.dialects.amdg.buffers import BufferStoreOp
from tritonx.dialects.dots import DOTS
from tritonx.dialects.encodings import (
    BlockedEncoding,
    DotOperandEncoding,
    MmaEncoding,
    layout_of,
)
from tritonx.dialects.encodings.base import contiguous_run, has_layout
from tritonx.dialects.tt.base import enclosing, num_warps, threads_per_warp
from tritonx.ir.effects import only_reads
from tritonx.ir.types import bit_width, element_count, element_of, encoding_of
from tritonx.linear.tensors import WARP
from tritonx.reports.explain.holders import LOOPS, Holder, Holders, is_global_access, moves_nothing
from tritonx.reports.explain.staging import Staging, StagingKind, is_transpose, load_behind
from tritonx.reports.quoting import short_place, source_position
from tritonx.reports.subject import is_written_in_gluon

NONE_NEEDED = "none needed"
_NOTHING = "nothing simple"
_USUAL_WAY = f"{_NOTHING}: this is how a loaded tile reaches a dot"
_KEEP_THE_LAYOUT = "use the first layout for what follows, and drop the {}"
_WIDEST_ACCESS_BITS = 128
_NARROWEST_ASYNC_COPY_BITS = 32
_MOST_THREADS = 1024


class Adviser:
    def __init__(self, module: Operation, holders: Holders, stagings: Sequence[Staging]) -> None:
        self._module = module
        self._stagings = stagings
        self._holders = holders

    @cached_property
    def _axis_info(self) -> AxisInfoAnalysis:
        return AxisInfoAnalysis(self._module, like_triton=True)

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

    def on_conversion(self, conversion: ttg.ConvertLayoutOp, kind: ConversionKind) -> str:
        if moves_nothing(conversion):
            return f"{NONE_NEEDED}: it compiles to nothing"
        if kind is ConversionKind.REGISTERS:
            return f"{NONE_NEEDED}: no element leaves its thread"
        first = self._holders.behind(conversion.src) or self._holders.inherited.get(conversion.src)
        second = self._holders.ahead(conversion.result)
        if is_written_in_gluon(conversion):
            return _for_gluon(self._holders.upstream.get(conversion.src), second)
        if first is None or second is None:
            return f"{_NOTHING}: the compiler chose this layout; `tritonx tune` tries others"
        if second.factor is not None:
            return self._on_factor(conversion.src, first, second, kind) or _NOTHING
        return self._between(first, second, conversion.result) or _NOTHING

    def on_staging(self, staging: Staging) -> str:
        if staging.kind not in (StagingKind.LOAD, StagingKind.ROUND_TRIP):
            return NONE_NEEDED
        first, second = self._holders.behind(staging.tile), staging.destination(self._holders)
        is_gluon = is_written_in_gluon(staging.op)
        if not _is_product(second):
            return _KEEP_THE_LAYOUT.format("buffer") if is_gluon else _NOTHING
        if staging.load is not None:
            is_beside_load = staging.load.parent is staging.op.parent
            advice = is_beside_load and not is_gluon and self._on_pipelining(staging.load)
            return advice or _USUAL_WAY
        if first is None or second.factor is None:
            return _NOTHING
        return self._on_factor(staging.tile, first, second, ConversionKind.SHARED) or _NOTHING

    def _on_pipelining(self, load: Operation) -> str | None:
        """Triton pipelines the loads of innermost loops, if a thread takes enough at a time."""
        loop = load.parent_op()
        if not isinstance(loop, scf.ForOp) or loop in self._outer_loops:
            return None
        if isinstance(load, tt.LoadOp) and has_layout(load.ptr.type):
            bits = self._axis_info.vector_width(load.ptr, load.mask) * bit_width(load.result.type)
            if bits < _NARROWEST_ASYNC_COPY_BITS:
                return (
                    "to have it pipelined, let Triton see that its offsets and bounds are "
                    "multiples of 16, as tl.multiple_of does"
                )
        if loop in self._pipelined_loops:
            return f"{_NOTHING}: Triton pipelines this loop, but leaves this load out"
        return "if num_stages is 1, raise it to have this load pipelined"

    def _on_factor(
        self, value: SSAValue, first: Holder, dot: Holder, kind: ConversionKind
    ) -> str | None:
        """For a value that leaves its threads to become operand A or B of a dot."""
        wanted = encoding_of(dot.value.type)
        if isinstance(wanted, DotOperandEncoding) and not isinstance(wanted.parent, MmaEncoding):
            return f"{_NOTHING}: a dot on scalar FMAs takes all its operands from shared memory"
        if load_behind(value) is not None:
            return _USUAL_WAY
        if isinstance(first.op, ttg.LocalLoadOp) or (
            _is_load(first.op) and value in self._holders.upstream
        ):
            return (
                "if what is done to the loaded tile can be done to the product instead, as a scale "
                "can, give the tile to the dot as it is loaded"
            )
        if not _is_product(first):
            return None
        if kind is ConversionKind.WARP and dot.factor == 0 and element_of(value.type) == f32:
            return "if this dot can take 16-bit operands, no element has to leave its thread"
        edits = filter(None, (_on_orientation(first, dot), _on_shared_rows(first, dot)))
        return "; also ".join(edits)

    def _between(self, first: Holder, second: Holder, value: SSAValue) -> str | None:
        if isinstance(first.op, tt.ReduceOp):
            return f"{_NOTHING}: a reduction leaves its result where the reduced elements were"
        is_broadcast = _count(first.value) == _count(value) < _count(second.value)
        if is_broadcast and _takes_pointers(first.op) and only_reads(first.op):
            return _on_broadcast_load(first, second, value)
        if _takes_pointers(first.op) and _takes_pointers(second.op):
            return self._between_accesses(first, second)
        if _is_product(first) and _is_product(second):
            return _on_shared_rows(first, second)
        sides = (first, second)
        if any(map(_is_product, sides)) and any(is_global_access(each.op) for each in sides):
            return f"{_NOTHING}: it is the price of a coalesced access beside a dot"
        return None

    def _between_accesses(self, first: Holder, second: Holder) -> str | None:
        if _count(first.value) != _count(second.value):
            return None
        encodings = [encoding_of(each.value.type) for each in (first, second)]
        orders = [each.order for each in encodings if isinstance(each, BlockedEncoding)]
        reshapes = [each.reshaped_by for each in (first, second) if each.reshaped_by is not None]
        if len(orders) < 2 or not all(isinstance(each, tt.TransOp) for each in reshapes):
            return None
        if (orders[0][0] != orders[1][0]) != (len(reshapes) == 1):
            return f"{_NOTHING}: the two accesses run along different dimensions of the tile"
        narrow, wide = sorted((first, second), key=lambda each: _run(each.value.type))
        short, long = _run(narrow.value.type), _run(wide.value.type)
        if short == long:
            return None
        if self._lacks_only_alignment(narrow.op, long):
            return (
                f"Triton cannot prove the addresses at {short_place(source_position(narrow.op))} "
                "aligned; if they are, wrap their offsets in tl.multiple_of(..., 16)"
            )
        factor = _count(narrow.value) // (short * _threads(narrow.op))
        edit = _more_threads(narrow.op, factor)
        return edit and f"one access moves {long} elements at a time and the other {short}; {edit}"

    def _lacks_only_alignment(self, access: Operation, run: int) -> bool:
        if isinstance(access, tt.StoreOp):
            addresses, stored = access.ptr, access.value
        elif isinstance(access, BufferStoreOp):
            addresses, stored = access.offsets, access.value
        else:
            return False
        return (
            max(self._axis_info[addresses].contiguity) >= run
            and run * bit_width(stored.type) <= _WIDEST_ACCESS_BITS
        )


def _for_gluon(first: Holder | None, second: Holder | None) -> str:
    """In Gluon the author chose the layouts. Only those of matrix units are not theirs to pick."""
    if second is None or not _is_product(second):
        return _KEEP_THE_LAYOUT.format("convert_layout")
    if first is None or not _is_product(first):
        return "make the value in the second layout, and drop the convert_layout"
    return _NOTHING


def _on_orientation(product: Holder, dot: Holder) -> str | None:
    is_transposed = is_transpose(product.reshaped_by) != is_transpose(dot.reshaped_by)
    if dot.factor == 1:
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


def _on_shared_rows(first: Holder, second: Holder) -> str | None:
    """One dot's result stays in its warp for the next only if each warp has whole rows in both."""
    if not (_splits_rows(first.op) or _splits_rows(second.op)):
        return None
    return "warps share the rows of these dots, so try fewer; with num_warps=1 it surely goes"


def _splits_rows(dot: Operation) -> bool:
    if not dot.results or not isinstance(encoding_of(dot.results[0].type), MmaEncoding):
        return False
    return any(basis[-1] for basis in layout_of(dot.results[0].type).bases[WARP])


def _on_broadcast_load(load: Holder, user: Holder, vector: SSAValue) -> str | None:
    """A load with an element for each thread gets a layout of its own; a smaller one does not."""
    if _takes_pointers(user.op) and _run(vector.type) == _run(user.value.type) > 1:
        place = short_place(source_position(load.op))
        return f"broadcast the pointers at {place} to the whole tile, rather than the loaded values"
    edit = _more_threads(load.op, 2 * _count(load.value) // _threads(load.op))
    return edit and f"a load with fewer elements than there are threads takes any layout; {edit}"


def _more_threads(op: Operation, factor: int) -> str | None:
    if factor < 2:
        return None
    smaller = f"make the block {factor} times smaller"
    if _threads(op) * factor > _MOST_THREADS:
        return smaller
    return f"use num_warps={num_warps(op) * factor}, or {smaller}"


def _is_product(holder: Holder) -> bool:
    return holder.op.name in DOTS or holder.op.name.startswith("ttng.tmem_")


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
    return contiguous_run(layout_of(tensor))[1]
