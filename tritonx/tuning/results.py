"""What tuning found for each kernel, as data, as a table and as a file."""

import json
import os
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from typing import Any, get_origin

from tritonx.ir.errors import Error, Position
from tritonx.reports.quoting import WIDTH, printable, table
from tritonx.tuning.variants import Variant

FilePath = str | os.PathLike[str]

_VERSION = 1


@dataclass(frozen=True)
class Result:
    """One kernel on one card with one version of Triton. Times are in microseconds."""

    kernel: str
    card: str
    triton: str
    ir: str
    """A digest of the kernel's final TTGIR without locations."""
    before: float | None = None
    after: float | None = None
    layouts_alone: float | None = None
    """The best time that was found without changing the warps or limiting the registers."""
    choice: dict[str, Any] = field(default_factory=dict)
    """What `tuned` applies. It is empty if the kernel is left as it is."""
    identical: bool = True
    """Whether the winner's outputs were the original's bit for bit."""
    notes: list[str] = field(default_factory=list)
    """What changed at which line, or why nothing did."""
    seconds: float | None = None
    """How long the search took, if there was one."""
    done: bool = True
    """False if tuning again will try the kernel again."""

    @property
    def speedup(self) -> float:
        return self.before / self.after if self.before and self.after else 1.0


def key_of(result: Result) -> tuple[str, ...]:
    return result.kernel, result.card, result.triton, result.ir


def read_results(path: FilePath) -> list[Result]:
    """The entries of a tuning file. Raises `tritonx.Error` if it is missing, damaged or newer."""
    name = os.fspath(path)
    try:
        content = json.loads(Path(path).read_bytes())
        version = content.get("version") if isinstance(content, dict) else None
        if type(version) is int and version > _VERSION:
            raise Error(f"{name} has version {version}, which needs a newer tritonx")
        if version != _VERSION or not isinstance(content.get("kernels"), list):
            raise TypeError(f'expected "version": {_VERSION} and a list of "kernels"')
        return [_checked(Result(**entry)) for entry in content["kernels"]]
    except OSError as error:
        raise Error(f"cannot read {name}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        place = Position(name, error.lineno, error.colno)
        raise Error(f"the tuning file is damaged: {error.msg}", place) from None
    except (TypeError, ValueError, RecursionError) as error:
        raise Error(f"{name} is damaged, or is not a tuning file: {error}") from None


def save_results(path: FilePath, results: Iterable[Result]) -> None:
    """Adds to the file, which other processes may be doing too. Raises `tritonx.Error`."""
    try:
        lock = import_module("filelock").FileLock
    except ImportError:
        raise Error('tuning needs filelock; in a checkout, run: pip install ".[tune]"') from None
    file = Path(path).resolve()
    if file.exists() and not file.is_file():
        raise Error(f"cannot write {os.fspath(path)}: it is not a plain file")
    try:
        with lock(f"{file}.lock"):
            old = read_results(path) if file.exists() else None
            entries = {key_of(each): each for each in old or ()}
            for result in results:
                if result.done or not entries.get(key_of(result), result).done:
                    entries[key_of(result)] = result
            if (new := [entries[key] for key in sorted(entries)]) != old:
                _replace(file, {"version": _VERSION, "kernels": [*map(_to_json, new)]})
    except OSError as error:
        raise Error(f"cannot write {os.fspath(path)}: {error.strerror}") from None


def format_results(results: Sequence[Result]) -> str:
    """A table for each card and version of Triton, with the largest gains first."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in sorted(results, key=lambda each: (-each.speedup, -(each.before or 0))):
        groups.setdefault((result.card, result.triton), []).append(result)
    return "\n".join(map(_table_of, groups.values())) or "No kernel has been tuned.\n"


def _table_of(results: list[Result]) -> str:
    rows: list[Sequence[str]] = [("before", "after", "speed-up", "kernel")]
    for each in results:
        times = ("-" if time is None else f"{time:.1f} us" for time in (each.before, each.after))
        rows.append((*times, f"{each.speedup:.2f}" if each.choice else "-", each.kernel))
    header, *lines = table(rows).splitlines()
    text = [printable(f"{results[0].card}, Triton {results[0].triton}"), header]
    for line, result in zip(lines, results):
        text.append(line)
        for note in map(printable, result.notes):
            text += textwrap.wrap(note, WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 6)
    summary = f"Faster: {sum(bool(each.choice) for each in results)} of {len(results)} kernels."
    if timed := [(each.before, each) for each in results if each.before]:
        whole = geometric_mean(each.speedup for _, each in timed)
        alone = geometric_mean(time / (each.layouts_alone or time) for time, each in timed)
        summary += f" Geometric mean: {whole:.3f}, and {alone:.3f} with layouts alone."
    return "\n".join((*text, summary, ""))


def _checked(result: Result) -> Result:
    for each in fields(result):
        value = getattr(result, each.name)
        if each.default is None:
            is_right = value is None or (type(value) in (int, float) and value >= 0)
        else:
            kind: Any = get_origin(each.type) or each.type
            is_right = isinstance(value, kind)
        if not is_right or (type(value) is list and not all(type(n) is str for n in value)):
            raise TypeError(f'"{each.name}" cannot be {json.dumps(value)[:40]}')
    Variant.from_json(result.choice)
    return result


def _to_json(result: Result) -> dict[str, Any]:
    defaults = Result("", "", "", "")
    return {name: value for name, value in vars(result).items() if value != vars(defaults)[name]}


def _replace(file: Path, content: object) -> None:
    draft = file.with_name(f".{file.name}.new")
    try:
        draft.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
