#include "base/number_text.h"

static uint8_t *put_big(uint8_t *to, SxBig *value)
{
    if (value->len <= 2)
        return sx_put_whole(to, sx_big_word(value, 0));
    uint32_t last = sx_big_divide_small(value, SX_EIGHT_DIGITS);
    return sx_put_digits(put_big(to, value), last, 8);
}

/* Writes `digits` with the last `places` of them, or zeros where they run out, after the point. */
static uint8_t *put_with_point(uint8_t *to, SxText digits, size_t places, bool leading_zero,
                               SxText point)
{
    size_t whole = digits.len - sx_min(places, digits.len);
    *to = '0';
    to = whole ? sx_put_text(to, (SxText){digits.ptr, whole}) : to + leading_zero;
    if (!places)
        return to;
    to = sx_put_text(to, point);
    for (size_t k = digits.len; k < places; k++)
        *to++ = '0';
    return sx_put_text(to, sx_text_from(digits, whole));
}

uint8_t *sx_put_dec(uint8_t *to, SxDec value, int scale, bool as_numeric, SxText point)
{
    uint8_t room[SX_NUMBER_ROOM + SX_PADDING], *end;
    SxDec magnitude = sx_dec_abs(value);
    if (as_numeric && !magnitude.high && scale >= 1 && scale <= 8 && point.len == 1) {
        uint64_t whole = magnitude.low / sx_power_of_ten[scale];
        *to = '-';
        to += value.high < 0;
        to = whole ? sx_put_whole(to, whole) : to;
        *to = *point.ptr;
        return sx_put_digits(to + 1, magnitude.low - whole * sx_power_of_ten[scale], (size_t)scale);
    }
    if (magnitude.high) {
        SxBig big;
        sx_dec_to_big(value, &big);
        end = put_big(room, &big);
    } else {
        end = sx_put_whole(room, magnitude.low);
    }
    size_t places = !as_numeric && sx_dec_is_zero(value) ? 0 : (size_t)scale;
    for (; !as_numeric && places && end[-1] == '0'; end--)
        places--;
    *to = '-';
    SxText digits = {room, (size_t)(end - room)};
    return put_with_point(to + (value.high < 0), digits, places, !as_numeric, point);
}

uint8_t *sx_put_real(uint8_t *to, double value, int shown_digits, SxText point)
{
    if (value == 0)
        return sx_put_integer(to, 0);
    int exponent;
    uint8_t room[SX_NUMBER_ROOM + SX_PADDING];
    sx_put_whole(room, sx_real_digits(value, shown_digits, &exponent));
    SxText digits = {room, (size_t)shown_digits};
    int leading = exponent + shown_digits - 1; /* the power of ten of the first digit */
    for (; room[digits.len - 1] == '0' && exponent != 0; digits.len--)
        exponent++;

    *to = '-';
    to += value < 0;
    if (exponent <= 0 && exponent >= -shown_digits)
        return put_with_point(to, digits, (size_t)-exponent, true, point);
    to = put_with_point(to, digits, digits.len - 1, true, point);
    *to++ = 'E';
    *to++ = leading < 0 ? '-' : '+';
    return sx_put_digits(to, sx_magnitude(leading), sx_magnitude(leading) < 100 ? 2 : 3);
}
