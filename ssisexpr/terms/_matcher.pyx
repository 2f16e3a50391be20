# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Finds reference terms in rows of text."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort

from ._column cimport Column
from ._index cimport fetch_cell, likely_id
from ._lexicon cimport acronym_plural
from ._matches cimport Match, Matches
from ._scanner cimport (
    CAPITAL, WORD, Character, Scanner, Token, is_finished, read_character, row_at, write_character,
)
from ._trie cimport (
    ACRONYMS, CONTINUES, SIFTED_AT_ONCE, TERM, Edge, Filter, Sifted, Trie, context_after, find_edge,
    key_for, preferred, sift, sketch,
)
from .._native.storage cimport (
    Buffer, Key, append, append_zeros, prefetch, release, reserve, unlikely,
)


cdef extern from "base/compiler.h" nogil:
    uint64_t load64 "sx_load64" (const void *source)
    uint64_t scalar "sx_scalar" (uint64_t value)
    unsigned lowest_bit "sx_lowest_bit" (uint64_t word)


cdef enum:
    LONGEST, SHORTEST, ALL

OVERLAPS = {"longest": LONGEST, "shortest": SHORTEST, "all": ALL}


cdef struct Candidate:  # a token where a term may start
    Key key
    uint32_t at
    uint32_t continues  # whether the term may go on, or lack the token's opening capital


cdef int compare_terms(const void *one, const void *other) noexcept nogil:
    return (<const int32_t *>one)[0] - (<const int32_t *>other)[0]


@cython.final
cdef class Matcher:
    """What one thread needs to search with a Trie. After an error it must be dropped."""

    cdef Trie trie
    cdef readonly Scanner scanner
    cdef int overlap
    cdef size_t row  # the scanner's row that `counts` is for
    cdef Buffer counts  # uint32 by term
    cdef Buffer counted  # int32: the terms whose count is not 0
    cdef Buffer candidates  # of Candidate
    cdef Buffer endings  # uint32 by number of tokens: the term that ends there
    cdef Buffer lowered
    cdef Matches found

    def __cinit__(self, Trie trie not None, str overlap, bint clean):
        self.trie, self.overlap = trie, OVERLAPS[overlap]
        self.scanner, self.found = Scanner(not trie.case_sensitive, clean), Matches()
        append_zeros(&self.counts, trie.term_count * sizeof(uint32_t))
        reserve(&self.endings, (trie.depth + 1) * sizeof(uint32_t))

    def __dealloc__(self):
        release(&self.counts)
        release(&self.counted)
        release(&self.candidates)
        release(&self.endings)
        release(&self.lowered)

    def search(self, Column column not None, int64_t start, int64_t stop, int64_t first_row):
        """The Matches, by row and then term. The next search overwrites them."""
        assert 0 <= start <= stop <= column.length
        self.found.list.size = 0
        with nogil:
            while start < stop:
                start = column.load(self.scanner, start, stop, first_row)
                self.search_block()
        return self.found

    cdef int search_block(self) except -1 nogil:
        self.row = 0
        while not is_finished(self.scanner):
            self.scanner.refill(self.search_tokens(self.scanner.count - self.trie.depth - 1))
        self.search_tokens(self.scanner.count - 1)  # the last token ends a row
        return self.close_row()

    cdef Py_ssize_t search_tokens(self, size_t stop) except -1 nogil:
        """Counts the terms that start before token `stop`. Returns where the search goes on."""
        reserve(&self.candidates, (stop + 1) * sizeof(Candidate))
        cdef const Token *tokens = self.scanner.tokens
        cdef const Candidate *candidates = <Candidate *>self.candidates.data
        cdef Key lowered
        cdef uint32_t ending
        cdef size_t count = self.find_candidates(stop), free = 0, k, at, reach, length
        cdef const uint32_t *endings = <uint32_t *>self.endings.data
        self.fetch_edges(count)
        for k in range(count):
            at = candidates[k].at
            if at < free:
                continue
            if not candidates[k].continues:  # the commonest case, which needs no walk
                ending = self.ending_at(find_edge(self.trie, &candidates[k].key), tokens + at)
                if ending:
                    self.count(ending, tokens[at].start)
                continue
            reach = self.walk(tokens + at, &candidates[k].key, 0)
            if self.trie.case_sensitive and self.lower_opening(tokens + at):
                lowered = key_for(self.trie, self.lowered.data, self.lowered.size, 0)
                reach = self.walk(tokens + at, &lowered, reach)
            if self.overlap == LONGEST:
                while reach and not endings[reach]:
                    reach -= 1
                if reach:
                    self.count(endings[reach], tokens[at].start)
                    free = at + reach
                continue
            for length in range(1, reach + 1):
                if endings[length]:
                    self.count(endings[length], tokens[at].start)
                    if self.overlap == SHORTEST:
                        free = at + length
                        break
        return <Py_ssize_t>max(free, stop)

    cdef size_t find_candidates(self, size_t stop) noexcept nogil:
        """Sifts 64 tokens at a time into bits, and then lists those that pass.

        So the sifting takes no branch by the text, and no load waits to learn where a store goes.
        """
        cdef Candidate *first = <Candidate *>self.candidates.data
        cdef Candidate *candidate = first
        cdef const Token *tokens
        cdef const uint8_t *keys = self.scanner.keys.data
        cdef Filter filter = self.trie.filter
        cdef uint64_t sketches[SIFTED_AT_ONCE + 1]
        cdef Sifted sifted
        cdef uint64_t passed
        cdef size_t base = 0, count, at
        while base < stop:
            tokens, count = self.scanner.tokens + base, min(stop - base, <size_t>SIFTED_AT_ONCE)
            for at in range(count + 1):
                sketches[at] = scalar(
                    sketch(&filter, load64(keys + tokens[at].start), tokens[at].key_size)
                )
            sifted = sift(&filter, sketches, count)
            if self.trie.case_sensitive:  # an opening word may match without its capital
                for at in range(count):
                    sifted.pairs |= (
                        <uint64_t>(tokens[at].flags & ~(tokens + at - 1).flags & WORD) << at
                    )
            passed = sifted.singles | sifted.pairs
            while passed:
                at = lowest_bit(passed)
                passed &= passed - 1
                candidate.at, candidate.continues = <uint32_t>(base + at), sifted.pairs >> at & 1
                candidate.key = key_for(self.trie, keys + tokens[at].start, tokens[at].key_size, 0)
                fetch_cell(&self.trie.index, <uint32_t>candidate.key.hash)
                candidate += 1
            base += count
        return <size_t>(candidate - first)

    cdef void fetch_edges(self, size_t count) noexcept nogil:
        """Starts each candidate's first edge, and the cell of its second, on their way."""
        cdef const Candidate *candidates = <Candidate *>self.candidates.data
        cdef const Edge *edges = <const Edge *>self.trie.edges.data
        cdef Key key
        cdef uint32_t id
        cdef size_t k
        for k in range(count):
            id = likely_id(&self.trie.index, <uint32_t>candidates[k].key.hash)
            prefetch(edges + id)
            prefetch(&edges[id].value)
            if candidates[k].continues:
                key = self.key_after(id, self.scanner.tokens + candidates[k].at + 1)
                fetch_cell(&self.trie.index, <uint32_t>key.hash)

    cdef inline Key key_after(self, uint32_t edge, const Token *token) noexcept nogil:
        """The key of the edge that `token` would take from there."""
        cdef const uint8_t *text = self.scanner.keys.data + token.start
        return key_for(self.trie, text, token.key_size, context_after(edge, token))

    cdef int lower_opening(self, const Token *token) except -1 nogil:
        """If a capital opens a sentence here, puts the word in `lowered` without it."""
        cdef const uint8_t *word = self.scanner.keys.data + token.start
        cdef Character first = read_character(word)
        if token[-1].flags & WORD or first.kind != CAPITAL:
            return False
        self.lowered.size = 0
        reserve(&self.lowered, token.key_size)
        self.lowered.size = write_character(self.lowered.data, first.folded)
        append(&self.lowered, word + first.size, token.key_size - first.size)
        return True

    cdef size_t walk(self, const Token *token, const Key *first, size_t reach) noexcept nogil:
        """Follows the trie from a token, read as `first`, and notes the terms in `endings`.

        `reach` is how many of those an earlier walk has filled. Returns how many are filled now.
        """
        cdef uint32_t *endings = <uint32_t *>self.endings.data
        cdef const Edge *edge = find_edge(self.trie, first)
        cdef Key key
        cdef size_t length = 0
        cdef uint32_t ending
        while edge.id:
            length += 1
            ending = self.ending_at(edge, token)
            if length > reach:
                reach, endings[length] = length, ending
            else:
                endings[length] = preferred(endings[length], ending)
            if not edge.value & CONTINUES:
                break
            token += 1  # there is one: no edge is the mark that ends a row
            key = self.key_after(edge.id, token)
            edge = find_edge(self.trie, &key)
        return reach

    cdef inline uint32_t ending_at(self, const Edge *edge, const Token *token) noexcept nogil:
        """The term that ends when `token` takes `edge`, with its flags, or else 0."""
        if unlikely(edge.value & ACRONYMS) and not acronym_plural(
            self.scanner.text.data + token.start, token.size
        ).dropped:
            return 0
        return edge.value & ~CONTINUES

    cdef inline int count(self, uint32_t ending, size_t position) except -1 nogil:
        cdef int32_t term = <int32_t>(ending & TERM) - 1
        cdef uint32_t *counts = <uint32_t *>self.counts.data
        cdef size_t row = row_at(self.scanner, position, self.row)
        if row != self.row:
            self.close_row()
            self.row = row
        counts[term] += 1
        return append(&self.counted, &term, sizeof(term)) if counts[term] == 1 else 0

    cdef int close_row(self) except -1 nogil:
        cdef int32_t *terms = <int32_t *>self.counted.data
        cdef uint32_t *counts = <uint32_t *>self.counts.data
        cdef size_t count = self.counted.size // sizeof(int32_t), k, other, place
        cdef int64_t row = self.scanner.first_row + <int64_t>self.row
        reserve(&self.found.list, count * sizeof(Match))
        cdef Match *matches = <Match *>(self.found.list.data + self.found.list.size)
        if count > 64:
            qsort(terms, count, sizeof(int32_t), compare_terms)
        for k in range(count):
            place = k
            if count <= 64:  # counting the smaller ones takes no branch, unlike sorting
                place = 0
                for other in range(count):
                    place += terms[other] < terms[k]
            matches[place] = Match(row, <uint32_t>terms[k], counts[terms[k]])
            counts[terms[k]] = 0
        self.found.list.size += count * sizeof(Match)
        self.counted.size = 0
        return 0
