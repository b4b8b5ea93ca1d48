"""An experiment's rows as a table, as CSV and as a plot."""

import csv
import io
from collections.abc import Sequence

from dopkit.cli.tables import as_cell
from dopkit.experiments.running import Row
from treebanks.evaluation.significance import interval, p_text

_TITLES = {"f1": "F1", "exact_match": "Exact match"}


def table(setting: str, rows: Sequence[Row]) -> str:
    """In Markdown, lined up to be read as it is."""
    lines = [[setting, "F1 [95%]", "Change [95%]", "p", "Exact match", "p", "Failed"]]
    for row in rows:
        f1, exact = row.measures["f1"], row.measures["exact_match"]
        tests = [interval(f1.difference, "+"), p_text(f1.p_value), p_text(exact.p_value)]
        change, f1_p, exact_p = tests if row is not rows[0] else ("", "", "")
        rate, failed = f"{exact.score.value:.1f}", str(row.total.failed)
        lines.append([row.value, interval(f1.score), change, f1_p, rate, exact_p, failed])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def as_csv(setting: str, rows: Sequence[Row]) -> str:
    records = []
    for row in rows:
        record = {
            setting: as_cell(row.value),
            "sentences": row.total.sentences,
            "failed": row.total.failed,
        }
        for name, (score, difference, p_value) in row.measures.items():
            for prefix, estimate in ((name, score), (f"{name}_change", difference)):
                keys = prefix, f"{prefix}_low", f"{prefix}_high"
                record |= {key: round(x, 4) for key, x in zip(keys, estimate, strict=True)}
            record[f"{name}_p"] = round(p_value, 6)
        records.append(record | {"f1_sd_between_splits": row.f1_spread and round(row.f1_spread, 4)})
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0])
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def plot(setting: str, rows: Sequence[Row]) -> bytes:
    """Each measure with its interval, in SVG. Needs matplotlib."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, 2), _TITLES.items(), strict=True):
        scores = [row.measures[name].score for row in rows]
        axes.vlines(range(len(rows)), [s.low for s in scores], [s.high for s in scores], alpha=0.5)
        axes.plot([score.value for score in scores], "o")
        axes.set_xticks(range(len(rows)), [row.value for row in rows], parse_math=False)
        axes.set(
            xlabel=setting, ylabel=f"{title} (%), with 95% interval", xlim=(-0.5, len(rows) - 0.5)
        )
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()
