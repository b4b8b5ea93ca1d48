"""Restrictions, estimators and listings against the fragments themselves, one by one."""

import itertools
import math
import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from nltk import Tree
from pytest import approx

import dop
import dopkit
import pcfg
from dop.estimators.held_out import likeliest_stop_probs
from dop.fragments.file import fragment_lines
from dop.subtrees import TreebankGraph
from tests.support.dop_oracles import (
    BOD,
    HEADS,
    assert_scores_match,
    explicit_grammar,
    forest_of,
    recurring,
    text_of,
)
from tests.support.oracles import (
    all_derivations,
    as_tuple,
    dop_by_frontiers,
    fragments_at,
    log,
    nodes_of,
    random_treebank,
    trees,
)
from treebanks import InputError, InputWarning, read_flat
from treebanks.transforms.heads import HeadRules

LIMITS = [
    {},
    {"max_depth": 1},
    {"max_depth": 2},
    {"max_depth": 3},
    {"max_words": 0},
    {"max_words": 1},
    {"max_words": 3},
    {"max_sites": 0},
    {"max_sites": 2},
    {"max_nonhead_words": 0},
    {"max_nonhead_words": 1},
    {"head_word": True},
    {"min_frequency": 2},
    {"recurring": True},
    {"max_depth": 3, "max_words": 2, "max_sites": 2},
    {"head_word": True, "max_nonhead_words": 1, "max_words": 2},
    {"min_frequency": 2, "max_depth": 2, "max_nonhead_words": 1},
]


@pytest.fixture
def heads(write):
    return str(write("heads", HEADS))


@pytest.mark.parametrize("estimator", ["dop1", "equal-weights", "bonnema"])
@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_models_and_listings_equal_the_explicit_grammar(estimator, limits, heads, write):
    settings = dop.Settings(plain=True, estimator=estimator, head_rules=heads, **limits)
    for seed in range(6):
        treebank = random_treebank(seed, cycles=seed % 2, size=5, longest=5)
        counts, probs = explicit_grammar(treebank, estimator, limits)
        listing = dop.Listing(treebank, settings, all_rules=True)
        listed = list(listing)
        assert sorted((f.text, f.frequency) for f in listed) == sorted(
            (text_of(f), count) for f, count in counts.items()
        )
        assert {f.text: f.prob for f in listed} == approx({text_of(f): p for f, p in probs.items()})
        if estimator == "dop1":
            assert listing.totals() == Counter(f[0] for f in Counter(counts).elements())

        models = [dop.train(treebank, settings)]
        lines = [re.sub(r"\t\d+\t", "\t", line) for line in fragment_lines(listing)]  # no counts
        models.append(dopkit.load(write("fragments", "".join(lines))))
        for words in (treebank[0].leaves()[:4], ["x", "y"]):
            expected = [log(dop_by_frontiers(probs, "S", words, combine)) for combine in (sum, max)]
            for model in models:
                parse = model.parse(words, decode="viterbi")
                found = [parse.sentence_log_prob, parse.log_prob]
                assert found == (
                    [None] * 2 if math.isinf(expected[0]) else approx(expected, abs=1e-9)
                )


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_posteriors_under_limits_match_enumeration(loops, limits, heads):
    for seed, estimator in itertools.product(range(4), ["dop1", "bonnema"]):
        treebank = random_treebank(seed)
        model = dop.train(treebank, plain=True, estimator=estimator, head_rules=heads, **limits)
        words, probs = treebank[0].leaves(), explicit_grammar(treebank, estimator, limits)[1]
        derivations = all_derivations(probs, "S", words)
        for single_precision, tolerance in ((False, 1e-10), (True, 1e-5)):
            scores = loops.DopScores(
                forest_of(model, words), model.parser.scorer.fragments, single_precision
            )
            assert_scores_match(model, scores, derivations, tolerance)


def test_the_random_treebanks_have_nodes_of_one_to_four_children():
    treebanks = [random_treebank(seed, cycles=seed % 2, size=5, longest=5) for seed in range(6)]
    assert {len(n) for bank in treebanks for tree in bank for n in tree.subtrees()} == {1, 2, 3, 4}


def test_recurring_fragments_are_those_of_all_pairs():
    for seed in range(30):
        treebank = random_treebank(seed, cycles=True, size=25, longest=6)
        listed = sorted(fragment.text for fragment in dop.Listing(treebank, recurring=True))
        assert listed == sorted(map(text_of, recurring(treebank)))


def test_bods_totals_and_a_count_past_any_float():
    assert dop.Listing(BOD).totals() == {"NP": 4, "S": 20, "V": 2, "VP": 8}
    wide = dop.Listing([Tree("S", [Tree("A", ["a"])] * 1100)])
    assert wide.totals()["S"] == 2**1100
    with pytest.raises(InputError, match=r"up to 1.4e331 fragments.*--max-depth"):
        iter(wide)


def test_listings_and_automata_have_a_budget(sample):
    with pytest.raises(InputError, match="more than 500 fragments"):
        dop.train(sample, min_frequency=2, max_fragments=500)
    with pytest.raises(InputError, match="automaton"):
        dop.train(sample, max_words=12, max_sites=12, max_depth=8)


@pytest.mark.parametrize("plain", [False, True])
def test_depth_one_is_the_pcfg(sample, plain):
    models = dop.train(sample, plain=plain, max_depth=1), pcfg.train(sample, plain=plain)
    for tree in sample[:5]:
        a, b = (model.parse(tree.leaves(), decode="viterbi", exact=True) for model in models)
        assert (a.log_prob, a.sentence_log_prob) == approx((b.log_prob, b.sentence_log_prob))


@pytest.mark.parametrize(
    "changes",
    [*LIMITS[2:], {"estimator": "dop1"}, {"unknown_words": "dop2"}, {"unknown_words": "dop3"}],
    ids=str,
)
def test_annotated_models_keep_their_limits_and_their_files(sample, changes, tmp_path):
    dop.train(sample[:120], **changes).save(tmp_path / "model")
    model = dopkit.load(tmp_path / "model")
    for tree in sample[:3]:
        parse = model.parse(tree.leaves(), derivation=True)
        assert parse.log_prob == approx(sum(step.log_prob for step in parse.derivation))
        for step in parse.derivation:
            fragment = Tree.fromstring(step.fragment)
            if len(list(fragment.subtrees(len))) > 3:  # more than a rule with a unary chain on top
                assert len(fragment.leaves()) <= changes.get("max_words", math.inf)
                assert len(list(fragment.subtrees(lambda t: not t))) <= changes.get(
                    "max_sites", math.inf
                )
                assert depth_of(fragment) <= changes.get("max_depth", math.inf)


def depth_of(tree):
    return 1 + max(map(depth_of, tree)) if isinstance(tree, Tree) and len(tree) else 0


def test_held_out_trees_show_where_to_stop():
    """What is under A follows from the tree around it, and what is under B does not."""
    rng = np.random.default_rng(0)
    text = " ".join(
        f"(S (K k{k}) (A (X x{k})) (B (Y y{rng.integers(200)})))"
        for k in rng.integers(12, size=3000)
    )
    subtrees = TreebankGraph.of(
        trees(text), dop.Settings(plain=True, estimator="held-out").resolved()
    )
    probs = dict(zip(subtrees.counts.symbols, likeliest_stop_probs(subtrees), strict=True))
    assert max(probs["A"], probs["X"]) < 0.5 < min(probs["B"], probs["Y"])


def test_an_edited_fragment_file(write):
    text = '\ufeff# mine\r\n(S (NP ) (VP (V says) (Q )))  3\r\n"(Q "")"\t\t1\r\n\r\n'
    text += "(NP Mary)\t0.2 # was 20\n(NP Sue) 0.6"
    model = dopkit.load(write("fragments.tsv", text))
    parse = model.parse(["Mary", "says", '"'])
    assert (str(parse), parse.log_prob) == ('(S (NP Mary) (VP (V says) (Q ")))', approx(log(0.25)))
    assert model.parse(["Mary", "says", "says"]).status == "fallback"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (A a))\n", "line 1: expected a weight.*dopkit train"),
        ("(S a) 1\n(S b) 0,5\n", "line 2: expected a weight"),
        ("(S a) 1\n(S (A b) 1\n", "line 2: .* never closed"),
        ("(S a),2,0.5\n", "with tabs between"),
        ("fragment\tcount\tprobability\n(S a) 1 0.5\n(S b) 1\n", "line 3: this line has 1 number"),
        ("(S ) 1\n", "line 1: expected one fragment"),
        ("%start T\n(S a) 1\n", "start symbol T"),
        ("(S (A )) 1\n", "no fragment has a word"),
    ],
)
def test_bad_fragment_files(write, text, message):
    with pytest.raises(InputError, match=message):
        dopkit.load(write("fragments", text))


def test_edits_that_would_go_unnoticed_get_a_warning(write):
    text = "".join(fragment_lines(dop.Listing(BOD)))
    with pytest.warns(InputWarning, match="out of step"):
        dopkit.load(write("edited", text.replace("(NP Mary)\t1", "(NP Mary)\t100")))
    with pytest.warns(InputWarning, match="no fragment has Np at its root"):
        dopkit.load(write("edited", text + "(VP (V ) (Np )) 1 0.125"))


def test_a_limit_that_no_tree_reaches_is_no_limit():
    assert dop.Listing(BOD, max_depth=300, max_words=500).totals() == dop.Listing(BOD).totals()


def test_head_rules(write):
    english = HeadRules.read()
    assert english.head("NP", ["DT", "NN", "NNS", "PP"]) == 2
    assert english.head("S", ["NP", "VP", "."]) == 1
    assert english.head("TITLE", ["``", "NP"]) == 1
    with pytest.raises(InputError, match="line 2: expected a label"):
        HeadRules.read(write("heads", "S left VP\nNP up NN"))
    with pytest.warns(InputWarning, match="--head-rules"):
        dop.train(trees("(IP (DP (D a) (N b)) (V c))"), head_word=True)


def test_dop2_gives_an_unknown_word_every_tag():
    words, probs = ["Mary", "sees", "Susan"], explicit_grammar_of_bod()
    probs |= {("V", "sees"): 1, ("NP", "sees"): 1}
    parse = dop.train(BOD, plain=True, unknown_words="dop2").parse(words)
    assert str(parse) == "(S (NP Mary) (VP (V sees) (NP Susan)))"
    assert parse.log_prob == approx(log(sum(p for p, _, _ in all_derivations(probs, "S", words))))
    assert dop.train(BOD, plain=True).parse(words).status == "fallback"


def explicit_grammar_of_bod():
    counts = Counter(
        f for tree in BOD for n in nodes_of(as_tuple(tree)) for f, _ in fragments_at(n)
    )
    totals = Counter(f[0] for f in counts.elements())
    return {f: count / totals[f[0]] for f, count in counts.items()}


def refilled(fragment, vocabulary):
    """The fragment with every choice of words under its open tags."""
    if len(fragment) == 1 or fragment[0] == "D":
        return [fragment]
    if isinstance(fragment[1], str):
        return [(fragment[0], word) for word in vocabulary]
    choices = itertools.product(*(refilled(child, vocabulary) for child in fragment[1:]))
    return [(fragment[0], *children) for children in choices]


def test_dop3_equals_good_turing_over_every_possible_fragment():
    text = """(S (NP (D the) (N dog)) (VP (V barks)))
              (S (NP (D the) (N cat)) (VP (V sees) (N mice)))
              (S (NP (D the) (N dog)) (VP (V naps)))"""
    treebank = [tree.to_nltk() for tree in trees(text)]
    nodes = [node for tree in treebank for node in nodes_of(as_tuple(tree))]
    seen = Counter(f for node in nodes for f, _ in fragments_at(node))
    by_label, probs = defaultdict(set), {}
    for fragment in seen:
        by_label[fragment[0]].update(
            refilled(fragment, ["dog", "cat", "mice", "barks", "sees", "naps", "?"])
        )
    for possible in by_label.values():
        n = Counter(seen[f] for f in possible)
        star = {r: (r + 1) * n[r + 1] / n[r] for r in list(n)}
        star = {r: new if r == 0 or 0 < new < r else r for r, new in star.items()}
        star[0] = min(star.values())
        probs |= {f: star[seen[f]] / sum(star[r] * n[r] for r in n) for f in possible}

    model = dop.train(treebank, plain=True, unknown_words="dop3")
    for words in (["the", "?", "barks"], ["the", "barks", "dog", "?"], ["the", "dog", "naps"]):
        parse = model.parse(words, decode="viterbi")
        expected = [log(dop_by_frontiers(probs, "S", words, combine)) for combine in (sum, max)]
        assert [parse.sentence_log_prob, parse.log_prob] == approx(expected)
    assert model.parse(["the", "the", "barks"]).status == "fallback"


def test_a_plain_model_with_spelling_has_a_proper_lexicon():
    model = dop.train(trees("(S (A a) (A (A b) (B c)))"), plain=True, unknown_words="spelling")
    totals = model.lexicon.probs(np.arange(model.lexicon.entry_count)).sum(axis=0)
    assert dict(zip(model.counts.symbols, totals, strict=False)) == approx({"A": 2 / 6, "B": 1})


def test_counts_on_craft_need_no_list(data):
    listing = dop.Listing(read_flat(data / "craft/dev"))
    assert listing.totals()["ROOT"] > 10**60
    with pytest.raises(InputError, match="fragments to list"):
        iter(listing)
