"""The structure of the symbols in binarised trees."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.samples import any_tree
from treebanks.transforms.binary import Markovisation, binarise_flat
from treebanks.transforms.symbols import Role, Symbol, symbol_of
from treebanks.tree import flatten


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("@", Symbol(Role.START, (), "@")),
        ("@|B;C", Symbol(Role.INTERMEDIATE, (), "@")),
        ("@NP^S|=", Symbol(Role.INTERMEDIATE, (), "@NP")),
        ("@=and", Symbol(Role.WORD, (), "@=and")),
        ("!ROOT", Symbol(Role.WRAPPER, ("ROOT",), "!ROOT")),
        ("'%27%27^S~x", Symbol(Role.TAG, ("''",), "'%27%27")),
        ("S+%40^PP", Symbol(Role.PHRASE, ("S", "@"), "S+%40")),
        ("DT^NP", Symbol(Role.PHRASE, ("DT",), "DT")),
    ],
)
def test_names_as_model_files_have_them(name, symbol):
    assert symbol_of(name) == symbol


@given(any_tree, st.none() | st.integers(0, 2), st.integers(1, 3))
def test_roles_fit_the_nodes_of_a_folded_tree(tree, horizontal, vertical):
    flat = flatten(tree)
    binary = binarise_flat(flat, Markovisation(horizontal, vertical, fold=True))
    for tag, name in zip(flat.tags(), binary.tags(), strict=True):
        symbol = symbol_of(name)
        assert (symbol.role, symbol.labels) == ((Role.TAG, (tag,)) if tag else (Role.WORD, ()))
    for name, start, end in binary.brackets():
        role = symbol_of(name).role
        assert role in (Role.PHRASE, Role.WRAPPER) or (
            role is Role.INTERMEDIATE and end > start + 1
        )
