"""Structural equality of ops, for the passes that merge equal ops or equal blocks."""

from collections.abc import Hashable, Iterable
from functools import lru_cache

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import Commutative

from tritonx.ir.internals import blocks_in, operands_of, ops_in, type_of


class Fingerprints:
    """Keys that are equal for ops that do the same, and that are quick to hash."""

    def __init__(self) -> None:
        self._by_identity: dict[int, tuple[int, Attribute]] = {}
        self._by_value: dict[Attribute, int] = {}

    def of_kind(self, op: Operation) -> tuple[Hashable, ...]:
        """All but the operands, the regions and the location."""
        entries = op.properties | op.attributes if op.attributes else op.properties
        return (
            type(op),
            *[self._number(type_of(result)) for result in op.results],
            *sorted([(name, self._number(value)) for name, value in entries.items()]),
        )

    def of(self, op: Operation, local: dict[SSAValue | Block, int] | None = None) -> Hashable:
        """`local` numbers what the op that is being compared defines inside."""
        operands = [*map(id, operands_of(op))]
        if local:
            operands = [local.get(value, id(value)) for value in operands_of(op)]
        if _is_commutative(type(op)):
            operands.sort()
        if not op.regions:
            return self.of_kind(op), *operands
        local = {} if local is None else local
        return self.of_kind(op), *operands, *[self._of_region(each, local) for each in op.regions]

    def _of_region(self, region: Region, local: dict[SSAValue | Block, int]) -> Hashable:
        def define(things: Iterable[SSAValue | Block]) -> None:
            for thing in things:
                local[thing] = -1 - len(local)

        parts: list[Hashable] = []
        define(blocks := blocks_in(region))
        for block in blocks:
            define(block.args)
            parts.append(tuple(map(self._number, block.arg_types)))
            for op in ops_in(block):
                parts.append((self.of(op, local), *[local[each] for each in op.successors]))
                define(op.results)
        return tuple(parts)

    def _number(self, attribute: Attribute) -> int:
        """xDSL hashes an attribute anew each time, which is slow for a tensor type."""
        known = self._by_identity.get(id(attribute))
        if known is None:
            number = self._by_value.setdefault(attribute, len(self._by_value))
            known = self._by_identity[id(attribute)] = number, attribute
        return known[0]


@lru_cache(maxsize=2048)
def _is_commutative(op_class: type[Operation]) -> bool:
    return op_class.has_trait(Commutative, value_if_unregistered=False)
