from collections.abc import Callable, Mapping, Sequence

MAX_DEPTH: int

_Tree = tuple[tuple[str, ...], tuple[int, ...], tuple[int, ...]]

class Scanner:
    empties: list[tuple[int, int, str, int]]
    first_line: int
    is_open: bool
    def __init__(self, unescape: Callable[[str], str], sites: bool) -> None: ...
    def scan(self, number: int, line: str, place: int) -> int: ...
    def take(self, root: str) -> _Tree: ...

def is_plain(
    labels: Sequence[str], parents: Sequence[int], leaves: Sequence[int], is_odd: Mapping[str, bool]
) -> bool: ...
def cleaned(
    labels: Sequence[str],
    parents: Sequence[int],
    leaves: Sequence[int],
    phrases: Mapping[str, str],
    tags: Mapping[str, str | None],
    empty_tag: str,
) -> _Tree: ...
def one_line(labels: Sequence[str], parents: Sequence[int], leaves: Sequence[int]) -> str: ...
