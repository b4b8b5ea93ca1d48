"""A weighted tree automaton that accepts the fragments within some limits, and its minimisation.

With at most two words to a fragment, the states are "no word", "one word" and "two words", and a
transition adds up the states of a node's children. The kernels keep one score for each state, so
they obey the limits without listing any fragment. limits.py builds the automaton.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from chartparser.arrays import Ints, check_indices
from chartparser.storage import component

# A fragment cannot stop at a child; may stop, at the stop weight; or must stop, at no cost.
NO_SITE, CHOSEN_SITE, FORCED_SITE = range(3)  # as in cython_ext/dop/fragments.pxd
NO_STATE = -1

# (t, q, a, s, b, z): the table, the parent's state, and the state and site of each child in turn.
Transition = tuple[int, int, int, int, int, int]


@component("automaton")
@dataclass(frozen=True)
class Automaton:
    """The automaton, as the arrays that cython_ext.Fragments takes.

    Attributes:
        table_of: For each production, its table. Productions that behave alike share one.
        transitions: A row for each `Transition`, sorted by table.
        final: Flags by [table][state]: whether a fragment may have its root in that state.
        parts_are_fragments: Whether each part of an accepted fragment is accepted too.
    """

    table_of: Annotated[Ints, "table_of"]
    transitions: Annotated[Ints, "moves"]
    final: Annotated[Ints, "final"]
    parts_are_fragments: Annotated[bool, "even"] = True

    def check(self) -> None:
        """Raise ValueError for the damage that the kernel does not check for."""
        tables = self.transitions[:, 0]
        check_indices("tables of transitions", tables, 0, len(self.final))
        if not len(tables) or (np.diff(tables) < 0).any():
            raise ValueError("there must be transitions, in the order of their tables")

    @classmethod
    def without_limits(cls, production_count: int) -> "Automaton":
        """The automaton that accepts every fragment: one state and one transition."""
        transition = 0, 0, 0, CHOSEN_SITE, 0, CHOSEN_SITE
        return cls(np.zeros(production_count, np.int32), np.array([transition]), np.array([[1]]))


def trimmed(
    transitions: list[Transition], final: set[tuple[int, int]], leaf_table: int
) -> list[Transition]:
    """Drop the transitions that no accepted fragment uses."""
    productive, size = {state for table, state in final if table == leaf_table}, -1
    while size < len(productive):
        size = len(productive)
        usable = [
            (t, q, a, s, b, z)
            for t, q, a, s, b, z in transitions
            if (s or a in productive) and (z or b in productive)
        ]
        productive |= {transition[1] for transition in usable}
    reachable, size = {state for table, state in final if table != leaf_table}, -1
    while size < len(reachable):
        size = len(reachable)
        reachable |= {state for row in usable if row[1] in reachable for state in row[2::2]}
    live = defaultdict(lambda: NO_STATE, {state: state for state in productive})
    return [(t, q, live[a], s, live[b], z) for t, q, a, s, b, z in usable if q in reachable]


def equivalent_states(transitions: list[Transition], leaf_states: set[int]) -> dict[int, int]:
    """Number the states so that those which always have equal scores share a number.

    This is partition refinement, as in Moore's algorithm: a class of states is split until all its
    members are built by the same transitions from the same classes.
    """
    into = defaultdict(list)
    for transition in transitions:
        into[transition[1]].append(transition)
    states = sorted({state for row in transitions for state in (row[1], *row[2::2])} - {NO_STATE})
    number, count = dict.fromkeys(states, 0) | {NO_STATE: NO_STATE}, 1
    while True:
        classes: dict[object, int] = {}
        signatures = {
            state: Counter((t, number[a], s, number[b], z) for t, _, a, s, b, z in into[state])
            for state in states
        }
        for state, signature in signatures.items():
            key = number[state], state in leaf_states, frozenset(signature.items())
            number[state] = classes.setdefault(key, len(classes))
        if len(classes) == count:
            return number
        count = len(classes)
