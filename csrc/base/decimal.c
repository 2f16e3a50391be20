#include "base/decimal.h"

enum { MOST_SMALL_ZEROS = 19 };

SxDec sx_dec_from_big(const SxBig *magnitude, bool negative)
{
    if (sx_big_bits(magnitude) > 127)
        return SX_DEC_OVERFLOW;
    SxDec value = {sx_big_word(magnitude, 0), (int64_t)sx_big_word(magnitude, 1)};
    return sx_dec_with_sign(value, negative);
}

void sx_dec_to_big(SxDec a, SxBig *magnitude)
{
    a = sx_dec_abs(a);
    sx_big_set(magnitude, a.low, (uint64_t)a.high);
}

/* Multiplies a magnitude, unless the product needs more than 126 bits. */
SX_INLINE bool multiply_quickly(SxDec *magnitude, uint64_t factor)
{
    uint64_t carry, spill;
    uint64_t low = sx_multiply_wide(magnitude->low, factor, &carry);
    uint64_t high = sx_multiply_wide((uint64_t)magnitude->high, factor, &spill);
    if (spill || (high | carry | (high + carry)) >> 62)
        return false;
    *magnitude = (SxDec){low, (int64_t)(high + carry)};
    return true;
}

SX_INLINE bool append_zeros_quickly(SxDec *magnitude, int zeros)
{
    SxDec product = *magnitude;
    for (; zeros > MOST_SMALL_ZEROS; zeros -= MOST_SMALL_ZEROS)
        if (!multiply_quickly(&product, sx_power_of_ten[MOST_SMALL_ZEROS]))
            return false;
    if (!multiply_quickly(&product, sx_power_of_ten[zeros]))
        return false;
    *magnitude = product;
    return true;
}

/* Divides a magnitude, if it has 64 bits or the divisor 32. */
SX_INLINE bool divide_quickly(SxDec *magnitude, uint64_t divisor, SxRounding rounding)
{
    uint64_t high = (uint64_t)magnitude->high, low = magnitude->low, upper = 0;
    if (high) {
        if (divisor >> 32)
            return false;
        uint64_t middle = high % divisor << 32 | low >> 32;
        high /= divisor;
        upper = middle / divisor << 32;
        low = middle % divisor << 32 | (uint32_t)low;
    }
    uint64_t quotient = upper | low / divisor, rest = low % divisor;
    int against_half = (rest > divisor - rest) - (rest < divisor - rest);
    uint64_t rounded = quotient + sx_rounds_up(rounding, rest, against_half, quotient & 1);
    *magnitude = (SxDec){rounded, (int64_t)(high + (rounded < quotient))};
    return true;
}

static SxDec shift_big(SxBig *magnitude, bool negative, int shift, SxRounding rounding)
{
    sx_big_scale(magnitude, shift, 0, rounding);
    return sx_dec_from_big(magnitude, negative);
}

SxDec sx_dec_shift_wide(SxDec a, int shift, SxRounding rounding)
{
    SxDec quick = sx_dec_abs(a);
    if (shift >= 0 ? append_zeros_quickly(&quick, shift)
                   : -shift <= MOST_SMALL_ZEROS &&
                         divide_quickly(&quick, sx_power_of_ten[-shift], rounding))
        return sx_dec_with_sign(quick, a.high < 0);
    SxBig big;
    sx_dec_to_big(a, &big);
    return shift_big(&big, a.high < 0, shift, rounding);
}

SxDec sx_dec_shift_exactly(SxDec a, int shift)
{
    SxDec cut = sx_dec_shift(a, shift, SX_CUT);
    return shift >= 0 || cut.low == sx_dec_shift(a, shift, SX_AWAY).low ? cut : SX_DEC_OVERFLOW;
}

SxDec sx_dec_add(SxDec a, int a_zeros, SxDec b, int b_zeros, int shift)
{
    SxDec x = sx_dec_abs(a), y = sx_dec_abs(b);
    if (append_zeros_quickly(&x, a_zeros) && append_zeros_quickly(&y, b_zeros)) {
        x = sx_dec_with_sign(x, a.high < 0);
        y = sx_dec_with_sign(y, b.high < 0);
        SxDec sum = {x.low + y.low, x.high + y.high + (x.low + y.low < x.low)};
        return shift ? sx_dec_shift(sum, shift, SX_CUT) : sum;
    }
    SxBig left, right;
    sx_dec_to_big(a, &left);
    sx_dec_to_big(b, &right);
    sx_big_append_zeros(&left, (size_t)a_zeros);
    sx_big_append_zeros(&right, (size_t)b_zeros);
    bool left_leads = sx_big_compare(&left, &right) >= 0;
    SxBig *larger = left_leads ? &left : &right, *smaller = left_leads ? &right : &left;
    if ((a.high < 0) == (b.high < 0))
        sx_big_add(larger, smaller);
    else
        sx_big_subtract(larger, smaller);
    return shift_big(larger, (left_leads ? a : b).high < 0, shift, SX_CUT);
}

SxDec sx_dec_multiply(SxDec a, SxDec b, int shift, SxRounding rounding)
{
    bool negative = (a.high < 0) != (b.high < 0);
    SxDec x = sx_dec_abs(a), y = sx_dec_abs(b);
    if (!y.high && multiply_quickly(&x, y.low)) {
        x = sx_dec_with_sign(x, negative);
        return shift ? sx_dec_shift(x, shift, rounding) : x;
    }
    SxBig left, right, product;
    sx_dec_to_big(a, &left);
    sx_dec_to_big(b, &right);
    sx_big_multiply(&product, &left, &right);
    return shift_big(&product, negative, shift, rounding);
}

SxDec sx_dec_divide(SxDec a, SxDec b, int shift, SxRounding rounding)
{
    bool negative = (a.high < 0) != (b.high < 0);
    SxDec x = sx_dec_abs(a), y = sx_dec_abs(b);
    if (!y.high && shift >= 0 && append_zeros_quickly(&x, shift) &&
        divide_quickly(&x, y.low, rounding))
        return sx_dec_with_sign(x, negative);
    SxBig left, right;
    sx_dec_to_big(a, &left);
    sx_dec_to_big(b, &right);
    sx_big_append_zeros(shift < 0 ? &right : &left, (size_t)(shift < 0 ? -shift : shift));
    sx_big_divide(&left, &right, rounding);
    return sx_dec_from_big(&left, negative);
}
