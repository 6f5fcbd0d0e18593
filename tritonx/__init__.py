"""Triton's GPU compiler IR and its layout passes, in pure Python on xDSL.

    module = tritonx.parse(text)
    tritonx.run(module, "tritongpu-remove-layout-conversions,cse")
    print(tritonx.to_text(module))

Each name loads when first used, because every run of `xdsl-opt` imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "Error",
    "ParseError",
    "PassError",
    "Position",
    "VerifyError",
    "check",
    "compile",
    "estimate",
    "explain",
    "inside_triton",
    "new_context",
    "optimized",
    "parse",
    "run",
    "to_text",
    "tune",
    "tuned",
    "verify",
]

if TYPE_CHECKING:
    from tritonx.analysis.cost import estimate
    from tritonx.api import new_context, parse, run, to_text, verify
    from tritonx.host.compiler import compile
    from tritonx.host.hook.inside import inside_triton, optimized
    from tritonx.interpreter import check
    from tritonx.ir.errors import Error, ParseError, PassError, Position, VerifyError
    from tritonx.reports.explain import explain
    from tritonx.tuning import tune, tuned
else:
    _HOMES = {
        "compile": "host.compiler",
        "estimate": "analysis.cost",
        "explain": "reports.explain",
        **dict.fromkeys(("inside_triton", "optimized"), "host.hook.inside"),
        **dict.fromkeys(("tune", "tuned"), "tuning"),
        **dict.fromkeys(("check", "new_context", "parse", "run", "to_text", "verify"), "api"),
        **dict.fromkeys(
            ("Error", "ParseError", "PassError", "Position", "VerifyError"), "ir.errors"
        ),
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
