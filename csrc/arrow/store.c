#include "arrow/bits.h"
#include "arrow/output.h"
#include "base/calendar.h"
#include "base/encodings.h"

#define STORE(Type, value)                                                                         \
    do {                                                                                           \
        Type *SX_RESTRICT to = (Type *)(void *)output->values + first;                             \
        for (size_t row = 0; row < rows; row++)                                                    \
            to[row] = (Type)(value);                                                               \
    } while (0)

static void store_decimals(SxOutput *output, const SxRegister *reg, size_t first, size_t rows)
{
    const int64_t *low = reg->data, *high = reg->high;
    int64_t *SX_RESTRICT to = (int64_t *)(void *)output->values + 2 * first;
    bool wide = reg->reach == SX_UNBOUNDED;
    for (size_t row = 0; row < rows; row++) {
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
        for (size_t k = 0; k < 8; k++)
            to[k] = (uint8_t)(ticks[row] >> (56 - 8 * k));
        if (width > 8) {
            to[8] = (uint8_t)((uint64_t)reg->high[row] >> 8);
            to[9] = (uint8_t)reg->high[row];
        }
    }
}

static void store_fixed(SxOutput *output, const SxRegister *reg, const SxType *type, size_t first,
                        size_t rows)
{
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
    else if (type->kind == SX_DEC)
        store_decimals(output, reg, first, rows);
    else if (type->id == SX_DT_R4)
        STORE(float, real[row]);
    else if (output->width == 4)
        STORE(uint32_t, word[row]);
    else if (output->width == 2)
        STORE(uint16_t, narrow[row]);
    else
        STORE(uint8_t, narrow[row]);
}

/* `longest` bounds the rows' bytes, where it is a constant that lets the copy be simpler. */
SX_INLINE size_t copy_views(SxOutput *output, const SxText *views, const uint8_t *null,
                            size_t first, size_t rows, size_t width, bool rejoin, size_t longest)
{
    uint8_t *data = output->data, *ends = output->values + (first + 1) * width;
    uint64_t used = output->data_used;
    for (size_t row = 0; row < rows; row++) {
        SxText view = {views[row].ptr, views[row].len & ((size_t)null[row] - 1)};
        if (longest <= 32)
            memcpy(data + used, view.ptr, longest);
        else if (rejoin && !sx_is_ascii(view))
            view.len = (size_t)(sx_to_utf8(data + used, view) - (data + used));
        else
            sx_put_text(data + used, view);
        SX_PREFETCH_TO_WRITE((uintptr_t)data + used + 1024);
        used += view.len;
        memcpy(ends + row * width, &used, width);
    }
    return (size_t)used;
}

/* Rows of one length that follow each other. The NULL ones keep their bytes, as Arrow allows. */
static size_t copy_even_views(SxOutput *output, SxText view, size_t first, size_t rows)
{
    uint32_t *SX_RESTRICT ends = (uint32_t *)(void *)output->values + first + 1;
    uint32_t end = (uint32_t)output->data_used;
    memcpy(output->data + end, view.ptr, rows * view.len);
    for (size_t row = 0; row < rows; row++)
        ends[row] = end += (uint32_t)view.len;
    return end;
}

static SxStatus store_views(SxOutput *output, const SxFrame *frame, const SxRegister *reg,
                            const uint8_t *null, size_t first, bool is_text)
{
    const SxText *views = reg->data;
    size_t rows = frame->rows.count;
    uint64_t size = output->data_used, most = output->width == 4 ? INT32_MAX : SIZE_MAX / 2;
    bool rejoin = is_text && frame->has_surrogates && !reg->ascii;
    bool even = reg->stride && reg->stride == views->len && output->width == 4 && !rejoin;
    if (even) {
        size += rows * views->len;
    } else if (reg->reach < 1024 &&
               size + rows * reg->reach + SX_PADDING <= sx_min(output->data_size, (size_t)most)) {
        size += rows * reg->reach;
    } else {
        for (size_t row = 0; row < rows; row++)
            size += views[row].len & ((size_t)null[row] - 1);
    }
    if (size > most)
        return SX_OUTPUT_FULL;
    size += SX_PADDING;
    if (size > output->data_size && !output->grow(output, (size_t)size, first + rows))
        return SX_NO_MEMORY;
    if (even)
        output->data_used = copy_even_views(output, *views, first, rows);
    else if (output->width == 8 || rejoin)
        output->data_used =
            copy_views(output, views, null, first, rows, output->width, rejoin, SIZE_MAX);
    else if (reg->reach <= 16)
        output->data_used = copy_views(output, views, null, first, rows, 4, false, 16);
    else if (reg->reach <= 32)
        output->data_used = copy_views(output, views, null, first, rows, 4, false, 32);
    else
        output->data_used = copy_views(output, views, null, first, rows, 4, false, SIZE_MAX);
    return SX_OK;
}

void sx_aim_at_output(const SxOutput *output, SxFrame *frame, size_t first)
{
    const SxProgram *program = frame->program;
    SxRegister *reg = frame->registers + program->result;
    unsigned kind = program->types[program->result_type].kind;
    if (kind & (SX_INT | SX_REAL) && output->width == sx_width(kind) && !reg->constant)
        reg->data = reg->own = output->values + first * output->width;
}

SxStatus sx_store(SxOutput *output, const SxFrame *frame, const uint8_t *null, size_t first)
{
    const SxRegister *reg = frame->registers + frame->program->result;
    const SxType *type = frame->program->types + frame->program->result_type;
    size_t rows = frame->rows.count;
    SX_PREFETCH_TO_WRITE((uintptr_t)output->validity + first / 8 + 2 * SX_CACHE_LINE);
    output->null_count += rows - sx_pack_bits(output->validity, first, null, rows, 0);
    if (type->kind == SX_BOOL)
        sx_pack_bits(output->values, first, reg->data, rows, 1);
    else if (type->kind & SX_VIEW && type->id != SX_DT_GUID)
        return store_views(output, frame, reg, null, first, type->kind == SX_TEXT);
    else
        store_fixed(output, reg, type, first, rows);
    return SX_OK;
}

void sx_rebase_offsets(const SxOutput *output, size_t first, size_t end, size_t base)
{
    size_t rows = end - first++;
    if (output->width == 4)
        STORE(uint32_t, to[row] + base);
    else
        STORE(uint64_t, to[row] + base);
}
