"""Has the installed Triton compile TTIR as far as the finished TTGIR. It needs no GPU."""

import warnings
from typing import Any

from tritonx.dialects.context import new_context
from tritonx.host.triton.borrowed import TritonText, for_triton, run_announced
from tritonx.host.triton.installed import TritonModule, gpu_target, import_triton
from tritonx.host.triton.isolation import announce, transform_in_child
from tritonx.host.triton.steps import opened_up
from tritonx.ir.errors import PassError

_MOST_STAGES = 64
"""Each stage is a copy of the loop's loads, so a stray digit would keep Triton busy for long."""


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
    backend = import_triton("compiler").make_backend(gpu_target(target))
    language = import_triton("backends.compiler").Language.TRITON

    def make_ttgir(module: TritonModule) -> str:
        warnings.simplefilter("ignore")  # They are about options of the stages after this one.
        announce(f"Triton's back end for {target}")
        stages: dict[str, Any] = {}
        chosen = backend.parse_options({k: v for k, v in options.items() if v is not None})
        backend.add_stages(stages, chosen, language)
        with opened_up(backend, ["make_ttgir"], lambda ir, steps, _: run_announced(ir, steps)):
            return stages["ttgir"](module, {}).str()

    source = TritonText(text, text, name).respelled(new_context())
    return transform_in_child(*for_triton(source, name), make_ttgir)
