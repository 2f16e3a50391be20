/* Checks a block of text from outside. One vector pass finds the rows that have a byte outside 01
 * to 7F, and only those are read again. */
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

/* Whether each foreign character in the strides at `places` has two bytes, of which the first lies
 * from `low` to `high`. Bytes past the text can only make this give false. */
SX_INLINE bool has_only_pairs(SxText text, const uint32_t *places, size_t count, uint8_t low,
                              uint8_t high)
{
    SxVec bad = sx_vec_splat(0), first_lead = sx_vec_splat(0xC0), one = sx_vec_splat(1);
    bool is_cut = text.ptr[text.len - 1] >= 0xC0;
    for (size_t k = 0; k < count; k++) {
        const uint8_t *at = text.ptr + places[k];
        is_cut |= sx_is_continuation(*at) && (!places[k] || at[-1] < 0x80);
        for (size_t part = 0; part < STRIDE; part += 16) {
            SxVec bytes = sx_vec_load(at + part);
            SxVec leads = low == high ? sx_vec_equal(bytes, sx_vec_splat(low))
                                      : sx_vec_between(bytes, low, high);
            SxVec continued = sx_vec_less_signed(sx_vec_load(at + part + 1), first_lead);
            SxVec lead_or_zero =
                sx_vec_at_most(sx_vec_splat(0xC0 - 1), sx_vec_subtract(bytes, one));
            bad = sx_vec_or(
                bad, sx_vec_or(sx_vec_xor(leads, continued), sx_vec_xor(leads, lead_or_zero)));
        }
    }
    return !is_cut && !sx_vec_any(bad);
}

/* Text that is only compared need not know its foreign rows, if it is sound as a whole. */
static bool is_sound_as_a_whole(const SxCall *call, const uint32_t *places, size_t count)
{
    const SxCodePage *page = &call->type->code_page;
    SxRegister *reg = call->out;
    if (sx_need(call) != SX_NEEDS_COMPARISON)
        return false;
    if (!page->bytes_of_unit)
        return reg->mappable = has_only_pairs(reg->stretch, places, count, 0xC2, 0xDF);
    return reg->mappable =
               page->has_latin_letters && has_only_pairs(reg->stretch, places, count, 0xC3, 0xC3);
}

/* Sets `foreign`, to every row where finding which would not pay. Gives true if no row needs to be
 * read again. */
static bool find_foreign_rows(const SxCall *call)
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
        return false;
    uint64_t in_tail = foreign_bytes(stretch.ptr + at) & sx_low_bits(stretch.len - at);
    first[count] = (uint32_t)at;
    count += in_tail != 0;
    reg->ascii = !count;
    if (!count || is_sound_as_a_whole(call, first, count))
        return true;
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
    return false;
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

SxStatus sx_check_text(const SxCall *call)
{
    return find_foreign_rows(call) || sx_all_foreign(call, call->out, is_plain, NULL)
               ? SX_OK
               : repair_rows(call);
}
