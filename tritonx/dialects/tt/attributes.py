"""Triton's enumerations, and the cache policy of a load or a store."""

from typing import Self

from xdsl.ir import Attribute

from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import Keywords, Kind, require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter


def _from_one(*words: str) -> Keywords:
    return Keywords({word: number for number, word in enumerate(words, 1)})


_CACHE_POLICY_WORDS = {
    "cache_modifier": ("none", "ca", "cg", "wb", "cs", "wt", "cv"),
    "eviction_policy": ("evict_normal", "evict_first", "evict_last"),
}

CACHE_MODIFIER = _from_one(*_CACHE_POLICY_WORDS["cache_modifier"])
EVICTION_POLICY = _from_one(*_CACHE_POLICY_WORDS["eviction_policy"])
MEMORY_SEMANTIC = _from_one("relaxed", "acquire", "release", "acq_rel")
MEMORY_SCOPE = _from_one("gpu", "cta", "sys")
PADDING = _from_one("zero", "nan")
RMW_KIND = _from_one("and", "or", "xor", "add", "fadd", "max", "min", "umax", "umin", "exch")
DESCRIPTOR_REDUCE_KIND = _from_one("add", "min", "max", "inc", "dec", "and", "or", "xor")
PROGRAM_AXIS = Keywords(["x", "y", "z"])
ROUNDING = Keywords(["rtz", "rtne"])
PROPAGATE_NAN = Keywords({"none": 0, "all": 0xFFFF})
INPUT_PRECISION = Keywords(["tf32", "tf32x3", "ieee", "bf16x3", "bf16x6"])
SCALED_FORMAT = Keywords(["e4m3", "e5m2", "e2m3", "e3m2", "e2m1", "bf16", "fp16"])


class CachePolicyAttr(Record):
    """`#tt.cache_policy<cache_modifier = ca, eviction_policy = evict_last>`"""

    name = "tt.cache_policy"
    cache_modifier: str = "none"
    eviction_policy: str = "evict_normal"

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        def read_field() -> tuple[str, str]:
            key = reader.choice(_CACHE_POLICY_WORDS)
            reader.expect("=")
            return key, reader.choice(_CACHE_POLICY_WORDS[key])

        fields = reader.list_in("<", ">", read_field)
        require(len(fields) == len(dict(fields)) == 2, "a cache_modifier and an eviction_policy")
        return cls(**dict(fields))

    def spell(self, writer: AttributeWriter) -> str:
        return f"<cache_modifier = {self.cache_modifier}, eviction_policy = {self.eviction_policy}>"

    def verify(self) -> None:
        for key, words in _CACHE_POLICY_WORDS.items():
            require(getattr(self, key) in words, f"a {key} among {', '.join(words)}")


def _cache_policy(*modifiers: str) -> Kind[Attribute]:
    """Triton's policy or a back end's."""
    return Kind(
        f"a cache policy whose cache_modifier is among {', '.join(modifiers)}",
        lambda found: getattr(found, "cache_modifier", None) in modifiers,
    )


LOAD_POLICY = _cache_policy("none", "ca", "cg", "cs", "cv")
STORE_POLICY = _cache_policy("none", "wb", "cg", "cs", "wt")
