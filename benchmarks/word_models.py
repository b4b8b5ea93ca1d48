"""Perplexity of each word model, speed beside NLTK in one run, and memory on ten million words.

python benchmarks/word_models.py TRAIN TEST [--grammars]
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any, get_args

import numpy as np
from inner import best_seconds
from measure import DOPKIT, Job, machine, print_table, run

import dop
import ngrams
import pcfg
import treebanks
from ngrams import trie
from ngrams.corpus import UNKNOWN, Corpus, grams_of
from ngrams.training import Smoothing

Text = list[list[str]]

MANY_WORDS = 10_000_000
# The paper's settings are the first of each.
GRID = {"neighbours": (60, 300), "beta": (4, 2), "gamma": (0.15, 0.5)}


def perplexity_row(name: str, model: ngrams.WordModel | pcfg.Model, test: Text) -> list[str]:
    total = ngrams.perplexity(model, test, jobs=2)
    means = total.all_words, total.unseen_as_unk, total.seen_words, total.seen_sentences
    name += f", without {total.left_out} that it could not score" * bool(total.left_out)
    bound = "" if total.exact else "≤ "
    return [name, *(f"{bound}{mean.perplexity:.1f}" if mean.perplexity else "" for mean in means)]


def perplexity_rows(train: Text, test: Text) -> Iterator[list[str]]:
    for order, smoothing in product((2, 3), get_args(Smoothing)):
        if order == 2 or smoothing != "similarity":
            model = ngrams.train(train, order, smoothing)
            yield perplexity_row(f"{order}-grams, `{smoothing}`", model, test)


def grammar_rows(path: Path, train: Text, test: Text) -> Iterator[list[str]]:
    grammar = pcfg.train(trees := list(treebanks.read_flat(path)))
    yield perplexity_row("PCFG", grammar, test)
    yield perplexity_row("DOP", dop.train(trees), test)
    for order, text in product((2, 3), (None, train)):
        name = f"{order}-grams of the PCFG" + ", mixed with the text" * bool(text)
        yield perplexity_row(name, ngrams.from_grammar(grammar, order, text=text), test)


def unseen_bigram_perplexities(train: Text, test: Text, settings: list[Any]) -> list[float]:
    """Katz's, and then similarity's with each setting, on new pairs of known words."""
    katz = ngrams.train(train, 2, "katz")
    grams = grams_of(katz.numbered(Corpus.of(test)), 2)
    grams = grams[(trie.find(katz.backoff_tables().keys, grams) < 0) & (grams != UNKNOWN).all(1)]
    models = [katz, *(ngrams.train(train, 2, "similarity", **own) for own in settings)]
    return [float(np.exp(-model.log_probs(grams).mean())) for model in models]


def similarity_rows(train: Text, test: Text) -> list[list[str]]:
    grid = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    cut = len(train) * 15 // 16
    tuned = grid[np.argmin(unseen_bigram_perplexities(train[:cut], train[cut:], grid)[1:])]
    found = unseen_bigram_perplexities(train, test, [{}, tuned])
    chosen = " ".join(f"--{name} {value}" for name, value in tuned.items())
    names = "`katz`", "`similarity`", f"`similarity {chosen}`, chosen on held-out text"
    return [
        [name, f"{x:,.0f}", f"{1 - x / found[0]:.1%}"] for name, x in zip(names, found, strict=True)
    ]


def speed_rows(train: Text, test: Text) -> Iterator[list[str]]:
    """NLTK's Kneser-Ney would take hours, so it gets its cheapest smoothing."""
    from nltk import BigramAssocMeasures, BigramCollocationFinder, lm, trigrams
    from nltk.lm.preprocessing import pad_both_ends, padded_everygram_pipeline

    def nltk_trigrams() -> object:
        model = lm.Laplace(3)
        model.fit(*padded_everygram_pipeline(3, train))
        return model.perplexity(g for words in test for g in trigrams(pad_both_ends(words, 3)))

    def nltk_pairs() -> object:
        finder = BigramCollocationFinder.from_documents(train)
        return finder.nbest(BigramAssocMeasures.likelihood_ratio, 1000)

    for name, ours, theirs in [
        (
            "Training and scoring trigrams",
            lambda: ngrams.perplexity(ngrams.train(train), test),
            nltk_trigrams,
        ),
        ("The best 1,000 bigrams", lambda: [*islice(ngrams.collocations(train), 1000)], nltk_pairs),
    ]:
        own, other = best_seconds(ours), best_seconds(theirs)
        yield [name, f"{own:.2f} s", f"{other:.1f} s", f"{other / own:.0f}"]


def memory_rows(work: Path) -> Iterator[list[str]]:
    """Words drawn independently by Zipf's law repeat less than real text, which costs more."""
    weights = 1 / np.arange(1, 200_001)
    drawn = np.random.default_rng(0).choice(len(weights), MANY_WORDS, p=weights / weights.sum())
    np.savetxt(text := work / "text", drawn.reshape(-1, 25), "w%d")
    for name in (
        "ngram train",
        "ngram train --smoothing interpolation",
        "collocations",
        "collocations --window 5",
    ):
        usage = run(Job([*DOPKIT, *name.split(), text, "-o", work / name.split()[0]]))
        yield [f"`{name}`", f"{usage.seconds:.0f} s", f"{usage.megabytes:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="trees")
    parser.add_argument("test", type=Path, help="trees")
    parser.add_argument("--grammars", action="store_true", help="score with them too, in minutes")
    args = parser.parse_args()
    train, test = ([t.words() for t in treebanks.read_flat(x)] for x in (args.train, args.test))
    print(f"{sum(map(len, train)):,} and {sum(map(len, test)):,} words; {machine()}\n")
    print_table(["Task", "dopkit", "NLTK", "Times as fast"], [*speed_rows(train, test)])
    with tempfile.TemporaryDirectory() as folder:
        print_table([f"On {MANY_WORDS:,} words", "Time", "Memory"], [*memory_rows(Path(folder))])
    print_table(["Model", "Perplexity of unseen bigrams", "Gain"], similarity_rows(train, test))
    rows = [*perplexity_rows(train, test)]
    rows += grammar_rows(args.train, train, test) if args.grammars else []
    head = [
        "Model",
        "All words",
        "Unseen as `<unk>`",
        "Without unseen words",
        "Sentences with none",
    ]
    print_table(head, rows)


if __name__ == "__main__":
    main()
