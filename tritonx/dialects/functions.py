"""What function ops have in common: the signature's syntax, and how it binds the body."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region
from xdsl.traits import CallableOpInterface

from tritonx.dialects.checks import require_types
from tritonx.ir.definitions.constraints import Kind, require
from tritonx.ir.internals import ops_in
from tritonx.ir.text.reader import Argument, Reader
from tritonx.ir.text.writer import Writer

VISIBILITIES = ("public", "private", "nested")

DICTIONARIES = Kind[ArrayAttr[DictionaryAttr]](
    "an array of dictionaries",
    lambda found: (
        isinstance(found, ArrayAttr) and all(type(item) is DictionaryAttr for item in found.data)
    ),
)
FLAT_SYMBOL = Kind[SymbolRefAttr](
    "a symbol such as @name",
    lambda found: type(found) is SymbolRefAttr and not found.nested_references.data,
)

_ARGUMENT_ATTRIBUTES, _RESULT_ATTRIBUTES = "arg_attrs", "res_attrs"


@dataclass
class FunctionSignature:
    """`(%a: i32 {attributes}, ...) -> (f32 {attributes})` as it was read."""

    arguments: list[Argument] = field(default_factory=list)
    """Empty if the inputs have no names."""
    inputs: list[Attribute] = field(default_factory=list)
    outputs: list[Attribute] = field(default_factory=list)
    is_variadic: bool = False
    properties: dict[str, Attribute] = field(default_factory=dict)
    """`arg_attrs` and `res_attrs`, where there are any."""


def read_signature(reader: Reader, *, allow_variadic: bool = False) -> FunctionSignature:
    signature, named = FunctionSignature(), None

    def read_input() -> dict[str, Attribute] | None:
        nonlocal named
        if signature.is_variadic:
            reader.expected("')' after '...'")
        if allow_variadic and reader.accept("..."):
            signature.is_variadic = True
            return None
        named = reader.peek("%") if named is None else named
        name = reader.argument_name() if named else None
        if named:
            reader.expect(":")
        signature.inputs.append(input_type := reader.type())
        attributes, location = reader.dictionary(), reader.optional_location()
        if name is not None:
            signature.arguments.append(Argument(name, input_type, location))
        return attributes

    def read_output() -> dict[str, Attribute]:
        signature.outputs.append(reader.type())
        return reader.dictionary()

    of_inputs = [each for each in reader.list_in("(", ")", read_input) if each is not None]
    of_outputs: list[dict[str, Attribute]] = []
    if reader.accept("->"):
        if reader.peek("("):
            of_outputs = reader.list_in("(", ")", read_output)
        else:
            signature.outputs.append(reader.type())
    for name, entries in ((_ARGUMENT_ATTRIBUTES, of_inputs), (_RESULT_ATTRIBUTES, of_outputs)):
        if any(entries):
            dictionaries = [DictionaryAttr(dict(sorted(each.items()))) for each in entries]
            signature.properties[name] = ArrayAttr(dictionaries)
    return signature


def read_body(reader: Reader, signature: FunctionSignature) -> Region:
    """The body, or an empty region for a declaration."""
    if not reader.peek("{") or reader.peek("{-#"):
        return Region()
    start = reader.pos
    body = reader.region(signature.arguments, isolated=True)
    if not body.blocks:
        reader.fail("expected at least one op in the function's body", start)
    return body


def spell_signature(
    function: Operation,
    writer: Writer,
    inputs: Sequence[Attribute],
    outputs: Sequence[Attribute],
    *,
    is_variadic: bool = False,
) -> str:
    of_inputs = _dictionaries(function, _ARGUMENT_ATTRIBUTES, len(inputs))
    of_outputs = _dictionaries(function, _RESULT_ATTRIBUTES, len(outputs))

    def described(type: Attribute, attributes: Mapping[str, Attribute]) -> str:
        text = writer.attribute(type)
        return f"{text} {writer.dictionary(attributes)}" if attributes else text

    if (entry := _entry_block(function)) is None:
        listed = [*map(described, inputs, of_inputs)]
    else:
        listed = [*map(writer.argument, entry.args, of_inputs)]
    text = f"({', '.join([*listed, '...'] if is_variadic else listed)})"
    if any(of_outputs):
        return f"{text} -> ({', '.join(map(described, outputs, of_outputs))})"
    return f"{text} -> {writer.result_types(outputs)}" if outputs else text


def spell_body(function: Operation, writer: Writer) -> str:
    body = function.regions[0]
    return f" {writer.region(body, entry_arguments=False)}" if body.blocks else ""


def verify_signature(
    function: Operation, inputs: Sequence[Attribute], outputs: Sequence[Attribute]
) -> None:
    for name, types in ((_ARGUMENT_ATTRIBUTES, inputs), (_RESULT_ATTRIBUTES, outputs)):
        dictionaries = _dictionaries(function, name, len(types))
        require(len(dictionaries) == len(types), f"{len(types)} dictionaries in '{name}'")
        for key in (key for dictionary in dictionaries for key in dictionary):
            require("." in key, f"a name with a dialect's prefix in '{name}', found '{key}'")
    if (entry := _entry_block(function)) is not None:
        require_types(entry.arg_types, inputs, "the body's arguments")


def is_function(op: Operation) -> bool:
    """True for `tt.func`, `func.func` and their like."""
    return bool(op.regions) and op.has_trait(CallableOpInterface, value_if_unregistered=False)


def functions_in(module: Operation) -> Iterator[Operation]:
    """The outermost functions, also those of nested modules."""
    for op in (op for region in module.regions for block in region.blocks for op in block.ops):
        yield from (op,) if is_function(op) else functions_in(op)


def parameters_of(function: Operation) -> Sequence[BlockArgument]:
    """A declaration has none."""
    entry = _entry_block(function)
    return () if entry is None else entry.args


def symbol_name(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def callee_name(op: Operation) -> str | None:
    """None for an indirect call, and for an op that is no call."""
    callee = op.properties.get("callee")
    return callee.root_reference.data if isinstance(callee, SymbolRefAttr) else None


def find_symbol(user: Operation, symbol: SymbolRefAttr) -> Operation | None:
    """The op that a symbol names in the module around `user`."""
    module, name = user.parent_op(), symbol.root_reference.data
    while module is not None and type(module) is not ModuleOp:
        module = module.parent_op()
    if module is None:
        return None
    # The module keeps the index, which is rebuilt whenever it gives no answer that still holds.
    found = vars(module).get("_symbols", {}).get(name)
    if found is None or found.parent_op() is not module or symbol_name(found) != name:
        index = {symbol_name(op): op for op in ops_in(module.body.block)}
        vars(module)["_symbols"], found = index, index.get(name)
    return found


def _entry_block(function: Operation) -> Block | None:
    """None for a declaration, and for a call, which spells a signature in the same way."""
    return function.regions[0].first_block if function.regions else None


def _dictionaries(function: Operation, name: str, count: int) -> list[Mapping[str, Attribute]]:
    array = function.properties.get(name)
    return [item.data for item in array.data] if isinstance(array, ArrayAttr) else [{}] * count
