"""Acceptors as OpenFst's fstprint writes them, and Kaldi's text archives of lattices.

    START END [INPUT] WORD [COST]      an arc; the first one leaves the start
    STATE [COST]                       a final state

A cost is a negative log. Kaldi's is GRAPH,ACOUSTIC[,ALIGNMENT], and its lattices have a line
with their name before them.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from chartparser.lattices.lattice import Arc, Lattice
from chartparser.lattices.slf import Lines
from treebanks import InputError
from treebanks.files import Source, name_of, read_lines
from treebanks.tokens import split_tokens

_STATE = re.compile("[0-9]{1,18}")
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
# A transducer that turns "seven" into "7" looks like an acceptor in which "seven" costs 7.
_NUMERALS = {
    "zero": "0", "oh": "0", "one": "1", "two": "2", "three": "3", "four": "4", "five": "5",
    "six": "6", "seven": "7", "eight": "8", "nine": "9", "ten": "10", "eleven": "11",
    "twelve": "12", "twenty": "20", "thirty": "30", "forty": "40", "fifty": "50", "hundred": "100",
}  # fmt: skip


def read_symbols(source: Source, encoding: str) -> dict[str, str]:
    """A symbol table's words, by their numbers."""
    symbols = {}
    for number, line in read_lines(source, encoding):
        if len(fields := split_tokens(line)) == 2 and _STATE.fullmatch(fields[1]):
            symbols[fields[1]] = fields[0]
        elif fields:
            raise InputError.at(name_of(source), number, "expected a word and its number", line)
    return symbols


def chunks(lines: Iterable[tuple[int, str]]) -> Iterator[Lines]:
    """A lattice ends before a name, or at a blank line if every state so far has its lines.

    So blank lines between all lines change nothing, though a name may be a number.
    """
    chunk, after_blank, first, listed, awaited = Lines(), False, None, set[str](), set[str]()
    for number, line in lines:
        if not (fields := split_tokens(line)) or fields[0].startswith("#"):
            after_blank |= not fields
            continue
        is_name = len(fields) == 1 and not _STATE.fullmatch(fields[0])
        is_next = len(fields) > 2 and fields[0] == first
        is_named = len(fields) == 1 and chunk and len(split_tokens(chunk[0][1])) == 1
        if chunk and (is_name or (after_blank and not awaited and (is_next or is_named))):
            yield chunk
            chunk, first, listed, awaited = [], None, set(), set()
        if chunk or len(fields) > 1:
            first = first or fields[0]
            listed.add(fields[0])
            awaited.discard(fields[0])
            awaited.update(set(fields[1:2]) - listed if len(fields) > 2 else ())
        chunk.append((number, line))
        after_blank = False
    yield chunk


def read(chunk: Lines, source: str, symbols: Mapping[str, str] | None) -> Lattice:
    rows = [(number, line, split_tokens(line)) for number, line in chunk]
    name = rows.pop(0)[2][0] if len(rows[0][2]) == 1 else ""
    links = [fields for _, _, fields in rows if len(fields) > 2]
    place = 3 if _has_two_labels(links, is_kaldi=bool(name)) else 2
    if place == 2 and (problem := _ambiguity(links, symbols, is_kaldi=bool(name))):
        raise InputError.at(source, rows[0][0], problem, rows[0][1])
    are_numbers = bool(links) and all(
        _STATE.fullmatch("".join(x[place : place + 1])) for x in links
    )
    if are_numbers and symbols is None:
        problem = "the words are numbers; give their table with --symbols"
        raise InputError.at(source, rows[0][0], problem)
    arcs = []
    for number, line, fields in rows:
        try:
            arcs.append(_arc(fields, place, symbols if are_numbers else None))
        except InputError as error:
            raise InputError.at(source, number, str(error), line) from None
    if len(links) == len(arcs):
        raise InputError.at(source, chunk[0][0], "it has no final state, and so no path")
    return Lattice(arcs, arcs[0].start, "end", name)


def _arc(fields: list[str], place: int, symbols: Mapping[str, str] | None) -> Arc:
    size = 1 if len(fields) <= 2 else place + 1
    labels, costs = fields[:size], fields[size:]
    scores = _scores(costs[0]) if costs else (0.0, 0.0)
    if not (scores and size <= len(fields) <= size + 1 and all(map(_STATE.fullmatch, labels[:2]))):
        raise InputError("expected START END WORD [COST], or STATE [COST]; is this a lattice?")
    if size == 1:
        return Arc(int(labels[0]), "end", None, *scores)
    word = labels[-1]
    if symbols is not None:
        if word != "0" and word not in symbols:
            raise InputError(f"the symbol table has no word {word}")
        word = "<eps>" if word == "0" else symbols[word]
    return Arc(int(labels[0]), int(labels[1]), word, *scores)


def _has_two_labels(links: list[list[str]], is_kaldi: bool) -> bool:
    """Four fields may be a transducer's arc without a cost, or an acceptor's with one.

    Kaldi's costs always have a comma, so there a line of whole numbers has two labels.
    """
    fourths = [x for x in links if len(x) == 4]
    if any(len(x) > 4 for x in links) or not all(_scores(x[3]) for x in fourths):
        return True
    return len(fourths) == len(links) and (
        all(x[2] == x[3] for x in links) or (is_kaldi and all("".join(x).isdigit() for x in links))
    )


def _ambiguity(links: list[list[str]], symbols: Mapping[str, str] | None, is_kaldi: bool) -> str:
    """What stands in the way of reading the fourth fields as costs, if anything."""
    fourths = [x[3] for x in links if len(x) == 4]
    commas = [cost for cost in fourths if "," in cost]
    if commas and all(map(_DECIMAL_COMMA.fullmatch, commas)):
        is_mixed = len(commas) < len(fourths)
        if is_mixed or not is_kaldi:
            return (
                f"{commas[0]} could be one cost or Kaldi's two. Write a decimal point or, for "
                "Kaldi, a line with the lattice's name and a comma in every cost"
            )
    if links and len(fourths) == len(links) and all(map(str.isdigit, fourths)):
        are_symbols = symbols and all({*x[2:]} <= symbols.keys() for x in links)
        if are_symbols or any(_NUMERALS.get(x[2].lower()) == x[3] for x in links):
            return (
                "the fourth numbers could be costs or a transducer's words. Write costs with a "
                "decimal point, or print a transducer with fstprint --show_weight_one"
            )
    return ""


def _scores(cost: str) -> tuple[float, float] | None:
    """The acoustic and the language-model score. OpenFst's single cost counts as acoustic."""
    with suppress(ValueError):
        *graph, acoustic = map(float, cost.split(",")[:2])
        if all(own > -math.inf for own in (*graph, acoustic)):
            return 0 - acoustic, 0 - sum(graph, 0.0)
    return None
