/* REPLACE. Matching is exact, by code unit. */
#include "kernels/candidates.h"
#include "vm/text_results.h"

/* Counts the matches first, so that the result's size is known before any of it is built. */
static SxStatus replace_in_long(const SxCall *call, SxText *text, SxText needle, SxText replacement)
{
    SxSearch start, search;
    SxStatus status = sx_search_start(&start, *text, needle, false, &call->frame->arena);
    uint64_t matches = 0;
    for (search = start; !status && sx_search_next(&search) != SX_NOT_FOUND;)
        matches++;
    if (!matches)
        return status;
    uint8_t *to = sx_exact_room(call, text->len - matches * needle.len + matches * replacement.len);
    if (!to)
        return sx_no_room(call);
    size_t done = 0;
    for (size_t found; matches--; done = found + needle.len) {
        found = sx_search_next(&start);
        to = sx_put_text(sx_put_text(to, (SxText){text->ptr + done, found - done}), replacement);
    }
    *text = sx_keep_text(call, sx_put_text(to, sx_text_from(*text, done)));
    return SX_OK;
}

/* A short text is probed once, and given room for as many matches as it could have. */
SX_INLINE SxStatus replace_in(const SxCall *call, SxText *result, SxText needle, SxText replacement)
{
    SxText text = *result;
    if (text.len > 63 || needle.len > sx_min(text.len, SX_SHORT_NEEDLE) || replacement.len > 64)
        return replace_in_long(call, result, needle, replacement);
    uint8_t *to = sx_room(call, text.len * (1 + replacement.len));
    if (!to)
        return sx_no_room(call);
    SxProbe probe = sx_probe(needle, false);
    uint64_t places = sx_probe_32(&probe, text.ptr);
    if (text.len > 32)
        places |= sx_probe_32(&probe, text.ptr + 32) << 32;
    size_t done = 0;
    for (places &= sx_low_bits(text.len - needle.len + 1); places; places &= places - 1) {
        size_t found = sx_lowest_bit(places);
        if (found >= done && sx_same_bytes(text.ptr + found, needle.ptr, needle.len)) {
            to = sx_put_text(sx_put_text(to, (SxText){text.ptr + done, found - done}), replacement);
            done = found + needle.len;
        }
    }
    if (done)
        *result = sx_keep_text(call, sx_put_text(to, sx_text_from(text, done)));
    return SX_OK;
}

/* Replaces in the listed rows, and passes the others on. */
static SxStatus replace_in_rows(const SxCall *call, const SxRowList *rows)
{
    SxRegister *reg = call->argument[0], *out = call->out;
    const SxText *needle = sx_expanded(call->argument[1]),
                 *replacement = sx_expanded(call->argument[2]);
    sx_pass_on(call, reg);
    if (!rows->count)
        return SX_OK;
    bool patched = sx_has_offsets(reg) && rows->count * SX_ROWS_A_PATCH <= sx_rows(call);
    SxText *results = patched ? out->own : sx_own_views(call);
    SX_EACH_LISTED (row, *rows) {
        if (patched)
            results[row] = sx_text_at(sx_by_offsets(reg), row);
        SxStatus status = replace_in(call, results + row, needle[row], replacement[row]);
        if (status)
            return status;
        out->reach = results[row].len > out->reach ? results[row].len : out->reach;
    }
    out->stretch.len = 0;
    sx_add_characters(call, call->argument[2]);
    return patched ? sx_patch(call, rows, results) : SX_OK;
}

/* One byte for another is a map over the stretch. */
static SxStatus replace_byte(const SxCall *call, uint8_t from, uint8_t into)
{
    SxText stretch = call->argument[0]->stretch;
    uint8_t *to = sx_room(call, stretch.len);
    if (!to)
        return sx_no_room(call);
    SxVec found = sx_vec_splat(from), put = sx_vec_splat(into);
    for (size_t at = 0; at < stretch.len; at += 16) {
        SxVec bytes = sx_vec_load(stretch.ptr + at);
        sx_vec_store(to + at, sx_vec_choose(sx_vec_equal(bytes, found), put, bytes));
    }
    sx_keep_mapped(call, to);
    return SX_OK;
}

enum { MOST_PLACES = SX_ONE_ROW ? 1 : 8 * SX_MOST_ROWS };

/* Leaves only the marks of matches that do not overlap, and lists them. */
static size_t list_matches(SxMarks *marks, SxText needle, uint16_t *places)
{
    size_t words = (marks->stretch.len + 63) / 64, count = 0, free_from = 0;
    size_t marked = sx_list_bits(places, marks->word, words);
    if (needle.len == 1)
        return marked;
    for (size_t k = 0; k < marked; k++) {
        size_t at = places[count] = places[k];
        bool matches =
            at >= free_from && sx_same_bytes(marks->stretch.ptr + at, needle.ptr, needle.len);
        marks->word[at / 64] ^= (uint64_t)!matches << at % 64;
        free_from = matches ? at + needle.len : free_from;
        count += matches;
    }
    return count;
}

/* Moves each row's end by `growth` for each match before it. Gives false if a match runs over the
 * end of its row. */
SX_INLINE bool move_offsets(const SxCall *call, const SxMarks *marks, const uint16_t *before,
                            const uint16_t *places, size_t needle_len, uint32_t growth,
                            uint32_t *SX_RESTRICT moved)
{
    const uint32_t *offsets = call->argument[0]->compact.values, first = offsets[0];
    bool crosses = false;
    SX_EACH_ROW (row) {
        uint32_t end = offsets[row + 1] - first;
        uint32_t matches =
            before[end / 64] + sx_count_bits(marks->word[end / 64] & sx_low_bits(end % 64));
        moved[row + 1] = end + growth * matches;
        if (needle_len > 1)
            crosses |= (matches != 0) & (places[matches - (matches != 0)] + needle_len > end);
    }
    return !crosses;
}

/* Replaces all through a stretch with offsets, as if it were one text. Sets *done unless matches
 * are too many, or one is not inside a row. */
static SxStatus replace_in_stretch(const SxCall *call, SxMarks *marks, bool *done)
{
    SxText needle = call->argument[1]->one.text, replacement = call->argument[2]->one.text;
    SxText stretch = marks->stretch;
    uint16_t places[MOST_PLACES + SX_LIST_SLACK], before[SX_MOST_MARKED_BYTES / 64 + 1];
    size_t marked = 0;
    for (size_t w = 0; w <= stretch.len / 64; w++)
        marked += sx_count_bits(marks->word[w]);
    if (marked > MOST_PLACES)
        return SX_OK;
    size_t count = list_matches(marks, needle, places);
    for (size_t w = 0, total = 0; w <= stretch.len / 64; total += sx_count_bits(marks->word[w++]))
        before[w] = (uint16_t)total;
    SxWriter writer = sx_start_rows(call, stretch.len + count * replacement.len, false);
    uint8_t *to = writer.start;
    if (!to)
        return sx_no_room(call);
    uint32_t growth = (uint32_t)(replacement.len - needle.len);
    if (!(*done =
              needle.len == 1
                  ? move_offsets(call, marks, before, places, 1, growth, writer.offsets)
                  : move_offsets(call, marks, before, places, needle.len, growth, writer.offsets)))
        return SX_OK;
    size_t copied = 0;
    for (size_t k = 0; k < count; copied = places[k++] + needle.len) {
        to = sx_put_text(to, (SxText){stretch.ptr + copied, places[k] - copied});
        if (replacement.len)
            to = sx_put_text(to, replacement);
    }
    sx_finish_rows(call, writer, sx_put_text(to, sx_text_from(stretch, copied)));
    sx_same_characters(call, call->argument[0]);
    sx_add_characters(call, call->argument[2]);
    return SX_OK;
}

static SxStatus replace(const SxCall *call)
{
    SxRegister *reg = call->argument[0];
    SxText needle = call->argument[1]->one.text, replacement = call->argument[2]->one.text;
    SxRowList rows;
    if (sx_has_short_needle(call) && call->argument[2]->constant && replacement.len <= 64 &&
        !SX_ONE_ROW) {
        if (needle.len == 1 && replacement.len == 1 && sx_can_map(reg))
            return replace_byte(call, *needle.ptr, *replacement.ptr);
        if (sx_has_offsets(reg) && sx_can_mark(reg)) {
            SxMarks marks;
            bool done = false;
            sx_mark_needle(call, &marks, false);
            if (sx_marked_rows(call, &marks, reg->compact.values, &rows))
                return replace_in_rows(call, &rows);
            SxStatus status = replace_in_stretch(call, &marks, &done);
            if (status || done)
                return status;
        }
    }
    sx_list_candidates(call, false, &rows);
    return replace_in_rows(call, &rows);
}
