import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import dop
import dopkit
import treebanks
from chartparser.network import training as network_training
from dopkit.ensemble import Ensemble, train_ensemble
from dopkit.ensemble.model import Mixture
from dopkit.ensemble.training import tuned
from tests.support.samples import SAMPLE
from treebanks import InputError


@pytest.fixture(scope="module")
def ensemble(sample):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network_training, "EPOCH_RANGE", (3, 3))
        return train_ensemble(sample[36:], members=2)


def mixed(ensemble, weights):
    return Ensemble(replace(ensemble.parameters, mixture=Mixture(weights, 0.0, 0.45)))


def f1(model, golds):
    return treebanks.evaluate(golds, [model.parse(gold.leaves()).flat for gold in golds]).f1


def test_each_member_parses_well(ensemble, sample):
    for weights in np.eye(3):
        assert f1(mixed(ensemble, weights), sample[:36]) > 80


def test_with_all_weight_on_dop_it_is_dop(ensemble, sample):
    models = mixed(ensemble, np.eye(3)[0]), dop.DOP(ensemble.parameters.dop)
    for tree in sample[:10]:
        ours, theirs = (model.parse(tree.leaves(), posteriors=True) for model in models)
        assert ours.flat == theirs.flat
        assert [b.posterior for b in ours.brackets] == approx(
            [b.posterior for b in theirs.brackets]
        )


def test_only_its_first_search_is_wider_than_a_guided_models(ensemble, sample):
    guide = ensemble.pcfg.guide
    narrow = ensemble.with_guide(replace(guide, tuning=replace(guide.tuning, pruning=1.0)))
    (first, *rest), (usual, *usual_rest) = (x.parser.guide.beams for x in (ensemble, narrow))
    assert first.min_span_posterior < usual.min_span_posterior
    assert rest == usual_rest
    texts, options = [tree.leaves() for tree in sample[:20]], dopkit.Options(posteriors=True)
    assert [*dopkit.parse_all(ensemble, texts, options)] != [
        *dopkit.parse_all(narrow, texts, options)
    ]
    with pytest.raises(ValueError, match="pruning is out of range"):
        replace(guide.tuning, pruning=0.0)


def test_it_survives_its_file_and_gives_no_probabilities(ensemble, sample, tmp_path):
    ensemble.save(tmp_path / "model")
    texts = [tree.leaves() for tree in sample[:20]]
    parses = list(dopkit.parse_all(dopkit.load(tmp_path / "model"), texts, jobs=2))
    assert parses == [ensemble.parse(text) for text in texts]
    assert {(parse.log_prob, parse.sentence_log_prob) for parse in parses} == {(None, None)}
    for refused in ({"decode": "viterbi"}, {"exact": True}):
        with pytest.raises(InputError):
            ensemble.parse(texts[0], **refused)


def test_tuning_uses_only_trees_that_no_member_saw(ensemble, sample):
    held = ensemble.parameters.mixture.held_out
    assert (held, ensemble.tree_count) == (32, len(sample[36:]) - 32)
    unguided = train_ensemble(sample[36:], members=2, network=False)
    assert unguided.parser.guide is None
    assert f1(unguided, sample[-held:]) > f1(tuned(unguided, [], print), sample[-held:])


def test_the_seed_decides_the_model_and_the_threads_do_not(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(network_training, "EPOCH_RANGE", (1, 1))
    files = []
    for seed, jobs in ((0, 1), (0, 3), (1, 3)):
        train_ensemble(sample, members=2, seed=seed, jobs=jobs).save(tmp_path / "model")
        files.append((tmp_path / "model").read_bytes())
    assert files[0] == files[1] != files[2]


@pytest.mark.parametrize("kind", [["latent"], ["ensemble", "--no-network", "--members", 1]])
def test_the_commands(dopkit, kind):
    messages = dopkit("train", *kind, SAMPLE, "-o", "model").stderr
    assert "round 1 of" in messages
    assert "360 trees" in messages
    done = dopkit("parse", "model", "--format", "json", "--posteriors", stdin="I need a seat.")
    assert json.loads(done.stdout)["brackets"][1]["label"] == "S"
    assert "rounds" in dopkit("info", "model").stdout


@pytest.mark.parametrize(("scale", "share"), [(1 + 1e-5, 0.0), (1, 1.0), (1, -0.1)])
def test_a_mixture_out_of_range_is_refused(ensemble, scale, share):
    mixture = ensemble.parameters.mixture
    spoilt = replace(mixture, grammar_weights=mixture.grammar_weights * scale, network_weight=share)
    with pytest.raises(ValueError, match="members' weights"):
        Ensemble(replace(ensemble.parameters, mixture=spoilt))
