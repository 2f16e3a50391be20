cimport cython
from libc.stdint cimport int64_t, uint8_t

from ._scanner cimport Scanner
from .._native.storage cimport Buffer


cdef struct Region:
    const uint8_t *data
    int64_t size


@cython.final
cdef class Column:
    cdef readonly int64_t length
    cdef int layout
    cdef int64_t offset
    cdef list held  # keeps the memory of `regions` alive
    cdef Buffer regions  # of Region: validity, offsets or views, then the data
    cdef Column dictionary

    cdef bint read(self, int64_t row, Region *text) noexcept nogil
    cdef int64_t load(
        self, Scanner scanner, int64_t start, int64_t stop, int64_t first_row
    ) except -1 nogil
