"""How many of a treebank's sentences and tokens are found again in running text.

    python benchmarks/raw_text.py TRAIN DEV

DEV's trees are typed back into text, with the spacing that a writer would use. Punkt is trained on
TRAIN, typed likewise; NLTK's English Punkt model and pySBD are measured too if they are installed.
"""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, groupby, pairwise

from measure import print_table
from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer, sent_tokenize

import treebanks
from treebanks.text import Tokeniser
from treebanks.tokens import normalise
from treebanks.tree import FlatTree

Span = tuple[int, int]  # counted in the characters that are not white space
Paragraph = list[list[str]]  # the tokens of each sentence, with a space before those that have one

SENTENCES_IN_PARAGRAPH = 8
NO_SPACE_BEFORE = re.compile(r"(?i)[.,;:?!]+|[)\]}%/′]|''|'(s|re|ve|ll|d|m)?|n't")
NO_SPACE_AFTER = re.compile(r"[(\[{$#/]|``?")
ORDINARY = re.compile(r"""[("']*[A-Z].*[.?!][)"']*""")


def typed(tree: FlatTree) -> list[str]:
    pieces, is_glued, in_quote, before = list[str](), False, False, ""
    for word, tag in zip(tree.words(), tree.tags(), strict=True):
        if not (word := "".join(normalise(word).split())):
            continue
        if word == '"':
            word, in_quote = "''" if in_quote else "``", not in_quote
        is_glued |= bool(NO_SPACE_BEFORE.fullmatch(word)) or tag == "HYPH"
        if not (word == "." and before.endswith(".")):  # nobody writes "etc.."
            shown = {"``": '"', "''": '"', "`": "'"}.get(word, word)
            pieces.append(shown if is_glued and pieces else f" {shown}")
        is_glued, before = bool(NO_SPACE_AFTER.fullmatch(word)) or tag == "HYPH", word
    return pieces


def is_ordinary(sentence: list[str]) -> bool:
    """Whether it starts with a capital and ends with a stop, unlike a heading."""
    return bool(ORDINARY.fullmatch("".join(sentence).strip()))


def paragraphs(sentences: Iterable[list[str]]) -> Iterator[Paragraph]:
    """A sentence without a stop ends its paragraph, as nothing else could show where it ends."""
    paragraph: Paragraph = []
    for sentence in filter(None, sentences):
        paragraph.append(sentence)
        has_stop = "".join(sentence).rstrip(")\"'").endswith((".", "?", "!"))
        if len(paragraph) == SENTENCES_IN_PARAGRAPH or not has_stop:
            yield paragraph
            paragraph = []
    yield paragraph


def text_of(paragraph: Paragraph) -> str:
    return "".join(piece for sentence in paragraph for piece in sentence).strip()


def spans(texts: Iterable[str]) -> list[Span]:
    return list(pairwise(accumulate((len("".join(text.split())) for text in texts), initial=0)))


def sentence_row(name: str, split: Callable[[str], list[str]], dev: list[Paragraph]) -> list[str]:
    started = time.process_time()
    found = [split(text_of(paragraph)) for paragraph in dev]
    seconds, hits, totals = time.process_time() - started, Counter[bool](), Counter[bool]()
    for paragraph, texts in zip(dev, found, strict=True):
        for sentence, span in zip(paragraph, spans(map("".join, paragraph)), strict=True):
            totals[is_ordinary(sentence)] += 1
            hits[is_ordinary(sentence)] += span in spans(texts)
    shares = hits[True] / totals[True], hits.total() / totals.total()
    return [name, f"{shares[0]:.1%}", f"{shares[1]:.1%}", f"{seconds:.2f} s"]


def token_row(
    name: str, split: Callable[[str], list[str]], sentences: list[list[str]]
) -> list[str]:
    started = time.process_time()
    found = [split("".join(sentence)) for sentence in sentences]
    seconds, hits = time.process_time() - started, 0
    for sentence, tokens in zip(sentences, found, strict=True):
        hits += len(set(spans(sentence)) & set(spans(tokens)))
    return [name, f"{hits / sum(map(len, sentences)):.1%}", f"{seconds:.2f} s"]


def as_written(tokeniser: Tokeniser, text: str) -> list[str]:
    """The tokens with the text's own quotes, and with a shared stop only once."""
    by_end = groupby(tokeniser.locate(text), lambda token: token.end)
    return [text[next(tokens).start : end] for end, tokens in by_end]


def main(train_path: str, dev_path: str) -> None:
    train = list(treebanks.read_flat(train_path))
    sentences = [typed(tree) for tree in treebanks.read_flat(dev_path)]
    dev = list(paragraphs(sentences))
    ours = Tokeniser(Counter(normalise(word) for tree in train for word in tree.words()))
    punkt = PunktSentenceTokenizer("\n\n".join(map(text_of, paragraphs(map(typed, train)))))
    splitters: dict[str, Callable[[str], list[str]]] = {
        "dopkit": lambda text: [text[start:end] for start, end in ours.sentence_spans(text)],
        "Punkt, trained on the treebank": punkt.tokenize,
    }
    with suppress(LookupError):
        sent_tokenize("")
        splitters["Punkt, NLTK's English model"] = sent_tokenize
    with suppress(ImportError):
        import pysbd

        splitters["pySBD"] = pysbd.Segmenter().segment
    print(f"{len(sentences):,} sentences, {sum(map(is_ordinary, sentences)):,} of them ordinary\n")
    rows = [sentence_row(name, split, dev) for name, split in splitters.items()]
    print_table(["Splitter", "Ordinary sentences", "All sentences", "Time"], rows)
    nltk_split = NLTKWordTokenizer().tokenize
    rows = [
        token_row("dopkit", lambda text: as_written(ours, text), sentences),
        token_row(
            "NLTK", lambda text: [re.sub("``|''", '"', x) for x in nltk_split(text)], sentences
        ),
    ]
    print_table(["Tokeniser", "Tokens", "Time"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
