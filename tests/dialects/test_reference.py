"""docs/ops.md is generated."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_reference_of_ops_is_current(capsys):
    runpy.run_path(str(ROOT / "scripts/op-reference"), run_name="__main__")
    page = (ROOT / "docs/ops.md").read_text(encoding="utf-8")
    assert capsys.readouterr().out == page, "run scripts/op-reference > docs/ops.md"
