"""Plants a pipeliner's faults in the finished examples: python -m benchmarks.pipeline_faults

Each fault is one change to one op. It counts as caught if `tritonx check` finds the faulty kernel
different from the sound one. It needs the Triton wheel and no GPU, and fails below 90%.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

import tritonx
from tritonx.dialects import arith, ttg, ttng
from tritonx.interpreter import Verdict
from tritonx.ir.constants import int_attr
from tritonx.ir.locations import position_of

from .measure import print_table

KERNELS = {
    "matmul": ("cuda:80", "cuda:90", "cuda:100", "hip:gfx942", "hip:gfx950"),
    "attention": ("cuda:80", "cuda:90", "cuda:100", "hip:gfx942", "hip:gfx950"),
    "persistent_matmul": ("cuda:90", "cuda:100"),
}
_COUNTS = {
    ttg.AsyncWaitOp: "num",
    ttng.WarpGroupDotWaitOp: "pendings",
    ttng.TMAStoreWaitOp: "pendings",
}


def _apply(op: Operation, arithmetic: type[Operation], value: SSAValue, number: int) -> SSAValue:
    constant = arith.ConstantOp(int_attr(number))
    result = arithmetic(value, constant.result)
    Rewriter.insert_op([constant, result], InsertPoint.before(op))
    return result.results[0]


def raise_count(op: Operation) -> bool:
    if name := _COUNTS.get(type(op)):
        op.properties[name] = int_attr(op.properties[name].value.data + 1)
    return name is not None


def flip_phase(op: Operation) -> bool:
    if applies := isinstance(op, ttng.WaitBarrierOp):
        op.operands[1] = _apply(op, arith.XOrIOp, op.phase, 1)
    return applies


def take_next_stage(op: Operation) -> bool:
    if applies := isinstance(op, ttg.MemDescIndexOp) and op.src.type.stages > 1:
        following = _apply(op, arith.AddIOp, op.index, 1)
        op.operands[1] = _apply(op, arith.RemSIOp, following, op.src.type.stages)
    return applies


def expect_half(op: Operation) -> bool:
    if applies := isinstance(op, ttng.BarrierExpectOp):
        op.size = int_attr(op.size.value.data // 2)
    return applies


def drop_signal(op: Operation) -> bool:
    if applies := isinstance(op, ttng.WaitBarrierOp | ttng.ArriveBarrierOp | ttng.TCGen5CommitOp):
        Rewriter.erase_op(op)
    return applies


FAULTS: dict[str, Callable[[Operation], bool]] = {
    "A wait's count is one too high": raise_count,
    "A wait is for the other phase": flip_phase,
    "A stage's index is one too high": take_next_stage,
    "A barrier expects half the bytes": expect_half,
    "A wait or an arrival is dropped": drop_signal,
}


def planted(module: ModuleOp) -> Iterator[tuple[str, Operation, ModuleOp]]:
    """The kind of each fault, the op that has it, and a copy of the module with it."""
    for fault, plant in FAULTS.items():
        copy = module.clone()
        ops = list(copy.walk())
        for index, original in enumerate(module.walk()):
            if plant(ops[index]):
                yield fault, original, copy
                copy = module.clone()
                ops = list(copy.walk())


def main() -> int:
    from examples.kernels.stages import ir_at

    total, caught = Counter[str](), Counter[str]()
    for kernel, targets in KERNELS.items():
        for target in targets:
            sound = tritonx.parse(ir_at(kernel, target))
            if tritonx.check(sound, sound).verdict is not Verdict.SAME:
                sys.exit(f"{kernel} for {target} does not pass without a fault")
            for fault, op, faulty in planted(sound):
                total[fault] += 1
                if tritonx.check(sound, faulty).verdict is Verdict.DIFFERENT:
                    caught[fault] += 1
                else:
                    print(f"missed, {target}, {op.name} at {position_of(op.location)}: {fault}")
    rows = [[fault, total[fault], caught[fault]] for fault in FAULTS]
    print_table(["Fault", "Planted", "Caught"], [*rows, ["All", total.total(), caught.total()]])
    return caught.total() < 0.9 * total.total()


if __name__ == "__main__":
    sys.exit(main())
