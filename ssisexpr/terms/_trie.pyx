# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""The index of reference terms, which is a trie of tokens.

Each edge is a key of one index, whose context is the edge before it. Plurals are edges too, so the
text needs one probe for a token, and a Bloom filter spares most tokens even that.
"""

cimport cython
from libc.stdint cimport INT32_MAX

from ._index cimport add_cell, fetch_cell, open_index
from ._lexicon cimport Edit, append_edited, is_capital
from ._scanner cimport write_key
from .._native.storage cimport append, append_zeros, key_in, release, reserve

from ..errors import LimitError, show
from ..limits import MAX_TERM_TOKENS


cdef size_t MAX_TOKENS = MAX_TERM_TOKENS


@cython.final
cdef class Trie:
    """The reference terms, each under its number in `numbers`. Immutable.

    Of terms that read the same, the first stays.
    """

    def __cinit__(
        self, list terms, const uint32_t[::1] numbers, bint case_sensitive, Lexicon lexicon not None
    ):
        assert len(terms) == len(numbers) < TERM
        self.case_sensitive, self.term_count = case_sensitive, <size_t>len(terms)
        cdef size_t expected = 5 * self.term_count // 2
        open_index(&self.index, expected)
        reserve(&self.edges, expected * sizeof(Edge))
        append_zeros(&self.edges, sizeof(Edge))
        cdef list scanners = [Scanner(not case_sensitive) for _ in terms[:BATCH]]
        cdef Py_ssize_t start
        for start in range(0, len(terms), BATCH):
            self.add_batch(terms[start : start + BATCH], &numbers[start], scanners, lexicon)
        self.fill_filter()

    def __dealloc__(self):
        release(&self.index.cells)
        release(&self.edges)
        release(&self.texts)
        release(&self.filter_words)
        release(&self.key)
        release(&self.edits)
        release(&self.form)

    cdef int add_batch(
        self, list terms, const uint32_t *numbers, list scanners, Lexicon lexicon
    ) except -1:
        """Adding a term waits for a chain of cache misses, so the terms take each step together."""
        cdef Key *words = self.last_words
        cdef Key first
        cdef Scanner scanner
        cdef const Token *token
        cdef Py_ssize_t count = len(terms), k
        for k in range(count):
            scanner = <Scanner>scanners[k]
            scanner.begin_with(terms[k])
            if scanner.count - 1 > MAX_TOKENS:
                raise LimitError(
                    f"the term {show(terms[k])} is over the limit of {MAX_TOKENS} words and marks",
                    code="term-too-long",
                )
            token = scanner.tokens
            first = key_for(self, scanner.keys.data + token.start, token.key_size, 0)
            fetch_cell(&self.index, <uint32_t>first.hash)
            token = scanner.tokens + scanner.count - 2
            words[k] = key_in(&lexicon.words, scanner.keys.data + token.start, token.key_size, 0)
        lexicon.fetch_plurals(words, <size_t>count)
        for k in range(count):
            assert numbers[k] < self.term_count
            self.add(<Scanner>scanners[k], numbers[k] + 1, lexicon)
        return 0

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
        cdef Edge *edge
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
        cdef Edge *edge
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

    cdef Edge *edge(self, uint32_t context, const uint8_t *text, size_t size) except NULL:
        """Adds the edge if it is new, which may move the others."""
        cdef Key key = key_for(self, text, size, context)
        cdef Edge *edge = find_edge(self, &key)
        if edge.id:
            return edge
        if self.index.count == INT32_MAX:  # a context holds twice an id
            raise MemoryError
        cdef uint32_t id = <uint32_t>self.index.count + 1
        reserve(&self.edges, sizeof(Edge))
        self.edges.size += sizeof(Edge)
        edge = <Edge *>self.edges.data + id
        edge[0] = Edge(key.head, key.tail, key.size, context, id, 0, self.texts.size)
        if size > KEY_PREFIX:
            append(&self.texts, text, size)
        add_cell(&self.index, <uint32_t>key.hash, id)
        return edge

    cdef int fill_filter(self) except -1:
        cdef unsigned bits = 6
        while (<uint64_t>4 << bits) < self.index.count:
            bits += 1
        append_zeros(&self.filter_words, sizeof(uint64_t) << bits)
        self.filter = Filter(<uint64_t *>self.filter_words.data, self.index.seed[0] | 1, 64 - bits)

        cdef const Edge *edges = <const Edge *>self.edges.data
        cdef const Edge *before
        cdef uint64_t own
        cdef size_t id
        for id in range(1, self.index.count + 1):
            own = sketch(&self.filter, edges[id].head, edges[id].size)
            before = edges + edges[id].context // 2
            if not before.id and edges[id].value & TERM:
                enter_single(&self.filter, own)
            elif before.id and not before.context:
                enter_pair(&self.filter, sketch(&self.filter, before.head, before.size), own)
        return 0


cdef bint is_in_case(const uint8_t *word, size_t start, size_t end, bint capitals) noexcept:
    """Whether the ASCII letters of a part of `word` are all capitals, or else all small."""
    cdef size_t k
    for k in range(start, end):
        if c'a' <= word[k] | 32 <= c'z' and is_capital(word[k]) != capitals:
            return False
    return True
