from libcpp.vector cimport vector


cdef vector[int] read_indices(array, long low, long end, str name) except *
cdef vector[double] read_reals(array, double low, double high, str name) except *
cdef object as_floats(array, double low, double high, str name)
cdef object int_table(const int* values, Py_ssize_t rows, Py_ssize_t columns)
cdef object real_array(const vector[double]& values)
cdef int group_by(
    const vector[int]& keys, int key_count, vector[int]& offsets, vector[int]& order
) except -1 nogil
