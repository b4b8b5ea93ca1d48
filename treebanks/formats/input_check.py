"""Warning when the input does not look like the kind that --input names."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from treebanks import InputError, InputWarning
from treebanks.errors import place_of
from treebanks.tokens import NO_BREAK_SPACES

LINES_JUDGED = 100  # how many lines at the start of each file are checked

_TREES = re.compile(
    r"""\s*( \( \s* \( [A-Z][^\s()]* [\s(] | \( [A-Z][^\s()]* \s* \( [^\s()]+ \s .* \)\) \s*$
    | \( (ROOT|TOP|S)? \s*$ | <\?xml | \#(BOS|FORMAT) \s+ \d | \{"tokens": )""",
    re.VERBOSE,
)
_LABELLED = re.compile(r"\s*\((ROOT|TOP|\s*\(?S)\s*\([A-Z]+[\s(-]")
_NO_BREAK = re.compile(f"[{NO_BREAK_SPACES}]")
_TAGGED = re.compile(r"\S+/[^\s/\d][^\s/]{0,19}")
_UNDERSCORED = re.compile(r"\S+_[^\sa-z\d_][^\sa-z_]{0,9}")
_ATTACHED_STOP = re.compile(r"""[^\W\d_]{2}[.?!]["”’')]*$""")
_FINAL_STOP = re.compile(r"""[.?!:]["”’')]*$""")
_INNER_STOP = re.compile(r"""\b[a-zß-ÿа-я]{3,}[.?!]["”’)]* +["“‘(]?[A-ZÀ-ÞА-Я]|[。？！]\s*\w""")

# For each thing that input can look like: the values of --input that suit it, and the advice to
# give with any other value.
_ADVICE = {
    "CoNLL, with a word on each line": (
        (),
        "use --input conllu if it is CoNLL-U, or else put each sentence's words on one line",
    ),
    "a table": ((), "save its column of sentences as a file of their own, and use --input text"),
    "JSON or HTML": ((), "save its text as a file of its own, and use --input paragraphs"),
    "word/TAG pairs": (("tagged",), "use --input tagged"),
    "word_TAG pairs": ((), "write them as word/TAG, and use --input tagged"),
    "running text": (("paragraphs",), "to find its sentences, use --input paragraphs"),
    "raw text": (("text", "paragraphs"), "to split off its punctuation, use --input text"),
    "tokens": (
        ("tokens", "brackets", "paragraphs"),
        "to keep them as they are, use --input tokens",
    ),
}


class InputCheck:
    """Checks files as they are read, and warns about their kind at most once in all."""

    def __init__(self, kind: str) -> None:
        self._kind, self._has_advised = kind, False
        self._checks_spaces = kind in ("tokens", "tagged", "brackets")

    def watch(self, lines: Iterable[tuple[int, str]], name: str) -> Iterator[tuple[int, str]]:
        """Pass the lines through, checking the first ones.

        This never reads ahead: a program that feeds a pipe may wait for each answer before it
        writes the next line.
        """
        first: list[str] = []
        for number, line in lines:
            if len(first) < LINES_JUDGED and (first or not line.isspace()):
                if not first:
                    self._refuse_other_formats(line, name)
                first.append(line)
                if len(first) == LINES_JUDGED:
                    self._advise(first, name)
            if self._checks_spaces and not line.isascii() and _NO_BREAK.search(line):
                self._note_no_break_space(name, number)
            yield number, line
        self._advise(first, name)

    def _refuse_other_formats(self, line: str, name: str) -> None:
        if (_LABELLED if self._kind == "brackets" else _TREES).match(line):
            raise InputError(f"{name} looks like trees; to take their words, add --input trees")
        if line.startswith(("VERSION=", "# Lattice generated")):
            raise InputError(f"{name} looks like a lattice; to parse it, add --input lattice")

    def _advise(self, lines: Sequence[str], name: str) -> None:
        if not self._has_advised and (message := advice(lines, self._kind, f"{name} ")):
            self._has_advised = True
            warnings.warn(message, InputWarning, stacklevel=2)

    def _note_no_break_space(self, name: str, number: int) -> None:
        self._checks_spaces = False
        effect = "joins tokens into one; to part them, write an ordinary space"
        if self._kind == "tagged":
            effect = "joins tokens into one word, except after a tag"
        message = f"{place_of(name, number)}: a no-break space {effect}"
        warnings.warn(message, InputWarning, stacklevel=2)


def advice(lines: Sequence[str], kind: str, opening: str) -> str:
    """Advice for the user if the lines look like another kind of input, and otherwise "".

    >>> advice(["Owls/NNS hunt/VBP"], "text", "This ")
    'This looks like word/TAG pairs; use --input tagged'
    """
    look = look_of(lines)
    if look is None or kind in _ADVICE[look][0]:
        return ""
    return f"{opening}looks like {look}; {_ADVICE[look][1]}"


def look_of(lines: Sequence[str]) -> str | None:
    """What the lines look like, such as "word/TAG pairs", or None if that is unclear."""
    lines = [line.strip()[:2000] for line in lines]
    filled = [line for line in lines if line]
    tokens = [token for line in filled for token in line.split()]
    if filled and re.match(r'(?i)\[?\{"\w+": |<!doctype|<html', filled[0]):
        return "JSON or HTML"
    if len(tokens) > 1 and _share(map(_TAGGED.fullmatch, tokens)) > 0.8:
        return "word/TAG pairs"
    if len(tokens) > 1 and _share(map(_UNDERSCORED.fullmatch, tokens)) > 0.8:
        return "word_TAG pairs"
    if _is_conll([line.split() for line in filled if not line.startswith("# ")]):
        return "CoNLL, with a word on each line"
    if _is_table(filled):
        return "a table"
    if _share(line.endswith((" .", " ?", " !")) for line in filled) > 0.5:
        return "tokens" if _share(line.endswith(" .") for line in filled) > 0.25 else None
    if _share(map(_INNER_STOP.search, filled)) > 0.15 or _is_wrapped(lines):
        return "running text"
    return "raw text" if _share(map(_ATTACHED_STOP.search, filled)) > 0.5 else None


def _share(tests: Iterable[object]) -> float:
    passed = [bool(test) for test in tests]
    return sum(passed) / max(len(passed), 1)


def _is_conll(rows: Sequence[Sequence[str]]) -> bool:
    """Whether nearly all rows have the same width, and either start with a word's number or have a
    tag in the second or last column.
    """
    if len(rows) < 2 or _share(len(row) == len(rows[0]) > 1 for row in rows) < 0.9:
        return False
    is_numbered = len(rows[0]) > 4 and _share(row[0].isdigit() and "_" in row for row in rows) > 0.7
    if is_numbered:
        return True
    if len(rows) < 3:
        return False
    columns = [[row[1:][column] for row in rows if len(row) > 1] for column in (0, -1)]
    return any(
        all(tag == tag.upper() for tag in tags) and _share(map(str.isupper, tags)) > 0.5
        for tags in columns
    )


def _is_table(lines: Sequence[str]) -> bool:
    """Whether nearly all lines have the same number of columns. A comma or a semicolon with a space
    after it is taken for prose.
    """
    for mark in ",;\t":
        if len(lines) > 1 and re.search(rf"{mark}[^ \d]|\D{mark}\d|{mark}\d+{mark}\D", lines[0]):
            widths = [len(row) for row in csv.reader(lines, delimiter=mark)]
            if _share(width == widths[0] > 1 for width in widths) > 0.9:
                return True
    return False


def _is_wrapped(lines: Sequence[str]) -> bool:
    """Whether the lines are wrapped prose: many end without a stop, and the next one starts in
    lower case, although the text does use capitals.
    """
    pairs = [(line, below) for line, below in pairwise(lines) if line and below]
    breaks = _share(below[0].islower() and not _FINAL_STOP.search(line) for line, below in pairs)
    has_capitals = any(line[:1].isupper() for line in lines)
    return breaks > 0.3 and has_capitals and any(map(_ATTACHED_STOP.search, lines))
