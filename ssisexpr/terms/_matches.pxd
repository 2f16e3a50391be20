cimport cython
from libc.stdint cimport int64_t, uint32_t

from .._native.storage cimport Buffer


cdef struct Match:
    int64_t row
    uint32_t term, frequency


@cython.final
cdef class Matches:
    cdef Buffer list  # of Match
