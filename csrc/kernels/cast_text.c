/* Casts to text from text and numbers. */
#include "base/number_text.h"
#include "vm/numbers.h"
#include "vm/text_results.h"

static SxStatus fit_view(const SxCall *call)
{
    sx_pass_on(call, call->argument[0]);
    return sx_fit(call);
}

enum { INTEGER_ROOM = 20 };

/* Whether the rows are 32-bit integers from 0 up, with at most `count` digits and room for them. */
SX_INLINE bool have_digits(const SxCall *call, size_t count, uint32_t *most)
{
    const uint32_t *value = SX_ARGUMENT(0);
    if (SX_ONE_ROW || call->argument_type[0]->kind != SX_I32)
        return false;
    uint32_t largest = 0;
    SX_REDUCE(&call->frame->ahead, uint32_t, largest, SX_MOST, row, sx_rows(call), value[row]);
    return (*most = largest) < sx_power_of_ten[sx_min(call->type->length, count)];
}

/* Writes each row as four digits, or as eight. */
static void put_padded(const SxCall *call, uint8_t *SX_RESTRICT to, size_t width)
{
    const uint32_t *value = SX_ARGUMENT(0);
    uint32_t halves[2 * SX_MOST_ROWS];
    size_t count = sx_rows(call) * width / 4;
    if (width == 8) {
        SX_EACH_ROW (row) {
            halves[2 * row] = value[row] / 10000;
            halves[2 * row + 1] = value[row] % 10000;
        }
        value = halves;
    }
    for (size_t k = 0; k < count; k++) {
        uint32_t digits = sx_four_digits(value[k]) | (uint32_t)SX_ZERO_DIGITS;
        memcpy(to + 4 * k, &digits, 4);
    }
}

/* The bytes of every row, if none is shorter than the `most`; or else 0. */
static size_t common_length(const SxCall *call, uint32_t most)
{
    const uint32_t *value = SX_ARGUMENT(0);
    size_t len = 1;
    while (most >= sx_power_of_ten[len])
        len++;
    uint32_t least = len > 1 ? (uint32_t)sx_power_of_ten[len - 1] : 0, signs = 0;
    SX_REDUCE(&call->frame->ahead, uint32_t, signs, SX_OR, row, sx_rows(call), value[row] - least);
    return signs >> 31 ? 0 : len;
}

/* Drops the leading zeros of rows of `width` digits. */
SX_INLINE uint8_t *drop_zeros(const SxCall *call, SxWriter writer, const uint8_t *padded,
                              size_t width)
{
    uint8_t *to = writer.start;
    SX_EACH_ROW (row) {
        uint64_t digits = width == 4 ? sx_load32(padded + 4 * row) : sx_load64(padded + 8 * row);
        size_t zero_bits =
            sx_lowest_bit((digits ^ SX_ZERO_DIGITS) | (uint64_t)1 << 8 * (width - 1)) & 56;
        digits >>= zero_bits;
        memcpy(to, &digits, width);
        sx_row_ends(writer, row, to += width - zero_bits / 8);
    }
    return to;
}

static SxStatus text_from_int(const SxCall *call)
{
    SxWriter writer = sx_start_rows(call, sx_rows(call) * INTEGER_ROOM, false);
    uint8_t *to = writer.start, padded[8 * SX_MOST_ROWS];
    if (!to)
        return sx_no_room(call);
    uint32_t most;
    call->out->ascii = true;
    if (have_digits(call, 8, &most)) {
        size_t width = most < 10000 ? 4 : 8, len = common_length(call, most);
        put_padded(call, len ? to : padded, width);
        if (len) {
            sx_keep(call, to + width * sx_rows(call));
            sx_space_evenly(call, to + width - len, len, width);
            return SX_OK;
        }
        to = width == 4 ? drop_zeros(call, writer, padded, 4) : drop_zeros(call, writer, padded, 8);
    } else {
        unsigned kind = call->argument_type[0]->kind;
        SX_EACH_ROW (row) {
            to = sx_put_integer(to, sx_int_at(call->argument[0], kind, row));
            sx_row_ends(writer, row, to);
        }
    }
    sx_finish_rows(call, writer, to);
    return sx_fit(call);
}

/* RIGHT(zeros + cast, width), where the cast is to this step's type and the option is the width:
 * from 1 to 8, and at most one more than the zeros. */
static SxStatus padded_int(const SxCall *call)
{
    size_t width = (size_t)call->option, length = call->type->length;
    uint8_t *to = sx_room(call, sx_rows(call) * 8);
    if (!to)
        return sx_no_room(call);
    uint32_t most;
    call->out->ascii = true;
    if (have_digits(call, 8, &most)) {
        size_t stride = width <= 4 && most < 10000 ? 4 : 8;
        put_padded(call, to, stride);
        sx_space_evenly(call, to + stride - width, width, stride);
        sx_keep(call, to + stride * sx_rows(call));
        return SX_OK;
    }
    sx_space_evenly(call, to, width, width);
    unsigned kind = call->argument_type[0]->kind;
    uint64_t limit = sx_power_of_ten[sx_min(length, 8)];
    SX_EACH_ROW (row) {
        int64_t value = sx_int_at(call->argument[0], kind, row);
        if (SX_LIKELY((uint64_t)value < limit)) {
            sx_put_digits(to, (uint64_t)value, width);
        } else {
            uint8_t padded[8 + INTEGER_ROOM + SX_PADDING], *digits = padded + 8;
            sx_store64(padded, SX_ZERO_DIGITS);
            size_t len = (size_t)(sx_put_integer(digits, value) - digits);
            memcpy(to, digits + sx_min(len, length) - width, width);
            if (len > length)
                sx_fail(call, row, SX_TRUNCATION);
        }
        to += width;
    }
    sx_keep(call, to);
    return SX_OK;
}

static SxStatus text_from_fraction(const SxCall *call, bool real)
{
    const SxType *from = call->argument_type[0];
    const double *reals = SX_ARGUMENT(0);
    SxText point = call->frame->program->locale.decimal;
    SxWriter writer = sx_start_rows(call, sx_rows(call) * SX_NUMBER_ROOM, false);
    uint8_t *to = writer.start;
    if (!to)
        return sx_no_room(call);
    SX_EACH_ROW (row) {
        if (!real)
            to = sx_put_dec(to, sx_dec_at(call->argument[0], row), from->scale,
                            from->id == SX_DT_NUMERIC, point);
        else if (sx_is_finite(reals[row]))
            to = sx_put_real(to, reals[row], sx_shown_digits(from), point);
        else
            sx_fail(call, row, SX_CAST_OVERFLOW);
        sx_row_ends(writer, row, to);
    }
    sx_finish_rows(call, writer, to);
    call->out->ascii = point.len == 1;
    return sx_fit(call);
}

static SxStatus text_from_dec(const SxCall *call) { return text_from_fraction(call, false); }
static SxStatus text_from_real(const SxCall *call) { return text_from_fraction(call, true); }
