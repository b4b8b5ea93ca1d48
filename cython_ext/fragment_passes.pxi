# Inside and outside over all subtrees (Goodman 1996), on a forest.
#
# For a treebank node n with children l and r, summed over the edges L R with n's rule:
#
#   I[n, item] = Σ (cut · S[L] + keep · I[l, L]) · (cut · S[R] + keep · I[r, R])
#   S[item]    = Σ_n root_weight[n] · I[n, item]   + the lexicon's score, at a tag
#
# With limits on fragments, I has layers, and the first sum also runs over the automaton's moves.
#
# Each factor is worked out for all nodes of the rule at once: a constant, plus a term for those
# whose child matches. In single precision, factors are divided by S of the child, and a block by
# Σ S[L] · S[R], so that cells stay near 1. Cost: O(Σ_edges nodes of the edge's rule · moves).

ctypedef fused cell:
    float
    Wide

cdef int MAX_SWEEPS = 20_000  # of a unary cycle


@cython.final
cdef class SubtreeScores(FragmentScores):
    """The scores of a DOP model. If `rough`, in single precision where the weights allow it."""

    cdef vector[char] live       # [block][layer] whether any cell there may be above zero
    cdef vector[char] present    # [factor] likewise, for the edge in hand
    cdef vector[char] reached    # [factor] whether it has an outside score yet
    cdef vector[double] started  # [item] posterior of a new fragment there, not yet passed down

    def __cinit__(self, Forest forest, Fragments fragments, bint rough=False):
        cdef FloatWatch watch
        self.live.resize(self.layout.blocks.size() * fragments.layer_count)
        self.present.resize(fragments.most_factors)
        self.reached.resize(fragments.most_factors)
        with nogil:
            watch.begin()
            try:
                if self.compact:
                    subtrees_inside(self, self.floats, fragments.compact_weights.data())
                else:
                    subtrees_inside(self, self.wides, fragments.root_weights.data())
            finally:
                watch.end()

    cdef int fill_posteriors(self) except -1 nogil:
        cdef FloatWatch watch
        watch.begin()
        try:
            if self.compact:
                return subtrees_outside(self, self.floats, self.fragments.compact_weights.data())
            return subtrees_outside(self, self.wides, self.fragments.root_weights.data())
        finally:
            watch.end()

    cdef inline Wide unit(self, int item) noexcept nogil:
        """What the factors of this child are divided by."""
        return self.inside[item] if self.compact and item != NONE else Wide(1)

    cdef inline Wide edge_scale(self, Edge edge) noexcept nogil:
        return self.unit(edge.left) * self.unit(edge.right)

    cdef inline char* layers_of(self, int b) noexcept nogil:
        return self.live.data() + <Py_ssize_t>b * self.fragments.layer_count

    cdef inline bint block_loops(self, int b, Group group) noexcept nogil:
        return loops(self.forest.edges[self.layout.blocks[b].first_edge], group)


cdef void fill_factors(
    SubtreeScores scores, cell* cells, Block block, Edge edge, cell* factors
) noexcept nogil:
    """Every factor of the block's table, for one edge: factors[factor][node]."""
    cdef Table table = scores.fragments.table(block.production)
    cdef Factor factor
    cdef int f
    for f in range(table.factor_count):
        factor = scores.fragments.factors[table.first_factor + f]
        scores.present[f] = fill_factor(
            scores, cells, block, factor, edge.right if factor.side else edge.left,
            factors + <Py_ssize_t>f * block.stride,
        )


cdef bint fill_factor(
    SubtreeScores scores, cell* cells, Block block, Factor factor, int child, cell* values
) noexcept nogil:
    """values[n] = cut · S[child] + keep · I[n's child, child]. False, and unfilled, if all zero."""
    cdef int b, i, slot = 2 * block.production + factor.side
    cdef Link* links = scores.graph.links.data()
    cdef cell* source
    cdef cell value
    cdef Run run
    cdef Wide site = Wide(1)
    if child != NONE:
        site = Wide(scores.fragments.site_weight(block.production, factor))
        site = site * scores.inside[child] / scores.unit(child)
    cdef bint present = not is_zero(site)
    if present:
        fill(values, narrow(cells, site), block.stride)
    if child == NONE or factor.layer == NONE:
        return present
    cdef Wide rate = Wide(scores.fragments.keep[slot]) / scores.unit(child)
    for b in range(scores.layout.offsets[child], scores.layout.offsets[child + 1]):
        if not scores.layers_of(b)[factor.layer]:
            continue
        run = scores.graph.find_run(slot, scores.layout.blocks[b].production)
        if run.first_link == run.end_link:
            continue
        if not present:
            fill(values, narrow(cells, Wide()), block.stride)
            present = True
        source = cells + scores.layout.cell(b, factor.layer)
        value = narrow(cells, rate * scores.scales[b])
        for i in range(run.first_link, run.end_link):
            values[links[i].parent] = values[links[i].parent] + value * source[links[i].child]
    return present


cdef int subtrees_inside(SubtreeScores scores, vector[cell]& cells, cell* weights) except -1 nogil:
    cdef vector[cell] scratch
    cdef int g, i, b, sweep
    cdef bint changed
    cdef Wide total
    cdef Group group
    cells.resize(scores.layout.cell_count)
    scratch.resize(<size_t>scores.fragments.most_factors * scores.layout.widest)
    for g in range(<int>scores.forest.groups.size() - 1, -1, -1):
        group = scores.forest.groups[g]
        for sweep in range(MAX_SWEEPS):
            # An open fragment may have to climb a whole chain of nodes before any S shows it.
            changed = group.cyclic and sweep <= scores.graph.longest_chain
            for i in range(group.end - 1, group.first - 1, -1):
                total = Wide()
                for b in range(scores.layout.offsets[i], scores.layout.offsets[i + 1]):
                    if sweep == 0 or scores.block_loops(b, group):
                        fill_block(scores, b, cells.data(), weights, scratch.data())
                    total = total + scores.masses[b]
                changed |= group.cyclic and scores.inside[i] * Wide(1 + 1e-15) < total
                scores.inside[i] = total
            if not changed:
                break
        else:
            raise BudgetError("a unary cycle is too slow to sum")
    return 0


cdef void fill_block(
    SubtreeScores scores, int b, cell* cells, cell* weights, cell* factors
) noexcept nogil:
    cdef Block block = scores.layout.blocks[b]
    cdef char* live = scores.layers_of(b)
    cdef int e, m, layer
    cdef Edge first = scores.forest.edges[block.first_edge]
    if is_leaf(first):
        scores.masses[b] = scores.forest.words.weight(first.rule) * scores.layout.word_weight(block)
        scores.scales[b] = scores.forest.words.weight(first.rule) * Wide(
            scores.forest.words.boost(first.rule, scores.forest.items[block.item].symbol)
        )
        for layer in range(scores.fragments.layer_count if block.size else 0):
            live[layer] = scores.fragments.is_final(block.production, layer)
            cells[scores.layout.cell(b, layer)] = narrow(cells, Wide(live[layer]))
        return
    cdef Table table = scores.fragments.table(block.production)
    cdef Wide scale = Wide(), mass = Wide()
    cdef cell share
    cdef Move move
    for e in range(block.first_edge, block.end_edge):
        scale = scale + scores.edge_scale(scores.forest.edges[e])
    for e in range(block.first_edge, block.end_edge):
        fill_factors(scores, cells, block, scores.forest.edges[e], factors)
        if e == block.first_edge:  # only now, since a unary edge may read this very block
            clear(live, scores.fragments.layer_count)
        share = narrow(cells, scores.edge_scale(scores.forest.edges[e]) / scale)
        for m in range(table.first_move, table.end_move):
            move = scores.fragments.moves[m]
            if scores.present[move.left] and scores.present[move.right]:
                multiply(
                    cells + scores.layout.cell(b, move.layer), live[move.layer], share,
                    factors + move.left * block.stride, factors + move.right * block.stride,
                    block.stride,
                )
                live[move.layer] = True
    weights += block.first_node
    for layer in range(scores.fragments.layer_count):
        if live[layer] and scores.fragments.is_final(block.production, layer):
            mass = mass + widen(dot(cells + scores.layout.cell(b, layer), weights, block.size))
    scores.scales[b], scores.masses[b] = scale, scale * mass


cdef int subtrees_outside(
    SubtreeScores scores, vector[cell]& cells, cell* weights
) except -1 nogil:
    """outside[cell] · cells[cell] is the posterior of that node at that item."""
    cdef vector[cell] outside, scratch
    cdef int i, b
    cdef double flow
    cdef Group group
    outside.resize(cells.size())
    scratch.resize(<size_t>2 * scores.fragments.most_factors * scores.layout.widest)
    scores.started.resize(scores.forest.items.size())
    scores.started[scores.forest.root] = 1
    for group in scores.forest.groups:
        flow = group.cyclic
        while not settled(flow):
            flow = 0
            for i in range(group.first, group.end):
                start_fragments(scores, i, outside.data(), weights)
                for b in range(scores.layout.offsets[i], scores.layout.offsets[i + 1]):
                    if scores.block_loops(b, group):
                        flow += pass_down(scores, b, cells.data(), outside.data(), scratch.data())
        for i in range(group.first, group.end):
            start_fragments(scores, i, outside.data(), weights)
            for b in range(scores.layout.offsets[i], scores.layout.offsets[i + 1]):
                if not scores.block_loops(b, group):
                    pass_down(scores, b, cells.data(), outside.data(), scratch.data())
    return 0


cdef void start_fragments(
    SubtreeScores scores, int item, cell* outside, cell* weights
) noexcept nogil:
    """Share the posterior of a new fragment at this item among its possible roots."""
    cdef Wide rate = Wide(scores.started[item]) / scores.inside[item]
    cdef int b, layer
    cdef Block block
    scores.started[item] = 0
    for b in range(scores.layout.offsets[item], scores.layout.offsets[item + 1]):
        block = scores.layout.blocks[b]
        if is_leaf(scores.forest.edges[block.first_edge]):
            scores.posteriors[block.first_edge] += (rate * scores.masses[b]).real()
            continue
        for layer in range(scores.fragments.layer_count):
            if scores.layers_of(b)[layer] and scores.fragments.is_final(block.production, layer):
                add_multiple(
                    outside + scores.layout.cell(b, layer),
                    narrow(outside, rate * scores.scales[b]),
                    weights + block.first_node, block.size,
                )


cdef double pass_down(
    SubtreeScores scores, int b, cell* cells, cell* outside, cell* factors
) noexcept nogil:
    """Move a block's outside scores on to its edges' children. Returns the posterior moved."""
    cdef Block block = scores.layout.blocks[b]
    cdef int e, f, layer
    if is_leaf(scores.forest.edges[block.first_edge]):
        for layer in range(scores.fragments.layer_count if block.size else 0):
            e = block.first_edge
            scores.posteriors[e] += widen(outside[scores.layout.cell(b, layer)]).real()
        return 0
    cdef Table table = scores.fragments.table(block.production)
    cdef cell* slopes = factors + table.factor_count * block.stride  # [factor][node] outside scores
    cdef double posterior, moved = 0
    cdef Wide share
    cdef Factor factor
    cdef Edge edge
    for e in range(block.first_edge, block.end_edge):
        edge = scores.forest.edges[e]
        share = scores.edge_scale(edge) / scores.scales[b]
        fill_factors(scores, cells, block, edge, factors)
        fill_slopes(scores, block, outside + block.first_cell, factors, slopes)
        if is_unary(edge):  # it may lead back to this very block, which must not pass it on twice
            clear(outside + block.first_cell, block.stride * scores.fragments.layer_count)
        for f in range(table.factor_count):
            factor = scores.fragments.factors[table.first_factor + f]
            if not scores.reached[f] or factor.side and is_unary(edge):
                continue
            if factor.side == 0:
                posterior = (share * widen(
                    dot(slopes + f * block.stride, factors + f * block.stride, block.stride)
                )).real()
                scores.posteriors[e] += posterior
                moved += posterior
            to_child(scores, outside, block, factor, e, slopes + f * block.stride, share)
    return moved


cdef void fill_slopes(
    SubtreeScores scores, Block block, cell* above, cell* factors, cell* slopes
) noexcept nogil:
    """Each factor's outside scores: those of the parent, times the other factor of each move."""
    cdef Table table = scores.fragments.table(block.production)
    cdef int m, left, right, stride = block.stride
    cdef char* reached = scores.reached.data()
    cdef cell one = narrow(above, Wide(1))
    cdef cell* parent
    cdef Move move
    clear(reached, table.factor_count)
    for m in range(table.first_move, table.end_move):
        move = scores.fragments.moves[m]
        if scores.present[move.left] and scores.present[move.right]:
            parent = above + move.layer * stride
            left, right = move.left * stride, move.right * stride
            multiply(slopes + left, reached[move.left], one, parent, factors + right, stride)
            multiply(slopes + right, reached[move.right], one, parent, factors + left, stride)
            reached[move.left] = reached[move.right] = True


cdef void to_child(
    SubtreeScores scores, cell* outside, Block block, Factor factor, int e, cell* slopes, Wide share
) noexcept nogil:
    """The transpose of fill_factor, applied to share · slopes."""
    cdef int child = scores.forest.edges[e].right if factor.side else scores.forest.edges[e].left
    cdef int b, i, slot = 2 * block.production + factor.side
    cdef Link* links = scores.graph.links.data()
    cdef Wide rate = share / scores.unit(child)
    cdef double stopped = scores.fragments.site_weight(block.production, factor)
    cdef cell* target
    cdef cell value
    cdef Run run
    if stopped:
        stopped *= (rate * scores.inside[child] * widen(add_up(slopes, block.stride))).real()
        scores.started[child] += stopped
        scores.stops[2 * e + factor.side] += stopped
    if factor.layer == NONE:
        return
    rate = rate * Wide(scores.fragments.keep[slot])
    for b in range(scores.layout.offsets[child], scores.layout.offsets[child + 1]):
        if scores.layers_of(b)[factor.layer]:
            run = scores.graph.find_run(slot, scores.layout.blocks[b].production)
            target = outside + scores.layout.cell(b, factor.layer)
            value = narrow(outside, rate * scores.scales[b])
            for i in range(run.first_link, run.end_link):
                target[links[i].child] = target[links[i].child] + value * slopes[links[i].parent]
