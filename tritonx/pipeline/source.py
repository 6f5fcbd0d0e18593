"""Text as users bring it: a module among other lines, a log of dumps, or no MLIR at all."""

import codecs
import re
from io import BytesIO, TextIOWrapper
from typing import NamedTuple

from tritonx.ir.errors import ParseError, Position
from tritonx.ir.text.literals import unquoted
from tritonx.ir.text.scanner import STRING
from tritonx.ir.text.truncation import COMMENT_OR_STRING

_SEPARATOR = re.compile(r"^[ \t]*// -----[^\n]*", re.MULTILINE)
_DUMP_BANNER = "// -----// "
_PASS_IN_BANNER = re.compile(
    rf"{_DUMP_BANNER}IR Dump (Before|After) (?:[^ ]+(?: Failed)?(?:: | \((?!')))?([\w-]+)"
)

_ALIAS = r"[#!][\w.$-]+ *="
_OP = (
    r'[%^][\w$]|"\w+\.[\w.]+"\(|module\b(?! [a-z]+ [a-z])'
    r'|\w+\.(?!(?:ttg?ir|mlir|py|log|txt)(?![\w.]))[\w.]+(?:\s*$|(?: .*)? (?:[%@{<"]|: ))'
)
_CONTINUATION = r"""\{(?!["'][^"']*["']:)|[}:]|#-\}|->|attributes\b|loc\((?!.*\): \w+:)"""
_STARTS_AS_IR = rf"[ \t]*+(?:{_ALIAS}|{_OP}|{_CONTINUATION})"
_BLANK = r"[ \t\r]*+(?://|$)"
_CODE = re.compile(rf"^(?!{_BLANK})", re.MULTILINE)
_PROSE = re.compile(rf"\n(?!{_BLANK}|{_STARTS_AS_IR})", re.MULTILINE)
_FIRST_LINE = re.compile(rf"[ \t]*+(?:{_ALIAS}|{_OP}|\{{-#)", re.MULTILINE)
_ALIAS_DEFINITION = re.compile(rf"(?<![\w#]){_ALIAS} *(?:[#!]|loc\(|tensor<)")
_MODULE = r'module(?: @\S+)?(?: attributes)? \{|"builtin\.module"\(\)'
_FUNCTION = r"(?:tt|llvm|func)\.func [\w ]*@"
_NOT_QUOTED = r"(?!.*\n.*\^\s*$)"  # A diagnostic puts a caret under the line that it quotes.
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_TIME_STAMP = re.compile(r"(?:\\ )*\d+(?:(?:\\?[-.:,/])\d+)+|\d{9,}")
"""In an escaped prefix, a date or a time, which may differ from line to line."""
_NUMBER = re.compile(r"(?:\\ )*(?<![\w=])\d+")
"""In an escaped prefix, a number that is no part of a name such as `rank0` or `pid=41`."""

XLA_CALL = re.compile(r"^(?![ \t]*//).*?custom[-_]call.*?(__gpu\$xla\.gpu\.triton).*", re.MULTILINE)
"""The line of StableHLO or HLO that calls a Triton kernel."""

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
    r"\\n +%\w+ = ": "a quoted string, with \\n in place of its line breaks",
}

_SIGNS_OF_AGE = (
    r"""(?<=[\s#!"{])triton_(?:nvidia_|intel_)?gpu\.(?!py\b)[\w-]+""",
    r"!tt\.memdesc|#ttg\.shared\b|ttg\.upcast_mxfp|ttng\.tensor_desc_to_tma_ptr",
    r"tt\.(?:experimental_(?:descriptor|tensormap)\w+|reinterpret_tensor_descriptor|view\b)",
    r"ttng\.async_tma_\w+(?= %.* : (?:!tt\.ptr)?<i8)|ttng\.\w+_barrier(?= %.* : <)",
    r"(?:ttng\.tc_gen5_mma\w*|tt\.(?:splat|broadcast|expand_dims))(?= %[^:\n]*: \()",
    r"tt\.get_program_id(?= \{axis)|tt\.dot_scaled(?= %\S+, %\S+, %\S+, %)",
)


class Section(NamedTuple):
    text: str
    first_line: int = 1
    banner: str | None = None
    """The line that names the pass, in a log written under `MLIR_ENABLE_DUMP`."""


class Dump(NamedTuple):
    """The module between two passes, each named as on the command line, where the log tells."""

    text: str
    first_line: int
    after: str | None
    before: str | None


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


def sign_of_age(text: str) -> re.Match[str] | None:
    """The first name, as group 1, that is written as only Triton 3.3 or an older one writes it."""
    signs = re.finditer(f"//.*|({'|'.join(_SIGNS_OF_AGE)})", text)
    return next((found for found in signs if found[1]), None)


def find_module(text: str, filename: str, first_line: int = 1) -> str:
    """The text with what surrounds its IR blanked out, so that all else keeps its line and column.

    That is a prefix on each line, and prose above and below, such as a Markdown fence or a
    compiler's messages. Raises `ParseError` if there are several modules to choose from.
    """
    text = _without_prefix(text.removeprefix("\ufeff"), filename, first_line)
    start = 0
    above_fence, fence, _ = text.partition("\n```")
    if not starts_as_ir(text) or (fence and not has_module(above_fence)):
        if not (openings := _openings(text)):
            return text
        start = _start_of_aliases(text, openings[0].start())
    end = _end_of_ir(text, start)
    if text.endswith("```", 0, code_end := len(text[:end].rstrip())):
        end = code_end - len("```")
    if (start, end) == (0, len(text)):
        return text
    # A dump is the module under its banner, even if a failed pass's reproducer follows.
    is_one_dump = text.lstrip().startswith(_DUMP_BANNER) and text.count(_DUMP_BANNER) == 1
    for other in () if is_one_dump else _openings(text, f"{_MODULE}|{_FUNCTION}"):
        if not start <= other.start() < end and not other[1].strip():
            raise _ambiguity(_openings(text)[0], other, filename, first_line)
    return re.sub(r"[^\n]", " ", text[:start]) + text[start:end]


def kernel_in_xla_call(text: str, filename: str) -> tuple[str, dict[str, int]] | None:
    """The TTIR and the options in XLA's call of a kernel. Raises `ParseError` if it is no text."""
    if "xla.gpu.triton" not in text or not (calls := [*XLA_CALL.finditer(text)]):
        return None
    call, lines = calls[0][0], [text.count("\n", 0, each.start()) + 1 for each in calls]
    if calls[1:]:
        message = f"line {lines[0]} calls a Triton kernel too; keep only the line that you mean"
        raise ParseError(message, Position(filename, lines[1], 1))
    if quoted := re.search(rf"backend_config ?= ?({STRING})", call):
        call = unquoted(quoted[1])
    ir = unquoted(found[1]) if (found := re.search(rf"\bir = ({STRING})", call)) else ""
    if not has_module(ir):
        message = (
            f"the `ir` of XLA's call is {other_format(ir) or 'no module'}; "
            "pallas_call(..., debug=True) prints the kernel's TTIR as text"
        )
        raise ParseError(message, Position(filename, lines[0], 1))
    options = re.findall(r"\b(num_warps|num_stages) = (\d{1,9})", call)
    return ir, {name: int(number) for name, number in options}


def has_module(text: str) -> bool:
    """Whether a line opens a module or a function."""
    return _line_with(f"{_MODULE}|{_FUNCTION}").search(text) is not None


def split_sections(text: str, filename: str = "<string>") -> list[Section]:
    """Cuts at each line that starts with `// -----`. A log starts at its first dump."""
    text = _without_prefix(text, filename, 1)
    sections: list[Section] = []
    start, line, banner = 0, 1, None
    for separator in _SEPARATOR.finditer(text):
        piece, heading = text[start : separator.start()], separator[0].strip()
        if sections or banner or has_module(piece) or not heading.startswith(_DUMP_BANNER):
            sections.append(Section(piece, line, banner))
        start, line = separator.start(), line + piece.count("\n")
        banner = heading if heading.startswith(_DUMP_BANNER) else None
    return [*sections, Section(text[start:], line, banner)]


def split_log(text: str, filename: str) -> list[Dump]:
    """The dumps of a log written under `MLIR_ENABLE_DUMP`; none if the text is no such log.

    What a pass dumps of its own unfinished work is left out.
    """
    dumps: list[Dump] = []
    for section in split_sections(text, filename):
        if named := _PASS_IN_BANNER.match(section.banner or ""):
            last = dumps[-1].before if dumps else None
            after, before = (last, named[2]) if named[1] == "Before" else (named[2], None)
            dumps.append(Dump(section.text, section.first_line, after, before))
    return dumps


def starts_as_ir(text: str) -> bool:
    code = _CODE.search(text)
    return code is None or _FIRST_LINE.match(text, code.start()) is not None


def _openings(text: str, opening: str | None = None) -> list[re.Match[str]]:
    """The lines that open a module or, if none does, a function. Group 1 is what precedes that."""
    if opening is None:
        return _openings(text, _MODULE) or _openings(text, _FUNCTION)
    return [*_line_with(opening).finditer(text)]


def _line_with(opening: str) -> re.Pattern[str]:
    return re.compile(rf"^(?!{_BLANK})(.*?)(?<![\w.`])(?:{opening}){_NOT_QUOTED}", re.MULTILINE)


def _without_prefix(text: str, filename: str, first_line: int) -> str:
    """Blanks what a launcher or logger put before the module's lines, and others' lines between."""
    text = _COLOUR_CODE.sub(_blanks, text)
    if starts_as_ir(text) or not (openings := _openings(text)):
        return text
    prefix = _prefix_pattern(openings[0][1].rstrip(), text)
    for opening in openings[1:]:
        if not re.fullmatch(prefix, opening[1].rstrip()):
            raise _ambiguity(openings[0], opening, filename, first_line)
    if not prefix:
        return text
    line = rf"^(?:{prefix}|(?!{_BLANK}|{_STARTS_AS_IR}).*)"
    return re.sub(line, _blanks, text, flags=re.MULTILINE)


def _prefix_pattern(prefix: str, text: str) -> str:
    """A number may differ too if it never falls: it then counts lines or seconds, not workers."""
    strict = _TIME_STAMP.sub(r" *[-\\d.:,/]+", re.escape(prefix))
    loose = _NUMBER.sub(r" *(\\d{1,9})", strict)
    counts = [[*map(int, line.groups())] for line in re.finditer(f"(?m)^{loose}", text)]
    return loose if counts == sorted(counts) else strict


def _blanks(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _start_of_aliases(text: str, opening: int) -> int:
    """Where the alias definitions begin that stand directly above the line at `opening`."""
    start = end = opening
    for line in reversed(text[:opening].split("\n")[:-1]):
        end -= len(line) + 1
        if re.match(_BLANK, line):
            continue
        if alias := _ALIAS_DEFINITION.search(line):
            start = end + alias.start()
        elif not line.startswith((" ", "\t", "}")):  # An alias may go on over several lines.
            break
    return start


def _end_of_ir(text: str, start: int) -> int:
    """Where the first line of prose begins that is outside all brackets and below an op."""
    depth, counted, has_op = 0, start, False
    for prose in _PROSE.finditer(text, start):
        code = COMMENT_OR_STRING.sub("", text[counted : prose.end()])
        depth += sum(map(code.count, "({[")) - sum(map(code.count, ")}]"))
        has_op = has_op or has_module(text[counted : prose.end()])
        if depth == 0 and has_op:
            return prose.end()
        counted = prose.end()
    return len(text)


def _ambiguity(
    first: re.Match[str], second: re.Match[str], filename: str, first_line: int
) -> ParseError:
    text = first.string
    line, other = (first_line + text.count("\n", 0, each.start()) for each in (second, first))
    advice = "keep only the one that you mean"
    if first[1].strip() != second[1].strip():
        advice = f"keep only one writer's lines, such as those that start with {first[1].strip()!r}"
    elif _DUMP_BANNER in text:
        advice = "a log of dumps needs tritonx-opt -split-input-file"
    message = f"it is ambiguous which module to use, this one or that of line {other}; {advice}"
    return ParseError(message, Position(filename, line, len(second[1]) + 1))
