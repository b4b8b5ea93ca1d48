"""The exceptions that kernels raise. Arrays that do not fit together raise ValueError."""


class BudgetError(Exception):
    """The search would need more memory or work than its budget allows."""


class EndlessCycleError(ValueError):
    """A cycle of unary rules, such as A → B and B → A, has probability 1.

    The sum over all parses is then infinite.

    Args:
        symbol: One of the symbols in the cycle.
    """

    def __init__(self, symbol: int) -> None:
        super().__init__(f"symbol {symbol} is in a unary cycle that never ends")
        self.symbol = symbol


class ScanError(Exception):
    """The brackets in a text do not form a tree.

    Args:
        kind: The mistake: "unlabelled", "unopened", "outside" or "deep".
        column: The position of the mistake in its line.
    """

    def __init__(self, kind: str, column: int) -> None:
        super().__init__(kind, column)
        self.kind, self.column = kind, column
