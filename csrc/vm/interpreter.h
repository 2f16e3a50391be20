/* The kernels and their table. Included once by run_block.c and once by
 * run_row.c, which first name the table SX_KERNEL_TABLE. */
#include "vm/kernel.h"

#include "kernels/branch.c"
#include "kernels/cast_bytes.c"
#include "kernels/cast_from_text.c"
#include "kernels/cast_number.c"
#include "kernels/cast_text.c"
#include "kernels/cast_time.c"
#include "kernels/cast_time_text.c"
#include "kernels/compare.c"
#include "kernels/date.c"
#include "kernels/decimal.c"
#include "kernels/input.c"
#include "kernels/integer.c"
#include "kernels/logic.c"
#include "kernels/real.c"
#include "kernels/select.c"
#include "kernels/text_build.c"
#include "kernels/text_compare.c"
#include "kernels/text_replace.c"
#include "kernels/text_search.c"
#include "kernels/text_slice.c"
#include "kernels/text_token.c"

static void blank_nulls(const SxCall *call)
{
    SxRegister *out = call->out;
    unsigned kind = call->type->kind;
    if (kind & SX_VIEW) {
        SxRowList nulls;
        sx_list(call, &nulls, &out->null);
        SX_EACH_LISTED (row, nulls)
            sx_blank(out, kind, row);
    } else if (kind != SX_BOOL) {
        sx_blank_numbers(out, kind, sx_rows(call));
    }
}

/* Readies the output register of a block, and the arguments. */
SX_NOINLINE static bool prepare_block(const SxCall *call, unsigned traits)
{
    SxRegister *out = call->out;
    bool has_null = false;
    for (int32_t k = 0; k < call->argument_count; k++) {
        SxRegister *argument = call->argument[k];
        if (!(traits & SX_SEES_FORMS))
            sx_expand(argument);
        if (traits & SX_SEES_NULL || !argument->has_null)
            continue;
        if (has_null)
            sx_add_rows(&out->null, &argument->null);
        else
            out->null = argument->null;
        has_null = true;
    }
    sx_reset(out, call->type->kind, has_null);
    if (traits & SX_SPARSE && call->guard) {
        SX_EACH_WORD (w)
            out->null.word[w] |= ~sx_live(call)->word[w];
        out->has_null = true;
    }
    bool idle = sx_rows(call) == 1 && sx_is_null(out, 0);
    if (out->has_null && (idle || traits & SX_SPARSE))
        blank_nulls(call);
    return !idle;
}

/* Says whether there is anything to compute. A lone NULL row computes nothing, so it cannot pass a
 * limit. */
SX_INLINE bool prepare(const SxCall *call, int32_t count, unsigned traits)
{
    if (traits & SX_CONTROL)
        return true;
    if (!SX_ONE_ROW)
        return prepare_block(call, traits);
    sx_reset(call->out, SX_NONE, false);
    if (traits & SX_SEES_NULL)
        return true;
    bool any_null = false;
    for (int32_t k = 0; k < (traits & SX_VARIADIC ? call->argument_count : count); k++)
        any_null |= call->argument[k]->has_null;
    if (SX_UNLIKELY(any_null))
        sx_make_null(call, 0);
    return !any_null;
}

#define SX_KERNEL(function, operation, result, a, b, c, traits)                                    \
    static SxStatus run_##function(const SxCall *call)                                             \
    {                                                                                              \
        int32_t count = (SX_##a != SX_NONE) + (SX_##b != SX_NONE) + (SX_##c != SX_NONE);           \
        return prepare(call, count, traits) ? function(call) : SX_OK;                              \
    }
#include "kernels.def"
#undef SX_KERNEL

SxKernel *const SX_KERNEL_TABLE[] = {
#define SX_KERNEL(function, operation, result, a, b, c, traits) run_##function,
#include "kernels.def"
#undef SX_KERNEL
};
