"""What `tritonx-opt` does with each section of its input."""

import gc
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

import tritonx
from tritonx.cli.exit_status import FAILURE, as_error, report
from tritonx.cli.files import STANDARD_STREAM, display_name, read_text, write_text
from tritonx.cli.opt_flags import Request, help_text, parse_flags
from tritonx.ir.errors import Error
from tritonx.pipeline.parsing import name_of
from tritonx.pipeline.running import verify_after
from tritonx.syntax.context import new_context
from tritonx.syntax.parser import parse_module
from tritonx.syntax.printer import print_module
from tritonx.syntax.source import Section, split_sections


def run(arguments: Sequence[str]) -> int:
    request = parse_flags(arguments)
    if "help" in request.switches:
        print(help_text())
    elif "version" in request.switches:
        print(f"tritonx-opt {tritonx.__version__}")
    else:
        return _Driver(request).run()
    return 0


class _Driver:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._switches = request.switches
        self._filename = display_name(request.input)
        self._context = new_context(
            allow_unregistered="allow-unregistered-dialect" in request.switches
        )
        self._seconds = defaultdict[str, float](float)
        self._failed = False

    def run(self) -> int:
        text, output = read_text(self._request.input), self._request.output
        sections = split_sections(text) if "split-input-file" in self._switches else [Section(text)]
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
        except Exception as failure:
            error = as_error(failure, self._filename)
        errors: list[Error] = [] if error is None else [error]
        if "verify-diagnostics" in self._switches:
            from tritonx.cli.expectations import surprises  # Only tests pay for loading it.

            errors = surprises(section, self._filename, error)
        for error in errors:
            report(error)
            self._failed = True
        return result

    def _transform(self, section: Section) -> str:
        with self._timed("parse and verify"):
            module = parse_module(
                section.text, self._filename, self._context, first_line=section.first_line
            )
        for module_pass in self._request.passes:
            self._dump("Before", module_pass, module)
            with self._timed(name_of(module_pass)):
                module_pass.apply(self._context, module)
            self._dump("After", module_pass, module)
            with self._timed("verify after passes"):
                verify_after(module_pass, module)
        with self._timed("print"):
            return self._printed(module)

    def _printed(self, module: ModuleOp) -> str:
        return print_module(
            module,
            generic="mlir-print-op-generic" in self._switches,
            locations="mlir-print-debuginfo" in self._switches,
        )

    def _dump(self, when: str, module_pass: ModulePass, module: ModuleOp) -> None:
        if f"mlir-print-ir-{when.lower()}-all" in self._switches:
            report(f"// -----// IR Dump {when} {name_of(module_pass)} //----- //")
            report(self._printed(module))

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
