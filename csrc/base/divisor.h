/* Dividing many numbers by one, with a multiplication each (Granlund and Montgomery, "Division by
 * invariant integers using multiplication"). */
#ifndef SX_DIVISOR_H
#define SX_DIVISOR_H

#include "base/compiler.h"

typedef struct {
    uint64_t value, factor;
    unsigned shift;
} SxDivisor;

/* `value` is from 2 to 2^63. */
SX_INLINE SxDivisor sx_divisor(uint64_t value)
{
    unsigned shift = sx_highest_bit(value - 1);
    return (SxDivisor){value, sx_divide_wide((uint64_t)1 << shift, value) + 1, shift};
}

/* `number` is at most 2^63. */
SX_INLINE uint64_t sx_quotient(uint64_t number, SxDivisor divisor)
{
    uint64_t high;
    sx_multiply_wide(number, divisor.factor, &high);
    return high >> divisor.shift;
}

/* Cuts towards 0, as C does. */
SX_INLINE int64_t sx_signed_quotient(int64_t number, SxDivisor divisor)
{
    uint64_t sign = number < 0 ? UINT64_MAX : 0;
    return (int64_t)((sx_quotient(((uint64_t)number ^ sign) - sign, divisor) ^ sign) - sign);
}

/* Whether `unit` divides each of `count` words once `bias` is added, which puts them below 2^62.
 *
 * Multiplying by the inverse of the unit's odd part divides a multiple exactly, and takes any other
 * number past every such quotient, so the OR of the products tells. */
SX_INLINE bool sx_all_multiples(const uint64_t *words, size_t count, uint64_t bias, uint64_t unit)
{
    unsigned twos = sx_lowest_bit(unit);
    uint64_t odd = unit >> twos, inverse = odd, products = 0;
    for (unsigned right_bits = 3; right_bits < 64; right_bits *= 2)
        inverse *= 2 - odd * inverse;
    for (size_t k = 0; k < count; k++)
        products |= (words[k] + bias) * inverse;
    return !(products & (((uint64_t)1 << twos) - 1)) && products >> twos <= UINT64_MAX / unit;
}

#endif
