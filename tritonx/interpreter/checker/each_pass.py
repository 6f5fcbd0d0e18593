"""Checks a pipeline pass by pass, to find the first that changes a kernel's meaning."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tritonx.dialects.context import new_context
from tritonx.interpreter.checker.comparison import Incomparable
from tritonx.interpreter.checker.results import CheckResult, Verdict
from tritonx.ir.errors import Error
from tritonx.pipeline.logs import Compile
from tritonx.pipeline.pass_lists import name_of
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.running import run_passes

Compare = Callable[[ModuleOp, ModuleOp], CheckResult]


class Stage(NamedTuple):
    made_by: str
    """The name of a pass. That of the first stage plays no part."""
    module: ModuleOp | Error


class Step(NamedTuple):
    passes: Sequence[str]
    """Several, if the modules between them could not be run."""
    result: CheckResult | None
    """None if the module came out as it went in."""
    before: ModuleOp | None


def stages_in_log(compile: Compile, filename: str) -> Iterator[Stage]:
    for dump in compile.dumps:
        try:
            module = parse_module(dump.text, filename, first_line=dump.first_line)
        except Error as error:
            module = error
        yield Stage(dump.after or "an unnamed pass", module)
    if compile.stopped_in is not None:
        yield Stage(compile.stopped_in, Error("the compile failed in this pass, or the log ends"))


def stages_of(module: ModuleOp, passes: Iterable[ModulePass]) -> Iterator[Stage]:
    yield Stage("", module)
    for module_pass in passes:
        module = module.clone()
        run_passes(module, module_pass, new_context())
        yield Stage(name_of(module_pass), module)


def check_stages(stages: Iterable[Stage], compare: Compare, seed: int) -> Iterator[Step]:
    """Compares each module with the last one that could be run."""
    base, base_text = None, None
    passes: list[str] = []
    result: CheckResult | None = None

    def cannot_tell(error: Error) -> CheckResult:
        return CheckResult(Verdict.UNKNOWN, seed, reason=error.message, position=error.position)

    for index, (made_by, module) in enumerate(stages):
        passes += [made_by] if index else []
        if isinstance(module, Error):
            result = cannot_tell(module)
            continue
        text = print_module(module)
        if text == base_text:
            result = None
        elif base is not None:
            try:
                result = compare(base, module)
            except Incomparable as error:
                result = cannot_tell(error)
            else:
                if result.reason and compare(module, module).reason:
                    continue
        if passes:
            yield Step(passes, result, base)
        # The first module is run even if no pass changes it, since it may have a race.
        base, base_text, passes = module, text if index else None, []
    if passes:
        yield Step(passes, result, base)
