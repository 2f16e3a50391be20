/* Loads text and bytes, in every layout.
 *
 * Kernels read up to SX_PADDING bytes past a value. So rows are borrowed only where the array's own
 * bytes go on that far, and are copied to the arena otherwise. */
#include "arrow/column.h"
#include "base/encodings.h"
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

/* Whether a block's offsets never fall. Sets the register's reach. */
SX_INLINE bool offsets_rise(const SxCall *call, const uint8_t *offsets, size_t width)
{
    uint32_t narrow = 0;
    uint64_t wide = 0;
    SX_EACH_ROW (row) {
        const uint8_t *at = offsets + row * width;
        if (width == 4)
            narrow |= (uint32_t)load_i32(at + 4) - (uint32_t)load_i32(at);
        else
            wide |= sx_load64(at + 8) - sx_load64(at);
    }
    /* Steps this small cannot add up to a wrap-around, so the rare long value is checked apart. */
    if ((call->out->reach = narrow | wide) >> 20)
        SX_EACH_ROW (row)
            if (offset_in(offsets, width, row) > offset_in(offsets, width, row + 1))
                return false;
    return true;
}

/* Finds the stretch of bytes that holds the rows. */
SX_INLINE SxStatus borrow_stretch(const SxCall *call, const struct ArrowArray *array, size_t width,
                                  const uint8_t *offsets, SxText *whole)
{
    uint64_t begin = offset_in(offsets, width, 0), end = offset_in(offsets, width, sx_rows(call));
    uint64_t last = last_offset(array, width);
    if (begin > end || end > last || last > INT64_MAX || !offsets_rise(call, offsets, width))
        return SX_CORRUPT;
    *whole = begin < end
                 ? (SxText){(const uint8_t *)array->buffers[2] + begin, (size_t)(end - begin)}
                 : SX_EMPTY;
    if (whole->len > call->frame->arena.limit)
        return SX_TOO_LARGE;
    if (last - end >= SX_PADDING)
        return SX_OK;
    uint8_t *to = sx_room(call, whole->len);
    if (!to)
        return sx_no_room(call);
    *whole = sx_keep_text(call, (uint8_t *)memcpy(to, whole->ptr, whole->len) + whole->len);
    to[whole->len] = 0;
    return SX_OK;
}

/* Cuts the stretch into rows. If asked, says whether any starts in the middle of a character. */
SX_INLINE bool cut_into_rows(const SxCall *call, const uint8_t *offsets, size_t width, SxText whole,
                             bool check_starts)
{
    SxText *SX_RESTRICT out = SX_RESULT;
    const uint8_t *start = whole.ptr;
    uintptr_t base = (uintptr_t)start - (uintptr_t)offset_in(offsets, width, 0);
    unsigned continuations = 0;
    SX_EACH_ROW (row) {
        const uint8_t *end =
            (const uint8_t *)(base + (uintptr_t)offset_in(offsets, width, row + 1));
        SX_KEEP_SCALAR(end);
        out[row] = (SxText){start, (size_t)(end - start)};
        if (check_starts)
            continuations |= *start & ~((unsigned)*start << 1);
        SX_PREFETCH((uintptr_t)start + whole.len); /* the next block's */
        start = end;
    }
    return continuations & 0x80;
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

/* The two functions below copy rows that lie apart into one stretch of the arena, with a space
 * after each, so that a character cannot run from one row into the next. */

static SxStatus gather_rows(const SxCall *call, const SxFormat *format,
                            const struct ArrowArray *array, size_t first, const size_t *positions)
{
    SxText *out = SX_RESULT;
    uint64_t total = sx_rows(call), lengths = 0;
    SX_EACH_ROW (row) {
        out[row] = SX_EMPTY;
        if (!call->out->null[row] &&
            !locate(array, format, positions ? positions[row] : first + row, out + row))
            return SX_CORRUPT;
        total += out[row].len;
        lengths |= out[row].len;
    }
    uint8_t *to = sx_room(call, total < SIZE_MAX ? (size_t)total : SIZE_MAX);
    if (!to)
        return sx_no_room(call);
    SX_EACH_ROW (row) {
        memcpy(to, out[row].ptr, out[row].len);
        out[row] = sx_written(&to, to + out[row].len);
        *to++ = ' ';
    }
    sx_keep(call, to);
    call->out->reach = lengths;
    return SX_OK;
}

/* Copies each view as `most` bytes, with no branch on its length. Gives false for a block where
 * any is that long, is out of bounds, or is too near the end of its buffer. */
SX_INLINE bool gather_short_views(const SxCall *call, const struct ArrowArray *array, size_t first,
                                  size_t most)
{
    const uint8_t *view = (const uint8_t *)array->buffers[1] + first * VIEW_BYTES, *buffer = NULL;
    size_t views_after = (size_t)(array->offset + array->length) - first - sx_rows(call);
    uint8_t *to = views_after * VIEW_BYTES >= most ? sx_room(call, sx_rows(call) * most) : NULL;
    if (!to)
        return false;
    SxText *SX_RESTRICT out = SX_RESULT;
    uint64_t number = 0, starts = 0; /* that buffer, and how many places in it can be copied from */
    SX_EACH_ROW (row) {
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
        out[row] = sx_written(&to, to + len);
        *to++ = ' ';
        view += VIEW_BYTES;
    }
    sx_keep(call, to);
    call->out->reach = most - 1;
    return true;
}

/* Row by row: ends text at U+0000, splits characters past U+FFFF, and fails what is not UTF-8. */
static SxStatus repair_rows(const SxCall *call)
{
    SxText *out = SX_RESULT;
    call->frame->has_surrogates = true;
    sx_forget_layout(call->out);
    call->out->reach = SX_UNBOUNDED;
    SX_EACH_ROW (row) {
        if (call->out->null[row])
            out[row] = SX_EMPTY;
        if (sx_end_at_zero(out + row, call->type))
            sx_fail(call, row, SX_TRUNCATION);
        SxText text = out[row];
        if (sx_is_ascii(text))
            continue;
        uint8_t *to = sx_room(call, text.len + text.len / 2);
        if (!to)
            return sx_no_room(call);
        if ((to = sx_from_utf8(to, text)) != NULL)
            out[row] = sx_keep_text(call, to);
        else
            sx_fail(call, row, SX_INVALID_UTF8);
    }
    return SX_OK;
}

/* Arrow holds a UUID. The "input" step fails a value of another length. */
static SxStatus swap_guids(const SxCall *call)
{
    SxText *out = SX_RESULT;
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

SX_INLINE SxUtf8Class classify(const SxCall *call)
{
    return call->type->kind == SX_TEXT ? sx_classify_utf8(call->out->stretch) : SX_ALL_ASCII;
}

SX_INLINE SxStatus borrow_rows(const SxCall *call, const struct ArrowArray *array, size_t width,
                               size_t first, SxUtf8Class *class)
{
    const uint8_t *offsets = (const uint8_t *)array->buffers[1] + first * width;
    SxStatus status = borrow_stretch(call, array, width, offsets, &call->out->stretch);
    if (status)
        return status;
    sx_expect(call->frame, offsets, sx_rows(call) * width);
    *class = classify(call);
    if (*class != SX_ALL_BMP)
        cut_into_rows(call, offsets, width, call->out->stretch, false);
    else if (cut_into_rows(call, offsets, width, call->out->stretch, true))
        *class = SX_NEEDS_REPAIR;
    return SX_OK;
}

SxStatus sx_load_views(const SxCall *call, const SxFormat *format, const struct ArrowArray *array,
                       size_t first, const size_t *positions)
{
    SxUtf8Class class;
    SxStatus status;
    if (format->layout == SX_LAYOUT_OFFSETS && !positions) {
        status = format->width == 4 ? borrow_rows(call, array, 4, first, &class)
                                    : borrow_rows(call, array, 8, first, &class);
    } else {
        bool done = format->layout == SX_LAYOUT_VIEWS && !positions &&
                    (gather_short_views(call, array, first, 32) ||
                     gather_short_views(call, array, first, 64));
        status = done ? SX_OK : gather_rows(call, format, array, first, positions);
        class = classify(call);
    }
    if (status)
        return status;
    if (call->type->kind == SX_BYTES)
        return call->type->id == SX_DT_GUID ? swap_guids(call) : SX_OK;
    call->out->ascii = class == SX_ALL_ASCII;
    call->out->in_order = true;
    return class == SX_NEEDS_REPAIR ? repair_rows(call) : SX_OK;
}
