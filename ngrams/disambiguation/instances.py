"""Uses of an ambiguous word, from Senseval's files, from a table, or from lines of text."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from html.parser import HTMLParser
from itertools import chain
from typing import NamedTuple

from ngrams.disambiguation.stems import stem
from treebanks import InputError
from treebanks.errors import place_of
from treebanks.files import Source, files_in, name_of, read_lines, suffix_of
from treebanks.formats.penn import Lines
from treebanks.formats.tables import DELIMITERS, head_cells, parse_table
from treebanks.text import Tokeniser

_MARKED = re.compile(r"<head>\s*([^<\s][^<]*)</head>|(?<![\w*])\*(\w[^*]{0,60})(?<=\w)\*(?![\w*])")
_SENSEVAL = re.compile(r"<(\?xml|!DOCTYPE|corpus|lexelt|instance)\b", re.IGNORECASE)
_COLUMNS = "sentence", "sense", "word"


class Instance(NamedTuple):
    """One use of an ambiguous word.

    Attributes:
        tokens: Its context.
        position: Where among those the word stands, or None if that is still to be found.
        word: Which word it is, whatever its form. Each word gets a classifier of its own.
        sense: The right sense, if that is known.
        place: The file and line, for messages.

    Examples:
        >>> Instance.of("Hold the *line*, please.")[:2]
        (('Hold', 'the', 'line', ',', 'please', '.'), 2)
    """

    tokens: tuple[str, ...]
    position: int | None = None
    word: str = ""
    sense: str | None = None
    place: str = ""

    @classmethod
    def of(cls, text: str, word: str = "", sense: str | None = None) -> "Instance":
        """Make one from raw text.

        Args:
            text: The word may be marked in it, as `*line*` or `<head>line</head>`.
            word: If it is not marked, it is the first token that is this word or an inflection.
            sense: The right sense.

        Returns:
            The instance.

        Examples:
            >>> Instance.of("Two lines met.", "line").position
            1
        """
        split = _tokeniser().split
        if mark := _MARKED.search(text):
            before, form = split(text[: mark.start()]), "_".join((mark[1] or mark[2]).split())
            return cls((*before, form, *split(text[mark.end() :])), len(before), word, sense)
        tokens = tuple(split(text))
        places = chain(
            (n for n, token in enumerate(tokens) if token.lower() == word.lower()),
            (n for n, token in enumerate(tokens) if stem(token) == stem(word)),
        )
        return cls(tokens, next(places, None) if word else None, word, sense)


@cache
def _tokeniser() -> Tokeniser:
    return Tokeniser()


def read_instances(*sources: Source, encoding: str = "utf-8") -> Iterator[Instance]:
    """Read uses of ambiguous words.

    Args:
        *sources: Files or folders, or "-". Each is in Senseval's format; or a table with the
            columns `sentence` and perhaps `sense` and `word`; or has a sentence on each line.
        encoding: The files' encoding.

    Yields:
        An instance for each sentence.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = pathlib.Path(folder, "uses.csv").write_text("sense,sentence\\nrope,A *line*.")
        ...     next(read_instances(f"{folder}/uses.csv")).sense
        'rope'
    """
    for file in chain.from_iterable(map(files_in, sources)):
        name, lines, start = name_of(file), read_lines(file, encoding), []
        for pair in lines:
            start.append(pair)
            if pair[1].strip():
                break
        first = start[-1][1].lstrip() if start else ""
        if _SENSEVAL.match(first):
            yield from _from_senseval(chain(start, lines), name)
        elif first and (suffix_of(file) in (".csv", ".tsv") or _is_head(first)):
            yield from _from_table(chain(start, lines), name)
        else:
            for number, line in chain(start, lines):
                yield Instance.of(line)._replace(place=place_of(name, number))


def _is_head(line: str) -> bool:
    """Whether a file's first line is that of a table."""
    cells = (head_cells(line.lower(), delimiter) for delimiter in DELIMITERS)
    return any(len(own) > 1 and {*_COLUMNS[:2]} & {*own} for own in cells)


def _from_table(lines: Lines, source: str) -> Iterator[Instance]:
    for number, row in parse_table(lines, source, "sentence"):
        cells = {name.lower(): " ".join(cell.split()) for name, cell in row.items()}
        text, sense, word = map(cells.get, _COLUMNS)
        yield Instance.of(text or "", word or "", sense)._replace(place=place_of(source, number))


class _SensevalReader(HTMLParser):
    """The published files are not quite XML, so a lenient parser reads them."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.found: list[Instance] = []
        self.line = 0  # of the open instance, or 0
        self._source, self._word, self._text = source, "", ""
        self._tokens, self._open = list[str](), set[str]()
        self._position: int | None = None
        self._sense: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._take_text()
        self._open.add(tag)
        if tag == "lexelt":
            self._word = dict(attrs).get("item") or ""
        elif tag == "instance":
            self.check_closed()
            self.line, self._tokens, self._position, self._sense = self.getpos()[0], [], None, None
        elif tag == "answer" and self._sense is None:
            self._sense = dict(attrs).get("senseid") or ""
        elif tag == "head" and self._position is None:
            self._position = len(self._tokens)

    def handle_endtag(self, tag: str) -> None:
        self._take_text()
        self._open.discard(tag)
        if tag == "instance" and self.line:
            if self._position is None or self._position >= len(self._tokens):
                raise InputError.at(self._source, self.line, "this instance has no <head> word")
            own = self._position, self._word, self._sense, place_of(self._source, self.line)
            self.found.append(Instance(tuple(self._tokens), *own))
            self.line = 0

    def handle_data(self, data: str) -> None:
        self._text += data

    def _take_text(self) -> None:
        if "context" in self._open and self._text.strip():
            is_split = "wf" in self._open
            self._tokens += self._text.split() if is_split else _tokeniser().split(self._text)
        self._text = ""

    def check_closed(self) -> None:
        if self.line:
            raise InputError.at(self._source, self.line, "this instance is never closed")


def _from_senseval(lines: Iterable[tuple[int, str]], source: str) -> Iterator[Instance]:
    reader = _SensevalReader(source)
    for number, line in lines:
        try:
            reader.feed(line)
        except AssertionError:  # which the parser raises for an unknown <![...]>
            raise InputError.at(source, number, "this is not Senseval's markup", line) from None
        yield from reader.found
        reader.found.clear()
    reader.check_closed()
