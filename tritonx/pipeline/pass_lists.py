"""Reads MLIR's textual pipelines: `builtin.module(cse, tt.func(some-pass{rounds=2 verbose}))`."""

import re
from collections.abc import Callable, Collection
from dataclasses import MISSING, dataclass, fields
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriterListener

from tritonx.ir.errors import PassError, suggestion
from tritonx.pipeline.plugins import universe_passes
from tritonx.transforms import MLIR_NAMES, PASS_NAMES, pass_class
from tritonx.transforms.rewriting import RewritePass

_T = TypeVar("_T")
_ANY_OP = "any"

_ITEM = re.compile(r"""\s*([\w.-]+)\s*(?:(\()|\{((?:[^{}"']|"[^"]*"|'[^']*')*+)\})?\s*""")
_CLOSING = re.compile(r"\s*\)\s*")
_OPTION = re.compile(r"""([^\s=]+)(?:=("[^"]*"|'[^']*'|\S*))?|\S+""")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_NUMBERS = {
    float: ("a number", r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"),
    int: ("an integer", r"-?[0-9]{1,18}"),
}


@dataclass(frozen=True)
class NestedPass(ModulePass):
    """Runs a pass on each op at the end of a path of op names, as if it were alone in a module."""

    name = "nested"
    path: tuple[str, ...]
    inner: ModulePass

    def apply(
        self, ctx: Context, op: ModuleOp, listener: PatternRewriterListener | None = None
    ) -> None:
        targets = [op]
        for name in self.path:
            targets = [
                child
                for target in targets
                for region in target.regions
                for block in region.blocks
                for child in block.ops
                if child.regions and name in (child.name, _ANY_OP)
            ]
        for target in targets:
            if isinstance(target, ModuleOp):
                apply_pass(self.inner, ctx, target, listener)
                continue
            block, around = target.parent, target.parent_op()
            assert block is not None and around is not None
            holder = ModuleOp([], dict(around.attributes))
            block.insert_op_before(holder, target)
            holder.body.block.add_op(block.detach_op(target))
            try:
                apply_pass(self.inner, ctx, holder, listener)
            finally:
                for result in list(holder.ops):
                    block.insert_op_before(holder.body.block.detach_op(result), holder)
                block.erase_op(holder)


def takes_listener(module_pass: ModulePass) -> bool:
    inner = module_pass.inner if isinstance(module_pass, NestedPass) else module_pass
    return isinstance(inner, RewritePass)


def apply_pass(
    module_pass: ModulePass, ctx: Context, op: ModuleOp, listener: PatternRewriterListener | None
) -> None:
    """Only a pass that `takes_listener` tells the listener of its edits."""
    if listener is not None and isinstance(module_pass, RewritePass | NestedPass):
        module_pass.apply(ctx, op, listener)
    else:
        module_pass.apply(ctx, op)


class Option(NamedTuple):
    field: str
    type: Any
    default: object
    """`MISSING` if the option must be given."""


def make_pass(name: str, options: str = "") -> ModulePass:
    """Our pass, or else one that xDSL knows, with options such as `rounds=2 verbose`."""
    is_foreign = name not in (*PASS_NAMES, *MLIR_NAMES) and name in universe_passes()
    return configured(universe_passes()[name]() if is_foreign else pass_class(name), name, options)


def parse_pipeline(
    text: str, make: Callable[[str, str], ModulePass] = make_pass
) -> list[ModulePass]:
    """The enclosing `builtin.module(...)` is optional. Raises `PassError`."""
    passes: list[ModulePass] = []
    anchors: list[str] = []
    pos, text = 0, text.strip()
    while pos < len(text):
        if (item := _ITEM.match(text, pos)) is not None:
            pos = item.end()
            if item[2]:
                anchors.append(item[1])
                continue
            passes.append(_nested(make(item[1], item[3] or ""), anchors))
        elif not (anchors and _CLOSING.match(text, pos)):
            raise PassError(f"expected a pass name at '{text[pos:]}' in the pipeline")
        while anchors and (closing := _CLOSING.match(text, pos)) is not None:
            anchors.pop()
            pos = closing.end()
        if pos < len(text) and text[pos] != ",":
            raise PassError(f"expected ',' at '{text[pos:]}' in the pipeline")
        pos += 1
    if anchors:
        raise PassError(f"expected ')' to close '{anchors[-1]}(' in the pipeline")
    return passes


def _nested(inner: ModulePass, anchors: list[str]) -> ModulePass:
    path = anchors[1:] if anchors[:1] in ([ModuleOp.name], [_ANY_OP]) else anchors
    if path and path[-1] != ModuleOp.name and name_of(inner) == "symbol-dce":
        raise PassError(f"symbol-dce runs on a module, not on {path[-1]}")
    return NestedPass(tuple(path), inner) if path else inner


def configured(cls: type[_T], name: str, options: str) -> _T:
    """An instance of a dataclass whose fields are its options. Errors call it `name`."""
    known = options_of(cls)
    given: dict[str, object] = {}
    for key, text in split_options(options).items():
        if key not in known:
            raise unknown_option(name, key, known)
        given[known[key].field] = parse_value(key, known[key].type, text)
    for key, option in known.items():
        if option.default is MISSING and option.field not in given:
            raise PassError(f"{name} needs the option '{key}'")
    try:
        return cls(**given)
    except ValueError as refusal:
        raise PassError(f"{name}: {refusal}") from None


def split_options(options: str) -> dict[str, str | None]:
    """The text of each option's value, or None for one that is only named."""
    return {(each[1] or each[0]).replace("_", "-"): each[2] for each in _OPTION.finditer(options)}


def unknown_option(name: str, key: str, known: Collection[str]) -> PassError:
    hint = suggestion(key, known, 0.6) or f"; it takes {', '.join(known) or 'none'}"
    return PassError(f"{name} has no option '{key}'{hint}")


def options_of(cls: Any) -> dict[str, Option]:
    own = [field for field in fields(cls) if field.init]
    types = get_type_hints(cls) if any(isinstance(field.type, str) for field in own) else {}
    return {
        field.name.replace("_", "-"): Option(
            field.name,
            types.get(field.name, field.type),
            field.default if field.default_factory is MISSING else field.default_factory(),
        )
        for field in own
    }


def parse_value(option: str, annotation: Any, text: str | None) -> object:
    """An option's value. A boolean that is named without a value is true."""
    kinds = get_args(annotation) or (annotation,)
    for kind in (annotation, *kinds):
        if get_origin(kind) is tuple:
            items = text.split(",") if text else ()
            return tuple(parse_value(option, get_args(kind)[0], item) for item in items)
    if bool in kinds:
        value = _BOOLEANS.get((text or "true").lower())
        if value is None:
            raise PassError(f"expected true or false for '{option}', found '{text}'")
        return value
    if not text:
        raise PassError(f"expected a value for '{option}'")
    text = text.strip("\"'")
    for kind, (what, pattern) in _NUMBERS.items():
        if kind in kinds:
            if not re.fullmatch(pattern, text):
                raise PassError(f"expected {what} for '{option}', found '{text}'")
            return kind(text)
    if str not in kinds and text not in kinds:
        choices = ", ".join(getattr(kind, "__name__", str(kind)) for kind in kinds)
        raise PassError(f"expected one of {choices} for '{option}', found '{text}'")
    return text


def name_of(module_pass: ModulePass) -> str:
    """The name that `tritonx-opt` knows the pass by."""
    if isinstance(module_pass, NestedPass):
        return name_of(module_pass.inner)
    return MLIR_NAMES.get(module_pass.name, module_pass.name)
