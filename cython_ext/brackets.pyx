"""The best-brackets decoder (after Goodman 1996, "Parsing algorithms and metrics").

It picks the compatible brackets that maximise Σ (posterior − cost). Within a span it picks
from the chains of labels that the parses really contain, so that labels keep their order.

Cost: O(u log u) for u uses, then O(n · candidate spans).
"""

cimport cython
from libc.math cimport INFINITY
from libcpp.algorithm cimport find, sort

from cython_ext.arrays cimport int_table, read_indices, read_reals, real_array
from cython_ext.grammar cimport NONE

cdef double MIN_CHAIN_SHARE = 1e-3  # of the span's likeliest use, for a chain to be tried


cdef struct Candidate:
    int start
    int end
    int first_label  # its labels, outermost first, are chosen[first_label:end_label]
    int end_label
    double gain


cdef class SpanPosteriors:
    """How often each symbol is expected over each span, and what it is made of there."""

    def __cinit__(self, Grammar grammar not None, InputLattice words not None):
        self.grammar, self.words, self.log_prob = grammar, words, -INFINITY

    def __bool__(self):
        return not self.uses.empty()

    def add(self, rows, posteriors):
        """Add uses, in the form that `table` gives."""
        cdef int i, count = self.grammar.symbol_count
        cdef vector[int] starts = read_indices(rows[:, 0], 0, self.words.length, "starts")
        cdef vector[int] ends = read_indices(rows[:, 1], 1, self.words.length + 1, "ends")
        cdef vector[int] symbols = read_indices(rows[:, 2], 0, count, "symbols")
        cdef vector[int] children = read_indices(rows[:, 3], WORD, count, "children")
        cdef vector[double] values = read_reals(posteriors, 0, 1e9, "posteriors")
        if values.size() != starts.size() or (rows[:, 0] >= rows[:, 1]).any():
            raise ValueError("every use needs a posterior, and must end after it starts")
        for i in range(<int>starts.size()):
            self.uses.push_back(Use(starts[i], ends[i], symbols[i], children[i], values[i]))

    def table(self):
        """Rows (start, end, symbol, child), and their posteriors. See Use in brackets.pxd."""
        cdef vector[int] rows
        cdef vector[double] posteriors
        cdef Use use
        for use in self.uses:
            for number in (use.start, use.end, use.symbol, use.child):
                rows.push_back(number)
            posteriors.push_back(use.posterior)
        return int_table(rows.data(), posteriors.size(), 4), real_array(posteriors)


@cython.final
cdef class Labelling:
    """The labels that each symbol shows in a tree, outermost first. Immutable.

    Symbol s shows labels[offsets[s]:offsets[s + 1]]: none if it was made by binarising,
    several if it is a folded unary chain.
    """

    cdef int label_count
    cdef vector[int] offsets
    cdef vector[int] labels

    def __cinit__(self, int label_count, offsets, labels):
        self.label_count = max(label_count, 0)
        self.labels = read_indices(labels, 0, label_count, "labels")
        self.offsets = read_indices(offsets, 0, self.labels.size() + 1, "label offsets")


cdef inline bint comes_first(const Use& a, const Use& b) noexcept nogil:
    """By falling start and rising end, as the search wants them; then likeliest first."""
    if a.start != b.start:
        return a.start > b.start
    if a.end != b.end:
        return a.end < b.end
    if a.posterior != b.posterior:
        return a.posterior > b.posterior
    return a.symbol < b.symbol if a.symbol != b.symbol else a.child < b.child


@cython.final
cdef class Decoder:
    cdef Labelling labelling
    cdef int length, root
    cdef double cost
    cdef vector[Use] uses
    cdef vector[double] posterior      # [label + 1] within the span in hand; 0 is for no label
    cdef vector[int] chain, visited    # the labels and the symbols of the chain in hand
    cdef vector[int] chosen
    cdef vector[Candidate] candidates  # by falling start and rising end
    cdef vector[int] tags              # [word]
    cdef vector[int] brackets          # rows (start, end, label), in preorder

    cdef int take(self, vector[Use]& uses) except -1 nogil:
        """Most spans are too unlikely for a bracket, and need not be sorted."""
        cdef int width, size = self.length + 1
        cdef vector[double] totals = vector[double](size * size)
        cdef Use use
        for use in uses:
            totals[use.start * size + use.end] += use.posterior * self.shows(use)
        for use in uses:
            width = use.end - use.start
            if totals[use.start * size + use.end] > self.cost or width in (1, self.length):
                if self.shows(use):
                    self.uses.push_back(use)
        return 0

    cdef inline bint shows(self, Use use) noexcept nogil:
        """The symbols that binarising adds show nothing."""
        return use.child != BRANCHES or use.symbol == self.root or (
            self.labelling.offsets[use.symbol] < self.labelling.offsets[use.symbol + 1]
        )

    cdef int run(self) except -1 nogil:
        cdef size_t first = 0, end = 0
        sort(self.uses.begin(), self.uses.end(), comes_first)
        self.tags.assign(self.length, NONE)
        while first < self.uses.size():
            while (
                end < self.uses.size()
                and self.uses[end].start == self.uses[first].start
                and self.uses[end].end == self.uses[first].end
            ):
                end += 1
            if self.uses[first].end - self.uses[first].start == 1:
                self.choose_tag(first, end)
            self.choose_chain(first, end)
            first = end
        return self.choose_spans()

    cdef int choose_tag(self, int first, int end) except -1 nogil:
        cdef int i, tag, best = NONE
        cdef int* offsets = self.labelling.offsets.data()
        self.posterior.assign(self.labelling.label_count + 1, 0)
        for i in range(first, end):
            if self.uses[i].child == WORD:
                tag = NONE
                if offsets[self.uses[i].symbol] < offsets[self.uses[i].symbol + 1]:
                    tag = self.labelling.labels[offsets[self.uses[i].symbol]]
                self.posterior[tag + 1] += self.uses[i].posterior
                if self.posterior[tag + 1] > self.posterior[best + 1]:
                    best = tag
        self.tags[self.uses[first].start] = best
        return 0

    cdef int choose_chain(self, int first, int end) except -1 nogil:
        """Make the span a candidate, with the chain that gains the most, if any gains."""
        cdef Use use = self.uses[first]
        cdef bint whole = use.end - use.start == self.length
        cdef int i, label, best = NONE
        cdef double gain, best_gain = -INFINITY if whole else 0
        self.posterior.assign(self.labelling.label_count + 1, 0)
        for i in range(first, end):
            if self.uses[i].child != WORD and self.uses[i].child != self.uses[i].symbol:
                self.chain.clear()
                self.extend_chain(self.uses[i].symbol)
                for label in self.chain:
                    self.posterior[label + 1] += self.uses[i].posterior
        if not whole and self.likeliest() <= self.cost:
            return 0
        for i in range(first, end):
            if (
                self.uses[i].symbol == self.root if whole
                else self.uses[i].posterior > MIN_CHAIN_SHARE * use.posterior
            ):
                gain = self.follow(i, first, end, whole)
                if gain > best_gain:
                    best, best_gain = i, gain
        if best != NONE:
            self.follow(best, first, end, whole)
            i = self.chosen.size()
            self.chosen.insert(self.chosen.end(), self.chain.begin(), self.chain.end())
            self.candidates.push_back(
                Candidate(use.start, use.end, i, self.chosen.size(), best_gain)
            )
        return 0

    cdef double likeliest(self) noexcept nogil:
        cdef double posterior, most = 0
        for posterior in self.posterior:
            most = max(most, posterior)
        return most

    cdef int extend_chain(self, int symbol) except -1 nogil:
        cdef int i
        for i in range(self.labelling.offsets[symbol], self.labelling.offsets[symbol + 1]):
            if find(self.chain.begin(), self.chain.end(), self.labelling.labels[i]) == (
                self.chain.end()
            ):
                self.chain.push_back(self.labelling.labels[i])
        return 0

    cdef double follow(self, int i, int first, int end, bint keep_top) except? -1 nogil:
        """Go down from a use by the likeliest rules. Leave the labels that gain in `chain`."""
        cdef int child, label, count = 0
        cdef double gain = 0
        self.chain.clear()
        self.visited.clear()
        while i < end and self.uses[i].child != WORD:
            self.extend_chain(self.uses[i].symbol)
            self.visited.push_back(self.uses[i].symbol)
            child, i = self.uses[i].child, first
            while i < end and (self.uses[i].symbol != child or self.returns(self.uses[i])):
                i += 1
        for i in range(<int>self.chain.size()):
            label = self.chain[i]
            if self.posterior[label + 1] > self.cost or keep_top and i == 0:
                gain += self.posterior[label + 1] - self.cost
                self.chain[count] = label
                count += 1
        self.chain.resize(count)
        return gain

    cdef bint returns(self, Use use) noexcept nogil:
        return (
            use.child == use.symbol
            or find(self.visited.begin(), self.visited.end(), use.child) != self.visited.end()
        )

    cdef int choose_spans(self) except -1 nogil:
        """best[i][j] = gain(i, j) + max(best[i + 1][j], best[i][k] + best[k][j] for candidates)."""
        cdef int start, end, c, first = 0, after = 0, size = self.length + 1
        cdef vector[double] best = vector[double](size * size)
        cdef vector[int] own = vector[int](size * size, NONE)    # the span's candidate
        cdef vector[int] split = vector[int](size * size, NONE)  # the end of its left part
        cdef double value
        cdef int here
        for start in range(self.length - 1, -1, -1):
            first = after
            for end in range(start + 1, size):
                here = start * size + end
                if end > start + 1:
                    best[here], split[here] = best[here + size], start + 1
                for c in range(first, after):
                    value = (
                        best[start * size + self.candidates[c].end]
                        + best[self.candidates[c].end * size + end]
                    )
                    if value > best[here]:
                        best[here], split[here] = value, self.candidates[c].end
                if (
                    after < <int>self.candidates.size()
                    and self.candidates[after].start == start and self.candidates[after].end == end
                ):
                    best[here] += self.candidates[after].gain
                    own[here] = after
                    after += 1
        return self.read_off(own, split)

    cdef int read_off(self, vector[int]& own, vector[int]& split) except -1 nogil:
        cdef int here, i, size = self.length + 1
        cdef vector[int] pending = vector[int](1, self.length)
        cdef Candidate candidate
        while not pending.empty():
            here = pending.back()
            pending.pop_back()
            if own[here] != NONE:
                candidate = self.candidates[own[here]]
                for i in range(candidate.first_label, candidate.end_label):
                    self.brackets.push_back(candidate.start)
                    self.brackets.push_back(candidate.end)
                    self.brackets.push_back(self.chosen[i])
            if split[here] != NONE:
                pending.push_back(split[here] * size + here % size)
                pending.push_back(here // size * size + split[here])
        return 0


def best_brackets(SpanPosteriors spans not None, Labelling labelling not None, double cost):
    """Rows (start, end, label) in preorder, and each word's tag, or −1 for a word with none."""
    if <int>labelling.offsets.size() != spans.grammar.symbol_count + 1:
        raise ValueError("the labelling belongs to another grammar")
    cdef Decoder decoder = Decoder()
    decoder.labelling, decoder.cost = labelling, cost
    decoder.length, decoder.root = spans.words.length, spans.grammar.root
    with nogil:
        decoder.take(spans.uses)
        decoder.run()
    return int_table(decoder.brackets.data(), decoder.brackets.size() // 3, 3), decoder.tags
