cimport cython
from libc.stdint cimport int8_t, uint8_t, uint16_t, uint32_t

from ._scanner cimport Scanner, Token
from ._vocabulary cimport BY_FLAGS, PUNCTUATION, RARE, TO_PREDICT, TOKEN_BATCH, Vocabulary, Word


cdef extern from "terms/tagger.h" nogil:
    enum:
        ROWS "SX_ROWS"
        CLASSES "SX_CLASSES"
        MAX_SENTENCE "SX_MAX_SENTENCE"
        MAX_PASSAGE "SX_MAX_PASSAGE"
        MAX_SENTENCES "SX_MAX_SENTENCES"

    ctypedef struct Extent "SxExtent":
        uint16_t start, count, style

    ctypedef struct Passage "SxPassage":
        Word words[MAX_PASSAGE]
        Extent sentences[MAX_SENTENCES]
        size_t size, sentence_count

    void tag_passage "sx_tag" (const int8_t *weights, Passage *passage)


cdef enum Style:
    NORMAL, TITLE, CASELESS


# What the counter needs of a token, beside the tagger's Word.
cdef struct Item:
    Token token
    uint32_t entry  # in the vocabulary
    uint16_t facts  # the entry's; none in the gap between sentences
    bint opens  # a boundary stands before it


@cython.final
cdef class Sentence:
    cdef Scanner scanner
    cdef Vocabulary vocabulary
    cdef size_t cursor  # the scanner's next token
    cdef size_t known_start, known_end  # the scanner's tokens whose entries are in `known`
    cdef uint32_t known[TOKEN_BATCH]

    cdef Passage passage
    cdef Item passage_items[MAX_PASSAGE]

    # The latest sentence, which is a part of those two.
    cdef Word *words
    cdef Item *items
    cdef size_t count
    cdef Style style

    cdef int read(self) except -1 nogil
    cdef int read_passage(self) except -1 nogil
    cdef int begin_passage(self) except -1 nogil
    cdef int add_to_passage(self) except -1 nogil
    cdef const Token *peek(self) except? NULL nogil
    cdef int look_ahead(self) except -1 nogil
    cdef int take_words(self) except -1 nogil
    cdef int take_other(self, bint closing) except -1 nogil
    cdef void settle_style(self) noexcept nogil
