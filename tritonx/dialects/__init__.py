"""Triton's dialects, and the parts of MLIR's that Triton uses. Each loads when first needed."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.ir import Dialect

TRITON_DIALECTS = (
    "tt",
    "ttg",
    "ttng",
    "ttig",
    "amdg",
    "nvg",
    "gluon",
    "nvws",
    "proton",
    "proton_gpu",
    "tti",
)
"""The dialects that xDSL does not have."""

MLIR_DIALECTS = (
    "arith",
    "math",
    "scf",
    "cf",
    "ub",
    "gpu",
    "llvm",
    "nvvm",
    "rocdl",
    "amdgpu",
    "nvgpu",
)
"""The dialects whose names xDSL uses too, or may come to."""


def _load(name: str) -> Dialect:
    return import_module(f"{__name__}.{name}").DIALECT


def dialect_factories() -> dict[str, Callable[[], Dialect]]:
    return {name: partial(_load, name) for name in (*TRITON_DIALECTS, *MLIR_DIALECTS)}
