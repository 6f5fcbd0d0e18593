"""The passes of the installed Triton, by their `triton-opt` names.

The wheel has no table of its passes, only functions such as `add_pipeline(manager, 3, False)`. A
pass manager prints its passes with their options, so calling each function with varied arguments
shows its pass's name, and which argument sets which option.
"""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from tritonx.host.triton.installed import libtriton
from tritonx.host.triton.steps import Step
from tritonx.ir.errors import PassError
from tritonx.pipeline.pass_lists import parse_value, split_options, unknown_option

_SIGNATURE = re.compile(r"\(\w+: [\w.]+\.pass_manager((?:, \w+: [\w.| ]+)*)(?:, /)?\) -> None")

# The one thing that the functions do not show. Any other option is false, 0 or empty by default.
_DEFAULTS: dict[str, object] = {
    "allow-buffer-atomics": True,
    "compute-capability": 80,
    "ftz": True,
    "hoist-layout-conversion": True,
    "kPack": 1,
    "num-ctas": 1,
    "num-stages": 3,
    "num-warps": 4,
    "ptx-version": 80,
    "threads-per-warp": 32,
    "nvgpu-warp-specialization num-stages": 0,
    "triton-nvidia-gpu-fence-insertion compute-capability": 90,
    "triton-nvidia-gpu-hoist-mbarrier-lifecycle compute-capability": 90,
    "triton-nvidia-gpu-proxy-fence-insertion compute-capability": 90,
    "tritonamdgpu-block-pingpong num-stages": 2,
    "tritonamdgpu-schedule-loops num-stages": 2,
}


@dataclass(frozen=True)
class TritonPass:
    name: str
    add: Callable[..., Any]
    defaults: dict[str, Any]
    """The options that can be set, in the order of the function's arguments."""
    fixed: dict[str, str | None]
    """The other options, with the only values that the wheel gives them."""

    def configured(self, options: str) -> Step:
        """With options such as `num-stages=2`. Raises `PassError`."""
        values = dict(self.defaults)
        for key, text in split_options(options).items():
            if key in values:
                kind = type(values[key])
                values[key] = "" if kind is str and text == "" else parse_value(key, kind, text)
            elif key not in self.fixed:
                raise unknown_option(self.name, key, values)
            elif ("true" if text is None else text) != self.fixed[key]:
                only = f"{key}={self.fixed[key]}"
                raise PassError(f"the installed Triton runs {self.name} only with {only}")
        if any(type(value) is int and abs(value) >= 2**31 for value in values.values()):
            raise PassError(f"the options of {self.name} are 32-bit integers")
        return Step(self.add, tuple(values.values()))


@functools.cache
def triton_passes() -> dict[str, TritonPass]:
    """Raises `PassError` if Triton is missing."""
    found = filter(None, map(_probe, _functions_in(libtriton())))
    # Where two functions add one pass, the later one wins, which sets more of its options.
    ordered = sorted(found, key=lambda each: (each.name, len(each.defaults)))
    return {each.name: each for each in ordered}


def _functions_in(module: ModuleType) -> Iterator[Callable[..., Any]]:
    for value in vars(module).values():
        if isinstance(value, ModuleType):
            yield from _functions_in(value)
        elif callable(value) and not isinstance(value, type):
            yield value


def _probe(function: Callable[..., Any]) -> TritonPass | None:
    """None unless it adds a pass, and each further argument is an option's plain value."""
    overloads = _SIGNATURE.findall(function.__doc__ or "")
    if not overloads:
        return None
    kinds = [*map(_kind, max(overloads, key=len).split(", ")[1:])]
    if None in kinds:
        return None
    zeros = [kind() for kind in kinds if kind]
    plain = Step(function, tuple(zeros))
    fixed, defaults = split_options(plain.options), {}
    for index, zero in enumerate(zeros):
        varied = Step(function, (*zeros[:index], type(zero)(1), *zeros[index + 1 :]))
        changed = split_options(varied.options).items() - split_options(plain.options).items()
        if len(changed) != 1:
            return None
        key = changed.pop()[0]
        del fixed[key]
        defaults[key] = _DEFAULTS.get(f"{plain.name} {key}", _DEFAULTS.get(key, zero))
    return TritonPass(plain.name, function, defaults, fixed)


def _kind(parameter: str) -> type | None:
    """The type in `arg1: int`, which pybind11 writes as `typing.SupportsInt`."""
    annotation = parameter.partition(": ")[2]
    return (
        int
        if "SupportsInt" in annotation
        else {"bool": bool, "int": int, "str": str}.get(annotation)
    )
