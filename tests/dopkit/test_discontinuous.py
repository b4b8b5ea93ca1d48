"""Phrases with gaps: the transform, every kind of model, the formats, scores and pictures."""

import json
import re
import shutil
import subprocess
import tarfile
from xml.etree import ElementTree

import pytest
from hypothesis import given
from pytest import approx

import dop
import pcfg
import treebanks
from dopkit import generate, load, surprisal, tag_all, train_ensemble
from tests.support.samples import EXPORT, RELEASED
from tests.treebanks.test_positions import treebank_trees
from treebanks import InputError, InputWarning, from_brackets, to_brackets
from treebanks.tokens import GAP_MARK
from treebanks.transforms import gaps
from treebanks.transforms.clean import clean_flat
from treebanks.transforms.crossing import continuous
from treebanks.transforms.traces import traces_as_gaps

PENN = """
(S (NP-SBJ (NNS Owls)) (VP (VBP hunt) (NP (NNS voles))) (. .))
(SBARQ (WHNP-1 (WP What)) (SQ (VBP do) (NP-SBJ (NNS {})) (VP (VB eat) (NP (-NONE- *T*-1)))) (. ?))
"""
QUESTION = (
    "(ROOT (SBARQ (SQ (VP (WHNP (WP 0=What)) (VB 3=eat)) (VBP 1=do) (NP (NNS 2=owls))) (. 4=?)))"
)
DETAILED = """#FORMAT 4
#BOS 1
Mäuse\tMaus\tNN\tAcc.Pl\tOA\t500
,\t--\t$,\t--\t--\t0
hat\thaben\tVAFIN\t3.Sg\tHD\t501
sie\tsie\tPPER\tNom\tSB\t501\tSB\t500
gejagt\tjagen\tVVPP\t--\tHD\t500
#500\t--\tVP\t--\tOC\t501\tXY\t0
#501\t--\tS\tPast\t--\t0
#EOS 1
"""


def starred(text):
    tree = from_brackets(text)
    return tree._replace(labels=[x.replace("*", GAP_MARK) for x in tree.labels])


@given(treebank_trees())
def test_merging_the_blocks_restores_any_tree(tree):
    for keep_functions in (False, True):
        whole = gaps.whole_tree(tree, keep_functions)
        pieces = clean_flat(gaps.split(whole, marks_verbs=True), keep_functions)
        assert (pieces.words(), pieces.positions) == (whole.words(), ())
        assert gaps.merged(pieces)[0] == clean_flat(whole, keep_functions)


@pytest.mark.parametrize(
    ("blocks", "wanted"),
    [
        ("(S (X*< (A a)) (B b) (C c))", "(S (A a) (B b) (C c))"),
        ("(S (X*> (A a)) (B b) (X*< (C c)))", "(S (A a) (B b) (C c))"),
        ("(S (X*< (Y*< (A a))) (B b) (X*> (C c)))", "(S (X (A 0=a) (C 2=c)) (B 1=b))"),
        ("(S (X*< (Y*< (A a)) (B b) (Y*> (C c))))", "(S (Y (A 0=a) (C 2=c)) (B 1=b))"),
        ("(S (X*_ (A a)) (B b) (X*_ (C c)))", "(S (X (A 0=a) (C 2=c)) (B 1=b))"),
    ],
)
def test_a_block_without_a_partner_is_no_phrase(blocks, wanted):
    assert to_brackets(gaps.merged(starred(blocks))[0]) == wanted


def test_a_tree_that_is_not_restored_is_counted_and_named(monkeypatch):
    monkeypatch.setattr(gaps, "_names_apart", lambda own, _: {x[0].node: "" for x in own})
    trees = [QUESTION, "(S (X (A 0=a) (A 2=c)) (X (A 1=b) (A 3=d)))"]
    with pytest.warns(InputWarning, match="tree 2, 'a b c d', cannot be restored"):
        gaps.split_for_training(map(from_brackets, trees), False, False, (lines := []).append)
    assert "restores 1 trees exactly (50.00%)" in lines[0]


@pytest.mark.parametrize(
    ("penn", "wanted"),
    [
        (
            "(S (NP (NP (N owls)) (PP (-NONE- *ICH*-1))) (V came) (PP-1 (P from) (N afar)))",
            "(S (NP (NP (N 0=owls)) (PP (P 2=from) (N 3=afar))) (V 1=came))",
        ),
        (
            "(VP (VP (V a) (NP (-NONE- *RNR*-2))) (C or) "
            "(VP (V b) (NP (-NONE- *RNR*-2))) (NP-2 (N c)))",
            "(VP (VP (V a)) (C or) (VP (V b) (NP (N c))))",
        ),
        (
            "(TOP (S-1 (N owls) (PRN (S (N he) (VP (V said) (S (-NONE- *T*-1))))) (V hunt)))",
            "(TOP (PRN (S (VP (S (N 0=owls) (V 3=hunt)) (V 2=said)) (N 1=he))))",
        ),
        (
            "(S (NP-1 (N owls)) (WHNP-2 (-NONE- 0)) "
            "(VP (V seen) (NP (-NONE- *-1)) (NP (-NONE- *T*-2))))",
            "(S (NP (N owls)) (VP (V seen)))",
        ),
        ("(X (S-1 (N a) (S (-NONE- *T*-1))))", "(X (S (N a)))"),
    ],
)
def test_traces_become_gaps(penn, wanted):
    assert to_brackets(clean_flat(traces_as_gaps(from_brackets(penn)))) == wanted


@pytest.fixture(scope="module")
def trees():
    lines = [line for noun in ("owls", "bats", "cats") for line in PENN.format(noun).split("\n")]
    return [from_brackets(f"(ROOT {line})") for line in lines if line] * 3


@pytest.mark.parametrize(
    ("train", "options"),
    [
        (pcfg.train, {}),
        (pcfg.train, {"plain": True}),
        (dop.train, {}),
        (dop.train, {"plain": True, "max_depth": 3}),
        (pcfg.train_latent, {"rounds": 1}),
        (pcfg.train_lexicalised, {}),
        (train_ensemble, {"members": 1, "network": False}),
    ],
)
def test_every_kind_of_model_learns_gaps(trees, train, options, tmp_path):
    train(trees, discontinuous=True, **options).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert str(model.parse("What do owls eat?")) == QUESTION
    assert str(model.parse("Owls hunt voles.")).startswith("(ROOT (S (NP (NNS 0=Owls))")
    assert model.parse(["eat", "?", "What"], ["VB", None, "WP"]).flat.words() == [
        "eat",
        "?",
        "What",
    ]
    assert model.facts()["settings"]["discontinuous"]


def test_a_guided_model_learns_gaps(trees):
    pytest.importorskip("torch")
    assert (
        str(dop.train(trees, discontinuous=True, guided=True).parse("What do owls eat?"))
        == QUESTION
    )


def test_a_model_with_gaps_from_this_release_still_merges_its_blocks():
    assert str(load(RELEASED / "gaps-3.dop").parse("What do owls eat?")) == QUESTION


def test_no_mark_shows_in_anything_that_a_model_gives(trees):
    model, text = dop.train(trees, discontinuous=True), "What do owls eat?"
    derived, sure = model.parse(text, derivation=True, k_best=5), model.parse(text, posteriors=True)
    shown = [derived.record(), sure.record(), derived.draw(), [*map(str, tag_all(model, [text]))]]
    shown += [[*map(to_brackets, generate(model, 20))], str(model.score_tree(trees[1]))]
    assert "\\u000b" not in json.dumps(shown)
    assert (shown[-1], [x.label for x in sure.brackets].count("VP*")) == (QUESTION, 2)
    assert len({x.flat for x in derived.k_best}) == len(derived.k_best)
    assert model.score_tree(from_brackets(QUESTION)).log_prob <= sure.sentence_log_prob + 1e-6
    assert len([*surprisal(model, [text])]) == 4


def test_trees_without_gaps_give_an_ordinary_model():
    with pytest.warns(InputWarning, match="no tree has crossing"):
        model = pcfg.train([from_brackets("(S (N a))")], discontinuous=True)
    assert str(model.parse("a")) == "(S (N a))"


@pytest.mark.parametrize(
    ("learning", "parsing"), [("--keep-functions", []), ("--functions", ["--functions"])]
)
def test_a_single_word_gets_its_function(dopkit, write, tmp_path, learning, parsing):
    write("de.export", DETAILED * 6)
    assert "--discontinuous" in dopkit("train", "dop", "de.export", "-o", "model").stderr
    dopkit("train", "dop", "de.export", "--discontinuous", learning, "-o", "model")
    for name in ("de.dbr", "de.jsonl", "out.export"):
        dopkit("parse", "model", "de.export", "--input", "trees", *parsing, "-o", name)
    assert (
        "(VP-OC (NN-OA 0=Mäuse) (VVPP-HD 4=gejagt)) (VAFIN-HD 2=hat) (PPER-SB 3=sie)"
        in (tmp_path / "de.dbr").read_text()
    )
    assert "sie\tPPER\t--\tSB\t501" in (tmp_path / "out.export").read_text()
    for name in ("de.jsonl", "out.export"):
        record = json.loads(
            dopkit("eval", "de.export", name, "--keep-functions", "--format", "json").stdout
        )
        assert (record["f1"], record["tagging_accuracy"], record["gaps"]["gold_brackets"]) == (
            100,
            100,
            6,
        )


def test_export_tiger_and_alpino_lose_nothing(dopkit, write, tmp_path):
    write("a.export", DETAILED)
    dopkit("convert", "a.export", "--discontinuous", "-o", "b.xml")
    dopkit("convert", "b.xml", "--format", "alpino", "-o", "c.xml")
    assert dopkit("convert", "c.xml", "--discontinuous", "--format", "export").stdout == DETAILED
    she = ElementTree.parse(tmp_path / "b.xml").find(".//t[@word='sie']")
    assert (she.get("morph"), she[0].tag, she[0].get("label")) == ("Nom", "secedge", "SB")
    repeats = ElementTree.parse(tmp_path / "c.xml").findall(".//node[@cat='VP']/node[@index]")
    assert [(x.get("rel"), x.get("word")) for x in repeats] == [("SB", None)]


def test_lemmas_and_morphology_are_kept_in_trees_that_are_made_continuous(dopkit, write):
    write("a.export", DETAILED)
    dopkit("convert", "a.export", "-o", "b.xml")
    rows = [
        x.split("\t") for x in dopkit("convert", "b.xml", "--format", "export").stdout.split("\n")
    ]
    assert [row[:4] for row in rows[2:7]] == [x.split("\t")[:4] for x in DETAILED.split("\n")[2:7]]
    assert rows[2][5] == rows[4][5] != rows[6][5]  # the object has left the VP


def test_all_generated_trees_are_discbracket(dopkit, trees, tmp_path):
    pcfg.train(trees, discontinuous=True).save(tmp_path / "model")
    lines = dopkit("generate", "model", "--format", "brackets", "-n", 20).stdout.splitlines()
    assert {from_brackets(line).has_crossing() for line in lines} == {True, False}
    assert all(" 0=" in line for line in lines)


def test_a_secondary_edge_to_nowhere_is_refused(write):
    with pytest.raises(InputError, match="line 10: the sentence has no phrase #599"):
        [*treebanks.read_flat(write("a", EXPORT.replace("SB 500", "SB 599")), discontinuous=True)]


@pytest.fixture
def alpino(data, tmp_path):
    with tarfile.open(data / "alpino" / "cdb.tar.xz") as archive:
        members = [x for x in archive if "/dev/" in f"/{x.name}" and x.isfile()]
        archive.extractall(tmp_path / "dev", members, filter="data")
    return tmp_path / "dev"


def test_real_alpino_trees_get_the_scores_that_disco_dop_gives(alpino):
    """The figures are those of `discodop eval` with proper.prm, for the same two treebanks."""
    golds = [*treebanks.read_flat(alpino, discontinuous=True)]
    score = treebanks.evaluate(golds, [continuous(x)[0] for x in golds], discontinuous=True)
    assert (score.f1, score.exact_match) == approx((91.56, 51.05), abs=0.005)
    assert treebanks.evaluate(golds, golds, discontinuous=True, only_gaps=True).sentences == 349


def test_a_match_is_printed_as_a_tree_that_can_be_read_again(dopkit, write):
    write("a.dbr", "(S (X 0=a) (VP (V (V 1=woke) (P 4=up)) (N 3=him)) (X 2=b))")
    dopkit("search", "VP|V|N", "a.dbr", "-o", "found.mrg")
    lines = dopkit("convert", "found.mrg", "--format", "tokens").stdout.splitlines()
    assert lines == ["woke him up", "woke up", "woke", "him"]


def test_real_alpino_trees_are_restored_and_written_whole(alpino, tmp_path):
    trees = [*treebanks.read_flat(alpino, discontinuous=True, clean=False)]
    gaps.split_for_training(trees, True, False, (lines := []).append)
    assert "713 trees exactly" in lines[0]

    def content(tree):
        own = tree.attributes
        return tree[:4], [(x[:2], sorted(x.features), x.secondary, x.number) for x in own]

    for form in ("alpino", "tiger"):
        treebanks.write(trees, tmp_path / "all.xml", form)
        again = treebanks.read_flat(tmp_path / "all.xml", discontinuous=True, clean=False)
        assert [*map(content, again)] == [*map(content, trees)]


def test_a_bracket_is_a_set_of_words_without_punctuation():
    gold = from_brackets("(S (VP (V 0=a) (P 4=c)) (NP (N 1=b) (N 3=b)) (X 2=/) (PRT (P 5=d)))")
    test = from_brackets("(S (VP (V 0=a) (P 4=c) (X 2=/)) (NP (N 1=b) (ADVP (P 5=d))) (N 3=b))")
    whole, gapped = (
        treebanks.evaluate([gold], [test], discontinuous=True, only_gaps=x) for x in (0, 1)
    )
    assert (whole.f1, whole.crossing_brackets, whole.words) == (75, 1, 5)
    assert (gapped.precision, gapped.recall) == approx((50, 100))


def test_a_picture_shows_the_words_in_order_and_where_branches_cross():
    assert treebanks.draw(from_brackets("(S (V (V 0=woke) (P 2=up)) (N 1=him))")).split("\n") == [
        "ROOT",
        "  │",
        "  S",
        "  ├─────┐",
        "  V     │",
        "  ├──── │ ────┐",
        "  V     N     P",
        "  │     │     │",
        "woke   him   up",
    ]


@given(treebank_trees())
def test_no_label_of_a_picture_is_lost_or_overwritten(tree):
    text = treebanks.draw(tree)
    assert sorted(re.findall(r"[^\s─-┼]+", text)) == sorted(tree.labels)
    labels = ElementTree.fromstring(treebanks.draw(tree, "svg")).findall("{*}text")
    assert len({(x.get("x"), x.get("y")) for x in labels}) == len(tree.labels)
    assert not tree.positions or text.split("\n")[-1].split() == tree.words()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_latex_picture_with_crossing_branches_compiles(dopkit, write, tmp_path):
    dopkit("draw", write("a.export", DETAILED), "-o", "a.tex")
    subprocess.run(["pdflatex", "-halt-on-error", "a"], cwd=tmp_path, check=True, timeout=120)
    assert (tmp_path / "a.pdf").stat().st_size


def test_dependencies_may_cross_and_fragments_say_why_they_cannot(dopkit, write):
    lines = dopkit(
        "convert", write("q.dbr", QUESTION), "--discontinuous", "--format", "conllu"
    ).stdout
    assert re.findall(r"(?m)^\d\t(\S+)\t.*\t(\d)\t\S+\t_\t_$", lines)[0] == ("What", "4")
    assert "cannot have gaps" in dopkit("fragments", "q.dbr", "--max-depth", 1).stderr


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("(A 0=a) (B 0=b)", "two words have the position 0"),
        ("(A 0=a) (B 2=b)", "no word has the position 1"),
        ("(A 0=a) (B 1=b) (C c)", "'c' has no position"),
        ("(A 0=a) 1=b", "'1=b' has no tag"),
    ],
)
def test_wrong_positions_are_refused(write, words, fault):
    with pytest.raises(InputError, match=f"line 2.*{fault}"):
        [*treebanks.read_flat(write("a.dbr", f"{QUESTION}\n(S {words})"))]


def test_a_sum_is_no_position():
    assert from_brackets("(S (X 1=2))").words() == ["1=2"]
    assert from_brackets("(S (X 1=2) (V holds))").words() == ["1=2", "holds"]


def test_edge_labels_on_words_are_read_back_from_discbracket(dopkit, write, tmp_path):
    dopkit("convert", write("a.export", DETAILED), "--keep-functions", "-o", "a.dbr")
    assert "(PPER-SB 3=sie)" in (tmp_path / "a.dbr").read_text("utf-8")
    again = dopkit("convert", "a.dbr", "--discontinuous", "--format", "export").stdout
    assert "sie\tPPER\t--\tSB\t" in again
    scores = json.loads(dopkit("eval", "a.dbr", "a.export", "--format", "json").stdout)
    assert scores["tagging_accuracy"] == 100
    dopkit("train", "pcfg", "a.dbr", "--discontinuous", "-o", "a.pcfg")
    assert load(tmp_path / "a.pcfg").parse("Mäuse , hat sie gejagt").flat.tags()[3] == "PPER"


def test_evalb_and_export_say_why_they_cannot_and_derivations_show_stars(dopkit, write):
    write("q.dbr", QUESTION)
    assert "discbracket" in dopkit("eval", "q.dbr", "q.dbr", "--evalb", status=1).stderr
    dopkit("train", "pcfg", "q.dbr", "--discontinuous", "-o", "q.pcfg")
    assert "--plain" in dopkit("export", "q.pcfg", status=1).stderr
    dopkit("train", "dop", "q.dbr", "--discontinuous", "--plain", "--max-depth", 1, "-o", "q.dop")
    assert "(VP*< (WHNP" in dopkit("derivations", "q.dop", QUESTION).stdout.split("\n")[0]
