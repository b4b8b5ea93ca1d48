"""Reading Penn brackets past broken trees, for --skip-bad."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from treebanks.errors import InputError
from treebanks.formats.penn import Found, Lines, Note, OnError, comment_end, parse_brackets


def parse_leniently(lines: Lines, source: str, on_error: OnError, note: Note) -> Found:
    """Read trees, and pass each broken one to `on_error`.

    Where brackets do not match, a bracket at the left margin is taken to start a new tree.
    """
    pending, depth, parse = [], 0, partial(parse_brackets, source=source, note=note)
    for chunk in _chunks(lines):
        pending.append(chunk)
        depth += sum(line.count("(") - line.count(")") for _, line in chunk)
        if depth <= 0:
            yield from _parse_chunks(pending, parse, on_error)
            pending, depth = [], 0
    yield from _parse_chunks(pending, parse, on_error)


def _chunks(lines: Lines) -> Iterator[list[tuple[int, str]]]:
    """Split the lines before each one that is indented no more than the file's first tree. A block
    comment stays in one piece.
    """
    chunk, margin, closing = list[tuple[int, str]](), None, ""
    for number, line in lines:
        start = line.lstrip()
        indent = len(line) - len(start)
        if not closing and start[:1] not in ("", ")") and indent <= (margin or 0):
            yield chunk
            chunk = []
        if margin is None and start.startswith("(") and not closing:
            margin = indent
        closing = closing or comment_end(start)
        closing = "" if closing in line else closing
        chunk.append((number, line))
    yield chunk


def _parse_chunks(
    chunks: list[list[tuple[int, str]]], parse: Callable[[Lines], Found], on_error: OnError
) -> Found:
    """Parse the chunks together or, if that fails, one by one."""
    try:
        yield from list(parse(chain.from_iterable(chunks)))
    except InputError as error:
        if len(chunks) == 1:
            on_error(error)
        for chunk in chunks if len(chunks) > 1 else ():
            yield from _parse_chunks([chunk], parse, on_error)
