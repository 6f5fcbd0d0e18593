"""Holds what Triton believes of a kernel's integers and pointers against the values of a run.

Triton's back end takes two shortcuts on the word of axis info, which includes the hints
`tt.contiguity`, `tt.divisibility` and `tt.constancy`:

- It loads or stores a vector of elements with the address and the mask of the first.
- Of the elements that it believes equal, a thread computes only the first.

Each run notes where a shortcut would have given other values. That often does no harm, as in lanes
that are masked off later. So the checker runs the kernel again with the shortcut, and looks.
"""

from collections.abc import Collection
from functools import partial
from math import gcd, prod
from typing import NamedTuple

import numpy as np
from xdsl.ir import BlockArgument, Operation, SSAValue

from tritonx.analysis.axis_info import AxisInfo, AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import HINTS, axes_of, pointee_bytes
from tritonx.analysis.axis_info.solver import MAX_ACCESS_BITS, hints_of
from tritonx.analysis.pointers import is_address
from tritonx.analysis.widths import vector_access
from tritonx.dialects import arith, tt
from tritonx.dialects.encodings.base import contiguous_run, has_layout, layout_of
from tritonx.dialects.functions import parameters_of
from tritonx.dialects.tt.attributes import RMW_KIND
from tritonx.interpreter.addresses import offset_at
from tritonx.interpreter.arguments import name_of
from tritonx.interpreter.checker.sources import Kernel
from tritonx.interpreter.machine import Machine, Meaning, Overrides, Value, attribute, current_name
from tritonx.interpreter.numbers import Array, unsigned
from tritonx.ir.definitions.operations import Op
from tritonx.ir.types import element_count, is_tensor, shape_of
from tritonx.linear.tensors import REGISTER

_VECTORIZED = {
    **dict.fromkeys(("tt.load", "tt.store", "tt.atomic_rmw"), "ptr"),
    "ttg.async_copy_global_to_local": "src",
    **{f"amdg.buffer_{kind}": "offsets" for kind in ("load", "store", "load_to_local")},
}
"""The operand that has the addresses, by the op's name."""
_FEWEST_THREADS = 32
"""One warp, which gives each thread the most elements."""
_SHOWN = 4
"""How many elements a message quotes."""


class _Vector(NamedTuple):
    """One instruction moves `width` elements along `dim`, whose addresses lie `step` apart."""

    dim: int
    width: int
    step: int
    alignment: int
    addresses: int
    mask: int
    """The places of these two among the op's operands."""

    def operands(self, given: tuple[Value, ...]) -> list[Value] | None:
        """Those that the op acts on as vectors, unless that comes to the same."""
        addresses, mask = given[self.addresses], (*given, None)[self.mask]
        shape = addresses.shape
        runs = (*shape[: self.dim], -1, self.width, prod(shape[self.dim + 1 :]))
        addresses, first = addresses.reshape(runs), np.s_[..., :1, :]
        # The GPU would trap on an address that is not aligned. Here it reads the wrong elements.
        aligned = addresses[first] & -self.alignment
        taken = aligned + self.step * np.arange(self.width, dtype=addresses.dtype)[:, None]
        wrong, changed = taken != addresses, list(given)
        changed[self.addresses] = taken.reshape(shape)
        if mask is not None:
            mask = np.broadcast_to(mask, shape).reshape(runs)
            wrong = wrong & mask | (mask != mask[first])
            changed[self.mask] = np.broadcast_to(mask[first], mask.shape).reshape(shape)
        return changed if wrong.any() else None


class FalseClaim(NamedTuple):
    value: SSAValue
    is_hint: bool
    words: str
    """Such as "multiples of 4, but has 6"."""


class Claims:
    """For a kernel without layouts, Triton is taken to choose those with the most shortcuts."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._facts = AxisInfoAnalysis(kernel.module, like_triton=True)
        self._vectors = {op: found for op in kernel.ops if (found := self._vector_of(op))}
        self._copies = {op: found for op in kernel.ops if (found := self._copies_in(op))}

    def shortcuts(self, wrong: dict[Operation, None], taken: Collection[Operation]) -> Overrides:
        """Takes the shortcuts of some ops, and notes in `wrong` those that change something."""

        def access(meaning: Meaning, op: Operation, machine: Machine, *given: Value) -> Value:
            if (changed := self._vectors[op].operands(given)) is not None:
                wrong[op] = None
            return meaning(op, machine, *(changed if changed and op in taken else given))

        def compute(meaning: Meaning, op: Operation, machine: Machine, *given: Value) -> Value:
            copied = result = meaning(op, machine, *given)
            for dim, originals in self._copies[op].items():
                copied = copied.take(originals, dim)
            if not np.array_equal(unsigned(copied), unsigned(result)):
                wrong[op] = None
            return copied if op in taken else result

        return dict.fromkeys(self._copies, compute) | dict.fromkeys(self._vectors, access)

    def audit(self, user: Operation, arguments: list[Value], found: list[FalseClaim]) -> Overrides:
        """Adds to `found` the first false claim that `user` rests on."""

        def hold(value: SSAValue, held: Value) -> None:
            if isinstance(held, np.ndarray | np.generic) and not found:
                step = pointee_bytes(value.type) if is_address(value) else 1
                if words := _falsehood(self._facts[value], held, step):
                    is_hint = not hints_of(value).keys().isdisjoint(HINTS)
                    found.append(FalseClaim(value, is_hint, words))

        def watch(value: SSAValue, meaning: Meaning, *given: Value) -> Value:
            hold(value, result := meaning(*given))
            return result

        start = user.results if user in self._copies else user.operands
        suspects = self._kernel.backward_slice(start)
        for argument, held in zip(parameters_of(self._kernel.function), arguments):
            if argument in suspects:
                hold(argument, held)
        return {
            op: partial(watch, op.results[0])
            for op in self._kernel.ops
            if len(op.results) == 1 and op.results[0] in suspects and op.name != "ub.poison"
        }

    def _vector_of(self, op: Operation) -> _Vector | None:
        name = _VECTORIZED.get(current_name(op))
        if name is None or not isinstance(op, Op) or not is_tensor(getattr(op, name).type):
            return None
        if isinstance(op, tt.AtomicRMWOp) and RMW_KIND.word(op.atomic_rmw_op) != "fadd":
            return None
        access, facts = vector_access(op), self._facts
        addresses, size = access.addresses, access.element_bytes
        if has_layout(addresses.type):
            dim, held = contiguous_run(layout_of(addresses.type))
        else:
            dim = access.most_contiguous_dim(facts)
            held = element_count(addresses.type) // _FEWEST_THREADS or 1
        step = size if is_address(addresses) else 1
        width = gcd(access.address_limit(facts, dim), access.mask_limit(facts, dim))
        if stated := attribute(op, "contiguity"):
            width = max(width, stated.value.data)
        width = gcd(width, held, shape_of(addresses.type)[dim], MAX_ACCESS_BITS // 8 // size)
        places = map([each.name for each in op.SIGNATURE.operands.all].index, (name, "mask"))
        alignment = width * size if is_address(addresses) else 1
        return _Vector(dim, width, step, alignment, *places) if width > 1 else None

    def _copies_in(self, op: Operation) -> dict[int, Array]:
        """For an op that finds equal elements: by dimension, the index that stands for each."""
        finds_runs = isinstance(op, arith.DivSIOp | arith.DivUIOp | arith.CmpIOp)
        states_runs = "tt.constancy" in op.attributes and len(op.results) == 1 and not op.regions
        if not (finds_runs or states_runs):
            return {}
        result, copies = op.results[0], {}
        for dim, size in enumerate(shape_of(result.type)):
            run = gcd(self._facts[result].constancy[dim], size)
            if finds_runs and all(self._facts[each].constancy[dim] >= run for each in op.operands):
                continue
            bits = run - 1
            if has_layout(result.type):
                bases = layout_of(result.type).bases[REGISTER]
                bits &= sum({basis[dim] for basis in bases if basis[dim] == sum(basis)})
            if bits:
                copies[dim] = np.arange(size) & ~bits
        return copies


def describe_value(value: SSAValue) -> str:
    if isinstance(value, BlockArgument):
        return f"the argument {name_of(value)}"
    return f"the result of {op_of(value).name}"


def op_of(value: SSAValue) -> Operation:
    """The op that a message names for a value."""
    op = value.block.parent_op() if isinstance(value, BlockArgument) else value.owner
    assert isinstance(op, Operation)
    return op


def _falsehood(info: AxisInfo, held: Array, step: int) -> str | None:
    numbers = np.atleast_1d(held)
    for dim, (contiguity, divisibility, constancy) in enumerate(axes_of(info)):
        rows = np.moveaxis(numbers, dim, -1)
        rising, level = (rows.reshape(-1, gcd(n, rows.shape[-1])) for n in (contiguity, constancy))
        unequal = unsigned(level) != unsigned(level[:, :1])
        tests = {f"runs of {constancy} equal elements": (level, unequal)}
        if numbers.dtype.kind == "i":
            firsts = rising[:, :1].astype(np.int64)
            counted = firsts + step * np.arange(rising.shape[1])
            tests[f"runs of {contiguity} that count up"] = rising, rising != counted
            tests[f"multiples of {divisibility}"] = firsts, firsts % divisibility != 0
        for claim, (runs, wrong) in tests.items():
            for row, column in np.argwhere(wrong)[:1]:
                shown = runs[row, max(column - 1, 0) :][:_SHOWN]
                shown = offset_at(shown) if step > 1 else shown
                return f"{claim}, but has {', '.join(map(str, shown.tolist()))}"
    return None
