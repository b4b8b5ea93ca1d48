"""What each stop does: it may end a sentence, belong to an abbreviation, or do both.

A stop is a full stop, an ellipsis, or any other of Unicode's sentence terminals: ? ! 。 । ؟ and
so on. The word before a full stop says how much evidence an end needs from the word after it:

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
from treebanks.text.habits import Habits

MAX_SHORT_WORD = 3  # letters; an abbreviation that the treebank lacks is seldom longer
_LOOK_AHEAD = 4  # tokens of opening quotes and brackets

_STOP = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}]|''|-R[RSC]B-")
_QUOTE = regex.compile(r"[\p{Quotation_Mark}*]")
_GOES_ON = regex.compile(r"[\p{Terminal_Punctuation}…]")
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
    place: int  # among the tokens
    in_word: bool  # whether the word before it keeps it
    next_sentence: int | None  # the place of its first token, if this stop ends a sentence


class _Before(Enum):
    TITLE = auto()
    ABBREVIATION = auto()
    INITIAL = auto()
    WORD = auto()


class StopFinder:
    """For one line or paragraph, whose tokens have every full stop cut off."""

    def __init__(self, text: str, tokens: Sequence[Token], habits: Habits) -> None:
        self._text, self._tokens, self._habits = text, tokens, habits
        self._first = 0  # the place at which the present sentence starts

    def stops(self) -> Iterator[Stop]:
        for place, token in enumerate(self._tokens):
            if place >= self._first and not token.text.isalnum() and _STOP.fullmatch(token.text):
                stop = self._judge(place)
                self._first = stop.next_sentence or self._first
                yield stop

    def _judge(self, place: int) -> Stop:
        mark, after = self._tokens[place].text, self._past_closers(place + 1)
        is_full_stop = mark == "." and self._is_glued(place)
        before = self._kind_before(place) if is_full_stop else _Before.WORD
        if not self._next_word(after) and after + _LOOK_AHEAD >= len(self._tokens):
            keeps = before in (_Before.TITLE, _Before.ABBREVIATION)
            return Stop(place, keeps, len(self._tokens))
        if _GOES_ON.match(self._word(after)) or self._word(after).lower() in ("'s", "’s"):
            return Stop(place, is_full_stop and self._may_be_abbreviated(place, before), None)
        if is_full_stop:
            ends = self._full_stop_ends(place, before, after)
            in_word = before is _Before.ABBREVIATION or (
                not ends and self._may_be_abbreviated(place, before, self._word(after))
            )
            return Stop(place, in_word, after if ends else None)
        return Stop(place, False, after if self._other_stop_ends(place, after) else None)

    def _word(self, place: int) -> str:
        return self._tokens[place].text if 0 <= place < len(self._tokens) else ""

    def _is_glued(self, place: int) -> bool:
        """Whether no space comes before this token. An underscore for italics is none."""
        if not 0 < place < len(self._tokens):
            return False
        return self._text[self._tokens[place - 1].end : self._tokens[place].start] in ("", "_")

    def _past_closers(self, place: int) -> int:
        """Closing quotes and brackets, and the number of a footnote, go with the stop."""
        while word := self._word(place):
            opens = self._is_glued(place + 1) and self._word(place + 1)[0].isalnum()
            is_glued = self._is_glued(place)
            if is_glued and (note := _FOOTNOTE.match(self._text, self._tokens[place].start)):
                while self._word(place) and self._tokens[place].start < note.end():
                    place += 1
            elif (_CLOSER.fullmatch(word) and (is_glued or not opens)) or (
                _QUOTE.fullmatch(word) and is_glued and not opens
            ):
                place += 1
            else:
                break
        return place

    def _next_word(self, place: int) -> str:
        """The first token from here on that starts with a letter or a digit."""
        words = map(self._word, range(place, place + _LOOK_AHEAD))
        return next((word for word in words if word[:1].isalnum()), "")

    def _kind_before(self, place: int) -> _Before:
        word, habits = self._word(place - 1), self._habits
        starts_sentence = place - 1 == self._first
        if word in english.TITLES:
            return _Before.TITLE
        if word.isdecimal():
            if starts_sentence and len(word) <= 2:  # it numbers an item of a list
                return _Before.TITLE if self._word(place + 1) else _Before.WORD
            is_ordinal = len(word) <= 3 and habits.writes_ordinals_with_stop
            return _Before.INITIAL if is_ordinal else _Before.WORD
        if len(word) == 1 and word.lower() != word.upper():
            earlier = self._word(place - 2) if not starts_sentence else ""
            is_unit = earlier[-1:].isdigit() or (self._is_glued(place - 1) and earlier not in "(-")
            is_pronoun = word == "I" and earlier.islower()
            return _Before.WORD if is_unit or is_pronoun else _Before.INITIAL
        if not word[-1].isalpha():
            return _Before.WORD
        if habits.is_abbreviation(word) or _DOTTED.fullmatch(word):
            return _Before.ABBREVIATION
        is_title = _NO_VOWEL.fullmatch(word) and not self._is_known(word)
        return _Before.INITIAL if is_title else _Before.WORD

    def _is_known(self, word: str) -> bool:
        return bool(self._habits.count(word) or self._habits.count(word.lower()))

    def _may_be_abbreviated(self, place: int, before: _Before, following: str = "") -> bool:
        """Whether the word keeps a full stop that does not end its sentence."""
        word = self._word(place - 1)
        if before is not _Before.WORD or not word.isalpha():
            return before is not _Before.WORD
        if _NUMBER.fullmatch(following) and word.lower() in english.BEFORE_NUMBERS:
            return True
        if self._is_known(word):
            return self._habits.count(f"{word}.") > 0
        return len(word) <= MAX_SHORT_WORD + word.istitle()

    def _full_stop_ends(self, place: int, before: _Before, after: int) -> bool:
        word, following, habits = self._word(place - 1), self._next_word(after), self._habits
        is_initial = len(following) == 1 and self._word(after + 1) == "."
        if before is _Before.TITLE:
            return False
        if before is _Before.ABBREVIATION:
            opens = following == "I" or (following.istitle() and habits.is_function_word(following))
            return opens and not is_initial
        if before is _Before.INITIAL:
            if is_initial or not following[:1].isupper() or place - 1 == self._first:
                return False
            is_name = _NAME.fullmatch(following) or word.isdecimal()
            is_name = is_name or (following.isupper() and self._word(place - 2).isupper())
            return habits.is_usually_lower_case(following) or not is_name
        if word.lower() in english.BEFORE_NUMBERS and _NUMBER.fullmatch(following):
            return self._word(after) != following
        if following[:1].isdigit():
            is_next = self._word(after) == following and (
                self._is_known(word) or not word.islower()
            )
            return not (is_next and self._may_be_abbreviated(place, before, following))
        if not self._goes_on_in_lower_case(following):
            return True
        # A name such as "nob" may start a sentence, and careless writers start one with anything.
        if after > place + 1 or habits.count(f"{word}."):
            return False
        is_whole_word = self._is_known(word) and (
            len(word) > MAX_SHORT_WORD or self._word(after) != following
        )
        return is_whole_word or not habits.is_function_word(following)

    def _other_stop_ends(self, place: int, after: int) -> bool:
        mark, following = self._word(place), self._next_word(after)
        if mark[-1] == "…" or mark.endswith(".."):
            return following.istitle() and self._habits.is_usually_lower_case(following)
        if mark.isascii() and not self._is_glued(place) and self._is_glued(place + 1):
            return after > place + 1  # not so in ".Net"
        if not mark.isascii() or mark == ".":
            return not (after > place + 1 and following[:1] in ("と", "っ"))  # "…" to itta
        if self._goes_on_in_lower_case(following) or (
            self._is_glued(after) and following.isdigit()
        ):
            return False
        if after > place + 1 and self._word(after) == following and following[:1].isupper():
            return self._habits.is_usually_lower_case(following)  # "Is it so?" Alice asked.
        return True

    def _goes_on_in_lower_case(self, word: str) -> bool:
        """This means nothing if the present sentence started in lower case too."""
        is_lower = word[:1].isascii() or word[:2].isalpha()  # not so "β-catenin"
        is_lower = is_lower and word.islower() and not any(map(str.isdigit, word))
        return is_lower and not self._next_word(self._first).islower()
