import math

import numpy as np
import pytest
from pytest import approx

import cython_ext as kernels
import dop
import pcfg
from tests.support.oracles import BUDGET, assert_close_tables, posterior_table, trees, uses_of


def test_the_classifier_learns_frequencies():
    features = np.array([[0, 40], [0, 80]] * 2000, np.uint32)
    labels = [0, 1, 0, 2, 0, 2, 0, 2] * 500
    weights = kernels.fit_classifier(features, labels, 3, range(4000), 128, 0.3)
    probs = kernels.Classifier(weights, 3).probs(features[:2])
    assert probs == approx(np.array([[1, 0, 0], [0, 0.25, 0.75]]), abs=0.03)


@pytest.mark.parametrize("front_end", [pcfg, dop])
def test_neighbours_decide_what_the_grammar_cannot(front_end):
    model = front_end.train(
        trees("(S (W to) (V saw)) (S (W the) (N saw)) " * 5 + "(S (W a) (V b))")
    )
    assert [model.parse([word, "saw"]).tree[1].label() for word in ("to", "the")] == ["V", "N"]
    if front_end is pcfg:
        assert (
            len({model.parse([w, "saw"], tagger=False).tree[1].label() for w in ("to", "the")}) == 1
        )


@pytest.mark.parametrize("exact", [False, True])
def test_tagger_factors_never_reach_a_reported_probability(model, exact):
    text = "Book a flight."
    with_tagger, without = (model.parse(text, tagger=on, exact=exact) for on in (True, False))
    assert with_tagger.sentence_log_prob == without.sentence_log_prob < 0
    assert model.parse(text, sums=False).sentence_log_prob is None
    assert model.parse(text, decode="viterbi") == model.parse(text, decode="viterbi", tagger=False)


@pytest.mark.parametrize("single_precision", [False, True])
def test_a_tagger_factor_counts_once_wherever_a_word_comes_from(loops, single_precision):
    model = dop.train(trees("(S (A a) (B b)) (S (B a) (C (A b))) (S (A a) (C (B a)))"), plain=True)
    lookup = model.lexicon.look_up(["a", "b"])
    tag_factors = np.random.default_rng(0).uniform(0.1, 1, lookup.probs.shape)
    expected = {}
    for tree, _ in kernels.Ranking(kernels.parse_forest(model.grammar, lookup.words(), BUDGET)):
        weight = math.exp(loops.DopScores(tree, model.parser.scorer.fragments).log_prob)
        weight *= math.prod(
            tag_factors[i, tag] for i, _, tag, child in uses_of(tree) if child == -2
        )
        for use in uses_of(tree):
            expected[use] = expected.get(use, 0) + weight
    forest = kernels.parse_forest(
        model.grammar, lookup._replace(tag_factors=tag_factors).words(), BUDGET
    )
    scores = loops.DopScores(forest, model.parser.scorer.fragments, single_precision)
    expected = {use: weight / math.exp(scores.log_prob) for use, weight in expected.items()}
    assert len(expected) == 8
    assert_close_tables(posterior_table(scores.span_posteriors()), expected, 1e-5)
