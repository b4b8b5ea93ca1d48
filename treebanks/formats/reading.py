"""Reading trees from files and folders, in any of the formats."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from treebanks.errors import InputError, InputWarning, counted, place_of
from treebanks.files import Source, files_in, name_of, read_blocks, read_lines, suffix_of
from treebanks.formats import negra
from treebanks.formats.annotated import is_failed_parse, looks_annotated, parse_annotated
from treebanks.formats.conventions import Conventions
from treebanks.formats.frames import is_frame, parse_frames
from treebanks.formats.json_lines import parse_json
from treebanks.formats.penn import Found, Lines, is_comment, parse_brackets
from treebanks.formats.recovery import parse_leniently
from treebanks.formats.xml import parse_xml
from treebanks.transforms.clean import clean_flat
from treebanks.transforms.crossing import continuous
from treebanks.transforms.traces import traces_as_gaps
from treebanks.tree import FlatTree

if TYPE_CHECKING:
    import nltk

SAMPLE = Path(__file__).parents[1] / "sample.mrg"
_MAX_SKIPS_NAMED = 10
_MAX_LINES_OF_MARKUP = 200  # a file with more such lines before any bracketed tree is XML
_SINICA = re.compile(r"#\d+:\S*\[\d+\] \S+\(\S+:")


class Reading(TypedDict, total=False):
    """The options of `read`. Their defaults are those of `read_located`."""

    encoding: str
    clean: bool  # whether to remove empty elements, indices and function tags
    keep_functions: bool  # whether cleaning keeps function tags
    skip_bad: bool  # whether to skip broken trees, with a warning
    discontinuous: bool  # whether to keep crossing branches, and to make them of traces


class Located(NamedTuple):
    """A tree with its place in the input."""

    tree: FlatTree
    place: str  # "FILE, line N"
    file: str = ""  # that file or, if a record of `dopkit parse` names one, the text's file


class _Reader:
    """Reads files, and counts the trees that it changes or skips, to warn once at the end."""

    def __init__(
        self, encoding: str, skip_bad: bool, discontinuous: bool, keep_details: bool
    ) -> None:
        self._encoding, self._skip_bad, self._is_whole = encoding, skip_bad, discontinuous
        self._keep_details = keep_details or discontinuous
        self._skipped, self._raised, self._notes = 0, 0, Counter[str]()
        self._has_read, self._first_error = False, ""
        self.file = ""  # that of the latest tree, as `Located` has it

    def trees(self, file: Source, keep_crossing: bool) -> Found:
        self.file = name_of(file)
        for line, tree in self._parse(file, self.file):
            self._has_read = True
            if self._is_whole:
                tree = traces_as_gaps(tree)
            elif tree.positions and not keep_crossing:
                tree, raised = continuous(tree)
                self._raised += raised
            yield line, tree

    def _parse(self, file: Source, name: str) -> Found:
        """Choose a reader for the file, from its first line that is not a comment."""
        if suffix_of(file) == ".xml" and self._encoding == "utf-8":  # XML declares its encoding
            return parse_xml(read_blocks(file), name, self._on_error, self._keep_details)
        rest, peeked, start = read_lines(file, self._encoding), list[tuple[int, str]](), ""
        for number, line in rest:
            start = line.lstrip()
            if _SINICA.match(start):
                raise InputError.at(name, number, "the Sinica Treebank's format is not read", line)
            if peeked or start.startswith("<") or not is_comment(start):
                peeked.append((number, line))
            if start.startswith(negra.STARTS):
                return negra.parse_export(
                    chain([(number, line)], rest), name, self._on_error, self._keep_details
                )
            if (start and not is_comment(start)) or len(peeked) > _MAX_LINES_OF_MARKUP:
                break
        lines: Lines = chain(dropwhile(lambda pair: not pair[1].strip(), peeked), rest)
        if not start.startswith("(") and "".join(x for _, x in peeked).lstrip().startswith("<"):
            return parse_xml(lines, name, self._on_error, self._keep_details)
        if is_frame(start):
            return parse_frames(lines, name, self._on_error)
        if start.startswith("{"):
            return parse_json(lines, name, self._on_error, partial(setattr, self, "file"))
        if start.startswith("fstructure("):
            from treebanks.lfg.xle import parse_xle

            return parse_xle(lines, name, self._on_error)
        first, lines = _first_tree(lines)
        if looks_annotated(first):
            return parse_annotated(lines, name, self._on_error)
        return self._bracketed(lines, name, is_historical=suffix_of(file) == ".psd")

    def _bracketed(self, lines: Lines, name: str, is_historical: bool) -> Found:
        conventions = Conventions(is_historical, self._note)
        if self._skip_bad:
            found = parse_leniently(lines, name, self._on_error, self._note)
        else:
            found = parse_brackets(lines, name, note=self._note)
        for line, written in found:
            try:
                tree = conventions.applied(written)
            except InputError as error:  # never skipped: the file's other trees would be misread
                raise InputError.at(name, line, str(error)) from None
            if tree is not None:
                yield line, tree

    def _note(self, change: str) -> None:
        self._notes[change] += 1

    def _on_error(self, error: InputError) -> None:
        if not self._skip_bad:
            raise error
        self._skipped, self._first_error = self._skipped + 1, self._first_error or str(error)
        if self._skipped <= _MAX_SKIPS_NAMED:
            _warn(f"skipping {str(error).splitlines()[0]}")

    def finish(self) -> None:
        if self._skipped and not self._has_read:
            raise InputError(f"no tree could be read. The first fault is in {self._first_error}")
        for note, trees in self._notes.items():
            _warn(f"in {counted(trees, 'tree')}, {note}")
        if self._raised:
            _warn(
                f"made {counted(self._raised, 'tree')} with crossing branches continuous. "
                "In train, convert and eval, --discontinuous keeps them"
            )
        if self._skipped:
            _warn(f"skipped {counted(self._skipped, 'broken tree')}")


def _first_tree(lines: Lines) -> tuple[str, Lines]:
    """The text of the first tree that is no failed parse, and all the lines again."""
    taken, own, depth, rest = [], [], 0, iter(lines)
    for number, line in rest:
        taken.append((number, line))
        if not (is_failed_parse(line) or is_comment(line.lstrip())):
            own.append(line)
            depth += line.count("(") - line.count(")")
            if (depth <= 0 and line.strip()) or len(own) > _MAX_LINES_OF_MARKUP:
                break
    return "".join(own), chain(taken, rest)


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def read_located(
    *sources: Source,
    encoding: str = "utf-8",
    clean: bool = True,
    keep_functions: bool = False,
    skip_bad: bool = False,
    discontinuous: bool = False,
    keep_crossing: bool = False,
    keep_details: bool = False,
) -> Iterator[Located]:
    """Read trees as `read_flat` does, each with its file and line.

    With `keep_crossing`, a tree whose branches cross keeps them, and has positions. With
    `keep_details`, lemmas, morphology and secondary edges are read. `discontinuous` does both, and
    also makes gaps of traces.
    """
    reader = _Reader(encoding, skip_bad, discontinuous, keep_details)
    for file in chain.from_iterable(map(files_in, sources)):
        name = name_of(file)
        for line, tree in reader.trees(file, keep_crossing):
            tree = clean_flat(tree, keep_functions) if clean else tree
            yield Located(tree, place_of(name, line), reader.file)
    reader.finish()


def read_flat(*sources: Source, **reading: Unpack[Reading]) -> Iterator[FlatTree]:
    """Read trees as `read` does, but as FlatTrees, which are faster to train on and to score.

    Args:
        *sources: Files or folders, in any of the supported formats, or "-" for standard input.
            Files may be gzipped. Each file's format is recognised from its contents.
        **reading: `encoding` is "utf-8" by default. `clean=False` keeps empty elements, indices
            and function tags. `keep_functions=True` keeps only the function tags.
            `skip_bad=True` skips broken trees with a warning. `discontinuous=True` keeps crossing
            branches, lemmas, morphology and secondary edges, and turns traces into gaps.

    Returns:
        An iterator over the trees, which reads the files as it goes.

    Examples:
        >>> import treebanks
        >>> next(read_flat(treebanks.fetch("sample"))).labels[0]
        'ROOT'
    """
    return (found.tree for found in read_located(*sources, **reading))


def read(*sources: Source, **reading: Unpack[Reading]) -> Iterator["nltk.Tree"]:
    """Read the trees of a treebank.

    By default, empty elements, indices and function tags are removed. Trees with crossing branches
    are made continuous, and a warning counts them.

    Args:
        *sources: Files or folders, in any of the supported formats, or "-" for standard input.
            Files may be gzipped. Each file's format is recognised from its contents.
        **reading: `encoding` is "utf-8" by default. `clean=False` keeps empty elements, indices
            and function tags. `keep_functions=True` keeps only the function tags.
            `skip_bad=True` skips broken trees with a warning. `discontinuous=True` keeps crossing
            branches, lemmas, morphology and secondary edges, and turns traces into gaps.

    Returns:
        An iterator over nltk.Trees, which reads the files as it goes.

    Raises:
        InputError: On reaching a broken tree. The message gives the file and the line.

    Examples:
        >>> import treebanks
        >>> next(read(treebanks.fetch("sample"))).label()
        'ROOT'
    """
    return (tree.to_nltk() for tree in read_flat(*sources, **reading))


def sample() -> list["nltk.Tree"]:
    """The bundled treebank of air-travel requests, for trying things out.

    The trees are model-written and model-labelled, so they are no basis for claims about accuracy.

    Returns:
        A new list of nltk.Trees.

    Examples:
        >>> len(sample())
        360
    """
    return list(read(SAMPLE))
