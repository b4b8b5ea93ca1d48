"""The one parser, and what every model shares. docs/architecture.md is the guide to it."""

from chartparser.model import Model
from chartparser.options import Options
from chartparser.parser import Parser
from chartparser.results import Parse
from chartparser.scorers import Edges, EdgeScorer, ForestScorer, RuleScorer, SpanScorer, Weighted

__all__ = [
    "EdgeScorer",
    "Edges",
    "ForestScorer",
    "Model",
    "Options",
    "Parse",
    "Parser",
    "RuleScorer",
    "SpanScorer",
    "Weighted",
]
