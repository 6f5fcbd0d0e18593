"""Lets a pass say what it decides, for `-debug-only` and `-mlir-pass-statistics`.

    trace(op, "refusal", "stays, because {load} needs {layout}", load=load, layout=encoding)

prints `k.ttgir:12:5: refusal: ttg.convert_layout stays, because tt.load at k.ttgir:9:5 needs #mma`.
The text is put together only while someone listens. Guard any other work with `is_tracing()`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from xdsl.ir import Attribute, BlockArgument, Operation, OpResult

from tritonx.ir.errors import with_place
from tritonx.ir.locations import position_of
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.text.writer import Writer

_LONGEST_LIST = 8
"""How many items of a list are named. A slice may have thousands."""


class _Tracer:
    def __init__(self, module: Operation, report: Callable[[str], object]) -> None:
        self.report = report
        self.counts = Counter[str]()
        self._aliases = re.findall(r"(?m)^(#\w+) = (#.*)", Writer().document(module))
        self._shown: set[str] = set()

    def words(self, part: object) -> str:
        if isinstance(part, Operation):
            return with_place(part.name, position_of(part.location))
        if isinstance(part, OpResult):
            which = "the result" if len(part.op.results) == 1 else f"result {part.index}"
            return f"{which} of {self.words(part.op)}"
        if isinstance(part, BlockArgument):
            return f"argument {part.index} of {self.words(part.block.parent_op())}"
        if isinstance(part, Attribute):
            return self._with_aliases(spell(part))
        if isinstance(part, list | tuple):
            rest = len(part) - _LONGEST_LIST
            named = ", ".join(map(self.words, part[:_LONGEST_LIST])) or "nothing"
            return f"{named} and {rest} more" if rest > 0 else named
        return str(part)

    def _with_aliases(self, text: str) -> str:
        """Each alias is defined on a line of its own before its first use."""
        for alias, definition in self._aliases:
            if definition in text:
                text = text.replace(definition, alias)
                if alias not in self._shown:
                    self._shown.add(alias)
                    self.report(f"{alias} = {definition}")
        return text


_tracer = ContextVar[_Tracer | None]("tracer", default=None)


def is_tracing() -> bool:
    return _tracer.get() is not None


def trace(op: Operation, kind: str, text: str, /, **parts: object) -> None:
    """Reports a decision about `op`. `kind` is one word, and `text` goes on from the op's name.

    Each `{name}` in `text` stands for one of `parts`: an op, a value, an attribute, a list of
    these, or anything that `str` prints.
    """
    if (tracer := _tracer.get()) is not None:
        tracer.counts[kind] += 1
        if parts:
            text = text.format_map({name: tracer.words(part) for name, part in parts.items()})
        tracer.report(f"{position_of(op.location) or '<unknown>'}: {kind}: {op.name} {text}")


@contextmanager
def tracing(module: Operation, report: Callable[[str], object] = print) -> Iterator[Counter[str]]:
    """Meanwhile `report` gets each decision as a line. Gives the count of each kind.

    Layouts go by the aliases with which `module` is printed now.
    """
    tracer = _Tracer(module, report)
    token = _tracer.set(tracer)
    try:
        yield tracer.counts
    finally:
        _tracer.reset(token)
