"""Makes other builds of a compiled kernel, from other TTGIR, outside Triton's caches."""

import base64
import copy
import hashlib
from collections import namedtuple
from pathlib import Path
from typing import Any, NamedTuple

from tritonx.host.hook.launches import Kernel
from tritonx.host.triton.installed import import_triton, load_module


class Binary(NamedTuple):
    code: bytes
    metadata: dict[str, Any]


def digest_without_locations(ttgir: str) -> str:
    """Triton does the printing, so the digest does not depend on the version of tritonx."""
    return hashlib.sha256(load_module(ttgir).str_nodebug().encode()).hexdigest()[:24]


def options_in(metadata: dict[str, Any]) -> dict[str, Any]:
    """Triton's options are among a kernel's metadata, where JSON has made lists of the tuples."""
    return {name: tuple(n) if isinstance(n, list) else n for name, n in metadata.items()}


def build_binary(ttgir: str, metadata: dict[str, Any]) -> Binary:
    """Runs the stages after TTGIR with the options in a kernel's metadata. Triton may abort."""
    backend = import_triton("compiler.compiler").make_backend(metadata["target"])
    stages: dict[str, Any] = {}
    language = import_triton("backends.compiler").Language.TRITON
    backend.add_stages(stages, backend.parse_options(options_in(metadata)), language)
    result, metadata = load_module(ttgir), dict(metadata)
    for name in [*stages][[*stages].index("ttgir") + 1 :]:
        result = stages[name](result, metadata)
    return Binary(result, metadata)


def load_binary(original: Kernel, binary: Binary) -> Kernel:
    """A kernel that takes the arguments of `original`. Raises if the card cannot run it."""
    kernel = copy.copy(original)
    kernel.module = kernel.function = kernel._run = None
    kernel.kernel = binary.code
    kernel.metadata = namedtuple("KernelMetadata", binary.metadata)(**binary.metadata)
    backend = import_triton("compiler.compiler").make_backend(binary.metadata["target"])
    kernel.packed_metadata = backend.pack_metadata(kernel.metadata)
    kernel._init_handles()
    return kernel


def override_path(kernel: Kernel) -> Path:
    """Where Triton looks for the kernel's TTGIR, below `TRITON_OVERRIDE_DIR`."""
    folder = base64.b32encode(bytes.fromhex(kernel.src.hash())).decode().rstrip("=")
    return Path(folder, f"{kernel.src.name[:150]}.ttgir")
