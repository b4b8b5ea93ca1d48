"""Inside-outside training, against enumeration and against the likelihood's own gradients."""

import itertools
import math
import random
from collections import Counter

import nltk
import numpy as np
import pytest
from pytest import approx

import cython_ext as kernels
import dopkit
import pcfg
from pcfg import Example, TextGrammar, reestimate
from pcfg.em.expectation import Reestimator
from tests.support.oracles import all_parses, random_case, textbook_cky, trees
from tests.support.samples import AWKWARD, KNOWN, SAMPLE, UNWEIGHTED
from treebanks import InputError
from treebanks.tree import flatten


def samples(count, seed=0):
    return list(dopkit.generate(TextGrammar.from_string(KNOWN), count, seed=seed, max_words=60))


def sentences(count, seed=0):
    return [tree.leaves() for tree in samples(count, seed)]


def rule_of(case, uses, place):
    """In a parse's preorder, a node's right child is the next that starts where its left ends."""
    _, end, symbol, child = uses[place]
    if child >= 0:
        return case.rules.index((symbol, child, -1))
    left = uses[place + 1]
    right = next(use for use in uses[place:] if use[:2] == (left[1], end))
    return case.rules.index((symbol, left[2], right[2]))


@pytest.mark.parametrize("bracketed", [False, True])
def test_expected_counts_match_enumeration(loops, bracketed):
    parsed = narrowed = 0
    for seed in range(150):
        case = random_case(seed, cycles=False)
        if len(all_parses(case)) > 3000:
            continue
        brackets = [
            tuple(sorted(random.Random(seed).sample(range(case.length + 1), 2)))
        ] * bracketed
        parses = [
            (prob, uses)
            for prob, uses in all_parses(case)
            if not any(i < a < j < b or a < i < b < j for i, j, *_ in uses for a, b in brackets)
        ]
        if any(end - start > 1 for start, end in case.arcs) and bracketed:
            continue
        narrowed += 0 < len(parses) < len(all_parses(case))
        total = sum(prob for prob, _ in parses)
        rules, leaves = np.zeros(len(case.rules)), np.zeros(case.tag_probs.shape)
        for prob, uses in parses:
            for place, (start, end, symbol, child) in enumerate(uses):
                if child == -2:
                    leaves[case.arcs.index((start, end)), symbol] += prob / total
                else:
                    rules[rule_of(case, uses, place)] += prob / total
        found = loops.expected_counts(*case.kernel_input(), brackets, [1] * case.size)
        assert (math.exp(found[0]), found[1], found[2]) == (
            approx(total),
            approx(rules),
            approx(leaves),
        )
        parsed += bool(parses)
    assert parsed > 40
    assert narrowed > 3 or not bracketed


def test_expected_counts_with_unary_cycles_are_the_likelihoods_gradients(loops):
    cases = [case for seed in range(40) if textbook_cky(case := random_case(seed, cycles=True))]
    for case in cases:
        counts = loops.expected_counts(*case.kernel_input())[1]
        for rule, count in enumerate(counts):
            probs = [p * math.exp(1e-6 * (r == rule)) for r, p in enumerate(case.probs)]
            slope = math.log(textbook_cky(case._replace(probs=probs)) / textbook_cky(case)) / 1e-6
            assert count == approx(slope, abs=1e-4)
    assert len(cases) > 15


def test_counts_do_not_underflow(loops):
    grammar = kernels.Grammar(1, 0, [(0, 0, 0)], [1e-20])
    _, rules, leaves = loops.expected_counts(grammar, kernels.InputLattice([[0.5]] * 60), 1 << 30)
    assert (rules[0], leaves.sum()) == approx((59, 60))


def test_written_rules_are_counted_through_long_empty_and_cyclic_ones():
    written = TextGrammar.from_string(AWKWARD).written
    em, texts = Reestimator(written), ["a", "c", "a b c", "b b", "c a a"]

    def likelihood(probs):
        grammar = TextGrammar(em.written(probs))
        return sum(grammar.parse(text).sentence_log_prob for text in texts)

    found = em.expect(em.initial_probs, [Example(text.split()) for text in texts])
    assert found.log_probs.sum() == approx(likelihood(em.initial_probs))
    for count, nudge in zip(found.counts, np.eye(len(em.initial_probs)), strict=True):
        change = likelihood(em.initial_probs * np.exp(-1e-6 * nudge)) - likelihood(em.initial_probs)
        assert count == approx(change / -1e-6, abs=1e-4)


@pytest.mark.parametrize("start", [{"symbols": 4}, {"grammar": TextGrammar.from_string(AWKWARD)}])
def test_the_likelihood_never_falls_and_is_that_of_the_result(start):
    texts = ["a b c", "b b", "c a a", "a", "a b c a"]
    result = reestimate(texts, iterations=30, **start)
    curve = [step.log_likelihood for step in result.steps]
    assert all(after >= before - 1e-9 for before, after in itertools.pairwise(curve))
    assert curve[-1] > curve[0] + 1
    assert sum(result.grammar.parse(text).sentence_log_prob for text in texts) == approx(curve[-1])


def test_em_recovers_a_known_grammar_from_its_samples():
    result = reestimate(sentences(3000), TextGrammar.from_string(UNWEIGHTED))
    assert result.grammar.rule_probs == approx(TextGrammar.from_string(KNOWN).rule_probs, abs=0.03)


def test_induction_from_brackets_reaches_the_known_grammars_likelihood():
    golds = [tree for tree in samples(150) if len(tree.leaves()) < 10]
    spans = [{span[1:] for span in flatten(tree).brackets()} for tree in golds]
    examples = [Example(tree.leaves(), sorted(own)) for tree, own in zip(golds, spans, strict=True)]
    result = reestimate(examples, symbols=8, restarts=4, iterations=60)
    known = TextGrammar.from_string(KNOWN)
    assert result.best.log_likelihood > 1.02 * sum(known.score_tree(t).log_prob for t in golds)
    assert result.best == max(result.steps, key=lambda step: step.log_likelihood)
    assert {step.run for step in result.steps} == {1, 2, 3, 4}


def test_brackets_bind_phrases_and_not_the_parts_of_a_long_rule():
    grammar = TextGrammar.from_string(
        "S -> 'a' 'b' 'c' | L 'c' | 'a' R\nL -> 'a' 'b'\nR -> 'b' 'c'"
    )
    result = reestimate([Example(["a", "b", "c"], [(0, 2)])], grammar)
    assert str(result.grammar).count("S ->") == 2
    assert "'a' R" not in str(result.grammar)
    with pytest.raises(InputError, match="empty rules"):
        reestimate([Example(["b", "b"], [(0, 2)])], TextGrammar.from_string(AWKWARD))


def test_held_out_text_stops_the_run_and_picks_the_grammar():
    held_out = sentences(100, seed=1)
    result = reestimate(sentences(12), symbols=8, held_out=held_out, iterations=500, tolerance=0)
    assert result.best.held_out == max(step.held_out for step in result.steps)
    assert result.steps[-1].iteration == result.best.iteration + 10
    logs = [result.grammar.parse(words).sentence_log_prob for words in held_out]
    assert sum(logs) == approx(result.best.held_out)


def test_the_seed_decides_the_grammar_and_the_threads_do_not():
    runs = [(0, 1), (0, 3), (1, 3)]
    texts = [
        str(reestimate(sentences(100), symbols=3, iterations=5, seed=seed, jobs=jobs).grammar)
        for seed, jobs in runs
    ]
    assert texts[0] == texts[1] != texts[2]


@pytest.mark.parametrize("stop", [1, 4, 5, 8])
def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, stop):
    plan, path, seen = (
        pcfg.em.training.Plan(symbols=3, iterations=3, restarts=2),
        tmp_path / "saved",
        [],
    )

    def interrupt(step):
        seen.append(step)
        if len(seen) == stop:
            raise KeyboardInterrupt

    trainer = pcfg.em.training.Trainer(sentences(20), None, plan, sentences(20, seed=1))
    with pytest.raises(KeyboardInterrupt):
        trainer.run(path, interrupt)
    resumed, unbroken = trainer.run(path, seen.append), trainer.run()
    assert seen == resumed.steps == unbroken.steps
    assert str(resumed.grammar) == str(unbroken.grammar)
    with pytest.raises(InputError, match="other sentences"):
        pcfg.em.training.Trainer(sentences(21), None, plan).run(path)
    with pytest.raises(InputError, match="checkpoint"):
        dopkit.load(path)


def test_a_plain_pcfg_is_the_treebanks_own_rules():
    text = "(S (NP (N salt) and (N oil)) (V mix) (. .)) (FRAG (N salt)) (S (N salt) (V mix) (. .))"
    model = pcfg.train(trees(text), plain=True)
    grammar = TextGrammar.from_string(str(TextGrammar(model.textbook_rules())))
    for words in ("salt and oil mix .", "oil", "oil mix ."):
        ours, theirs = grammar.parse(words.split()), model.parse(words.split())
        assert (str(ours), ours.log_prob) == (f"(ROOT {theirs})", approx(theirs.log_prob))


def test_a_written_grammar_is_read_back_by_dopkit_and_by_nltk():
    text = """(ROOT (-LRB- "it's") (PRP$ _x41_) (, ') ('' ") (_x41_ #) (a->b |) (Ü é))"""
    grammar = TextGrammar(pcfg.train(trees(text) * 2, plain=True).textbook_rules())
    rare = TextGrammar.from_string("S -> 'a' [1e-25] | [1]")
    for own in (grammar, rare):
        assert TextGrammar.from_string(str(own)).rule_probs == own.rule_probs
        probs = [rule.prob() for rule in nltk.PCFG.fromstring(str(own)).productions()]
        assert Counter(probs) == Counter(own.rule_probs.values())


def test_the_command_names_what_it_leaves_out(dopkit, write, tmp_path):
    write("g.cfg", UNWEIGHTED)
    write("text", "owls sleep\n\nowls owls\nbats sleep\n(voles hunt) owls\n(voles) (hunt owls)\n")
    write("held", "owls hunt voles\nowls near voles sleep\n")
    options = "--grammar", "g.cfg", "--input", "brackets", "--held-out", "held", "-o", "out"
    messages = dopkit("em", "text", *options).stderr
    assert "text, line 3: left out, because the grammar has no parse" in messages
    assert "text, line 4: left out, because the grammar lacks the word 'bats'" in messages
    assert "text, line 5: left out, because the grammar has no parse that fits its" in messages
    assert "held, line 2: left out, because no training sentence has the word 'near'" in messages
    assert "iteration 1: log likelihood" in messages
    assert "from 2 sentences; 4 left out" in messages
    assert dopkit("parse", "out", stdin="voles sleep").stdout == "(S (NP voles) (VP sleep))\n"
    assert not (tmp_path / "out.checkpoint").exists()


def test_the_command_induces_from_tags_and_plots(dopkit, tmp_path):
    pytest.importorskip("matplotlib")
    options = "--input", "trees", "--tags", "--symbols", 3, "--iterations", 2, "--plot", "curve.svg"
    assert "-> 'NNP' [" in dopkit("em", SAMPLE, *options).stdout
    assert "Log likelihood" in (tmp_path / "curve.svg").read_text()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a", [], "either --grammar"),
        ("", ["--symbols", 2], "no sentence is left"),
        ("a", ["--symbols", 500], "the limit is"),
        ("a\n(a b", ["--symbols", 2, "--input", "brackets"], "line 2"),
        ("a", ["--symbols", 2, "--tags"], "--tags needs"),
        ("a", ["--symbols", 2, "--plot", "x.txt"], "must end in"),
    ],
)
def test_bad_input_leaves_the_output_alone(dopkit, write, text, options, message):
    old = write("out", "%start S\nS -> 'old'")
    assert message in dopkit("em", "-", *options, "-o", old, stdin=text, status=1).stderr
    assert old.read_text() == "%start S\nS -> 'old'"
