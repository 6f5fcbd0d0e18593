"""Has the installed Triton run some stages of a compile, for the reports. It needs no GPU."""

import io
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from typing import Any, NamedTuple

from tritonx.dialects.context import new_context
from tritonx.host.triton.borrowed import TritonText, for_triton, run_announced
from tritonx.host.triton.installed import TritonModule, gpu_target, import_triton, stages_of
from tritonx.host.triton.isolation import announce, transform_in_child
from tritonx.host.triton.steps import opened_up
from tritonx.ir.errors import PassError

_MOST_STAGES = 64
"""Each stage is a copy of the loop's loads, so a stray digit would keep Triton busy for long."""
_MOST_SECONDS = 30
"""Most kernels take a second or two, but one with huge tiles keeps `ptxas` busy for minutes."""


class Resources(NamedTuple):
    registers: int
    """Those of one thread; for AMD, its vector registers."""
    spilled_bytes: int
    """What one thread's spill instructions store."""


def finished_ttgir(
    text: str,
    name: str,
    target: str,
    num_warps: int | None = None,
    num_stages: int | None = None,
    **others: Any,
) -> str:
    """The TTGIR that a real compile would lower, with locations. Raises `PassError`.

    `name` is the file that the TTIR came from, and `target` is such as `cuda:90` or `hip:gfx942`.
    """
    if num_warps is not None and (num_warps < 1 or num_warps.bit_count() != 1):
        raise PassError(f"expected a power of two as the number of warps, found {num_warps}")
    if num_stages is not None and not 1 <= num_stages <= _MOST_STAGES:
        raise PassError(f"expected 1 to {_MOST_STAGES} stages, found {num_stages}")
    options = {"num_warps": num_warps, "num_stages": num_stages, **others}

    def make_ttgir(backend: Any, module: TritonModule) -> str:
        stages = stages_of(backend, {k: v for k, v in options.items() if v is not None})
        with opened_up(backend, ["make_ttgir"], lambda ir, steps, _: run_announced(ir, steps)):
            return stages["ttgir"](module, {}).str()

    return _in_back_end(text, name, target, make_ttgir)


def resources_of(ttgir: str, name: str, target: str, options: Mapping[str, Any]) -> Resources:
    """What `ptxas`, or for AMD LLVM, says of finished TTGIR. Raises `PassError`."""

    def assemble(backend: Any, code: TritonModule) -> str:
        import_triton("knobs").nvidia.dump_ptxas_log = True
        stages = stages_of(backend, dict(options))
        metadata = dict(vars(backend.parse_options(dict(options))))
        with redirect_stdout(io.StringIO()) as log:
            for stage in ("llir", "ptx", "cubin") if "cubin" in stages else ("llir", "amdgcn"):
                code = stages[stage](code, metadata)
        return code if isinstance(code, str) else log.getvalue()

    log = _in_back_end(ttgir, name, target, assemble, _MOST_SECONDS)
    if not (registers := re.search(r"(?:Used(?= \d+ registers)|\.vgpr_count:) +(\d+)", log)):
        raise PassError(f"Triton's back end for {target} did not say how many registers it used")
    stored = sum(map(int, re.findall(r"(\d+) bytes spill stores", log)))
    words = sum(map(int, re.findall(r"\.vgpr_spill_count: +(\d+)", log)))
    return Resources(int(registers[1]), stored + 4 * words)


def _in_back_end(
    text: str, name: str, target: str, work: Callable[..., str], time_limit: float | None = None
) -> str:
    backend = import_triton("compiler").make_backend(gpu_target(target))

    def run(module: TritonModule) -> str:
        warnings.simplefilter("ignore")  # They are about options that the report has no use for.
        announce(f"Triton's back end for {target}")
        return work(backend, module)

    source = TritonText(text, text, name).respelled(new_context())
    return transform_in_child(*for_triton(source, name), run, time_limit)
