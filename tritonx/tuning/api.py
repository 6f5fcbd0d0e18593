"""`tune`, which records a block and then searches its kernels, and each half by itself."""

import warnings
from collections.abc import Callable, Generator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from tritonx.host.hook.blocks import Rewrite
from tritonx.host.hook.inside import rewriting
from tritonx.host.hook.launches import watching_launches
from tritonx.ir.errors import Error
from tritonx.tuning.card import Card, current_card
from tritonx.tuning.files import FilePath, require_writable
from tritonx.tuning.recorder import Recorder
from tritonx.tuning.recording import (
    Recording,
    kernels_saved_in,
    read_recording,
    save_recording,
)
from tritonx.tuning.results import Result

NO_LAUNCH = "tritonx.tune: no Triton kernel was launched in the block; CUDA graphs hide theirs"


@contextmanager
def tune(
    path: FilePath,
    *,
    exact: bool = False,
    fast_math: bool = False,
    layouts_only: bool = False,
    budget: float = 600,
    kernel_budget: float = 20,
    workers: int | None = None,
    export: FilePath | None = None,
    quiet: bool = False,
) -> Generator[list[Result]]:
    """Searches a faster build of each kernel that the block launches, and adds them to `path`.

    The block itself gets Triton's own kernels, and is only recorded. The search runs when it ends,
    in other processes. The block is given a list, which then gets a `Result` for each kernel.

    - `exact`: a winner's outputs must be the original's bit for bit.
    - `fast_math`: also try approximate functions and division.
    - `layouts_only`: change nothing but layouts.
    - `budget`, `kernel_budget`: the most seconds to spend in all, and on one kernel.
    - `workers`: how many processes build candidates; by default one for each core.
    - `export`: a folder that gets the winners' TTGIR, for `TRITON_OVERRIDE_DIR`.
    - `quiet`: print no progress bar and no table.

    Raises `tritonx.Error` on entry if the file is damaged, newer or cannot be written.
    """
    options = exact, fast_math, layouts_only, budget, kernel_budget, workers, export, quiet
    tuner = _new_tuner(path, *options)
    with _recorded(tuner.search):
        yield tuner.results


@contextmanager
def record(path: FilePath) -> Generator[None]:
    """Adds the launches of the block to `path`, for `replay`. It holds some of their data."""
    _require_extra()
    file = require_writable(path)
    kernels_saved_in(path)  # Nothing else is overwritten, such as a tuning file or a script.
    with _recorded(lambda recording, _: save_recording(file, recording)):
        yield


def replay(path: FilePath, recording: FilePath, **options: Any) -> list[Result]:
    """Does what `tune` does, with its options, for the launches that `record` has saved."""
    found = read_recording(recording)
    try:
        card = current_card()
    except (ImportError, RuntimeError) as error:
        raise Error(f"replaying a recording needs PyTorch and a GPU: {error}") from None
    others = ", ".join(sorted({each.card for each in found.kernels} - {card.name}))
    found.kernels = [each for each in found.kernels if each.card == card.name]
    if not found.kernels:
        raise Error(f"the kernels were recorded on {others}, but this card is {card.name}")
    if others:
        warnings.warn(f"the kernels that were recorded on {others} are left out", stacklevel=2)
    tuner = _new_tuner(path, **options)
    tuner.search(found, card)
    return tuner.results


@contextmanager
def _recorded(then: Callable[[Recording, Card], None]) -> Generator[None]:
    """Calls `then` when the block has ended, by `sys.exit` too, but not after an error."""
    recorder, ending = Recorder(), None
    # A key of its own has graphs traced again, since CUDA graphs would hide their launches.
    with rewriting(Rewrite("recording")), watching_launches(recorder.on_launch):
        try:
            yield
        except SystemExit as error:
            ending = error
    if recorder.card is None:
        warnings.warn(NO_LAUNCH, stacklevel=5)
    else:
        then(recorder.finish(), recorder.card)
    if ending:
        raise ending


def _new_tuner(*arguments: Any, **options: Any) -> Any:
    _require_extra()
    from tritonx.tuning.search.tuner import Tuner

    return Tuner(*arguments, **options)


def _require_extra() -> None:
    """`tuned` and `read_results` need only the core."""
    if missing := " ".join(name for name in ("filelock", "numpy", "tqdm") if not find_spec(name)):
        raise Error(f"tuning needs more packages; run: pip install {missing}")
