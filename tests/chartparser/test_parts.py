"""The parser as a set of parts, with batches as its unit."""

import numpy as np
import pytest
from pytest import approx

import pcfg
from chartparser import ForestScorer, Options, Weighted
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
