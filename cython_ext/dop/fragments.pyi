from numpy.typing import ArrayLike

from cython_ext.dop.nodes import NodeGraph

class Fragments:
    graph: NodeGraph
    compact: bool
    def __init__(
        self,
        graph: NodeGraph,
        root_log_weights: ArrayLike,
        stop_weights: ArrayLike,
        continue_weights: ArrayLike,
        table_of: ArrayLike,
        transitions: ArrayLike,
        final: ArrayLike,
        even: bool = True,
    ) -> None: ...
