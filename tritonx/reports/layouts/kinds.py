"""The views of registers, of shared memory and of tensor memory, and what moving data takes."""

from collections.abc import Iterator, Sequence

from xdsl.ir import Attribute

from tritonx.analysis.bank_conflicts import (
    BANK_BITS,
    MAX_VECTOR_BITS,
    Access,
    bank_conflicts,
    padded_offset,
)
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.analysis.gpus import Gpu
from tritonx.dialects.encodings import layout_of
from tritonx.dialects.encodings.memory import OFFSET, PARTITION, SharedEncoding
from tritonx.dialects.encodings.tensor_memory import COLUMN, COLUMN_BITS, ROW, rows_used
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import Shape, bit_width, shape_of
from tritonx.linear.tensors import BLOCK, LANE, REGISTER, WARP
from tritonx.reports.layouts.view import Look, View, place_name
from tritonx.reports.layouts.words import describe, misalignment
from tritonx.reports.quoting import counted

_CONVERSIONS = {
    ConversionKind.REGISTERS: "each thread reorders its own registers",
    ConversionKind.WARP: "threads shuffle within their warp",
    ConversionKind.SHARED: "the tensor goes through shared memory",
}
_BANKS_PER_HUE = MAX_VECTOR_BITS // BANK_BITS
_ROWS_PER_WARP = 32


def view_of(name: str, found: Attribute, gpu: Gpu) -> View:
    """`found` is a tensor type that has a layout, or a memdesc."""
    if not isinstance(found, MemDescType):
        return _Registers(name, found)
    if isinstance(found.encoding, SharedEncoding):
        return _SharedMemory(name, found, gpu)
    return _TensorMemory(name, found)


class _Registers(View):
    PICTURE_LEGEND = (
        "A cell is lane:register, the first if several hold it. A box is one thread's run."
    )

    def __init__(self, name: str, tensor: Attribute) -> None:
        super().__init__(name, shape_of(tensor), layout_of(tensor))
        self.tensor = tensor

    @property
    def counts(self) -> dict[str, int]:
        return {name: self.layout.in_dims[name] for name in (WARP, LANE, REGISTER)}

    def description(self) -> str:
        return describe(self.tensor)

    def summary(self) -> list[str]:
        free = self.layout.free_variables()
        copies = {name: 1 << free[name].bit_count() for name in self.places if free[name]}
        return [_product(self.places), *[f"Each element is in {_product(copies)}."] * bool(copies)]

    def look(self, place: dict[str, int]) -> Look:
        cta = f"CTA {place[BLOCK]} " if BLOCK in self.places else ""
        hue = place[BLOCK] * self.counts[WARP] + place[WARP]
        return Look(hue, place[LANE], f"{cta}warp {place[WARP]}")


def _product(counts: dict[str, int]) -> str:
    return " x ".join(counted(number, place_name(name)) for name, number in counts.items())


class _Memory(View):
    """One stage of a buffer."""

    def __init__(self, name: str, memdesc: MemDescType) -> None:
        super().__init__(name, memdesc.tile_shape, memdesc.layout)
        self.memdesc, self.bits = memdesc, bit_width(memdesc.element_type)

    def _holds(self) -> str:
        return f"Elements are {spell(self.memdesc.element_type)}"


class _SharedMemory(_Memory):
    PICTURE_LEGEND = "A cell is bank:offset, with the offset in elements. A box is one bank."

    def __init__(self, name: str, memdesc: MemDescType, gpu: Gpu) -> None:
        super().__init__(name, memdesc)
        self.gpu, self.padding = gpu, memdesc.encoding.padding

    @property
    def counts(self) -> dict[str, int]:
        sizes = self.layout.in_dims
        partitions = {PARTITION: sizes[PARTITION]} if PARTITION in sizes else {}
        offsets = padded_offset(sizes[OFFSET] - 1, self.padding) + 1
        return {**partitions, "bank": self.gpu.banks, OFFSET: offsets}

    def description(self) -> str:
        offsets = self.layout.bases[OFFSET]
        swizzled = any(sum(step.bit_count() for step in basis) > 1 for basis in offsets)
        words = ["shared memory", *["swizzled"] * swizzled, *["padded"] * bool(self.padding)]
        first = [dim for basis in offsets[:1] for dim, step in enumerate(basis) if step]
        return ", ".join([*words, *(f"contiguous along dim {dim}" for dim in first[:1])])

    def summary(self) -> list[str]:
        size = self.counts[OFFSET] * self.counts.get(PARTITION, 1) * self.bits // 8
        return [f"{self._holds()}, in {counted(size, 'byte')}."]

    def place(self, index: Shape) -> dict[str, int]:
        place = super().place(index)
        offset = padded_offset(place[OFFSET], self.padding)
        return place | {OFFSET: offset, "bank": offset * self.bits // BANK_BITS % self.gpu.banks}

    def look(self, place: dict[str, int]) -> Look:
        hue, shade = divmod(place["bank"], _BANKS_PER_HUE)
        first = hue * _BANKS_PER_HUE
        return Look(hue, shade, f"banks {first}-{first + _BANKS_PER_HUE - 1}")

    def conflicts(self, registers: View) -> Iterator[str]:
        def access(*, store: bool, plain: bool = False) -> Access:
            layouts = registers.layout, self.layout
            return bank_conflicts(
                *layouts, self.bits, self.gpu, store=store, padding=self.padding, plain=plain
            )

        for store, verb, matrix in ((False, "load", "ldmatrix"), (True, "store", "stmatrix")):
            found, plain = access(store=store), access(store=store, plain=True)
            how = f"{_ways(plain)}, with {counted(plain.vector_bytes, 'byte')} a lane"
            how = f"{_ways(found)} with {matrix}; otherwise {how}" if found.is_matrix else how
            yield f"Bank conflicts of a {verb}: {how}."
            if found.alignment < found.vector_bytes:
                yield f"The {verb} is {misalignment(found.vector_bytes, found.alignment)}."


def _ways(access: Access) -> str:
    return "none" if access.ways == 1 else f"{access.ways}-way"


class _TensorMemory(_Memory):
    PICTURE_LEGEND = "A cell is row:column, of 32 bits. A hue is the warp that reaches the row."

    @property
    def counts(self) -> dict[str, int]:
        sizes = self.layout.in_dims
        return {ROW: sizes[ROW], "column": -(-sizes[COLUMN] * self.bits // COLUMN_BITS)}

    def description(self) -> str:
        return "tensor memory"

    def summary(self) -> list[str]:
        return [f"{self._holds()}, in {_product(self.counts | {ROW: rows_used(self.layout)})}."]

    def place(self, index: Shape) -> dict[str, int]:
        place = super().place(index)
        return place | {"column": place[COLUMN] * self.bits // COLUMN_BITS}

    def look(self, place: dict[str, int]) -> Look:
        warp, lane = divmod(place[ROW], _ROWS_PER_WARP)
        return Look(warp, lane, f"warp {warp}")


def notes_on_moving(views: Sequence[View]) -> list[str]:
    """What it takes to get a tensor from one of two layouts to the other."""
    match views:
        case _Registers() as source, _Registers() as target:
            kind = conversion_kind(source.tensor, target.tensor)
            how = "the layouts are equal" if source.layout == target.layout else _CONVERSIONS[kind]
            return [f"Conversion: {kind.value} ({how})."]
        case (_Registers() as held, _SharedMemory() as kept) | (
            _SharedMemory() as kept,
            _Registers() as held,
        ):
            return [*kept.conflicts(held)]
        case _:
            return []
