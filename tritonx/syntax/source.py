"""Text as users bring it: its encoding, its sections, and what it is if it is not MLIR."""

import codecs
import re
from typing import NamedTuple

_SEPARATOR = re.compile(r"^[ \t]*// -----[^\n]*", re.MULTILINE)
_DUMP_BANNER = "// -----// "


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
