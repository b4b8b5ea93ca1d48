"""Varying one setting over several splits of a treebank.

A *cell* is one value on one split. Each is saved as it finishes, under a name that depends on all
that went into it, so a run that is started again, or given more values, repeats nothing.
"""

import hashlib
import json
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from importlib.metadata import version
from pathlib import Path
from statistics import stdev
from typing import NamedTuple

from chartparser.parser import COARSE_ONLY
from dopkit.experiments.variations import Variant
from dopkit.runs.corpus import parse_all
from pcfg import Model, Parse
from treebanks import InputError, Score
from treebanks.evaluation.score import PUNCTUATION, score_pair
from treebanks.evaluation.significance import Comparison, compare
from treebanks.files import replacing
from treebanks.formats.sentences import Sentence
from treebanks.transforms.clean import clean_flat
from treebanks.tree import FlatTree


class Split(NamedTuple):
    training: list[FlatTree]
    test: dict[int, FlatTree]  # by a number that names the same sentence in every split


class Row(NamedTuple):
    """One value's result, with differences from the first value's."""

    value: str
    total: Score
    measures: dict[str, Comparison]
    f1_spread: float | None  # the standard deviation between splits


def random_splits(
    trees: Sequence[FlatTree], count: int, test_size: float, seed: int
) -> list[Split]:
    """`test_size` is a number of trees or, below 1, a share of them."""
    size = round(test_size * len(trees)) if test_size < 1 else int(test_size)
    if not 0 < size < len(trees):
        raise InputError(f"{len(trees)} trees cannot be split into {size} to test and the rest")
    return [_split(trees, _shuffled(len(trees), f"{seed} {n}")[:size]) for n in range(count)]


def folds(trees: Sequence[FlatTree], count: int, seed: int) -> list[Split]:
    if not 2 <= count <= len(trees):
        raise InputError(f"{len(trees)} trees cannot make {count} folds")
    order = _shuffled(len(trees), str(seed))
    return [_split(trees, order[n::count]) for n in range(count)]


def _shuffled(size: int, seed: str) -> list[int]:
    chance = random.Random(seed).random  # the one method that Python keeps stable
    return sorted(range(size), key=lambda _: chance())


def _split(trees: Sequence[FlatTree], chosen: list[int]) -> Split:
    test = {number: trees[number] for number in sorted(chosen)}
    return Split([tree for number, tree in enumerate(trees) if number not in test], test)


class Experiment:
    """variants: by the value that is varied; the first is the baseline.
    folder: where finished cells are kept.
    """

    def __init__(
        self,
        variants: Mapping[str, Variant],
        folder: Path,
        gold_tags: bool = False,
        punctuation: Sequence[str] = tuple(sorted(PUNCTUATION)),
        jobs: int = 1,
    ) -> None:
        self._variants, self._folder, self._jobs = variants, folder, jobs
        self._gold_tags, self._punctuation = gold_tags, punctuation

    def run(
        self, splits: Sequence[Split], report: Callable[[str], None] = lambda _: None, seed: int = 0
    ) -> list[Row]:
        by_value: dict[str, list[dict[int, Score]]] = {value: [] for value in self._variants}
        for number, split in enumerate(splits, start=1):
            for value, scores, is_new in self._cells(split):
                by_value[value].append(dict(zip(split.test, scores, strict=True)))
                done = "" if is_new else " (from an earlier run)"
                f1 = sum(scores, Score()).f1
                report(f"split {number} of {len(splits)}, {value}: F1 {f1:.2f}{done}")
        pooled = [_by_sentence(cells) for cells in by_value.values()]
        return [
            Row(value, sum(scores, Score()), measures, _spread(cells))
            for (value, cells), scores, measures in zip(
                by_value.items(), pooled, compare(pooled, seed), strict=True
            )
        ]

    def _cells(self, split: Split) -> Iterator[tuple[str, list[Score], bool]]:
        data = hashlib.sha256(json.dumps(split).encode()).hexdigest()
        model: Model | None = None
        trained_as = None
        for value, variant in self._variants.items():
            path = self._folder / f"{self._fingerprint(data, variant)}.json"
            if (scores := _saved(path, len(split.test))) is not None:
                yield value, scores, False
                continue
            if model is None or trained_as != (variant.model, variant.settings):
                model, trained_as = variant.train(split.training), (variant.model, variant.settings)
            golds = [clean_flat(g, variant.settings.keep_functions) for g in split.test.values()]
            sentences = [Sentence(g.words(), g.tags() if self._gold_tags else None) for g in golds]
            parses = list(parse_all(model, sentences, variant.options, self._jobs))
            scores = [self._score(g, p) for g, p in zip(golds, parses, strict=True)]
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(json.dumps([astuple(score) for score in scores]).encode())
            yield value, scores, True

    def _score(self, gold: FlatTree, parse: Parse) -> Score:
        """The coarse grammar's parse is scored, but the model under test has failed."""
        score = score_pair(gold, parse.flat, self._punctuation)
        return replace(score, failed=1) if parse.reason == COARSE_ONLY else score

    def _fingerprint(self, data: str, variant: Variant) -> str:
        rules = variant.settings.head_rules
        heads = Path(rules).read_bytes() if rules else b""
        parts = version("dopkit"), data, variant, heads, self._gold_tags, self._punctuation
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _saved(path: Path, size: int) -> list[Score] | None:
    try:
        scores = [Score(*map(int, row)) for row in json.loads(path.read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return None
    return scores if len(scores) == size else None


def _by_sentence(cells: list[dict[int, Score]]) -> list[Score]:
    """A sentence that several splits test is one piece of evidence, and is resampled as one."""
    totals: dict[int, Score] = {}
    for cell in cells:
        for number, score in cell.items():
            totals[number] = totals.get(number, Score()) + score
    return list(totals.values())


def _spread(cells: list[dict[int, Score]]) -> float | None:
    return stdev(sum(cell.values(), Score()).f1 for cell in cells) if len(cells) > 1 else None
