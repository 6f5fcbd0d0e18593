"""What a conversion costs and what recomputing a slice costs, in thousandths of an SM cycle.

The figures are Triton's. They are rough, but the pass has to decide as Triton does.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue, Use

from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects import tt
from tritonx.dialects.encodings import layout_of, unique_elements_per_thread
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.internals import defining_op, ops_under, used_value, uses_of
from tritonx.ir.ties import tie_from, tie_into
from tritonx.ir.tracing import trace
from tritonx.ir.types import (
    bit_width,
    element_count,
    element_of,
    is_float,
    is_integer,
    shape_of,
    with_encoding,
)
from tritonx.transforms.layouts.engine.refusals import Duplicates, Refusal, TooCostly

_Values = Mapping[SSAValue, Attribute]
"""The values of a slice, with their new encodings."""

_BANKS = 32
_BANK_BITS = 32
"""Shared memory has this many banks of this width, so a smaller tensor or element costs no less."""

_SLOW_MATH = frozenset(
    [
        "arith.divf",
        *(
            f"math.{name}"
            for names in (
                "exp exp2 expm1 log log2 log10 log1p powf sqrt rsqrt cbrt erf erfc",
                "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh",
                "ctpop ctlz cttz",
            )
            for name in names.split()
        ),
    ]
)
_LOADS = frozenset(("tt.load", "tt.descriptor_load", "ttg.local_load"))


def _bytes(tensor: Attribute, least_elements: int = 0, least_bits: int = 0) -> int:
    """Pointers count as having no width."""
    element = element_of(tensor)
    bits = bit_width(element) if is_integer(element) or is_float(element) else 0
    return max(element_count(tensor), least_elements) * max(bits, least_bits) >> 3


@dataclass(frozen=True)
class CostModel:
    """Costs are in thousandths of an SM cycle, for the whole tensor."""

    convert_per_byte: int
    """A store to and a load from shared memory, and the barriers around them."""
    reordering_is_free: bool
    """Whether a conversion within each thread's registers costs nothing."""
    counts_replication: bool
    """Whether a layout that gives each thread more elements makes arithmetic dearer."""
    follows_ties: bool
    """Whether a value that only flows on into the slice through a loop or branch dies with it."""
    may_duplicate: bool = True
    """Whether an op that has other users may be recomputed at all."""
    cached_read_per_byte: int = 8
    """Loading again what has just been loaded."""
    slow_math_per_byte: int = 8
    """A division or a transcendental function. Other arithmetic costs 1 for each byte."""
    per_reducing_warp: int = 8
    """Repeating a reduction, for each warp along its axis. Each lane costs 1."""

    def of_conversion(self, value: SSAValue, encoding: Attribute) -> int:
        source = cast(TensorType, value.type)
        if conversion_kind(source, with_encoding(source, encoding)) is not ConversionKind.REGISTERS:
            return self.convert_per_byte * _bytes(source, _BANKS, _BANK_BITS)
        return (
            0 if self.reordering_is_free else self.convert_per_byte * _bytes(source, 0, _BANK_BITS)
        )

    def objection(
        self, conversion: ConvertLayoutOp, values: _Values, extra_cost: int = 0
    ) -> Refusal | None:
        """Why recomputing `values`, at `extra_cost` on top, is not worth losing `conversion`."""
        survivors = self.survivors(conversion, values)
        ops = {op: encoding for v, encoding in values.items() if (op := defining_op(v)) is not None}
        if survivors and not self.may_duplicate:
            return Duplicates(defining_op(next(iter(survivors))) or conversion)
        costs: dict[Operation, int] = {conversion: extra_cost}
        for op, encoding in ops.items():
            stays = any(result in survivors for result in op.results)
            if stays and isinstance(op, tt.ReduceOp) and _depends_on_order(op):
                return Duplicates(op)
            costs[op] = self.of_op(op, encoding, stays)
        recompute = sum(costs.values())
        convert = self.of_conversion(conversion.src, conversion.result.type.encoding)
        trace(conversion, "cost", "costs {a}, and recomputing {b}", a=convert, b=recompute)
        if recompute <= convert:
            return None
        return TooCostly(max(costs, key=costs.__getitem__), recompute, convert)

    def survivors(self, conversion: Operation, values: _Values) -> dict[SSAValue, None]:
        """The values that are still needed in their old layouts once they are recomputed."""
        inside = {conversion, *map(defining_op, values)}
        pending = [
            value
            for value in values
            if any(u.operation not in inside and self._escapes(u, values) for u in uses_of(value))
        ]
        found = dict.fromkeys(pending)
        while pending:
            for source in self._sources(pending.pop()):
                if source in values and source not in found:
                    found[source] = None
                    pending.append(source)
        return found

    def _escapes(self, use: Use, values: _Values) -> bool:
        tie = tie_from(use) if self.follows_ties else None
        return tie is None or any(
            target not in values and target.first_use is not None
            for target in tie.op.targets_reached(tie, use)
        )

    def _sources(self, value: SSAValue) -> Iterator[SSAValue]:
        if self.follows_ties and (tie := tie_into(value)) is not None:
            reaching = [use for use in tie.sources if value in tie.op.targets_reached(tie, use)]
            if reaching:
                return map(used_value, reaching)
            return iter(tie.op.operands)
        return iter(value.op.operands if isinstance(value, OpResult) else ())

    def of_op(self, op: Operation, encoding: Attribute, stays: bool) -> int:
        if op.name.startswith(("arith.", "math.")) and op.operands:
            rate = self.slow_math_per_byte if op.name in _SLOW_MATH else 1
            return rate * sum(
                _bytes(result) * (self._replication(result, encoding) - (not stays))
                for result in op.result_types
            )
        if stays and op.name in _LOADS:
            return self.cached_read_per_byte * _bytes(op.results[0].type)
        if stays and isinstance(op, tt.ReduceOp):
            return _spread(op, "lane") + self.per_reducing_warp * _spread(op, "warp")
        return 0

    def _replication(self, tensor: Attribute, encoding: Attribute) -> int:
        if not self.counts_replication:
            return 1
        after = unique_elements_per_thread(with_encoding(tensor, encoding))
        return max(1, after // unique_elements_per_thread(tensor))


def _spread(reduction: tt.ReduceOp, unit: str) -> int:
    """Over how many lanes or warps the reduced axis lies."""
    bases = layout_of(reduction.srcs[0].type).bases[unit]
    return 1 << sum(basis[reduction.axis.value.data] != 0 for basis in bases)


def _depends_on_order(reduction: tt.ReduceOp) -> bool:
    """A float sum or product may round differently in another layout."""
    source = reduction.srcs[0].type
    return (
        is_float(element_of(source))
        and shape_of(source)[reduction.axis.value.data] > 2
        and any(op.name in ("arith.addf", "arith.mulf") for op in ops_under(reduction))
    )
