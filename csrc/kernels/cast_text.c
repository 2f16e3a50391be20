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

/* If every row is from 0 to 9999 and fits the type's length, writes each as four digits, and gives
 * the least and the greatest. */
SX_INLINE bool put_four_digits(const SxCall *call, uint8_t *SX_RESTRICT to, uint32_t range[2])
{
    const uint32_t *value = SX_ARGUMENT(0);
    uint32_t least = UINT32_MAX, most = 0;
    if (SX_ONE_ROW || call->argument_type[0]->kind != SX_I32)
        return false;
    SX_EACH_ROW (row) {
        uint32_t digits = sx_four_digits(value[row]) | (uint32_t)SX_ZERO_DIGITS;
        memcpy(to + 4 * row, &digits, 4);
        least = value[row] < least ? value[row] : least;
        most = value[row] > most ? value[row] : most;
    }
    range[0] = least;
    range[1] = most;
    return most < sx_power_of_ten[sx_min(call->type->length, 4)];
}

SX_INLINE size_t digits_in(uint32_t small)
{
    return 1u + (small > 9) + (small > 99) + (small > 999);
}

static SxStatus text_from_int(const SxCall *call)
{
    SxWriter writer = sx_start_rows(call, sx_rows(call) * INTEGER_ROOM, false);
    uint8_t *to = writer.start;
    if (!to)
        return sx_no_room(call);
    uint32_t range[2], digits[SX_MOST_ROWS];
    unsigned kind = call->argument_type[0]->kind;
    call->out->ascii = true;
    if (!put_four_digits(call, (uint8_t *)digits, range)) {
        SX_EACH_ROW (row) {
            to = sx_put_integer(to, sx_int_at(call->argument[0], kind, row));
            sx_row_ends(writer, row, to);
        }
    } else if (digits_in(range[0]) == digits_in(range[1])) {
        size_t len = digits_in(range[0]);
        memcpy(to, digits, 4 * sx_rows(call));
        sx_keep(call, to + 4 * sx_rows(call));
        sx_space_evenly(call, to + 4 - len, len, 4);
        return SX_OK;
    } else {
        SX_EACH_ROW (row) {
            unsigned zeros = sx_lowest_bit((digits[row] & 0x0F0F0F) | 1 << 24) / 8;
            sx_store64(to, digits[row] >> 8 * zeros);
            sx_row_ends(writer, row, to += 4 - zeros);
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
    uint32_t range[2];
    call->out->ascii = true;
    if (width <= 4 && put_four_digits(call, to, range)) {
        sx_space_evenly(call, to + 4 - width, width, 4);
        sx_keep(call, to + 4 * sx_rows(call));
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
