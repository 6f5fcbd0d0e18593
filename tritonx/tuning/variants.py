"""The ways in which the tuner changes a kernel: its layouts, its warps and its register limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePath
from typing import Any

from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Operation

from tritonx.analysis.gpus import Gpu
from tritonx.api import run
from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.ttg.types import MemDescType
from tritonx.host.triton.installed import parse_kernel, print_kernel
from tritonx.ir.constants import DenseAttr, int_attr
from tritonx.ir.internals import retype
from tritonx.ir.types import is_tensor, with_encoding
from tritonx.reports.layouts.words import contrast
from tritonx.reports.quoting import source_position
from tritonx.transforms.layouts.search.choices import apply_choice, changes_of
from tritonx.transforms.layouts.search.climb import LayoutSearch
from tritonx.tuning.binaries import Binary, build_binary

_WARPS, _REGISTER_LIMIT = "ttg.num-warps", "ttg.maxnreg"
_PREDICTED_BEST = 16
_NOUNS = {"scf.for": "loop", "scf.while": "loop", "ttg.convert_layout": "conversion"}

# What all of NVIDIA's cards have in common.
_REGISTER_STEP, _FEWEST_REGISTERS = 8, 32
_LANES, _MOST_WARPS = 32, 32


@dataclass(frozen=True)
class Variant:
    """With no field set, it is the kernel as Triton compiles it."""

    warps: int | None = None
    registers: int | None = None
    layouts: tuple[tuple[str, str], ...] = ()
    """The items of a choice of `LayoutSearch`, among Triton's layouts for that many warps."""

    @property
    def changes_only_layouts(self) -> bool:
        return self.warps is None and self.registers is None

    def with_layouts(self, choice: dict[str, str]) -> "Variant":
        return replace(self, layouts=tuple(sorted(choice.items())))

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {"layouts": dict(self.layouts)}
        return {name: value for name, value in fields.items() if value}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Variant":
        """Raises `TypeError`."""
        layouts = fields.get("layouts", {})
        numbers = {name: value for name, value in fields.items() if name != "layouts"}
        if not all(type(each) is int and each > 0 for each in numbers.values()):
            raise TypeError(f"expected positive numbers, found {numbers}")
        if not isinstance(layouts, dict) or not all(type(n) is str for n in layouts.values()):
            raise TypeError("expected a string of op numbers for each layout")
        return Variant(**numbers).with_layouts(layouts)


def apply_variant(ttgir: str, variant: Variant) -> str:
    """Raises `tritonx.Error` if the variant does not fit the kernel."""
    module = _parse_for_warps(ttgir, variant.warps)
    if variant.layouts:
        apply_choice(module, dict(variant.layouts))
    if variant.registers:
        module.attributes[_REGISTER_LIMIT] = int_attr(variant.registers, i32)
    return print_kernel(module)


def build_variant(ttgir: str, metadata: dict[str, Any], variant: Variant) -> Binary:
    return build_binary(apply_variant(ttgir, variant), metadata)


def describe_variant(ttgir: str, warps_before: int, variant: Variant) -> list[str]:
    """One sentence for each thing that changes, with ops that change alike taken together."""
    warps, choice = variant.warps, dict(variant.layouts)
    lines = [f"{warps} warp{'s' * (warps > 1)}, not {warps_before}"] if warps else []
    if variant.registers:
        lines.append(f"at most {variant.registers} registers a thread")
    module = _parse_for_warps(ttgir, warps)
    alike: dict[tuple[str, str], list[Operation]] = {}
    for change in changes_of(module, choice):
        alike.setdefault(contrast(change.before, change.after), []).append(change.op)
    lines += (f"{_mention(ops)}: {new} (was {old})" for (old, new), ops in alike.items())
    if choice and not alike:
        conversions = [op for op in module.walk() if isinstance(op, ttg.ConvertLayoutOp)]
        near = f", near the {_mention(conversions)}" if conversions else ""
        lines.append(f"only arithmetic takes other layouts{near}")
    return lines


def _mention(ops: Sequence[Operation]) -> str:
    """Such as `load, store at k.py:3, 7`."""
    kinds = dict.fromkeys(_NOUNS.get(op.name, op.name.partition(".")[2]) for op in ops)
    places = sorted({(PurePath(p.file).name, p.line) for p in map(source_position, ops) if p})
    files = groupby(places, key=lambda place: place[0])
    where = " and ".join(f"{file}:{', '.join(str(n) for _, n in lines)}" for file, lines in files)
    return f"{', '.join(kinds)} at {where or 'an unknown place'}"


def predicted_best(ttgir: str, variant: Variant, exact: bool) -> list[Variant]:
    """The candidates of `tritongpu-assign-layouts`, with the warps and registers of `variant`."""
    search = LayoutSearch(_parse_for_warps(ttgir, variant.warps), exact=exact)
    return [variant.with_layouts(each.choice) for each in search.best(_PREDICTED_BEST)]


def neighbours(ttgir: str, variant: Variant, exact: bool, good: Sequence[Variant]) -> list[Variant]:
    """The variant joined with each of the `good` ones, and then with one layout changed."""
    search = LayoutSearch(_parse_for_warps(ttgir, variant.warps), exact=exact)
    choice = dict(variant.layouts)
    joined = [search.combined(choice, dict(each.layouts)) for each in good]
    found = (*filter(None, joined), *search.neighbours(choice))
    return [variant.with_layouts(each.choice) for each in found]


def other_warp_counts(module: ModuleOp, warps: int, *, exact: bool, in_place: bool) -> list[int]:
    """None for a kernel whose pipelining, dots or reshapes were planned for its warps."""
    for op in module.walk():
        is_planned = (
            any(isinstance(each, MemDescType) for each in op.result_types)
            or isinstance(op, tt.DotOp | tt.CallOp | ttg.WarpSpecializeOp)
            or (isinstance(op, tt.ReshapeOp) and op.efficient_layout is not None)
        )
        if is_planned or (exact and isinstance(op, tt.ReduceOp | tt.ScanOp)):
            return []
    # With more warps, a warp could load a copy of an element that another has already replaced.
    most = warps if in_place else _MOST_WARPS
    counts = (warps // 2, warps * 2, warps // 4, warps * 4, warps // 8)
    return [count for count in counts if 1 <= count <= most]


def may_limit_registers(module: ModuleOp) -> bool:
    """Warp specialization shares registers out by the limit, and a user's own limit stands."""
    is_specialized = any(isinstance(op, ttg.WarpSpecializeOp) for op in module.walk())
    return not is_specialized and _REGISTER_LIMIT not in module.attributes


def register_limits(used: int, warps: int) -> Iterator[int]:
    """Limits that let more programs share a multiprocessor, and limits that give each more room."""
    per_thread = Gpu().registers_per_sm // (warps * _LANES)
    steps = {per_thread // n // _REGISTER_STEP * _REGISTER_STEP for n in range(1, 65)}
    yield from sorted((n for n in steps if _FEWEST_REGISTERS <= n < used), reverse=True)[:2]
    # Without a limit, `ptxas` is thrifty, and may issue loads one at a time to stay so.
    most = min(per_thread, Gpu().registers_per_thread)
    yield from (
        n
        for n in sorted({min(2 * used // _REGISTER_STEP * _REGISTER_STEP, most), most})
        if n > used
    )


def _parse_for_warps(ttgir: str, warps: int | None) -> ModuleOp:
    """For another number of warps, the layouts are taken off and chosen as Triton would."""
    module = parse_kernel(ttgir, "<TTGIR>")
    if warps is None:
        return module
    for op in list(module.walk()):
        if isinstance(op, ttg.ConvertLayoutOp):
            op.result.replace_all_uses_with(op.src)
            op.detach()
            op.erase()
            continue
        arguments = (each for region in op.regions for b in region.blocks for each in b.args)
        for value in (*op.results, *arguments):
            if is_tensor(value.type):
                retype(value, with_encoding(value.type, None))
        if isinstance(op, arith.ConstantOp) and isinstance(op.value, DenseAttr):
            op.value = DenseAttr(op.result.type, op.value.elements)
    target = module.attributes["ttg.target"]
    del module.attributes[_WARPS]
    clean_up = "tritongpu-remove-layout-conversions,cse,canonicalize"
    convert = f"convert-triton-to-tritongpu{{target={target} num-warps={warps}}}"
    return run(module, f"cse,{convert},tritongpu-coalesce,{clean_up},{clean_up}")
