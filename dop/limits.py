"""Compiles limits on fragments, such as --max-words 2, into a tree automaton (see automaton.py).

A state is a pair. Its `Context` is what a node inherits from above and from its left, such as
"two more levels are allowed". Its `Summary` counts what the fragment has below the node, such as
"one word and two sites". A limit that is not set adds no states, so without limits there is one.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints
from dop.automaton import (
    CHOSEN_SITE,
    FORCED_SITE,
    NO_SITE,
    NO_STATE,
    Automaton,
    Transition,
    equivalent_states,
    trimmed,
)
from dop.subtrees import TreebankGraph
from treebanks import InputError

MAX_TRANSITIONS_TRIED = 3_000_000
MAX_STATES = 200


class Context(NamedTuple):
    """What a node inherits from the part of the fragment above it and to its left."""

    depth: int  # how many more levels the fragment may have
    on_head_path: bool
    words_before: int
    nonhead_words_before: int


class Summary(NamedTuple):
    """What the fragment contains below a node. A count that has no limit is always 0."""

    words: int = 0
    nonhead_words: int = 0
    sites: int = 0
    has_head: bool = False
    is_multi_rule: bool = False  # whether the fragment is more than a single rule


class Child(NamedTuple):
    """What the limits need to know about one child of a production."""

    exists: bool
    height: int
    is_tag: bool
    may_stop: bool


class Choice(NamedTuple):
    """One way to treat a child: continue into it in `state`, leave it as a site, or either."""

    summary: Summary
    state: int
    site: int


def build_automaton(subtrees: TreebankGraph) -> Automaton:
    """Build the automaton for a treebank's settings, trim it, and merge equivalent states."""
    builder = _Builder(subtrees)
    leaf_table = len(builder.shapes)
    transitions = trimmed(builder.transitions, builder.final, leaf_table)
    leaf_states = {state for table, state in builder.final if table == leaf_table}
    number = equivalent_states(transitions, leaf_states)
    if max(number.values()) >= MAX_STATES:
        raise _too_large()
    final = np.zeros((leaf_table + 1, max(number.values()) + 1), np.int32)
    for table, state in builder.final:
        if state in number:
            final[table, number[state]] = 1
    merged = {(t, number[q], number[a], s, number[b], z) for t, q, a, s, b, z in transitions}
    table_of = np.r_[builder.shape_of, [leaf_table] * len(subtrees.counts.leaves)].astype(np.int32)
    parts_are_fragments = not subtrees.settings.head_word  # a part may lack its own head word
    return Automaton(table_of, np.array(sorted(merged)), final, parts_are_fragments)


class _Builder:
    """Enumerates all transitions.

    Productions that the limits cannot tell apart have the same *shape*, and share a table of
    transitions. One more table, the last, serves all leaves.
    """

    def __init__(self, subtrees: TreebankGraph) -> None:
        limits = self.limits = subtrees.settings
        self.maxima = limits.max_words, limits.max_nonhead_words, limits.max_sites
        counts_words = self.maxima[:2] != (None, None)
        has_bare_words = not subtrees.may_start[: subtrees.counts.tag_count].all()
        # Single rules are exempt from the limits. States record that only if a rule can break one.
        self.exempts_rules = (
            limits.head_word or limits.max_sites is not None or (counts_words and has_bare_words)
        )
        self.shapes, self.shape_of = self._shapes(subtrees, counts_words)
        ranges = [range(1 if n is None else n + 1 + self.exempts_rules) for n in self.maxima]
        self.tried = 0
        self._count_tried(np.prod([len(r) for r in ranges], dtype=float) ** 2)
        flags = [(False, True)[: 1 + wanted] for wanted in (limits.head_word, self.exempts_rules)]
        everything = map(Summary._make, itertools.product(*ranges, *flags))
        self.summaries = [summary for summary in everything if self._allows(summary)]

        self.states: dict[tuple[Context, Summary], int] = {}
        self.transitions: list[Transition] = []
        self.final: set[tuple[int, int]] = set()  # (table, state)
        self._contexts: list[Context] = []
        for table, (height, *_) in enumerate(self.shapes):
            depth = limits.max_depth - (height == 0) if limits.max_depth else 0
            for summary in self.summaries:
                if summary.has_head or not (summary.is_multi_rule and limits.head_word):
                    root = Context(depth, limits.needs_heads, 0, 0)
                    self.final.add((table, self._state(root, summary)))
        for context in self._contexts:  # the list grows as new contexts are met
            self._add_transitions(context)

    def _shapes(self, subtrees: TreebankGraph, counts_words: bool) -> tuple[list[list[int]], Ints]:
        """The distinct shapes, and the shape of each production.

        A shape is (height, side of the head, left Child, right Child), flattened. A feature that no
        limit looks at is 0.
        """
        rules, limits = subtrees.productions, self.limits
        heights = np.minimum(subtrees.heights, limits.max_depth + 1 if limits.max_depth else 0)
        columns = [heights[rules[:, 0]], subtrees.nodes.kinds]
        for child in rules[:, 1:].T:
            is_tag = (child < subtrees.counts.tag_count) & counts_words & limits.has_stop_probs
            features = True, heights[child], is_tag, subtrees.may_start[child]
            columns += [(child >= 0) * feature for feature in features]
        shapes, shape_of = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
        return shapes.tolist(), shape_of.ravel()

    def _count_tried(self, transitions: float) -> None:
        self.tried += int(min(transitions, 2 * MAX_TRANSITIONS_TRIED))
        if self.tried > MAX_TRANSITIONS_TRIED:
            raise _too_large()

    def _allows(self, summary: Summary) -> bool:
        if self.exempts_rules and not summary.is_multi_rule:
            return True
        pairs = zip(summary, self.maxima, strict=False)
        return all(limit is None or count <= limit for count, limit in pairs)

    def _state(self, context: Context, summary: Summary) -> int:
        if (context, self.summaries[0]) not in self.states:
            self._contexts.append(context)
            for other in self.summaries:
                self.states[context, other] = len(self.states)
        return self.states[context, summary]

    def _sum(self, a: Summary, b: Summary) -> Summary:
        words, nonhead_words, sites = (
            0 if limit is None else min(x + y, limit + 1)
            for x, y, limit in zip(a, b, self.maxima, strict=False)
        )
        has_head = (a.has_head or b.has_head) and self.limits.head_word
        is_multi_rule = (a.is_multi_rule or b.is_multi_rule) and self.exempts_rules
        return Summary(words, nonhead_words, sites, has_head, is_multi_rule)

    def _add_transitions(self, context: Context) -> None:
        on_path = context.on_head_path
        word = self._sum(Summary(1, not on_path, 0, on_path), Summary())
        if self._allows(word):
            self.final.add((len(self.shapes), self._state(context, word)))
        for table, (height, head, *children) in enumerate(self.shapes):
            below = context._replace(depth=max(context.depth - height, 0))
            left_child, right_child = Child(*children[:4]), Child(*children[4:])  # type: ignore[arg-type]
            first, second = (below._replace(on_head_path=on_path and head == i) for i in (0, 1))
            for left in self._choices(left_child, first):
                after = self._after(second, left.summary)
                self._count_tried(len(self.summaries))
                for right in self._choices(right_child, after):
                    if self._allows(summary := self._sum(left.summary, right.summary)):
                        state = self._state(context, summary)
                        self.transitions.append((table, state, *left[1:], *right[1:]))

    def _after(self, context: Context, left: Summary) -> Context:
        """The context of a right child, given what its left sister contains.

        Earlier words matter only under stop probabilities, where a limit forces a stop.
        """
        if not self.limits.has_stop_probs:
            return context
        words = min(context.words_before + left.words, self.maxima[0] or 0)
        nonhead_words = min(context.nonhead_words_before + left.nonhead_words, self.maxima[1] or 0)
        return context._replace(words_before=words, nonhead_words_before=nonhead_words)

    def _choices(self, child: Child, context: Context) -> Iterator[Choice]:
        if not child.exists:
            yield Choice(Summary(), NO_STATE, CHOSEN_SITE)
            return
        site = self._sum(Summary(sites=1), Summary()) if child.may_stop else None
        at_word_limit = context.words_before == self.maxima[0] or (
            context.nonhead_words_before == self.maxima[1] and not context.on_head_path
        )
        if site is not None and (child.height > context.depth or (child.is_tag and at_word_limit)):
            yield Choice(site, NO_STATE, FORCED_SITE if self.limits.has_stop_probs else CHOSEN_SITE)
            return
        for summary in self.summaries:
            adds_rule = child.may_stop and self.exempts_rules
            seen = summary._replace(is_multi_rule=True) if adds_rule else summary
            state = self._state(context, summary)
            yield Choice(seen, state, CHOSEN_SITE if seen == site else NO_SITE)
            site = None if seen == site else site
        if site is not None:
            yield Choice(site, NO_STATE, CHOSEN_SITE)


def _too_large() -> InputError:
    return InputError(
        f"these limits need an automaton of over {MAX_STATES} states or too many transitions; "
        "lower one of them, or leave one out"
    )
