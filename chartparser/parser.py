"""The one parser, made of parts.

    words → lexicon and taggers → pruner → forest → scorers → decoder → tree

Every model parses with this class. A model only chooses the parts.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from chartparser.arrays import Ints, Reals
from chartparser.averaging import ROUNDING, Votes, average, collect_votes
from chartparser.constraints import BRACKET_COST, constraints_of
from chartparser.decoders import Decoding, bracket_parse
from chartparser.lexicon.plain import Lexicon, Lookup
from chartparser.lexicon.tagger import Tagger
from chartparser.options import MAX_PRUNING, Decoder, Options
from chartparser.pruning import Pruner
from chartparser.results import Parse, UsedFragment
from chartparser.scorers import ForestScorer, RuleScorer, SpanScorer, Weighted
from chartparser.search import ExactSearch, PrunedSearch, Search
from chartparser.symbols import SymbolTable
from cython_ext import BudgetError, Grammar, RuleScores, best_tree
from treebanks import InputError
from treebanks.tokens import check_token, normalise
from treebanks.tree import NO_PARSE, FlatTree, TreeBuilder

NO_TAG = "X"  # in a fallback tree, for a word that the lexicon cannot tag
TIGHTENED = "pruning was tightened"
COARSE_ONLY = "the annotated grammar has no parse, so this is the coarse grammar's"
MAX_WORK_FOR_EXACT_SUM = 2.5e10  # about half a second: 120 words with CRAFT's 14,000 rules

_TIGHTER = 10
_WORD_IN_FRAGMENT = re.compile(r" ([^ ()]+)(?=[ )]|$)")

Found = TypeVar("Found")
Tags = Sequence[str | None] | None  # None in place of a tag leaves that word free


def check_tag_count(tokens: Sequence[str], tags: Tags) -> None:
    """Raise InputError if tags are given, but not one for each token."""
    if tags is not None and len(tags) != len(tokens):
        raise InputError(f"there are {len(tokens)} tokens but {len(tags)} tags")


class Request(NamedTuple):
    """One sentence of a batch."""

    tokens: tuple[str, ...]
    tags: Tags
    options: Options


@dataclass(frozen=True, eq=False)
class Parser:
    """A set of parts, which threads can share. `dataclasses.replace` changes some of them.

    Attributes:
        grammar: The PCFG whose rules build the forest.
        symbols: The names of its symbols.
        lexicon: Gives P(word | tag).
        taggers: Each multiplies those by what it makes of the whole sentence. They serve the
            brackets decoder only, since the results are no probabilities.
        pruner: Cuts the forest down before it is scored. Without one, the search is exact.
        scorer: Defines the probabilities of trees and sentences. An ensemble has none.
        voters: If there are any, the brackets decoder averages their posteriors in place of
            taking the scorer's. Their weights sum to 1. Other decoders and an exact search use
            the scorer alone.
        span_voters: Each gets its weight's share of every phrase in that average.
        default_decoder: The one to use if the options name none.
        bracket_cost: The posterior above which a bracket is worth having.
        wrapper: The root label of fallback trees.
        tag_weights: How common each tag is, for the tags of fallback trees.
    """

    grammar: Grammar
    symbols: SymbolTable
    lexicon: Lexicon
    taggers: Sequence[Tagger] = ()
    pruner: Pruner | None = None
    scorer: ForestScorer | None = field(default_factory=RuleScorer)
    voters: Sequence[Weighted[ForestScorer]] = ()
    span_voters: Sequence[Weighted[SpanScorer]] = ()
    default_decoder: Decoder = "viterbi"
    bracket_cost: float = BRACKET_COST
    wrapper: str | None = None
    tag_weights: Reals | float = 1.0

    def __post_init__(self) -> None:
        if not (self.scorer or self.voters):
            raise ValueError("a parser needs a scorer or some voters")
        if self.voters or self.span_voters:
            self._check_voters()

    def _check_voters(self) -> None:
        if self.pruner is None:
            raise ValueError("voters need a pruner; plain models and text grammars have none")
        for name, method in (("voters", "score"), ("span_voters", "span_probs")):
            for voter in getattr(self, name):
                if not (isinstance(voter, Weighted) and hasattr(voter.scorer, method)):
                    raise TypeError(
                        f"{name} takes Weighted(scorer, weight), with `scorer.{method}`"
                    )
                if not voter.weight >= 0:
                    raise ValueError("a voter's weight must be 0 or more")
        if self.voters and abs(sum(weight for _, weight in self.voters) - 1) > ROUNDING:
            raise ValueError("the voters' weights must sum to 1: they replace the model's own vote")
        if sum(weight for _, weight in self.span_voters) > 1:
            raise ValueError("the span voters' weights must sum to at most 1")
        known = self.pruner.symbols.phrases.keys()
        if unknown := {x for voter, _ in self.span_voters for x in voter.labels} - known:
            hint = '; a label is a tuple, such as ("NP",)' * isinstance(min(unknown), str)
            raise ValueError(f"the grammar has no phrase {min(unknown)!r}{hint}")

    @property
    def decoders(self) -> Sequence[Decoder]:
        """Those that its scorer allows."""
        return self.scorer.decoders if self.scorer else ("brackets",)

    def decoder(self, options: Options, default: Decoder | None = None) -> Decoder:
        """The decoder that these options give. Raises InputError if they do not fit the parts."""
        for label in (options.root, *(own[0] for own in options.brackets if len(own) == 3)):
            if label is not None and label not in self.symbols.known_labels:
                raise InputError(f"the model has no label {label!r}")
        if options.exact and not self.scorer:
            raise InputError("an ensemble always prunes; leave out --exact")
        uses_grammar_probs = bool(self.scorer and self.scorer.uses_grammar_probs)
        return options.decoder(default or self.default_decoder, self.decoders, uses_grammar_probs)

    def is_exact(self, options: Options) -> bool:
        """Whether the search prunes nothing."""
        return options.exact or self.pruner is None

    def longest_within(self, work: float) -> int:
        """The most words for which rules × words³, the cost of an inside pass, is within this."""
        return int((work / self.grammar.rule_count) ** (1 / 3))

    def parse_batch(self, requests: Sequence[Request]) -> list[Parse]:
        """A parse for each request. None depends on the others in the batch."""
        parses = [self._without_search(request) for request in requests]
        wanted = [request for request, parse in zip(requests, parses, strict=True) if not parse]
        found = map(self._parse_within_budget, wanted, self.look_up(wanted))
        return [parse or next(found) for parse in parses]

    def look_up(self, requests: Sequence[Request]) -> Iterator[Lookup]:
        """The first stage: each word's tag probabilities, from the lexicon and the taggers."""
        sentences = [[*map(normalise, request.tokens)] for request in requests]
        tag_factors = None
        is_tagged = [x.options.tagger and self.decoder(x.options) == "brackets" for x in requests]
        if self.taggers and any(is_tagged):
            tag_factors = np.prod([tagger.factors(sentences) for tagger in self.taggers], axis=0)
        bounds = pairwise(accumulate(map(len, sentences), initial=0))
        for words, request, tagged, (start, end) in zip(
            sentences, requests, is_tagged, bounds, strict=True
        ):
            lookup = self.word_probs(words, request.tags)
            if tag_factors is not None and tagged:
                lookup = lookup._replace(
                    tag_factors=tag_factors[start:end], bare_tags=self.taggers[0].bare_tags
                )
            yield lookup

    def word_probs(self, words: Sequence[str], tags: Tags = None) -> Lookup:
        """The lexicon's probabilities for normalised words. A given tag rules out the others."""
        lookup = self.lexicon.look_up(words)
        if tags is not None:
            shown = self._tag_labels[: lookup.probs.shape[1]]
            # A word that a rule spells out has no tag to disagree with.
            spelled_out = (shown == "") & (self.pruner is None)
            for row, tag in zip(lookup.probs, tags, strict=True):
                if tag is not None:
                    row *= (shown == normalise(check_token(tag, "tag"))) | spelled_out
        return lookup

    @cached_property
    def _tag_labels(self) -> np.ndarray:
        return np.array([normalise((*labels, "")[0]) for labels in self.symbols.labels])

    def search(self, lookup: Lookup, options: Options) -> Search | RuleScores:
        """The second stage. If only the pruner's coarse grammar has a parse, this is its scores."""
        if self.pruner is None or options.exact:
            if self.pruner and self.scorer and not self.scorer.reads_annotation:
                words = self.pruner.coarse_words(lookup)
                return ExactSearch(self.pruner.grammar, self.pruner.symbols, words, lookup, options)
            return ExactSearch(self.grammar, self.symbols, lookup.words(), lookup, options)
        scores = self.pruner.prune(lookup, options)
        if scores.forest.grammar is not self.grammar:
            return scores
        return PrunedSearch(self.pruner, scores, lookup, options)

    def decode(self, search: Search, tokens: tuple[str, ...]) -> Parse | None:
        """The last stage: the tree that the decoder picks, or None if there is no parse."""
        options, scorer = search.options, self.scorer
        decoder = self.decoder(options)
        if decoder == "brackets" and (votes := self.collect_votes(search, tokens)):
            assert self.pruner
            weights = [weight for _, weight in self.voters] or [1.0]
            if not votes.share_with_a_parse(weights) or (scorer and not search.scores(scorer)):
                return None
            spans = average(votes, self.pruner, weights, [weight for _, weight in self.span_voters])
            parse = bracket_parse(self.pruner.symbols, spans, tokens, options, self.bracket_cost)
            return replace(parse, sentence_log_prob=search.log_prob(scorer) if scorer else None)
        assert scorer
        symbols, refinement = self.symbols, self.pruner.refinement if self.pruner else None
        if self.pruner and not scorer.reads_annotation:
            symbols, refinement = self.pruner.symbols, None
        return Decoding(search, scorer, tokens, symbols, refinement, self.bracket_cost).run(decoder)

    def collect_votes(self, search: Search | RuleScores, tokens: Sequence[str]) -> Votes | None:
        """What each voter says. None if there are no voters, or nothing pruned to vote on."""
        if not (
            (self.voters or self.span_voters) and self.pruner and isinstance(search, PrunedSearch)
        ):
            return None
        voters = [voter for voter, _ in self.voters] or [*filter(None, [self.scorer])]
        span_voters = [voter for voter, _ in self.span_voters]
        return collect_votes(search, self.pruner, tokens, voters, span_voters)

    def choose_words(
        self, tokens: tuple[str, ...], spans: Ints, log_weights: Reals, options: Options
    ) -> list[str] | None:
        """The words of the best parse of a lattice, whose arcs come by rising start.

        The decoder is viterbi or sample. Raises BudgetError.
        """
        lookup = self.word_probs([*map(normalise, tokens)])
        search = self.search(lookup._replace(spans=spans, log_weights=log_weights), options)
        if isinstance(search, Search):
            parse = self.decode(search, tokens)
            return parse.flat.words() if parse else None
        best = best_tree(search.forest)
        return self._coarse_symbols.derived_tree(best[0], tokens).words() if best else None

    def within_budget(
        self, search: Callable[[Options], Found], options: Options
    ) -> tuple[Found, str | None]:
        """Run a search. If it passes the memory budget, prune harder and try again.

        Returns:
            What was found, and a remark if the pruning was tightened.

        Raises:
            BudgetError: If that does not help, or the search must be exact.
        """
        own = options
        while True:
            try:
                found = search(own)
                break
            except BudgetError as error:
                if self.is_exact(own) or own.pruning * _TIGHTER > MAX_PRUNING:
                    raise BudgetError(f"{error} (the budget is {options.memory_mb} MB)") from None
                own = replace(own, pruning=own.pruning * _TIGHTER)
        remark = f"{TIGHTENED} to {own.pruning:g}, to keep within {options.memory_mb} MB"
        return found, None if own is options else remark

    def fallback(
        self, tokens: tuple[str, ...], tags: Tags, reason: str, exact: bool = False
    ) -> Parse:
        """A flat tree marked NOPARSE, in which each word has its given or its likeliest tag."""
        out = TreeBuilder()
        node = out.chain(filter(None, (self.wrapper, NO_PARSE)), -1)
        guesses = {token: self._likeliest_tag(token) for token in set(tokens)}
        for token, tag in zip(tokens, tags or [None] * len(tokens), strict=True):
            out.word(token, out.node(tag or guesses[token], node))
        return Parse(tokens, out.tree(), "fallback", reason, exact)

    def _likeliest_tag(self, token: str) -> str:
        joint = self.word_probs([normalise(token)]).probs[0] * self.tag_weights
        labels = self.symbols.labels[joint.argmax()] if joint.any() else ()
        return labels[0] if labels else NO_TAG

    @property
    def _coarse_symbols(self) -> SymbolTable:
        return self.pruner.symbols if self.pruner else self.symbols

    def _without_search(self, request: Request) -> Parse | None:
        """The result for a sentence that is empty or too long. Raises InputError for a bad one."""
        tokens, tags, options = request
        check_tag_count(tokens, tags)
        if not tokens:
            return Parse(tokens, FlatTree(), "empty", "there are no words")
        if len(tokens) > options.max_length:
            reason = f"{len(tokens)} words are over the limit of {options.max_length}"
            return self.fallback(tokens, tags, reason)
        constraints_of(options, len(tokens))
        return None

    def _parse_within_budget(self, request: Request, lookup: Lookup) -> Parse:
        try:
            parse, remark = self.within_budget(
                partial(self._parse, request, lookup), request.options
            )
        except BudgetError as error:
            return self.fallback(request.tokens, request.tags, str(error))
        return parse.remarking(remark)

    def _parse(self, request: Request, lookup: Lookup, options: Options) -> Parse:
        (tokens, tags, _), parse = request, None
        reason = "the grammar has no parse" + " with the required phrases" * options.is_constrained
        if not (has_tags := lookup.probs.any(axis=1)).all():
            place = int(has_tags.argmin())
            reason = f"the word {tokens[place]!r} is unknown"
            reason += f" with the tag {tags[place]!r}" if tags and tags[place] else ""
        elif isinstance(search := self.search(lookup, options), Search):
            parse = self.decode(search, tokens)
        elif search:
            parse = bracket_parse(self._coarse_symbols, search.span_posteriors(), tokens, options)
            parse = replace(parse, reason=COARSE_ONLY)
        if parse is None:
            parse = self.fallback(tokens, tags, reason, self.is_exact(options))
        elif parse.sentence_log_prob is not None:
            parse = self._with_sentence_log_prob(parse, lookup, options)
        parse = self.scorer.amend(parse, lookup, options) if self.scorer else parse
        return self._with_spelling(parse, lookup)

    def _with_sentence_log_prob(self, parse: Parse, lookup: Lookup, options: Options) -> Parse:
        """Sum again where the taggers had a say, and without pruning where a PCFG can afford it."""
        assert self.scorer
        can_be_exact = (
            self.scorer.uses_grammar_probs
            and not (self.is_exact(options) or options.is_constrained)
            and len(parse.tokens) <= self.longest_within(MAX_WORK_FOR_EXACT_SUM)
        )
        if lookup.tag_factors is None and not can_be_exact:
            return parse
        total, options = None, replace(options, exact=True) if can_be_exact else options
        if options.sums:
            with suppress(BudgetError):  # the tree stands without it
                search = self.search(lookup._replace(tag_factors=None, bare_tags=None), options)
                total = search.log_prob(self.scorer) if isinstance(search, Search) else None
        total = None if total == -np.inf else total
        return replace(parse, sentence_log_prob=total, sum_is_exact=options.exact)

    def _with_spelling(self, parse: Parse, lookup: Lookup) -> Parse:
        """The chart scores an unknown word by its class. Its spelling costs all parses alike."""
        if parse.log_prob is None and parse.sentence_log_prob is None:
            return parse
        places = np.flatnonzero((lookup.ids < 0) | (lookup.ids >= len(self.lexicon.vocabulary)))
        if not (cost := self._spelling_log_prob([parse.tokens[place] for place in places])):
            return parse
        steps = parse.derivation and tuple(
            UsedFragment(text, log_prob + self._spelling_log_prob(_WORD_IN_FRAGMENT.findall(text)))
            for text, log_prob in parse.derivation
        )
        return replace(parse, derivation=steps).with_logs(lambda log_prob: log_prob + cost)

    def _spelling_log_prob(self, tokens: Sequence[str]) -> float:
        return self.lexicon.spelling_log_prob([*map(normalise, tokens)])
