cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from .._native.storage cimport Buffer, Key, Table


cdef enum:
    BATCH = 64


cdef struct Count:
    int64_t frequency, rows, first_row, last_row


cdef struct Occurrence:
    Key key
    size_t start, size  # its spelling in Tally.waiting_text, which its key follows
    int64_t row
    uint32_t id


@cython.final
cdef class Tally:
    cdef bint fold_case
    cdef Table terms
    cdef Buffer counts  # of Count, by id - 1
    cdef Buffer spans, spellings  # by id - 1, where its spelling in its first row stands
    cdef Occurrence waiting[BATCH]
    cdef size_t waiting_count
    cdef Buffer waiting_text

    cdef int add(self, const uint8_t *text, size_t size, int64_t row) except -1 nogil
    cdef int settle(self) except -1 nogil
    cdef uint32_t enter(self, const Key *key) except 0 nogil
    cdef int offer(
        self, uint32_t id, const uint8_t *text, size_t size, int64_t row
    ) except -1 nogil
