from numpy.typing import ArrayLike

from cython_ext.chart.grammar import Grammar

class LatentGrammar:
    grammar: Grammar
    def __init__(
        self,
        grammar: Grammar,
        states: ArrayLike,
        probs: ArrayLike,
        rows: ArrayLike,
        emissions: ArrayLike,
        backoff_keys: ArrayLike,
    ) -> None: ...
