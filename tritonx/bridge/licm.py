"""Lets xDSL's `licm` hoist from a kernel's loops.

That pass is generic but for matching xDSL's own `scf.ForOp`. If our loop claimed to be one, xDSL's
lowerings, which a host runs on its own code, would take kernels apart as well. So only this one
pattern is extended.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

_LICM = "xdsl.transforms.loop_invariant_code_motion"


def extend_licm(loop_class: type[Operation]) -> None:
    """Takes effect once the host imports the pass, which is too slow to import for everyone."""
    if _LICM in sys.modules:
        _extend(sys.modules[_LICM], loop_class)
    else:
        sys.meta_path.insert(0, _AfterImport(loop_class))


class _AfterImport:
    def __init__(self, loop_class: type[Operation]) -> None:
        self._loop_class = loop_class

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == _LICM else None
        if spec is not None:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda licm: execute(licm) or _extend(licm, self._loop_class)
        return spec


def _extend(licm: Any, loop_class: type[Operation]) -> None:
    on_own_loops = licm.LoopInvariantCodeMotion.match_and_rewrite

    def match_and_rewrite(self: object, op: Operation, rewriter: PatternRewriter) -> None:
        if isinstance(op, loop_class):
            licm.move_loop_invariant_code(op)
        else:
            on_own_loops(self, op, rewriter)

    licm.LoopInvariantCodeMotion.match_and_rewrite = match_and_rewrite
