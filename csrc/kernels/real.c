/* DT_R4 and DT_R8. A result that is not finite is an error.
 *
 * DT_R4 arithmetic is done in double and then rounded, which for + - * / gives the float result. */
#include "base/real.h"
#include "vm/numbers.h"

/* Computes `result`, an expression of a and b. A row whose result is not finite fails with `fault`.
 * The sum of a block is finite only if every row is. */
#define REAL_KERNEL(name, First, last, result, fault)                                              \
    static SxStatus name(const SxCall *call)                                                       \
    {                                                                                              \
        const First *SX_RESTRICT first = SX_ARGUMENT(0);                                           \
        const double *SX_RESTRICT second = SX_ARGUMENT(last);                                      \
        double *SX_RESTRICT out = SX_RESULT, sum = 0, a, b = *second;                              \
        SxLookahead *ahead = &call->frame->ahead;                                                  \
        if (SX_ONE_ROW || call->type->id == SX_DT_R4)                                              \
            SX_EACH_SLOW_ROW (row)                                                                 \
                a = first[row], b = second[row], sum += out[row] = sx_real_as(result, call->type); \
        else if (!last || call->argument[last]->constant)                                          \
            SX_REDUCE(ahead, double, sum, SX_SUM, row, sx_rows(call),                              \
                      (a = first[row], out[row] = (result)));                                      \
        else                                                                                       \
            SX_REDUCE(ahead, double, sum, SX_SUM, row, sx_rows(call),                              \
                      (a = first[row], b = second[row], out[row] = (result)));                     \
        if (SX_LIKELY(sx_is_finite(sum)))                                                          \
            return SX_OK;                                                                          \
        SxRowList rows;                                                                            \
        list_infinite(call, &rows);                                                                \
        SX_EACH_LISTED (row, rows)                                                                 \
            a = first[row], b = second[row], sx_fail(call, row, fault);                            \
        (void)a, (void)b;                                                                          \
        return SX_OK;                                                                              \
    }

SX_NOINLINE static void list_infinite(const SxCall *call, SxRowList *rows)
{
    const double *out = SX_RESULT;
    SxMask infinite;
    SX_FIND_ROWS(&infinite, row, !sx_is_finite(out[row]));
    sx_list_suspects(call, rows, &infinite);
}

#define REAL_OPERATOR(name, First, symbol)                                                         \
    REAL_KERNEL(name, First, 1, a symbol b, SX_OPERATOR_OVERFLOW)

/* Where `outside` holds, the fault is `domain` rather than an overflow. */
#define REAL_FUNCTION(name, last, result, outside, domain)                                         \
    REAL_KERNEL(name, double, last, result, (outside) ? domain : SX_FUNCTION_OVERFLOW)

REAL_OPERATOR(add_real, double, +)
REAL_OPERATOR(subtract_real, double, -)
REAL_OPERATOR(multiply_real, double, *)
REAL_OPERATOR(multiply_mixed, int32_t, *)
REAL_KERNEL(divide_real, double, 1, a / b, b == 0 ? SX_DIVIDE_BY_ZERO : SX_OPERATOR_OVERFLOW)
REAL_KERNEL(square, double, 0, (a * a), SX_FUNCTION_OVERFLOW)
REAL_KERNEL(exponential, double, 0, exp(a), SX_FUNCTION_OVERFLOW)
REAL_FUNCTION(square_root, 0, sqrt(a), a < 0, SX_SQRT_DOMAIN)
REAL_FUNCTION(natural_log, 0, log(a), a <= 0, SX_LN_DOMAIN)
REAL_FUNCTION(common_log, 0, log10(a), a <= 0, SX_LOG_DOMAIN)
REAL_FUNCTION(power, 1, pow(a, b), (a == 0 && b < 0) || (a < 0 && floor(b) < b), SX_POWER_DOMAIN)

REAL_KERNEL(round_to_type, double, 0, a, SX_CAST_OVERFLOW)

/* A block of finite values is a DT_R8 as it stands. */
static SxStatus real_from_real(const SxCall *call)
{
    const double *values = SX_ARGUMENT(0);
    double sum = 0;
    if (SX_ONE_ROW || call->type->id == SX_DT_R4)
        return round_to_type(call);
    SX_REDUCE(&call->frame->ahead, double, sum, SX_SUM, row, sx_rows(call), values[row]);
    return sx_is_finite(sum) ? sx_pass_on(call, call->argument[0]) : round_to_type(call);
}

#define REAL_MAP(name, Result, result)                                                             \
    static SxStatus name(const SxCall *call)                                                       \
    {                                                                                              \
        const double *values = SX_ARGUMENT(0);                                                     \
        Result *SX_RESTRICT out = SX_RESULT;                                                       \
        SX_EACH_ROW (row) {                                                                        \
            double a = values[row];                                                                \
            out[row] = result;                                                                     \
        }                                                                                          \
        return SX_OK;                                                                              \
    }

REAL_MAP(negate_real, double, -a)
REAL_MAP(abs_real, double, fabs(a))
REAL_MAP(floor_real, double, floor(a))
REAL_MAP(ceiling_real, double, ceil(a))
REAL_MAP(sign_real, int32_t, (a > 0) - (a < 0))

static SxStatus round_real(const SxCall *call)
{
    const double *a = SX_ARGUMENT(0);
    const int64_t *places = SX_ARGUMENT(1);
    double *out = SX_RESULT;
    SX_EACH_ROW (row) {
        if (places[row] < 0)
            sx_fail(call, row, SX_NEGATIVE_PLACES);
        else if (sx_is_finite(a[row]))
            out[row] = sx_real_as(sx_real_round(a[row], places[row]), call->type);
        else
            out[row] = a[row];
    }
    return SX_OK;
}
