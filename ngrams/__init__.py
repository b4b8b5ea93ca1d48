"""Word models: n-grams from a text or from a grammar, perplexity, and collocations."""

from ngrams.collocations.measures import association
from ngrams.collocations.ranking import Collocation, collocations
from ngrams.grammar.model import from_grammar
from ngrams.loading import load
from ngrams.model import WordModel
from ngrams.results import Perplexity, SentenceScore
from ngrams.scoring import perplexity, score
from ngrams.training import train

__all__ = [
    "Collocation",
    "Perplexity",
    "SentenceScore",
    "WordModel",
    "association",
    "collocations",
    "from_grammar",
    "load",
    "perplexity",
    "score",
    "train",
]
