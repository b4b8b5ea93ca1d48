"""Reads a grammar in NLTK's text format, or as textbooks and courses write one.

    S -> NP VP [1.0]      S → NP VP 1.0       [1.0] S -> NP VP      1 <tab> S <tab> NP VP

A bare number may be a weight or a word, and an unquoted name may be a symbol or a word. So the
reader first splits every line into tokens, and then settles such questions for the whole file.
A warning tells the user how the file was read.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pcfg.text import checks, lexer
from pcfg.text.lexer import ARROW, NUMBER, Line, Token, without_comment
from pcfg.text.rules import Child, TextRule, TextRules
from pcfg.text.writing import unescaped
from treebanks import InputError
from treebanks.tokens import normalise

_EMPTY = frozenset({"ε", "ϵ", "λ", "∅", "epsilon", "EPSILON", "<eps>"})
# Likely mistakes, each with its advice. A file without quotes would silently read them as words.
_NOT_WORDS = {
    r"\w\S*[,;]": "part alternatives with |, and end a rule with nothing",
    r"0,\d+|-\d*\.\d+|(\w+=|[<{:])\d*\.\d+[>}]?": "write a weight as a probability, as in [0.25]",
    r"//.*|%\w+": "start a comment with #",
}
_UNCLOSED = re.compile(r"""(?i)("|'(?!(s|re|ve|ll|d|m|em|t)$))[^\W\d]+""")


class _RawRule(NamedTuple):
    """One alternative of a rule, whose tokens are not yet known to be symbols, words or weights."""

    line: Line
    parent: str
    children: list[Token]
    weight: Token | None


def read_rules(lines: Iterable[tuple[int, str]], source: str) -> TextRules:
    """Read a grammar from numbered lines. `source` names the file in messages."""
    statements, start, start_line = list[Line](), None, 0
    for line in lexer.logical_lines(lines, source):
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
    checks.check_weights(grammar)
    checks.warn_of_likely_mistakes(grammar, start_is_named=start is not None)
    return grammar


def is_rule(line: str) -> bool:
    """Whether a line looks like a rule in any of the notations."""
    before, *after = ARROW.split(line, 1)
    return 1 <= len(before.split()) <= 2 if after else bool(re.match(rf"{NUMBER}\t\S+\t\S", line))


class _Reader:
    def __init__(self, lines: list[Line]) -> None:
        self._lines, self._notes = lines, list[str]()
        self._has_quotes = any(lexer.HAS_QUOTES.search(without_comment(x.text)) for x in lines)
        if (bare := lexer.without_numbering(lines)) is not lines:
            self._lines = bare
            self._note("the numbers before the rules only count them")
        self._in_columns = not ARROW.search(without_comment(lines[0].text))

    def rules(self) -> list[TextRule]:
        read = self._columns if self._in_columns else self._alternatives
        raws = [raw for line in self._lines for raw in read(line)]
        self._parents = {raw.parent for raw in raws}
        if self._in_columns:
            self._check_columns(raws)
        raws = self._with_bare_weights(raws)
        rules = [
            TextRule(raw.parent, self._children(raw), prob, raw.line.number)
            for raw, prob in zip(raws, self._probs(raws), strict=True)
        ]
        words = dict.fromkeys(child.name for rule in rules for child in rule.children if child[1])
        if words and not self._has_quotes:
            shown = checks.listed([*words])
            self._note(f"it has no quotes, so names without a rule are words: {shown}")
        if self._notes:
            checks.warn(f"{self._lines[0].source}: {'; '.join(self._notes)}")
        return rules

    def _note(self, note: str) -> None:
        self._notes += [note] * (note not in self._notes)

    def _tokens(self, line: Line, start: int = 0, end: int | None = None) -> list[Token]:
        matches = lexer.TOKEN[self._has_quotes].finditer(line.text, start, end or len(line.text))
        typed = ((match, match.lastgroup or "") for match in matches if not match["comment"])
        return [Token(kind, match[kind], match.start(kind)) for match, kind in typed]

    def _columns(self, line: Line) -> Iterator[_RawRule]:
        tokens = self._tokens(line)
        if len(tokens) >= 3 and tokens[0].is_number and tokens[1].kind == "name":
            weight = tokens.pop(0)
        elif len(tokens) >= 3 and tokens[-1].is_number and tokens[0].kind == "name":
            weight = tokens.pop()
        else:
            raise _no_rule(line)
        self._note("each line is a weight, a parent and its children")
        yield _RawRule(line, unescaped(tokens[0].text), tokens[1:], weight)

    def _check_columns(self, raws: list[_RawRule]) -> None:
        """Refuse numbered sentences. They look like rules in columns, but no parent is a child."""
        children = (token.text for raw in raws for token in raw.children)
        if self._parents.isdisjoint(children) and "\t" not in raws[0].line.text:
            raise _no_rule(raws[0].line)

    def _alternatives(self, line: Line) -> Iterator[_RawRule]:
        arrow = ARROW.search(line.text)
        if not (arrow and arrow.start() and (left := self._tokens(line, 0, arrow.start()))):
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
        children, weight = list[Token](), first
        for token in [*self._tokens(line, arrow.end()), Token("bar", "", 0)]:
            if token.kind == "bar":
                if first and token.text:
                    raise line.error("a weight before a rule cannot serve two", token.column)
                yield _RawRule(line, unescaped(left[0].text), children, weight)
                children, weight = [], None
            elif _is_weight(token) and weight is None:
                weight = token
            else:
                children.append(token)

    def _with_bare_weights(self, raws: list[_RawRule]) -> list[_RawRule]:
        """Read a final number as a weight if all rules have one, or if half do and one is 0.x."""
        if any(raw.weight for raw in raws):
            return raws
        ends = [x if (x := [*raw.children[-1:]]) and x[0].is_number else [] for raw in raws]
        numbers = {end.text for own in ends for end in own} - self._parents
        has_fraction = any(re.fullmatch(r"0?\.\d+|1\.0+", number) for number in numbers)
        if not (numbers and (all(ends) or (has_fraction and 2 * sum(map(len, ends)) >= len(ends)))):
            return raws
        self._note("the number after each rule is its weight")
        revised = []
        for raw, end in zip(raws, ends, strict=True):
            children = raw.children[: len(raw.children) - len(end)]
            if end and children and children[-1][:2] in (("name", ";"), ("name", ":")):
                children = children[: -1 if len(children) > 1 else None]
            revised.append(raw._replace(children=children, weight=end[0] if end else None))
        return revised

    def _probs(self, raws: list[_RawRule]) -> list[float | None]:
        """Each rule's probability. Weights in columns, and bare whole numbers, are normalised."""
        weights = [raw.weight for raw in raws if raw.weight]
        are_whole = all(weight.kind == "name" and weight.text.isdecimal() for weight in weights)
        are_counts = len(weights) == len(raws) and (self._in_columns or are_whole)
        values = [_value(raw.line, raw.weight, are_counts) for raw in raws]
        if not are_counts:
            return values
        self._note("the weights are scaled to sum to 1 for each parent")
        totals: dict[str, float] = defaultdict(float)
        for raw, value in zip(raws, values, strict=True):
            totals[raw.parent] += value or 0
        pairs = zip(raws, values, strict=True)
        return [value and value / totals[raw.parent] for raw, value in pairs]

    def _children(self, raw: _RawRule) -> tuple[Child, ...]:
        for token in () if self._has_quotes else raw.children[1:-1]:
            if token.text == "%" and raw.children[-1].text not in self._parents:
                raise raw.line.error("start a comment with #, or quote the words", token.column)
        first = raw.children[0] if len(raw.children) == 1 else None
        if first and first.kind == "name" and first.text in _EMPTY - self._parents:
            self._note(f"{first.text} is the empty string")
            return ()
        is_mark = not (self._has_quotes or any(map(str.isalnum, raw.parent)))
        if is_mark and first and first.text == raw.parent:  # as in Penn's , -> ,
            return (Child(normalise(first.text), True),)
        return tuple(self._child(raw.line, token) for token in raw.children)

    def _child(self, line: Line, token: Token) -> Child:
        kind, text, column = token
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


def _is_weight(token: Token, bare: bool = False) -> bool:
    return token.kind in ("weight", "round") or (bare and token.is_number)


def _value(line: Line, weight: Token | None, is_count: bool) -> float | None:
    if weight is None:
        return None
    if re.fullmatch(NUMBER, text := weight.text.strip()):
        top, _, bottom = text.replace("%", "/100").partition("/")
        with suppress(ZeroDivisionError):
            if (value := float(top) / float(bottom or 1)) <= (1e300 if is_count else 1):
                return value
    problem = "a weight must be a number from 0 to 1, such as [0.25]"
    hint = ". Words take quotes, not a DCG's brackets" * text[:1].isalpha()
    raise line.error(problem + hint, weight.column)


def _no_rule(line: Line, column: int = 0) -> InputError:
    problem = "expected a rule such as S -> NP VP"
    if line.text.startswith("("):
        problem += ". If this is a treebank, make a model of it with dopkit train"
    elif not ARROW.search(line.text):
        problem += ". If this is text to parse, name the model before it"
    return line.error(problem, column)
