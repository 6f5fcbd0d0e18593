"""Finds passes that are not tritonx's: in a user's file or module, and in xDSL's universes."""

import functools
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tritonx.ir.errors import PassError, Position

_MARK = "__tritonx_plugin__"


@functools.cache
def universe_passes() -> dict[str, Callable[[], type[ModulePass]]]:
    """xDSL's own passes and those of its plugins. Loading their tables takes some time."""
    found = importlib.import_module("xdsl.universe").Universe.get_multiverse().all_passes
    # Under this name users mean Triton's pass, and xDSL's would leave a kernel's loops as they are.
    return {name: load for name, load in found.items() if name != "convert-scf-to-cf"}


def load_plugin(name: str) -> dict[str, type[ModulePass]]:
    """The passes that a Python file or module defines or imports from its own code, by name."""
    is_file = name.endswith(".py") or "/" in name
    if is_file and not Path(name).is_file():
        raise PassError(f"cannot load the plugin {name}: there is no such file")
    try:
        module = _import_file(Path(name)) if is_file else _import_module(name)
    except (Exception, SystemExit) as failure:
        cause = failure.msg if isinstance(failure, SyntaxError) else failure
        message = f"cannot load the plugin {name}: {type(failure).__name__}: {cause}"
        raise PassError(message, place_in_plugin(failure)) from None
    classes = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, ModulePass)
        if isinstance(getattr(value, "name", None), str)
        if value.__module__.partition(".")[0] not in ("xdsl", "tritonx")
    ]
    if not classes:
        raise PassError(f"the plugin {name} has no subclass of ModulePass with a `name`")
    for each in classes:
        setattr(sys.modules[each.__module__], _MARK, True)
    return {each.name: each for each in classes}


def place_in_plugin(failure: BaseException) -> Position | None:
    """The innermost line of a plugin that an exception came through."""
    if isinstance(failure, SyntaxError) and failure.filename and failure.lineno:
        return Position(failure.filename, failure.lineno, failure.offset or 1)
    frames = reversed([*traceback.walk_tb(failure.__traceback__)])
    places = (Position(f.f_code.co_filename, line, 1) for f, line in frames if _MARK in f.f_globals)
    return next(places, None)


def op_in_plugin(failure: BaseException) -> Operation | None:
    """The op that a plugin's pattern was given or, failing that, that it had in a variable `op`."""
    frames = [f for f, _ in traceback.walk_tb(failure.__traceback__) if _MARK in f.f_globals]
    candidates = [
        value
        for frame in frames
        for name, value in frame.f_locals.items()
        if isinstance(value, Operation) and not isinstance(value, ModuleOp)
        if name == "op" or name in frame.f_code.co_varnames[: frame.f_code.co_argcount]
    ]
    return next(iter(candidates), None)


def _import_file(path: Path) -> ModuleType:
    sys.path.append(str(path.resolve().parent))  # It may import the files beside it.
    name = f"tritonx_plugin_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("expected a .py file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    setattr(module, _MARK, True)
    spec.loader.exec_module(module)
    return module


def _import_module(name: str) -> ModuleType:
    sys.path.append("")  # As `python -m` does, and a console script does not.
    return importlib.import_module(name)
