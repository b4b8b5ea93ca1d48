"""Reads and writes back-off models in the ARPA text format, which KenLM and SRILM use too.

Its logarithms are in base 10, and −99 stands for the logarithm of zero.
"""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals
from ngrams import trie
from ngrams.corpus import END, MARKS, START, UNKNOWN
from ngrams.tables import MAX_ORDER, Level, Tables
from treebanks import InputError
from treebanks.files import Source, replacing
from treebanks.tokens import split_tokens

LOG_ZERO = -99
_LN_10 = math.log(10)
_BATCH = 1 << 16
_SIZE = re.compile(r"ngram (\d{1,9}) ?= ?(\d{1,18})")


def write(tables: Tables, path: Source) -> None:
    with replacing(path) as file:
        file.writelines(piece.encode() for piece in pieces(tables))


def pieces(tables: Tables) -> Iterator[str]:
    """The text of the file, in chunks."""
    words, levels = np.array(tables.words, object), tables.levels
    yield "\\data\\\n"
    yield from (f"ngram {n}={len(level.keys)}\n" for n, level in enumerate(levels, start=1))
    for n, level in enumerate(levels, start=1):
        yield f"\n\\{n}-grams:\n"
        line = "%.8g\t" + " ".join(["%s"] * n) + "\t%.8g" * (n < len(levels)) + "\n"
        for start in range(0, len(level.keys), _BATCH):
            places = np.arange(start, min(start + _BATCH, len(level.keys)))
            columns = [_base_ten(level.log_probs[places].clip(max=0))]
            columns += words[trie.spelled_out(tables.keys[:n], places)].T.tolist()
            columns += [_base_ten(above.log_backoffs[places]) for above in levels[n : n + 1]]
            yield "".join([line % row for row in zip(*columns, strict=True)])
    yield "\n\\end\\\n"


def _base_ten(logs: Reals) -> list[float]:
    return list(np.maximum(logs / _LN_10, LOG_ZERO).tolist())


class _Section(NamedTuple):
    grams: Ints
    log_probs: Reals
    log_backoffs: Reals


class _Reader:
    def __init__(self, lines: Iterable[tuple[int, str]], name: str) -> None:
        self._lines = ((n, fields) for n, line in lines if (fields := split_tokens(line)))
        self._name, self._number, self._fields = name, 0, list[str]()
        self.numbers = {word: number for number, word in enumerate(MARKS)}

    def _error(self, problem: str) -> InputError:
        return InputError.at(self._name, self._number, problem, " ".join(self._fields))

    def _advance(self) -> str:
        self._number, self._fields = next(self._lines, (self._number, []))
        return " ".join(self._fields)

    def _expect(self, heading: str) -> None:
        if not self._fields:
            raise self._error(f"the file ends before {heading}; it may have been cut short")
        if self._fields != [heading]:
            raise self._error(f"expected {heading}")

    def sections(self) -> list[_Section]:
        while self._advance() not in ("\\data\\", ""):
            if self._fields in (["iARPA"], ["qARPA"]):
                raise self._error(
                    f"IRSTLM's {self._fields[0]} has other numbers than ARPA; "
                    "convert it with compile-lm --text=yes"
                )
        self._expect("\\data\\")
        sizes = list[int]()
        while (match := _SIZE.fullmatch(self._advance())) and int(match[1]) == len(sizes) + 1:
            sizes.append(int(match[2]))
        if not 1 <= len(sizes) <= MAX_ORDER:
            raise self._error(f"expected 'ngram 1=COUNT' and so on, up to at most {MAX_ORDER}")
        sections = [self._section(n, size) for n, size in enumerate(sizes, start=1)]
        self._expect("\\end\\")
        return sections

    def _section(self, length: int, size: int) -> _Section:
        self._expect(f"\\{length}-grams:")
        ids, logs, numbers = array("i"), array("d"), self.numbers
        for self._number, self._fields in self._lines:  # noqa: B020
            if (fields := self._fields)[0].startswith("\\"):
                break
            try:
                if not length < len(fields) <= length + 2:
                    raise ValueError
                prob, backoff = float(fields[0]), float((*fields, "0")[length + 1])
                if not (prob <= 1e-4 and backoff < 1e3):
                    raise ValueError
                if length == 1:
                    numbers.setdefault(fields[1], len(numbers))
                ids.fromlist([numbers[word] for word in fields[1 : length + 1]])
            except ValueError:
                problem = f"expected a log probability, {length} of the words and perhaps a weight"
                raise self._error(problem) from None
            except KeyError as error:
                raise self._error(f"the word {error} is not among the 1-grams") from None
            logs.fromlist([min(prob, 0), backoff])
        else:
            self._fields = []
            self._expect("\\end\\")
        if len(logs) != 2 * size:
            raise self._error(f"there are {len(logs) // 2:,} {length}-grams, not {size:,} as said")
        table = np.frombuffer(logs).reshape(-1, 2)
        natural = np.where(table <= LOG_ZERO, -np.inf, table * _LN_10)
        return _Section(np.frombuffer(ids, np.intc).reshape(-1, length), *natural.T)


def read(lines: Iterable[tuple[int, str]], name: str) -> Tables:
    """Read numbered lines. `name` is that of the file, for messages."""
    reader = _Reader(lines, name)
    sections, words = reader.sections(), list(reader.numbers)
    if (other := reader.numbers.get("<UNK>")) and UNKNOWN not in sections[0].grams:
        del words[other]
        for grams, _, _ in sections:
            grams[:] = np.where(grams == other, UNKNOWN, grams - (grams > other))
    if END not in sections[0].grams:
        raise InputError(f"{name} has no </s>, so it gives a sentence no probability")
    tables = _tables(words, sections, name)
    tables.levels[0].log_probs[START] = -np.inf  # some toolkits write 0
    return tables


def _tables(words: list[str], sections: list[_Section], name: str) -> Tables:
    """Build the tables from the sections of a file.

    A pruned file may list *a b c* without its history *a b*. The history is then added, with the
    probability that backing off would give it.
    """
    tables, backoffs = Tables(words, []), np.zeros(0)
    places = [section.grams[:, 0].astype(np.int64) for section in sections]
    for n, section in enumerate(sections):
        keys = np.arange(len(words))
        if n:
            longer = zip(places[n:], sections[n:], strict=True)
            wanted = [trie.keys_of(own, each.grams[:, n], len(words)) for own, each in longer]
            keys, found, _ = trie.distinct(np.concatenate(wanted))
            places[n:] = np.split(found, np.cumsum([len(own) for own in wanted])[:-1])
        listed = np.bincount(places[n], minlength=len(keys))
        if len(twice := np.flatnonzero(listed > 1)):
            gram = trie.spelled_out([*tables.keys, keys], twice[:1])[0]
            raise InputError(f"{name} lists {' '.join(words[word] for word in gram)!r} twice")
        log_probs = np.full(len(keys), -np.inf)
        log_probs[places[n]] = section.log_probs
        if n and len(added := np.flatnonzero(listed == 0)):
            shorter = trie.spelled_out([*tables.keys, keys], added)[:, 1:]
            log_probs[added] = backoffs[keys[added] // len(words)] + tables.log_probs(shorter)
        tables.levels.append(Level(keys, log_probs.clip(max=0), backoffs))
        backoffs = np.zeros(len(keys))
        backoffs[places[n]] = section.log_backoffs
    return tables
