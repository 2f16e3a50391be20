/* Joins columns of text into lines of CSV, with quotes only where they are needed. */
#ifndef SX_ROWS_JOIN_H
#define SX_ROWS_JOIN_H

#include "rows/bytes.h"

#define SX_JOIN_BAND 32 /* rows */
#define SX_JOIN_SLACK (SX_JOIN_BAND * SX_COPY_SLACK)

/* An Arrow string array whose NULLs hold no text. */
typedef struct {
    const int32_t *offsets;
    const uint8_t *text;
    const uint8_t *validity; /* or NULL; row 0 is at bit `first` */
    size_t first;
    bool tells_null;                   /* see ssisexpr/connectors/text/table_file.py */
    int32_t end, next_mark, plain_end; /* sx_join's own */
} SxTexts;

/* Quotes a field that holds one of `marks`, or starts a row that a reader would skip as blank.
 * `to` has room for twice the text, three bytes for each field, one for each row, and
 * SX_JOIN_SLACK. Returns the size written. */
size_t sx_join(SxTexts *columns, size_t width, size_t rows, uint8_t delimiter,
               const SxByteSet *marks, uint8_t *to);

#endif
