"""What dopkit count and dopkit contrast share: the choice of features."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from typer import Option

from dopkit.cli.shared import check_not_models, check_one_pipe, note
from treebanks import InputError
from treebanks.errors import place_of
from treebanks.files import name_of, read_lines
from treebanks.formats.fragments import read_fragment_list
from treebanks.search.counting import FeatureTable, count_fragments, count_patterns
from treebanks.search.program import Pattern
from treebanks.tree import FlatTree

Fragments = Annotated[
    str | None,
    Option(metavar="FILE", help="Fragments, one a line, as dopkit fragments lists them."),
]
Patterns = Annotated[
    str | None, Option(metavar="FILE", help="Patterns, one a line, each as NAME: PATTERN.")
]
OnePattern = Annotated[
    list[str] | None,
    Option("--pattern", metavar="'NAME: PATTERN'", help="One such pattern. It can be repeated."),
]

# A name before a colon has no relation in it, since patterns such as VP <: VB have colons too.
_NAMED = re.compile(r"\s*([^\t:<>$=]+(?=:)|[^\t]+(?=\t)).\s*(\S.*)", re.DOTALL)


def note_absent(tables: Sequence[FeatureTable]) -> None:
    """A feature that occurs nowhere may be mistyped."""
    features = tables[0].features
    totals = zip(features, *(table.counts.sum(axis=0) for table in tables), strict=True)
    if absent := [name for name, *counts in totals if not any(counts)]:
        note(f"note: no tree has {len(absent):,} of the features, such as {absent[0]}")


@dataclass(frozen=True)
class Features:
    """The options, as given."""

    fragments: str | None
    patterns: str | None
    single_patterns: list[str] | None
    clean: bool
    keep_functions: bool
    head_rules: str | None
    encoding: str
    skip_bad: bool

    @property
    def has_patterns(self) -> bool:
        return bool(self.patterns or self.single_patterns)

    def sources(self, treebanks: Sequence[str]) -> list[str]:
        """All the files that are read."""
        if self.fragments and self.has_patterns:
            raise InputError("count either fragments or patterns, not both at once")
        sources = [*treebanks, *filter(None, (self.fragments, self.patterns, self.head_rules))]
        check_one_pipe(*sources)
        check_not_models(*sources)
        return sources

    def counter(self, default: Sequence[FlatTree] = ()) -> Callable[[list[str]], FeatureTable]:
        """`default` has the fragments to count if no features were named."""
        encoding, skip_bad, functions = self.encoding, self.skip_bad, self.keep_functions
        if self.has_patterns:
            count = partial(
                count_patterns, self._patterns(), clean=self.clean, head_rules=self.head_rules
            )
        else:
            own = [*read_fragment_list(self.fragments, encoding)] if self.fragments else default
            count = partial(count_fragments, own)
        return partial(count, keep_functions=functions, encoding=encoding, skip_bad=skip_bad)

    def _patterns(self) -> dict[str, Pattern]:
        lines = read_lines(self.patterns, self.encoding) if self.patterns else ()
        texts = [
            (place_of(name_of(self.patterns or ""), number), line.strip())
            for number, line in lines
            if line.strip() and not line.lstrip().startswith("#")
        ]
        patterns = {}
        for place, text in [*texts, *(("--pattern", x) for x in self.single_patterns or ())]:
            try:
                if not (named := _NAMED.fullmatch(text)):
                    raise InputError("expected a name, a colon and a pattern, as in modal: MD")
                if (name := named[1].strip()) in patterns:
                    raise InputError(f"there is a pattern called {name} already")
                patterns[name] = Pattern(named[2])
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
        if not patterns:
            raise InputError(f"there are no patterns in {name_of(self.patterns or '')}")
        return patterns
