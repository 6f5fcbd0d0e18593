"""Runs the code in the README and the docs, a page at a time, in a scratch folder.

    ```python     is executed; the blocks of a page share their names
    ```pycon      is a doctest, with the same names
    ```console    each `$ command` must print what follows it; `...` matches anything
    ```sh         the commands of tritonx and xDSL must succeed; set-up commands are not run

On the line above a block, `<!-- file: NAME -->` saves it, and `<!-- not run: WHY -->` skips it.
"""

import doctest
import os
import re
import subprocess
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pytest
from wheel import NO_TRITON

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (file|not run): (.*) -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
OUR_COMMAND = re.compile(r"^(?:tritonx|tritonx-opt|xdsl-opt) (?:.*\\\n)*.*", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def shell(command: str) -> subprocess.CompletedProcess[str]:
    path = os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))
    return subprocess.run(
        ["bash", "-c", command],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def run_block(language: str, code: str, names: dict[str, Any]) -> None:
    if language == "python":
        # From a file, because `@triton.jit` reads its function's source.
        source = Path(f"block_{len(os.listdir())}.py").resolve()
        source.write_text(code, encoding="utf-8")
        exec(compile(code, source, "exec"), names)
    elif language == "pycon":
        test = doctest.DocTestParser().get_doctest(code, names, "pycon", None, 0)
        assert not doctest.DocTestRunner(optionflags=LOOSELY).run(test, clear_globs=False).failed
        names |= test.globs
    elif language == "console":
        for command, expected in COMMAND.findall(code):
            printed = shell(command).stdout
            matches = doctest.OutputChecker().check_output(expected, printed, LOOSELY)
            assert matches, f"$ {command}\n{printed}"
    elif language == "sh":
        for command in OUR_COMMAND.findall(code):
            done = shell(command)
            assert done.returncode == 0, f"$ {command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code(page: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    names: dict[str, Any] = {"__name__": "__main__"}
    for note, argument, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if note == "file":
            Path(argument).write_text(code, encoding="utf-8")
        elif not note:
            if (
                re.search(r"\b(import|from) triton\b|-with-triton|tritonx\.compile", code)
                and find_spec("triton") is None
            ):
                pytest.skip(NO_TRITON)
            run_block(language, code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page: Path) -> None:
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in LINK.findall(prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = HEADING.findall(target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
