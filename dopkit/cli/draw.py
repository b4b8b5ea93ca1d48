"""dopkit draw"""

import re
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from dopkit.cli.outputs import Force, Guard, Output
from dopkit.cli.shared import Encoding, KeepFunctions, SkipBad, stream_treebanks, terminal_width
from treebanks import InputError
from treebanks.drawing.pictures import SUFFIXES, Picture, Style, document
from treebanks.errors import counted
from treebanks.files import STANDARD_INPUT, suffix_of
from treebanks.transforms.clean import clean_flat


def draw(
    treebank: Annotated[
        str, Argument(metavar="TREEBANK", help="A file or folder of trees, or -.")
    ] = STANDARD_INPUT,
    numbers: Annotated[
        str | None, Option("--trees", metavar="LIST", help="Only these, such as 1,4-6.")
    ] = None,
    style: Annotated[
        Style | None, Option("--format", help="By default text, or by the output's .svg or .tex.")
    ] = None,
    clean: Annotated[
        bool, Option("--clean", help="Remove empty elements, indices and function tags.")
    ] = False,
    keep_functions: KeepFunctions = False,
    output: Output = None,
    skip_bad: SkipBad = False,
    force: Force = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Draw trees in the terminal, as SVG or for LaTeX."""
    wanted = _ranges(numbers) if numbers is not None else []
    last = max((own[-1] for own in wanted), default=None)

    def pictures() -> Iterator[Picture]:
        number = 0
        for number, tree in enumerate(stream_treebanks([treebank], encoding, skip_bad), start=1):
            if not wanted or any(number in own for own in wanted):
                yield Picture(clean_flat(tree, keep_functions) if clean else tree)
            if number == last:
                return
        if last:
            raise InputError(f"there is no tree {last:,}: the input has {counted(number, 'tree')}")

    style = style or SUFFIXES.get(suffix_of(output or ""), "text")
    with Guard([treebank], force).open(output, "pictures", style, *SUFFIXES.values()) as sink:
        for piece in document(pictures(), style, terminal_width(sink)):
            sink.write(piece.encode())
            sink.flush()


def _ranges(numbers: str) -> list[range]:
    matches = [re.fullmatch(r" *([1-9]\d*)(?:-(\d+))? *", part) for part in numbers.split(",")]
    ranges = [range(int(m[1]), int(m[2] or m[1]) + 1) if m else range(0) for m in matches]
    if not all(ranges):
        raise InputError(f"--trees takes numbers from 1 on, such as 1,4-6, not {numbers!r}")
    return ranges
