# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Describes each spelling once, so that a token costs the tagger and the counter one probe."""

cimport cython
from libc.string cimport memcmp, memcpy, memmove, memset

from ._index cimport Cell, add_cell, cell_at, empty_index, fetch_cell, likely_id, open_index
from ._lexicon cimport Trait, look_up
from ._scanner cimport (
    AS_NAME, CAPITAL, ENDING, SMALL, WIDE, WORD, Character, is_connector, read_character,
)
from .._native.storage cimport (
    KEY_PREFIX, Slot, fetch, find, key_in, prefetch, release, reserve, sx_key, unlikely,
)


cdef extern from "terms/window.h" nogil:
    ctypedef struct Survey "SxSurvey":
        uint32_t capitals, small, digits, connectors

    Survey survey "sx_survey" (const uint8_t *text, size_t size)


cdef enum:
    MOST_ENTRIES = 120_000  # a passage more still fits an index of 2 ** 18 cells
    CACHE_LINE = 64
    SELDOM_CAPITAL = 3  # the highest capital rate of a word that is no name

cdef enum:
    HAS_DIGIT = 1
    HAS_CONNECTOR = 2
    LENGTH_STEP = 4

CAPACITY = MOST_ENTRIES


@cython.final
cdef class Vocabulary:
    """The spellings that a scanner which folds case has given lately. One thread at a time.

    A token of over KEY_PREFIX bytes is rare, and gets a new entry each time.
    """

    def __cinit__(self, Lexicon lexicon not None, Scanner scanner not None):
        self.lexicon, self.scanner = lexicon, scanner
        open_index(&self.index, 0)

    def __dealloc__(self):
        release(&self.index.cells)
        release(&self.store)

    cdef bint is_full(self) noexcept nogil:
        """Whether it is time to `forget`, which bounds the memory."""
        return self.count > <size_t>MOST_ENTRIES

    cdef int forget(self) except -1 nogil:
        self.count = 0
        return empty_index(&self.index)

    cdef int look_up(self, const Token *tokens, size_t count, uint32_t *ids) except -1 nogil:
        """Gives each token's id. Each loop asks for the memory that the next will read."""
        self.make_room(count)
        cdef const uint8_t *text = self.scanner.text.data
        cdef const Entry *entries = self.entries
        cdef const Entry *entry
        cdef Index index = self.index
        cdef Key spellings[TOKEN_BATCH]
        cdef size_t k
        for k in range(count):
            spellings[k] = sx_key(
                text + tokens[k].start, min(tokens[k].size, <uint32_t>KEY_PREFIX), 0, index.seed
            )
            fetch_cell(&index, <uint32_t>spellings[k].hash)
        for k in range(count):
            ids[k] = likely_id(&index, <uint32_t>spellings[k].hash)
            prefetch(entries + ids[k])
        for k in range(count):
            entry = entries + ids[k]
            if unlikely(tokens[k].size > <uint32_t>KEY_PREFIX):
                ids[k] = self.add_draft(tokens + k, False)
            elif unlikely(not (ids[k] and is_spelled(entry, &spellings[k]))):
                ids[k] = self.enter(&spellings[k], tokens + k)
        self.finish_drafts()
        return 0

    cdef uint32_t look_up_repeated(self, const Token *mark) except 0 nogil:
        """The id of a run of one mark. It is spelled as two, which no token is."""
        cdef uint8_t twice[KEY_PREFIX]
        memset(twice, 0, sizeof(twice))
        memcpy(twice, self.scanner.text.data + mark.start, mark.size)
        memcpy(twice + mark.size, twice, mark.size)
        cdef Key spelling = sx_key(twice, 2 * mark.size, 0, self.index.seed)
        self.make_room(1)
        cdef uint32_t id = self.enter(&spelling, mark)
        self.finish_drafts()
        return id

    cdef int make_room(self, size_t more) except -1 nogil:
        """The entries start at a line of the cache, wherever the allocator puts the store."""
        cdef size_t gap = <size_t>self.entries - <size_t>self.store.data
        reserve(&self.store, CACHE_LINE + (1 + self.count + more) * sizeof(Entry))
        self.entries = <Entry *>(self.store.data + -<size_t>self.store.data % CACHE_LINE)
        if <uint8_t *>self.entries != self.store.data + gap:
            memmove(self.entries, self.store.data + gap, (1 + self.count) * sizeof(Entry))
        return 0

    cdef uint32_t enter(self, const Key *spelling, const Token *token) except 0 nogil:
        cdef uint32_t hash = <uint32_t>spelling.hash
        cdef size_t place = hash
        cdef const Cell *cell = cell_at(&self.index, place)
        while cell.id:
            if cell.hash == hash and is_spelled(self.entries + cell.id, spelling):
                return cell.id
            place += 1
            cell = cell_at(&self.index, place)
        cdef uint32_t id = self.add_draft(token, spelling.size > token.size)
        self.entries[id].head, self.entries[id].tail = spelling.head, spelling.tail
        add_cell(&self.index, hash, id)
        return id

    cdef uint32_t add_draft(self, const Token *token, bint repeated) noexcept nogil:
        """The lexicon has each digit as 0, and a run of one mark as two."""
        self.count += 1
        memset(self.entries + self.count, 0, sizeof(Entry))
        cdef Word *word = &self.entries[self.count].word
        cdef Draft *draft = &self.drafts[self.draft_count]
        cdef size_t size = min(token.key_size, <uint32_t>LONGEST_KEY), part = 0, k
        cdef const uint8_t *text = self.scanner.keys.data + token.start + token.key_size - size
        cdef const uint8_t *written = self.scanner.text.data + token.start
        cdef Survey seen = survey(written, token.size)
        cdef uint8_t marks = 0
        if repeated or seen.digits or seen.connectors or token.flags & WIDE or size > 16:
            for k in range(size):
                draft.spelled[k] = text[k]
                if c'0' <= text[k] <= c'9':
                    draft.spelled[k] = c'0'
                    marks |= HAS_DIGIT
                elif is_connector(text[k]) and k:
                    part = k + 1
                    marks |= HAS_CONNECTOR
            if repeated:
                memcpy(draft.spelled + size, text, size)
                size *= 2
            text = draft.spelled
            word.shape = shape_of(written, token.size) if token.flags & WORD else NO_CASE
        else:
            word.shape = shape_from(seen.capitals, seen.small)

        draft.key = key_in(&self.lexicon.words, text, size, 0)
        fetch(&self.lexicon.words, &draft.key)
        draft.token, draft.id, draft.part = token[0], <uint32_t>self.count, part
        k = min(size, sizeof(word.ending))
        memcpy(&word.ending, text + size - k, sizeof(word.ending))
        word.ending <<= 8 * (sizeof(word.ending) - k)
        word.beginning = draft.key.head & 0xFFFFFF
        word.marks = marks + LENGTH_STEP * <uint8_t>min(size, <size_t>5)
        self.draft_count += 1
        return draft.id

    cdef void finish_drafts(self) noexcept nogil:
        cdef const Slot *whole
        cdef const Slot *tail
        cdef const Draft *draft
        cdef Word *word
        cdef size_t k
        for k in range(self.draft_count):
            draft = &self.drafts[k]
            word = &self.entries[draft.id].word
            whole = tail = find(&self.lexicon.words, &draft.key)
            if draft.part:
                tail = look_up(
                    self.lexicon, draft.key.text + draft.part, draft.key.size - draft.part
                )
            word.flags = field(whole.value or tail.value, 0, Trait.FLAG_BITS)
            word.guess = (signature(tail) if draft.part else 0) or BY_FLAGS + word.flags
            word.signature = signature(whole) or word.guess
            word.identity = identity(whole)
            word.last_part = identity(tail) if draft.part else 0
            word.capital_rate = field(
                whole.value, Trait.CAPITAL_RATE_SHIFT, Trait.CAPITAL_RATE_BITS
            )
            word.tag = given_tag(draft, whole.value)
            self.entries[draft.id].facts = self.facts_of(draft, whole.value)
        self.draft_count = 0

    cdef uint32_t facts_of(self, const Draft *draft, uint32_t traits) noexcept nogil:
        cdef const Token *token = &draft.token
        cdef const Word *word = &self.entries[draft.id].word
        cdef uint32_t facts = 0
        if tells_style(word, traits):
            facts |= TELLS_STYLE
        if word.shape >= CAPITALISED:
            facts |= HAS_CAPITALS
        if word.shape in (LOWER, CAPITALISED, MIXED):
            facts |= HAS_SMALL
        if token.flags & WORD or draft.key.head == AS_NAME:
            facts |= IS_WORDLIKE
        if traits & Trait.ABBREVIATION or (token.size == 1 and word.shape != NO_CASE):
            facts |= IS_ABBREVIATION
        if draft.key.size == 2 and memcmp(draft.key.text, b"'t", 2) == 0:
            facts |= IS_NEGATION
        if token.flags & WORD and not traits & Trait.NEVER_IN_TERM:
            facts |= MAY_BE_IN_TERM
        if traits & Trait.ONLY_PLURAL:
            facts |= IS_ONLY_PLURAL
        if read_character(self.scanner.text.data + token.start).kind == CAPITAL:
            facts |= STARTS_WITH_CAPITAL
        if word.shape == CAPITALISED and starts_with_common_word(
            self.lexicon, self.scanner.keys.data + token.start, token.key_size
        ):
            facts |= IS_COMMON_CAPITALISED
        return facts


cdef inline bint is_spelled(const Entry *entry, const Key *spelling) noexcept nogil:
    """Sizes need no comparing, as a NUL is always a token by itself."""
    return (entry.head ^ spelling.head) | (entry.tail ^ spelling.tail) == 0


cdef inline uint16_t field(uint32_t traits, int shift, int bits) noexcept nogil:
    return <uint16_t>(traits >> shift & ((1u << bits) - 1))


cdef inline uint16_t signature(const Slot *slot) noexcept nogil:
    return field(slot.value, Trait.SIGNATURE_SHIFT, Trait.SIGNATURE_BITS)


cdef inline uint32_t identity(const Slot *slot) noexcept nogil:
    return RARE + slot.id if signature(slot) else <uint32_t>RARE


cdef inline bint tells_style(const Word *word, uint32_t traits) noexcept nogil:
    if word.shape == LOWER:
        return not traits & Trait.SMALL_IN_TITLE
    return (
        word.shape == CAPITALISED
        and traits & Trait.COMMON_WORD
        and word.capital_rate <= SELDOM_CAPITAL
    )


cdef bint starts_with_common_word(Lexicon lexicon, const uint8_t *key, size_t size) noexcept nogil:
    cdef size_t first = 0
    while first < size and not is_connector(key[first]):
        first += 1
    return first > 1 and look_up(lexicon, key, first).value & Trait.COMMON_WORD


cdef inline uint8_t given_tag(const Draft *draft, uint32_t traits) noexcept nogil:
    """About half of all tokens need no prediction."""
    if not draft.token.flags & (WORD | ENDING):
        return NAME if draft.key.head == AS_NAME else PUNCTUATION
    if traits & Trait.CERTAIN:
        return <uint8_t>(field(traits, Trait.SIGNATURE_SHIFT, 5) - 1)
    return TO_PREDICT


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
