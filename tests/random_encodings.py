"""Seeded random encodings, each with a shape and a launch that it is valid for."""

from dataclasses import dataclass
from random import Random

from tritonx.dialects.encodings import (
    AmdMfmaEncoding,
    AmdWmmaEncoding,
    BlockedEncoding,
    CgaLayout,
    DistributedEncoding,
    DotOperandEncoding,
    LinearEncoding,
    NvidiaMmaEncoding,
    SliceEncoding,
)
from tritonx.ir.text.attribute_writer import spell
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import HARDWARE, dim_names


@dataclass(frozen=True)
class Launch:
    warps: int
    lanes: int
    ctas: int

    def module(self, body: str) -> str:
        return (
            f'module attributes {{"ttg.num-warps" = {self.warps} : i32, '
            f'"ttg.threads-per-warp" = {self.lanes} : i32, "ttg.num-ctas" = {self.ctas} : i32}} '
            f"{{\n{body}\n}}"
        )


LAUNCHES = [
    Launch(4, 32, 1),
    Launch(1, 32, 1),
    Launch(8, 64, 1),
    Launch(2, 32, 4),
    Launch(4, 64, 2),
]


def tensor_text(shape: tuple[int, ...], encoding: DistributedEncoding, element: str = "i8") -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}, {spell(encoding)}>"


def bits(size: int) -> int:
    return size.bit_length() - 1


class Encodings:
    def __init__(self, seed: int, launch: Launch) -> None:
        self.random, self.launch = Random(seed), launch

    def shape(self) -> tuple[int, ...]:
        rank = self.random.choice((1, 2, 2, 2, 3))
        return self.factors(1 << self.random.randint(1, 13), rank)

    def factors(self, product: int, rank: int) -> tuple[int, ...]:
        dims = self.random.choices(range(rank), k=bits(product))
        return tuple(1 << dims.count(dim) for dim in range(rank))

    def any(self, shape: tuple[int, ...]) -> DistributedEncoding:
        makers = [self.blocked, self.blocked, self.default, self.linear]
        if len(shape) < 3:
            makers.append(self.slice)
        if len(shape) in (2, 3):
            makers += [self.mma, self.dot_operand, self.dot_operand]
        return self.random.choice(makers)(shape)

    def default(self, shape: tuple[int, ...]) -> BlockedEncoding:
        return BlockedEncoding.spread(shape, self.launch.warps, self.launch.lanes, self.launch.ctas)

    def blocked(self, shape: tuple[int, ...]) -> BlockedEncoding:
        rank = len(shape)
        return BlockedEncoding(
            self.factors(self.random.choice((1, 2, 4, 16)), rank),
            self.factors(self.launch.lanes, rank),
            self.factors(self.launch.warps, rank),
            tuple(self.random.sample(range(rank), rank)),
            self.cga(rank),
        )

    def slice(self, shape: tuple[int, ...]) -> SliceEncoding:
        dim = self.random.randint(0, len(shape))
        return SliceEncoding(dim, self.any((*shape[:dim], 2, *shape[dim:])))

    def linear(self, shape: tuple[int, ...]) -> LinearEncoding:
        """Sometimes made for another shape, which it then has to be fitted to."""
        if self.random.random() < 0.2:
            shape = self.factors(1 << self.random.randint(1, 10), len(shape))
        counts = [bits(self.launch.lanes), bits(self.launch.warps), bits(self.launch.ctas)]
        bases = self.units(shape)
        spare = max(0, sum(counts) - len(bases)) + self.random.choice((0, 0, 1, 2))
        bases += [(0,) * len(shape)] * spare
        self.random.shuffle(bases)
        counts.insert(0, len(bases) - sum(counts))
        named = {name: [bases.pop() for _ in range(n)] for name, n in zip(HARDWARE, counts)}
        return LinearEncoding(LinearLayout(named, dim_names(len(shape))))

    def perturbed(self, encoding: DistributedEncoding, shape: tuple[int, ...]) -> LinearEncoding:
        """The same layout with a few bases exchanged, mostly within a warp."""
        layout = encoding.linear_layout(shape)
        bases = {name: list(each) for name, each in layout.bases.items()}
        bases["register"] += [(0,) * len(shape)] * self.random.randint(0, 2)
        names = HARDWARE[: self.random.choice((2, 2, 4))]
        slots = [(bases[name], bit) for name in names for bit in range(len(bases[name]))]
        for _ in range(self.random.randint(1, 3)):
            (first, i), (second, j) = self.random.sample(slots, 2)
            first[i], second[j] = second[j], first[i]
        return LinearEncoding(LinearLayout(bases, layout.out_dims))

    def mma(self, shape: tuple[int, ...]) -> NvidiaMmaEncoding | AmdMfmaEncoding | AmdWmmaEncoding:
        choice, rank = self.random.choice, len(shape)
        warps, cga = self.factors(self.launch.warps, rank), self.cga(rank)
        if self.launch.lanes == 64:
            tile = choice(((32, 32, 8), (16, 16, 16), (64, 4, 16), (4, 64, 16)))
            transposed = tile[0] == 64 or choice((True, False))
            tiles = choice(((), self.factors(4, rank)))
            width = choice((32, 32, 64)) if tile[0] == 16 else 32
            return AmdMfmaEncoding(3, warps, tile, transposed, cga, tiles, width)
        if choice((True, False)):
            if rank == 2 and choice((True, False)):
                return NvidiaMmaEncoding(3, 0, warps, (16, choice((8, 32, 128)), 16), cga)
            return NvidiaMmaEncoding(2, 0, warps, (1, choice((8, 16, 16)), 8)[-rank:], cga)
        version, tile = choice(
            ((1, (16, 16, 16)), (2, (16, 16, 32)), (3, (16, 16, 64)), (3, (32, 16, 128)))
        )
        # Triton's text does not give the rank of a tiling that has no bases.
        bases = self.units(self.factors(max(2, self.launch.warps * choice((1, 4))), rank))
        self.random.shuffle(bases)
        count = bits(self.launch.warps)
        tiling = LinearLayout({"register": bases[count:], "warp": bases[:count]}, dim_names(rank))
        return AmdWmmaEncoding(version, tiling, choice((True, False)), cga, tile)

    def dot_operand(self, shape: tuple[int, ...]) -> DotOperandEncoding:
        op_idx = self.random.randint(0, 1)
        if self.random.random() < 0.2:
            return DotOperandEncoding(op_idx, self.blocked(shape))
        parent = self.mma(shape)
        if isinstance(parent, NvidiaMmaEncoding) and parent.is_hopper:
            op_idx = 0
        widths = (8, 16) if isinstance(parent, AmdWmmaEncoding) else (1, 2, 4, 8)
        return DotOperandEncoding(op_idx, parent, self.random.choice(widths))

    def cga(self, rank: int) -> CgaLayout:
        copies = self.random.randint(0, min(1, bits(self.launch.ctas)))
        bases = self.units(self.factors(self.launch.ctas >> copies, rank)) + [(0,) * rank] * copies
        self.random.shuffle(bases)
        return CgaLayout(tuple(bases))

    @staticmethod
    def units(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
        return [
            tuple(1 << bit if other == dim else 0 for other in range(len(shape)))
            for dim, size in enumerate(shape)
            for bit in range(bits(size))
        ]
