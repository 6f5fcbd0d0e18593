"""Rewrites IR of any Triton that tritonx reads into the spelling of one release, 3.6 to 3.9.

For each op: its types are respelled, then the op itself, and what the release still lacks is an
error that names it. IR that the release wrote stays as it is. The LLVM stage is not respelled.
"""

from typing import Any

from xdsl.dialects.builtin import FunctionType, StringAttr, TensorType, i32
from xdsl.ir import Attribute, Operation
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import amdg, arith, gpu, tt, ttg, ttng
from tritonx.dialects.amdg.older_forms import BUFFER_OPS
from tritonx.dialects.encodings import AmdMfmaEncoding, AmdWmmaEncoding, SliceEncoding
from tritonx.dialects.encodings.cga import CgaLayout
from tritonx.dialects.encodings.legacy import CtaSplit, WarpGrid
from tritonx.dialects.rocdl.scheduling import SchedGroupMaskAttr
from tritonx.dialects.tt.attributes import CACHE_MODIFIER, EVICTION_POLICY, CachePolicyAttr
from tritonx.dialects.tt.cache_hints import CacheHintedOp, hints_of
from tritonx.dialects.tt.types import AnyTensorDescType
from tritonx.dialects.ttg.retired_ops import LocalBarrierOp
from tritonx.dialects.ttng.older_forms import ColumnSliceOp
from tritonx.dialects.versions.releases import Version, missing_from
from tritonx.ir.bridge.twins import values_of
from tritonx.ir.constants import FALSE, DenseAttr, int_attr
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.operations import Op
from tritonx.ir.errors import PassError
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.rewrite.edits import insert_before, replace, retype
from tritonx.ir.text.attribute_reader import function_type
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import encoding_of, is_tensor, shape_of, with_element, with_encoding
from tritonx.linear.tensors import shape_of as sizes_of

_ADDRESS_SPACES: dict[object, object] = {0: "descriptor", 4: "constant"}
_OLDER_ADDRESS_SPACES: dict[object, object] = {"descriptor": 0, "constant": "global"}
"""The older front ends make a pointer to constant memory an ordinary one."""

_OLDER_BUFFER_OPS = {form.name: form for form in BUFFER_OPS}
_TODAYS_FORMS: dict[str, Any] = {
    form.name: form
    for form in (*amdg.DIALECT.operations, ttg.AsyncCommitGroupOp, ttg.AsyncWaitOp)
    if "tdm" not in form.name  # These have other operands, and not only another syntax.
}
_GRID_DEPENDENCY = "tt.grid_dependency_"
_LOCAL_ONLY = int_attr(1)
"""The address spaces of `ttg.barrier local`."""


class _NoEquivalent(Exception):
    """Holds the name of what the release cannot say."""


def respell(module: Operation, version: Version, rewriter: PatternRewriter) -> None:
    """The module must be made of our op classes. Raises `PassError`."""
    spelling = _Spelling(version, rewriter)
    ops = ops_under(module)
    for step in (spelling.respell_types, spelling.respell_op):
        for op in ops:
            try:
                step(op)
            except _NoEquivalent as missing:
                message = f"Triton {version[0]}.{version[1]} has no equivalent of {missing}"
                raise PassError(message, position_of(op.location)) from None


class _Spelling:
    def __init__(self, version: Version, rewriter: PatternRewriter) -> None:
        self._version = version
        self._rewriter = rewriter
        self._missing = missing_from(version)
        self._known: dict[int, tuple[Attribute, Attribute]] = {}

    def respell_types(self, op: Operation) -> None:
        """The types of the values that it defines, and its properties."""
        for value in values_of([op]):
            if (new := self._view_type(op, self._attribute(value.type))) != value.type:
                retype(self._rewriter, value, new)
        properties = op.properties.copy()
        if isinstance(op, CacheHintedOp):
            self._respell_hints(op, properties)
        elif op.name.startswith("rocdl.sched."):
            properties["mask"] = self._scheduling_mask(properties["mask"])
        properties = {name: self._attribute(each) for name, each in properties.items()}
        if properties != op.properties:
            op.properties = properties
            self._rewriter.notify_op_modified(op)

    def respell_op(self, op: Operation) -> None:
        if (new := self._equivalent(op)) is not None:
            new.attributes |= op.attributes
            insert_before(self._rewriter, new, op)
            replace(self._rewriter, op, new.results[: len(op.results)])
            op = new
        if op.name in self._missing:
            raise _NoEquivalent(op.name)
        defaults = op.SIGNATURE.defaults if isinstance(op, Op) else {}
        for name, value in op.properties.items():
            if f"{op.name}:{name}" in self._missing and value != defaults.get(name):
                raise _NoEquivalent(f"'{name}' on {op.name}")

    def _view_type(self, op: Operation, view: Any) -> Attribute:
        if isinstance(op, ttg.MemDescIndexOp):  # Triton 3.5 names the allocation of all stages.
            return view.replace(alloc_shape=view.shape)
        if isinstance(op, ColumnSliceOp) and self._version >= (3, 8):
            like_source = view.replace(encoding=op.src.type.encoding)
            return like_source if like_source.layout == view.layout else view
        return view

    def _respell_hints(self, op: Operation, properties: dict[str, Any]) -> None:
        policy = properties.get("cachePolicy")
        if self._version >= (3, 9) and hints_of(op):
            properties["cachePolicy"] = CachePolicyAttr(
                CACHE_MODIFIER.word(properties.pop("cache", CACHE_MODIFIER["none"])),
                EVICTION_POLICY.word(properties.pop("evict", EVICTION_POLICY["evict_normal"])),
            )
        elif self._version < (3, 9) and isinstance(policy, CachePolicyAttr):
            del properties["cachePolicy"]
            properties["cache"] = CACHE_MODIFIER[policy.cache_modifier]
            if op.name not in _OLDER_BUFFER_OPS:  # Those releases drop this hint there too.
                properties["evict"] = EVICTION_POLICY[policy.eviction_policy]

    def _scheduling_mask(self, mask: Any) -> Attribute:
        bits = mask.bits if isinstance(mask, SchedGroupMaskAttr) else mask.value.data
        return SchedGroupMaskAttr.from_bits(bits) if self._version >= (3, 9) else int_attr(bits)

    def _equivalent(self, op: Operation) -> Operation | None:
        """The op that the release has in the place of this one, if that is another."""
        version, operands, name = self._version, op.operands, op.name.replace("amdgpu.", "amdg.")
        form = _OLDER_BUFFER_OPS.get(name) if version < (3, 9) else None
        if (form := form or _TODAYS_FORMS.get(name, type(op))) is not type(op):
            return form.make(operands, op.result_types, op.properties)
        if version >= (3, 7) and isinstance(op, LocalBarrierOp):
            return ttg.BarrierOp.make((), (), {"addrSpace": _LOCAL_ONLY})
        if version >= (3, 9):
            if isinstance(op, ColumnSliceOp):
                return ttng.TMEMSubSliceOp.make(operands, op.result_types, {"offset": op.offset})
            return None
        match op:
            case ttg.BarrierOp() if version < (3, 7):
                is_local = op.addr_space == _LOCAL_ONLY
                return (LocalBarrierOp if is_local else gpu.BarrierOp).make((), ())
            case ttng.TMEMSubSliceOp() if op.dim == int_attr(1):
                return ColumnSliceOp.make(operands, op.result_types, {"N": op.offset})
            case tt.ApproxDivFOp():  # An exact quotient is within the bounds of an approximate one.
                return arith.DivFOp(op.x, op.y)
            case arith.NegFOp() if version < (3, 8) and is_tensor(found := op.result.type):
                zero = arith.ConstantOp(DenseAttr.of(found, [-0.0]))  # Their lowering lacks it.
                return arith.SubFOp(insert_before(self._rewriter, zero, op).result, op.operand)
            case tt.ReshapeOp():
                return _as_expand_dims(op)
            case tt.BroadcastOp() if encoding_of(op.src.type) != encoding_of(op.result.type):
                convert = ttg.ConvertLayoutOp(op.src, encoding_of(op.result.type))
                insert_before(self._rewriter, convert, op)
                return tt.BroadcastOp.make(convert.results, op.result_types)
            case _ if name.startswith(_GRID_DEPENDENCY):
                return _inline_ptx(f"griddepcontrol.{name.removeprefix(_GRID_DEPENDENCY)};")
        return None

    def _attribute(self, found: Attribute) -> Attribute:
        if id(found) not in self._known:  # By identity, since to xDSL 0.0 equals -0.0.
            self._known[id(found)] = found, self._respelled_attribute(found)
        return self._known[id(found)][1]

    def _respelled_attribute(self, found: Attribute) -> Attribute:
        if isinstance(found, FunctionType):
            inputs = [*map(self._attribute, found.inputs)]
            return function_type(inputs, [*map(self._attribute, found.outputs)])
        if isinstance(found, TensorType):
            element = self._attribute(found.element_type)
            encoding = encoding_of(found) and self._attribute(found.encoding)
            is_same = element is found.element_type and encoding is encoding_of(found)
            return found if is_same else with_encoding(with_element(found, element), encoding)
        if isinstance(found, DenseAttr):
            new = self._attribute(found.type)
            return found if new is found.type else found.replace(type=new)
        if not isinstance(found, Record):
            return found
        if found.name in self._missing:
            raise _NoEquivalent(spell(found))
        fields = {name: getattr(found, name) for name in type(found).FIELDS}
        inner = {name: self._attribute(v) for name, v in fields.items() if isinstance(v, Attribute)}
        return found.replace(**inner | self._own_fields(found))

    def _own_fields(self, found: Any) -> dict[str, object]:
        """The fields of a type or an encoding that say how it is spelled."""
        if isinstance(found, tt.PointerType):
            spaces = _ADDRESS_SPACES if self._version >= (3, 9) else _OLDER_ADDRESS_SPACES
            if self._version >= (3, 8) and isinstance(found.pointee, TensorType):
                raise _NoEquivalent(f"the block pointer {spell(found)}")
            return {"address_space": spaces.get(found.address_space, found.address_space)}
        if isinstance(found, AnyTensorDescType):
            return {"wraps_tensor": self._version < (3, 8)}
        return self._encoding_fields(found) if "cga" in type(found).FIELDS else {}

    def _encoding_fields(self, found: Any) -> dict[str, object]:
        lacks_k = isinstance(found, AmdMfmaEncoding) and len(found.instr_shape) == 2
        if lacks_k or getattr(found, "unpacked", None) is not None:
            raise _NoEquivalent(f"{spell(found)}; start from the kernel's TTIR")
        fields: dict[str, object] = {"cga": CgaLayout(found.cga.bases)}
        is_3_6 = self._version < (3, 7)
        if is_3_6 and found.cga.bases and found.name.startswith("ttng.tensor_memory"):
            parts = sizes_of(found.cga.linear_layout(2))
            fields["cga"] = CgaLayout(found.cga.bases, split := CtaSplit(parts, parts, (0, 1)))
            if split.bases() != found.cga.bases:
                raise _NoEquivalent(spell(found))
        if isinstance(found, AmdWmmaEncoding):
            fields["legacy"] = (found.legacy or _warp_grid(found)) if is_3_6 else None
        return fields


def _warp_grid(encoding: AmdWmmaEncoding) -> WarpGrid:
    grid = WarpGrid(sizes_of(encoding.cta_layout), (1,) * encoding.rank)
    if grid.layout() != encoding.cta_layout:
        raise _NoEquivalent(spell(encoding))
    return grid


def _as_expand_dims(op: tt.ReshapeOp) -> Operation | None:
    """Triton 3.9 writes a reshape where the others need this op to undo a slice."""
    source, shape = encoding_of(op.src.type), shape_of(op.src.type)
    if not isinstance(source, SliceEncoding) or source.parent != encoding_of(op.result.type):
        return None
    is_expansion = shape_of(op.result.type) == (*shape[: source.dim], 1, *shape[source.dim :])
    return tt.ExpandDimsOp(op.src, source.dim) if is_expansion else None


def _inline_ptx(instruction: str) -> Operation:
    """Inline assembly must have a result, so it gets one that it never writes."""
    strings = {"asm_string": StringAttr(instruction), "constraints": StringAttr("=r")}
    entries = {**strings, "packed_element": int_attr(1), "pure": FALSE}
    return tt.ElementwiseInlineAsmOp.make((), (i32,), entries)
