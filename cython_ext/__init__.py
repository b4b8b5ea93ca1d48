"""The numeric kernels that every front end shares. Arrays in, arrays out.

    InputLattice → dense chart → Forest → Refinement → Scores → a decoder

Each folder's __init__.py states its job, and docs/architecture.md explains how the parts fit.
"""

from cython_ext.chart.grammar import Grammar
from cython_ext.chart.input_lattice import InputLattice
from cython_ext.decode.brackets import Labelling, best_brackets
from cython_ext.decode.ranking import Ranking, best_tree
from cython_ext.decode.sampling import Sampler, most_frequent_sample
from cython_ext.dop.derivation import best_derivation
from cython_ext.dop.fragments import Fragments
from cython_ext.dop.mining import Miner
from cython_ext.dop.nodes import NodeGraph
from cython_ext.errors import BudgetError, EndlessCycleError
from cython_ext.forest.constraints import Verdict, constrain
from cython_ext.forest.forest import Forest, given_tree
from cython_ext.forest.marginals import SpanPosteriors
from cython_ext.forest.refinement import Refinement
from cython_ext.forest.rule_scores import RuleScores
from cython_ext.forest.scores import Scores
from cython_ext.latent.grammar import LatentGrammar
from cython_ext.lexicon.classifier import Classifier, fit_classifier
from cython_ext.lexicon.entries import Entries
from cython_ext.simd import loops

LatentScores = loops.LatentScores
DopScores = loops.DopScores
expected_counts = loops.expected_counts
latent_counts = loops.latent_counts
parse_forest = loops.parse_forest
prefix_log_probs = loops.prefix_log_probs
sentence_log_prob = loops.sentence_log_prob
span_posteriors = loops.span_posteriors
viterbi_forest = loops.viterbi_forest

__all__ = [
    "BudgetError",
    "Classifier",
    "DopScores",
    "EndlessCycleError",
    "Entries",
    "Forest",
    "Fragments",
    "Grammar",
    "InputLattice",
    "Labelling",
    "LatentGrammar",
    "LatentScores",
    "Miner",
    "NodeGraph",
    "Ranking",
    "Refinement",
    "RuleScores",
    "Sampler",
    "Scores",
    "SpanPosteriors",
    "Verdict",
    "best_brackets",
    "best_derivation",
    "best_tree",
    "constrain",
    "expected_counts",
    "fit_classifier",
    "given_tree",
    "latent_counts",
    "most_frequent_sample",
    "parse_forest",
    "prefix_log_probs",
    "sentence_log_prob",
    "span_posteriors",
    "viterbi_forest",
]
