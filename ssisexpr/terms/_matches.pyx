# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""What a lookup has found, written straight into Arrow's memory."""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, uint8_t

from ._scanner cimport copy_padded, utf8_of
from .._native.storage cimport KEY_PREFIX, append, append_zeros, release

import pyarrow as pa

from ..errors import LimitError


@cython.final
cdef class Spellings:
    """The reference terms as they were given, in the order of their numbers. Immutable."""

    cdef Buffer text, offsets

    def __cinit__(self, list terms not None):
        cdef bytes encoded
        append_zeros(&self.offsets, sizeof(size_t))
        for term in terms:
            encoded = utf8_of(term)
            append(&self.text, <const char *>encoded, <size_t>len(encoded))
            append(&self.offsets, &self.text.size, sizeof(size_t))

    def __dealloc__(self):
        release(&self.text)
        release(&self.offsets)


@cython.final
cdef class Matches:
    def __dealloc__(self):
        release(&self.list)

    def columns(self, Spellings spellings not None):
        """The arrays Row, Term and Frequency. `spellings` has the terms that were searched for."""
        cdef const Match *matches = <const Match *>self.list.data
        cdef const size_t *starts = <const size_t *>spellings.offsets.data
        cdef size_t count = self.list.size // sizeof(Match), size = 0, k, term
        for k in range(count):
            size += starts[matches[k].term + 1] - starts[matches[k].term]
        if size > INT32_MAX:
            raise LimitError(
                "the terms found in one batch of rows are over Arrow's limit of 2 GiB",
                code="text-too-long",
            )
        sizes = 8 * count, 4 * (count + 1), size + <size_t>KEY_PREFIX, 8 * count
        row_buffer, offset_buffer, text_buffer, frequency_buffer = map(pa.allocate_buffer, sizes)
        cdef int64_t *rows = <int64_t *><size_t>row_buffer.address
        cdef int32_t *offsets = <int32_t *><size_t>offset_buffer.address
        cdef uint8_t *text = <uint8_t *><size_t>text_buffer.address
        cdef int64_t *frequencies = <int64_t *><size_t>frequency_buffer.address
        cdef const uint8_t *source = spellings.text.data
        cdef size_t end = 0
        with nogil:
            offsets[0] = 0
            for k in range(count):
                rows[k], frequencies[k] = matches[k].row, matches[k].frequency
                term = matches[k].term
                copy_padded(text + end, source + starts[term], starts[term + 1] - starts[term])
                end += starts[term + 1] - starts[term]
                offsets[k + 1] = <int32_t>end
        return [
            pa.Array.from_buffers(pa.int64(), count, [None, row_buffer]),
            pa.Array.from_buffers(pa.string(), count, [None, offset_buffer, text_buffer[:size]]),
            pa.Array.from_buffers(pa.int64(), count, [None, frequency_buffer]),
        ]

    def add_to(self, int64_t[::1] totals not None):
        """Adds each frequency to its term's total. It holds the GIL, so threads may share those."""
        cdef Match match
        for match in (<const Match *>self.list.data)[: self.list.size // sizeof(Match)]:
            assert match.term < len(totals)
            totals[match.term] += match.frequency
