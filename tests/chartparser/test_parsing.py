"""The trained models as their users meet them."""

import math

import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import dop
import dopkit
import pcfg
import treebanks
from dopkit import Options, parse_all
from tests.support.oracles import random_treebank, trees
from treebanks import InputError, to_brackets

DECODERS = ["brackets", "viterbi", "sample"]
every_trainer = pytest.mark.parametrize(
    ("front_end", "plain"), [(pcfg, False), (pcfg, True), (dop, False), (dop, True)]
)


@every_trainer
@pytest.mark.parametrize(
    "text",
    [
        "(NP (N salt) and (N oil))",
        "(ROOT (NP (NN rain)) (. !))",
        "(ROOT (S (VP (V go) (NP (QP (R about) (C ten))))))",
        "(TOP (A+B (@ x) (C^D y) (E~F z)))",
        "(NN word)",
    ],
)
def test_a_lone_tree_comes_back_as_written(front_end, plain, text):
    (tree,) = trees(text)
    model = front_end.train([tree], plain=plain)
    for decode in DECODERS:
        assert str(model.parse(tree.words(), decode=decode)) == text


def test_labels_that_share_a_span_keep_their_order_and_number():
    text = "(S (NP (NP (A a) (B b))) (QP (NP (C c) (D d))))"
    assert str(pcfg.train(trees(text)).parse([*"abcd"])) == text


def test_the_plain_pcfg_is_nltks():
    for seed in range(15):
        treebank = random_treebank(seed, cycles=True, size=6)
        rules = [rule for tree in treebank for rule in tree.productions()]
        theirs = nltk.ViterbiParser(nltk.induce_pcfg(nltk.Nonterminal("S"), rules))
        ours = pcfg.train(treebank, plain=True)
        for tree in treebank:
            (expected,) = theirs.parse(tree.leaves())
            assert ours.parse(tree.leaves()).log_prob == approx(math.log(expected.prob()))


@pytest.mark.parametrize("decode", DECODERS)
def test_pruned_search_is_close_to_exact_search(model, sample, decode):
    for words in [tree.leaves() for tree in sample if len(tree.leaves()) == 6][:4]:
        pruned, exact = (model.parse(words, decode=decode, exact=flag) for flag in (False, True))
        assert (pruned.exact, exact.exact) == (False, True)
        assert pruned.flat == exact.flat
        assert exact.sentence_log_prob - 0.7 < pruned.sentence_log_prob
        assert pruned.sentence_log_prob <= exact.sentence_log_prob + 1e-5
        if decode != "brackets":
            assert pruned.log_prob <= pruned.sentence_log_prob + 1e-5


@pytest.mark.parametrize("decode", DECODERS)
def test_the_default_pcfgs_sum_is_exact_however_hard_it_prunes(sample, decode):
    model, words = pcfg.train(sample), ["Book", "a", "flight", "to", "Denver", "to", "fly", "."]
    pruned, exact = model.parse(words, decode=decode, pruning=3000), model.parse(words, exact=True)
    assert pruned.sentence_log_prob == approx(exact.sentence_log_prob, abs=1e-9)
    assert "lower_bound" not in pruned.record()
    held = model.parse(words, decode=decode, pruning=3000, root="S")
    assert held.record()["lower_bound"]
    assert held.sentence_log_prob < exact.sentence_log_prob - 1e-3


def test_the_default_pcfgs_sum_on_craft(data):
    model = pcfg.train(treebanks.read_flat(data / "craft/train"))
    lines = (
        "Prx1 : : cre mice died .",
        "Each experimental group included a sample size of at least four .",
    )
    sums = [model.parse(line.split()).sentence_log_prob for line in lines]
    assert sums == approx([-62.99, -89.62], abs=0.005)


def test_words_decide_an_attachment(sample):
    model = dop.train(sample)
    verb = model.parse("Book the flight with my credit card.").tree[0, 0]
    noun = model.parse("Book the flight with a stop in Denver.").tree[0, 0]
    assert [[child.label() for child in vp] for vp in (verb, noun)] == [
        ["VB", "NP", "PP"],
        ["VB", "NP"],
    ]


def test_given_tags_are_kept(model):
    words, tags = ["Book", "a", "flight", "."], ["NN", "DT", "NN", "."]
    assert [tag for _, tag in model.parse(words, tags).tree.pos()] == tags
    assert model.parse(words).tree.pos()[0] == ("Book", "VB")
    unknown = model.parse(words, ["ZZ", *tags[1:]])
    assert (unknown.status, unknown.tree.pos()[0]) == ("fallback", ("Book", "ZZ"))
    assert "'ZZ'" in unknown.reason


def test_the_length_limit(model):
    below, at, above = (model.parse(["flights"] * n, max_length=5) for n in (4, 5, 6))
    assert [parse.status for parse in (below, at, above)] == ["ok", "ok", "fallback"]
    assert str(above) == "(ROOT (NOPARSE" + " (NNS flights)" * 6 + "))"


def test_500_words_parse_without_underflow(model):
    words = ["Show", "flights", *["from", "Boston", "to", "Denver"] * 124, "today", "."]
    parse = model.parse(words)
    assert (len(words), parse.status, parse.reason) == (500, "ok", None)
    assert -math.inf < parse.sentence_log_prob < -750
    assert model.parse([*words, "."]).status == "fallback"


def test_the_coarse_grammar_steps_in():
    """With its parent's label, an X over B B is known only under Y."""
    model = pcfg.train(trees("(S (X (A a) (A a)) (Y (X (B b) (B b)) (C c)))"))
    parse = model.parse([*"bbbbc"], [*"BBBBC"])
    assert (parse.status, parse.sentence_log_prob) == ("ok", None)
    assert "coarse" in parse.reason
    assert str(parse) == "(S (X (B b) (B b)) (Y (X (B b) (B b)) (C c)))"


@settings(deadline=None)
@given(text=st.text(max_size=30) | st.text("a\"'`“’.-( \u00a0", max_size=12))
def test_any_text_gets_a_tree_over_its_tokens(model, text):
    parse = model.parse(text)
    assert trees(to_brackets(parse.flat))[0].words() == list(parse.tokens) == model.tokenise(text)


def test_spellings_of_one_word_parse_alike():
    model = pcfg.train(trees("(S (N café) (-LSB- -LSB-) (V n’t))"), plain=True)
    assert model.parse(["cafe\u0301", "[", "n't"]).status == "ok"


def test_bad_arguments(model):
    with pytest.raises(InputError, match="without spaces"):
        model.parse(["New York"])
    with pytest.raises(InputError, match="2 tokens but 1 tags"):
        model.parse(["a", "b"], ["DT"])
    with pytest.raises(ValueError, match="decode must be"):
        model.parse("a", decode="best")
    with pytest.raises(InputError, match="no trees"):
        pcfg.train([])


def test_results_do_not_depend_on_the_number_of_jobs_but_on_the_seed(model, sample):
    sentences = [tree.leaves()[::-1] for tree in sample[:60]]
    one, three, reseeded = (
        list(parse_all(model, sentences, Options("sample", samples=3, seed=seed), jobs))
        for seed, jobs in ((0, 1), (0, 3), (1, 1))
    )
    assert one == three != reseeded


@pytest.mark.parametrize(("front_end", "least_f1"), [(pcfg, 79.5), (dop, 84.0)])
def test_accuracy_on_craft(data, tmp_path, front_end, least_f1):
    front_end.train(treebanks.read_flat(data / "craft/train")).save(tmp_path / "model")
    model, dev = dopkit.load(tmp_path / "model"), list(treebanks.read_flat(data / "craft/dev"))
    parses = list(parse_all(model, [tree.words() for tree in dev], Options(sums=False), jobs=2))
    assert {(parse.status, parse.reason) for parse in parses} == {("ok", None)}
    quick = [(g, p.flat) for g, p in zip(dev, parses, strict=True) if len(g.leaves) <= 40][::4]
    assert treebanks.evaluate(*zip(*quick, strict=True)).f1 >= least_f1
