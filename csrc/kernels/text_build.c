/* Functions that write new text to the arena. */
#include "base/unicode.h"
#include "vm/numbers.h"
#include "vm/text_results.h"

/* Copies 16 or 32 bytes. A text's padding may overlap the room after it, which memcpy forbids. */
SX_INLINE void copy_vectors(uint8_t *to, const uint8_t *from, size_t size)
{
    SxVec first = sx_vec_load(from), second = sx_vec_load(from + 16);
    sx_vec_store(to, first);
    if (size > 16)
        sx_vec_store(to + 16, second);
}

/* Copies each piece as `copied` bytes, which none is longer than; or with 0, as it is. */
SX_INLINE uint8_t *join_pieces(const SxCall *call, SxWriter writer, size_t count, size_t copied)
{
    const SxText *pieces[SX_MOST_ARGUMENTS];
    uint8_t *to = writer.start;
    for (size_t k = 0; k < count; k++)
        pieces[k] = sx_expanded(call->argument[k]);
    SX_EACH_SLOW_ROW (row) {
        for (size_t k = 0; k < count; k++) {
            SxText piece = pieces[k][row];
            if (copied)
                copy_vectors(to, piece.ptr, copied);
            to = copied ? to + piece.len : sx_put_text(to, piece);
        }
        sx_row_ends(writer, row, to);
    }
    return to;
}

/* A constant, a text with offsets, and a constant, either of which may be empty. */
SX_INLINE uint8_t *join_around(const SxCall *call, SxWriter writer, SxText before, SxTexts texts,
                               SxText after, size_t copied)
{
    uint8_t *to = writer.start;
    SxVec opening[2] = {sx_vec_load(before.ptr), sx_vec_load(before.ptr + 16)};
    SxVec closing[2] = {sx_vec_load(after.ptr), sx_vec_load(after.ptr + 16)};
    SX_EACH_SLOW_ROW (row) {
        SxText text = sx_text_at(texts, row);
        if (before.len)
            memcpy(to, opening, copied);
        copy_vectors(to + before.len, text.ptr, copied);
        to += before.len + text.len;
        if (after.len)
            memcpy(to, closing, copied);
        sx_row_ends(writer, row, to += after.len);
    }
    return to;
}

/* A fixed count lets the compiler unroll the pieces. */
SX_INLINE uint8_t *join(const SxCall *call, SxWriter writer, size_t copied)
{
    SxRegister *const *piece = call->argument;
    size_t count = (size_t)call->argument_count, middle = piece[0]->constant;
    if (SX_ONE_ROW)
        return join_pieces(call, writer, count, copied);
    if (copied && sx_has_offsets(piece[middle]) &&
        (count == middle + 1 || (count == middle + 2 && piece[count - 1]->constant)))
        return join_around(call, writer, middle ? piece[0]->one.text : SX_EMPTY,
                           sx_by_offsets(piece[middle]),
                           count == middle + 2 ? piece[count - 1]->one.text : SX_EMPTY, copied);
    return count == 2   ? join_pieces(call, writer, 2, copied)
           : count == 3 ? join_pieces(call, writer, 3, copied)
                        : join_pieces(call, writer, count, copied);
}

enum { LONGEST_EVEN = 64 };

SX_INLINE void copy_evenly(uint8_t *SX_RESTRICT to, size_t stride, uintptr_t from, size_t step,
                           size_t rows, size_t size)
{
    for (; rows--; to += stride, from += step)
        memcpy(to, (const void *)from, size);
}

/* Evenly spaced pieces make evenly spaced rows. Each row starts as the constants, and gets the
 * other pieces in parts of a power of two. */
static SxStatus join_even_pieces(const SxCall *call, size_t len)
{
    size_t stride = (len + 7) / 8 * 8, rows = sx_rows(call), at = 0;
    uint8_t *start = sx_room(call, rows * stride), constants[LONGEST_EVEN + SX_PADDING] = {0};
    if (!start)
        return sx_no_room(call);
    bool any_constant = false;
    for (int32_t k = 0; k < call->argument_count; at += call->argument[k++]->compact.len) {
        const SxCompact *piece = &call->argument[k]->compact;
        if (!piece->stride)
            memcpy(constants + at, (const void *)piece->base, piece->len);
        any_constant |= !piece->stride;
    }
    for (at = 0; any_constant && at < stride; at += 16) {
        if (at + 8 == stride)
            copy_evenly(start + at, stride, (uintptr_t)(constants + at), 0, rows, 8);
        else
            copy_evenly(start + at, stride, (uintptr_t)(constants + at), 0, rows, 16);
    }
    at = 0;
    for (int32_t k = 0; k < call->argument_count; at += call->argument[k++]->compact.len) {
        const SxCompact piece = call->argument[k]->compact;
        for (size_t done = 0, size; piece.stride && done < piece.len; done += size) {
            size = (size_t)1 << sx_highest_bit(sx_min(piece.len - done, 8));
            uint8_t *to = start + at + done;
            if (size == 8)
                copy_evenly(to, stride, piece.base + done, piece.stride, rows, 8);
            else if (size == 4)
                copy_evenly(to, stride, piece.base + done, piece.stride, rows, 4);
            else if (size == 2)
                copy_evenly(to, stride, piece.base + done, piece.stride, rows, 2);
            else
                copy_evenly(to, stride, piece.base + done, piece.stride, rows, 1);
        }
    }
    sx_keep(call, start + rows * stride);
    sx_space_evenly(call, start, len, stride);
    return SX_OK;
}

static SxStatus concat(const SxCall *call)
{
    uint64_t size = 0, longest = 0, even_len = 0;
    bool all_even = !SX_ONE_ROW;
    call->out->ascii = true;
    for (int32_t k = 0; k < call->argument_count; k++) {
        SxRegister *piece = call->argument[k];
        sx_add_characters(call, piece);
        all_even &= sx_form(piece) == SX_EVEN;
        even_len += all_even ? piece->compact.len : 0;
        longest = piece->reach > longest ? piece->reach : longest;
        size += piece->reach <= 32 && sx_rows(call) > 1 ? piece->reach * sx_rows(call)
                                                        : sx_total_length(call, piece);
    }
    if (all_even && even_len <= LONGEST_EVEN)
        return join_even_pieces(call, (size_t)even_len);
    SxWriter writer = sx_start_rows(call, size, longest > 32);
    if (!writer.start)
        return sx_no_room(call);
    sx_finish_rows(call, writer,
                   SX_ONE_ROW || longest > 32 ? join(call, writer, 0)
                   : longest > 16             ? join(call, writer, 32)
                                              : join(call, writer, 16));
    return SX_OK;
}

/* Changes the stretch as if it were ASCII, and then the rows that are not. Gives false where one of
 * those changes its length. */
SX_INLINE bool map_case(const SxCall *call, SxCasing casing, uint8_t *to)
{
    SxRegister *reg = call->argument[0];
    SxText stretch = reg->stretch;
    for (size_t at = 0; at < stretch.len; at += 16)
        sx_vec_store(to + at, sx_vec_cased(sx_vec_load(stretch.ptr + at), casing));
    SxRowList foreign;
    SxTexts texts = sx_texts(reg);
    sx_list_foreign(call, reg, &foreign);
    SX_EACH_LISTED (row, foreign) {
        SxText text = sx_text_at(texts, row);
        if (text.len && !sx_case_in_place(to + (text.ptr - stretch.ptr), text, casing))
            return false;
    }
    sx_keep_mapped(call, to);
    return true;
}

SX_INLINE SxStatus change_case(const SxCall *call, SxCasing casing)
{
    SxRegister *reg = call->argument[0];
    uint8_t *to;
    if (sx_can_map(reg) && (to = sx_room(call, reg->stretch.len)) != NULL &&
        map_case(call, casing, to))
        return SX_OK;
    uint64_t size = sx_total_length(call, reg);
    SxWriter writer = sx_start_rows(call, size, true);
    if (writer.start && !reg->ascii) /* a few letters take a byte more in their other case */
        writer.start = sx_room(call, (size_t)(size + size / 2));
    if ((to = writer.start) == NULL)
        return sx_no_room(call);
    const SxText *texts = sx_expanded(reg);
    bool ascii = reg->ascii;
    SX_EACH_ROW (row) {
        SxText text = texts[row];
        sx_vec_store(to, sx_vec_cased(sx_vec_load(text.ptr), casing));
        sx_vec_store(to + 16, sx_vec_cased(sx_vec_load(text.ptr + 16), casing));
        bool done = text.len <= 32 && (ascii || (!SX_ONE_ROW && !sx_has_row(&reg->foreign, row)));
        to = SX_LIKELY(done) ? to + text.len : sx_put_cased(to, text, casing);
        sx_row_ends(writer, row, to);
    }
    sx_finish_rows(call, writer, to);
    sx_same_characters(call, reg);
    return SX_OK;
}

static SxStatus text_upper(const SxCall *call) { return change_case(call, SX_UPPER); }
static SxStatus text_lower(const SxCall *call) { return change_case(call, SX_LOWER); }

static uint8_t *put_reversed(uint8_t *to, SxText text, bool ascii)
{
    size_t left = text.len;
    if (ascii || sx_is_ascii(text)) {
        for (; left > 8; left -= 8, to += 8)
            sx_store64(to, sx_reversed_bytes(sx_load64(text.ptr + left - 8)));
        sx_store64(to, sx_reversed_bytes(sx_load64(text.ptr)) >> (64 - 8 * left) % 64);
        return to + left;
    }
    for (size_t end = left; left--;) {
        if (!sx_is_continuation(text.ptr[left])) {
            memcpy(to, text.ptr + left, 4);
            to += end - left;
            end = left;
        }
    }
    return to;
}

static SxStatus text_reverse(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    SxText *out = SX_RESULT;
    uint8_t *to = sx_exact_room(call, sx_total_length(call, call->argument[0]));
    if (!to)
        return sx_no_room(call);
    SX_EACH_ROW (row)
        out[row] = sx_written(&to, put_reversed(to, text[row], call->argument[0]->ascii));
    sx_borrowed(call);
    sx_keep(call, to);
    return SX_OK;
}

static SxStatus replicate(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    const int64_t *count = SX_ARGUMENT(1);
    SxText *out = SX_RESULT;
    SX_EACH_VALUE (row) {
        uint64_t size = count[row] < 0 ? 0 : sx_reach_times(text[row].len, (uint64_t)count[row]);
        uint8_t *start = sx_exact_room(call, size), *to = start;
        if (!start)
            return sx_no_room(call);
        /* Copy the text itself while the result is short, and then double what is there. */
        for (size_t done; (done = (size_t)(to - start)) < size;)
            to = sx_put_text(to, done < 256 ? text[row]
                                            : (SxText){start, sx_min(done, (size_t)size - done)});
        out[row] = sx_keep_text(call, to);
    }
    sx_require_at_least(call, 1, 0, SX_NEGATIVE_COUNT);
    call->out->ascii = call->argument[0]->ascii;
    return SX_OK;
}

static SxStatus hex(const SxCall *call)
{
    const SxType *type = call->argument_type[0];
    uint64_t all_bits = type->wide_most.low - type->wide_least.low;
    SxText *out = SX_RESULT;
    uint8_t *to = sx_room(call, sx_rows(call) * 16);
    if (!to)
        return sx_no_room(call);
    SX_EACH_ROW (row) {
        uint64_t bits = (uint64_t)sx_int_at(call->argument[0], type->kind, row) & all_bits;
        size_t len = sx_highest_bit(bits | 1) / 4 + 1;
        for (size_t k = len; k--; bits >>= 4)
            to[k] = (uint8_t)"0123456789ABCDEF"[bits & 15];
        out[row] = sx_written(&to, to + len);
    }
    sx_keep(call, to);
    call->out->ascii = true;
    call->out->reach = 16;
    return SX_OK;
}
