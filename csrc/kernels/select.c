/* condition ? a : condition ? b : ... : z, where the arms were computed for every row.
 *
 * A block starts as the arm that most rows chose, and the others are written over it. */
#include "vm/numbers.h"
#include "vm/text_results.h"
#include "vm/times.h"

enum { MOST_ARMS = SX_MOST_ARGUMENTS / 2 + 1 };

/* An arm with fewer rows than one in this many is written row by row, and any other by masks. */
enum { RARE = 12 };

/* An arm that gives some row a value. */
typedef struct {
    SxRegister *reg;
    size_t count;
    SxMask rows;
} Arm;

typedef struct {
    size_t count, others; /* of arms, and of the rows that chose any but the base */
    const Arm *base;
    Arm arm[MOST_ARMS];
} Arms;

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

#define EACH_OTHER_ARM(other, arms)                                                                \
    for (const Arm *other = (arms)->arm; other < (arms)->arm + (arms)->count; other++)             \
        if (other != (arms)->base)

static void select_truths(const SxCall *call, const Arms *arms)
{
    SxMask truth = arms->base->reg->truth;
    EACH_OTHER_ARM (other, arms) {
        SX_EACH_WORD (w)
            truth.word[w] ^= (truth.word[w] ^ other->reg->truth.word[w]) & other->rows.word[w];
    }
    call->out->truth = truth;
}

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

static void place_texts(SxText *SX_RESTRICT views, const Arm *arm)
{
    SxRowList list;
    sx_list_rows(&list, &arm->rows);
    if (arm->reg->constant) {
        SxVec text = sx_vec_load(&arm->reg->one.text);
        SX_EACH_LISTED (row, list)
            memcpy(views + row, &text, sizeof *views);
    } else {
        SX_WITH_TEXTS(texts, arm->reg,
                      SX_EACH_LISTED (row, list) views[row] = sx_text_at(texts, row));
    }
}

static bool are_constants(const Arms *arms)
{
    for (size_t k = 0; k < arms->count; k++)
        if (!arms->arm[k].reg->constant)
            return false;
    return true;
}

/* Gives each row the number of its arm, from 1. A row that has none gets 0, for the empty text. */
static SxStatus select_codes(const SxCall *call, const Arms *arms)
{
    static const uint64_t weights[2] = {0x8040201008040201u, 0x8040201008040201u};
    SxRegister *out = call->out;
    size_t rows = (sx_rows(call) + 15) / 16 * 16;
    SxText *texts = sx_scratch(call, (MOST_ARMS + 1) * sizeof *texts + rows);
    if (!texts)
        return sx_no_room(call);
    uint8_t *codes = memset(texts + MOST_ARMS + 1, 0, rows);
    texts[0] = SX_EMPTY;
    out->ascii = true;
    out->reach = 0;
    for (size_t k = 0; k < arms->count; k++) {
        const Arm *arm = arms->arm + k;
        const uint8_t *bits = (const uint8_t *)arm->rows.word;
        SxVec code = sx_vec_splat((uint8_t)(k + 1));
        for (size_t row = 0; row < rows; row += 16) {
            SxVec both =
                sx_vec_low_halves(sx_vec_splat(bits[row / 8]), sx_vec_splat(bits[row / 8 + 1]));
            SxVec chosen = sx_vec_has_bit(both, sx_vec_load(weights));
            sx_vec_store(codes + row, sx_vec_choose(chosen, code, sx_vec_load(codes + row)));
        }
        texts[k + 1] = arm->reg->one.text;
        out->reach = sx_max(out->reach, texts[k + 1].len);
        if (!arm->reg->ascii) {
            if (out->ascii)
                sx_no_rows(&out->foreign);
            sx_add_rows(&out->foreign, &arm->rows);
            out->ascii = false;
        }
    }
    sx_set_compact(out, (SxCompact){.form = SX_CODES,
                                    .rows = sx_rows(call),
                                    .values = codes,
                                    .base = (uintptr_t)texts,
                                    .len = arms->count + 1});
    return SX_OK;
}

/* Where few rows leave a base that has offsets, the result is that base with patches. */
static SxStatus select_texts(const SxCall *call, const Arms *arms)
{
    SxRegister *out = call->out, *base = arms->base->reg;
    SxText *views = out->own;
    const SxPatches *patches = &base->compact.patches;
    bool patched = sx_form(base) == SX_OFFSETS &&
                   (arms->others + patches->count) * SX_ROWS_A_PATCH <= sx_rows(call);
    SxMask changed;
    sx_no_rows(&changed);
    sx_same_characters(call, base);
    out->reach = base->reach;
    if (patched) {
        for (size_t k = 0; k < patches->count; k++) {
            views[patches->row[k]] = patches->text[k];
            sx_add_row(&changed, patches->row[k], true);
        }
    } else if (base->unexpanded) {
        SxCompact compact = base->compact;
        compact.rows = sx_rows(call);
        sx_write_views(views, &compact);
    } else {
        memcpy(views, base->data, sx_rows(call) * sizeof *views);
    }
    EACH_OTHER_ARM (other, arms) {
        place_texts(views, other);
        sx_add_rows(&changed, &other->rows);
        sx_add_characters(call, other->reg);
        out->reach = other->reg->reach > out->reach ? other->reg->reach : out->reach;
    }
    if (!patched)
        return SX_OK;
    SxRowList list;
    sx_list_rows(&list, &changed);
    sx_set_compact(out, base->compact);
    return sx_patch(call, &list, views);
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
