# Parsing with the dense chart: the probability of a sentence, and forests of its parses.

cdef double ROUNDING_PER_WORD = 16.0 / 2 ** 24  # float error of eight sums in each of two parses


cdef Forest forest_of(Chart chart, vector[score]& inside, double threshold):
    cdef Extraction job = Extraction(chart, threshold)
    if not is_zero(inside[chart.root_cell()]):
        with nogil:
            extract(job, inside.data())
    return job.forest


def sentence_log_prob(Grammar grammar, InputLattice words, size_t budget):
    """Compute the exact log probability of the words, summed over all parses.

    Args:
        grammar: The grammar.
        words: The sentence or lattice to parse.
        budget: The memory limit, in bytes.

    Returns:
        The natural log of the probability, or −∞ if there is no parse.

    Raises:
        BudgetError: The chart or the forest would exceed the budget.
    """
    return ChartSums(Chart(grammar, words, budget)).log_prob


def viterbi_forest(Grammar grammar, InputLattice words, size_t budget):
    """Find a small forest that contains the most probable parse.

    The chart's logs are in single precision, so the forest also keeps every edge that may have lost
    only by rounding. `best_tree` then finds the exact winner in double precision.

    Args:
        grammar: The grammar.
        words: The sentence or lattice to parse.
        budget: The memory limit, in bytes.

    Returns:
        The forest, which is empty if there is no parse.

    Raises:
        BudgetError: The chart or the forest would exceed the budget.
    """
    cdef Chart chart = Chart(grammar, words, budget)
    cdef vector[Best] cells
    with nogil:
        fill_inside(chart, cells, 1)
    # A bound on the absolute log score of any part of the best parse.
    cdef double reach = (
        (chart.max_prob[chart.length] / chart.unigram[chart.length]).log()
        + abs(widen(cells[chart.root_cell()]).log())
    )
    return forest_of(chart, cells, exp(-(reach + 10) * chart.length * ROUNDING_PER_WORD))


def parse_forest(
    Grammar grammar, InputLattice words, size_t budget, double threshold=0, brackets=(), barred=()
):
    """Parse the words, and return a forest of their likely parses.

    Args:
        grammar: The grammar.
        words: The sentence or lattice to parse.
        budget: The memory limit, in bytes.
        threshold: The posterior that an edge needs to stay in the forest. At 0, all parses stay.
        brackets: Spans (start, end) that no constituent may cross.
        barred: Items (start, end, symbol) that no binary rule may build while the posteriors are
            computed.

    Returns:
        The forest, which is empty if there is no parse.

    Raises:
        BudgetError: The chart or the forest would exceed the budget.
    """
    if not threshold >= 0:
        raise ValueError("the threshold must not be negative")
    cdef Chart chart = Chart(grammar, words, budget)
    if brackets:
        chart.constrain_to(brackets, [1] * grammar.symbol_count)
    chart.bar_items(barred)
    cdef ChartSums sums = ChartSums(chart, threshold=threshold)
    if not sums.floats.empty():
        return forest_of(chart, sums.floats, threshold)
    if not sums.doubles.empty():
        return forest_of(chart, sums.doubles, threshold)
    return forest_of(chart, sums.wides, threshold)


def inside_work(Grammar grammar, InputLattice words, size_t budget):
    """Time the inside pass in single precision, for benchmarks.

    Args:
        grammar: The grammar.
        words: The sentence or lattice to parse.
        budget: The memory limit, in bytes.

    Returns:
        The seconds that the pass took, and the number of multiply-adds on nonempty rows.
    """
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
