"""`run_kernel` on the caller's arrays, against plain NumPy."""

import numpy as np
import pytest

from tests.interpreter.snippets import evaluate, example, function
from tritonx.interpreter import InterpreterError, run_kernel


def _normal(seed, dtype, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def _softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def test_softmax():
    x, y = _normal(0, np.float32, 8, 1008), np.zeros((8, 1008), np.float32)
    run_kernel(example("softmax"), 2, x, y, 1008)
    np.testing.assert_allclose(y, _softmax(x), rtol=1e-5)


def test_matmul():
    a, b = _normal(1, np.float16, 256, 192), _normal(2, np.float16, 192, 384)
    bias, c = _normal(3, np.float16, 384), np.zeros((256, 384), np.float16)
    run_kernel(example("matmul"), (2, 3), a, b, bias, c, 384, 192)
    expected = np.maximum(a.astype(np.float64) @ b.astype(np.float64) + bias, 0)
    np.testing.assert_allclose(c, expected, rtol=1e-3, atol=1e-4)


def test_attention():
    q, k, v = (_normal(seed, np.float16, 2, 256, 64) for seed in range(3))
    out = np.zeros_like(q)
    run_kernel(example("attention"), (2, 2), q, k, v, out, 256)
    scores = q.astype(np.float64) @ k.astype(np.float64).swapaxes(1, 2) / 8
    expected = _softmax(np.where(np.tri(256, dtype=bool), scores, -np.inf)) @ v
    np.testing.assert_allclose(out, expected, atol=2e-3)


def test_scan():
    gate, x = _normal(4, np.float32, 4, 512) / 2, _normal(5, np.float32, 4, 512)
    h, expected, state = np.zeros_like(x), np.zeros_like(x), 0
    run_kernel(example("scan"), 1, gate, x, h, 512)
    for step in range(512):
        expected[:, step] = state = gate[:, step] * state + x[:, step]
    np.testing.assert_allclose(h, expected, atol=1e-5)


INTS, POINTERS = "tensor<4xi32>", "tensor<4x!tt.ptr<i32>>"
INDEXED = f"%p: !tt.ptr<i32>, %at: {INTS}"
POINT = f"""%base = tt.splat %p : !tt.ptr<i32> -> {POINTERS}
    %q = tt.addptr %base, %at : {POINTERS}, {INTS}
"""


@pytest.mark.parametrize(
    ("kind", "old", "final"),
    [
        ("add", [5, -1, 6, 8], [12, 2]),
        ("exch", [5, -1, 1, 2], [4, 3]),
        ("min", [5, -1, 1, 1], [1, -1]),
        ("umin", [5, -1, 1, 1], [1, 3]),
    ],
)
def test_atomics_on_one_address_take_turns(kind, old, final):
    body = f"""{POINT} %v = arith.constant dense<[1, 3, 2, 4]> : {INTS}
        %r = tt.atomic_rmw {kind}, relaxed, gpu, %q, %v : ({POINTERS}, {INTS}) -> {INTS}"""
    memory = np.int32([5, -1])
    assert evaluate(INDEXED, body, INTS, memory, np.int32([0, 1, 0, 0])).tolist() == old
    assert memory.tolist() == final


def test_a_tile_is_padded_and_clipped_at_the_edges():
    tile, descriptor = "tensor<2x4xf32>", "!tt.tensordesc<2x4xf32>"
    body = f"""%r = tt.descriptor_load %d[%i, %i] : {descriptor} -> {tile}
        %twice = arith.addf %r, %r : {tile}
        tt.descriptor_store %d[%i, %i], %twice : {descriptor}, {tile}"""
    matrix = np.float32([[1, 2, 3, 4], [5, 6, 7, 8]])
    loaded = evaluate(f"%d: {descriptor}, %i: i32", body, tile, matrix, 1)
    assert loaded.tolist() == [[6, 7, 8, 0], [0, 0, 0, 0]]
    assert matrix.tolist() == [[1, 2, 3, 4], [5, 12, 14, 16]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.int32([1, 2]), np.int32([0, 1, 2, 3])), r"f.mlir:4:\d+: error: arg0\[2\] is outside"),
        ((np.float32([1]), np.zeros(4, np.int32)), "arg0 must hold int32, not float32"),
        ((np.zeros(8, np.int32)[::2], np.zeros(4, np.int32)), "C-contiguous"),
        ((np.int32([1]), np.zeros(3, np.int32)), r"the shape \(4,\)"),
        ((np.int32([1]),), "expected 2 arguments, found 1"),
    ],
)
def test_unsuitable_arguments(arguments, message):
    with pytest.raises(InterpreterError, match=message):
        evaluate(INDEXED, f"{POINT} %r = tt.load %q : {POINTERS}", INTS, *arguments)


def test_a_failed_assertion_raises():
    module = function("%ok: i1", 'tt.assert %ok, "too long" : i1')
    assert run_kernel(module, 1, True) == []
    with pytest.raises(InterpreterError, match="assertion failed: too long"):
        run_kernel(module, 1, False)


def test_polling_sees_what_is_there():
    poll = "%r = tt.atomic_poll acquire, gpu, %p, %x {} : !tt.ptr<i32>, i32 -> i1"
    arguments, flag = "%p: !tt.ptr<i32>, %x: i32, %t: i64", np.int32([4])
    assert evaluate(arguments, poll.format(""), "i1", flag, 4, 0)
    assert not evaluate(arguments, poll.format("timeout %t"), "i1", flag, 5, 0)
    with pytest.raises(InterpreterError, match="waits for another program"):
        evaluate(arguments, poll.format(""), "i1", flag, 5, 0)
