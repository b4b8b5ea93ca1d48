# The E step for a grammar with latent states (Petrov et al. 2006).
#
#   count(a → b c) = P(a → b c) · ∂ log P(forests) / ∂ P(a → b c)
#
# Cost: an inside and an outside pass on each forest.


def latent_counts(LatentGrammar latent not None, forests, merge_shares=None):
    """Count how often each rule and emission of a latent grammar is expected to occur.

    Args:
        latent: The grammar with latent states.
        forests: The training data, usually one tree per forest. Forests with no parse are skipped.
        merge_shares: For each state, its relative frequency within its pair of states 2s and 2s +
            1. If given, the loss from merging each pair is estimated too.

    Returns:
        The total log probability, the counts of rules, the counts of emissions, and the losses. The
        counts are in the order of LatentGrammar's `probs` and `emissions`. A pair's loss is at the
        index of its first state. Without `merge_shares`, the array of losses is empty.
    """
    cdef vector[float] gradients = vector[float](len(latent.prob_array))
    cdef vector[double] row_counts = vector[double](latent.emissions.size() + 1)  # never empty
    cdef vector[double] rule_counts, shares, losses
    cdef double log_prob = 0
    cdef int row, i
    cdef Py_ssize_t place
    cdef LatentScores scores
    cdef FloatWatch watch
    cdef Shape shape
    if merge_shares is not None:
        shares = read_reals(merge_shares, 0, 1, "shares")
        losses.resize(latent.first_state.back())
        if shares.size() != losses.size():
            raise ValueError("every state needs one share")
    for forest in forests:
        scores = LatentScores(forest, latent)
        if not scores:
            continue
        log_prob += scores.log_prob
        with nogil:
            scores.posteriors.resize(scores.forest.edges.size())
            watch.begin()
            try:
                scores.fill_outside(gradients.data(), row_counts.data())
                if not shares.empty():
                    scores.add_merge_losses(shares.data(), losses.data())
            finally:
                watch.end()
    with nogil:
        for shape in latent.shapes:
            for row in range(shape.parents * shape.lefts):
                place = shape.first + row * shape.stride
                for i in range(shape.rights):
                    rule_counts.push_back(<double>gradients[place + i] * latent.probs[place + i])
        row_counts.pop_back()
    return log_prob, real_array(rule_counts), real_array(row_counts), real_array(losses)
