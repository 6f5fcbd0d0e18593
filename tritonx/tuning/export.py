"""Writes winners where Triton's own override finds them, for programs without tritonx."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from tritonx.ir.errors import Error
from tritonx.tuning.files import replace_file
from tritonx.tuning.kinds import BlockSizes
from tritonx.tuning.recording import RecordedKernel
from tritonx.tuning.results import Result
from tritonx.tuning.winners import listed, plan_of_winner

_HEADER = b"// Exported by tritonx, which replaces or removes a file that starts with this line.\n"


def export_winners(
    folder: Path, kernels: Sequence[RecordedKernel], results: Sequence[Result]
) -> None:
    """Triton finds an override by the kernel's source and constants, whatever its options.

    So a winner is left out, with a warning, if another build could be given its file.
    """
    builds: dict[str, set[str]] = {}
    for kernel in kernels:
        builds.setdefault(kernel.override, set()).add(kernel.source.metadata["hash"])
    left_out: list[str] = []
    for kernel, result in zip(kernels, results):
        file = folder / kernel.override
        try:
            if not file.resolve().is_relative_to(folder.resolve()):
                raise Error("the recording puts it outside the folder")
            if was_exported := file.exists() and file.read_bytes().startswith(_HEADER):
                file.unlink()
            if result.choice:
                _require_unmistakable(kernel, len(builds[kernel.override]))
                if BlockSizes.name in result.choice:
                    raise Error("it has other block sizes, so export with a budget to search again")
                _write_new(file, plan_of_winner(kernel.source, result).ttgir)
            elif was_exported:
                raise Error("it has no winner now, so its file is removed")
            elif file.exists():
                raise Error(f"it has no winner, but {file} would still override it")
        except OSError as error:
            raise Error(f"cannot write {file}: {error.strerror}") from None
        except Error as error:
            left_out.append(f"{kernel.source.name} ({error.message})")
    if left_out:
        warnings.warn(f"left out of {folder}: {listed(left_out)}", stacklevel=1)
    elif not any(each.choice for each in results):
        warnings.warn(f"no launched kernel has a winner to export to {folder}", stacklevel=1)


def _write_new(file: Path, ttgir: str) -> None:
    if file.exists():
        raise Error(f"{file} may be your own, so remove it first")
    file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file, _HEADER + ttgir.encode())


def _require_unmistakable(kernel: RecordedKernel, builds: int) -> None:
    if builds > 1 or kernel.has_twin:
        raise Error("it is also compiled with other warps, stages or CTAs")
    if kernel.source.metadata["num_ctas"] > 1:
        raise Error("its launch depends on its number of CTAs")
    if any(each.descriptor for launch in kernel.launches for each in launch.tensors):
        raise Error("its launch depends on the layouts of its descriptors")
    if kernel.override.partition("/")[2].startswith("@"):
        raise Error("it is compiled from a file of IR")
