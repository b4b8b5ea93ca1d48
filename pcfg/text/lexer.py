"""Splits a grammar file into logical lines, and defines the tokens of a line."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from treebanks import InputError

NUMBER = r"(?:\d+/\d+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+|%)?)"
ARROW = re.compile(r"(?<!\S)-->|-->(?!\S)|->|→|⟶|⇒|::=|(?<!\S)=>")
_QUOTED = r""" '[^']*' | "[^"]*" | ‘[^\s’]+(?:’[^\s’]+)*’ | “[^”]*” """
HAS_QUOTES = re.compile(
    rf"(?<![^\s|>→=]) (?!''\s|''$|'\s) (?:{_QUOTED}) (?![^\s|\[(\#'\"])", re.VERBOSE
)
_NUMBERING = re.compile(r"^\(?([0-9]{1,9})[.)]?\s+")
_COMMON_TOKENS = rf"(?P<comment>\#.*) | (?P<bar>\|) | \(\s*(?P<round>{NUMBER})\s*\)"
TOKEN = {  # the key is whether the file quotes its words
    True: re.compile(
        rf"""{_COMMON_TOKENS} | \[(?P<weight>[^\]]*)\] | (?P<word>{_QUOTED})
        | (?P<name>(?:(?!->)[^\s'"|\[\]()])+) | (?P<other>->|\S)""",
        re.VERBOSE,
    ),
    False: re.compile(
        rf"""{_COMMON_TOKENS} | \[(?P<weight>[^\]\s][^\]]*|\s+{NUMBER}\s*)\] | (?P<other>->|→)
        | (?P<name>(?:(?!->)[^\s|\[])+|\[)""",
        re.VERBOSE,
    ),
}


class Token(NamedTuple):
    """A name, a quoted word, a weight or a bar, with its column for error messages."""

    kind: str  # the name of a group in TOKEN
    text: str
    column: int

    @property
    def is_number(self) -> bool:
        return self.kind == "name" and bool(re.fullmatch(NUMBER, self.text))


class Line(NamedTuple):
    """A logical line, which knows its place in the file."""

    source: str
    number: int
    text: str

    def error(self, problem: str, column: int = 0) -> InputError:
        return InputError.at(self.source, self.number, problem, self.text, column)


def logical_lines(lines: Iterable[tuple[int, str]], source: str) -> list[Line]:
    """Drop comment lines, and join a line to the next after a backslash or before a bar."""
    statements, goes_on = list[Line](), False
    for number, line in lines:
        if not (text := line.strip()) or (text.startswith("#") and not goes_on):
            goes_on = False
            continue
        if statements and (goes_on or text.startswith("|")):
            before = statements.pop()
            text = f"{without_comment(before.text).removesuffix(chr(92))} {text}"
            number = before.number
        statements.append(Line(source, number, text))
        goes_on = text.endswith("\\") and without_comment(text) == text
    if goes_on:
        statements[-1] = statements[-1]._replace(text=statements[-1].text[:-1])
    return statements


def without_comment(text: str) -> str:
    tokens = TOKEN[True].finditer(text) if "#" in text else ()
    return text[: next((token.start() for token in tokens if token["comment"]), len(text))]


def without_numbering(lines: list[Line]) -> list[Line]:
    """Remove the numbering 1, 2, 3 from the rules, so that it is not read as weights.

    A file without arrows is left alone, because its first column does hold weights.
    """
    marks = [_NUMBERING.match(line.text) for line in lines]
    is_numbered = [mark and int(mark[1]) for mark in marks] == list(range(1, len(lines) + 1))
    if not (is_numbered and len(lines) > 1 and ARROW.search(lines[0].text)):
        return lines
    return [line._replace(text=_NUMBERING.sub("", line.text)) for line in lines]
