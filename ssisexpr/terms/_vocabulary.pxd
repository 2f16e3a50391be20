cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from ._index cimport Index
from ._lexicon cimport Lexicon
from ._scanner cimport Scanner, Token
from .._native.storage cimport Buffer, Key


cdef extern from "terms/tagger.h" nogil:
    enum:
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
        uint32_t identity, last_part, beginning, ending
        uint16_t signature, guess, flags
        uint8_t capital_rate, shape, marks, tag, sentence
        bint is_first


cdef enum:
    TOKEN_BATCH = 128  # the most tokens to look up at once
    LONGEST_KEY = 48  # the lexicon holds no longer word
    RARE = 1  # the identity of a word that has none of its own
    BY_FLAGS = 1 << 10  # plus its flags, the signature of such a word

cdef enum Shape:
    NO_CASE, LOWER, CAPITALISED, UPPER, ONE_CAPITAL, MIXED

cdef enum Fact:
    TELLS_STYLE = 1 << 0  # it is in lower case in prose, and has a capital in a title
    HAS_CAPITALS = 1 << 1
    HAS_SMALL = 1 << 2
    IS_WORDLIKE = 1 << 3  # a word, or what stands for an address
    IS_ABBREVIATION = 1 << 4  # the period after it ends no sentence
    IS_NEGATION = 1 << 5  # the ending of haven't
    MAY_BE_IN_TERM = 1 << 6
    IS_ONLY_PLURAL = 1 << 7
    STARTS_WITH_CAPITAL = 1 << 8
    IS_COMMON_CAPITALISED = 1 << 9  # its first part is a common word, here with a capital


# What the counter made of a word when it was last a noun. All is 0 at first.
cdef struct Noun:
    uint32_t term  # its id in the tally, once it has one
    uint8_t rule  # by which its singular was found
    uint8_t kept  # the size of the singular, if that is the start of the word


# All that follows from a token's spelling. It fills one line of the processor's cache.
cdef struct Entry:
    uint64_t head, tail  # the spelling, as in a Key
    Word word  # with the tag that it has in lower case
    uint32_t facts
    Noun nouns[2]  # as it is written, and without its capital


# A new entry, which waits while the lexicon's slot comes to the cache.
cdef struct Draft:
    Token token
    uint32_t id
    Key key  # for the lexicon
    size_t part  # where the key's last hyphenated part begins
    uint8_t spelled[LONGEST_KEY + 16]  # the key's text, if not the scanner's


@cython.final
cdef class Vocabulary:
    cdef Lexicon lexicon
    cdef Scanner scanner
    cdef Index index
    cdef Buffer store
    cdef Entry *entries  # by id, from 1; they move when more are added
    cdef size_t count
    cdef Draft drafts[TOKEN_BATCH]
    cdef size_t draft_count

    cdef bint is_full(self) noexcept nogil
    cdef int forget(self) except -1 nogil
    cdef int look_up(self, const Token *tokens, size_t count, uint32_t *ids) except -1 nogil
    cdef uint32_t look_up_repeated(self, const Token *mark) except 0 nogil
    cdef int make_room(self, size_t more) except -1 nogil
    cdef uint32_t enter(self, const Key *spelling, const Token *token) except 0 nogil
    cdef uint32_t add_draft(self, const Token *token, bint repeated) noexcept nogil
    cdef void finish_drafts(self) noexcept nogil
    cdef uint32_t facts_of(self, const Draft *draft, uint32_t traits) noexcept nogil
