"""Our dialects as xDSL's `Dialect`s, and the `Context`s in which Triton's IR is read."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from xdsl.context import Context
from xdsl.dialect_interfaces import DialectInterface
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import Builtin
from xdsl.folder import Folder
from xdsl.ir import Attribute, Dialect, Operation, TypeAttribute

from tritonx.dialects import dialect_factories
from tritonx.ir.bridge.takeover import KernelDialects
from tritonx.ir.interning import is_ours
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.xdsl_patches import patch_with, patch_xdsl

_JOINING = {"func.func": ["func"], "pdl.pattern": ["pdl"], "pdl_interp.func": ["pdl", "pdl_interp"]}


class OwnContext(Context):
    """A context that has no host, so that all code in it is made of our ops.

    A kernel may stand in xDSL's `func.func`, or beside PDL's patterns. Those dialects join only
    when they are asked for, so that a user can still load them, or keep their ops unregistered.
    """

    def get_optional_op(
        self, name: str, *, dialect_stack: Sequence[str] = ()
    ) -> type[Operation] | None:
        found = super().get_optional_op(name, dialect_stack=dialect_stack)
        for dialect in _JOINING.get(name, ()) if found is None else ():
            if self.get_optional_dialect(dialect) is None:
                self.load_dialect(get_all_dialects()[dialect]())
                found = super().get_optional_op(name)
        return found


def new_context(base: Context | None = None, *, allow_unregistered: bool = False) -> Context:
    """A context with all the dialects of `base`, and those of tritonx that it lacks.

    Where both have a dialect of one name, such as `arith`, kernels are read with tritonx's and all
    other code with that of `base`. `base` is unchanged.
    """
    allow_unregistered |= base is not None and base.allow_unregistered
    context = (OwnContext if base is None else Context)(allow_unregistered)
    factories = {"builtin": lambda: Builtin, **dialect_factories()}
    if base is not None:
        factories |= {
            name: partial(base.get_dialect, name) for name in base.registered_dialect_names
        }
    for name, factory in factories.items():
        context.register_dialect(name, factory)
    return context


def parse_attribute(text: str, context: Context | None = None) -> Attribute:
    """Reads one attribute or type, which alias definitions may precede."""
    reader = AttributeReader(new_context() if context is None else context, text, "<string>")
    while reader.peek_alias_definition():
        reader.alias_definition()
    attribute = reader.attribute()
    if not reader.at_end:
        reader.expected("nothing more")
    return attribute


class KernelContext(Context):
    """Our dialects, and behind them whatever else a host's context knows."""

    def __init__(self, host: Context) -> None:
        super().__init__()
        self._host = host
        for name, factory in dialect_factories().items():
            self.register_dialect(name, factory)

    def get_optional_op(
        self, name: str, *, dialect_stack: Sequence[str] = ()
    ) -> type[Operation] | None:
        ours = super().get_optional_op(name, dialect_stack=dialect_stack)
        return ours or self._host.get_optional_op(name, dialect_stack=dialect_stack)

    def get_optional_type(self, name: str) -> type[TypeAttribute] | None:
        return super().get_optional_type(name) or self._host.get_optional_type(name)

    def get_optional_attr(self, name: str) -> type[Attribute] | None:
        return super().get_optional_attr(name) or self._host.get_optional_attr(name)

    def get_optional_dialect(self, name: str) -> Dialect | None:
        return super().get_optional_dialect(name) or self._host.get_optional_dialect(name)


def collect_dialect(
    name: str, *namespaces: Mapping[str, object], interfaces: Sequence[DialectInterface] = ()
) -> Dialect:
    """The dialect of the ops and attributes in these namespaces that are named `name.*`."""
    classes = dict.fromkeys(
        member
        for namespace in namespaces
        for member in namespace.values()
        if isinstance(member, type) and str(vars(member).get("name")).startswith(f"{name}.")
    )
    # `issubclass` would ask every subclass of these abstract classes before it said no.
    return Dialect(
        name,
        [member for member in classes if Operation in member.__mro__],
        [member for member in classes if Attribute in member.__mro__],
        [KernelDialects(KernelContext), *interfaces],
    )


def _fold_to_our_constants(try_fold: Callable[..., Any], folder: Folder, op: Operation) -> Any:
    """xDSL's folder makes a constant in the host's `arith`, which the host's lowerings take."""
    folded = try_fold(folder, op)
    if folded and is_ours(type(op)) and not all(is_ours(type(new)) for new in folded[1]):
        return try_fold(Folder(KernelContext(folder.context)), op)
    return folded


patch_xdsl()
patch_with("try_fold", _fold_to_our_constants)
