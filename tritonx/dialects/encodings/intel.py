"""The layouts of Intel's matrix and block-load instructions."""

from typing import Self

from xdsl.ir import Attribute

from tritonx.dialects.encodings.base import DistributedEncoding, MmaEncoding
from tritonx.dialects.encodings.cga import CGA_FIELDS, ONE_CTA, CgaLayout
from tritonx.dialects.encodings.fields import (
    Sizes,
    number,
    numbers,
    read_fields,
    require_one_of,
    require_order,
    require_powers_of_two,
    spell_fields,
)
from tritonx.ir.definitions.constraints import require
from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, REGISTER, WARP, along, grid, row_major, with_order


class _IntelEncoding(DistributedEncoding):
    REGROUPS_REGISTERS = False

    def verify_tensor(
        self,
        shape: Shape,
        element_type: Attribute,
        num_warps: int,
        threads_per_warp: int,
        num_ctas: int,
    ) -> None:
        """Intel's compiler does not hold its own encodings to the kernel's launch."""
        self.linear_layout(shape)


def _rows_of_lanes(
    lanes: int, run: LinearLayout, width: int, height: int, dims: tuple[int, int]
) -> LinearLayout:
    """One warp's tile of `height` by `width` runs. Lanes fill rows; registers take those left."""
    rows, columns = dims
    rows_at_once = max(1, lanes // width)
    return (
        grid(REGISTER, (1,) * (columns + 1), dims)
        * run
        * along(LANE, width, columns)
        * along(LANE, rows_at_once, rows)
        * along(REGISTER, max(1, height // rows_at_once), rows)
    )


_DPAS_FIELDS = {
    **dict.fromkeys(("repeatCount", "systolicDepth", "executionSize", "opsPerChan"), number),
    "threadsPerWarp": number,
    "warpsPerCTA": numbers,
    "repCluster": numbers,
    "fp4KPack": number,
}


class DpasEncoding(_IntelEncoding, MmaEncoding):
    """The result of the DPAS instruction. Each warp has `rep_cluster` adjacent tiles of it."""

    name = "ttig.dpas"
    CHAINS_INTO_DOT_OPERAND = True

    repeat_count: int
    systolic_depth: int
    execution_size: int
    ops_per_channel: int
    threads_per_warp: int
    warps_per_cta: Sizes
    rep_cluster: Sizes
    fp4_k_pack: int | None = None

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        # The fields A, B and C follow from the others.
        fields = read_fields(reader, _DPAS_FIELDS, skip_unknown=True)
        fields.setdefault("fp4KPack", None)
        return cls(*(fields[name] for name in _DPAS_FIELDS))

    def spell(self, writer: AttributeWriter) -> str:
        *batch, down, across = self.rep_cluster
        ones = (1,) * len(batch)
        rows, columns = self.repeat_count * down, self.execution_size * across
        depth = self.systolic_depth * self.ops_per_channel
        return spell_fields(
            repeatCount=self.repeat_count,
            systolicDepth=self.systolic_depth,
            executionSize=self.execution_size,
            opsPerChan=self.ops_per_channel,
            fp4KPack=self.fp4_k_pack,
            threadsPerWarp=self.threads_per_warp,
            warpsPerCTA=self.warps_per_cta,
            repCluster=self.rep_cluster,
            A=(*ones, rows, depth),
            B=(*ones, depth, columns),
            C=(*ones, rows, columns),
        )

    def verify(self) -> None:
        require(1 <= self.repeat_count <= 8, f"a repeatCount of 1 to 8, found {self.repeat_count}")
        require_one_of("opsPerChan", self.ops_per_channel, (1, 2, 4))
        require_one_of("systolicDepth", self.systolic_depth, (8,))
        require_one_of("the length of repCluster", len(self.rep_cluster), (2, 3))
        require_powers_of_two("executionSize", [self.execution_size])
        require(
            self.threads_per_warp >= self.execution_size,
            f"threadsPerWarp of at least the executionSize, {self.execution_size}",
        )
        if self.fp4_k_pack is not None:
            require_one_of("fp4KPack", self.fp4_k_pack, (2,))
            require_one_of("opsPerChan with fp4KPack", self.ops_per_channel, (4,))

    @property
    def rank(self) -> int:
        return len(self.warps_per_cta)

    @property
    def _a_run(self) -> int:
        """A lane holds 16 bits of A at a time, or one element of 32."""
        return max(1, self.ops_per_channel // 2)

    @property
    def _a_width(self) -> int:
        return self.systolic_depth * self.ops_per_channel // self._a_run

    def build_layout(self, shape: Shape) -> LinearLayout:
        m, n = self.matrix_dims()
        tile = self._tile(LinearLayout.empty(), self.execution_size, self.repeat_count)
        return self._cover(tile, (n, m), (n, m), None, shape)

    def verify_operand(self, op_idx: int, k_width: int) -> None:
        require_one_of("kWidth", k_width, [self.ops_per_channel if op_idx else self._a_run])
        require(
            op_idx == 1 or self.repeat_count * self._a_width >= self.threads_per_warp,
            f"a tile of A with something for each of {self.threads_per_warp} lanes",
        )

    def operand_layout(self, op_idx: int, k_width: int, shape: Shape) -> LinearLayout:
        k, other = self.operand_order(op_idx)[:2]
        run = along(REGISTER, k_width, k)
        if op_idx == 0:
            tile = self._tile(run, self._a_width, self.repeat_count)
        else:
            tile = self._tile(run, self.execution_size, self.systolic_depth)
        return self._cover(tile, (other,), (k, other), k, shape)

    def operand_warp_size(self, operand: LinearLayout) -> int:
        return self.threads_per_warp

    def _tile(self, run: LinearLayout, width: int, height: int) -> LinearLayout:
        return _rows_of_lanes(self.threads_per_warp, run, width, height, self.matrix_dims())

    def _cover(
        self, tile: LinearLayout, clustered: Sizes, order: Sizes, k: int | None, shape: Shape
    ) -> LinearLayout:
        """Repeats an instruction's tile within a warp, over warps, and then along `order`."""
        require(len(self.rep_cluster) == self.rank, "repCluster as long as warpsPerCTA")
        tile *= grid(REGISTER, self.rep_cluster, clustered)
        tile *= grid(WARP, self.warps_per_cta, row_major(self.rank), k)
        return ONE_CTA.cover(with_order(tile, (*order, *range(self.rank - 2))), shape)


_BLOCK_FIELDS = {
    "warpsPerCTA": numbers,
    "instrShape": numbers,
    "numBlocks": number,
    "order": numbers,
    "kWidth": number,
    "threadsPerWarp": number,
}


class Subgroup2DBlockEncoding(_IntelEncoding, MmaEncoding):
    """The registers that a 2D block load fills."""

    name = "ttig.subgroup_2d_block"

    warps_per_cta: Sizes
    instr_shape: Sizes
    num_blocks: int
    order: Sizes
    k_width: int
    threads_per_warp: int
    cga: CgaLayout = ONE_CTA

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        fields = read_fields(reader, _BLOCK_FIELDS | CGA_FIELDS, skip_unknown=True)
        return cls(*[fields[name] for name in _BLOCK_FIELDS], cga=CgaLayout.from_fields(fields))

    def spell(self, writer: AttributeWriter) -> str:
        # Intel writes the last four fields without spaces.
        spaced = spell_fields(
            warpsPerCTA=self.warps_per_cta, **self.cga.fields(), instrShape=self.instr_shape
        )
        return (
            f"{spaced.removesuffix('}>')}, numBlocks={self.num_blocks}, order={list(self.order)},"
            f" kWidth={self.k_width}, threadsPerWarp={self.threads_per_warp}}}>"
        )

    def verify(self) -> None:
        require(
            len(self.warps_per_cta) == len(self.instr_shape) == len(self.order) == 2,
            "warpsPerCTA, instrShape and order of length 2",
        )
        require_order("order", self.order)
        require_one_of("kWidth", self.k_width, (1, 2, 4))
        require_one_of("threadsPerWarp", self.threads_per_warp, (16,))
        self.cga.verify(self.rank)

    @property
    def rank(self) -> int:
        return 2

    def build_layout(self, shape: Shape) -> LinearLayout:
        require_powers_of_two("instrShape", self.instr_shape)
        height, width = self.instr_shape
        run = max(1, width // self.threads_per_warp)
        pack = along(REGISTER, run, 1)
        tile = _rows_of_lanes(self.threads_per_warp, pack, width // run, height, (0, 1))
        tile *= along(REGISTER, self.num_blocks, 1)
        tile *= grid(WARP, self.warps_per_cta, row_major(2), broadcast=self.order[0])
        return self.cga.cover(with_order(tile, (0, 1)), shape)

    def verify_operand(self, op_idx: int, k_width: int) -> None:
        raise Invalid("expected the result of a dot as parent, found a block load's")


_WARP_FIELDS = {"sizePerThread": numbers, "threadsPerWarp": numbers, "order": numbers}


class WarpEncoding(_IntelEncoding):
    """A tile that one warp holds."""

    name = "ttig.warp"

    size_per_thread: Sizes
    threads_per_warp: Sizes
    order: Sizes

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        fields = read_fields(reader, _WARP_FIELDS)
        return cls(*(fields[name] for name in _WARP_FIELDS))

    def spell(self, writer: AttributeWriter) -> str:
        return spell_fields(
            sizePerThread=self.size_per_thread,
            threadsPerWarp=self.threads_per_warp,
            order=self.order,
        )

    def verify(self) -> None:
        require(
            len(self.size_per_thread) == len(self.threads_per_warp) == self.rank,
            "sizePerThread and threadsPerWarp as long as order",
        )
        require_order("order", self.order)

    @property
    def rank(self) -> int:
        return len(self.order)

    def build_layout(self, shape: Shape) -> LinearLayout:
        """Intel defines none; this reads it as a blocked encoding of a single warp."""
        registers = grid(REGISTER, self.size_per_thread, self.order)
        lanes = grid(LANE, self.threads_per_warp, self.order)
        return ONE_CTA.cover(registers * lanes * along(WARP, 1, 0), shape)
