# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Rows' keys as bytes: packing them, numbering them, sorting them and merging them.

pyarrow keeps no hash table from one batch to the next, cannot merge, and sorts bytes slowly.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memchr, memcmp, memcpy, memset

from .storage cimport (
    KEY_PREFIX, Buffer, Key, Slot, Table, append, fetch, fetch_end, fetch_text, find, insert,
    key_in, open_table, release, release_table,
)

import numpy as np
import pyarrow as pa


cdef extern from "base/compiler.h" nogil:
    unsigned sx_highest_bit(uint64_t word)


cdef struct Texts:
    const int64_t *offsets
    const uint8_t *data
    size_t count


cdef void *address(buffer) except? NULL:
    return NULL if buffer is None else <void *><uintptr_t>buffer.address


cdef Texts texts_of(array) except *:
    """The values of a large_binary array, which must outlive them."""
    if array.type != pa.large_binary():
        raise TypeError(f"keys must be large_binary, not {array.type}")
    array.validate(full=True)
    _, offsets, data = array.buffers()
    cdef Texts texts = Texts(<int64_t *>address(offsets), <uint8_t *>address(data), len(array))
    if texts.count:
        texts.offsets += <size_t>array.offset
    if not texts.data:
        texts.data = <const uint8_t *>""
    return texts


cdef inline size_t size_at(const Texts *texts, size_t row) noexcept nogil:
    return <size_t>(texts.offsets[row + 1] - texts.offsets[row])


cdef inline const uint8_t *text_at(const Texts *texts, size_t row) noexcept nogil:
    return texts.data + texts.offsets[row]


include "key_packing.pxi"
include "key_order.pxi"


cdef Texts packed_texts(keys) except *:
    """Hashing reads a little past a key's end, and `pack` leaves room for that."""
    cdef Texts texts = texts_of(keys)
    if texts.count and keys.buffers()[2].size < texts.offsets[texts.count] + KEY_PREFIX:
        raise ValueError("these keys were not made by pack")
    return texts


cdef enum:
    AHEAD = 32  # the keys whose slots are fetched together


@cython.final
cdef class KeyTable:
    """Numbers the different keys that `pack` made, from 0, in order of arrival."""

    cdef Table table

    def __cinit__(self):
        open_table(&self.table, 0)

    def __dealloc__(self):
        release_table(&self.table)

    def __len__(self):
        return self.table.count

    @property
    def nbytes(self):
        """The memory that it may hold before many more keys come."""
        return self.table.texts.size + self.table.ends.size + 3 * sizeof(Slot) * self.table.count

    def hashes(self, keys):
        """A number for each key, which is seldom another key's. Each table has its own."""
        cdef Texts texts = packed_texts(keys)
        result = pa.allocate_buffer(8 * texts.count)
        cdef uint64_t *hashes = <uint64_t *>address(result)
        cdef size_t row
        for row in range(texts.count):
            hashes[row] = key_in(&self.table, text_at(&texts, row), size_at(&texts, row), 0).hash
        return pa.Array.from_buffers(pa.int64(), texts.count, [None, result])

    def numbers(self, keys, bint adding):
        """Each key's number. A new key is added, or else is given -1."""
        cdef Texts texts = packed_texts(keys)
        result = pa.allocate_buffer(8 * texts.count)
        cdef int64_t *numbers = <int64_t *>address(result)
        cdef Key waiting[AHEAD]
        cdef size_t row = 0, count, k
        cdef Slot *slot
        while row < texts.count:
            count = min(<size_t>AHEAD, texts.count - row)
            for k in range(count):
                waiting[k] = key_in(
                    &self.table, text_at(&texts, row + k), size_at(&texts, row + k), 0
                )
                fetch(&self.table, waiting + k)
            for k in range(count):
                fetch_end(&self.table, self.table.slots + (waiting[k].hash & self.table.mask))
            for k in range(count):
                fetch_text(&self.table, self.table.slots + (waiting[k].hash & self.table.mask))
            for k in range(count):
                slot = find(&self.table, waiting + k)
                if adding and not slot.id:
                    slot = insert(&self.table, waiting + k)
                numbers[row + k] = <int64_t>slot.id - 1
            row += count
        return np.frombuffer(result, np.int64)
