"""The kinds of decision, and those that choose block sizes, warps, layouts and registers."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import PurePath

from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Operation

from tritonx.analysis.gpus import MOST_THREADS, gpu_of
from tritonx.api import run
from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.tt.base import num_warps, threads_per_warp
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.constants import UNIT, DenseAttr, int_attr
from tritonx.ir.internals import retype
from tritonx.ir.types import is_tensor, with_encoding
from tritonx.reports.layouts.words import contrast
from tritonx.reports.quoting import counted, source_position
from tritonx.transforms.layouts.search.choices import apply_choice, changes_of
from tritonx.transforms.layouts.search.climb import LayoutSearch
from tritonx.transforms.optimize.fast_math import argument_of
from tritonx.tuning.decisions import Accuracy, Draft, Kind, Proposal, Situation, Stage, Value
from tritonx.tuning.ptx import SPLIT_POLYNOMIALS
from tritonx.tuning.rewrites import REWRITES, has_sums

_REGISTER_STEP, _FEWEST_REGISTERS = 8, 32  # NVIDIA allots in eights; 32 allow a full SM.
_PREDICTED_BEST = 16  # Layouts that the cost model proposes before any has been timed.
_NOUNS = {"scf.for": "loop", "scf.while": "loop", "ttg.convert_layout": "conversion"}


class BlockSizes(Kind):
    """The value has those of Inductor's that change, such as `{"XBLOCK": 2048}`.

    Only Triton's front end can make that TTIR, so the draft already is it: the search takes it from
    the recording, and `tuned` has Inductor compile the kernel so.
    """

    name = "block-sizes"
    accuracy = Accuracy.EXACT_ON_REQUEST
    option = "tritonx_block_sizes"
    """In a build's metadata: the key of its sizes, which a replay finds its grid by."""

    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        may_change = not (situation.exact and has_sums(draft.module))
        return map(Proposal, situation.block_sizes if may_change else ())

    def apply(self, draft: Draft, value: Value) -> None:
        draft.options[self.option] = self.key_of(value)

    def describe(self, draft: Draft, value: Value) -> list[str]:
        return [", ".join(f"{name} is {size}" for name, size in value.items())]

    def is_valid(self, value: Value) -> bool:
        sizes = value.values() if isinstance(value, dict) else ()
        return bool(sizes) and all(type(n) is int and n > 0 and n.bit_count() == 1 for n in sizes)

    @staticmethod
    def key_of(value: Value) -> str:
        return json.dumps(value, sort_keys=True)


class Polynomials(Kind):
    """Marks the module for the peephole of `ptx.py`."""

    name = "polynomials"

    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        is_nvidia = draft.options["target"]["backend"] == "cuda"
        has_erf = any(argument_of(op, "erf") for op in draft.module.walk())
        return [Proposal(True, is_first_guess=True)] if is_nvidia and has_erf else []

    def apply(self, draft: Draft, value: Value) -> None:
        draft.module.attributes[SPLIT_POLYNOMIALS] = UNIT

    def describe(self, draft: Draft, value: Value) -> list[str]:
        return ["erf computes both of its polynomials, which saves moving their coefficients"]


class Warps(Kind):
    """Triton compiles the TTIR for another number of warps, and so plans dots and loops anew."""

    name = "warps"
    accuracy = Accuracy.EXACT_ON_REQUEST

    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        if draft.options["num_ctas"] > 1 or any(map(self._depends_on_warps, draft.module.walk())):
            return []
        if situation.exact and has_sums(draft.module):
            return []
        warps, lanes = draft.options["num_warps"], draft.options["target"]["warp_size"]
        counts = (warps // 2, warps * 2, warps // 4, warps * 4, warps // 8)
        return [Proposal(count) for count in counts if 1 <= count <= MOST_THREADS // lanes]

    def _depends_on_warps(self, op: Operation) -> bool:
        if isinstance(op, tt.ElementwiseInlineAsmOp):  # It may read the number of its thread.
            return "%" in op.asm_string.data.replace("%=", "")
        return "tt.warp_specialize" in op.attributes

    def apply(self, draft: Draft, value: Value) -> None:
        draft.options["num_warps"] = value

    def describe(self, draft: Draft, value: Value) -> list[str]:
        return [f"{counted(value, 'warp')}, not {draft.options['num_warps']}"]

    def is_valid(self, value: Value) -> bool:
        return type(value) is int and value > 0 and value.bit_count() == 1


class WarpsOfTtgir(Warps):
    """Where there is no TTIR, the layouts are taken off and chosen as Triton would choose them."""

    name = "ttgir-warps"
    stage = Stage.TTGIR

    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        return [] if situation.has_ttir else super().propose(draft, situation)

    def _depends_on_warps(self, op: Operation) -> bool:
        return (
            super()._depends_on_warps(op)
            or any(isinstance(each, MemDescType) for each in op.result_types)
            or isinstance(op, tt.DotOp | tt.CallOp | ttg.WarpSpecializeOp)
            or (isinstance(op, tt.ReshapeOp) and op.efficient_layout is not None)
        )

    def apply(self, draft: Draft, value: Value) -> None:
        module = draft.module
        for op in list(module.walk()):
            if isinstance(op, ttg.ConvertLayoutOp):
                op.result.replace_all_uses_with(op.src)
                op.detach()
                op.erase()
                continue
            arguments = (each for region in op.regions for b in region.blocks for each in b.args)
            for each in (*op.results, *arguments):
                if is_tensor(each.type):
                    retype(each, with_encoding(each.type, None))
            if isinstance(op, arith.ConstantOp) and isinstance(op.value, DenseAttr):
                op.value = DenseAttr(op.result.type, op.value.elements)
        options = f"target={module.attributes['ttg.target']} num-warps={value}"
        options += f" threads-per-warp={draft.options['target']['warp_size']}"
        del module.attributes["ttg.num-warps"]
        clean_up = "tritongpu-remove-layout-conversions,cse,canonicalize"
        convert = f"convert-triton-to-tritongpu{{{options}}}"
        run(module, f"cse,{convert},tritongpu-coalesce,{clean_up},{clean_up}")


class Layouts(Kind):
    """The value is a choice of `LayoutSearch`, which numbers the ops of the TTGIR."""

    name = "layouts"
    names_ops = True
    stage = Stage.TTGIR
    accuracy = Accuracy.EXACT_ON_REQUEST

    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        search = LayoutSearch(draft.module, exact=situation.exact)
        if situation.current is None:
            found = search.best(_PREDICTED_BEST)
        else:
            joined = (search.combined(situation.current, each) for each in situation.rivals)
            found = (*filter(None, joined), *search.neighbours(situation.current))
        return [Proposal(each.choice) for each in found if each.choice]

    def apply(self, draft: Draft, value: Value) -> None:
        apply_choice(draft.module, value, exact=draft.exact)

    def describe(self, draft: Draft, value: Value) -> list[str]:
        """Ops that change alike are taken together."""
        alike: dict[tuple[str, str], list[Operation]] = {}
        for change in changes_of(draft.module, value):
            alike.setdefault(contrast(change.before, change.after), []).append(change.op)
        if alike:
            return [f"{_mention(ops)}: {new} (was {old})" for (old, new), ops in alike.items()]
        conversions = [op for op in draft.module.walk() if isinstance(op, ttg.ConvertLayoutOp)]
        near = f", near the {_mention(conversions)}" if conversions else ""
        return [f"only arithmetic takes other layouts{near}"]

    def is_valid(self, value: Value) -> bool:
        return isinstance(value, dict) and all(type(each) is str for each in value.values())


def _mention(ops: Sequence[Operation]) -> str:
    """Such as `load, store at k.py:3, 7`."""
    kinds = dict.fromkeys(_NOUNS.get(op.name, op.name.partition(".")[2]) for op in ops)
    places = sorted({(PurePath(p.file).name, p.line) for p in map(source_position, ops) if p})
    files = groupby(places, key=lambda place: place[0])
    where = " and ".join(f"{file}:{', '.join(str(n) for _, n in lines)}" for file, lines in files)
    return f"{', '.join(kinds)} at {where or 'an unknown place'}"


class Registers(Kind):
    """A limit on the registers of a thread, on NVIDIA's cards."""

    name = "registers"
    stage = Stage.TTGIR

    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        module = draft.module
        # Warp specialization shares registers out by the limit, and the user's own limit stands.
        is_specialized = any(isinstance(op, ttg.WarpSpecializeOp) for op in module.walk())
        if is_specialized or "ttg.maxnreg" in module.attributes or not gpu_of(module).capability:
            return []
        return map(Proposal, self._limits(module, situation.registers))

    def _limits(self, module: ModuleOp, used: int) -> Iterator[int]:
        """Those that let more programs share an SM, and those that give each more room."""
        gpu = gpu_of(module)
        alone = gpu.registers_per_sm // (num_warps(module) * threads_per_warp(module))
        most = min(alone, gpu.registers_per_thread)
        steps = {alone // n // _REGISTER_STEP * _REGISTER_STEP for n in range(1, 65)}
        fewer = sorted((n for n in steps if _FEWEST_REGISTERS <= n < used), reverse=True)
        # Without a limit, `ptxas` is thrifty, and may issue loads one at a time to stay so.
        more = [n for n in (most, 2 * used // _REGISTER_STEP * _REGISTER_STEP) if used < n <= most]
        yield from dict.fromkeys((*fewer[:1], *more, *fewer[1:2]))

    def apply(self, draft: Draft, value: Value) -> None:
        draft.module.attributes["ttg.maxnreg"] = int_attr(value, i32)

    def describe(self, draft: Draft, value: Value) -> list[str]:
        return [f"at most {value} registers a thread"]

    def is_valid(self, value: Value) -> bool:
        return type(value) is int and value > 0


KINDS: dict[str, Kind] = {
    each.name: each
    for each in (
        *(BlockSizes(), *REWRITES, Polynomials(), Warps()),
        *(WarpsOfTtgir(), Layouts(), Registers()),
    )
}
"""In the order in which they are applied, so those at the TTIR stage come first."""


def allowed_kinds(exact: bool, fast_math: bool, layouts_only: bool) -> list[str]:
    worst = Accuracy.APPROXIMATE if fast_math else Accuracy.REORDERED
    worst = Accuracy.EXACT_ON_REQUEST if exact else worst
    names = [Layouts.name] if layouts_only else KINDS
    return [name for name in names if KINDS[name].accuracy <= worst]
