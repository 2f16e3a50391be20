/* Integer arithmetic and bits. A result outside its type is an error, never a wrap. */
#include "base/divisor.h"
#include "vm/numbers.h"

#include <float.h>

SX_INLINE SxDec exact_sum(int64_t a, int64_t b)
{
    uint64_t low = (uint64_t)a + (uint64_t)b;
    return (SxDec){low, sx_dec(a).high + sx_dec(b).high + (low < (uint64_t)a)};
}

SX_INLINE SxDec exact_difference(int64_t a, int64_t b)
{
    return (SxDec){(uint64_t)a - (uint64_t)b, a < b ? -1 : 0};
}

SX_INLINE SxDec exact_product(int64_t a, int64_t b)
{
    uint64_t high, low = sx_multiply_wide((uint64_t)a, (uint64_t)b, &high);
    return (SxDec){low, (int64_t)(high - (a < 0 ? (uint64_t)b : 0) - (b < 0 ? (uint64_t)a : 0))};
}

/* `bits` is the OR of an argument's values, which gives their reach if none is negative. */
SX_INLINE uint64_t reach_from(const SxCall *call, size_t argument, int64_t bits)
{
    SxRegister *reg = call->argument[argument];
    if (reg->reach == SX_UNBOUNDED && bits >= 0)
        reg->reach = sx_reach_of((uint64_t)bits);
    return sx_int_reach(call, argument);
}

/* A block is first computed with no checks, in the loop that measures the arguments. Only where
 * their reach then allows an overflow is it computed again, with each row checked. */
#define ARITHMETIC(name, Int, Bits, symbol, reach_of, exactly)                                     \
    static SxStatus name(const SxCall *call)                                                       \
    {                                                                                              \
        const Int *a = SX_ARGUMENT(0), *b = SX_ARGUMENT(1);                                        \
        Int *SX_RESTRICT out = SX_RESULT;                                                          \
        int64_t least = call->type->least, most = call->type->most;                                \
        if (!SX_ONE_ROW && least < 0) {                                                            \
            Int constant = *b, a_bits = 0, b_bits = constant;                                      \
            if (call->argument[1]->constant)                                                       \
                SX_FOR_ROWS(row, (out[row] = (Int)((Bits)a[row] symbol(Bits) constant),            \
                                  a_bits |= a[row]));                                              \
            else                                                                                   \
                SX_FOR_ROWS(row, (out[row] = (Int)((Bits)a[row] symbol(Bits) b[row]),              \
                                  a_bits |= a[row], b_bits |= b[row]));                            \
            uint64_t reach = reach_of(reach_from(call, 0, a_bits), reach_from(call, 1, b_bits));   \
            if (sx_holds(call->type, reach)) {                                                     \
                call->out->reach = reach;                                                          \
                return SX_OK;                                                                      \
            }                                                                                      \
        }                                                                                          \
        SX_EACH_ROW (row) {                                                                        \
            SxDec exact = sizeof(Int) == 4 ? sx_dec((int64_t)a[row] symbol b[row])                 \
                                           : exactly(a[row], b[row]);                              \
            int64_t value = (int64_t)exact.low;                                                    \
            out[row] = (Int)value;                                                                 \
            if (SX_UNLIKELY(!sx_dec_is_small(exact) || value < least || value > most))             \
                sx_fail(call, row, SX_OPERATOR_OVERFLOW);                                          \
        }                                                                                          \
        return SX_OK;                                                                              \
    }

ARITHMETIC(add_i32, int32_t, uint32_t, +, sx_reach_plus, exact_sum)
ARITHMETIC(add_i64, int64_t, uint64_t, +, sx_reach_plus, exact_sum)
ARITHMETIC(subtract_i32, int32_t, uint32_t, -, sx_reach_plus, exact_difference)
ARITHMETIC(subtract_i64, int64_t, uint64_t, -, sx_reach_plus, exact_difference)
ARITHMETIC(multiply_i32, int32_t, uint32_t, *, sx_reach_times, exact_product)
ARITHMETIC(multiply_i64, int64_t, uint64_t, *, sx_reach_times, exact_product)

SX_INLINE int32_t divide_by_power(int32_t value, uint32_t power, bool remainder)
{
    uint32_t sign = value < 0 ? UINT32_MAX : 0, size = ((uint32_t)value ^ sign) - sign;
    return (int32_t)(((remainder ? size & (power - 1) : size >> sx_lowest_bit(power)) ^ sign) -
                     sign);
}

/* No row can fail with a constant divisor from 2 up. */
SX_INLINE void divide_by_constant(const SxCall *call, uint64_t by, unsigned kind, bool remainder)
{
    SxDivisor divisor = sx_divisor(by);
    const int32_t *a = SX_ARGUMENT(0);
    int32_t *SX_RESTRICT out = SX_RESULT;
    /* The same method in 32 bits, where it vectorises. */
    uint32_t factor = (uint32_t)((divisor.factor - 1) >> 32) + 1;
    if (kind == SX_I32 && !(by & (by - 1)))
        SX_FOR_ROWS(row, out[row] = divide_by_power(a[row], (uint32_t)by, remainder));
    else if (kind == SX_I32)
        SX_EACH_ROW (row) {
            uint32_t sign = a[row] < 0 ? UINT32_MAX : 0, size = ((uint32_t)a[row] ^ sign) - sign;
            uint32_t quotient = (uint32_t)((uint64_t)size * factor >> 32) >> divisor.shift;
            out[row] =
                (int32_t)(((remainder ? size - quotient * (uint32_t)by : quotient) ^ sign) - sign);
        }
    else
        SX_EACH_ROW (row) {
            int64_t value = sx_int_at(call->argument[0], kind, row);
            int64_t quotient = sx_signed_quotient(value, divisor);
            sx_set_int(call->out, kind, row, remainder ? value - quotient * (int64_t)by : quotient);
        }
}

/* Floats divide a vector at a time. Where two integers add up to less than the float's greatest odd
 * one, their rounded quotient stays short of the next whole number, so cutting it is exact. */
#define DIVIDE_AS(Float, Int)                                                                      \
    do {                                                                                           \
        const Int *a = SX_ARGUMENT(0), *b = SX_ARGUMENT(1);                                        \
        Int *SX_RESTRICT out = SX_RESULT, zeros = 0;                                               \
        SX_FOR_ROWS(                                                                               \
            row, (out[row] = (Int)((Float)a[row] / (Float)(b[row] | !b[row])), zeros |= !b[row])); \
        if (remainder)                                                                             \
            SX_FOR_ROWS(row, out[row] = a[row] - out[row] * b[row]);                               \
        if (zeros)                                                                                 \
            SX_FIND_ROWS(&by_zero, row, !b[row]);                                                  \
    } while (0)

/* Gives false if the arguments' reach is too great for that. */
static bool divide_as_floats(const SxCall *call, bool remainder)
{
    uint64_t reach = sx_int_reach(call, 0), sum = sx_reach_plus(reach, sx_int_reach(call, 1));
    SxMask by_zero;
    SxRowList failed;
    sx_no_rows(&by_zero);
    if (sum >> DBL_MANT_DIG || reach > (uint64_t)call->type->most)
        return false;
    if (call->type->kind == SX_I64)
        DIVIDE_AS(double, int64_t);
    else if (sum >> FLT_MANT_DIG)
        DIVIDE_AS(double, int32_t);
    else
        DIVIDE_AS(float, int32_t);
    sx_list_suspects(call, &failed, &by_zero);
    SX_EACH_LISTED (row, failed)
        sx_fail(call, row, SX_DIVIDE_BY_ZERO);
    call->out->reach = reach;
    return true;
}

SX_INLINE SxStatus divide_integers(const SxCall *call, bool remainder)
{
    unsigned kind = call->type->kind;
    int64_t least = call->type->least, first = sx_int_at(call->argument[1], kind, 0);
    if (!SX_ONE_ROW && call->argument[1]->constant && first >= 2) {
        divide_by_constant(call, (uint64_t)first, kind, remainder);
        return SX_OK;
    }
    if (!SX_ONE_ROW && divide_as_floats(call, remainder))
        return SX_OK;
    SX_EACH_ROW (row) {
        int64_t a = sx_int_at(call->argument[0], kind, row);
        int64_t b = sx_int_at(call->argument[1], kind, row);
        if (SX_UNLIKELY(b == 0))
            sx_fail(call, row, SX_DIVIDE_BY_ZERO);
        else if (SX_LIKELY(b != -1 || a > least))
            sx_set_int(call->out, kind, row, remainder ? a % b : a / b);
        else if (remainder)
            sx_set_int(call->out, kind, row, 0);
        else
            sx_fail(call, row, SX_OPERATOR_OVERFLOW);
    }
    return SX_OK;
}

static SxStatus divide_int(const SxCall *call) { return divide_integers(call, false); }
static SxStatus modulo_int(const SxCall *call) { return divide_integers(call, true); }

SX_INLINE SxStatus flip_signs(const SxCall *call, bool only_negative, SxFault overflow)
{
    unsigned kind = call->type->kind;
    int64_t unflippable = -call->type->most - 1;
    SX_EACH_ROW (row) {
        int64_t a = sx_int_at(call->argument[0], kind, row);
        uint64_t flipped = only_negative ? sx_magnitude(a) : 0 - (uint64_t)a;
        sx_set_int(call->out, kind, row, (int64_t)flipped);
        if (SX_UNLIKELY(a == unflippable))
            sx_fail(call, row, overflow);
    }
    return SX_OK;
}

static SxStatus negate_int(const SxCall *call)
{
    return flip_signs(call, false, SX_NEGATION_OVERFLOW);
}
static SxStatus abs_int(const SxCall *call) { return flip_signs(call, true, SX_FUNCTION_OVERFLOW); }

static SxStatus sign_int(const SxCall *call)
{
    int32_t *out = SX_RESULT;
    unsigned kind = call->argument_type[0]->kind;
    SX_EACH_ROW (row) {
        int64_t a = sx_int_at(call->argument[0], kind, row);
        out[row] = (a > 0) - (a < 0);
    }
    return SX_OK;
}

static SxStatus round_int(const SxCall *call)
{
    sx_pass_on(call, call->argument[0]);
    sx_require_at_least(call, 1, 0, SX_NEGATIVE_PLACES);
    return SX_OK;
}

/* A DT_UI8 has all of its bits in the low half. */
#define BITWISE(name, last, result)                                                                \
    static SxStatus name(const SxCall *call)                                                       \
    {                                                                                              \
        unsigned kind = call->type->kind;                                                          \
        int64_t ones = call->type->least < 0 ? -1 : (int64_t)call->type->wide_most.low;            \
        SX_EACH_ROW (row) {                                                                        \
            int64_t a = sx_int_at(call->argument[0], kind, row);                                   \
            int64_t b = last ? sx_int_at(call->argument[last], kind, row) : ones;                  \
            sx_set_int(call->out, kind, row, result);                                              \
        }                                                                                          \
        if (kind == SX_DEC)                                                                        \
            memset(sx_highs(call->out), 0, sx_rows(call) * sizeof(int64_t));                       \
        return SX_OK;                                                                              \
    }

BITWISE(bit_and, 1, (a & b))
BITWISE(bit_or, 1, a | b)
BITWISE(bit_xor, 1, a ^ b)
BITWISE(bit_not, 0, a ^ b)
