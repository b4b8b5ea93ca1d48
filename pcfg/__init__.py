"""Probabilistic context-free grammars: trained on trees or on sentences, or written by hand."""

from chartparser.model import Model
from chartparser.records import Options, Parse
from pcfg.em.expectation import Example
from pcfg.em.training import reestimate
from pcfg.latent.model import Latent, train_latent
from pcfg.text.model import TextGrammar
from pcfg.training import PCFG, train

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
