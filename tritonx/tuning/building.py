"""Makes another build of a compiled kernel from a choice. It needs no GPU, and Triton may abort."""

import hashlib
import json
import os
import re
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any, NamedTuple

from tritonx.host.hook.blocks import Binary, Kernel
from tritonx.host.hook.stages import KEY
from tritonx.host.triton.installed import (
    import_triton,
    load_module,
    new_triton_context,
    parse_kernel,
    print_kernel,
    stages_of,
)
from tritonx.ir.errors import Error
from tritonx.transforms.layouts.search.safety import make_safe
from tritonx.tuning.decisions import Accuracy, Choice, Draft, Kind, Proposal, Situation, Stage
from tritonx.tuning.kinds import KINDS, BlockSizes
from tritonx.tuning.ptx import SPLIT_POLYNOMIALS, split_polynomials

_KERNEL_NAME = re.compile(r'(?<=tt\.func public @)("[^"]*"|[^(]+)')


@dataclass(frozen=True)
class Source:
    """All that other builds of a kernel are made from, as plain data."""

    name: str
    ttir: str | None
    """None if there is none, or if Triton alone did not make the TTGIR from it."""
    ttgir: str
    metadata: dict[str, Any]
    """Triton's, which includes the options of the compile."""
    other_ttir: dict[str, str] = field(default_factory=dict)
    """With other block sizes, by their key."""

    @staticmethod
    def of(kernel: Kernel) -> "Source":
        metadata = json.loads(json.dumps(kernel.metadata._asdict(), default=vars))
        metadata["target"] = vars(kernel.metadata.target)
        knobs = import_triton().knobs
        is_edited = knobs.compilation.override or knobs.runtime.add_stages_inspection_hook
        ttir = None if is_edited or KEY in metadata else kernel.asm.get("ttir")
        metadata = {name: each for name, each in metadata.items() if not name.startswith("tritonx")}
        return Source(kernel.name, ttir, kernel.asm.get("ttgir", ""), metadata)

    def has_ttir_for(self, choice: Choice) -> bool:
        sizes = choice.get(BlockSizes.name)
        return sizes is None or BlockSizes.key_of(sizes) in self.other_ttir

    def with_block_sizes_of(self, choice: Choice) -> "Source":
        """As Triton would compile it with those. Needs `has_ttir_for`."""
        if BlockSizes.name not in choice:
            return self
        ttir = self.other_ttir[BlockSizes.key_of(choice[BlockSizes.name])]
        return Source(self.name, ttir, _ttgir_of(ttir, self.metadata), self.metadata)


class Plan(NamedTuple):
    """A kernel's TTGIR after some decisions, and what they changed."""

    ttgir: str
    options: dict[str, Any]
    notes: list[str]


class Candidate(NamedTuple):
    """A choice that has been built."""

    choice: Choice
    digest: str
    """Of its TTGIR."""
    notes: list[str]
    start: Plan
    """After the decisions at the TTIR stage only."""
    binary: Binary | None
    """None if the same TTGIR has been built before."""

    @property
    def is_approximate(self) -> bool:
        return any(KINDS[name].accuracy is Accuracy.APPROXIMATE for name in self.choice)


class Digests:
    """Of TTGIR without locations. Triton prints it, so they do not depend on tritonx's version."""

    def __init__(self, ttgir: str) -> None:
        self._text: str = load_module(ttgir).str_nodebug()

    def as_named(self, name: str) -> str:
        """The digest that the kernel would have with that name."""
        text = _KERNEL_NAME.sub(lambda _: name, self._text, count=1)
        return hashlib.sha256(text.encode()).hexdigest()[:24]


def digest_of(ttgir: str) -> str:
    """The same for kernels that differ only in name."""
    return Digests(ttgir).as_named("kernel")


def ttir_of(python: Any, options: dict[str, Any]) -> str:
    """Runs Triton's front end on an `ASTSource`."""
    backend = _backend(options)
    parsed = backend.parse_options(_as_given(options))
    helpers = backend.get_codegen_implementation(parsed), backend.get_module_map()
    module = python.make_ir(_target(options), parsed, *helpers, new_triton_context())
    return _stages(options)["ttir"](module, {}).str()


def _ttgir_of(ttir: str, options: dict[str, Any]) -> str:
    return _stages(options)["ttgir"](load_module(ttir), {}).str()


def after_ttir_stage(source: Source, choice: Choice) -> Plan:
    kinds = _kinds_in(choice, Stage.TTIR)
    if not kinds:
        return Plan(source.ttgir, source.metadata, [])
    if source.ttir is None:
        raise Error(f"'{kinds[0].name}' needs the kernel's TTIR")
    draft = Draft(parse_kernel(source.ttir, "<TTIR>"), dict(source.metadata))
    notes = _apply(kinds, choice, draft)
    return Plan(_ttgir_of(print_kernel(draft.module), draft.options), draft.options, notes)


def planned(source: Source, choice: Choice, exact: bool, start: Plan | None = None) -> Plan:
    """The finished TTGIR. Raises `tritonx.Error` if the choice does not fit or is not safe.

    `start` is the result of `after_ttir_stage`, if that is at hand.
    """
    start = start or after_ttir_stage(source, choice)
    if not choice:
        return start
    draft = Draft(parse_kernel(start.ttgir, "<TTGIR>"), dict(start.options), exact)
    notes = _apply(_kinds_in(choice, Stage.TTGIR), choice, draft)
    make_safe(parse_kernel(source.ttgir, "<TTGIR>"), draft.module, exact=exact)
    return Plan(print_kernel(draft.module), draft.options, start.notes + notes)


def build(
    source: Source, choice: Choice, exact: bool, start: Plan | None, known: Sequence[str] = ()
) -> Candidate:
    """It is not compiled if its digest is one of the `known`."""
    source = source.with_block_sizes_of(choice)
    start = start or after_ttir_stage(source, choice)
    plan = planned(source, choice, exact, start)
    digest = digest_of(plan.ttgir)
    key = hashlib.sha256(f"{source.metadata['hash']} {digest}".encode()).hexdigest()
    binary = None if digest in known else compiled(source, plan, key)
    return Candidate(choice, digest, plan.notes, start, binary)


def compiled(source: Source, plan: Plan, key: str) -> Binary:
    """Runs Triton's stages after TTGIR, and puts the result into its cache under `key`."""
    stages = _stages(plan.options)
    result = load_module(plan.ttgir)
    metadata = plan.options | {"hash": key, "tensordesc_meta": result.get_tensordesc_metadata()}
    metadata["target"] = _target(metadata)
    texts = {"ttir": source.ttir, "ttgir": plan.ttgir}
    for name in [*stages][[*stages].index("ttgir") + 1 :]:
        result = stages[name](result, metadata)
        if name == "ptx" and SPLIT_POLYNOMIALS in plan.ttgir:
            result = split_polynomials(result)
        texts[name] = result
    texts["json"] = json.dumps(metadata, default=vars)
    cache = import_triton("runtime.cache").get_cache_manager(key)
    names = {_file_name(source, suffix): text for suffix, text in texts.items() if text}
    files = {name: cache.put(text, name) for name, text in names.items()}
    cache.put_group(_file_name(source, "json"), files)
    return Binary(files, key)


def cached(source: Source, key: str) -> Binary | None:
    """What `compiled` has made before."""
    cache = import_triton("runtime.cache").get_cache_manager(key)
    files = cache.get_group(name := _file_name(source, "json")) or {}
    is_wanted = name in files and not import_triton().knobs.compilation.always_compile
    return Binary(files, key) if is_wanted else None


@contextmanager
def inductors_assembler() -> Generator[None]:
    """Inductor's workers use PyTorch's own `ptxas`, which may allot registers otherwise."""
    torch, knobs = find_spec("torch"), import_triton().knobs.nvidia
    path = os.path.join(os.path.dirname((torch and torch.origin) or ""), "bin", "ptxas")
    with knobs.scope():
        if torch and os.path.isfile(path) and "TRITON_PTXAS_PATH" not in os.environ:
            knobs.ptxas = path
        yield


def propose_for_ttir(
    source: Source, names: Iterable[str], situation: Situation
) -> dict[str, list[Proposal]]:
    if source.ttir is None:
        return {}
    draft = Draft(parse_kernel(source.ttir, "<TTIR>"), source.metadata)
    return {each.name: [*each.propose(draft, situation)] for each in _kinds_in(names, Stage.TTIR)}


def propose(name: str, parent: Candidate, situation: Situation) -> list[Proposal]:
    """Other values of a kind at the TTGIR stage, given the earlier decisions of `parent`."""
    module, options = parse_kernel(parent.start.ttgir, "<TTGIR>"), dict(parent.start.options)
    draft = Draft(module, options, situation.exact)
    earlier = parent.choice.keys() & [*KINDS][: [*KINDS].index(name)]
    for kind in _kinds_in(earlier, Stage.TTGIR):
        kind.apply(draft, parent.choice[kind.name])
    return [*KINDS[name].propose(draft, replace(situation, current=parent.choice.get(name)))]


def _kinds_in(names: Iterable[str], stage: Stage) -> list[Kind]:
    if unknown := set(names) - KINDS.keys():
        raise Error(f"'{min(unknown)}' needs a newer tritonx")
    return [kind for name, kind in KINDS.items() if name in names and kind.stage is stage]


def _apply(kinds: Iterable[Kind], choice: Choice, draft: Draft) -> list[str]:
    notes: list[str] = []
    for kind in kinds:
        notes += kind.describe(draft, choice[kind.name])
        kind.apply(draft, choice[kind.name])
    return notes


def _file_name(source: Source, suffix: str) -> str:
    return f"{source.name[:150]}.{suffix}"  # As Triton shortens it.


def _target(options: dict[str, Any]) -> Any:
    return import_triton("backends.compiler").GPUTarget(**options["target"])


def _backend(options: dict[str, Any]) -> Any:
    return import_triton("compiler").make_backend(_target(options))


def _stages(options: dict[str, Any]) -> dict[str, Any]:
    return stages_of(_backend(options), _as_given(options))


def _as_given(options: dict[str, Any]) -> dict[str, Any]:
    """JSON has made lists of tuples, and a recording may name another machine's libraries."""
    given = {name: tuple(each) if type(each) is list else each for name, each in options.items()}
    libraries = dict(options.get("extern_libs") or ())
    given["extern_libs"] = {name: path for name, path in libraries.items() if os.path.exists(path)}
    return given
