"""The parser as a set of parts, with batches as its unit."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from pytest import approx

import pcfg
from chartparser import EdgeScorer, ForestScorer, Options, RuleScorer, Weighted
from cython_ext import RuleScores
from dopkit import Sentence

TEXT = "Book the flight with my card ."


@pytest.mark.parametrize("options", [Options(posteriors=True), Options("sample", samples=3)])
def test_no_parse_depends_on_its_batch(model, sample, options):
    sentences = [Sentence(tree.leaves()[::-1]) for tree in sample[:12]]
    sentences += Sentence("Book it."), Sentence([]), Sentence(["a"], ["ZZ"]), Sentence(["a"] * 501)
    sentences.append(Sentence(TEXT.split(), brackets=[(1, 6)]))
    alone = [model.parse_batch([own], options, first=n)[0] for n, own in enumerate(sentences)]
    assert model.parse_batch(sentences, options) == alone
    assert {parse.status for parse in alone} == {"ok", "empty", "fallback"}


class OneNounPhrase:
    labels = (("NP",),)

    def span_probs(self, words, spans):
        return (spans == [1, 6]).all(axis=1)[:, None].astype(float)


def test_a_span_scorer_gets_its_share_of_each_phrase(model):
    before = model.parse(TEXT, posteriors=True)
    after = model.with_parts(span_voters=[Weighted(OneNounPhrase(), 0.5)]).parse(
        TEXT, posteriors=True
    )
    old, new = ({x[:3]: x.posterior for x in parse.brackets} for parse in (before, after))
    assert ("NP", 1, 6) in new.keys() - old.keys()
    assert new["NP", 4, 6] == approx(old["NP", 4, 6] / 2, rel=1e-4)
    assert after.sentence_log_prob == approx(before.sentence_log_prob)


def test_a_forest_scorer_needs_only_its_score(sample):
    class Again(ForestScorer):
        def score(self, forest, exact):
            return RuleScores(forest)

    model = pcfg.train(sample)
    for parts in ({"scorer": Again()}, {"voters": [Weighted(Again(), 1.0)]}):
        ours, theirs = (x.parse(TEXT, posteriors=True) for x in (model.with_parts(**parts), model))
        assert ours.flat == theirs.flat
        assert np.allclose(*([x.posterior for x in own.brackets] for own in (ours, theirs)))


def test_parts_that_do_not_fit_are_refused(sample):
    voter, model = OneNounPhrase(), pcfg.train(sample)
    with pytest.raises(ValueError, match="need a pruner"):
        pcfg.train(sample, plain=True).with_parts(span_voters=[Weighted(voter, 0.5)])
    with pytest.raises(ValueError, match="needs a scorer"):
        model.with_parts(scorer=None)
    voter.labels = (("ZP",),)
    with pytest.raises(ValueError, match="no phrase"):
        model.with_parts(span_voters=[Weighted(voter, 0.5)])


@dataclass
class Favour(EdgeScorer):
    """Multiplies every noun phrase over one span."""

    symbols: object
    span: tuple[int, int]
    factor: float

    def factors(self, edges):
        is_np = np.array([labels == ("NP",) for labels in self.symbols.labels])
        here = is_np[edges.parent] & (edges.start == self.span[0]) & (edges.end == self.span[1])
        return np.where(here, self.factor, 1)


class Forbid(EdgeScorer):
    def factors(self, edges):
        return np.zeros(len(edges.start))


def noun_phrases(parse):
    return [" ".join(node.leaves()) for node in parse.tree.subtrees() if node.label() == "NP"]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"decode": "viterbi"}, {"decode": "sample"}, {"k_best": 3}, {"error": 0.01}]
)
def test_an_edge_scorer_serves_every_decoder(sample, options, exact):
    model = pcfg.train(sample)
    for factor in (0, 1e6):
        changed = model.with_parts(scorer=Favour(model.symbols, (1, 6), factor))
        parse = changed.parse(TEXT, exact=exact, **options)
        assert ("the flight with my card" in noun_phrases(parse)) == bool(factor)


def test_an_edge_scorer_multiplies_a_tree_once_for_each_edge(sample):
    model = pcfg.train(sample, plain=True)
    changed = model.with_parts(scorer=Favour(model.symbols, (4, 6), 5))
    assert changed.parse(TEXT).log_prob == approx(model.parse(TEXT).log_prob + math.log(5))


def test_a_new_scorer_is_not_outvoted(model):
    model = model.with_parts(voters=[Weighted(RuleScorer(), 1)])
    changed = model.with_parts(scorer=Favour(model.symbols, (1, 6), 1e6))
    assert "the flight with my card" in noun_phrases(changed.parse(TEXT))


def test_a_voter_without_a_parse_abstains(model):
    alone, both, none = (
        model.with_parts(voters=[*map(Weighted, [RuleScorer(), Forbid()], weights)]).parse(
            TEXT, posteriors=True
        )
        for weights in ([1, 0], [0.25, 0.75], [0, 1])
    )
    assert (both.flat, both.brackets) == (alone.flat, alone.brackets)
    assert none.status == "fallback"


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"voters": [Weighted(RuleScorer(), 0.4)]}, "sum to 1"),
        ({"voters": [Weighted(RuleScorer(), 1.5), Weighted(RuleScorer(), -0.5)]}, "0 or more"),
        ({"span_voters": [Weighted(OneNounPhrase(), math.nan)]}, "0 or more"),
        ({"span_voters": [Weighted(OneNounPhrase(), 1.5)]}, "at most 1"),
        ({"span_voters": [OneNounPhrase()]}, "takes Weighted"),
        ({"voters": [Weighted(OneNounPhrase(), 1)]}, "scorer.score"),
    ],
)
def test_bad_weights_are_refused(model, parts, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.with_parts(**parts)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (np.ravel, "shape"),
        (lambda probs: probs[1:], "shape"),
        (lambda probs: probs - 1, "from 0 to 1"),
        (lambda probs: probs + 2, "from 0 to 1"),
        (lambda probs: probs * math.nan, "from 0 to 1"),
    ],
)
def test_what_a_span_scorer_returns_is_checked(model, spoil, message):
    class Spoilt(OneNounPhrase):
        def span_probs(self, words, spans):
            return spoil(super().span_probs(words, spans))

    with pytest.raises(ValueError, match=f"Spoilt.span_probs .*{message}"):
        model.with_parts(span_voters=[Weighted(Spoilt(), 0.5)]).parse(TEXT)


def test_a_scorer_that_would_be_ignored_or_misread_is_refused(model):
    class Numbers(ForestScorer):
        def score(self, forest, exact):
            return np.ones(len(forest.edge_table))

    with pytest.raises(TypeError, match="must return a kernel's Scores"):
        model.with_parts(scorer=Numbers()).parse(TEXT)
    with pytest.raises(TypeError, match="subclass EdgeScorer"):
        type("Mine", (RuleScorer,), {"score": Numbers.score})
