"""Treebanks of many traditions: markup never becomes words, and no word vanishes unannounced."""

import warnings

import pytest

import dop
import pcfg
import treebanks
from treebanks import InputError, InputWarning, to_brackets

TUEBA = """#FORMAT 4
#BOS 1 0 0 0
Eulen\tEule\tNN\t--\tHD\t500
(\t(\t$(\t--\t--\t0
jagen\tjagen\tVVFIN\t--\tHD\t501
#500\t--\tEN-ADD\t--\tHD\t502
#501\t--\tR-SIMPX\t--\tON-MOD\t502
#502\t--\tMY-OWN\t--\t--\t0
#EOS 1
"""


def read(path, **options):
    with warnings.catch_warnings(record=True, action="always") as notes:
        found = " ".join(map(to_brackets, treebanks.read(path, **options)))
    return found, "\n".join(str(note.message) for note in notes)


@pytest.mark.parametrize(
    ("text", "expected", "note"),
    [
        ("( (CODE <TURN>))\n(S (NN 0) (NFP ***) (LS *))", "(S (NN 0) (NFP ***) (LS *))", "CODE"),
        ("( (S (NN *x*) (ID 5)))", "(ROOT (S (NN *x*) (ID 5)))", ""),
        ("( (METADATA (AUTHOR A:B)) (IP (PRO I)) (ID T,1))", "(ROOT (IP (PRO I)))", "METADATA"),
        ("( (CODE (SYM SpeakerA1) (. .)))\n(S (RM (-DFL- \\[)) (UH Oh))", "(S (UH Oh))", "-DFL-"),
        ("(S (UH Oh) (SU /) (SYM /))", "(S (UH Oh) (SYM /))", "SU nodes"),
        ("(S\n\xa0\xa0(NP (CC-1 both))\xa0(NP-SBJ -NONE- *-1))", "(S (NP (CC both)))", "empty"),
        ("(NP##c=n## (N##lem=a-b|C=n## a) (P##lem=### #))", "(NP (N a) (P #))", "features"),
        ("<DOC>\n<ID>A.1</ID>\n<S ID=1>\n(IP (NN 猫))\n</S>\n</DOC>", "(IP (NN 猫))", ""),
        (
            "(S (VP (V 0=woke) (R 2=up)) (N 1=him))",
            "(ROOT (S (VP (V woke)) (N him) (R up)))",
            "crossing",
        ),
        (
            "(S (X (V 1=is) (A 3=rich)) (N 2=Al))",
            "(ROOT (S (X (V is)) (N Al) (A rich)))",
            "crossing",
        ),
        ("(S (NP the theory) (VP is wrong))", "(S (NP the theory) (VP is wrong))", ""),
        ("( (INTJ Ha-ha) (ID A,4))", "(ROOT (INTJ Ha-ha))", ""),
        ("(NP (N AC/DC) (N TCP/IP) (N I/O))", "(NP (N AC/DC) (N TCP/IP) (N I/O))", ""),
        ("(S (SYM 1=1) (N x))", "(S (SYM 1=1) (N x))", ""),
        ("(S (N học sinh) (V đọc) (. .))", "(S (N học sinh) (V đọc) (. .))", "as two words"),
        ("(S (N a) (V b))\t(S (X (N a) (V b)))\t(S (N ) (V b))", "(S (N a) (V b))", "first column"),
        ("(S (N a))\t-3.5\n(S (N a))\t(S (N b))", "(S (N a)) (S (N a)) (S (N b))", "first column"),
        (
            "(STA+fcl (P+v-fin é) (,) (N x) (...))",
            "(STA+fcl (P+v-fin é) (, ,) (N x) (... ...))",
            "",
        ),
        (
            "#BOS 1\nFolgt\tV\t--\tHD\t500\n#2024\tXY\t--\tOA\t500\n#500\tS\t--\t--\t0\n#EOS 1",
            "(ROOT (S (V Folgt) (XY #2024)))",
            "",
        ),
        ("#BOS 1\n#500\tXY\t--\tOA\t500\n#500\tS\t--\t--\t0\n#EOS 1", "(ROOT (S (XY #500)))", ""),
        ("#BOS 1\n10 000\tCARD\t--\tNK\t0\n#EOS 1", "(ROOT (CARD 10_000))", ""),
    ],
)
@pytest.mark.parametrize("skip_bad", [False, True])
def test_conventions(write, text, expected, note, skip_bad):
    found, notes = read(write("a", text), skip_bad=skip_bad)
    assert found == expected
    assert note in notes if note else not notes


def test_a_tree_reads_the_same_however_late_it_comes(write):
    last = "( (IP (NP *con*) (V fór-fara) (N-A heim-heimur) (. .-.)) (ID x,1))"
    found, _ = read(write("a", "(S (N a))\n" * 500 + last))
    assert found.endswith("(S (N a)) (ROOT (IP (V fór) (N-A heim) (. .)))")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("( @0011sx/CD )\n( (S (NP */XXX ) (VP List/VB (NP the/DT owls/NNS ))))", "word/TAG"),
        ("( (META (COMMENT )) (S (no Hundurinn (lemma hundur))))", "Greynir"),
        ("(S (no Hundurinn (lemma hundur)))", "Greynir"),
        ("(S (NP (NN (Kucing))) (Z (.)))", "brackets of their own"),
        ("; a\n(S (NP 아이/NNG + 가/JKS))", "morphemes"),
        ("#1:1.[4257] NP(Head:Neu:一)#。(PERIODCATEGORY)", "Sinica"),
        ("# id\n1\tI\tI\tPRON\t_\t0", "CoNLL"),
        ("[S [NP owls] [VP hunt]]", "square brackets"),
        ("(S (N a) (, ))", r"the node \(,\) is empty"),
    ],
)
@pytest.mark.parametrize("skip_bad", [False, True])
def test_rare_formats_are_refused_by_name(write, text, message, skip_bad):
    with pytest.raises(InputError, match=message):
        read(write("a", text), skip_bad=skip_bad)


@pytest.mark.parametrize("form", ["export", "tiger"])
def test_categories_tags_and_edge_labels_survive(write, tmp_path, form):
    treebanks.write(treebanks.read(write("a", TUEBA), keep_functions=True), tmp_path / "b", form)
    treebanks.write(treebanks.read(tmp_path / "b", keep_functions=True), tmp_path / "c", "export")
    rows = [line.split("\t") for line in (tmp_path / "c").read_text().splitlines()[2:-1]]
    assert [(row[1], row[3]) for row in rows] == [
        *[("NN", "HD"), ("$(", "--"), ("VVFIN", "HD")],
        *[("R-SIMPX", "ON-MOD"), ("EN-ADD", "HD"), ("MY-OWN", "--")],
    ]


def test_hyphenated_categories_are_learnt_whole(write):
    model = pcfg.train(treebanks.read(write("a", TUEBA)))
    assert {"R-SIMPX", "EN-ADD", "MY\u2011OWN"} < model.symbols.known_labels


@pytest.mark.parametrize("train", [pcfg.train, dop.train, pcfg.train_latent])
def test_noparse_is_never_learnt(write, train):
    path = write("a", "(ROOT (NOPARSE (N a) (N b)))\n(())\n(ROOT (S (N a) (V b)))")
    with pytest.warns(InputWarning, match="1 tree marked NOPARSE"):
        assert train(treebanks.read(path)).symbols.known_labels == {"ROOT", "S", "N", "V"}


def test_right_to_left_words_stay_under_their_tags(write):
    (tree,) = treebanks.read(write("a", "(S (N ילד) (V אוכל))"))
    assert treebanks.draw(tree).splitlines()[-1] == "\u200eילד\u200e  \u200eאוכל\u200e"


def test_masc_reads_as_it_is(data):
    with pytest.warns(InputWarning):
        found = list(treebanks.read_flat(data / "masc/train", data / "masc/dev"))
    labels = {x for tree in found for x in (*tree.tags(), *tree.words()) if x != "CODE"}
    assert sum(bool(tree.leaves) for tree in found) == 28_388 + 2_375
    assert labels.isdisjoint({"SU", "-NONE-", "<bracket>", "*-1", "CC-1", "\xa0"})
    assert all({None, "CODE"}.isdisjoint(tree.tags()) for tree in found)
