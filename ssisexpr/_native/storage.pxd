from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy


cdef extern from "base/key.h" nogil:
    enum: KEY_PREFIX "SX_KEY_PREFIX"

    ctypedef struct Key "SxKey":
        uint64_t head, tail, hash
        const uint8_t *text
        uint32_t size, context

    Key sx_key(const uint8_t *text, uint32_t size, uint32_t context, const uint64_t *seed)

    bint likely "SX_LIKELY" (bint)
    bint unlikely "SX_UNLIKELY" (bint)
    void prefetch "SX_PREFETCH" (const void *)


# A zeroed Buffer is empty. KEY_PREFIX bytes past the capacity can be read, so any part is a key.
cdef struct Buffer:
    uint8_t *data
    size_t size, capacity


cdef struct Slot:
    uint64_t head, tail
    uint32_t size, context
    uint32_t id  # from 1, in order of arrival; 0 in an empty slot
    uint32_t value  # the owner's; starts as 0


# An open-addressed set of keys. A Slot moves when the table grows; its id stays.
cdef struct Table:
    Slot *slots
    size_t mask
    uint32_t count
    uint64_t seed[2]
    Buffer texts
    Buffer ends  # uint64: the text of an id runs from ends[id - 1] to ends[id]


cdef int grow(Buffer *buffer, size_t extra) except -1 nogil
cdef int append_zeros(Buffer *buffer, size_t size) except -1 nogil
cdef void release(Buffer *buffer) noexcept nogil
cdef bytes contents(const Buffer *buffer)

cdef int open_table(Table *table, size_t expected) except -1
cdef Slot *insert(Table *table, const Key *key) except NULL nogil
cdef void release_table(Table *table) noexcept nogil


cdef inline int reserve(Buffer *buffer, size_t extra) except -1 nogil:
    """Makes room for `extra` more bytes. Afterwards `data` is not NULL."""
    return 0 if likely(extra < buffer.capacity - buffer.size) else grow(buffer, extra)


cdef inline int append(Buffer *buffer, const void *data, size_t size) except -1 nogil:
    reserve(buffer, size)
    memcpy(buffer.data + buffer.size, data, size)
    buffer.size += size
    return 0


cdef inline Key key_in(
    const Table *table, const uint8_t *text, size_t size, uint32_t context
) noexcept nogil:
    return sx_key(text, <uint32_t>size, context, table.seed)


cdef inline const uint8_t *text_of(const Table *table, uint32_t id) noexcept nogil:
    return table.texts.data + (<const uint64_t *>table.ends.data)[id - 1]


cdef inline size_t size_of(const Table *table, uint32_t id) noexcept nogil:
    return <size_t>(text_of(table, id + 1) - text_of(table, id))


cdef inline Key key_held(const Table *table, const Slot *slot) noexcept nogil:
    cdef const uint8_t *text = <const uint8_t *>&slot.head
    if slot.size > KEY_PREFIX:
        text = text_of(table, slot.id)
    return key_in(table, text, slot.size, slot.context)


cdef inline void fetch(const Table *table, const Key *key) noexcept nogil:
    """Starts the slot that `find` will read on its way to the cache."""
    prefetch(table.slots + (key.hash & table.mask))


cdef inline void fetch_end(const Table *table, const Slot *slot) noexcept nogil:
    """The rest of a long key is two more steps away: its place in `ends`, and then its text."""
    if slot.size > KEY_PREFIX:
        prefetch(<const uint64_t *>table.ends.data + slot.id - 1)


cdef inline void fetch_text(const Table *table, const Slot *slot) noexcept nogil:
    if slot.size > KEY_PREFIX:
        prefetch(text_of(table, slot.id))


cdef inline Slot *find(const Table *table, const Key *key) noexcept nogil:
    """The slot that holds `key`, or else the empty one where it belongs."""
    cdef size_t at = key.hash & table.mask
    cdef Slot *slot = table.slots + at
    while slot.id:
        if (
            (slot.head ^ key.head) | (slot.tail ^ key.tail)
            | (slot.size ^ key.size) | (slot.context ^ key.context)
        ) == 0 and (
            key.size <= KEY_PREFIX or memcmp(text_of(table, slot.id), key.text, key.size) == 0
        ):
            break
        at = (at + 1) & table.mask
        slot = table.slots + at
    return slot
