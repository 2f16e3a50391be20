/* Stores text and bytes. A NULL row may keep its bytes, as Arrow allows. */
#include "arrow/output.h"
#include "base/encodings.h"

/* Makes room for `more` bytes, which fill the array up to `row`. */
static SxStatus make_room(SxOutput *output, uint64_t more, size_t row)
{
    uint64_t size = output->data_used + more;
    if (size > (output->width == 4 ? INT32_MAX : SIZE_MAX / 2))
        return SX_OUTPUT_FULL;
    size += SX_PADDING;
    return size <= output->data_size || output->grow(output, (size_t)size, row) ? SX_OK
                                                                                : SX_NO_MEMORY;
}

SX_INLINE bool surely_has_room(const SxOutput *output, uint64_t more)
{
    return output->data_used + more + SX_PADDING <= sx_min(output->data_size, INT32_MAX);
}

SX_INLINE void set_end(SxOutput *output, size_t row, uint64_t end)
{
    if (output->width == 4)
        ((uint32_t *)(void *)output->values)[row + 1] = (uint32_t)end;
    else
        sx_store64(output->values + 8 * (row + 1), end);
}

/* Appends `rows` texts that follow each other, as the rows from `first` on. */
static void copy_run(SxOutput *output, uintptr_t base, const uint32_t *offsets, size_t first,
                     size_t rows)
{
    size_t len = offsets[rows] - offsets[0];
    uint64_t shift = (uint64_t)output->data_used - offsets[0];
    memcpy(output->data + output->data_used, (const void *)(base + offsets[0]), len);
    output->data_used += len;
    uint32_t *SX_RESTRICT narrow = (uint32_t *)(void *)output->values + first + 1;
    if (output->width == 4)
        for (size_t row = 0; row < rows; row++)
            narrow[row] = offsets[row + 1] + (uint32_t)shift;
    else
        for (size_t row = 0; row < rows; row++)
            set_end(output, first + row, offsets[row + 1] + shift);
}

static SxStatus store_by_offsets(SxOutput *output, const SxCompact *texts, size_t first,
                                 size_t rows)
{
    const uint32_t *offsets = texts->values;
    SxPatches patches = texts->patches;
    uint64_t size = offsets[rows] - offsets[0];
    for (size_t k = 0; k < patches.count; k++)
        size += patches.text[k].len;
    SxStatus status = make_room(output, size, first + rows);
    if (status)
        return status;
    size_t row = 0;
    for (size_t k = 0; k < patches.count; row = patches.row[k++] + 1u) {
        copy_run(output, texts->base, offsets + row, first + row, patches.row[k] - row);
        sx_put_text(output->data + output->data_used, patches.text[k]);
        output->data_used += patches.text[k].len;
        set_end(output, first + patches.row[k], output->data_used);
    }
    copy_run(output, texts->base, offsets + row, first + row, rows - row);
    return SX_OK;
}

/* For 32-bit offsets, and texts of at most 32 bytes. */
static SxStatus store_evenly(SxOutput *output, const SxCompact *texts, size_t first, size_t rows)
{
    size_t len = texts->len, stride = texts->stride;
    SxStatus status = make_room(output, rows * len, first + rows);
    if (status)
        return status;
    const uint8_t *from = (const uint8_t *)texts->base;
    uint8_t *to = output->data + output->data_used;
    if (stride == len)
        memcpy(to, from, rows * len);
    else if (len <= 16)
        for (size_t row = 0; row < rows; row++)
            memcpy(to + row * len, from + row * stride, 16);
    else
        for (size_t row = 0; row < rows; row++)
            memcpy(to + row * len, from + row * stride, 32);
    uint32_t *SX_RESTRICT ends = (uint32_t *)(void *)output->values + first + 1;
    uint32_t end = (uint32_t)output->data_used;
    for (size_t row = 0; row < rows; row++)
        ends[row] = end += (uint32_t)len;
    output->data_used = end;
    return SX_OK;
}

/* For 32-bit offsets, and texts of at most `copied` bytes. */
SX_INLINE void copy_coded(SxLookahead *ahead, SxOutput *output, const SxCompact *texts,
                          size_t first, size_t rows, size_t copied)
{
    const SxText *choices = (const SxText *)texts->base;
    const uint8_t *codes = texts->values;
    uint8_t *data = output->data, bytes[SX_MOST_ARGUMENTS][32];
    uint32_t *ends = (uint32_t *)(void *)output->values + first + 1, lengths[SX_MOST_ARGUMENTS];
    size_t used = output->data_used;
    for (size_t k = 0; k < texts->len; k++) {
        memcpy(bytes[k], choices[k].ptr, copied);
        lengths[k] = (uint32_t)choices[k].len;
    }
    for (size_t row = 0; row < rows;)
        for (size_t end = sx_next_run(ahead, row, SX_SLOW_RUN, rows); row < end; row++) {
            size_t code = codes[row];
            memcpy(data + used, bytes[code], copied);
            SX_PREFETCH_TO_WRITE((uintptr_t)data + used + 1024);
            used += lengths[code];
            ends[row] = (uint32_t)used;
        }
    output->data_used = used;
}

/* Copies each row as `copied` bytes, which none is longer than; or with 0, as it is. */
SX_INLINE void copy_views(SxLookahead *ahead, SxOutput *output, const SxText *views, size_t first,
                          size_t rows, size_t width, bool rejoin, size_t copied)
{
    uint8_t *data = output->data, *ends = output->values + (first + 1) * width;
    uint64_t used = output->data_used;
    for (size_t row = 0; row < rows;)
        for (size_t end = sx_next_run(ahead, row, SX_SLOW_RUN, rows); row < end; row++) {
            SxText view = views[row];
            if (copied)
                memcpy(data + used, view.ptr, copied);
            else if (rejoin && !sx_is_ascii(view))
                view.len = (size_t)(sx_to_utf8(data + used, view) - (data + used));
            else
                sx_put_text(data + used, view);
            SX_PREFETCH_TO_WRITE((uintptr_t)data + used + 1024);
            used += view.len;
            memcpy(ends + row * width, &used, width);
        }
    output->data_used = (size_t)used;
}

static SxStatus store_one_by_one(SxLookahead *ahead, SxOutput *output, SxRegister *reg,
                                 size_t first, size_t rows, bool rejoin)
{
    sx_expand(reg);
    const SxText *views = reg->data;
    uint64_t size = reg->reach < 1024 ? rows * reg->reach : SX_UNBOUNDED / 2;
    if (!surely_has_room(output, size)) {
        size = 0;
        for (size_t row = 0; row < rows; row++)
            size += views[row].len;
    }
    SxStatus status = make_room(output, size, first + rows);
    if (status)
        return status;
    if (output->width == 8 || rejoin)
        copy_views(ahead, output, views, first, rows, output->width, rejoin, 0);
    else if (reg->reach <= 16)
        copy_views(ahead, output, views, first, rows, 4, false, 16);
    else if (reg->reach <= 32)
        copy_views(ahead, output, views, first, rows, 4, false, 32);
    else if (reg->reach <= 48)
        copy_views(ahead, output, views, first, rows, 4, false, 48);
    else
        copy_views(ahead, output, views, first, rows, 4, false, 0);
    return SX_OK;
}

SxStatus sx_store_views(SxLookahead *ahead, SxOutput *output, SxRegister *reg, size_t first,
                        size_t rows, bool rejoin)
{
    const SxCompact *texts = &reg->compact;
    if (texts->form == SX_OFFSETS && !rejoin)
        return store_by_offsets(output, texts, first, rows);
    if (texts->form == SX_EVEN && !rejoin && texts->len <= 32 && output->width == 4)
        return store_evenly(output, texts, first, rows);
    if (texts->form == SX_CODES && !rejoin && reg->reach <= 32 && output->width == 4 &&
        surely_has_room(output, rows * reg->reach)) {
        if (reg->reach <= 16)
            copy_coded(ahead, output, texts, first, rows, 16);
        else
            copy_coded(ahead, output, texts, first, rows, 32);
        return SX_OK;
    }
    return store_one_by_one(ahead, output, reg, first, rows, rejoin);
}

/* The loader has checked these offsets. */
SxStatus sx_copy_lent_views(SxOutput *output, size_t end)
{
    const struct ArrowArray *array = output->lender->chunks[0];
    const SxFormat format = {.layout = SX_LAYOUT_SIGNED, .width = output->width};
    const uint8_t *edges =
        (const uint8_t *)array->buffers[1] + (size_t)array->offset * format.width;
    uint64_t begin = sx_integer_at(&format, edges, output->first_row).low;
    size_t size = (size_t)(sx_integer_at(&format, edges, end).low - begin);
    SxStatus status = make_room(output, size, end);
    if (status)
        return status;
    if ((output->data_used = size) != 0)
        memcpy(output->data, (const uint8_t *)array->buffers[2] + begin, size);
    for (size_t row = output->first_row; row < end; row++)
        set_end(output, row, sx_integer_at(&format, edges, row + 1).low - begin);
    return SX_OK;
}
