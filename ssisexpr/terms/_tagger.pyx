# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Gathers the scanner's tokens into sentences, and describes them for the tagger."""

cimport cython
from libc.string cimport memcmp, memcpy, memset

from ._lexicon cimport Trait, look_up
from ._scanner cimport (
    AS_NAME, AS_SEAM, CAPITAL, ENDING, SMALL, SPACED, WIDE, WORD, Character, is_connector,
    is_finished, read_character,
)
from .._native.storage cimport Slot, fetch, find, key_in


cdef extern from "terms/window.h" nogil:
    ctypedef struct Survey "SxSurvey":
        uint32_t capitals, small, digits, connectors

    Survey survey "sx_survey" (const uint8_t *text, size_t size)


cdef enum:
    SELDOM_CAPITAL = 3  # the highest capital rate of a word that is no name

cdef enum:
    HAS_DIGIT = 1
    HAS_CONNECTOR = 2
    LENGTH_STEP = 4

WEIGHT_BYTES = ROWS * CLASSES


@cython.final
cdef class Sentence:
    """The latest sentence read from a scanner that folds case.

    A sentence here is the grammarian's: it ends at a full stop, an empty line or the end of a row,
    and runs on over commas. Set `cursor` to 0 whenever the scanner begins anew.
    """

    def __cinit__(self, Lexicon lexicon not None, Scanner scanner not None):
        self.lexicon, self.scanner = lexicon, scanner
        self.words = self.padded + 2
        pad(self.padded)

    cdef const Token *peek(self) except? NULL nogil:
        if self.cursor == self.scanner.count:
            if is_finished(self.scanner):
                return NULL
            self.scanner.refill(self.cursor)
            self.cursor = 0
        return self.scanner.tokens + self.cursor

    cdef int read(self) except -1 nogil:
        """Reads the next sentence, and returns whether there was one."""
        cdef const uint8_t *keys = self.scanner.keys.data
        cdef const Token *following = self.peek()
        cdef Token token
        cdef uint8_t first
        cdef bint closing = False, repeated
        self.count = 0
        while following and self.count < MAX_SENTENCE:
            token, first = following[0], keys[following.start]
            if first == 0 or first == c'\n' or first == AS_SEAM:
                if self.count and first != AS_SEAM:
                    break
                self.cursor += 1
                following = self.peek()
                continue
            if closing and (token.flags & SPACED or keys[following[-1].start] == AS_SEAM):
                break
            self.items[self.count].opens = not following[-1].flags & WORD
            self.cursor += 1
            following, repeated = self.peek(), False
            while not token.flags & (WORD | ENDING) and repeats(keys, &token, following):
                self.cursor += 1
                following, repeated = self.peek(), True

            if token.flags & WORD:
                closing = False
            elif first == c'!' or first == c'?':
                closing = True
            elif first == c'.':
                closing = self.count == 0 or keys[following.start] == 0 or not is_abbreviation(
                    self.lexicon, &self.items[self.count - 1]
                )
            self.describe(&token, repeated)
        self.look_up_words()
        self.settle_style()
        return self.count != 0

    cdef void describe(self, const Token *token, bint repeated) noexcept nogil:
        """Adds a token. The lexicon has each digit as 0, and a run of one mark as two."""
        cdef Word *word = self.words + self.count
        cdef Item *item = &self.items[self.count]
        cdef size_t size = min(token.key_size, <uint32_t>LONGEST_KEY), part = 0, k
        cdef const uint8_t *text = self.scanner.keys.data + token.start + token.key_size - size
        cdef const uint8_t *written = self.scanner.text.data + token.start
        cdef Survey seen = survey(written, token.size)
        cdef uint8_t marks = 0
        if repeated or seen.digits or seen.connectors or token.flags & WIDE or size > 16:
            for k in range(size):
                item.spelled[k] = text[k]
                if c'0' <= text[k] <= c'9':
                    item.spelled[k] = c'0'
                    marks |= HAS_DIGIT
                elif is_connector(text[k]) and k:
                    part = k + 1
                    marks |= HAS_CONNECTOR
            if repeated:
                memcpy(item.spelled + size, text, size)
                size *= 2
            text = item.spelled
            item.shape = shape_of(written, token.size) if token.flags & WORD else NO_CASE
        else:
            item.shape = shape_from(seen.capitals, seen.small)

        item.key = key_in(&self.lexicon.words, text, size, 0)
        fetch(&self.lexicon.words, &item.key)
        item.token, item.part = token[0], part
        k = min(size, sizeof(word.ending))
        memcpy(&word.ending, text + size - k, sizeof(word.ending))
        word.ending <<= 8 * (sizeof(word.ending) - k)
        word.beginning = item.key.head & 0xFFFFFF
        word.marks = marks + LENGTH_STEP * <uint8_t>min(size, <size_t>5)
        self.count += 1

    cdef void look_up_words(self) noexcept nogil:
        """Waits until the sentence is whole, by when the slots have reached the cache."""
        cdef const Slot *entry
        cdef const Slot *tail
        cdef Word *word
        cdef Item *item
        cdef size_t k
        for k in range(self.count):
            word, item = self.words + k, &self.items[k]
            entry = tail = find(&self.lexicon.words, &item.key)
            if item.part:
                tail = look_up(self.lexicon, item.key.text + item.part, item.key.size - item.part)
            item.traits = entry.value
            word.flags = field(entry.value or tail.value, 0, Trait.FLAG_BITS)
            word.guess = (signature(tail) if item.part else 0) or BY_FLAGS + word.flags
            word.signature = signature(entry) or word.guess
            word.identity = identity(entry)
            word.last_part = identity(tail) if item.part else 0
            word.capital_rate = field(
                entry.value, Trait.CAPITAL_RATE_SHIFT, Trait.CAPITAL_RATE_BITS
            )

    cdef void settle_style(self) noexcept nogil:
        cdef size_t telling = 0, capitalised = 0, k
        cdef bint has_capitals = False, has_small = False, is_first = True
        cdef const Item *item
        cdef Word *word
        for k in range(self.count):
            item = &self.items[k]
            self.words[k].is_first = is_first
            has_capitals |= item.shape >= CAPITALISED
            has_small |= item.shape in (LOWER, CAPITALISED, MIXED)
            if not is_first and tells_style(item, self.words[k].capital_rate):
                telling += 1
                capitalised += item.shape != LOWER
            is_first &= not (item.token.flags & WORD or item.key.head == AS_NAME)

        if not (has_capitals and has_small):
            self.style = CASELESS
        elif telling and 10 * capitalised >= 7 * telling:
            self.style = TITLE
        else:
            self.style = NORMAL
        for k in range(self.count):
            word = self.words + k
            word.shape = NO_CASE if self.style == CASELESS else self.items[k].shape
            word.tag = given_tag(&self.items[k], word.shape, word.is_first or self.style == TITLE)
        pad(self.words + self.count)


cdef inline void pad(Word *words) noexcept nogil:
    memset(words, 0, 2 * sizeof(Word))
    words[0].tag = words[1].tag = NO_WORD


cdef inline uint32_t field(uint32_t traits, int shift, int bits) noexcept nogil:
    return traits >> shift & ((1u << bits) - 1)


cdef inline uint32_t signature(const Slot *entry) noexcept nogil:
    return field(entry.value, Trait.SIGNATURE_SHIFT, Trait.SIGNATURE_BITS)


cdef inline uint32_t identity(const Slot *entry) noexcept nogil:
    return RARE + entry.id if signature(entry) else <uint32_t>RARE


cdef inline bint tells_style(const Item *item, uint8_t capital_rate) noexcept nogil:
    """Whether a word is in lower case in prose, and has a capital in a title."""
    if item.shape == LOWER:
        return not item.traits & Trait.SMALL_IN_TITLE
    return (
        item.shape == CAPITALISED
        and item.traits & Trait.COMMON_WORD
        and capital_rate <= SELDOM_CAPITAL
    )


cdef inline bint is_abbreviation(Lexicon lexicon, const Item *item) noexcept nogil:
    if item.token.size == 1 and item.shape != NO_CASE:
        return True
    return find(&lexicon.words, &item.key).value & Trait.ABBREVIATION


cdef inline bint repeats(const uint8_t *keys, const Token *mark, const Token *other) noexcept nogil:
    """`other` exists, since the end of the row follows every other mark."""
    return (
        not other.flags & (WORD | ENDING | SPACED)
        and other.key_size == mark.key_size
        and memcmp(keys + other.start, keys + mark.start, mark.key_size) == 0
    )


cdef inline uint8_t given_tag(const Item *item, uint8_t shape, bint expects_capital) noexcept nogil:
    """About half of all tokens need no prediction. A capital can always make a noun a name."""
    cdef uint8_t tag = <uint8_t>(field(item.traits, Trait.SIGNATURE_SHIFT, 5) - 1)
    cdef bint is_plain = shape <= LOWER
    is_plain |= expects_capital & (shape == CAPITALISED) & (tag > NUMBER)
    tag = tag if is_plain & ((item.traits & Trait.CERTAIN) != 0) else <uint8_t>TO_PREDICT
    cdef uint8_t as_mark = NAME if item.key.head == AS_NAME else PUNCTUATION
    return tag if item.token.flags & (WORD | ENDING) else as_mark


cdef inline Shape shape_from(uint32_t capitals, uint32_t small) noexcept nogil:
    """`capitals` has bit 0 set for a first letter, and higher bits for later ones."""
    if not capitals:
        return LOWER if small else NO_CASE
    if not small:
        return UPPER if capitals & (capitals - 1) else ONE_CAPITAL
    return CAPITALISED if capitals == 1 else MIXED


cdef Shape shape_of(const uint8_t *text, size_t size) noexcept nogil:
    cdef uint32_t capitals = 0, small = 0
    cdef size_t at = 0
    cdef Character found
    while at < size:
        found = read_character(text + at)
        if found.kind == CAPITAL:
            capitals |= 4 if capitals else 2 if at else 1
        small |= found.kind == SMALL
        at += found.size
    return shape_from(capitals, small)
