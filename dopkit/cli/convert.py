"""dopkit convert"""

import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated

from typer import Option

from dopkit.cli.contents import TOKENS
from dopkit.cli.outputs import Force, Guard, Output, destination
from dopkit.cli.shared import (
    Encoding,
    HeadRulesFile,
    KeepFunctions,
    SkipBad,
    Speech,
    Treebanks,
    note,
    stream_treebanks,
)
from treebanks import InputError
from treebanks.errors import counted
from treebanks.files import STANDARD_INPUT, suffix_of
from treebanks.formats.annotated import is_annotated
from treebanks.formats.writing import SUFFIXES, WITH_GRAPHS, WITH_HEADS, Format, formatted
from treebanks.lfg.penn import derive_equations
from treebanks.transforms.binary import Markovisation, binarise_flat, unbinarise_flat
from treebanks.transforms.clean import clean_flat, spoken, with_word_functions
from treebanks.transforms.heads import HeadRules
from treebanks.tree import FlatTree

_PARTS = {2: ["train", "test"], 3: ["train", "dev", "test"]}


def convert(
    treebanks: Treebanks,
    form: Annotated[
        Format | None,
        Option("--format", help="By default brackets, or by the output's suffix."),
    ] = None,
    clean: Annotated[
        bool, Option(help="Whether to remove empty elements, indices and function tags.")
    ] = True,
    keep_functions: KeepFunctions = False,
    discontinuous: Annotated[
        bool,
        Option(
            "--discontinuous",
            help="Keep crossing branches and edge labels, and turn traces into gaps. "
            "The formats discbracket and alpino imply it.",
        ),
    ] = False,
    speech: Speech = False,
    equations: Annotated[
        bool, Option("--equations", help="Derive LFG equations from function tags and traces.")
    ] = False,
    binarise: Annotated[bool, Option("--binarise", help="At most two children a node.")] = False,
    horizontal: Annotated[
        int | None, Option(min=0, metavar="N", help="Siblings that an added node remembers.")
    ] = None,
    vertical: Annotated[
        int, Option(min=1, max=100, metavar="N", help="2 adds each parent's label, and so on.")
    ] = 1,
    unbinarise: Annotated[bool, Option("--unbinarise", help="Undo --binarise.")] = False,
    min_length: Annotated[int, Option(min=0, metavar="N", help="Leave out shorter trees.")] = 0,
    max_length: Annotated[
        int | None, Option(min=1, metavar="N", help="Leave out longer trees.")
    ] = None,
    split: Annotated[
        str | None,
        Option(
            metavar="A,B[,C]",
            help="Deal the trees at random, in these shares, into train, [dev] and test files.",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The seed for --split.")] = 0,
    head_rules: HeadRulesFile = None,
    output: Output = None,
    skip_bad: SkipBad = False,
    force: Force = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Clean, binarise, filter, split or reformat trees."""
    how = Markovisation(horizontal, vertical)
    binarise = binarise or how != Markovisation()
    if binarise and unbinarise:
        raise InputError("choose one of --binarise and --unbinarise")
    if speech and not clean:
        raise InputError("--speech cleans the trees, so it does not go with --no-clean")
    form = form or SUFFIXES.get(suffix_of(output or ""), "brackets")
    if head_rules and form not in WITH_HEADS:
        raise InputError("--head-rules goes with --format heads or conllu")
    if binarise and form in WITH_HEADS:
        raise InputError(f"head rules do not know binarised labels, as --format {form} would need")
    discontinuous = discontinuous or form in ("discbracket", "alpino")
    if discontinuous and equations:
        raise InputError("--equations needs the traces, so it does not go with --discontinuous")
    if discontinuous and form == "brackets":
        form = "discbracket"
    keep_functions = keep_functions or (discontinuous and form in WITH_GRAPHS)
    marks_words = discontinuous and (keep_functions or not clean) and form not in WITH_GRAPHS
    has_no_phrases = form in ("tokens", "tagged") and not (binarise or unbinarise or equations)
    reading = {
        "discontinuous": discontinuous,
        "keep_crossing": has_no_phrases,
        "keep_details": form in WITH_GRAPHS,
    }
    rules = HeadRules.read(head_rules, encoding) if head_rules else None
    shares = _shares(split) if split else []
    if shares and str(output or STANDARD_INPUT) == STANDARD_INPUT:
        raise InputError("--split needs a name, such as -o my.mrg for my-train.mrg and my-test.mrg")
    outputs = (
        [_named(output, part) for part in _PARTS[len(shares)]] if output and shares else [output]
    )

    def converted() -> Iterator[FlatTree]:
        left_out = 0
        for tree in stream_treebanks(treebanks, encoding, skip_bad, **reading):
            tree = with_word_functions(tree) if marks_words else tree
            tree = unbinarise_flat(tree) if unbinarise else tree
            tree = derive_equations(tree) if equations else tree
            tree = spoken(tree) if speech else tree
            cleaned = clean_flat(tree, keep_functions)
            if min_length <= len(cleaned.leaves) <= (max_length or len(cleaned.leaves)):
                tree = cleaned if clean else tree
                if binarise and is_annotated(tree):
                    raise InputError(
                        "--binarise would part meanings and equations from their rules"
                    )
                yield binarise_flat(tree, how) if binarise else tree
            else:
                left_out += 1
        if left_out:
            note(f"Left out {counted(left_out, 'tree')} for their length.")

    guard = Guard([*treebanks, head_rules], force)
    holds = {"tokens": TOKENS, "tagged": TOKENS, "conllu": "dependencies"}.get(form, "trees")
    for path in outputs:
        if shares and path:
            guard.check_unnamed(path)
        guard.check(path, holds, form, *SUFFIXES.values())
    with ExitStack() as files:
        sinks = [files.enter_context(destination(path)) for path in outputs]
        parts = _dealt(list(converted()), shares, seed) if shares else [converted()]
        for sink, part in zip(sinks, parts, strict=True):
            sink.writelines(piece.encode() for piece in formatted(part, form, rules))
    for path, part in zip(outputs, parts, strict=True) if shares else ():
        note(f"Wrote {counted(len(list(part)), 'tree')} to {path}.")


def _shares(split: str) -> list[float]:
    try:
        shares = [float(share) for share in split.split(",")]
    except ValueError:
        shares = []
    if len(shares) not in _PARTS or not all(0 < share < 1e12 for share in shares):
        raise InputError(f"--split takes two or three shares, such as 80,10,10, not {split!r}")
    return shares


def _named(output: Path, part: str) -> Path:
    stem, dot, suffixes = output.name.partition(".")
    return output.parent / f"{stem}-{part}{dot}{suffixes}"


def _dealt(trees: list[FlatTree], shares: list[float], seed: int) -> list[Iterable[FlatTree]]:
    """Each part keeps its trees in their order."""
    places = random.Random(str(seed)).sample(range(len(trees)), len(trees))
    ends = [round(len(trees) * total / sum(shares)) for total in accumulate(shares, initial=0.0)]
    if len(set(ends)) < len(ends):
        raise InputError(f"with {counted(len(trees), 'tree')}, a part of this split would be empty")
    return [[trees[place] for place in sorted(places[a:b])] for a, b in pairwise(ends)]
