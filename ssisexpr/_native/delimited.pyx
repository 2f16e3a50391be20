# cython: boundscheck=False, auto_pickle=False
"""Cutting text into columns, and joining columns into lines. csrc/rows/ gives the contracts."""

from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uintptr_t
from libc.string cimport memcmp, memset

import pyarrow as pa

cdef extern from "rows/cut.h" nogil:
    enum: SX_COPY_SLACK
    const uint32_t SX_NO_ROW, SX_MOST_TEXT_BYTES
    ctypedef struct SxByteSet:
        pass
    ctypedef struct SxMark:
        const uint8_t *bytes
        uint32_t size
    ctypedef struct SxMarks:
        const SxMark *each
        uint32_t count
    ctypedef struct SxField:
        SxMark delimiter
        uint32_t width
        bint quoted
    ctypedef struct SxGrammar:
        const SxField *fields
        uint32_t field_count
        SxMark quote
        SxMarks row_ends, filler
        bint skips_blank_rows, short_rows_end, spaced, counts_bytes
    ctypedef struct SxCell:
        uint32_t start, size
    ctypedef struct SxCut:
        const uint8_t *text
        uint32_t size, most_rows
        SxCell *cells
        uint8_t *stops
        uint32_t *bytes
        uint32_t *misquoted
        uint32_t rows, used, line_feeds, blank_rows, short_rows, first_short_row
        bint overlong
    ctypedef struct SxGathered:
        uint32_t field
        int32_t *offsets
        uint8_t *text
    void sx_byte_set_add(SxByteSet *set, uint8_t byte)
    size_t sx_count_byte(const uint8_t *text, size_t size, uint8_t byte)
    size_t sx_stops_size(uint32_t size)
    void sx_cut(const SxGrammar *grammar, SxCut *cut)
    void sx_gather(const SxGrammar *, const SxCut *, const SxGathered *columns, size_t count)

cdef extern from "rows/join.h" nogil:
    enum: SX_JOIN_SLACK
    ctypedef struct SxTexts:
        const uint8_t *validity
        size_t first
        bint tells_null
        const int32_t *offsets
        const uint8_t *text
    size_t sx_join(SxTexts *, size_t width, size_t rows, uint8_t, const SxByteSet *, uint8_t *to)

cdef extern from "rows/integers.h" nogil:
    enum: SX_INTEGER_SLACK
    size_t sx_integer_room(size_t width)
    void sx_write_integers(
        const uint8_t *values, const uint8_t *validity, size_t width, size_t rows,
        int32_t *offsets, uint8_t *text,
    )


cdef void *allocate(size_t size, list owner) except NULL:
    """Memory from pyarrow's pool, which lasts as long as its buffer at the end of `owner`."""
    owner.append(pa.allocate_buffer(size))
    return <void *><uintptr_t>owner[-1].address


cdef const uint8_t *bytes_of(buffer):
    return <const uint8_t *><uintptr_t>(0 if buffer is None else buffer.address)


cdef SxMark to_mark(bytes spelling, list owner):
    owner.append(spelling)
    return SxMark(spelling, len(spelling))


cdef SxMarks to_marks(spellings, list owner):
    cdef list present = [spelling for spelling in spellings if spelling]
    cdef SxMark *each = <SxMark *>allocate(len(present) * sizeof(SxMark), owner)
    for k, spelling in enumerate(present):
        each[k] = to_mark(spelling, owner)
    return SxMarks(each, len(present))


cdef class Grammar:
    cdef SxGrammar c
    cdef list owned

    def __cinit__(
        self, fields, row_ends, bytes quote not None, *, filler=None, short_rows_end=True,
        spaced=False, counts_bytes=True,
    ):
        self.owned = []
        cdef list given = list(fields)
        cdef SxField *table = <SxField *>allocate(len(given) * sizeof(SxField), self.owned)
        for k, (delimiter, width, quoted) in enumerate(given):
            if not 0 <= width < SX_MOST_TEXT_BYTES:
                raise ValueError("a width is out of range")
            table[k].delimiter = to_mark(delimiter, self.owned)
            table[k].width = width
            table[k].quoted = quoted
        if not given:
            raise ValueError("a row needs a field")
        self.c.fields = table
        self.c.field_count = len(given)
        self.c.quote = to_mark(quote, self.owned)
        self.c.row_ends = to_marks(row_ends, self.owned)
        self.c.filler = to_marks(filler or (), self.owned)
        self.c.skips_blank_rows = filler is not None
        self.c.short_rows_end = short_rows_end
        self.c.spaced = spaced
        self.c.counts_bytes = counts_bytes


cdef class Cut:
    cdef SxCut c
    cdef Grammar grammar
    cdef list owned
    cdef readonly bytes text

    def __cinit__(self, Grammar grammar not None, bytes text not None, most_rows=None):
        if len(text) > SX_MOST_TEXT_BYTES:
            raise ValueError("the text is too long")
        cdef size_t width = grammar.c.field_count, full_rows = len(text) // width + 1
        cdef list scratch = []
        self.grammar, self.text, self.owned = grammar, text, []
        self.c.text = text
        self.c.size = len(text)
        self.c.most_rows = full_rows if most_rows is None else min(most_rows, full_rows)
        self.c.cells = <SxCell *>allocate(
            self.c.most_rows * (width + 1) * sizeof(SxCell), self.owned
        )
        self.c.bytes = <uint32_t *>allocate((width + 1) * sizeof(uint32_t), self.owned)
        self.c.misquoted = <uint32_t *>allocate(width * sizeof(uint32_t), self.owned)
        self.c.stops = <uint8_t *>allocate(sx_stops_size(self.c.size), scratch)
        memset(self.c.bytes, 0, (width + 1) * sizeof(uint32_t))
        with nogil:
            sx_cut(&grammar.c, &self.c)

    @property
    def rows(self):
        return self.c.rows

    @property
    def used(self):
        return self.c.used

    @property
    def lines(self):
        return self.c.line_feeds or sx_count_byte(self.c.text, self.c.used, b"\r")

    @property
    def is_full(self):
        return self.c.rows == self.c.most_rows

    @property
    def overlong(self):
        return self.c.overlong

    @property
    def blank_rows(self):
        return self.c.blank_rows

    @property
    def short_rows(self):
        return self.c.short_rows

    @property
    def first_short_row(self):
        return self.c.first_short_row if self.c.short_rows else None

    def first_misquoted(self, fields):
        cdef uint32_t first = self.c.rows
        found = None
        for field in fields:
            if not 0 <= field < self.grammar.c.field_count:
                raise IndexError("there is no such field")
            if self.c.misquoted[field] < first:
                first = self.c.misquoted[field]
                found = first, field
        return found

    def span(self, size_t row):
        cdef size_t width = self.grammar.c.field_count
        if row >= self.c.rows:
            raise IndexError("there is no such row")
        cdef SxCell whole = self.c.cells[row * (width + 1) + width]
        return whole.start, whole.start + whole.size

    def quoted(self, size_t field):
        cdef size_t width = self.grammar.c.field_count, row
        if field >= width:
            raise IndexError("there is no such field")
        cdef SxMark quote = self.grammar.c.quote
        cdef list owned = []
        cdef uint8_t *flags = <uint8_t *>allocate(self.c.rows + 1, owned)
        cdef SxCell *cells
        for row in range(self.c.rows):
            cells = self.c.cells + row * (width + 1)
            flags[row] = (
                0 < quote.size <= cells[field].start - cells[width].start
                and cells[field].start < cells[width].start + cells[width].size
                and not memcmp(self.c.text + cells[field].start - quote.size, quote.bytes, quote.size)
            )
        return pa.Array.from_buffers(pa.uint8(), self.c.rows, [None, owned[0]]).cast(pa.bool_())

    def columns(self, fields):
        cdef list given = list(fields), scratch = [], buffers = []
        cdef size_t count = len(given), rows = self.c.rows, k
        cdef SxGathered *table = <SxGathered *>allocate(count * sizeof(SxGathered), scratch)
        for k in range(count):
            if not 0 <= given[k] <= self.grammar.c.field_count:
                raise IndexError("there is no such field")
            table[k].field = given[k]
            table[k].offsets = <int32_t *>allocate((rows + 1) * sizeof(int32_t), buffers)
            table[k].text = <uint8_t *>allocate(
                self.c.bytes[table[k].field] + SX_COPY_SLACK, buffers
            )
        with nogil:
            sx_gather(&self.grammar.c, &self.c, table, count)
        text = pa.string()
        return [
            pa.Array.from_buffers(text, rows, [None, buffers[2 * k], buffers[2 * k + 1]], 0)
            for k in range(count)
        ]


def count_lines(bytes text not None, end=None):
    cdef const uint8_t *start = text
    cdef size_t size = len(text) if end is None else max(0, min(end, len(text))), count
    with nogil:
        count = sx_count_byte(start, size, b"\n") or sx_count_byte(start, size, b"\r")
    return count


def integer_texts(column):
    if column.type not in (pa.int32(), pa.int64()):
        raise ValueError("the column must hold signed integers of 32 or 64 bits")
    # Arrow takes chunks, and so many rows that their text might outgrow its offsets.
    if not isinstance(column, pa.Array) or not 0 < len(column) < INT32_MAX // 32:
        return column.cast(pa.string())
    # The result shares the validity bitmap, so its rows start where a byte of that does.
    cdef size_t before = column.offset % 8, first = column.offset - before
    cdef size_t width = column.type.byte_width, rows = before + <size_t>len(column)
    bitmap, data = column.buffers()
    cdef list buffers = [bitmap.slice(first // 8) if column.null_count else None]
    cdef const uint8_t *validity = bytes_of(buffers[0])
    cdef const uint8_t *values = bytes_of(data) + first * width
    cdef int32_t *offsets = <int32_t *>allocate((rows + 1) * sizeof(int32_t), buffers)
    cdef size_t room = rows * sx_integer_room(width) + SX_INTEGER_SLACK
    cdef uint8_t *text = <uint8_t *>allocate(room, buffers)
    with nogil:
        sx_write_integers(values, validity, width, rows, offsets, text)
    return pa.Array.from_buffers(pa.string(), len(column), buffers, column.null_count, before)


cdef bint has_text_in_nulls(array):
    buffers = array.buffers()
    cdef size_t first = array.offset, end = first + <size_t>len(array), row
    cdef const uint8_t *validity = bytes_of(buffers[0])
    cdef const int32_t *offsets = <const int32_t *>bytes_of(buffers[1])
    for row in range(first, end):
        if not validity[row // 8] >> row % 8 & 1 and offsets[row] != offsets[row + 1]:
            return True
    return False


def join_lines(list columns not None, uint8_t delimiter, bytes marks not None, tell_null=()):
    cdef size_t width = len(columns), rows = len(columns[0]), room = SX_JOIN_SLACK + rows, size, k
    cdef list owned = []
    cdef SxTexts *table = <SxTexts *>allocate(width * sizeof(SxTexts), owned)
    cdef SxByteSet quoted
    memset(&quoted, 0, sizeof(quoted))
    for mark in marks:
        sx_byte_set_add(&quoted, mark)
    string = pa.string()
    for k, array in enumerate(columns):
        if array.type != string or <size_t>len(array) != rows or not rows:
            raise ValueError("the columns must be text of one length")
        table[k].validity = bytes_of(array.buffers()[0]) if array.null_count else NULL
        table[k].first, table[k].tells_null = array.offset, k in tell_null
        if array.null_count and has_text_in_nulls(array):
            owned.append(array := array.fill_null(""))
        _, offsets, text = array.buffers()
        table[k].offsets = <const int32_t *>bytes_of(offsets) + <size_t>array.offset
        table[k].text = bytes_of(text) if text else <const uint8_t *>""
        room += 2 * <size_t>(table[k].offsets[rows] - table[k].offsets[0]) + 3 * rows
    cdef uint8_t *to = <uint8_t *>allocate(room, owned)
    with nogil:
        size = sx_join(table, width, rows, delimiter, &quoted, to)
    return owned[-1].slice(0, size)
