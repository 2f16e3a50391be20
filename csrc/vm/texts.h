/* How a kernel reads a block of text, and finds the few rows that need a closer look. */
#ifndef SX_TEXTS_H
#define SX_TEXTS_H

#include "base/encodings.h"
#include "vm/kernel.h"

/* A register's texts, by offsets or by views. */
typedef struct {
    bool by_offsets;
    const uint32_t *offsets;
    uintptr_t base;
    const SxText *views;
} SxTexts;

SX_INLINE bool sx_has_offsets(const SxRegister *reg)
{
    return sx_form(reg) == SX_OFFSETS && !reg->compact.patches.count;
}

SX_INLINE SxTexts sx_by_offsets(const SxRegister *reg)
{
    return (SxTexts){true, reg->compact.values, reg->compact.base, NULL};
}

SX_INLINE SxTexts sx_by_views(SxRegister *reg)
{
    return (SxTexts){false, NULL, 0, sx_expanded(reg)};
}

/* For a loop over few rows, or one that does much for each. */
SX_INLINE SxTexts sx_texts(SxRegister *reg)
{
    return sx_has_offsets(reg) ? sx_by_offsets(reg) : sx_by_views(reg);
}

/* Calls an inline function with `texts` naming the register's, in a copy for each way to read. */
#define SX_WITH_TEXTS(texts, reg, statement)                                                       \
    do {                                                                                           \
        if (sx_has_offsets(reg)) {                                                                 \
            const SxTexts texts = sx_by_offsets(reg);                                              \
            statement;                                                                             \
        } else {                                                                                   \
            const SxTexts texts = sx_by_views(reg);                                                \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

/* No text has 2^32 bytes, and the narrower type vectorises better. */
SX_INLINE uint32_t sx_length_at(SxTexts texts, size_t row)
{
    return texts.by_offsets ? texts.offsets[row + 1] - texts.offsets[row]
                            : (uint32_t)texts.views[row].len;
}

SX_INLINE SxText sx_text_at(SxTexts texts, size_t row)
{
    if (!texts.by_offsets)
        return texts.views[row];
    return (SxText){(const uint8_t *)(texts.base + texts.offsets[row]), sx_length_at(texts, row)};
}

enum { SX_SEARCHES = 6 };

/* Finds the last row that starts at or before each place. Several searches go in step, with no
 * branch on the data, so that they overlap; both arrays have room for SX_SEARCHES more. */
SX_OUT_OF_LINE void sx_find_rows_holding(const uint32_t *offsets, size_t rows, uint32_t *places,
                                         size_t count, uint16_t *SX_RESTRICT found)
{
    memset(places + count, 0, SX_SEARCHES * sizeof *places);
    for (size_t k = 0; k < count; k += SX_SEARCHES) {
        const uint32_t *low[SX_SEARCHES];
        for (size_t n = 0; n < SX_SEARCHES; n++)
            low[n] = offsets;
        for (size_t left = rows, half; (half = left / 2) != 0; left -= half)
            for (size_t n = 0; n < SX_SEARCHES; n++) {
                low[n] = low[n][half] <= places[k + n] ? low[n] + half : low[n];
                SX_KEEP_SCALAR(low[n]);
            }
        for (size_t n = 0; n < SX_SEARCHES; n++)
            found[k + n] = (uint16_t)(low[n] - offsets);
    }
}

/* Lists the rows that may not be ASCII. A kernel that counts units treats every row as ASCII, and
 * then does these again. */
SX_INLINE void sx_list_foreign(const SxCall *call, const SxRegister *reg, SxRowList *list)
{
    if (reg->ascii || SX_ONE_ROW) {
        list->count = !reg->ascii;
        list->row_at[0] = 0;
    } else {
        sx_list(call, list, &reg->foreign);
    }
}

typedef bool SxTextTest(SxText text, const SxCodePage *page);

/* Whether a test that goes character by character holds of each row that may not be ASCII. Short
 * rows are joined by spaces and tested together, which leaves no branch for each. */
SX_OUT_OF_LINE bool sx_all_foreign(const SxCall *call, SxRegister *reg, SxTextTest *test,
                                   const SxCodePage *page)
{
    enum { BATCH = 2048, LONGEST = 256 };
    uint8_t joined[BATCH + LONGEST + SX_PADDING], *to = joined;
    SxTexts texts = sx_texts(reg);
    SxRowList rows;
    sx_list_foreign(call, reg, &rows);
    SX_EACH_LISTED (row, rows) {
        SxText text = sx_text_at(texts, row);
        if (SX_LIKELY(text.len < LONGEST)) {
            to = sx_put_text(to, text);
            *to++ = ' ';
        } else if (!test(text, page)) {
            return false;
        }
        if (to >= joined + BATCH) {
            if (!test((SxText){joined, (size_t)(to - joined)}, page))
                return false;
            to = joined;
        }
    }
    return test((SxText){joined, (size_t)(to - joined)}, page);
}

SX_INLINE bool sx_has_code_page(const SxType *type)
{
    return type->id == SX_DT_STR || type->id == SX_DT_TEXT;
}

/* Whether the step's type holds this text or these bytes whole. */
SX_INLINE bool sx_type_holds(const SxType *type, SxText text)
{
    if (sx_has_code_page(type)) {
        SxEncodedSize size = sx_encoded_size(text, &type->code_page, type->length);
        return size.mappable && size.bytes <= type->length;
    }
    return text.len <= type->length ||
           (type->kind == SX_TEXT && sx_count_units(text) <= type->length);
}

/* Lists the rows of `reg` that the step's type does not hold. No code page takes more bytes than
 * the machine does, so a short row can only lack a character. */
SX_OUT_OF_LINE void sx_list_unfit(const SxCall *call, SxRegister *reg, SxRowList *unfit)
{
    const SxType *type = call->type;
    SxMask suspects;
    if (SX_ONE_ROW) {
        suspects.word[0] = 1;
    } else {
        uint32_t length = (uint32_t)sx_min(type->length, UINT32_MAX);
        sx_no_rows(&suspects);
        if (reg->reach > type->length)
            SX_WITH_TEXTS(texts, reg,
                          SX_FIND_ROWS(&suspects, row, sx_length_at(texts, row) > length));
        bool holds_all = !sx_has_code_page(type) || reg->ascii || reg->mappable ||
                         (!type->code_page.bytes_of_unit && !call->frame->has_surrogates);
        if (!holds_all && !sx_all_foreign(call, reg, sx_surely_mappable, &type->code_page))
            sx_add_rows(&suspects, &reg->foreign);
    }
    sx_list_suspects(call, unfit, &suspects);
    if (!unfit->count)
        return;
    size_t count = 0;
    SxTexts texts = sx_texts(reg);
    SX_EACH_LISTED (row, *unfit) {
        unfit->row_at[count] = (uint16_t)row;
        count += !sx_type_holds(type, sx_text_at(texts, row));
    }
    unfit->count = count;
}

/* Whether the reach and `ascii` show that the step's type holds every row. */
SX_INLINE bool sx_surely_fits(const SxCall *call, const SxRegister *reg)
{
    return reg->reach <= call->type->length && (reg->ascii || !sx_has_code_page(call->type));
}

#endif
