"""Late access to the bridge to xDSL's own parser and printer.

The bridge needs the dialects, which need this package; and most runs never use it.
"""

from importlib import import_module
from typing import Any


def bridge() -> Any:
    return import_module("tritonx.syntax.bridge")
