"""From files and folders, in any of the formats, to trees."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from treebanks.errors import InputError, InputWarning, counted
from treebanks.files import Source, files_in, name_of, read_byte_lines, read_lines, suffix_of
from treebanks.formats import negra
from treebanks.formats.conventions import Conventions
from treebanks.formats.json_lines import parse_json
from treebanks.formats.penn import Found, Lines, is_comment, parse_brackets
from treebanks.formats.recovery import parse_leniently
from treebanks.formats.xml import parse_xml
from treebanks.transforms.clean import clean_flat
from treebanks.transforms.crossing import continuous
from treebanks.tree import FlatTree

if TYPE_CHECKING:
    import nltk

SAMPLE = Path(__file__).parents[1] / "sample.mrg"
_MAX_SKIPS_NAMED = 10
_MAX_LINES_OF_MARKUP = 200  # before the first bracketed tree; a file with more is XML
_SINICA = re.compile(r"#\d+:\S*\[\d+\] \S+\(\S+:")


class Reading(TypedDict, total=False):
    """How to read. The defaults are those of `read_located`."""

    encoding: str
    clean: bool  # whether to remove empty elements, indices and function tags
    keep_functions: bool  # whether cleaning spares function tags
    skip_bad: bool  # whether to go past broken trees, with a warning


class Located(NamedTuple):
    """A tree, and where it stands: "FILE, line N"."""

    tree: FlatTree
    place: str


class _Reader:
    """Counts what it changes or skips, to say so once at the end."""

    def __init__(self, encoding: str, skip_bad: bool) -> None:
        self._encoding, self._skip_bad = encoding, skip_bad
        self._skipped, self._raised, self._notes = 0, 0, Counter[str]()
        self._has_read, self._first_error = False, ""

    def trees(self, file: Source, keep_crossing: bool) -> Found:
        for line, tree in self._found(file, name_of(file)):
            self._has_read = True
            if tree.positions and not keep_crossing:
                tree, raised = continuous(tree)
                self._raised += raised
            yield line, tree

    def _found(self, file: Source, name: str) -> Found:
        """The first line that is no comment shows the format."""
        if suffix_of(file) == ".xml" and self._encoding == "utf-8":  # then its declaration counts
            return parse_xml(read_byte_lines(file), name, self._on_error)
        rest, held, start = read_lines(file, self._encoding), list[tuple[int, str]](), ""
        for number, line in rest:
            start = line.lstrip()
            if _SINICA.match(start):
                raise InputError.at(name, number, "the Sinica Treebank's format is not read", line)
            held += [(number, line)] * bool(held or start.startswith("<") or not is_comment(start))
            if start.startswith(negra.STARTS):
                return negra.parse_export(chain([(number, line)], rest), name, self._on_error)
            if (start and not is_comment(start)) or len(held) > _MAX_LINES_OF_MARKUP:
                break
        lines = chain(dropwhile(lambda pair: not pair[1].strip(), held), rest)
        if not start.startswith("(") and "".join(x for _, x in held).lstrip().startswith("<"):
            return parse_xml(lines, name, self._on_error)
        if start.startswith("{"):
            return parse_json(lines, name, self._on_error)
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
            except InputError as error:  # going past it would misread the trees around it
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
            _warn(f"made {counted(self._raised, 'tree')} with crossing branches continuous")
        if self._skipped:
            _warn(f"skipped {counted(self._skipped, 'broken tree')}")


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def read_located(
    *sources: Source,
    encoding: str = "utf-8",
    clean: bool = True,
    keep_functions: bool = False,
    skip_bad: bool = False,
    keep_crossing: bool = False,
) -> Iterator[Located]:
    reader = _Reader(encoding, skip_bad)
    for file in chain.from_iterable(map(files_in, sources)):
        name = name_of(file)
        for line, tree in reader.trees(file, keep_crossing):
            yield Located(
                clean_flat(tree, keep_functions) if clean else tree, f"{name}, line {line}"
            )
    reader.finish()


def read_flat(*sources: Source, **reading: Unpack[Reading]) -> Iterator[FlatTree]:
    """As `read`, in the faster form that training and scoring also accept."""
    return (found.tree for found in read_located(*sources, **reading))


def read(*sources: Source, **reading: Unpack[Reading]) -> Iterator["nltk.Tree"]:
    """The trees of some files or folders; "-" is standard input. Each file may have its own format.

    Unless `clean` is false, empty elements and function tags are removed.
    """
    return (tree.to_nltk() for tree in read_flat(*sources, **reading))


def sample() -> list["nltk.Tree"]:
    """The bundled air-travel requests. They are model-written and model-labelled: for trying
    things out, and no basis for any claim about accuracy."""
    return list(read(SAMPLE))
