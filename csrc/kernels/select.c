/* condition ? a : condition ? b : ... : z, where the arms were computed for every row.
 *
 * A block starts as the arm that most rows chose, and the others are written over it. */
#include "kernels/select_numbers.h"
#include "kernels/select_texts.h"

/* Parts the live rows between the arms, and sets the result's NULLs. */
static void part_rows(const SxCall *call, Arms *arms)
{
    SxMask left = *sx_live(call), null = left;
    size_t valued = 0;
    arms->count = arms->arm->count = 0;
    arms->base = arms->arm;
    for (int32_t k = 0; k < call->argument_count; k += 2) {
        Arm *arm = arms->arm + arms->count;
        const SxRegister *condition = call->argument[k];
        bool is_last = k + 1 == call->argument_count;
        arm->reg = call->argument[k + !is_last];
        SxMask rows = left;
        if (!is_last) {
            sx_drop_rows(&left, &condition->null);
            rows = left;
            sx_keep_rows(&rows, &condition->truth);
            sx_drop_rows(&left, &rows);
        }
        sx_drop_rows(&rows, &arm->reg->null);
        sx_drop_rows(&null, &rows);
        arm->rows = rows;
        valued += arm->count = sx_count_rows(&rows);
        arms->count += arm->count != 0;
        if (arm->count > arms->base->count)
            arms->base = arm;
    }
    arms->others = valued - arms->base->count;
    call->out->null = null;
    call->out->has_null = sx_any_row(&null);
}

/* Whether the few rows that left the base chose a constant 0 or "", and the base has that there
 * already. It mostly has where they replace its NULLs, since few producers leave more under one. */
static bool base_has_every_value(const SxCall *call, const Arms *arms)
{
    SxRegister *base = arms->base->reg;
    unsigned kind = call->type->kind;
    if (arms->others * RARE > sx_rows(call) || kind & SX_TEMPORAL ||
        (kind & SX_VIEW && !sx_has_offsets(base)) ||
        (kind == SX_DEC && base->reach == SX_UNBOUNDED))
        return false;
    const uint32_t *narrow = kind & SX_VIEW ? base->compact.values : base->data;
    const uint8_t *wide = base->data;
    uint64_t differing = 0;
    EACH_OTHER_ARM (other, arms) {
        SxValue value = other->reg->one;
        if (!other->reg->constant ||
            (kind & SX_VIEW   ? value.text.len
             : kind == SX_I32 ? (uint32_t)value.i32
                              : value.pair.low | (kind == SX_DEC && value.pair.high)))
            return false;
        SxRowList list;
        sx_list_rows(&list, &other->rows);
        SX_EACH_LISTED (row, list)
            differing |= kind & SX_VIEW   ? narrow[row + 1] - narrow[row]
                         : kind == SX_I32 ? narrow[row]
                                          : sx_load64(wide + 8 * row);
    }
    return !differing;
}

static void select_truths(const SxCall *call, const Arms *arms)
{
    SxMask truth = arms->base->reg->truth;
    EACH_OTHER_ARM (other, arms) {
        SX_EACH_WORD (w)
            truth.word[w] ^= (truth.word[w] ^ other->reg->truth.word[w]) & other->rows.word[w];
    }
    call->out->truth = truth;
}

static SxStatus select_arm(const SxCall *call)
{
    if (SX_ONE_ROW) {
        SxRegister *const *next = call->argument, *const *last = next + call->argument_count - 1;
        for (; next < last; next += 2) {
            if ((*next)->has_null) {
                sx_make_null(call, 0);
                return SX_OK;
            }
            if ((*next)->one.truth) {
                last = next + 1;
                break;
            }
        }
        call->out->has_null = (*last)->has_null;
        return sx_pass_on(call, *last);
    }
    Arms arms;
    unsigned kind = call->type->kind;
    part_rows(call, &arms);
    if (!arms.count) {
        SX_EACH_ROW (row)
            sx_blank(call->out, kind, row);
        return SX_OK;
    }
    if (!arms.others || (kind != SX_BOOL && base_has_every_value(call, &arms)))
        return sx_pass_on(call, arms.base->reg);
    if (kind == SX_DEC && select_wide(call, &arms))
        return SX_OK;
    if (kind & SX_VIEW && are_constants(&arms))
        return select_codes(call, &arms);
    if (kind != SX_BOOL)
        return kind & SX_VIEW ? select_texts(call, &arms) : select_numbers(call, &arms);
    select_truths(call, &arms);
    return SX_OK;
}
