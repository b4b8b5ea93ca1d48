"""A grammar written in NLTK's text format, as a model. Its search is always exact."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

import cython_ext as kernels
from chartparser.arrays import Ints, Reals
from chartparser.constraints import constrained_forest
from chartparser.lexicon.plain import Lookup, PlainLexicon
from chartparser.model import Model
from chartparser.records import Options, Parse
from chartparser.symbols import SymbolTable
from cython_ext import Forest, Grammar, InputLattice
from pcfg.text.normal_form import KernelRule, NormalForm
from pcfg.text.reading import read_rules
from pcfg.text.writing import Child, TextRule, TextRules, rule_lines
from treebanks import InputError
from treebanks.errors import counted
from treebanks.files import Source, name_of, read_lines, replacing
from treebanks.tokens import normalise
from treebanks.tree import WRAPPERS, FlatTree

if TYPE_CHECKING:
    import nltk


class TextGrammar(Model):
    """Without weights it has no probabilities, and counts each sentence's parses instead."""

    def __init__(self, written: TextRules) -> None:
        form = NormalForm(written)
        self.weighted, self._rules = written.weighted, form.rules
        self.written, self.rule_probs = written, form.written_probs
        self._by_start = {written.start: self}
        names, leaves = list(form.symbols), np.array(list(form.leaves))
        omitted = {number: rule.omitted for number, rule in enumerate(form.rules) if rule.omitted}
        empty_children = {symbol: empty.best_children for symbol, empty in form.empties.items()}
        # A tree shows the best of its empty subtrees, so only those may win votes for it.
        shown = [rule._replace(prob=rule.best_prob) for rule in form.rules]
        self._as_shown = _kernel_grammar(form, shown) if shown != form.rules else None
        super().__init__(
            _kernel_grammar(form, form.rules),
            SymbolTable(names, omitted, empty_children, WRAPPERS & {written.start}),
            PlainLexicon(
                list(form.words), form.tag_count, leaves, np.array([*form.leaves.values()])
            ),
        )

    @classmethod
    def read(cls, source: Source, encoding: str = "utf-8") -> "TextGrammar":
        return cls(read_rules(read_lines(source, encoding), name_of(source)))

    @classmethod
    def from_string(cls, text: str) -> "TextGrammar":
        """
        >>> grammar = TextGrammar.from_string("X -> X X | 'la'")
        >>> grammar.parse(["la"] * 4).parse_count
        5
        """
        return cls(read_rules(enumerate(text.split("\n"), start=1), "the grammar"))

    @classmethod
    def from_nltk(cls, grammar: "nltk.CFG") -> "TextGrammar":
        """From an nltk.PCFG or nltk.CFG."""
        rules = [
            TextRule(
                str(rule.lhs()),
                tuple(
                    Child(normalise(x), True) if isinstance(x, str) else Child(str(x), False)
                    for x in rule.rhs()
                ),
                rule.prob() if hasattr(rule, "prob") else None,
                0,
            )
            for rule in grammar.productions()
        ]
        return cls(TextRules(str(grammar.start()), rules, "the grammar"))

    def __reduce__(self) -> tuple[type, tuple[TextRules]]:
        return TextGrammar, (self.written,)

    def __repr__(self) -> str:
        return f"<text grammar of {counted(len(self.rule_probs), 'rule')}>"

    def __str__(self) -> str:
        return "\n".join(rule_lines(self.written))

    def save(self, path: Source) -> None:
        """Write it in NLTK's text format, in UTF-8."""
        with replacing(path) as file:
            file.write(f"{self}\n".encode())

    def _parse(
        self, tokens: tuple[str, ...], tags: Sequence[str | None] | None, options: Options
    ) -> Parse:
        if options.root:  # any symbol can start a derivation
            if options.root not in self._by_start:
                self._by_start[options.root] = TextGrammar(
                    self.written._replace(start=options.root)
                )
            return self._by_start[options.root]._parse(tokens, tags, replace(options, root=None))
        if self.weighted:
            return super()._parse(tokens, tags, options)
        parse = super()._parse(tokens, tags, replace(options, sums=False, posteriors=False))
        parse = parse.with_logs(lambda _: None)
        if not options.sums:
            return parse
        words = InputLattice(self.look_up(tokens, tags).probs)
        forest = constrained_forest(self.grammar, self.symbols, words, options)
        return replace(parse, parse_count=self._count_parses(forest))

    def _search_exactly(
        self, lookup: Lookup, tokens: tuple[str, ...], options: Options
    ) -> Parse | None:
        if self._as_shown is None or self.decoder(options) != "sample":
            return super()._search_exactly(lookup, tokens, options)
        words = lookup.words()
        forest = constrained_forest(self._as_shown, self.symbols, words, options)
        parse = self._decode(forest, tokens, options, exact=True)
        total = kernels.RuleScores(
            constrained_forest(self.grammar, self.symbols, words, options)
        ).log_prob
        return parse and replace(parse, sentence_log_prob=total)

    def choose_words(
        self, tokens: tuple[str, ...], spans: Ints, log_weights: Reals, options: Options
    ) -> list[str] | None:
        """Without weights, the grammar only says which paths may win."""
        if self.weighted:
            return super().choose_words(tokens, spans, log_weights, options)
        words = InputLattice(
            self.look_up(tokens, None).probs > 0, spans=spans, log_weights=log_weights
        )
        best = kernels.best_tree(kernels.viterbi_forest(self._indifferent, words, options.budget))
        return self.symbols.derived_tree(best[0], tokens).words() if best else None

    @cached_property
    def _indifferent(self) -> Grammar:
        form = NormalForm(self.written)
        return _kernel_grammar(form, [rule._replace(best_prob=1) for rule in form.rules])

    def _given_log_prob(self, tree: FlatTree) -> float:
        if not self.weighted:
            raise InputError("a grammar without weights gives a tree no probability")
        below: list[list[Child]] = [[] for _ in tree.labels]
        leaves = set(tree.leaves)
        for node, label in list(enumerate(tree.labels))[1:]:
            is_word = node in leaves
            below[tree.parents[node]].append(Child(normalise(label) if is_word else label, is_word))
        probs = [
            self.rule_probs.get((label, tuple(below[node])), 0)
            for node, label in enumerate(tree.labels)
            if node not in leaves
        ]
        derivable = all(probs) and tree.labels[0] == self.written.start
        return math.fsum(map(math.log, probs)) if derivable else -math.inf

    def _count_parses(self, forest: Forest) -> int | Literal["infinite"]:
        """The inside recurrence in Python's integers. Every item of the forest is in a parse."""
        items, edges = forest.item_table, forest.edge_table
        counts = np.ones(len(items) + 1, object)  # the last stands for a child of −1
        for item in reversed(range(len(items))):
            rules, left, right = edges[items[item, 3] : items[item, 4]].T
            products = counts[left] * counts[right]
            for edge in np.flatnonzero((left >= 0) & (right < 0)):
                parses = self._rules[rules[edge]].parses
                if parses is None or left[edge] <= item:
                    return "infinite"
                products[edge] *= parses
            counts[item] = products.sum()
        return int(counts[forest.root]) if forest else 0


def _kernel_grammar(form: NormalForm, rules: list[KernelRule]) -> Grammar:
    probs, best_probs = [rule.prob for rule in rules], [rule.best_prob for rule in rules]
    try:
        return Grammar(len(form.symbols), form.root, [r[:3] for r in rules], probs, best_probs)
    except kernels.EndlessCycleError as error:
        raise form.endless_cycle(error.symbol) from None
    except kernels.BudgetError as error:
        raise InputError(f"{form.source}: {error}") from None
