"""Names values and blocks as MLIR's printer does; Triton's lit tests depend on it."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tritonx.ir.internals import blocks_in, ops_in
from tritonx.ir.interning import is_ours
from tritonx.ir.locations import name_in

_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9$._-]")


@dataclass
class _Counters:
    value: int = 0
    argument: int = 0
    conflict: int = 0


class Names:
    """A region is numbered whole before the regions in it, and sibling regions reuse names."""

    def __init__(self, root: Operation, *, generic: bool, from_locations: bool) -> None:
        self.values: dict[SSAValue, str] = {}
        self.blocks: dict[Block, int] = {}
        self._generic = generic
        self._from_locations = from_locations
        self._taken: dict[str, None] = {}
        counters = _Counters()
        self._name_results(root, counters)
        self._name_nested([root], counters)

    def _name_nested(self, ops: list[Operation], counters: _Counters) -> None:
        regions = [region for op in ops for region in op.regions]
        # In generic form no name is reused, and MLIR then takes the regions last to first.
        for region in reversed(regions):
            self._name_region(region, counters if self._generic else replace(counters))

    def _name_region(self, region: Region, counters: _Counters) -> None:
        taken_outside = len(self._taken)
        holders: list[Operation] = []
        for index, block in enumerate(blocks_in(region)):
            self.blocks[block] = index
            for argument in block.args:
                default = None
                if index == 0:
                    default = f"arg{counters.argument}"
                    counters.argument += 1
                self.values[argument] = self._fresh(default, argument.location, counters)
            for op in ops_in(block):
                if op.results:
                    self._name_results(op, counters)
                if op.regions:
                    holders.append(op)
        self._name_nested(holders, counters)
        while len(self._taken) > taken_outside and not self._generic:
            self._taken.popitem()

    def _name_results(self, op: Operation, counters: _Counters) -> None:
        has_names = not self._generic and is_ours(type(op))
        if has_names and hasattr(op, "result_names"):
            # Neighbours of one name form a group, such as `%buffers:2`.
            results = iter(op.results)
            for own_name, run in groupby(op.result_names()):  # pyright: ignore
                name, count = self._fresh(own_name, op.location, counters), len([*run])
                for index in range(count):
                    self.values[next(results)] = name if count == 1 else f"{name}#{index}"
            return
        suggest = getattr(op, "result_name", None) if has_names else None
        name = self._fresh(suggest and suggest(), op.location, counters) if op.results else ""
        for result in op.results:
            self.values[result] = name if len(op.results) == 1 else f"{name}#{result.index}"

    def _fresh(self, name: str | None, location: Attribute, counters: _Counters) -> str:
        if self._from_locations:
            name = name_in(location) or name
        if not name:
            counters.value += 1
            return f"%{counters.value - 1}"
        stem = name = _sanitized(name)
        while name in self._taken:
            name = f"{stem}_{counters.conflict}"
            counters.conflict += 1
        self._taken[name] = None
        return f"%{name}"


def _sanitized(name: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "_" if match[0] == " " else match[0].encode(errors="replace").hex().upper()

    clean = _NOT_IN_A_NAME.sub(escape, name)
    return f"_{clean}" if clean[0].isdigit() else clean
