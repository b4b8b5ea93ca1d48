"""Sampling, ranking and the shortest derivation, against enumeration."""

import math
from collections import Counter

import pytest
from nltk import Tree
from pytest import approx
from scipy.stats import chisquare

import cython_ext as kernels
import dop
import pcfg
from pcfg import TextGrammar
from tests.support.dop_oracles import BOD, HEADS, explicit_grammar, forest_of, parse_probs, text_of
from tests.support.oracles import (
    all_derivations,
    all_parses,
    as_tuple,
    dop1_probs,
    log,
    random_case,
    random_treebank,
    trees,
    uses_of,
)
from treebanks import InputError


def ambiguous_cases(count=25, sentence=None):
    """Plain DOP1 models, each with a sentence of several parses and all its derivations."""
    for seed in range(count):
        treebank = random_treebank(seed)
        words = sentence or max((tree.leaves() for tree in treebank), key=len)
        derivations = all_derivations(dop1_probs(treebank), "S", words)
        if len(parse_probs(derivations)) > 2:
            yield dop.train(treebank, plain=True), words, derivations


def test_there_are_ambiguous_cases():
    assert len(list(ambiguous_cases())) > 10


@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"max_depth": 2},
        {"max_words": 1},
        {"max_sites": 1},
        {"head_word": True},
        {"min_frequency": 2},
    ],
    ids=str,
)
@pytest.mark.parametrize("estimator", ["dop1", "bonnema"])
def test_samples_pass_a_chi_square_test(estimator, limits, write):
    tested, draws, heads = 0, 3000, str(write("heads", HEADS))
    for seed in range(8):
        treebank = random_treebank(seed)
        words = max((tree.leaves() for tree in treebank), key=len)
        exact = parse_probs(
            all_derivations(explicit_grammar(treebank, estimator, limits)[1], "S", words)
        )
        common = [tree for tree, prob in exact.items() if draws * prob / exact.total() >= 10]
        if len(common) < 3:
            continue
        model = dop.train(treebank, plain=True, estimator=estimator, head_rules=heads, **limits)
        scores = kernels.DopScores(forest_of(model, words), model.parser.scorer.fragments)
        flats = Counter(
            model.symbols.derived_tree(kernels.most_frequent_sample(scores, 1, n)[0], words)
            for n in range(draws)
        )
        drawn = Counter({as_tuple(flat.to_nltk()): n for flat, n in flats.items()})
        assert set(drawn) <= set(exact)
        seen = [drawn[tree] for tree in common[1:]]
        expected = [draws * exact[tree] / exact.total() for tree in common[1:]]
        assert (
            chisquare([*seen, draws - sum(seen)], [*expected, draws - sum(expected)]).pvalue > 1e-4
        )
        tested += 1
    assert tested > 2


def test_the_vote_reports_the_leaders_share():
    for model, words, derivations in ambiguous_cases(10):
        parse, exact = model.parse(words, samples=5000), parse_probs(derivations)
        assert parse.samples == 5000
        assert parse.share == approx(exact[as_tuple(parse.tree)] / exact.total(), abs=0.03)


def test_sampling_to_an_error_bound():
    for model, words, derivations in ambiguous_cases():
        parse, exact = model.parse(words, error=1e-6), parse_probs(derivations)
        assert parse.log_prob == approx(log(max(exact.values())))
        miss = 1 - float(max(exact.values()) / exact.total())
        assert parse.error_bound == approx(miss**parse.samples, rel=1e-9, abs=0)
        assert parse.error_bound <= 1e-6 < miss ** (parse.samples - 1)
        capped = model.parse(words, error=1e-300, samples=3)
        assert capped.samples == 3
        assert capped.error_bound > 1e-300


def test_derivations_show_their_fragments():
    for model, words, derivations in ambiguous_cases():
        by_text = {tuple(map(text_of, used)): (prob, tree) for prob, tree, used in derivations}
        fewest = min(map(len, by_text))
        for decode, rivals in (
            ("viterbi", by_text),
            ("shortest", [d for d in by_text if len(d) == fewest]),
        ):
            parse = model.parse(words, decode=decode, derivation=True)
            shown = tuple(step.fragment for step in parse.derivation)
            assert shown in rivals
            assert by_text[shown] == (max(by_text[d][0] for d in rivals), as_tuple(parse.tree))
            assert parse.log_prob == approx(log(by_text[shown][0]))
            assert parse.log_prob == approx(sum(step.log_prob for step in parse.derivation))


def test_simplicity_takes_the_shortest_of_the_likeliest():
    compared = 0
    for model, words, derivations in ambiguous_cases(40, ["x", "y", "x"]):
        exact, lengths = parse_probs(derivations), {}
        for _, tree, used in derivations:
            lengths[tree] = min(len(used), lengths.get(tree, math.inf))
        ranked = exact.most_common(4)
        if len(ranked) == 4 and ranked[2][1] > ranked[3][1]:
            parse = model.parse(words, decode="simplicity", simplest_of=3, samples=5000)
            best = min((lengths[tree], -prob) for tree, prob in ranked[:3])
            assert (lengths[as_tuple(parse.tree)], -exact[as_tuple(parse.tree)]) == best
            assert parse.log_prob == approx(log(-best[1]))
            compared += 1
    assert compared > 10


def test_simplicity_can_pass_over_the_likeliest_parse():
    """One fragment gives the first tree whole; the likelier one must be pieced together."""
    text = "(S (A a) (B b)) " + "(S (C a) (D x)) (S (C y) (D b)) " * 4
    model = dop.train(trees(text), plain=True)
    labels = [model.parse("a b", decode=d).tree[0].label() for d in ("sample", "simplicity")]
    assert labels == ["C", "A"]
    assert model.parse("a b", decode="simplicity", simplest_of=1).tree[0].label() == "C"


def test_k_best_parses_and_derivations_of_dop():
    certain = 0
    for model, words, derivations in ambiguous_cases():
        best_derivations = {tree: prob for prob, tree, _ in sorted(derivations, key=lambda d: d[0])}
        for decode, exact in (("sample", parse_probs(derivations)), ("viterbi", best_derivations)):
            for samples in (1, 3000):
                parse = model.parse(words, decode=decode, k_best=3, samples=samples)
                logs = [alternative.log_prob for alternative in parse.k_best]
                assert logs == approx([log(exact[as_tuple(a.tree)]) for a in parse.k_best])
                assert parse.k_best[0].flat == parse.flat
                if parse.exact:
                    assert logs == approx(sorted(map(log, exact.values()), reverse=True)[:3])
                certain += parse.exact
    assert certain > 20


def test_ranking_lists_every_tree_once_in_order():
    for seed in range(80):
        case = random_case(seed, cycles=False)
        parses = all_parses(case)
        if len(parses) < 3000:
            ranked = list(kernels.Ranking(kernels.parse_forest(*case.kernel_input())))
            assert sorted(uses_of(tree) for tree, _ in ranked) == sorted(uses for _, uses in parses)
            assert [lp for _, lp in ranked] == approx(
                sorted((log(p) for p, _ in parses), reverse=True)
            )


def test_k_best_goes_round_a_unary_cycle():
    grammar = TextGrammar.from_string("S -> A [0.5] | 'x' [0.5]\nA -> S [0.5] | 'y' [0.5]")
    ranked = grammar.parse(["x"], k_best=4).k_best
    assert [math.exp(a.log_prob) for a in ranked] == approx([1 / 2, 1 / 8, 1 / 32, 1 / 128])
    assert ranked[1].tree == Tree.fromstring("(S (A (S x)))")
    assert [grammar.score_tree(a.tree).log_prob for a in ranked] == approx(
        [a.log_prob for a in ranked]
    )


def test_k_best_of_default_models_are_distinct_and_in_order(model):
    ranked = model.parse("Book a flight to Boston with my card on Monday.", k_best=8).k_best
    assert len({a.flat for a in ranked}) == 8
    assert [a.log_prob for a in ranked] == sorted((a.log_prob for a in ranked), reverse=True)


def test_the_probability_of_a_given_tree():
    for model, _, derivations in ambiguous_cases(10):
        for tree, prob in parse_probs(derivations).most_common(20):
            assert model.score_tree(Tree.fromstring(text_of(tree))).log_prob == approx(log(prob))
    bod = dop.train(BOD, plain=True)
    wrapped = Tree.fromstring("(TOP (S (NP Mary) (VP-X (V likes) (NP Susan))))")
    assert bod.score_tree(wrapped).log_prob == approx(log(1 / 64))
    for text in ("(S (NP Mary) (V likes))", "(S (NP likes) (VP (V likes) (NP Susan)))"):
        assert bod.score_tree(Tree.fromstring(text)).status == "fallback"


def test_a_default_model_scores_its_own_parse_alike(model):
    parse = model.parse("Show me flights to Zyzzyville on Monday.", decode="sample")
    assert model.score_tree(parse.tree).log_prob == approx(parse.log_prob, abs=1e-4)
    assert model.score_tree(parse.tree[0]).log_prob == approx(parse.log_prob, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decode": "shortest"}, "a DOP model"),
        ({"derivation": True}, "a DOP model"),
        ({"decode": "brackets", "k_best": 2}, "--k-best goes with --decode viterbi"),
        ({"decode": "viterbi", "error": 0.1}, "--error goes with"),
        ({"error": 1}, "between 0 and 1"),
    ],
)
def test_options_that_do_not_fit(options, message):
    with pytest.raises(InputError, match=message):
        pcfg.train(BOD).parse(["Mary"], **options)


@pytest.mark.parametrize("plain", [False, True])
def test_training_trees_with_different_roots_can_be_scored(plain):
    treebank = trees("(S (N x) (V y)) (ROOT (S (N y)))")
    model = dop.train(treebank, plain=plain)
    assert [(p.status, p.flat) for p in map(model.score_tree, treebank)] == [
        ("ok", t) for t in treebank
    ]


def test_options_imply_their_decoder():
    model = dop.train(BOD)
    cases = [{"samples": 5}, {"simplest_of": 2}, {"derivation": True}, {"k_best": 2}, {}]
    decoders = [model.decoder(pcfg.Options(**options)) for options in cases]
    assert decoders == ["sample", "simplicity", "viterbi", "sample", "brackets"]


def test_the_steps_of_a_derivation_include_the_spelling_of_new_words():
    parse = dop.train(BOD).parse(["Zorp(s)", "likes", "Qq"], derivation=True)
    assert parse.log_prob == approx(sum(step.log_prob for step in parse.derivation))
