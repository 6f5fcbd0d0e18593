"""The keywords that NVVM's ops take."""

from typing import ClassVar

from tritonx.dialects.keywords import BareWordAttr, WordAttr
from tritonx.dialects.llvm.attributes import EntriesAttr, words


class ShflKindAttr(BareWordAttr):
    name = "nvvm.shfl_kind"
    WORDS: ClassVar = ("bfly", "up", "down", "idx")


class ReductionKindAttr(BareWordAttr):
    name = "nvvm.reduction_kind"
    WORDS: ClassVar = words("add and max min or umax umin xor fmin fmax")


class VoteSyncKindAttr(BareWordAttr):
    name = "nvvm.vote_sync_kind"
    WORDS: ClassVar = ("any", "all", "ballot", "uni")


class MatchSyncKindAttr(BareWordAttr):
    name = "nvvm.match_sync_kind"
    WORDS: ClassVar = ("any", "all")


class RegisterActionAttr(BareWordAttr):
    name = "nvvm.action"
    WORDS: ClassVar = ("increase", "decrease")


class GridDependencyActionAttr(BareWordAttr):
    name = "nvvm.grid_dep_action"
    WORDS: ClassVar = ("wait", "launch_dependents")


class ProxyKindAttr(WordAttr):
    name = "nvvm.proxy_kind"
    WORDS: ClassVar = words("alias async async.global async.shared tensormap generic")


class SharedSpaceAttr(WordAttr):
    name = "nvvm.shared_space"
    WORDS: ClassVar = ("cta", "cluster")


class MemScopeAttr(WordAttr):
    name = "nvvm.mem_scope"
    WORDS: ClassVar = ("cta", "cluster", "gpu", "sys")


class Tcgen05WaitKindAttr(WordAttr):
    name = "nvvm.tcgen05_wait"
    WORDS: ClassVar = ("load", "store")


class Tcgen05FenceKindAttr(WordAttr):
    name = "nvvm.tcgen05_fence"
    WORDS: ClassVar = ("before", "after")


class MmaLayoutAttr(WordAttr):
    name = "nvvm.mma_layout"
    WORDS: ClassVar = ("row", "col")


class MatrixElementAttr(WordAttr):
    name = "nvvm.ld_st_matrix_elt_type"
    WORDS: ClassVar = ("b16", "b8", "b8x16.b6x16_p32", "b8x16.b4x16_p64")


class MatrixShapeAttr(EntriesAttr):
    name = "nvvm.ld_st_matrix_shape"
    KEYS: ClassVar = ("m", "n")
