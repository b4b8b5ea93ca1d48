"""Labelled bracket scores (PARSEVAL), by the conventions of Collins (1997).

These differ from EVALB's in two ways: every sentence counts, and the gold tags alone say which
words are punctuation.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, compress, zip_longest
from operator import eq
from typing import NamedTuple

from cython_ext.trees.shapes import count_crossing
from treebanks.errors import InputError, InputWarning
from treebanks.evaluation import gaps
from treebanks.formats.reading import Located
from treebanks.tokens import normalise
from treebanks.transforms.clean import (
    EMPTY_ELEMENT,
    clean_flat,
    is_punctuation,
    with_word_functions,
)
from treebanks.transforms.crossing import continuous
from treebanks.transforms.traces import traces_as_gaps
from treebanks.tree import NO_PARSE, WRAPPERS, AnyTree, FlatTree, flatten

PUNCTUATION = frozenset({",", ":", "``", "''", "."})
SAME_LABEL = {"PRT": "ADVP"}
_SCORED_AS: dict[str, str | None] = {**SAME_LABEL, NO_PARSE: None}
_SCORED_BY_COLLINS = {"-LRB-", "-RRB-", "HYPH", "LS", "NFP", "POS", "SYM", EMPTY_ELEMENT}
_MARKS_AS_TAGS = {"?", "!", ";", "...", "--", "«", "»"}  # punctuation that is its own tag
_MIN_PUNCTUATION_SHARE = 0.8  # of a tag's words, for it to count as a punctuation tag

Bracket = tuple[str, int, int]


class Conventions(NamedTuple):
    """What to score. The fields are the keyword arguments of `evaluate`."""

    punctuation: Collection[str] = PUNCTUATION
    max_length: int | None = None
    keep_functions: bool = False
    discontinuous: bool = False

    def score(self, gold: FlatTree, test: FlatTree, only_gaps: bool = False) -> "Score":
        """Score a pair of trees from `aligned`. `only_gaps` needs `discontinuous`."""
        if self.discontinuous:
            return _score_word_sets(gold, test, self.punctuation, only_gaps)
        return score_pair(gold, test, self.punctuation)


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


@dataclass(frozen=True)
class Score:
    """The counts behind PARSEVAL scores, for one or more sentences.

    `evaluate` returns one. Scores can be added with +. Properties such as `f1` are percentages.

    Args:
        sentences: The sentences scored.
        failed: Sentences without a parse.
        gold_brackets: Labelled brackets in the gold trees.
        test_brackets: Labelled brackets in the parses.
        matched_brackets: Labelled brackets in both.
        exact_sentences: Sentences whose parse has exactly the gold brackets.
        crossing_brackets: Brackets of the parses that cross a gold bracket.
        uncrossed_sentences: Sentences without such a bracket.
        words: The words scored, which excludes punctuation.
        right_tags: Scored words that got their gold tag.

    Examples:
        >>> score = Score(gold_brackets=5, test_brackets=3, matched_brackets=3)
        >>> score.precision, score.recall, score.f1
        (100.0, 60.0, 75.0)
    """

    sentences: int = 0
    failed: int = 0
    gold_brackets: int = 0
    test_brackets: int = 0
    matched_brackets: int = 0
    exact_sentences: int = 0
    crossing_brackets: int = 0
    uncrossed_sentences: int = 0
    words: int = 0
    right_tags: int = 0

    def __add__(self, other: "Score") -> "Score":
        return total([self, other])

    @property
    def precision(self) -> float:
        """The percentage of the parses' brackets that are in the gold trees."""
        return percent(self.matched_brackets, self.test_brackets)

    @property
    def recall(self) -> float:
        """The percentage of gold brackets that the parses have."""
        return percent(self.matched_brackets, self.gold_brackets)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return percent(2 * self.matched_brackets, self.gold_brackets + self.test_brackets)

    @property
    def exact_match(self) -> float:
        """The percentage of sentences whose parse has exactly the gold brackets."""
        return percent(self.exact_sentences, self.sentences)

    @property
    def average_crossing(self) -> float:
        """Test brackets that cross a gold bracket, per sentence."""
        return self.crossing_brackets / self.sentences if self.sentences else 0.0

    @property
    def no_crossing(self) -> float:
        """The percentage of sentences in which no bracket crosses a gold one."""
        return percent(self.uncrossed_sentences, self.sentences)

    @property
    def tagging_accuracy(self) -> float:
        """The percentage of scored words that got their gold tag."""
        return percent(self.right_tags, self.words)


def evaluate(
    gold: Iterable[AnyTree | Located],
    test: Iterable[AnyTree | Located],
    *,
    punctuation: Collection[str] | None = None,
    max_length: int | None = None,
    keep_functions: bool = False,
    discontinuous: bool = False,
    only_gaps: bool = False,
) -> Score:
    """Score parses against gold trees by their labelled brackets.

    Both trees are cleaned first. Unless `discontinuous`, they are made continuous too.

    Args:
        gold: The correct trees.
        test: The parses of the same sentences, in the same order.
        punctuation: The gold tags of words that are not scored. The default is Collins's five
            tags or, in a treebank without them, the tags that its punctuation has.
        max_length: Score only sentences of at most this many words, punctuation included.
        keep_functions: Whether function tags must match too, as in NP-SBJ.
        discontinuous: Whether a bracket is a set of words, which may have gaps. The default
            punctuation is then that of disco-dop's proper.prm.
        only_gaps: Score only the phrases that have a gap. This implies `discontinuous`.

    Returns:
        The total score of all the sentences.

    Raises:
        InputError: If the two sides differ in their number of trees, or in a tree's words.

    Examples:
        >>> from nltk import Tree
        >>> gold = Tree.fromstring("(S (NP (NNS owls)) (VP (VBP hunt)))")
        >>> test = Tree.fromstring("(S (NP (NNS owls)) (VBP hunt))")
        >>> evaluate([gold], [test]).f1
        80.0
    """
    discontinuous = discontinuous or only_gaps
    if punctuation is None:
        gold = [tree if isinstance(tree, Located) else flatten(tree) for tree in gold]
        punctuation = default_punctuation(map(_flat, gold), discontinuous)
    how = Conventions(punctuation, max_length, keep_functions, discontinuous)
    return total(how.score(*pair[1:], only_gaps) for pair in aligned(gold, test, how))


def _flat(tree: AnyTree | Located) -> FlatTree:
    return tree.tree if isinstance(tree, Located) else flatten(tree)


def default_punctuation(gold: Iterable[FlatTree], discontinuous: bool = False) -> frozenset[str]:
    """Collins's tags or, in a treebank that has none of them, the tags of its punctuation."""
    if discontinuous:
        return gaps.PUNCTUATION_TAGS
    totals, marks = Counter[str | None](), Counter[str | None]()
    for tree in gold:
        if not PUNCTUATION.isdisjoint(tags := tree.tags()):
            return PUNCTUATION | _MARKS_AS_TAGS
        totals.update(tags)
        marks.update(tag for tag, x in zip(tags, tree.words(), strict=True) if is_punctuation(x))
    found = {
        tag for tag, count in marks.items() if tag and count > _MIN_PUNCTUATION_SHARE * totals[tag]
    }
    if found := found - _SCORED_BY_COLLINS - _MARKS_AS_TAGS:
        warnings.warn(
            f"the gold trees have none of Penn's tags for punctuation, so words tagged "
            f"{' '.join(sorted(found))} are not scored; --punctuation names other tags",
            InputWarning,
            stacklevel=2,
        )
    return PUNCTUATION | _MARKS_AS_TAGS | found


def _scored_words(
    gold: FlatTree, tags: list[str | None], punctuation: Collection[str]
) -> list[bool]:
    """Whether each word is scored. A word without a tag, such as a bare full stop, is treated as
    its own tag.
    """
    if None in tags:
        tags = [tag or word for tag, word in zip(tags, gold.words(), strict=True)]
    return [tag not in punctuation for tag in tags]


def aligned(
    gold: Iterable[AnyTree | Located], test: Iterable[AnyTree | Located], how: Conventions
) -> Iterator[tuple[int, FlatTree, FlatTree]]:
    """Pair the trees, giving each scored sentence's number, cleaned gold tree and cleaned parse."""
    for number, pair in enumerate(zip_longest(gold, test), start=1):
        gold_tree, test_tree = _checked(number, *pair, how)
        if how.max_length is None or len(gold_tree.leaves) <= how.max_length:
            yield number, gold_tree, test_tree


def _checked(
    number: int, gold: AnyTree | Located | None, test: AnyTree | Located | None, how: Conventions
) -> tuple[FlatTree, FlatTree]:
    given = (_flat(x) for x in (gold, test) if x is not None)
    shaped = (traces_as_gaps(x) if how.discontinuous else continuous(x)[0] for x in given)
    if how.discontinuous and how.keep_functions:
        shaped = (with_word_functions(tree) for tree in [*shaped])
    trees = [clean_flat(tree, how.keep_functions) for tree in shaped]
    if len(trees) == 2 and trees[0].words() == trees[1].words():
        return trees[0], trees[1]
    places = "; ".join(tree.place for tree in (gold, test) if isinstance(tree, Located))
    sentence = f"sentence {number} ({places})" if places else f"sentence {number}"
    if len(trees) == 1:
        side, opening = "gold" if gold is None else "test", " ".join(trees[0].words()[:5])
        raise InputError(
            f"the {side} trees end after {number - 1}, so {sentence}, {opening!r}, has no partner"
        )
    if trees[1].labels:
        for place, words in enumerate(zip_longest(trees[0].words(), trees[1].words()), start=1):
            if None in words or normalise(words[0]) != normalise(words[1]):
                in_gold, in_test = ("missing" if word is None else repr(word) for word in words)
                raise InputError(
                    f"{sentence}: word {place} is {in_gold} in the gold tree "
                    f"but {in_test} in the test tree"
                )
    return trees[0], trees[1]


def score_pair(gold: FlatTree, test: FlatTree, punctuation: Collection[str] = PUNCTUATION) -> Score:
    """Score one cleaned parse. A failed parse, with no nodes, is allowed."""
    counted = _scored_words(gold, gold.tags(), punctuation)
    wanted, found = (own.values() for own in _brackets(counted, gold, test))
    return _score(gold, test, counted, wanted, found, count_crossing(wanted, found))


def _score_word_sets(
    gold: FlatTree, test: FlatTree, punctuation: Collection[str], only_gaps: bool
) -> Score:
    """As `score_pair`, for trees whose branches may cross.

    With the default punctuation, some words are left out whatever their tags.
    """
    counted = _scored_words(gold, gold.tags(), punctuation)
    if frozenset(punctuation) == gaps.PUNCTUATION_TAGS:
        pairs = zip(counted, gold.words(), strict=True)
        counted = [is_counted and word not in gaps.PUNCTUATION_WORDS for is_counted, word in pairs]
    wanted, found = (
        [
            (SAME_LABEL.get(x, x), y)
            for x, y in gaps.word_sets(tree, counted)
            if not only_gaps or gaps.has_gap(y)
        ]
        for tree in (gold, test)
    )
    if only_gaps and not (wanted or found):
        return Score()
    crossing = sum(any(gaps.cross(own, other) for _, other in wanted) for _, own in found)
    return _score(gold, test, counted, wanted, found, crossing)


def _score(
    gold: FlatTree,
    test: FlatTree,
    counted: list[bool],
    wanted: Collection[Hashable],
    found: Collection[Hashable],
    crossing: int,
) -> Score:
    matched = len(distinct := set(wanted).intersection(found))
    if len(set(found)) < len(found):  # a bracket that occurs twice may match twice
        matched = (Counter(wanted) & Counter(filter(distinct.__contains__, found))).total()
    failed = bool(gold.labels) and (not test.labels or test.is_fallback())
    return Score(
        sentences=1,
        failed=failed,
        gold_brackets=len(wanted),
        test_brackets=len(found),
        matched_brackets=matched,
        exact_sentences=matched == len(wanted) == len(found) and not failed,
        crossing_brackets=crossing,
        uncrossed_sentences=crossing == 0,
        words=sum(counted),
        right_tags=sum(compress(_right_tags(gold, test), counted)),
    )


def _right_tags(gold: FlatTree, test: FlatTree) -> Iterator[bool]:
    """If the gold tree's words have edge labels, the parse may have one after each tag."""
    wanted, found = gold.tags(), test.tags()
    if not gold.attributes:
        return map(eq, wanted, found)
    return (x == y or f"{y}".startswith(f"{x}-") for x, y in zip(wanted, found, strict=False))


def total(scores: Iterable[Score]) -> Score:
    """The sum of some scores."""
    return Score(*map(sum, zip(*(vars(score).values() for score in scores), strict=True)))


def scored_nodes(
    gold: FlatTree, test: FlatTree, punctuation: Collection[str]
) -> list[dict[int, Bracket]]:
    """The scored brackets of each tree, by node. Their spans do not count punctuation."""
    return _brackets(_scored_words(gold, gold.tags(), punctuation), gold, test)


def _brackets(counted: list[bool], *trees: FlatTree) -> list[dict[int, Bracket]]:
    positions, found = [0, *accumulate(counted)], []
    for tree in trees:
        brackets = tree.shape().scored_brackets(tuple(tree.labels), _SCORED_AS, positions)
        for node in range(2) if brackets and tree.labels[0] in WRAPPERS else ():
            if tree.labels[node] in WRAPPERS:
                brackets.pop(node, None)
        found.append(brackets)
    return found
