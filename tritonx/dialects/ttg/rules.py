"""Rules and effects that the ops on shared memory and on tensor memory have in common."""

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.traits import EffectInstance, MemoryEffect, Resource

from tritonx.dialects.ttg.types import MemDescType, contents_of, memdesc_of
from tritonx.ir.definitions.constraints import require
from tritonx.ir.effects import ALLOCATE, NO_EFFECTS, WRITE, Effects
from tritonx.ir.text.attribute_writer import spell
from tritonx.linear.tensors import BLOCK


@dataclass(frozen=True)
class AllocatesBuffer(MemoryEffect):
    """An immutable buffer is a plain value, until the attribute `address` gives it a place."""

    resource: Resource
    address: str

    def get_effects(self, op: Operation) -> Effects:  # pyright: ignore[reportIncompatibleMethodOverride]
        buffer = op.results[0]
        if not memdesc_of(buffer).mutable and self.address not in op.attributes:
            return NO_EFFECTS
        kinds = (ALLOCATE, WRITE) if op.operands else (ALLOCATE,)
        return frozenset(EffectInstance(kind, buffer, self.resource) for kind in kinds)


def require_mutable(buffer: SSAValue) -> None:
    require(memdesc_of(buffer).mutable, "a mutable buffer to write to")


def require_same_element(source: SSAValue, destination: SSAValue) -> None:
    wanted, found = contents_of(source)[1], contents_of(destination)[1]
    if wanted != found:
        require(False, f"the source's element type, {spell(wanted)}, found {spell(found)}")


def require_same_shape(source: SSAValue, destination: SSAValue) -> None:
    wanted, found = contents_of(source)[0], contents_of(destination)[0]
    require(wanted == found, f"the source's shape, {list(wanted)}, found {list(found)}")


def require_same_contents(source: SSAValue, destination: SSAValue) -> None:
    require_same_element(source, destination)
    require_same_shape(source, destination)


def verify_allocation(buffer: SSAValue, initial: SSAValue | None) -> None:
    view = memdesc_of(buffer)
    require(view.shape == view.alloc_shape, "a result that views its whole allocation")
    if initial is None:
        require(view.mutable, "a buffer without initial contents to be mutable")
    else:
        require_same_contents(initial, buffer)


def bits_of_ctas_left_out(view: MemDescType) -> list[int]:
    """The bits of a CTA's index that select a part of the allocation outside this view."""
    allocation = view.encoding.linear_layout(view.alloc_tile_shape)
    return [
        bit
        for bit, basis in enumerate(allocation.bases[BLOCK])
        if any(index >= size for index, size in zip(basis, view.tile_shape))
    ]
