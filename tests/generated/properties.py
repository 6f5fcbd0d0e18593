"""What must hold for each pass on each generated program."""

import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from random import Random
from typing import NamedTuple
from unittest.mock import patch

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

import tritonx
from tests.generated.aggregates import aggregate_function
from tests.generated.kernels import kernel
from tests.generated.reference import LOWER, Reference, TritonFailed
from tests.generated.tapes import Tape
from tests.wheel import LAYOUT_PASS, fingerprint
from tritonx.interpreter import Verdict, check
from tritonx.pipeline.running import run_passes
from tritonx.transforms.layouts.search.choices import apply_choice
from tritonx.transforms.layouts.search.climb import LayoutSearch

_LOWERING = "tritongpu-lower-register-ops"
"""Its output describes one thread, which the interpreter cannot run."""
ASSIGNMENT = "tritongpu-assign-layouts"
CANDIDATE = "layout-candidate"
"""No pass, but one of the choices that a tuner might try, however slow."""

GENERATORS: dict[str, Callable[[Tape], str]] = {
    LAYOUT_PASS: kernel,
    "tritonintelgpu-remove-layout-conversions": kernel,
    ASSIGNMENT: kernel,
    CANDIDATE: kernel,
    "canonicalize": kernel,
    "cse": kernel,
    "tritongpu-canonicalize-loops": kernel,
    "symbol-dce": kernel,
    _LOWERING: kernel,
    "llvm-forward-insertvalue": aggregate_function,
}
"""The passes under test, each with what makes its programs."""

TRITONS_FAULTS = ("triton-fails", "triton-wrong")

_CPU_SECONDS = 20
_TRIALS = 2
_ALLOWED_DOUBTS = ("only in the order of elements", "no trial tested it")
"""A pass may reorder a reshape that allows it, and may rewrite code that never runs."""
_VOLATILE = "isVolatile = true"

_compare = partial(check, max_steps=30_000)


class Fault(NamedTuple):
    pass_name: str
    kind: str
    detail: str


class _OutOfTime(BaseException):
    pass


@contextmanager
def _deadline() -> Iterator[None]:
    """Tells a pass that never ends; in CPU time, so a busy machine does not set it off."""

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def transform(module: ModuleOp, name: str, context: Context) -> None:
    if name != CANDIDATE:
        run_passes(module, name, context)
    elif candidates := LayoutSearch(module).neighbours({}):
        apply_choice(module, Random(len(candidates)).choice(candidates).choice)
        tritonx.verify(module)


class Judge:
    def __init__(self, reference: Reference | None = None) -> None:
        self.tally: Counter[str] = Counter()
        self._reference = reference
        self._context = tritonx.new_context()

    def faults(self, tape: Tape, passes: Sequence[str]) -> list[Fault]:
        found: list[Fault] = []
        for generate in dict.fromkeys(GENERATORS[name] for name in passes):
            text = generate(tape)
            before = tritonx.parse(text, context=self._context)
            sound = {tritonx.to_text(before)}
            for name in passes:
                if GENERATORS[name] is generate:
                    found += [Fault(name, *f) for f in self._faults(name, text, before, sound)]
        return found

    def _faults(
        self, name: str, text: str, before: ModuleOp, sound: set[str]
    ) -> Iterator[tuple[str, str]]:
        """`sound` holds the texts that are known to mean the same as `before`."""
        after = tritonx.parse(text, context=self._context)
        try:
            with _deadline():
                transform(after, name, self._context)
        except _OutOfTime:
            yield "endless", f"still runs after {_CPU_SECONDS} s"
            return
        except Exception as error:
            yield "invalid" if isinstance(error, tritonx.VerifyError) else "crash", repr(error)
            return
        output = tritonx.to_text(after)
        self.tally[f"runs of {name}"] += 1
        if name == _LOWERING:
            return
        changed = output not in sound
        keeps_order = name in (ASSIGNMENT, CANDIDATE)
        if changed and (difference := self._difference(before, after, keeps_order)):
            yield "meaning", difference
        else:
            sound.add(output)
        if name == LAYOUT_PASS and self._reference is not None:
            yield from self._against_triton(self._reference, text, before, output)
        if name in (ASSIGNMENT, CANDIDATE) and self._reference is not None and changed:
            yield from self._lowering_faults(self._reference, text, output)

    def _difference(
        self, before: ModuleOp, after: ModuleOp, keeps_order: bool = False
    ) -> str | None:
        result = _compare(before, after, trials=_TRIALS)
        if result.verdict is Verdict.UNKNOWN:
            result = _compare(before, after)
        self.tally[f"checks with the verdict '{result.verdict.value}'"] += 1
        if (found := result.difference) is not None:
            if found.faulty == "after" and not keeps_order:
                self.tally["races between warps that Triton's own rewrites bring in"] += 1
                return None
            return f"{found.subject} is {found.after.value} instead of {found.before.value}"
        if result.reason is None or any(words in result.reason for words in _ALLOWED_DOUBTS):
            return None
        return None if _compare(before, before).reason else result.reason

    def _lowering_faults(
        self, reference: Reference, text: str, output: str
    ) -> Iterator[tuple[str, str]]:
        try:
            reference.run(output, LOWER)
            self.tally["new layouts that Triton lowers"] += 1
        except TritonFailed as failure:
            try:
                reference.run(text, LOWER)
                yield "unlowerable", str(failure)
            except TritonFailed:
                yield "triton-fails", str(failure)

    def _against_triton(
        self, reference: Reference, text: str, before: ModuleOp, output: str
    ) -> Iterator[tuple[str, str]]:
        try:
            theirs = reference.run(text, LAYOUT_PASS)
        except TritonFailed as failure:
            yield "triton-fails", str(failure)
            return
        if theirs.strip() == output.strip():
            self.tally["layout results that are Triton's to the letter"] += 1
            return
        try:
            ours, tritons = (fingerprint(reference.run(each, "cse")) for each in (output, theirs))
        except TritonFailed as failure:
            yield "invalid", str(failure)
            return
        if ours == tritons:
            self.tally["layout results that are Triton's but for the order of pure ops"] += 1
        elif difference := self._difference(before, tritonx.parse(theirs)):
            yield "triton-wrong", difference
        elif theirs.count(_VOLATILE) > text.count(_VOLATILE):
            yield "triton-wrong", "it repeats a volatile load that no trial reaches"
        elif fingerprint(reference.run(_freezing_counters(text), "cse")) == tritons:
            yield "triton-wrong", "it freezes the counter of an scf.while without effects"
        else:
            left = [module.count("ttg.convert_layout") for module in (output, theirs)]
            yield "parity", "conversions left: {}, and {} by Triton".format(*left)


def _freezing_counters(text: str) -> str:
    """Our result if, like Triton, we took every `scf.while` to end."""
    with patch("tritonx.analysis.liveness.may_run_forever", lambda op: False):
        return tritonx.to_text(tritonx.run(tritonx.parse(text), LAYOUT_PASS))
