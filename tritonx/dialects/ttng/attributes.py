"""The attributes and types of TritonNvidiaGPU, other than its encodings."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f32
from xdsl.ir import Attribute

from tritonx.dialects.encodings.fields import read_struct, spell_struct
from tritonx.dialects.keywords import WordAttr
from tritonx.dialects.tt.attributes import CACHE_MODIFIER
from tritonx.dialects.tt.types import AnyTensorDescType
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter

_PRIORITIES = (
    "none",
    "evict_normal",
    "evict_unchanged",
    "evict_first",
    "evict_last",
    "no_allocate",
)
_PREFETCH_SIZES = (64, 128, 256)


class TensorDescIm2ColType(AnyTensorDescType):
    """`!ttng.tensordesc_im2col<64x128xf16, #shared>`: loads pixels by channels of an image."""

    name = "ttng.tensordesc_im2col"

    def verify(self) -> None:
        super().verify()
        require(len(self.shape) == 2, f"a block of rank 2, found rank {len(self.shape)}")


class LoadReductionAttr(WordAttr):
    """`#ttng.redOp<max>`"""

    name = "ttng.redOp"
    WORDS: ClassVar = ("min", "max")


class BlockRepOrderAttr(WordAttr):
    """`#ttng.blockRepOrder<kThenMn>`"""

    name = "ttng.blockRepOrder"
    WORDS: ClassVar = ("mnThenK", "kThenMn")


class CachePolicyAttr(Record):
    """`#ttng.cache_policy<l1 = evict_first>`: hints for NVIDIA's caches."""

    name = "ttng.cache_policy"
    cache_modifier: str = "none"
    l1: str = "none"
    l2_primary: str = "none"
    l2_secondary: str = "none"
    l2_fraction: Attribute | None = None
    l2_prefetch_size: Attribute | None = None

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        def priority(reader: AttributeReader) -> str:
            return reader.choice(_PRIORITIES)

        readers = {
            "cache_modifier": lambda reader: CACHE_MODIFIER.word(CACHE_MODIFIER.read(reader)),
            **dict.fromkeys(("l1", "l2_primary", "l2_secondary"), priority),
            **dict.fromkeys(("l2_fraction", "l2_prefetch_size"), AttributeReader.attribute),
        }
        return cls(**read_struct(reader, readers))

    def spell(self, writer: AttributeWriter) -> str:
        return spell_struct(
            **{
                key: value if isinstance(value, str) else writer.attribute(value)
                for key, default in type(self).FIELDS.items()
                if (value := getattr(self, key)) != default
            }
        )

    def verify(self) -> None:
        fraction, size = self.l2_fraction, self.l2_prefetch_size
        require("none" in (self.cache_modifier, self.l1), "a cache_modifier or l1, not both")
        require(
            (self.l2_primary == "none") == (self.l2_secondary == "none") == (fraction is None),
            "l2_primary, l2_secondary and l2_fraction together",
        )
        require(
            fraction is None
            or (
                isinstance(fraction, FloatAttr)
                and fraction.type == f32
                and 0 < fraction.value.data <= 1
            ),
            "l2_fraction to be an f32 above 0 and at most 1",
        )
        require(
            size is None or (isinstance(size, IntegerAttr) and size.value.data in _PREFETCH_SIZES),
            "l2_prefetch_size to be 64, 128 or 256",
        )
