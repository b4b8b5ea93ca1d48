"""dopkit stats"""

import csv
import json
import sys
from typing import Annotated, Literal

from typer import Option

from dopkit.cli.shared import Encoding, KeepFunctions, SkipBad, Treebanks, stream_treebanks
from dopkit.cli.tables import as_cell, fact_lines
from treebanks.statistics import statistics
from treebanks.transforms.clean import clean_flat


def stats(
    treebanks: Treebanks,
    form: Annotated[Literal["text", "json", "csv"], Option("--format")] = "text",
    keep_functions: KeepFunctions = False,
    skip_bad: SkipBad = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Count a treebank's trees, words, phrases and tags."""
    trees = stream_treebanks(treebanks, encoding, skip_bad)
    facts = statistics(clean_flat(tree, keep_functions) for tree in trees)
    if form == "csv":
        rows = [(group, as_cell(x), n) for group, own in facts.items() for x, n in own.items()]
        csv.writer(sys.stdout).writerows([("group", "name", "value"), *rows])
    elif form == "json":
        print(json.dumps(facts, ensure_ascii=False))
    else:
        print("\n".join(fact_lines(facts, verbatim=("phrases", "tags"))))
