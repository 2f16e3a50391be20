cimport cython
from libc.stdint cimport uint8_t, uint32_t

from .._native.storage cimport Buffer, Slot, Table, find, key_in, Key


# A word's traits, which are the `value` of its slot.
cpdef enum Trait:
    FLAG_BITS = 13  # the lowest bits: what the dictionary says it can be
    COMMON_WORD = 1 << 0  # the dictionary has it in lower case
    SIGNATURE_SHIFT = 13  # 1 + its commonest class + 32 * the second; 0 if seen too seldom
    SIGNATURE_BITS = 10
    CAPITAL_RATE_SHIFT = 23  # how often it has a capital inside a sentence: 1 to 5, 0 if unknown
    CAPITAL_RATE_BITS = 3
    ABBREVIATION = 1 << 26  # the period after it ends no sentence
    NEVER_IN_TERM = 1 << 27
    ONLY_PLURAL = 1 << 28  # as a noun, it can be nothing else
    SMALL_IN_TITLE = 1 << 29
    CERTAIN = 1 << 30  # its commonest class will do in any context


# Makes one form of a word from another: drop some last characters, then add `size` bytes.
cdef struct Edit:
    size_t dropped
    const uint8_t *added
    size_t size


@cython.final
cdef class Lexicon:
    cdef Table words
    cdef Buffer links  # of Links, by id

    cdef bint find_singular(self, const uint8_t *key, size_t size, Edit *edit) noexcept nogil
    cdef Edit singular(
        self, const uint8_t *word, size_t size, const uint8_t *key, size_t key_size, bint guess
    ) noexcept nogil
    cdef void fetch_plurals(self, const Key *words, size_t count) noexcept nogil
    cdef int list_plurals(self, const uint8_t *key, size_t size, Buffer *edits) except -1 nogil


cdef Edit acronym_plural(const uint8_t *word, size_t size) noexcept nogil
cdef int append_edited(
    Buffer *to, const uint8_t *word, size_t size, Edit edit, bint capitals
) except -1 nogil
cdef size_t last_part(const uint8_t *key, size_t size) noexcept nogil


cdef inline const Slot *look_up(Lexicon lexicon, const uint8_t *text, size_t size) noexcept nogil:
    """The slot of a key. Its id and value are 0 if the lexicon lacks it."""
    cdef Key key = key_in(&lexicon.words, text, size, 0)
    return find(&lexicon.words, &key)


cdef inline bint is_capital(uint8_t byte) noexcept nogil:
    return c'A' <= byte <= c'Z'
