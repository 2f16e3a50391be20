/* Stores NULLs, Booleans and values of fixed width. */
#include "arrow/bits.h"
#include "arrow/output.h"
#include "base/encodings.h"
#include "vm/times.h"

#define STORE(Type, value)                                                                         \
    do {                                                                                           \
        Type *SX_RESTRICT to = (Type *)(void *)output->values + first;                             \
        for (size_t row = 0; row < rows; row++)                                                    \
            to[row] = (Type)(value);                                                               \
    } while (0)

static void store_decimals(SxLookahead *ahead, SxOutput *output, const SxRegister *reg,
                           size_t first, size_t rows)
{
    const int64_t *low = reg->data, *high = reg->high;
    int64_t *SX_RESTRICT to = (int64_t *)(void *)output->values + 2 * first;
    bool wide = reg->reach == SX_UNBOUNDED;
    for (size_t row = 0; row < rows;)
        for (size_t end = sx_next_run(ahead, row, SX_FETCHED_BYTES / 16, rows); row < end; row++) {
            int64_t value = low[row];
            SX_KEEP_SCALAR(value);
            to[2 * row] = value;
            to[2 * row + 1] = wide ? high[row] : -(int64_t)((uint64_t)value >> 63);
        }
}

static void store_exact_times(SxOutput *output, const SxRegister *reg, size_t first, size_t rows)
{
    const uint64_t *ticks = reg->data;
    size_t width = output->width;
    uint8_t *SX_RESTRICT to = output->values + first * width;
    for (size_t row = 0; row < rows; row++, to += width) {
        sx_store64(to, sx_reversed_bytes(ticks[row]));
        if (width > 8) {
            to[8] = (uint8_t)((uint64_t)reg->high[row] >> 8);
            to[9] = (uint8_t)reg->high[row];
        }
    }
}

static void store_fixed(SxLookahead *ahead, SxOutput *output, SxRegister *reg, const SxType *type,
                        size_t first, size_t rows)
{
    if (type->kind == SX_TIME && reg->compact.form && !output->exact_times &&
        output->width == sx_time_width(reg->compact.form)) {
        memcpy(output->values + first * output->width, reg->compact.values, rows * output->width);
        return;
    }
    sx_expand(reg);
    const int32_t *narrow = reg->data;
    const uint64_t *word = reg->data;
    const double *real = reg->data;
    const SxText *view = reg->data;
    if (output->exact_times)
        store_exact_times(output, reg, first, rows);
    else if (type->id == SX_DT_DBDATE)
        STORE(uint32_t, word[row] / SX_DAY - SX_UNIX_EPOCH);
    else if (type->id == SX_DT_DBTIME)
        STORE(uint32_t, word[row] / SX_SECOND);
    else if (type->id == SX_DT_DBTIME2)
        STORE(uint64_t, word[row] * 100);
    else if (type->kind & SX_TEMPORAL)
        STORE(uint64_t, word[row] / 10 - SX_UNIX_EPOCH * SX_DAY / 10);
    else if (type->id == SX_DT_GUID) /* Arrow's UUID has its first three groups big-endian */
        for (size_t row = 0; row < rows; row++)
            sx_swap_guid(output->values + 16 * (first + row), view[row].ptr);
    else if (reg->data == output->values + first * output->width)
        return;
    else if (output->width == sx_width(type->kind))
        memcpy(output->values + first * output->width, reg->data, rows * output->width);
    else if (reg->wide == output->values + first * output->width)
        return;
    else if (reg->wide)
        memcpy(output->values + first * output->width, reg->wide, rows * output->width);
    else if (type->kind == SX_DEC)
        store_decimals(ahead, output, reg, first, rows);
    else if (type->id == SX_DT_R4)
        STORE(float, real[row]);
    else if (output->width == 4)
        STORE(uint32_t, word[row]);
    else if (output->width == 2)
        STORE(uint16_t, narrow[row]);
    else
        STORE(uint8_t, narrow[row]);
}

void *sx_place_in_output(const SxOutput *output, const SxType *type, size_t first)
{
    bool as_arrow = type->kind & (SX_EXACT | SX_REAL) && output->width == sx_width(type->kind);
    return as_arrow ? output->values + first * output->width : NULL;
}

SxStatus sx_stop_borrowing(SxOutput *output, size_t end)
{
    const SxColumn *lender = output->lender;
    SxStatus status = SX_OK;
    if (lender && lender->values.layout == SX_LAYOUT_OFFSETS) {
        status = sx_copy_lent_views(output, end);
    } else if (lender) {
        const struct ArrowArray *array = lender->chunks[0];
        size_t width = output->width, first = output->first_row;
        memcpy(output->values + first * width,
               (const uint8_t *)array->buffers[1] + ((size_t)array->offset + first) * width,
               (end - first) * width);
    }
    output->lender = NULL;
    return status;
}

SxStatus sx_store(SxOutput *output, SxFrame *frame, const SxResult *result, const SxMask *valid,
                  const SxColumn *columns, size_t first)
{
    SxRegister *reg = frame->registers + result->reg;
    const SxType *type = frame->program->types + result->type;
    size_t rows = frame->rows.count;
    sx_write_bits(output->validity, first, valid, rows);
    output->null_count += rows - sx_count_rows(valid);
    if (type->kind == SX_BOOL) {
        SxMask truth = reg->truth;
        sx_keep_rows(&truth, valid);
        sx_write_bits(output->values, first, &truth, rows);
        return SX_OK;
    }
    const SxColumn *source = reg->column == SX_NOWHERE ? NULL : columns + reg->column;
    if (first == output->first_row && source && source->lends &&
        source->values.width == output->width && !output->exact_times)
        output->lender = source;
    if (source && source == output->lender)
        return SX_OK;
    SxStatus status = sx_stop_borrowing(output, first);
    if (!status && type->kind & SX_VIEW && type->id != SX_DT_GUID)
        return sx_store_views(&frame->ahead, output, reg, first, rows,
                              type->kind == SX_TEXT && frame->has_surrogates && !reg->ascii);
    if (!status)
        store_fixed(&frame->ahead, output, reg, type, first, rows);
    return status;
}

void sx_rebase_offsets(const SxOutput *output, size_t first, size_t end, size_t base)
{
    size_t rows = end - first++;
    if (output->width == 4)
        STORE(uint32_t, to[row] + base);
    else
        STORE(uint64_t, to[row] + base);
}
