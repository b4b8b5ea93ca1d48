"""What there is to say about a model."""

import json
import math
from typing import Any

from dop.model import DOP, DopParameters
from dopkit.ensemble import Ensemble
from ngrams import WordModel
from pcfg import PCFG, Latent, Model, TextGrammar
from pcfg.latent.split_merge import States
from pcfg.rules import binarised_rules, consistency
from pcfg.text.writing import TextRules
from pcfg.training import TreebankModel
from treebanks.transforms.binary import labels_of

Facts = dict[str, Any]


def describe(model: Model | WordModel) -> Facts:
    """Names and values that fit into JSON, in groups."""
    if isinstance(model, WordModel):
        return model.facts()
    if isinstance(model, TextGrammar):
        return _text_grammar(model)
    assert isinstance(model, TreebankModel)
    counts = model.counts
    if isinstance(model, DOP) and not json.loads(model.parameters.settings):
        size = {"rules": len(counts.rules), "words": len(counts.words)}
        return {"kind": "list of fragments", "size": size | _fragments(model.parameters)["size"]}
    labels = [labels_of(symbol) for symbol in counts.symbols]
    facts: Facts = {
        "kind": model.kind,
        "settings": {
            "plain": model.plain,
            "tagger": model.tagger is not None,
            "keep_functions": model.training.keep_functions,
        },
        "training_data": {
            "trees": model.tree_count,
            "tokens": int(counts.leaf_counts.sum()),
            "words": len(counts.words),
            "tags": len({name for own in labels[: counts.tag_count] for name in own}),
            "phrase_labels": len({name for own in labels[counts.tag_count :] for name in own}),
        },
        "size": {
            "symbols": len(labels),
            "rules": len(counts.rules),
            "tagged_words": len(counts.leaves),
        },
    }
    for group, more in _particulars(model).items():
        facts[group] = facts.get(group, {}) | more
    return facts


def _particulars(model: TreebankModel) -> Facts:
    if isinstance(model, PCFG):
        return {"probability": _probability(binarised_rules(model))}
    if isinstance(model, DOP):
        return _fragments(model.parameters)
    if isinstance(model, Latent):
        return _states(model.parameters.latent)
    assert isinstance(model, Ensemble)
    learned, mixture = model.parameters, model.parameters.mixture
    weights = (mixture.grammar_weights * (1 - mixture.network_weight)).round(3).tolist()
    facts = _fragments(learned.dop)
    facts["settings"] = {"bracket_cost": mixture.bracket_cost}
    facts["training_data"] = {"held_out_trees": mixture.held_out}
    facts["dop"] = {"weight": weights[0]}
    if learned.network:
        labels = len(learned.network.symbols)
        facts["span_network"] = {"weight": mixture.network_weight, "labels": labels}
    for number, states in enumerate(learned.latents, start=1):
        own = _states(states)
        facts[f"latent_grammar_{number}"] = (
            {"weight": weights[number]} | own["settings"] | own["size"]
        )
    return facts


def _fragments(learned: DopParameters) -> Facts:
    settings = {name: value for name, value in json.loads(learned.settings).items() if value}
    return {"settings": settings, "size": {"distinct_nodes": len(learned.grammar.children)}}


def _states(states: States) -> Facts:
    base = "annotated" if states.annotated else "the treebank's"
    return {
        "settings": {"symbols": base, "rounds": states.rounds, "seed": states.seed},
        "size": {"states": int(states.states.sum()), "state_rules": len(states.probs)},
    }


def _text_grammar(model: TextGrammar) -> Facts:
    facts: Facts = {
        "kind": "text grammar",
        "settings": {"start": model.written.start, "weighted": model.weighted},
        "size": {
            "symbols": len({parent for parent, _ in model.rule_probs}),
            "rules": len(model.rule_probs),
            "words": len(model.lexicon.vocabulary),
        },
    }
    return facts | {"probability": _probability(model.written)} if model.weighted else facts


def _probability(grammar: TextRules) -> Facts:
    consistent, *numbers = consistency(grammar)
    mass, length = ("infinite" if x == math.inf else x and float(f"{x:.7g}") for x in numbers)
    return {"consistent": consistent, "mass_of_finite_trees": mass, "mean_length": length}
