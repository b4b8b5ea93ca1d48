"""The one parser, and what every model shares. docs/architecture.md is the guide to it."""

from chartparser.model import Model
from chartparser.options import Options
from chartparser.parser import Parser
from chartparser.results import Parse
from chartparser.scorers import ForestScorer, SpanScorer, Weighted

__all__ = ["ForestScorer", "Model", "Options", "Parse", "Parser", "SpanScorer", "Weighted"]
