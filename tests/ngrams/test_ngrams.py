"""N-gram models from text, and ARPA files."""

import csv
import itertools
import json
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from pytest import approx

import dop
import ngrams
from chartparser.storage import FORMAT_VERSION
from ngrams.smoothing.interpolation import Evidence, fit_weights
from tests.support.ngram_oracles import ARPA, agrees_with_kenlm, gram_counts, zipfian
from tests.support.samples import RELEASED, SAMPLE, WORDS
from treebanks import InputError

SMOOTHED = ["kneser-ney", "katz", "interpolation", "interpolation-fixed"]
SETUPS = [*itertools.product([*SMOOTHED, "mle"], [1, 2, 3, 4]), ("similarity", 2)]
TINY = [
    ["a"],
    ["a b", "b a c"],
    ["a a a a a a a a a"] * 7,
    ["<unk> a", "a <unk>", "a a", "<unk> <unk>"],
]


@pytest.fixture(scope="module")
def text(sample):
    return [tree.leaves() for tree in sample]


@pytest.mark.parametrize(("smoothing", "order"), SETUPS)
def test_every_context_sums_to_one_and_new_words_get_mass(smoothing, order, text):
    for corpus in [*([line.split() for line in lines] for lines in TINY), text]:
        model = ngrams.train(corpus, order, smoothing)
        some = ["<s>", "new", *dict.fromkeys(corpus[0] + corpus[-1])][:6]
        for history in [*itertools.product(some, repeat=2), ["<s>", *corpus[0][:2]], []]:
            assert sum(model.distribution(history).values()) == approx(1, abs=1e-9)
            assert model.prob("new", history) > 0 or smoothing == "mle"


def test_two_sentences_and_a_new_word():
    total = ngrams.perplexity(ngrams.train([["a", "b"], ["b", "c"]]), [["a", "z", "c"], [], ["b"]])
    assert (total.sentences, total.words, total.unseen_words) == (2, 4, 1)
    events = [m.events for m in (total.all_words, total.seen_words, total.seen_sentences)]
    assert events == [6, 5, 2]
    assert 1 < total.all_words.perplexity < math.inf


def test_relative_frequencies(text):
    model, threes, twos = ngrams.train(text, 3, "mle"), gram_counts(text, 3), gram_counts(text, 2)
    for gram, count in threes.most_common()[::20]:
        assert model.prob(gram[2], gram[:2]) == approx(count / twos[gram[:2]])
    assert ngrams.perplexity(model, [["new"]]).all_words.perplexity == math.inf


def test_kneser_ney_by_the_book():
    text = zipfian(0, 400)
    counts = {n: gram_counts(text, n) for n in (1, 2, 3)}
    for n in (1, 2):
        followed = Counter(gram[1:] for gram in counts[n + 1])
        counts[n] = {g: followed.get(g, c) for g, c in counts[n].items() if g != ("<s>",)}

    def prob(gram):
        if not gram:
            return 0
        table = counts[len(gram)]
        tally = Counter(table.values())
        y = tally[1] / (tally[1] + 2 * tally[2])
        discounts = [0, *(c - (c + 1) * y * tally[c + 1] / tally[c] for c in (1, 2, 3))]
        after = [count for other, count in table.items() if other[:-1] == gram[:-1]]
        if not after:
            return prob(gram[1:])
        own, rest = table.get(gram, 0), sum(discounts[min(count, 3)] for count in after)
        return (own - discounts[min(own, 3)] + rest * prob(gram[1:])) / sum(after)

    model = ngrams.train(text)
    for gram in gram_counts(zipfian(1, 20), 3):
        if gram[2:] in counts[1]:
            assert model.prob(gram[2], gram[:2]) == approx(prob(gram))


def test_katz_discounts_small_counts_as_good_and_turing_say():
    text = zipfian(0, 4000)
    model, twos, ones = ngrams.train(text, 2, "katz"), gram_counts(text, 2), gram_counts(text, 1)
    tally = Counter(twos.values())
    reliable = 6 * tally[6] / tally[1]
    for (first, second), count in twos.most_common()[::40]:
        turing = (count + 1) * tally[count + 1] / tally[count] if count <= 5 else count
        kept = (turing - count * reliable) / (1 - reliable)
        assert model.prob(second, [first]) == approx(kept / ones[first,])
    unseen = [word for (word,) in ones if ("w9", word) not in twos and word != "<s>"]
    assert np.ptp([model.prob(word, ["w9"]) / model.prob(word) for word in unseen]) < 1e-12


def test_em_finds_the_weights_of_a_known_mixture():
    rng = np.random.default_rng(0)
    buckets = rng.integers(1, 3, 40_000)
    is_own = rng.random(len(buckets)) < np.array([0, 0.2, 0.9])[buckets]
    words = np.where(is_own, 0, rng.integers(0, 4, len(buckets)))  # the longer history says 0
    evidence = [Evidence(buckets * 0 + 1, words * 0 + 0.25), Evidence(buckets, 1.0 * (words == 0))]
    assert fit_weights(evidence, words < 0)[1, 1:3] == approx([0.2, 0.9], abs=0.02)


def test_weights_by_history_fit_held_out_text_better_than_fixed_ones(text):
    by_history, fixed = (
        ngrams.perplexity(ngrams.train(text[::2], 3, name, held_out=text[1::2]), text[1::2])
        for name in ("interpolation", "interpolation-fixed")
    )
    assert by_history.all_words.perplexity < 0.99 * fixed.all_words.perplexity


@pytest.mark.parametrize("settings", [{}, {"neighbours": 5, "max_distance": 0.6, "beta": 2}])
def test_similarity_by_the_paper(text, settings):
    katz, seen = ngrams.train(text, 2, "katz"), gram_counts(text, 2)
    model = ngrams.train(text, smoothing="similarity", **settings)
    k, t, beta = ({"neighbours": 60, "max_distance": 2.5, "beta": 4} | settings).values()
    rows = {first: np.array([*katz.distribution([first]).values()]) for first, _ in seen}
    words, unigrams = map(np.array, zip(*katz.distribution().items(), strict=True))
    checked = 0
    for first in list(rows)[::12]:
        own = rows[first]
        far = sorted((own @ np.log10(own / row), b) for b, row in rows.items() if b != first)
        if far[k][0] - far[k - 1][0] < 1e-9 and far[k][0] <= t:
            continue  # either of a tie will do
        near = [(10 ** (-beta * d), rows[b]) for d, b in far[:k] if d <= t]
        similar = sum(w * row for w, row in near) / sum(w for w, _ in near) if near else unigrams
        new = np.array([(first, word) not in seen for word in words])
        mixed = 0.15 * unigrams + 0.85 * similar
        expected = np.where(new, mixed * own[new].sum() / mixed[new].sum(), own)
        assert [*model.distribution([first]).values()] == approx(expected)
        checked += 1
    assert checked > 10


@pytest.mark.parametrize(("smoothing", "order"), SETUPS)
def test_files_and_pickles_score_the_same(smoothing, order, text, tmp_path):
    model = ngrams.train(text[::2], order, smoothing)
    copies = [pickle.loads(pickle.dumps(model))]
    for name in ["model", "model.arpa.gz"][: 1 + (smoothing != "similarity")]:
        model.save(tmp_path / name)
        copies.append(ngrams.load(tmp_path / name))
    own, *others = (
        np.concatenate([each.log_probs for each in ngrams.score(copy, text[:60])])
        for copy in [model, *copies]
    )
    assert all(other == approx(own, abs=1e-5) for other in others)


@pytest.mark.parametrize("name", ["ngram", "similarity", "grammar-ngram"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_files_of_every_released_format_open_whole(name, version):
    """These files are never made again."""
    expected = json.loads((RELEASED / "expected-ngrams.json").read_text())[f"1.{name}"]
    (score,) = ngrams.score(ngrams.load(RELEASED / f"{version}.{name}"), [[*WORDS, "stoats"]])
    assert score.surprisals == approx(expected, abs=1e-4)


@pytest.mark.parametrize(("smoothing", "order"), [s for s in SETUPS[:-1] if s[1] > 1])
def test_kenlm_gives_the_same_scores(smoothing, order, text, tmp_path):
    odd = ["“", "-LRB-", "(", "café", "a\u200ab", "\\2-grams:"]
    ngrams.train([*text[::2], odd], order, smoothing).save(tmp_path / "model.arpa")
    agrees_with_kenlm(tmp_path / "model.arpa", [*text, odd, ["”", "’s", "-RRB-"]])


def test_a_pruned_arpa_file_with_spaces(write):
    model = ngrams.load(write("a.arpa", "\ufeff" + ARPA.replace("\n", "\r\n")))
    first, second = ngrams.score(model, [["a", "b", "z"], ["b", "a", "b"]])
    assert first.log_probs / math.log(10) == approx([-0.2, -0.1, -1, -0.6])
    assert second.log_probs / math.log(10) == approx([-1.2, -0.4, -0.05, -0.6])


def test_an_arpa_file_of_order_one_without_unknown_words(write):
    path = write("one", "\\data\\\nngram 1=2\n\\1-grams:\n-0.5\t</s>\n-1\tcafe\u0301\n\\end\\\n")
    total = ngrams.perplexity(ngrams.load(path), [["café", "z"]])
    assert total.all_words.perplexity == math.inf
    assert total.seen_words.perplexity == approx(10**0.75)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\\n", "", "cut short"),
        ("ngram 2=2", "ngram 2=3", "2 2-grams, not 3"),
        ("-0.3 a b", "-0.3 a c", "line 17: the word 'c'"),
        ("-0.3 a b", "0.3 a b", "line 17: expected a log"),
        ("-0.3 a b", "nan a b", "line 17: expected a log"),
        ("-0.3 a b", "-0.3 <s> a", "'<s> a' twice"),
        ("</s>", "c", "no </s>"),
        ("\\data\\", "", "ends before"),
    ],
)
def test_a_bad_arpa_file_is_refused(write, old, new, message):
    with pytest.raises(InputError, match=message):
        ngrams.load(write("a.arpa", ARPA.replace(old, new)))


def test_marks_and_accents_change_nothing():
    plain, marked = (ngrams.train([line.split(), ["b"]]) for line in ("é b", "<s> e\u0301 b </s>"))
    assert marked.distribution(["<s>"]) == plain.distribution(["<s>"])
    for bad in (["a b"], [["a", "</s>", "b"]], [["a b"]], [[]]):
        with pytest.raises(InputError):
            ngrams.train(bad)


def test_raw_text_is_split_as_the_models_words_are():
    text = [["wild", "-", "type", "mice"], ["knock", "-", "out", "AT&T"]]
    assert ngrams.train(text).tokenise("wild-out AT&T.") == ["wild", "-", "out", "AT&T", "."]


def test_the_commands(dopkit, write):
    dopkit("ngram", "train", SAMPLE, "--input", "trees", "-o", "m")
    write("m.arpa", dopkit("export", "m").stdout)
    write("mine.txt", "a\nthe <s> tag\n")
    write("test", "Show me =fares .\n\nBook it .\n")
    own, other = (
        json.loads(dopkit("ngram", "score", name, "test", "--format", "json").stdout)
        for name in ("m", "m.arpa")
    )
    assert own == approx(other)
    assert (own["sentences"], own["unseen_words"]) == (2, 1)
    lines = dopkit("ngram", "score", "m", "test", "--per", "word", "--format", "csv").stdout
    rows = list(csv.DictReader(lines.splitlines()))
    assert (rows[2]["word"], rows[-1]["sentence"]) == ("'=fares", "3")
    bits, spelling = (np.mean([float(row[x]) for row in rows]) for x in ("surprisal", "spelling"))
    assert (bits, bits + spelling) == approx(
        (own["cross_entropy_unseen_as_unk"], own["cross_entropy"])
    )
    lines = dopkit("ngram", "score", "m", "test", "--per", "sentence", "--format", "json").stdout
    assert [json.loads(x)["log_prob"] is None for x in lines.splitlines()] == [False, True, False]
    assert "kneser-ney" in dopkit("info", "m").stdout
    assert "--input text" in dopkit("ngram", "score", "m", stdin="Book it.").stderr
    for message, command in {
        "no ARPA form": "ngram train test --smoothing similarity -o s.arpa",
        "its order is 2": "ngram train test --smoothing similarity --order 3 -o s",
        "is the input": "ngram train test -o test",
        "not a grammar": "parse m.arpa test",
        "is a model": "ngram score test m",
        "holds text": "ngram train test -o mine.txt",
        "holds n-grams": "collocations test -o m.arpa",
        "standard output": "ngram train test -o -",
        "mine.txt, line 2: <s>": "ngram score m mine.txt",
        "no sentence": "ngram score m",
    }.items():
        assert message in dopkit(*command.split(), status=1).stderr


@pytest.mark.parametrize("train", [ngrams.train, "dop2"])
def test_perplexity_does_not_reward_knowing_fewer_words(sample, train):
    test = [tree.leaves() for tree in sample[::10]]
    rest = [tree for number, tree in enumerate(sample) if number % 10]
    sizes = (1, 20, 300) if callable(train) else (60, 300)
    models = [
        train([tree.leaves() for tree in rest[:size]])
        if callable(train)
        else dop.train(rest[:size], unknown_words=train)
        for size in sizes
    ]
    totals = [ngrams.perplexity(model, test) for model in models]
    figures = [total.all_words.perplexity for total in totals]
    assert figures == sorted(figures, reverse=True)
    if callable(train):
        assert totals[0].unseen_as_unk.perplexity < totals[-1].unseen_as_unk.perplexity


def test_unk_in_capitals_is_unk(tmp_path):
    model = ngrams.train([["the", "<UNK>", "hunts"], ["the", "owl", "hunts"]])
    model.save(tmp_path / "m.arpa")
    assert "<UNK>" not in (tmp_path / "m.arpa").read_text()
    new, marked = ngrams.score(model, [["the", "vole"], ["the", "<UNK>"]])
    assert (new.log_prob, marked.spelling_log_prob) == (marked.log_prob, 0)
    agrees_with_kenlm(tmp_path / "m.arpa", [["the", "vole", "hunts"]])


def test_irstlms_intermediate_format_is_refused(write):
    with pytest.raises(InputError, match="compile-lm --text=yes"):
        ngrams.load(write("a.lm", "iARPA\n\n" + ARPA))


def test_huge_figures_keep_their_columns(dopkit, write):
    write("m", "\\data\\\nngram 1=3\n\\1-grams:\n-99 <s>\n-0.3 </s>\n-40 <unk>\n\\end\\\n")
    lines = dopkit("ngram", "score", "m", stdin="a b\n").stdout.splitlines()
    assert [float(figure) > 80 for figure in lines[3].split()[-2:]] == [True, True]


def test_dashes_are_no_formulas(dopkit):
    dopkit("ngram", "train", "-", "-o", "m", stdin="a")
    done = dopkit("ngram", "score", "m", "--per", "word", "--format", "csv", stdin="- -- -1+1")
    words = [row["word"] for row in csv.DictReader(done.stdout.splitlines())]
    assert words == ["-", "--", "'-1+1", "</s>"]
