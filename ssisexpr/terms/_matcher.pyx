# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Finds reference terms in rows of text.

The terms form a trie of tokens. Each edge is a key of one table, whose context is the edge before
it. Plurals are edges too, so the text needs one probe for a token, and most need none: a
Bloom filter holds the terms of one token, and the first two tokens of the others.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort

from ._column cimport Column
from ._lexicon cimport Edit, Lexicon, acronym_plural, append_edited, is_capital
from ._scanner cimport (
    CAPITAL, SPACED, WORD, Character, Scanner, Token, is_finished, read_character, row_at,
    write_character, write_key,
)
from .._native.storage cimport (
    Buffer, Key, Slot, Table, append, append_zeros, contents, fetch, find, insert, key_in,
    open_table, release, release_table, reserve, unlikely,
)

from ..errors import LimitError, show
from ..limits import MAX_TERM_TOKENS


cdef extern from "base/compiler.h" nogil:
    uint64_t load64 "sx_load64" (const void *source)
    unsigned lowest_bit "sx_lowest_bit" (uint64_t word)


# The value of an edge.
cdef enum:
    TERM = (1 << 28) - 1  # the term that ends here, from 1; or 0
    ACRONYMS = 1 << 28  # it ends here only if the text is written like PCs, as "pcs" is no plural
    INFLECTED = 1 << 29  # it ends here as a plural, and so gives way to a term spelled like that
    CONTINUES = 1 << 30

cdef enum:
    LONGEST, SHORTEST, ALL

OVERLAPS = {"longest": LONGEST, "shortest": SHORTEST, "all": ALL}


cdef enum:  # where a sketch says which two bits of the filter's word are set
    FIRST_BIT = 36
    SECOND_BIT = 42


cdef struct Candidate:  # a token where a term may start
    Key key
    uint32_t at, continues


cdef inline uint32_t context_after(uint32_t edge, const Token *token) noexcept nogil:
    """Two words are always apart. Beside a mark, it matters whether a blank stands between."""
    return 2 * edge + (((token.flags & SPACED) | (token.flags & token[-1].flags & WORD)) != 0)


@cython.final
cdef class Trie:
    """The reference terms, each under its number in `numbers`. Immutable.

    Of terms that read the same, the first stays.
    """

    cdef Table edges
    cdef Buffer filter, key, edits, form
    cdef unsigned filter_shift
    cdef size_t term_count
    cdef readonly size_t depth  # the most tokens in a term
    cdef bint case_sensitive

    def __cinit__(self, list terms, list numbers, bint case_sensitive, Lexicon lexicon not None):
        cdef Scanner scanner = Scanner(not case_sensitive)
        self.case_sensitive, self.term_count = case_sensitive, <size_t>len(terms)
        open_table(&self.edges, 2 * self.term_count)
        for term, number in zip(terms, numbers, strict=True):
            assert 0 <= number < len(terms) < TERM
            scanner.begin_with(term)
            if scanner.count - 1 > MAX_TERM_TOKENS:
                raise LimitError(
                    f"the term {show(term)} is over the limit of {MAX_TERM_TOKENS} words and marks",
                    code="term-too-long",
                )
            self.add(scanner, number + 1, lexicon)
        self.fill_filter()

    def __dealloc__(self):
        release_table(&self.edges)
        release(&self.filter)
        release(&self.key)
        release(&self.edits)
        release(&self.form)

    cdef int add(self, Scanner scanner, uint32_t term, Lexicon lexicon) except -1:
        cdef const uint8_t *keys = scanner.keys.data
        cdef const Token *first = scanner.tokens
        cdef const Token *last = first + scanner.count - 1
        cdef const Token *token
        # Nothing matches across a control character, which is also what ends a row.
        while first <= last and keys[first.start] < c' ':
            first += 1
        while first <= last and keys[last.start] < c' ':
            last -= 1
        token = first
        while token < last and keys[token.start] >= c' ':
            token += 1
        if token != last:  # add no edge at all: a walk has room for only `depth` of them
            return 0

        cdef uint32_t context = 0
        cdef Slot *edge
        token = first
        while token < last:
            edge = self.edge(context, keys + token.start, token.key_size)
            edge.value |= CONTINUES
            token += 1
            context = context_after(edge.id, token)
        self.depth = max(self.depth, <size_t>(last - first + 1))
        edge = self.edge(context, keys + last.start, last.key_size)
        edge.value = edge.value & CONTINUES | preferred(edge.value & ~CONTINUES, term)
        if last.flags & WORD:
            self.add_plurals(context, scanner, last, term, lexicon)
        return 0

    cdef int add_plurals(
        self, uint32_t context, Scanner scanner, const Token *token, uint32_t term, Lexicon lexicon
    ) except -1:
        cdef const uint8_t *word = scanner.keys.data + token.start
        cdef const uint8_t *written = scanner.text.data + token.start
        cdef size_t size = token.key_size, k
        cdef Slot *edge
        cdef Edit edit, small_s = Edit(0, <const uint8_t *>"s", 1)
        cdef int capitals
        reserve(&self.key, size)
        lexicon.list_plurals(self.key.data, write_key(self.key.data, word, size, True), &self.edits)
        if self.case_sensitive and token.size > 1 and is_capital(written[token.size - 1]):
            append(&self.edits, &small_s, sizeof(Edit))  # IDs, though "ids" may be another word
        for k in range(self.edits.size // sizeof(Edit)):
            for capitals in range(1 + is_capital(word[size - 1])):
                self.form.size = 0
                edit = (<Edit *>self.edits.data)[k]
                append_edited(&self.form, word, size, edit, capitals)
                if not is_in_case(word, self.form.size - edit.size, size, capitals):
                    continue  # the plural of MAN is not Men
                edge = self.edge(context, self.form.data, self.form.size)
                if not edge.value & TERM or edge.value & ACRONYMS:
                    edge.value = edge.value & CONTINUES | term | INFLECTED
        if not self.case_sensitive:
            self.form.size = 0
            append_edited(&self.form, word, size, small_s, False)
            edge = self.edge(context, self.form.data, self.form.size)
            if not edge.value & TERM:
                edge.value |= term | INFLECTED | ACRONYMS
        return 0

    cdef Slot *edge(self, uint32_t context, const uint8_t *text, size_t size) except NULL:
        cdef Key key = key_in(&self.edges, text, size, context)
        return insert(&self.edges, &key)

    cdef int fill_filter(self) except -1:
        cdef unsigned bits = 6
        while (<uint64_t>4 << bits) < self.edges.count:
            bits += 1
        self.filter_shift = 64 - bits
        append_zeros(&self.filter, sizeof(uint64_t) << bits)
        self.form.size = 0
        append_zeros(&self.form, (self.edges.count + 1) * sizeof(uint64_t))

        cdef uint64_t *firsts = <uint64_t *>self.form.data  # by id, the sketch of each first edge
        cdef Slot edge
        cdef size_t k
        for k in range(self.edges.mask + 1):
            edge = self.edges.slots[k]
            if edge.id and not edge.context:
                firsts[edge.id] = sketch(edge.head, edge.size, self.edges.seed[0])
                if edge.value & TERM:
                    self.mark(firsts[edge.id])
        cdef uint64_t second
        for k in range(self.edges.mask + 1):
            edge = self.edges.slots[k]
            if edge.context:
                second = sketch(edge.head, edge.size, self.edges.seed[0])
                self.mark(paired(firsts[edge.context // 2], second))
        release(&self.form)
        return 0

    cdef void mark(self, uint64_t hash) noexcept:
        (<uint64_t *>self.filter.data)[hash >> self.filter_shift] |= (
            <uint64_t>1 << (hash >> FIRST_BIT & 63) | <uint64_t>1 << (hash >> SECOND_BIT & 63)
        )


cdef bint is_in_case(const uint8_t *word, size_t start, size_t end, bint capitals) noexcept:
    """Whether the ASCII letters of a part of `word` are all capitals, or else all small."""
    cdef size_t k
    for k in range(start, end):
        if c'a' <= word[k] | 32 <= c'z' and is_capital(word[k]) != capitals:
            return False
    return True


cdef inline uint32_t preferred(uint32_t first, uint32_t second) noexcept nogil:
    """Of two terms for the same text, the first, unless only the second is spelled that way."""
    if not first or (second and first & INFLECTED and not second & INFLECTED):
        return second
    return first


cdef inline uint64_t paired(uint64_t first, uint64_t second) noexcept nogil:
    return 3 * first + second


cdef inline uint64_t sketch(uint64_t head, uint32_t size, uint64_t seed) noexcept nogil:
    """A hash of a token's size and first eight bytes, at half the cost of its key's."""
    return ((head & ~<uint64_t>0 >> (64 - 8 * min(size, 8u))) ^ size) * (seed | 1)


cdef inline uint64_t may_hold(const uint64_t *filter, unsigned shift, uint64_t hash) noexcept nogil:
    cdef uint64_t bits = filter[hash >> shift]
    return bits >> (hash >> FIRST_BIT & 63) & bits >> (hash >> SECOND_BIT & 63) & 1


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
    cdef Buffer rows, terms, frequencies

    def __cinit__(self, Trie trie not None, str overlap, bint clean):
        self.trie, self.overlap = trie, OVERLAPS[overlap]
        self.scanner = Scanner(not trie.case_sensitive, clean)
        append_zeros(&self.counts, trie.term_count * sizeof(uint32_t))
        reserve(&self.endings, (trie.depth + 1) * sizeof(uint32_t))

    def __dealloc__(self):
        release(&self.counts)
        release(&self.counted)
        release(&self.candidates)
        release(&self.endings)
        release(&self.lowered)
        release(&self.rows)
        release(&self.terms)
        release(&self.frequencies)

    def search(self, Column column not None, int64_t start, int64_t stop, int64_t first_row):
        """The rows (int64), terms (int32) and frequencies (int64) found, by row and then term."""
        assert 0 <= start <= stop <= column.length
        self.rows.size = self.terms.size = self.frequencies.size = 0
        with nogil:
            while start < stop:
                start = column.load(self.scanner, start, stop, first_row)
                self.search_block()
        return contents(&self.rows), contents(&self.terms), contents(&self.frequencies)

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
        cdef size_t count = self.find_candidates(stop), free = 0, k, at, reach, length
        cdef const uint32_t *endings = <uint32_t *>self.endings.data
        for k in range(count):
            at = candidates[k].at
            if at < free:
                continue
            reach = self.walk(candidates + k, &candidates[k].key, 0)
            if self.trie.case_sensitive and self.lower_opening(tokens + at):
                lowered = key_in(&self.trie.edges, self.lowered.data, self.lowered.size, 0)
                reach = self.walk(candidates + k, &lowered, reach)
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
        cdef const Token *tokens = self.scanner.tokens
        cdef const Token *token
        cdef const uint8_t *keys = self.scanner.keys.data
        cdef const uint64_t *filter = <uint64_t *>self.trie.filter.data
        cdef Table edges = self.trie.edges
        cdef unsigned shift = self.trie.filter_shift
        cdef uint64_t seed = edges.seed[0], hash, following, singles, pairs
        cdef size_t base = 0, end, at
        while base < stop:
            end, singles, pairs = min(base + 64, stop), 0, 0
            token = tokens + end
            hash = sketch(load64(keys + token.start), token.key_size, seed)
            while token > tokens + base:
                token -= 1
                following, hash = hash, sketch(load64(keys + token.start), token.key_size, seed)
                singles = 2 * singles + may_hold(filter, shift, hash)
                pairs = 2 * pairs + may_hold(filter, shift, paired(hash, following))
            if self.trie.case_sensitive:  # an opening word may match without its capital
                for at in range(end - base):
                    pairs |= <uint64_t>(token[at].flags & ~(token + at - 1).flags & WORD) << at
            singles |= pairs
            while singles:
                at = lowest_bit(singles)
                singles &= singles - 1
                candidate.at, candidate.continues = <uint32_t>(base + at), pairs >> at & 1
                candidate.key = key_in(&edges, keys + token[at].start, token[at].key_size, 0)
                fetch(&edges, &candidate.key)
                candidate += 1
            base = end
        return <size_t>(candidate - first)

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

    cdef inline size_t walk(
        self, const Candidate *start, const Key *first, size_t reach
    ) noexcept nogil:
        """Follows the trie from a token, read as `first`, and notes the terms in `endings`.

        `reach` is how many of those an earlier walk has filled. Returns how many are filled now.
        """
        cdef uint32_t *endings = <uint32_t *>self.endings.data
        cdef const Token *token = self.scanner.tokens + start.at
        cdef const Slot *edge = find(&self.trie.edges, first)
        cdef Key key
        cdef size_t length = 0
        cdef uint32_t ending
        while edge.id:
            length += 1
            ending = edge.value & ~CONTINUES
            if unlikely(ending & ACRONYMS) and not acronym_plural(
                self.scanner.text.data + token.start, token.size
            ).dropped:
                ending = 0
            if length > reach:
                reach, endings[length] = length, ending
            else:
                endings[length] = preferred(endings[length], ending)
            if not (start.continues and edge.value & CONTINUES):
                break
            token += 1  # there is one: no edge is the mark that ends a row
            key = key_in(
                &self.trie.edges,
                self.scanner.keys.data + token.start,
                token.key_size,
                context_after(edge.id, token),
            )
            edge = find(&self.trie.edges, &key)
        return reach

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
        reserve(&self.rows, count * sizeof(int64_t))
        reserve(&self.terms, count * sizeof(int32_t))
        reserve(&self.frequencies, count * sizeof(int64_t))
        if count > 64:
            qsort(terms, count, sizeof(int32_t), compare_terms)
        for k in range(count):
            place = k
            if count <= 64:  # counting the smaller ones takes no branch, unlike sorting
                place = 0
                for other in range(count):
                    place += terms[other] < terms[k]
            (<int64_t *>(self.rows.data + self.rows.size))[place] = row
            (<int32_t *>(self.terms.data + self.terms.size))[place] = terms[k]
            (<int64_t *>(self.frequencies.data + self.frequencies.size))[place] = counts[terms[k]]
            counts[terms[k]] = 0
        self.rows.size += count * sizeof(int64_t)
        self.terms.size += count * sizeof(int32_t)
        self.frequencies.size += count * sizeof(int64_t)
        self.counted.size = 0
        return 0
