# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Builds nouns and noun phrases from tagged sentences, and counts them."""

cimport cython
from libc.stdint cimport INT64_MIN, UINT8_MAX, int8_t, int64_t, uint8_t, uint16_t, uint32_t

from ._column cimport Column
from ._lexicon cimport Edit, Lexicon, acronym_plural, append_edited, is_capital
from ._scanner cimport Scanner, copy_padded, row_at, write_key
from ._tagger cimport (
    CASELESS, CLASSES, MAX_PASSAGE, MAX_SENTENCES, ROWS, TITLE, Item, Passage, Sentence,
    tag_passage,
)
from ._tally cimport Tally, add_by_id
from ._vocabulary cimport (
    ADJECTIVE, IS_COMMON_CAPITALISED, IS_NEGATION, IS_ONLY_PLURAL, MAY_BE_IN_TERM, MIXED, NAME,
    NAMES, NO_WORD, NOUNS, NUMBER, STARTS_WITH_CAPITAL, UPPER, Entry, Noun, Word,
)
from .._native.storage cimport Buffer, append, contents, release, reserve, unlikely


cdef enum:  # the rules for a noun's singular, each of which tries the ones before it first
    AS_ACRONYM = 1
    BY_LEXICON = 2
    BY_GUESS = 3


cdef struct Member:  # a word that belongs in a term
    uint16_t at  # in the passage
    uint16_t joins  # whether it continues the run of the member before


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
    cdef bint is_in_run  # whether the last passage ended with a word of that run
    cdef size_t noun_row, noun_start  # in the scanner's block

    cdef size_t row  # of the latest sentence, in the scanner's block
    cdef int64_t next_row  # of the whole input, after the last that was counted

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
        self.tally, self.next_row = Tally(not case_sensitive), INT64_MIN

    def __dealloc__(self):
        release(&self.run)
        release(&self.noun)
        release(&self.keys)
        release(&self.places)

    def count(self, Column column not None, int64_t start, int64_t stop, int64_t first_row):
        assert 0 <= start <= stop <= column.length
        cdef const int8_t *weights = <const int8_t *><const char *>self.weights
        if first_row + start < self.next_row:  # the tally must see each noun's spelling again
            self.sentence.vocabulary.forget()
        self.next_row = first_row + stop
        with nogil:
            while start < stop:
                start = column.load(self.scanner, start, stop, first_row)
                self.sentence.cursor = self.row = 0
                while self.sentence.read_passage():
                    tag_passage(weights, &self.sentence.passage)
                    self.take_passage()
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

    cdef int take_passage(self) except -1 nogil:
        cdef const Passage *passage = &self.sentence.passage
        cdef const Item *items = self.sentence.passage_items
        cdef size_t rows[MAX_SENTENCES]
        cdef Member members[MAX_PASSAGE]
        cdef size_t k
        for k in range(passage.sentence_count):
            self.row = row_at(self.scanner, items[passage.sentences[k].start].token.start, self.row)
            rows[k] = self.row
        cdef bint has_runs = self.phrases or not self.nested
        for k in range(self.list_members(members, has_runs)):
            if has_runs and not members[k].joins:
                self.close_run()
            self.extend_run(members[k].at, rows[passage.words[members[k].at].sentence])
        return 0

    cdef size_t list_members(self, Member *members, bint has_runs) noexcept nogil:
        """Takes no branch by the text. Only a sentence cut for its length ends within a run."""
        cdef const Word *words = self.sentence.passage.words
        cdef const Item *items = self.sentence.passage_items
        cdef uint8_t last_tag = NUMBER if has_runs or self.case_sensitive else NAMES
        cdef bint is_in_run = self.is_in_run, belongs
        cdef size_t count = 0, at
        for at in range(self.sentence.passage.size - 1):
            # The haven of haven't and the don of don't are no nouns, whatever the tagger says.
            belongs = (
                ((items[at].facts & MAY_BE_IN_TERM) != 0)
                & (words[at].tag <= last_tag)
                & ((items[at + 1].facts & IS_NEGATION) == 0)
            )
            members[count] = Member(<uint16_t>at, is_in_run & (not items[at].opens))
            count += belongs
            is_in_run = belongs | (is_in_run & (words[at].tag == NO_WORD))
        self.is_in_run = is_in_run
        return count

    cdef inline int extend_run(self, size_t at, size_t row) except -1 nogil:
        cdef const Item *item = &self.sentence.passage_items[at]
        cdef const Word *tagged = &self.sentence.passage.words[at]
        cdef uint16_t style = self.sentence.passage.sentences[tagged.sentence].style
        cdef uint8_t tag = tagged.tag
        if self.case_sensitive and not item.opens and item.facts & STARTS_WITH_CAPITAL:
            tag = NAMES if tag == NOUNS or tag == NAMES else NAME if tag <= ADJECTIVE else tag

        # Outside a title, a common word that opens a sentence owes its capital to its place.
        cdef bint is_lowered = (
            item.opens & ((item.facts & IS_COMMON_CAPITALISED) != 0)
            & (tag != NAME) & (tag != NAMES) & (style != TITLE)
        )
        cdef const uint8_t *word = self.scanner.text.data + item.token.start
        cdef size_t size = item.token.size
        if unlikely(is_lowered):
            word, size = self.scanner.keys.data + item.token.start, item.token.key_size

        cdef Entry *entry = self.sentence.vocabulary.entries + item.entry
        self.run_length += 1
        if tag <= NAMES:
            self.phrase_length, self.before_noun = self.run_length, self.run.size
            self.noun_row, self.noun_start = row, item.token.start
            self.take_noun(
                item, word, size, &entry.nouns[is_lowered], singular_rule(entry, tag, style)
            )
        if self.phrases and self.run_length < self.max_length:
            append_word(&self.run, word, size)
            self.run.data[self.run.size] = c' '
            self.run.size += 1
        return 0

    cdef inline int take_noun(
        self, const Item *item, const uint8_t *word, size_t size, Noun *known, uint8_t rule
    ) except -1 nogil:
        """Counts a noun if nouns count by themselves, and keeps its singular if that is needed."""
        cdef bint is_counted = self.nouns and self.nested
        cdef bint is_counted_by_id = is_counted and not self.is_locating
        if unlikely(known.rule != rule):
            known[0] = Noun(0, rule, 0)
        if self.phrases or not (is_counted_by_id and known.term):
            self.noun.size = 0
            if known.kept:
                append_word(&self.noun, word, known.kept)
            else:
                known.kept = self.find_singular(item, word, size, rule)
        if not is_counted_by_id:
            return self.add(&self.noun) if is_counted else 0
        cdef int64_t row = self.scanner.first_row + <int64_t>self.noun_row
        if unlikely(not known.term):
            known.term = self.tally.id_of(self.noun.data, self.noun.size, row)
        add_by_id(self.tally, known.term, row)
        return 0

    cdef int find_singular(
        self, const Item *item, const uint8_t *word, size_t size, uint8_t rule
    ) except -1 nogil:
        """Appends it to `noun`, and returns what Noun.kept should be."""
        cdef const uint8_t *key = self.scanner.keys.data + item.token.start
        cdef Edit edit
        if rule == AS_ACRONYM:
            edit = acronym_plural(word, size)
        else:
            edit = self.lexicon.singular(word, size, key, item.token.key_size, rule == BY_GUESS)
        append_edited(&self.noun, word, size, edit, is_capital(word[size - 1]))
        return 0 if edit.size or self.noun.size > UINT8_MAX else <int>self.noun.size

    cdef inline int close_run(self) except -1 nogil:
        if self.phrases and 2 <= self.phrase_length <= self.max_length:
            self.run.size = self.before_noun
            append_word(&self.run, self.noun.data, self.noun.size)
            self.add(&self.run)
        elif self.nouns and not self.nested and self.phrase_length:
            self.add(&self.noun)
        self.run.size = self.run_length = self.phrase_length = 0
        return 0

    cdef inline int add(self, const Buffer *term) except -1 nogil:
        cdef int64_t row = self.scanner.first_row + <int64_t>self.noun_row
        if self.is_locating:
            return self.add_place(term, row)
        return self.tally.add(term.data, term.size, row)

    cdef int add_place(self, const Buffer *term, int64_t row) except -1 nogil:
        cdef const uint32_t *row_ends = <const uint32_t *>self.scanner.row_ends.data
        cdef int64_t place[2]
        place[0] = row
        place[1] = <int64_t>self.noun_start
        if self.noun_row:
            place[1] -= row_ends[self.noun_row - 1] + 1
        reserve(&self.keys, term.size)
        self.keys.size += write_key(
            self.keys.data + self.keys.size, term.data, term.size, not self.case_sensitive
        )
        append(&self.keys, "\n", 1)
        return append(&self.places, place, sizeof(place))


cdef inline uint8_t singular_rule(const Entry *entry, uint8_t tag, uint16_t style) noexcept nogil:
    """An unknown SSRS or DBATools is a name, whatever its tag."""
    cdef uint8_t shape = entry.word.shape
    cdef bint is_plural = (tag == NOUNS) | (tag == NAMES) | ((entry.facts & IS_ONLY_PLURAL) != 0)
    cdef bint may_guess = (
        (tag == NOUNS) & (shape != MIXED) & ((shape != UPPER) | (style == CASELESS))
    )
    return <uint8_t>(AS_ACRONYM + is_plural + may_guess)


cdef inline int append_word(Buffer *to, const uint8_t *word, size_t size) except -1 nogil:
    """Leaves room for one byte more. `word` can be read past its end."""
    reserve(to, size)
    copy_padded(to.data + to.size, word, size)
    to.size += size
    return 0
