"""The Triton wheel as a reference: run its passes on text, and compare what it prints.

Importing this file needs no Triton. Call `pytest.importorskip("triton", reason=NO_TRITON)`
before `run_triton` or `same_module`.
"""

import hashlib
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NO_TRITON = "the Triton wheel, which this test compares with, is not installed"
LAYOUT_PASS = "tritongpu-remove-layout-conversions"

TritonPass = str | Callable[[Any], None]
"""A pass by its `triton-opt` name, or a function that adds one to Triton's pass manager."""


def add_pass(manager: Any, triton_pass: TritonPass) -> None:
    from triton._C.libtriton import passes

    match triton_pass:
        case "cse" | "symbol-dce":
            getattr(passes.common, f"add_{triton_pass}".replace("-", "_"))(manager)
        case "canonicalize":
            passes.common.add_canonicalizer(manager)
        case "tritongpu-remove-layout-conversions=disable-remat-splitting=true":
            passes.ttgpuir.add_remove_layout_conversions(manager, True)
        case str():
            name = triton_pass.removeprefix("tritongpu-").replace("-", "_")
            getattr(passes.ttgpuir, f"add_{name}")(manager)
        case _:
            triton_pass(manager)


def load_module(path: Path) -> Any:
    """Triton's own module object for a file, parsed and verified."""
    from triton._C.libtriton import amd, ir, nvidia

    context = ir.context()
    ir.load_dialects(context)
    nvidia.load_dialects(context)
    amd.load_dialects(context)
    module = ir.parse_mlir_module(str(path), context)
    module.context = context  # Keeps the context alive.
    return module


def apply_passes(module: Any, *passes: TritonPass) -> None:
    from triton._C.libtriton import ir

    manager = ir.pass_manager(module.context)
    for triton_pass in passes:
        add_pass(manager, triton_pass)
    manager.run(module, "reference")


def run_triton(text: str, *passes: TritonPass, locations: bool = False) -> str:
    """What `triton-opt` prints for `text`. Raises RuntimeError where Triton refuses it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.mlir")
        path.write_text(text)
        module = load_module(path)
    apply_passes(module, *passes)
    return module.str() if locations else module.str_nodebug()


def same_module(first: str, second: str) -> bool:
    """Whether Triton reads both texts as one module, but for names and the order of pure ops."""
    return fingerprint(run_triton(first)) == fingerprint(run_triton(second))


_ALIAS = re.compile(r"[#!][\w$]+(?![\w$.<])")
_VALUE = re.compile(r"%[\w$.-]+")
_ARGUMENT = re.compile(rf"{_VALUE.pattern}(?= =|: )")
_READS = re.compile(r"[\w.]*(load|descriptor_gather)\b")
_WRITES = re.compile(
    r'"?[\w.]*(store|atomic|print|assert|call|barrier|async|scatter|descriptor_reduce|dealloc'
    r"|wait|fence|tc_gen5)"
)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@dataclass
class _Scope:
    """The part of one op's regions that has been read so far."""

    place: str
    results: list[str]
    ops: list[str] = field(default_factory=list)
    memory: str = ""
    """Stands for the sequence of writes so far."""
    reads: bool = False


def fingerprint(printed: str) -> str:
    """A hash of a module as Triton prints it without locations, one op a line.

    A value is known by the hash of the op that makes it, and a block by the sorted hashes of its
    ops. An op that touches memory also hashes the writes before it, which fixes its place.
    """
    aliases: dict[str, str] = {}
    values: dict[str, str] = {}
    scopes = [_Scope("", [])]

    def finish(text: str, results: list[str], reads: bool, writes: bool) -> None:
        scope = scopes[-1]
        op = _digest(scope.place, text, scope.memory if reads or writes else "")
        scope.ops.append(op)
        scope.reads |= reads
        if writes:
            scope.memory = op
        values.update((name, f"{op}/{index}") for index, name in enumerate(results))

    for line in filter(None, map(str.strip, printed.splitlines())):
        name = line.partition(" = ")[0]
        expanded = _ALIAS.sub(lambda use: aliases.get(use[0], use[0]), line)
        if line[0] in "#!":
            aliases[name] = expanded.partition(" = ")[2]
            continue
        results = _VALUE.findall(name) if line[0] == "%" else []
        text = expanded.partition(" = ")[2] if results else expanded
        arguments = _ARGUMENT.findall(text)
        values.update(dict.fromkeys(arguments, "%"))
        text = _VALUE.sub(lambda use: values.get(use[0], "%"), text)
        scope = scopes[-1]
        if text[0] == "^" or (text[0] == "}" and text[-1] == "{"):
            scope.place = _digest(scope.place, text)
        elif text[-1] == "{":
            scopes.append(scope := _Scope(_digest(scope.place, text), results))
        elif text[0] == "}":
            scopes.pop()
            finish(_digest(text, sorted(scope.ops)), scope.results, scope.reads, bool(scope.memory))
        else:
            finish(text, results, bool(_READS.match(text)), bool(_WRITES.match(text)))
        values.update((name, f"{scope.place}/{index}") for index, name in enumerate(arguments))
    return _digest(sorted(scopes[0].ops))
