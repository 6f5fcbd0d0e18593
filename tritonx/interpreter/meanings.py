"""What each op means, by its name. The interpreter supports exactly these."""

from tritonx.interpreter import (
    aggregates,
    amd,
    control,
    descriptors,
    dots,
    elementwise,
    external,
    global_memory,
    shared,
    synchronization,
    tensor_cores,
    tensors,
)

_PARTS = (
    *(aggregates, amd, control, descriptors, dots, elementwise, external),
    *(global_memory, shared, synchronization, tensor_cores, tensors),
)
MEANINGS = {name: meaning for part in _PARTS for name, meaning in part.MEANINGS.items()}

IRRELEVANT = {
    "it only makes more results undefined, and then any value will do": (
        *("overflowFlags", "isExact", "isDisjoint", "nonNeg"),
        *("fastmath", "fastmathFlags", "fastMath", "ub.poison:value"),
    ),
    "it is a hint for speed": (
        *("cachePolicy", "cache", "evict", "contiguity", "alignment", "efficient_layout"),
        *("force_warp_shuffle", "branch_weights", "loop_annotation", "no_inline"),
        *("warpGroupStartIds", "requestedRegisters", "actualRegisters", "partitionNumWarps"),
        *(f"{name}:*" for name in amd.SCHEDULING),
    ),
    "it changes only how the hardware rounds": (
        *("maxNumImpreciseAcc", "ttng.warp_group_dot:inputPrecision"),
    ),
    "all CTAs of a program, and all warps of a partition, run as one": (
        *("ignore_cta", "fromCTA", "two_ctas", "bCluster", "shared_cluster_state"),
        *("ttng.async_tma_copy_global_to_local:multicast", "ttng.async_tma_gather:multicast"),
        *("warpGroupLocal", "ttng.tmem_wait:kind"),
    ),
    "no other program is ever taken over": ("ttng.clc_get_program_id:dim",),
    "a bulk store reaches global memory as it finishes reading its buffer": ("read_only",),
    "the verifier allows only one value": ("ttng.async_tma_copy_global_to_local:isVolatile",),
    "the types of the op say the same": ("tt.expand_dims:axis", "swizzle_mode"),
    "it is only for block pointers, which are not supported": (
        *("boundaryCheck", "tt.load:padding", "tt.store:padding"),
    ),
    "it says where a function is found, how it is called, or who asked for memory": (
        *("libname", "libpath", "arg_attrs", "res_attrs", "llvm.call:*", "op_bundle_sizes"),
        "third_party_allocation",
    ),
}
"""The properties that meanings do not read, by the reason: `name`, `op:name`, or `op:*` for all.

A test holds that each other property of a supported op is read.
"""

OUTPUTS = frozenset(
    (
        *("tt.store", "tt.atomic_store", "tt.atomic_rmw", "tt.atomic_cas", "tt.print"),
        *("tt.descriptor_store", "tt.descriptor_scatter", "tt.descriptor_reduce"),
        *("ttng.async_tma_copy_local_to_global", "ttng.async_tma_scatter", "ttng.async_tma_reduce"),
        *("amdg.buffer_store", "amdg.buffer_atomic_rmw", "amdg.buffer_atomic_cas"),
    )
)
"""The ops that give a kernel's output."""
