"""Has the installed Triton lower TTGIR to machine code, to count its registers. It needs no GPU."""

import io
import re
import warnings
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any, NamedTuple

from tritonx.dialects.context import new_context
from tritonx.host.triton.borrowed import TritonText, for_triton
from tritonx.host.triton.installed import TritonModule, gpu_target, import_triton
from tritonx.host.triton.isolation import announce, transform_in_child
from tritonx.ir.errors import PassError

_MOST_SECONDS = 30
"""Most kernels take a second or two, but one with huge tiles keeps `ptxas` busy for minutes."""


class Resources(NamedTuple):
    registers: int
    """Those of one thread; for AMD, its vector registers."""
    spilled_bytes: int
    """What one thread's spill instructions store."""


def resources_of(ttgir: str, name: str, target: str, options: Mapping[str, Any]) -> Resources:
    """What `ptxas`, or for AMD LLVM, says of finished TTGIR. Raises `PassError`."""
    backend = import_triton("compiler").make_backend(gpu_target(target))
    language = import_triton("backends.compiler").Language.TRITON

    def assemble(code: TritonModule) -> str:
        warnings.simplefilter("ignore")
        announce(f"Triton's back end for {target}")
        import_triton("knobs").nvidia.dump_ptxas_log = True
        chosen = backend.parse_options(dict(options))
        stages: dict[str, Any] = {}
        backend.add_stages(stages, chosen, language)
        metadata = dict(vars(chosen))
        with redirect_stdout(io.StringIO()) as log:
            for stage in ("llir", "ptx", "cubin") if "cubin" in stages else ("llir", "amdgcn"):
                code = stages[stage](code, metadata)
        return code if isinstance(code, str) else log.getvalue()

    source = TritonText(ttgir, ttgir, name).respelled(new_context())
    log = transform_in_child(*for_triton(source, name), assemble, _MOST_SECONDS)
    if not (registers := re.search(r"(?:Used(?= \d+ registers)|\.vgpr_count:) +(\d+)", log)):
        raise PassError(f"Triton's back end for {target} did not say how many registers it used")
    stored = sum(map(int, re.findall(r"(\d+) bytes spill stores", log)))
    words = sum(map(int, re.findall(r"\.vgpr_spill_count: +(\d+)", log)))
    return Resources(int(registers[1]), stored + 4 * words)
