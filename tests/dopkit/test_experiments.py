import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

from dopkit.experiments.reports import as_csv
from dopkit.experiments.running import Experiment, Row, folds, random_splits
from dopkit.experiments.variations import Variant
from tests.support.samples import SAMPLE, TOP_OWLS
from treebanks import InputError, Score, read_flat
from treebanks.evaluation.significance import compare


def system(matched):
    return [Score(1, 0, 10, 10, int(n), int(n == 10)) for n in matched]


def test_the_paired_test_rejects_a_true_null_as_often_as_it_should():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(60):
        difficulty = rng.uniform(0.3, 1, 50)
        a, b = (system(rng.binomial(10, difficulty)) for _ in "ab")
        p_values.append(compare([a, b])[1]["f1"].p_value)
    assert np.mean(np.array(p_values) < 0.05) < 0.14
    assert 0.35 < np.mean(p_values) < 0.65


def test_pairing_finds_a_small_steady_gain():
    matched = np.random.default_rng(0).integers(0, 10, 200)
    first, second = compare([system(matched), system(matched + (np.arange(200) % 10 == 0))])
    assert first["f1"].p_value == 1
    assert second["f1"].difference.value == approx(1)
    assert second["f1"].p_value < 0.001
    assert second["f1"].score.low < first["f1"].score.value  # unpaired, it would be lost
    width = first["f1"].score.high - first["f1"].score.low
    assert width == approx(2 * 1.96 * np.std(10 * matched) / 200**0.5, rel=0.05)


def test_splits_are_seeded_and_apart():
    trees = list(read_flat(SAMPLE))
    parts = folds(trees, 7, seed=0)
    assert sorted(number for part in parts for number in part.test) == list(range(360))
    for part in parts + random_splits(trees, 3, 0.1, seed=0):
        assert set(part.training) == set(trees) - set(part.test.values())
    assert (
        random_splits(trees, 2, 30, 1)
        == random_splits(trees, 2, 30, 1)
        != random_splits(trees, 2, 30, 2)
    )


def test_finished_cells_survive_an_interruption(tmp_path):
    parts = random_splits(list(read_flat(SAMPLE)), 2, 20, seed=0)
    variants = {value: Variant.of({"max-depth": value}) for value in ("1", "none")}
    messages = []

    def interrupt(message):
        messages.append(message)
        if len(messages) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Experiment(variants, tmp_path / "a").run(parts, interrupt)
    resumed = Experiment(variants, tmp_path / "a").run(parts, messages.append)
    assert ["earlier" in message for message in messages[3:]] == [True, True, True, False]
    assert resumed == Experiment(variants, tmp_path / "b").run(parts)

    messages.clear()
    changed = [parts[0]._replace(training=parts[0].training[1:])]
    Experiment(variants, tmp_path / "a").run(changed, messages.append)
    assert not any("earlier" in message for message in messages)


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"depth": "2"}, "no setting 'depth'"),
        ({"max-depth": "two"}, "must be a number"),
        ({"max-depth": "0"}, "must be from 1"),
        ({"plain": "maybe"}, "one of yes"),
        ({"model": "pcfg", "decode": "shortest"}, "a DOP model"),
    ],
)
def test_bad_settings(named, message):
    with pytest.raises(InputError, match=message):
        Variant.of(named)


def test_values_stay_text_in_a_spreadsheet():
    (measures,) = compare([system([5])])
    assert "\n'=1+1," in as_csv("head-rules", [Row("=1+1", Score(), measures, None)])


def test_the_experiment_command(dopkit, tmp_path):
    done = dopkit("experiment", SAMPLE, "--vary", "model=pcfg,dop", "--folds", 3, "-o", "out")
    assert done.stdout == (tmp_path / "out/model.txt").read_text("utf-8")
    pcfg, dop = csv.DictReader((tmp_path / "out/model.csv").read_text().splitlines())
    assert (pcfg["sentences"], pcfg["f1_p"]) == ("360", "1.0")
    assert float(dop["f1_change"]) == approx(float(dop["f1"]) - float(pcfg["f1"]), abs=1e-3)
    assert f"{float(dop['f1']):.2f} [" in done.stdout
    assert ElementTree.parse(tmp_path / "out/model.svg").getroot().tag.endswith("svg")


def test_eval_compares_two_parsers(dopkit, write):
    write("gold", TOP_OWLS * 40)
    write("worse", TOP_OWLS.replace("VP", "X") * 20 + TOP_OWLS * 20)
    record = json.loads(dopkit("eval", "gold", "worse", "gold", "--format", "json").stdout)
    assert record["difference"]["f1"]["value"] == approx(record["b"]["f1"] - record["a"]["f1"])
    assert record["difference"]["exact_match"]["value"] == 50
    assert record["difference"]["f1"]["p_value"] < 0.001
    assert "+16.67 [" in dopkit("eval", "gold", "worse", "gold").stdout
