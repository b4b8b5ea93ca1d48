"""P(word | tag) in the smoothed lexicon, computed on demand from sparse counts.

An entry is a known word or a class of unknown words. The formulas are in
chartparser/lexicon/smoothing.py. Cost: O(annotated tags) per entry.
"""

import numpy as np

cimport cython
from libcpp.vector cimport vector

from cython_ext.chart.grammar cimport NONE
from cython_ext.support.arrays cimport group_by, read_indices, read_reals

cdef double MAX_VALUE = 1e100


@cython.final
cdef class Entries:
    """The immutable tables of a smoothed lexicon.

    An annotated tag, such as NN^NP, is a variant of a bare tag of the treebank, such as NN.

    Args:
        leaves: A row (annotated tag, entry) for each pair seen in training.
        counts: How often each pair was seen.
        bare_tags: The bare tag of each annotated tag.
        annotation_probs: P(annotated tag | bare tag), for each annotated tag.
        scales: For each annotated tag, the factor that normalises its probabilities.
        tables: The smoothing parameters: a chartparser.lexicon.smoothing.LexiconParameters.
    """

    cdef vector[int] offsets, order, tags, bare_tags, classes, other_cases
    cdef vector[double] counts, scales, unseen_scales, masses, class_probs
    cdef double guess_weight, other_case_weight, annotation_weight
    cdef int width

    def __cinit__(self, leaves, counts, bare_tags, annotation_probs, scales, tables):
        class_count, self.width = tables.class_tag_probs.shape
        self.guess_weight, self.other_case_weight, self.annotation_weight = (
            tables.guess_weight, tables.other_case_weight, tables.annotation_weight
        )
        if not (
            0 < self.guess_weight < MAX_VALUE and 0 < self.annotation_weight < MAX_VALUE
            and 0 <= self.other_case_weight <= 1
        ):
            raise ValueError("the lexicon's weights are out of range")
        self.masses = read_reals(tables.entry_masses, 0, MAX_VALUE, "masses")
        cdef size_t size = self.masses.size()
        self.classes = read_indices(tables.entry_classes, 0, class_count, "classes")
        self.other_cases = read_indices(tables.other_cases, NONE, size, "other cases")
        self.class_probs = read_reals(tables.class_tag_probs, 0, 2, "probabilities of tags")
        self.bare_tags = read_indices(bare_tags, 0, self.width, "tags")
        self.scales = read_reals(scales, 0, MAX_VALUE, "scales")
        self.unseen_scales = read_reals(
            self.annotation_weight * annotation_probs * scales, 0, MAX_VALUE, "scales"
        )
        self.tags = read_indices(leaves[:, 0], 0, self.bare_tags.size(), "tags")
        self.counts = read_reals(counts, 0, MAX_VALUE, "counts")
        group_by(read_indices(leaves[:, 1], 0, size, "words"), size, self.offsets, self.order)
        if not (
            size == self.classes.size() == self.other_cases.size()
            and self.bare_tags.size() == self.scales.size() == self.unseen_scales.size()
            and self.tags.size() == self.counts.size()
        ):
            raise ValueError("the lexicon's tables do not fit together")

    def probs(self, entries):
        """Look up entries in the lexicon.

        Args:
            entries: The numbers of the entries.

        Returns:
            P(entry | annotated tag), with a row per entry and a column per tag.
        """
        cdef vector[int] wanted = read_indices(entries, 0, self.masses.size(), "entries")
        table = np.empty((wanted.size(), self.bare_tags.size()))
        cdef double[:, ::1] rows = table
        cdef vector[double] scratch = vector[double](2 * self.width)
        cdef size_t i
        with nogil:
            for i in range(wanted.size()):
                self.fill_row(wanted[i], &rows[i, 0], scratch.data(), scratch.data() + self.width)
        return table

    cdef double tally(self, int entry, double* seen) noexcept nogil:
        """Put an entry's count under each bare tag in `seen`, and return the total."""
        cdef int i
        cdef double total = 0
        for i in range(self.width):
            seen[i] = 0
        if entry != NONE:
            for i in range(self.offsets[entry], self.offsets[entry + 1]):
                seen[self.bare_tags[self.tags[self.order[i]]]] += self.counts[self.order[i]]
                total += self.counts[self.order[i]]
        return total

    cdef void fill_row(self, int entry, double* row, double* rates, double* other) noexcept nogil:
        cdef int i, tag
        cdef double guess, total = self.tally(entry, rates)
        cdef double other_total = self.tally(self.other_cases[entry], other)
        cdef double trust = self.other_case_weight / (other_total + self.guess_weight)
        cdef double* by_class = &self.class_probs[<Py_ssize_t>self.classes[entry] * self.width]
        for i in range(self.width):
            guess = trust * other[i] + (1 - trust * other_total) * by_class[i]
            rates[i] = (rates[i] + self.guess_weight * guess) / (rates[i] + self.annotation_weight)
            rates[i] *= self.masses[entry] / (total + self.guess_weight)
        for tag in range(<int>self.bare_tags.size()):
            row[tag] = rates[self.bare_tags[tag]] * self.unseen_scales[tag]
        for i in range(self.offsets[entry], self.offsets[entry + 1]):
            tag = self.tags[self.order[i]]
            row[tag] += rates[self.bare_tags[tag]] * self.counts[self.order[i]] * self.scales[tag]
