"""The copies that values already have in other layouts."""

from xdsl.ir import Attribute, Operation, SSAValue

from tritonx.analysis.dominance import Dominance


class Copies:
    """Remembers conversions that stayed and values that were recomputed, within one phase."""

    def __init__(self) -> None:
        self.dominance = Dominance()
        self._copies: dict[SSAValue, dict[Attribute, SSAValue]] = {}

    def add(self, value: SSAValue, encoding: Attribute, copy: SSAValue) -> None:
        self._copies.setdefault(value, {})[encoding] = copy

    def latest(self, value: SSAValue, encoding: Attribute) -> SSAValue | None:
        copies = self._copies.get(value)
        return None if copies is None else copies.get(encoding)

    def usable_by(self, user: Operation, value: SSAValue, encoding: Attribute) -> SSAValue | None:
        """The copy, if it dominates `user`."""
        copy = self.latest(value, encoding)
        return copy if copy is not None and self.dominance.dominates(copy, user) else None

    def hand_over(self, old: SSAValue, new: SSAValue) -> None:
        """`old` is being replaced, so its copies become those of `new`."""
        for encoding, copy in self._copies.pop(old, {}).items():
            self.add(new, encoding, copy)
