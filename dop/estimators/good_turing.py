"""DOP3 (Bod 1996): Good-Turing estimates for fragments with open-class words never seen in them.

The fragment (NP (DT the) (NN owl)) has the *template* (NP (DT the) (NN *)), with a wildcard for
each word under an open-class tag. The possible fragments are all ways to fill the templates with
open-class words or the unknown word. For each root label, let N_r be the number of fragments seen
r times, and N_0 the number never seen. A count r becomes r* = (r + 1) · N_{r+1} / N_r, and the
probabilities are these counts, normalised.

The grammar gives each template the probability of one unseen fragment. A seen fragment also
matches its template, so the grammar stores only the difference, and the parser adds the two.
"""

import math

import numpy as np

from chartparser.annotate import CLOSED_CLASS_NOVELTY
from chartparser.arrays import Ints, Reals, sum_by
from chartparser.symbols import project
from dop.estimators.weights import LOGS
from dop.fragments.explicit import FragmentGraph
from dop.fragments.mining import MinedFragments
from dop.parameters import TreeGrammar, WordWeights
from dop.subtrees import TreebankGraph

MAX_ADJUSTED = 5  # higher counts are reliable as they are


def dop3_grammar(subtrees: TreebankGraph, mined: MinedFragments) -> tuple[TreeGrammar, WordWeights]:
    """Build the grammar of the mined fragments and their templates."""
    counts, rule_count = subtrees.counts, len(subtrees.counts.rules)
    is_open, open_words = _open_classes(subtrees)
    wildcards = [np.array([tag, len(counts.words)]) for tag in np.flatnonzero(is_open)]
    leaves = np.unique(np.vstack([counts.leaves, *wildcards]), axis=0)
    is_wildcard = leaves[:, 1] == len(counts.words)
    exact = np.flatnonzero(~is_wildcard)
    tags = counts.leaves[:, 0]
    masked = np.where(is_open[tags], np.searchsorted(leaves[:, 0], tags, "right") - 1, exact)

    # For each fragment: its node, its template's node, its number of wildcards (`gaps`), its root
    # label and its count.
    graph = FragmentGraph(counts.rules, leaves)
    columns = [(exact, masked, is_open[tags], tags, counts.leaf_counts)]
    as_seen, as_template = (np.r_[:rule_count, rule_count + leaf, -1] for leaf in (exact, masked))
    for batch in mined:
        seen, template = as_seen[batch.codes], as_template[batch.codes]
        gaps = np.add.reduceat(seen != template, batch.starts, dtype=int)
        labels = counts.rules[batch.codes[batch.starts], 0]
        columns.append((graph.add(seen), graph.add(template), gaps, labels, batch.frequencies))  # type: ignore[arg-type]
    nodes, templates, gaps, labels, frequencies = map(np.concatenate, zip(*columns, strict=True))
    nodes, first, inverse = np.unique(nodes, return_index=True, return_inverse=True)
    templates, gaps, labels = templates[first], gaps[first], labels[first]
    frequencies = sum_by(inverse, frequencies, len(nodes)).astype(int)

    probs, unseen_logs = np.zeros(len(nodes)), np.full(len(counts.symbols), -np.inf)
    distinct = np.unique(templates, return_index=True)[1]
    distinct = distinct[gaps[distinct] > 0]
    log_fillings = gaps[distinct] * math.log(open_words.sum() + 1)
    for label in np.unique(labels):
        own = labels == label
        log_possible = np.logaddexp.reduce(log_fillings[labels[distinct] == label])
        probs[own], unseen_logs[label] = _good_turing(frequencies[own], gaps[own], log_possible)

    inner, wild = nodes >= len(leaves), distinct[nodes[distinct] >= len(leaves)]
    surplus = np.maximum(probs - (gaps > 0) * np.exp(unseen_logs[labels]), 0)
    grammar = graph.weighted(
        np.r_[nodes[inner], templates[wild]],
        np.r_[LOGS.of(surplus[inner]), unseen_logs[labels[wild]]],
        LOGS.of(~is_wildcard),
    )
    unseen_probs = is_open * np.exp(unseen_logs[: counts.tag_count])
    return grammar, WordWeights(probs[~inner], unseen_probs, open_words)


def _open_classes(subtrees: TreebankGraph) -> tuple[Ints, Ints]:
    """Flag the open-class tags, and the words seen with one. Annotations on tags are ignored."""
    counts = subtrees.counts
    names, image = project(counts.symbols[: counts.tag_count])
    pairs = np.column_stack([image[counts.leaves[:, 0]], counts.leaves[:, 1]])
    pairs, inverse = np.unique(pairs, axis=0, return_inverse=True)
    totals = sum_by(inverse.ravel(), counts.leaf_counts, len(pairs))
    novelty = sum_by(pairs[:, 0], totals == 1, len(names)) / sum_by(pairs[:, 0], totals, len(names))
    is_open = (novelty > CLOSED_CLASS_NOVELTY)[image] * subtrees.may_start[: counts.tag_count]
    open_words = sum_by(counts.leaves[:, 1], is_open[counts.leaves[:, 0]], len(counts.words)) > 0
    return is_open, open_words.astype(np.int32)


def _good_turing(counts: Ints, gaps: Ints, log_possible: float) -> tuple[Reals, float]:
    """For one root label: each seen fragment's probability, and an unseen one's log probability."""
    types = np.bincount(np.minimum(counts, MAX_ADJUSTED + 2), minlength=MAX_ADJUSTED + 2)
    adjusted = counts.astype(float)
    for r in range(1, MAX_ADJUSTED + 1):
        if 0 < (r + 1) * types[r + 1] < r * types[r]:  # otherwise the data are too sparse
            adjusted[counts == r] = (r + 1) * types[r + 1] / types[r]
    if not (gaps.any() and types[1]):
        return adjusted / adjusted.sum(), -math.inf
    log_unseen = log_possible + math.log1p(-np.count_nonzero(gaps) * math.exp(-log_possible))
    log_count = min(math.log(types[1]) - log_unseen, math.log(adjusted.min()))
    total = adjusted.sum() + math.exp(log_unseen + log_count)
    return adjusted / total, log_count - math.log(total)
