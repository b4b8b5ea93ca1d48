# Prefix probabilities (Jelinek & Lafferty 1991; Stolcke 1995), from the dense chart.
#
#   expected[C, j] = Σ w(A → B C) Σ_i expected[A, i] · inside[B, i, j]
#   prefix[j + 1]  = Σ_tags expected[tag, j] · P(word j | tag)
#
# What is expected is closed under the left-corner relation.
# Cost: an inside pass, and O(n² · rules).


def prefix_log_probs(Grammar grammar, Grammar corners not None, InputLattice words, size_t budget):
    """For each word, the log probability of the sentences that start with all up to it; and then
    that of the sentence itself.

    corners: a unary rule from each parent to its left child, with the rule's weight times the
        mass of its right child's trees.
    """
    cdef Chart chart = Chart(grammar, words, budget)
    cdef vector[double] doubles, log_probs
    cdef vector[Wide] wides
    cdef int i
    if corners.symbol_count != grammar.symbol_count or not all(
        [words.covers(i, i, i + 1) for i in range(<int>words.arcs.size())]
    ):
        raise ValueError("this needs a sentence, and the corners of the same grammar")
    with nogil:
        if fits(chart, doubles, <vector[double]*>NULL, exact_safe_root(chart)):
            fill_prefixes(chart, doubles, corners, log_probs)
        else:
            doubles = vector[double]()
            fill_inside(chart, wides, 1)
            fill_prefixes(chart, wides, corners, log_probs)
    return real_array(log_probs)


cdef int fill_prefixes(
    Chart chart, vector[score]& inside, Grammar corners, vector[double]& log_probs
) except -1 nogil:
    cdef int i, end, tag
    cdef size_t symbols = chart.grammar.symbol_count
    cdef vector[Wide] expected = vector[Wide](symbols * chart.length)
    cdef Wide* here
    cdef Wide total
    cdef Rule step
    expected[chart.grammar.root] = Wide(1)
    for end in range(chart.length):
        here, total = &expected[symbols * end], Wide()
        for i in range(end):
            expect_after(chart, inside.data(), i, end, &expected[symbols * i], here)
        for i in range(<int>corners.closure.size() - 1, -1, -1):
            step = corners.closure[i]
            here[step.left] = here[step.left] + here[step.parent] * Wide(step.weight.prob)
        for tag in range(chart.words.tag_count):
            total = total + here[tag] * chart.leaf(end, tag)
        log_probs.push_back((total * chart.unigram[end + 1]).log())
    log_probs.push_back(root_log_prob(chart, inside))
    return 0


cdef void expect_after(
    Chart chart, score* inside, int start, int end, Wide* before, Wide* after
) noexcept nogil:
    """Pass on what was expected at `start` over each left child that lies on the span."""
    cdef int r, symbol = NONE
    cdef Rule* rules = chart.grammar.by_pair.data()
    cdef Wide left
    cdef Pair pair
    for pair in chart.grammar.pairs:
        if pair.left != symbol:
            symbol = pair.left
            left = widen(inside[chart.rows_of(symbol)[end - start] + start])
        for r in range(pair.first_rule, pair.first_rule if is_zero(left) else pair.end_rule):
            after[pair.right] = (
                after[pair.right] + before[rules[r].parent] * Wide(rules[r].weight.prob) * left
            )
