"""A progress bar on standard error, if that is a terminal."""

import sys

_WIDTH = 20


def show_progress(share: float, words: str) -> None:
    _overwrite_line(f"[{'#' * round(_WIDTH * share):{_WIDTH}}] {words}")


def clear_progress() -> None:
    _overwrite_line("")


def _overwrite_line(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)
