"""Weighted word graphs without cycles, made fit for the chart.

A graph is a list of edges by rising start. Its nodes rise along every edge, from 0 to the highest,
and every edge lies on a path between those two. A path's weight is the sum of its log weights.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from chartparser.lattices.lattice import on_paths

_DIGITS = 9  # to which two weights must agree to be the same

State = tuple[tuple[int, float], ...]


class Edge(NamedTuple):
    start: int
    end: int
    token: str | None
    weight: float
    arc: int = -1  # of the lattice


def last_node(edges: Sequence[Edge]) -> int:
    return edges[-1].end


def trimmed(edges: list[Edge], end: int) -> list[Edge]:
    """Any edges as a graph from node 0 to `end`; empty if there is no path."""
    edges = on_paths(sorted(edges, key=lambda edge: edge[:2]), 0, end)
    numbers = {node: n for n, node in enumerate(dict.fromkeys([*(x.start for x in edges), end]))}
    return [Edge(numbers[edge.start], numbers[edge.end], *edge[2:]) for edge in edges]


def pushed(edges: list[Edge]) -> list[Edge]:
    """Weight pushing: all paths shift alike, so that the best way on from any node weighs 0."""
    best = [-math.inf] * last_node(edges) + [0.0]
    for edge in reversed(edges):
        best[edge.start] = max(best[edge.start], edge.weight + best[edge.end])
    return [e._replace(weight=e.weight + best[e.end] - best[e.start]) for e in edges]


def best_path(edges: list[Edge], tokens: list[str] | None = None) -> list[Edge]:
    """Of those with any words, or with just these. Empty if there is none."""
    ways = defaultdict[int, dict[int, tuple[float, Edge | None, int]]](dict)  # by node and place
    ways[0][0] = 0.0, None, 0
    for edge in edges:
        for place, (weight, _, _) in ways[edge.start].items():
            after = place
            if edge.token is not None:
                if tokens is not None and tokens[place : place + 1] != [edge.token]:
                    continue
                after = 1 if tokens is None else place + 1
            if weight + edge.weight > ways[edge.end].get(after, (-math.inf,))[0]:
                ways[edge.end][after] = weight + edge.weight, edge, place
    path, node, place = [], last_node(edges), 1 if tokens is None else len(tokens)
    while (way := ways[node].get(place)) and way[1]:
        path.append(way[1])
        node, place = way[1].start, way[2]
    return path[::-1]


def pruned(edges: list[Edge], most_nodes: int, most_words: int) -> list[Edge]:
    """The edges with the best posteriors, each judged by the best path through it.

    Only nodes at which a word ends count, since the chart will have no others. The graph must be
    pushed. Its best path stays, however long.
    """
    ahead = [0.0] + [-math.inf] * last_node(edges)
    for edge in edges:
        ahead[edge.end] = max(ahead[edge.end], ahead[edge.start] + edge.weight)
    posteriors = [round(ahead[edge.start] + edge.weight, _DIGITS) for edge in edges]
    words = sorted((-x, edge.end) for x, edge in zip(posteriors, edges, strict=True) if edge.token)
    nodes = {0}
    for number, (cost, node) in enumerate(words):
        nodes.add(node)
        if len(nodes) > most_nodes or number == most_words:
            kept = [edge for x, edge in zip(posteriors, edges, strict=True) if x > -cost]
            return trimmed(list(dict.fromkeys(kept + best_path(edges))), last_node(edges))
    return edges


def without_nulls(edges: list[Edge]) -> list[Edge]:
    """Each word takes over the null edges before it, and a last word those after it too.

    Of edges with the same nodes and word, the best stays. A path of no words is lost.
    """
    end = last_node(edges)
    to_end = [-math.inf] * end + [0.0]
    for edge in reversed(edges):
        if edge.token is None:
            to_end[edge.start] = max(to_end[edge.start], edge.weight + to_end[edge.end])
    origins = {node: {node: 0.0} for node in [0, *(edge.end for edge in edges if edge.token)]}
    best: dict[tuple[int, int, str], float] = {}
    for edge in edges:
        for origin, before in origins[edge.start].items():
            weight = before + edge.weight
            if edge.token is None:
                own = origins.setdefault(edge.end, {})
                own[origin] = max(own.get(origin, -math.inf), weight)
                continue
            for node, after in ((edge.end, 0.0), (end, to_end[edge.end])):
                if weight + after > best.get((origin, node, edge.token), -math.inf):
                    best[origin, node, edge.token] = weight + after
    return trimmed([Edge(*key, weight) for key, weight in best.items()], end)


def determinised(edges: list[Edge], most_nodes: int) -> tuple[list[Edge], bool]:
    """One path for each string of words, with its best weight (Mohri 1997); and whether all fit.

    A new node is a set of old ones, each with what it lags behind the best of them. Nodes on
    better paths are made first. The graph must be pushed, and have no null edges.
    """
    end, leaving = last_node(edges), defaultdict(list)
    for edge in edges:
        leaving[edge.start].append(edge)
    first, last, ticks = ((0, 0.0),), ((end, 0.0),), count()
    queue: list[tuple[float, int, State]] = [(0.0, 0, first)]
    done: set[State] = {last}
    found = []
    while queue:
        cost, _, state = heapq.heappop(queue)
        if state in done:
            continue
        if len(done) >= most_nodes and cost > 0:
            break
        done.add(state)
        for token, weight, target in _steps(state, leaving, end):
            found.append((state, target, token, weight))
            heapq.heappush(queue, (cost - weight, -next(ticks), target))
    numbers = {state: number for number, state in enumerate(sorted(done))}
    kept = [Edge(numbers[a], numbers[b], token, w) for a, b, token, w in found if b in done]
    return trimmed(kept, numbers[last]), len(kept) == len(found)


def _steps(
    state: State, leaving: Mapping[int, list[Edge]], end: int
) -> Iterator[tuple[str | None, float, State]]:
    """The step that ends the sentence is one of its own."""
    targets = defaultdict[tuple[str | None, bool], dict[int, float]](dict)
    for node, lag in state:
        for edge in leaving[node]:
            own = targets[edge.token, edge.end == end]
            own[edge.end] = max(own.get(edge.end, -math.inf), lag + edge.weight)
    for (token, _), own in targets.items():
        best = max(own.values())
        yield token, best, tuple((node, round(own[node] - best, _DIGITS)) for node in sorted(own))
