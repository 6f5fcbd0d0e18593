"""Text as users bring it: its encoding, its sections, and what it is if it is not MLIR."""

import codecs
import re
from typing import NamedTuple

_SEPARATOR = re.compile(r"^[ \t]*// -----[^\n]*", re.MULTILINE)
_DUMP_BANNER = "// -----// "

_OTHER_FORMATS = {
    r"\AML\udcefR": "MLIR bytecode",
    r"\ABC\udcc0": "LLVM bitcode",
    r"\A\x7fELF": "a compiled binary",
    r"\x00": "a binary file",
    r"^\s*\.(?:version \d|target sm_)": "PTX",
    r"^\s*\.amdgcn_target": "AMDGCN assembly",
    r"^(?:; ModuleID|source_filename =|target (?:triple|datalayout) =|define .*@)": "LLVM IR",
    r"^(?:import \w|from [\w.]+ import |@triton\.|def \w+\()": "Python source",
    r'\A\s*\{\s*"': "JSON",
}


class Section(NamedTuple):
    text: str
    first_line: int = 1
    banner: str | None = None
    """The line that names the pass, in a log written under `MLIR_ENABLE_DUMP`."""


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive in strings and comments, as they do in MLIR."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    return data.decode("utf-8-sig", errors="surrogateescape")


def other_format(text: str) -> str | None:
    """What the text is, if it is one of the other files that lie beside Triton's IR."""
    head = text[:4096]
    return next(
        (name for sign, name in _OTHER_FORMATS.items() if re.search(sign, head, re.MULTILINE)), None
    )


def split_sections(text: str) -> list[Section]:
    """Cuts at each line that starts with `// -----`."""
    sections: list[Section] = []
    start, line, banner = 0, 1, None
    for separator in _SEPARATOR.finditer(text):
        piece, heading = text[start : separator.start()], separator[0].strip()
        if sections or piece.strip() or not heading.startswith(_DUMP_BANNER):
            sections.append(Section(piece, line, banner))
        start, line = separator.start(), line + piece.count("\n")
        banner = heading if heading.startswith(_DUMP_BANNER) else None
    return [*sections, Section(text[start:], line, banner)]
