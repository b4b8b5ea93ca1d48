"""Slow and obvious references for the word models."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from pytest import approx

import ngrams

ARPA = """made by hand

\\data\\
ngram 1=5
ngram 2=2
ngram 3=2

\\1-grams:
-1 <UNK>
-99 <s> -0.5
-0.6 </s>
-0.4 a -0.25
-0.7 b

\\2-grams:
-0.2 <s> a -0.125
-0.3 a b

\\3-grams:
-0.1 <s> a b
-0.05 b a b
\\end\\
"""


def zipfian(seed, size):
    rng, words = random.Random(seed), [f"w{n}" for n in range(400)]
    weights = [1 / rank**1.2 for rank in range(1, 401)]
    return [rng.choices(words, weights, k=rng.randint(1, 8)) for _ in range(size)]


def gram_counts(text, order):
    marked = [["<s>", *words, "</s>"] for words in text]
    return Counter(tuple(s[i : i + order]) for s in marked for i in range(len(s) - order + 1))


def agrees_with_kenlm(path, text):
    theirs = pytest.importorskip("kenlm").Model(str(path))
    for own in ngrams.score(ngrams.load(path), text):
        logs, _, unseen = zip(*theirs.full_scores(" ".join(own.tokens)), strict=True)
        is_possible = own.log_probs > -np.inf
        assert (np.array(logs)[~is_possible] <= -99).all()
        assert np.array(logs)[is_possible] == approx(
            own.log_probs[is_possible] / math.log(10), abs=1e-4
        )
        assert [*unseen] == [*own.unseen, False]
