"""Hidden states against the same grammar written out, with a symbol for each state."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from pytest import approx

import cython_ext as kernels
import dopkit
import pcfg
import treebanks
from pcfg.latent.layout import StateLayout
from tests.support.oracles import (
    BUDGET,
    all_parses,
    assert_close_tables,
    posterior_table,
    random_case,
    trees,
    uses_of,
)
from treebanks import InputError


class Split:
    """A random case with random states, and its expansion into an ordinary one."""

    def __init__(self, seed, choices):
        case, rng = random_case(3 * seed + 1, cycles=False), np.random.default_rng(seed)
        states = np.r_[rng.choice(choices, case.size - 1), 1]
        rows = np.array([(tag, arc) for tag in (0, 1) for arc in range(case.length)])
        layout = StateLayout(np.array(case.rules), rows[:, 0], states)
        self.case, self.layout, self.grammar = case, layout, case.kernel_input()[0]
        self.rules = [
            choice
            for rule in case.rules
            for choice in itertools.product(
                *(layout.first[s] + np.arange(states[s]) if s >= 0 else [-1] for s in rule)
            )
        ]
        self.probs = rng.uniform(0.01, 0.2, len(self.rules)).astype(np.float32)
        self.emissions = rng.uniform(0.1, 2, len(layout.cell_row)).astype(np.float32)
        self.latent = kernels.LatentGrammar(
            self.grammar, states, self.probs, rows, self.emissions, [-1] * case.length
        )
        self.cell_arc = rows[layout.cell_row, 1]
        self.table = np.zeros((case.length, states[:2].sum()))
        self.table[self.cell_arc, layout.cell_state] = (
            self.emissions * case.tag_probs[self.cell_arc, rows[layout.cell_row, 0]]
        )
        words = kernels.InputLattice(case.tag_probs, range(case.length))
        self.forest = kernels.parse_forest(self.grammar, words, BUDGET)

    def expanded(self):
        size = self.layout.state_count
        grammar = kernels.Grammar(size, size - 1, self.rules, self.probs)
        return kernels.RuleScores(
            kernels.parse_forest(grammar, kernels.InputLattice(self.table), BUDGET)
        )


@pytest.mark.parametrize("choices", [[1, 2, 3], [2, 17]])
def test_scores_and_expected_counts_match_the_expanded_grammar(loops, choices):
    parsed = 0
    for seed in range(30):
        split = Split(seed, choices)
        scores, expected = loops.LatentScores(split.forest, split.latent), split.expanded()
        assert scores.log_prob == approx(expected.log_prob, abs=1e-4)
        if not scores:
            continue
        parsed += 1
        spans, symbol = Counter(), [*split.layout.symbol_of, -2, -1]
        for (i, j, state, child), posterior in posterior_table(expected.span_posteriors()).items():
            spans[i, j, symbol[state], symbol[child]] += posterior
        assert_close_tables(posterior_table(scores.span_posteriors()), spans, 1e-4)

        _, rule_counts, word_counts, _ = loops.latent_counts(split.latent, [split.forest])
        (rules, left, _), posteriors = expected.forest.edge_table.T, expected.edge_posteriors()
        wanted = np.bincount(rules[left >= 0], posteriors[left >= 0], len(split.rules))
        assert rule_counts == approx(wanted, abs=1e-4)
        leaves = posterior_table(expected.span_posteriors())
        cells = zip(split.cell_arc, split.layout.cell_state, strict=True)
        assert word_counts == approx([leaves[arc, arc + 1, s, -2] for arc, s in cells], abs=1e-4)
    assert parsed > 10


def test_samples_follow_the_posterior():
    tested = 0
    for seed in range(60):
        split = Split(seed, [2, 3])
        if 3 <= len(all_parses(split.case)) <= 30:
            scores = kernels.LatentScores(split.forest, split.latent)
            expected = {
                uses_of(tree): math.exp(
                    kernels.LatentScores(tree, split.latent).log_prob - scores.log_prob
                )
                for tree, _ in kernels.Ranking(split.forest)
            }
            drawn = Counter(
                uses_of(kernels.most_frequent_sample(scores, 1, n)[0]) for n in range(2000)
            )
            assert_close_tables({uses: n / 2000 for uses, n in drawn.items()}, expected, 0.045)
            tested += 1
    assert tested > 5


@pytest.fixture(scope="module")
def latent(sample):
    return pcfg.train_latent(sample[36:], rounds=2)


def test_states_learn_an_agreement_that_no_label_shows(monkeypatch):
    # Each word is as common as its rival, so EM starts near a saddle that smoothing would keep.
    monkeypatch.setattr(pcfg.latent.split_merge, "SPLIT_ITERATIONS", 100)
    monkeypatch.setattr(pcfg.latent.lexicon, "STATE_SMOOTHING", 0)
    text = "(S (N cat) (V naps)) (S (N cats) (V nap)) " * 100
    model = pcfg.train_latent(trees(text), rounds=2)
    good, bad = (model.parse(words).sentence_log_prob for words in ("cat naps", "cat nap"))
    assert good > bad + 1
    assert good > math.log(0.35)  # without states it is a quarter


def test_every_state_is_a_distribution(latent):
    states, lexicon = latent.parameters.latent, latent.lexicon
    layout = StateLayout(latent.parser.pruner.rules, states.rows[:, 0], states.states)
    totals = np.bincount(layout.parent_state, states.probs, layout.state_count)
    rows = {tuple(row): number for number, row in enumerate(states.rows.tolist())}
    for entry, probs in enumerate(
        latent.parser.pruner.coarse_probs(lexicon.probs(np.arange(lexicon.entry_count)))
    ):
        for tag, prob in enumerate(probs):
            key = entry
            while (tag, key) not in rows:
                key = states.backoff_keys[key]
            cells = layout.first_cell[rows[tag, key]] + np.arange(states.states[tag])
            totals[layout.cell_state[cells]] += prob * states.emissions[cells]
    assert states.states.max() > 2
    assert totals == approx(1, abs=1e-5)


def test_the_seed_decides_the_model_and_the_threads_do_not(sample, tmp_path):
    files = []
    for seed, jobs in ((0, 1), (0, 3), (1, 3)):
        pcfg.train_latent(sample[:60], rounds=1, seed=seed, jobs=jobs).save(tmp_path / "model")
        files.append((tmp_path / "model").read_bytes())
    assert files[0] == files[1] != files[2]


def test_the_latent_model_has_probabilities(latent):
    words = ["Show", "flights", "to", "Zed", "."]
    parse, exact = latent.parse(words, decode="sample"), latent.parse(words, exact=True)
    assert latent.score_tree(parse.tree).log_prob == approx(parse.log_prob, abs=1e-4)
    assert parse.log_prob <= parse.sentence_log_prob <= exact.sentence_log_prob + 1e-4
    with pytest.raises(InputError, match="decodes by brackets or sample"):
        latent.parse(words, decode="viterbi")


def test_it_survives_its_file_and_parses_well(latent, sample, tmp_path):
    latent.save(tmp_path / "model")
    loaded = dopkit.load(tmp_path / "model")
    parses = [loaded.parse(tree.leaves()) for tree in sample[:36]]
    assert parses == [latent.parse(tree.leaves()) for tree in sample[:36]]
    assert treebanks.evaluate(sample[:36], [parse.flat for parse in parses]).f1 > 80


@pytest.mark.parametrize("decode", ["brackets", "viterbi", "sample"])
def test_bracket_posteriors(decode):
    grammar = pcfg.TextGrammar.from_string(
        "S -> L 'c' [0.7] | 'a' R [0.3]\nL -> 'a' 'b' [1]\nR -> 'b' 'c' [1]"
    )
    assert grammar.parse("a b c", decode=decode, posteriors=True).record()["brackets"] == [
        {"label": "S", "start": 0, "end": 3, "posterior": approx(1)},
        {"label": "L", "start": 0, "end": 2, "posterior": approx(0.7)},
    ]
