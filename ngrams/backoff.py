"""An n-gram model that looks its probabilities up in tables."""

from dataclasses import dataclass
from typing import Annotated, Any

from chartparser.arrays import Ints, Reals
from chartparser.storage import component
from ngrams.model import WordModel
from ngrams.tables import Tables


@component("back-off model")
@dataclass(frozen=True)
class Learned:
    """All that is in its file."""

    tables: Annotated[Tables, "tables"]
    smoothing: Annotated[str, "smoothing"]


class BackoffModel(WordModel, kind="ngram", parameters=Learned):
    parameters: Learned

    def __init__(self, learned: Learned) -> None:
        learned.tables.check()
        super().__init__(learned.tables.words, len(learned.tables.levels))
        self.parameters, self.tables = learned, learned.tables

    def log_probs(self, grams: Ints) -> Reals:
        return self.tables.log_probs(grams)

    def facts(self) -> dict[str, Any]:
        settings = {"order": self.order, "smoothing": self.parameters.smoothing}
        return {"kind": self.kind, "settings": settings, "size": self.tables.sizes()}

    def backoff_tables(self) -> Tables:
        return self.tables
