"""Reading sentences to parse or to learn from."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from os import PathLike
from typing import Literal, NamedTuple

from treebanks import InputError
from treebanks.errors import place_of
from treebanks.files import Source, files_in, name_of, read_lines
from treebanks.formats.conllu import TagColumn, parse_conllu
from treebanks.formats.input_check import InputCheck, advice
from treebanks.formats.reading import read_located
from treebanks.tokens import SPACE, split_tagged, split_tokens, unescape

InputKind = Literal["text", "paragraphs", "tokens", "tagged", "brackets", "trees", "conllu"]
Splitter = Callable[[str], Iterator[tuple[int, int]]]

_PIECE = re.compile(f"[()]|[^(){SPACE}]+")


class Sentence(NamedTuple):
    """A sentence to parse, with any constraints on its parse.

    Attributes:
        words: Raw text, or a list of tokens.
        tags: The tag that each word must get, with None for any tag.
        brackets: Spans (start, end) that the parse must keep.
        place: The file and line, for messages.
        origin: For a sentence from a paragraph, the number of the paragraph's first line, and
            the sentence's offset in characters from there.
        file: The file that it was read from.
        number: If above 0, its number in a CoNLL-U or export file.
    """

    words: str | Sequence[str]
    tags: Sequence[str | None] | None = None
    brackets: Sequence[tuple[int, int]] = ()
    place: str = ""
    origin: tuple[int, int] | None = None
    file: str = ""
    number: int = 0


def read_sentences(
    source: Source | Sequence[Source],
    kind: InputKind = "text",
    *,
    gold_tags: bool = False,
    gold_brackets: bool = False,
    splitter: Splitter | None = None,
    encoding: str = "utf-8",
    skip_bad: bool = False,
    tag_column: TagColumn = "upos",
) -> Iterator[Sentence]:
    """Read sentences from text files, or take them from a treebank.

    Args:
        source: A file or folder, a list of them, or "-" for standard input.
        kind: What the files hold. "text", "tokens", "tagged" and "brackets" give a sentence for
            every line, even a blank one. "paragraphs" is running text, "trees" is a treebank, and
            "conllu" is the format of Universal Dependencies.
        gold_tags: For trees and CoNLL-U, whether each sentence keeps its tags.
        gold_brackets: For trees, whether each sentence keeps its tree's spans.
        splitter: For paragraphs, the function that finds sentences. A model's `sentence_spans`
            knows the abbreviations of its treebank.
        encoding: The files' encoding.
        skip_bad: For trees, whether to skip broken ones with a warning.
        tag_column: For CoNLL-U, where the tags are: "upos" or "xpos".

    Returns:
        An iterator over the sentences, which reads the files as it goes.

    Examples:
        >>> import treebanks
        >>> sum(1 for _ in read_sentences(treebanks.fetch("sample"), "trees"))
        360
    """
    sources = [source] if isinstance(source, str | PathLike) else source
    if kind == "trees":
        for tree, place, file in read_located(
            *sources, encoding=encoding, skip_bad=skip_bad, keep_crossing=not gold_brackets
        ):
            spans = {(a, b) for _, a, b in tree.brackets() if b - a > 1} if gold_brackets else ()
            tags = tree.tags() if gold_tags else None
            yield Sentence(tree.words(), tags, sorted(spans), place, file=file)
        return
    check = InputCheck(kind)
    for path in chain.from_iterable(map(files_in, sources)):
        name = name_of(path)
        if kind == "conllu":
            column = tag_column if gold_tags else None
            for number, words, given in parse_conllu(read_lines(path, encoding), name, column):
                yield Sentence(words, given or None, place=place_of(name, number), file=name)
            continue
        lines = check.watch(read_lines(path, encoding), name)
        if kind == "paragraphs":
            yield from _from_paragraphs(lines, name, splitter)
        else:
            yield from (_from_line(kind, line, name, number) for number, line in lines)


def _from_paragraphs(
    lines: Iterator[tuple[int, str]], name: str, splitter: Splitter | None
) -> Iterator[Sentence]:
    from treebanks.text import Tokeniser

    splitter = splitter or Tokeniser().sentence_spans
    for is_blank, group in groupby(lines, lambda line: line[1].isspace()):
        if not is_blank:
            numbers, texts = zip(*group, strict=True)
            paragraph, place = "".join(texts), place_of(name, numbers[0])
            for start, end in splitter(paragraph):
                yield Sentence(paragraph[start:end], None, (), place, (numbers[0], start), name)


def _from_line(kind: InputKind, line: str, name: str, number: int) -> Sentence:
    place = place_of(name, number)
    if kind == "brackets":
        return _bracketed(line, name, number)._replace(place=place, file=name)
    if kind != "tagged":
        return Sentence(line if kind == "text" else split_tokens(line), place=place, file=name)
    try:
        return Sentence(*split_tagged(line), place=place, file=name)
    except InputError as error:
        raise InputError.at(name, number, f"{error}{advice([line], kind, '. This ')}") from None


def _bracketed(line: str, source: str, number: int) -> Sentence:
    """Read a line of tokens in which round brackets mark spans.

    >>> _bracketed("(the owl) hunts (at dusk)", "", 1)[:3]
    (['the', 'owl', 'hunts', 'at', 'dusk'], None, [(0, 2), (3, 5)])
    """
    words, brackets, opened = list[str](), [], []
    for piece in _PIECE.finditer(line):
        if piece[0] == "(":
            opened.append((len(words), piece.start()))
        elif piece[0] != ")":
            words.append(unescape(piece[0]))
        elif opened and opened[-1][0] < len(words):
            brackets.append((opened.pop()[0], len(words)))
        else:
            problem = "this bracket closes no words; for a bracket that is a word, write -RRB-"
            raise InputError.at(source, number, problem, line, piece.start())
    if opened:
        problem = "this bracket is never closed; for a bracket that is a word, write -LRB-"
        raise InputError.at(source, number, problem, line, opened[-1][1])
    return Sentence(words, None, brackets)
