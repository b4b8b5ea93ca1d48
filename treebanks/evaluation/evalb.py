"""The report of EVALB (Sekine & Collins 1997), for comparison with published figures.

EVALB differs from `treebanks.evaluate` in two ways. Each tree's own tags say which of its words are
punctuation. A sentence is left out of the totals if it has no parse, or if the two trees have
different words once punctuation is removed.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, compress
from typing import NamedTuple

from cython_ext.trees.shapes import count_crossing
from treebanks.errors import InputError
from treebanks.evaluation.evalb_parameters import Parameters
from treebanks.evaluation.evalb_table import ERROR, SKIPPED, VALID, Row, table_lines
from treebanks.evaluation.score import Bracket, Score
from treebanks.files import Source, files_in, name_of, read_lines
from treebanks.formats.annotated import looks_annotated, read_annotated
from treebanks.formats.discbracket import positioned_words
from treebanks.formats.penn import parse_brackets
from treebanks.tokens import escape
from treebanks.transforms.clean import LabelCache
from treebanks.tree import FlatTree

_CATEGORIES = LabelCache[str, str](lambda label: re.split("[-=]", label)[0])


class Sentence(NamedTuple):
    """One line as EVALB reads it. It may hold several trees, or none."""

    tagged: list[tuple[str, str]]
    brackets: list[Bracket]


class Report(NamedTuple):
    text: str
    errors: list[str]  # what EVALB writes to standard error


def evalb_report(
    gold: Source, test: Source, parameters: Parameters, encoding: str = "utf-8"
) -> Report:
    """Score two files as EVALB does.

    If `test` has too few trees, and its blank lines make up the difference, each blank line counts
    as a skipped sentence.
    """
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
    return Report("\n".join(table_lines(rows, parameters.numbers["CUTOFF_LEN"])) + "\n", errors)


def _sentences(source: Source, encoding: str) -> Iterator[Sentence | None]:
    """One sentence for each line, or for all the lines of one tree. A blank line gives None."""
    for file in files_in(source):
        lines, depth = [], 0
        for number, line in read_lines(file, encoding):
            lines.append((number, line))
            depth += line.count("(") - line.count(")")
            if depth <= 0:
                trees = _trees(lines, name_of(file))
                yield _joined(trees) if trees else None
                lines = []
        list(parse_brackets(lines, name_of(file)))  # reports a tree that is never closed


def _trees(lines: list[tuple[int, str]], name: str) -> list[FlatTree]:
    if looks_annotated(text := "".join(line for _, line in lines)):
        return [read_annotated(re.sub(r"(?<=\))\t.*", "", text), name, lines[0][0])]
    trees = [tree for _, tree in parse_brackets(lines, name, root="")]
    if "=" in text and any(map(positioned_words, trees)):
        problem = "EVALB does not know discbracket. Leave out --evalb, or run dopkit convert first"
        raise InputError.at(name, lines[0][0], problem)
    return trees


def _joined(trees: list[FlatTree]) -> Sentence:
    sentence = Sentence([], [])
    for tree in trees:
        offset = len(sentence.tagged)
        for label, start, end in tree.brackets():
            sentence.brackets.append((_CATEGORIES[label], offset + start, offset + end))
        sentence.tagged.extend(
            (tag or "", escape(word)) for tag, word in zip(tree.tags(), tree.words(), strict=True)
        )
    return sentence


def _without_deleted(sentence: Sentence, parameters: Parameters, spared: set[int]) -> Sentence:
    """Remove the words and brackets that have a DELETE_LABEL. Words in `spared` are kept."""
    tags, labels = parameters.deleted_tags, parameters.deleted_labels
    is_kept = [tag not in tags for tag, _ in sentence.tagged]
    for index in spared:
        is_kept[index] = True
    tagged, position = [*compress(sentence.tagged, is_kept)], [0, *accumulate(is_kept)]
    brackets = [
        (label, position[start], position[end])
        for label, start, end in sentence.brackets
        if position[start] < position[end] and label not in labels
    ]
    return Sentence(tagged, brackets)


def _disputed_quotes(gold: Sentence, test: Sentence, parameters: Parameters) -> list[set[int]]:
    """Find quotation marks that have a QUOTE_LABEL in both trees, but would be deleted from only
    one. Returns their positions in each tree.
    """
    spared: list[set[int]] = [set(), set()]
    quotes = [
        [(index, tag) for index, (tag, word) in enumerate(side.tagged) if word in ("'", '"', "/")]
        for side in (gold, test)
    ]
    for pair in zip(*quotes, strict=False):
        deleted = {parameters.lists("DELETE_LABEL", tag) for _, tag in pair}
        if len(deleted) == 2 and all(parameters.lists("QUOTE_LABEL", tag) for _, tag in pair):
            for indices, (index, _) in zip(spared, pair, strict=True):
                indices.add(index)
    return spared


def _compare(whole_gold: Sentence, whole_test: Sentence, parameters: Parameters) -> tuple[Row, str]:
    length = sum(
        not parameters.lists("DELETE_LABEL_FOR_LENGTH", tag) for tag, _ in whole_gold.tagged
    )
    gold, test = (
        _without_deleted(whole_gold, parameters, set()),
        _without_deleted(whole_test, parameters, set()),
    )
    if not test.tagged:
        return Row(length, SKIPPED, Score()), ""
    if len(gold.tagged) != len(test.tagged):
        in_gold, in_test = _disputed_quotes(whole_gold, whole_test, parameters)
        gold = _without_deleted(whole_gold, parameters, in_gold)
        test = _without_deleted(whole_test, parameters, in_test)
    if len(gold.tagged) != len(test.tagged):
        problem = f"Length unmatch ({len(gold.tagged)}|{len(test.tagged)})"
        return Row(length, ERROR, Score()), problem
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
