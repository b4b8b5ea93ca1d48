"""A corpus as a stream of batches of trees, each tree with its file and its number there."""

import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path

from treebanks.errors import InputError, InputWarning, counted, source_at
from treebanks.files import Source, files_in, name_of
from treebanks.formats.reading import Located, Reading, read_located
from treebanks.search.index import Index
from treebanks.transforms.heads import HeadRules
from treebanks.tree import NO_PARSE, AnyTree, FlatTree, check_several, flatten

# Files or folders, trees, or a mixture. A single file needs no list.
Trees = Source | Iterable[Source | AnyTree]

MAX_NODES_IN_BATCH = 400_000


@dataclass(frozen=True)
class Batch:
    index: Index
    files: list[str]  # [tree] "" for one that was given as a tree
    sentences: list[int]  # [tree] its number in that file, from 1


class Corpus:
    """To be read once.

    Attributes:
        sizes: The number of trees so far in each file, even in one that has none.
    """

    def __init__(
        self,
        trees: Trees,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        head_rules: Source | None = None,
    ) -> None:
        self._given = [trees] if isinstance(trees, str | PathLike) else check_several(trees)
        self._encoding, self._skip_bad = encoding, skip_bad
        self._rules = HeadRules.read(head_rules, encoding) if head_rules else None
        self.sizes, self._sources = Counter[str](), dict[str, str]()

    def batches(self, change: Callable[[FlatTree], FlatTree]) -> Iterator[Batch]:
        """Each tree is changed by that function first."""
        trees, files, sentences, size, fallbacks = [], [], [], 0, 0
        for tree, _, file in self._located():
            self.sizes[file] += 1
            trees.append(change(tree))
            files.append(file)
            sentences.append(self.sizes[file])
            fallbacks += tree.is_fallback()
            if (size := size + len(tree.labels) + 1) >= MAX_NODES_IN_BATCH:
                yield Batch(Index(trees, self._rules), files, sentences)
                trees, files, sentences, size = [], [], [], 0
        if trees:
            yield Batch(Index(trees, self._rules), files, sentences)
        if fallbacks:
            message = f"no phrase can be found in {counted(fallbacks, 'tree')} marked {NO_PARSE}"
            warnings.warn(message, InputWarning, stacklevel=2)

    def check_not_empty(self) -> None:
        """For use after the batches are read."""
        if not self.sizes.total():
            raise InputError(f"there are no trees in {', '.join(self.sizes) or 'the input'}")

    def _located(self) -> Iterator[Located]:
        paths: list[Source] = []
        for own in self._given:
            if isinstance(own, str | PathLike):
                paths.append(own)
                continue
            yield from self._read(paths) if paths else ()
            paths = []
            yield Located(flatten(own), "", "")
        yield from self._read(paths)

    def _read(self, paths: list[Source]) -> Iterator[Located]:
        files = [*chain.from_iterable(files_in(path, quietly=True) for path in paths)]
        _check_distinct(files)
        waiting, source = deque(map(name_of, files)), None
        how: Reading = {"encoding": self._encoding, "skip_bad": self._skip_bad, "clean": False}
        for found in read_located(*paths, keep_crossing=True, **how):
            if (own := source_at(found.place)) != source:
                while waiting and (name := waiting.popleft()) != own:
                    self.sizes[name] += 0
                source = own
            # Records in two files may name the same text's file, and mean two texts.
            if self._sources.setdefault(found.file, source) != source:
                found = found._replace(file=f"{found.file} ({source})")
            yield found
        self.sizes.update(dict.fromkeys(waiting, 0))


def _check_distinct(files: list[Source]) -> None:
    paths = Counter(Path(file).resolve() for file in files)
    for path in (path for path, count in paths.items() if count > 1):
        raise InputError(f"{name_of(path)} is among the inputs twice")
    for path in (x for x in paths if x.suffix == ".jsonl" and x.with_suffix(".mrg") in paths):
        message = f"both {name_of(path)} and its .mrg are read, so their trees may count twice"
        warnings.warn(message, InputWarning, stacklevel=2)
        break
