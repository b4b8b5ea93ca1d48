"""dopkit eval"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from dopkit.cli.outputs import Force, Guard, Output, destination
from dopkit.cli.score_report import Form, lines_of
from dopkit.cli.shared import (
    Encoding,
    HeadRulesFile,
    KeepFunctions,
    Punctuation,
    SkipBad,
    check_not_models,
    check_one_pipe,
    note,
    punctuation_tags,
)
from treebanks import InputError
from treebanks.dependencies import check_fit
from treebanks.evaluation.analysis import Analysis
from treebanks.evaluation.dependencies import score_dependencies
from treebanks.evaluation.evalb import evalb_report
from treebanks.evaluation.evalb_parameters import Parameters
from treebanks.evaluation.meanings import score_meaning, with_equations
from treebanks.evaluation.score import Conventions, aligned
from treebanks.files import name_of, replacing, suffix_of
from treebanks.formats.annotated import is_annotated
from treebanks.formats.reading import read_located
from treebanks.transforms.heads import HeadRules

_SUFFIXES: dict[str, Form] = {".md": "markdown", ".csv": "csv", ".tex": "latex", ".json": "json"}


class Command(TyperCommand):
    """Lets --evalb go without a value, which Typer has no way to declare."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--evalb" in args:
            place = args.index("--evalb")
            bare = [*args[:place], "--evalb=", *args[place + 1 :]]
            given, _, _ = self.make_parser(ctx).parse_args(list(bare))
            others = given.get("others")  # if there is a third file, that one is PRM
            if not (isinstance(others, tuple | list) and others):
                args = bare
        return super().parse_args(ctx, args)


def evaluate(
    gold: Annotated[str, Argument(metavar="GOLD", help="The right trees: a file or folder.")],
    test: Annotated[str, Argument(metavar="TEST", help="Parses of the same sentences, in order.")],
    others: Annotated[
        list[str] | None,
        Argument(metavar="OTHER", help="Other parses, each for a paired test with TEST."),
    ] = None,
    names: Annotated[
        list[str] | None,
        Option("--name", metavar="TEXT", help="A system's name in the table; give one for each."),
    ] = None,
    max_length: Annotated[
        int | None, Option(min=1, metavar="N", help="Score only sentences of up to N words.")
    ] = None,
    punctuation: Punctuation = None,
    evalb: Annotated[
        str | None,
        Option(metavar="[PRM]", help="Print EVALB's report, by Collins's or these parameters."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write TEST's errors as an HTML page.")
    ] = None,
    dependencies: Annotated[
        bool, Option("--dependencies", help="Also score the word that each word depends on.")
    ] = False,
    discontinuous: Annotated[
        bool | None,
        Option(
            "--discontinuous/--continuous",
            help="Score phrases with gaps as disco-dop does, or make all trees continuous. By "
            "default the first, if some parse has crossing branches.",
        ),
    ] = None,
    head_rules: HeadRulesFile = None,
    form: Annotated[
        Form | None,
        Option(
            "--format",
            help="A table of all figures, or JSON; or a row for each system. By default a table, "
            "markdown for more than two systems, or by the output's suffix.",
        ),
    ] = None,
    output: Output = None,
    keep_functions: KeepFunctions = False,
    skip_bad: SkipBad = False,
    force: Force = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Score parses against gold trees, or compare parsers."""
    tests = [test, *(others or ())]
    check_one_pipe(gold, *tests)
    check_not_models(gold, *tests)
    form = form or _SUFFIXES.get(suffix_of(output or ""))
    form = form or ("markdown" if len(tests) > 2 or names else "table")
    if form == "table" and len(tests) > 2:
        raise InputError("--format table is for one or two systems; choose markdown, csv or latex")
    if names and not len(names) == len({*names}) == len(tests):
        raise InputError(f"give each of the {len(tests)} systems a --name of its own, or none")
    if report and others:
        raise InputError("--report is about one file of parses; leave out the other")
    if head_rules and not (report or dependencies):
        raise InputError("--head-rules goes with --report or --dependencies")
    Guard([gold, test, head_rules], force).check(report, "a report", "html")
    guard = Guard([gold, *tests, head_rules, report], force)
    guard.check(output, "a table", form, *_SUFFIXES.values())
    if evalb is not None:
        settings = max_length, punctuation, report, dependencies, keep_functions, skip_bad, output
        if others or discontinuous or any(settings) or form != "table":
            raise InputError("--evalb takes GOLD, TEST and PRM, and no other files or settings")
        parameters = Parameters.read(evalb, encoding) if evalb else Parameters.collins()
        result = evalb_report(gold, test, parameters, encoding)
        for error in result.errors:
            note(error)
        print(result.text, end="")
        return
    read = partial(read_located, encoding=encoding, clean=False, skip_bad=skip_bad)
    parses = [list(read(name, keep_crossing=True)) for name in tests]
    if discontinuous is None:
        discontinuous = any(found.tree.positions for own in parses for found in own)
    has_meanings = any(is_annotated(found.tree) for own in parses for found in own)
    golds = with_equations(
        list(read(gold, keep_crossing=discontinuous)),
        [found.tree for own in parses for found in own],
    )
    tags = punctuation_tags(punctuation, (found.tree for found in golds), discontinuous)
    how = Conventions(tags, max_length, keep_functions, discontinuous)
    pairs = [list(aligned(golds, own, how)) for own in parses]
    systems = [[how.score(*pair[1:]) for pair in own] for own in pairs]
    if not systems[0]:
        limit = f" of up to {max_length} words" if max_length else ""
        raise InputError(f"there are no trees{limit} in {name_of(gold)}")
    if report:
        from treebanks.evaluation.report import html_report

        reported = pairs[0]
        if discontinuous:  # the report is about continuous trees
            reported = [*aligned(golds, parses[0], how._replace(discontinuous=False))]
        analysis = Analysis(reported, how, HeadRules.read(head_rules, encoding))
        page = html_report(analysis, *(Path(name_of(x)).name for x in (gold, test)))
        with replacing(report) as file:
            file.write(page.encode())
    results = {"": systems}
    if discontinuous:
        results["gaps"] = [[how.score(*x[1:], only_gaps=True) for x in own] for own in pairs]
    if has_meanings and any(is_annotated(found.tree) for found in golds):
        is_lfg = any(own.equations for found in golds for own in found.tree.attributes)
        scores = [[score_meaning(*pair[1:]) for pair in own] for own in pairs]
        results["f_structures" if is_lfg else "meanings"] = scores
    if dependencies:
        rules = HeadRules.read(head_rules, encoding)
        check_fit(rules, (pair[1] for pair in pairs[0]), "--dependencies")
        scores = [
            [score_dependencies(*x[1:], rules, how.punctuation) for x in own] for own in pairs
        ]
        results["dependencies"] = scores
    with destination(output) as sink:
        sink.writelines(f"{x}\n".encode() for x in lines_of(results, names or tests, form))
