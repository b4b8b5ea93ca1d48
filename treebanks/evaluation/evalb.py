"""The report of EVALB (Sekine & Collins 1997), for comparison with published figures.

EVALB differs from treebanks.score: each side's own tags say what is punctuation, and a sentence
whose words then differ, or that has no parse, is left out of the totals.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from treebanks.errors import InputError, InputWarning
from treebanks.evaluation.score import PUNCTUATION, Bracket, Score, count_crossing, percent
from treebanks.files import Source, files_in, name_of, read_lines
from treebanks.formats.penn import parse_brackets
from treebanks.tokens import escape, split_tokens
from treebanks.tree import WRAPPERS, FlatTree

VALID, ERROR, SKIPPED = range(3)
_KEY = re.compile("[A-Za-z][A-Za-z0-9_]*")
_RULE = "=" * 76
_HEAD = f"""\
  Sent.                        Matched  Bracket   Cross        Correct Tag
 ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy
{_RULE}"""
_NUMBERS = {"DEBUG": 0, "MAX_ERROR": 10, "CUTOFF_LEN": 40, "LABELED": 1}
_SETS = {
    "DELETE_LABEL": 1,
    "DELETE_LABEL_FOR_LENGTH": 1,
    "QUOTE_LABEL": 1,
    "EQ_LABEL": 2,
    "EQ_WORD": 2,
}


@dataclass
class Parameters:
    """The settings of a parameter file, by their names there."""

    numbers: dict[str, int] = field(default_factory=_NUMBERS.copy)
    sets: dict[str, set[tuple[str, ...]]] = field(default_factory=lambda: {k: set() for k in _SETS})

    @classmethod
    def collins(cls) -> "Parameters":
        """COLLINS.prm, with any wrapper root deleted as TOP is, and no limit on errors."""
        parameters = cls(_NUMBERS | {"MAX_ERROR": 1 << 62})
        parameters.sets["DELETE_LABEL"] = {(x,) for x in {"-NONE-", *PUNCTUATION, *WRAPPERS}}
        parameters.sets["DELETE_LABEL_FOR_LENGTH"] = {("-NONE-",)}
        parameters.sets["EQ_LABEL"] = {("ADVP", "PRT")}
        return parameters

    @classmethod
    def read(cls, source: Source, encoding: str = "utf-8") -> "Parameters":
        parameters = cls()
        for number, line in read_lines(source, encoding):
            key, *values = split_tokens(line) or ["#"]
            if key in _NUMBERS and values and values[0].isdecimal():
                parameters.numbers[key] = int(values[0])
            elif len(values) == _SETS.get(key):
                parameters.sets[key].add(tuple(values))
            elif key in _NUMBERS or key in _SETS:
                problem = f"{key} takes {_SETS.get(key, 1)} value(s), and no comment"
                raise InputError.at(name_of(source), number, problem, line)
            elif _KEY.fullmatch(key):  # other scorers add settings of their own
                message = f"{name_of(source)}, line {number}: EVALB has no {key}, so it is ignored"
                warnings.warn(message, InputWarning, stacklevel=2)
            elif not key.startswith("#"):
                raise InputError.at(name_of(source), number, "this is no setting of EVALB", line)
        return parameters

    def lists(self, key: str, label: str) -> bool:
        return (label,) in self.sets[key]

    def same(self, key: str, a: str, b: str) -> bool:
        return a == b or (a, b) in self.sets[key] or (b, a) in self.sets[key]


class Sentence(NamedTuple):
    """One line as EVALB reads it. It may hold several trees, or none."""

    tagged: list[tuple[str, str]]
    brackets: list[Bracket]


class Row(NamedTuple):
    length: int
    status: int
    score: Score


class Report(NamedTuple):
    text: str
    errors: list[str]  # what EVALB writes to standard error


def evalb_report(
    gold: Source, test: Source, parameters: Parameters, encoding: str = "utf-8"
) -> Report:
    """A blank line in `test` is a skipped sentence, if the numbers of sentences call for that."""
    golds = [sentence for sentence in _sentences(gold, encoding) if sentence is not None]
    if not golds:
        raise InputError(f"there are no trees in {name_of(gold)}")
    lines = list(_sentences(test, encoding))
    tests = [sentence for sentence in lines if sentence is not None]
    if len(tests) < len(golds) <= len(lines) and not any(lines[len(golds) :]):
        tests = [sentence or Sentence([], []) for sentence in lines[: len(golds)]]
    if len(tests) != len(golds):
        raise InputError(
            f"{name_of(gold)} has {len(golds)} sentences, but {name_of(test)} has {len(tests)}"
        )
    rows, errors = [], []
    for number, pair in enumerate(zip(golds, tests, strict=True), start=1):
        row, problem = _compare(*pair, parameters)
        rows.append(row)
        if problem:
            errors.append(f"{number} : {problem}")
        if len(errors) > parameters.numbers["MAX_ERROR"] + 1:
            raise InputError(
                f"sentence {number}: {problem}, which is one too many; raise MAX_ERROR"
            )
    return Report("\n".join(_format(rows, parameters.numbers["CUTOFF_LEN"])) + "\n", errors)


def _sentences(source: Source, encoding: str) -> Iterator[Sentence | None]:
    """A sentence for each line, or run of lines that a tree spans, and None for a blank line."""
    for file in files_in(source):
        lines, depth = [], 0
        for number, line in read_lines(file, encoding):
            lines.append((number, line))
            depth += line.count("(") - line.count(")")
            if depth <= 0:
                trees = [tree for _, tree in parse_brackets(lines, name_of(file), root="")]
                yield _joined(trees) if trees else None
                lines = []
        list(parse_brackets(lines, name_of(file)))  # reports a tree that is never closed


def _joined(trees: list[FlatTree]) -> Sentence:
    sentence = Sentence([], [])
    for tree in trees:
        offset, words = len(sentence.tagged), {*tree.leaves, *tree.tag_nodes()}
        for node, (start, end) in enumerate(tree.spans()):
            if node not in words:
                label = re.split("[-=]", tree.labels[node])[0]
                sentence.brackets.append((label, offset + start, offset + end))
        sentence.tagged.extend(
            (tag or "", escape(word)) for tag, word in zip(tree.tags(), tree.words(), strict=True)
        )
    return sentence


def _reduced(sentence: Sentence, parameters: Parameters, spared: set[int]) -> Sentence:
    """Without the words and brackets whose labels are to be deleted, except the words `spared`."""
    tagged, position = [], [0]
    for place, (tag, word) in enumerate(sentence.tagged):
        if place in spared or not parameters.lists("DELETE_LABEL", tag):
            tagged.append((tag, word))
        position.append(len(tagged))
    deleted = [label for (label,) in parameters.sets["DELETE_LABEL"]]
    return Sentence(
        tagged,
        [
            (label, position[start], position[end])
            for label, start, end in sentence.brackets
            if position[start] < position[end]
            and not any(parameters.same("EQ_LABEL", label, other) for other in deleted)
        ],
    )


def _disputed_quotes(gold: Sentence, test: Sentence, parameters: Parameters) -> list[set[int]]:
    """On each side, the quotation marks with a QUOTE_LABEL that only one side would delete."""
    spared: list[set[int]] = [set(), set()]
    quotes = [
        [(place, tag) for place, (tag, word) in enumerate(side.tagged) if word in ("'", '"', "/")]
        for side in (gold, test)
    ]
    for pair in zip(*quotes, strict=False):
        deleted = {parameters.lists("DELETE_LABEL", tag) for _, tag in pair}
        if len(deleted) == 2 and all(parameters.lists("QUOTE_LABEL", tag) for _, tag in pair):
            for places, (place, _) in zip(spared, pair, strict=True):
                places.add(place)
    return spared


def _compare(whole_gold: Sentence, whole_test: Sentence, parameters: Parameters) -> tuple[Row, str]:
    length = sum(
        not parameters.lists("DELETE_LABEL_FOR_LENGTH", tag) for tag, _ in whole_gold.tagged
    )
    gold, test = _reduced(whole_gold, parameters, set()), _reduced(whole_test, parameters, set())
    if not test.tagged:
        return Row(length, SKIPPED, Score()), ""
    if len(gold.tagged) != len(test.tagged):
        in_gold, in_test = _disputed_quotes(whole_gold, whole_test, parameters)
        gold, test = (
            _reduced(whole_gold, parameters, in_gold),
            _reduced(whole_test, parameters, in_test),
        )
    if len(gold.tagged) != len(test.tagged):
        return Row(
            length, ERROR, Score()
        ), f"Length unmatch ({len(gold.tagged)}|{len(test.tagged)})"
    right_tags = 0
    for (gold_tag, gold_word), (tag, word) in zip(gold.tagged, test.tagged, strict=True):
        if not parameters.same("EQ_WORD", gold_word, word):
            return Row(length, ERROR, Score()), f"Words unmatch ({gold_word}|{word})"
        right_tags += parameters.same("EQ_LABEL", gold_tag, tag)
    matched = _count_matches(gold.brackets, test.brackets, parameters)
    crossing = count_crossing(gold.brackets, test.brackets)
    score = Score(
        sentences=1,
        gold_brackets=len(gold.brackets),
        test_brackets=len(test.brackets),
        matched_brackets=matched,
        exact_sentences=matched == len(gold.brackets) == len(test.brackets),
        crossing_brackets=crossing,
        uncrossed_sentences=crossing == 0,
        words=len(gold.tagged),
        right_tags=right_tags,
    )
    return Row(length, VALID, score), ""


def _count_matches(gold: list[Bracket], test: list[Bracket], parameters: Parameters) -> int:
    unmatched: dict[tuple[int, int], list[str]] = {}
    for label, start, end in test:
        unmatched.setdefault((start, end), []).append(label)
    for label, start, end in gold:
        for other in unmatched.get((start, end), ()):
            if not parameters.numbers["LABELED"] or parameters.same("EQ_LABEL", label, other):
                unmatched[start, end].remove(other)
                break
    return len(test) - sum(map(len, unmatched.values()))


def _format(rows: list[Row], cutoff: int) -> Iterator[str]:
    yield _HEAD
    for number, (length, status, s) in enumerate(rows, start=1):
        yield (
            f"{number:4}  {length:3}    {status}  {s.recall:6.2f} {s.precision:6.2f}   "
            f"{s.matched_brackets:3}    {s.gold_brackets:3}  {s.test_brackets:3}    "
            f"{s.crossing_brackets:3}   {s.words:4}  {s.right_tags:4}   {s.tagging_accuracy:6.2f}"
        )
    yield _RULE
    s = sum((row.score for row in rows), Score())
    brackets = (
        f"{'':16}{s.recall:6.2f} {s.precision:6.2f} {s.matched_brackets:6} {s.gold_brackets:5} "
        f"{s.test_brackets:5}  {s.crossing_brackets:5}"
    )
    tags = f"  {s.words:5} {s.right_tags:5}   {s.tagging_accuracy:6.2f}"
    yield brackets + tags if s.gold_brackets and s.test_brackets else tags
    yield "=== Summary ==="
    yield from _summary("All", rows)
    yield from _summary(f"len<={cutoff}", [row for row in rows if row.length <= cutoff])


def _summary(title: str, rows: list[Row]) -> Iterator[str]:
    statuses = [row.status for row in rows]
    total = sum((row.score for row in rows), Score())
    few_crossing = sum(row.status == VALID and row.score.crossing_brackets <= 2 for row in rows)
    yield f"\n-- {title} --"
    for name, count in {
        "Number of sentence": len(statuses),
        "Number of Error sentence": statuses.count(ERROR),
        "Number of Skip  sentence": statuses.count(SKIPPED),
        "Number of Valid sentence": total.sentences,
    }.items():
        yield f"{name:26}= {count:6}"
    for name, rate in {
        "Bracketing Recall": total.recall,
        "Bracketing Precision": total.precision,
        "Bracketing FMeasure": total.f1,
        "Complete match": total.exact_match,
        "Average crossing": total.average_crossing,
        "No crossing": total.no_crossing,
        "2 or less crossing": percent(few_crossing, total.sentences),
        "Tagging accuracy": total.tagging_accuracy,
    }.items():
        yield f"{name:26}= {rate:6.2f}"
