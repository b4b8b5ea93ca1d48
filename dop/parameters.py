"""What a DOP model's file holds."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from chartparser.arrays import Ints, Reals
from chartparser.storage import component
from chartparser.treebank_model import PcfgParameters
from dop.automaton import Automaton


@component("fragments")
@dataclass(frozen=True)
class TreeGrammar:
    """A tree-substitution grammar, as weights on a graph of nodes.

    cython_ext.NodeGraph describes the first four arrays, and cython_ext.Fragments the rest.
    """

    rules: Annotated[Ints, "rules"]
    sizes: Annotated[Ints, "sizes"]
    leaves: Annotated[Ints, "leaves"]
    children: Annotated[Ints, "children"]
    root_log_weights: Annotated[Reals, "root_log_weights"]
    stop_weights: Annotated[Reals, "cut"]
    continue_weights: Annotated[Reals, "keep"]
    automaton: Annotated[Automaton, "automaton"]


@component("word weights")
@dataclass(frozen=True)
class WordWeights:
    """The probabilities of the fragments that are only a tag and its word, such as (N owls)."""

    leaf_probs: Annotated[Reals, "leaf_probs"]  # [leaf of the counts]
    # [tag] the probability of an unknown or open-class word that was never seen with the tag
    unseen_probs: Annotated[Reals, "unseen_probs"]
    open_words: Annotated[Ints, "open_words"]  # [word] 1 if it is of an open class


@component("dop")
@dataclass(frozen=True)
class DopParameters:
    """The contents of a DOP model's file."""

    pcfg: Annotated[PcfgParameters, "pcfg"]
    grammar: Annotated[TreeGrammar, "grammar"]
    words: Annotated[WordWeights, "words"]
    settings: Annotated[str, "settings"]  # in JSON; only shown to users

    def __post_init__(self) -> None:
        if not isinstance(json.loads(self.settings), dict):
            raise ValueError("its settings are not a JSON object")
        self.grammar.automaton.check()

    def facts(self) -> dict[str, Any]:
        settings = {name: value for name, value in json.loads(self.settings).items() if value}
        return {"settings": settings, "size": {"distinct_nodes": len(self.grammar.children)}}
