"""The table of what each release lacks is true of the installed Triton."""

import pytest
from wheel import NO_TRITON

from tritonx.dialects import dialect_factories
from tritonx.dialects.versions.releases import RELEASES, missing_from, triton_version
from tritonx.host.triton.installed import load_module, new_triton_context

pytest.importorskip("triton", reason=NO_TRITON)


@pytest.mark.parametrize("dialect", ["tt", "ttg", "ttng", "amdg", "arith", "math", "ub"])
def test_triton_lacks_just_the_listed_ops(dialect, capfd):
    if triton_version() not in RELEASES:
        pytest.skip("this Triton is newer than the table")
    context, unknown = new_triton_context(), set()
    names = {op.name for op in dialect_factories()[dialect]().operations}
    for name in names:
        with pytest.raises(RuntimeError):
            load_module(f"{name} @nonsense )", context)
        unknown |= {name} if "is unknown" in capfd.readouterr().err else set()
    assert unknown == names & missing_from(triton_version())
