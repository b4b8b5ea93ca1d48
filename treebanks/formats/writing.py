"""Writing trees to files, in any of the formats."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Literal, get_args

from treebanks.dependencies import check_fit, head_marked, to_conllu
from treebanks.errors import InputError
from treebanks.files import Source, replacing, suffix_of
from treebanks.formats import alpino, negra
from treebanks.formats import xml as xml_formats
from treebanks.formats.annotated import is_annotated, to_annotated
from treebanks.formats.brackets import to_brackets
from treebanks.formats.graphs import LEMMA
from treebanks.formats.json_lines import to_json
from treebanks.formats.suffixes import check_suffix
from treebanks.transforms.heads import HeadRules
from treebanks.tree import AnyTree, FlatTree, check_several, flatten

Format = Literal[
    "brackets",
    "indented",
    "discbracket",
    "json",
    "export",
    "tiger",
    "alpino",
    "tokens",
    "tagged",
    "heads",
    "conllu",
]

WITH_HEADS = "heads", "conllu"
WITH_GRAPHS = "export", "tiger", "alpino"
_TREES_JUDGED = 200  # for whether the head rules fit, and whether there are lemmas

SUFFIXES: dict[str, Format] = {
    ".json": "json",
    ".jsonl": "json",
    ".dbr": "discbracket",
    ".discbracket": "discbracket",
    ".export": "export",
    ".xml": "tiger",
    ".conllu": "conllu",
}


def _tagged(tree: FlatTree, _: int) -> str:
    pairs = list(zip(tree.words(), tree.tags(), strict=True))
    for word, tag in pairs:
        if tag is None or "/" in tag:
            raise InputError(f"word/TAG needs a tag without a slash, and {word!r} has {tag!r}")
    return " ".join(f"{word}/{tag}" for word, tag in pairs)


def _discbracket(tree: FlatTree, _: int) -> str:
    if None in tree.tag_nodes():
        raise InputError("discbracket needs a tag on every word")
    return to_brackets(tree.numbered())


_WRITERS: dict[Format, Callable[[FlatTree, int], str]] = {
    "brackets": lambda tree, _: to_annotated(tree),
    "indented": lambda tree, _: to_annotated(tree, indent=True) + "\n",
    "json": lambda tree, _: to_json(tree),
    "discbracket": _discbracket,
    "export": negra.to_export,
    "alpino": alpino.to_alpino,
    "tiger": xml_formats.to_tiger,
    "tokens": lambda tree, _: " ".join(tree.words()),
    "tagged": _tagged,
}


def text_of(
    tree: FlatTree, number: int, form: Format, rules: HeadRules | None, has_lemmas: bool = False
) -> str:
    """The lines of one tree. The formats WITH_HEADS need the rules."""
    if is_annotated(tree) and form in (*WITH_GRAPHS, "discbracket"):
        raise InputError(f"{form} has no place for meanings or equations; use brackets")
    if form in ("tiger", "alpino"):
        xml_formats.check_fits_xml(tree)
    if form == "export" and has_lemmas:
        return negra.to_export(tree, number, has_lemmas) + "\n"
    if rules and form == "conllu":
        return to_conllu(tree, number, rules)
    if rules and form == "heads":
        tree, form = head_marked(tree, rules), "brackets"
    return _WRITERS[form](tree, number) + "\n"


def formatted(
    trees: Iterable[AnyTree], form: Format = "brackets", rules: HeadRules | None = None
) -> Iterator[str]:
    """The text of a file with these trees, piece by piece."""
    if form not in get_args(Format):
        raise InputError(f"the format must be one of {', '.join(get_args(Format))}")
    has_lemmas = False
    if form in (*WITH_HEADS, "export"):
        rest = map(flatten, check_several(trees))
        trees = chain(first := [*islice(rest, _TREES_JUDGED)], rest)
        has_lemmas = any(LEMMA in dict(own.features) for tree in first for own in tree.attributes)
        if form in WITH_HEADS:
            check_fit(rules := rules or HeadRules.read(), first, f"the format {form}")
    header, footer = {
        "export": (negra.header(has_lemmas), ""),
        "tiger": (xml_formats.TIGER_HEADER, xml_formats.TIGER_FOOTER),
        "alpino": (alpino.HEADER, alpino.FOOTER),
    }.get(form, ("", ""))
    yield header
    for number, tree in enumerate(trees, start=1):
        try:
            yield text_of(flatten(tree), number, form, rules, has_lemmas)
        except InputError as error:
            raise InputError(f"tree {number}: {error}") from None
    yield footer


def write(
    trees: Iterable[AnyTree],
    path: Source,
    form: Format | None = None,
    head_rules: Source | None = None,
) -> None:
    """Write trees to a file. An existing file is replaced only once the new one is complete.

    Args:
        trees: nltk.Trees or FlatTrees.
        path: The file. If its name ends in .gz, it is gzipped.
        form: "brackets", "indented", "discbracket", "json", "export", "tiger", "alpino", "tokens",
            "tagged", "heads" or "conllu". By default, the suffixes .dbr, .discbracket, .json,
            .jsonl, .export, .xml (TIGER) and .conllu choose it, and any other gives brackets.
        head_rules: For the last two, a file of head rules to replace the English ones.

    Raises:
        InputError: If the format cannot hold a tree, or the suffix belongs to another format.

    Examples:
        >>> import pathlib, tempfile
        >>> from nltk import Tree
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "owls.txt")
        ...     write([Tree.fromstring("(S (NNS owls) (VBP hunt))")], path, "tagged")
        ...     print(path.read_text(), end="")
        owls/NNS hunt/VBP
    """
    form = form or SUFFIXES.get(suffix_of(path), "brackets")
    check_suffix(path, form, tuple(SUFFIXES.values()))
    pieces = formatted(trees, form, HeadRules.read(head_rules) if head_rules else None)
    with replacing(path) as file:
        file.writelines(piece.encode() for piece in pieces)
