/* Lazy branches. Each arm runs on only the rows that chose it, packed together, so that every
 * other kernel is a plain loop. A chain of ? : is
 *
 *     open  (condition  when  arm  then  next)...  arm  else  close
 *
 * and a chain of && or || is  open  (operand  settle  next)...  close.
 *
 * A slow arm under a guard (see logic.c) stands twice:  pack  arm  unpack  arm. */
#include "vm/numbers.h"
#include "vm/texts.h"
#include "vm/times.h"

SX_INLINE SxBranch *branch_of(const SxCall *call) { return call->frame->branches + call->option; }

#define MOVE(Type, to_values, from_values)                                                         \
    do {                                                                                           \
        Type *SX_RESTRICT target = (to_values);                                                    \
        const Type *SX_RESTRICT values = (from_values);                                            \
        SX_EACH_ROW (row)                                                                          \
            memcpy(target + (to ? to[row] : row), values + (from ? from[row] : row),               \
                   sizeof(Type));                                                                  \
    } while (0)

/* These two move the argument's rows to the result. One of `to` and `from` lists the rows on its
 * side. */
SX_INLINE void move_values(const SxCall *call, const uint16_t *to, const uint16_t *from)
{
    unsigned kind = call->type->kind;
    SxRegister *source = call->argument[0], *out = call->out;
    sx_expanded(source);
    if (kind == SX_BOOL)
        SX_EACH_ROW (row)
            sx_set_truth(out, to ? to[row] : row, sx_is_true(source, from ? from[row] : row));
    else if (kind == SX_I32)
        MOVE(int32_t, SX_RESULT, SX_ARGUMENT(0));
    else if (kind & SX_VIEW)
        MOVE(SxText, SX_RESULT, SX_ARGUMENT(0));
    else
        MOVE(int64_t, SX_RESULT, SX_ARGUMENT(0));
    if (kind & SX_PAIR)
        SX_EACH_ROW (row)
            sx_highs(call->out)[to ? to[row] : row] =
                sx_dec_at(call->argument[0], from ? from[row] : row).high;
}

SX_INLINE void move_nulls(const SxCall *call, const uint16_t *to, const uint16_t *from)
{
    SxRegister *source = call->argument[0], *out = call->out;
    if (!source->has_null)
        return;
    out->has_null = true;
    if (from) {
        SX_FIND_ROWS(&out->null, row, sx_is_null(source, from[row]));
    } else if (to) {
        SxRowList nulls;
        sx_list(call, &nulls, &source->null);
        SX_EACH_LISTED (row, nulls)
            sx_add_row(&out->null, to[row], true);
    }
}

/* Dates stay in their compact form. */
static SxStatus gather_times(const SxCall *call, const uint16_t *from)
{
    const SxRegister *source = call->argument[0];
    size_t width = sx_time_width(sx_form(source));
    const uint16_t *to = NULL;
    void *counts = sx_scratch(call, sx_rows(call) * width);
    if (!counts)
        return sx_no_room(call);
    if (width == 4)
        MOVE(int32_t, counts, source->compact.values);
    else
        MOVE(int64_t, counts, source->compact.values);
    sx_set_times(call, sx_form(source), counts);
    call->out->unchecked = source->unchecked;
    return SX_OK;
}

/* Takes this branch's rows of a value computed just outside it or, with option 1, outside all. */
static SxStatus gather(const SxCall *call)
{
    const SxSelection *rows = &call->frame->rows;
    const uint16_t *from = call->option ? rows->origin : rows->place;
    SxRegister *source = call->argument[0];
    SxStatus status = SX_OK;
    if (call->type->kind == SX_TIME && sx_form(source)) {
        status = gather_times(call, from);
    } else if (sx_has_offsets(source)) {
        SxTexts texts = sx_by_offsets(source);
        SX_EACH_ROW (row)
            ((SxText *)SX_RESULT)[row] = sx_text_at(texts, from[row]);
    } else {
        move_values(call, NULL, SX_ONE_ROW ? NULL : from);
    }
    move_nulls(call, NULL, SX_ONE_ROW ? NULL : from);
    call->out->ascii = source->ascii;
    call->out->reach = source->reach;
    if (!SX_ONE_ROW && call->type->kind == SX_TEXT && !call->out->ascii)
        SX_FIND_ROWS(&call->out->foreign, row, sx_has_row(&source->foreign, from[row]));
    return status;
}

static SxStatus branch_open(const SxCall *call)
{
    SxFrame *frame = call->frame;
    SxBranch *branch = branch_of(call);
    size_t rows = branch->pending.count = sx_rows(call);
    branch->outer = frame->rows;
    memcpy(branch->pending.place, frame->identity, rows * sizeof(uint16_t));
    memcpy(branch->pending.origin, frame->rows.origin, rows * sizeof(uint16_t));
    sx_reset(call->out, call->type->kind, false);
    call->out->ascii = true;
    call->out->reach = call->type->kind & SX_VIEW ? 0 : SX_UNBOUNDED;
    return SX_OK;
}

SX_INLINE void add_row(SxSelection *selection, uint16_t place, uint16_t origin, bool wanted)
{
    selection->place[selection->count] = place;
    selection->origin[selection->count] = origin;
    selection->count += wanted;
}

/* Jumps if there are no such rows. */
SX_INLINE SxStatus enter(const SxCall *call, SxSelection rows)
{
    if (SX_ONE_ROW)
        call->frame->rows = rows;
    else
        sx_enter_rows(call->frame, rows);
    return rows.count ? SX_OK : SX_JUMP;
}

/* Parts the pending rows by their condition, and enters those where it is TRUE. */
static SxStatus branch_when(const SxCall *call)
{
    SxBranch *branch = branch_of(call);
    const SxRegister *condition = call->argument[0];
    SxSelection pending = branch->pending, chosen = branch->chosen;
    pending.count = chosen.count = 0;
    SX_EACH_ROW (row) {
        uint16_t place = pending.place[row], origin = pending.origin[row];
        if (SX_UNLIKELY(sx_is_null(condition, row))) {
            sx_make_null(call, place);
            continue;
        }
        add_row(&chosen, place, origin, sx_is_true(condition, row));
        add_row(&pending, place, origin, !sx_is_true(condition, row));
    }
    branch->pending.count = pending.count;
    return enter(call, branch->chosen = chosen);
}

static SxStatus finish_arm(const SxCall *call, const SxSelection *selection)
{
    move_values(call, SX_ONE_ROW ? NULL : selection->place, NULL);
    move_nulls(call, SX_ONE_ROW ? NULL : selection->place, NULL);
    call->out->ascii &= call->argument[0]->ascii;
    if (call->argument[0]->reach > call->out->reach)
        call->out->reach = call->argument[0]->reach;
    return SX_OK;
}

static SxStatus branch_then(const SxCall *call)
{
    return finish_arm(call, &branch_of(call)->chosen);
}
static SxStatus branch_else(const SxCall *call)
{
    return finish_arm(call, &branch_of(call)->pending);
}

/* A row whose operand is `decisive` is done. A NULL stays NULL unless a later operand decides. */
SX_INLINE SxStatus settle(const SxCall *call, bool decisive)
{
    SxBranch *branch = branch_of(call);
    const SxRegister *operand = call->argument[0];
    SxRegister *out = call->out;
    SxSelection pending = branch->pending;
    pending.count = 0;
    SX_EACH_ROW (row) {
        uint16_t place = SX_ONE_ROW ? 0 : pending.place[row];
        bool null = sx_is_null(operand, row), open = null | (sx_is_true(operand, row) ^ decisive);
        bool unknown = open & (null | sx_is_null(out, place));
        sx_set_truth(out, place, open ^ decisive);
        out->has_null = unknown || !SX_ONE_ROW;
        if (!SX_ONE_ROW)
            out->null.word[place / 64] ^= (uint64_t)(unknown ^ sx_is_null(out, place))
                                          << place % 64;
        add_row(&pending, place, pending.origin[row], open);
    }
    branch->pending.count = pending.count;
    return SX_OK;
}

static SxStatus branch_and(const SxCall *call) { return settle(call, 0); }
static SxStatus branch_or(const SxCall *call) { return settle(call, 1); }

/* Enters the pending rows, or jumps to the close if there are none. */
static SxStatus branch_next(const SxCall *call) { return enter(call, branch_of(call)->pending); }

static SxStatus branch_close(const SxCall *call)
{
    enter(call, branch_of(call)->outer);
    sx_measure(call);
    return SX_OK;
}

/* Enters the rows that the guard lets in, if at most one in this many; or else jumps. */
enum { ROWS_A_PACKED_ROW = 5 };

static SxStatus pack_rows(const SxCall *call)
{
    if (SX_ONE_ROW || sx_count_rows(sx_live(call)) * ROWS_A_PACKED_ROW > sx_rows(call))
        return SX_JUMP;
    SxBranch *branch = branch_of(call);
    SxRowList live;
    sx_list_rows(&live, sx_live(call));
    branch->outer = call->frame->rows;
    branch->chosen.count = 0;
    SX_EACH_LISTED (row, live)
        add_row(&branch->chosen, (uint16_t)row, branch->outer.origin[row], true);
    return enter(call, branch->chosen);
}

/* Puts the packed rows' values in their places, blanks the others, and jumps. */
static SxStatus unpack_rows(const SxCall *call)
{
    SxBranch *branch = branch_of(call);
    SxRegister *out = call->out;
    unsigned kind = call->type->kind;
    sx_reset(out, kind, false);
    if (kind & SX_VIEW)
        for (size_t row = 0; row < branch->outer.count; row++)
            sx_blank(out, kind, row);
    else if (kind != SX_BOOL)
        sx_blank_numbers(out, kind, branch->outer.count);
    out->ascii = true;
    out->reach = 0;
    finish_arm(call, &branch->chosen);
    if (kind == SX_TEXT && !out->ascii) {
        SxRowList foreign;
        sx_list_foreign(call, call->argument[0], &foreign);
        sx_no_rows(&out->foreign);
        SX_EACH_LISTED (row, foreign)
            sx_add_row(&out->foreign, branch->chosen.place[row], true);
    }
    enter(call, branch->outer);
    return SX_JUMP;
}
