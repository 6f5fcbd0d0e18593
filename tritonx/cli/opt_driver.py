"""What `tritonx-opt` does with each section of its input."""

from __future__ import annotations

import gc
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

import tritonx
from tritonx.cli.exit_status import FAILURE, as_error, report
from tritonx.cli.files import STANDARD_STREAM, display_name, read_text, write_text
from tritonx.cli.opt_flags import Request, help_text, parse_flags
from tritonx.dialects.adoption import verify_adopted
from tritonx.dialects.context import new_context
from tritonx.ir.errors import Error, PassError, VerifyError, suggestion
from tritonx.ir.tracing import tracing
from tritonx.pipeline.pass_lists import name_of
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.reproducers import reproducer_pipeline, without_trailer
from tritonx.pipeline.running import verify_after
from tritonx.pipeline.source import Section, find_module, split_sections

if TYPE_CHECKING:
    from tritonx.host.triton.borrowed import TritonText

    _IR = ModuleOp | TritonText

_AFTER_ALL, _AFTER_CHANGE, _AFTER_FAILURE = (
    f"mlir-print-ir-after-{when}" for when in ("all", "change", "failure")
)
_BEFORE_ALL, _STATISTICS = "mlir-print-ir-before-all", "mlir-pass-statistics"
_PER_PASS = {_BEFORE_ALL, _AFTER_ALL, _AFTER_CHANGE, _AFTER_FAILURE, _STATISTICS, "mlir-timing"}


def run(arguments: Sequence[str]) -> int:
    request = parse_flags(arguments)
    if "help" in request.switches:
        print(help_text(request.finder))
    elif "version" in request.switches:
        print(f"tritonx-opt {tritonx.__version__}")
    else:
        return _Driver(request).run()
    return 0


class _Driver:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._switches = request.switches
        self._verifies = "verify-each" in request.switches
        self._finder = request.finder
        self._filename = display_name(request.input)
        self._context = new_context(
            allow_unregistered="allow-unregistered-dialect" in request.switches
        )
        self._seconds = defaultdict[str, float](float)
        self._statistics = defaultdict[str, Counter[str]](Counter)
        self._failed = False

    def run(self) -> int:
        text, output = read_text(self._request.input), self._request.output
        sections = (
            split_sections(text, self._filename)
            if "split-input-file" in self._switches
            else [Section(text)]
        )
        held_back: list[str] = []
        for index, section in enumerate(sections):
            if index:
                gc.collect(0)  # The collector is paused, so the last section is all still young.
            heading = section.banner or ("// -----" if index else None)
            result = (f"{heading}\n" if heading else "") + self._result_of(section)
            if output == STANDARD_STREAM:
                write_text(output, result)
                sys.stdout.flush()
            else:
                held_back.append(result)
        if _STATISTICS in self._switches:
            self._report_statistics()
        if "mlir-timing" in self._switches:
            self._report_times()
        if self._failed:
            return FAILURE
        write_text(output, "".join(held_back))
        return 0

    def _result_of(self, section: Section) -> str:
        """The section after the passes; nothing if it has an error."""
        result, error = "", None
        try:
            result = self._transform(section)
        except (Exception, SystemExit) as failure:  # A plugin may call `sys.exit(0)`.
            error = as_error(failure, self._filename)
        errors: list[Error] = [] if error is None else [error]
        if "verify-diagnostics" in self._switches:
            from tritonx.cli.expectations import surprises  # Only tests pay for loading it.

            only_expected = "verify-diagnostics=only-expected" in self._switches
            errors = surprises(section, self._filename, error, only_expected)
        for error in errors:
            report(error)
            self._failed = True
        return result

    def _transform(self, section: Section) -> str:
        passes = self._passes_for(section)
        ir = self._first_ir(section, passes)
        for index, module_pass in enumerate(passes):
            if self._finder.as_borrowed(module_pass) is None:
                ir = self._parsed(ir)
            try:
                ir = self._run_watched(module_pass, ir)
            except Exception as failure:
                name = name_of(module_pass)
                if not self._switches.isdisjoint((_AFTER_FAILURE, _AFTER_ALL, _AFTER_CHANGE)):
                    self._dump(f"After {name} Failed ({name})", ir, is_verified=False)
                if index and not (self._verifies or isinstance(failure, Error) or _is_valid(ir)):
                    message = f"{name} failed on invalid IR; leave out -verify-each=0 to see why"
                    raise PassError(message) from None
                raise
        with self._timed("print"):
            return self._printed(ir, self._verifies)

    def _run_watched(self, module_pass: ModulePass, ir: _IR) -> _IR:
        """Runs one pass, with the dumps and counts that the flags ask for."""
        name, switches = name_of(module_pass), self._switches
        if _BEFORE_ALL in switches:
            self._dump(f"Before {name}", ir, self._verifies)
        before = _AFTER_CHANGE in switches and self._printed(self._parsed(ir), self._verifies)
        if _STATISTICS in switches:
            self._statistics[name].subtract(op.name for op in self._parsed(ir).walk())
        with self._traced(name, ir), self._timed(name):
            if (borrowed := self._finder.as_borrowed(module_pass)) is not None:
                ir = borrowed.run_on(ir, self._filename)
            else:
                module_pass.apply(self._context, self._marked(self._parsed(ir)))
        if _STATISTICS in switches:
            self._statistics[name].update(op.name for op in self._parsed(ir).walk())
        if self._verifies and isinstance(ir, ModuleOp):
            with self._timed("verify after passes"):
                verify_after(module_pass, ir)
        if _AFTER_CHANGE in switches:
            if before != self._printed(self._parsed(ir), self._verifies):
                self._dump(f"After {name}", ir, self._verifies)
        elif _AFTER_ALL in switches and _AFTER_FAILURE not in switches:
            self._dump(f"After {name}", ir, self._verifies)
        return ir

    @contextmanager
    def _traced(self, name: str, ir: _IR) -> Iterator[None]:
        is_shown = name in self._request.traced
        if not (is_shown or _STATISTICS in self._switches):
            yield
            return
        with tracing(self._parsed(ir), report if is_shown else lambda line: None) as decisions:
            yield
        self._statistics[name].update({f"({kind})": n for kind, n in decisions.items()})
        if is_shown and not decisions:
            report(f"note: {name} traced no decision")

    def _passes_for(self, section: Section) -> list[ModulePass]:
        passes = self._request.passes
        if "run-reproducer" in self._switches:
            text = find_module(section.text, self._filename, section.first_line)
            pipeline, position = reproducer_pipeline(text, self._filename, section.first_line)
            try:
                passes = self._finder.parse(pipeline) + passes
            except PassError as error:
                raise PassError(error.message, position) from None
        names = [*dict.fromkeys(map(name_of, passes))]
        for name in self._request.traced:
            if name not in names:
                raise PassError(f"-debug-only: no pass '{name}' runs{suggestion(name, names)}")
        watches_each_pass = self._request.traced or not self._switches.isdisjoint(_PER_PASS)
        return passes if watches_each_pass else self._finder.joined(passes)

    def _first_ir(self, section: Section, passes: list[ModulePass]) -> _IR:
        """Unless it needs respelling, Triton gets the text as it is, even if we cannot parse it."""
        if passes and self._finder.as_borrowed(passes[0]):
            from tritonx.host.triton.borrowed import TritonText

            text = without_trailer(find_module(section.text, self._filename, section.first_line))
            padded = "\n" * (section.first_line - 1) + text
            return TritonText(padded, text, self._filename).respelled(self._context)
        with self._timed("parse and verify"):
            return parse_module(
                section.text, self._filename, self._context, first_line=section.first_line
            )

    def _parsed(self, ir: _IR) -> ModuleOp:
        return ir if isinstance(ir, ModuleOp) else ir.parse(self._context)

    def _marked(self, module: ModuleOp) -> ModuleOp:
        if not self._finder.borrowed:
            return module
        from tritonx.host.triton.installed import mark_for_triton

        return mark_for_triton(module)

    def _printed(self, ir: _IR, is_verified: bool) -> str:
        """As in MLIR, invalid IR comes in generic form, since an op's syntax may hide the fault."""
        generic = "mlir-print-op-generic" in self._switches or not (is_verified or _is_valid(ir))
        locations = "mlir-print-debuginfo" in self._switches
        aliases = "mlir-print-local-scope" not in self._switches
        if not isinstance(ir, ModuleOp) and aliases and not generic:
            return ir.located if locations else ir.plain
        module = self._parsed(ir)
        if self._finder.borrowed:
            from tritonx.dialects.versions import OLDER_MARK

            module.attributes.pop(OLDER_MARK, None)
        return print_module(module, generic=generic, locations=locations, aliases=aliases)

    def _dump(self, title: str, ir: _IR, is_verified: bool) -> None:
        report(f"// -----// IR Dump {title} //----- //")
        report(self._printed(ir, is_verified))

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self._seconds[step] += perf_counter() - start

    def _report_times(self) -> None:
        total = sum(self._seconds.values())
        report("Execution time report")
        for step, seconds in (*self._seconds.items(), ("total", total)):
            report(f"{seconds:10.4f} s {seconds / (total or 1):7.1%}  {step}")

    def _report_statistics(self) -> None:
        report("Pass statistics report: decisions by kind, and the change in the count of each op")
        for name, counts in self._statistics.items():
            report(name)
            for what, count in sorted(counts.items()):
                if count:
                    is_decision = what.startswith("(")
                    report(f"  (S) {count:{'6' if is_decision else '+6'}} {what.strip('()')}")


def _is_valid(ir: _IR) -> bool:
    try:
        if isinstance(ir, ModuleOp):
            verify_adopted(ir)
    except VerifyError:
        return False
    return True
