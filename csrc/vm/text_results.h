/* How a kernel gives text or bytes: borrowed or written to the arena, and cut to its type. */
#ifndef SX_TEXT_RESULTS_H
#define SX_TEXT_RESULTS_H

#include "vm/texts.h"

/* Storing a patch costs about as much as storing this many rows one by one. */
enum { SX_ROWS_A_PATCH = 10 };

/* The result is ASCII wherever `from` is. */
SX_INLINE void sx_same_characters(const SxCall *call, const SxRegister *from)
{
    call->out->ascii = from->ascii;
    if (!SX_ONE_ROW)
        call->out->foreign = from->foreign;
}

/* The result starts as ASCII, and takes in the characters of each piece. */
SX_INLINE void sx_add_characters(const SxCall *call, const SxRegister *piece)
{
    if (piece->ascii)
        return;
    if (call->out->ascii)
        sx_same_characters(call, piece);
    else if (!SX_ONE_ROW)
        sx_add_rows(&call->out->foreign, &piece->foreign);
}

/* The result is a part of the first argument. */
SX_INLINE SxStatus sx_borrowed(const SxCall *call)
{
    sx_same_characters(call, call->argument[0]);
    call->out->reach = call->argument[0]->reach;
    if (!SX_ONE_ROW)
        call->out->stretch = call->argument[0]->stretch;
    return SX_OK;
}

/* Room for `size` bytes of results, or NULL; then return sx_no_room(call). */
SX_INLINE uint8_t *sx_room(const SxCall *call, size_t size)
{
    return sx_reserve(&call->frame->arena, size);
}

/* As sx_room, for results that will take all of it. A block of several rows has less room in all
 * than one value may take, so a value is over the limit only in a block of its own. */
SX_INLINE uint8_t *sx_exact_room(const SxCall *call, uint64_t size)
{
    if (size <= call->frame->program->value_limit)
        return sx_room(call, (size_t)size);
    call->frame->arena.failure = SX_TOO_LARGE;
    return NULL;
}

/* Keeps the room up to `end`, which holds all the results. */
SX_INLINE void sx_keep(const SxCall *call, uint8_t *end)
{
    call->out->stretch = sx_commit_text(&call->frame->arena, end);
}

SX_INLINE SxText sx_keep_text(const SxCall *call, uint8_t *end)
{
    return sx_commit_text(&call->frame->arena, end);
}

/* The text from *to up to `end`, which becomes the new *to. */
SX_INLINE SxText sx_written(uint8_t **to, uint8_t *end)
{
    SxText text = {*to, (size_t)(end - *to)};
    *to = end;
    return text;
}

/* Says that the rows fill the result's stretch, at these offsets. */
SX_INLINE void sx_set_offsets(const SxCall *call, const uint32_t *offsets)
{
    uintptr_t base = (uintptr_t)call->out->stretch.ptr - offsets[0];
    sx_set_compact(
        call->out,
        (SxCompact){.form = SX_OFFSETS, .rows = sx_rows(call), .values = offsets, .base = base});
}

/* Writes each row straight after the one before. */
typedef struct {
    uint8_t *start;
    uint32_t *offsets;
} SxWriter;

/* `start` is NULL if there is no room. `exact` is as for sx_exact_room. */
SX_INLINE SxWriter sx_start_rows(const SxCall *call, uint64_t size, bool exact)
{
    SxWriter writer = {NULL, NULL};
    if (!SX_ONE_ROW && !(writer.offsets = sx_scratch(call, 4 * (sx_rows(call) + 1))))
        return writer;
    writer.start = exact ? sx_exact_room(call, size) : sx_room(call, (size_t)size);
    return writer;
}

SX_INLINE void sx_row_ends(SxWriter writer, size_t row, const uint8_t *end)
{
    if (!SX_ONE_ROW)
        writer.offsets[row + 1] = (uint32_t)(end - writer.start);
}

/* Keeps the rows, and sets their reach. */
SX_INLINE void sx_finish_rows(const SxCall *call, SxWriter writer, uint8_t *end)
{
    if (SX_ONE_ROW) {
        call->out->one.text = sx_keep_text(call, end);
        call->out->reach = call->out->one.text.len;
        return;
    }
    sx_keep(call, end);
    writer.offsets[0] = 0;
    sx_set_offsets(call, writer.offsets);
    call->out->reach = sx_longest_step(&call->frame->ahead, writer.offsets, sx_rows(call));
}

/* Gives each row `len` bytes, `stride` after the row before. */
SX_INLINE void sx_space_evenly(const SxCall *call, const uint8_t *first, size_t len, size_t stride)
{
    if (SX_ONE_ROW)
        call->out->one.text = (SxText){first, len};
    else
        sx_set_compact(call->out, (SxCompact){.form = SX_EVEN,
                                              .rows = sx_rows(call),
                                              .base = (uintptr_t)first,
                                              .len = len,
                                              .stride = stride});
    call->out->reach = len;
}

/* Whether changing each byte of the stretch is the way to change each of the texts. */
SX_INLINE bool sx_can_map(const SxRegister *reg)
{
    return !SX_ONE_ROW && reg->stretch.len && reg->stretch.len <= 64 * SX_MOST_BLOCK_ROWS;
}

/* The results lie in the room at `to` as the first argument's texts lie in its stretch. */
SX_OUT_OF_LINE void sx_keep_mapped(const SxCall *call, uint8_t *to)
{
    SxRegister *reg = call->argument[0];
    uintptr_t distance = (uintptr_t)to - (uintptr_t)reg->stretch.ptr;
    sx_borrowed(call);
    sx_keep(call, to + reg->stretch.len);
    if (reg->compact.form) {
        sx_set_compact(call->out, reg->compact);
        call->out->compact.base += distance;
        return;
    }
    const SxText *texts = reg->data;
    SxText *SX_RESTRICT out = SX_RESULT;
    SX_EACH_ROW (row) {
        uintptr_t moved = (uintptr_t)texts[row].ptr + distance;
        SX_KEEP_SCALAR(moved);
        out[row] = (SxText){texts[row].len ? (const uint8_t *)moved : to, texts[row].len};
    }
}

/* Makes the result, which has SX_OFFSETS, hold views[row] in the listed rows. They include any that
 * it had patches for. */
SX_OUT_OF_LINE SxStatus sx_patch(const SxCall *call, const SxRowList *rows, const SxText *views)
{
    if (!rows->count)
        return SX_OK;
    SxRegister *out = call->out;
    SxText *texts = sx_scratch(call, rows->count * (sizeof *texts + sizeof *rows->row_at));
    if (!texts)
        return sx_no_room(call);
    for (size_t k = 0; k < rows->count; k++) {
        texts[k] = views[rows->row_at[k]];
        out->reach = texts[k].len > out->reach ? texts[k].len : out->reach;
    }
    uint16_t *places = memcpy(texts + rows->count, rows->row_at, rows->count * sizeof *places);
    SxCompact compact = out->compact;
    compact.patches = (SxPatches){rows->count, places, texts};
    sx_forget_layout(out);
    sx_set_compact(out, compact);
    return SX_OK;
}

SX_INLINE uint64_t sx_total_length(const SxCall *call, SxRegister *reg)
{
    if (reg->constant)
        return (uint64_t)reg->one.text.len * sx_rows(call);
    if (sx_has_offsets(reg))
        return reg->stretch.len;
    const SxText *texts = sx_expanded(reg);
    uint64_t total = 0;
    SX_EACH_ROW (row) {
        SX_KEEP_SCALAR(total);
        total += texts[row].len;
    }
    return total;
}

/* The result's views, for a kernel that will change some. */
SX_INLINE SxText *sx_own_views(const SxCall *call)
{
    SxRegister *out = call->out;
    const SxText *views = sx_expanded(out);
    if (!SX_ONE_ROW) {
        SxText stretch = out->stretch;
        if (views != out->own)
            memcpy(out->own, views, sx_rows(call) * sizeof *views);
        sx_forget_layout(out);
        out->stretch = stretch;
    }
    return SX_RESULT;
}

SX_OUT_OF_LINE SxStatus sx_cut_rows(const SxCall *call)
{
    const SxType *type = call->type;
    SxRowList unfit;
    sx_list_unfit(call, call->out, &unfit);
    SxText *out = unfit.count ? sx_own_views(call) : NULL;
    SX_EACH_LISTED (row, unfit) {
        sx_fail(call, row, SX_TRUNCATION);
        if (!sx_has_code_page(type)) {
            out[row].len =
                type->kind == SX_BYTES ? type->length : sx_bytes_of_units(out[row], type->length);
            continue;
        }
        if (!sx_encoded_size(out[row], &type->code_page, type->length).mappable) {
            uint8_t *to = sx_room(call, out[row].len + out[row].len / 2);
            if (!to)
                return sx_no_room(call);
            out[row] = sx_keep_text(call, sx_best_fit(to, out[row], &type->code_page));
            call->out->reach = SX_UNBOUNDED;
            call->out->stretch.len = 0;
        }
        out[row].len = sx_encoded_size(out[row], &type->code_page, type->length).fitting;
    }
    return SX_OK;
}

/* Cuts the results to their type. Set their reach and `ascii` first, if known. DT_STR and DT_TEXT
 * stay Unicode inside the machine, but hold only what their code page can. */
SX_INLINE SxStatus sx_fit(const SxCall *call)
{
    return sx_surely_fits(call, call->out) ? SX_OK : sx_cut_rows(call);
}

#endif
