/* What a kernel works with.
 *
 * A kernel loops over rows 0 to sx_rows(call) and gives each a value. Bad data fails its row
 * through sx_fail, and the loop goes on. The result is for what stops the whole call. The output
 * register is never an argument. */
#ifndef SX_KERNEL_H
#define SX_KERNEL_H

#include "vm/loops.h"

SX_INLINE void *sx_values(const SxRegister *reg)
{
    return SX_ONE_ROW ? (void *)&reg->one : reg->data;
}

SX_INLINE int64_t *sx_highs(const SxRegister *reg)
{
    return SX_ONE_ROW ? (int64_t *)&reg->one.pair.high : reg->high;
}

#define SX_ARGUMENT(index) sx_values(call->argument[index])
#define SX_RESULT sx_values(call->out)

SX_INLINE SxForm sx_form(const SxRegister *reg)
{
    return SX_ONE_ROW ? SX_NO_FORM : reg->compact.form;
}

/* For SEES_FORMS kernels: an argument's values, one a row. */
SX_INLINE const void *sx_expanded(SxRegister *reg)
{
    if (!SX_ONE_ROW)
        sx_expand(reg);
    return sx_values(reg);
}

/* Of an "input" step. */
SX_INLINE SxNeed sx_need(const SxCall *input)
{
    return (SxNeed)input->frame->program->needs[input->option];
}

/* NULLs and Booleans, 64 rows at a time. */

SX_INLINE uint64_t sx_nulls(const SxRegister *reg, size_t w)
{
    return SX_ONE_ROW ? reg->has_null : reg->null.word[w];
}

SX_INLINE uint64_t sx_truths(const SxRegister *reg, size_t w)
{
    return SX_ONE_ROW ? reg->one.truth : reg->truth.word[w];
}

SX_INLINE void sx_set_truths(SxRegister *reg, size_t w, uint64_t bits)
{
    if (SX_ONE_ROW)
        reg->one.truth = bits & 1;
    else
        reg->truth.word[w] = bits;
}

SX_INLINE bool sx_is_null(const SxRegister *reg, size_t row)
{
    return sx_nulls(reg, row / 64) >> row % 64 & 1;
}

SX_INLINE bool sx_is_true(const SxRegister *reg, size_t row)
{
    return sx_truths(reg, row / 64) >> row % 64 & 1;
}

SX_INLINE void sx_set_truth(SxRegister *reg, size_t row, bool truth)
{
    uint64_t others = sx_truths(reg, row / 64) & ~((uint64_t)1 << row % 64);
    sx_set_truths(reg, row / 64, others | (uint64_t)truth << row % 64);
}

/* The rows of a block whose values matter: those that the step's guard lets in. */
SX_INLINE const SxMask *sx_live(const SxCall *call)
{
    return call->guard ? &call->guard->out->truth : &call->frame->present;
}

/* Sets the mask to the rows where `test` holds. Going through bytes lets the test vectorise. */
#define SX_FIND_ROWS(mask, row, test)                                                              \
    do {                                                                                           \
        uint8_t flags_[SX_MOST_ROWS];                                                              \
        SX_FOR_ROWS(row, flags_[row] = (test) ? 0xFF : 0);                                         \
        sx_flags_to_mask(call, mask, flags_);                                                      \
    } while (0)

SX_INLINE void sx_flags_to_mask(const SxCall *call, SxMask *mask, uint8_t *flags)
{
    if (SX_ONE_ROW)
        mask->word[0] = *flags & 1;
    else
        sx_pack_flags(mask, flags, sx_rows(call));
}

/* Makes `test` the Boolean result. */
#define SX_TEST_ROWS(row, test)                                                                    \
    do {                                                                                           \
        SX_FIND_ROWS(&call->out->truth, row, test);                                                \
        if (SX_ONE_ROW)                                                                            \
            call->out->one.truth = (uint8_t)call->out->truth.word[0];                              \
    } while (0)

SX_INLINE void sx_invert(SxRegister *reg)
{
    SX_EACH_WORD (w)
        sx_set_truths(reg, w, ~sx_truths(reg, w));
}

/* Lists the rows of a mask that are in the block. */
SX_INLINE void sx_list(const SxCall *call, SxRowList *list, const SxMask *mask)
{
    if (SX_ONE_ROW) {
        list->count = mask->word[0] & 1;
        list->row_at[0] = 0;
        return;
    }
    SxMask rows = *mask;
    sx_keep_rows(&rows, &call->frame->present);
    sx_list_rows(list, &rows);
}

#define SX_EACH_LISTED(row, list)                                                                  \
    for (size_t k_ = 0, count_ = (list).count, row;                                                \
         k_ < count_ && (row = SX_ONE_ROW ? 0 : (list).row_at[k_], true); k_++)

/* The rows that a SPARSE kernel must give a value. */
#define SX_EACH_VALUE(row)                                                                         \
    for (size_t w_ = 0, row = 0; w_ < SX_WORDS; w_++)                                              \
        for (uint64_t left_ = sx_valued(call, w_);                                                 \
             left_ && (row = SX_ONE_ROW ? 0 : 64 * w_ + sx_lowest_bit(left_), true);               \
             left_ &= left_ - 1)

SX_INLINE uint64_t sx_valued(const SxCall *call, size_t w)
{
    return SX_ONE_ROW ? 1 : call->frame->present.word[w] & ~call->out->null.word[w];
}

/* Whether a SPARSE kernel does better to run over every row, with no branches. */
SX_INLINE bool sx_mostly_valued(const SxCall *call)
{
    if (SX_ONE_ROW || !call->out->has_null)
        return true;
    SxMask valued = call->frame->present;
    sx_drop_rows(&valued, &call->out->null);
    return 4 * sx_count_rows(&valued) > sx_rows(call);
}

/* Readies a register for new values of a kind. The caller writes the whole mask of NULLs if it says
 * that there are some. */
SX_INLINE void sx_reset(SxRegister *reg, unsigned kind, bool has_null)
{
    if (!SX_ONE_ROW) {
        sx_forget_layout(reg);
        if (reg->has_null && !has_null)
            sx_no_rows(&reg->null);
        if (kind & SX_VIEW)
            sx_all_rows(&reg->foreign);
    }
    reg->has_null = has_null;
    reg->ascii = false;
    reg->reach = SX_UNBOUNDED;
}

/* Gives a row the value that is safe in any register of its kind. */
SX_INLINE void sx_blank(SxRegister *reg, unsigned kind, size_t row)
{
    if (kind & SX_VIEW)
        ((SxText *)sx_values(reg))[row] = SX_EMPTY;
    else if (kind == SX_BOOL)
        sx_set_truth(reg, row, false);
    else if (kind == SX_I32)
        ((int32_t *)sx_values(reg))[row] = 0;
    else
        sx_store64((int64_t *)sx_values(reg) + row, 0);
    if (kind & SX_PAIR)
        sx_highs(reg)[row] = 0;
}

/* The same for the first `rows` rows, of a kind that is neither text nor Boolean. */
SX_INLINE void sx_blank_numbers(SxRegister *reg, unsigned kind, size_t rows)
{
    memset(reg->data, 0, rows * sx_width(kind));
    if (kind & SX_PAIR)
        memset(reg->high, 0, rows * sizeof *reg->high);
}

/* A value that the register only points to is safe as it stands. */
SX_INLINE void sx_make_null(const SxCall *call, size_t row)
{
    SxRegister *out = call->out;
    out->has_null = true;
    if (!SX_ONE_ROW)
        sx_add_row(&out->null, row, true);
    if (!SX_ONE_ROW && (out->data != out->own || out->compact.form))
        return;
    sx_blank(out, call->type->kind, row);
    out->column = SX_NOWHERE;
    out->wide = NULL;
}

/* Records a fault, unless the row is NULL, is only run on speculation, or has one as bad.
 * An error makes the row NULL from here on; after a truncation its value stands. */
SX_OUT_OF_LINE void sx_fail(const SxCall *call, size_t row, SxFault fault)
{
    SxFrame *frame = call->frame;
    bool counts = !sx_is_null(call->out, row) && (SX_ONE_ROW || sx_has_row(sx_live(call), row));
    size_t origin = SX_ONE_ROW ? 0 : frame->rows.origin[row];
    uint8_t before = frame->fault[origin];
    if (counts && (!before || (before == SX_TRUNCATION && fault != SX_TRUNCATION))) {
        frame->fault_count += !before;
        frame->fault[origin] = (uint8_t)fault;
        frame->fault_step[origin] = (uint32_t)(call - frame->calls);
        sx_add_row(&frame->faulted, origin, true);
    }
    if (fault != SX_TRUNCATION)
        sx_make_null(call, row);
}

/* Lists the rows of a mask that can have a fault: those that are live, and not NULL. */
SX_INLINE void sx_list_suspects(const SxCall *call, SxRowList *list, SxMask *mask)
{
    if (!SX_ONE_ROW) {
        sx_keep_rows(mask, sx_live(call));
        sx_drop_rows(mask, &call->out->null);
    }
    sx_list(call, list, mask);
}

/* Fails the rows where an integer argument is below `least`. */
SX_INLINE void sx_require_at_least(const SxCall *call, size_t argument, int64_t least,
                                   SxFault fault)
{
    const int64_t *values = SX_ARGUMENT(argument);
    uint64_t signs = 0;
    if (call->argument[argument]->constant && *values >= least)
        return;
    SX_REDUCE(&call->frame->ahead, uint64_t, signs, SX_OR, row, sx_rows(call),
              (uint64_t)values[row] | ((uint64_t)values[row] - (uint64_t)least));
    if (SX_LIKELY(signs <= INT64_MAX))
        return;
    SX_EACH_ROW (row)
        if (values[row] < least)
            sx_fail(call, row, fault);
}

/* Memory for a block's compact forms, which lasts as long as its text; or NULL. */
SX_INLINE void *sx_scratch(const SxCall *call, size_t size)
{
    uint8_t *room = sx_reserve(&call->frame->arena, size + 16);
    if (!room)
        return NULL;
    room += (0 - (uintptr_t)room) % 16;
    sx_commit(&call->frame->arena, room + size);
    return room;
}

SX_INLINE SxStatus sx_no_room(const SxCall *call) { return call->frame->arena.failure; }

/* Gives the result the values of `from`, which is of its kind, and copies as little as it can. */
SX_OUT_OF_LINE void sx_take_block(const SxCall *call, const SxRegister *from)
{
    SxRegister *out = call->out;
    unsigned kind = call->type->kind;
    out->column = from->column;
    out->stretch = from->stretch;
    out->heads = from->heads;
    out->wide = from->wide;
    out->foreign = from->foreign; /* or its truths */
    if (kind == SX_BOOL)
        return;
    if (from->compact.form) {
        sx_set_compact(out, from->compact);
        out->compact.rows = sx_rows(call);
    } else if (from->is_input) {
        out->data = from->data;
    } else {
        memcpy(out->data, from->data, sx_rows(call) * sx_width(kind));
    }
    if (kind & SX_PAIR && from->reach == SX_UNBOUNDED)
        memcpy(out->high, from->high, sx_rows(call) * sizeof *out->high);
}

SX_INLINE SxStatus sx_pass_on(const SxCall *call, const SxRegister *from)
{
    if (SX_ONE_ROW)
        call->out->one = from->one;
    else
        sx_take_block(call, from);
    call->out->ascii = from->ascii;
    call->out->reach = from->reach;
    return SX_OK;
}

#endif
