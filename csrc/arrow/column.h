/* Columns coming in through the Arrow C data interface. */
#ifndef SX_COLUMN_H
#define SX_COLUMN_H

#include "arrow/abi.h"
#include "vm/kernel.h"

typedef enum {
    SX_LAYOUT_NULL,
    SX_LAYOUT_BITS,
    SX_LAYOUT_SIGNED, /* integers, decimals and counts of time */
    SX_LAYOUT_UNSIGNED,
    SX_LAYOUT_FLOAT,
    SX_LAYOUT_OFFSETS,
    SX_LAYOUT_VIEWS,
    SX_LAYOUT_FIXED,
    SX_LAYOUT_EXACT_TIME, /* see ssisexpr/dtypes/times.py */
    /* Not Arrow's: buffer 1 holds SxValues of the column's kind, and buffer 2 an SxSlot each. */
    SX_LAYOUT_VALUES,
} SxLayout;

/* A cut slot has a value, which went on after a U+0000. */
typedef enum { SX_SLOT_VALUE, SX_SLOT_CUT, SX_SLOT_NULL, SX_SLOT_MISFIT } SxSlot;

typedef struct {
    SxLayout layout;
    size_t width;  /* bytes of a value or of an offset */
    int scale;     /* of a decimal */
    int64_t unit;  /* ticks in one count of time; 0 for nanoseconds */
    int64_t epoch; /* the ticks that a count of 0 stands for */
} SxFormat;

/* The caller keeps the chunks alive, and has checked that each buffer is as large as the array's
 * length and last offset say. The loader checks every other offset, view and index. */
typedef struct {
    SxFormat values, indexes; /* `indexes` has no layout unless there is a dictionary */
    const struct ArrowArray **chunks;
    bool lends; /* a result may keep its buffers: it is one chunk, which nothing will change */
} SxColumn;

typedef struct {
    size_t chunk, first; /* a column's chunk, and the row of the table where it starts */
    bool loaded;         /* for this block, and with no fault */
} SxCursor;

SX_INLINE const uint8_t *sx_validity(const struct ArrowArray *array)
{
    return array->null_count ? array->buffers[0] : NULL;
}

/* Arrow only recommends alignment, so values are read through memcpy. */
SX_INLINE SxDec sx_integer_at(const SxFormat *format, const uint8_t *values, size_t position)
{
    const uint8_t *at = values + position * format->width;
    bool is_signed = format->layout != SX_LAYOUT_UNSIGNED;
    uint16_t half;
    if (format->width == 16)
        return (SxDec){sx_load64(at), (int64_t)sx_load64(at + 8)};
    if (format->width == 8)
        return is_signed ? sx_dec((int64_t)sx_load64(at)) : (SxDec){sx_load64(at), 0};
    if (format->width == 4)
        return sx_dec(is_signed ? (int32_t)sx_load32(at) : (int64_t)sx_load32(at));
    if (format->width == 1)
        return sx_dec(is_signed ? (int8_t)*at : *at);
    memcpy(&half, at, sizeof half);
    return sx_dec(is_signed ? (int16_t)half : half);
}

/* Fills in the formats. False if `type` cannot be read from such an array. */
bool sx_describe_column(SxColumn *column, const struct ArrowSchema *schema, const SxType *type);

/* Floats that stand for exact numbers are read all the same, since a NaN may be meant as a NULL. */
SX_INLINE bool sx_reads_only_nulls(const SxCall *input, const SxColumn *column)
{
    return sx_need(input) == SX_NEEDS_NULLS &&
           (column->values.layout != SX_LAYOUT_FLOAT || input->type->kind == SX_REAL);
}

/* Loads the frame's rows, from row `first` of a chunk on, for one of its "input" steps. */
SxStatus sx_load_column(const SxCall *input, const SxColumn *column, const struct ArrowArray *chunk,
                        size_t first);

/* For load.c. `positions` lists each row's place in the array, or is NULL for rows in order. */
void sx_load_times(const SxCall *input, const SxFormat *format, const uint8_t *values, size_t first,
                   const size_t *positions);
SxStatus sx_load_views(const SxCall *input, const SxFormat *format, const struct ArrowArray *array,
                       size_t first, const size_t *positions);

/* For load_views.c. Makes text that has offsets the machine's, and finds its rows that are not
 * ASCII. */
SxStatus sx_check_text(const SxCall *input);

#endif
