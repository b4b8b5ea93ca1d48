"""Finding sentence boundaries. A stop may end a sentence, belong to an abbreviation, or do both.

A stop is a full stop, an ellipsis, or any other of Unicode's sentence terminals: ? ! 。 । ؟ and
so on. Whether a full stop ends the sentence depends on the words before and after it:

    Before the stop           Example     The sentence ends
    a title                   Dr.         never
    an abbreviation           U.S.        before a function word with a capital: "U.S. They"
    an initial or an ordinal  D.  4.      before any word that is usually in lower case
    any other word            died.       unless the next word is in lower case
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import regex

from treebanks.text import english
from treebanks.text.conventions import TokenConventions

MAX_SHORT_WORD = 3  # letters; an abbreviation that the treebank lacks is seldom longer
_LOOK_AHEAD = 4  # how many tokens to search for a word, past opening quotes and brackets

_STOP = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}]|''|-R[RSC]B-")
_QUOTE = regex.compile(r"[\p{Quotation_Mark}*]")
_CONTINUING_MARK = regex.compile(r"[\p{Terminal_Punctuation}…]")
_FOOTNOTE = regex.compile(r"(?:(?:\[[\d,–\- ]{1,20}\])+|\d{1,3}(?:[,–-]\d{1,3})*)(?=\s+\p{Lu})")
_DOTTED = regex.compile(r"(?:\p{L}{1,3}\.)+\p{L}|\p{L}\.\p{L}\p{Ll}")  # U.S, Ph.D, B.Sc
_NO_VOWEL = regex.compile(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,3}")  # Hr, Mgr
_NUMBER = regex.compile(r"\S*\d\S*|[IVX]{2,}")
_NAME = regex.compile(r"\p{Lu}(?:['’]\p{Lu})?\p{Ll}+(?:-?\p{Lu}\p{Ll}+)?")


class Token(NamedTuple):
    text: str
    start: int
    end: int


class Stop(NamedTuple):
    token: int  # the stop's index among the tokens
    in_word: bool  # whether the stop belongs to the word before it, as in "Dr."
    next_sentence: int | None  # where the next sentence starts, if this stop ends one


class _Before(Enum):
    TITLE = auto()
    ABBREVIATION = auto()
    INITIAL = auto()
    WORD = auto()


class StopFinder:
    """Classifies the stops of a line or paragraph. Each full stop must be a token of its own."""

    def __init__(self, text: str, tokens: Sequence[Token], conventions: TokenConventions) -> None:
        self._text, self._tokens, self._conventions = text, tokens, conventions
        self._first = 0  # the index of the current sentence's first token

    def stops(self) -> Iterator[Stop]:
        for index, token in enumerate(self._tokens):
            if index >= self._first and not token.text.isalnum() and _STOP.fullmatch(token.text):
                stop = self._classify(index)
                self._first = stop.next_sentence or self._first
                yield stop

    def _classify(self, index: int) -> Stop:
        mark, after = self._tokens[index].text, self._past_closers(index + 1)
        is_full_stop = mark == "." and self._is_attached(index)
        before = self._kind_before(index) if is_full_stop else _Before.WORD
        if not self._next_word(after) and after + _LOOK_AHEAD >= len(self._tokens):
            keeps = before in (_Before.TITLE, _Before.ABBREVIATION)
            return Stop(index, keeps, len(self._tokens))
        if _CONTINUING_MARK.match(self._word(after)) or self._word(after).lower() in ("'s", "’s"):
            return Stop(index, is_full_stop and self._may_be_abbreviated(index, before), None)
        if is_full_stop:
            ends = self._full_stop_ends(index, before, after)
            in_word = before is _Before.ABBREVIATION or (
                not ends and self._may_be_abbreviated(index, before, self._word(after))
            )
            return Stop(index, in_word, after if ends else None)
        return Stop(index, False, after if self._other_stop_ends(index, after) else None)

    def _word(self, index: int) -> str:
        return self._tokens[index].text if 0 <= index < len(self._tokens) else ""

    def _is_attached(self, index: int) -> bool:
        """Whether no space comes before this token. An underscore for italics is not a space."""
        if not 0 < index < len(self._tokens):
            return False
        return self._text[self._tokens[index - 1].end : self._tokens[index].start] in ("", "_")

    def _past_closers(self, index: int) -> int:
        """Skip the closing quotes, brackets and footnote numbers that follow a stop. They belong to
        the same sentence.
        """
        while word := self._word(index):
            opens = self._is_attached(index + 1) and self._word(index + 1)[0].isalnum()
            is_attached = self._is_attached(index)
            if is_attached and (note := _FOOTNOTE.match(self._text, self._tokens[index].start)):
                while self._word(index) and self._tokens[index].start < note.end():
                    index += 1
            elif (_CLOSER.fullmatch(word) and (is_attached or not opens)) or (
                _QUOTE.fullmatch(word) and is_attached and not opens
            ):
                index += 1
            else:
                break
        return index

    def _next_word(self, index: int) -> str:
        """The first token from here on that starts with a letter or a digit."""
        words = map(self._word, range(index, index + _LOOK_AHEAD))
        return next((word for word in words if word[:1].isalnum()), "")

    def _kind_before(self, index: int) -> _Before:
        word, conventions = self._word(index - 1), self._conventions
        starts_sentence = index - 1 == self._first
        if word in english.TITLES:
            return _Before.TITLE
        if word.isdecimal():
            if starts_sentence and len(word) <= 2:  # it numbers an item of a list
                return _Before.TITLE if self._word(index + 1) else _Before.WORD
            is_ordinal = len(word) <= 3 and conventions.writes_ordinals_with_stop
            return _Before.INITIAL if is_ordinal else _Before.WORD
        if len(word) == 1 and word.lower() != word.upper():
            earlier = self._word(index - 2) if not starts_sentence else ""
            is_unit = earlier[-1:].isdigit() or (
                self._is_attached(index - 1) and earlier not in "(-"
            )
            is_pronoun = word == "I" and earlier.islower()
            return _Before.WORD if is_unit or is_pronoun else _Before.INITIAL
        if not word[-1].isalpha():
            return _Before.WORD
        if conventions.is_abbreviation(word) or _DOTTED.fullmatch(word):
            return _Before.ABBREVIATION
        is_title = _NO_VOWEL.fullmatch(word) and not self._is_known(word)
        return _Before.INITIAL if is_title else _Before.WORD

    def _is_known(self, word: str) -> bool:
        return bool(self._conventions.count(word) or self._conventions.count(word.lower()))

    def _may_be_abbreviated(self, index: int, before: _Before, following: str = "") -> bool:
        """Whether the word keeps a full stop that does not end its sentence."""
        word = self._word(index - 1)
        if before is not _Before.WORD or not word.isalpha():
            return before is not _Before.WORD
        if _NUMBER.fullmatch(following) and word.lower() in english.BEFORE_NUMBERS:
            return True
        if self._is_known(word):
            return self._conventions.count(f"{word}.") > 0
        return len(word) <= MAX_SHORT_WORD + word.istitle()

    def _full_stop_ends(self, index: int, before: _Before, after: int) -> bool:
        word, following, conventions = (
            self._word(index - 1),
            self._next_word(after),
            self._conventions,
        )
        is_initial = len(following) == 1 and self._word(after + 1) == "."
        if before is _Before.TITLE:
            return False
        if before is _Before.ABBREVIATION:
            opens = following == "I" or (
                following.istitle() and conventions.is_function_word(following)
            )
            return opens and not is_initial
        if before is _Before.INITIAL:
            if is_initial or not following[:1].isupper() or index - 1 == self._first:
                return False
            is_name = _NAME.fullmatch(following) or word.isdecimal()
            is_name = is_name or (following.isupper() and self._word(index - 2).isupper())
            return conventions.is_usually_lower_case(following) or not is_name
        if word.lower() in english.BEFORE_NUMBERS and _NUMBER.fullmatch(following):
            return self._word(after) != following
        if following[:1].isdigit():
            is_next = self._word(after) == following and (
                self._is_known(word) or not word.islower()
            )
            return not (is_next and self._may_be_abbreviated(index, before, following))
        if not self._continues_in_lower_case(following):
            return True
        # A sentence can still start in lower case: with a gene name such as "nob", or by a slip.
        if after > index + 1 or conventions.count(f"{word}."):
            return False
        is_whole_word = self._is_known(word) and (
            len(word) > MAX_SHORT_WORD or self._word(after) != following
        )
        return is_whole_word or not conventions.is_function_word(following)

    def _other_stop_ends(self, index: int, after: int) -> bool:
        mark, following = self._word(index), self._next_word(after)
        if mark[-1] == "…" or mark.endswith(".."):
            return following.istitle() and self._conventions.is_usually_lower_case(following)
        if mark.isascii() and not self._is_attached(index) and self._is_attached(index + 1):
            return after > index + 1  # the stop in ".Net" ends nothing
        if not mark.isascii() or mark == ".":
            return not (
                after > index + 1 and following[:1] in ("と", "っ")
            )  # Japanese quotative particles
        if self._continues_in_lower_case(following) or (
            self._is_attached(after) and following.isdigit()
        ):
            return False
        if after > index + 1 and self._word(after) == following and following[:1].isupper():
            return self._conventions.is_usually_lower_case(following)  # "Is it so?" Alice asked.
        return True

    def _continues_in_lower_case(self, word: str) -> bool:
        """Whether a lower-case word shows that the sentence continues. It shows nothing if the
        sentence also started in lower case.
        """
        is_lower = word[:1].isascii() or word[:2].isalpha()  # excludes "β-catenin"
        is_lower = is_lower and word.islower() and not any(map(str.isdigit, word))
        return is_lower and not self._next_word(self._first).islower()
