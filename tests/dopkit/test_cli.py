"""The command, run as a process."""

import json
import subprocess
import sys

import pytest

import dop
from tests.support.oracles import trees
from tests.support.samples import SAMPLE, TOP_OWLS


@pytest.fixture(scope="module")
def model_file(tmp_path_factory, sample):
    path = tmp_path_factory.mktemp("models") / "sample.dop"
    dop.train(sample).save(path)
    return path


def records(done):
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


@pytest.mark.parametrize("kind", ["pcfg", "dop"])
def test_train_parse_and_score(dopkit, kind):
    assert "360 trees" in dopkit("train", kind, SAMPLE, "-o", "model").stderr
    done = dopkit("parse", "model", SAMPLE, "--input", "trees")
    assert "360 parsed, 0 fallbacks" in done.stderr
    (scores,) = records(dopkit("eval", SAMPLE, "-", "--format", "json", stdin=done.stdout))
    assert scores["sentences"] == 360
    assert min(scores[name] for name in ("precision", "recall", "f1", "tagging_accuracy")) > 90


def test_demo(dopkit):
    output = dopkit("demo").stdout
    assert all(part in output for part in ("┌", "PCFG", "DOP", "F1", "model-labelled"))


def test_every_line_gets_a_record(dopkit, model_file):
    text = "The file(s) moved :-)\n\n   \nzzzq qqzz\n"
    found = records(
        dopkit("parse", model_file, "--input", "tokens", "--format", "json", stdin=text)
    )
    assert [record["status"] for record in found] == ["ok", "empty", "empty", "ok"]
    assert [record["tokens"] for record in found] == [line.split() for line in text.splitlines()]
    written = dopkit("parse", model_file, "--input", "tokens", stdin=text).stdout
    assert written.splitlines() == [record["tree"] for record in found]
    assert [tree.words() for tree in trees(written)] == [record["tokens"] for record in found]


def test_raw_text_is_the_default(dopkit, model_file):
    (record,) = records(dopkit("parse", model_file, "--format", "json", stdin="I don't fly.\r\n"))
    assert record["tokens"] == ["I", "do", "n't", "fly", "."]


def test_the_run_goes_on_after_tags_that_allow_no_parse(dopkit):
    dopkit("train", "pcfg", "-", "-o", "model", stdin=TOP_OWLS)
    done = dopkit("parse", "model", "--input", "tagged", stdin="a/VBP b/NNS\nowls/NNS hunt/VBP\n")
    assert done.stdout == "(TOP (NOPARSE (VBP a) (NNS b)))\n" + TOP_OWLS
    assert "1 parsed, 1 fallback." in done.stderr


def test_trees_given_as_text_get_a_hint(dopkit, model_file):
    assert "--input trees" in dopkit("parse", model_file, stdin=TOP_OWLS, status=1).stderr
    assert "1 parsed" in dopkit("parse", model_file, stdin="(A) Owls (and bats) hunt.").stderr


def test_other_mix_ups_get_a_hint(dopkit, model_file, write):
    write("text", "Owls hunt.")
    assert "for the order" in dopkit("parse", "text", model_file, status=1).stderr
    assert "name the model" in dopkit("parse", "text", status=1).stderr
    assert "plain text" in dopkit("train", "pcfg", "text", "-o", "new", status=1).stderr
    assert "is a model" in dopkit("eval", model_file, "text", status=1).stderr
    assert "--input trees" not in dopkit("parse", model_file, stdin="(A) Flights to Boston").stderr


def test_gold_tags(dopkit, model_file):
    tree = "(X (NN Book) (DT a) (NN flight) (. .))"
    assert "(VB Book)" in dopkit("parse", model_file, "--input", "trees", stdin=tree).stdout
    kept = dopkit("parse", model_file, "--input", "trees", "--gold-tags", stdin=tree)
    assert "(NN Book)" in kept.stdout


def test_a_text_grammar_in_another_encoding(dopkit, write):
    write("g.cfg", "S -> S S | 'é'".encode("latin-1"))
    write("in.txt", "é é é".encode("latin-1"))
    done = dopkit("parse", "g.cfg", "in.txt", "--encoding", "latin-1", "--format", "json")
    assert records(done)[0]["parse_count"] == 2
    assert "g.cfg, line 1" in dopkit("parse", "g.cfg", "in.txt", status=1).stderr


def test_evalb_with_and_without_parameters(dopkit, write):
    write("a", TOP_OWLS)
    write("keep.prm", "LABELED 1\n")
    for args in (["a", "a", "--evalb"], ["--evalb", "a", "a"]):
        assert "100.00     3      3    3" in dopkit("eval", *args).stdout
    for args in (["a", "a", "--evalb", "keep.prm"], ["--evalb", "keep.prm", "a", "a"]):
        assert "100.00     4      4    4" in dopkit("eval", *args).stdout


def test_other_punctuation(dopkit, write):
    write("gold", "(S (X (A a) (PU ,)) (B b))")
    write("test", "(S (X (A a)) (PU ,) (B b))")
    for args, f1 in (([], 100), (["--punctuation", ""], 50), (["--punctuation", "PU $."], 100)):
        done = dopkit("eval", "gold", "test", "--format", "json", *args)
        assert (records(done)[0]["f1"], "tagged PU are not" in done.stderr) == (f1, not args)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("train pcfg cut.mrg -o out", "cut.mrg, line 2"),
        ("train dop missing.mrg -o out", "missing.mrg: No such file"),
        ("train dop empty -o out", "no trees in empty"),
        ("train dop good.mrg -o good.mrg", "is the input"),
        ("train dop -o cut.mrg good.mrg", "holds trees"),
        ("train dop . -o out", "lies in the input folder"),
        ("train dop good.mrg -o nowhere/out", "no folder nowhere"),
        ("train dop good.mrg -o out --encoding klingon", "no text encoding"),
        ("parse g.cfg cut.mrg --input trees -o out", "cut.mrg, line 2"),
        ("parse g.cfg good.mrg --input tagged -o out", "--input trees"),
        ("parse good.mrg empty -o out", "dopkit train"),
        ("eval good.mrg empty", "good.mrg, line 1"),
        ("eval empty empty", "no trees"),
    ],
)
def test_bad_input_gets_one_message_and_spoils_nothing(dopkit, write, tmp_path, args, message):
    files = {
        "good.mrg": TOP_OWLS,
        "cut.mrg": TOP_OWLS + "(TOP (S",
        "empty": "",
        "g.cfg": "S -> 'x'",
        "out": "old",
    }
    for name, content in files.items():
        write(name, content)
    force = ["--force"] * args.count("-o out")
    stderr = dopkit(*args.split(), *force, status=1).stderr
    assert stderr.count("error:") == 1
    assert message in stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


@pytest.mark.parametrize("kind", ["tokens", "text", "paragraphs"])
def test_parsing_imports_neither_nltk_nor_scipy(model_file, kind):
    command = [sys.executable, "-X", "importtime", "-m", "dopkit", "parse", model_file]
    done = subprocess.run(
        [*command, "--input", kind], input="Hello.", capture_output=True, text=True, check=True
    )
    assert "numpy" in done.stderr
    assert "nltk" not in done.stderr
    assert "scipy" not in done.stderr


def test_fragments_are_listed_counted_and_parsed_with(dopkit, write):
    write("bod", "(S (NP John) (VP (V likes) (NP Mary)))\n(S (NP Peter) (VP (V hates) (NP Susan)))")
    assert dopkit("fragments", "bod", "--count").stdout == "NP\t4\nS\t20\nV\t2\nVP\t8\n"
    assert dopkit("fragments", "bod", "--recurring").stdout.splitlines()[2:] == [
        "(S (NP ) (VP (V ) (NP )))\t2\t0.5"
    ]
    dopkit("fragments", "bod", "-o", "list")
    shown = dopkit("parse", "list", "--decode", "shortest", "--derivation", stdin="Mary likes Mary")
    tree, *fragments = shown.stdout.rstrip().split("\t")
    assert fragments == ["(S (NP ) (VP (V likes) (NP Mary)))", "(NP Mary)"]
    given = dopkit("parse", "list", "--input", "trees", "--decode", "given", stdin=tree)
    (record,) = records(dopkit("parse", "list", "--format", "json", stdin="Mary likes Mary"))
    assert float(given.stdout.split("\t")[1]) == pytest.approx(record["log_prob"])
    refused = dopkit("fragments", SAMPLE, "--max-fragments", 100, status=1)
    assert (refused.stdout, "--max-depth" in refused.stderr) == ("", True)
