"""Has the installed Triton build a kernel again, so that a report can give real figures."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ModuleOp

from tritonx.analysis.gpus import gpu_of
from tritonx.api import parse, to_text
from tritonx.dialects.tt.base import num_ctas, num_warps
from tritonx.ir.errors import Error

if TYPE_CHECKING:
    from tritonx.host.triton.compiling import Resources


class Compiler:
    """For one kernel's finished TTGIR, with its TTIR and Triton's `metadata` if they are known."""

    def __init__(
        self, ttgir: ModuleOp, ttir: str | None = None, metadata: Mapping[str, Any] | None = None
    ) -> None:
        self._ttgir, self._ttir, self._target = ttgir, ttir, gpu_of(ttgir).target
        # The other options name files and flags, which may be those of another machine.
        numbers = {key: value for key, value in (metadata or {}).items() if isinstance(value, int)}
        self.options = numbers | {"num_warps": num_warps(ttgir), "num_ctas": num_ctas(ttgir)}

    @cached_property
    def ttir(self) -> str | None:
        """The TTIR, if Triton makes this very TTGIR of it. Only then does a trial prove much."""
        again = self._ttir and self.build(self._ttir)
        return self._ttir if again and to_text(again) == to_text(self._ttgir) else None

    def build(self, ttir: str, **changed: int) -> ModuleOp | None:
        """The finished TTGIR with some options changed; None if Triton is missing or fails."""
        from tritonx.host.triton.compiling import finished_ttgir  # It is slow to import.

        try:
            return parse(finished_ttgir(ttir, "<ttir>", self._target, **self.options | changed))
        except Error:
            return None

    def resources(self, ttgir: ModuleOp) -> "Resources":
        """Those of the kernel, or of another build of it. Raises `PassError`."""
        from tritonx.host.triton.compiling import resources_of

        options = self.options | {"num_warps": num_warps(ttgir)}
        return resources_of(to_text(ttgir), "<ttgir>", self._target, options)
