/* Checks a block of text from outside. One vector pass finds the rows that have a byte outside 01
 * to 7F, and only those are read again. Text that is only compared mostly needs less. */
#include "arrow/column.h"
#include "vm/text_results.h"

enum { STRIDE = 64 };

SX_INLINE bool has_foreign_byte(const uint8_t *at)
{
    return sx_vec_any_below_one(sx_vec_load(at), sx_vec_load(at + 16), sx_vec_load(at + 32),
                                sx_vec_load(at + 48));
}

SX_INLINE uint64_t foreign_bytes(const uint8_t *at)
{
    SxVec lanes[4];
    for (size_t k = 0; k < 4; k++)
        lanes[k] = sx_vec_less_signed(sx_vec_load(at + 16 * k), sx_vec_splat(1));
    return sx_vec_bits64(lanes[0], lanes[1], lanes[2], lanes[3]);
}

/* Sets `foreign`, to every row where so many are foreign that finding which would not pay. */
static void find_foreign_rows(const SxCall *call)
{
    SxRegister *reg = call->out;
    const uint32_t *offsets = reg->compact.values;
    SxText stretch = reg->stretch;
    size_t rows = sx_rows(call), count = 0, at = 0;
    /* The places are listed first, since a branch on each would mispredict. */
    uint32_t first[SX_MOST_BLOCK_ROWS], last[SX_MOST_BLOCK_ROWS];
    uint16_t found[SX_MOST_BLOCK_ROWS];
    while (at + STRIDE <= stretch.len && count <= rows / 2) {
        sx_fetch_some(&call->frame->ahead);
        for (size_t end = sx_min(at + 2 * SX_FETCHED_BYTES, stretch.len); at + STRIDE <= end;
             at += STRIDE) {
            first[count] = (uint32_t)at;
            count += has_foreign_byte(stretch.ptr + at);
        }
    }
    if (count > rows / 2)
        return;
    uint64_t in_tail = foreign_bytes(stretch.ptr + at) & sx_low_bits(stretch.len - at);
    first[count] = (uint32_t)at;
    count += in_tail != 0;
    reg->ascii = !count;
    if (!count)
        return;
    for (size_t k = 0; k < count; k++) {
        uint64_t bits = first[k] == at ? in_tail : foreign_bytes(stretch.ptr + first[k]);
        last[k] = offsets[0] + first[k] + sx_highest_bit(bits);
        first[k] += offsets[0] + sx_lowest_bit(bits);
    }
    sx_find_rows_holding(offsets, rows, first, count, found);
    sx_no_rows(&reg->foreign);
    for (size_t k = 0; k < count; k++) {
        size_t row = found[k];
        do
            sx_add_row(&reg->foreign, row, true);
        while (SX_UNLIKELY(offsets[++row] <= last[k]));
    }
}

static bool is_plain(SxText text, const SxCodePage *unused)
{
    (void)unused;
    return sx_is_plain_utf8(text);
}

/* Row by row: ends text at U+0000, splits characters past U+FFFF, and fails what is not UTF-8. */
static SxStatus repair_rows(const SxCall *call)
{
    SxText *out = sx_own_views(call);
    call->frame->has_surrogates = true;
    call->out->stretch.len = 0;
    call->out->reach += call->out->reach / 2;
    SX_EACH_ROW (row) {
        if (sx_is_null(call->out, row))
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

/* Whether the rows can be compared as they lie: none is ended by a U+0000, has a character that the
 * machine would split, or has so many bytes that its characters must be counted. */
static bool compares_as_bytes(const SxCall *call)
{
    SxRegister *reg = call->out;
    const uint8_t *bytes = reg->stretch.ptr;
    uint8_t most = 0; /* of each byte less one, so that 0 is the greatest */
    size_t len = reg->stretch.len, at = 0;
    if (reg->reach > call->type->length)
        return false;
    SxVec one = sx_vec_splat(1), lanes[4] = {one, one, one, one};
    for (; at + SX_FETCHED_BYTES <= len; at += SX_FETCHED_BYTES) {
        sx_fetch_some(&call->frame->ahead);
        for (size_t k = 0; k < SX_FETCHED_BYTES / 16; k++)
            lanes[k % 4] =
                sx_vec_most(lanes[k % 4], sx_vec_subtract(sx_vec_load(bytes + at + 16 * k), one));
    }
    for (; at < len; at++)
        most = SX_MOST(most, (uint8_t)(bytes[at] - 1));
    SxVec all =
        sx_vec_most(sx_vec_most(sx_vec_most(lanes[0], lanes[1]), sx_vec_most(lanes[2], lanes[3])),
                    sx_vec_splat(most));
    return !sx_vec_any(sx_vec_at_most(sx_vec_splat(0xF0 - 1), all));
}

SxStatus sx_check_text(const SxCall *call)
{
    if (sx_need(call) == SX_NEEDS_COMPARISON && compares_as_bytes(call))
        return SX_OK;
    find_foreign_rows(call);
    return call->out->ascii || sx_all_foreign(call, call->out, is_plain, NULL) ? SX_OK
                                                                               : repair_rows(call);
}
