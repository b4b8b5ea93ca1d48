"""Input that would blow up is refused against a stated limit, or is cheap. Nothing is timed."""

import math

import pytest
from pytest import approx

import dop
import pcfg
import treebanks
from pcfg import TextGrammar
from tests.support.oracles import trees
from treebanks import InputError


@pytest.mark.parametrize(
    ("rule", "last", "message"),
    [
        ("X{0} -> X{1} X{1} [1.0]", "S -> X0 'a' [1.0]\nX40 -> [1.0]", "10,000 nodes"),
        ("X{0} -> X{1} X{1} |", "S -> X0 'a'\nX40 ->", r"10\^1000 ways"),
    ],
)
def test_empty_rules_that_double_forty_times(rule, last, message):
    rules = [rule.format(n, n + 1) for n in range(40)]
    with pytest.raises(InputError, match=message):
        TextGrammar.from_string("\n".join(["%start S", *rules, last]))


def cycle(size):
    rules = (f"X{n} -> X{(n + 1) % size} [0.5] | 'a' [0.5]" for n in range(size))
    return TextGrammar.from_string("\n".join(rules))


def test_a_long_unary_cycle():
    parse = cycle(3000).parse(["a"])
    assert (parse.log_prob, parse.sentence_log_prob) == approx((math.log(0.5), 0), abs=1e-9)
    with pytest.raises(InputError, match="the limit is 5,000"):
        cycle(5001)


def test_a_node_with_20_000_children():
    wide = trees("(S" + " (N w)" * 20_000 + ")")
    for work in (
        dop.Listing,
        lambda x: pcfg.train(x, plain=True),
        lambda x: treebanks.binarise(*x),
    ):
        with pytest.raises(InputError, match="20,000 children, and the limit is 2,000"):
            work(wide)
    assert pcfg.train(wide).tree_count == 1


def test_a_tree_9000_deep():
    deep = trees("(S (N w) " * 9000 + "(N w)" + ")" * 9000)
    assert treebanks.evaluate(deep, deep).f1 == 100
    with pytest.raises(InputError, match="2,000 levels"):
        treebanks.draw(*deep)
    with pytest.raises(InputError, match="levels"):
        list(dop.Listing(deep, recurring=True))
