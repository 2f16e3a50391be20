/* Lengths and parts of text, in UTF-16 units.
 *
 * A part borrows its argument's bytes, so nothing is allocated. A cut may split a surrogate pair:
 * DT_WSTR counts units, not characters. */
#include "base/encodings.h"
#include "kernels/marks.h"
#include "vm/numbers.h"
#include "vm/text_results.h"

static SxStatus text_length(const SxCall *call)
{
    SxRegister *reg = call->argument[0];
    int32_t *SX_RESTRICT out = SX_RESULT;
    SxRowList foreign;
    sx_list_foreign(call, reg, &foreign);
    SX_WITH_TEXTS(texts, reg, {
        SX_EACH_ROW (row)
            out[row] = (int32_t)sx_length_at(texts, row);
        SX_EACH_LISTED (row, foreign)
            out[row] = (int32_t)sx_count_units(sx_text_at(texts, row));
    });
    call->out->reach = reg->reach;
    return SX_OK;
}

/* The bytes that a BLOB takes in SSIS. */
static SxStatus blob_length(const SxCall *call)
{
    const SxText *blob = SX_ARGUMENT(0);
    const SxType *type = call->argument_type[0];
    SX_EACH_VALUE (row) {
        size_t bytes = blob[row].len;
        if (type->id == SX_DT_NTEXT)
            bytes = 2 * sx_count_units(blob[row]);
        else if (type->id == SX_DT_TEXT)
            bytes = sx_encoded_size(blob[row], &type->code_page, SIZE_MAX).bytes;
        sx_set_exact(call, row, sx_dec((int64_t)bytes), SX_FUNCTION_OVERFLOW);
    }
    return SX_OK;
}

static SxStatus first_unit(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    int32_t *out = SX_RESULT;
    SX_EACH_ROW (row) {
        const uint8_t *at = text[row].ptr;
        out[row] = sx_next_unit(&at);
        if (!text[row].len)
            sx_make_null(call, row);
    }
    return SX_OK;
}

/* The bytes in the first `units` units; a negative count means all. */
SX_INLINE size_t prefix_bytes(SxText text, int64_t units, bool ascii)
{
    size_t count = (uint64_t)units < text.len ? (size_t)units : text.len;
    return ascii ? count : sx_bytes_of_units(text, count);
}

typedef enum { LEFT, RIGHT, MIDDLE } Part;

/* `before` is the units before a middle part. */
SX_INLINE SxText part_of(SxText text, Part part, int64_t before, int64_t count, bool ascii)
{
    if (part == RIGHT) {
        size_t units = ascii ? text.len : sx_count_units(text);
        size_t dropped = units - sx_scalar((uint64_t)count < units ? (uint64_t)count : units);
        return sx_text_from(text, ascii ? dropped : sx_bytes_of_units(text, dropped));
    }
    if (part == MIDDLE)
        text = sx_text_from(text, prefix_bytes(text, before, ascii));
    return (SxText){text.ptr, prefix_bytes(text, count, ascii)};
}

/* `starts` counts from 1. A `step` of 0 reads the numbers as constants. */
SX_INLINE void cut_parts(const SxCall *call, SxTexts texts, Part part, const int64_t *starts,
                         const int64_t *counts, size_t step)
{
    SxText *SX_RESTRICT out = SX_RESULT;
    int64_t first_start = *starts, first_count = *counts;
    SX_EACH_SLOW_ROW (row) {
        int64_t before = (int64_t)((uint64_t)(step ? starts[row] : first_start) - 1);
        SxText cut =
            part_of(sx_text_at(texts, row), part, before, step ? counts[row] : first_count, true);
        SX_KEEP_SCALAR(cut.len);
        out[row] = cut;
    }
    SxRowList foreign;
    sx_list_foreign(call, call->argument[0], &foreign);
    SX_EACH_LISTED (row, foreign)
        out[row] = part_of(sx_text_at(texts, row), part, (int64_t)((uint64_t)starts[row] - 1),
                           counts[row], false);
}

/* Whether the rows are ASCII with offsets, and all that are not NULL have at least `len` bytes. */
static bool all_as_long_as(const SxCall *call, const SxRegister *reg, uint32_t len)
{
    if (!reg->ascii || !sx_has_offsets(reg) || len > reg->reach)
        return false;
    SxMask short_rows;
    SxTexts texts = sx_by_offsets(reg);
    SX_FIND_ROWS(&short_rows, row, sx_length_at(texts, row) < len);
    sx_drop_rows(&short_rows, &reg->null);
    return !sx_any_row(&short_rows);
}

/* A field of a text of fixed layout, up to a word long, as evenly spaced rows. */
static SxStatus copy_field(const SxCall *call, size_t before, size_t count)
{
    const SxRegister *reg = call->argument[0];
    uint8_t *to = sx_room(call, 8 * sx_rows(call));
    if (!to)
        return sx_no_room(call);
    SxTexts texts = sx_by_offsets(reg);
    texts.base += before;
    SX_FOR_ROWS(row, sx_store64(to + 8 * row, sx_scalar(sx_load64(sx_text_at(texts, row).ptr))));
    SxRowList nulls;
    sx_list(call, &nulls, &reg->null);
    SX_EACH_LISTED (row, nulls)
        sx_store64(to + 8 * row, sx_load64("00000000"));
    sx_keep(call, to + 8 * sx_rows(call));
    sx_space_evenly(call, to, count, 8);
    call->out->ascii = true;
    return SX_OK;
}

SX_INLINE SxStatus take_part(const SxCall *call, Part part)
{
    SxRegister *reg = call->argument[0];
    size_t last = part == MIDDLE ? 2 : 1;
    const int64_t *starts = SX_ARGUMENT(1), *counts = SX_ARGUMENT(last);
    uint64_t before = part == MIDDLE ? (uint64_t)*starts - 1 : 0, count = (uint64_t)*counts;
    if (SX_ONE_ROW || !call->argument[1]->constant || !call->argument[last]->constant ||
        (before | count) > INT32_MAX) {
        SX_WITH_TEXTS(texts, reg, cut_parts(call, texts, part, starts, counts, 1));
        if (part == MIDDLE)
            sx_require_at_least(call, 1, 1, SX_SUBSTRING_START);
        sx_require_at_least(call, last, 0,
                            part == MIDDLE ? SX_SUBSTRING_LENGTH : SX_NEGATIVE_LENGTH);
        return sx_borrowed(call);
    }
    if (!before && count >= reg->reach)
        return sx_pass_on(call, reg);
    if (sx_form(reg) == SX_EVEN && reg->ascii) {
        SxCompact even = reg->compact;
        SxText first = part_of((SxText){(const uint8_t *)even.base, even.len}, part,
                               (int64_t)before, (int64_t)count, true);
        sx_borrowed(call);
        sx_space_evenly(call, first.ptr, first.len, even.stride);
        return SX_OK;
    }
    if (part != RIGHT && count <= 8 && before <= 64 &&
        all_as_long_as(call, reg, (uint32_t)(before + count)))
        return copy_field(call, (size_t)before, (size_t)count);
    SX_WITH_TEXTS(texts, reg, cut_parts(call, texts, part, starts, counts, 0));
    sx_borrowed(call);
    uint64_t most = reg->ascii ? count : 3 * count;
    call->out->reach = most < reg->reach ? most : reg->reach;
    return SX_OK;
}

static SxStatus text_left(const SxCall *call) { return take_part(call, LEFT); }
static SxStatus text_right(const SxCall *call) { return take_part(call, RIGHT); }
static SxStatus substring(const SxCall *call) { return take_part(call, MIDDLE); }

SX_NOINLINE static SxText trim_long(SxText text, bool left, bool right)
{
    while (left && sx_take_byte(&text, ' ')) {
    }
    while (right && text.len && text.ptr[text.len - 1] == ' ')
        text.len--;
    return text;
}

/* `spaces` has a bit for each byte of the text, which has fewer than 63. */
SX_INLINE SxText trim_short(SxText text, uint64_t spaces, bool left, bool right)
{
    uint64_t kept = ~spaces & sx_low_bits(text.len);
    size_t end = right ? sx_highest_bit(kept << 1 | 1) : text.len;
    size_t start = left ? sx_lowest_bit(kept | (uint64_t)1 << end) : 0;
    return (SxText){text.ptr + start, end - start};
}

SX_INLINE SxStatus trim_spaces(const SxCall *call, bool left, bool right)
{
    SxText *SX_RESTRICT out = SX_RESULT;
    SxVec space = sx_vec_splat(' ');
    if (sx_can_mark(call->argument[0]) && call->argument[0]->reach <= SX_MARKS_READ) {
        SxMarks marks;
        SX_MARK(&marks, call->argument[0], sx_vec_equal(sx_vec_load(at), space));
        SX_WITH_TEXTS(
            texts, call->argument[0], SX_EACH_SLOW_ROW (row) {
                SxText text = sx_text_at(texts, row);
                out[row] = trim_short(text, sx_marks_of(&marks, text), left, right);
            });
    } else {
        const SxText *text = sx_expanded(call->argument[0]);
        SX_EACH_ROW (row)
            out[row] =
                text[row].len > 32
                    ? trim_long(text[row], left, right)
                    : trim_short(text[row], sx_bytes_equal_to(text[row].ptr, space), left, right);
    }
    return sx_borrowed(call);
}

static SxStatus trim_left(const SxCall *call) { return trim_spaces(call, true, false); }
static SxStatus trim_right(const SxCall *call) { return trim_spaces(call, false, true); }
static SxStatus trim_both(const SxCall *call) { return trim_spaces(call, true, true); }
