"""dopkit: probabilistic parsing from a treebank, with a PCFG or with all subtrees (DOP).

Train with `pcfg.train` or `dop.train`, and read and score trees with `treebanks`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dopkit.ensemble import Ensemble, train_ensemble
    from dopkit.inspection import describe, generate
    from dopkit.lattices import Arc, Lattice, LatticeParser, parse_lattice, read_lattices
    from dopkit.loading import load
    from dopkit.nltk_bridge import Parser, ViterbiParser, to_nltk
    from dopkit.runs.corpus import parse_all
    from pcfg import Options, Parse
    from treebanks import InputError
    from treebanks.formats.sentences import Sentence, read_sentences

__all__ = [
    "Arc",
    "Ensemble",
    "InputError",
    "Lattice",
    "LatticeParser",
    "Options",
    "Parse",
    "Parser",
    "Sentence",
    "ViterbiParser",
    "describe",
    "generate",
    "load",
    "parse_all",
    "parse_lattice",
    "read_lattices",
    "read_sentences",
    "to_nltk",
    "train_ensemble",
]

_HOMES = {
    "dopkit.runs.corpus": ["parse_all"],
    "dopkit.ensemble": ["Ensemble", "train_ensemble"],
    "dopkit.inspection": ["describe", "generate"],
    "dopkit.lattices": ["Arc", "Lattice", "LatticeParser", "parse_lattice", "read_lattices"],
    "dopkit.loading": ["load"],
    "dopkit.nltk_bridge": ["Parser", "ViterbiParser", "to_nltk"],
    "treebanks.formats.sentences": ["Sentence", "read_sentences"],
    "pcfg": ["Options", "Parse"],
    "treebanks": ["InputError"],
}


def __getattr__(name: str) -> Any:
    """Each name is imported when it is wanted, so that a command starts with only its own."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'dopkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
