"""What a compiler that is built on xDSL has."""

from xdsl.context import Context
from xdsl.parser import Parser
from xdsl.universe import Universe

import tritonx

SHARED = ("arith.", "math.", "scf.", "cf.", "llvm.")


def stock_context():
    context = Context()
    for name, factory in Universe.get_multiverse().all_dialects.items():
        context.register_dialect(name, factory)
    return context


def run_stock(name, module):
    Universe.get_multiverse().all_passes[name]()().apply(stock_context(), module)
    module.verify()
    return module


def owners(root):
    """The projects whose classes the ops of the shared dialects have."""
    return {type(op).__module__.split(".")[0] for op in root.walk() if op.name.startswith(SHARED)}


def names(root):
    return [op.name for op in root.walk()]


READERS = {
    "xdsl-parser": lambda text: Parser(stock_context(), text).parse_module(),
    "xdsl-parser-new-context": lambda text: Parser(
        tritonx.new_context(stock_context()), text
    ).parse_module(),
    "tritonx-parse": lambda text: tritonx.parse(text, context=tritonx.new_context(stock_context())),
}
