"""A log-linear classifier over hashed features (Weinberger et al. 2009), trained by AdaGrad.

    P(label | features) ∝ exp Σ_f weights[f mod size + label]

A feature's weights for all labels are consecutive entries of one flat table. Different features may
overlap there, so the table need not grow with the number of labels. Cost: O(features · labels) per
example.
"""

import numpy as np

cimport cython
from libc.math cimport expf, sqrtf
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from cython_ext.support.arrays cimport read_indices

cdef float SCALE = 1024
cdef float MIN_SCORE = -12  # the lowest score, relative to the best label's
cdef float MIN_ERROR = 0.01  # smaller errors change no weight, which skips most updates
cdef float FIRST_SQUARES = 1  # damps the first steps of a rare feature


@cython.final
cdef class Classifier:
    """An immutable log-linear classifier.

    Args:
        weights: The result of `fit_classifier`: 16-bit integers in units of 1/1024. Their number is
            a power of two plus `label_count`.
        label_count: The number of labels.
    """

    cdef vector[float] table
    cdef int label_count
    cdef uint32_t mask

    def __cinit__(self, weights, int label_count):
        cdef const short[::1] view = np.ascontiguousarray(weights, np.int16)
        cdef Py_ssize_t size = view.shape[0] - label_count
        if label_count < 1 or not 0 < size < 1 << 30 or size & (size - 1):
            raise ValueError("the classifier's weights do not fit its labels")
        self.table.assign(&view[0], &view[0] + view.shape[0])
        self.label_count, self.mask = label_count, size - 1

    cdef void fill_probs(self, const uint32_t* features, int count, float* probs) noexcept nogil:
        cdef int i, label, labels = self.label_count
        cdef const float* window
        cdef float best, total = 0, floor = expf(MIN_SCORE)
        for label in range(labels):
            probs[label] = 0
        for i in range(count):
            window = self.table.data() + (features[i] & self.mask)
            for label in range(labels):
                probs[label] += window[label]
        best = probs[0] / SCALE
        for label in range(labels):
            probs[label] /= SCALE
            best = max(best, probs[label])
        for label in range(labels):
            probs[label] = expf(probs[label] - best) if probs[label] > best + MIN_SCORE else floor
            total += probs[label]
        for label in range(labels):
            probs[label] /= total

    def probs(self, const uint32_t[:, ::1] features not None):
        """Classify examples.

        Args:
            features: Hashed features, with a row per example.

        Returns:
            P(label | features), with a row per example. No probability is zero.
        """
        probs = np.empty((features.shape[0], self.label_count), np.float32)
        cdef float[:, ::1] view = probs
        cdef Py_ssize_t case
        with nogil:
            for case in range(features.shape[0]):
                self.fill_probs(&features[case, 0], features.shape[1], &view[case, 0])
        return probs


def fit_classifier(
    const uint32_t[:, ::1] features not None, labels, int label_count, order, int size, float rate
):
    """Train a classifier by stochastic gradient descent with AdaGrad.

    Args:
        features: Hashed features, with a row per example.
        labels: The correct label of each example.
        label_count: The number of labels.
        order: The examples to train on, one update each. Repeat them for several epochs.
        size: The number of hash buckets, which must be a power of two.
        rate: The learning rate.

    Returns:
        The weights for a Classifier.
    """
    cdef Classifier model = Classifier(np.zeros(size + label_count, np.int16), label_count)
    cdef vector[int] answers = read_indices(labels, 0, label_count, "labels")
    cdef vector[int] cases = read_indices(order, 0, answers.size(), "cases")
    if <Py_ssize_t>answers.size() != features.shape[0]:
        raise ValueError("every case needs one label")
    cdef vector[float] squares = vector[float](model.table.size(), FIRST_SQUARES)
    cdef vector[float] errors = vector[float](label_count)
    cdef int case, label, i, place
    cdef float error
    with nogil:
        for case in cases:
            model.fill_probs(&features[case, 0], features.shape[1], errors.data())
            errors[answers[case]] -= 1
            for label in range(label_count):
                error = errors[label]
                for i in range(0 if -MIN_ERROR < error < MIN_ERROR else features.shape[1]):
                    place = (features[case, i] & model.mask) + label
                    squares[place] += error * error
                    model.table[place] -= SCALE * rate * error / sqrtf(squares[place])
    weights = np.rint(<float[:model.table.size()]>model.table.data())
    return weights.clip(-32767, 32767).astype(np.int16)
