/* Cuts UTF-8 text into rows and fields: CSV, and SSIS's flat files. Nothing here allocates. */
#ifndef SX_ROWS_CUT_H
#define SX_ROWS_CUT_H

#include "rows/bytes.h"

#define SX_NO_ROW UINT32_MAX
#define SX_MOST_TEXT_BYTES (1u << 30)

/* A delimiter or a quote. One of size 0 is absent. */
typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} SxMark;

typedef struct {
    const SxMark *each; /* none is absent; the first that matches counts */
    uint32_t count;
} SxMarks;

typedef struct {
    SxMark delimiter; /* after the last field it makes the row overlong */
    uint32_t width;   /* 0 unless it is fixed */
    bool quoted;      /* whether a quote at its start opens quoted text */
} SxField;

typedef struct {
    const SxField *fields;
    uint32_t field_count; /* at least 1 */
    SxMark quote;
    SxMarks row_ends; /* none if every field has a fixed width */
    SxMarks filler;   /* what a blank row may hold */
    bool skips_blank_rows;
    bool short_rows_end; /* or else a row end before the last field is text */
    bool spaced;         /* a space after a delimiter belongs to it */
    bool counts_bytes;   /* or else a width counts characters */
} SxGrammar;

/* A field's place in the text, inside its quotes. */
typedef struct {
    uint32_t start;
    uint32_t size; /* with SX_HAS_DOUBLED_QUOTES */
} SxCell;

#define SX_HAS_DOUBLED_QUOTES (1u << 31)

typedef struct {
    /* The caller's. */
    const uint8_t *text;
    uint32_t size;
    uint32_t most_rows;
    SxCell *cells;       /* for each row, field_count cells and then one for the whole row */
    uint8_t *stops;      /* scratch, of sx_stops_size(size) bytes */
    uint32_t *bytes;     /* for each of a row's cells, zeroed; gets a bound on its column's size */
    uint32_t *misquoted; /* for each field; gets the first row with text after a closing quote */

    /* The result. */
    uint32_t rows;
    uint32_t used;       /* the bytes that those rows and the blank ones take up */
    uint32_t line_feeds; /* in those bytes */
    uint32_t blank_rows;
    uint32_t short_rows; /* their missing fields are empty */
    uint32_t first_short_row;
    bool overlong; /* the row at `used` goes on after its last field */
} SxCut;

SX_INLINE size_t sx_stops_size(uint32_t size) { return (size_t)size / 64 * 8 + 16; }

/* Cuts the whole rows with which the text starts. */
void sx_cut(const SxGrammar *grammar, SxCut *cut);

/* Room for a column as Arrow holds it. */
typedef struct {
    uint32_t field;
    int32_t *offsets; /* one more than there are rows */
    uint8_t *text;    /* cut->bytes[field] and SX_COPY_SLACK */
} SxGathered;

void sx_gather(const SxGrammar *grammar, const SxCut *cut, const SxGathered *columns, size_t count);

#endif
