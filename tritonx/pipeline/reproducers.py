"""The trailer of an MLIR crash reproducer, which names the passes that were running."""

import re

from tritonx.ir.errors import PassError, Position
from tritonx.ir.text.literals import quoted

_TRAILER = re.compile(r"^[ \t]*\{-#\s*external_resources\b.*?#-\}", re.MULTILINE | re.DOTALL)
_PIPELINE = re.compile(r'\bmlir_reproducer\b.*?\bpipeline:\s*"((?:[^"\\]|\\.)*)"', re.DOTALL)
_DOUBLE_ANCHOR = re.compile(r"builtin\.module\((any\(.*\))\)")
"""Triton 3.6 writes this for passes that ran on the module itself."""
_ESCAPE = re.compile(r"\\([0-9A-Fa-f]{2})|\\(.)")


def reproducer_pipeline(text: str, filename: str, first_line: int) -> tuple[str, Position]:
    """The pipeline in the text's trailer, and where it stands. Raises `PassError`."""
    trailer = _TRAILER.search(text)
    found = trailer and _PIPELINE.search(text, *trailer.span())
    if not found:
        last = Position(filename, first_line + text.rstrip().count("\n"), 1)
        raise PassError("expected a reproducer, which ends in {-# ... pipeline: ... #-}", last)
    start = found.start(1)
    line, column = first_line + text.count("\n", 0, start), start - text.rfind("\n", 0, start)
    pipeline = _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), found[1])
    if doubled := _DOUBLE_ANCHOR.fullmatch(pipeline):
        pipeline = doubled[1]
    return pipeline, Position(filename, line, column)


def without_trailer(text: str) -> str:
    return _TRAILER.sub(lambda trailer: "\n" * trailer[0].count("\n"), text)


def reproducer_trailer(pipeline: str) -> str:
    """The trailer that makes a module a reproducer for these passes."""
    entries = f"pipeline: {quoted(f'builtin.module({pipeline})')}, verify_each: true"
    return f"{{-#\n  external_resources: {{mlir_reproducer: {{{entries}}}}}\n#-}}\n"
