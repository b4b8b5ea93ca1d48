"""Limits on fragments as a tree automaton, so that no fragment has to be listed.

A layer pairs a context, which is what a node knows from above and from its left, with a summary
of the part of the fragment that lies under it. Limits that are not set leave no trace in either,
so with none there is one layer. Layers that no fragment uses are dropped, and those that always
hold the same scores are merged.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from chartparser.arrays import Ints, check_indices
from chartparser.storage import component
from dop.subtrees import Subtrees
from treebanks import InputError

NO_SITE, CHOSEN_SITE, FORCED_SITE = range(3)  # as in cython_ext/fragments.pxd
NO_LAYER = -1
MAX_MOVES_TRIED = 3_000_000
MAX_LAYERS = 200

Move = tuple[int, int, int, int, int, int]  # table, layer, and a layer and a site for each child


@component("automaton")
@dataclass(frozen=True)
class Automaton:
    """The arguments of the same names to cython_ext.Fragments."""

    table_of: Annotated[Ints, "table_of"]
    moves: Annotated[Ints, "moves"]
    final: Annotated[Ints, "final"]
    even: Annotated[bool, "even"] = True

    def check(self) -> None:
        """What the kernel leaves open. Raises ValueError."""
        tables = self.moves[:, 0]
        check_indices("tables of moves", tables, 0, len(self.final))
        if not len(tables) or (np.diff(tables) < 0).any():
            raise ValueError("there must be moves, in the order of their tables")

    @classmethod
    def without_limits(cls, production_count: int) -> "Automaton":
        move = 0, 0, 0, CHOSEN_SITE, 0, CHOSEN_SITE
        return cls(np.zeros(production_count, np.int32), np.array([move]), np.array([[1]]))


class Context(NamedTuple):
    depth: int  # the levels that are left
    on_head_path: bool
    words_before: int
    nonhead_words_before: int


class Summary(NamedTuple):
    words: int = 0
    nonhead_words: int = 0
    sites: int = 0
    has_head: bool = False
    grown: bool = False  # past a single rule


class Child(NamedTuple):
    is_there: bool
    height: int
    is_tag: bool
    may_stop: bool


class Option(NamedTuple):
    summary: Summary
    layer: int
    site: int


def build_automaton(subtrees: Subtrees) -> Automaton:
    builder = _Builder(subtrees)
    leaf_table = len(builder.shapes)
    moves = _trimmed(builder.moves, builder.final, leaf_table)
    number = _equal_layers(moves, {layer for table, layer in builder.final if table == leaf_table})
    if max(number.values()) >= MAX_LAYERS:
        raise _too_large()
    final = np.zeros((leaf_table + 1, max(number.values()) + 1), np.int32)
    for table, layer in builder.final:
        if layer in number:
            final[table, number[layer]] = 1
    merged = {(t, number[layer], number[a], s, number[b], z) for t, layer, a, s, b, z in moves}
    table_of = np.r_[builder.shape_of, [leaf_table] * len(subtrees.counts.leaves)].astype(np.int32)
    return Automaton(
        table_of, np.array(sorted(merged)), final, even=not subtrees.settings.head_word
    )


class _Builder:
    """Makes every move for every shape of production. The table after theirs is the leaves'."""

    def __init__(self, subtrees: Subtrees) -> None:
        limits = self.limits = subtrees.settings
        self.caps = limits.max_words, limits.max_nonhead_words, limits.max_sites
        counts_words = self.caps[:2] != (None, None)
        has_bare_words = not subtrees.may_start[: subtrees.counts.tag_count].all()
        # Unless a single rule can break a limit, it need not be told from other fragments.
        self.spares_rules = (
            limits.head_word or limits.max_sites is not None or (counts_words and has_bare_words)
        )
        self.shapes, self.shape_of = self._shapes(subtrees, counts_words)
        ranges = [range(1 if cap is None else cap + 1 + self.spares_rules) for cap in self.caps]
        self.tried = 0
        self._spend(np.prod([len(r) for r in ranges], dtype=float) ** 2)
        flags = [(False, True)[: 1 + wanted] for wanted in (limits.head_word, self.spares_rules)]
        everything = map(Summary._make, itertools.product(*ranges, *flags))
        self.summaries = [summary for summary in everything if self._allows(summary)]

        self.layers: dict[tuple[Context, Summary], int] = {}
        self.moves: list[Move] = []
        self.final: set[tuple[int, int]] = set()  # (table, layer)
        self._contexts: list[Context] = []
        for table, (height, *_) in enumerate(self.shapes):
            depth = limits.max_depth - (height == 0) if limits.max_depth else 0
            for summary in self.summaries:
                if summary.has_head or not (summary.grown and limits.head_word):
                    root = Context(depth, limits.needs_heads, 0, 0)
                    self.final.add((table, self._layer(root, summary)))
        for context in self._contexts:  # which grows meanwhile
            self._add_moves(context)

    def _shapes(self, subtrees: Subtrees, counts_words: bool) -> tuple[list[list[int]], Ints]:
        """Rows (height, head side, then a Child twice), with whatever does not matter as 0."""
        rules, limits = subtrees.productions, self.limits
        heights = np.minimum(subtrees.heights, limits.max_depth + 1 if limits.max_depth else 0)
        columns = [heights[rules[:, 0]], subtrees.nodes.kinds]
        for child in rules[:, 1:].T:
            is_tag = (child < subtrees.counts.tag_count) & counts_words & limits.stops
            features = True, heights[child], is_tag, subtrees.may_start[child]
            columns += [(child >= 0) * feature for feature in features]
        shapes, shape_of = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
        return shapes.tolist(), shape_of.ravel()

    def _spend(self, moves: float) -> None:
        self.tried += int(min(moves, 2 * MAX_MOVES_TRIED))
        if self.tried > MAX_MOVES_TRIED:
            raise _too_large()

    def _allows(self, summary: Summary) -> bool:
        if self.spares_rules and not summary.grown:
            return True
        return all(
            cap is None or count <= cap for count, cap in zip(summary, self.caps, strict=False)
        )

    def _layer(self, context: Context, summary: Summary) -> int:
        if (context, self.summaries[0]) not in self.layers:
            self._contexts.append(context)
            for other in self.summaries:
                self.layers[context, other] = len(self.layers)
        return self.layers[context, summary]

    def _sum(self, a: Summary, b: Summary) -> Summary:
        words, nonhead_words, sites = (
            0 if cap is None else min(x + y, cap + 1)
            for x, y, cap in zip(a, b, self.caps, strict=False)
        )
        has_head = (a.has_head or b.has_head) and self.limits.head_word
        return Summary(
            words, nonhead_words, sites, has_head, (a.grown or b.grown) and self.spares_rules
        )

    def _add_moves(self, context: Context) -> None:
        on_path = context.on_head_path
        word = self._sum(Summary(1, not on_path, 0, on_path), Summary())
        if self._allows(word):
            self.final.add((len(self.shapes), self._layer(context, word)))
        for table, (height, head, *children) in enumerate(self.shapes):
            below = context._replace(depth=max(context.depth - height, 0))
            left_child, right_child = Child(*children[:4]), Child(*children[4:])  # type: ignore[arg-type]
            for left in self._options(
                left_child, below._replace(on_head_path=on_path and head == 0)
            ):
                after = self._after(below, left.summary)._replace(
                    on_head_path=on_path and head == 1
                )
                self._spend(len(self.summaries))
                for right in self._options(right_child, after):
                    if self._allows(summary := self._sum(left.summary, right.summary)):
                        self.moves.append(
                            (table, self._layer(context, summary), *left[1:], *right[1:])
                        )

    def _after(self, context: Context, left: Summary) -> Context:
        """Only a walk that stops at its limit needs to know how many words it has taken."""
        if not self.limits.stops:
            return context
        return context._replace(
            words_before=min(context.words_before + left.words, self.caps[0] or 0),
            nonhead_words_before=min(
                context.nonhead_words_before + left.nonhead_words, self.caps[1] or 0
            ),
        )

    def _options(self, child: Child, context: Context) -> Iterator[Option]:
        if not child.is_there:
            yield Option(Summary(), NO_LAYER, CHOSEN_SITE)
            return
        site = self._sum(Summary(sites=1), Summary()) if child.may_stop else None
        words_spent = context.words_before == self.caps[0] or (
            context.nonhead_words_before == self.caps[1] and not context.on_head_path
        )
        if site is not None and (child.height > context.depth or (child.is_tag and words_spent)):
            yield Option(site, NO_LAYER, FORCED_SITE if self.limits.stops else CHOSEN_SITE)
            return
        for summary in self.summaries:
            seen = summary._replace(grown=True) if child.may_stop and self.spares_rules else summary
            yield Option(
                seen, self._layer(context, summary), CHOSEN_SITE if seen == site else NO_SITE
            )
            site = None if seen == site else site
        if site is not None:
            yield Option(site, NO_LAYER, CHOSEN_SITE)


def _too_large() -> InputError:
    return InputError(
        f"these limits need an automaton of more than {MAX_LAYERS} layers, or of too many moves; "
        "lower one of them, or leave one out"
    )


def _trimmed(moves: list[Move], final: set[tuple[int, int]], leaf_table: int) -> list[Move]:
    """The moves that some fragment uses."""
    filled, size = {layer for table, layer in final if table == leaf_table}, -1
    while size < len(filled):
        size = len(filled)
        usable = [m for m in moves if (m[3] or m[2] in filled) and (m[5] or m[4] in filled)]
        filled |= {move[1] for move in usable}
    wanted, size = {layer for table, layer in final if table != leaf_table}, -1
    while size < len(wanted):
        size = len(wanted)
        wanted |= {layer for move in usable if move[1] in wanted for layer in move[2::2]}
    return [
        (
            table,
            layer,
            a if a in filled else NO_LAYER,
            a_site,
            b if b in filled else NO_LAYER,
            b_site,
        )
        for table, layer, a, a_site, b, b_site in usable
        if layer in wanted
    ]


def _equal_layers(moves: list[Move], leaf_layers: set[int]) -> dict[int, int]:
    """Number the layers so that those built by the same moves from the same numbers share one."""
    into = defaultdict(list)
    for move in moves:
        into[move[1]].append(move)
    layers = sorted({layer for move in moves for layer in (move[1], *move[2::2])} - {NO_LAYER})
    number, count = dict.fromkeys(layers, 0) | {NO_LAYER: NO_LAYER}, 1
    while True:
        classes: dict[object, int] = {}
        signatures = {
            layer: Counter((t, number[a], s, number[b], z) for t, _, a, s, b, z in into[layer])
            for layer in layers
        }
        for layer, signature in signatures.items():
            key = number[layer], layer in leaf_layers, frozenset(signature.items())
            number[layer] = classes.setdefault(key, len(classes))
        if len(classes) == count:
            return number
        count = len(classes)
