"""Text as users bring it: its encoding, its sections, and what it is if it is not MLIR."""

import codecs
import re
from io import BytesIO, TextIOWrapper
from typing import NamedTuple

_SEPARATOR = re.compile(r"^[ \t]*// -----[^\n]*", re.MULTILINE)
_DUMP_BANNER = "// -----// "
_DUMPED_MODULE_END = re.compile(r"^\}.*+(?:\s*^[#!]\w+ = .*+)*+", re.MULTILINE)
_SIGN_OF_IR = re.compile(
    r'^[ \t]*+(?:[#!]\w|%\w|"\w+\.|\{-#|\}|module\b|\w+\.func\b)', re.MULTILINE
)

_BRACKET = re.compile(r'//.*|"(?:[^"\\\n]|\\.)*+"?|([({\[])|([)}\]])')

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
        return TextIOWrapper(BytesIO(data), "utf-16", errors="replace").read()
    return TextIOWrapper(BytesIO(data), "utf-8-sig", errors="surrogateescape").read()


def other_format(text: str) -> str | None:
    """What the text is, if it is one of the other files that lie beside Triton's IR."""
    head = text[:4096]
    return next(
        (name for sign, name in _OTHER_FORMATS.items() if re.search(sign, head, re.MULTILINE)), None
    )


def unclosed_bracket(text: str) -> int | None:
    """The offset of the innermost bracket that is still open where the text ends."""
    opened: list[int] = []
    for match in _BRACKET.finditer(text):
        if match[1]:
            opened.append(match.start())
        elif match[2] and opened:
            opened.pop()
    return opened[-1] if opened else None


def without_chatter(text: str) -> str:
    """A dump goes to standard error, so warnings may stand above its banner and below its module.

    Those are left out; all else stays on its line.
    """
    banner = text.find(_DUMP_BANNER)
    if banner < 0:
        return text
    if not _SIGN_OF_IR.search(text, 0, banner):
        text = "\n" * text.count("\n", 0, banner) + text[banner:]
    ends = [module.end() for module in _DUMPED_MODULE_END.finditer(text)]
    return text[: ends[-1]] if ends and not _SIGN_OF_IR.search(text, ends[-1]) else text


def split_sections(text: str) -> list[Section]:
    """Cuts at each line that starts with `// -----`. A log starts at its first dump."""
    sections: list[Section] = []
    start, line, banner = 0, 1, None
    for separator in _SEPARATOR.finditer(text):
        piece, heading = text[start : separator.start()], separator[0].strip()
        if sections or _SIGN_OF_IR.search(piece) or not heading.startswith(_DUMP_BANNER):
            sections.append(Section(piece, line, banner))
        start, line = separator.start(), line + piece.count("\n")
        banner = heading if heading.startswith(_DUMP_BANNER) else None
    return [*sections, Section(text[start:], line, banner)]
