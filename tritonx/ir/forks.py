"""Forks of Triton give known ops properties that we do not know. Those are kept as they came."""

from xdsl.ir import Operation, OpResult, SSAValue


def has_unknown_property(op: Operation) -> bool:
    """Such a property may change what the op means, so no rule may fold or replace the op."""
    if not op.properties or (signature := getattr(op, "SIGNATURE", None)) is None:
        return False
    return not op.properties.keys() <= signature.properties.keys()


def known_producer(value: SSAValue) -> Operation | None:
    """The op that defines a value, for a rule that would merge that op into its user."""
    if type(value) is not OpResult or has_unknown_property(value.op):
        return None
    return value.op
