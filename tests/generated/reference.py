"""Runs the Triton wheel in a child process, since some programs crash or hang it."""

import multiprocessing
import os
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from unittest.mock import patch

from tests.wheel import apply_passes, load_module, run_triton

LOWER = "lower"
"""In place of passes: all that NVIDIA's back end does to get from TTGIR to the LLVM dialect."""

_PATIENCE_SECONDS = 60


class TritonFailed(Exception):
    pass


class _Lowered(Exception):
    pass


def _lower(text: str) -> str:
    from triton.backends.compiler import GPUTarget
    from triton.backends.nvidia import compiler

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "input.mlir")).write_text(text.replace("cuda:80", "cuda:90"))
        module = load_module(path)
    # Dots and descriptors have stages of their own to go through first.
    nvidia = compiler.nvidia.passes.ttnvgpuir
    apply_passes(
        module,
        "tritongpu-accelerate-matmul",
        nvidia.add_optimize_descriptor_encoding,
        nvidia.add_tma_lowering,
    )
    backend = compiler.CUDABackend(GPUTarget("cuda", 90, 32))
    # LLVM itself takes most of the time, and knows nothing of layouts.
    with patch.object(compiler, "llvm") as llvm, suppress(_Lowered):
        llvm.to_module.side_effect = _Lowered
        backend.make_llir(module, {}, backend.parse_options({"enable_fp_fusion": True}), 90)
    return module.str_nodebug()


def _serve(connection: Connection, parents_end: Connection, log: int) -> None:
    parents_end.close()
    os.dup2(log, 2)
    while True:
        try:
            text, passes = connection.recv()
        except EOFError:
            return
        try:
            connection.send(_lower(text) if passes == (LOWER,) else run_triton(text, *passes))
        except RuntimeError:
            connection.send(None)


class Reference:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._child: tuple[BaseProcess, Connection] | None = None

    def run(self, text: str, *passes: str) -> str:
        _, connection = self._child = self._child or self._start()
        self._log.truncate(0)
        connection.send((text, passes))
        ended = connection.poll(_PATIENCE_SECONDS)
        with suppress(EOFError, ConnectionError):
            if ended and (answer := connection.recv()) is not None:
                return answer
        self._stop()
        self._log.seek(0)
        complaint = self._log.readline().decode(errors="replace").strip().rpartition("/")[2]
        raise TritonFailed((complaint or "Triton crashes") if ended else "Triton does not end")

    def close(self) -> None:
        self._stop()
        self._log.close()

    def _stop(self) -> None:
        if self._child is not None:
            process, connection = self._child
            connection.close()
            process.kill()
            process.join()
            self._child = None

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(
            target=_serve, args=(theirs, ours, self._log.fileno()), daemon=True
        )
        process.start()
        theirs.close()
        return process, ours
