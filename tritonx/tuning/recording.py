"""A program's launches as plain data, and as a file that can be searched without the program."""

import base64
import gzip
import json
import math
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tritonx.host.hook.blocks import Configuration
from tritonx.host.triton.installed import import_triton
from tritonx.ir.errors import Error
from tritonx.tuning.building import Source
from tritonx.tuning.files import FilePath, locked, replace_file

_FORMAT = {"format": "tritonx recording", "version": 1}
_MOST_LAUNCHES = 12  # For one kernel.
_MOST_OF_ONE_SIZE = 2  # Such launches differ only in scalars, often in a seed or a step's number.


@dataclass
class Tensor:
    """A pointer argument, or the memory of a descriptor. Offsets and sizes are in bytes."""

    allocation: int
    """Its index in the launch's allocations. Arguments that alias have the same."""
    offset: int
    length: int
    """How many elements there are from its first to its last."""
    itemsize: int
    size: int
    dtype: str
    descriptor: dict[str, Any] | None = None
    """The shape, strides and other fields of a `TensorDescriptor`."""
    values: bytes | None = None
    """All its elements, or an even sample. None if it was only launched during graph capture."""


@dataclass
class RecordedLaunch:
    grid: list[int]
    arguments: list[Tensor | int | float]
    allocations: list[int]
    """The size of each."""
    count: int = 1
    """How many of the program's launches it stands for."""
    other_grids: dict[str, list[int]] = field(default_factory=dict)
    """With each of the other block sizes that are right for it, by their key."""

    @property
    def tensors(self) -> list[Tensor]:
        return [each for each in self.arguments if isinstance(each, Tensor)]

    @property
    def scalars(self) -> list[int | float]:
        return [each for each in self.arguments if not isinstance(each, Tensor)]

    @property
    def is_fetched(self) -> bool:
        return any(each.values is not None for each in self.tensors)

    @property
    def size(self) -> object:
        """Equal for launches with the same grid and alike tensors."""
        return self.grid, [(each.allocation, each.length) for each in self.tensors]


@dataclass
class RecordedKernel:
    source: Source
    card: str
    signature: list[str]
    """The type of each argument of a launch, in Triton's spelling."""
    launches: list[RecordedLaunch] = field(default_factory=list)
    configurations: dict[str, Configuration] = field(default_factory=dict)
    """What an autotuner chose to get this kernel, for each problem."""
    is_inductors: bool = False
    obstacle: str | None = None
    """Why it cannot be replayed, if the launch has shown that."""
    override: str = ""
    """Where Triton looks for its TTGIR, below `TRITON_OVERRIDE_DIR`."""
    has_twin: bool = False
    """Whether an autotuner may compile another kernel that Triton looks for in the same place."""

    @property
    def bytes_passed(self) -> int:
        return sum(each.count * tensor.size for each in self.launches for tensor in each.tensors)

    def add(self, new: RecordedLaunch) -> RecordedLaunch:
        """Keeps the launch, or counts it towards the most similar one. Returns the one kept."""
        alike = [each for each in self.launches if each.size == new.size]
        same = [each for each in alike if each.scalars == new.scalars]
        if same or len(alike) >= _MOST_OF_ONE_SIZE:
            kept = (same or alike)[-1]
        elif len(self.launches) < _MOST_LAUNCHES:
            self.launches.append(new)
            return new
        else:
            programs = math.prod(new.grid)
            kept = min(self.launches, key=lambda n: abs(math.log(math.prod(n.grid) / programs)))
        kept.count += new.count
        return kept

    def absorb(self, other: "RecordedKernel") -> None:
        """Takes in what another run has recorded of the same kernel."""
        self.configurations = other.configurations | self.configurations
        self.source.other_ttir.update(other.source.other_ttir)
        self.has_twin |= other.has_twin
        self.obstacle = self.obstacle or other.obstacle
        launches, self.launches = self.launches + other.launches, []
        for each in sorted(launches, key=lambda each: not each.is_fetched):
            self.add(each)


def merged(kernels: list[RecordedKernel]) -> RecordedKernel:
    """Kernels with the same IR are searched as one."""
    launches: dict[str, RecordedLaunch] = {}
    for launch in (launch for each in kernels for launch in each.launches):
        known = launches.setdefault(str((launch.size, launch.scalars)), replace(launch, count=0))
        known.count += launch.count
    fullest = max(kernels, key=lambda each: len(each.source.other_ttir))
    other_ttir = {
        key: ttir
        for key, ttir in fullest.source.other_ttir.items()
        if all(key in launch.other_grids for each in kernels for launch in each.launches)
    }
    return replace(
        fullest,
        source=replace(fullest.source, other_ttir=other_ttir),
        launches=[*launches.values()],
        configurations={k: v for each in kernels for k, v in each.configurations.items()},
    )


@dataclass
class Recording:
    triton: str
    kernels: list[RecordedKernel] = field(default_factory=list)


def save_recording(path: FilePath, recording: Recording) -> None:
    """Adds to the file, which other ranks may be doing too. Raises `tritonx.Error`."""

    def as_json(value: Any) -> object:
        return base64.b64encode(value).decode() if isinstance(value, bytes) else vars(value)

    kernels = {(each.card, each.source.metadata["hash"]): each for each in recording.kernels}
    with locked(path):
        for old in kernels_saved_in(path):
            new = kernels.setdefault((old.card, old.source.metadata["hash"]), old)
            if new is not old:
                new.absorb(old)
        content = _FORMAT | vars(replace(recording, kernels=[*kernels.values()]))
        text = json.dumps(content, default=as_json)
        replace_file(path, gzip.compress(text.encode(), compresslevel=1))


def kernels_saved_in(path: FilePath) -> list[RecordedKernel]:
    """There are none in a file that is missing or empty. Raises `tritonx.Error`."""
    return read_recording(path).kernels if os.path.exists(path) and os.path.getsize(path) else []


def read_recording(path: FilePath) -> Recording:
    """Raises `tritonx.Error`, also if it is another Triton's. Reading it runs no code."""
    name = os.fspath(path)
    try:
        packed = Path(path).read_bytes()
    except OSError as error:
        raise Error(f"cannot read {name}: {error.strerror}") from None
    with suppress(OSError, zlib.error, EOFError, ValueError, TypeError, KeyError, AttributeError):
        content = json.loads(gzip.decompress(packed))
        if _FORMAT.items() <= content.items():
            if content["triton"] != (installed := import_triton().__version__):
                raise Error(f"{name} was made with Triton {content['triton']}, not {installed}")
            return Recording(content["triton"], [*map(_kernel_from, content["kernels"])])
    raise Error(f"{name} is damaged, or is not a recording of this tritonx")


def _kernel_from(fields: dict[str, Any]) -> RecordedKernel:
    launches = [
        RecordedLaunch(**each | {"arguments": [*map(_argument_from, each["arguments"])]})
        for each in fields["launches"]
    ]
    return RecordedKernel(**fields | {"source": Source(**fields["source"]), "launches": launches})


def _argument_from(value: Any) -> Tensor | int | float:
    if not isinstance(value, dict):
        return value
    values = value.pop("values")
    return Tensor(**value, values=None if values is None else base64.b64decode(values))
