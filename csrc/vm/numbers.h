/* How a kernel reads and gives exact numbers, and works out the reach that spares it checks. */
#ifndef SX_NUMBERS_H
#define SX_NUMBERS_H

#include "vm/kernel.h"

SX_INLINE SxDec sx_dec_at(const SxRegister *reg, size_t row)
{
    int64_t low = ((const int64_t *)sx_values(reg))[row];
    return reg->reach == SX_UNBOUNDED ? (SxDec){(uint64_t)low, sx_highs(reg)[row]} : sx_dec(low);
}

/* An integer of any kind; a DT_UI8 gives its bits. */
SX_INLINE int64_t sx_int_at(const SxRegister *reg, unsigned kind, size_t row)
{
    return kind == SX_I32 ? ((const int32_t *)sx_values(reg))[row]
                          : ((const int64_t *)sx_values(reg))[row];
}

SX_INLINE void sx_set_int(SxRegister *reg, unsigned kind, size_t row, int64_t value)
{
    if (kind == SX_I32)
        ((int32_t *)sx_values(reg))[row] = (int32_t)value;
    else
        ((int64_t *)sx_values(reg))[row] = value;
}

/* Stores an exact result of any kind, or fails the row where its type cannot hold it. Call
 * sx_measure after the last row. */
SX_INLINE void sx_set_exact(const SxCall *call, size_t row, SxDec value, SxFault overflow)
{
    if (SX_UNLIKELY(!sx_dec_fits(value, call->type))) {
        sx_fail(call, row, overflow);
        return;
    }
    sx_set_int(call->out, call->type->kind, row, (int64_t)value.low);
    if (call->type->kind == SX_DEC)
        sx_highs(call->out)[row] = value.high;
}

/* The reach of an integer argument, which is measured when it is first needed. */
SX_INLINE uint64_t sx_int_reach(const SxCall *call, size_t argument)
{
    SxRegister *reg = call->argument[argument];
    if (reg->reach == SX_UNBOUNDED)
        reg->reach = sx_reach_of_integers(&call->frame->ahead, sx_values(reg),
                                          call->argument_type[argument]->kind, sx_rows(call));
    return reg->reach;
}

/* Sets the reach of decimal results whose high halves were all written. */
SX_INLINE void sx_measure(const SxCall *call)
{
    if (call->type->kind != SX_DEC)
        return;
    const int64_t *low = SX_RESULT, *high = sx_highs(call->out);
    uint64_t bits = 0, wide = 0;
    SX_EACH_ROW (row) {
        int64_t sign = low[row] < 0 ? -1 : 0;
        bits |= (uint64_t)(low[row] ^ sign);
        wide |= (uint64_t)(high[row] ^ sign);
    }
    call->out->reach = wide ? SX_UNBOUNDED : sx_reach_of(bits);
}

SX_INLINE uint64_t sx_reach_times(uint64_t reach, uint64_t factor)
{
    uint64_t high, low = sx_multiply_wide(reach, factor, &high);
    return high || (reach | factor | low) > INT64_MAX ? SX_UNBOUNDED : low;
}

SX_INLINE uint64_t sx_reach_plus(uint64_t a, uint64_t b)
{
    return (a | b | (a + b)) > INT64_MAX ? SX_UNBOUNDED : a + b;
}

/* The reach of decimals with `zeros` appended. */
SX_INLINE uint64_t sx_reach_shifted(uint64_t reach, int zeros)
{
    return zeros > 18 ? SX_UNBOUNDED : sx_reach_times(reach, sx_power_of_ten[zeros]);
}

/* Whether the type holds every value within the reach, so that no row needs a check. */
SX_INLINE bool sx_holds(const SxType *type, uint64_t reach)
{
    return reach <= (uint64_t)type->most && type->least < 0;
}

/* Fails the rows where integers of a kind lie outside the step's type. */
SX_OUT_OF_LINE void sx_require_in_range(const SxCall *call, const SxRegister *reg, unsigned kind,
                                        SxFault fault)
{
    int64_t least = call->type->least, most = call->type->most;
    if (!SX_ONE_ROW && kind == SX_I32) {
        /* Every range is a power of two wide, so the OR of the distances from its start tells. */
        const uint32_t *values = sx_values(reg);
        uint32_t start = least < INT32_MIN ? (uint32_t)INT32_MIN : (uint32_t)least, distances = 0;
        SX_REDUCE(&call->frame->ahead, uint32_t, distances, SX_OR, row, sx_rows(call),
                  values[row] - start);
        if (distances <= (uint32_t)(most < INT32_MAX ? most : INT32_MAX) - start)
            return;
    }
    SX_EACH_ROW (row) {
        int64_t value = sx_int_at(reg, kind, row);
        if (SX_UNLIKELY(value < least || value > most))
            sx_fail(call, row, fault);
    }
}

#endif
