"""Reading, writing, cleaning and binarising."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree

import dop
import pcfg
import treebanks
from tests.support.oracles import trees
from tests.support.samples import OWLS, any_tree, brackets
from treebanks import InputError, InputWarning, binarise, read, read_flat, to_brackets, unbinarise
from treebanks.transforms.binary import Markovisation, binarise_flat, unbinarise_flat


@pytest.mark.parametrize(
    "text",
    [
        OWLS,
        "( (S (NP (NNS owls)) (VP (VBP hunt))) )",
        "*x* Copyright (C) *x*\n\n((S(NP(NNS owls))(VP(VBP hunt))))",
        "\ufeff\r\n(\r\n  (S\r\n\t(NP-SBJ=1 (NNS\r\nowls))\r\n (VP (VBP hunt))))\r\n\r\n",
        "( (S (NP (NNS owls)) (VP (VBP hunt) (S (NP-SBJ (-NONE- *)) (VP (-NONE- *?*))))) )",
    ],
)
def test_ways_to_write_one_tree(write, text):
    assert brackets(write("a.mrg", text)) == [OWLS]


def test_cleaning_spares_tags_and_words_and_can_be_turned_off(write):
    path = write("a.mrg", "(NP-SBJ (-LRB- -LRB-) (N-N x-ray) (-NONE- *))")
    assert brackets(path) == ["(NP (-LRB- -LRB-) (N-N x-ray))"]
    assert brackets(path, clean=False) == [path.read_text()]


def test_two_children_under_the_root(write):
    assert brackets(write("a.mrg", "( (NP (NN rain)) (. !) )")) == ["(ROOT (NP (NN rain)) (. !))"]


def test_only_ascii_space_separates(write):
    (tree,) = read(write("a.mrg", "(NP (SYM \u200a=\u200a) (CD 5\u00a0000) (NN a\u2028b))"))
    assert tree.leaves() == ["\u200a=\u200a", "5\u00a0000", "a\u2028b"]


def test_folders_are_read_in_name_order(write, tmp_path):
    for name in ("b.mrg", "a/2.mrg", "a/1.mrg"):
        write(name, f"(X {name})")
    write(".DS_Store", b"\0\1")
    write("LICENSE.txt", "Free (for all)")
    with pytest.warns(InputWarning, match="LICENSE.txt"):
        assert brackets(tmp_path) == ["(X a/1.mrg)", "(X a/2.mrg)", "(X b.mrg)"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{OWLS}\n(TOP (S (NP (NNS bats)) (VP (VBP fly)\n", "line 2: .* never closed"),
        (f"(TOP (S (X x)\n{OWLS}\n{OWLS}", "line 1: .* never closed"),
        (f"(TOP (S (X x)\n{OWLS}))", "line 1: .* never closed"),
        ("( (S (X x))\n( (S (X x)) )", "line 1: .* never closed"),
        ("( (S (X x))\n  ( (S (X x)) )", "line 2: .* the one on line 1 lacks"),
        ("(S (NP (NN ice) (HYPH ) (NN cap)))", r"line 1: the node \(HYPH\) is empty"),
        (f"{OWLS}\n{OWLS})", "line 2: this bracket closes nothing"),
        ("owls hunt", "line 1: expected a tree"),
        (f"{OWLS}\n(X café)".encode("latin-1"), "line 2: .* --encoding"),
        (OWLS.encode("utf-16"), "line 1: .* --encoding"),
        (OWLS.encode("utf-16-le"), "line 1: .* --encoding"),
    ],
)
def test_bad_files_get_the_file_and_line(write, content, message):
    with pytest.raises(InputError, match=f"bad.mrg, {message}"):
        brackets(write("bad.mrg", content))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_named_encodings(write, encoding):
    assert brackets(write("a.mrg", "(X café)".encode(encoding)), encoding=encoding) == ["(X café)"]


@given(any_tree)
def test_writing_and_reading_gives_the_tree_back(tree):
    assert [flat.to_nltk() for flat in trees(to_brackets(tree))] == [tree]


@given(any_tree, st.none() | st.integers(0, 2), st.integers(1, 3), st.booleans())
def test_binarising_is_reversible(tree, horizontal, vertical, fold):
    binary = binarise(tree, horizontal, vertical, fold)
    for node in binary.subtrees():
        assert len(node) == 1 or (len(node) == 2 and all(isinstance(c, Tree) for c in node))
    assert unbinarise(binary) == tree


def test_markovisation():
    (tree,) = trees("(S (VP (X (A a) (B b) (C c) (D d))))")
    assert to_brackets(binarise(tree, 2, 2, fold=True)) == (
        "(S+VP+X ('A^X a) (@X^VP|A ('B^X b) (@X^VP|A;B ('C^X c) ('D^X d))))"
    )
    assert to_brackets(binarise(tree)) == ("(S (VP (X (A a) (@|B;C;D (B b) (@|C;D (C c) (D d))))))")


@pytest.mark.parametrize(
    "text",
    [
        "(S" + " (N w)" * 1500 + ")",
        "(S (N w) " * 1500 + "(N w)" + ")" * 1500,
        "(S " * 1500 + "(N w)" + ")" * 1500,
    ],
    ids=["wide", "deep", "unary"],
)
def test_huge_trees_need_no_recursion(write, text):
    (tree,) = read(write("a.mrg", text))
    assert to_brackets(tree) == to_brackets(unbinarise(binarise(tree, 1, 2, fold=True))) == text
    assert treebanks.evaluate([tree], [tree]).f1 == 100
    for front_end in (pcfg, dop):
        for plain in (False, True):
            assert front_end.train([tree], plain=plain).tree_count == 1


def test_craft_as_published(data):
    dev = list(read_flat(data / "craft/dev"))
    assert len(dev) == 2780
    assert [tree for tree in dev if len(tree.leaves) <= 40][::4] == list(
        read_flat(data / "craft/quick.mrg")
    )
    how = Markovisation(1, 2, fold=True)
    assert all(unbinarise_flat(binarise_flat(tree, how)) == tree for tree in dev)
