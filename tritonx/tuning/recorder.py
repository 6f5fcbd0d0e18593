"""Notes the launches of a program. It runs no kernel of Triton's, and waits for no stream."""

import base64
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from tritonx.host.hook.launches import Launch, Neighbour
from tritonx.host.triton.installed import import_triton
from tritonx.tuning.building import Source
from tritonx.tuning.card import Card, View, current_card
from tritonx.tuning.front_end import Wanted, add_other_ttir
from tritonx.tuning.kinds import BlockSizes
from tritonx.tuning.recording import RecordedKernel, RecordedLaunch, Recording, Tensor
from tritonx.tuning.winners import is_tuned

# These bound the data in a recording.
_MOST_INTEGERS = 1 << 19  # Elements. Up to here, indices and lengths are kept whole.
_MOST_INTEGER_BYTES = 64 << 20  # For the whole recording.
_SAMPLE = 512  # Elements, of any other tensor. There may be up to twice as many.

_FEWEST_BYTES = 1 << 20  # A launch on fewer is too short for other block sizes to be worth making.
_ALIGNMENT = 256  # Bytes. Both CUDA and PyTorch align allocations at least so.
_LONGEST_WAIT = 10  # Seconds, for the copies to arrive once the block has ended.


class Recorder:
    def __init__(self) -> None:
        self.card: Card | None = None
        """The one on which the first kernel was launched."""
        self._lock = threading.Lock()
        self._kernels: dict[str, RecordedKernel] = {}
        self._copies: list[tuple[Tensor, Callable[[], bytes | None]]] = []
        self._integer_bytes = 0
        self._wanted: dict[tuple[str, str], Wanted] = {}

    def on_launch(self, launch: Launch) -> None:
        if 0 in launch.grid:
            return
        card = current_card()
        with self._lock:
            self.card = self.card or card
            kernel = self._kernels.get(key := f"{launch.kernel.hash} {card.name}")
            kernel = self._kernels[key] = kernel or _new_kernel(launch, card)
            if card.name != self.card.name:
                kernel.obstacle = "it ran on another kind of card than the first kernel"
            if chosen := launch.autotuned:
                kernel.configurations[chosen.problem] = chosen.configuration
                kernel.has_twin |= chosen.has_twin
            if kernel.obstacle is None:
                self._note(kernel, launch, card)

    def finish(self) -> Recording:
        """A stream that waits for another process may never deliver, so this gives up in time."""
        deadline = time.monotonic() + _LONGEST_WAIT
        add_other_ttir([*self._wanted.values()])
        for tensor, arrived in self._copies:
            while (values := arrived()) is None and time.monotonic() < deadline:
                time.sleep(0.01)
            tensor.values = values
        self._copies.clear()
        return Recording(import_triton().__version__, [*self._kernels.values()])

    def _note(self, kernel: RecordedKernel, launch: Launch, card: Card) -> None:
        given = launch.arguments()
        tensors = [_unwrapped(value) for kind, value in given if _is_memory(kind)]
        views = [view for view in map(card.view_of, tensors) if view]
        if len(views) < len(tensors):
            kernel.obstacle = "it is given memory that is not a PyTorch tensor on this GPU"
            return
        new = _describe(launch.grid, given, views)
        kept = kernel.add(new)
        if kept.size == new.size and not kept.is_fetched and not card.is_capturing(launch.stream):
            # The scalars must go with the indices, and the offsets with the allocations.
            kept.arguments, kept.allocations = new.arguments, new.allocations
            for recorded, tensor, view in zip(new.tensors, tensors, views):
                recorded.values = b""
                self._copies.append((recorded, card.fetch(tensor, view, self._every(recorded))))
        if kept.arguments is new.arguments and launch.autotuned and kernel.source.ttir:
            self._note_neighbours(kernel.source, kept, launch.autotuned.neighbours())

    def _note_neighbours(
        self, source: Source, launch: RecordedLaunch, neighbours: list[Neighbour]
    ) -> None:
        by_key = {BlockSizes.key_of(each.block_sizes): each for each in neighbours}
        launch.other_grids = {key: [*each.grid] for key, each in by_key.items()}
        if sum(each.size for each in launch.tensors) >= _FEWEST_BYTES:
            for key, each in by_key.items():
                self._wanted[source.metadata["hash"], key] = Wanted(source, key, each.source)

    def _every(self, tensor: Tensor) -> int:
        """One element in so many is kept. The number is odd, so as not to follow one column."""
        size = tensor.length * tensor.itemsize
        fits = tensor.length <= _MOST_INTEGERS and self._integer_bytes + size <= _MOST_INTEGER_BYTES
        if fits and "float" not in tensor.dtype:
            self._integer_bytes += size
            return 1
        return tensor.length // _SAMPLE | 1


def _new_kernel(launch: Launch, card: Card) -> RecordedKernel:
    kernel = launch.kernel
    folder = base64.b32encode(bytes.fromhex(kernel.src.hash())).decode().rstrip("=")
    return RecordedKernel(
        Source.of(kernel),
        card.name,
        [kind for kind, _ in launch.arguments()],
        is_inductors=launch.is_inductors,
        obstacle=_obstacle(kernel),
        override=f"{folder}/{kernel.src.name[:150]}.ttgir",
    )


def _obstacle(kernel: Any) -> str | None:
    if kernel.src.language.name == "GLUON":
        return "it is written in Gluon, where the author chooses the layouts"
    if "ttgir" not in kernel.asm:
        return "Triton has not kept its TTGIR, as with TRITON_STORE_BINARY_ONLY"
    if kernel.metadata.launch_cooperative_grid:
        return "it is a cooperative launch, whose programs may wait on each other"
    if getattr(kernel.metadata, "ir_override", None):
        return "its IR is overridden"
    return "it is a winner that `tuned` has applied" if is_tuned(kernel) else None


def _is_memory(kind: str) -> bool:
    return kind.startswith(("*", "tensordesc", "nvTmaDesc"))


def _unwrapped(value: Any) -> Any:
    """Descriptors and `triton.reinterpret` wrap their tensors."""
    is_wrapper = hasattr(value, "base") and not hasattr(value, "nbytes")
    return _unwrapped(value.base) if is_wrapper else value


def _describe(
    grid: Sequence[int], given: list[tuple[str, Any]], views: list[View]
) -> RecordedLaunch:
    """Storages that overlap, as those that came through DLPack may, become one allocation."""
    spans: list[range] = []
    for storage in sorted((view.storage for view in views), key=lambda each: each.start):
        if spans and storage.start < spans[-1].stop:
            spans[-1] = range(spans[-1].start, max(spans[-1].stop, storage.stop))
        else:
            spans.append(range(storage.start - storage.start % _ALIGNMENT, storage.stop))
    order: list[range] = []  # By first use, which does not vary from one launch to the next.
    arguments: list[Tensor | int | float] = []
    remaining = iter(views)
    for kind, value in given:
        if not _is_memory(kind):
            arguments.append(int(value) if kind[0] in "iu" else float(value))
            continue
        storage, addresses, size, dtype = next(remaining)
        span = next(each for each in reversed(spans) if each.start <= storage.start)
        order += [] if span in order else [span]
        fields = None if kind.startswith("*") else _fields_of(value)
        place = order.index(span), addresses.start - span.start
        arguments.append(Tensor(*place, len(addresses), addresses.step, size, dtype, fields))
    return RecordedLaunch([*grid], arguments, [*map(len, order)])


def _fields_of(descriptor: Any) -> dict[str, Any]:
    fields = {name: value for name, value in vars(descriptor).items() if name != "base"}
    return {name: [*n] if isinstance(n, list | tuple) else n for name, n in fields.items()}
