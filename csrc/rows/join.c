#include "rows/join.h"

/* Going row by row through more columns than this misses the cache at every field. */
enum { FEW_COLUMNS = 48 };

/* The first of `marks` in the column from `at`, or the column's end. */
static size_t find_mark(const SxTexts *column, size_t at, const SxByteSet *marks)
{
    size_t end = (size_t)column->end;
    for (; end - at >= 64; at += 64) {
        SxVec found[4];
        sx_candidate_lanes(marks, column->text + at, found);
        if (!sx_vec_any(sx_vec_or(sx_vec_or(found[0], found[1]), sx_vec_or(found[2], found[3]))))
            continue;
        uint64_t bits = sx_vec_bits64(found[0], found[1], found[2], found[3]);
        for (; bits; bits &= bits - 1)
            if (marks->has[column->text[at + sx_lowest_bit(bits)]])
                return at + sx_lowest_bit(bits);
    }
    while (at < end && !marks->has[column->text[at]])
        at++;
    return at;
}

/* A field that ends by `plain_end` needs no quotes, and has slack after it. */
static void look_ahead(SxTexts *column, int32_t at, const SxByteSet *marks)
{
    int32_t roomy_end = column->end - SX_COPY_SLACK;
    column->next_mark = (int32_t)find_mark(column, (size_t)at, marks);
    column->plain_end = column->next_mark < roomy_end ? column->next_mark : roomy_end;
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

SX_INLINE size_t size_of(const SxTexts *column, size_t row)
{
    return (size_t)(column->offsets[row + 1] - column->offsets[row]);
}

SX_INLINE bool is_null(const SxTexts *column, size_t row)
{
    return column->validity && !sx_bit(column->validity, column->first + row);
}

/* Whether a reader could take the text for NULL, or a row of such texts for a blank line. */
SX_INLINE bool looks_null(const uint8_t *text, size_t size)
{
    return is_blank(text, text + size, ' ') || (size == 4 && memcmp(text, "NULL", 4) == 0);
}

/* With its delimiter. A column's rows must come in order. */
SX_INLINE uint8_t *put_field(uint8_t *to, SxTexts *column, size_t row, uint8_t delimiter,
                             const SxByteSet *marks)
{
    int32_t start = column->offsets[row], end = column->offsets[row + 1];
    const uint8_t *text = column->text + start;
    size_t size = (size_t)(end - start);
    bool is_told = column->tells_null && looks_null(text, size) && !is_null(column, row);
    if (SX_LIKELY(end <= column->plain_end && !is_told)) {
        to = sx_copy_short(to, text, size);
    } else if (column->next_mark < end) {
        to = put_quoted(to, text, size);
        look_ahead(column, end, marks);
    } else if (is_told) {
        to = put_quoted(to, text, size);
    } else {
        to = (uint8_t *)memcpy(to, text, size) + size;
    }
    *to = delimiter;
    return to + 1;
}

/* Ends the line whose fields are from `line` to `to`. */
SX_INLINE uint8_t *end_line(uint8_t *line, uint8_t *to, const SxTexts *first, size_t width,
                            size_t row, uint8_t delimiter)
{
    if (SX_UNLIKELY(is_blank(line, to, delimiter))) {
        size_t size = size_of(first, row);
        memmove(line + size + 2, line + size, (size_t)(to - line) - size);
        put_quoted(line, first->text + first->offsets[row], size);
        to += 2;
        bool all_null = first->tells_null;
        for (size_t k = 0; k < width; k++)
            all_null &= is_null(first + k, row);
        if (all_null) {
            to[-1] = '\r';
            to++;
        }
    }
    to[-1] = '\n';
    return to;
}

/* Writes some rows column by column, each in a place with room for it, and then closes the gaps. */
static uint8_t *put_band(uint8_t *to, SxTexts *columns, size_t width, size_t first, size_t rows,
                         uint8_t delimiter, const SxByteSet *marks)
{
    size_t sizes[SX_JOIN_BAND] = {0};
    uint8_t *starts[SX_JOIN_BAND], *ends[SX_JOIN_BAND], *place = to;
    for (size_t k = 0; k < width; k++)
        for (size_t row = 0; row < rows; row++)
            sizes[row] += size_of(&columns[k], first + row);
    for (size_t row = 0; row < rows; row++) {
        starts[row] = ends[row] = place;
        place += 2 * sizes[row] + 3 * width + SX_COPY_SLACK;
    }
    for (size_t k = 0; k < width; k++)
        for (size_t row = 0; row < rows; row++)
            ends[row] = put_field(ends[row], &columns[k], first + row, delimiter, marks);
    for (size_t row = 0; row < rows; row++) {
        size_t size = (size_t)(ends[row] - starts[row]);
        memmove(to, starts[row], size);
        to = end_line(to, to + size, columns, width, first + row, delimiter);
    }
    return to;
}

size_t sx_join(SxTexts *columns, size_t width, size_t rows, uint8_t delimiter,
               const SxByteSet *marks, uint8_t *to)
{
    const uint8_t *start = to;
    for (SxTexts *column = columns; column < columns + width; column++) {
        column->end = column->offsets[rows];
        look_ahead(column, column->offsets[0], marks);
    }
    if (width > FEW_COLUMNS) {
        for (size_t row = 0; row < rows; row += SX_JOIN_BAND) {
            size_t band = rows - row < SX_JOIN_BAND ? rows - row : SX_JOIN_BAND;
            to = put_band(to, columns, width, row, band, delimiter, marks);
        }
    } else {
        for (size_t row = 0; row < rows; row++) {
            uint8_t *line = to;
            for (size_t k = 0; k < width; k++)
                to = put_field(to, &columns[k], row, delimiter, marks);
            to = end_line(line, to, columns, width, row, delimiter);
        }
    }
    return (size_t)(to - start);
}
