"""What all encodings have in common, and questions about the tensors that carry them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

from xdsl.ir import Attribute

from tritonx.dialects.encodings.fields import require_powers_of_two
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import require
from tritonx.ir.errors import Invalid
from tritonx.ir.types import Shape, encoding_of, is_tensor, shape_of
from tritonx.linear import LayoutError, LinearLayout
from tritonx.linear.tensors import BLOCK, LANE, REGISTER, WARP, row_major


class Encoding(Record):
    """An attribute that places the elements of a tensor or of a buffer."""

    @property
    def rank(self) -> int:
        raise NotImplementedError

    def linear_layout(self, shape: Sequence[int]) -> LinearLayout:
        """The map from places to indices. Raises `VerifyException` if the shape does not fit."""
        return _linear_layout(self, tuple(shape))

    def build_layout(self, shape: Shape) -> LinearLayout:
        """What `linear_layout` remembers. `shape` has our rank and is made of powers of two."""
        raise NotImplementedError

    def transposed(self, shape: Shape, order: tuple[int, ...]) -> "Encoding | None":
        """For `infer_trans`: the result of a transposition, if this kind has its own rule."""
        return None


@lru_cache(maxsize=4096)
def _linear_layout(encoding: Encoding, shape: Shape) -> LinearLayout:
    encoding_rank = encoding.rank
    require(
        encoding_rank == len(shape),
        f"an encoding of rank {len(shape)}, found one of rank {encoding_rank}",
    )
    require_powers_of_two("the shape", shape)
    try:
        return encoding.build_layout(shape)
    except LayoutError as error:
        raise Invalid(f"#{encoding.name} has no layout: {error}") from None


class UnresolvedEncoding(Record):
    """Stands for a layout that is yet to be chosen. Every shape op passes it on unchanged."""


class DistributedEncoding(Encoding):
    """Spreads a tensor over registers. Its layout maps register, lane, warp and block."""

    REGROUPS_REGISTERS: ClassVar[bool] = True
    """Whether the layouts of `tt.join`, `tt.split` and `ttg.fp4_to_fp` are inferred from it."""

    @property
    def is_generic(self) -> bool:
        """Whether its layouts need a `GenericLinearEncoding`, as swizzled warps do."""
        return False

    def warp_size(self, shape: Shape) -> int:
        return self.linear_layout(shape).in_dims[LANE]

    def verify_tensor(
        self,
        shape: Shape,
        element_type: Attribute,
        num_warps: int,
        threads_per_warp: int,
        num_ctas: int,
    ) -> None:
        """Raises `VerifyException` unless a tensor can have this encoding in such a kernel."""
        sizes = self.linear_layout(shape).in_dims
        for what, wanted, found in (
            ("CTAs", num_ctas, sizes[BLOCK]),
            ("threads per warp", threads_per_warp, self.warp_size(shape)),
            ("warps", num_warps, sizes[WARP]),
        ):
            require(found == wanted, f"an encoding for {wanted} {what}, found one for {found}")

    def with_scaled_run(self, axis: int, doubled: bool) -> "DistributedEncoding | None":
        """For `infer_fp4_to_fp`: this kind with twice or half the adjacent elements a thread."""
        return None


class DotResultEncoding(DistributedEncoding):
    """An encoding that a dot can produce. As a parent, it lays out the dot's operands."""

    def verify_operand(self, op_idx: int, k_width: int) -> None:
        raise NotImplementedError

    def operand_layout(self, op_idx: int, k_width: int, shape: Shape) -> LinearLayout:
        raise NotImplementedError

    def operand_warp_size(self, operand: LinearLayout) -> int:
        return operand.in_dims[LANE]


class MmaEncoding(DotResultEncoding):
    """The accumulator of a matrix instruction."""

    ALIAS = "mma"
    CHAINS_INTO_DOT_OPERAND: ClassVar[bool] = False
    """Whether the back end has a special conversion from this to the operand of the next dot."""

    def matrix_dims(self) -> tuple[int, int]:
        """The dimensions of rows and of columns. One before them is a batch."""
        require(self.rank in (2, 3), f"#{self.name} of rank 2 or 3, found rank {self.rank}")
        return self.rank - 2, self.rank - 1

    def operand_order(self, op_idx: int) -> tuple[int, ...]:
        """An operand's dimensions: K, then M or N, then the batch."""
        rows, columns = self.matrix_dims()
        return row_major(self.rank) if op_idx == 0 else (rows, columns, *range(rows))


def register_order(layout: LinearLayout) -> tuple[int, ...]:
    """The dimensions in the order that registers step along them; the rest row-major."""
    stepped = [dim for basis in layout.bases[REGISTER] for dim, step in enumerate(basis) if step]
    return tuple(dict.fromkeys([*stepped, *row_major(len(layout.out_dims))]))


def contiguous_run(layout: LinearLayout) -> tuple[int, int]:
    """The dimension that registers step along first, and how many adjacent elements they hold."""
    dim, run = register_order(layout)[0], 1
    for basis in layout.bases[REGISTER]:
        if not basis[dim] == sum(basis) == run:
            break
        run *= 2
    return dim, run


def has_layout(value_type: Attribute) -> bool:
    """A valid tensor may have no encoding, or one that means nothing here."""
    return isinstance(encoding_of(value_type), DistributedEncoding)


def layout_of(tensor_type: Attribute) -> LinearLayout:
    """The linear layout of a tensor type that has a distributed encoding."""
    encoding = encoding_of(tensor_type)
    if not isinstance(encoding, DistributedEncoding):
        raise Invalid("expected a tensor with a distributed encoding")
    return _linear_layout(encoding, shape_of(tensor_type))


def elements_per_thread(value_type: Attribute) -> int:
    """How many registers a value takes in each thread."""
    return layout_of(value_type).in_dims[REGISTER] if is_tensor(value_type) else 1


def unique_elements_per_thread(value_type: Attribute) -> int:
    """Like `elements_per_thread`, without the registers that repeat another."""
    if not is_tensor(value_type):
        return 1
    return 1 << sum(map(bool, layout_of(value_type).flat_bases(REGISTER)))


def equivalent(shape: Sequence[int], first: Attribute | None, second: Attribute | None) -> bool:
    """Whether two encodings put every element of a tensor in the same place."""
    if first == second:
        return True
    if not isinstance(first, Encoding) or not isinstance(second, Encoding):
        return False
    return first.linear_layout(shape) == second.linear_layout(shape)
