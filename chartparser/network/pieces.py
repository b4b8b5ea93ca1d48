"""What a pretrained encoder sees of a sentence: the pieces that its tokenizer cuts words into.

An encoder reads only a window of so many pieces. A longer sentence is read in windows that overlap
by half, and each piece gets its vector from the window in which it stands nearest to the middle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from chartparser.arrays import Ints
from chartparser.storage import component
from treebanks import InputError

MAX_WINDOW = 254
MAX_PIECES_IN_WORD = 8  # of a longer word, such as a web address, the middle is left out
_CACHED_WORDS = 1 << 16


@component("word pieces")
@dataclass(frozen=True)
class Pieces:
    """A pretrained encoder's tokenizer."""

    tokenizer: Annotated[Ints, "tokenizer"]  # the bytes of a Hugging Face tokenizer.json
    window: Annotated[int, "window"]  # without the marks at its two ends

    def __post_init__(self) -> None:
        if not 2 <= self.window <= MAX_WINDOW:
            raise ValueError("the encoder's window is out of range")


class Windows(NamedTuple):
    """The encoder's input for some sentences."""

    pieces: Ints  # [window][place]
    is_piece: Ints  # [window][place] 0 for padding
    # [time][sentence] as `features.padded` has them: where a word's first and last pieces stand,
    # counting through all the windows.
    ends: Ints


class Splitter:
    """Cuts words into pieces, and lays those out in windows."""

    def __init__(self, stored: Pieces) -> None:
        try:
            from tokenizers import Tokenizer
        except ImportError:
            raise InputError(
                "this model has a pretrained encoder, whose words need: pip install tokenizers"
            ) from None
        try:
            self._tokenizer = Tokenizer.from_buffer(stored.tokenizer.tobytes())
        except Exception as error:  # the library has no class for its errors
            raise ValueError(f"its tokenizer cannot be loaded: {error}") from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a user's word "[SEP]" is only text
        if len(marks := self._tokenizer.encode("").ids) != 2:
            raise ValueError("it does not mark the start and the end of a sentence, as BERT does")
        (self._start, self._end), self._window = marks, stored.window
        self._pieces_of = lru_cache(_CACHED_WORDS)(self._split)

    def _split(self, word: str) -> list[int]:
        """The space tells some tokenizers that a word starts. Every word gets a piece."""
        pieces: list[int] = self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
        del pieces[MAX_PIECES_IN_WORD // 2 : max(len(pieces) - MAX_PIECES_IN_WORD // 2, 0)]
        return pieces or [self._end]

    def sizes(self, sentences: Sequence[Sequence[str]]) -> Ints:
        """Each one's number of pieces. In a group, all take the time of the largest."""
        return np.array([sum(map(len, map(self._pieces_of, words))) for words in sentences])

    def windows(self, sentences: Sequence[Sequence[str]]) -> Windows:
        rows, found = list[list[int]](), []
        for words in sentences:
            own = [*map(self._pieces_of, words)]
            pieces, counts = [x for word in own for x in word], np.array([*map(len, own)])
            last = max(len(pieces) - self._window, 0)
            starts = np.r_[0 : last : self._window // 2, last]
            places = np.column_stack([counts.cumsum() - counts, counts.cumsum() - 1])
            nearest = abs(places[..., None] + 0.5 - starts - self._window / 2).argmin(-1)
            found.append((len(rows) + nearest, 1 + places - starts[nearest]))
            rows += ([self._start, *pieces[x : x + self._window], self._end] for x in starts)
        sizes = np.array([*map(len, rows)])
        is_piece = np.arange(sizes.max()) < sizes[:, None]
        table = np.full(is_piece.shape, self._end, np.int64)
        table[is_piece] = np.concatenate(rows)
        ends = np.empty((max(map(len, sentences)) + 2, len(sentences), 2), np.int64)
        for number, (windows, places) in enumerate(found):
            firsts = windows * sizes.max()
            ends[0, number] = firsts[0, 0]
            ends[1 : len(places) + 1, number] = firsts + places
            ends[len(places) + 1 :, number] = firsts[-1, 1] + sizes[windows[-1, 1]] - 1
        return Windows(table, is_piece.astype(np.int64), ends)
