# The E step for a PCFG (Baker 1979), from the dense chart's inside and outside scores.
#
#   count(A → B C) = w(A → B C) Σ_i Σ_j outside[A, i, j] Σ_k inside[B, i, k] · inside[C, k, j]
#
# Cost: that of another inside pass.


def expected_counts(
    Grammar grammar, InputLattice words, size_t budget, brackets=None, bound=None, bint counting=True
):
    """The words' log probability, and expected counts by rule and by [word][tag].

    brackets: rows (start, end), which no symbol that has a flag in `bound` may cross. A unary
        rule must not join a bound symbol to a free one.
    counting: if false, the counts stay at zero, which spares two of the three passes.
    """
    cdef Chart chart = Chart(grammar, words, budget)
    cdef vector[double] doubles, outside_doubles
    cdef vector[Wide] wides, outside_wides
    cdef vector[double] rules = vector[double](grammar.rules.size())
    cdef vector[double] leaves = vector[double](words.probs.size())
    cdef double log_prob
    if brackets is not None and len(brackets):
        chart.hold_to(brackets, bound)
    with nogil:
        if fits(chart, doubles, &outside_doubles if counting else NULL, exact_safe_root(chart)):
            log_prob = count_uses(chart, doubles, outside_doubles, rules.data(), leaves.data())
        else:
            doubles = outside_doubles = vector[double]()
            fits(chart, wides, &outside_wides if counting else NULL, INFINITY)
            log_prob = count_uses(chart, wides, outside_wides, rules.data(), leaves.data())
    return log_prob, real_array(rules), real_array(leaves).reshape(words.arcs.size(), -1)


cdef double count_uses(
    Chart chart, vector[score]& inside, vector[score]& outside, double* rules, double* leaves
) noexcept nogil:
    cdef int length, i, tag, row
    cdef Arc arc
    cdef FloatWatch watch
    if outside.empty():
        return root_log_prob(chart, inside)
    watch.begin()
    for length in range(1, chart.length + 1):
        count_binary(chart, inside.data(), outside.data(), length, rules)
    watch.end()
    count_unary(chart, inside.data(), outside.data(), rules)
    for i in range(<int>chart.words.arcs.size()):
        arc = chart.words.arcs[i]
        for tag in range(chart.words.tag_count):
            row = chart.rows_of(tag)[arc.end - arc.start]
            leaves[i * chart.words.tag_count + tag] = (
                widen(outside[row + arc.start]) * chart.leaf(i, tag)
            ).real()
    return root_log_prob(chart, inside)


cdef inline bint join_pair(
    Chart chart, score* cells, Pair pair, int start, int length,
    Lanes[score]& in_sentence, Lanes[score]& total,
) noexcept nogil:
    """Sum a pair of children over the split points. False if that gives nothing."""
    cdef Splits splits = chart.splits(pair.left, pair.right, length)
    if splits.first >= splits.end:
        return False
    cdef int* left = chart.rows_of(pair.left)
    cdef int* right = chart.rows_of(pair.right)
    cdef Lanes[score] part
    cdef int k
    part.clear()
    for k in range(splits.first, splits.end):
        part = part + load(cells + left[k] + start) * load(cells + right[length - k] + start + k)
    (&total)[0] = part * in_sentence
    return total.any()


cdef void count_binary(
    Chart chart, score* inside, score* outside, int length, double* counts
) noexcept nogil:
    cdef int start, r, row, width = chart.length - length + 1
    cdef Rule* rules = chart.grammar.by_pair.data()
    cdef Lanes[score] total, in_sentence, uses
    cdef Pair pair
    for start from 0 <= start < width by LANES:
        in_sentence.mask(width - start)
        for pair in chart.pairs:
            if not join_pair(chart, inside, pair, start, length, in_sentence, total):
                continue
            for r in range(pair.first_rule, pair.end_rule):
                row = chart.rows_of(rules[r].parent)[length]
                uses = weighted(total, rules[r].weight) * load(outside + row + start)
                counts[rules[r].id] += widen(uses.sum()).real()


cdef void count_unary(Chart chart, score* inside, score* outside, double* counts) noexcept nogil:
    cdef int length, start, parent, child
    cdef Rule rule
    for rule in chart.grammar.rules:
        for length in range(1, chart.length + 1 if rule.right == NONE else 0):
            parent, child = chart.rows_of(rule.parent)[length], chart.rows_of(rule.left)[length]
            for start in range(chart.length - length + 1 if parent and child else 0):
                counts[rule.id] += (
                    widen(outside[parent + start]) * Wide(rule.weight.prob)
                    * widen(inside[child + start])
                ).real()
