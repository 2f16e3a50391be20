/* Finding text. Matching is exact, by code unit. */
#include "base/unicode.h"
#include "kernels/candidates.h"
#include "vm/text_results.h"

/* Sets *found to the byte where the nth match starts. Matches may overlap. */
static SxStatus find_nth(const SxCall *call, SxText text, SxText needle, int64_t nth, size_t *found)
{
    SxSearch search;
    SxStatus status = sx_search_start(&search, text, needle, true, &call->frame->arena);
    *found = 0;
    for (; !status && nth > 0 && *found != SX_NOT_FOUND; nth--)
        *found = sx_search_next(&search);
    return status;
}

/* A probe finds exactly the places of a needle of one or two bytes. */
SX_INLINE void find_by_marks(const SxCall *call, SxTexts texts, const SxMarks *marks, int64_t nth)
{
    int32_t *SX_RESTRICT out = SX_RESULT;
    size_t spare = call->argument[1]->one.text.len - 1;
    SX_EACH_ROW (row) {
        SxText text = sx_text_at(texts, row);
        uint64_t places = sx_marks_of(marks, text) & sx_low_bits(text.len) >> spare;
        for (int64_t k = 1; k < nth; k++)
            places &= places - 1;
        out[row] = (int32_t)(sx_lowest_bit_or_64(places << 1) % 64);
    }
}

static SxStatus find_string(const SxCall *call)
{
    SxRegister *reg = call->argument[0], *needles = call->argument[1];
    const int64_t *nth = SX_ARGUMENT(2);
    int32_t *out = SX_RESULT;
    SxRowList rows;
    call->out->reach = reg->reach;
    if (sx_can_mark(reg) && reg->reach <= SX_MARKS_READ && sx_has_short_needle(call) &&
        needles->one.text.len <= 2 && call->argument[2]->constant && *nth >= 1 && *nth <= 8) {
        SxMarks marks;
        sx_mark_needle(call, &marks, false);
        SX_WITH_TEXTS(texts, reg,
                      *nth == 1 ? find_by_marks(call, texts, &marks, 1)
                                : find_by_marks(call, texts, &marks, *nth));
        SxTexts texts = sx_texts(reg);
        sx_list_foreign(call, reg, &rows);
        SX_EACH_LISTED (row, rows)
            out[row] =
                (int32_t)sx_count_units((SxText){sx_text_at(texts, row).ptr, (size_t)out[row]});
        return SX_OK;
    }
    memset(out, 0, sx_rows(call) * sizeof *out);
    sx_list_candidates(call, false, &rows);
    SxTexts texts = sx_texts(reg);
    const SxText *needle = sx_expanded(needles);
    SX_EACH_LISTED (row, rows) {
        SxText text = sx_text_at(texts, row);
        size_t found;
        SxStatus status;
        if (nth[row] == 1 && needle[row].len <= SX_SHORT_NEEDLE)
            found = sx_find_short(text, needle[row], 0);
        else if ((status = find_nth(call, text, needle[row], nth[row], &found)) != SX_OK)
            return status;
        if (found != SX_NOT_FOUND)
            out[row] = 1 + (int32_t)sx_count_units((SxText){text.ptr, found});
    }
    sx_require_at_least(call, 2, 1, SX_BAD_OCCURRENCE);
    return SX_OK;
}

/* Sets the listed rows of the result. With `twins`, only those where one may be what matches. */
static SxStatus search_rows(const SxCall *call, const SxRowList *rows, bool twins)
{
    SxTexts texts = sx_texts(call->argument[0]);
    SxText needle = call->argument[1]->one.text;
    SxCasing casing = (SxCasing)call->option;
    SX_EACH_LISTED (row, *rows) {
        SxText text = sx_text_at(texts, row);
        if (twins && text.len <= 32 &&
            !sx_vec_any(sx_vec_or(sx_twin_leads(text.ptr), sx_twin_leads(text.ptr + 16))))
            continue;
        if (casing) {
            uint8_t *to = sx_room(call, text.len + text.len / 2);
            if (!to)
                return sx_no_room(call);
            text = sx_written(&to, sx_put_cased(to, text, casing));
        }
        sx_set_truth(call->out, row, sx_find_short(text, needle, 0) != SX_NOT_FOUND);
    }
    return SX_OK;
}

/* Whether the text, in its new case, holds the needle: a constant of 1 to 32 ASCII characters. */
static SxStatus contains(const SxCall *call)
{
    SxCasing casing = (SxCasing)call->option;
    SxRowList rows;
    SX_EACH_WORD (w)
        sx_set_truths(call->out, w, 0);
    if (casing)
        sx_list_candidates(call, true, &rows);
    else
        sx_list_candidates(call, false, &rows);
    SxStatus status = search_rows(call, &rows, false);
    if (status || !casing || call->argument[0]->ascii ||
        !sx_has_foreign_twin(call->argument[1]->one.text, casing))
        return status;
    sx_list_foreign(call, call->argument[0], &rows);
    return search_rows(call, &rows, true);
}
