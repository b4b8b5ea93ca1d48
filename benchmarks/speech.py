"""Word errors when a grammar chooses among a real recogniser's hypotheses.

    python benchmarks/speech.py TREEBANK WORK

flite speaks held-out sentences, and PocketSphinx writes their lattices into the folder WORK.
Both must be installed. docs/lattices.md has the method.
"""

import argparse
import math
import subprocess
import time
import wave
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from measure import machine, print_table
from nltk import edit_distance
from pocketsphinx import Decoder

import dop
import ngrams
import pcfg
import treebanks
from chartparser.arrays import Ints
from chartparser.lattices.vocabulary import Vocabulary
from chartparser.lexicon.spelling import Spelling
from dopkit.lattices import Arc, Lattice, LatticeParser, Scales, read_lattices
from ngrams.corpus import UNKNOWN
from treebanks.tree import FlatTree

TESTED, TUNED_ON, MAX_WORDS = 200, 60, 15
VOICES = "slt", "rms", "awb"
GRID = list(product((0.07, 0.1, 0.14), (-3.0, -1.5, 0.0, 1.5)))  # acoustic scale, word penalty
_CLITICS = "n't", "'s", "'re", "'m", "'ve", "'ll", "'d"
_BEAM = 30  # for the trigram's search, in natural logs


class Utterance(NamedTuple):
    said: list[str]
    first_choice: list[str]
    lattice: Lattice
    seconds: float


Chooser = Callable[[Lattice, float, float], Sequence[str]]


def as_said(tree: FlatTree) -> list[str]:
    words = list[str]()
    for token in (word.replace("’", "'") for word in tree.words()):
        words.append(words.pop() + token if words and token in _CLITICS else token)
    return words


def recognised(decoder: Decoder, said: list[str], voice: str, stem: Path) -> Utterance:
    audio, slf, text = (stem.with_suffix(suffix) for suffix in (".wav", ".slf", ".txt"))
    if not text.exists():
        subprocess.run(["flite", "-voice", voice, "-t", " ".join(said), "-o", audio], check=True)
    with wave.open(str(audio)) as file:
        sound, seconds = file.readframes(file.getnframes()), file.getnframes() / file.getframerate()
    if not text.exists():
        decoder.start_utt()
        decoder.process_raw(sound, full_utt=True)
        decoder.end_utt()
        best = decoder.hyp().hypstr
        decoder.get_lattice().write_htk(str(slf))
        text.write_text(best)
    return Utterance(said, text.read_text().split(), next(read_lattices(slf)), seconds)


def oracle_errors(utterance: Utterance) -> int:
    """The edit distance to the nearest path."""
    said, places = np.array(utterance.said), np.arange(len(utterance.said) + 1)
    rows: dict[object, Ints] = {0: places}
    for arc in (arcs := utterance.lattice.numbered()):
        row = before = rows[arc.start]
        if arc.spoken:
            row = np.minimum(before + 1, np.r_[before[0] + 1, before[:-1] + (said != arc.spoken)])
            row = np.minimum.accumulate(row - places) + places
        rows[arc.end] = np.minimum(rows.get(arc.end, row), row)
    return int(rows[arcs[-1].end][-1])


def by_trigrams(trees: list[FlatTree], tokens_of: Callable[[str], list[str]]) -> Chooser:
    """A beam search over the lattice. An unknown word pays for its spelling, as under a grammar."""
    model = ngrams.train(tree.words() for tree in trees)
    spelling = Spelling.learn(model.words[3:])

    @cache
    def step(history: tuple[str, ...], token: str) -> tuple[float, tuple[str, ...]]:
        is_new = model.ids_of([token])[0] == UNKNOWN
        if is_new and token != "<unk>":
            log_prob, after = step(history, "<unk>")
            return log_prob + spelling.log_prob(token), after
        return math.log(model.prob(token, history)), (history[-1], token)

    def choose(lattice: Lattice, scale: float, penalty: float) -> Sequence[str]:
        ways = defaultdict[object, dict[tuple[str, ...], tuple[float, tuple[str, ...]]]](dict)
        ways[0][("<s>",)], arcs = (0.0, ()), lattice.numbered()
        for arc in [*arcs, Arc(arcs[-1].end, "end", None)]:
            word = arc.spoken
            tokens = ["</s>"] if arc.end == "end" else tokens_of(word or "")
            floor = max(ways[arc.start].values())[0] - _BEAM
            for history, (score, words) in [x for x in ways[arc.start].items() if x[1][0] > floor]:
                score += scale * arc.acoustic + penalty * bool(word)
                for token in tokens:
                    log_prob, history = step(history, token)
                    score += log_prob
                way = score, (*words, word) if word else words
                ways[arc.end][history] = max(ways[arc.end].get(history, way), way)
        return max(ways["end"].values())[1]

    return choose


def by_grammar(model: pcfg.Model, lattice: Lattice, scale: float, penalty: float) -> Sequence[str]:
    return LatticeParser(model, scales=Scales(scale, penalty)).parse(lattice).words


def figures(errors: list[int], utterances: list[Utterance]) -> list[str]:
    rate = sum(errors) / sum(len(each.said) for each in utterances)
    return [f"{rate:.1%}", f"{errors.count(0) / len(errors):.1%}"]


def row(name: str, choose: Chooser, tuning: list[Utterance], tests: list[Utterance]) -> list[str]:
    def errors(utterances: list[Utterance], *scales: float) -> Iterator[tuple[int, float]]:
        for each in utterances:
            started, words = time.process_time(), choose(each.lattice, *scales)
            yield edit_distance(words, each.said), (time.process_time() - started) / each.seconds

    scales = min(GRID, key=lambda own: sum(count for count, _ in errors(tuning, *own)))
    counts, times = map(list, zip(*errors(tests, *scales), strict=True))
    speed = f"{median(times):.3f}, {max(times):.2f}"
    return [name, *figures(counts, tests), "{:g}, {:g}".format(*scales), speed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("work", type=Path, help="audio and lattices are kept here, and used again")
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    decoder, trees = (
        Decoder(loglevel="ERROR"),
        [*map(treebanks.spoken, treebanks.read_flat(args.treebank))],
    )
    fit = [
        words
        for words in dict.fromkeys(tuple(as_said(tree)) for tree in trees)
        if 2 <= len(words) <= MAX_WORDS and all(map(decoder.lookup_word, words))
    ]
    held_out = [fit[n] for n in np.random.default_rng(0).permutation(len(fit))[: TESTED + TUNED_ON]]
    training = [tree for tree in trees if tuple(as_said(tree)) not in held_out]
    utterances = [
        recognised(decoder, list(said), VOICES[n % len(VOICES)], args.work / f"{n:03}")
        for n, said in enumerate(held_out)
    ]
    tests, tuning = utterances[:TESTED], utterances[TESTED:]
    rules, fragments = pcfg.train(training), dop.train(training)
    first = [edit_distance(each.first_choice, each.said) for each in tests]
    rows = [
        ["The recogniser's first choice", *figures(first, tests), "", ""],
        ["The lattice's oracle", *figures([*map(oracle_errors, tests)], tests), "", ""],
        row("Trigrams", by_trigrams(training, cache(Vocabulary(rules).tokens)), tuning, tests),
        row("PCFG", partial(by_grammar, rules), tuning, tests),
        row("DOP", partial(by_grammar, fragments), tuning, tests),
    ]
    size = median(len(each.lattice.arcs) for each in tests)
    words = sum(len(each.said) for each in tests)
    print(f"{len(training)} training trees; {len(tuning)} sentences to tune on; {machine()}")
    print(f"{len(tests)} to test, of {words} words and a median of {size} links\n")
    head = ["Words chosen by", "Word errors", "Exact sentences", "Scale, penalty"]
    print_table([*head, "Time over the audio's: median, worst"], rows)


if __name__ == "__main__":
    main()
