"""The n-gram model that a PCFG implies (Stolcke & Segal 1994), perhaps mixed with a text.

It stores the grammar, and computes each probability exactly when it is asked for.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from chartparser.arrays import Ints, Reals, check_indices
from chartparser.storage import component
from chartparser.storage.migrations import respelling
from chartparser.treebank_model import PcfgParameters
from ngrams import trie
from ngrams.corpus import END, MARKS, START, UNKNOWN, UNKNOWN_MARKS, Corpus, Sentences
from ngrams.grammar.expected import ExpectedNgrams
from ngrams.grammar.pruning import DEFAULT_MAX_NGRAMS, Pruned, pruned
from ngrams.model import WordModel
from ngrams.tables import Tables
from pcfg import PCFG, Model, TextGrammar
from pcfg.consistency import consistency
from pcfg.rules import NEEDS_WEIGHTS, context_free
from treebanks import InputError, InputWarning
from treebanks.text import Tokeniser
from treebanks.tokens import check_token, normalise

_BATCH = 128
_MAX_WEIGHT = 1e15


@component("text counts")
@dataclass(frozen=True)
class TextCounts:
    keys: Annotated[Ints, "keys"]  # as in trie.py
    counts: Annotated[Ints, "counts"]


@component("grammar n-grams", 2, {1: respelling("words")})
@dataclass(frozen=True)
class GrammarNgramParameters:
    """The contents of a grammar n-gram model's file."""

    pcfg: Annotated[PcfgParameters | None, "pcfg"]
    text_grammar: Annotated[str, "text_grammar"]  # if there is no `pcfg`
    words: Annotated[list[str], "words"]
    levels: Annotated[list[TextCounts], "levels"]  # of the text that is mixed in
    sentences: Annotated[float, "sentences"]  # the grammar's weight, in sentences


class GrammarModel(WordModel, kind="grammar-ngram", parameters=GrammarNgramParameters):
    """P(w | h) = count(h w) / count(h), where a count is the grammar's plus the text's.

    If a history has no count, its first word is dropped.
    """

    parameters: GrammarNgramParameters

    def __init__(self, parameters: GrammarNgramParameters) -> None:
        super().__init__(parameters.words, len(parameters.levels))
        self.parameters, self._keys = parameters, [level.keys for level in parameters.levels]
        if not (1 <= self.order <= 3 and 0 < parameters.sentences <= _MAX_WEIGHT):
            raise ValueError("the order or the grammar's weight is out of range")
        if not all(parameters.words):
            raise ValueError("a word is empty")
        with warnings.catch_warnings(
            action="ignore", category=InputWarning
        ):  # the user has seen them
            pcfg, text = parameters.pcfg, parameters.text_grammar
            model = self._grammar = PCFG(pcfg) if pcfg else TextGrammar.from_string(text)
        rules, root = context_free(model, NEEDS_WEIGHTS).rule_arrays(), model.grammar.root
        empty_prob = 1 - rules.masses[root]
        self.expectations = ExpectedNgrams(rules, root, empty_prob * (empty_prob > 1e-9))
        self._lexicon, self._is_open = model.lexicon, model.parser.pruner is not None
        self._tag_masses = np.r_[rules.word_masses, 0, 1]  # <s> never comes next
        self._text = list(self._text_tables())

    def _text_tables(self) -> Iterator[Any]:
        """The text's counts, as sparse [history][word] tables. Unseen histories get a last row."""
        from scipy.sparse import csr_array

        size, histories = len(self.words), 1
        for level in self.parameters.levels:
            check_indices("counts", level.counts, 0, 1 << 62)
            yield csr_array((level.counts, np.divmod(level.keys, size)), (histories + 1, size))
            histories = len(level.keys)
        if not np.array_equal(self._keys[0], range(size)):
            raise ValueError("the first level must have every word")

    @cached_property
    def emissions(self) -> Reals:
        """P(tag → word), a row for each word."""
        table = np.zeros((len(self.words), len(self._tag_masses)))
        for start in range(len(MARKS), len(table), 8 * _BATCH):
            words = self.words[start : start + 8 * _BATCH]
            spelling = np.exp([self._lexicon.spelling_log_prob([word]) for word in words])
            rows = self._lexicon.look_up(words).probs * spelling[:, None]
            table[start : start + len(words), :-2] = rows
        if self._is_open or MARKS[UNKNOWN] in self._lexicon.vocabulary:
            table[UNKNOWN, :-2] = (self._tag_masses - table.sum(axis=0))[:-2]
            table[UNKNOWN] *= table[UNKNOWN] > 1e-13
        table[START, -2] = table[END, -1] = 1
        return table

    def ids_of(self, words: Sequence[str]) -> Ints:
        return super().ids_of([normalise(word) for word in words])

    @cached_property
    def tokeniser(self) -> Tokeniser:
        return self._grammar.tokeniser

    def next_counts(self, histories: Ints) -> tuple[Reals, Any, Reals]:
        """After each history: the grammar's counts by tag, the text's by word, and their total."""
        tags = self.expectations.next_tags([self.emissions[column] for column in histories.T])
        tags = tags * (self._tag_masses > 0) * self.parameters.sentences
        text = self._text[histories.shape[1]][trie.find(self._keys, histories)]
        return tags, text, tags @ self._tag_masses + text.sum(axis=1)

    def log_probs(self, grams: Ints) -> Reals:
        probs = np.full(len(grams), np.nan)
        for length in range(grams.shape[1], 0, -1):
            if len(left := np.flatnonzero(np.isnan(probs) & (grams[:, -length] >= 0))):
                probs[left] = self._probs(grams[left, -length:])
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(probs.clip(max=1)))

    def _probs(self, grams: Ints) -> Reals:
        """P(last word | the others) for each row, or NaN if that history cannot occur."""
        histories, rows = np.unique(grams[:, :-1], axis=0, return_inverse=True)
        order = np.argsort(rows := rows.ravel())
        starts, probs = range(0, len(histories), _BATCH), np.empty(len(grams))
        parts = np.split(order, rows[order].searchsorted(starts[1:]))
        for start, part in zip(starts, parts, strict=True):
            tags, text, totals = self.next_counts(histories[start : start + _BATCH])
            for places in np.split(part, range(32 * _BATCH, len(part), 32 * _BATCH)):
                own, words = rows[places] - start, grams[places, -1]
                counts = np.vecdot(tags[own], self.emissions[words]) + text[own, words]
                probs[places] = counts / np.where(totals > 0, totals, np.nan)[own]
        return probs

    def pruned(self, max_ngrams: int = DEFAULT_MAX_NGRAMS) -> Pruned:
        """Approximate the model by back-off tables, with `max_ngrams` of each length above 1."""
        return pruned(self, max_ngrams)

    def facts(self) -> dict[str, Any]:
        mixed = int(self.parameters.levels[0].counts[END])
        settings = {"order": self.order, "text_sentences": mixed}
        settings |= {"grammar_sentences": round(self.parameters.sentences)} if mixed else {}
        size = {"words": len(self.words) - len(MARKS), "tags": len(self._tag_masses) - 2}
        return {"kind": "ngram of a grammar", "settings": settings, "size": size}

    def backoff_tables(self) -> Tables:
        return self.pruned().warn_of_loss()


def from_grammar(
    grammar: Model, order: int = 2, *, text: Sentences | None = None, weight: float | None = None
) -> GrammarModel:
    """Derive an n-gram model from a PCFG, by the expected counts of n-grams in its sentences.

    Args:
        grammar: A trained PCFG, or a consistent text grammar with weights.
        order: The length of the n-grams, from 1 to 3.
        text: Lists of tokens, whose counts are added to the grammar's.
        weight: How many sentences the grammar counts for. By default, as many as the text has.

    Returns:
        The model.

    Examples:
        >>> model = from_grammar(TextGrammar.from_string("S -> 'la' S [0.25] | 'la' [0.75]"))
        >>> round(model.prob("la", ["la"]), 9)
        0.25
    """
    if not 1 <= order <= 3:
        raise InputError("n-grams from a grammar have an order from 1 to 3")
    if weight is not None and (text is None or not 1 / _MAX_WEIGHT <= weight <= _MAX_WEIGHT):
        raise InputError(
            "the grammar's weight must be from 1e-15 to 1e15, and needs a text to mix with"
        )
    _check_consistent(grammar)
    corpus = Corpus.of(text or [])
    if text is not None and not len(corpus.ids):
        raise InputError("there are no words in the text to mix with")
    spelled = [MARKS[UNKNOWN] if x in UNKNOWN_MARKS else normalise(x) for x in corpus.words]
    words = list(dict.fromkeys([*MARKS, *grammar.lexicon.vocabulary, *spelled]))
    ids = WordModel(words, order).ids_of(spelled)[corpus.ids]
    levels = [TextCounts(*level[:2]) for level in trie.count_up_to(order, ids, len(words))]
    sentences = float(weight or levels[0].counts[END] or 1)
    if isinstance(grammar, PCFG):
        pcfg = replace(grammar.pcfg, tagging=None)
        return GrammarModel(GrammarNgramParameters(pcfg, "", words, levels, sentences))
    return GrammarModel(GrammarNgramParameters(None, str(grammar), words, levels, sentences))


def _check_consistent(grammar: Model) -> None:
    context_free(grammar, NEEDS_WEIGHTS).rule_arrays()
    for word in grammar.lexicon.vocabulary:
        check_token(word, "word of an n-gram")
    if {MARKS[START], MARKS[END]} & grammar.lexicon.vocabulary.keys():
        raise InputError(
            "the grammar has <s> or </s> as a word; n-grams add those marks themselves"
        )
    if "<UNK>" in grammar.lexicon.vocabulary:
        raise InputError("the grammar has the word <UNK>, which n-grams know as <unk>; write that")
    if isinstance(grammar, TextGrammar):
        consistent, mass, length = consistency(grammar.written)
        if not consistent:
            raise InputError(
                f"the grammar is inconsistent: its finite trees have the probability {mass:.6g}, "
                "not 1, so it defines no n-gram probabilities" + _worst_sum(grammar)
            )
        if length == math.inf:
            raise InputError(
                "the grammar is on the brink of being inconsistent: its sentences have no finite "
                "mean length, so n-grams have no expected counts"
            )


def _worst_sum(grammar: TextGrammar) -> str:
    """A hint for an error message, about the symbol whose weights are furthest from 1 in sum."""
    sums = defaultdict[str, float](float)
    for (parent, _), prob in grammar.rule_probs.items():
        sums[parent] += prob
    parent, total = max(sums.items(), key=lambda pair: abs(pair[1] - 1))
    return f". The weights of {parent} sum to {total:.6g}" * (abs(total - 1) > 1e-7)
