"""Scratch sizes, offsets and totals are the wheel's, on seeded random kernels."""

import re

import pytest

import tritonx
from tests.analysis.allocating_programs import Nest, ScratchOps, function, module_for
from tests.random_encodings import Launch
from tests.wheel import NO_TRITON, run_triton
from tritonx.analysis.allocation.shared_plan import SharedPlan
from tritonx.analysis.allocation.tensor_plan import columns_granted, place_columns

pytest.importorskip("triton", reason=NO_TRITON)

PASS = "allocate-shared-memory"
KINDS = ("conversion",) * 6 + ("reduction", "reduction", "scan", "gather", "histogram", "atomic")


def compiled(text, target):
    """The module after the steps of a compile up to its allocations."""
    from triton._C.libtriton import amd, nvidia, passes

    vendor, arch = target.split(":")

    def add_steps(manager):
        if vendor == "cuda":
            passes.ttgpuir.add_allocate_warp_groups(manager, False)
        passes.convert.add_scf_to_cf(manager)
        passes.gluon.add_inliner(manager)
        if vendor == "cuda":
            nvidia.passes.ttgpuir.add_allocate_shared_memory_nv(manager, int(arch), 88)
            nvidia.passes.ttnvgpuir.add_allocate_tensor_memory(manager)
        else:
            amd.passes.ttgpuir.add_allocate_shared_memory(manager, arch)

    return run_triton(text, add_steps)


def numbers(name, text):
    return [int(found) for found in re.findall(rf"{name} = (\d+)", text)]


def scratch_ops(target, launch):
    ops, functions = ScratchOps(0, launch), []
    for index, kind in enumerate(KINDS * 5):
        text = function(f"f{index}", *getattr(ops, kind)())
        try:
            tritonx.parse(module_for(target, launch, text))
        except tritonx.VerifyError:
            continue  # Not every layout can be reduced.
        functions.append(text)
    return module_for(target, launch, "\n".join(functions))


@pytest.mark.parametrize(
    ("target", "launch"),
    [
        ("cuda:80", Launch(1, 32, 1)),
        ("cuda:90", Launch(4, 32, 1)),
        ("cuda:90", Launch(2, 32, 4)),
        ("hip:gfx942", Launch(4, 64, 1)),
        ("hip:gfx950", Launch(8, 64, 1)),
    ],
)
def test_scratch(target, launch):
    text = scratch_ops(target, launch)
    plan = SharedPlan(tritonx.parse(text), as_compiled=True)
    sizes = [buffer.size for frame in plan.frames.values() for buffer in frame.buffers]
    assert len(sizes) > 10
    assert sizes == numbers("allocation.size", compiled(text, target))


@pytest.mark.parametrize("seed", range(12))
def test_the_pass(seed):
    text = Nest(seed).text("cuda:100") if seed else scratch_ops("cuda:90", Launch(4, 32, 1))
    ours = tritonx.to_text(tritonx.run(tritonx.parse(text), PASS))
    assert run_triton(ours) == run_triton(text, PASS)


@pytest.mark.parametrize("seed", range(10))
def test_lifetimes_once_control_flow_is_lowered(seed):
    text = Nest(seed).text("cuda:100")
    plan, wanted = SharedPlan(tritonx.parse(text), as_compiled=True), compiled(text, "cuda:100")
    frames = plan.frames.values()
    offsets = [buffer.offset for frame in frames for buffer in frame.buffers]
    assert sorted(offsets) == sorted(numbers("allocation.offset", wanted))
    assert [plan.size] == numbers("ttg.shared", wanted)
    columns = [buffer for frame in frames for buffer in place_columns(frame.timeline)]
    assert [each.offset for each in columns] == numbers("col_offset", wanted)
    assert [16 * each.halves[0] for each in columns] == numbers("row_offset", wanted)
    used = max((each.end for each in columns), default=0)
    assert [columns_granted(used)] == numbers("tensor_memory_size", wanted)
