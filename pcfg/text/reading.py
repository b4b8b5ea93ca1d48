"""Reading a grammar in NLTK's text format, or as textbooks and courses write one.

    S -> NP VP [1.0]      S → NP VP 1.0       [1.0] S -> NP VP      1 <tab> S <tab> NP VP

Lines are first cut into pieces. What a bare number or an unquoted name means is then decided for
the whole file, and a note says how it was read.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pcfg.text.writing import Child, TextRule, TextRules, unescaped
from treebanks import InputError, InputWarning
from treebanks.tokens import normalise, split_tokens

SUM_TOLERANCE = 0.01  # as in NLTK
_MAX_LISTED = 10
_EMPTY = frozenset({"ε", "ϵ", "λ", "∅", "epsilon", "EPSILON", "<eps>"})
_NUMBER = r"(?:\d+/\d+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+|%)?)"
_ARROW = re.compile(r"(?<!\S)-->|-->(?!\S)|->|→|⟶|⇒|::=|(?<!\S)=>")
_QUOTED = r""" '[^']*' | "[^"]*" | ‘[^\s’]+(?:’[^\s’]+)*’ | “[^”]*” """
_HAS_QUOTES = re.compile(
    rf"(?<![^\s|>→=]) (?!''\s|''$|'\s) (?:{_QUOTED}) (?![^\s|\[(\#'\"])", re.VERBOSE
)
_NUMBERING = re.compile(r"^\(?([0-9]{1,9})[.)]?\s+")
# In a file without quotes, these would silently become words.
_NOT_WORDS = {
    r"\w\S*[,;]": "part alternatives with |, and end a rule with nothing",
    r"0,\d+|-\d*\.\d+|(\w+=|[<{:])\d*\.\d+[>}]?": "write a weight as a probability, as in [0.25]",
    r"//.*|%\w+": "start a comment with #",
}
_UNCLOSED = re.compile(r"""(?i)("|'(?!(s|re|ve|ll|d|m|em|t)$))[^\W\d]+""")
_COMMON_PIECES = rf"(?P<comment>\#.*) | (?P<bar>\|) | \(\s*(?P<round>{_NUMBER})\s*\)"
_PIECE = {  # by whether words have quotes
    True: re.compile(
        rf"""{_COMMON_PIECES} | \[(?P<weight>[^\]]*)\] | (?P<word>{_QUOTED})
        | (?P<name>(?:(?!->)[^\s'"|\[\]()])+) | (?P<other>->|\S)""",
        re.VERBOSE,
    ),
    False: re.compile(
        rf"""{_COMMON_PIECES} | \[(?P<weight>[^\]\s][^\]]*|\s+{_NUMBER}\s*)\] | (?P<other>->|→)
        | (?P<name>(?:(?!->)[^\s|\[])+|\[)""",
        re.VERBOSE,
    ),
}


class _Piece(NamedTuple):
    kind: str  # a group of _PIECE
    text: str
    column: int

    @property
    def is_number(self) -> bool:
        return self.kind == "name" and bool(re.fullmatch(_NUMBER, self.text))


class _Line(NamedTuple):
    source: str
    number: int
    text: str

    def error(self, problem: str, column: int = 0) -> InputError:
        return InputError.at(self.source, self.number, problem, self.text, column)


class _Draft(NamedTuple):
    """One alternative of a rule, before it is known what its names are."""

    line: _Line
    parent: str
    children: list[_Piece]
    weight: _Piece | None


def read_rules(lines: Iterable[tuple[int, str]], source: str) -> TextRules:
    statements, start, start_line = list[_Line](), None, 0
    for line in _statements(lines, source):
        if not line.text.startswith("%"):
            statements.append(line)
        elif directive := re.fullmatch(r"%\s*start\s+(\S+)\s*(#.*)?", line.text):
            start, start_line = unescaped(directive[1]), line.number
        else:
            raise line.error("expected %start and one symbol")
    if not statements:
        raise InputError(f"{source} is neither a model nor a grammar: it has no rules")
    rules = _Reader(statements).rules()
    if start is not None and all(rule.parent != start for rule in rules):
        raise InputError.at(source, start_line, f"the start symbol {start} has no rule")
    grammar = TextRules(start or rules[0].parent, rules, source)
    _check_weights(grammar)
    _warn_of_loose_ends(grammar, start_is_named=start is not None)
    return grammar


def is_rule(line: str) -> bool:
    """Whether a line looks like a rule in any of the notations."""
    before, *after = _ARROW.split(line, 1)
    return 1 <= len(before.split()) <= 2 if after else bool(re.match(rf"{_NUMBER}\t\S+\t\S", line))


def _statements(lines: Iterable[tuple[int, str]], source: str) -> list[_Line]:
    """A line goes on after a backslash, or if the next starts with a bar."""
    statements, goes_on = list[_Line](), False
    for number, line in lines:
        if not (text := line.strip()) or (text.startswith("#") and not goes_on):
            goes_on = False
            continue
        if statements and (goes_on or text.startswith("|")):
            before = statements.pop()
            text = f"{_without_comment(before.text).removesuffix(chr(92))} {text}"
            number = before.number
        statements.append(_Line(source, number, text))
        goes_on = text.endswith("\\") and _without_comment(text) == text
    if goes_on:
        statements[-1] = statements[-1]._replace(text=statements[-1].text[:-1])
    return statements


def _without_comment(text: str) -> str:
    pieces = _PIECE[True].finditer(text) if "#" in text else ()
    return text[: next((piece.start() for piece in pieces if piece["comment"]), len(text))]


def _without_numbering(lines: list[_Line]) -> list[_Line]:
    """Rules numbered 1, 2, 3 have no weights. Columns are left alone, as they start with one."""
    marks = [_NUMBERING.match(line.text) for line in lines]
    is_numbered = [mark and int(mark[1]) for mark in marks] == list(range(1, len(lines) + 1))
    if not (is_numbered and len(lines) > 1 and _ARROW.search(lines[0].text)):
        return lines
    return [line._replace(text=_NUMBERING.sub("", line.text)) for line in lines]


class _Reader:
    def __init__(self, lines: list[_Line]) -> None:
        self._lines, self._notes = lines, list[str]()
        self._has_quotes = any(_HAS_QUOTES.search(_without_comment(line.text)) for line in lines)
        if (bare := _without_numbering(lines)) is not lines:
            self._lines = bare
            self._note("the numbers before the rules only count them")
        self._in_columns = not _ARROW.search(_without_comment(lines[0].text))

    def rules(self) -> list[TextRule]:
        read = self._columns if self._in_columns else self._alternatives
        drafts = [draft for line in self._lines for draft in read(line)]
        self._parents = {draft.parent for draft in drafts}
        if self._in_columns:
            self._check_columns(drafts)
        drafts = self._with_bare_weights(drafts)
        rules = [
            TextRule(draft.parent, self._children(draft), prob, draft.line.number)
            for draft, prob in zip(drafts, self._probs(drafts), strict=True)
        ]
        words = dict.fromkeys(child.name for rule in rules for child in rule.children if child[1])
        if words and not self._has_quotes:
            self._note(f"it has no quotes, so names without a rule are words: {_listed([*words])}")
        if self._notes:
            _warn(f"{self._lines[0].source}: {'; '.join(self._notes)}")
        return rules

    def _note(self, note: str) -> None:
        self._notes += [note] * (note not in self._notes)

    def _pieces(self, line: _Line, start: int = 0, end: int | None = None) -> list[_Piece]:
        matches = _PIECE[self._has_quotes].finditer(line.text, start, end or len(line.text))
        kinds = ((match, match.lastgroup or "") for match in matches if not match["comment"])
        return [_Piece(kind, match[kind], match.start(kind)) for match, kind in kinds]

    def _columns(self, line: _Line) -> Iterator[_Draft]:
        pieces = self._pieces(line)
        if len(pieces) >= 3 and pieces[0].is_number and pieces[1].kind == "name":
            weight = pieces.pop(0)
        elif len(pieces) >= 3 and pieces[-1].is_number and pieces[0].kind == "name":
            weight = pieces.pop()
        else:
            raise _no_rule(line)
        self._note("each line is a weight, a parent and its children")
        yield _Draft(line, unescaped(pieces[0].text), pieces[1:], weight)

    def _check_columns(self, drafts: list[_Draft]) -> None:
        """Numbered sentences have the same shape as such rules, but do not lead to each other."""
        children = (piece.text for draft in drafts for piece in draft.children)
        if self._parents.isdisjoint(children) and "\t" not in drafts[0].line.text:
            raise _no_rule(drafts[0].line)

    def _alternatives(self, line: _Line) -> Iterator[_Draft]:
        arrow = _ARROW.search(line.text)
        if not (arrow and arrow.start() and (left := self._pieces(line, 0, arrow.start()))):
            raise _no_rule(line)
        if arrow[0] != "->":
            self._note(f"{arrow[0]} is read as ->")
        first = left.pop(0) if len(left) == 2 and _is_weight(left[0], bare=True) else None
        if len(left) != 1 or left[0].kind != "name":
            if left[0].kind == "name" and left[1].kind == "weight" and "=" in left[1].text:
                raise line.error("grammars with features are not read", left[1].column)
            raise _no_rule(line, left[-1].column)
        if first:
            self._note("the number before each rule is its weight")
        children, weight = list[_Piece](), first
        for piece in [*self._pieces(line, arrow.end()), _Piece("bar", "", 0)]:
            if piece.kind == "bar":
                if first and piece.text:
                    raise line.error("a weight before a rule cannot serve two", piece.column)
                yield _Draft(line, unescaped(left[0].text), children, weight)
                children, weight = [], None
            elif _is_weight(piece) and weight is None:
                weight = piece
            else:
                children.append(piece)

    def _with_bare_weights(self, drafts: list[_Draft]) -> list[_Draft]:
        """A number at the end is a weight if every rule has one, or if any has a fraction."""
        if any(draft.weight for draft in drafts):
            return drafts
        ends = [x if (x := [*draft.children[-1:]]) and x[0].is_number else [] for draft in drafts]
        numbers = {end.text for own in ends for end in own} - self._parents
        has_fraction = any(re.fullmatch(r"0?\.\d+|1\.0+", number) for number in numbers)
        if not (numbers and (all(ends) or (has_fraction and 2 * sum(map(len, ends)) >= len(ends)))):
            return drafts
        self._note("the number after each rule is its weight")
        revised = []
        for draft, end in zip(drafts, ends, strict=True):
            children = draft.children[: len(draft.children) - len(end)]
            if end and children and children[-1][:2] in (("name", ";"), ("name", ":")):
                children = children[: -1 if len(children) > 1 else None]
            revised.append(draft._replace(children=children, weight=end[0] if end else None))
        return revised

    def _probs(self, drafts: list[_Draft]) -> list[float | None]:
        """Columns, and whole numbers without brackets, are counts."""
        weights = [draft.weight for draft in drafts if draft.weight]
        are_whole = all(weight.kind == "name" and weight.text.isdecimal() for weight in weights)
        are_counts = len(weights) == len(drafts) and (self._in_columns or are_whole)
        values = [_value(draft.line, draft.weight, are_counts) for draft in drafts]
        if not are_counts:
            return values
        self._note("the weights are scaled to sum to 1 for each parent")
        totals: dict[str, float] = defaultdict(float)
        for draft, value in zip(drafts, values, strict=True):
            totals[draft.parent] += value or 0
        pairs = zip(drafts, values, strict=True)
        return [value and value / totals[draft.parent] for draft, value in pairs]

    def _children(self, draft: _Draft) -> tuple[Child, ...]:
        for piece in () if self._has_quotes else draft.children[1:-1]:
            if piece.text == "%" and draft.children[-1].text not in self._parents:
                raise draft.line.error("start a comment with #, or quote the words", piece.column)
        first = draft.children[0] if len(draft.children) == 1 else None
        if first and first.kind == "name" and first.text in _EMPTY - self._parents:
            self._note(f"{first.text} is the empty string")
            return ()
        is_mark = not (self._has_quotes or any(map(str.isalnum, draft.parent)))
        if is_mark and first and first.text == draft.parent:  # as in Penn's , -> ,
            return (Child(normalise(first.text), True),)
        return tuple(self._child(draft.line, piece) for piece in draft.children)

    def _child(self, line: _Line, piece: _Piece) -> Child:
        kind, text, column = piece
        if kind == "word" and len(text) == 2:
            raise line.error("a word cannot be empty; for an empty rule, write nothing", column)
        if kind == "word":
            return Child(normalise(unescaped(text[1:-1])), True)
        name = unescaped(text)
        if kind == "name" and name in self._parents:
            return Child(name, False)
        for pattern, advice in () if self._has_quotes else _NOT_WORDS.items():
            if re.fullmatch(pattern, text):
                raise line.error(f"{text} is neither a symbol nor a likely word; {advice}", column)
        if text.rstrip(".,;") in self._parents:
            raise line.error(f"leave out the mark after {text.rstrip('.,;')}", column)
        if text.strip("(){}*+?") in self._parents or (kind == "other" and text in "()"):
            problem = "there are no optional or repeated children; write a rule for each choice"
            raise line.error(problem, column)
        if kind != "name":
            problem = f"this {text} is never closed" if text in "'\"[" else f"unexpected {text}"
            raise line.error(problem, column)
        if not self._has_quotes and _UNCLOSED.fullmatch(text):
            raise line.error(f"this {text[0]} is never closed", column)
        return Child(name, False) if self._has_quotes else Child(normalise(name), True)


def _is_weight(piece: _Piece, bare: bool = False) -> bool:
    return piece.kind in ("weight", "round") or (bare and piece.is_number)


def _value(line: _Line, weight: _Piece | None, is_count: bool) -> float | None:
    if weight is None:
        return None
    if re.fullmatch(_NUMBER, text := weight.text.strip()):
        top, _, bottom = text.replace("%", "/100").partition("/")
        with suppress(ZeroDivisionError):
            if (value := float(top) / float(bottom or 1)) <= (1e300 if is_count else 1):
                return value
    problem = "a weight must be a number from 0 to 1, such as [0.25]"
    hint = ". Words take quotes, not a DCG's brackets" * text[:1].isalpha()
    raise line.error(problem + hint, weight.column)


def _no_rule(line: _Line, column: int = 0) -> InputError:
    problem = "expected a rule such as S -> NP VP"
    if line.text.startswith("("):
        problem += ". If this is a treebank, make a model of it with dopkit train"
    elif not _ARROW.search(line.text):
        problem += ". If this is text to parse, name the model before it"
    return line.error(problem, column)


def _check_weights(grammar: TextRules) -> None:
    totals: dict[str, float] = defaultdict(float)
    for rule in grammar.rules:
        if (rule.prob is not None) != grammar.weighted:
            problem = "some rules have a weight and some have none; give one to all or to none"
            raise InputError.at(grammar.source, rule.line, problem)
        totals[rule.parent] += rule.prob or 0
    for rule in grammar.rules if grammar.weighted else ():
        if abs(totals[rule.parent] - 1) > SUM_TOLERANCE + 1e-12:
            problem = f"the weights of {rule.parent} sum to {totals[rule.parent]:g}, not to 1"
            raise InputError.at(grammar.source, rule.line, problem)


def _warn_of_loose_ends(grammar: TextRules, start_is_named: bool) -> None:
    below: dict[str, list[str]] = defaultdict(list)
    for rule in grammar.rules:
        below[rule.parent] += [child.name for child in rule.children if not child.is_word]
    reached, pending = {grammar.start}, [grammar.start]
    while pending:
        new = set(below.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    if not start_is_named and (unreached := [name for name in below if name not in reached]):
        _warn(
            f"{grammar.source}: the start symbol is {grammar.start}, from the first rule, and it "
            f"cannot reach {_listed(unreached)}. To name another, add a line: %start SYMBOL"
        )
    words = [child.name for rule in grammar.rules for child in rule.children if child.is_word]
    if spaced := [repr(word) for word in words if split_tokens(word) != [word]]:
        _warn(f"{grammar.source}: no token can match {_listed(spaced)}. Quote each word by itself")
    if undefined := sorted(reached - set(below)):
        _warn(f"{grammar.source}: there is no rule for {_listed(undefined)}. Words need quotes")


def _listed(names: list[str]) -> str:
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)
