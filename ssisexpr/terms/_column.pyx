# cython: boundscheck=False, cdivision=True, auto_pickle=False
"""Reads the rows of an Arrow text column in place, trusting none of its offsets."""

cimport cython
from cpython.unicode cimport PyUnicode_1BYTE_DATA
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ._scanner cimport utf8_of
from .._native.storage cimport append, append_zeros, contents, release

import pyarrow as pa

from ..errors import InputError, show


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef enum:
    STRING, LARGE_STRING, STRING_VIEW, INDICES

cdef enum:
    BLOCK_BYTES = 16384  # what the scanner copies at once, unless one row is longer
    INLINE_BYTES = 12  # a view holds a text this short itself

LAYOUTS = {pa.string(): STRING, pa.large_string(): LARGE_STRING, pa.string_view(): STRING_VIEW}


@cython.final
cdef class Column:
    """A pyarrow array of text in any layout, or a dictionary of such. Threads may share it."""

    def __cinit__(self, array):
        if pa.types.is_dictionary(array.type):
            self.dictionary = Column(array.dictionary)
            self.layout, array = INDICES, array.indices.cast(pa.int64(), safe=False)
        else:
            self.layout = LAYOUTS[array.type]
        self.length, self.offset, self.held = len(array), array.offset, array.buffers()

        cdef Region region
        for buffer in self.held:
            region = Region(NULL, 0)
            if buffer is not None:
                region = Region(<const uint8_t *><size_t>buffer.address, buffer.size)
            append(&self.regions, &region, sizeof(region))

        cdef const Region *regions = <const Region *>self.regions.data
        cdef int64_t end = self.offset + self.length
        needed = [4 * (end + 1), 8 * (end + 1), 16 * end, 8 * end][self.layout]
        if self.length and (
            regions[1].size < needed or (regions[0].data and regions[0].size * 8 < end)
        ):
            refuse(self.length - 1)

    def __dealloc__(self):
        release(&self.regions)

    cdef bint read(self, int64_t row, Region *text) noexcept nogil:
        """False if the row points outside its buffer. NULL reads as empty text."""
        cdef const Region *regions = <const Region *>self.regions.data
        cdef const Region *source = regions + 2
        cdef int64_t wide[2]
        cdef int32_t narrow[4]
        row += self.offset
        text[0] = Region(<const uint8_t *>"", 0)
        if regions[0].data and not regions[0].data[row >> 3] >> (row & 7) & 1:
            return True
        if self.layout == STRING:
            memcpy(narrow, regions[1].data + 4 * row, 8)
            wide[0], wide[1] = narrow[0], narrow[1]
        elif self.layout == LARGE_STRING:
            memcpy(wide, regions[1].data + 8 * row, 16)
        elif self.layout == INDICES:
            memcpy(wide, regions[1].data + 8 * row, 8)
            return 0 <= wide[0] < self.dictionary.length and self.dictionary.read(wide[0], text)
        else:
            memcpy(narrow, regions[1].data + 16 * row, 16)  # size, prefix, buffer, offset
            if narrow[0] <= INLINE_BYTES:
                text[0] = Region(regions[1].data + 16 * row + 4, narrow[0])
                return narrow[0] >= 0
            if not 0 <= narrow[2] < <int64_t>(self.regions.size // sizeof(Region)) - 2:
                return False
            source += narrow[2]
            wide[0], wide[1] = narrow[3], <int64_t>narrow[3] + narrow[0]
        if not 0 <= wide[0] <= wide[1] <= source.size:
            return False
        if wide[0] < wide[1]:
            text[0] = Region(source.data + wide[0], wide[1] - wide[0])
        return True

    cdef int64_t load(
        self, Scanner scanner, int64_t start, int64_t stop, int64_t first_row
    ) except -1 nogil:
        """Begins `scanner` on a block of rows from `start`, and returns the row after the block.

        `first_row` is the number that this column's row 0 has in the whole input.
        """
        cdef Region text
        scanner.clear(first_row + start)
        while start < min(stop, self.length) and scanner.text.size < BLOCK_BYTES:
            if not self.read(start, &text):
                return refuse(first_row + start)
            scanner.add_row(text.data, <size_t>text.size)
            start += 1
        scanner.begin()
        return start

    def text(self, int64_t row):
        """A row's bytes, which have not been checked to be UTF-8."""
        assert 0 <= row < self.length
        cdef Region text
        if not self.read(row, &text):
            refuse(row)
        return text.data[:text.size]

    def cut(self, int64_t start, int64_t size):
        """The end of a stretch of rows from `start` that holds roughly `size` bytes."""
        cdef Region text
        cdef int64_t step = 1
        while start < self.length and size > 0:
            size -= step * (1 + (text.size if self.read(start, &text) else 0))
            start += step
            step = min(step + 1, 16)
        return min(start, self.length)


cdef int refuse(int64_t row) except -1 with gil:
    raise InputError(
        f"the Arrow column is corrupt: row {row} lies outside its buffer", code="corrupt-column"
    )


def pack(values, size_t size, int64_t first_row):
    """An array of the next texts of an iterator, about `size` bytes of them. None becomes empty."""
    cdef Buffer data = Buffer(NULL, 0, 0), offsets = Buffer(NULL, 0, 0)
    cdef bytes encoded
    cdef int64_t end, rows = 0
    try:
        append_zeros(&offsets, sizeof(end))
        for value in values:
            if not isinstance(value, str):
                if not is_missing(value):
                    raise InputError(
                        f"row {first_row + rows} is {type(value).__name__}, not text: "
                        f"{show(value)}",
                        code="not-text",
                    )
            elif PyUnicode_IS_ASCII(value):
                append(&data, PyUnicode_1BYTE_DATA(value), <size_t>len(<str>value))
            else:
                encoded = utf8_of(<str>value)
                append(&data, <const char *>encoded, <size_t>len(encoded))
            end = <int64_t>data.size
            append(&offsets, &end, sizeof(end))
            rows += 1
            if data.size + offsets.size >= size:
                break
        buffers = [None, pa.py_buffer(contents(&offsets)), pa.py_buffer(contents(&data))]
        return pa.Array.from_buffers(pa.large_string(), rows, buffers)
    finally:
        release(&data)
        release(&offsets)


cdef bint is_missing(value) except -1:
    """pandas marks a gap in a column of objects with NaN or NA, as well as None."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ == "NAType"
