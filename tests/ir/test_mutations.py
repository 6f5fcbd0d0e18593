"""A damaged file gives a diagnostic, or a module that reads back as itself and that passes accept.

For a longer run, on any files: python tests/ir/test_mutations.py SECONDS SEED FILE...
"""

import random
import re
import signal
import sys
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pytest
from xdsl.dialects.builtin import ModuleOp

import tritonx
from tritonx.pipeline.source import split_sections
from tritonx.transforms import PASS_NAMES

TESTS = Path(__file__).parents[1]
TOKEN = re.compile(r'"[^"\n]*"|[%#!^@]?[A-Za-z_][\w.$]*|[%#^]?\d+|->|\S')
NUMBERS = ("0", "1", "2", "3", "-1", "7", "64", "4294967296")
CONVERT = "convert-triton-to-tritongpu"


def valid_sections(paths: Sequence[Path]) -> list[str]:
    found: list[str] = []
    for path in paths:
        for section in split_sections(path.read_text(encoding="utf-8")):
            text = re.sub(r"(?m)^\s*//.*\n?", "", section.text)
            if text.strip() and (module := parsed(text)) is not None:
                found += (text, tritonx.to_text(module, generic=True))
    return found


def parsed(text: str) -> ModuleOp | None:
    try:
        return tritonx.parse(text, context=tritonx.new_context(allow_unregistered=True))
    except (tritonx.ParseError, tritonx.VerifyError) as error:
        assert error.position is not None
        assert 1 <= error.position.line <= text.count("\n") + 1
        return None


def mutated(text: str, rng: random.Random) -> str:
    tokens = list(TOKEN.finditer(text))
    token = rng.choice(tokens)
    before, after = text[: token.start()], text[token.end() :]
    alike = [other for other in tokens if kind_of(other[0]) == kind_of(token[0])]
    match rng.choice(("cut", "drop", "drop run", "drop line", "repeat", "swap", *["alike"] * 6)):
        case "cut":
            return text[: rng.randrange(len(text))]
        case "drop":
            return before + after
        case "drop run":
            return before + after[sum(len(t[0]) + 1 for t in rng.choices(tokens, k=2)) :]
        case "drop line":
            return before.rpartition("\n")[0] + "\n" + after.partition("\n")[2]
        case "repeat":
            return f"{before}{token[0]} {token[0]}{after}"
        case "swap":
            return before + rng.choice(tokens)[0] + after
        case _:
            new = rng.choice(NUMBERS) if token[0].isdigit() else rng.choice(alike)[0]
            # Changing all occurrences keeps types consistent, and so reaches the verifiers.
            if rng.random() < 0.3:
                return TOKEN.sub(lambda each: new if each[0] == token[0] else each[0], text)
            return before + new + after


def kind_of(token: str) -> tuple[str, bool]:
    return ("a" if token[0].isalpha() else token[0], "." in token)


def survives(text: str, rng: random.Random) -> bool:
    """Whether the text is still valid. Raises if it is handled wrongly."""
    module = parsed(text)
    if module is not None:
        generic = rng.random() < 0.5
        printed = tritonx.to_text(module, generic=generic)
        again = tritonx.parse(printed, context=tritonx.new_context(allow_unregistered=True))
        assert tritonx.to_text(again, generic=generic) == printed
        names = rng.sample(PASS_NAMES, 2)
        if not re.search(r"\btt(g|ng)\.", printed):  # TTGIR may contradict a new target.
            names = [f"{n}{{target=cuda:90}}" if n == CONVERT else n for n in names]
        with suppress(tritonx.PassError):  # Some passes refuse TTIR, and others TTGIR.
            tritonx.run(module, names)
    return module is not None


@pytest.fixture(scope="module")
def samples() -> list[str]:
    patterns = "**/ops.mlir", "**/effects.mlir", "**/*attributes.mlir", "Versions/*.mlir"
    suite = TESTS / "filecheck"
    return valid_sections(sorted(path for pattern in patterns for path in suite.glob(pattern)))


@pytest.mark.parametrize("seed", range(4))
def test_mutations(samples: list[str], seed: int) -> None:
    rng = random.Random(seed)
    outcomes = {survives(mutated(rng.choice(samples), rng), rng) for _ in range(150)}
    assert outcomes == {True, False}


def too_slow(*_: object) -> None:
    raise TimeoutError


def run_long(seconds: float, seed: int, paths: Sequence[Path]) -> None:
    """Saves the first input that fails at each place in the code, in the current folder."""
    rng, texts = random.Random(seed), valid_sections(paths)
    places: set[tuple[object, ...]] = set()
    signal.signal(signal.SIGVTALRM, too_slow)
    end, count, valid = time.process_time() + seconds, 0, 0
    while time.process_time() < end:
        text = mutated(rng.choice(texts), rng)
        count += 1
        signal.setitimer(signal.ITIMER_VIRTUAL, 2)
        try:
            valid += survives(text, rng)
        except Exception as failure:
            frames = traceback.extract_tb(failure.__traceback__)
            frame = frames[-2 if isinstance(failure, TimeoutError) else -1]
            place = (frame.filename, frame.lineno, getattr(failure, "message", "")[:70])
            if place not in places:
                places.add(place)
                Path(f"mutant-{seed}-{count}.mlir").write_text(text, encoding="utf-8")
                print(f"mutant-{seed}-{count}.mlir", *place[:2], repr(failure)[:300], flush=True)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{count} mutants, {valid} valid, {len(places)} places that fail")


if __name__ == "__main__":
    run_long(float(sys.argv[1]), int(sys.argv[2]), [*map(Path, sys.argv[3:])])
