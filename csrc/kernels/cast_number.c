/* Casts between numbers. */
#include "base/divisor.h"
#include "base/real.h"
#include "vm/numbers.h"

/* An integer as a DT_I8, or as a decimal of scale 0 that holds it. */
static SxStatus widen_int(const SxCall *call)
{
    int64_t *SX_RESTRICT out = SX_RESULT;
    unsigned kind = call->argument_type[0]->kind;
    const int32_t *narrow = SX_ARGUMENT(0);
    if (kind == SX_I32)
        SX_FOR_ROWS(row, out[row] = narrow[row]);
    else
        memcpy(out, narrow, sx_rows(call) * sizeof *out);
    if (!SX_ONE_ROW)
        call->out->reach =
            call->type->kind == SX_DEC ? sx_int_reach(call, 0) : call->argument[0]->reach;
    if (call->type->kind == SX_DEC && call->out->reach == SX_UNBOUNDED) {
        SX_EACH_ROW (row)
            sx_highs(call->out)[row] = sx_dec(out[row]).high;
        sx_measure(call);
    }
    return SX_OK;
}

static SxStatus int_from_int(const SxCall *call)
{
    unsigned from = call->argument_type[0]->kind, to = call->type->kind;
    if (from == to)
        sx_pass_on(call, call->argument[0]);
    else
        SX_EACH_ROW (row)
            sx_set_int(call->out, to, row, sx_int_at(call->argument[0], from, row));
    sx_require_in_range(call, call->argument[0], from, SX_CAST_OVERFLOW);
    return SX_OK;
}

SX_NOINLINE static void shift_each(const SxCall *call, int shift)
{
    SxRounding rounding = sx_rounding_into(call->type);
    SX_EACH_ROW (row) {
        SxDec value = sx_dec_at(call->argument[0], row);
        sx_set_exact(call, row, shift ? sx_dec_shift(value, shift, rounding) : value,
                     SX_CAST_OVERFLOW);
    }
    sx_measure(call);
}

static SxStatus exact_from_dec(const SxCall *call)
{
    const int64_t *a = SX_ARGUMENT(0);
    int64_t *SX_RESTRICT out = SX_RESULT;
    int shift = call->type->scale - call->argument_type[0]->scale;
    uint64_t reach = call->argument[0]->reach;
    bool cuts = shift < 0 && shift >= -18 && sx_rounding_into(call->type) == SX_CUT;
    if (shift >= 0)
        reach = sx_reach_shifted(reach, shift);
    else if (reach != SX_UNBOUNDED)
        reach = cuts ? reach / sx_power_of_ten[-shift] : SX_UNBOUNDED;
    if (call->type->kind != SX_DEC || !sx_holds(call->type, reach)) {
        shift_each(call, shift);
        return SX_OK;
    }
    if (!shift)
        return sx_pass_on(call, call->argument[0]);
    int64_t factor = (int64_t)sx_power_of_ten[cuts ? -shift : shift];
    if (cuts && !SX_ONE_ROW) {
        SxDivisor divisor = sx_divisor((uint64_t)factor);
        SX_EACH_ROW (row)
            out[row] = sx_signed_quotient(a[row], divisor);
    } else {
        SX_EACH_ROW (row)
            out[row] = cuts ? a[row] / factor : a[row] * factor;
    }
    call->out->reach = reach;
    return SX_OK;
}

/* Into DT_NUMERIC and DT_DECIMAL a float goes as it is shown, so that 0.29 is not cut to 0.28. */
static SxDec dec_as_shown(double value, const SxType *from, int scale)
{
    /* Far from a step of the result, rounding to the digits shown cannot cross one. */
    if (from->id == SX_DT_R8 && scale <= 15) {
        double scaled = value * (double)sx_power_of_ten[scale], nearest = rint(scaled);
        double distance = fabs(scaled - nearest), size = fabs(scaled);
        if (size < 1e12 && distance > size * 1e-13)
            return sx_dec((int64_t)scaled);
        /* Very near one, it lands there. */
        if (size < 1e12 && distance < size * 3e-16)
            return sx_dec((int64_t)nearest);
    }
    int exponent;
    SxDec digits = sx_dec((int64_t)sx_real_digits(value, sx_shown_digits(from), &exponent));
    return sx_dec_shift(sx_dec_with_sign(digits, value < 0), exponent + scale, SX_CUT);
}

/* Rounds to 32-bit integers, unless any value is too large for one. Adding 1.5 * 2^52 leaves the
 * nearest integer, with ties to even, in a double's low bits. */
static bool round_small_reals(const SxCall *call)
{
    const double *a = SX_ARGUMENT(0), shifter = 0x1.8p52;
    uint32_t *SX_RESTRICT out = SX_RESULT;
    uint64_t least = sx_load64(&shifter) - 0x80000000u, distances = 0;
    SX_EACH_ROW (row) {
        double sum = a[row] + shifter;
        out[row] = (uint32_t)sx_load64(&sum);
        distances |= sx_load64(&sum) - least;
    }
    if (distances > UINT32_MAX)
        return false;
    sx_require_in_range(call, call->out, SX_I32, SX_CAST_OVERFLOW);
    return true;
}

static SxStatus exact_from_real(const SxCall *call)
{
    const double *a = SX_ARGUMENT(0);
    const SxType *type = call->type;
    if (!SX_ONE_ROW && type->kind == SX_I32 && round_small_reals(call))
        return SX_OK;
    SX_EACH_ROW (row) {
        SxDec value;
        if (!sx_is_finite(a[row]))
            value = SX_DEC_OVERFLOW;
        else if (sx_rounding_into(type) == SX_CUT && a[row] != 0)
            value = dec_as_shown(a[row], call->argument_type[0], type->scale);
        else if (!type->scale && fabs(a[row]) < 0x1p62)
            value = sx_dec((int64_t)rint(a[row]));
        else
            value = sx_real_to_dec(a[row], type->scale, SX_HALF_EVEN);
        sx_set_exact(call, row, value, SX_CAST_OVERFLOW);
    }
    sx_measure(call);
    return SX_OK;
}

static SxStatus round_to_single(const SxCall *call)
{
    double *out = SX_RESULT;
    if (call->type->id == SX_DT_R4)
        SX_EACH_ROW (row)
            out[row] = (float)out[row];
    return SX_OK;
}

static SxStatus real_from_int(const SxCall *call)
{
    double *SX_RESTRICT out = SX_RESULT;
    unsigned kind = call->argument_type[0]->kind;
    SX_EACH_ROW (row)
        out[row] = (double)sx_int_at(call->argument[0], kind, row);
    return round_to_single(call);
}

static SxStatus real_from_dec(const SxCall *call)
{
    double *SX_RESTRICT out = SX_RESULT;
    int scale = call->argument_type[0]->scale;
    const int64_t *small = SX_ARGUMENT(0);
    if (!SX_ONE_ROW && call->argument[0]->reach >> 53 == 0 && scale <= 19) {
        double unit = (double)sx_power_of_ten[scale]; /* exact, so each division rounds right */
        SX_EACH_ROW (row)
            out[row] = (double)small[row] / unit;
    } else {
        SX_EACH_ROW (row)
            out[row] = sx_real_from_dec(sx_dec_at(call->argument[0], row), -scale);
    }
    return round_to_single(call);
}

/* A DT_UI8 as a function's count, for which all values past DT_I8 are alike. */
static SxStatus count_from_dec(const SxCall *call)
{
    const int64_t *bits = SX_ARGUMENT(0);
    int64_t *SX_RESTRICT out = SX_RESULT;
    SX_EACH_ROW (row)
        out[row] = bits[row] < 0 ? INT64_MAX : bits[row];
    return SX_OK;
}
