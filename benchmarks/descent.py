"""Has Inductor's workers compile ahead of its coordinate descent, which would take minutes alone.

The descent is still Inductor's: it times the same configurations, and finds them already cached.
"""

import copy
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codecache import PyCodeCache
from torch._inductor.runtime.coordinate_descent_tuner import get_field, set_field
from torch._inductor.runtime.triton_heuristics import CachingAutotuner


def descend(step: Callable[[], object]) -> None:
    """Runs `step` twice: to learn where each descent starts, and to descend."""
    descend_from = CachingAutotuner._coordinate_descent_tuning
    submitted: set[tuple[str, str]] = set()

    def compile_neighbours(kernel: Any, config: Any) -> None:
        tuner = kernel.coordesc_tuner
        for name in (each for each in tuner.tunable_fields if get_field(config, each) is not None):
            for value in tuner.get_neighbour_values(name, get_field(config, name)):
                set_field(neighbour := copy.deepcopy(config), name, value)
                if (key := (kernel.filename, str(neighbour))) not in submitted:
                    submitted.add(key)
                    given = kernel.kernel_hash, kernel.filename, kernel.fn.__name__, neighbour
                    AsyncCompile.process_pool().submit(_compile, *given)

    def only_compile(kernel: Any, launcher: Any, *_: Any, **__: Any) -> Any:
        compile_neighbours(kernel, launcher.config)
        return launcher

    def compile_ahead(kernel: Any, *args: Any, **kwargs: Any) -> Any:
        compare = kernel.coordesc_tuner.compare_config

        def compare_and_compile(time: Any, config: Any, *best: Any) -> Any:
            if (outcome := compare(time, config, *best))[0]:
                compile_neighbours(kernel, config)
            return outcome

        with patch.object(kernel.coordesc_tuner, "compare_config", compare_and_compile):
            return descend_from(kernel, *args, **kwargs)

    for stage in (only_compile, compile_ahead):
        with patch.object(CachingAutotuner, "_coordinate_descent_tuning", stage):
            step()


def _compile(key: str, path: str, name: str, config: Any) -> None:
    getattr(PyCodeCache.load_by_key_path(key, path), name)._precompile_config(config)
