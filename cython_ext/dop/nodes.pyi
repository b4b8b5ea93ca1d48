from numpy.typing import ArrayLike

from cython_ext.chart.grammar import Grammar

class NodeGraph:
    grammar: Grammar
    def __init__(
        self,
        grammar: Grammar,
        rules: ArrayLike,
        sizes: ArrayLike,
        leaves: ArrayLike,
        children: ArrayLike,
        open_words: ArrayLike = (),
    ) -> None: ...
