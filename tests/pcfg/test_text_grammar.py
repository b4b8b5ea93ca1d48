import math
import random

import nltk
import pytest
from pytest import approx

import dopkit
from pcfg import TextGrammar
from treebanks import InputError, InputWarning

grammar = TextGrammar.from_string

ASTRONOMERS = """
S -> NP VP [1.0]
PP -> P NP [1.0]
VP -> V NP [0.7] | VP PP [0.3]
P -> 'with' [1.0]
V -> 'saw' [1.0]
NP -> NP PP [0.4] | 'astronomers' [0.1] | 'ears' [0.18] | 'saw' [0.04] \\
    | 'stars' [0.18] | 'telescopes' [0.1]
"""


@pytest.mark.parametrize("decode", ["viterbi", "brackets", "sample"])
def test_astronomers(decode):
    parse = grammar(ASTRONOMERS).parse("astronomers saw stars with ears", decode=decode)
    noun_attachment = "(NP (NP stars) (PP (P with) (NP ears)))"
    assert str(parse) == f"(S (NP astronomers) (VP (V saw) {noun_attachment}))"
    assert math.exp(parse.sentence_log_prob) == approx(0.0009072 + 0.0006804)
    assert parse.log_prob == (None if decode == "brackets" else approx(math.log(0.0009072)))
    assert parse.exact


def test_catalan():
    parse = grammar("X -> X X [0.4] | 'la' [0.6]").parse(["la"] * 20)
    assert math.exp(parse.log_prob) == approx(1.004997e-12, rel=1e-6, abs=0)
    assert math.exp(parse.sentence_log_prob) == approx(1.776095e-3, rel=1e-6)
    unweighted = grammar("X -> X X | 'la'")
    assert unweighted.parse(["la"] * 20).parse_count == 1_767_263_190
    assert unweighted.parse(["la"] * 61).parse_count == math.comb(120, 60) // 61
    assert unweighted.parse(["la"]).sentence_log_prob is None


@pytest.mark.parametrize("decode", ["viterbi", "brackets"])
def test_no_underflow(decode):
    model = grammar("X -> X X [0.4] | 'la' [0.599999] | 'do' [0.000001]")
    parse = model.parse(["la"] * 200 + ["do"] * 200, decode=decode)
    assert parse.sentence_log_prob == approx(-2687.29, abs=0.005)


def test_a_unary_cycle_is_summed():
    parse = grammar("S -> A [0.5] | 'x' [0.5]\nA -> S [0.5] | 'y' [0.5]").parse(["x"])
    assert str(parse) == "(S x)"
    assert (parse.log_prob, parse.sentence_log_prob) == approx((math.log(1 / 2), math.log(2 / 3)))


def test_long_rules_and_words_inside_rules():
    model = grammar("S -> A A A [0.25] | 'z' [0.74999] | A 'and' A [1e-05]\nA -> 'x' [1.0]")
    for decode in ("viterbi", "brackets", "sample"):
        flat, joined = (model.parse(text, decode=decode) for text in ("x x x", "x and x"))
        assert (str(flat), str(joined)) == ("(S (A x) (A x) (A x))", "(S (A x) and (A x))")
        assert math.exp(flat.sentence_log_prob) == approx(0.25)
        assert math.exp(joined.sentence_log_prob) == approx(1e-5)


def test_empty_rules_come_back_in_the_tree():
    model = grammar("S -> A 'x' B [1]\nA -> [0.5] | 'a' [0.5]\nB -> A A [0.6] | [0.1] | 'b' [0.3]")
    parse = model.parse(["x"])
    assert str(parse) == "(S (A) x (B (A) (A)))"
    assert math.exp(parse.log_prob) == approx(0.5 * 0.6 * 0.25)
    assert math.exp(parse.sentence_log_prob) == approx(0.5 * (0.6 * 0.25 + 0.1))


def test_empty_subtrees_do_not_pool_their_votes():
    model = grammar("S -> A 'x' [0.6] | C [0.4]\nC -> 'x' [1]\nA -> [0.5] | B [0.5]\nB -> [1]")
    parse = model.parse(["x"], decode="sample")
    assert (str(parse), parse.sentence_log_prob) == ("(S (C x))", approx(0))


def test_a_known_word_keeps_its_full_stop_and_a_comment_ends_its_line():
    assert grammar("S -> 'in' P  # not continued \\\nP -> 'D.C.'").parse("in D.C.").status == "ok"
    with pytest.warns(InputWarning, match="'New York'"):
        grammar("S -> 'New York'")


def test_recursive_empty_rules_are_summed():
    """e = 0.3 + 0.3 e², and S → S S with one side empty is a unary cycle."""
    parse = grammar("S -> S S [0.3] | [0.3] | 'a' [0.4]").parse(["a"])
    assert math.exp(parse.sentence_log_prob) == approx(0.4 / (1 - 2 * 0.3 / 3))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("S -> S | 'x'", "infinite"),
        ("S -> E 'x'\nE -> E E |", "infinite"),
        ("S -> S E | 'x'\nE ->", "infinite"),
        ("S -> 'x' | A\nA -> A | 'y'", 1),
        ("S -> E 'x' E\nE -> F | G |\nF ->\nG ->", 9),
        ("S -> 'x' | 'x'", 1),
        ("S -> 'x' 'x'", 0),
        ("S -> 'y'", 0),
    ],
)
def test_parse_counts(text, count):
    assert grammar(text).parse(["x"]).record()["parse_count"] == count


def random_rules(rng, empty):
    """No rule can lead back to its own symbol without a word, so NLTK can list all parses."""
    lines = []
    for i, parent in enumerate("SABC"):
        later = [*"SABC"[i + 1 :], "'x'", "'y'"]
        sides = {"'x'", rng.choice(later), *([""] if empty and i and rng.random() < 0.6 else [])}
        for _ in range(3):
            side = rng.choices(later if empty else [*"SABC", "'x'", "'y'"], k=rng.randint(2, 4))
            sides.add(" ".join(side))
        weights = [rng.random() + 0.05 for _ in sides]
        lines += [
            f"{parent} -> {side} [{weight / sum(weights):.12f}]"
            for side, weight in zip(sorted(sides), weights, strict=True)
        ]
    return "%start S\n" + "\n".join(lines)


def test_viterbi_matches_nltk():
    rng, parsed = random.Random(0), 0
    for _ in range(40):
        text = random_rules(rng, empty=False)
        ours, theirs = grammar(text), nltk.ViterbiParser(nltk.PCFG.fromstring(text))
        for length in range(1, 8):
            words = rng.choices("xxxy" if "'y'" in text else "x", k=length)
            parse, expected = ours.parse(words), list(theirs.parse(words))
            assert (parse.status == "ok") == bool(expected)
            if expected:
                assert parse.log_prob == approx(math.log(expected[0].prob()))
                assert sorted(map(str, parse.tree.productions())) == sorted(
                    map(str, expected[0].productions())
                )
                parsed += 1
    assert parsed > 100


def test_grammars_with_empty_rules_match_the_parses_that_nltk_lists():
    rng, parsed = random.Random(1), 0
    for _ in range(40):
        text = random_rules(rng, empty=True)
        theirs, ours = nltk.PCFG.fromstring(text), grammar(text)
        unweighted = grammar("\n".join(line.split("[")[0] for line in text.split("\n")))
        weights = {(rule.lhs(), rule.rhs()): rule.prob() for rule in theirs.productions()}

        def prob(tree, weights=weights):
            return math.prod(weights[rule.lhs(), rule.rhs()] for rule in tree.productions())

        for words in (["x"], ["x", "x"]):
            probs = [prob(tree) for tree in nltk.ChartParser(theirs).parse(words)]
            assert unweighted.parse(words).parse_count == len(probs)
            if probs:
                parse = ours.parse(words)
                assert parse.sentence_log_prob == approx(math.log(sum(probs)))
                assert math.exp(parse.log_prob) == approx(max(probs)) == approx(prob(parse.tree))
                parsed += len(probs) > 1
    assert parsed > 20


def test_start_directive_decides_and_its_absence_warns():
    rules = "NP -> 'owls' [1.0]\nS -> NP VP [1.0]\nVP -> 'hunt' [1.0]"
    assert grammar(rules + "\n%start S").parse("owls hunt").status == "ok"
    with pytest.warns(InputWarning, match="cannot reach S, VP"):
        assert grammar(rules).parse("owls hunt").status == "fallback"


def test_labels_and_words_that_mean_something_elsewhere():
    model = grammar("S->PRP$ A+B^C @x  # a comment\nPRP$ -> '#'\nA+B^C -> \"it's\"\n@x -> '('")
    assert str(model.parse(["#", "it's", "("])) == "(S (PRP$ #) (A+B^C it's) (@x -LRB-))"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'x'\nS 'y'", "line 2: expected a rule"),
        ("S -> 'x", "line 1: this ' is never closed"),
        ("S -> 'x' [half]", "a weight must be a number"),
        ("S -> 'x' [nan]", "a weight must be a number"),
        ("S -> 'x' [0.5]\nS -> 'y'", "line 2: some rules have a weight"),
        ("S -> 'x' [0.5]", "sum to 0.5"),
        ("%start T\nS -> 'x'", "line 1: the start symbol T has no rule"),
        ("# nothing", "no rules"),
        ("S -> S S", "derives no sentence"),
        ("S -> S [1] | 'x' [0.001]", "S derives itself"),
        ("(S (NP owls))", "dopkit train"),
    ],
)
def test_bad_grammars_get_a_clear_error(text, message):
    with pytest.raises(InputError, match=message):
        grammar(text)


def test_every_atis_parse_count(data):
    model = TextGrammar.read(data / "grammars/atis.cfg", "latin-1")
    lines = (data / "grammars/atis_sentences.txt").read_text("latin-1").splitlines()
    cases = [line.split(":", 1) for line in lines if line.strip() and not line.startswith("#")]
    assert len(cases) == 98
    assert [model.parse(words.split()).parse_count for _, words in cases] == [
        int(count) for count, _ in cases
    ]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("S → NP VP [1.0]\nNP → 'dogs' [0.75] | 'cats' [0.25]\nVP → 'bark' [1.0]", "→ is read"),
        ("# weights\n1\tS\tNP VP\n3\tNP\tdogs\n1\tNP\tcats\n1\tVP\tbark", "scaled to sum"),
        ("S NP VP 2\nNP dogs 1.5\nNP cats 0.5\nVP bark 9", "scaled to sum"),
        ("S -> NP VP [1.0]\nNP -> dogs [0.75] | cats [0.25]\nVP -> bark [1.0]", "dogs, cats, bark"),
        ("[1] S -> NP VP\n[.75] NP -> 'dogs'\n[.25] NP -> 'cats'\n[1] VP -> 'bark'", "before each"),
        ("1 S --> NP VP\n3 NP --> dogs\n1 NP --> don't\n1 VP --> bark", "before each"),
        ("S -> NP VP 1.0\nNP -> 'dogs' 0.75\nNP -> 'cats' 0.25\nVP -> 'bark' 1.0", "after each"),
        ("S -> NP VP ; 1\nNP -> dogs ; 3/4\n  | 's ; 25%\nVP -> bark ; 1", "after each"),
        ("S ::= NP VP (1)\nNP ::= ‘dogs’ (0.75) | ε (0.25)\nVP ::= “bark” (1)", "ε is the empty"),
    ],
)
def test_grammars_as_courses_write_them(text, note):
    with pytest.warns(InputWarning, match=note) as notes:
        parse = grammar(text).parse("dogs bark")
    assert (str(parse), parse.log_prob) == ("(S (NP dogs) (VP bark))", approx(math.log(0.75)))
    assert len(notes) == 1


@pytest.mark.parametrize("form", ["{}", "{}.", "({})"])
def test_rules_that_are_numbered_have_no_weights(write, form):
    rules = ["S -> N 'bark'", "N -> 'dogs'", "N -> 'cats'"]
    text = "\n".join(f"{form.format(n)} {rule}" for n, rule in enumerate(rules, start=1))
    with pytest.warns(InputWarning, match="only count them"):
        assert dopkit.load(write("g", text)).parse("dogs bark").parse_count == 1


def test_numbers_and_marks_without_quotes_are_words():
    with pytest.warns(InputWarning, match="no quotes"):
        model = grammar("E -> ( E ) | E , E | N\nN -> 1 | 2\n, -> ,")
    assert str(model.parse("(1, 2)")) == "(E -LRB- (E (E (N 1)) (, ,) (E (N 2))) -RRB-)"


@pytest.mark.filterwarnings("ignore::treebanks.InputWarning")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NP -> (Det) N\nDet -> the\nN -> owl", "no optional or repeated"),
        ("NP -> Adj* 'owl'\nAdj -> 'old'", "no optional or repeated"),
        ("NP[NUM=sg] -> 'owl'", "features are not read"),
        ("S -> a 0.5\nS -> b 0.5\nS -> c", "line 3: some rules have a weight"),
        ("S -> N\nN -> dogs, cats", "part alternatives with"),
        ("S -> N 1.0\nN -> dogs 0,75 | cats 0,25", "as a probability"),
        ("S -> dogs p=0.75 | cats <0.25>", "as a probability"),
        ("S -> N N.\nN -> dogs", "leave out the mark after N"),
        ("S -> N  % a sentence\nN -> dogs", "start a comment with #"),
        ("np --> [dogs]", "DCG"),
        ("[1.0] S -> a | b", "cannot serve two"),
        ("1 Owls hunt voles\n2 Voles hide", "name the model before it"),
    ],
)
def test_notations_that_could_be_misread_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        grammar(text)
