cimport cython
from libc.stdint cimport int8_t, uint8_t, uint16_t, uint32_t

from ._lexicon cimport Lexicon
from ._scanner cimport Scanner, Token
from .._native.storage cimport Key


cdef extern from "terms/tagger.h" nogil:
    enum:
        ROWS "SX_ROWS"
        CLASSES "SX_CLASSES"
        MAX_SENTENCE "SX_MAX_SENTENCE"
        NOUN "SX_NOUN"
        NOUNS "SX_NOUNS"
        NAME "SX_NAME"
        NAMES "SX_NAMES"
        ADJECTIVE "SX_ADJECTIVE"
        NUMBER "SX_NUMBER"
        PUNCTUATION "SX_PUNCTUATION"
        NO_WORD "SX_NO_WORD"
        TO_PREDICT "SX_TO_PREDICT"

    ctypedef struct Word "SxWord":
        uint32_t identity, signature, guess, last_part, beginning, ending
        uint16_t flags
        uint8_t capital_rate, shape, marks, tag
        bint is_first

    void tag_words "sx_tag" (const int8_t *weights, Word *words, size_t count, uint32_t style)


cdef enum:
    LONGEST_KEY = 48  # the lexicon holds no longer word
    RARE = 1  # the identity of a word that has none of its own
    BY_FLAGS = 1 << 10  # plus its flags, the signature of such a word

cdef enum Shape:
    NO_CASE, LOWER, CAPITALISED, UPPER, ONE_CAPITAL, MIXED

cdef enum Style:
    NORMAL, TITLE, CASELESS


cdef struct Item:
    Token token
    uint32_t traits  # from the lexicon
    uint8_t shape  # as written, whereas the tagger sees none in a CASELESS sentence
    bint opens  # a boundary stands before it
    Key key  # for the lexicon
    size_t part  # where the key's last hyphenated part begins
    uint8_t spelled[LONGEST_KEY + 16]  # the key's text, if not the scanner's


@cython.final
cdef class Sentence:
    cdef Lexicon lexicon
    cdef Scanner scanner
    cdef size_t cursor, count
    cdef Style style
    cdef Item items[MAX_SENTENCE]
    cdef Word padded[MAX_SENTENCE + 4]
    cdef Word *words

    cdef const Token *peek(self) except? NULL nogil
    cdef int read(self) except -1 nogil
    cdef void describe(self, const Token *token, bint repeated) noexcept nogil
    cdef void look_up_words(self) noexcept nogil
    cdef void settle_style(self) noexcept nogil
