"""Random encodings have the wheel's text, layouts, inferred results and conversion kinds."""

import re
from concurrent.futures import ProcessPoolExecutor
from math import prod
from multiprocessing import get_context

import pytest

from tests.random_encodings import LAUNCHES, Encodings, Launch, tensor_text
from tests.wheel import NO_TRITON, load_module, run_triton
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects.context import parse_attribute
from tritonx.dialects.encodings.inference import (
    infer_fp4_to_fp,
    infer_join,
    infer_reshape,
    infer_split,
    infer_trans,
)
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import encoding_of, integer_type, tensor_type
from tritonx.linear.tensors import HARDWARE

pytest.importorskip("triton", reason=NO_TRITON)
pytestmark = pytest.mark.parametrize("launch", LAUNCHES, ids=str)

CASES = 80


class Arguments:
    """Random tensors as the arguments of a function that the wheel's builders can add to."""

    def __init__(self, launch: Launch, seed: int, folder) -> None:
        from triton._C.libtriton import gluon_ir, ir

        self.source = Encodings(seed, launch)
        shapes = [self.source.shape() for _ in range(CASES)]
        tensors = [(shape, self.source.any(shape)) for shape in shapes]
        listed = ", ".join(f"%a{i}: {tensor_text(*each)}" for i, each in enumerate(tensors))
        path = folder / "arguments.mlir"
        path.write_text(launch.module(f"tt.func @f({listed}) {{ tt.return }}"))
        self.module = load_module(path)
        function = self.module.get_function("f")
        self.cases = [(*each, function.args(i)) for i, each in enumerate(tensors)]
        self.builder = ir.builder(self.module.context)
        self.gluon = gluon_ir.GluonOpBuilder(self.module.context)
        block = self.builder.create_block_with_parent(function.get_region(0), [])
        self.builder.set_insertion_point_to_start(block)
        self.gluon.set_insertion_point_to_start(block)


def encoding_in(value):
    return encoding_of(parse_attribute(str(value.get_type())))


@pytest.fixture(scope="module")
def other_process():
    """A process that asks Gluon for a layout reports the wheel's leaks when it exits."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield pool


def test_text_and_linear_layouts(launch, tmp_path, other_process):
    other_process.submit(compare_text_and_linear_layouts, launch, tmp_path).result()


def compare_text_and_linear_layouts(launch, folder):
    arguments = Arguments(launch, 1, folder)
    gluon = arguments.gluon
    for shape, encoding, value in arguments.cases:
        assert encoding_in(value) is encoding
        if "amd_wmma" not in spell(encoding):
            assert str(value.get_type()) == tensor_text(shape, encoding)
        attribute = gluon.get_gluon_layout_from_tensor(value)._to_ir(gluon)
        linear = gluon.to_linear_layout(attribute, shape)
        bases = linear.reg_bases, linear.lane_bases, linear.warp_bases, linear.block_bases
        expected = {name: tuple(map(tuple, each)) for name, each in zip(HARDWARE, bases)}
        assert encoding.linear_layout(shape).bases == expected, tensor_text(shape, encoding)


def test_inferred_encodings(launch, tmp_path):
    arguments = Arguments(launch, 2, tmp_path)
    build, random = arguments.builder, arguments.source.random
    for shape, encoding, value in arguments.cases:
        order = tuple(random.sample(range(len(shape)), len(shape)))
        assert infer_trans(encoding, shape, order) is encoding_in(build.create_trans(value, order))
        for new in (arguments.source.factors(prod(shape), random.randint(1, 4)), (1, *shape)):
            reshaped = build.create_reshape(value, new, False)
            result = infer_reshape(shape, encoding, new)
            assert result is encoding_in(reshaped)
            back = build.create_reshape(reshaped, shape, False)
            assert infer_reshape(new, result, shape) is encoding_in(back)
        joined = build.create_join(value, value)
        pairs = infer_join(encoding, shape)
        assert pairs is encoding_in(joined)
        assert infer_split(pairs, (*shape, 2)) is encoding_in(build.create_split(joined)[0])


def test_inferred_fp4_encodings(launch, tmp_path):
    arguments = Arguments(launch, 3, tmp_path)
    gluon = arguments.gluon
    for shape, encoding, value in arguments.cases:
        axis = arguments.source.random.randrange(len(shape))
        # The wheel's builder passes the result's shape, and aborts where there is no answer.
        doubled = tuple(size << (dim == axis) for dim, size in enumerate(shape))
        if (result := infer_fp4_to_fp(encoding, doubled, axis, True)) is not None:
            assert result is encoding_in(gluon.create_fp4_to_fp(value, gluon.get_half_ty(), axis))


def test_shared_memory_is_used_exactly_where_triton_allocates_it(launch):
    source = Encodings(5, launch)
    functions, kinds = [], []
    for index in range(CASES):
        shape = source.factors(1 << source.random.randint(1, 9), source.random.randint(1, 2))
        first = source.any(shape)
        pair = [first, source.perturbed(first, shape) if index % 4 else source.any(shape)]
        source.random.shuffle(pair)
        a, b = (tensor_text(shape, each) for each in pair)
        functions.append(
            f"tt.func @f{index}(%a: {a}) {{\n%b = ttg.convert_layout %a : {a} -> {b}\ntt.return }}"
        )
        kinds.append(conversion_kind(*(tensor_type(shape, integer_type(8), e) for e in pair)))
    printed = run_triton(launch.module("\n".join(functions)), "allocate-shared-memory")
    allocated = ["allocation.offset" in line for line in re.findall("convert_layout.*", printed)]
    assert [kind is ConversionKind.SHARED for kind in kinds] == allocated
    assert set(kinds) == set(ConversionKind)
