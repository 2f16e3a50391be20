/* Loads text and bytes, in every layout.
 *
 * Kernels read up to SX_PADDING bytes past a value. So rows are borrowed only where the array's own
 * bytes go on that far, and are copied to the arena otherwise. */
#include "arrow/column.h"
#include "vm/text_results.h"

enum { VIEW_BYTES = 16, LONGEST_INLINE_VIEW = 12 };

SX_INLINE int32_t load_i32(const uint8_t *at)
{
    int32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* A negative offset becomes one that is too large. */
SX_INLINE uint64_t offset_in(const uint8_t *offsets, size_t width, size_t position)
{
    const uint8_t *at = offsets + position * width;
    return width == 4 ? (uint64_t)(int64_t)load_i32(at) : sx_load64(at);
}

SX_INLINE uint64_t last_offset(const struct ArrowArray *array, size_t width)
{
    return offset_in(array->buffers[1], width, (size_t)(array->offset + array->length));
}

/* The block's offsets in 32 bits: the array's own, or else counted from the first. */
SX_INLINE const uint32_t *narrow_offsets(const SxCall *call, const uint8_t *offsets, size_t width,
                                         bool *corrupt)
{
    if (width == 4 && (uintptr_t)offsets % 4 == 0)
        return (const uint32_t *)(const void *)offsets;
    uint32_t *SX_RESTRICT narrow = sx_scratch(call, 4 * (sx_rows(call) + 1));
    uint64_t begin = offset_in(offsets, width, 0), bits = 0;
    for (size_t edge = 0, rows = sx_rows(call); narrow && edge <= rows; edge++) {
        uint64_t distance = offset_in(offsets, width, edge) - begin;
        narrow[edge] = (uint32_t)distance;
        bits |= distance;
    }
    *corrupt = bits > INT32_MAX;
    return narrow;
}

/* Finds the stretch of bytes that holds the rows, and checks their offsets. */
SX_INLINE SxStatus borrow_rows(const SxCall *call, const struct ArrowArray *array, size_t width,
                               size_t first)
{
    SxRegister *reg = call->out;
    const uint8_t *edges = (const uint8_t *)array->buffers[1] + first * width;
    uint64_t begin = offset_in(edges, width, 0), end = offset_in(edges, width, sx_rows(call));
    uint64_t last = last_offset(array, width);
    if (begin > end || end > last || last > INT64_MAX)
        return SX_CORRUPT;
    if (end - begin > call->frame->arena.limit)
        return SX_TOO_LARGE;
    bool corrupt = false;
    const uint32_t *offsets = narrow_offsets(call, edges, width, &corrupt);
    if (!offsets)
        return sx_no_room(call);
    /* Small steps cannot add up to a wrap-around, so the rare long value is checked apart. */
    if ((reg->reach = sx_longest_step(&call->frame->ahead, offsets, sx_rows(call))) >> 20)
        SX_EACH_ROW (row)
            corrupt |= offsets[row] > offsets[row + 1];
    if (corrupt)
        return SX_CORRUPT;
    SxText whole = SX_EMPTY;
    if (begin < end)
        whole = (SxText){(const uint8_t *)array->buffers[2] + begin, (size_t)(end - begin)};
    reg->read[1] = sx_extent(edges, sx_rows(call) * width);
    reg->read[2] = sx_extent(whole.ptr, whole.len);
    reg->stretch = whole;
    if (last - end < SX_PADDING) {
        uint8_t *to = sx_room(call, whole.len);
        if (!to)
            return sx_no_room(call);
        sx_keep(call, (uint8_t *)memcpy(to, whole.ptr, whole.len) + whole.len);
    }
    sx_set_offsets(call, offsets);
    reg->column = call->option;
    return SX_OK;
}

/* One of the buffers that views point into; empty if there is none of that number. */
SX_INLINE SxText data_buffer(const struct ArrowArray *array, uint64_t number)
{
    if (number >= (uint64_t)array->n_buffers - 3)
        return SX_EMPTY;
    const uint8_t *sizes = array->buffers[array->n_buffers - 1];
    return (SxText){array->buffers[2 + number], (size_t)sx_load64(sizes + 8 * number)};
}

/* Finds one value, unless it is empty. False if it is out of bounds. */
SX_INLINE bool locate(const struct ArrowArray *array, const SxFormat *format, size_t position,
                      SxText *value)
{
    size_t width = format->width;
    const uint8_t *slot = (const uint8_t *)array->buffers[1] + position * width;
    SxText within = {slot, width};
    uint64_t start = 0, len = width;
    if (format->layout == SX_LAYOUT_OFFSETS) {
        start = offset_in(slot, width, 0);
        len = offset_in(slot, width, 1) - start;
        within = (SxText){array->buffers[2], (size_t)last_offset(array, width)};
    } else if (format->layout == SX_LAYOUT_VIEWS) {
        len = (uint32_t)load_i32(slot);
        start = len > LONGEST_INLINE_VIEW ? (uint32_t)load_i32(slot + 12) : 4;
        if (len > LONGEST_INLINE_VIEW)
            within = data_buffer(array, (uint32_t)load_i32(slot + 8));
    }
    if (start > within.len || len > within.len - start)
        return false;
    if (len)
        *value = (SxText){within.ptr + start, (size_t)len};
    return true;
}

/* The two functions below copy rows that lie apart into one stretch of the arena. */

static SxStatus gather_rows(const SxCall *call, const SxFormat *format,
                            const struct ArrowArray *array, size_t first, const size_t *positions)
{
    SxText *out = SX_RESULT;
    uint64_t total = 0;
    SX_EACH_ROW (row) {
        out[row] = SX_EMPTY;
        if (!sx_is_null(call->out, row) &&
            !locate(array, format, positions ? positions[row] : first + row, out + row))
            return SX_CORRUPT;
        total += out[row].len;
    }
    SxWriter writer = sx_start_rows(call, total < SIZE_MAX ? total : SIZE_MAX, false);
    uint8_t *to = writer.start;
    if (!to)
        return sx_no_room(call);
    SX_EACH_ROW (row) {
        memcpy(to, out[row].ptr, out[row].len);
        sx_row_ends(writer, row, to += out[row].len);
    }
    sx_finish_rows(call, writer, to);
    return SX_OK;
}

/* Long texts mostly follow each other, so the last of the views before `end` tells where the `size`
 * bytes of a block lay. It is only a guess at what to fetch. */
static SxExtent likely_extent(const uint8_t *end, size_t rows, const uint8_t *buffer, size_t size)
{
    for (size_t back = 1; back <= sx_min(rows, 8); back++) {
        const uint8_t *view = end - back * VIEW_BYTES;
        if (load_i32(view) > LONGEST_INLINE_VIEW)
            return (SxExtent){(uintptr_t)buffer + sx_load32(view + 12) - size, size};
    }
    return (SxExtent){0, 0};
}

/* Copies each view as `most` bytes, with no branch on its length. Gives false for a block where
 * any is that long, is out of bounds, or is too near the end of its buffer. */
SX_INLINE bool gather_short_views(const SxCall *call, const struct ArrowArray *array, size_t first,
                                  size_t most)
{
    const uint8_t *view = (const uint8_t *)array->buffers[1] + first * VIEW_BYTES, *buffer = NULL;
    size_t views_after = (size_t)(array->offset + array->length) - first - sx_rows(call);
    if (views_after * VIEW_BYTES < most || sx_no_room(call) == SX_NO_MEMORY)
        return false;
    SxWriter writer = sx_start_rows(call, sx_rows(call) * most, false);
    uint8_t *to = writer.start;
    if (!to)
        return false;
    call->out->read[1] = sx_extent(view, sx_rows(call) * VIEW_BYTES);
    uint64_t number = 0, starts = 0; /* that buffer, and how many places in it can be copied from */
    SX_EACH_SLOW_ROW (row) {
        size_t len = (uint32_t)load_i32(view);
        /* With the halves swapped, one subtraction and comparison tests both buffer and start. */
        uint64_t place = sx_load64(view + 8), start = (place << 32 | place >> 32) - number;
        uintptr_t near = (uintptr_t)view + 4;
        bool apart = len > LONGEST_INLINE_VIEW;
        uint64_t tested = apart ? start : 0;
        SX_KEEP_SCALAR(tested);
        if (SX_UNLIKELY(len >= most || tested >= starts) && apart) {
            SxText data = data_buffer(array, (uint32_t)place);
            if (len >= most || (start = place >> 32) + most > data.len)
                return false;
            buffer = data.ptr;
            number = place << 32;
            starts = sx_min(data.len - most + 1, UINT32_MAX);
        }
        uintptr_t far = (uintptr_t)buffer + (uintptr_t)start;
        SX_KEEP_SCALAR(far);
        memcpy(to, (const void *)(apart ? far : near), most);
        sx_row_ends(writer, row, to += len);
        view += VIEW_BYTES;
    }
    call->out->read[2] = likely_extent(view, sx_rows(call), buffer, (size_t)(to - writer.start));
    sx_finish_rows(call, writer, to);
    return true;
}

/* Arrow holds a UUID. The "input" step fails a value of another length. */
static SxStatus swap_guids(const SxCall *call)
{
    SxText *out = sx_own_views(call);
    uint8_t *to = sx_room(call, 16 * sx_rows(call));
    if (!to)
        return sx_no_room(call);
    SX_EACH_ROW (row) {
        sx_swap_guid(to, out[row].ptr);
        out[row] = sx_written(&to, to + (out[row].len == 16 ? 16 : 0));
    }
    sx_keep(call, to);
    return SX_OK;
}

SxStatus sx_load_views(const SxCall *call, const SxFormat *format, const struct ArrowArray *array,
                       size_t first, const size_t *positions)
{
    SxStatus status = SX_OK;
    if (format->layout == SX_LAYOUT_OFFSETS && !positions)
        status = format->width == 4 ? borrow_rows(call, array, 4, first)
                                    : borrow_rows(call, array, 8, first);
    else if (format->layout != SX_LAYOUT_VIEWS || positions ||
             !(gather_short_views(call, array, first, 32) ||
               gather_short_views(call, array, first, 64)))
        status = sx_no_room(call) == SX_NO_MEMORY
                     ? SX_NO_MEMORY
                     : gather_rows(call, format, array, first, positions);
    if (status)
        return status;
    if (call->type->kind == SX_TEXT)
        return sx_check_text(call);
    return call->type->id == SX_DT_GUID ? swap_guids(call) : SX_OK;
}
