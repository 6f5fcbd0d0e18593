"""Reads and writes the files that a command names; `-` is a standard stream."""

import os
import sys

from tritonx.ir.errors import Error
from tritonx.syntax.source import decode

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


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """A file is replaced whole or not at all."""
    if path == STANDARD_STREAM:
        sys.stdout.write(text)
        return
    data = text.encode(errors="surrogateescape")
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except BrokenPipeError:
        raise
    except OSError as failure:
        raise Error(f"cannot write {os.fspath(path)}: {failure.strerror}") from None


def _replace(path: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(path), f".tritonx-{os.urandom(6).hex()}")
    with open(draft, "xb") as file:
        try:
            file.write(data)
            file.close()
            if os.path.exists(path):
                os.chmod(draft, os.stat(path).st_mode)
            os.replace(draft, path)
        except BaseException:
            os.unlink(draft)
            raise
