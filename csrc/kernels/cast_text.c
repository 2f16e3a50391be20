/* Casts between text and text, numbers and Booleans. */
#include "base/encodings.h"
#include "base/number_text.h"
#include "vm/numbers.h"
#include "vm/text_results.h"

static SxStatus fit_view(const SxCall *call)
{
    memcpy(SX_RESULT, SX_ARGUMENT(0), sx_rows(call) * sizeof(SxText));
    sx_borrowed(call);
    return sx_fit(call);
}

/* DT_STR and DT_TEXT stay Unicode inside the machine, but hold only what their code page can. */
static SxStatus fit_code_page(const SxCall *call)
{
    if (call->argument[0]->ascii)
        return fit_view(call);
    const SxText *text = SX_ARGUMENT(0);
    SxText *out = SX_RESULT;
    const SxCodePage *page = &call->type->code_page;
    bool all_borrowed = true;
    SX_EACH_VALUE (row) {
        SxEncodedSize size = sx_encoded_size(text[row], page, call->type->length);
        out[row] = text[row];
        if (!size.mappable || size.fitting < text[row].len)
            sx_fail(call, row, SX_TRUNCATION);
        if (!size.mappable) {
            uint8_t *to = sx_room(call, text[row].len + text[row].len / 2);
            if (!to)
                return sx_no_room(call);
            out[row] = sx_keep_text(call, sx_best_fit(to, text[row], page));
            size = sx_encoded_size(out[row], page, call->type->length);
            all_borrowed = false;
        }
        out[row].len = size.fitting;
    }
    return all_borrowed ? sx_borrowed(call) : SX_OK;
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

/* The results are ASCII of at most `longest` bytes, written up to `end`. */
SX_INLINE void keep_digits(const SxCall *call, uint8_t *end, size_t longest)
{
    sx_keep(call, end);
    call->out->ascii = true;
    call->out->reach = longest;
}

static SxStatus text_from_int(const SxCall *call)
{
    SxText *SX_RESTRICT out = SX_RESULT;
    uint8_t *to = sx_room(call, sx_rows(call) * INTEGER_ROOM);
    if (!to)
        return sx_no_room(call);
    uint32_t range[2];
    if (put_four_digits(call, to, range)) {
        const uint32_t *value = SX_ARGUMENT(0);
        size_t longest = digits_in(range[1]);
        if (digits_in(range[0]) == longest)
            sx_space_evenly(call, to + 4 - longest, longest, 4);
        else
            SX_EACH_ROW (row)
                out[row] = sx_text_from((SxText){to + 4 * row, 4}, 4 - digits_in(value[row]));
        keep_digits(call, to + 4 * sx_rows(call), longest);
        return SX_OK;
    }
    unsigned kind = call->argument_type[0]->kind;
    size_t longest = 0;
    SX_EACH_ROW (row) {
        out[row] = sx_written(&to, sx_put_integer(to, sx_int_at(call->argument[0], kind, row)));
        longest = sx_max(longest, out[row].len);
    }
    keep_digits(call, to, longest);
    return sx_fit(call);
}

/* RIGHT(zeros + cast, width), where the cast is to this step's type and the option is the width:
 * from 1 to 8, and at most one more than the zeros. */
static SxStatus padded_int(const SxCall *call)
{
    SxText *SX_RESTRICT out = SX_RESULT;
    size_t width = (size_t)call->option, length = call->type->length;
    uint8_t *to = sx_room(call, sx_rows(call) * 8);
    if (!to)
        return sx_no_room(call);
    uint32_t range[2];
    if (width <= 4 && put_four_digits(call, to, range)) {
        sx_space_evenly(call, to + 4 - width, width, 4);
        keep_digits(call, to + 4 * sx_rows(call), width);
        return SX_OK;
    }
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
        out[row] = sx_written(&to, to + width);
    }
    keep_digits(call, to, width);
    return SX_OK;
}

static SxStatus text_from_fraction(const SxCall *call, bool real)
{
    const SxType *from = call->argument_type[0];
    const double *reals = SX_ARGUMENT(0);
    SxText *out = SX_RESULT, point = call->frame->program->locale.decimal;
    uint8_t *to = sx_room(call, sx_rows(call) * SX_NUMBER_ROOM);
    if (!to)
        return sx_no_room(call);
    SX_EACH_ROW (row) {
        if (!real)
            out[row] = sx_written(&to, sx_put_dec(to, sx_dec_at(call->argument[0], row),
                                                  from->scale, from->id == SX_DT_NUMERIC, point));
        else if (sx_is_finite(reals[row]))
            out[row] = sx_written(&to, sx_put_real(to, reals[row], sx_shown_digits(from), point));
        else
            sx_fail(call, row, SX_CAST_OVERFLOW);
    }
    sx_keep(call, to);
    call->out->ascii = point.len == 1;
    call->out->reach = SX_NUMBER_ROOM;
    return sx_fit(call);
}

static SxStatus text_from_dec(const SxCall *call) { return text_from_fraction(call, false); }
static SxStatus text_from_real(const SxCall *call) { return text_from_fraction(call, true); }

static SxStatus exact_from_text(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    const SxLocale *locale = &call->frame->program->locale;
    SX_EACH_VALUE (row) {
        SxDec value;
        SxFault fault =
            sx_read_exact(text[row], locale, (SxReading)call->option, call->type, &value);
        if (fault)
            sx_fail(call, row, fault);
        else
            sx_set_exact(call, row, value, SX_CAST_OVERFLOW);
    }
    sx_measure(call);
    return SX_OK;
}

static SxStatus real_from_text(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    const SxLocale *locale = &call->frame->program->locale;
    double *out = SX_RESULT;
    SX_EACH_VALUE (row) {
        SxFault fault =
            sx_read_real(text[row], locale, (SxReading)call->option, call->type, out + row);
        if (fault)
            sx_fail(call, row, fault);
    }
    return SX_OK;
}

static SxStatus bool_from_text(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    const SxLocale *locale = &call->frame->program->locale;
    uint8_t *out = SX_RESULT;
    SX_EACH_VALUE (row) {
        SxFault fault = sx_read_truth(text[row], locale, (SxReading)call->option, out + row);
        if (fault)
            sx_fail(call, row, fault);
    }
    return SX_OK;
}
