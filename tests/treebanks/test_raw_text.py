"""Tokenising, finding sentences, and noticing input of the wrong kind."""

import unicodedata
import warnings
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dopkit
import treebanks
from treebanks import InputError
from treebanks.text import Tokeniser
from treebanks.tokens import check_token, normalise

# In the manner of CRAFT: directed quotes, hyphens split off, and now and then "Fig" with no stop.
SCIENCE = {"``": 9, "-": 900, ".": 900, "Fig.": 416, "Fig": 5, "al.": 50, "D": 90, "D.": 9}
SCIENCE |= {"the": 9000, "mice": 90, "died": 9, "example": 9, "anti-war": 1, "anti-body": 2}
FRENCH = {"L'": 2, "l'": 2, "aujourd'hui": 1, "-il": 5, "-": 1, "peut-être": 2, ".": 3}
GERMAN = {"3.": 1, "9.": 1, "Mai": 1, "Juni": 1, "er": 2, "Er": 1, ".": 2}
CHINESE = {"我": 1, "喜欢": 2, "猫": 1, "。": 2}

ENGLISH = [
    ('She said, "The cells died."', "She said , `` The cells died . ''"),
    ('"We don\'t."', "`` We do n't . ''"),
    ("»Das geht nicht.« Er ging.", "» Das geht nicht . « ⏎ Er ging ."),
    ("See https://a.org/gene-list/a.html?id=3.", "See https://a.org/gene-list/a.html?id=3 ."),
    ("Write (to a.person@example.org) today.", "Write ( to a.person@example.org ) today ."),
    ("It worked😀 and 👨‍👩‍👧 waited… for it.", "It worked 😀 and 👨‍👩‍👧 waited … for it ."),
    ("The mice--all -- survived.", "The mice -- all -- survived ."),
    ("The \u200bcells \u200b co\xadoperate.", "The cells cooperate ."),
    ("An exam-\nple of well-\nknown mice.", "An example of well - known mice ."),
    ("They were bred in the U.S.", "They were bred in the U.S. ."),
    ("We left the U.S. They left the U.S. Army.", "We left the U.S. . ⏎ They left the U.S. Army ."),
    (
        "Rowe et al. (2019) saw it. Prof. Marsh did not.",
        "Rowe et al. ( 2019 ) saw it . ⏎ Prof. Marsh did not .",
    ),
    (
        "Ask Dr. Who or Capt. Hook (Fig. 2). No. 7 died.",
        "Ask Dr. Who or Capt. Hook ( Fig. 2 ) . ⏎ No. 7 died .",
    ),
    (
        "The Ph.D.'s thesis. A Ph.D.: it took years.",
        "The Ph.D. 's thesis . ⏎ A Ph.D. : it took years .",
    ),
    ("They lacked vitamin D. They became ill.", "They lacked vitamin D . ⏎ They became ill ."),
    ("Ask J. D. Rowe about E. coli.", "Ask J. D. Rowe about E. coli ."),
    (
        "The mice died. p53 was lost.[12] It died.They left.",
        "The mice died . ⏎ p53 was lost . [ 12 ] ⏎ It died . ⏎ They left .",
    ),
    (
        '"Is it so?" Alice asked. "Run!" The dog ran.',
        "`` Is it so ? '' Alice asked . ⏎ `` Run ! '' ⏎ The dog ran .",
    ),
    ("'It is _very_ odd,' said the cats' owner.", "` It is very odd , ' said the cats ' owner ."),
    (
        "It cost $3.50, or 1,000% at 5:30 in the '90s.",
        "It cost $ 3.50 , or 1,000 % at 5:30 in the '90s .",
    ),
    ("I cannot use an anti-tank, well-made gun.", "I can not use an anti-tank , well - made gun ."),
    (
        "Dogs bark. cats meow. The mice died. it was",
        "Dogs bark . ⏎ cats meow . ⏎ The mice died . ⏎ it was",
    ),
    (
        "Go at 5 p.m. I don´t. It is a fig. Sam ate.",
        "Go at 5 p.m. . ⏎ I do n't . ⏎ It is a fig . ⏎ Sam ate .",
    ),
    ("See Vol. II at Amazon.Com, Mr.Smith.", "See Vol. II at Amazon.Com , Mr. Smith ."),
    ("ok. see you at 5. what? no :)", "ok . ⏎ see you at 5 . ⏎ what ? ⏎ no :)"),
    ("He did n't -LRB- really -RRB- .", "He did n't -LRB- really -RRB- ."),
]


def split(counts, text):
    tokeniser = Tokeniser(counts)
    sentences = (text[start:end] for start, end in tokeniser.sentence_spans(text))
    return " ⏎ ".join(" ".join(tokeniser.split(sentence)) for sentence in sentences)


@pytest.mark.parametrize(("text", "expected"), ENGLISH)
def test_english(text, expected):
    assert split(SCIENCE, text) == expected
    assert Tokeniser(SCIENCE).split(text) == expected.replace("⏎ ", "").split(" ")


@pytest.mark.parametrize(
    ("counts", "text", "expected"),
    [
        (FRENCH, "L'oiseau voit l’enfant aujourd'hui.", "L' oiseau voit l’ enfant aujourd'hui ."),
        (FRENCH, "« Dort-il ? » dit grand-père.", "« Dort -il ? » dit grand-père ."),
        (
            GERMAN,
            "Sie kommt am 4. Mai. Es sind 5. Er geht.",
            "Sie kommt am 4. Mai . ⏎ Es sind 5 . ⏎ Er geht .",
        ),
        (CHINESE, "我 喜欢 兔子 。 他 喜欢 猫 。", "我 喜欢 兔子 。 ⏎ 他 喜欢 猫 。"),
        (CHINESE, "“我喜欢猫。”他喜欢狗。", "“ 我 喜欢 猫 。 ” ⏎ 他 喜欢 狗 。"),
        ({}, "यह वाक्य है। هل أنت هنا؟ نعم.", "यह वाक्य है । ⏎ هل أنت هنا ؟ ⏎ نعم ."),
        ({'"': 9, "``": 1}, "“So,” he said.", '" So , " he said .'),
        ({"auto's": 5, "foto's": 2}, "Twee menu's.", "Twee menu's ."),
        (
            {"well-known": 9, "-": 1, "&": 5, "R&D": 1},
            'A "well-made" R&D B&B',
            'A " well-made " R&D B & B',
        ),
    ],
)
def test_the_treebank_decides(counts, text, expected):
    assert split(counts, text) == expected


PIECES = [
    *" \n.?!'\"’“»(),:-_/@#5aD猫。\u200b\xad\u0301",
    "Dr",
    "U.S",
    "n't",
    "They",
    "http://",
    "[1]",
]
texts = st.text(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


@given(texts, st.sampled_from([{}, SCIENCE, FRENCH, GERMAN, CHINESE]))
def test_no_text_is_lost_or_out_of_place(text, counts):
    tokeniser, covered, in_sentence = Tokeniser(counts), set(), set()
    tokens = tokeniser.locate(text)
    assert [token.start for token in tokens] == sorted(token.start for token in tokens)
    for word, start, end in tokens:
        check_token(word, "token")
        rest = iter(text[start:end])
        assert all(char in rest for char in word) or text[start:end] in ('"', "'") or "'" in word
        covered.update(range(start, end))
    for start, end in tokeniser.sentence_spans(text):
        assert in_sentence.isdisjoint(range(start, end))
        in_sentence.update(range(start, end))
    assert covered <= in_sentence
    for char in (text[place] for place in range(len(text)) if place not in covered):
        assert char == "_" or unicodedata.category(char) in ("Cc", "Cf", "Zs", "Zl", "Zp")


def test_crafts_sentences_are_found_whole(data):
    train = treebanks.read_flat(data / "craft/train")
    tokeniser = Tokeniser(Counter(normalise(word) for tree in train for word in tree.words()))
    lines = [" ".join(tree.words()) for tree in treebanks.read_flat(data / "craft/dev")]
    lines = [f"{x[:-2]}.".replace("..", ".") for x in lines if x[0].isupper() and x.endswith(" .")]
    text = " ".join(lines)
    found = {text[start:end] for start, end in tokeniser.sentence_spans(text)}
    assert sum(line in found for line in lines) >= 0.99 * len(lines) > 2000


def read(write, text, kind):
    with warnings.catch_warnings(record=True, action="always") as notes:
        found = list(dopkit.read_sentences([write("a", text), write("b", text)], kind))
    return found, [str(note.message) for note in notes]


WRAPPED = "It was a dark night, and the rain\nfell in torrents on the roofs of\nthe town.\n"


@pytest.mark.parametrize(
    ("text", "kind", "advice"),
    [
        ("Book the flight. I need a seat. Show me the fares.", "text", "--input paragraphs"),
        (WRAPPED, "text", "--input paragraphs"),
        (WRAPPED, "tokens", "--input paragraphs"),
        ("Book the flight.\nI need a seat.", "tokens", "--input text"),
        ("Book the flight .\nI do n't .", "text", "--input tokens"),
        ("I/PRP fly/VBP ./.", "text", "--input tagged"),
        ("I/PRP fly/VBP ./.", "tokens", "--input tagged"),
        ("I_PRP fly_VBP ._.", "paragraphs", "write them as word/TAG"),
        ('id,text\n1,"Well, I fly."\n2,You do.', "text", "a table"),
        ("# text = I fly\n1\tI\tI\tPRON\t_\t2\n2\tfly\tfly\tVERB\t_\t0\n", "text", "CoNLL"),
        ("I PRP B-NP\nfly VBP B-VP\n. . O\n", "tokens", "CoNLL"),
        ('{"text": "I fly."}', "text", "JSON"),
        ("Show me\xa0the fares .", "tokens", "no-break space"),
    ],
)
def test_input_of_another_kind_gets_one_note(write, text, kind, advice):
    (note,) = read(write, text, kind)[1]
    assert advice in note


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Well, ask Dr. Owl.\nYes, and/or not.", "text"),
        ("She has 1,000 mice.\nThey live, as 2 do.", "text"),
        ("I like NLP\nYou like AI", "text"),
        ("book a flight\nto denver", "text"),
        ("I fly .\nYou , too .", "tokens"),
        (WRAPPED, "paragraphs"),
    ],
)
def test_the_right_kind_gets_none(write, text, kind):
    assert read(write, text, kind)[1] == []


def test_a_no_break_space_after_a_tag_parts_two_pairs(write):
    (sentence, _), (note,) = read(write, "10\xa0000/CD seats/NNS\xa0./.", "tagged")
    assert (sentence.words, "no-break" in note) == (["10\xa0000", "seats", "."], True)
    with pytest.raises(InputError, match="--input text"):
        read(write, "Book the flight.", "tagged")


@pytest.mark.parametrize(
    "command", ["em - --symbols 2 --iterations 1", "ngram train - -o m", "collocations -"]
)
def test_every_command_that_reads_sentences_gives_the_note(dopkit, command):
    assert dopkit(*command.split(), stdin="I/PRP fly/VBP").stderr.count("--input tagged") == 1
