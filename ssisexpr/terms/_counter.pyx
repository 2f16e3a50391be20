# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Builds nouns and noun phrases from tagged sentences, and counts them."""

cimport cython
from libc.stdint cimport int8_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcmp

from ._column cimport Column
from ._lexicon cimport Edit, Lexicon, Trait, acronym_plural, append_edited, is_capital, look_up
from ._scanner cimport CAPITAL, WORD, Scanner, is_connector, read_character, row_at, write_key
from .._native.storage cimport Buffer, Key, append, contents, release, reserve
from ._tagger cimport (
    ADJECTIVE, CAPITALISED, CASELESS, CLASSES, MIXED, NAME, NAMES, NOUNS,
    NUMBER, ROWS, TITLE, UPPER, Item, Sentence, tag_words,
)
from ._tally cimport Tally


@cython.final
cdef class Counter:
    """One thread's counts. It takes rows in any order. After an error it must be dropped."""

    cdef readonly Scanner scanner
    cdef readonly Tally tally
    cdef Sentence sentence
    cdef Lexicon lexicon
    cdef bytes weights
    cdef bint nouns, phrases, nested, case_sensitive
    cdef size_t max_length

    # The run of nouns, adjectives and numbers so far, and its last noun in the singular.
    cdef Buffer run, noun
    cdef size_t run_length, phrase_length, before_noun
    cdef size_t row, noun_start  # in the scanner's block

    cdef bint is_locating
    cdef Buffer keys, places

    def __cinit__(
        self, Lexicon lexicon not None, bytes weights not None, *,
        bint nouns, bint phrases, bint nested, bint case_sensitive, bint clean, size_t max_length,
    ):
        assert len(weights) == ROWS * CLASSES
        self.scanner = Scanner(True, clean)
        self.sentence = Sentence(lexicon, self.scanner)
        self.lexicon, self.weights = lexicon, weights
        self.nouns, self.phrases, self.nested = nouns, phrases, nested
        self.case_sensitive, self.max_length = case_sensitive, max_length
        self.tally = Tally(not case_sensitive)

    def __dealloc__(self):
        release(&self.run)
        release(&self.noun)
        release(&self.keys)
        release(&self.places)

    def count(self, Column column not None, int64_t start, int64_t stop, int64_t first_row):
        assert 0 <= start <= stop <= column.length
        cdef const int8_t *weights = <const int8_t *><const char *>self.weights
        with nogil:
            while start < stop:
                start = column.load(self.scanner, start, stop, first_row)
                self.sentence.cursor = self.row = 0
                while self.sentence.read():
                    tag_words(
                        weights, self.sentence.words, self.sentence.count, self.sentence.style
                    )
                    self.take_sentence()
                self.close_run()
            self.tally.settle()

    def locate(self, Column column not None, int64_t start, int64_t stop, int64_t first_row):
        """Lists the terms that `count` would count: each one's key with LF, and two int64.

        Those are its row, and where its last noun begins in the scanner's copy of the row.
        """
        self.is_locating, self.keys.size, self.places.size = True, 0, 0
        self.count(column, start, stop, first_row)
        self.is_locating = False
        return contents(&self.keys), contents(&self.places)

    cdef int take_sentence(self) except -1 nogil:
        cdef const Item *item
        cdef size_t at
        cdef bint belongs
        for at in range(self.sentence.count):
            item = &self.sentence.items[at]
            belongs = (
                item.token.flags & WORD
                and self.sentence.words[at].tag <= NUMBER
                and not item.traits & Trait.NEVER_IN_TERM
                and not self.is_negated(at)
            )
            if self.run_length and (item.opens or not belongs):
                self.close_run()
            if belongs:
                self.extend_run(at)
        return 0

    cdef int extend_run(self, size_t at) except -1 nogil:
        cdef const Item *item = &self.sentence.items[at]
        cdef const uint8_t *key = self.scanner.keys.data + item.token.start
        cdef const uint8_t *word = self.scanner.text.data + item.token.start
        cdef size_t size = item.token.size
        cdef uint8_t tag = self.sentence.words[at].tag
        cdef bint has_capital = read_character(word).kind == CAPITAL
        if self.case_sensitive and not item.opens and tag <= ADJECTIVE and has_capital:
            tag = NAMES if tag == NOUNS or tag == NAMES else NAME
        if item.opens and tag != NAME and tag != NAMES and self.is_capitalised_by_place(at):
            word, size = key, item.token.key_size

        cdef Edit edit
        self.run_length += 1
        if tag <= NAMES:
            # An unknown SSRS or DBATools is a name, whatever its tag.
            if tag == NOUNS or tag == NAMES or item.traits & Trait.ONLY_PLURAL:
                edit = self.lexicon.singular(
                    word, size, key, item.token.key_size,
                    tag == NOUNS and item.shape != MIXED
                    and (item.shape != UPPER or self.sentence.style == CASELESS),
                )
            else:
                edit = acronym_plural(word, size)
            self.noun.size = 0
            append_edited(&self.noun, word, size, edit, is_capital(word[size - 1]))
            self.phrase_length, self.before_noun = self.run_length, self.run.size
            self.noun_start = item.token.start
            if self.nouns and self.nested:
                self.add(&self.noun)
        if self.phrases and self.run_length < self.max_length:
            append(&self.run, word, size)
            append(&self.run, " ", 1)
        return 0

    cdef int close_run(self) except -1 nogil:
        if self.phrases and 2 <= self.phrase_length <= self.max_length:
            self.run.size = self.before_noun
            append(&self.run, self.noun.data, self.noun.size)
            self.add(&self.run)
        elif self.nouns and not self.nested and self.phrase_length:
            self.add(&self.noun)
        self.run.size = self.run_length = self.phrase_length = 0
        return 0

    cdef inline bint is_negated(self, size_t at) noexcept nogil:
        """The haven of haven't and the don of don't are no nouns, whatever the tagger says."""
        if at + 1 == self.sentence.count:
            return False
        cdef const Key *following = &self.sentence.items[at + 1].key
        return following.size == 2 and memcmp(following.text, b"'t", 2) == 0

    cdef bint is_capitalised_by_place(self, size_t at) noexcept nogil:
        """Whether an opening word is a common one with a capital, outside a title."""
        cdef const Item *item = &self.sentence.items[at]
        if item.shape != CAPITALISED or self.sentence.style == TITLE:
            return False
        cdef const uint8_t *key = self.scanner.keys.data + item.token.start
        cdef size_t size = 0
        while size < item.token.key_size and not is_connector(key[size]):
            size += 1
        return size > 1 and look_up(self.lexicon, key, size).value & Trait.COMMON_WORD

    cdef int add(self, const Buffer *term) except -1 nogil:
        self.row = row_at(self.scanner, self.noun_start, self.row)
        cdef int64_t row = self.scanner.first_row + <int64_t>self.row
        if self.is_locating:
            return self.add_place(term, row)
        return self.tally.add(term.data, term.size, row)

    cdef int add_place(self, const Buffer *term, int64_t row) except -1 nogil:
        cdef const uint32_t *row_ends = <const uint32_t *>self.scanner.row_ends.data
        cdef int64_t place[2]
        place[0] = row
        place[1] = <int64_t>self.noun_start - (row_ends[self.row - 1] + 1 if self.row else 0)
        reserve(&self.keys, term.size)
        self.keys.size += write_key(
            self.keys.data + self.keys.size, term.data, term.size, not self.case_sensitive
        )
        append(&self.keys, "\n", 1)
        return append(&self.places, place, sizeof(place))
