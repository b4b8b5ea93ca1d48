"""TIGER XML and Alpino XML. Secondary edges and Alpino's empty coindexed nodes are not read."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError, SubElement, XMLPullParser, indent, tostring

from treebanks.errors import InputError
from treebanks.formats.graphs import NO_FUNCTION, Graph, Node, as_graph, as_tree
from treebanks.formats.penn import Found, OnError
from treebanks.tree import FlatTree

TIGER_HEADER = '<?xml version="1.0" encoding="UTF-8"?>\n<corpus id="corpus">\n<body>\n'
TIGER_FOOTER = "</body>\n</corpus>\n"
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_VIRTUAL_ROOT = "VROOT"


def parse_xml(lines: Iterable[tuple[int, str | bytes]], source: str, on_error: OnError) -> Found:
    """Read each sentence as a tree, with positions if its branches cross."""
    first, found = 0, False
    for number, event, element in _events(lines, source):
        element.tag = element.tag.rpartition("}")[2]  # without its namespace
        if element.tag not in ("graph", "alpino_ds"):
            continue
        if event == "start":
            first, found = number, True
            continue
        try:
            tree = as_tree(_tiger(element) if element.tag == "graph" else _alpino(element))
        except InputError as error:
            on_error(InputError.at(source, first, str(error)))
        else:
            yield first, tree
        element.clear()
    if not found:
        on_error(InputError(f"{source} is XML, but has no TIGER <graph> and no <alpino_ds>"))


def _events(
    lines: Iterable[tuple[int, str | bytes]], source: str
) -> Iterator[tuple[int, str, Element]]:
    parser, number = XMLPullParser(("start", "end")), 0  # type: ignore[var-annotated]
    try:
        for number, line in lines:
            parser.feed(line)
            yield from ((number, *event) for event in parser.read_events())  # type: ignore[misc]
        parser.close()
        yield from ((number, *event) for event in parser.read_events())  # type: ignore[misc]
    except InputError:
        raise
    except (ParseError, ValueError, LookupError) as error:
        problem = (
            f"this XML is broken ({error}). If its encoding is not as declared, use --encoding"
        )
        raise InputError.at(source, number or 1, problem if number else "it is empty") from None


def _tiger(element: Element) -> Graph:
    words = {t: Node(t.get("pos", ""), word=t.get("word", "")) for t in element.iter("t")}
    phrases = {nt: Node(nt.get("cat", "")) for nt in element.iter("nt")}
    nodes = {own.get("id"): node for own, node in (words | phrases).items()}
    if len(nodes) < len(words) + len(phrases):
        raise InputError("two nodes have the same id")
    attached = set()
    for own, phrase in phrases.items():
        for edge in own.iterfind("edge"):
            if (child := nodes.get(name := edge.get("idref"))) is None or child in attached:
                raise InputError(
                    f"the node {name!r} {'has two parents' if child else 'is missing'}"
                )
            attached.add(child)
            child.function = edge.get("label", NO_FUNCTION)
            child.parent = None if phrase.label == _VIRTUAL_ROOT else phrase
    return Graph([*words.values()], [p for p in phrases.values() if p.label != _VIRTUAL_ROOT])


def _alpino(element: Element) -> Graph:
    words, phrases = dict[int, Node](), []
    pending: list[tuple[Element, Node | None]] = [(top, None) for top in element.iterfind("node")]
    while pending:
        own, parent = pending.pop()
        function, phrase = own.get("rel", NO_FUNCTION), parent
        if (word := own.get("word")) is not None:
            begin = own.get("begin", "")
            if not re.fullmatch("[0-9]{1,9}", begin) or int(begin) in words:
                raise InputError(f"the word {word!r} needs a begin of its own")
            words[int(begin)] = Node(own.get("pt") or own.get("pos", ""), function, word, parent)
        elif own.get("cat", "top") != "top":
            phrases.append(phrase := Node(own.attrib["cat"], function, parent=parent))
        pending += [(child, phrase) for child in own.iterfind("node")]
    return Graph([words[begin] for begin in sorted(words)], phrases)


def to_tiger(tree: FlatTree, number: int) -> str:
    if odd := NOT_IN_XML.search("".join(tree.labels)):
        raise InputError(f"XML cannot hold the character {odd[0]!r}")
    (words, phrases, _), root = as_graph(tree), Node(_VIRTUAL_ROOT)
    names = {node: f"s{number}_{n}" for n, node in enumerate((*words, *phrases, root), start=1)}
    sentence = Element("s", id=f"s{number}")
    graph = SubElement(sentence, "graph", root=names[root])
    terminals, others = SubElement(graph, "terminals"), SubElement(graph, "nonterminals")
    for node in words:
        SubElement(terminals, "t", id=names[node], word=node.word or "", pos=node.label)
    elements = {p: SubElement(others, "nt", id=names[p], cat=p.label) for p in (*phrases, root)}
    for node in (*words, *phrases):
        SubElement(elements[node.parent or root], "edge", label=node.function, idref=names[node])
    indent(sentence)
    return tostring(sentence, "unicode")
