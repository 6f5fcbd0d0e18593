"""The layouts that Triton's back end mishandles, in one version or another from 3.4 to 3.9.

It is well tested only on the layouts that Triton chooses itself. On others it may abort, or give
wrong values without a word. IR does not say which Triton will read it, so each rule here holds for
all versions, and covers a whole kind of layout. `tests/gpu` compares the machine code of the rest.
"""

from collections.abc import Sequence
from math import prod

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import Commutative

from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.barriers import crosses_warps
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.encodings import (
    BlockedEncoding,
    GenericLinearEncoding,
    LinearEncoding,
    SliceEncoding,
    layout_of,
)
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.tt.base import types_of
from tritonx.ir.internals import ops_in, ops_under
from tritonx.ir.types import bit_width, encoding_of, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, REGISTER, WARP

_LINEAR = LinearEncoding | GenericLinearEncoding
_REGROUPING = tt.ReshapeOp | tt.JoinOp | tt.SplitOp | ttg.Fp4ToFpOp
_ATOMICS = tt.AtomicRMWOp | tt.AtomicCASOp | tt.AtomicLoadOp


def fault_in(op: Operation, tensors: Sequence[Attribute]) -> str | None:
    """Why Triton may mishandle the op, if its tensor operands and results had these types."""
    if isinstance(op, tt.ScanOp):
        return _fault_in_scan(tensors[0])
    if isinstance(op, tt.ReduceOp):
        # Triton 3.6 takes the lanes along the axis to be evenly spaced, as in a blocked layout.
        return "a linear layout" if isinstance(_unsliced(tensors[0]), _LINEAR) else None
    if isinstance(op, _REGROUPING):
        # Before 3.9 such a thread has copies in its registers, which the linear layout would lack.
        is_linear = any(isinstance(_unsliced(each), _LINEAR) for each in tensors)
        if is_linear and any(map(_has_spare_registers, tensors)):
            return "more elements for a thread than the tensor has"
    # One thread does the atomic, and how those with a copy get its result varies with the version.
    if isinstance(op, _ATOMICS) and op.results[0].uses and not layout_of(tensors[0]).is_injective():
        return "copies of an element in several threads"
    return None


def needs_one_thread(op: Operation, operand: Attribute) -> bool:
    """Whether it is a reduction that may be right only because each thread does it alone.

    A thread combines its own elements in order, but lanes and warps do not. That matters unless
    the reduction's function is commutative, which is known only for a single op.
    """
    if not isinstance(op, tt.ReduceOp):
        return False
    *body, _ = ops_in(op.combine_op.block)
    is_commutative = len(body) == 1 and body[0].has_trait(Commutative)
    return not is_commutative and stays_in_thread(op, operand)


def stays_in_thread(op: tt.ReduceOp, operand: Attribute) -> bool:
    bases = layout_of(operand).bases
    return not any(basis[op.axis.value.data] for basis in (*bases[LANE], *bases[WARP]))


def detour_for(op: Operation) -> LinearEncoding | None:
    """For a conversion that Triton 3.6 gets wrong, a layout by way of which it gets it right.

    It packs four bytes into a word to shuffle them, and mixes them up if the two lowest bits of
    the register index trade places too. Each thread can make that trade by itself beforehand.
    """
    if not isinstance(op, ttg.ConvertLayoutOp) or not all(map(has_layout, types_of(op))):
        return None
    source, target = layout_of(op.src.type), layout_of(op.result.type)
    old, new = source.bases[REGISTER], target.bases[REGISTER]
    is_shuffle = conversion_kind(op.src.type, op.result.type) is not ConversionKind.REGISTERS
    if bit_width(op.src.type) > 8 or not is_shuffle or crosses_warps(source, target):
        return None
    if len(old) < 2 or (old[0] not in new[1:2] and old[1] not in new[:1]):
        return None
    traded = source.bases | {REGISTER: (old[1], old[0], *old[2:])}
    return LinearEncoding(LinearLayout(traded, source.out_dims))


def misjudged_values(module: Operation) -> set[SSAValue]:
    """The tensors of which Triton's axis info may be false, as it is for `%` and `/` below zero.

    The back end acts on that only where one thread holds adjacent elements.
    """
    ops = ops_under(module)
    if not any(isinstance(op, arith.DivSIOp | arith.RemSIOp) for op in ops):
        return set()
    believed, true = AxisInfoAnalysis(module, like_triton=True), AxisInfoAnalysis(module)
    tensors = (each for op in ops for each in (*op.operands, *op.results) if has_layout(each.type))
    return {each for each in tensors if believed[each] != true[each]}


def _fault_in_scan(tensor: Attribute) -> str | None:
    encoding, shape = encoding_of(tensor), shape_of(tensor)
    if not isinstance(encoding, BlockedEncoding):
        return "a layout that is not blocked"
    runs = encoding.size_per_thread
    threads = [*map(prod, zip(encoding.threads_per_warp, encoding.warps_per_cta))]
    # Triton 3.6 finds a lane's neighbour as if no lane held a copy, and aborts on spare registers.
    if any(run * count > size for run, count, size in zip(runs, threads, shape)):
        return "a layout that is larger than the tensor"
    # Where one thread holds a dimension in several runs, Triton 3.6 may mistake the order of its
    # registers, and does not carry the sum from one run of several elements into the next.
    for at, dim in enumerate(encoding.order):
        has_long_runs = any(runs[each] > 1 for each in encoding.order[at:])
        if threads[dim] == 1 and runs[dim] < shape[dim] and has_long_runs:
            return "a dimension that one thread holds in several runs"
    return None


def _has_spare_registers(tensor: Attribute) -> bool:
    encoding = encoding_of(tensor)
    return isinstance(encoding, BlockedEncoding) and any(
        run > size for run, size in zip(encoding.size_per_thread, shape_of(tensor))
    )


def _unsliced(tensor: Attribute) -> Attribute | None:
    encoding = encoding_of(tensor)
    while isinstance(encoding, SliceEncoding):
        encoding = encoding.parent
    return encoding
