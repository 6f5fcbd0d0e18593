"""Reads and writes the files that a command names; `-` is a standard stream."""

import errno
import os
import re
import signal
import stat
import sys
from collections.abc import Generator, Iterable
from contextlib import contextmanager, suppress
from threading import current_thread, main_thread

from tritonx.ir.errors import Error
from tritonx.pipeline.source import decode

STANDARD_STREAM = "-"


def display_name(path: str | os.PathLike[str]) -> str:
    """What diagnostics and locations call the file."""
    return "<stdin>" if path == STANDARD_STREAM else os.fspath(path)


def read_text(path: str | os.PathLike[str]) -> str:
    try:
        if path == STANDARD_STREAM:
            return decode(sys.stdin.buffer.read())
        with open(path, "rb") as file:
            return decode(file.read())
    except OSError as failure:
        raise Error(f"cannot read {display_name(path)}: {failure.strerror}") from None


def write_text(
    path: str | os.PathLike[str], text: str, *, inputs: Iterable[str | os.PathLike[str]] = ()
) -> None:
    """A file is replaced whole or not at all, and never if it is one of a report's `inputs`."""
    if path == STANDARD_STREAM:
        sys.stdout.write(text)
        return
    refuse_inputs(path, inputs)
    data = text.encode(errors="surrogateescape")
    try:
        if (descriptor := _descriptor(path)) is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif os.path.isfile(path) or (
            not os.path.exists(path) and os.path.basename(path).strip(".")
        ):
            _replace(os.path.realpath(path), data)
        else:
            with open(path, "wb") as device:
                device.write(data)
    except BrokenPipeError:
        raise
    except OSError as failure:
        raise Error(f"cannot write {os.fspath(path)}: {failure.strerror}") from None


def refuse_inputs(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Raises if the output is an input under any name. A slow command asks before it starts."""
    if path == STANDARD_STREAM or not os.path.isfile(path):
        return
    for each in inputs:
        with suppress(OSError):
            found = os.stat(0 if each == STANDARD_STREAM else each)
            if os.path.samestat(found, os.stat(path)):
                raise Error(f"cannot write {os.fspath(path)}: that would replace the input")


def _descriptor(path: str | os.PathLike[str]) -> int | None:
    """The open file that a name such as /dev/stdout stands for. Opening it again would empty it."""
    folder, name = os.path.split(path)
    place = os.path.join(os.path.realpath(folder), name)
    if found := re.fullmatch(rf"/(?:dev|proc/{os.getpid()})/fd/(\d+)", place):
        return int(found[1])
    if os.path.islink(place) and os.path.exists(place):
        return _descriptor(os.path.join(os.path.dirname(place), os.readlink(place)))
    return None


def _replace(path: str, data: bytes) -> None:
    old = os.stat(path) if os.path.lexists(path) else None
    # The mode is looked at too, because the superuser may write anything.
    if old is not None and not (os.access(path, os.W_OK) and old.st_mode & 0o222):
        raise OSError(errno.EACCES, "the file is read-only")
    draft = os.path.join(os.path.dirname(path), f".tritonx-{os.urandom(6).hex()}")
    with _signals_held():
        try:
            with open(draft, "xb") as file:
                if old is not None:
                    _copy_owner_and_mode(old, draft)
                file.write(data)
            os.replace(draft, path)
        except PermissionError:
            if old is None:
                raise
            # We may write the file, but may not add to its folder or give the draft to its owner.
            with open(path, "wb") as file:
                file.write(data)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)


def _copy_owner_and_mode(old: os.stat_result, draft: str) -> None:
    if hasattr(os, "chown"):
        os.chown(draft, old.st_uid, old.st_gid)
    os.chmod(draft, stat.S_IMODE(old.st_mode))


@contextmanager
def _signals_held() -> Generator[None]:
    """A request to end takes effect only after the draft is renamed or removed."""
    received: list[int] = []
    names = ("SIGTERM", "SIGHUP") if current_thread() is main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    handlers = [signal.signal(each, lambda number, _: received.append(number)) for each in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers):
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
