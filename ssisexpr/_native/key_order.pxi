# Keys are sorted seven bytes at a time, by radix, and only those that tie are read further.

cdef enum:
    WORD_BYTES = 7
    FEW = 40  # so many entries are sorted by insertion


cdef struct Entry:
    uint64_t word  # seven bytes of the key, then how many are left, up to 8 for "more"
    int64_t row


cdef struct Stretch:
    size_t start, count
    size_t depth  # the bytes before the entries' words, in which they all agree


cdef inline uint64_t word_at(const Texts *keys, size_t row, size_t depth) noexcept nogil:
    cdef const uint8_t *text = text_at(keys, row) + depth
    cdef size_t k, left = size_at(keys, row) - depth
    cdef uint64_t word = 0
    if left > WORD_BYTES:
        for k in range(8):
            word |= <uint64_t>text[k] << (56 - 8 * k)
        return word >> 8 << 8 | 8
    for k in range(left):
        word |= <uint64_t>text[k] << (56 - 8 * k)
    return word | left


@cython.final
cdef class Sorter:
    cdef Texts keys
    cdef Entry *entries
    cdef Entry *spare
    cdef uint8_t *is_first
    cdef Buffer waiting  # of Stretch

    def __dealloc__(self):
        release(&self.waiting)

    cdef int run(self) except -1 nogil:
        cdef size_t row
        cdef Stretch stretch = Stretch(0, self.keys.count, 0)
        for row in range(self.keys.count):
            self.entries[row] = Entry(word_at(&self.keys, row, 0), <int64_t>row)
        memset(self.is_first, 1, self.keys.count)
        append(&self.waiting, &stretch, sizeof(Stretch))
        while self.waiting.size:
            self.waiting.size -= sizeof(Stretch)
            memcpy(&stretch, self.waiting.data + self.waiting.size, sizeof(Stretch))
            if stretch.count <= FEW:
                self.sort_few(stretch)
            else:
                self.divide(stretch)
        return 0

    cdef int sort_few(self, Stretch stretch) except -1 nogil:
        cdef Entry *entries = self.entries + stretch.start
        cdef Entry moved
        cdef size_t k, at
        for k in range(1, stretch.count):
            moved, at = entries[k], k
            while at and entries[at - 1].word > moved.word:
                entries[at] = entries[at - 1]
                at -= 1
            entries[at] = moved
        at = 0
        for k in range(1, stretch.count + 1):
            if k == stretch.count or entries[k].word != entries[at].word:
                if k - at > 1:
                    self.break_tie(Stretch(stretch.start + at, k - at, stretch.depth))
                at = k
        return 0

    cdef int divide(self, Stretch stretch) except -1 nogil:
        """Deals the entries out by the highest eight bits in which their words differ."""
        cdef Entry *entries = self.entries + stretch.start
        cdef uint64_t differing = 0
        cdef size_t k, digit
        for k in range(stretch.count):
            differing |= entries[k].word ^ entries[0].word
        if not differing:
            return self.break_tie(stretch)
        cdef unsigned shift = sx_highest_bit(differing | 0x80) - 7
        cdef size_t places[256]
        memset(places, 0, sizeof(places))
        for k in range(stretch.count):
            places[entries[k].word >> shift & 255] += 1
        cdef Stretch part = Stretch(stretch.start, 0, stretch.depth)
        for digit in range(256):
            part.count, places[digit] = places[digit], part.start - stretch.start
            if part.count > 1:
                append(&self.waiting, &part, sizeof(Stretch))
            part.start += part.count
        for k in range(stretch.count):
            digit = entries[k].word >> shift & 255
            self.spare[places[digit]] = entries[k]
            places[digit] += 1
        memcpy(entries, self.spare, stretch.count * sizeof(Entry))
        return 0

    cdef int break_tie(self, Stretch stretch) except -1 nogil:
        """Entries with one word are equal keys, or else wait with their next words."""
        cdef Entry *entries = self.entries + stretch.start
        cdef size_t k
        if entries[0].word & 255 <= WORD_BYTES:
            memset(self.is_first + stretch.start + 1, 0, stretch.count - 1)
            return 0
        stretch.depth += WORD_BYTES
        for k in range(stretch.count):
            entries[k].word = word_at(&self.keys, <size_t>entries[k].row, stretch.depth)
        return append(&self.waiting, &stretch, sizeof(Stretch))


def sort(keys):
    """The rows in the order of their keys, equals as they came; and which of those start a key."""
    cdef Sorter sorter = Sorter()
    sorter.keys = texts_of(keys)
    cdef size_t size = sizeof(Entry) * sorter.keys.count
    entries, spare, is_first = map(pa.allocate_buffer, [size, size, sorter.keys.count])
    sorter.entries, sorter.spare = <Entry *>address(entries), <Entry *>address(spare)
    sorter.is_first = <uint8_t *>address(is_first)
    with nogil:
        sorter.run()
    del spare
    return np.frombuffer(entries, np.int64)[1::2].copy(), np.frombuffer(is_first, bool)


cdef inline int compare(const Texts *a, size_t i, const Texts *b, size_t k) noexcept nogil:
    cdef size_t ours = size_at(a, i), theirs = size_at(b, k)
    cdef int order = memcmp(text_at(a, i), text_at(b, k), min(ours, theirs))
    return order if order else (ours > theirs) - (ours < theirs)


def merge_ranks(left, right):
    """Takes the lesser of two inputs' next keys, the left one in a tie, until both end.

    Gives each input's ranks, which count the changes of key along the way.
    """
    cdef Texts[2] keys = [texts_of(left), texts_of(right)]
    results = [pa.allocate_buffer(8 * len(array)) for array in (left, right)]
    cdef (int64_t *)[2] ranks = [<int64_t *>address(results[0]), <int64_t *>address(results[1])]
    cdef size_t[2] at = [0, 0]
    cdef size_t side, last = 0
    cdef int64_t rank = -1
    with nogil:
        while at[0] < keys[0].count or at[1] < keys[1].count:
            side = at[0] == keys[0].count or (
                at[1] < keys[1].count and compare(keys, at[0], keys + 1, at[1]) > 0
            )
            if rank < 0 or compare(keys + last, at[last] - 1, keys + side, at[side]):
                rank += 1
            ranks[side][at[side]] = rank
            at[side] += 1
            last = side
    return [np.frombuffer(result, np.int64) for result in results]
