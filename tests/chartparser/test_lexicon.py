import itertools
import math
import sys

import numpy as np
from pytest import approx

import pcfg
from chartparser.lexicon.spelling import Spelling, class_path, find_classes
from tests.support.oracles import trees


def test_each_tag_sums_to_one_over_words_and_classes(model):
    lexicon = model.lexicon
    probs = lexicon.probs(np.arange(lexicon.entry_count))
    assert probs.sum(axis=0) == approx(1, abs=1e-12)
    assert (probs > 0).all()


def test_every_character_together_has_probability_one():
    spelling = Spelling.learn(["Ab", "b-2"])
    total = math.fsum(math.exp(spelling.log_prob(chr(c))) for c in range(sys.maxunicode + 1))
    assert total == approx(spelling.stop_prob)


def test_class_masses_match_enumeration():
    spelling = Spelling("aB-", np.array([0.5, 0.3, 0.2]), np.full(6, 1e-300), stop_prob=0.9)
    strings = ["".join(s) for n in range(1, 9) for s in itertools.product("aB-", repeat=n)]
    classes = find_classes(["aa", "aaa", "Ba-a", "Baa-a", "B", "B", "-aB", "-aaB"])
    expected = dict.fromkeys(classes, 0)
    for string in strings:
        for name in set(class_path(string)) & set(classes):
            expected[name] += math.exp(spelling.log_prob(string))
    assert len(classes) > 8
    assert spelling.path_probs(classes) == approx(list(expected.values()), abs=2e-8)


def test_classes_and_listed_words_divide_all_spellings_among_them(model):
    tables = model.lexicon.smoothing
    listed = [*model.lexicon.vocabulary, *tables.recased]
    taken = sum(math.exp(tables.spelling.log_prob(word)) for word in listed)
    assert tables.class_spelling_probs.sum() + taken == approx(1, abs=1e-12)


def test_a_longer_unknown_word_is_less_probable(model):
    short, long = (model.parse(["Flights", "to", "Z" + "q" * n, "."]) for n in (6, 900))
    assert short.sentence_log_prob > long.sentence_log_prob + 1000 > -math.inf


def test_suffixes_and_shapes_are_learnt_for_any_language():
    stems = ["дом", "кот", "лес", "мир", "сад", "нос", "дым", "луг"]
    text = " ".join(
        f"(S (X (A {s}ый))) (S (X (V {s}ать))) (S (X (D {len(s)}{i})))" for i, s in enumerate(stems)
    )
    model = pcfg.train(trees(text))
    assert [model.parse([word]).tree.pos()[0][1] for word in ("новый", "знать", "97")] == [*"AVD"]


def test_a_known_word_may_take_an_unseen_tag():
    model = pcfg.train(
        trees("""
        (S (NP (NNP Mark)) (VP (VBZ reads)))
        (S (VP (VB mark) (NP (DT the) (NN page))))""")
    )
    assert str(model.parse("Mark the page")) == "(S (VP (VB Mark) (NP (DT the) (NN page))))"
