# What callers ask of the dense chart, and which number type serves each request.
#
# Sums try a fast type first. If the processor reports an overflow, or an underflow that might
# matter, they start again in a wider one; Wide never fails. Maxima are logs, which cannot fail.

cdef int MAX_WORDS_IN_FLOAT = 64  # longer sentences tend to overflow it
cdef double SAFE_FLOAT_ROOT = 1e-18  # for pruning, which can live with a rare mistake
cdef double SAFE_DOUBLE_ROOT = 1e-150
cdef double MIN_POSTERIOR = 1e-12  # smaller ones are lost in the rounding of their sums
cdef double ROUNDING_PER_WORD = 16.0 / 2 ** 24  # eight sums in each of two rival parses


cdef double exact_safe_root(Chart chart) noexcept nogil:
    """The root score above which underflow in double precision cannot have changed a digit.

    A lost term is under 1e-307, and no context in a PCFG scores more than the ceiling. The
    other 57 orders of magnitude cover the number of terms, unary cycles and 16 digits.
    """
    return (Wide(1e-250) * chart.ceiling[chart.length] / chart.unigram[chart.length]).real()


cdef bint dwarfs_what_was_lost(double root, vector[score]& inside) noexcept nogil:
    """Past about 100 words, a treebank grammar's ceiling is too high to tell anything.

    The largest score in the chart then stands in for it, once for each side of a lost term. That
    is an estimate and no proof, and it spares a pass that takes twelve times as long.
    """
    cdef double largest = 1
    cdef size_t cell
    if score is double:
        for cell in range(inside.size()):
            largest = max(largest, inside[cell])
    return sizeof(score) == sizeof(double) and root / largest > 1e-200 * largest


cdef bint fits(
    Chart chart, vector[score]& inside, vector[score]* outside, double safe_root
) except -1 nogil:
    """Fill the chart and tell whether this type's range was enough."""
    cdef FloatWatch watch
    cdef double root
    watch.begin()
    try:
        fill_inside(chart, inside, 1 if outside == NULL else 2)
        if outside != NULL and not is_zero(inside[chart.root_cell()]):
            fill_outside(chart, inside, outside[0])
        if watch.overflowed():
            return False
        if not watch.underflowed():
            return True
        root = widen(inside[chart.root_cell()]).real()
        return root > safe_root or (safe_root < INFINITY and dwarfs_what_was_lost(root, inside))
    finally:
        watch.end()


cdef double root_log_prob(Chart chart, vector[score]& inside) noexcept nogil:
    return (widen(inside[chart.root_cell()]) * chart.unigram[chart.length]).log()


cdef Forest forest_of(Chart chart, vector[score]& inside, double threshold):
    cdef Extraction job = Extraction(chart, threshold)
    if not is_zero(inside[chart.root_cell()]):
        with nogil:
            extract(job, inside.data())
    return job.forest


def sentence_log_prob(Grammar grammar, InputLattice words, size_t budget):
    """The exact log probability of the words, summed over all parses."""
    cdef Chart chart = Chart(grammar, words, budget)
    cdef vector[double] doubles
    cdef vector[Wide] wides
    cdef double log_prob
    with nogil:
        if fits(chart, doubles, <vector[double]*>NULL, exact_safe_root(chart)):
            log_prob = root_log_prob(chart, doubles)
        else:
            doubles = vector[double]()
            fill_inside(chart, wides, 1)
            log_prob = root_log_prob(chart, wides)
    return log_prob


def viterbi_forest(Grammar grammar, InputLattice words, size_t budget):
    """A small forest that holds the most probable parse. Empty if there is no parse.

    The chart's logs are in single precision, so the forest keeps every edge that rounding could
    have put behind its item's best. Whoever ranks the forest in double precision is then exact.
    """
    cdef Chart chart = Chart(grammar, words, budget)
    cdef vector[Best] cells
    with nogil:
        fill_inside(chart, cells, 1)
    # No part of the best parse has a log further from 0 than this.
    cdef double reach = (
        (chart.ceiling[chart.length] / chart.unigram[chart.length]).log()
        + abs(widen(cells[chart.root_cell()]).log())
    )
    return forest_of(chart, cells, exp(-(reach + 10) * chart.length * ROUNDING_PER_WORD))


def parse_forest(
    Grammar grammar, InputLattice words, size_t budget, double threshold=0, brackets=(), barred=()
):
    """The forest of the edges whose posterior passes the threshold: at 0, every parse.

    Nothing crosses a row (start, end) of `brackets`. In finding posteriors, no binary rule builds
    a row (start, end, symbol) of `barred`.
    """
    if not threshold >= 0:
        raise ValueError("the threshold must not be negative")
    cdef Chart chart = Chart(grammar, words, budget)
    cdef vector[float] floats
    cdef vector[double] doubles
    cdef vector[Wide] wides
    cdef bint enough
    cdef double safe_root
    if brackets:
        chart.hold_to(brackets, [1] * grammar.symbol_count)
    chart.bar(barred)
    if threshold > 0 and chart.length <= MAX_WORDS_IN_FLOAT:
        with nogil:
            enough = fits(chart, floats, <vector[float]*>NULL, SAFE_FLOAT_ROOT)
        if enough:
            return forest_of(chart, floats, threshold)
        floats = vector[float]()
    with nogil:
        safe_root = SAFE_DOUBLE_ROOT if threshold else INFINITY  # at 0, no edge may go missing
        enough = fits(chart, doubles, <vector[double]*>NULL, safe_root)
    if enough:
        return forest_of(chart, doubles, threshold)
    doubles = vector[double]()
    with nogil:
        fill_inside(chart, wides, 1)
    return forest_of(chart, wides, threshold)


def inside_work(Grammar grammar, InputLattice words, size_t budget):
    """Run the inside pass as pruning does. Returns its seconds and its useful multiply-adds."""
    cdef Chart chart = Chart(grammar, words, budget)
    cdef vector[float] cells
    cdef int length, k
    cdef size_t work = 0, live
    cdef Splits splits
    cdef Pair pair
    started = perf_counter()
    fits(chart, cells, <vector[float]*>NULL, 0)
    seconds = perf_counter() - started
    for length in range(2, chart.length + 1):
        for pair in grammar.pairs:
            splits, live = chart.splits(pair.left, pair.right, length), 0
            for k in range(splits.first, splits.end):
                if chart.rows_of(pair.left)[k] and chart.rows_of(pair.right)[length - k]:
                    live += 1
            if live:
                work += (live + pair.end_rule - pair.first_rule) * (chart.length - length + 1)
    return seconds, work


def span_posteriors(Grammar grammar, InputLattice words, size_t budget):
    """Exact posteriors from the inside and outside passes. Empty if there is no parse."""
    cdef Chart chart = Chart(grammar, words, budget)
    cdef SpanPosteriors spans = SpanPosteriors(grammar, words)
    cdef vector[double] doubles, outside_doubles
    cdef vector[Wide] wides, outside_wides
    with nogil:
        if fits(chart, doubles, &outside_doubles, exact_safe_root(chart)):
            list_uses(chart, doubles, outside_doubles, spans)
        else:
            doubles = outside_doubles = vector[double]()
            fits(chart, wides, &outside_wides, INFINITY)
            list_uses(chart, wides, outside_wides, spans)
    return spans


cdef int list_uses(
    Chart chart, vector[score]& inside, vector[score]& outside, SpanPosteriors spans
) except -1 nogil:
    cdef int symbol, length, start, row
    spans.log_prob = root_log_prob(chart, inside)
    if outside.empty():
        return 0
    for symbol in range(chart.grammar.symbol_count):
        for length in range(chart.shortest[symbol], chart.longest[symbol] + 1):
            row = chart.rows_of(symbol)[length]
            for start in range(chart.length - length + 1 if row else 0):
                if widen(inside[row + start] * outside[row + start]).real() > MIN_POSTERIOR:
                    list_item(
                        chart, inside.data(), widen(outside[row + start]), spans,
                        Use(start, start + length, symbol, BRANCHES, 0),
                    )
    return 0


cdef int list_item(
    Chart chart, score* inside, Wide outside, SpanPosteriors spans, Use use
) except -1 nogil:
    """Divide an item's posterior among its unary rules, its words and its binary rules."""
    cdef int i, length = use.end - use.start
    cdef double part
    cdef Rule rule
    cdef Wide score = widen(inside[chart.rows_of(use.symbol)[length] + use.start])
    use.posterior = (outside * score).real()
    for i in range(
        chart.grammar.parent_offsets[use.symbol], chart.grammar.parent_offsets[use.symbol + 1]
    ):
        rule = chart.grammar.by_parent[i]
        if rule.right != NONE:
            break
        score = widen(inside[chart.rows_of(rule.left)[length] + use.start])
        part = (outside * Wide(rule.weight.prob) * score).real()
        if part > MIN_POSTERIOR:
            spans.uses.push_back(Use(use.start, use.end, use.symbol, rule.left, part))
        use.posterior -= part
    for i in range(<int>chart.words.arcs.size() if use.symbol < chart.words.tag_count else 0):
        if chart.words.covers(i, use.start, use.end):
            part = (outside * chart.leaf(i, use.symbol)).real()
            if part > MIN_POSTERIOR:
                spans.uses.push_back(Use(use.start, use.end, use.symbol, WORD, part))
            use.posterior -= part
    if use.posterior > MIN_POSTERIOR:
        spans.uses.push_back(use)
    return 0
