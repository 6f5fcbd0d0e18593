"""Small modules for the interpreter's tests."""

from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import ModuleOp

import tritonx
from tritonx.interpreter import run_kernel

EXAMPLES = Path(__file__).parents[2] / "examples" / "kernels"


def example(name: str) -> ModuleOp:
    return tritonx.parse((EXAMPLES / f"{name}.ttgir").read_text(), f"{name}.ttgir")


def function_text(arguments: str, body: str, result: str | None = None) -> str:
    """A function that returns `%r` if it has a result type. Its body starts on line 2."""
    arrow, returned = ("", "") if result is None else (f" -> {result}", f" %r : {result}")
    return f"tt.func @f({arguments}){arrow} {{\n{body.strip()}\ntt.return{returned}\n}}\n"


def function(arguments: str, body: str, result: str | None = None) -> ModuleOp:
    return tritonx.parse(function_text(arguments, body, result), "f.mlir")


def evaluate(arguments: str, body: str, result: str, *values: Any) -> Any:
    return run_kernel(function(arguments, body, result), 1, *values)[0]
