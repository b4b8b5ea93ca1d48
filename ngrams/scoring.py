"""The probability of a text under an n-gram model or a grammar."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, repeat
from typing import Any, NamedTuple

import numpy as np

from chartparser.arrays import Reals
from chartparser.pools import Threads, thread_count
from cython_ext import BudgetError
from ngrams.corpus import START, UNKNOWN, Corpus, Sentences, grams_of, unmarked
from ngrams.grammar.prefixes import Prefixes, Tags
from ngrams.model import WordModel
from pcfg import Model, Options
from treebanks import InputError
from treebanks.tokens import check_token, normalise

_NGRAM_BATCH, _GRAMMAR_BATCH = 20_000, 200  # sentences
MAX_WORK = 3e11  # rules × words³ for exact scores: 275 words, 10 s and 1 GB with CRAFT's grammar


class SentenceScore(NamedTuple):
    tokens: Sequence[str]
    unseen: list[bool]  # [token]
    log_prob: float | None  # None for a sentence that is empty, or that has a `reason`
    log_probs: Reals | None = None  # [token, then the end] if the model goes word by word
    exact: bool = True  # if not, `log_prob` is a lower bound
    reason: str | None = None  # why it could not be scored
    spellings: list[float] | None = None  # [token] log P(word | <unk>), if the above leave it out

    @property
    def spelling_log_prob(self) -> float:
        return math.fsum(self.spellings or ())

    @property
    def surprisals(self) -> list[float] | None:
        """In bits. Under a grammar, they are NaN after a word that cannot come."""
        return None if self.log_probs is None else (0 - self.log_probs / math.log(2)).tolist()


def score(
    model: WordModel | Model,
    sentences: Sentences,
    jobs: int = 1,
    tags: Iterable[Tags] | None = None,
) -> Iterator[SentenceScore]:
    """A score for each list of tokens, lazily and in order.

    `jobs` serves grammars only, and so do each sentence's `tags`, to which its parses are held.
    """
    if isinstance(model, WordModel):
        stream = map(unmarked, sentences)
        while batch := list(islice(stream, _NGRAM_BATCH)):
            yield from _by_ngrams(model, batch)
        return
    tagged = zip(map(unmarked, sentences), repeat(None) if tags is None else tags, strict=False)
    with Threads(thread_count(jobs))(_grammar_scorer(model)) as submit:
        while futures := [submit(sentence) for sentence in islice(tagged, _GRAMMAR_BATCH)]:
            yield from (future.result() for future in futures)


def _by_ngrams(model: WordModel, batch: list[Sequence[str]]) -> Iterator[SentenceScore]:
    ids = model.numbered(Corpus.of(batch))
    log_probs = model.log_probs(grams_of(ids, model.order))
    unseen, start = (ids[ids != START] == UNKNOWN).tolist(), 0
    for tokens in batch:
        if not len(tokens := unmarked(tokens)):
            yield SentenceScore(tokens, [], None, spellings=[])
            continue
        end = start + len(tokens)
        own = log_probs[start : end + 1]
        pairs = zip(tokens, are_unseen := unseen[start:end], strict=True)
        spellings = [model.spelling_log_prob(word) if is_new else 0.0 for word, is_new in pairs]
        yield SentenceScore(tokens, are_unseen, float(own.sum()), own, spellings=spellings)
        start = end + 1


def _grammar_scorer(model: Model) -> Callable[[tuple[Sequence[str], Tags]], SentenceScore]:
    if not (scorer := model.parser.scorer):
        raise InputError("an ensemble gives a sentence no probability; use a PCFG or DOP model")
    return partial(_by_grammar, model, Prefixes(model) if scorer.is_context_free else None)


def _by_grammar(
    model: Model, prefixes: Prefixes | None, sentence: tuple[Sequence[str], Tags]
) -> SentenceScore:
    tokens, tags = sentence
    if tags is not None and len(tags) != len(tokens):
        raise InputError(f"there are {len(tokens)} tokens but {len(tags)} tags")
    words = [normalise(check_token(token, "token")) for token in tokens]
    blank = SentenceScore(tokens, [word not in model.lexicon.vocabulary for word in words], None)
    if not len(tokens):
        return blank
    limit = min(Options.max_length, model.parser.longest_within(MAX_WORK) if prefixes else math.inf)
    if len(tokens) > limit:
        return blank._replace(reason=f"it has more than {limit} words, the limit for this grammar")
    if prefixes:
        try:
            log_probs = prefixes.log_probs(tokens, tags)
        except BudgetError as error:
            return blank._replace(reason=str(error))
        return blank._replace(log_prob=float(np.nansum(log_probs)), log_probs=log_probs)
    parse = model.parse(tokens, tags, decode="brackets", tagger=False)
    if parse.sentence_log_prob is not None:
        log_prob = parse.sentence_log_prob + sum(map(model.unpaid_spelling_log_prob, tokens))
        return blank._replace(log_prob=log_prob, exact=parse.exact)
    return (
        blank._replace(log_prob=-math.inf) if parse.exact else blank._replace(reason=parse.reason)
    )


@dataclass
class Mean:
    """Over words and the ends of sentences."""

    log_prob: float = 0.0
    events: int = 0

    def add(self, log_prob: float, events: int) -> None:
        self.log_prob += log_prob
        self.events += events

    @property
    def cross_entropy(self) -> float | None:
        """In bits. None if there are no words, or if a grammar came to a halt before some."""
        if not self.events or math.isnan(self.log_prob):
            return None
        return 0 - self.log_prob / self.events / math.log(2)

    @property
    def perplexity(self) -> float | None:
        bits = self.cross_entropy
        return None if bits is None else math.inf if bits > 1000 else 2**bits


@dataclass
class Perplexity:
    """docs/ngrams.md explains what each mean is good for."""

    sentences: int = 0
    words: int = 0
    unseen_words: int = 0
    impossible_sentences: int = 0
    left_out: int = 0  # sentences that could not be scored, and are in no other figure
    exact: bool = True  # if not, perplexities are upper bounds
    all_words: Mean = field(default_factory=Mean)  # unseen words pay for their spelling
    unseen_as_unk: Mean = field(default_factory=Mean)  # they do not; only of n-gram models
    seen_words: Mean = field(default_factory=Mean)
    seen_sentences: Mean = field(default_factory=Mean)

    def add(self, score: SentenceScore) -> None:
        self.left_out += score.reason is not None
        if score.log_prob is None:
            return
        events, unseen = len(score.tokens) + 1, sum(score.unseen)
        self.sentences += 1
        self.words += len(score.tokens)
        self.unseen_words += unseen
        self.impossible_sentences += score.log_prob == -math.inf
        self.exact &= score.exact
        self.all_words.add(score.log_prob + score.spelling_log_prob, events)
        if score.spellings is not None:
            self.unseen_as_unk.add(score.log_prob, events)
        if not unseen:
            self.seen_sentences.add(score.log_prob, events)
        if score.log_probs is not None:
            pairs = zip(score.log_probs.tolist(), [*score.unseen, False], strict=True)
            seen = [log_prob for log_prob, is_new in pairs if not is_new]
            self.seen_words.add(sum(seen), len(seen))

    def record(self) -> dict[str, Any]:
        """The fields of `dopkit ngram score --format json`."""
        record = {name: x for name, x in vars(self).items() if not isinstance(x, Mean)}
        record["log_prob"] = self.all_words.log_prob
        for suffix, mean in {
            "": self.all_words,
            "_unseen_as_unk": self.unseen_as_unk,
            "_seen_words": self.seen_words,
            "_seen_sentences": self.seen_sentences,
        }.items():
            record[f"cross_entropy{suffix}"] = mean.cross_entropy
            record[f"perplexity{suffix}"] = mean.perplexity
        return record


def perplexity(model: WordModel | Model, sentences: Sentences, jobs: int = 1) -> Perplexity:
    total = Perplexity()
    for each in score(model, sentences, jobs):
        total.add(each)
    return total
