"""Training the span network: cross-entropy on every span's label, and on every word's tag."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from chartparser.arrays import Ints, Reals
from chartparser.network.layers import Backward, Weight, affine, softmax
from chartparser.network.spans import UNKNOWN, Network, SpanNetwork
from chartparser.symbols import SymbolTable
from chartparser.treebank_model import Report
from treebanks.tree import WRAPPERS, FlatTree

WIDTH = 96  # of a word's vector
SIZE = 128  # of an LSTM and of the hidden layer
MAX_ROWS = 1 << 16
MAX_WORDS = 100  # the spans of a longer sentence would cost too much
MIN_LABEL_COUNT = 5
WORDS_TO_READ = 2_700_000  # over all epochs
EPOCH_RANGE = 3, 20
BATCH_WORDS = 500
RATE = 3e-3
DROPOUT = 0.25
WORD_DROPOUT_COUNT = 2  # a word seen this often is treated as unknown half of the time


class Case(NamedTuple):
    rows: Ints
    word_dropout: Reals  # [time] the chance that the word is treated as unknown
    phrases: Ints  # rows (start, end, label)
    tags: Ints


def train_network(
    trees: Sequence[FlatTree], symbols: SymbolTable, words: list[str], seed: int, report: Report
) -> Network | None:
    if not (trees := [tree for tree in trees if len(tree.leaves) <= MAX_WORDS]):
        return None
    random, numbers = np.random.default_rng(seed % 2**64), symbols.phrases
    counts = Counter(chain for tree in trees for chain in _chains(tree).values())
    chains = [chain for chain in numbers if counts[chain] >= MIN_LABEL_COUNT]
    shapes = Network.shapes(min(2 << len(words).bit_length(), MAX_ROWS), WIDTH, SIZE, len(chains))
    phrases = np.array([numbers[chain] for chain in chains], int)
    network = SpanNetwork(Network(phrases, **_first(shapes, random)), words, symbols)
    cases = _cases(trees, network, chains)
    trainer = Trainer(network, max(case.tags.max() for case in cases) + 1, random)
    word_count = sum(len(case.tags) for case in cases)
    epochs = int(np.clip(round(WORDS_TO_READ / word_count), *EPOCH_RANGE))
    with threadpool_limits(1, "blas"):  # more threads would gain little, and could change sums
        for epoch in range(epochs):
            batches, loss = _batches(cases, random), 0.0
            for number, batch in enumerate(batches, start=epoch * len(batches) + 1):
                loss += trainer.find_gradients(batch)
                left = 1 - number / (epochs * len(batches))
                trainer.step(RATE * min(number / 100, 1, 1.4 * left + 0.01))
            report(
                f"span network, epoch {epoch + 1} of {epochs}: loss {loss / word_count:.3f} a word"
            )
    arrays = {name: weight.values.astype(np.float16) for name, weight in network.weights.items()}
    return Network(phrases, **arrays)


def _chains(tree: FlatTree) -> dict[tuple[int, int], tuple[str, ...]]:
    chains = defaultdict[tuple[int, int], tuple[str, ...]](tuple)
    for label, start, end in tree.brackets()[tree.labels[0] in WRAPPERS :]:
        chains[start, end] += (label,)
    return chains


def _first(shapes: dict[str, tuple[int, ...]], random: np.random.Generator) -> dict[str, Reals]:
    scales = {"vectors": 0.15, "labels": 0.02} | dict.fromkeys(("lower_lstm", "upper_lstm"), 0.045)
    arrays: dict[str, Reals] = {
        name: random.normal(0, scales.get(name, shape[0] ** -0.5), shape)
        for name, shape in shapes.items()
    }
    arrays["labels"][-1, 0] = 4  # most spans have no label
    return arrays


def _cases(
    trees: Sequence[FlatTree], network: SpanNetwork, chains: list[tuple[str, ...]]
) -> list[Case]:
    labels = {chain: number for number, chain in enumerate(chains, start=1)}
    counts = Counter(word.lower() for tree in trees for word in tree.words())
    tags: dict[str | None, int] = {}
    cases = []
    for tree in trees:
        word_dropout = [
            0.05 + WORD_DROPOUT_COUNT / (WORD_DROPOUT_COUNT + counts[word.lower()])
            for word in tree.words()
        ]
        phrases = [(*span, labels.get(chain, 0)) for span, chain in _chains(tree).items()]
        cases.append(
            Case(
                network.rows_of(tree.words()).astype(np.int32),
                np.array([0, *word_dropout, 0]),
                np.array(phrases, np.int32).reshape(-1, 3),
                np.array([tags.setdefault(tag, len(tags)) for tag in tree.tags()]),
            )
        )
    return cases


def _batches(cases: list[Case], random: np.random.Generator) -> list[list[Case]]:
    """Of equally long sentences, so that none needs padding."""
    by_length = defaultdict(list)
    for number in random.permutation(len(cases)):
        by_length[len(cases[number].tags)].append(cases[number])
    batches = [batch for length, own in by_length.items() for batch in _dealt(own, length)]
    return [batches[number] for number in random.permutation(len(batches))]


def _dealt(cases: list[Case], length: int) -> Iterator[list[Case]]:
    count = min(-(-len(cases) * length // BATCH_WORDS), len(cases))
    return (cases[first::count] for first in range(count))


class Trainer:
    """Tags are learnt only to shape the states, so their layer is not kept."""

    def __init__(self, network: SpanNetwork, tag_count: int, random: np.random.Generator) -> None:
        self._network, self._random = network, random
        inputs = 2 * network.weights["upper_lstm"].values.shape[1] + 1
        self._tags = Weight(random.normal(0, inputs**-0.5, (inputs, tag_count)).astype(np.float32))

    def find_gradients(self, batch: list[Case]) -> float:
        """Leave the gradients in the weights, and return the loss."""
        rows = np.stack([case.rows for case in batch], axis=1)
        word_dropout = np.stack([case.word_dropout for case in batch], axis=1)
        rows[self._random.random(word_dropout.shape) < word_dropout, 0] = UNKNOWN
        gold = np.zeros((len(rows) - 1, len(rows) - 1, len(batch)), int)
        for number, case in enumerate(batch):
            gold[case.phrases[:, 0], case.phrases[:, 1], number] = case.phrases[:, 2]
        starts, ends = np.triu_indices(len(gold), 1)

        states, backwards = self._network.read(rows, self._dropout)
        probs, from_labels = self._network.label(states, starts, ends)
        scores, from_tags = affine(self._tags, states[1:-1])
        loss = _to_slopes(probs, gold[starts, ends])
        loss += _to_slopes(softmax(scores), np.stack([case.tags for case in batch], axis=1))
        gradients = from_labels(probs)
        gradients[1:-1] += from_tags(scores)
        for backward in reversed(backwards):
            gradients = backward(gradients)
        return loss

    def step(self, rate: float) -> None:
        for weight in (*self._network.weights.values(), self._tags):
            weight.step(rate)

    def _dropout(self, values: Reals) -> tuple[Reals, Backward]:
        kept = (self._random.random(values.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        return values * kept, lambda gradients: gradients * kept


def _to_slopes(probs: Reals, gold: Ints) -> float:
    """Turn probabilities into the cross-entropy's gradient for their scores, and return it."""
    table, cells = probs.reshape(gold.size, -1), (np.arange(gold.size), gold.ravel())
    loss = -np.log(table[cells]).sum(dtype=float)
    table[cells] -= 1
    return float(loss)
