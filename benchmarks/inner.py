"""Timings within one process: the dense chart, the core's peak, and reading trees."""

import time
import timeit
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import dopkit
import treebanks
from cython_ext import simd
from treebanks.tokens import normalise
from treebanks.tree import FlatTree


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, "gc.enable()", time.process_time, repeat=repeats, number=1))


def peak_rate(size: int = 1536) -> float:
    """Multiply-adds a second in a large single-precision matrix product, on one thread."""
    matrix = np.ones((size, size), np.float32)
    with threadpool_limits(1):
        return size**3 / best_seconds(lambda: matrix @ matrix, 10)


def chart_rates(path: Path, trees: list[FlatTree]) -> dict[str, tuple[float, float]]:
    """For each instruction set: the pruning pass's seconds, and its useful multiply-adds."""
    model, budget = dopkit.load(path), dopkit.Options().budget
    pruner = model.parser.pruner
    assert pruner
    lookups = (model.lexicon.look_up([*map(normalise, tree.words())]) for tree in trees)
    sentences = [x.words_with(pruner.likely_tags(x.words(), pruner.beam, 1)) for x in lookups]
    rates = {}
    for variant in simd.available():
        loops = import_module(f"cython_ext.simd_{variant}")
        runs = [loops.inside_work(pruner.grammar, words, budget) for words in sentences]
        rates[variant] = sum(run[0] for run in runs), sum(run[1] for run in runs)
    return rates


def reading_seconds(path: Path) -> tuple[float, float]:
    """Ours, and that of NLTK's corpus reader, which does not clean."""
    import nltk

    folder, files = (path, ".*") if path.is_dir() else (path.parent, [path.name])
    nltk.data.path.append(str(folder.resolve()))  # NLTK reads only under its data paths
    reader = nltk.corpus.BracketParseCorpusReader(str(folder.resolve()), files)
    ours = best_seconds(lambda: [*treebanks.read_flat(path)])
    return ours, best_seconds(lambda: [*iter(reader.parsed_sents())])
