"""Where each probability of a latent grammar lies in its flat arrays."""

from functools import cached_property

import numpy as np

from chartparser.arrays import Ints


def _spread(sizes: Ints) -> tuple[Ints, Ints]:
    """For runs of these sizes laid end to end, each element's run and its place within it."""
    run = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    return run, (np.arange(len(run)) - (sizes.cumsum() - sizes)[run]).astype(np.int32)


class StateLayout:
    """Rules' tensors and emission rows, in the order that cython_ext.LatentGrammar takes.

    A state has a number within its symbol, and a global one, from `first[symbol]` on.
    """

    def __init__(self, rules: Ints, row_tags: Ints, states: Ints) -> None:
        self.rules, self.row_tags, self.states = rules, row_tags, states
        self.first, self.state_count = states.cumsum() - states, int(states.sum())
        self.symbol_of, self.number = _spread(states)  # by global state
        self._shapes = np.append(states, 1)[rules].astype(np.int32)
        self._sizes = self._shapes.prod(axis=1)
        self._row_sizes = states[row_tags]
        self.first_cell = self._row_sizes.cumsum() - self._row_sizes
        self.cell_row, self.cell_number = _spread(self._row_sizes)
        self.cell_state = self.first[row_tags][self.cell_row] + self.cell_number

    @cached_property
    def _parameters(self) -> tuple[Ints, Ints, Ints]:
        """Each rule probability's rule, its parent's state, and its choice of children's states."""
        rule, place = _spread(self._sizes)
        return rule, *np.divmod(place, (self._shapes[:, 1] * self._shapes[:, 2])[rule])

    @cached_property
    def parent_state(self) -> Ints:
        rule, parent, _ = self._parameters
        return np.asarray(self.first[self.rules[:, 0]][rule] + parent)

    @cached_property
    def column(self) -> Ints:
        """A number that the probabilities share which differ only in their parent's state."""
        rule, _, children = self._parameters
        widths = self._shapes[:, 1] * self._shapes[:, 2]
        return np.asarray((widths.cumsum() - widths)[rule] + children)

    def child_states(self, places: Ints) -> list[list[int]]:
        """For these rule probabilities, the global states (left, right), with −1 for no right."""
        rule, _, children = (part[places] for part in self._parameters)
        numbers = np.column_stack(np.divmod(children, self._shapes[rule, 2]))
        states: list[list[int]] = (
            np.append(self.first, -1)[self.rules[rule, 1:]] + numbers
        ).tolist()
        return states

    def onto(self, other: "StateLayout", numbers: Ints) -> tuple[Ints, Ints]:
        """Each rule probability's place in a layout with fewer states, and each emission's, given
        each global state's number there."""
        rule, parent, children = self._parameters
        own = parent, *np.divmod(children, self._shapes[rule, 2])
        first, numbers = np.append(self.first, self.state_count), np.append(numbers, 0)
        places = np.zeros(len(rule), int)
        for side, state in enumerate(own):
            places *= other._shapes[rule, side]
            places += numbers[first[self.rules[:, side]][rule] + state]
        places += (other._sizes.cumsum() - other._sizes)[rule]
        return places, other.first_cell[self.cell_row] + numbers[self.cell_state]
