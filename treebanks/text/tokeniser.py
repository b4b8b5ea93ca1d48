"""From raw text to sentences and tokens, with the place of each in the text."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from treebanks.text.habits import Habits
from treebanks.text.stops import StopFinder, Token
from treebanks.text.words import cut, lacks_spaces

# Control characters and the zero-width space separate words, as white space does.
_CHUNK = re.compile(r"[^\s\0-\x1f\x7f-\x9f\u200b]+")
# These are no part of a word: the soft hyphen, word joiners, and marks of writing direction.
_INVISIBLE = re.compile("[\xad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]+)[-\xad][ \t]*\r?\n\s*([^\W\d_]+)")
_ACCENT_AS_APOSTROPHE = re.compile(r"[´`](?<=[^\W\d_].)(?=[^\W\d_])")  # as in don´t
_CHUNKS_REMEMBERED = 1 << 16
_OPENING_QUOTES = {'"': "``", "'": "`"}
# A model of MASC, which has straight quotes, loses 3 F1 on sentences that keep their curly ones.
_STRAIGHT_QUOTES = {"“": '"', "”": '"', "‘": "'"}


class Tokeniser:
    """Splits text as the treebank with these word counts does; without counts, in Penn's style.

    >>> Tokeniser({"-": 9, "Fig.": 2}).split("A well-known cell's wall (Fig. 2).")
    ['A', 'well', '-', 'known', 'cell', "'s", 'wall', '(', 'Fig.', '2', ')', '.']
    """

    def __init__(self, word_counts: Mapping[str, float] | None = None) -> None:
        self._habits = Habits(word_counts or {})
        self._cut = lru_cache(_CHUNKS_REMEMBERED)(self._cut_chunk)

    def split(self, text: str) -> list[str]:
        """The tokens of one sentence."""
        return [token.text for token in self.locate(text)]

    def locate(self, text: str) -> list[Token]:
        """Each token, with its start and end in the text.

        A stop that ends both an abbreviation and the sentence is in two tokens: "U.S." and ".".
        """
        tokens, spare = self._with_stops_cut_off(text), set()
        for place, in_word, next_sentence in list(StopFinder(text, tokens, self._habits).stops()):
            if in_word:
                word, stop = tokens[place - 1 : place + 1]
                tokens[place - 1] = Token(word.text + stop.text, word.start, stop.end)
                if next_sentence is None or not self._habits.has_full_stop:
                    spare.add(place)
        if spare:
            tokens = [token for place, token in enumerate(tokens) if place not in spare]
        if self._habits.directs_quotes and ('"' in text or "'" in text):
            return list(_with_directed_quotes(text, tokens))
        if self._habits.has_straight_quotes and not text.isascii():
            return [Token(_STRAIGHT_QUOTES.get(word, word), *span) for word, *span in tokens]
        return tokens

    def sentence_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of each sentence of a paragraph.

        >>> text = "Ask Prof. Owl. It costs approx. two voles."
        >>> [text[start:end] for start, end in Tokeniser().sentence_spans(text)]
        ['Ask Prof. Owl.', 'It costs approx. two voles.']
        """
        tokens, first = self._with_stops_cut_off(text), 0
        stops = StopFinder(text, tokens, self._habits).stops()
        for after in [*(stop.next_sentence for stop in stops), len(tokens)]:
            if after and after > first:
                yield tokens[first].start, tokens[after - 1].end
                first = after

    def _with_stops_cut_off(self, text: str) -> list[Token]:
        kept = self._visible_places(text)
        visible = text if kept is None else "".join([text[place] for place in kept])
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
        spans = cut(chunk, self._habits, by_character)
        return [(chunk[start:end], start, end) for start, end in spans]

    def _visible_places(self, text: str) -> list[int] | None:
        """None if all count. The hyphen and line break inside a known word do not."""
        hidden = set() if text.isascii() else {char.start() for char in _INVISIBLE.finditer(text)}
        for word in _BROKEN_WORD.finditer(text) if "\n" in text.rstrip() else ():
            if "\xad" in word[0] or self._habits.count((word[1] + word[2]).lower()):
                hidden.update(range(word.end(1), word.start(2)))
        return [place for place in range(len(text)) if place not in hidden] if hidden else None


def _with_directed_quotes(text: str, tokens: list[Token]) -> Iterator[Token]:
    """A straight quote opens if it leans on what follows. One between spaces takes its turn."""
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
