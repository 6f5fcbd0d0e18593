"""Barriers in shared memory, and fences."""

from itertools import takewhile

from xdsl.dialects.builtin import IntegerAttr, StringAttr, UnitAttr, i1, i32, i64
from xdsl.ir import SSAValue
from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, prop_def, traits_def

from tritonx.dialects.encodings import layout_of
from tritonx.dialects.encodings.memory import OFFSET
from tritonx.dialects.encodings.shared import SwizzledSharedEncoding
from tritonx.dialects.tt.base import enclosing, num_ctas
from tritonx.dialects.tt.types import TENSOR
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.rules import require_mutable, require_same_contents
from tritonx.dialects.ttg.types import MemDescType, memdesc_of
from tritonx.dialects.ttg.warps import is_specialized
from tritonx.ir.constants import FALSE, TRUE, int_attr
from tritonx.ir.definitions.constraints import BOOL, I32, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.effects import SHARED_MEMORY, Reads, Writes
from tritonx.ir.types import bit_width, encoding_of
from tritonx.linear.tensors import BLOCK, REGISTER


def require_contiguous(buffer: SSAValue, role: str) -> None:
    view = memdesc_of(buffer)
    encoding, offsets = view.encoding, view.layout.bases.get(OFFSET)
    if isinstance(encoding, SwizzledSharedEncoding):
        require(
            encoding.vec == encoding.per_phase == encoding.max_phase == 1,
            f"{role} without swizzling: vec, perPhase and maxPhase of 1",
        )
    require(
        offsets is not None
        and view.shape == view.alloc_shape[-view.rank :]
        and offsets == tuple((1 << bit,) for bit in range(len(offsets))),
        f"{role} that is contiguous in shared memory and is not a slice",
    )


def verify_barrier(op: GpuOp, barrier: SSAValue) -> None:
    view, ctas = memdesc_of(barrier), num_ctas(op)
    require(
        view.element_type == i64 and view.rank == 1 and view.shape[0] <= ctas,
        f"a barrier of type Nxi64, where N is at most the number of CTAs, {ctas}",
    )
    # Triton 3.4 takes a barrier out of a ring of one dimension, as a slice.
    if not (view.shape == (1,) and view.alloc_shape[0] > 1 and len(view.alloc_shape) == 1):
        require_contiguous(barrier, "a barrier")
    steps = [basis for basis in view.layout.flat_bases(BLOCK) if basis]
    require(
        steps == [1 << bit for bit in range(len(steps))],
        "a barrier whose CGALayout is 1, 2, 4, ... apart from zeros",
    )


def is_shared_by(ctas_each: int, op: GpuOp, barrier: SSAValue) -> bool:
    """Whether each run of `ctas_each` CTAs has one element of the barrier, in order."""
    bits = range(num_ctas(op).bit_length() - 1)
    return memdesc_of(barrier).encoding.cta_bases == tuple(((1 << b) // ctas_each,) for b in bits)


def verify_barrier_of_each_cta(op: GpuOp, barrier: SSAValue) -> None:
    verify_barrier(op, barrier)
    encoding = memdesc_of(barrier).encoding
    is_older = isinstance(encoding, SwizzledSharedEncoding) and encoding.cga.legacy is not None
    require(
        is_older or is_shared_by(1, op, barrier),
        "a barrier for each CTA: CGALayout = [[1], [2], ...]",
    )


def _require_cluster(op: GpuOp) -> None:
    require(num_ctas(op) > 1, "a module with more than one CTA")


def _require_count(count: IntegerAttr) -> None:
    require(count.value.data != 0, "a count of at least 1")


def _verify_from_cta(op: GpuOp, barrier: SSAValue, from_cta: IntegerAttr | None) -> None:
    if from_cta is not None:
        ctas = num_ctas(op)
        require(0 <= from_cta.value.data < ctas, f"fromCTA to be below the number of CTAs, {ctas}")
        require(memdesc_of(barrier).shape == (ctas,), "a barrier for each CTA, given fromCTA")
        verify_barrier_of_each_cta(op, barrier)


class InitBarrierOp(GpuOp):
    """Makes a barrier whose phase ends after `count` arrivals."""

    name = "ttng.init_barrier"
    alloc = operand_def(MemDescType)
    count = prop_def(I32)
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = "$alloc `,` $count attr-dict `:` qualified(type($alloc))"

    def verify_(self) -> None:
        verify_barrier(self, self.alloc)
        _require_count(self.count)
        require(
            self.alloc.type.shape[0] == num_ctas(self) or not is_specialized(self),
            "a barrier that CTAs share to be made outside ttg.warp_specialize",
        )


class InvalBarrierOp(GpuOp):
    name = "ttng.inval_barrier"
    alloc = operand_def(MemDescType)
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = "$alloc attr-dict `:` qualified(type($alloc))"

    def verify_(self) -> None:
        verify_barrier(self, self.alloc)


class BarrierExpectOp(GpuOp):
    """Tells a barrier to wait for `size` more bytes of asynchronous copies."""

    name = "ttng.barrier_expect"
    alloc = operand_def(MemDescType)
    pred = operand_def(i1)
    size = prop_def(I32)
    from_cta = opt_prop_def(I32, prop_name="fromCTA")
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = "$alloc `,` $size attr-dict `,` $pred `:` qualified(type($alloc))"

    def verify_(self) -> None:
        verify_barrier(self, self.alloc)
        _verify_from_cta(self, self.alloc, self.from_cta)


class WaitBarrierOp(GpuOp):
    """Waits for the end of a phase, and keeps the buffers `deps` alive until then."""

    name = "ttng.wait_barrier"
    alloc = operand_def(MemDescType)
    phase = operand_def(i32)
    pred = opt_operand_def(i1)
    deps = var_operand_def(MemDescType)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Reads(SHARED_MEMORY), Writes(SHARED_MEMORY))
    assembly_format = """
        $alloc `,` $phase (`,` $pred^)? (`deps` $deps^)? attr-dict
        `:` qualified(type($alloc)) (`,` qualified(type($deps))^)?
    """

    def verify_(self) -> None:
        verify_barrier(self, self.alloc)


class ArriveBarrierOp(GpuOp):
    name = "ttng.arrive_barrier"
    alloc = operand_def(MemDescType)
    pred = opt_operand_def(i1)
    count = prop_def(I32)
    from_cta = opt_prop_def(I32, prop_name="fromCTA")
    multicast_cta = prop_def(I32, int_attr(0), prop_name="multicastCTA")
    traits = traits_def(Reads(SHARED_MEMORY), Writes(SHARED_MEMORY))
    assembly_format = "$alloc `,` $count (`,` $pred^)? attr-dict `:` qualified(type($alloc))"

    def verify_(self) -> None:
        verify_barrier(self, self.alloc)
        _require_count(self.count)
        _verify_from_cta(self, self.alloc, self.from_cta)
        if mask := self.multicast_cta.value.data:
            ctas = num_ctas(self)
            require(0 < mask < ctas, f"multicastCTA to be below the number of CTAs, {ctas}")
            verify_barrier_of_each_cta(self, self.alloc)
            require(
                self.from_cta is None or self.from_cta.value.data == ctas - 1,
                "a multicast arrival to come from every CTA, without fromCTA",
            )


class AsyncCopyMbarrierArriveOp(GpuOp):
    """Arrives once the asynchronous copies started so far are done."""

    name = "ttng.async_copy_mbarrier_arrive"
    barrier = operand_def(MemDescType)
    no_increment = opt_prop_def(UnitAttr, prop_name="noIncrement")
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = "$barrier attr-dict `:` qualified(type($barrier))"

    def verify_(self) -> None:
        verify_barrier(self, self.barrier)


class AsyncSharedStoreOp(GpuOp):
    """Starts a store to the shared memory of a cluster, which reports to `mbarrier`."""

    name = "ttng.async_shared_store"
    src = operand_def(TENSOR)
    dst = operand_def(MemDescType)
    mbarrier = operand_def(MemDescType)
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = """
        $src `,` $dst `,` $mbarrier attr-dict
        `:` type($src) `->` qualified(type($dst)) `,` qualified(type($mbarrier))
    """

    def verify_(self) -> None:
        _require_cluster(self)
        require_mutable(self.dst)
        require_same_contents(self.src, self.dst)
        verify_barrier(self, self.mbarrier)
        view = self.dst.type
        require(
            OFFSET in view.layout.in_dims and view.shape == view.tile_shape,
            "one tile of shared memory",
        )
        if encoding_of(self.src.type) is not None:
            registers = layout_of(self.src.type).bases[REGISTER]
            run = 1 << len([*takewhile(registers.__contains__, view.layout.bases[OFFSET])])
            require(
                run * bit_width(view.element_type) >= 32,
                "each thread to hold 32 bits that are contiguous in the buffer",
            )


class FenceAsyncSharedOp(GpuOp):
    """Orders ordinary accesses to shared memory with asynchronous ones."""

    name = "ttng.fence_async_shared"
    b_cluster = prop_def(BOOL, prop_name="bCluster")
    assembly_format = "attr-dict"


class FenceMBarrierInitReleaseClusterOp(GpuOp):
    """Makes new barriers visible to the whole cluster."""

    name = "ttng.fence_mbarrier_init_release_cluster"
    assembly_format = "attr-dict"

    def verify_(self) -> None:
        _require_cluster(self)


class ClusterBarrierOp(GpuOp):
    name = "ttng.cluster_barrier"
    relaxed = prop_def(BOOL, FALSE)
    assembly_format = "attr-dict"

    def verify_(self) -> None:
        _require_cluster(self)
        function = next((op for op in enclosing(self) if op.name.endswith(".func")), None)
        require(
            function is not None
            and not (
                function.get_attr_or_prop("noinline") == TRUE
                and function.get_attr_or_prop("sym_visibility") == StringAttr("private")
            ),
            "to be in a kernel, or in a function that will be inlined",
        )
