# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""How often each term occurs, in how many rows, and how it is first spelled."""

cimport cython

from ._scanner cimport write_key
from .._native.storage cimport (
    KEY_PREFIX, append, append_zeros, contents, fetch, find, insert, key_in, open_table, prefetch,
    release, release_table, reserve, size_of, text_of,
)


cdef extern from "terms/window.h" nogil:
    bint copy_ascii "sx_copy_ascii" (uint8_t *to, const uint8_t *text, size_t size, bint fold_case)


cdef enum:
    WAITING_BYTES = 1 << 16


cdef struct Span:
    size_t start, size


@cython.final
cdef class Tally:
    """Counting is bound by cache misses, so terms wait in a batch while their slots are fetched.

    Rows may come in any order, but each must come whole. Call `settle` before reading.
    """

    def __cinit__(self, bint fold_case):
        self.fold_case = fold_case
        open_table(&self.terms, 0)

    def __dealloc__(self):
        release_table(&self.terms)
        release(&self.counts)
        release(&self.spans)
        release(&self.spellings)
        release(&self.waiting_text)

    cdef int add(self, const uint8_t *text, size_t size, int64_t row) except -1 nogil:
        """`text` is in a Buffer, so it can be read past its end."""
        reserve(&self.waiting_text, 2 * size + KEY_PREFIX)
        cdef Occurrence *found = &self.waiting[self.waiting_count]
        cdef uint8_t *to = self.waiting_text.data + self.waiting_text.size
        copy_ascii(to, text, size, False)
        found.start, found.size, found.row = self.waiting_text.size, size, row
        found.key.size = <uint32_t>size
        if not copy_ascii(to + size, text, size, self.fold_case):
            found.key.size = <uint32_t>write_key(to + size, text, size, self.fold_case)
        self.waiting_text.size += 2 * size
        self.waiting_count += 1
        if self.waiting_count == <size_t>BATCH or self.waiting_text.size > <size_t>WAITING_BYTES:
            self.settle()
        return 0

    cdef int settle(self) except -1 nogil:
        cdef const uint8_t *text = self.waiting_text.data
        cdef Occurrence *found
        cdef Count *count
        cdef size_t k
        for k in range(self.waiting_count):
            found = &self.waiting[k]
            found.key = key_in(&self.terms, text + found.start + found.size, found.key.size, 0)
            fetch(&self.terms, &found.key)
        for k in range(self.waiting_count):
            found = &self.waiting[k]
            found.id = find(&self.terms, &found.key).id or self.enter(&found.key)
            prefetch(count_of(self, found.id))
        for k in range(self.waiting_count):
            found = &self.waiting[k]
            self.offer(found.id, text + found.start, found.size, found.row)
            count = count_of(self, found.id)
            count.rows += (count.frequency == 0) | (count.last_row != found.row)
            count.frequency += 1
            count.last_row = found.row
        self.waiting_count = self.waiting_text.size = 0
        return 0

    cdef uint32_t enter(self, const Key *key) except 0 nogil:
        cdef uint32_t id = insert(&self.terms, key).id
        if id * sizeof(Count) > self.counts.size:
            append_zeros(&self.counts, sizeof(Count))
            append_zeros(&self.spans, sizeof(Span))
        return id

    cdef int offer(
        self, uint32_t id, const uint8_t *text, size_t size, int64_t row
    ) except -1 nogil:
        """Keeps a spelling if it is the earliest. Call it before counting the occurrence."""
        cdef Count *count = count_of(self, id)
        if count.frequency and count.first_row <= row:
            return 0
        count.first_row = row
        span_of(self, id)[0] = Span(self.spellings.size, size)
        return append(&self.spellings, text, size)

    def absorb(self, Tally other not None):
        """Adds the counts of another, which has seen other rows."""
        assert other is not self
        cdef const Count *count
        cdef const Span *span
        cdef Key key
        cdef uint32_t theirs, ours
        with nogil:
            for theirs in range(1, other.terms.count + 1):
                count, span = count_of(other, theirs), span_of(other, theirs)
                key = key_in(
                    &self.terms, text_of(&other.terms, theirs), size_of(&other.terms, theirs), 0
                )
                ours = self.enter(&key)
                self.offer(ours, other.spellings.data + span.start, span.size, count.first_row)
                count_of(self, ours).frequency += count.frequency
                count_of(self, ours).rows += count.rows

    def export(self, int64_t min_frequency):
        """The terms that are frequent enough, as the buffers of Arrow columns.

        They are the offsets and the data of keys and of spellings, then the first rows, the
        frequencies and the numbers of rows. All numbers are int64.
        """
        cdef Buffer out[7]
        cdef const Count *count
        cdef const Span *span
        cdef uint32_t id
        cdef size_t k
        for k in range(7):
            out[k] = Buffer(NULL, 0, 0)
        try:
            append_zeros(&out[0], sizeof(int64_t))
            append_zeros(&out[2], sizeof(int64_t))
            for id in range(1, self.terms.count + 1):
                count, span = count_of(self, id), span_of(self, id)
                if count.frequency >= min_frequency:
                    append_text(&out[0], text_of(&self.terms, id), size_of(&self.terms, id))
                    append_text(&out[2], self.spellings.data + span.start, span.size)
                    append(&out[4], &count.first_row, sizeof(int64_t))
                    append(&out[5], &count.frequency, sizeof(int64_t))
                    append(&out[6], &count.rows, sizeof(int64_t))
            return [contents(&out[k]) for k in range(7)]
        finally:
            for k in range(7):
                release(&out[k])


cdef inline Count *count_of(Tally tally, uint32_t id) noexcept nogil:
    return <Count *>tally.counts.data + id - 1


cdef inline Span *span_of(Tally tally, uint32_t id) noexcept nogil:
    return <Span *>tally.spans.data + id - 1


cdef int append_text(Buffer *offsets_and_data, const uint8_t *text, size_t size) except -1 nogil:
    append(offsets_and_data + 1, text, size)
    cdef int64_t end = <int64_t>offsets_and_data[1].size
    return append(offsets_and_data, &end, sizeof(end))
