"""Facts about each GPU, from its maker's tables: its memories, and what fits on one SM."""

import re
from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from tritonx.dialects.tt.base import module_attribute

MOST_THREADS = 1024
"""In one program, on NVIDIA's and AMD's GPUs."""
_SHARED_KIB = {
    **dict.fromkeys(("cuda:70", "cuda:72"), 96),
    "cuda:75": 64,
    **dict.fromkeys(("cuda:80", "cuda:87"), 163),
    **dict.fromkeys(("cuda:86", "cuda:89", "cuda:120", "cuda:121"), 99),
    **dict.fromkeys(("cuda:90", "cuda:100", "cuda:101", "cuda:103", "cuda:110"), 227),
    "hip:gfx950": 160,
    "hip:gfx1250": 320,
}
_WARPS_PER_SM = {75: 32, **dict.fromkeys((86, 87, 89, 110, 120, 121), 48)}
_PROGRAMS_PER_SM = {**dict.fromkeys((75, 86, 87), 16), **dict.fromkeys((89, 110, 120, 121), 24)}


@dataclass(frozen=True)
class Gpu:
    """By default, a GPU of no vendor, as Triton's generic passes assume."""

    target: str = ""
    """As in the attribute `ttg.target`, such as `cuda:90` or `hip:gfx942`."""

    @property
    def capability(self) -> int:
        """NVIDIA's compute capability, such as 90; 0 for any other vendor."""
        match = re.fullmatch(r"cuda:([0-9]{1,4})", self.target)
        return int(match[1]) if match else 0

    @property
    def is_amd(self) -> bool:
        return self.target.startswith("hip:")

    @property
    def shared_limit(self) -> int | None:
        """The bytes of shared memory that one CTA can have, if they are known."""
        kib = _SHARED_KIB.get(self.target, 64 if self.is_amd else None)
        return kib and kib * 1024

    @property
    def registers_per_sm(self) -> int:
        """The size of the register file, in words of 32 bits."""
        return 131072 if self.is_amd else 65536

    @property
    def registers_per_thread(self) -> int:
        """The most that one thread can have."""
        return 512 if self.is_amd else 255

    @property
    def warps_per_sm(self) -> int:
        return 32 if self.is_amd else _WARPS_PER_SM.get(self.capability, 64)

    @property
    def programs_per_sm(self) -> int:
        """The most CTAs that are resident at once, however small they are."""
        return 16 if self.is_amd else _PROGRAMS_PER_SM.get(self.capability, 32)

    @property
    def tensor_columns(self) -> int:
        """How many columns of tensor memory there are, on a GPU that has any."""
        return 576 if self.capability == 107 else 512

    @property
    def banks(self) -> int:
        """Shared memory is this many banks, each 4 bytes wide."""
        return 64 if self.target in ("hip:gfx950", "hip:gfx1250") else 32

    @property
    def wide_load_lanes(self) -> tuple[int, ...]:
        """Where a load of 16 bytes does not serve adjacent lanes together, the bases of those."""
        if self.target == "hip:gfx950":
            return 1, 2, 12, 20
        return (1, 2, 20) if re.fullmatch(r"hip:gfx(942|10..)", self.target) else ()

    def has_matrix_access(self, *, store: bool) -> bool:
        """Whether it has `stmatrix`, or else `ldmatrix`."""
        return self.capability >= (90 if store else 75)


def gpu_of(op: Operation) -> Gpu:
    """The GPU that the module around an op is for."""
    target = module_attribute(op, "ttg.target")
    return Gpu(target.data if isinstance(target, StringAttr) else "")
