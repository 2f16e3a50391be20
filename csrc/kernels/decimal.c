/* DT_NUMERIC, DT_DECIMAL, DT_CY and DT_UI8.
 *
 * Where the reach of the arguments shows that every result fits an int64_t and its type, a block
 * is plain arithmetic with no checks. Otherwise each row is computed exactly and checked. */
#include "base/divisor.h"
#include "vm/numbers.h"

SX_INLINE SxFault arithmetic_overflow(const SxCall *call)
{
    return call->type->id == SX_DT_NUMERIC ? SX_NUMERIC_OVERFLOW : SX_OPERATOR_OVERFLOW;
}

SX_NOINLINE static void add_exactly(const SxCall *call, int scale, bool subtract)
{
    int a_zeros = scale - call->argument_type[0]->scale;
    int b_zeros = scale - call->argument_type[1]->scale;
    SX_EACH_ROW (row) {
        SxDec a = sx_dec_at(call->argument[0], row), b = sx_dec_at(call->argument[1], row);
        SxDec sum = sx_dec_add(a, a_zeros, sx_dec_with_sign(b, subtract), b_zeros,
                               call->type->scale - scale);
        sx_set_exact(call, row, sum, arithmetic_overflow(call));
    }
    sx_measure(call);
}

SX_INLINE SxStatus add_decimals(const SxCall *call, bool subtract)
{
    int a_scale = call->argument_type[0]->scale, b_scale = call->argument_type[1]->scale;
    int scale = a_scale > b_scale ? a_scale : b_scale;
    uint64_t a_reach = sx_reach_shifted(call->argument[0]->reach, scale - a_scale);
    uint64_t b_reach = sx_reach_shifted(call->argument[1]->reach, scale - b_scale);
    if (scale != call->type->scale || (a_reach | b_reach) > INT64_MAX ||
        !sx_holds(call->type, a_reach + b_reach)) {
        add_exactly(call, scale, subtract);
        return SX_OK;
    }
    const int64_t *a = SX_ARGUMENT(0), *b = SX_ARGUMENT(1);
    int64_t *SX_RESTRICT out = SX_RESULT;
    int64_t a_factor = (int64_t)sx_power_of_ten[scale - a_scale];
    int64_t b_factor = (int64_t)sx_power_of_ten[scale - b_scale];
    if (a_scale == b_scale)
        SX_EACH_ROW (row)
            out[row] = subtract ? a[row] - b[row] : a[row] + b[row];
    else if (a_scale < b_scale)
        SX_EACH_ROW (row)
            out[row] = a[row] * a_factor + (subtract ? -b[row] : b[row]);
    else
        SX_EACH_ROW (row)
            out[row] = a[row] + b[row] * (subtract ? -b_factor : b_factor);
    call->out->reach = a_reach + b_reach;
    return SX_OK;
}

static SxStatus add_dec(const SxCall *call) { return add_decimals(call, false); }
static SxStatus subtract_dec(const SxCall *call) { return add_decimals(call, true); }

/* DT_CY rounds its products and quotients; the others cut them. */
SX_INLINE SxRounding arithmetic_rounding(const SxCall *call)
{
    return call->type->id == SX_DT_CY ? SX_HALF_EVEN : SX_CUT;
}

SX_NOINLINE static void multiply_exactly(const SxCall *call, int shift)
{
    SX_EACH_ROW (row) {
        SxDec a = sx_dec_at(call->argument[0], row), b = sx_dec_at(call->argument[1], row);
        SxDec product = sx_dec_multiply(a, b, shift, arithmetic_rounding(call));
        sx_set_exact(call, row, product, arithmetic_overflow(call));
    }
    sx_measure(call);
}

static SxStatus multiply_dec(const SxCall *call)
{
    int shift = call->type->scale - call->argument_type[0]->scale - call->argument_type[1]->scale;
    uint64_t reach = sx_reach_times(call->argument[0]->reach, call->argument[1]->reach);
    if (shift || !sx_holds(call->type, reach)) {
        multiply_exactly(call, shift);
        return SX_OK;
    }
    const int64_t *a = SX_ARGUMENT(0), *b = SX_ARGUMENT(1);
    int64_t *SX_RESTRICT out = SX_RESULT;
    SX_FOR_ROWS(row, out[row] = a[row] * b[row]);
    call->out->reach = reach;
    return SX_OK;
}

/* a * factor / b, where the product fits. */
static void divide_small(const SxCall *call, int64_t factor)
{
    const int64_t *a = SX_ARGUMENT(0), *b = SX_ARGUMENT(1);
    int64_t *SX_RESTRICT out = SX_RESULT;
    SxRounding rounding = arithmetic_rounding(call);
    if (!SX_ONE_ROW && call->argument[1]->constant && *b >= 2 && rounding == SX_CUT) {
        SxDivisor divisor = sx_divisor((uint64_t)*b);
        SX_FOR_ROWS(row, out[row] = sx_signed_quotient(a[row] * factor, divisor));
        return;
    }
    SX_EACH_ROW (row) {
        int64_t product = (b[row] < 0 ? -a[row] : a[row]) * factor;
        if (SX_UNLIKELY(!b[row]))
            sx_fail(call, row, SX_DIVIDE_BY_ZERO);
        else if (rounding == SX_CUT)
            out[row] = product / (int64_t)sx_magnitude(b[row]);
        else
            out[row] = sx_divide_rounded(product, sx_magnitude(b[row]), SX_HALF_EVEN);
    }
}

static SxStatus divide_dec(const SxCall *call)
{
    int shift = call->type->scale - call->argument_type[0]->scale + call->argument_type[1]->scale;
    uint64_t reach = shift < 0 ? SX_UNBOUNDED : sx_reach_shifted(call->argument[0]->reach, shift);
    if (sx_holds(call->type, reach) && call->argument[1]->reach != SX_UNBOUNDED) {
        divide_small(call, (int64_t)sx_power_of_ten[shift]);
        call->out->reach = reach;
        return SX_OK;
    }
    SX_EACH_ROW (row) {
        SxDec a = sx_dec_at(call->argument[0], row), b = sx_dec_at(call->argument[1], row);
        if (sx_dec_is_zero(b))
            sx_fail(call, row, SX_DIVIDE_BY_ZERO);
        else
            sx_set_exact(call, row, sx_dec_divide(a, b, shift, arithmetic_rounding(call)),
                         arithmetic_overflow(call));
    }
    sx_measure(call);
    return SX_OK;
}

/* Only DT_UI8 comes here. */
static SxStatus modulo_dec(const SxCall *call)
{
    SX_EACH_ROW (row) {
        uint64_t a = sx_dec_at(call->argument[0], row).low,
                 b = sx_dec_at(call->argument[1], row).low;
        if (b)
            sx_set_exact(call, row, (SxDec){a % b, 0}, SX_OPERATOR_OVERFLOW);
        else
            sx_fail(call, row, SX_DIVIDE_BY_ZERO);
    }
    sx_measure(call);
    return SX_OK;
}

SX_INLINE SxStatus flip_decimals(const SxCall *call, bool only_negative, SxFault overflow)
{
    const int64_t *small = SX_ARGUMENT(0);
    int64_t *SX_RESTRICT out = SX_RESULT;
    if (sx_holds(call->type, call->argument[0]->reach)) {
        SX_EACH_ROW (row)
            out[row] = only_negative && small[row] > 0 ? small[row] : -small[row];
        call->out->reach = call->argument[0]->reach;
        return SX_OK;
    }
    SX_EACH_ROW (row) {
        SxDec a = sx_dec_at(call->argument[0], row);
        sx_set_exact(call, row, only_negative ? sx_dec_abs(a) : sx_dec_negate(a), overflow);
    }
    sx_measure(call);
    return SX_OK;
}

static SxStatus negate_dec(const SxCall *call)
{
    return flip_decimals(call, false, SX_NEGATION_OVERFLOW);
}

static SxStatus abs_dec(const SxCall *call)
{
    return flip_decimals(call, true, SX_FUNCTION_OVERFLOW);
}

static SxStatus sign_dec(const SxCall *call)
{
    int32_t *out = SX_RESULT;
    SX_EACH_ROW (row) {
        SxDec a = sx_dec_at(call->argument[0], row);
        out[row] = a.high < 0 ? -1 : !sx_dec_is_zero(a);
    }
    return SX_OK;
}

/* Rounds off the last `digits` digits and keeps the scale. */
static void round_off(const SxCall *call, size_t row, SxDec a, int digits, SxRounding rounding)
{
    SxDec rounded = sx_dec_shift(sx_dec_shift(a, -digits, rounding), digits, SX_CUT);
    sx_set_exact(call, row, rounded, SX_FUNCTION_OVERFLOW);
}

/* The unit of the last digit kept, if rounding to it needs no row checked; or else 0. */
SX_INLINE int64_t safe_unit(const SxCall *call, int digits)
{
    uint64_t unit = sx_reach_shifted(1, digits);
    uint64_t reach = sx_reach_plus(call->argument[0]->reach, unit);
    if (!sx_holds(call->type, reach))
        return 0;
    call->out->reach = reach;
    return (int64_t)unit;
}

SX_INLINE SxStatus round_to_whole(const SxCall *call, bool down)
{
    const int64_t *small = SX_ARGUMENT(0), unit = safe_unit(call, call->type->scale);
    int64_t *SX_RESTRICT out = SX_RESULT;
    if (unit) {
        SX_EACH_ROW (row) {
            int64_t rest = small[row] % unit;
            out[row] = small[row] - rest + unit * (down ? -(rest < 0) : rest > 0);
        }
        return SX_OK;
    }
    SX_EACH_ROW (row) {
        SxDec a = sx_dec_at(call->argument[0], row);
        round_off(call, row, a, call->type->scale, (a.high < 0) == down ? SX_AWAY : SX_CUT);
    }
    sx_measure(call);
    return SX_OK;
}

static SxStatus floor_dec(const SxCall *call) { return round_to_whole(call, true); }
static SxStatus ceiling_dec(const SxCall *call) { return round_to_whole(call, false); }

static SxStatus round_dec(const SxCall *call)
{
    const int64_t *places = SX_ARGUMENT(1);
    const int64_t *small = SX_ARGUMENT(0);
    int64_t *SX_RESTRICT out = SX_RESULT, unit = 0;
    int scale = call->type->scale;
    if (call->argument[1]->constant && *places >= 0 && *places <= scale)
        unit = safe_unit(call, scale - (int)*places);
    if (unit == 1)
        return sx_pass_on(call, call->argument[0]);
    if (unit && !SX_ONE_ROW) {
        SxDivisor divisor = sx_divisor((uint64_t)unit);
        SX_EACH_ROW (row)
            out[row] = unit * sx_signed_quotient(small[row] + (small[row] < 0 ? -unit : unit) / 2,
                                                 divisor);
        return SX_OK;
    }
    if (unit) {
        *out = sx_divide_rounded(*small, (uint64_t)unit, SX_HALF_AWAY) * unit;
        return SX_OK;
    }
    SX_EACH_ROW (row) {
        if (places[row] < 0)
            sx_fail(call, row, SX_NEGATIVE_PLACES);
        else
            round_off(call, row, sx_dec_at(call->argument[0], row),
                      places[row] < scale ? scale - (int)places[row] : 0, SX_HALF_AWAY);
    }
    sx_measure(call);
    return SX_OK;
}
