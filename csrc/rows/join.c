#include "rows/join.h"

/* The first of `marks` in the column from `at`, or the column's end. */
static int32_t find_mark(const SxTexts *column, int32_t at, const SxByteSet *marks)
{
    size_t end = (size_t)column->end;
    for (size_t from = (size_t)at; from < end; from += 64) {
        uint64_t bits = sx_bytes_in(marks, column->text + from, end - from);
        if (bits)
            return (int32_t)(from + sx_lowest_bit(bits));
    }
    return column->end;
}

static uint8_t *put_quoted(uint8_t *to, const uint8_t *text, size_t size)
{
    *to++ = '"';
    for (size_t k = 0; k < size; k++) {
        to[0] = to[1] = text[k];
        to += 1 + (text[k] == '"');
    }
    *to++ = '"';
    return to;
}

SX_INLINE bool is_blank(const uint8_t *at, const uint8_t *end, uint8_t delimiter)
{
    while (at < end && (*at == delimiter || *at == ' ' || *at == '\t'))
        at++;
    return at == end;
}

SX_INLINE uint8_t *put_line(uint8_t *to, SxTexts *columns, size_t width, size_t row,
                            uint8_t delimiter, const SxByteSet *marks)
{
    uint8_t *line = to;
    for (SxTexts *column = columns; column < columns + width; column++) {
        int32_t start = column->offsets[row], end = column->offsets[row + 1];
        const uint8_t *text = column->text + start;
        if (SX_UNLIKELY(column->next_mark < end)) {
            to = put_quoted(to, text, (size_t)(end - start));
            column->next_mark = find_mark(column, end, marks);
        } else {
            to = sx_copy_short(to, text, (size_t)(end - start), column->text + column->end);
        }
        *to++ = delimiter;
    }
    if (SX_UNLIKELY(is_blank(line, to, delimiter))) {
        size_t size = (size_t)(columns->offsets[row + 1] - columns->offsets[row]);
        memmove(line + size + 2, line + size, (size_t)(to - line) - size);
        put_quoted(line, columns->text + columns->offsets[row], size);
        to += 2;
    }
    to[-1] = '\n';
    return to;
}

size_t sx_join(SxTexts *columns, size_t width, size_t rows, uint8_t delimiter,
               const SxByteSet *marks, uint8_t *to)
{
    const uint8_t *start = to;
    for (SxTexts *column = columns; column < columns + width; column++) {
        column->end = column->offsets[rows];
        column->next_mark = find_mark(column, column->offsets[0], marks);
    }
    for (size_t row = 0; row < rows; row++)
        to = put_line(to, columns, width, row, delimiter, marks);
    return (size_t)(to - start);
}
