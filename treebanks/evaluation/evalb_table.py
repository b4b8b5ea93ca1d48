"""The table and summary that EVALB prints, character for character."""

from collections.abc import Iterator
from typing import NamedTuple

from treebanks.evaluation.score import Score, percent

VALID, ERROR, SKIPPED = range(3)
_RULE = "=" * 76
_HEAD = f"""\
  Sent.                        Matched  Bracket   Cross        Correct Tag
 ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy
{_RULE}"""


class Row(NamedTuple):
    length: int
    status: int
    score: Score


def table_lines(rows: list[Row], cutoff: int) -> Iterator[str]:
    yield _HEAD
    for number, (length, status, s) in enumerate(rows, start=1):
        yield (
            f"{number:4}  {length:3}    {status}  {s.recall:6.2f} {s.precision:6.2f}   "
            f"{s.matched_brackets:3}    {s.gold_brackets:3}  {s.test_brackets:3}    "
            f"{s.crossing_brackets:3}   {s.words:4}  {s.right_tags:4}   {s.tagging_accuracy:6.2f}"
        )
    yield _RULE
    s = sum((row.score for row in rows), Score())
    brackets = (
        f"{'':16}{s.recall:6.2f} {s.precision:6.2f} {s.matched_brackets:6} {s.gold_brackets:5} "
        f"{s.test_brackets:5}  {s.crossing_brackets:5}"
    )
    tags = f"  {s.words:5} {s.right_tags:5}   {s.tagging_accuracy:6.2f}"
    yield brackets + tags if s.gold_brackets and s.test_brackets else tags
    yield "=== Summary ==="
    yield from _summary("All", rows)
    yield from _summary(f"len<={cutoff}", [row for row in rows if row.length <= cutoff])


def _summary(title: str, rows: list[Row]) -> Iterator[str]:
    statuses = [row.status for row in rows]
    total = sum((row.score for row in rows), Score())
    few_crossing = sum(row.status == VALID and row.score.crossing_brackets <= 2 for row in rows)
    yield f"\n-- {title} --"
    for name, count in {
        "Number of sentence": len(statuses),
        "Number of Error sentence": statuses.count(ERROR),
        "Number of Skip  sentence": statuses.count(SKIPPED),
        "Number of Valid sentence": total.sentences,
    }.items():
        yield f"{name:26}= {count:6}"
    for name, rate in {
        "Bracketing Recall": total.recall,
        "Bracketing Precision": total.precision,
        "Bracketing FMeasure": total.f1,
        "Complete match": total.exact_match,
        "Average crossing": total.average_crossing,
        "No crossing": total.no_crossing,
        "2 or less crossing": percent(few_crossing, total.sentences),
        "Tagging accuracy": total.tagging_accuracy,
    }.items():
        yield f"{name:26}= {rate:6.2f}"
