"""Declarations of semirings.h, where each type is explained."""

cdef extern from "semirings.h" namespace "dopkit" nogil:
    cdef cppclass Wide:
        Wide()
        Wide(double)
        Wide operator+(Wide)
        Wide operator*(Wide)
        Wide operator/(Wide)
        bint operator<(Wide)
        double real()
        double log()

    cdef cppclass Best:
        Best operator+(Best)
        Best operator*(Best)
        bint operator<(Best)

    cdef struct Weight:
        double prob
        double best_log_prob

    Wide wide_exp(double log)

    T weigh[T](T* like, Weight weight)
    T narrow[T](T* like, Wide value)

    # The compiler resolves these overloads for each number type.
    Wide widen(...)
    bint is_zero(...)
