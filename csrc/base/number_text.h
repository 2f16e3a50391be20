/* Numbers as text, both ways. */
#ifndef SX_NUMBER_TEXT_H
#define SX_NUMBER_TEXT_H

#include "base/real.h"
#include "base/text.h"

enum { SX_NUMBER_ROOM = 48 }; /* the longest text of a number */

/* A decimal point and nothing else, as Python writes numbers. */
extern const SxLocale sx_plain_numbers;

/* Each reader leaves its result alone on a fault. An exact result is rounded as into `type`, but
 * may lie outside its range. */
SxFault sx_read_exact(SxText text, const SxLocale *locale, SxReading reading, const SxType *type,
                      SxDec *result);
SxFault sx_read_real(SxText text, const SxLocale *locale, SxReading reading, const SxType *type,
                     double *result);
SxFault sx_read_truth(SxText text, const SxLocale *locale, SxReading reading, uint8_t *result);

/* The eight digits of a value below 10^8, as bytes from 0 to 9 with the first digit lowest. */
SX_INLINE uint64_t sx_eight_digits(uint64_t value)
{
    uint64_t fours = (uint32_t)value / 10000;
    fours |= (value - fours * 10000) << 32;
    uint64_t twos = fours * 10486 >> 20 & 0x0000007F0000007Fu;
    twos |= (fours - twos * 100) << 16;
    uint64_t ones = twos * 103 >> 10 & 0x000F000F000F000Fu;
    return ones | (twos - ones * 10) << 8;
}

/* As sx_eight_digits for two values below 100, in steps that vectorise. */
SX_INLINE uint32_t sx_two_numbers(uint32_t first, uint32_t second)
{
    uint32_t twos = first | second << 16, tens = twos * 103 >> 10 & 0x000F000F;
    return (twos << 8) - tens * ((10 << 8) - 1);
}

/* The same for one value below 10^4. */
SX_INLINE uint32_t sx_four_digits(uint32_t value)
{
    uint32_t hundreds = value * 5243 >> 19;
    return sx_two_numbers(hundreds, value - 100 * hundreds);
}

#define SX_ZERO_DIGITS 0x3030303030303030u

/* The readers of words take text XOR SX_ZERO_DIGITS. This one sets a bit in the first byte that is
 * no digit, and in none before it. */
SX_INLINE uint64_t sx_non_digits(uint64_t digits)
{
    return (digits | (digits + 0x7676767676767676u)) & SX_HIGH_BITS;
}

/* The opposite of sx_eight_digits. */
SX_INLINE uint64_t sx_value_of_digits(uint64_t digits)
{
    uint64_t twos = digits * (10 * 256 + 1) >> 8 & 0x00FF00FF00FF00FFu;
    uint64_t fours = twos * (100 * 65536 + 1) >> 16 & 0x0000FFFF0000FFFFu;
    return fours * (10000 * (UINT64_C(1) << 32) + 1) >> 32;
}

/* The `count` bytes at `at` as digits, after enough zeros to make eight. `count` is from 1 to 8. */
SX_INLINE uint64_t sx_last_digits(const uint8_t *at, size_t count)
{
    return (sx_load64(at) ^ SX_ZERO_DIGITS) << (0 - 8 * count) % 64;
}

/* digits / 10^places, if `read`. */
typedef struct {
    int64_t digits;
    size_t places;
    bool read;
} SxShortNumber;

/* A minus and up to eight digits. These readers take no branch on the text. */
SX_INLINE SxShortNumber sx_read_short_whole(SxText text)
{
    bool negative = *text.ptr == '-';
    size_t count = text.len - negative;
    uint64_t digits = sx_last_digits(text.ptr + negative, count);
    int64_t value = (int64_t)sx_value_of_digits(digits);
    return (SxShortNumber){negative ? -value : value, 0, (count - 1 < 8) & !sx_non_digits(digits)};
}

/* A minus, up to eight digits, perhaps the point, and up to eight more. */
SX_INLINE SxShortNumber sx_read_short_number(SxText text, uint8_t point)
{
    bool negative = (*text.ptr == '-') & (text.len != 0);
    text = sx_text_from(text, negative);
    uint64_t others = sx_non_digits(sx_load64(text.ptr) ^ SX_ZERO_DIGITS);
    size_t first = sx_min(sx_lowest_bit_or_64(others) / 8, text.len);
    bool has_point = (text.ptr[first] == point) & (first < text.len);
    size_t second = text.len - first - has_point;
    uint64_t before = sx_last_digits(text.ptr, first) & (0 - (uint64_t)(first != 0));
    uint64_t after =
        sx_last_digits(text.ptr + first + has_point, second) & (0 - (uint64_t)(second != 0));
    int64_t value = (int64_t)(sx_value_of_digits(before) * sx_power_of_ten[second % 16] +
                              sx_value_of_digits(after));
    return (SxShortNumber){(int64_t)(negative ? 0 - (uint64_t)value : (uint64_t)value),
                           second % 16 & (0 - (size_t)has_point),
                           (second <= 8) & (first + second != 0) & !sx_non_digits(after)};
}

/* The writers need padded room. This one writes the last `count` digits, from 1 to 8. */
SX_INLINE uint8_t *sx_put_digits(uint8_t *to, uint64_t value, size_t count)
{
    sx_store64(to, (sx_eight_digits(value) | SX_ZERO_DIGITS) >> 8 * (8 - count));
    return to + count;
}

enum { SX_EIGHT_DIGITS = 100000000 };

/* A value below 10^8. */
SX_INLINE uint8_t *sx_put_short_whole(uint8_t *to, uint64_t value)
{
    uint64_t digits = sx_eight_digits(value);
    unsigned zeros = sx_lowest_bit(digits | (uint64_t)1 << 56) / 8;
    sx_store64(to, (digits | SX_ZERO_DIGITS) >> 8 * zeros);
    return to + 8 - zeros;
}

SX_OUT_OF_LINE uint8_t *sx_put_whole(uint8_t *to, uint64_t value)
{
    if (value < SX_EIGHT_DIGITS)
        return sx_put_short_whole(to, value);
    return sx_put_digits(sx_put_whole(to, value / SX_EIGHT_DIGITS), value % SX_EIGHT_DIGITS, 8);
}

SX_INLINE uint8_t *sx_put_integer(uint8_t *to, int64_t value)
{
    uint64_t magnitude = sx_magnitude(value);
    *to = '-';
    to += value < 0;
    return magnitude < SX_EIGHT_DIGITS ? sx_put_short_whole(to, magnitude)
                                       : sx_put_whole(to, magnitude);
}

/* DT_NUMERIC keeps its scale and has no leading zero; the other types do the opposite. */
uint8_t *sx_put_dec(uint8_t *to, SxDec value, int scale, bool as_numeric, SxText point);
uint8_t *sx_put_real(uint8_t *to, double value, int shown_digits, SxText point);

#endif
