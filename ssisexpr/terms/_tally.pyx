# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""How often each term occurs, in how many rows, and how it is first spelled."""

cimport cython
from libc.stdint cimport UINT32_MAX
from libc.string cimport memcmp

from ._index cimport Cell, add_cell, cell_at, fetch_cell, likely_id, open_index
from ._scanner cimport copy_ascii, copy_padded, write_key
from .._native.storage cimport (
    KEY_PREFIX, append, append_zeros, contents, release, reserve, sx_key,
)


cdef enum:
    WAITING_BYTES = 1 << 16


@cython.final
cdef class Tally:
    """Counting is bound by cache misses, so terms wait in a batch while their records are fetched.

    Rows may come in any order, but each must come whole. Within a row, a term is counted either
    by its text or by its id. Call `settle` before reading.
    """

    def __cinit__(self, bint fold_case):
        self.fold_case = fold_case
        open_index(&self.index, 0)
        append_zeros(&self.records, UNIT)  # so that nothing starts at 0
        append_zeros(&self.spellings, 1)

    def __dealloc__(self):
        release(&self.index.cells)
        release(&self.records)
        release(&self.spellings)
        release(&self.waiting_text)

    cdef int add(self, const uint8_t *text, size_t size, int64_t row) except -1 nogil:
        """`text` is in a Buffer, so it can be read past its end."""
        self.hold(&self.texts[self.text_count], text, size, row)
        self.waiting_text.size += 2 * size
        self.text_count += 1
        if self.text_count == <size_t>BATCH or self.waiting_text.size > <size_t>WAITING_BYTES:
            self.settle()
        return 0

    cdef uint32_t id_of(self, const uint8_t *text, size_t size, int64_t row) except 0 nogil:
        """Notes the spelling of an occurrence, which `add_by_id` must then count."""
        cdef Text held
        self.hold(&held, text, size, row)
        cdef const uint8_t *key = self.waiting_text.data + held.start + size
        cdef uint32_t id = self.enter(key, held.key_size, hash_of(self, key, held.key_size))
        self.offer(id, key, text, held.size, row)
        return id

    cdef inline int hold(
        self, Text *held, const uint8_t *text, size_t size, int64_t row
    ) except -1 nogil:
        """Writes a spelling and its key past the end of `waiting_text`."""
        reserve(&self.waiting_text, 2 * size + KEY_PREFIX)
        cdef uint8_t *to = self.waiting_text.data + self.waiting_text.size
        held[0] = Text(self.waiting_text.size, <uint32_t>size, <uint32_t>size, 0, row)
        copy_padded(to, text, size)
        if not copy_ascii(to + size, text, size, self.fold_case):
            held.key_size = <uint32_t>write_key(to + size, text, size, self.fold_case)
        return 0

    cdef int settle(self) except -1 nogil:
        cdef const uint8_t *text = self.waiting_text.data
        cdef const uint8_t *key
        cdef Text *held
        cdef uint32_t id
        cdef size_t k
        for k in range(self.text_count):
            held = &self.texts[k]
            held.hash = hash_of(self, text + held.start + held.size, held.key_size)
            fetch_cell(&self.index, held.hash)
        self.settle_hits()
        for k in range(self.text_count):
            id = likely_id(&self.index, self.texts[k].hash)
            prefetch(record_of(self, id))
            prefetch(<uint8_t *>(<size_t>record_of(self, id) + sizeof(Record) + KEY_PREFIX))
        for k in range(self.text_count):
            held = &self.texts[k]
            key = text + held.start + held.size
            id = self.enter(key, held.key_size, held.hash)
            self.offer(id, key, text + held.start, held.size, held.row)
            count_once(record_of(self, id), held.row)
        self.text_count = self.waiting_text.size = 0
        return 0

    cdef void settle_hits(self) noexcept nogil:
        cdef size_t k
        for k in range(self.hit_count):
            count_once(record_of(self, self.hits[k].id), self.hits[k].row)
        self.hit_count = 0

    cdef inline uint32_t enter(
        self, const uint8_t *key, uint32_t key_size, uint32_t hash
    ) except 0 nogil:
        """The id of a key, which is added if it is new. `key` can be read past its end."""
        cdef size_t place = hash
        cdef const Cell *cell = cell_at(&self.index, place)
        cdef Record *record
        while cell.id:
            if cell.hash == hash:
                record = record_of(self, cell.id)
                if record.key_size == key_size and memcmp(key_after(record), key, key_size) == 0:
                    return cell.id
            place += 1
            cell = cell_at(&self.index, place)

        cdef size_t id = self.records.size // UNIT
        if id > UINT32_MAX:
            with gil:
                raise MemoryError
        reserve(&self.records, sizeof(Record) + key_size + UNIT)
        record = record_of(self, id)
        record[0] = Record(0, 0, 0, 0, 0, 0, key_size)
        copy_padded(key_after(record), key, key_size)
        self.records.size += UNIT * units_of(record)
        add_cell(&self.index, hash, <uint32_t>id)
        return <uint32_t>id

    cdef inline int offer(
        self, uint32_t id, const uint8_t *key, const uint8_t *text, uint32_t size, int64_t row
    ) except -1 nogil:
        """Keeps a spelling if it is the earliest."""
        cdef Record *record = record_of(self, id)
        if record.spelling_size and record.first_row <= row:
            return 0
        record.first_row, record.spelling, record.spelling_size = row, 0, size
        if size == record.key_size and memcmp(text, key, size) == 0:
            return 0
        record.spelling = self.spellings.size
        return append(&self.spellings, text, size)

    def absorb(self, Tally other not None):
        """Adds the counts of another, which has seen other rows."""
        assert other is not self
        cdef Record *record
        cdef const uint8_t *key
        cdef size_t theirs = 1
        cdef uint32_t ours
        with nogil:
            while UNIT * theirs < other.records.size:
                record = record_of(other, theirs)
                key = key_after(record)
                ours = self.enter(key, record.key_size, hash_of(self, key, record.key_size))
                self.offer(
                    ours, key, spelling_of(other, record), record.spelling_size, record.first_row
                )
                record_of(self, ours).frequency += record.frequency
                record_of(self, ours).rows += record.rows
                theirs += units_of(record)

    def export(self, int64_t min_frequency):
        """The terms that are frequent enough, as the buffers of Arrow columns.

        They are the offsets and the data of keys and of spellings, then the first rows, the
        frequencies and the numbers of rows. All numbers are int64.
        """
        cdef Buffer out[7]
        cdef Record *record
        cdef size_t id = 1, k
        for k in range(7):
            out[k] = Buffer(NULL, 0, 0)
        try:
            append_zeros(&out[0], sizeof(int64_t))
            append_zeros(&out[2], sizeof(int64_t))
            while UNIT * id < self.records.size:
                record = record_of(self, id)
                prefetch(<uint8_t *>(<size_t>record + 1024))
                if record.frequency >= min_frequency:
                    append_text(&out[0], key_after(record), record.key_size)
                    append_text(&out[2], spelling_of(self, record), record.spelling_size)
                    append(&out[4], &record.first_row, sizeof(int64_t))
                    append(&out[5], &record.frequency, sizeof(int64_t))
                    append(&out[6], &record.rows, sizeof(int64_t))
                id += units_of(record)
            return [contents(&out[k]) for k in range(7)]
        finally:
            for k in range(7):
                release(&out[k])


cdef inline uint32_t hash_of(Tally tally, const uint8_t *key, uint32_t size) noexcept nogil:
    return <uint32_t>sx_key(key, size, 0, tally.index.seed).hash


cdef inline uint8_t *key_after(Record *record) noexcept nogil:
    return <uint8_t *>(record + 1)


cdef inline size_t units_of(const Record *record) noexcept nogil:
    return (sizeof(Record) + record.key_size + UNIT - 1) // UNIT


cdef inline const uint8_t *spelling_of(Tally tally, Record *record) noexcept nogil:
    return tally.spellings.data + record.spelling if record.spelling else key_after(record)


cdef inline void count_once(Record *record, int64_t row) noexcept nogil:
    record.rows += (record.frequency == 0) | (record.last_row != row)
    record.frequency += 1
    record.last_row = row


cdef int append_text(Buffer *offsets_and_data, const uint8_t *text, size_t size) except -1 nogil:
    append(offsets_and_data + 1, text, size)
    cdef int64_t end = <int64_t>offsets_and_data[1].size
    return append(offsets_and_data, &end, sizeof(end))
