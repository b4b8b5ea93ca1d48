"""Selects the sentences that EM can learn from, and records why each other one is left out."""

import math
from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from chartparser.pools import Pool
from pcfg.em.expectation import Example, Reestimator
from pcfg.em.parallel import Worker, expect_in_blocks
from treebanks import InputError
from treebanks.tokens import check_token, normalise, split_tokens

Sentences = Iterable[Example | Sequence[str] | str]


class LeftOut(NamedTuple):
    """A sentence that EM cannot use, such as ("sentence 3", "it has over 500 words")."""

    name: str
    reason: str


class Selection:
    """Filters for examples. Each returns those that pass, and adds the rest to `left_out`."""

    def __init__(self, max_length: int, pool: Pool) -> None:
        self._max_length, self._pool, self.left_out = max_length, pool, list[LeftOut]()

    def read(self, sentences: Sentences, noun: str) -> list[Example]:
        """Make examples of the sentences that are not too long. `noun` names them in messages."""
        if isinstance(sentences, str):
            raise InputError("expected a list of sentences, not one string")
        examples = []
        for number, given in enumerate(sentences, start=1):
            if not isinstance(given, Example):
                given = Example(split_tokens(given) if isinstance(given, str) else given)
            if words := [normalise(check_token(word, "token")) for word in given.words]:
                examples.append(Example(words, [*given.brackets], given.name or f"{noun} {number}"))
        limit = self._max_length
        return self._keep(examples, lambda x: f"it has over {limit} words" * (len(x.words) > limit))

    def with_seen_words(self, examples: list[Example], training: list[Example]) -> list[Example]:
        """Keep the examples whose words all occur in the training sentences."""
        seen = {word for example in training for word in example.words}
        return self._keep(examples, lambda x: _missing(x.words, seen, "no training sentence has"))

    def derivable(self, examples: list[Example], em: Reestimator, purpose: str) -> list[Example]:
        """Keep the examples that the initial grammar can parse. Raises InputError if none is."""
        em.check(examples)
        with self._pool(Worker(em, examples)) as submit:
            numbers = list(range(len(examples)))
            log_probs = iter(expect_in_blocks(submit, em.initial_probs, numbers, False).log_probs)

        def objection(example: Example) -> str:
            if math.isfinite(log_prob := next(log_probs)):
                return ""
            if math.isnan(log_prob):
                return "its chart is too large"
            fitting = " that fits its brackets" * bool(example.brackets)
            unknown = _missing(example.words, em.vocabulary, "the grammar lacks")
            return unknown or f"the grammar has no parse{fitting}"

        if kept := self._keep(examples, objection):
            return kept
        cause = "".join(f"; for {name}, {reason}" for name, reason in self.left_out[-1:])
        raise InputError(f"no sentence is left {purpose}{cause}")

    def _keep(self, examples: list[Example], objection: Callable[[Example], str]) -> list[Example]:
        reasons = [(example, objection(example)) for example in examples]
        self.left_out += [LeftOut(example.name, reason) for example, reason in reasons if reason]
        return [example for example, reason in reasons if not reason]


def _missing(words: Sequence[str], known: Container[str], lacking: str) -> str:
    return next((f"{lacking} the word {word!r}" for word in words if word not in known), "")
