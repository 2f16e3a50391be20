# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Growing buffers and hash tables. All the C memory of term mining and keys is allocated here."""

from libc.stdint cimport INT32_MAX
from libc.string cimport memset

import os


cdef extern from "base/memory.h" nogil:
    void *sx_calloc(size_t count, size_t size)
    void *sx_realloc(void *old, size_t size)
    void sx_free(void *memory)


cdef int out_of_memory() except -1 with gil:
    raise MemoryError


cdef int grow(Buffer *buffer, size_t extra) except -1 nogil:
    cdef size_t capacity = max(buffer.size + extra + 32, buffer.capacity + buffer.capacity // 2)
    cdef void *data = sx_realloc(buffer.data, capacity + KEY_PREFIX)
    if not data:
        return out_of_memory()
    buffer.data, buffer.capacity = <uint8_t *>data, capacity
    return 0


cdef int append_zeros(Buffer *buffer, size_t size) except -1 nogil:
    reserve(buffer, size)
    memset(buffer.data + buffer.size, 0, size)
    buffer.size += size
    return 0


cdef void release(Buffer *buffer) noexcept nogil:
    sx_free(buffer.data)
    buffer[0] = Buffer(NULL, 0, 0)


cdef bytes contents(const Buffer *buffer):
    return (<const char *>buffer.data)[:buffer.size] if buffer.size else b""


cdef int open_table(Table *table, size_t expected) except -1:
    """Readies a zeroed table. If this fails, the table must still be released."""
    cdef bytes seed = os.urandom(sizeof(table.seed))
    memcpy(table.seed, <const char *>seed, sizeof(table.seed))
    append_zeros(&table.ends, sizeof(uint64_t))
    cdef size_t slots = 64
    while is_crowded(expected, slots):
        slots *= 2
    return resize(table, slots)


cdef inline bint is_crowded(size_t count, size_t slots) noexcept nogil:
    return count > slots // 8 * 5


cdef int resize(Table *table, size_t count) except -1 nogil:
    cdef Slot *old = table.slots
    cdef Slot *slots = <Slot *>sx_calloc(count, sizeof(Slot))
    cdef size_t old_count = table.mask + 1 if old else 0, k
    cdef Key key
    if not slots:
        return out_of_memory()
    table.slots, table.mask = slots, count - 1
    for k in range(old_count):
        if k + 32 < old_count:
            fetch_end(table, old + k + 32)
            fetch_text(table, old + k + 16)
        if old[k].id:
            key = key_held(table, old + k)
            find(table, &key)[0] = old[k]
    sx_free(old)
    return 0


cdef Slot *insert(Table *table, const Key *key) except NULL nogil:
    """The slot of `key`, which is added if it is new."""
    cdef Slot *slot = find(table, key)
    if slot.id:
        return slot
    if table.count == INT32_MAX:
        out_of_memory()
    if is_crowded(table.count + 1, table.mask + 1):
        resize(table, 2 * (table.mask + 1))
        slot = find(table, key)
    cdef uint64_t end = table.texts.size + key.size
    reserve(&table.ends, sizeof(end))
    append(&table.texts, key.text, key.size)
    append(&table.ends, &end, sizeof(end))
    table.count += 1
    slot[0] = Slot(key.head, key.tail, key.size, key.context, table.count, 0)
    return slot


cdef void release_table(Table *table) noexcept nogil:
    sx_free(table.slots)
    table.slots = NULL
    release(&table.texts)
    release(&table.ends)
