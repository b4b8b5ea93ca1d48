"""The NEGRA export format, versions 3 and 4.

Each line between #BOS and #EOS describes a word or a phrase:

    Mäuse  Maus  NN  --  OA  500
    #500   --    VP  --  OC  501

The fields are the word or the phrase's number, a lemma (in version 4), the tag or category,
morphology, the edge label and the parent's number. Each secondary edge that follows is a label
and a further parent.
"""

import re

from treebanks.errors import InputError
from treebanks.formats.graphs import LEMMA, MORPHOLOGY, Graph, Node, as_graph, as_tree
from treebanks.formats.penn import Found, Lines, OnError
from treebanks.tokens import split_tokens
from treebanks.tree import FlatTree

STARTS = "#BOS ", "#BOS\t", "#FORMAT", "#BOT "
_BLANK = "--"
_FIRST_PHRASE = 500
_PHRASE = re.compile(r"#([5-9]\d\d|\d{4,})")
_MARKER = re.compile(rf"#(BOS|EOS|{_FIRST_PHRASE})|%%.*")


def parse_export(lines: Lines, source: str, on_error: OnError, keeps_details: bool) -> Found:
    """Read each sentence as a tree, with positions if its branches cross.

    The details are lemmas, morphology and secondary edges.
    """
    first, rows, in_table = 0, list[tuple[int, list[str]]](), False
    for number, line in lines:
        fields = _fields(re.split(r"(?:^|\s)%%", line)[0])
        marker = fields[0] if fields else ""
        if marker == "#BOS":
            if first:
                on_error(InputError.at(source, first, "this sentence has no #EOS"))
            first, rows = number, []
        elif first and marker == "#EOS":
            try:
                tree = _tree(rows, source, first, keeps_details)
            except InputError as error:
                on_error(error)
            else:
                yield first, tree
            first = 0
        elif first and fields:
            rows.append((number, fields))
        elif marker in ("#BOT", "#EOT"):
            in_table = marker == "#BOT"
        elif not (in_table or marker in ("", "#", "#FORMAT")):
            on_error(InputError.at(source, number, "expected #BOS", line))
    if first:
        on_error(InputError.at(source, first, "this sentence has no #EOS"))


def _fields(line: str) -> list[str]:
    """Split a line into fields. If tabs separate them, a word may contain spaces."""
    fields = [field.strip(" \r\n") for field in line.split("\t") if field.strip(" \r\n")]
    is_whole = len(fields) >= 5 and _columns(fields)[-1].isdigit() and fields[0][0] != "#"
    return fields if is_whole else split_tokens(line)


def _columns(fields: list[str]) -> list[str]:
    """The tag, morphology, edge label and parent. A line with an even number of fields has a lemma
    before them.
    """
    return fields[1 + (len(fields) % 2 == 0) :][:4]


def _first_phrase(rows: list[list[str]]) -> int:
    """The index of the first row that is a phrase.

    A word such as "#2024" looks like a phrase. So the first phrase must be #500, or be the parent
    of some row.
    """
    parents = {f"#{_columns(fields)[-1]}" for fields in rows} | {f"#{_FIRST_PHRASE}"}
    names = [fields[0] for fields in rows]
    places = {name: place for place, name in enumerate(names) if _PHRASE.fullmatch(name)}
    return min((places[name] for name in parents & places.keys()), default=len(rows))


def _tree(
    rows: list[tuple[int, list[str]]], source: str, first_line: int, keeps_details: bool
) -> FlatTree:
    graph, phrases, parents = Graph([], []), dict[str, Node](), []
    for number, fields in rows:
        if len(fields) < 5:
            raise InputError.at(source, number, "expected word, tag, morphology, edge and parent")
    first_phrase = _first_phrase([fields for _, fields in rows])
    for place, (number, fields) in enumerate(rows):
        label, morphology, function, parent = _columns(fields)
        node = Node(label, function)
        if place >= first_phrase and (match := _PHRASE.fullmatch(fields[0])):
            if phrases.setdefault(match[1], node) is not node:
                raise InputError.at(source, number, f"there is a phrase {fields[0]} already")
            graph.phrases.append(node)
        else:
            node.word = fields[0]
            graph.words.append(node)
        rest = fields[5 + (len(fields) % 2 == 0) :] if keeps_details else []
        parents.append(
            (number, node, [(function, parent), *zip(rest[::2], rest[1::2], strict=True)])
        )
        if keeps_details:
            pairs = (LEMMA, fields[1] if len(fields) % 2 == 0 else _BLANK), (MORPHOLOGY, morphology)
            node.features = tuple(pair for pair in pairs if pair[1] != _BLANK)
    for number, node, edges in parents:
        for parent in (own for _, own in edges if own != "0" and own not in phrases):
            raise InputError.at(source, number, f"the sentence has no phrase #{parent}")
        (_, node.parent), *node.secondary = ((label, phrases.get(own)) for label, own in edges)
    try:
        return as_tree(graph)
    except InputError as error:
        raise InputError.at(source, first_line, str(error)) from None


def header(has_lemmas: bool) -> str:
    return f"#FORMAT {3 + has_lemmas}\n"


def to_export(tree: FlatTree, number: int, has_lemmas: bool = False) -> str:
    """`has_lemmas` is for version 4."""
    words, phrases = as_graph(tree)
    numbers: dict[Node | None, int] = {p: n for n, p in enumerate(phrases, start=_FIRST_PHRASE)}
    lines = [f"#BOS {number}"]
    for node in (*words, *phrases):
        features = {name: "_".join(split_tokens(value)) for name, value in node.features}
        lemma, morphology = (features.get(name) or _BLANK for name in (LEMMA, MORPHOLOGY))
        if lemma != _BLANK and not has_lemmas:
            raise InputError(
                "it has lemmas, and the first trees of this file have none. "
                "Name an input with lemmas first, or write TIGER XML"
            )
        fields = [lemma] * has_lemmas + [node.label, morphology]
        for label, parent in ((node.function, node.parent), *node.secondary):
            fields += label, str(numbers.get(parent, 0))
        for text in filter(_MARKER.fullmatch, (node.word or "", *fields)):
            raise InputError(f"the export format cannot hold {text!r}")
        lines.append("\t".join([node.word or f"#{numbers[node]}", *fields]))
    return "\n".join([*lines, f"#EOS {number}"])
