/* Checks that a loaded column keeps to its declared type. */
#include "base/real.h"
#include "vm/numbers.h"
#include "vm/texts.h"
#include "vm/times.h"

SX_NOINLINE static void check_views(const SxCall *call)
{
    if (call->type->id == SX_DT_GUID) {
        const SxText *views = sx_expanded(call->out);
        SX_EACH_ROW (row)
            if (views[row].len != 16)
                sx_fail(call, row, SX_MISFIT);
        return;
    }
    SxRowList unfit;
    sx_list_unfit(call, call->out, &unfit);
    SX_EACH_LISTED (row, unfit)
        sx_fail(call, row, SX_MISFIT);
}

/* DT_DBTIMESTAMP and DT_FILETIME keep whatever digits they are given, since the first is the type
 * that every Python datetime is taken to have. */
SX_NOINLINE static void check_times(const SxCall *call)
{
    const SxType *type = call->type;
    int64_t unit = sx_last_digit(type);
    if (type->id == SX_DT_DBTIMESTAMP || type->id == SX_DT_FILETIME)
        unit = 1;
    if (sx_all_within(call, call->out, type->least, type->most) &&
        sx_all_whole(call, call->out, (uint64_t)unit))
        return;
    const int64_t *ticks = sx_expanded(call->out);
    SX_EACH_ROW (row)
        if (ticks[row] % unit || ticks[row] < type->least || ticks[row] > type->most)
            sx_fail(call, row, SX_MISFIT);
}

/* A reach may be nearly twice the greatest value, so a column that uses all its digits comes here.
 */
SX_NOINLINE static void check_decimals(const SxCall *call)
{
    SxRegister *reg = call->out;
    const uint64_t *values = SX_RESULT, most = (uint64_t)call->type->most;
    if (!SX_ONE_ROW && reg->reach >> 62 == 0 && call->type->least < 0) {
        uint64_t signs = 0;
        SX_REDUCE(&call->frame->ahead, uint64_t, signs, SX_OR, row, sx_rows(call),
                  (most - values[row]) | (most + values[row]));
        if (signs <= INT64_MAX) {
            reg->reach = most;
            return;
        }
    }
    SX_EACH_ROW (row)
        if (!sx_dec_fits(sx_dec_at(reg, row), call->type))
            sx_fail(call, row, SX_MISFIT);
}

SX_NOINLINE static void check_singles(const SxCall *call)
{
    double *values = SX_RESULT;
    SX_EACH_ROW (row) {
        bool was_finite = sx_is_finite(values[row]);
        values[row] = sx_real_as(values[row], call->type);
        if (was_finite && !sx_is_finite(values[row]))
            sx_fail(call, row, SX_MISFIT);
    }
}

/* The loader has already held each value to its kind, and each time to the years 1 to 9999. */
SX_INLINE SxStatus check_input(const SxCall *call)
{
    const SxType *type = call->type;
    const SxRegister *reg = call->out;
    bool as_declared = !SX_ONE_ROW && reg->column != SX_NOWHERE; /* Arrow's type is the same */
    if (sx_need(call) == SX_NEEDS_NULLS)
        return SX_OK;
    if (type->kind & SX_VIEW) {
        if (type->id == SX_DT_GUID || !sx_surely_fits(call, reg))
            check_views(call);
    } else if (type->kind & SX_TEMPORAL) {
        check_times(call);
    } else if (type->kind == SX_DEC) {
        if (!sx_holds(type, reg->reach) && !(as_declared && type->id == SX_DT_UI8))
            check_decimals(call);
    } else if (type->id == SX_DT_R4) {
        if (!as_declared)
            check_singles(call);
    } else if (type->kind & SX_INT && type->id != SX_DT_I4 && type->id != SX_DT_I8) {
        if (!as_declared)
            sx_require_in_range(call, reg, type->kind, SX_MISFIT);
    }
    return SX_OK;
}
