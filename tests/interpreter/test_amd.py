"""The ops of Triton's back end for AMD."""

import numpy as np
import pytest

from tests.interpreter.snippets import evaluate, function
from tritonx.interpreter import InterpreterError, run_kernel


def test_buffer_ops():
    body = """%i = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
        %some = arith.constant dense<[true, false, true, true]> : tensor<4xi1>
        %nine = arith.constant dense<9> : tensor<4xi32>
        %x = amdg.buffer_load %p[%i], %some, %nine stride = %n : !tt.ptr<i32> -> tensor<4xi32>
        %old = amdg.buffer_atomic_rmw add, relaxed, gpu, %x, %p[%i] : !tt.ptr<i32> -> tensor<4xi32>
        amdg.buffer_store %old, %q[%i], %some stride = %n : !tt.ptr<i32> -> tensor<4xi32>"""
    p, q = np.array([1, 2, 3, 4], np.int32), np.zeros(4, np.int32)
    run_kernel(function("%p: !tt.ptr<i32>, %q: !tt.ptr<i32>, %n: i32", body), 1, p, q, 7)
    assert (p.tolist(), q.tolist()) == ([2, 11, 6, 8], [1, 0, 3, 4])


def test_a_buffer_op_has_no_negative_offsets():
    body = """%i = arith.constant dense<-1> : tensor<1xi32>
        %next = tt.addptr %p, %n : !tt.ptr<i32>, i32
        %r = amdg.buffer_load %next[%i] : !tt.ptr<i32> -> tensor<1xi32>"""
    with pytest.raises(InterpreterError, match="negative"):
        evaluate("%p: !tt.ptr<i32>, %n: i32", body, "tensor<1xi32>", np.zeros(4, np.int32), 2)


def test_slices_are_laid_side_by_side_row_by_row():
    whole, part = "tensor<4x4xi32>", "tensor<2x2xi32>"
    body = "".join(
        f"%s{row}{column} = amdg.extract_slice %x [{row}, {column}] : {whole} to {part}\n"
        for row in (0, 2)
        for column in (0, 2)
    )
    body += f"%r = amdg.concat %s02, %s00, %s22, %s20 : {', '.join([part] * 4)} -> {whole}"
    x = np.arange(16, dtype=np.int32).reshape(4, 4)
    assert (evaluate(f"%x: {whole}", body, whole, x) == np.roll(x, 2, axis=1)).all()


def test_pairs_of_fp4_are_repacked_along_the_other_axis():
    layout = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>"
    buffer = f"!ttg.memdesc<2x1xi8, {layout}, #ttg.shared_memory>"
    body = f"""%b = ttg.local_alloc %x : (tensor<2x1xi8>) -> {buffer}
        %r = amdg.local_load_packed_transposed %b : {buffer} -> tensor<1x2xi8>"""
    x = np.array([[0x21], [0x43]], np.int8)
    assert evaluate("%x: tensor<2x1xi8>", body, "tensor<1x2xi8>", x).tolist() == [[0x31, 0x42]]


def test_a_scaled_upcast():
    body = """%x = arith.constant dense<0x72> : tensor<1xi8>
        %scale = arith.constant dense<0.5> : tensor<2xbf16>
        %r = amdg.scaled_upcast_fp4 %x scale %scale {axis = 0 : i32}
          : tensor<1xi8>, tensor<2xbf16> -> tensor<2xbf16>"""
    assert evaluate("", body, "tensor<2xbf16>").tolist() == [0.5, 3]


def test_a_thread_id_may_not_reach_a_result():
    with pytest.raises(InterpreterError, match="only to steer"):
        evaluate("", "%r = rocdl.workitem.id.x : i32", "i32")
