cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from ._index cimport Index
from .._native.storage cimport Buffer, prefetch


cdef enum:
    BATCH = 64
    UNIT = 8  # a term's id is where its record starts, in units of so many bytes


# The term's key follows, padded to a whole unit.
cdef struct Record:
    int64_t frequency, rows, last_row
    int64_t first_row
    uint64_t spelling  # where Tally.spellings has it as in its first row; 0 if that is the key
    uint32_t spelling_size, key_size


cdef struct Text:  # an occurrence of a term that has yet to be found
    size_t start  # of its spelling in Tally.waiting_text, which its key follows
    uint32_t size, key_size, hash
    int64_t row


cdef struct Hit:  # an occurrence of a term whose id is known
    uint32_t id
    int64_t row


@cython.final
cdef class Tally:
    cdef bint fold_case
    cdef Index index
    cdef Buffer records, spellings
    cdef Text texts[BATCH]
    cdef Hit hits[BATCH]
    cdef size_t text_count, hit_count
    cdef Buffer waiting_text

    cdef int add(self, const uint8_t *text, size_t size, int64_t row) except -1 nogil
    cdef uint32_t id_of(self, const uint8_t *text, size_t size, int64_t row) except 0 nogil
    cdef int settle(self) except -1 nogil
    cdef void settle_hits(self) noexcept nogil
    cdef int hold(self, Text *held, const uint8_t *text, size_t size, int64_t row) except -1 nogil
    cdef uint32_t enter(
        self, const uint8_t *key, uint32_t key_size, uint32_t hash
    ) except 0 nogil
    cdef int offer(
        self, uint32_t id, const uint8_t *key, const uint8_t *text, uint32_t size, int64_t row
    ) except -1 nogil


cdef inline Record *record_of(Tally tally, size_t id) noexcept nogil:
    return <Record *>(tally.records.data + UNIT * id)


cdef inline void add_by_id(Tally tally, uint32_t id, int64_t row) noexcept nogil:
    """Counts a term whose id was asked for in this row or an earlier one."""
    prefetch(record_of(tally, id))
    prefetch(&record_of(tally, id).last_row)
    tally.hits[tally.hit_count] = Hit(id, row)
    tally.hit_count += 1
    if tally.hit_count == <size_t>BATCH:
        tally.settle_hits()
