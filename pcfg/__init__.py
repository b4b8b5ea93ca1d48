"""Probabilistic context-free grammars: trained on trees or on sentences, or written by hand."""

from chartparser.model import Model
from chartparser.options import Options
from chartparser.results import Parse
from pcfg.em.expectation import Example
from pcfg.em.training import reestimate
from pcfg.latent.model import Latent, train_latent
from pcfg.model import PCFG, train
from pcfg.text.model import TextGrammar

__all__ = [
    "PCFG",
    "Example",
    "Latent",
    "Model",
    "Options",
    "Parse",
    "TextGrammar",
    "reestimate",
    "train",
    "train_latent",
]
