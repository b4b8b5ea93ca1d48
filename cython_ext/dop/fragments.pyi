from numpy.typing import ArrayLike

from cython_ext.dop.nodes import NodeGraph

class Fragments:
    graph: NodeGraph
    compact: bool
    def __init__(
        self,
        graph: NodeGraph,
        root_log_weights: ArrayLike,
        cut: ArrayLike,
        keep: ArrayLike,
        table_of: ArrayLike,
        moves: ArrayLike,
        final: ArrayLike,
        even: bool = True,
    ) -> None: ...
