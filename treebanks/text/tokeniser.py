"""Splitting raw text into sentences and tokens, with their character offsets."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from treebanks.text.conventions import TokenConventions
from treebanks.text.stops import StopFinder, Token
from treebanks.text.words import cut, lacks_spaces

# Control characters and the zero-width space separate words, as white space does.
_CHUNK = re.compile(r"[^\s\0-\x1f\x7f-\x9f\u200b]+")
# Characters to ignore: the soft hyphen, word joiners, and marks of writing direction.
_INVISIBLE = re.compile("[\xad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]+)[-\xad][ \t]*\r?\n\s*([^\W\d_]+)")
_ACCENT_AS_APOSTROPHE = re.compile(r"[´`](?<=[^\W\d_].)(?=[^\W\d_])")  # as in don´t
_CHUNKS_CACHED = 1 << 16
_OPENING_QUOTES = {'"': "``", "'": "`"}
# MASC has straight quotes. Its model loses 3 F1 on sentences with curly quotes, unless they are
# straightened.
_STRAIGHT_QUOTES = {"“": '"', "”": '"', "‘": "'"}


class Tokeniser:
    """Splits raw text into tokens and sentences, in the way that a given treebank does.

    Args:
        word_counts: How often the treebank has each token. The counts show, for example, whether
            it splits at hyphens and which abbreviations it has. Without them, text is split in
            the style of the Penn Treebank.

    Examples:
        >>> Tokeniser({"-": 9, "Fig.": 2}).split("A well-known cell's wall (Fig. 2).")
        ['A', 'well', '-', 'known', 'cell', "'s", 'wall', '(', 'Fig.', '2', ')', '.']
    """

    def __init__(self, word_counts: Mapping[str, float] | None = None) -> None:
        self._conventions = TokenConventions(word_counts or {})
        self._cut = lru_cache(_CHUNKS_CACHED)(self._cut_chunk)

    def split(self, text: str) -> list[str]:
        """Split one sentence into tokens.

        Args:
            text: The sentence.

        Returns:
            Its tokens, with quotation marks spelt as in the treebank.

        Examples:
            >>> Tokeniser().split("Owls don't sing.")
            ['Owls', 'do', "n't", 'sing', '.']
        """
        return [token.text for token in self.locate(text)]

    def locate(self, text: str) -> list[Token]:
        """Split one sentence into tokens, and say where each one is.

        A full stop that ends both an abbreviation and the sentence is in two tokens: "U.S." and
        ".".

        Args:
            text: The sentence.

        Returns:
            Each token's text, with its start and end as character offsets.

        Examples:
            >>> Tokeniser().locate("Owls hunt.")[1]
            Token(text='hunt', start=5, end=9)
        """
        tokens, merged = self._with_stops_cut_off(text), set()
        for index, in_word, next_sentence in list(
            StopFinder(text, tokens, self._conventions).stops()
        ):
            if in_word:
                word, stop = tokens[index - 1 : index + 1]
                tokens[index - 1] = Token(word.text + stop.text, word.start, stop.end)
                if next_sentence is None or not self._conventions.has_full_stop:
                    merged.add(index)
        if merged:
            tokens = [token for index, token in enumerate(tokens) if index not in merged]
        if self._conventions.has_penn_quotes and ('"' in text or "'" in text):
            return list(_with_penn_quotes(text, tokens))
        if self._conventions.has_straight_quotes and not text.isascii():
            return [Token(_STRAIGHT_QUOTES.get(word, word), *span) for word, *span in tokens]
        return tokens

    def sentence_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Find the sentences of a paragraph.

        Args:
            text: The paragraph, which may have line breaks.

        Returns:
            An iterator over each sentence's start and end, as character offsets.

        Examples:
            >>> text = "Ask Prof. Owl. It costs approx. two voles."
            >>> [text[start:end] for start, end in Tokeniser().sentence_spans(text)]
            ['Ask Prof. Owl.', 'It costs approx. two voles.']
        """
        tokens, first = self._with_stops_cut_off(text), 0
        stops = StopFinder(text, tokens, self._conventions).stops()
        for after in [*(stop.next_sentence for stop in stops), len(tokens)]:
            if after and after > first:
                yield tokens[first].start, tokens[after - 1].end
                first = after

    def _with_stops_cut_off(self, text: str) -> list[Token]:
        kept = self._visible_offsets(text)
        visible = text if kept is None else "".join([text[index] for index in kept])
        visible = _ACCENT_AS_APOSTROPHE.sub("'", visible)
        by_character = lacks_spaces(visible)
        tokens = [
            Token(word, shift + start, shift + end)
            for chunk in _CHUNK.finditer(visible)
            for shift in [chunk.start()]
            for word, start, end in self._cut(chunk[0], by_character)
        ]
        if kept is None:
            return tokens
        return [Token(word, kept[start], kept[end - 1] + 1) for word, start, end in tokens]

    def _cut_chunk(self, chunk: str, by_character: bool) -> list[tuple[str, int, int]]:
        spans = cut(chunk, self._conventions, by_character)
        return [(chunk[start:end], start, end) for start, end in spans]

    def _visible_offsets(self, text: str) -> list[int] | None:
        """The offsets of the characters to keep, or None to keep them all.

        Invisible characters are dropped. So are the hyphen and line break in a known word that is
        broken across two lines.
        """
        hidden = set() if text.isascii() else {char.start() for char in _INVISIBLE.finditer(text)}
        for word in _BROKEN_WORD.finditer(text) if "\n" in text.rstrip() else ():
            if "\xad" in word[0] or self._conventions.count((word[1] + word[2]).lower()):
                hidden.update(range(word.end(1), word.start(2)))
        return [index for index in range(len(text)) if index not in hidden] if hidden else None


def _with_penn_quotes(text: str, tokens: list[Token]) -> Iterator[Token]:
    """Turn straight quotes into Penn's opening and closing ones.

    A quote opens if it is attached to the word after it. Double quotes with a space on both sides
    open and close in turn.
    """
    is_open = False
    for word, start, end in tokens:
        if word in _OPENING_QUOTES:
            before, after = text[start - 1 : start].strip(), text[end : end + 1].strip()
            if before and after:
                opens = not before.isalnum() and before not in ".,?!)]" and after not in ".,;:?!)]"
            else:
                opens = bool(after) or (word == '"' and not before and not is_open)
            is_open = opens if word == '"' else is_open
            word = _OPENING_QUOTES[word] if opens else word.replace('"', "''")
        yield Token(word, start, end)
