"""One table of any number of systems, with intervals and paired tests, as a paper prints it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from treebanks.drawing.pictures import latex_text
from treebanks.drawing.terminal import printable
from treebanks.errors import InputError
from treebanks.evaluation.score import (
    Conventions,
    Score,
    aligned,
    default_punctuation,
    total,
)
from treebanks.evaluation.significance import MEASURES, Estimate, compare, interval, p_text
from treebanks.tree import AnyTree, flatten

Row = dict[str, Any]
Markup = Literal["markdown", "latex"]

_HEADS = "System", "Precision", "Recall", "F1 [95%]", "Exact match [95%]", "F1 gain [95%]", "p"
_MARKDOWN = str.maketrans({char: f"\\{char}" for char in "\\`*_[]<>|&~$"})


def compare_systems(
    gold: Iterable[AnyTree],
    systems: Mapping[str, Iterable[AnyTree]],
    *,
    max_length: int | None = None,
    keep_functions: bool = False,
    discontinuous: bool = False,
) -> list[Row]:
    """Score several parsers on the same sentences, and test each against the first.

    Args:
        gold: The right trees.
        systems: Each parser's trees, by its name.
        max_length: Score only sentences of up to this many words.
        keep_functions: Whether function tags count.
        discontinuous: Whether phrases may have gaps, as in `evaluate`.

    Returns:
        A row for each system, with the columns of `dopkit eval --format csv`.

    Examples:
        >>> import treebanks
        >>> trees = treebanks.sample()
        >>> [row["f1"] for row in compare_systems(trees, {"copy": trees})]
        [100.0]
    """
    if not isinstance(systems, Mapping):
        raise InputError('give each system a name, as in {"DOP": trees}')
    golds = [*map(flatten, gold)]
    how = Conventions(
        default_punctuation(golds, discontinuous), max_length, keep_functions, discontinuous
    )
    pairs = (aligned(golds, own, how) for own in systems.values())
    scores = [[how.score(*pair[1:]) for pair in own] for own in pairs]
    if not (scores and scores[0]):
        raise InputError("there are no parses to score")
    return system_rows([*systems], scores)


def system_rows(names: Sequence[str], scores: Sequence[Sequence[Score]]) -> list[Row]:
    """The first system has no gain and no p-value. `p_holm` allows for testing all the others."""
    rows: list[Row] = []
    for name, own, tests in zip(names, map(total, scores), compare(scores), strict=True):
        row: Row = {"system": name, "f1": own.f1, "precision": own.precision, "recall": own.recall}
        for measure, (score, gain, p_value) in tests.items():
            paired = _columns(f"{measure}_gain", gain) | {f"{measure}_p": p_value}
            row |= _columns(measure, score) | (paired if rows else dict.fromkeys(paired))
            row[f"{measure}_p_holm"] = None
        rows.append(row | {"sentences": own.sentences, "failed": own.failed})
    for measure in MEASURES:
        highest = 0.0
        for rank, row in enumerate(sorted(rows[1:], key=lambda own: own[f"{measure}_p"])):
            highest = max(highest, (len(rows) - 1 - rank) * row[f"{measure}_p"])
            row[f"{measure}_p_holm"] = min(highest, 1)
    return rows


def _columns(name: str, estimate: Estimate) -> Row:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def _cells(row: Row) -> list[str]:
    def shown(name: str, sign: str = "") -> str:
        return interval(Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"]), sign)

    paired = ["", ""] if row["f1_p"] is None else [shown("f1_gain", "+"), p_text(row["f1_p_holm"])]
    rates = f"{row['precision']:.2f}", f"{row['recall']:.2f}", shown("f1"), shown("exact_match")
    return [printable(row["system"]), *rates, *paired]


def table_lines(rows: Sequence[Row], markup: Markup) -> Iterator[str]:
    """LaTeX needs the package booktabs."""
    width = len(_HEADS) - 2 * (len(rows) == 1)
    table = [[*_HEADS][:width], *(_cells(row)[:width] for row in rows)]
    if markup == "latex":
        lines = [" & ".join(map(_latex_cell, range(width), own)) + r" \\" for own in table]
        yield from (rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}", r"\toprule", lines[0])
        yield from (r"\midrule", *lines[1:], r"\bottomrule", r"\end{tabular}")
        return
    table = [[own[0].translate(_MARKDOWN), *own[1:]] for own in table]
    sizes = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * sizes[0], *("-" * (size - 1) + ":" for size in sizes[1:])])
    for first, *others in table:
        yield f"| {' | '.join([first.ljust(sizes[0]), *map(str.rjust, others, sizes[1:])])} |"


def _latex_cell(column: int, text: str) -> str:
    if column == 0:  # braces, or a [ after the line before would start an option
        return f"{{{latex_text(text)}}}" if text[:1] in "[*" else latex_text(text)
    return text.replace("%", r"\%").replace("-", "$-$").replace("<", "$<$")
