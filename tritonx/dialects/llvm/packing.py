"""Packs values into a struct and unpacks one, for lowerings that keep a tensor in a struct.

    struct = pack_struct(builder, [a, b])
    assert unpack_struct(builder, struct) == [a, b]

Unpacking what was packed builds nothing, so a lowering never makes the extracts that
`-llvm-forward-insertvalue` would remove.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.builder import Builder
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Attribute, SSAValue

from tritonx.dialects.llvm.aggregates import ExtractValueOp, InsertValueOp, position_attr
from tritonx.dialects.llvm.constants import UndefOp
from tritonx.dialects.llvm.types import AGGREGATE, StructType, member_count, member_type
from tritonx.ir.forks import known_producer
from tritonx.ir.internals import create_op, type_of
from tritonx.ir.text.attribute_writer import spell


def pack_struct(
    builder: Builder,
    values: Sequence[SSAValue],
    struct_type: Attribute | None = None,
    *,
    location: LocationAttr = UNKNOWN_LOC,
) -> SSAValue:
    """Builds a struct of these values. `struct_type` may be an array, or a packed or named struct.

    Raises `ValueError` if the values are not of its members' types.
    """
    types = tuple(map(type_of, values))
    if struct_type is None:
        struct_type = StructType(types)
    elif _member_types(struct_type) != types:
        raise ValueError(f"values of ({', '.join(map(spell, types))}) make no {spell(struct_type)}")
    struct = builder.insert(create_op(UndefOp, (), (struct_type,), {}, {}, location)).res
    for index, value in enumerate(values):
        position: dict[str, Attribute] = {"position": position_attr((index,))}
        insert = create_op(InsertValueOp, (struct, value), (struct_type,), position, {}, location)
        struct = builder.insert(insert).res
    return struct


def unpack_struct(
    builder: Builder,
    struct: SSAValue,
    *,
    forward: bool = True,
    location: LocationAttr = UNKNOWN_LOC,
) -> list[SSAValue]:
    """The members of a struct or an array. Raises `ValueError` for a value of any other type.

    A member that was inserted is returned as it is; only the others get an `llvm.extractvalue`.
    With `forward=False` every member gets one.
    """
    types = _member_types(type_of(struct))
    latest: dict[int, InsertValueOp] = {}
    for insert in inserts_behind(struct) if forward else ():
        if len(latest) == len(types):
            break
        latest.setdefault(insert.indices[0], insert)
        struct = insert.container

    def member(index: int) -> SSAValue:
        insert = latest.get(index)
        if insert is not None and len(insert.indices) == 1:
            return insert.value
        source = struct if insert is None else insert.res
        position: dict[str, Attribute] = {"position": position_attr((index,))}
        extract = create_op(ExtractValueOp, (source,), (types[index],), position, {}, location)
        return builder.insert(extract).res

    return [*map(member, range(len(types)))]


def inserts_behind(aggregate: SSAValue) -> Iterator[InsertValueOp]:
    """The chain of inserts that made a value, latest first. It ends before a fork's insert."""
    seen: set[InsertValueOp] = set()
    insert: Any = known_producer(aggregate)
    # In a block that nothing reaches, a chain may be a circle.
    while type(insert) is InsertValueOp and insert not in seen:
        yield insert
        seen.add(insert)
        insert = known_producer(insert.container)


def _member_types(aggregate: Attribute) -> tuple[Attribute, ...]:
    if not AGGREGATE.accepts(aggregate):
        raise ValueError(f"expected {AGGREGATE.description}, found {spell(aggregate)}")
    return tuple(member_type(aggregate, (index,)) for index in range(member_count(aggregate)))
