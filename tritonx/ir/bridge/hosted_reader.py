"""Reads kernels and a host's own code from one text, each into its own classes.

A kernel, such as a `tt.func`, is always made of our ops. Any other op of a module goes to xDSL's
parser first. If it turns out to hold Triton's IR, which that parser may misread, we read it after
all and turn its ops into the host's as far as the host's classes accept them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import IsolatedFromAbove, SymbolOpInterface

from tritonx.ir.bridge.twins import SHARED_DIALECTS, Twins, refusal_of, undo, values_of
from tritonx.ir.interning import Interned, is_ours
from tritonx.ir.text.parser_link import ParserLink
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.scanner import Operand
from tritonx.ir.types import element_of, encoding_of

if TYPE_CHECKING:
    from xdsl.parser import Parser

_OP_NAME = re.compile(r'(?:%[^=]*=\s*)?"?([\w$.]+)').match


class TritonFound(BaseException):
    """Stops xDSL's parser where it meets one of our ops or attributes in a host's function."""


class HostOnly(ParserLink):
    """Marks a parser that is to raise `TritonFound`."""


class HostedReader(Reader):
    def __init__(self, kernels: Context, host: Context, text: str, *arguments: Any) -> None:
        super().__init__(kernels, text, *arguments)
        self._host = host
        self._twins, self._ours = Twins.of_host(host), Twins.ours(kernels)
        self._all_is_ours = False
        self.in_hosts_op = False
        """Whether an op that xDSL's parser has begun holds Triton's IR, and is not a module."""
        self._llvm_is_ours = "llvm.func" in text and _holds_lowered_kernel(text)

    @contextmanager
    def within_kernel(self) -> Iterator[None]:
        """What is read meanwhile stays in our classes."""
        before, self._all_is_ours = self._all_is_ours, True
        try:
            yield
        finally:
            self._all_is_ours = before

    def operation(self) -> Operation:
        if self._all_is_ours:
            return super().operation()
        name = _OP_NAME(self.text, self.pos)
        op_class = name and self._host.get_optional_op(name[1], dialect_stack=("builtin",))
        if op_class is ModuleOp:
            return super().operation()
        if self.in_hosts_op and not (op_class and _stands_alone(op_class)):
            return self._read_and_hand_over()
        if self._llvm_is_ours and name and name[1].startswith("llvm."):
            with self.within_kernel():
                return super().operation()
        if op_class and not is_ours(op_class):
            return self._op_of_host()
        return self._read_and_hand_over()

    def resolve(self, operand: Operand, type: Attribute) -> SSAValue:
        """A value that the host defined has the host's twin of the type."""
        name, number, _ = operand
        for value in self.values.get(name, ())[number : number + 1]:
            if value.type is not type and self._ours.attribute(value.type) == type:
                return value
        return super().resolve(operand, type)

    def _op_of_host(self) -> Operation:
        start, refusal, reached = self.pos, None, 0
        link = HostOnly.for_reader(self, self._host)
        try:
            op = link.by_parser(link.parser.parse_operation)
            if not _has_our_types(op) and self._connect(link.parser, start):
                self.offsets[op] = start
                return op
        except TritonFound:
            pass
        except (Exception, SystemExit) as error:
            refusal, reached = error, link.parser.pos
        self.pos = start
        try:
            return self._read_and_hand_over()
        except (Exception, SystemExit):
            if refusal is not None and reached > self.pos:
                raise refusal from None
            raise

    def _connect(self, parser: Parser, start: int) -> bool:
        """Joins the values of the op that the parser has read to those around it, if they fit.

        The parser did not get those values, since an op that it gave up on would still use them.
        """
        outer: dict[SSAValue, SSAValue] = {}
        for name, placeholders in parser.forward_ssa_references.items():
            for number, placeholder in placeholders.items():
                values = self.values.get(name, ())
                if number >= len(values) or values[number].type != placeholder.type:
                    return False
                outer[placeholder] = values[number]
        if parser.forward_block_references:
            return False
        for placeholder, value in outer.items():
            placeholder.replace_all_uses_with(value)
        for name, values in parser.ssa_values.items():
            self.define(name, values, start)
        return True

    def _read_and_hand_over(self) -> Operation:
        with self.within_kernel():
            op = super().operation()
        if not self._is_kernel(op):
            self._hand_over([*self._outside_kernels(op)])
        return op

    def _is_kernel(self, op: Operation) -> bool:
        is_symbol = op.has_trait(SymbolOpInterface, value_if_unregistered=False)
        return is_symbol and is_ours(type(op)) and self._host.get_optional_op(op.name) is type(op)

    def _outside_kernels(self, op: Operation) -> Iterator[Operation]:
        """The op and those in it, inner ones first."""
        for inner in (each for region in op.regions for b in region.blocks for each in b.ops):
            if not self._is_kernel(inner):
                yield from self._outside_kernels(inner)
        yield op

    def _hand_over(self, ops: list[Operation]) -> None:
        types = self._twins.retype(values_of(ops))
        forms = self._twins.convert(op for op in ops if op.name.startswith(SHARED_DIALECTS))
        if not types:
            return
        if any(is_ours(type(op)) and refusal_of(op) for op in ops):
            # An op that the host lacks needs our types, and so do its neighbours.
            undo(types, forms)
        else:
            for op in (op for op in ops if not is_ours(type(op))):
                op.properties = {k: self._twins.attribute(v) for k, v in op.properties.items()}


def _holds_lowered_kernel(text: str) -> bool:
    """Such a kernel is an `llvm.func` among declarations and globals, like a host's own.

    Triton's lowering declares `global_smem`. Failing that, a module of Triton's must have its
    kernel somewhere.
    """
    code = re.sub("//.*", "", text)
    return "global_smem" in code or ("ttg." in code and not re.search(r"(tt|func)\.func", code))


def _stands_alone(op_class: type[Operation]) -> bool:
    """Whether the op uses no value from around it, so that another parser can take it whole."""
    return any(
        op_class.has_trait(trait, value_if_unregistered=False)
        for trait in (IsolatedFromAbove, SymbolOpInterface)
    )


def _has_our_types(root: Operation) -> bool:
    """An alias brings one in without a word of Triton's syntax."""
    types = (value.type for op in root.walk() for value in (*op.operands, *values_of([op])))
    return any(
        isinstance(part, Interned) for t in types for part in (element_of(t), encoding_of(t))
    )
