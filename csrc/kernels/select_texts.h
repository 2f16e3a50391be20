/* Selecting text and bytes. See select.c. */
#ifndef SX_SELECT_TEXTS_H
#define SX_SELECT_TEXTS_H

#include "kernels/arms.h"
#include "vm/text_results.h"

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

#endif
