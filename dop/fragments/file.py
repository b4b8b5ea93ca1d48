"""Reads and writes a text file of weighted fragments, which can serve as a model.

    %start S <tab> 2
    (S (NP ) (VP (V likes) (NP ))) <tab> 1 <tab> 0.05

A line ends with a weight, or with a count and a probability. Weights are scaled to sum to 1 for
each root label, so lines can be deleted freely. If a line has two numbers, only the probability
is used, and the reader warns if a count seems to have been edited.
"""

import csv
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

import numpy as np

from cython_ext import BudgetError, EndlessCycleError
from dop.fragments.given import Production, model_of, productions_of
from dop.fragments.listing import Listing
from dop.model import DOP
from treebanks import InputError, InputWarning
from treebanks.errors import place_of
from treebanks.formats.fragments import HEADER, START_LINE, fragment_tree
from treebanks.tokens import split_tokens
from treebanks.transforms.symbols import START, labels_of, quote
from treebanks.tree import ROOT, FlatTree

Lines = Iterable[tuple[int, str]]


class Row(NamedTuple):
    line: int
    label: str
    values: list[float]


_MAX_EDITED_SHARE = 0.15
_NUMBERS = re.compile(r"(\s+(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?){1,2}\s*(#.*)?\s*")


def fragment_lines(listing: Listing) -> Iterator[str]:
    """The lines of the file for a listing."""
    fragments = iter(listing)
    yield "# fragment\tcount\tprobability\n"
    yield from (f"%start {label}\t{count}\n" for label, count in listing.roots().items())
    yield from (f"{f.text}\t{f.frequency}\t{f.prob:.13g}\n" for f in fragments)


def is_fragment_file(lines: Lines) -> bool:
    """Whether the file has the header, or starts with a bracket once comments are skipped."""
    for _, line in lines:
        start = line.lstrip(' \t\n"')[:1]
        if HEADER.fullmatch(line) or start not in ("", "#", "%"):
            is_numbered = re.match(r"\s*\([\d.]+\)", line)  # as in (1) S -> NP VP
            return (start == "(" and not is_numbered) or bool(HEADER.fullmatch(line))
    return False


def read_fragments(lines: Lines, source: str) -> DOP:
    """Read numbered lines as a model. `source` names the file in messages."""
    productions: dict[Production, int] = {(): 0}
    codes, starts, rows = [], dict[str, float](), list[Row]()
    for number, line in lines:
        if line.lstrip().startswith('"'):  # a spreadsheet has quoted the cell
            line = "\t".join(next(csv.reader([line.lstrip()], "excel-tab")))
        if START_LINE.match(line):
            _, label, *numbers = split_tokens(line) + [""] * (len(split_tokens(line)) < 2)
            starts[label] = _numbers(" " + " ".join(numbers or "1"), source, number, line)[-1]
        elif line.strip() and not (line.lstrip().startswith("#") or HEADER.fullmatch(line)):
            tree, values = _fragment(line, source, number)
            codes += [productions.setdefault(p, len(productions)) for p in productions_of(tree)]
            rows.append(Row(number, tree.labels[0], values))
    if not rows:
        raise InputError(f"there are no fragments in {source}")
    _check_columns(rows, source)
    weights = [row.values[-1] for row in rows]
    rooted = [production[0] or production[1] for production in productions if production]
    if not starts:
        starts[next((x for x in (ROOT, "TOP") if x in rooted), labels_of(rooted[0])[0])] = 1
    for label, weight in starts.items():
        if quote(label) not in rooted:
            raise InputError(f"{source}: no fragment has the start symbol {label} at its root")
        codes += productions.setdefault((START, quote(label)), len(productions)), 0
        weights.append(weight)
    try:
        return model_of(list(productions), np.array(codes), np.array(weights), source)
    except EndlessCycleError:
        raise InputError(f"{source}: some unary rules lead round a cycle with no way out") from None
    except BudgetError as error:
        raise InputError(f"{source}: {error}") from None


def _fragment(line: str, source: str, number: int) -> tuple[FlatTree, list[float]]:
    end = line.rfind(")") + 1 or len(line)
    return fragment_tree(line[:end], source, number), _numbers(line[end:], source, number, line)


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
    """Refuse lines with differing columns, and warn where a count and its probability disagree."""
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
    if 0 < len(odd) < _MAX_EDITED_SHARE * len(rows):  # except under dop1, most lines disagree
        message = (
            f"{place_of(source, min(odd))}: the count and the probability are out of step. "
            "The probability is used; to go by the counts, delete the last column"
        )
        warnings.warn(message, InputWarning, stacklevel=1)
