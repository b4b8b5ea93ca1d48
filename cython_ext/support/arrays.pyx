"""Conversions between NumPy arrays and C++ vectors.

A kernel checks its input and keeps a copy, so a caller that changes an array later cannot harm it.
"""

import numpy as np

from libc.string cimport memcpy
from libcpp.utility cimport move


cdef vector[int] read_indices(array, long low, long end, str name) except *:
    """Copy a one-dimensional array of integers that must lie in [low, end)."""
    array = np.asarray(array)
    if array.ndim != 1 or array.size and array.dtype.kind not in "iu":
        raise ValueError(f"{name} must be a list of integers")
    cdef const long long[::1] view = np.ascontiguousarray(array, np.longlong)
    cdef vector[int] values = vector[int](view.shape[0])
    cdef Py_ssize_t i
    for i in range(view.shape[0]):
        if not low <= view[i] < end:
            raise ValueError(f"{name} must be from {low} to {end - 1}, not {view[i]}")
        values[i] = view[i]
    return move(values)


cdef vector[double] read_reals(array, double low, double high, str name) except *:
    """Copy an array of any shape, row by row. Its numbers must lie in [low, high]."""
    cdef const double[::1] view = np.ascontiguousarray(array, np.float64).reshape(-1)
    cdef vector[double] values
    cdef Py_ssize_t i
    cdef double bad = 0  # a double, because the compiler does not vectorise the loop with a bool
    if view.shape[0]:
        values.assign(&view[0], &view[0] + view.shape[0])
    for i in range(view.shape[0]):
        bad = bad if (low <= values[i]) & (values[i] <= high) else 1
    if bad:
        raise ValueError(f"{name} must be from {low} to {high}")
    return move(values)


cdef object as_floats(array, double low, double high, str name):
    """Check an array as `read_reals` does, and return it flat and in single precision.

    A float32 array is not copied, so the caller must copy whatever it keeps.
    """
    array = np.asarray(array)
    if array.size and not low <= float(array.min()) <= float(array.max()) <= high:
        raise ValueError(f"{name} must be from {low} to {high}")
    return np.ascontiguousarray(array, np.float32).reshape(-1)


cdef object int_table(const int* values, Py_ssize_t rows, Py_ssize_t columns):
    table = np.empty((rows, columns), np.intc)
    cdef int[:, ::1] view = table
    if rows:
        memcpy(&view[0, 0], values, rows * columns * sizeof(int))
    return table


cdef object real_array(const vector[double]& values):
    array = np.empty(values.size())
    cdef double[::1] view = array
    if values.size():
        memcpy(&view[0], values.const_data(), values.size() * sizeof(double))
    return array


cdef int group_by(
    const vector[int]& keys, int key_count, vector[int]& offsets, vector[int]& order
) except -1 nogil:
    """Counting sort: order[offsets[k]:offsets[k + 1]] lists the indices of key k, ascending."""
    cdef size_t i
    cdef int key
    offsets.assign(key_count + 2, 0)
    order.resize(keys.size())
    for i in range(keys.size()):
        offsets[keys[i] + 2] += 1
    for key in range(2, key_count + 2):
        offsets[key] += offsets[key - 1]
    for i in range(keys.size()):
        order[offsets[keys[i] + 1]] = i
        offsets[keys[i] + 1] += 1
    offsets.pop_back()
    return 0
