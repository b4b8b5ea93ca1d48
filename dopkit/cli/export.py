"""dopkit export"""

from dopkit.cli.outputs import Force, Guard, Output
from dopkit.cli.shared import Encoding, ModelName, note
from dopkit.loading import load_any
from ngrams import WordModel, arpa
from pcfg.rules import NEEDS_RULES, context_free
from pcfg.text.writing import rule_lines


def export(
    model: ModelName, output: Output = None, force: Force = False, encoding: Encoding = "utf-8"
) -> None:
    """Write a PCFG in NLTK's text format, or an n-gram model in the ARPA format."""
    grammar = load_any(model, encoding)
    what = ("n-grams", "arpa") if isinstance(grammar, WordModel) else ("a grammar", "a grammar")
    with Guard([model], force).open(output, *what) as sink:
        if isinstance(grammar, WordModel):
            sink.writelines(piece.encode() for piece in arpa.pieces(grammar.backoff_tables()))
        else:
            rules = context_free(grammar, NEEDS_RULES).exported_rules()
            sink.writelines(f"{line}\n".encode() for line in rule_lines(rules))
    if not isinstance(grammar, WordModel) and grammar.parser.pruner:
        note(
            "The unknown-word model and the tagger are left out: each tag has only its training "
            "words, by relative frequency.\nThe symbols are annotated and binarised. dopkit "
            "convert --unbinarise undoes that in parses; train with --plain for the treebank's own."
        )
