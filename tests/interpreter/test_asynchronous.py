"""Asynchronous ops give the right values, and each kind of race and deadlock is found."""

import re

import numpy as np
import pytest

import tritonx
from tritonx.interpreter import InterpreterError, Verdict, check, run_kernel

HEADER = """
#regs = #ttg.blocked<{sizePerThread = [1, 64], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>
#mma = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>
#tile = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#flat = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#rows = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#tmem = #ttng.tensor_memory_encoding<blockM = 64, blockN = 64, colStride = 1>
!Half = tensor<64x64xf16, #regs>
!Sum = tensor<64x64xf32, #mma>
!Tile = !ttg.memdesc<64x64xf16, #tile, #ttg.shared_memory, mutable>
!Tiles = !ttg.memdesc<2x64x64xf16, #tile, #ttg.shared_memory, mutable>
!Bar = !ttg.memdesc<1xi64, #flat, #ttg.shared_memory, mutable>
!Acc = !ttg.memdesc<64x64xf32, #tmem, #ttng.tensor_memory, mutable>
!Desc = !tt.tensordesc<64x64xf16, #tile>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32} {
tt.func @f(%in: !Desc, %out: !Desc, %p: !tt.ptr<f16>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c64 = arith.constant 64 : i32
  %yes = arith.constant true
  %no = arith.constant false
  %tiles = ttg.local_alloc : () -> !Tiles
  %first = ttg.memdesc_index %tiles[%c0] : !Tiles -> !Tile
  %second = ttg.memdesc_index %tiles[%c1] : !Tiles -> !Tile
  %full = ttg.local_alloc : () -> !Bar
  %free = ttg.local_alloc : () -> !Bar
  ttng.init_barrier %full, 1 : !Bar
  ttng.init_barrier %free, 1 : !Bar
  %x = tt.descriptor_load %in[%c0, %c0] : !Desc -> !Half
"""  # noqa: E501
STORE = "tt.descriptor_store %out[%c0, %c0], %y : !Desc, !Half"

COPIES = f"""
  %ps = tt.splat %p : !tt.ptr<f16> -> tensor<64x64x!tt.ptr<f16>, #regs>
  %a = ttg.async_copy_global_to_local %ps, %first : tensor<64x64x!tt.ptr<f16>, #regs> -> !Tile
  %ga = ttg.async_commit_group tokens %a
  %b = ttg.async_copy_global_to_local %ps, %second : tensor<64x64x!tt.ptr<f16>, #regs> -> !Tile
  %gb = ttg.async_commit_group tokens %b
  %w = ttg.async_wait %ga {{num = 1 : i32}}
  %y = ttg.local_load %first token %w : !Tile -> !Half
  %all = ttg.async_wait {{num = 0 : i32}}
  ttg.local_dealloc %tiles : !Tiles
  {STORE}"""
BULK = """
  scf.for %i = %c0 to %n step %c1 : i32 {
    %row = arith.muli %i, %c64 : i32
    ttng.async_tma_store_wait {pendings = 0 : i32} // in the loop
    ttng.barrier_expect %full, 8192, %yes : !Bar
    ttng.async_tma_copy_global_to_local %in[%row, %c0] %first, %full, %yes : !Desc, !Bar -> !Tile
    ttng.wait_barrier %full, %i : !Bar
    ttng.async_tma_copy_local_to_global %out[%row, %c0] %first : !Desc, !Tile
  }
  ttng.async_tma_store_wait {pendings = 0 : i32} // at the end"""
WARP_GROUP = f"""
  ttg.local_store %x, %first : !Half -> !Tile
  %zero = arith.constant dense<0.0> : !Sum
  %d = ttng.warp_group_dot %first, %first, %zero {{isAsync = true}} : !Tile * !Tile -> !Sum
  %e = ttng.warp_group_dot %second, %second, %d {{isAsync = true}} : !Tile * !Tile -> !Sum
  %w = ttng.warp_group_dot_wait %d {{pendings = 1 : i32}} : !Sum
  ttg.local_store %x, %first : !Half -> !Tile
  %s = ttng.warp_group_dot_wait %e {{pendings = 0 : i32}} : !Sum
  %h = arith.truncf %s : !Sum to tensor<64x64xf16, #mma>
  %y = ttg.convert_layout %h : tensor<64x64xf16, #mma> -> !Half
  {STORE}"""
TENSOR_CORE = """
  ttg.local_store %x, %first : !Half -> !Tile
  %acc = ttng.tmem_alloc : () -> !Acc
  ttng.tc_gen5_mma %first, %first, %acc, %no, %yes {is_async} : !Tile, !Tile, !Acc
  ttng.tc_gen5_mma %second, %second, %acc, %yes, %yes {is_async} : !Tile, !Tile, !Acc
  ttng.tc_gen5_commit %full : !Bar
  ttng.wait_barrier %full, %c0 : !Bar
  %s = ttng.tmem_load %acc : !Acc -> tensor<64x64xf32>
  %y = arith.truncf %s : tensor<64x64xf32> to tensor<64x64xf16>
  tt.descriptor_store %out[%c0, %c0], %y : !Desc, tensor<64x64xf16>"""
PARTITIONS = """
  ttg.warp_specialize(%in, %first, %full, %free, %n)
  default {
    scf.for %i = %c0 to %n step %c1 : i32 {
      %row = arith.muli %i, %c64 : i32
      ttng.wait_barrier %full, %i : !Bar
      %y = ttg.local_load %first : !Tile -> !Half
      ttng.arrive_barrier %free, 1 : !Bar
      tt.descriptor_store %out[%row, %c0], %y : !Desc, !Half
    }
    ttg.warp_yield
  }
  partition0(%from: !Desc, %to: !Tile, %filled: !Bar, %freed: !Bar, %m: i32) num_warps(1) {
    %k0 = arith.constant 0 : i32
    %k1 = arith.constant 1 : i32
    %k64 = arith.constant 64 : i32
    %on = arith.constant true
    scf.for %j = %k0 to %m step %k1 : i32 {
      %at = arith.muli %j, %k64 : i32
      %last = arith.addi %j, %k1 : i32
      ttng.wait_barrier %freed, %last : !Bar
      ttng.barrier_expect %filled, 8192, %on : !Bar
      ttng.async_tma_copy_global_to_local %from[%at, %k0] %to, %filled, %on : !Desc, !Bar -> !Tile
    }
    ttg.warp_return
  } : (!Desc, !Tile, !Bar, !Bar, i32) -> ()"""
X = (np.arange(192 * 64).reshape(192, 64) % 7 - 3).astype(np.float16)


def _text(body):
    return f"{HEADER}{body}\ntt.return\n}}\n}}"


def _output(body):
    out = np.zeros_like(X)
    run_kernel(tritonx.parse(_text(body), "k"), 1, X, out, np.full(1, 5, np.float16), 3)
    return out


def test_the_values_arrive():
    assert (_output(COPIES)[:64] == 5).all()
    assert (_output(BULK) == X).all()
    assert (_output(PARTITIONS) == X).all()
    assert (_output(WARP_GROUP)[:64] == X[:64] @ X[:64]).all()
    assert (_output(TENSOR_CORE)[:64] == X[:64] @ X[:64]).all()


LOAD_AND_ARRIVE = "(%y = ttg.local_load.*)\n(.*)"
WAIT_AGAIN = r"\g<0>\n\1 // again"
READ_BACK = r"\g<0>\n%back = tt.descriptor_load %out[%row, %c0] : !Desc -> !Half"
FAULTS = [
    (COPIES, "num = 1", "num = 2", "local_load reads", "%a =", "%y ="),
    (COPIES, "%first token", "%second token", "local_load reads", "%b =", "%y ="),
    (COPIES, "%ps, %second", "%ps, %first", "overwrites", "%a =", "%b ="),
    (COPIES, "num = 0", "num = 1", "frees", "%b =", "local_dealloc"),
    (BULK, "0 : i32} // in", "1 : i32} // in", "still be reading", "to_global", "to_local"),
    (BULK, "0 : i32} // at", "1 : i32} // at", "the kernel ends", "to_global", "tt.return"),
    (BULK, "%full, %i", "%full, %c1", "deadlock", "to_local", "wait_barrier"),
    (BULK, "%full, %i", "%free, %c1", "still be writing", "to_local", "to_global"),
    (BULK, "8192", "16384", "deadlock", "to_local", "wait_barrier"),
    (BULK, "%full, %yes : !Desc", "%free, %yes : !Desc", "deadlock", "expect", "wait_barrier"),
    (BULK, ".*local_to_global.*", READ_BACK, "reads memory", "to_global", "descriptor_load"),
    (WARP_GROUP, "pendings = 1", "pendings = 2", "still be reading", "%d =", "local_store"),
    (WARP_GROUP, "pendings = 0", "pendings = 1", "uses a result", "%e =", "%h ="),
    (TENSOR_CORE, "ttng.wait_barrier.*", "", "tmem_load reads", "mma %second", "%s ="),
    (TENSOR_CORE, "(ttng.tc_gen5_mma %sec.*)\n(.*)", r"\2\n\1", "reads", "mma %second", "%s ="),
    (PARTITIONS, LOAD_AND_ARRIVE, r"\2\n\1", "overwrites", "%y =", "to_local"),
    (PARTITIONS, "ttng.arrive_barrier.*", "", "deadlock", "to_local", "wait_barrier %full"),
    (PARTITIONS, "%freed, %last", "%freed, %j", "deadlock", "init_barrier %full", "%full, %i"),
    (PARTITIONS, "(ttng.wait_barrier %full.*)\n.*\n(.*)", WAIT_AGAIN, "miss", "again", "to_local"),
    (PARTITIONS, "%free, 1", "%free, 2", "no more arrivals", "init_barrier %free", "arrive"),
]


@pytest.mark.parametrize("fault", FAULTS, ids=[fault[3] for fault in FAULTS])
def test_a_fault_names_both_ops(fault):
    body, old, new, words, earlier, later = fault
    text = _text(re.sub(old, new, body))
    found = check(tritonx.parse(_text(body)), tritonx.parse(text), trials=8).difference
    assert (found.faulty, words in found.subject) == ("after", True), found.subject
    lines = text.splitlines()
    assert earlier in lines[found.before.position.line - 1]
    assert later in lines[found.after.position.line - 1]


def test_a_race_counts_even_if_both_modules_have_it():
    racy = tritonx.parse(_text(COPIES.replace("num = 1", "num = 2")))
    assert check(racy, racy).difference.faulty == "before"
    with pytest.raises(InterpreterError, match=r"k:\d+:\d+: error: .* is at k:\d+"):
        _output(COPIES.replace("num = 1", "num = 2"))


def test_a_wait_promises_nothing_if_a_slow_copy_would_let_it_pass():
    """The second copy ends the second phase, but a wait for that parity returns in the first."""
    copy = """
      ttng.barrier_expect %full, 8192, %yes : !Bar
      ttng.async_tma_copy_global_to_local %in[%c0, %c0] {}, %full, %yes : !Desc, !Bar -> !Tile"""
    body = f"""{copy.format("%first")}{copy.format("%second")}
      ttng.wait_barrier %full, %c1 : !Bar
      %y = ttg.local_load %second : !Tile -> !Half"""
    with pytest.raises(InterpreterError, match="may still be writing"):
        _output(body)


def test_a_request_for_more_work_is_answered_through_its_barrier():
    response = "!ttg.memdesc<2xi64, #flat, #ttg.shared_memory, mutable>"
    wait = "ttng.wait_barrier %full, %c0 : !Bar"
    body = f"""%answer = ttg.local_alloc : () -> {response}
      ttng.barrier_expect %full, 16, %yes : !Bar
      ttng.clc_try_cancel %answer, %full : {response}, !Bar
      {wait}
      %bits = ttng.clc_load_result %answer : {response} -> i128
      %id = ttng.clc_get_program_id %bits, x : i128 -> i32
      tt.descriptor_store %out[%id, %c0], %x : !Desc, !Half"""
    assert (_output(body)[:64] == X[:64]).all()
    with pytest.raises(InterpreterError, match="may still be writing"):
        _output(body.replace(wait, ""))


def test_a_stage_beyond_the_last_is_a_difference():
    sound = _text(COPIES)
    found = check(tritonx.parse(sound), tritonx.parse(sound.replace("tiles[%c0]", "tiles[%c2]")))
    assert "out of range" in found.difference.after.value


def test_a_loop_goes_twice_round_its_stages():
    """Only from the fourth trip on does the second module store to the wrong rows."""
    wrong = "%low = arith.remsi %i, %c3 : i32\n%row = arith.muli %low, %c64"
    bodies = (
        BULK,
        "%c3 = arith.constant 3 : i32" + BULK.replace("%row = arith.muli %i, %c64", wrong),
    )
    before, after = (tritonx.parse(_text(body)) for body in bodies)
    assert {check(before, after, seed=seed).verdict for seed in range(3)} == {Verdict.DIFFERENT}


def test_a_reinterpreted_buffer_has_the_bytes_as_its_layout_swizzles_them():
    plain = "!ttg.memdesc<64x64xf16, #rows, #ttg.shared_memory, mutable>"
    body = f"""ttg.local_store %x, %second : !Half -> !Tile
      %view = ttg.memdesc_reinterpret %second : !Tile -> {plain}
      %y = ttg.local_load %view : {plain} -> !Half
      {STORE}"""
    rows, columns = np.indices((64, 64))
    assert (_output(body)[:64] == X[rows, columns ^ rows % 8 * 8]).all()
