"""The results of scoring: surprisals for a sentence, and perplexities for a text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from chartparser.arrays import Reals


class SentenceScore(NamedTuple):
    """The probability of one sentence, as `ngrams.score` gives it. Logarithms are natural.

    Attributes:
        tokens: The sentence.
        unseen: For each token, whether it is outside the model's vocabulary.
        log_prob: The sentence's log probability, or None if it is empty or has a `reason`.
        log_probs: The log probability of each token and then of the sentence's end. None for a
            model that scores only whole sentences, as DOP does.
        exact: If false, the search was pruned, and `log_prob` is a lower bound.
        reason: Why the sentence could not be scored.
        spellings: For each token, log P(word | `<unk>`) if it is unseen and otherwise 0. Only
            n-gram models have these, and their `log_prob` leaves them out.

    Examples:
        >>> import ngrams
        >>> model = ngrams.train([["owls", "hunt"], ["owls", "sleep"]], 2, "mle")
        >>> next(ngrams.score(model, [["owls", "hunt"]])).surprisals
        [0.0, 1.0, 0.0]
    """

    tokens: Sequence[str]
    unseen: list[bool]
    log_prob: float | None
    log_probs: Reals | None = None
    exact: bool = True
    reason: str | None = None
    spellings: list[float] | None = None

    @property
    def spelling_log_prob(self) -> float:
        """The sum of `spellings`. Add it to `log_prob` to compare different vocabularies."""
        return math.fsum(self.spellings or ())

    @property
    def surprisals(self) -> list[float] | None:
        """`log_probs` as surprisals, in bits. A grammar gives NaN after an impossible word."""
        return None if self.log_probs is None else (0 - self.log_probs / math.log(2)).tolist()


@dataclass
class Mean:
    """A running mean of log probabilities. Each word, and each sentence's end, is one event."""

    log_prob: float = 0.0
    events: int = 0

    def add(self, log_prob: float, events: int) -> None:
        self.log_prob += log_prob
        self.events += events

    @property
    def cross_entropy(self) -> float | None:
        """Bits per event. None if there are no events, or if some follow an impossible word."""
        if not self.events or math.isnan(self.log_prob):
            return None
        return 0 - self.log_prob / self.events / math.log(2)

    @property
    def perplexity(self) -> float | None:
        bits = self.cross_entropy
        return None if bits is None else math.inf if bits > 1000 else 2**bits


@dataclass
class Perplexity:
    """The totals for a text, as `ngrams.perplexity` gives them.

    The last four attributes treat unseen words in different ways. Each has a `perplexity`, and a
    `cross_entropy` in bits.

    Attributes:
        sentences: How many sentences were scored.
        words: How many tokens they have.
        unseen_words: How many of those are outside the model's vocabulary.
        impossible_sentences: How many sentences have the probability 0.
        left_out: How many sentences could not be scored. They are in no other figure.
        exact: If false, the search was pruned, and the perplexities are upper bounds.
        all_words: Unseen words pay for their spelling, so any two models can be compared.
        unseen_as_unk: Unseen words are scored as `<unk>`. Only n-gram models have this.
        seen_words: Unseen words are skipped, but stay in the history.
        seen_sentences: Sentences with an unseen word are skipped.

    Examples:
        >>> import ngrams
        >>> model = ngrams.train([["owls", "hunt"], ["owls", "sleep"]], 2, "mle")
        >>> total = ngrams.perplexity(model, [["owls", "hunt"]])
        >>> total.words, round(total.all_words.cross_entropy, 2)
        (2, 0.33)
    """

    sentences: int = 0
    words: int = 0
    unseen_words: int = 0
    impossible_sentences: int = 0
    left_out: int = 0
    exact: bool = True
    all_words: Mean = field(default_factory=Mean)
    unseen_as_unk: Mean = field(default_factory=Mean)
    seen_words: Mean = field(default_factory=Mean)
    seen_sentences: Mean = field(default_factory=Mean)

    def add(self, score: SentenceScore) -> None:
        """Add one sentence to the totals.

        Args:
            score: What `ngrams.score` gave for it.

        Examples:
            >>> total = Perplexity()
            >>> total.add(SentenceScore(["owls"], [False], log_prob=math.log(1 / 4)))
            >>> total.all_words.perplexity
            2.0
        """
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
        """Flatten the totals, as for `dopkit ngram score --format json`.

        Returns:
            The counts, and each cross-entropy and perplexity under a name of its own.

        Examples:
            >>> Perplexity(all_words=Mean(math.log(1 / 4), events=2)).record()["perplexity"]
            2.0
        """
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
