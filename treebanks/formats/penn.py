"""Reading Penn brackets, and explaining what is wrong where they cannot be read."""

import re
from collections.abc import Callable, Iterable, Iterator

from cython_ext.errors import ScanError
from cython_ext.trees.scanner import MAX_DEPTH, Scanner
from treebanks.errors import InputError
from treebanks.tokens import escape, split_tokens, unescape
from treebanks.tree import ROOT, WRAPPERS, FlatTree, rebuilt

Lines = Iterable[tuple[int, str]]
Found = Iterator[tuple[int, FlatTree]]  # each tree with the number of its first line
OnError = Callable[[InputError], None]  # raises the error, or counts it
Note = Callable[[str], None]  # takes a message for the user about what was changed or left out

COMMENT_STARTS = "#", "%", ";", "//", "*x*"  # the last is in the Penn Treebank's copyright notice
_BLOCK_COMMENTS = {"/*": "*/", "/~*": "*~/"}  # CorpusSearch writes these
_WRAPPER_AT_MARGIN = re.compile(r"\((ROOT|TOP|VROOT)[\s(]")
_SGML = re.compile(r"</?[A-Za-z!?][^(]*>\s*")
_NO_BREAK_INDENT = re.compile(r"(?:^|(?<=\)))[\s\xa0]+(?=[()]|$)|(?<=[^\s\xa0])[\s\xa0]+(?=\()")
_NUMBER = re.compile(r"-?(inf|[\d.]+(e[-+]?\d+)?)")
LEMMA_NODES = "trees with (lemma ...) nodes, as GreynirCorpus has them, are not read"
WORD_WITH_TAG = re.compile(r".+/[A-Z$.,:`'][A-Z\d$_]*")
_WORD = re.compile(r" ([^ ()]+)(?=[ )])")
# Unsupported formats, and how their lines start, so that an error can name them.
_OTHER_FORMATS = {
    r"1\t[^\t]*\t": "CoNLL, which has dependencies and no phrases",
    r"ID=\S+ PARSER=": "CCGbank's AUTO format",
    r"(\\Tree\s*)?\[": "trees in square brackets; write round ones",
}


def is_comment(start: str) -> bool:
    """Whether a line, without its indentation, is a comment. SGML tags count as comments, because
    the Chinese Treebank has them between its trees.
    """
    return start.startswith(COMMENT_STARTS) or bool(_SGML.fullmatch(start))


def parse_brackets(
    lines: Lines,
    source: str,
    root: str = ROOT,
    sites: bool = False,
    note: Note = lambda _: None,
) -> Found:
    """Read trees from numbered lines.

    Args:
        lines: Each line with its number.
        source: The file's name, for errors.
        root: The label for a root that has none.
        sites: Whether nodes may be empty, as the substitution sites of a fragment are.
        note: Called with a message when part of a line is ignored.
    """
    scanner, opening = Scanner(unescape, sites), ""  # the first line of the tree being read
    closing, opened_at = "", 0  # an open block comment's end mark and first line
    for number, line in lines:
        if "\xa0" in line:
            line = _NO_BREAK_INDENT.sub(lambda spaces: " " * len(spaces[0]), line)
        if scanner.is_open:
            if line[:1] == "(" and _starts_a_tree(line, opening):
                break
        elif closing or line[:1] != "(":
            start = line.lstrip()
            opened = comment_end(start)
            if closing := closing or opened:
                opened_at = number if opened else opened_at
                line, closing = (
                    (line.partition(closing)[2], "") if closing in line else ("", closing)
                )
            elif is_comment(start):
                continue
        try:
            place = 0
            while (place := scanner.scan(number, line, place)) >= 0:
                yield scanner.first_line, (tree := _finish(scanner, source, root))
                if line.startswith("\t", place) and _are_further_columns(line[place:], tree):
                    note("read only the first column of each line")
                    break
            opening = line if scanner.first_line == number else opening
        except ScanError as error:
            problem = _problem(error, line, scanner.first_line)
            raise InputError.at(source, number, problem, line, error.column) from None
    if scanner.is_open:
        raise InputError.at(source, scanner.first_line, "the tree that starts here is never closed")
    if closing:
        raise InputError.at(source, opened_at, "the comment that starts here is never closed")


def comment_end(start: str) -> str:
    """If the line opens a block comment, the mark that will close it. Otherwise ""."""
    return next((end for opening, end in _BLOCK_COMMENTS.items() if start.startswith(opening)), "")


def _starts_a_tree(line: str, first_line: str) -> bool:
    """Whether an unindented line looks like a new tree, although the last tree is still open. If
    so, that tree lacks a closing bracket.
    """
    is_whole = line.count("(") == line.count(")") > 1 and first_line.count("(") > 1
    is_alike = line.split(maxsplit=1)[0] == first_line.split(maxsplit=1)[0]
    return bool(_WRAPPER_AT_MARGIN.match(line)) or (is_whole and is_alike)


def _problem(error: ScanError, line: str, first_line: int) -> str:
    if error.kind == "unlabelled":
        return (
            "a bracket inside a tree has no label. If a new tree starts here, "
            f"the one on line {first_line} lacks a closing bracket"
        )
    if error.kind == "deep":
        return f"the tree from line {first_line} on is more than {MAX_DEPTH:,} levels deep"
    if error.kind == "unopened":
        return "this bracket closes nothing"
    for pattern, name in _OTHER_FORMATS.items():
        if re.match(pattern, line[error.column :]):
            return f"expected a tree in round brackets, but this looks like {name}"
    found = split_tokens(line[error.column : error.column + 40])[0]
    hint = ". If this is plain text, dopkit parse makes trees of it" * (first_line == 0)
    return f"expected a tree in brackets, but found {found!r}{hint}"


def _are_further_columns(rest: str, tree: FlatTree) -> bool:
    """Whether the text after a tree is extra columns from dopkit parse: a number, or other trees or
    fragments of the same words.
    """
    if not (rest := rest.strip()):
        return False
    if rest[0] != "(":
        return bool(_NUMBER.fullmatch(rest))
    is_whole = rest.count("(") == rest.count(")")
    return is_whole and set(map(escape, tree.words())).issuperset(_WORD.findall(rest))


def _finish(scanner: Scanner, source: str, root: str) -> FlatTree:
    """Take the scanner's tree. Empty nodes are errors, except in (()) and in marks like (.)."""
    empties, tree = scanner.empties, FlatTree(*scanner.take(root))
    if not empties:
        return tree
    if not tree.leaves and WRAPPERS.issuperset(tree.labels):
        return FlatTree()
    for node, number, line, column in empties:
        label = tree.labels[node]
        if not label or any(map(str.isalnum, label)) or not line.endswith(label, 0, column):
            problem = f"the node ({label}) is empty; give it a word"
            if WORD_WITH_TAG.fullmatch(label):
                problem = "trees with word/TAG for their leaves, as ATIS has them, are not read"
            elif "lemma" in tree.labels:
                problem = LEMMA_NODES
            elif not tree.leaves and len(empties) > 1:
                problem += ". Words in brackets of their own, as in (NN (cat)), are not read"
            raise InputError.at(source, number, problem, line, column)
    marks = {node for node, *_ in empties}  # Floresta writes (.) for (. .)
    chains = [[label] * (1 + (node in marks)) for node, label in enumerate(tree.labels)]
    return rebuilt(tree._replace(leaves=sorted({*tree.leaves, *marks})), chains)
