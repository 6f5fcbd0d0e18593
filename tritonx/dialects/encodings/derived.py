"""Encodings that are defined by a parent encoding."""

from typing import Self

from tritonx.dialects.encodings.base import DistributedEncoding, DotResultEncoding
from tritonx.dialects.encodings.fields import number, read_fields, require_one_of, spell_fields
from tritonx.ir.definitions.constraints import require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import REGISTER, select_dims


class SliceEncoding(DistributedEncoding):
    """What is left of `parent` when the dimension `dim` is reduced away."""

    name = "ttg.slice"

    dim: int
    parent: DistributedEncoding

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        known = {"dim": number, "parent": AttributeReader.attribute}
        fields = read_fields(reader, known, skip_unknown=True)
        return cls(fields["dim"], fields["parent"])

    def spell(self, writer: AttributeWriter) -> str:
        return spell_fields(dim=self.dim, parent=writer.attribute(self.parent))

    def verify(self) -> None:
        require(isinstance(self.parent, DistributedEncoding), "a distributed encoding as parent")
        rank = self.parent.rank
        require(rank >= 2, f"a parent of rank 2 or more, found rank {rank}")
        require(0 <= self.dim < rank, f"a dim below the parent's rank {rank}, found {self.dim}")

    @property
    def rank(self) -> int:
        return self.parent.rank - 1

    @property
    def is_generic(self) -> bool:
        return self.parent.is_generic

    def build_layout(self, shape: Shape) -> LinearLayout:
        whole = self.parent.linear_layout((*shape[: self.dim], 1, *shape[self.dim :]))
        kept = [dim for dim in range(len(shape) + 1) if dim != self.dim]
        return select_dims(whole, kept).without_broadcast(REGISTER)


class DotOperandEncoding(DistributedEncoding):
    """Operand A (`op_idx` 0) or B (1) of a dot whose result has the encoding `parent`.

    `k_width` is how many adjacent elements along K a thread holds.
    """

    name = "ttg.dot_op"

    op_idx: int
    parent: DotResultEncoding
    k_width: int = 0

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        known = {"opIdx": number, "parent": AttributeReader.attribute, "kWidth": number}
        fields = read_fields(reader, known)
        return cls(fields["opIdx"], fields["parent"], fields.get("kWidth", 0))

    def spell(self, writer: AttributeWriter) -> str:
        parent = writer.attribute(self.parent)
        return spell_fields(opIdx=self.op_idx, parent=parent, kWidth=self.k_width or None)

    def verify(self) -> None:
        require_one_of("opIdx", self.op_idx, (0, 1))
        require(isinstance(self.parent, DotResultEncoding), "a blocked or MMA encoding as parent")
        self.parent.verify_operand(self.op_idx, self.k_width)

    @property
    def rank(self) -> int:
        return self.parent.rank

    @property
    def is_generic(self) -> bool:
        return self.parent.is_generic

    def build_layout(self, shape: Shape) -> LinearLayout:
        return self.parent.operand_layout(self.op_idx, self.k_width, shape)

    def warp_size(self, shape: Shape) -> int:
        return self.parent.operand_warp_size(self.linear_layout(shape))

    def with_scaled_run(self, axis: int, doubled: bool) -> "DotOperandEncoding | None":
        if doubled:
            return self.replace(k_width=self.k_width * 2)
        return self.replace(k_width=self.k_width // 2) if self.k_width > 1 else None
