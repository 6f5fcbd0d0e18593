"""Writes a module as one release of Triton spells it."""

from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.dialects.versions.releases import Version, triton_version
from tritonx.dialects.versions.respelling import respell
from tritonx.transforms.rewriting import RewritePass, adopted


@dataclass(frozen=True)
class RespellPass(RewritePass):
    """Writes the spelling of one Triton, and names what has no equivalent there."""

    name = "triton-respell"

    version: Literal["installed", "3.6", "3.7", "3.8", "3.9"] = "installed"

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        is_given = self.version != "installed"
        version = tuple(map(int, self.version.split("."))) if is_given else triton_version()
        respell(module, version, rewriter)


def respell_for(module: ModuleOp, version: Version) -> bool:
    """Respells the module, and returns whether that changed it. Raises `PassError`."""
    rewriter = PatternRewriter(InsertPoint.at_end(module.body.block))
    with adopted(module, strict=False):
        respell(module, version, rewriter)
    return rewriter.has_done_action
