"""`tritonx layout`: where each element of a tensor or a buffer is."""

import re
import shutil
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence

from tritonx.cli.files import STANDARD_STREAM, display_name, read_text, write_text
from tritonx.ir.errors import Error
from tritonx.ir.types import Shape
from tritonx.reports.layouts.kinds import view_of
from tritonx.reports.layouts.lookup import Names
from tritonx.reports.layouts.svg import as_svg
from tritonx.reports.layouts.text import as_bases, as_table, columns_that_fit
from tritonx.reports.layouts.view import View, Window, spell_sizes
from tritonx.reports.quoting import table

_LAYOUT = re.compile(r"\s*(?:[#%!]|tensor\s*<)")
_TABLE_ROWS, _PICTURE_SIDE, _MAX_SIDE = 16, 32, 256
_MAX_NAME_LENGTH = 400


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] [FILE] [LAYOUT [LAYOUT]]"
    parser.add_argument(
        "subjects",
        nargs="+",
        metavar="FILE, LAYOUT",
        help="a LAYOUT is a type or an encoding or, after a FILE, a '#alias' or a %%value; "
        "two are shown side by side; a FILE alone lists its layouts",
    )
    parser.add_argument(
        "--format",
        choices=("table", "bases", "svg"),
        help="by default a table, or SVG if the output's name ends in .svg",
    )
    parser.add_argument("--shape", type=_numbers, metavar="MxN", help="the shape to lay out")
    parser.add_argument("--at", type=_numbers, metavar="I,J", help="the first index to show")
    parser.add_argument(
        "--window", type=_window, metavar="ROWSxCOLUMNS", help="how much to show from there"
    )
    parser.add_argument("-o", dest="output", default=STANDARD_STREAM, help="the file to write")


def run(args: Namespace) -> int:
    names, wanted, inputs = Names(), args.subjects, []
    if not _LAYOUT.match(wanted[0]):
        inputs, wanted = wanted[:1], wanted[1:]
        names = Names(read_text(inputs[0]), display_name(inputs[0]))
    if not wanted and _format_of(args) != "table":
        raise Error(
            f"expected a layout to show as {_format_of(args)}; a file alone only lists them"
        )
    report = _report(_views(names, wanted, args.shape), args) if wanted else _listing(names)
    write_text(args.output, report, inputs=inputs)
    return 0


def _format_of(args: Namespace) -> str:
    return args.format or ("svg" if args.output.lower().endswith(".svg") else "table")


def _numbers(text: str) -> Shape:
    if not re.fullmatch(r"[0-9]{1,9}(?:[x,][0-9]{1,9})*", text):
        raise ArgumentTypeError(f"expected numbers such as 16x32 or 16,32, found {text!r}")
    return tuple(map(int, re.split("[x,]", text)))


def _window(text: str) -> Shape:
    sides = _numbers(text)
    if len(sides) != 2 or not all(1 <= side <= _MAX_SIDE for side in sides):
        raise ArgumentTypeError(f"expected ROWSxCOLUMNS, each from 1 to {_MAX_SIDE}")
    return sides


def _listing(names: Names) -> str:
    aliases = names.aliases()
    if not aliases:
        raise Error("no tensor in this file has an encoding with an alias; name a %value")
    views = [view_of(alias, found, names.gpu) for alias, found in aliases.items()]
    width = max(len(spell_sizes(view.shape)) for view in views)
    return table([(v.name, spell_sizes(v.shape).rjust(width), v.description()) for v in views])


def _views(names: Names, wanted: Sequence[str], shape: Shape | None) -> list[View]:
    if len(wanted) > 2:
        raise Error(f"expected one or two layouts, found {len(wanted)}")
    views: list[View] = []
    found = None
    for text in wanted:
        found = names.laid_out(text, shape, beside=found)
        name = text if len(text) <= _MAX_NAME_LENGTH else f"{text[:_MAX_NAME_LENGTH]}..."
        views.append(view_of(name, found, names.gpu))
    if views[0].shape != views[-1].shape:
        first, second = (spell_sizes(view.shape) for view in views)
        raise Error(f"the shapes {first} and {second} differ; choose one with --shape")
    return views


def _report(views: Sequence[View], args: Namespace) -> str:
    form = _format_of(args)
    if form == "bases":
        return as_bases(views)
    shape = views[0].shape
    origin = args.at or (0,) * len(shape)
    if len(origin) != len(shape) or any(index >= size for index, size in zip(origin, shape)):
        raise Error(f"expected --at to be an index into a {spell_sizes(shape)} tensor")
    if form == "svg":
        return as_svg(views, Window(shape, origin, *args.window or (_PICTURE_SIDE, _PICTURE_SIDE)))
    columns = columns_that_fit(views, shutil.get_terminal_size((120, 24)).columns)
    return as_table(views, Window(shape, origin, *args.window or (_TABLE_ROWS, columns)))
