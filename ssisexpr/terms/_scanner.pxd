cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from .._native.storage cimport Buffer


cdef extern from "terms/characters.h" nogil:
    enum:
        INVALID "SX_INVALID"
        BLANK "SX_BLANK"
        COMBINING "SX_COMBINING"
        DIGIT "SX_DIGIT"
        LETTER "SX_LETTER"
        SMALL "SX_SMALL"
        CAPITAL "SX_CAPITAL"

    ctypedef struct Character "SxCharacter":
        uint32_t code, folded
        uint8_t kind, size

    Character read_character "sx_read_character" (const uint8_t *text)
    Character compose "sx_compose" (uint32_t first, Character second)
    uint32_t write_character "sx_write_character" (uint8_t *to, uint32_t code)


cdef extern from "terms/window.h" nogil:
    void copy_padded "sx_copy_padded" (uint8_t *to, const uint8_t *text, size_t size)
    bint copy_ascii "sx_copy_ascii" (uint8_t *to, const uint8_t *text, size_t size, bint fold_case)


cdef extern from "terms/markup/common.h" nogil:
    const uint8_t AS_NAME "SX_AS_NAME[0]"
    const uint8_t AS_SEAM "SX_AS_SEAM[0]"


# A token with neither WORD nor ENDING is a mark: one character that is a boundary. The end of a row
# is the mark NUL, and an empty line is the mark LF.
cdef enum:
    WORD = 1
    SPACED = 2  # a blank stands before it
    ENDING = 4  # an apostrophe and the letters after it
    WIDE = 8  # it may hold more than ASCII


# Its spelling is `size` bytes of Scanner.text from `start`, and its key `key_size` of Scanner.keys.
cdef struct Token:
    uint32_t start, size, key_size, flags


@cython.final
cdef class Scanner:
    cdef Buffer text, keys, row_ends, store
    cdef Token *tokens  # tokens[-1] is the one before
    cdef size_t count, capacity, position, end, refills
    cdef int64_t first_row
    cdef bint fold_case, clean
    cdef public bint cancelled

    cdef void clear(self, int64_t first_row) noexcept nogil
    cdef int add_row(self, const uint8_t *text, size_t size) except -1 nogil
    cdef int begin(self) except -1 nogil
    cdef int begin_with(self, str text) except -1
    cdef int refill(self, size_t used) except -1 nogil
    cdef int take_token(self) except -1 nogil
    cdef size_t take_word(self, size_t start, uint32_t flags) noexcept nogil
    cdef void emit(self, size_t start, size_t size, uint32_t flags) noexcept nogil
    cdef int refuse(self, size_t position) except -1 nogil


cdef bytes utf8_of(str text)
cdef size_t write_key(uint8_t *to, const uint8_t *text, size_t size, bint fold_case) noexcept nogil


cdef inline bint is_connector(uint8_t byte) noexcept nogil:
    return byte == c'-' or byte == c'_'


cdef inline bint is_finished(Scanner scanner) noexcept nogil:
    """Whether the scanner's tokens run to the end of its last row."""
    return scanner.position == scanner.end


cdef inline size_t row_at(Scanner scanner, size_t position, size_t row) noexcept nogil:
    """Which of the scanner's rows holds `position`, given that none before `row` does."""
    while (<const uint32_t *>scanner.row_ends.data)[row] < position:
        row += 1
    return row
