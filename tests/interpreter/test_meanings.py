"""Each supported op's meaning fits its operands, and accounts for each of its properties."""

import inspect
from types import CodeType, FunctionType, ModuleType

from xdsl.irdl import OpDef

from tritonx.dialects import dialect_factories, tt
from tritonx.dialects.tt.older_syntax import OLDER_FORMS
from tritonx.interpreter import amd
from tritonx.interpreter.global_memory import Access
from tritonx.interpreter.meanings import MEANINGS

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
"""The properties that meanings do not read, by the reason: `name`, `op:name`, or `op:*` for all."""

CLASSES = [op for load in dialect_factories().values() for op in load().operations]
CLASSES += [form for forms in OLDER_FORMS.values() for form in forms]
SUPPORTED = [op for op in CLASSES if op.name in MEANINGS]
DECLARED = {entry for entries in IRRELEVANT.values() for entry in entries}
# The machine divides operands by the first two. A switch reads the others through `cases`.
STRUCTURAL = {"operandSegmentSizes", "resultSegmentSizes", "case_values", "case_operand_segments"}


def _words_in(code):
    for word in (*code.co_names, *code.co_consts):
        yield from _words_in(word) if isinstance(word, CodeType) else [word]


def _words_behind(meaning):
    """The attribute names and strings in a function, and in all of the interpreter that it uses."""
    pending, words = [meaning], set()
    for function in pending:
        own = {word for word in _words_in(function.__code__) if isinstance(word, str)}
        words |= own
        used = [cell.cell_contents for cell in function.__closure__ or ()]
        used += [function.__globals__.get(word) for word in own]
        holders = [each for each in used if isinstance(each, ModuleType | type)]
        used += [vars(holder).get(word) for holder in holders for word in own]
        if function.__qualname__.startswith("Access."):
            used += [vars(Access).get(word) for word in own]
        pending += {each for each in used if _is_ours(each)} - {*pending}
    return words


def _is_ours(found):
    homes = "tritonx.interpreter", "tritonx.dialects.functions"
    return isinstance(found, FunctionType) and found.__module__.startswith(homes)


def _ignored(name, definition: OpDef):
    words = _words_behind(MEANINGS[name])
    read = words | {
        prop for field, (prop, _) in definition.accessor_names.items() if field in words
    }
    return {
        f"{name}:{prop}"
        for prop in definition.properties.keys() - read - STRUCTURAL
        if DECLARED.isdisjoint((prop, f"{name}:{prop}", f"{name}:*"))
    }


def test_every_property_is_read_or_declared_irrelevant():
    assert [each for op in SUPPORTED for each in _ignored(op.name, op.get_irdl_definition())] == []


def test_a_property_that_is_not_read_would_be_found(monkeypatch):
    monkeypatch.setitem(MEANINGS, "tt.scan", MEANINGS["tt.reduce"])
    assert _ignored("tt.scan", tt.ScanOp.get_irdl_definition()) == {"tt.scan:reverse"}


def test_every_declared_property_exists():
    pairs = [(op.name, prop) for op in SUPPORTED for prop in ("*", *op.SIGNATURE.properties)]
    assert DECLARED - {each for op, prop in pairs for each in (prop, f"{op}:{prop}")} == set()


def test_each_meaning_takes_the_operands_of_its_op():
    def fits(op):
        try:
            return inspect.signature(MEANINGS[op.name]).bind(op, None, *op.SIGNATURE.operands.all)
        except TypeError:
            return False

    assert [op.name for op in SUPPORTED if not fits(op)] == []
