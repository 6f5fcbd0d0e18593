"""The layouts of AMD's matrix cores."""

from typing import Self

from tritonx.dialects.encodings.base import MmaEncoding
from tritonx.dialects.encodings.cga import CGA_FIELDS, ONE_CTA, CgaLayout
from tritonx.dialects.encodings.fields import (
    Fields,
    Sizes,
    number,
    numbers,
    read_braces,
    read_fields,
    require_one_of,
    spell_braces,
    spell_fields,
    vectors,
)
from tritonx.dialects.encodings.legacy import WARP_GRID_FIELDS, WarpGrid
from tritonx.dialects.encodings.linear import layout_from_bases
from tritonx.ir.definitions.constraints import require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape, bit_width
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import (
    LANE,
    REGISTER,
    WARP,
    along,
    copies,
    dim_name,
    grid,
    is_permutation,
    row_major,
    with_order,
)

_MFMA_LANES = 64
_MFMA_TILES = ((32, 32), (16, 16), (64, 4), (4, 64))
_MFMA_FIELDS = {
    "version": number,
    "warpsPerCTA": numbers,
    "instrShape": numbers,
    "isTransposed": AttributeReader.boolean,
    "tilesPerWarp": numbers,
    "elementBitWidth": number,
    "versionMajor": number,
    "versionMinor": number,
    "elementType": lambda reader: bit_width(reader.type()),
    **CGA_FIELDS,
}


class AmdMfmaEncoding(MmaEncoding):
    """The result of a CDNA matrix instruction. An empty `tiles_per_warp` means one tile."""

    name = "ttg.amd_mfma"

    version: int
    warps_per_cta: Sizes
    instr_shape: Sizes
    is_transposed: bool
    cga: CgaLayout = ONE_CTA
    tiles_per_warp: Sizes = ()
    element_bit_width: int = 32
    version_minor: int | None = None
    """Only Triton 3.4 has one."""

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        fields = read_fields(reader, _MFMA_FIELDS, skip_unknown=True)
        tiles = fields.get("tilesPerWarp", ())
        return cls(
            fields.get("version", fields.get("versionMajor", 0)),
            fields["warpsPerCTA"],
            fields["instrShape"],
            fields.get("isTransposed", False),
            CgaLayout.from_fields(fields),
            tiles if any(count != 1 for count in tiles) else (),
            fields.get("elementBitWidth", fields.get("elementType", 32)),
            fields.get("versionMinor", 0) if "versionMajor" in fields else None,
        )

    def spell(self, writer: AttributeWriter) -> str:
        if len(self.instr_shape) == 2 or self.version_minor is not None:
            return self._spell_without_k()
        return spell_fields(
            version=self.version,
            warpsPerCTA=self.warps_per_cta,
            instrShape=self.instr_shape,
            isTransposed=self.is_transposed,
            **self.cga.fields(),
            tilesPerWarp=self.tiles_per_warp or None,
            elementBitWidth=None if self.element_bit_width == 32 else self.element_bit_width,
        )

    def _spell_without_k(self) -> str:
        """Triton 3.4 and 3.5 give only M and N of the instruction."""
        return spell_fields(
            **{"version" if self.version_minor is None else "versionMajor": self.version},
            versionMinor=self.version_minor,
            warpsPerCTA=self.warps_per_cta,
            tilesPerWarp=self.tiles_per_warp or None,
            instrShape=self.instr_shape,
            isTransposed=self.is_transposed,
            **self.cga.fields(),
            elementType="f64" if self.element_bit_width == 64 else None,
        )

    def verify(self) -> None:
        require_one_of("version", self.version, range(5))
        require_one_of("M and N of instrShape", self.instr_shape[:2], _MFMA_TILES)
        require_one_of("elementBitWidth", self.element_bit_width, (32, 64))
        require(len(self._tiles) >= self.rank, "tilesPerWarp as long as warpsPerCTA")
        self.cga.verify(self.rank)

    @property
    def rank(self) -> int:
        return len(self.warps_per_cta)

    @property
    def _tiles(self) -> Sizes:
        return self.tiles_per_warp or (1,) * self.rank

    def build_layout(self, shape: Shape) -> LinearLayout:
        (m, n), (rows, columns) = self.matrix_dims(), self.instr_shape[:2]
        require(rows != 64 or self.is_transposed, "isTransposed with a 64 by 4 instruction")
        run = 1 if self.element_bit_width == 64 else 4
        across, down, width = (m, n, rows) if self.is_transposed else (n, m, columns)
        tile = (
            along(REGISTER, run, down)
            * along(LANE, width, across)
            * along(LANE, _MFMA_LANES // width, down)
            * along(REGISTER, rows * columns // (_MFMA_LANES * run), down)
        )
        tile = with_order(tile, (n, m))
        tile *= along(REGISTER, self._tiles[n], n) * along(WARP, self.warps_per_cta[n], n)
        covered = columns * self._tiles[n] * self.warps_per_cta[n]
        tile *= along(REGISTER, max(1, shape[n] // covered), n)
        tile *= along(REGISTER, self._tiles[m], m) * along(WARP, self.warps_per_cta[m], m)
        return self.cga.cover(tile * grid(WARP, self.warps_per_cta, range(m)), shape)

    def verify_operand(self, op_idx: int, k_width: int) -> None:
        require(k_width > 0, "a kWidth with an MFMA parent")

    def operand_layout(self, op_idx: int, k_width: int, shape: Shape) -> LinearLayout:
        order, width = self.operand_order(op_idx), self.instr_shape[op_idx]
        k, other = order[:2]
        lanes_along_k = _MFMA_LANES // width
        # The long side of a 64 by 4 instruction holds 16 steps along K at once.
        steps = max(16 if width == _MFMA_LANES else 1, shape[k] // (k_width * lanes_along_k))
        tile = (
            grid(REGISTER, (1,) * self.rank, order)
            * along(REGISTER, k_width, k)
            * along(LANE, width, other)
            * along(LANE, lanes_along_k, k)
            * along(REGISTER, steps, k)
            * along(REGISTER, self._tiles[other], other)
        )
        return self.cga.cover(tile * grid(WARP, self.warps_per_cta, row_major(self.rank)), shape)


_WMMA_DEFAULT_SHAPE = (16, 16, 16)
_WMMA_SHAPES = {
    1: [_WMMA_DEFAULT_SHAPE],
    2: [_WMMA_DEFAULT_SHAPE, (16, 16, 32)],
    3: [(16, 16, 4), (16, 16, 32), (16, 16, 64), (16, 16, 128), (32, 16, 64), (32, 16, 128)],
}
_WMMA_K_WIDTHS = {1: (8, 16), 2: (4, 8, 16)}


def _read_tiling(reader: AttributeReader) -> Fields:
    return read_braces(reader, {REGISTER: vectors, WARP: vectors}, skip_unknown=True)


_WMMA_FIELDS = {
    "version": number,
    "isTranspose": AttributeReader.boolean,
    "rank": number,
    "ctaLayout": _read_tiling,
    "instrShape": numbers,
    **CGA_FIELDS,
    **WARP_GRID_FIELDS,
}


class AmdWmmaEncoding(MmaEncoding):
    """The result of an RDNA or gfx1250 matrix instruction.

    `cta_layout` maps registers and warps to the instruction's tiles.
    """

    name = "ttg.amd_wmma"

    version: int
    cta_layout: LinearLayout
    is_transposed: bool = False
    cga: CgaLayout = ONE_CTA
    instr_shape: Sizes = _WMMA_DEFAULT_SHAPE
    legacy: WarpGrid | None = None

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        fields = read_fields(reader, _WMMA_FIELDS, skip_unknown=True)
        if legacy := WarpGrid.from_fields(fields):
            cta_layout = legacy.layout()
        else:
            bases = {name: fields["ctaLayout"].get(name, ()) for name in (REGISTER, WARP)}
            rank = fields.get("rank")
            require(rank in (None, 2, 3), f"rank 2 or 3, found {rank}")
            cta_layout = layout_from_bases(bases, rank or 2)
            require(rank in (None, len(cta_layout.out_dims)), f"a ctaLayout of rank {rank}")
        return cls(
            fields["version"],
            cta_layout,
            fields.get("isTranspose", False),
            CgaLayout.from_fields(fields),
            fields.get("instrShape", _WMMA_DEFAULT_SHAPE),
            legacy,
        )

    def spell(self, writer: AttributeWriter) -> str:
        return spell_fields(
            version=self.version,
            isTranspose=self.is_transposed,
            **(self.legacy.fields() if self.legacy else self._tiling_fields()),
            **self.cga.fields(),
            instrShape=None if self.instr_shape == _WMMA_DEFAULT_SHAPE else self.instr_shape,
        )

    def _tiling_fields(self) -> dict[str, object]:
        """Triton leaves out a rank of 3 and an empty `warp`, but cannot read without them."""
        bases = self.cta_layout.bases
        tiling = spell_braces(register=bases[REGISTER] or None, warp=bases[WARP])
        return {"rank": None if self.rank == 2 else self.rank, "ctaLayout": tiling}

    def verify(self) -> None:
        require_one_of("version", self.version, list(_WMMA_SHAPES))
        require_one_of("instrShape", self.instr_shape, _WMMA_SHAPES[self.version])
        require(list(self.cta_layout.in_dims) == [REGISTER, WARP], "a ctaLayout of two inputs")
        require(self.cta_layout.is_surjective(), "a ctaLayout that reaches every tile")
        self.cga.verify(self.rank)

    @property
    def rank(self) -> int:
        return len(self.cta_layout.out_dims)

    @property
    def is_generic(self) -> bool:
        return not is_permutation(self.cta_layout)

    def build_layout(self, shape: Shape) -> LinearLayout:
        m, n = self.matrix_dims()
        across, down = (m, n) if self.is_transposed else (n, m)
        registers, halves = along(REGISTER, 8, down), along(LANE, 2, down)
        tile = grid(REGISTER, (1,) * self.rank, row_major(self.rank)) * along(LANE, 16, across)
        tile *= halves * registers if self.version == 1 else registers * halves
        tile *= along(REGISTER, self.instr_shape[0] // 16, down)
        columns = self.cga.shape_per_cta(shape)[n] // tile.out_dims[dim_name(n)]
        tiling = self.legacy.layout(columns) if self.legacy else self.cta_layout
        return self.cga.cover(with_order(tile * tiling, row_major(self.rank)), shape)

    def verify_operand(self, op_idx: int, k_width: int) -> None:
        if self.version in _WMMA_K_WIDTHS:
            require_one_of("kWidth", k_width, _WMMA_K_WIDTHS[self.version])
        require(k_width > 0, "a kWidth with a WMMA parent")

    def operand_layout(self, op_idx: int, k_width: int, shape: Shape) -> LinearLayout:
        order = self.operand_order(op_idx)
        k, other = order[:2]
        width = self.instr_shape[op_idx ^ self.is_transposed]
        tile = (
            along(REGISTER, k_width, k)
            * along(LANE, 16, other)
            * (copies if self.version == 1 else along)(LANE, 2, k)
            * along(REGISTER, max(1, self.instr_shape[2] // (2 * k_width)), k)
            * along(REGISTER, width // 16, other)
        )
        if self.legacy:
            tile *= along(REGISTER, max(1, shape[k] // tile.out_dims[dim_name(k)]), k)
        tiling = self.cta_layout.resize_out(dim_name(k), 1).without_broadcast(REGISTER)
        cga = self.cga.replicated_along(k, self.rank)
        return cga.cover(with_order(tile * tiling, order), shape)
