# The dense chart: CKY's inside, outside and Viterbi passes (Baker 1979; Lari & Young 1990).
#
#   inside[A, i, j]  = Σ w(A → B C) Σ_k inside[B, i, k] · inside[C, k, j]
#   outside[B, i, k] = Σ w(A → B C) Σ_j outside[A, i, j] · inside[C, k, j], and likewise for C
#
# Unary rules are applied by their closure. Cost: O(n³ · pairs of children + n² · rules).
#
# The chart is stored in rows. One row holds, for example, the scores of NP over all spans of three
# words, in order of their start, and SIMD instructions work along the row. Only rows that hold a
# score take memory; all others point at one shared row of zeros.
#
# Scores are divided by the unigram probability of their words. That keeps them near 1 without any
# scaling in the inner loops. If they still leave the range of a number type, precision.pxi tries a
# wider type.

ctypedef fused score:
    float
    double
    Wide
    Best

cdef size_t EXTRACTION_BYTES = 8  # what extraction may need per cell: a mass and an item number
cdef size_t CACHE_LINE = 64

cdef enum Short:  # which children of a rule are tags, and so cover just one word
    LEFT, RIGHT, BOTH

cdef struct Splits:
    int first  # lengths of the left child, from first to end − 1
    int end


@cython.final
cdef class Chart:
    """The layout of a dense chart: where each row starts in an array of cells of any type."""

    cdef Grammar grammar
    cdef InputLattice words
    cdef size_t budget
    cdef int length
    cdef int used                 # the number of cells that rows have taken so far
    cdef vector[int] rows         # [symbol][span length] its first cell, or 0 if it has no scores
    cdef vector[int] by_length    # the same, as [span length][symbol]
    cdef vector[int] shortest     # [symbol] the shortest and longest span lengths that have a row
    cdef vector[int] longest
    cdef vector[Wide] unigram     # [position] the unigram probability of the words before it
    cdef vector[Wide] max_prob    # [position] the same with each word's likeliest tag
    cdef vector[Pair] pairs       # the grammar's pairs of children, less those with an absent tag
    cdef vector[Pair] long_pairs  # the pairs in which both children can cover several words
    # [Short] the rules of the other pairs, as indices in by_pair
    cdef vector[vector[int]] short_rules
    cdef vector[char] crossed  # [span length][start] whether the span crosses a given bracket
    cdef vector[int] bound     # [symbol] whether brackets constrain it; empty without brackets
    cdef vector[int] barred    # triples (start, end, symbol) that no binary rule may build

    def __cinit__(self, Grammar grammar not None, InputLattice words not None, size_t budget):
        if words.tag_count > grammar.symbol_count:
            raise ValueError("the words have more tags than the grammar has symbols")
        if <size_t>grammar.symbol_count * (words.length + 1) * 3 * sizeof(int) > budget:
            raise BudgetError("the chart is too large")
        self.grammar, self.words, self.budget, self.length = grammar, words, budget, words.length
        self.unigram.resize(self.length + 1)
        self.unigram[0] = Wide(1)
        self.max_prob = self.unigram
        cdef int i, tag
        cdef double prob, most
        cdef Wide by_prior, at_most
        cdef Arc arc
        cdef vector[double] may_occur = vector[double](grammar.symbol_count)
        for i in range(<int>words.arcs.size()):
            arc, prob, most = words.arcs[i], 0, 0
            for tag in range(words.tag_count):
                prob += grammar.prior[tag] * words.prob(i, tag)
                most = max(most, words.prob(i, tag))
                may_occur[tag] += words.prob(i, tag)
            by_prior = Wide(prob) * words.weight(i)
            at_most = Wide(max(most, prob)) * words.weight(i)
            self.unigram[arc.end] = self.unigram[arc.end] + self.unigram[arc.start] * by_prior
            self.max_prob[arc.end] = self.max_prob[arc.end] + self.max_prob[arc.start] * at_most
        self.sort_pairs(may_occur)

    cdef int sort_pairs(self, const vector[double]& as_tags) except -1:
        cdef int* offsets = self.grammar.parent_offsets.data()
        cdef bint short_left, short_right, is_sentence = True
        cdef int r
        cdef Arc arc
        cdef Pair pair
        self.short_rules.resize(3)  # a C array would leak: Cython does not destroy its elements
        for arc in self.words.arcs:
            is_sentence &= arc.end == arc.start + 1
        for pair in self.grammar.pairs:
            short_left = offsets[pair.left] == offsets[pair.left + 1]
            short_right = offsets[pair.right] == offsets[pair.right + 1]
            if short_left and not as_tags[pair.left] or short_right and not as_tags[pair.right]:
                continue
            self.pairs.push_back(pair)
            if not (is_sentence and (short_left or short_right)):
                self.long_pairs.push_back(pair)
                continue
            for r in range(pair.first_rule, pair.end_rule):
                self.short_rules[short_right + (short_left and short_right)].push_back(r)
        return 0

    cdef int bar_items(self, items) except -1:
        cdef int start, end, symbol
        for start, end, symbol in items:
            if not (0 <= start < end <= self.length and 0 <= symbol < self.grammar.symbol_count):
                raise ValueError("a barred item must lie within the chart")
            self.barred.push_back(start)
            self.barred.push_back(end)
            self.barred.push_back(symbol)
        return 0

    cdef int constrain_to(self, brackets, bound) except -1:
        """Forbid the symbols in `bound` to cross these brackets (Pereira & Schabes 1992)."""
        cdef int start, end, first, last, size = self.length + 1
        self.bound = read_indices(bound, 0, 2, "flags of bound symbols")
        if <int>self.bound.size() != self.grammar.symbol_count:
            raise ValueError("every symbol needs one flag")
        self.crossed.resize(size * size)
        for start, end in brackets:
            if not 0 <= start < end < size:
                raise ValueError("a bracket must lie within the words")
            for last in range(start + 1, end):
                for first in range(start):
                    self.crossed[(last - first) * size + first] = True
            for first in range(start + 1, end):
                for last in range(end + 1, size):
                    self.crossed[(last - first) * size + first] = True
        return 0

    cdef inline int* rows_of(self, int symbol) noexcept nogil:
        return &self.rows[<Py_ssize_t>symbol * (self.length + 1)]

    cdef inline int* rows_at(self, int length) noexcept nogil:
        return &self.by_length[<Py_ssize_t>length * self.grammar.symbol_count]

    cdef inline int claim_row(self, int symbol, int length) noexcept nogil:
        cdef int* row = self.rows_of(symbol) + length
        if row[0] == 0:
            row[0] = self.rows_at(length)[symbol] = self.used
            self.used += padded(self.length - length + 1)
            self.shortest[symbol] = min(self.shortest[symbol], length)
            self.longest[symbol] = length
        return row[0]

    cdef inline Splits splits(self, int left, int right, int length) noexcept nogil:
        return Splits(
            max(self.shortest[left], length - self.longest[right]),
            min(self.longest[left], length - self.shortest[right]) + 1,
        )

    cdef inline Wide leaf(self, int i, int tag) noexcept nogil:
        cdef Arc arc = self.words.arcs[i]
        return self.words.score(i, tag) * self.unigram[arc.start] / self.unigram[arc.end]

    cdef inline int root_cell(self) noexcept nogil:
        return self.rows_of(self.grammar.root)[self.length]


cdef int fill_inside(Chart chart, vector[score]& cells, int copies) except -1 nogil:
    """Run the inside pass. `copies` is 2 if the budget must also cover outside scores, else 1."""
    cdef int length, symbols = chart.grammar.symbol_count
    cdef size_t needed
    cdef vector[Lanes[score]] sums = vector[Lanes[score]](symbols + chart.long_pairs.size())
    chart.rows.assign(<size_t>symbols * (chart.length + 1), 0)
    chart.by_length = chart.rows
    chart.shortest.assign(symbols, chart.length + 1)
    chart.longest.assign(symbols, 0)
    chart.used = padded(chart.length) + LANES
    # Reserve room for every row. Memory that is never touched costs nothing.
    needed = <size_t>symbols * (chart.length + 1) * (chart.length // 2 + LANES)
    cells.reserve(min(needed + 4 * LANES + chart.length, chart.budget // sizeof(score)))
    chart.used += (-<size_t>cells.data()) % CACHE_LINE // sizeof(score)  # align rows in the cache
    for length in range(1, chart.length + 1):
        needed = chart.used + symbols * padded(chart.length - length + 1) + LANES
        if needed * (copies * sizeof(score) + EXTRACTION_BYTES) > chart.budget or needed >> 31:
            raise BudgetError("the chart is too large")
        if needed > cells.size():
            cells.resize(needed)
        add_leaves(chart, cells.data(), length)
        join_pairs(chart, cells.data(), length, sums.data())
        clear_ruled_out(chart, cells.data(), length)
        close_inside(chart, cells.data(), length)
    return 0


cdef void add_leaves(Chart chart, score* cells, int length) noexcept nogil:
    cdef int i, tag, cell
    cdef score leaf
    cdef Arc arc
    for i in range(<int>chart.words.arcs.size()):
        arc = chart.words.arcs[i]
        if arc.end - arc.start != length:
            continue
        for tag in range(chart.words.tag_count):
            if chart.words.prob(i, tag) > 0:
                leaf = narrow(cells, chart.leaf(i, tag))
                cell = chart.claim_row(tag, length) + arc.start
                cells[cell] = cells[cell] + leaf


cdef void clear_ruled_out(Chart chart, score* cells, int length) noexcept nogil:
    cdef int i, symbol, start, row
    for i from 0 <= i < <int>chart.barred.size() by 3:
        start, symbol = chart.barred[i], chart.barred[i + 2]
        if chart.barred[i + 1] - start == length:
            cells[chart.rows_of(symbol)[length] + start] = narrow(cells, Wide())
    for symbol in range(<int>chart.bound.size()):
        row = chart.rows_of(symbol)[length] * chart.bound[symbol]
        for start in range(chart.length - length + 1 if row else 0):
            if chart.crossed[length * (chart.length + 1) + start]:
                cells[row + start] = narrow(cells, Wide())


cdef int join_pairs(Chart chart, score* cells, int length, Lanes[score]* sums) except -1 nogil:
    """Apply the binary rules to all spans of one length.

    The sum over split points is computed once for each pair of children, and shared by all rules
    with those children. Most rules have a tag as a child, so they have only one split point. The
    loop over split points is outside the loop over pairs: the other order stalls on branches and
    cache misses.
    """
    cdef int start, i, r, k, symbol, width = chart.length - length + 1
    cdef Rule* rules = chart.grammar.by_pair.data()
    cdef Lanes[score]* totals = sums + chart.grammar.symbol_count  # [live pair]
    cdef Lanes[score] total, in_sentence
    cdef vector[Pair] live
    cdef Splits splits
    cdef Pair pair
    for pair in chart.long_pairs:
        splits = chart.splits(pair.left, pair.right, length)
        if splits.first < splits.end:
            live.push_back(pair)
    for start from 0 <= start < (width if length > 1 else 0) by LANES:
        in_sentence.mask(width - start)
        for i in range(chart.grammar.symbol_count + <int>live.size()):
            sums[i].clear()
        join_short(chart, cells + start, LEFT, 1, length, sums)
        join_short(chart, cells + start, RIGHT, length - 1, length, sums)
        if length == 2:
            join_short(chart, cells + start, BOTH, 1, length, sums)
        for k in range(1, length):
            join_long(chart, cells + start, live, k, length, totals)
        for i in range(<int>live.size()):
            total = totals[i]
            for r in range(live[i].first_rule, live[i].end_rule):
                sums[rules[r].parent] = sums[rules[r].parent] + weighted(total, rules[r].weight)
        for symbol in range(chart.grammar.symbol_count):
            total = sums[symbol] * in_sentence
            if total.any():
                add_to(cells + chart.claim_row(symbol, length) + start, total)
    return 0


cdef inline void join_short(
    Chart chart, score* cells, Short kind, int split, int length, Lanes[score]* sums
) noexcept nogil:
    cdef int r
    cdef int* left = chart.rows_at(split)
    cdef int* right = chart.rows_at(length - split)
    cdef Rule* rules = chart.grammar.by_pair.data()
    cdef Rule* rule
    for r in chart.short_rules[<int>kind]:
        rule = rules + r
        sums[rule.parent] = sums[rule.parent] + weighted(
            load(cells + left[rule.left]) * load(cells + right[rule.right] + split), rule.weight
        )


cdef inline void join_long(
    Chart chart, score* cells, const vector[Pair]& pairs, int split, int length,
    Lanes[score]* totals,
) noexcept nogil:
    cdef int i, count = pairs.size()
    cdef int* left = chart.rows_at(split)
    cdef int* right = chart.rows_at(length - split)
    cdef const Pair* own = pairs.const_data()
    for i in range(count):
        totals[i] = totals[i] + (
            load(cells + left[own[i].left]) * load(cells + right[own[i].right] + split)
        )


cdef void close_inside(Chart chart, score* cells, int length) noexcept nogil:
    cdef int start, source, target
    cdef Rule step
    for step in chart.grammar.closure:
        source = chart.rows_of(step.left)[length]
        if source:
            target = chart.claim_row(step.parent, length)
            for start from 0 <= start < chart.length - length + 1 by LANES:
                add_to(cells + target + start, weighted(load(cells + source + start), step.weight))


cdef int fill_outside(Chart chart, vector[score]& inside, vector[score]& outside) except -1 nogil:
    """Run the outside pass, divided by P(sentence) so that inside · outside is a posterior."""
    cdef int length
    outside.resize(chart.used + LANES)
    outside[chart.root_cell()] = narrow(
        inside.data(), Wide(1) / widen(inside[chart.root_cell()])
    )
    for length in range(chart.length, 0, -1):
        close_outside(chart, outside.data(), length)
        clear_ruled_out(chart, outside.data(), length)
        split_pairs(chart, inside.data(), outside.data(), length)
    return 0


cdef void close_outside(Chart chart, score* cells, int length) noexcept nogil:
    cdef int i, start, source, target
    cdef Rule step
    for i in range(<int>chart.grammar.closure.size() - 1, -1, -1):
        step = chart.grammar.closure[i]
        source, target = chart.rows_of(step.parent)[length], chart.rows_of(step.left)[length]
        if source and target:
            for start from 0 <= start < chart.length - length + 1 by LANES:
                add_to(cells + target + start, weighted(load(cells + source + start), step.weight))


cdef void split_pairs(Chart chart, score* inside, score* outside, int length) noexcept nogil:
    """Sum the parents' outside scores for each pair of children, and pass them to the children."""
    cdef int start, k, r, left, right, width = chart.length - length + 1
    cdef Rule* rules = chart.grammar.by_pair.data()
    cdef Lanes[score] total, in_sentence
    cdef Splits splits
    cdef Pair pair
    for start from 0 <= start < width by LANES:
        in_sentence.mask(width - start)
        for pair in chart.pairs:
            splits = chart.splits(pair.left, pair.right, length)
            if splits.first >= splits.end:
                continue
            total.clear()
            for r in range(pair.first_rule, pair.end_rule):
                total = total + weighted(
                    load(outside + chart.rows_of(rules[r].parent)[length] + start), rules[r].weight
                )
            total = total * in_sentence
            if not total.any():
                continue
            for k in range(splits.first, splits.end):
                left, right = chart.rows_of(pair.left)[k], chart.rows_of(pair.right)[length - k]
                if left and right:
                    add_to(outside + left + start, total * load(inside + right + start + k))
                    add_to(outside + right + start + k, total * load(inside + left + start))
