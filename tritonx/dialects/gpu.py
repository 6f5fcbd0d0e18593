"""The few ops of MLIR's `gpu` dialect that Triton emits."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.keywords import BareWordAttr, WordAttr
from tritonx.ir.constants import int_attr
from tritonx.ir.definitions.constraints import Kind
from tritonx.ir.definitions.operations import Op
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import INDEX

_INDEX_ATTRIBUTE = Kind[IntegerAttr](
    "an index", lambda found: isinstance(found, IntegerAttr) and found.type == INDEX
)


class DimensionAttr(BareWordAttr):
    """`#gpu<dim x>`"""

    name = "gpu.dim"
    WORDS: ClassVar = ("x", "y", "z")


class AddressSpaceAttr(WordAttr):
    """`#gpu.address_space<workgroup>`"""

    name = "gpu.address_space"
    WORDS: ClassVar = ("global", "workgroup", "private", "constant")


class BarrierOp(Op):
    name = "gpu.barrier"
    address_spaces = opt_prop_def(ArrayAttr)
    assembly_format = "(`memfence` $address_spaces^)? attr-dict"


class _IndexOp(Op):
    """A thread's or a block's place along one axis, or how many there are."""

    IN_SYNTAX: ClassVar[tuple[str, ...]] = ("dimension", "upper_bound")

    result = result_def(INDEX)
    dimension = prop_def(DimensionAttr)
    upper_bound = opt_prop_def(_INDEX_ATTRIBUTE)
    traits = traits_def(Pure())

    @classmethod
    def read(cls, reader: Reader) -> Self:
        dimension = DimensionAttr.read(reader)
        has_bound = reader.accept_word("upper_bound")
        bound = {"upper_bound": int_attr(reader.integer(), INDEX)} if has_bound else {}
        return cls.make((), (INDEX,), {**reader.dictionary(), "dimension": dimension, **bound})

    def spell(self, writer: Writer) -> str:
        bound = "" if self.upper_bound is None else f" upper_bound {self.upper_bound.value.data}"
        return f" {self.dimension.word}{bound}{writer.attr_dict(self, self.IN_SYNTAX)}"

    def result_name(self) -> str:
        return f"{self.name.removeprefix('gpu.')}_{self.dimension.word}"


class ThreadIdOp(_IndexOp):
    name = "gpu.thread_id"


class BlockIdOp(_IndexOp):
    name = "gpu.block_id"


class BlockDimOp(_IndexOp):
    name = "gpu.block_dim"


class GridDimOp(_IndexOp):
    name = "gpu.grid_dim"


DIALECT = collect_dialect("gpu", globals())
