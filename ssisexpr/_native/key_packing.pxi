# A row's key is its fields one after another. A field is the byte 0 for NULL, or else 1 and:
# - a number's bytes, the most significant first and with the sign inverted; or
# - a text's bytes with 255 after each 0, and then 0, 0. Last in a key, it needs neither.
# A descending field has all its bits inverted.


@cython.final
cdef class Field:
    """One column of a key."""

    cdef object array  # keeps the memory alive
    cdef const uint8_t *validity
    cdef const uint8_t *numbers
    cdef Texts texts
    cdef size_t offset, width  # text has no width
    cdef uint8_t sign
    cdef bint is_descending, is_ended, is_escaped

    def __cinit__(self, array, bint is_descending, bint is_last):
        array.validate()
        self.array, self.offset, self.is_descending = array, array.offset, is_descending
        if array.null_count:
            self.validity = <const uint8_t *>address(array.buffers()[0])
        if pa.types.is_integer(array.type) or pa.types.is_decimal(array.type):
            self.width = array.type.byte_width
            self.numbers = <const uint8_t *>address(array.buffers()[1]) + self.offset * self.width
            self.sign = 0 if pa.types.is_unsigned_integer(array.type) else 0x80
            return
        self.texts = texts_of(array)
        self.is_ended = is_descending or not is_last
        cdef const int64_t *offsets = self.texts.offsets
        self.is_escaped = self.is_ended and memchr(
            text_at(&self.texts, 0), 0, <size_t>(offsets[self.texts.count] - offsets[0])
        ) != NULL

    cdef inline bint is_valid(self, size_t row) noexcept nogil:
        row += self.offset
        return not self.validity or self.validity[row >> 3] >> (row & 7) & 1

    cdef void measure(self, int64_t *sizes, size_t rows) noexcept nogil:
        """Adds the field's size in each row."""
        cdef size_t row, size, k
        cdef const uint8_t *text
        for row in range(rows):
            size = 0
            if self.is_valid(row):
                size = self.width or size_at(&self.texts, row) + 2 * <size_t>self.is_ended
                if self.is_escaped:
                    text = text_at(&self.texts, row)
                    for k in range(size_at(&self.texts, row)):
                        size += text[k] == 0
            sizes[row] += 1 + <int64_t>size

    cdef void write(self, uint8_t *data, int64_t *ends, size_t rows) noexcept nogil:
        """Puts the field at the end of each row so far."""
        cdef size_t row, k
        cdef uint8_t *start
        cdef uint8_t *to
        for row in range(rows):
            start = data + ends[row]
            start[0] = self.is_valid(row)
            to = start + 1
            if start[0]:
                to = self.put_number(to, row) if self.width else self.put_text(to, row)
            if self.is_descending:
                for k in range(<size_t>(to - start)):
                    start[k] ^= 255
            ends[row] = to - data

    cdef inline uint8_t *put_number(self, uint8_t *to, size_t row) noexcept nogil:
        cdef size_t k, width = self.width
        cdef const uint8_t *last = self.numbers + (row + 1) * width - 1
        for k in range(width):
            to[k] = (last - k)[0]
        to[0] ^= self.sign
        return to + width

    cdef inline uint8_t *put_text(self, uint8_t *to, size_t row) noexcept nogil:
        cdef const uint8_t *text = text_at(&self.texts, row)
        cdef size_t k, size = size_at(&self.texts, row)
        if self.is_escaped:
            for k in range(size):
                to[0], to[1] = text[k], 255
                to += 1 + (text[k] == 0)
        else:
            memcpy(to, text, size)
            to += size
        if self.is_ended:
            to[0] = to[1] = 0
            to += 2
        return to


def pack(list columns not None, descending=()):
    """Bytes for each row, which compare as the row does. NULL is the least value.

    The columns are arrays of integers, decimals or large_binary; `descending` has the positions of
    those whose order is reversed.
    """
    cdef size_t row, rows = len(columns[0])
    if any([len(column) != len(columns[0]) for column in columns]):
        raise ValueError("the columns of a key differ in length")
    fields = [
        Field(column, at in descending, at + 1 == len(columns))
        for at, column in enumerate(columns)
        if rows
    ]
    offsets = pa.allocate_buffer(8 * (rows + 1))
    cdef int64_t *ends = <int64_t *>address(offsets) + 1
    memset(ends - 1, 0, 8 * (rows + 1))
    cdef Field field
    for field in fields:
        field.measure(ends, rows)
    cdef int64_t total = 0
    for row in range(rows):
        ends[row], total = total, total + ends[row]
    data = pa.allocate_buffer(total + KEY_PREFIX)
    cdef uint8_t *start = <uint8_t *>address(data)
    memset(start + total, 0, KEY_PREFIX)
    for field in fields:
        field.write(start, ends, rows)
    return pa.Array.from_buffers(pa.large_binary(), rows, [None, offsets, data])
