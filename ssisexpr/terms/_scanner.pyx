# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Cuts UTF-8 text into words and boundaries. tests/terms/twin.py states the same rules plainly."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_DecodeUTF8, PyUnicode_New
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memmove, memset

from .._native.storage cimport append, append_zeros, release, reserve, unlikely

import re

from ..errors import InputError, LimitError, UsageError
from ..limits import MAX_TEXT_BYTES, MIB


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef extern from "terms/window.h" nogil:
    enum: WINDOW "SX_WINDOW"

    ctypedef struct Window "SxWindow":
        uint64_t starts, lasts, words, spaced
        bint stopped

    Window cut_window "sx_cut_window" (const uint8_t *text, uint8_t *keys, bint fold_case)
    unsigned lowest_bit "sx_lowest_bit" (uint64_t word)


cdef extern from "terms/markup/clean.h" nogil:
    size_t clean_in_place "sx_clean" (uint8_t *text, size_t size)


cdef enum:
    TOKENS_AT_ONCE = 2048  # well over the longest reference term
    REFILLS_BETWEEN_SIGNALS = 256
    CURLY_APOSTROPHE = 0x2019
    SPARE_BYTES = 1 << 14

cdef size_t MAX_ROW = MAX_TEXT_BYTES
cdef list SPARE_SCANNERS = []  # making one costs as much as cutting a short text


class Cancelled(Exception):
    """Ends a thread's work after another has failed."""


@cython.final
cdef class Scanner:
    """Holds a padded copy of some rows, and yields their tokens a few thousand at a time.

    Call `clear`, `add_row` for each row, `begin`, then `refill` until `is_finished`. An acronym is
    closed up inside the copy, so every token is one stretch of it. With `clean`, the copy lacks the
    rows' markup. One thread at a time.
    """

    def __cinit__(self, bint fold_case, bint clean=False):
        self.fold_case, self.clean = fold_case, clean

    def __dealloc__(self):
        release(&self.text)
        release(&self.keys)
        release(&self.row_ends)
        release(&self.store)

    cdef void clear(self, int64_t first_row) noexcept nogil:
        self.text.size = self.row_ends.size = self.position = self.end = self.count = 0
        self.first_row = first_row

    cdef int add_row(self, const uint8_t *text, size_t size) except -1 nogil:
        if size > MAX_ROW:
            return refuse_size(self.first_row + <int64_t>(self.row_ends.size // sizeof(uint32_t)))
        reserve(&self.text, size + 1 + WINDOW)
        cdef uint8_t *copy = self.text.data + self.text.size
        memcpy(copy, text, size)
        copy[size] = 0
        if self.clean:
            size = clean_in_place(copy, size)
            copy[size] = 0
        cdef uint32_t end = <uint32_t>(self.text.size + size)
        self.text.size = end + 1
        return append(&self.row_ends, &end, sizeof(end))

    cdef int begin(self) except -1 nogil:
        self.end = self.text.size
        append_zeros(&self.text, WINDOW)
        reserve(&self.keys, self.text.size)
        # One step of `refill` adds at most a window of tokens and two more.
        self.capacity = min(self.end, <size_t>TOKENS_AT_ONCE)
        reserve(&self.store, (1 + self.capacity + WINDOW + 2) * sizeof(Token))
        self.tokens = <Token *>self.store.data + 1
        self.tokens[-1] = Token(0, 0, 0, 0)
        return self.refill(0)

    cdef int begin_with(self, str text) except -1:
        """Begins on `text` as the only row."""
        cdef bytes encoded
        self.clear(0)
        if PyUnicode_IS_ASCII(text):
            self.add_row(PyUnicode_1BYTE_DATA(text), <size_t>len(text))
        else:
            encoded = utf8_of(text)
            self.add_row(encoded, <size_t>len(encoded))
        return self.begin()

    cdef int refill(self, size_t used) except -1 nogil:
        """Drops the first `used` tokens and scans more."""
        self.refills += 1
        if self.cancelled or self.refills % REFILLS_BETWEEN_SIGNALS == 0:
            check_for_stop(self)
        self.count -= used
        memmove(self.tokens - 1, self.tokens + used - 1, (self.count + 1) * sizeof(Token))

        cdef Window window
        cdef Token *token
        cdef uint32_t base, first, after
        while self.position < self.end and self.count < self.capacity:
            base, after = <uint32_t>self.position, 0
            window = cut_window(self.text.data + base, self.keys.data + base, self.fold_case)
            if unlikely(self.end - base < WINDOW):
                window.lasts &= (<uint64_t>1 << (self.end - base)) - 1
            token = self.tokens + self.count
            while window.lasts:
                first, after = lowest_bit(window.starts), lowest_bit(window.lasts) + 1
                token.start = base + first
                token.size = token.key_size = after - first
                token.flags = <uint32_t>(
                    (window.words >> first & 1) * WORD | (window.spaced >> first & 1) * SPACED
                )
                token += 1
                window.starts &= window.starts - 1
                window.lasts &= window.lasts - 1
            self.count, self.position = <size_t>(token - self.tokens), base + after
            while window.stopped and self.position < self.end:
                self.take_token()
                # In most scripts the next word is not ASCII either.
                window.stopped = self.count < self.capacity and (
                    self.text.data[self.position] | self.text.data[self.position + 1]
                ) >= 0x80
        return 0

    cdef int take_token(self) except -1 nogil:
        """Takes the next token by the general rules, and the ending of a word with it."""
        cdef const uint8_t *text = self.text.data
        cdef size_t at = self.position, breaks = 0
        cdef Character found = read_character(text + at)
        while found.kind == BLANK:
            breaks += text[at] == c'\n' or (text[at] == c'\r' and text[at + 1] != c'\n')
            at += found.size
            found = read_character(text + at)
        if breaks > 1:
            self.text.data[at - 1] = c'\n'
            self.emit(at - 1, 1, 0)

        cdef uint32_t flags = SPACED if at > self.position else 0
        if (
            is_connector(text[at])
            and (flags or at == 0 or text[at - 1] == 0)
            and read_character(text + at + 1).kind >= LETTER
        ):
            self.position = self.take_word(at + 1, flags)
        elif found.kind >= DIGIT:
            self.position = self.take_word(at, flags)
        elif found.kind == INVALID:
            return self.refuse(at)
        else:
            self.emit(at, found.size, flags)
            self.position = at + found.size
        return 0

    cdef size_t take_word(self, size_t start, uint32_t flags) noexcept nogil:
        """Returns where the next token's search begins."""
        cdef uint8_t *text = self.text.data
        cdef size_t at = start, size = 0, after, k
        cdef uint8_t last = DIGIT, following
        cdef bint is_closed
        while True:  # over the parts that connectors join
            after = acronym_end(text, at)
            is_closed = after > at and text[after - 1] == c'.'
            if after > at:
                last = LETTER
                for k in range(at, after):
                    if text[k] != c'.':
                        text[start + size] = text[k]
                        size += 1
            else:
                after = part_end(text, at, &last)
                if start + size < at:
                    memmove(text + start + size, text + at, after - at)
                size += after - at
            if not is_connector(text[after]):
                break
            following = read_character(text + after + 1).kind
            if following < DIGIT or (following == DIGIT and last == DIGIT):
                break
            text[start + size] = text[after]
            size += 1
            at = after + 1
        cdef bint ends_in_letter = last != DIGIT and not is_closed
        self.emit(start, size, flags | WORD)

        at = ending_end(text, after)
        if at > after:
            self.emit(after, at - after, ENDING)
            after, ends_in_letter = at, True
        if ends_in_letter and is_connector(text[after]) and (
            text[after + 1] == 0 or read_character(text + after + 1).kind == BLANK
        ):
            after += 1
        return after

    cdef void emit(self, size_t start, size_t size, uint32_t flags) noexcept nogil:
        cdef size_t key_size = write_key(
            self.keys.data + start, self.text.data + start, size, self.fold_case
        )
        self.tokens[self.count] = Token(
            <uint32_t>start, <uint32_t>size, <uint32_t>key_size, flags | WIDE
        )
        self.count += 1

    cdef int refuse(self, size_t position) except -1 nogil:
        return refuse_bytes(self.first_row + <int64_t>row_at(self, position, 0))


cdef inline size_t apostrophe_size(const uint8_t *text) noexcept nogil:
    if text[0] == c'\'':
        return 1
    return 3 if text[0] == 0xE2 and text[1] == 0x80 and text[2] == 0x99 else 0


cdef size_t acronym_end(const uint8_t *text, size_t start) noexcept nogil:
    """Where two or more single letters joined by periods end, or else `start`."""
    cdef size_t at = start, end = start, letters = 0
    cdef Character found = read_character(text + at)
    while found.kind >= LETTER and read_character(text + at + found.size).kind < COMBINING:
        at += found.size
        letters += 1
        end = at + (text[at] == c'.')
        if end == at:
            break
        at = end
        found = read_character(text + at)
    return end if letters > 1 else start


cdef size_t name_prefix_size(const uint8_t *text) noexcept nogil:
    """The size of the O' in O'Brien, or else 0."""
    cdef uint8_t small = text[0] | 32
    if not (small == c'd' or small == c'l' or small == c'o') or not apostrophe_size(text + 1):
        return 0
    cdef size_t size = 1 + apostrophe_size(text + 1), at = size, letters = 0
    cdef Character found = read_character(text + at)
    while letters < 3 and (found.kind >= LETTER or (letters and found.kind == COMBINING)):
        letters += found.kind >= LETTER
        at += found.size
        found = read_character(text + at)
    return size if letters == 3 else 0


cdef inline size_t part_end(const uint8_t *text, size_t at, uint8_t *last) noexcept nogil:
    """Where a run of letters and digits ends. `last` is given the kind of its last character."""
    at += name_prefix_size(text + at)
    cdef Character found = read_character(text + at)
    while found.kind >= COMBINING:
        last[0] = found.kind
        at += found.size
        found = read_character(text + at)
    return at


cdef size_t ending_end(const uint8_t *text, size_t at) noexcept nogil:
    """Where the 's or 'd've at `at` ends, or else `at`."""
    cdef Character found
    while apostrophe_size(text + at):
        found = read_character(text + at + apostrophe_size(text + at))
        if found.kind < LETTER:
            break
        at += apostrophe_size(text + at)
        while found.kind >= LETTER or found.kind == COMBINING:
            at += found.size
            found = read_character(text + at)
    return at


cdef size_t write_key(uint8_t *to, const uint8_t *text, size_t size, bint fold_case) noexcept nogil:
    """Writes the form in which valid UTF-8 is compared. Returns its size, at most `size`."""
    cdef const uint8_t *end = text + size
    cdef size_t written = 0, last_place = 0
    cdef uint32_t last = 0
    cdef Character read, found
    while text < end:
        if text[0] < 0x80:
            to[written] = text[0] | (32 if fold_case and c'A' <= text[0] <= c'Z' else 0)
            last, last_place = text[0], written
            written += 1
            text += 1
            continue
        read = read_character(text)
        found = compose(last, read)
        if found.code != read.code:
            written = last_place
        last, last_place = found.code, written
        if found.code == CURLY_APOSTROPHE:
            found.code = found.folded = c'\''
        written += write_character(to + written, found.folded if fold_case else found.code)
        text += read.size
    return written


cdef int check_for_stop(Scanner scanner) except -1 with gil:
    if scanner.cancelled:
        raise Cancelled
    return PyErr_CheckSignals()


cdef int refuse_bytes(int64_t row) except -1 with gil:
    raise InputError(f"the text in row {row} is not valid UTF-8", code="invalid-text")


cdef int refuse_size(int64_t row) except -1 with gil:
    raise LimitError(
        f"the text in row {row} is over the limit of {MAX_TEXT_BYTES // MIB} MiB",
        code="text-too-long",
        hint="cut it into several rows",
    )


cdef bytes utf8_of(str text):
    """Half of a surrogate pair becomes U+FFFD, which is a boundary."""
    try:
        return text.encode("utf-8")
    except UnicodeEncodeError:
        return re.sub("[\\ud800-\\udfff]", "\ufffd", text).encode("utf-8")


def key_of(str text, bint fold_case=True):
    """`text` as it is compared: accents joined, apostrophes straight and, if asked, in one case."""
    cdef bytes encoded = utf8_of(text)
    cdef bytearray key = bytearray(len(encoded))
    return key[:write_key(key, encoded, <size_t>len(encoded), fold_case)].decode()


def cleaned(bytes text):
    """UTF-8 `text` as a scanner that cleans holds it."""
    cdef bytearray copy = bytearray(text + bytes(WINDOW))
    return bytes(copy[:clean_in_place(copy, <size_t>len(text))])


def tokenize(text):
    """Returns the list of the words in `text`, cut as Term Extraction and Term Lookup cut them.

    The words are in order, and keep their letter case and their plurals. Punctuation and endings
    such as `'s` are dropped, and `A.B.C.` becomes `ABC`. `None` gives an empty list. Raises
    `UsageError` for any other value that is not a `str`.
    """
    if text is None:
        return []
    if not isinstance(text, str):
        raise UsageError(f"tokenize takes a str, not {type(text).__name__}", code="not-text")
    cdef Scanner scanner
    try:
        scanner = SPARE_SCANNERS.pop()
    except IndexError:
        scanner = Scanner(False)
    cdef list words = []
    cdef const Token *token
    cdef const char *spelling
    cdef size_t k
    scanner.begin_with(<str>text)
    while True:
        for k in range(scanner.count):
            token = scanner.tokens + k
            if not token.flags & WORD:
                continue
            spelling = <const char *>scanner.text.data + token.start
            if token.flags & WIDE or token.size == 1:  # Python shares strings of one character
                word = PyUnicode_DecodeUTF8(spelling, token.size, NULL)
            else:
                word = PyUnicode_New(token.size, 127)
                memcpy(PyUnicode_1BYTE_DATA(word), spelling, token.size)
            words.append(word)
        if is_finished(scanner):
            if scanner.text.capacity < <size_t>SPARE_BYTES:
                SPARE_SCANNERS.append(scanner)
            return words
        scanner.refill(scanner.count)


def scan(str text, bint fold_case=True):
    """Every token of `text`, marks too, as (key, kind, whether spaced, offset in UTF-8)."""
    cdef Scanner scanner = Scanner(fold_case)
    cdef list tokens = []
    cdef Token token
    scanner.begin_with(text)
    while True:
        for token in scanner.tokens[:scanner.count]:
            key = scanner.keys.data[token.start : token.start + token.key_size].decode("utf-8")
            kind = "word" if token.flags & WORD else "ending" if token.flags & ENDING else "mark"
            tokens.append((key, kind, bool(token.flags & SPACED), token.start))
        if is_finished(scanner):
            return tokens[: len(tokens) - 1]
        scanner.refill(scanner.count)
