/* Three-valued logic, and the steps that pass over others.
 *
 * An arm that is cheap enough to run on every row stands under a skip_unless step, and sx_fail
 * ignores the rows that the step does not let in. With no such row the arm is skipped, so the
 * kernels that join arms must not depend on a register that no row chose. */
#include "vm/kernel.h"

/* The option has a bit for each state of the condition that lets a row in. */
enum { LETS_FALSE = 1, LETS_TRUE = 2, LETS_NULL = 4 };

static SxStatus skip_unless(const SxCall *call)
{
    const SxRegister *condition = call->argument[0];
    if (SX_ONE_ROW)
        return call->option >> (condition->has_null ? 2 : condition->one.truth) & 1 ? SX_OK
                                                                                    : SX_JUMP;
    uint64_t falses = call->option & LETS_FALSE ? UINT64_MAX : 0;
    uint64_t trues = call->option & LETS_TRUE ? UINT64_MAX : 0;
    uint64_t nulls = call->option & LETS_NULL ? UINT64_MAX : 0;
    SxMask live = *sx_live(call);
    SX_EACH_WORD (w) {
        uint64_t truth = sx_truths(condition, w), null = sx_nulls(condition, w);
        live.word[w] &= (null & nulls) | (~null & ((truth & trues) | (~truth & falses)));
    }
    call->out->truth = live;
    return sx_any_row(&live) ? SX_OK : SX_JUMP;
}

/* Passes over steps that the result in the option has run on this block already. If it met any
 * fault they run again, so that the fault is this result's too, at its own step. */
static SxStatus reuse(const SxCall *call)
{
    return call->frame->clean[call->option] ? SX_JUMP : SX_OK;
}

static SxStatus logical_not(const SxCall *call)
{
    SxRegister *SX_RESTRICT out = call->out;
    const SxRegister *a = call->argument[0];
    SX_EACH_WORD (w)
        sx_set_truths(out, w, ~sx_truths(a, w));
    return SX_OK;
}

/* `decisive` is the word of operands that settle the result. */
SX_INLINE SxStatus join_truths(const SxCall *call, uint64_t decisive)
{
    const SxRegister *a = call->argument[0], *b = call->argument[1];
    SxRegister *SX_RESTRICT out = call->out;
    out->has_null = a->has_null | b->has_null;
    SX_EACH_WORD (w) {
        uint64_t a_null = sx_nulls(a, w), b_null = sx_nulls(b, w);
        uint64_t open =
            (a_null | (sx_truths(a, w) ^ decisive)) & (b_null | (sx_truths(b, w) ^ decisive));
        sx_set_truths(out, w, open ^ decisive);
        if (SX_ONE_ROW)
            out->has_null = open & (a_null | b_null);
        else
            out->null.word[w] = open & (a_null | b_null);
    }
    return SX_OK;
}

static SxStatus logical_and(const SxCall *call) { return join_truths(call, 0); }
static SxStatus logical_or(const SxCall *call) { return join_truths(call, UINT64_MAX); }

static SxStatus is_null(const SxCall *call)
{
    if (SX_ONE_ROW)
        call->out->one.truth = call->argument[0]->has_null;
    else
        call->out->truth = call->argument[0]->null;
    return SX_OK;
}
