/* Casts from text to numbers and Booleans.
 *
 * A block is first read as if every row were a short number, and the others are then read again. */
#include "base/number_text.h"
#include "vm/numbers.h"
#include "vm/texts.h"

SX_INLINE uint8_t short_point(const SxCall *call)
{
    SxText point = call->frame->program->locale.decimal;
    return point.len == 1 ? *point.ptr : 0xFF; /* which is in no text */
}

/* Lists the rows that have a value and are flagged as unread, or all that have a value. */
SX_INLINE void list_unread(const SxCall *call, uint8_t *flags, SxRowList *rows)
{
    SxMask unread;
    if (flags)
        sx_flags_to_mask(call, &unread, flags);
    else
        sx_all_rows(&unread);
    sx_list_suspects(call, rows, &unread);
}

/* Gives the OR of the values, as sx_reach_of takes it. An unread row is 0. */
SX_INLINE uint64_t read_short_exacts(const SxCall *call, SxTexts texts, uint8_t *SX_RESTRICT unread,
                                     unsigned kind, bool whole)
{
    size_t scale = (size_t)call->type->scale;
    uint8_t point = short_point(call);
    void *out = SX_RESULT;
    uint64_t bits = 0;
    SX_EACH_SLOW_ROW (row) {
        SxText text = sx_text_at(texts, row);
        SxShortNumber number =
            whole ? sx_read_short_whole(text) : sx_read_short_number(text, point);
        bool read = number.read;
        if (!whole)
            read &= (number.places <= scale) & (text.len + scale - number.places <= 18);
        int64_t value = number.digits & (0 - (int64_t)read);
        if (!whole)
            value *= (int64_t)sx_power_of_ten[read ? scale - number.places : 0];
        SX_KEEP_SCALAR(value);
        if (kind == SX_I32)
            ((int32_t *)out)[row] = (int32_t)value;
        else
            ((int64_t *)out)[row] = value;
        unread[row] = (uint8_t)(read - 1);
        if (!whole)
            bits |= (uint64_t)(value < 0 ? ~value : value);
    }
    return whole ? 99999999 : bits;
}

/* Whether what was read is sure to be in the type's range. */
SX_INLINE bool read_exacts_quickly(const SxCall *call, uint8_t *unread)
{
    SxRegister *reg = call->argument[0];
    const SxType *type = call->type;
    uint64_t bits;
    if (type->kind == SX_I32 && reg->reach <= 9) {
        SX_WITH_TEXTS(texts, reg, read_short_exacts(call, texts, unread, SX_I32, true));
        if (type->id != SX_DT_I4)
            sx_require_in_range(call, call->out, SX_I32, SX_CAST_OVERFLOW);
        return true;
    }
    SX_WITH_TEXTS(texts, reg, bits = read_short_exacts(call, texts, unread, type->kind, false));
    if (type->kind == SX_I32 ? bits > INT32_MAX : type->kind == SX_DEC && !sx_holds(type, bits + 1))
        return false;
    if (type->kind == SX_DEC)
        call->out->reach = bits + 1;
    else
        sx_require_in_range(call, call->out, type->kind, SX_CAST_OVERFLOW);
    return true;
}

static SxStatus exact_from_text(const SxCall *call)
{
    const SxLocale *locale = &call->frame->program->locale;
    uint8_t unread[SX_MOST_ROWS];
    SxRowList rows;
    bool is_quick = sx_mostly_valued(call) && read_exacts_quickly(call, unread);
    list_unread(call, is_quick ? unread : NULL, &rows);
    if (is_quick && !rows.count)
        return SX_OK;
    if (call->type->kind == SX_DEC)
        SX_EACH_ROW (row) {
            int64_t *low = (int64_t *)SX_RESULT + row;
            *low = is_quick ? *low : 0;
            sx_highs(call->out)[row] = sx_dec(*low).high;
        }
    SxTexts texts = sx_texts(call->argument[0]);
    SX_EACH_LISTED (row, rows) {
        SxDec value;
        SxFault fault = sx_read_exact(sx_text_at(texts, row), locale, (SxReading)call->option,
                                      call->type, &value);
        if (fault)
            sx_fail(call, row, fault);
        else
            sx_set_exact(call, row, value, SX_CAST_OVERFLOW);
    }
    sx_measure(call);
    return SX_OK;
}

/* A number of so few digits is exact, so the one division rounds right, and keeps them all. */
SX_INLINE void read_short_reals(const SxCall *call, SxTexts texts, uint8_t *SX_RESTRICT unread)
{
    bool single = call->type->id == SX_DT_R4;
    uint64_t limit = sx_power_of_ten[single && call->option != SX_AS_CAST ? FLT_DIG : DBL_DIG];
    uint8_t point = short_point(call);
    double *SX_RESTRICT out = SX_RESULT;
    SX_EACH_SLOW_ROW (row) {
        SxShortNumber number = sx_read_short_number(sx_text_at(texts, row), point);
        SX_KEEP_SCALAR(number.digits);
        double value = (double)number.digits / (double)(int64_t)sx_power_of_ten[number.places];
        out[row] = single ? (float)value : value;
        unread[row] = (uint8_t)((number.read & (sx_magnitude(number.digits) < limit)) - 1);
    }
}

static SxStatus real_from_text(const SxCall *call)
{
    const SxLocale *locale = &call->frame->program->locale;
    double *out = SX_RESULT;
    uint8_t unread[SX_MOST_ROWS];
    SxRowList rows;
    bool is_quick = sx_mostly_valued(call);
    if (is_quick)
        SX_WITH_TEXTS(texts, call->argument[0], read_short_reals(call, texts, unread));
    list_unread(call, is_quick ? unread : NULL, &rows);
    SxTexts texts = sx_texts(call->argument[0]);
    SX_EACH_LISTED (row, rows) {
        SxFault fault = sx_read_real(sx_text_at(texts, row), locale, (SxReading)call->option,
                                     call->type, out + row);
        if (fault)
            sx_fail(call, row, fault);
    }
    return SX_OK;
}

/* 1 for TRUE or a short number but 0, 0 for FALSE or 0, and 2 for any other text. */
SX_INLINE uint8_t short_truth(SxText text)
{
    uint64_t word = (sx_load64(text.ptr) | sx_load64("        ")) & sx_first_bytes(text.len);
    SxShortNumber number = sx_read_short_whole(text);
    bool truth = (word == sx_load64("true\0\0\0")) | (number.read & (number.digits != 0));
    bool known = truth | (word == sx_load64("false\0\0")) | number.read;
    return (uint8_t)(truth + 2 * !known);
}

static SxStatus bool_from_text(const SxCall *call)
{
    const SxLocale *locale = &call->frame->program->locale;
    SxTexts texts = sx_texts(call->argument[0]);
    uint8_t truths[SX_MOST_ROWS] = {0};
    SX_EACH_VALUE (row) {
        SxText text = sx_text_at(texts, row);
        SxFault fault = SX_NO_FAULT;
        if (SX_UNLIKELY((truths[row] = short_truth(text)) > 1))
            fault = sx_read_truth(text, locale, (SxReading)call->option, truths + row);
        if (fault)
            sx_fail(call, row, fault);
    }
    SX_TEST_ROWS(row, truths[row] == 1);
    return SX_OK;
}
