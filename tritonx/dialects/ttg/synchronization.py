"""Asynchronous copies into shared memory, and the ops that wait."""

import re
from typing import ClassVar

from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, prop_def, result_def, traits_def

from tritonx.dialects.keywords import FlagSet
from tritonx.dialects.tt.cache_hints import ATTRIBUTES, HINTS, CacheHintedOp
from tritonx.dialects.tt.older_syntax import ChangedOp, add_older_forms, respelled
from tritonx.dialects.tt.types import BOOL_LIKE, POINTER_TENSOR, SCALAR_OR_TENSOR, pointee_like
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.rules import require_mutable
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.ir.constants import FALSE, int_attr
from tritonx.ir.definitions.constraints import BOOL, I32
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.traits import DerivedType
from tritonx.ir.effects import GLOBAL_MEMORY, SHARED_MEMORY, Reads, Writes
from tritonx.ir.types import bool_like


class AsyncCopyGlobalToLocalOp(CacheHintedOp, GpuOp):
    """Starts a `tt.load` whose elements go to the buffer `result`."""

    name = "ttg.async_copy_global_to_local"
    src = operand_def(POINTER_TENSOR)
    result = operand_def(MemDescType)
    mask = opt_operand_def(BOOL_LIKE)
    other = opt_operand_def(SCALAR_OR_TENSOR)
    token = result_def(ASYNC_TOKEN)
    cache_policy = opt_prop_def(prop_name="cachePolicy")
    is_volatile = prop_def(BOOL, FALSE, prop_name="isVolatile")
    contiguity = prop_def(I32, int_attr(1))
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(
        DerivedType("mask", "src", bool_like),
        DerivedType("other", "src", pointee_like),
        Reads(GLOBAL_MEMORY),
        Writes(SHARED_MEMORY),
    )
    assembly_format = f"""
        $src `,` $result (`mask` $mask^)? (`other` $other^)? {HINTS} {ATTRIBUTES}
        `:` type($src) `->` type($result)
    """

    def verify_(self) -> None:
        require_mutable(self.result)


class AsyncCommitGroupOp(ChangedOp, GpuOp):
    """Closes a group of the copies that have been started."""

    name = "ttg.async_commit_group"
    input_tokens = var_operand_def(ASYNC_TOKEN)
    async_token = result_def(ASYNC_TOKEN)
    assembly_format = "(`tokens` $input_tokens^)? attr-dict"
    OLDER_TEXT: ClassVar = re.compile(r"\S+ (?:%| loc| \{)")


class AsyncWaitOp(ChangedOp, GpuOp):
    """Waits until at most `num` groups of copies are unfinished."""

    name = "ttg.async_wait"
    async_token = var_operand_def(ASYNC_TOKEN)
    ret_token = result_def(ASYNC_TOKEN)
    num = prop_def(I32)
    assembly_format = "($async_token^)? attr-dict"
    OLDER_TEXT: ClassVar = re.compile(r"\S+  \{")


add_older_forms(
    respelled(AsyncCommitGroupOp, "(`tokens` $input_tokens^)?", "$input_tokens"),
    respelled(AsyncWaitOp, "($async_token^)?", "$async_token"),
)

_ACCESSES = {"local": 1, "global_read": 2, "global_write": 4, "tensor_read": 8, "tensor_write": 16}
_ACCESS_SET = FlagSet({"none": 0, "all": sum(_ACCESSES.values()), **_ACCESSES}, "|")


class BarrierOp(GpuOp):
    """Waits for all threads of the CTA, and makes the named kinds of access visible to them."""

    name = "ttg.barrier"
    addr_space = prop_def(_ACCESS_SET, prop_name="addrSpace")
    assembly_format = "$addr_space"
