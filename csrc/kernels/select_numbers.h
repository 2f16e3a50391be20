/* Selecting numbers and times. See select.c. */
#ifndef SX_SELECT_NUMBERS_H
#define SX_SELECT_NUMBERS_H

#include "kernels/arms.h"
#include "vm/numbers.h"
#include "vm/times.h"

/* An arm's values, of 4, 8 or 16 bytes each. A constant has 64 of them, for every word of rows. */
typedef struct {
    const uint8_t *values;
    bool constant;
} Words;

/* `to` gets `chosen` in the rows of the mask, and `rest` in the others; `rest` may be `to`. */
SX_INLINE void blend(const SxCall *call, uint8_t *to, Words rest, Words chosen, const SxMask *mask,
                     size_t width)
{
    uint8_t weights[128];
    for (size_t k = 0; k < 8 * width; k++)
        weights[k] = (uint8_t)(1 << k / width);
    size_t rows = sx_rows(call), row = 0;
    for (; row + 64 <= rows; row += 64) {
        const uint8_t *a = chosen.values + (chosen.constant ? 0 : row * width);
        const uint8_t *b = rest.values + (rest.constant ? 0 : row * width);
        for (size_t eighth = 0; eighth < 8; eighth++) {
            if (8 * width * eighth % SX_FETCHED_BYTES == 0)
                sx_fetch_some(&call->frame->ahead);
            SxVec bits = sx_vec_splat(((const uint8_t *)mask->word)[row / 8 + eighth]);
            for (size_t part = 0; part < 8 * width; part += 16) {
                size_t at = 8 * width * eighth + part;
                SxVec lanes = sx_vec_has_bit(bits, sx_vec_load(weights + part));
                sx_vec_store(to + row * width + at,
                             sx_vec_choose(lanes, sx_vec_load(a + at), sx_vec_load(b + at)));
            }
        }
    }
    for (; row < rows; row++) {
        Words from = sx_has_row(mask, row) ? chosen : rest;
        memmove(to + row * width, from.values + (from.constant ? 0 : row * width), width);
    }
}

/* The values of an arm in `form`. `repeated` is room for those of a constant. */
static Words words_of(SxRegister *reg, SxForm form, uint8_t *repeated)
{
    if (!form)
        return (Words){sx_expanded(reg), reg->constant};
    if (!reg->constant)
        return (Words){reg->compact.values, false};
    int64_t count = sx_count_in(form, reg->one.i64);
    for (size_t k = 0, width = sx_time_width(form); k < 64; k++)
        sx_store64(repeated + k * width, (uint64_t)count);
    return (Words){repeated, true};
}

/* An arm with fewer than `least` rows is written row by row. */
SX_INLINE void select_words(const SxCall *call, const Arms *arms, uint8_t *to, SxForm form,
                            size_t width, size_t least)
{
    uint8_t first_constant[65 * 8], constant[65 * 8];
    size_t rows = sx_rows(call);
    Words rest = words_of(arms->base->reg, form, first_constant);
    EACH_OTHER_ARM (other, arms) {
        if (other->count >= least) {
            blend(call, to, rest, words_of(other->reg, form, constant), &other->rows, width);
            rest = (Words){to, false};
        }
    }
    if (rest.values != to)
        sx_copy_rows(&call->frame->ahead, to, rest.values, rest.constant ? 0 : width, rows, width);
    EACH_OTHER_ARM (other, arms) {
        if (other->count >= least)
            continue;
        SxRowList list;
        sx_list_rows(&list, &other->rows);
        Words from = words_of(other->reg, form, constant);
        size_t step = from.constant ? 0 : width;
        SX_EACH_LISTED (row, list)
            memcpy(to + row * width, from.values + row * step, width);
    }
}

/* The compact form that every arm's times have, or can be put in. */
static SxForm common_form(const Arms *arms)
{
    SxForm form = SX_NO_FORM;
    for (size_t k = 0; k < arms->count && !form; k++)
        form = sx_form(arms->arm[k].reg);
    for (size_t k = 0; k < arms->count; k++)
        if (!sx_has_time_form(arms->arm[k].reg, form))
            return SX_NO_FORM;
    return form;
}

static Words wide_words_of(const SxRegister *reg, SxDec *repeated)
{
    for (size_t k = 0; reg->constant && k < 64; k++)
        repeated[k] = reg->one.pair;
    return (Words){reg->constant ? (const uint8_t *)repeated : reg->wide, reg->constant};
}

/* Chooses between two decimals as they lie, straight into the output array, if it can. */
static bool select_wide(const SxCall *call, const Arms *arms)
{
    const Arm *first = arms->arm, *second = first + 1;
    SxDec repeated[2][64];
    uint8_t *place = call->frame->wide_place;
    if (!place || call + 1 != call->frame->calls + call->frame->program->step_count ||
        arms->count != 2 || !(first->reg->wide || first->reg->constant) ||
        !(second->reg->wide || second->reg->constant))
        return false;
    blend(call, place, wide_words_of(first->reg, repeated[0]),
          wide_words_of(second->reg, repeated[1]), &second->rows, 16);
    call->out->wide = place;
    return true;
}

static SxStatus select_numbers(const SxCall *call, const Arms *arms)
{
    SxRegister *out = call->out;
    unsigned kind = call->type->kind;
    SxForm form = kind == SX_TIME ? common_form(arms) : SX_NO_FORM;
    size_t width = form ? sx_time_width(form) : sx_width(kind);
    bool in_output = call->frame->in_output, is_apart = form || (in_output && arms->count > 2);
    size_t least = in_output && !is_apart ? 0 : sx_rows(call) / RARE;
    uint8_t *to = is_apart ? sx_scratch(call, sx_rows(call) * width) : out->data;
    if (!to)
        return sx_no_room(call);
    if (width == 4)
        select_words(call, arms, to, form, 4, least);
    else
        select_words(call, arms, to, form, 8, least);
    if (form)
        sx_set_times(call, form, to);
    else
        out->data = to;
    out->reach = arms->base->reg->reach;
    EACH_OTHER_ARM (other, arms)
        out->reach = other->reg->reach > out->reach ? other->reg->reach : out->reach;
    if (!(kind & SX_PAIR) || out->reach != SX_UNBOUNDED)
        return SX_OK;
    SX_EACH_ROW (row)
        out->high[row] = sx_dec_at(arms->base->reg, row).high;
    EACH_OTHER_ARM (other, arms) {
        SxRowList list;
        sx_list_rows(&list, &other->rows);
        SX_EACH_LISTED (row, list)
            out->high[row] = sx_dec_at(other->reg, row).high;
    }
    return SX_OK;
}

#endif
