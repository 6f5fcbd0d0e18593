"""The tuning file: JSON with a `version`, and an entry for each kernel under `kernels`.

An entry has the fields of a `Result` that differ from their defaults. Its `choice` is a list such
as `[{"kind": "warps", "value": 8}]`. Keys and kinds that are not known are kept.
"""

import json
import os
import shutil
from collections.abc import Collection, Generator, Iterable
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_origin

from tritonx.ir.errors import Error, Position
from tritonx.tuning.kinds import KINDS, Layouts, Registers, WarpsOfTtgir
from tritonx.tuning.results import Result, key_of

FilePath = str | os.PathLike[str]

_VERSION = 2
_LARGEST = 1e15  # No true time or count comes near it.
_FIELDS: dict[str, Any] = {each.name: each for each in fields(Result)}
# Version 1 had a record in place of the list, and changed the warps of the finished TTGIR.
_KINDS_OF_VERSION_1 = {
    "warps": WarpsOfTtgir.name,
    "layouts": Layouts.name,
    "registers": Registers.name,
}


def read_results(path: FilePath) -> list[Result]:
    """The entries of a tuning file. Raises `tritonx.Error` if it is missing, damaged or newer."""
    return _read(path)[1]


def save_results(
    path: FilePath, results: Iterable[Result], outdated: Collection[Result] = ()
) -> None:
    """Adds to the file, which other processes may be doing too. Raises `tritonx.Error`.

    Unless an entry is one of the `outdated`, it may be another's work. So it is not replaced by a
    result that lacks what it has: a winner, or a finished search.
    """
    with locked(path) as file:
        content, old = _read(path) if file.exists() else (dict[str, Any](version=_VERSION), [])
        entries = {key_of(n): (n, raw) for n, raw in zip(old, content.get("kernels", ()))}
        has_changed = not file.exists()
        for result in results:
            saved, raw = entries.get(key_of(result), (None, {}))
            is_worse = saved and _worth(result) < _worth(saved)
            if result != saved and (not is_worse or saved in outdated):
                unknown = {name: value for name, value in raw.items() if name not in _FIELDS}
                if saved and result.choice and result.choice == saved.choice:
                    unknown["choice"] = raw["choice"]  # A decision may have further keys.
                entries[key_of(result)] = result, _to_json(result) | unknown
                has_changed = True
        if has_changed:
            content["kernels"] = [entries[key][1] for key in sorted(entries)]
            replace_file(path, (json.dumps(content, indent=1) + "\n").encode())


def _worth(result: Result) -> tuple[bool, bool]:
    return bool(result.choice), result.done


@contextmanager
def locked(path: FilePath) -> Generator[Path]:
    """Keeps other writers of the file waiting. Raises `tritonx.Error`."""
    from filelock import FileLock  # Reading a file must work without it.

    file = require_writable(path)
    try:
        with FileLock(f"{file}.lock"):
            yield file
    except OSError as error:
        raise Error(f"cannot write {os.fspath(path)}: {error.strerror}") from None


def require_writable(path: FilePath) -> Path:
    """The file behind any links. Raises `tritonx.Error`."""
    file = Path(os.path.realpath(path))
    if os.path.lexists(file) and not os.path.isfile(file):
        problem = "it is not a plain file"
    elif os.path.isfile(file) and not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK)):
        problem = "it is read-only"
    elif not os.access(file.parent, os.W_OK | os.X_OK):
        problem = "its folder is missing or read-only"
    else:
        return file
    raise Error(f"cannot write {os.fspath(path)}: {problem}")


def replace_file(path: FilePath, content: bytes) -> None:
    """A reader sees the old content or the new, never a part. Raises `tritonx.Error`."""
    file = require_writable(path)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        raise Error(f"cannot write {os.fspath(path)}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def _read(path: FilePath) -> tuple[dict[str, Any], list[Result]]:
    """The content in today's version, and the result for each of its entries."""
    name = os.fspath(path)
    try:
        content = json.loads(Path(path).read_bytes())
        version = content.get("version") if isinstance(content, dict) else None
        if type(version) is int and version > _VERSION:
            raise Error(f"{name} has version {version}, which needs a newer tritonx")
        if version not in (1, _VERSION) or not isinstance(content.get("kernels"), list):
            raise TypeError(f'expected "version": {_VERSION} and a list of "kernels"')
        if not all(isinstance(each, dict) for each in content["kernels"]):
            raise TypeError('expected an object for each of the "kernels"')
        if version == 1:
            content |= {"version": _VERSION, "kernels": [*map(_migrated, content["kernels"])]}
        return content, [*map(_from_json, content["kernels"])]
    except OSError as error:
        raise Error(f"cannot read {name}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        place = Position(name, error.lineno, error.colno)
        raise Error(f"the tuning file is damaged: {error.msg}", place) from None
    except (TypeError, ValueError, RecursionError) as error:
        raise Error(f"{name} is damaged, or is not a tuning file: {error}") from None


def _migrated(entry: dict[str, Any]) -> dict[str, Any]:
    old = entry.get("choice", {})
    if not isinstance(old, dict) or old.keys() - _KINDS_OF_VERSION_1.keys():
        raise TypeError(f'"choice" cannot be {json.dumps(old)[:40]}')
    choice = [{"kind": new, "value": old[n]} for n, new in _KINDS_OF_VERSION_1.items() if n in old]
    return entry | {"choice": choice} if "choice" in entry else entry


def _from_json(entry: dict[str, Any]) -> Result:
    known = {name: value for name, value in entry.items() if name in _FIELDS}
    decisions = known.pop("choice", [])
    if not isinstance(decisions, list) or not all(map(_is_decision, decisions)):
        raise TypeError(f'"choice" cannot be {json.dumps(decisions)[:80]}')
    for name, value in known.items():
        if not _is_valid(name, value):
            raise TypeError(f'"{name}" cannot be {json.dumps(value)[:40]}')
    if missing := [name for name in [*_FIELDS][:4] if name not in known]:
        raise TypeError(f'an entry has no "{missing[0]}"')
    return Result(**known, choice={each["kind"]: each["value"] for each in decisions})


def _is_decision(item: Any) -> bool:
    if not isinstance(item, dict) or type(item.get("kind")) is not str or item.get("value") is None:
        return False
    return item["kind"] not in KINDS or KINDS[item["kind"]].is_valid(item["value"])


def _is_valid(name: str, value: Any) -> bool:
    if _FIELDS[name].default is None:
        return value is None or (type(value) in (int, float) and 0 <= value < _LARGEST)
    if type(value) is not (get_origin(_FIELDS[name].type) or _FIELDS[name].type):
        return False
    if type(value) not in (list, dict):
        least = _FIELDS[name].default  # Each count starts from its default.
        return type(value) is not int or least <= value < _LARGEST
    item = get_args(_FIELDS[name].type)[-1]
    items = value.values() if type(value) is dict else value
    return all(type(each) is (get_origin(item) or item) for each in items)


def _to_json(result: Result) -> dict[str, Any]:
    defaults = vars(Result("", "", "", ""))
    entry = {name: value for name, value in vars(result).items() if value != defaults[name]}
    if result.choice:
        entry["choice"] = [{"kind": kind, "value": value} for kind, value in result.choice.items()]
    return entry
