"""Generated trees against the probabilities that the parser gives them; describing models."""

import json
import math
from collections import Counter

import pytest
from pytest import approx
from scipy.stats import chisquare

import dop
import dopkit
import pcfg
from chartparser.generation import Generator
from pcfg import TextGrammar
from tests.support.oracles import trees
from tests.support.samples import AWKWARD, KNOWN, SAMPLE
from treebanks import InputError

TREEBANK = """
(S (NP (N owls)) (VP (V hunt) (NP (N voles)))) (S (NP (J old) (J barn) (N owls)) (VP (V sleep)))
(S (NP (N voles)) (VP (V sleep))) (S (VP (V hunt) (NP (N owls)))) (FRAG (NP (N voles) and (N owls)))
"""
DRAWS = 6000


def check_frequencies(model, log_prob):
    generator = Generator(model)
    drawn = Counter(generator.draw() for _ in range(DRAWS))
    expected = {tree: DRAWS * math.exp(log_prob(tree)) for tree in drawn}
    common = [tree for tree in drawn if expected[tree] > 15]
    columns = [[table[tree] for tree in common] for table in (drawn, expected)]
    if DRAWS - sum(columns[1]) > 1e-2:
        columns = [[*column, DRAWS - sum(column)] for column in columns]
    assert len(common) > 3
    assert chisquare(*columns, sum_check=False).pvalue > 1e-3


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"estimator": "bonnema"},
        {"max_depth": 2},
        {"max_words": 1, "estimator": "equal-weights"},
        {"max_sites": 1},
        {"max_nonhead_words": 0},
        {"min_frequency": 2},
    ],
    ids=str,
)
def test_dop_generates_by_its_own_probabilities(settings):
    model = dop.train(trees(TREEBANK), plain=True, **settings)
    check_frequencies(model, lambda tree: model.score_tree(tree).log_prob)


def test_pcfgs_generate_by_their_own_probabilities():
    for model in (pcfg.train(trees(TREEBANK), plain=True), TextGrammar.from_string(KNOWN)):
        check_frequencies(model, lambda tree, model=model: model.score_tree(tree).log_prob)


def test_empty_rules_leave_empty_nodes():
    grammar, generator = (g := TextGrammar.from_string(AWKWARD)), Generator(g)
    share = sum(generator.draw().words() == ["c"] for _ in range(DRAWS)) / DRAWS
    assert share == approx(math.exp(grammar.parse("c").sentence_log_prob), abs=0.015)


@pytest.mark.parametrize("train", [pcfg.train, dop.train, pcfg.train_latent])
def test_default_models_generate_trees_that_they_derive(train, sample):
    model, words = train(sample), {word for tree in sample for word in tree.leaves()}
    drawn = list(dopkit.generate(model, 30))
    assert drawn == list(dopkit.generate(model, 30)) != list(dopkit.generate(model, 30, seed=1))
    for tree in drawn:
        assert model.score_tree(tree).status == "ok"
        assert words.issuperset(tree.leaves())


@pytest.mark.parametrize(
    "rules", ["X -> X X [0.9999] | 'a' [0.0001]", "X -> X X X [1e0] | 'a' [1e-9]"]
)
def test_a_grammar_that_does_not_end_is_stopped(rules):
    with pytest.raises(InputError, match="whether the grammar is consistent"):
        list(dopkit.generate(TextGrammar.from_string(rules), 50, max_words=5))


@pytest.mark.parametrize(
    ("prob", "expected"),
    [(0.4, [True, 1, 3]), (0.5, [True, 1, "infinite"]), (0.6, [False, 2 / 3, None])],
)
def test_consistency_has_a_closed_form(prob, expected):
    grammar = TextGrammar.from_string(
        f"%start X\nX -> X X [{prob}] | 'a' [{1 - prob}]\nY -> Y Y [1]"
    )
    assert [*dopkit.describe(grammar)["probability"].values()] == approx(expected)


def test_a_dead_end_loses_its_mass():
    grammar = TextGrammar.from_string("S -> 'a' [0.7] | Y [0.3]\nY -> Y 'a' [1]")
    assert dopkit.describe(grammar)["probability"]["mass_of_finite_trees"] == approx(0.7)


def test_a_treebank_pcfg_has_the_treebanks_mean_length(sample):
    facts = dopkit.describe(pcfg.train(sample))
    tokens = sum(len(tree.leaves()) for tree in sample)
    assert (facts["training_data"]["trees"], facts["training_data"]["tokens"]) == (360, tokens)
    assert facts["probability"]["consistent"]
    assert facts["probability"]["mean_length"] == approx(tokens / 360)


def test_the_commands(dopkit, write):
    dopkit("train", "dop", SAMPLE, "-o", "model", "--max-depth", 2)
    assert (
        json.loads(dopkit("info", "model", "--format", "json").stdout)["settings"]["max_depth"] == 2
    )
    drawn = trees(dopkit("generate", "model", "-n", 3, "--format", "brackets").stdout)
    lines = dopkit("generate", "model", "-n", 3).stdout.splitlines()
    assert [line.split() for line in lines] == [tree.words() for tree in drawn]
    write("wild", "X -> X X [0.6] | 'a' [0.4]")
    assert "Dropped" in dopkit("generate", "wild", "-n", 20).stderr
    assert "consistent            no" in dopkit("info", "wild").stdout
    write("list", "(S (N ) (V naps))\t2\n(N cat)\t1\n")
    assert dopkit("generate", "list", "-n", 1).stdout == "cat naps\n"
    assert "list of fragments" in dopkit("info", "list").stdout
