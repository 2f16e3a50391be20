/* Columns of integers as Arrow text. */
#ifndef SX_ROWS_INTEGERS_H
#define SX_ROWS_INTEGERS_H

#include "base/number_text.h"

/* The room for a row of `width` bytes, sign included, and what the last row needs past that. */
SX_INLINE size_t sx_integer_room(size_t width) { return 2 * width + 4; }
#define SX_INTEGER_SLACK 8

/* Signed integers of `width` bytes, which is 4 or 8. A NULL row has no text. `validity` is absent
 * or starts with the first row, and `offsets` has one more than `rows`. */
SX_INLINE void sx_write_integers(const uint8_t *values, const uint8_t *validity, size_t width,
                                 size_t rows, int32_t *offsets, uint8_t *text)
{
    uint8_t *to = text;
    offsets[0] = 0;
    for (size_t row = 0; row < rows; row++, values += width) {
        int64_t value = width == 4 ? (int32_t)sx_load32(values) : (int64_t)sx_load64(values);
        uint8_t *end = sx_put_integer(to, value);
        to = !validity || sx_bit(validity, row) ? end : to;
        offsets[row + 1] = (int32_t)(to - text);
    }
}

#endif
