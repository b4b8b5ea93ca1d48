"""How often pruning changes the answer: the default search against `--exact`.

python benchmarks/search_errors.py TRAIN TEST
"""

import argparse
import math
from pathlib import Path
from statistics import fmean, median
from typing import Any

from measure import print_table

import dop
import pcfg
import treebanks
from chartparser.options import Decoder
from pcfg import Model
from treebanks.tree import FlatTree

TOLERANCE = 1e-4  # in log probability


def compare(name: str, model: Model, decoder: Decoder, golds: list[FlatTree]) -> list[str]:
    """Sentences whose exact search is over the budget are left out, and counted."""
    pairs = [
        [
            model.parse(gold.words(), decode=decoder, exact=exact, memory_mb=8192)
            for exact in (False, True)
        ]
        for gold in golds
    ]
    kept = [
        (gold, pair[0], pair[1])
        for gold, pair in zip(golds, pairs, strict=True)
        if pair[1].status == "ok"
    ]
    errors = sum(
        pruned.flat != exact.flat
        if exact.log_prob is None or pruned.log_prob is None
        else abs(pruned.log_prob - exact.log_prob) > TOLERANCE
        for _, pruned, exact in kept
    )
    trees, *columns = zip(*((gold, a.flat, b.flat) for gold, a, b in kept), strict=True)
    f1s = [treebanks.evaluate(trees, column).f1 for column in columns]
    sentences = f"{len(kept)} of {len(golds)}, up to {max(len(g.leaves) for g in golds)} words"
    return [
        name,
        f"`{decoder}`",
        sentences,
        f"{errors / len(kept):.1%}",
        *(f"{f1:.2f}" for f1 in f1s),
    ]


def gap(name: str, model: Model, golds: list[FlatTree], **reference: Any) -> list[str]:
    """How far the default `sentence_log_prob` lies below that of a wider search."""
    gaps = []
    for gold in golds:
        own = model.parse(gold.words()).sentence_log_prob
        wide = model.parse(gold.words(), memory_mb=8192, **reference).sentence_log_prob
        gaps += [max(wide - own, 0)] if own is not None and wide is not None else []
    against = "`--exact`" if reference.get("exact") else f"`--pruning {reference['pruning']}`"
    sentences = f"{len(gaps)} of {len(golds)}, up to {max(len(g.leaves) for g in golds)} words"
    figures = median(gaps), fmean(gaps), max(gaps)
    tenfold = sum(own > math.log(10) for own in gaps)
    return [name, against, sentences, *(f"{figure:.2f}" for figure in figures), str(tenfold)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--dop-words", type=int, default=10, help="the longest sentence for DOP")
    args = parser.parse_args()
    training, golds = (list(treebanks.read_flat(path)) for path in (args.train, args.test))
    short = [gold for gold in golds if len(gold.leaves) <= args.dop_words]
    rules, fragments = pcfg.train(training), dop.train(training)
    rows = [
        compare("PCFG", rules, "viterbi", golds),
        compare("PCFG", rules, "brackets", golds),
        compare("DOP", fragments, "viterbi", short),
        compare("DOP", fragments, "shortest", short),
        compare("DOP", fragments, "brackets", short),
    ]
    print_table(["Model", "Decoder", "Sentences", "Search errors", "F1 pruned", "F1 exact"], rows)
    rows = [
        gap("PCFG", rules, golds, exact=True),
        gap("DOP", fragments, short, exact=True),
        gap("DOP", fragments, golds, pruning=0.001),
    ]
    print_table(["Model", "Against", "Sentences", "Median", "Mean", "Worst", "Tenfold"], rows)


if __name__ == "__main__":
    main()
