"""Runs the Triton wheel in a child process, since some programs crash or hang it."""

import multiprocessing
import os
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from tests.wheel import run_triton

_PATIENCE_SECONDS = 60


class TritonFailed(Exception):
    pass


def _serve(connection: Connection, parents_end: Connection) -> None:
    parents_end.close()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    while True:
        try:
            text, passes = connection.recv()
        except EOFError:
            return
        try:
            connection.send(run_triton(text, *passes))
        except RuntimeError as error:
            connection.send(TritonFailed(f"Triton reports: {error}"))


class Reference:
    def __init__(self) -> None:
        self._child: tuple[BaseProcess, Connection] | None = None

    def run(self, text: str, *passes: str) -> str:
        process, connection = self._child = self._child or self._start()
        connection.send((text, passes))
        try:
            answer = connection.recv() if connection.poll(_PATIENCE_SECONDS) else None
        except (EOFError, ConnectionError):
            self.close()
            raise TritonFailed(f"Triton dies with status {process.exitcode}") from None
        if answer is None:
            self.close()
            raise TritonFailed("Triton does not end")
        if isinstance(answer, TritonFailed):
            raise answer
        return answer

    def close(self) -> None:
        if self._child is not None:
            process, connection = self._child
            connection.close()
            process.kill()
            process.join()
            self._child = None

    @staticmethod
    def _start() -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, ours), daemon=True)
        process.start()
        theirs.close()
        return process, ours
