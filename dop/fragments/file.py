"""A file of weighted fragments as a model.

    %start S <tab> 2
    (S (NP ) (VP (V likes) (NP ))) <tab> 1 <tab> 0.05

A line ends with a weight, or with a count and a probability. Weights are scaled to sum to 1 for
each root label, so lines can be deleted freely. With two numbers the probability is the weight,
and the reader objects to any sign that the counts were meant instead.
"""

import csv
import math
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from chartparser.counts import Counts
from chartparser.treebank_model import PcfgParameters
from cython_ext import BudgetError, EndlessCycleError
from dop.estimators.weights import LOGS
from dop.fragments.explicit import FragmentGraph
from dop.fragments.listing import Listing
from dop.fragments.mining import SITE
from dop.model import DOP
from dop.parameters import DopParameters, WordWeights
from treebanks import InputError, InputWarning
from treebanks.formats.penn import parse_brackets
from treebanks.tokens import normalise, split_tokens
from treebanks.transforms.binary import START, Markovisation, binarise_flat, labels_of, quote
from treebanks.tree import ROOT, FlatTree

Lines = Iterable[tuple[int, str]]
Step = tuple[str, ...]  # (parent, left[, right]), ("", tag, word), or () for a site


class Row(NamedTuple):
    line: int
    label: str
    values: list[float]


_MAX_EDITED = 0.15
_START = re.compile(r"\s*%start\s")
_HEADER = re.compile(r"\s*(#\s*)?fragment\W+count\W+probability\W*")
_NUMBERS = re.compile(r"(\s+(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?){1,2}\s*(#.*)?\s*")


def fragment_lines(listing: Listing) -> Iterator[str]:
    fragments = iter(listing)
    yield "# fragment\tcount\tprobability\n"
    yield from (f"%start {label}\t{count}\n" for label, count in listing.roots().items())
    yield from (f"{f.text}\t{f.frequency}\t{f.prob:.13g}\n" for f in fragments)


def is_fragment_file(lines: Lines) -> bool:
    """Whether it has the header, or its first line that is no comment starts with a bracket."""
    for _, line in lines:
        start = line.lstrip(' \t\n"')[:1]
        if _HEADER.fullmatch(line) or start not in ("", "#", "%"):
            is_numbered = re.match(r"\s*\([\d.]+\)", line)  # as in (1) S -> NP VP
            return (start == "(" and not is_numbered) or bool(_HEADER.fullmatch(line))
    return False


def read_fragments(lines: Lines, source: str) -> DOP:
    steps: dict[Step, int] = {(): 0}
    codes, starts, rows = [], dict[str, float](), list[Row]()
    for number, line in lines:
        if line.lstrip().startswith('"'):  # a spreadsheet has quoted the cell
            line = "\t".join(next(csv.reader([line.lstrip()], "excel-tab")))
        if _START.match(line):
            _, label, *numbers = split_tokens(line) + [""] * (len(split_tokens(line)) < 2)
            starts[label] = _numbers(" " + " ".join(numbers or "1"), source, number, line)[-1]
        elif line.strip() and not (line.lstrip().startswith("#") or _HEADER.fullmatch(line)):
            tree, values = _fragment(line, source, number)
            codes += [steps.setdefault(step, len(steps)) for step in _steps(tree)]
            rows.append(Row(number, tree.labels[0], values))
    if not rows:
        raise InputError(f"there are no fragments in {source}")
    _check_columns(rows, source)
    weights = [row.values[-1] for row in rows]
    rooted = [step[0] or step[1] for step in steps if step]
    if not starts:
        starts[next((x for x in (ROOT, "TOP") if x in rooted), labels_of(rooted[0])[0])] = 1
    for label, weight in starts.items():
        if quote(label) not in rooted:
            raise InputError(f"{source}: no fragment has the start symbol {label} at its root")
        codes += steps.setdefault((START, quote(label)), len(steps)), 0
        weights.append(weight)
    try:
        return _model(list(steps), np.array(codes), np.array(weights), source)
    except EndlessCycleError:
        raise InputError(f"{source}: some unary rules lead round a cycle with no way out") from None
    except BudgetError as error:
        raise InputError(f"{source}: {error}") from None


def _fragment(line: str, source: str, number: int) -> tuple[FlatTree, list[float]]:
    end = line.rfind(")") + 1 or len(line)
    trees = [tree for _, tree in parse_brackets([(number, line[:end])], source, sites=True)]
    if len(trees) != 1 or len(trees[0].labels) < 2:
        raise InputError.at(source, number, "expected one fragment with at least one rule", line)
    return trees[0], _numbers(line[end:], source, number, line)


def _numbers(text: str, source: str, number: int, line: str) -> list[float]:
    if _NUMBERS.fullmatch(text):
        values = [float(value) for value in text.split("#")[0].split()]
        if max(values) < math.inf:
            return values
    problem = "expected a weight after the fragment, such as 3 or 0.25"
    if not text.strip():
        problem += ". If this is a treebank, make a model of it with dopkit train"
    elif "," in text or ";" in text:
        problem += ". Save the file with tabs between columns, and with decimal points"
    raise InputError.at(source, number, problem, line, len(line.rstrip()) - 1)


def _check_columns(rows: list[Row], source: str) -> None:
    """Counts and probabilities must not be mixed, and an edited count must not go unnoticed."""
    rates = defaultdict(list)
    for line, label, values in rows:
        if len(values) != len(rows[0].values):
            problem = (
                f"this line has {len(values)} number(s) and line {rows[0].line} has "
                f"{len(rows[0].values)}. Give each a count and a probability, or each just a weight"
            )
            raise InputError.at(source, line, problem)
        if len(values) == 2 and values[1]:
            rates[label].append((values[0] / values[1], line))
    usual = {label: median(rate for rate, _ in own) for label, own in rates.items()}
    odd = [
        line
        for label, own in rates.items()
        for rate, line in own
        if not math.isclose(rate, usual[label], rel_tol=0.02)
    ]
    if 0 < len(odd) < _MAX_EDITED * len(rows):  # under other estimators, most are out of step
        _warn(
            f"{source}, line {min(odd)}: the count and the probability are out of step. "
            "The probability is used; to go by the counts, delete the last column"
        )


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def _steps(fragment: FlatTree) -> Iterator[Step]:
    tree = binarise_flat(fragment, Markovisation())
    below: list[list[str]] = [[] for _ in tree.labels]
    for label, parent in zip(tree.labels[1:], tree.parents[1:], strict=True):
        below[parent].append(label)
    words = set(tree.leaves)
    for node, label in enumerate(tree.labels):
        if node + 1 in words:
            yield "", label, normalise(tree.labels[node + 1])
        elif node not in words:
            yield (label, *below[node]) if below[node] else ()


def _model(steps: list[Step], codes: Ints, weights: Reals, source: str) -> DOP:
    counts, recoded = _counts(steps, source)
    graph = FragmentGraph(counts.rules, counts.leaves)
    roots = graph.add(recoded[codes])
    labels = graph.symbols(roots)
    if dead := [counts.symbols[symbol] for symbol in np.setdiff1d(graph.site_symbols(), labels)]:
        shown = ", ".join(labels_of(symbol)[0] for symbol in dead[:10])
        _warn(f"{source}: no fragment has {shown} at its root, so sites with that label stay empty")
    if weights.max() > 0:
        weights = weights / weights.max()
    totals = sum_by(labels, weights, 0)[labels]
    probs = np.divide(weights, totals, out=np.zeros(len(weights)), where=totals > 0)
    # A word may be only inside larger fragments. So the lexicon lets every one into the forest,
    # and the leaves' own weights say what a tag with its word is worth.
    grammar = graph.weighted(roots, LOGS.of(probs), np.full(len(counts.leaves), -np.inf))
    no_flags = np.zeros(len(counts.words), np.int8)
    words = WordWeights(np.ones(len(counts.leaves)), np.zeros(counts.tag_count), no_flags)
    return DOP(
        DopParameters(
            PcfgParameters.of(counts, None, plain=True, smooth=False), grammar, words, "{}"
        )
    )


def _counts(steps: list[Step], source: str) -> tuple[Counts, Ints]:
    """Each rule and leaf once, and each step's code among them."""
    rules, leaves = [s for s in steps if s and s[0]], [s for s in steps if s and not s[0]]
    if not leaves:
        raise InputError(f"{source}: no fragment has a word")
    names = Counter([*(tag for _, tag, _ in leaves), *(name for rule in rules for name in rule)])
    symbols = {name: number for number, name in enumerate(names)}
    words = {word: number for number, word in enumerate(Counter(word for *_, word in leaves))}
    leaves.sort(key=lambda leaf: (symbols[leaf[1]], words[leaf[2]]))
    code = {step: number for number, step in enumerate([*rules, *leaves])} | {(): SITE}
    counts = Counts(
        list(symbols),
        list(words),
        np.array([[*(symbols[name] for name in rule), -1][:3] for rule in rules]),
        np.ones(len(rules), int),
        np.array([(symbols[tag], words[word]) for _, tag, word in leaves]),
        np.ones(len(leaves), int),
    )
    return counts, np.array([code[step] for step in steps])
