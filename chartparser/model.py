"""The one parser: from tokens through a forest and a decoder to a tree.

As it stands it parses with a PCFG. Another front end gives it another Scorer.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

import cython_ext as kernels
from chartparser.arrays import Ints, Reals
from chartparser.constraints import constrained_forest, constraints_of
from chartparser.decoders import Decoding, Scorer, bracket_parse
from chartparser.lexicon.plain import Lexicon, Lookup, PlainLexicon
from chartparser.lexicon.spelling import Spelling
from chartparser.lexicon.tagger import Tagger
from chartparser.pruning import Pruner
from chartparser.records import MAX_PRUNING, MAX_WORDS, Decoder, Options, Parse, UsedFragment
from chartparser.symbols import SymbolTable
from cython_ext import Forest, Grammar, RuleScores, Scores
from treebanks import InputError
from treebanks.tokens import check_token, normalise
from treebanks.tree import NO_PARSE, AnyTree, FlatTree, TreeBuilder, flatten

if TYPE_CHECKING:
    from treebanks.text import Tokeniser

_WORD = re.compile(r" ([^ ()]+)(?=[ )]|$)")  # in a fragment's brackets
NO_TAG = "X"  # in a fallback tree, for a word that the lexicon cannot tag
TIGHTENED = "pruning was tightened"
_TIGHTER = 10
MAX_WORK_FOR_EXACT_SUM = 2.5e10  # about half a second: 120 words with CRAFT's 14,000 rules
COARSE_ONLY = "the annotated grammar has no parse, so this is the coarse grammar's"

Found = TypeVar("Found")


class Model:
    """A grammar that can parse. Immutable, so threads can share it."""

    default_decoder: Decoder = "viterbi"
    scorer = Scorer()
    tagger: Tagger | None = None
    has_exact_sums = False  # though it prunes

    def __init__(
        self,
        grammar: Grammar,
        symbols: SymbolTable,
        lexicon: Lexicon,
        pruner: Pruner | None = None,
        wrapper: str | None = None,
        tag_weights: Reals | float = 1.0,
    ) -> None:
        """Fallback trees get `wrapper` as their root, and tags chosen with `tag_weights`."""
        self.grammar, self.symbols, self.lexicon = grammar, symbols, lexicon
        self.pruner, self.wrapper = pruner, wrapper
        self._tag_weights = tag_weights
        self._shown_tags = np.array([normalise((*labels, "")[0]) for labels in symbols.labels])

    def word_counts(self) -> dict[str, float]:
        """How often each word occurs in the training trees; once, for a written grammar."""
        return dict.fromkeys(self.lexicon.vocabulary, 1)

    @cached_property
    def tokeniser(self) -> "Tokeniser":
        from treebanks.text import Tokeniser  # input that comes in tokens need not wait for it

        return Tokeniser(self.word_counts())

    def unpaid_spelling_log_prob(self, token: str) -> float:
        """DOP2 and DOP3 give each unknown word the probability of them all together.

        Where sentences with different words are compared, such a word must pay this as well.
        """
        word = normalise(token)
        if word in self.lexicon.vocabulary or not isinstance(self.lexicon, PlainLexicon):
            return 0.0
        return self._spelling.log_prob(word)

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling.learn(list(self.lexicon.vocabulary))

    def tokenise(self, text: str) -> list[str]:
        """Split one sentence of raw text as the training trees are split."""
        return self.tokeniser.split(text)

    def sentence_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where each sentence of a paragraph starts and ends."""
        return self.tokeniser.sentence_spans(text)

    def parse(
        self,
        sentence: str | Sequence[str],
        tags: Sequence[str | None] | None = None,
        options: Options | None = None,
        **changes: Any,
    ) -> Parse:
        """Parse raw text or a list of tokens, held to `tags` where they are given.

        Keyword arguments are those of Options. A sentence that cannot be parsed gets a flat
        tree, with the status "fallback" and a reason.
        """
        options = options or Options()
        if changes:
            options = replace(options, **changes)
        self.decoder(options)
        if isinstance(sentence, str):
            found = self.tokeniser.locate(sentence)
            parse = self.parse([token for token, _, _ in found], tags, options)
            return replace(parse, offsets=tuple(token[1:] for token in found))
        tokens = tuple(check_token(token, "token") for token in sentence)
        if tags is not None and len(tags) != len(tokens):
            raise InputError(f"there are {len(tokens)} tokens but {len(tags)} tags")
        if not tokens:
            return Parse(tokens, FlatTree(), "empty", "there are no words")
        if len(tokens) > options.max_length:
            reason = f"{len(tokens)} words are over the limit of {options.max_length}"
            return self.fallback(tokens, tags, reason)
        constraints_of(options, len(tokens))
        try:
            parse, remark = self.within_budget(partial(self._parse, tokens, tags), options)
        except kernels.BudgetError as error:
            return self.fallback(tokens, tags, str(error))
        return parse.remarking(remark)

    def within_budget(
        self, search: Callable[[Options], Found], options: Options
    ) -> tuple[Found, str | None]:
        """What is over the budget is pruned harder and tried again, unless it must be exact.

        Returns a remark too, if that happened. Raises BudgetError if it does not help.
        """
        own = options
        while True:
            try:
                found = search(own)
                break
            except kernels.BudgetError as error:
                if self.pruner is None or own.exact or own.pruning * _TIGHTER > MAX_PRUNING:
                    message = f"{error} (the budget is {options.memory_mb} MB)"
                    raise kernels.BudgetError(message) from None
                own = replace(own, pruning=own.pruning * _TIGHTER)
        remark = f"{TIGHTENED} to {own.pruning:g}, to keep within {options.memory_mb} MB"
        return found, None if own is options else remark

    def decoder(self, options: Options) -> Decoder:
        """The decoder that these options give. Raises InputError if they do not fit the model."""
        for label in (options.root, *(own[0] for own in options.brackets if len(own) == 3)):
            if label is not None and label not in self.symbols.known_labels:
                raise InputError(f"the model has no label {label!r}")
        return options.decoder(self.default_decoder, self.scorer.decoders, self.scorer.by_rules)

    def score_tree(self, tree: AnyTree) -> Parse:
        """A given tree with its exact `log_prob`, summed over all its derivations.

        The tree is cleaned as in training, and its wrapper root is made to fit. If the model
        cannot derive it, the status is "fallback".
        """
        flat = self._as_trained(flatten(tree))
        tokens = tuple(flat.words())
        if not tokens:
            return Parse(tokens, flat, "empty", "there are no words")
        if len(tokens) > MAX_WORDS:
            return Parse(tokens, flat, "fallback", f"the limit is {MAX_WORDS} words")
        try:
            log_prob = self._given_log_prob(flat)
        except kernels.BudgetError as error:
            return Parse(tokens, flat, "fallback", str(error))
        if log_prob == -np.inf:
            return Parse(tokens, flat, "fallback", "the model cannot derive this tree", True)
        spelling = self.lexicon.spelling_log_prob([normalise(token) for token in tokens])
        return Parse(tokens, flat, exact=True, log_prob=log_prob + spelling)

    def choose_words(
        self, tokens: tuple[str, ...], spans: Ints, log_weights: Reals, options: Options
    ) -> list[str] | None:
        """The words of the best parse of a lattice, whose arcs come by rising start.

        The decoder is viterbi or sample. Raises BudgetError.
        """
        lookup = self.look_up(tokens, None)._replace(spans=spans, log_weights=log_weights)
        if self.pruner is None or options.exact:
            parse = self._search_exactly(lookup, tokens, options)
        elif (scores := self.pruner.search(lookup, options)).forest.grammar is self.grammar:
            parse = self._rescore(scores, lookup, tokens, options)
        else:
            best = kernels.best_tree(scores.forest)
            return self.pruner.symbols.derived_tree(best[0], tokens).words() if best else None
        return parse.flat.words() if parse else None

    def _as_trained(self, tree: FlatTree) -> FlatTree:
        return tree

    def _given_log_prob(self, tree: FlatTree) -> float:
        raise NotImplementedError

    def _parse(
        self, tokens: tuple[str, ...], tags: Sequence[str | None] | None, options: Options
    ) -> Parse:
        lookup, exact = self.look_up(tokens, tags), options.exact or self.pruner is None
        if not (taggable := lookup.probs.any(axis=1)).all():
            place = int(taggable.argmin())
            reason = f"the word {tokens[place]!r} is unknown"
            if tags and tags[place]:
                reason += f" with the tag {tags[place]!r}"
            return self.fallback(tokens, tags, reason, exact)
        is_boosted = self.tagger and options.tagger and self.decoder(options) == "brackets"
        parse = self._search(
            self._boosted(tokens, lookup) if is_boosted else lookup, tokens, options
        )
        if parse and parse.sentence_log_prob is not None:
            if self._can_sum_exactly(len(tokens), options):
                total = self._exact_sum(lookup, options) if options.sums else None
                parse = replace(parse, sentence_log_prob=total, sum_is_exact=True)
            elif is_boosted:  # a boosted sum is no probability
                total = self._sentence_log_prob(lookup, tokens, options) if options.sums else None
                parse = replace(parse, sentence_log_prob=total)
        if parse is None:
            reason = (
                "the grammar has no parse" + " with the required phrases" * options.is_constrained
            )
            return self.fallback(tokens, tags, reason, exact)
        if parse.log_prob is None and parse.sentence_log_prob is None:
            return parse
        places = np.flatnonzero((lookup.ids < 0) | (lookup.ids >= len(self.lexicon.vocabulary)))
        unknown = [normalise(tokens[place]) for place in places]
        spelling = self.lexicon.spelling_log_prob(unknown)
        if not spelling:
            return parse
        steps = parse.derivation and tuple(map(self._with_spelling, parse.derivation))
        return replace(parse, derivation=steps).with_logs(lambda log_prob: log_prob + spelling)

    def _search(self, lookup: Lookup, tokens: tuple[str, ...], options: Options) -> Parse | None:
        if self.pruner is None or options.exact:
            return self._search_exactly(lookup, tokens, options)
        scores = self.pruner.search(lookup, options)
        if scores.forest.grammar is self.grammar:
            return self._rescore(scores, lookup, tokens, options)
        return self._back_off(self.pruner, scores, tokens, options)

    def _boosted(self, tokens: Sequence[str], lookup: Lookup) -> Lookup:
        words = [normalise(token) for token in tokens]
        return self.tagger.boosted(words, lookup) if self.tagger else lookup

    def _can_sum_exactly(self, length: int, options: Options) -> bool:
        """Whether a pruned PCFG can afford an inside pass without pruning."""
        is_pruned_pcfg = self.has_exact_sums and not options.exact and not options.is_constrained
        return is_pruned_pcfg and length <= self.longest_within(MAX_WORK_FOR_EXACT_SUM)

    def longest_within(self, work: float) -> int:
        """The most words for which rules × words³, the cost of an inside pass, is within this."""
        return int((work / self.grammar.rule_count) ** (1 / 3))

    def _exact_sum(self, lookup: Lookup, options: Options) -> float | None:
        with suppress(kernels.BudgetError):  # the tree stands without it
            return kernels.sentence_log_prob(self.grammar, lookup.words(), options.budget)
        return None

    def _sentence_log_prob(
        self, lookup: Lookup, tokens: tuple[str, ...], options: Options
    ) -> float | None:
        with suppress(kernels.BudgetError):  # the tree stands without it
            parse = self._search(lookup, tokens, replace(options, posteriors=False))
            return parse.sentence_log_prob if parse else None
        return None

    def _with_spelling(self, step: UsedFragment) -> UsedFragment:
        words = [normalise(word) for word in _WORD.findall(step.fragment)]
        return step._replace(log_prob=step.log_prob + self.lexicon.spelling_log_prob(words))

    def look_up(self, tokens: Sequence[str], tags: Sequence[str | None] | None) -> Lookup:
        lookup = self.lexicon.look_up([normalise(token) for token in tokens])
        if tags is not None:
            # A word that a rule spells out has no tag to disagree with.
            shown = self._shown_tags[: lookup.probs.shape[1]]
            spelled_out = (shown == "") & (self.pruner is None)
            for row, tag in zip(lookup.probs, tags, strict=True):
                if tag is not None:
                    row *= (shown == normalise(check_token(tag, "tag"))) | spelled_out
        return lookup

    def _rescore(
        self, scores: RuleScores, lookup: Lookup, tokens: tuple[str, ...], options: Options
    ) -> Parse | None:
        """Go on from the PCFG's scores for the pruned forest."""
        return self._decode(
            self.scorer.narrow(scores, options.pruning), tokens, options, exact=False
        )

    def _search_exactly(
        self, lookup: Lookup, tokens: tuple[str, ...], options: Options
    ) -> Parse | None:
        """A PCFG's best tree and brackets need only the dense chart, not the whole forest."""
        given, decoder = (self.grammar, lookup.words(), options.budget), self.decoder(options)
        if (
            not self.scorer.by_rules
            or decoder == "sample"
            or options.k_best
            or options.is_constrained
        ):
            forest = constrained_forest(self.grammar, self.symbols, lookup.words(), options)
            return self._decode(forest, tokens, options, exact=True)
        if decoder == "viterbi":
            forest = kernels.viterbi_forest(*given)
            parse = self._decode(
                forest, tokens, replace(options, sums=False, posteriors=False), exact=True
            )
            if parse and options.posteriors:
                brackets = self.symbols.brackets(kernels.span_posteriors(*given), parse.flat)
                parse = replace(parse, brackets=brackets)
            if parse and options.sums:
                return replace(parse, sentence_log_prob=kernels.sentence_log_prob(*given))
            return parse
        if not (spans := kernels.span_posteriors(*given)):
            return None
        parse = bracket_parse(self.symbols, spans, tokens, options)
        return replace(parse, exact=True, sentence_log_prob=spans.log_prob)

    def _decode(
        self, source: Forest | Scores, tokens: tuple[str, ...], options: Options, exact: bool
    ) -> Parse | None:
        refinement = self.pruner.refinement if self.pruner else None
        decoding = Decoding(source, tokens, options, exact, self.scorer, self.symbols, refinement)
        return decoding.run(self.decoder(options))

    def _back_off(
        self, pruner: Pruner, scores: RuleScores, tokens: tuple[str, ...], options: Options
    ) -> Parse | None:
        if not scores:
            return None
        parse = bracket_parse(pruner.symbols, scores.span_posteriors(), tokens, options)
        return replace(parse, reason=COARSE_ONLY)

    def fallback(
        self,
        tokens: tuple[str, ...],
        tags: Sequence[str | None] | None,
        reason: str,
        exact: bool = False,
    ) -> Parse:
        out = TreeBuilder()
        node = out.chain(filter(None, (self.wrapper, NO_PARSE)), -1)
        guesses = {token: self._likeliest_tag(token) for token in set(tokens)}
        for token, tag in zip(tokens, tags or [None] * len(tokens), strict=True):
            out.word(token, out.node(tag or guesses[token], node))
        return Parse(tokens, out.tree(), "fallback", reason, exact)

    def _likeliest_tag(self, token: str) -> str:
        joint = self.look_up([token], None).probs[0] * self._tag_weights
        labels = self.symbols.labels[joint.argmax()] if joint.any() else ()
        return labels[0] if labels else NO_TAG
