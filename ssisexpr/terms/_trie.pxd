cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from ._index cimport Cell, Index, cell_at
from ._lexicon cimport Lexicon
from ._scanner cimport SPACED, WORD, Scanner, Token
from .._native.storage cimport KEY_PREFIX, Buffer, Key, sx_key


cdef extern from "terms/filter.h" nogil:
    enum: SIFTED_AT_ONCE "SX_SIFTED_AT_ONCE"

    ctypedef struct Filter "SxFilter":
        uint64_t *words
        uint64_t seed
        unsigned shift

    ctypedef struct Sifted "SxSifted":
        uint64_t singles, pairs

    uint64_t sketch "sx_sketch" (const Filter *filter, uint64_t head, uint32_t size)
    void enter_single "sx_enter_single" (Filter *filter, uint64_t only)
    void enter_pair "sx_enter_pair" (Filter *filter, uint64_t first, uint64_t second)
    Sifted sift "sx_sift" (const Filter *filter, const uint64_t *sketches, size_t count)


cdef enum:
    BATCH = 16  # terms that are added together

# The value of an edge.
cdef enum:
    TERM = (1 << 28) - 1  # the term that ends here, from 1; or 0
    ACRONYMS = 1 << 28  # it ends here only if the text is written like PCs, as "pcs" is no plural
    INFLECTED = 1 << 29  # it ends here as a plural, and so gives way to a term spelled like that
    CONTINUES = 1 << 30


cdef struct Edge:
    uint64_t head, tail  # these four are as in its Key
    uint32_t size, context
    uint32_t id, value
    size_t text  # where Trie.texts has its token, if that is over KEY_PREFIX bytes


@cython.final
cdef class Trie:
    cdef Index index
    cdef Buffer edges  # of Edge, by id; edge 0 is all zeros, and stands for none
    cdef Buffer texts
    cdef Filter filter
    cdef Buffer filter_words, key, edits, form
    cdef Key last_words[BATCH]  # of the terms being added, for the lexicon
    cdef size_t term_count
    cdef size_t depth  # the most tokens in a term
    cdef bint case_sensitive

    cdef int add_batch(
        self, list terms, const uint32_t *numbers, list scanners, Lexicon lexicon
    ) except -1
    cdef int add(self, Scanner scanner, uint32_t term, Lexicon lexicon) except -1
    cdef int add_plurals(
        self, uint32_t context, Scanner scanner, const Token *token, uint32_t term, Lexicon lexicon
    ) except -1
    cdef Edge *edge(self, uint32_t context, const uint8_t *text, size_t size) except NULL
    cdef int fill_filter(self) except -1


cdef inline Key key_for(
    Trie trie, const uint8_t *text, size_t size, uint32_t context
) noexcept nogil:
    return sx_key(text, <uint32_t>size, context, trie.index.seed)


cdef inline Edge *find_edge(Trie trie, const Key *key) noexcept nogil:
    cdef size_t place = key.hash
    cdef const Cell *cell = cell_at(&trie.index, place)
    cdef Edge *edge
    while cell.id:
        edge = <Edge *>trie.edges.data + cell.id
        if cell.hash == <uint32_t>key.hash and (
            (edge.head ^ key.head) | (edge.tail ^ key.tail)
            | (edge.size ^ key.size) | (edge.context ^ key.context)
        ) == 0 and (
            key.size <= KEY_PREFIX or memcmp(trie.texts.data + edge.text, key.text, key.size) == 0
        ):
            return edge
        place += 1
        cell = cell_at(&trie.index, place)
    return <Edge *>trie.edges.data


cdef inline uint32_t context_after(uint32_t edge, const Token *token) noexcept nogil:
    """Two words are always apart. Beside a mark, it matters whether a blank stands between."""
    return 2 * edge + (((token.flags & SPACED) | (token.flags & token[-1].flags & WORD)) != 0)


cdef inline uint32_t preferred(uint32_t first, uint32_t second) noexcept nogil:
    """Of two terms for the same text, the first, unless only the second is spelled that way."""
    if not first or (second and first & INFLECTED and not second & INFLECTED):
        return second
    return first
