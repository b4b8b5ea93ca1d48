"""What dopkit parse makes of one sentence, and its count of what happened."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

from chartparser import Model, Options, Parse
from chartparser.lattices.parsing import PRUNED, UNAIDED
from chartparser.parser import COARSE_ONLY, TIGHTENED
from dopkit.cli.shared import note
from dopkit.lattices import Lattice, LatticeParser
from treebanks.drawing.pictures import Picture, Style
from treebanks.errors import counted, source_at
from treebanks.formats.annotated import to_annotated
from treebanks.formats.sentences import Sentence
from treebanks.formats.writing import Format, text_of
from treebanks.transforms.heads import HeadRules
from treebanks.tree import FlatTree

Form = Literal["brackets", "json", "heads", "conllu", "discbracket", "export", Style]
ONE_TREE: tuple[Format, ...] = "heads", "conllu", "discbracket", "export"  # and nothing beside it
LINE_FORMS = "brackets", "json", *ONE_TREE  # the others are pictures
Item = Sentence | Lattice | FlatTree  # a tree is one whose probability is wanted

_MAX_FALLBACKS_NAMED = 10
_REMARKS = {
    COARSE_ONLY: "by the coarse grammar alone",
    TIGHTENED: "pruned harder to save memory",
    PRUNED: "from a pruned lattice",
    UNAIDED: "in the recogniser's own words; dopkit tune finds a weight for the grammar",
    "ungrammatical": "ungrammatical",
    "Discard dropped": "with a feature discarded",
}


class Record(NamedTuple):
    status: str
    reason: str | None
    line: bytes
    pictures: list[Picture]
    checksum: int  # of the item
    name: str  # a lattice's
    tokens: tuple[str, ...]
    source: str  # the input file


def checksum(item: Item) -> int:
    return zlib.crc32(ascii(item[:3]).encode())


def chained(total: int, own: int) -> int:
    return zlib.crc32(own.to_bytes(4), total)


@dataclass(frozen=True)
class Recorder:
    """All that a worker needs."""

    model: Model
    options: Options
    form: Form
    lattices: LatticeParser | None = None
    head_rules: HeadRules | None = None
    names_files: bool = False  # whether JSON or CoNLL-U says which file its sentence is from

    def __call__(self, batch: list[tuple[int, Item]]) -> list[Record]:
        """The items come with their numbers, in a row, and are all of one kind."""
        items = [item for _, item in batch]
        if sentences := [item for item in items if isinstance(item, Sentence)]:
            parses = self.model.parse_batch(sentences, self.options, first=batch[0][0])
        else:
            parses = [self._parse(*numbered) for numbered in batch]
        return [*map(self._record, batch, parses)]

    def _parse(self, number: int, item: Item) -> Parse:
        if isinstance(item, Lattice):
            assert self.lattices
            return self.lattices.parse(item, number)
        return self.model.score_tree(item)

    def _record(self, numbered: tuple[int, Item], parse: Parse) -> Record:
        (number, item), line, pictures = numbered, "", []
        if self.form == "json":
            file = {"file": item.file} if self.names_files and isinstance(item, Sentence) else {}
            line = json.dumps(parse.record() | file, ensure_ascii=False)
        elif self.form == "brackets":
            line = "\t".join(_columns(parse, isinstance(item, FlatTree)))
        elif self.form in ONE_TREE:
            line = self._tree_lines(parse.flat, item, number + 1)
        else:
            pictures = parse.pictures()
        own = checksum(item), item.name if isinstance(item, Lattice) else ""
        text = line if self.form in ONE_TREE else f"{line}\n"
        return Record(
            parse.status, parse.reason, text.encode(), pictures, *own, parse.tokens, source_of(item)
        )

    def _tree_lines(self, tree: FlatTree, item: Item, number_in_run: int) -> str:
        sentence = item if isinstance(item, Sentence) else Sentence("")
        number = sentence.number or number_in_run
        lines = text_of(tree, number, cast(Format, self.form), self.head_rules)
        if lines and self.form == "conllu" and self.names_files and sentence.file:
            return f"# file = {' '.join(sentence.file.splitlines())}\n{lines}"
        return lines


def source_of(item: Item) -> str:
    """The input file. A sentence from a JSON record has that record's file as its `file`."""
    return source_at(item.place) if isinstance(item, Sentence) else ""


def _columns(parse: Parse, given: bool) -> list[str]:
    """The tree, then any meaning or f-structure, further trees and fragments.

    A given tree has its log probability instead.
    """
    if given:
        return [str(parse), "" if parse.log_prob is None else str(parse.log_prob)]
    others = [to_annotated(alternative.flat) for alternative in (parse.k_best or ())[1:]]
    whole = [str(own) for own in (parse.meaning, parse.f_structure) if own is not None]
    fragments = [step.fragment for step in parse.derivation or ()]
    return [to_annotated(parse.flat), *whole, *others, *fragments]


def counting(records: Iterable[Record], counts: dict[str, int]) -> Iterator[Record]:
    for record in records:
        reasons = [reason for reason in _REMARKS if reason in (record.reason or "")]
        for key in ("all", record.status, *reasons):
            counts[key] = counts.get(key, 0) + 1
        if record.status == "fallback" and counts["fallback"] <= _MAX_FALLBACKS_NAMED:
            name = record.name or f"sentence {counts['all']}"
            note(f"{name}: fallback, because {record.reason}")
        if record.status == "error":
            note(f"error: {record.reason}")
        yield record


def summary(counts: Mapping[str, int], seconds: float) -> str:
    own = Counter(counts)
    remarks = ", ".join(f"{own[key]:,} {text}" for key, text in _REMARKS.items() if own[key])
    parts = [
        f"{own['ok']:,} parsed" + f" ({remarks})" * bool(remarks),
        counted(own["fallback"], "fallback"),
    ]
    parts += [f"{own['empty']:,} empty"] * bool(own["empty"])
    parts += [f"{own['error']:,} in error"] * bool(own["error"])
    return f"{counted(own['all'], 'sentence')} in {seconds:.1f} s: {', '.join(parts)}."
