cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from ._index cimport Cell, Index, cell_at
from ._lexicon cimport Lexicon
from ._scanner cimport SPACED, WORD, Scanner, Token
from .._native.storage cimport KEY_PREFIX, Buffer, Key, sx_key


cdef enum:
    BATCH = 16  # terms that are added together
    SIFTED_AT_ONCE = 64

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


cdef struct Sifted:  # a bit for each token where a term may start
    uint64_t singles  # a term of one token
    uint64_t pairs  # a longer one


@cython.final
cdef class Trie:
    cdef Index index
    cdef Buffer edges  # of Edge, by id; edge 0 is all zeros, and stands for none
    cdef Buffer texts
    cdef Buffer filter, key, edits, form
    cdef Key last_words[BATCH]  # of the terms being added, for the lexicon
    cdef unsigned filter_shift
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


cdef Sifted sift(Trie trie, const uint8_t *keys, const Token *tokens, size_t count) noexcept nogil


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
