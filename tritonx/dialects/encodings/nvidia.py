"""The layouts of NVIDIA's tensor cores."""

from typing import Self

from tritonx.dialects.encodings.base import MmaEncoding
from tritonx.dialects.encodings.cga import CGA_FIELDS, ONE_CTA, CgaLayout
from tritonx.dialects.encodings.fields import (
    Sizes,
    number,
    numbers,
    read_fields,
    require_one_of,
    spell_fields,
)
from tritonx.ir.definitions.constraints import require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, REGISTER, WARP, along, grid, row_major

_VOLTA, _AMPERE, _HOPPER = 1, 2, 3
_FIELDS = {
    "versionMajor": number,
    "versionMinor": number,
    "warpsPerCTA": numbers,
    "instrShape": numbers,
    **CGA_FIELDS,
}


class NvidiaMmaEncoding(MmaEncoding):
    """The result of `mma` (version 2) or of `wgmma` (version 3).

    Version 1 is read, as it is by Triton up to 3.8, but no tensor can have it.
    """

    name = "ttg.nvidia_mma"
    CHAINS_INTO_DOT_OPERAND = True

    version_major: int
    version_minor: int
    warps_per_cta: Sizes
    instr_shape: Sizes
    cga: CgaLayout = ONE_CTA

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        fields = read_fields(reader, _FIELDS, skip_unknown=True)
        return cls(
            fields["versionMajor"],
            fields.get("versionMinor", 0),
            fields["warpsPerCTA"],
            fields.get("instrShape", ()),
            CgaLayout.from_fields(fields),
        )

    def spell(self, writer: AttributeWriter) -> str:
        return spell_fields(
            versionMajor=self.version_major,
            versionMinor=self.version_minor,
            warpsPerCTA=self.warps_per_cta,
            **self.cga.fields(),
            instrShape=self.instr_shape,
        )

    def verify(self) -> None:
        if self.version_major != _VOLTA:
            require_one_of("versionMajor", self.version_major, (_AMPERE, _HOPPER))
        self.cga.verify(self.rank)

    @property
    def rank(self) -> int:
        return len(self.warps_per_cta)

    @property
    def is_hopper(self) -> bool:
        return self.version_major == _HOPPER

    def build_layout(self, shape: Shape) -> LinearLayout:
        rows, columns = self._instruction()
        tile = self._fragment(row_major(self.rank), 2, rows, columns) * self._warps()
        return self.cga.cover(tile, shape)

    def verify_operand(self, op_idx: int, k_width: int) -> None:
        if self.version_major == _VOLTA:
            require(k_width == 0, "no kWidth with a parent of versionMajor 1")
        else:
            require(k_width > 0, "a kWidth with an MMA parent")
        require(op_idx == 0 or not self.is_hopper, "opIdx 0, as wgmma reads B from shared memory")

    def operand_layout(self, op_idx: int, k_width: int, shape: Shape) -> LinearLayout:
        rows, order = self._instruction()[0], self.operand_order(op_idx)
        depth = k_width * (4 if rows == 8 else 8)
        fragment = self._fragment(order, k_width, 8 if op_idx else rows, depth)
        cga = self.cga.replicated_along(order[0], self.rank)
        return cga.cover(fragment * self._warps(broadcast=order[0]), shape)

    def _instruction(self) -> tuple[int, int]:
        """The rows and columns of one warp's result."""
        require_one_of("versionMajor", self.version_major, (_AMPERE, _HOPPER))
        rows, columns = self.matrix_dims()
        sizes = self.instr_shape[rows : columns + 1]
        require(len(sizes) == 2 and min(sizes) >= 8, "an instrShape of at least 8 by 8")
        return sizes[0], sizes[1]

    def _fragment(self, order: Sizes, run: int, height: int, width: int) -> LinearLayout:
        """One warp's tile: 8 rows of 4 lanes, each with `run` elements along `order[0]`."""
        inner, outer = order[:2]
        return (
            grid(REGISTER, (1,) * self.rank, order)
            * along(REGISTER, run, inner)
            * along(LANE, 4, inner)
            * along(LANE, 8, outer)
            * along(REGISTER, height // 8, outer)
            * along(REGISTER, width // (4 * run), inner)
        )

    def _warps(self, broadcast: int | None = None) -> LinearLayout:
        order = self.operand_order(1) if self.is_hopper else row_major(self.rank)
        return grid(WARP, self.warps_per_cta, order, broadcast)
