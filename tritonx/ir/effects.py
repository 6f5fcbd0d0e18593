"""Memory effects, as xDSL's traits describe them. An op without such a trait may do anything."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from xdsl.ir import Operation, SSAValue
from xdsl.traits import (
    DefaultResource,
    EffectInstance,
    IsTerminator,
    MemoryEffect,
    MemoryEffectKind,
    NoMemoryEffect,
    RecursiveMemoryEffect,
    Resource,
    SymbolOpInterface,
)

from tritonx.ir.internals import blocks_in, ops_in

Effects = frozenset[EffectInstance]

READ, WRITE = MemoryEffectKind.READ, MemoryEffectKind.WRITE
ALLOCATE, FREE = MemoryEffectKind.ALLOC, MemoryEffectKind.FREE
NO_EFFECTS: Effects = frozenset()


@dataclass(frozen=True)
class Memory(Resource):
    label: str

    def name(self) -> str:
        return self.label


ANYWHERE = DefaultResource()
GLOBAL_MEMORY = Memory("<GlobalMemory>")
SHARED_MEMORY = Memory("<SharedMemory>")
TENSOR_MEMORY = Memory("<TensorMemory>")


@dataclass(frozen=True)
class _FixedEffect(MemoryEffect):
    """An effect that every op of a class has. For one that depends on the op, subclass xDSL's
    `MemoryEffect`."""

    KIND: ClassVar[MemoryEffectKind]
    resource: Resource = ANYWHERE

    def get_effects(self, op: Operation) -> Effects:  # pyright: ignore[reportIncompatibleMethodOverride]
        return frozenset((EffectInstance(self.KIND, None, self.resource),))


class Reads(_FixedEffect):
    KIND = READ


class Writes(_FixedEffect):
    KIND = WRITE


class Frees(_FixedEffect):
    KIND = FREE


class Allocates(_FixedEffect):
    """Allocates the op's own result, so the op may go if that is unused."""

    KIND = ALLOCATE

    def get_effects(self, op: Operation) -> Effects:
        return frozenset((EffectInstance(ALLOCATE, op.results[0], self.resource),))


@lru_cache(maxsize=2048)
def _effect_traits(op_class: type[Operation]) -> tuple[MemoryEffect, ...] | None:
    traits = op_class.get_traits_of_type(MemoryEffect)
    return tuple(t for t in traits if not isinstance(t, NoMemoryEffect)) if traits else None


def effects_of(op: Operation) -> Effects | None:
    """The effects of an op and of what it runs; None if they are unknown."""
    traits = _effect_traits(type(op))
    if traits is None:
        return None
    effects = NO_EFFECTS
    for trait in traits:
        if isinstance(trait, RecursiveMemoryEffect):
            found = (effects_of(o) for r in op.regions for b in blocks_in(r) for o in ops_in(b))
        else:
            found = (trait.get_effects(op),)
        for more in found:
            if more is None:
                return None
            if more:
                effects |= more
    return effects


def is_effect_free(op: Operation) -> bool:
    return effects_of(op) == NO_EFFECTS


def only_reads(op: Operation) -> bool:
    """True if running the op again, or not at all, changes nothing."""
    effects = effects_of(op)
    return effects is not None and all(effect.kind is READ for effect in effects)


@lru_cache(maxsize=2048)
def _must_stay(op_class: type[Operation]) -> bool:
    return op_class.has_trait(IsTerminator) or op_class.has_trait(SymbolOpInterface)


def is_dead_if_unused(op: Operation) -> bool:
    """True if the op at most reads memory, or allocates and fills its own results."""
    return not _must_stay(type(op)) and _is_harmless(op)


def _is_harmless(op: Operation) -> bool:
    if op.regions and _effect_traits(type(op)) == (RecursiveMemoryEffect(),):
        # A driver asks this of a loop after each edit in it, and stores tend to come last.
        blocks = (block for region in op.regions for block in blocks_in(region))
        return all(_is_harmless(inner) for block in blocks for inner in reversed(block.ops))
    if (effects := effects_of(op)) is None:
        return False
    allocated = [e.value for e in effects if e.kind is ALLOCATE and isinstance(e.value, SSAValue)]
    return all(effect.kind is READ or effect.value in allocated for effect in effects)
