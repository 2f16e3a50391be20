# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Gathers the scanner's tokens into sentences, and those into passages for the tagger."""

cimport cython
from libc.string cimport memcmp, memset

from ._lexicon cimport Lexicon
from ._scanner cimport AS_SEAM, ENDING, SPACED, WORD, is_finished
from ._vocabulary cimport (
    CAPITALISED, HAS_CAPITALS, HAS_SMALL, IS_ABBREVIATION, IS_WORDLIKE, LOWER, NO_WORD, NUMBER,
    TELLS_STYLE, Entry,
)
from .._native.storage cimport likely


cdef enum:
    GAP = 2  # the tagger looks this far to each side

WEIGHT_BYTES = ROWS * CLASSES


@cython.final
cdef class Sentence:
    """The latest sentence read from a scanner that folds case, and the passage that it ends.

    A sentence here is the grammarian's: it ends at a full stop, an empty line or the end of a row,
    and runs on over commas. Read all that the scanner holds, and set `cursor` to 0 whenever it
    begins anew.
    """

    def __cinit__(self, Lexicon lexicon not None, Scanner scanner not None):
        self.scanner, self.vocabulary = scanner, Vocabulary(lexicon, scanner)
        fill_gap(self.passage.words, self.passage_items)

    cdef int read(self) except -1 nogil:
        """Reads the next sentence alone, and returns whether there was one."""
        self.begin_passage()
        return self.add_to_passage()

    cdef int read_passage(self) except -1 nogil:
        """Reads as many sentences as are sure to fit, and returns whether there were any."""
        self.begin_passage()
        while self.passage.size + MAX_SENTENCE + GAP <= <size_t>MAX_PASSAGE:
            if not self.add_to_passage():
                break
        return self.passage.sentence_count != 0

    cdef int begin_passage(self) except -1 nogil:
        self.passage.size, self.passage.sentence_count = GAP, 0
        if self.vocabulary.is_full():
            self.vocabulary.forget()
            self.known_end = 0
        return 0

    cdef int add_to_passage(self) except -1 nogil:
        """Reads a sentence, and returns whether there was one."""
        cdef Passage *passage = &self.passage
        cdef const uint8_t *keys = self.scanner.keys.data
        cdef const Token *token
        cdef uint8_t first
        cdef bint closing = False
        self.words, self.items = passage.words + passage.size, self.passage_items + passage.size
        self.count = 0
        while self.count < <size_t>MAX_SENTENCE:
            token = self.peek()
            if not token:
                break
            first = keys[token.start]
            if first == 0 or first == c'\n' or first == AS_SEAM:
                if self.count and first != AS_SEAM:
                    break
                self.cursor += 1
            elif closing and (token.flags & SPACED or keys[token[-1].start] == AS_SEAM):
                break
            elif token.flags & WORD:
                self.take_words()
                closing = False
            else:
                closing = self.take_other(closing)
        if not self.count:
            return False
        self.settle_style()
        fill_gap(self.words + self.count, self.items + self.count)
        passage.sentences[passage.sentence_count] = Extent(
            <uint16_t>passage.size, <uint16_t>self.count, <uint16_t>self.style
        )
        passage.sentence_count += 1
        passage.size += self.count + GAP
        return True

    cdef inline const Token *peek(self) except? NULL nogil:
        """The token at the cursor, whose entry is then known, or NULL at the end."""
        if likely(self.cursor < self.known_end) or self.look_ahead():
            return self.scanner.tokens + self.cursor
        return NULL

    cdef int look_ahead(self) except -1 nogil:
        self.known_end = 0
        if self.cursor == self.scanner.count:
            if is_finished(self.scanner):
                return False
            self.scanner.refill(self.cursor)
            self.cursor = 0
        cdef size_t count = min(self.scanner.count - self.cursor, <size_t>TOKEN_BATCH)
        self.vocabulary.look_up(self.scanner.tokens + self.cursor, count, self.known)
        self.known_start, self.known_end = self.cursor, self.cursor + count
        return True

    cdef inline int take_words(self) except -1 nogil:
        """Takes the word at the cursor, and the known ones that follow it."""
        cdef const Token *tokens = self.scanner.tokens + self.cursor
        cdef const uint32_t *ids = self.known + (self.cursor - self.known_start)
        cdef const Entry *entries = self.vocabulary.entries
        cdef Word *words = self.words + self.count
        cdef Item *items = self.items + self.count
        cdef size_t most = min(self.known_end - self.cursor, MAX_SENTENCE - self.count), k = 0
        while k < most and tokens[k].flags & WORD:
            words[k] = entries[ids[k]].word
            items[k] = item_of(tokens + k, entries, ids[k])
            k += 1
        self.cursor += k
        self.count += k
        return 0

    cdef inline int take_other(self, bint closing) except -1 nogil:
        """Takes an ending, or a run of one mark. Returns whether a blank now ends the sentence."""
        cdef const uint8_t *keys = self.scanner.keys.data
        cdef Item *item = self.items + self.count
        item[0] = item_of(
            self.scanner.tokens + self.cursor,
            self.vocabulary.entries,
            self.known[self.cursor - self.known_start],
        )
        self.cursor += 1
        cdef const Token *following = self.peek()
        cdef bint is_repeated = False
        while not item.token.flags & ENDING and repeats(keys, &item.token, following):
            self.cursor += 1
            following, is_repeated = self.peek(), True
        if is_repeated:
            item.entry = self.vocabulary.look_up_repeated(&item.token)
            item.facts = <uint16_t>self.vocabulary.entries[item.entry].facts
        self.words[self.count] = self.vocabulary.entries[item.entry].word
        self.count += 1

        cdef uint8_t first = keys[item.token.start]
        if first == c'.':
            return keys[following.start] == 0 or not item[-1].facts & IS_ABBREVIATION
        return closing or first == c'!' or first == c'?'

    cdef void settle_style(self) noexcept nogil:
        """Neither loop takes a branch by the text."""
        cdef Word *words = self.words
        cdef const Item *items = self.items
        cdef size_t count = self.count, telling = 0, capitalised = 0, k
        cdef uint32_t seen = 0, tells
        for k in range(count):
            words[k].is_first = not seen & IS_WORDLIKE
            tells = items[k].facts & TELLS_STYLE & ((seen & IS_WORDLIKE) != 0)
            telling += tells
            capitalised += tells & ((items[k].facts & HAS_CAPITALS) != 0)
            seen |= items[k].facts

        cdef bint is_cased = (seen & (HAS_CAPITALS | HAS_SMALL)) == HAS_CAPITALS | HAS_SMALL
        cdef bint is_title = (telling != 0) & (10 * capitalised >= 7 * telling)
        self.style = CASELESS if not is_cased else TITLE if is_title else NORMAL

        cdef uint8_t number = <uint8_t>self.passage.sentence_count, shape, tag
        cdef bint is_plain
        for k in range(count):
            shape, tag = <uint8_t>(words[k].shape * is_cased), words[k].tag
            # A capital can always make a noun a name.
            is_plain = (words[k].is_first | is_title) & (shape == CAPITALISED) & (tag > NUMBER)
            is_plain |= shape <= LOWER
            words[k].tag = tag if is_plain else <uint8_t>TO_PREDICT
            words[k].shape, words[k].sentence = shape, number


cdef inline Item item_of(const Token *token, const Entry *entries, uint32_t id) noexcept nogil:
    cdef Item item
    item.token, item.entry, item.facts = token[0], id, <uint16_t>entries[id].facts
    item.opens = not token[-1].flags & WORD
    return item


cdef inline void fill_gap(Word *words, Item *items) noexcept nogil:
    memset(words, 0, GAP * sizeof(Word))
    words[0].tag = words[1].tag = NO_WORD
    items[0].facts = items[1].facts = 0


cdef inline bint repeats(const uint8_t *keys, const Token *mark, const Token *other) noexcept nogil:
    """`other` exists, since the end of the row follows every other mark."""
    return (
        keys[other.start] == keys[mark.start]
        and not other.flags & (WORD | ENDING | SPACED)
        and other.key_size == mark.key_size
        and memcmp(keys + other.start, keys + mark.start, mark.key_size) == 0
    )
