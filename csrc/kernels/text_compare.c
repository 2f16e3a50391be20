/* Whether texts are equal, start alike or are blank. Matching is exact, by code unit. */
#include "base/unicode.h"
#include "vm/text_results.h"

enum { HEAD_BYTES = 3, LONGEST_IN_HEAD = 255, WHOLE_TEXT = 4 /* beside an SxCasing */ };

SX_INLINE uint32_t head_of(uint32_t bytes, uint32_t len)
{
    return (bytes & 0xFFFFFF) | (len < LONGEST_IN_HEAD ? len : LONGEST_IN_HEAD) << 24;
}

static void read_heads(const SxCall *call, SxRegister *reg, uint32_t *SX_RESTRICT heads)
{
    const SxCompact compact = reg->compact;
    if (compact.form == SX_OFFSETS) {
        SxTexts texts = sx_by_offsets(reg);
        SX_FOR_ROWS(row, heads[row] = (uint32_t)sx_scalar(sx_load32(sx_text_at(texts, row).ptr)));
        SX_FOR_ROWS(row, heads[row] = head_of(heads[row], sx_length_at(texts, row)));
        for (size_t k = 0; k < compact.patches.count; k++) {
            SxText text = compact.patches.text[k];
            heads[compact.patches.row[k]] = head_of(sx_load32(text.ptr), (uint32_t)text.len);
        }
    } else if (compact.form == SX_EVEN) {
        SX_EACH_ROW (row)
            heads[row] = head_of(sx_load32((const uint8_t *)compact.base + row * compact.stride),
                                 (uint32_t)compact.len);
    } else if (reg->reach <= LONGEST_IN_HEAD) {
        const SxText *texts = sx_expanded(reg);
        SX_EACH_ROW (row) {
            uint32_t head = (sx_load32(texts[row].ptr) & 0xFFFFFF) | (uint32_t)texts[row].len << 24;
            SX_KEEP_SCALAR(head);
            heads[row] = head;
        }
    } else {
        const SxText *texts = sx_expanded(reg);
        SX_EACH_ROW (row)
            heads[row] = head_of(sx_load32(texts[row].ptr), (uint32_t)texts[row].len);
    }
}

/* A word for each row, with the three bytes at its start and then its length; or NULL for want of
 * room. The register keeps them, so a chain of comparisons with codes reads the text once. */
static const uint32_t *heads_of(const SxCall *call, SxRegister *reg)
{
    uint32_t *heads;
    if (!reg->heads && (heads = sx_scratch(call, 4 * sx_rows(call))) != NULL) {
        read_heads(call, reg, heads);
        reg->heads = heads;
    }
    return reg->heads;
}

/* Up to 16 bytes, as two words of which only some bits count. */
typedef struct {
    uint64_t first, first_mask, second, second_mask;
} Pattern;

SX_INLINE Pattern pattern_of(SxText text)
{
    return (Pattern){sx_load64(text.ptr), sx_first_bytes(text.len), sx_load64(text.ptr + 8),
                     sx_first_bytes(text.len - sx_min(text.len, 8))};
}

/* Sets the bits in which the bytes at `at` differ from the pattern. */
SX_INLINE uint64_t mismatch(const uint8_t *at, Pattern pattern, bool both_words)
{
    uint64_t bits = (sx_load64(at) ^ pattern.first) & pattern.first_mask;
    if (both_words)
        bits |= (sx_load64(at + 8) ^ pattern.second) & pattern.second_mask;
    SX_KEEP_SCALAR(bits);
    return bits;
}

/* Leaves TRUE only those rows of the result that start with `wanted`. Each is at least as long. */
SX_INLINE void confirm(const SxCall *call, SxTexts texts, SxText wanted, Pattern pattern)
{
    SxMask *truth = &call->out->truth;
    SxMask rows = *truth;
    sx_keep_rows(&rows, sx_live(call));
    if (wanted.len <= 16 && 3 * sx_count_rows(&rows) > sx_rows(call)) {
        if (wanted.len <= 8)
            SX_FIND_ROWS(truth, row, !mismatch(sx_text_at(texts, row).ptr, pattern, false));
        else
            SX_FIND_ROWS(truth, row, !mismatch(sx_text_at(texts, row).ptr, pattern, true));
        sx_keep_rows(truth, &rows);
        return;
    }
    SxRowList list;
    uint8_t flags[SX_MOST_ROWS] = {0};
    sx_list_rows(&list, &rows);
    if (!list.count)
        return;
    SX_EACH_LISTED (row, list) {
        const uint8_t *at = sx_text_at(texts, row).ptr;
        bool same = !mismatch(at, pattern, true);
        if (wanted.len > 16)
            same = same && memcmp(at + 16, wanted.ptr + 16, wanted.len - 16) == 0;
        flags[row] = (uint8_t)-same;
    }
    sx_flags_to_mask(call, truth, flags);
}

/* Finds the rows of the right length, or with the right head, and reads on in only those. */
static SxStatus equal_to_constant(const SxCall *call, SxRegister *reg, SxText wanted)
{
    uint32_t len = (uint32_t)wanted.len;
    bool in_head = len && len <= HEAD_BYTES;
    if (wanted.len > reg->reach) {
        sx_no_rows(&call->out->truth);
        return SX_OK;
    }
    if (len < LONGEST_IN_HEAD && (in_head || reg->heads || (len && !sx_has_offsets(reg)))) {
        const uint32_t *heads = heads_of(call, reg);
        if (!heads)
            return sx_no_room(call);
        uint32_t mask = (uint32_t)sx_first_bytes(sx_min(len, HEAD_BYTES));
        uint32_t head = (sx_load32(wanted.ptr) & mask) | len << 24;
        SX_TEST_ROWS(row, (heads[row] & (mask | 0xFF000000)) == head);
    } else {
        SX_WITH_TEXTS(texts, reg, SX_TEST_ROWS(row, sx_length_at(texts, row) == len));
    }
    if (len > HEAD_BYTES)
        SX_WITH_TEXTS(texts, reg, confirm(call, texts, wanted, pattern_of(wanted)));
    return SX_OK;
}

/* Whether `b` starts with `a`, which has at most 16 * `vectors` bytes. It takes no branch. */
SX_INLINE bool same_short(SxText a, SxText b, size_t vectors)
{
    static const uint64_t window[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const uint8_t *compared = (const uint8_t *)window + 32 - a.len;
    SxVec differing = sx_vec_splat(0);
    for (size_t at = 0; at < 16 * vectors; at += 16) {
        SxVec bits = sx_vec_xor(sx_vec_load(a.ptr + at), sx_vec_load(b.ptr + at));
        differing = sx_vec_or(differing, sx_vec_and(bits, sx_vec_load(compared + at)));
    }
    return sx_vec_is_zero(differing);
}

SX_INLINE void equal_rows(const SxCall *call, SxTexts a, SxTexts b, uint64_t reach)
{
    SxMask same_length;
    SX_FIND_ROWS(&same_length, row, sx_length_at(a, row) == sx_length_at(b, row));
    if (reach <= 16) {
        SX_TEST_ROWS(row, same_short(sx_text_at(a, row), sx_text_at(b, row), 1));
    } else if (reach <= 32) {
        SX_TEST_ROWS(row, same_short(sx_text_at(a, row), sx_text_at(b, row), 2));
    } else {
        SX_TEST_ROWS(row, SX_LIKELY(sx_length_at(a, row) <= 32)
                              ? same_short(sx_text_at(a, row), sx_text_at(b, row), 2)
                              : sx_same_text(sx_text_at(a, row), sx_text_at(b, row)));
    }
    sx_keep_rows(&call->out->truth, &same_length);
}

/* A constant is the second argument. The option is SX_EQUAL or SX_UNEQUAL. */
static SxStatus same_view(const SxCall *call)
{
    SxRegister *a = call->argument[0], *b = call->argument[1];
    SxStatus status = SX_OK;
    if (SX_ONE_ROW)
        call->out->one.truth = sx_same_text(a->one.text, b->one.text);
    else if (b->constant && !a->constant)
        status = equal_to_constant(call, a, b->one.text);
    else if (sx_has_offsets(a) && sx_has_offsets(b))
        equal_rows(call, sx_by_offsets(a), sx_by_offsets(b), a->reach);
    else
        equal_rows(call, sx_by_views(a), sx_by_views(b), a->reach);
    if (call->option)
        sx_invert(call->out);
    return status;
}

SX_NOINLINE static bool starts_with_slowly(SxText text, SxText prefix, SxCasing casing, bool whole)
{
    uint8_t cased[16 * 3 * 3 / 2 + SX_PADDING], *to = cased;
    SxText start = {text.ptr, sx_bytes_of_units(text, prefix.len)};
    return (!whole || start.len == text.len) &&
           sx_same_text(sx_written(&to, sx_put_cased(to, start, casing)), prefix);
}

/* Whether the text, in its new case, starts with a constant of 1 to 16 ASCII characters that
 * already has that case; or, with WHOLE_TEXT in the option, is that constant. */
static SxStatus starts_with(const SxCall *call)
{
    SxRegister *reg = call->argument[0];
    SxText prefix = call->argument[1]->one.text;
    SxCasing casing = (SxCasing)(call->option % WHOLE_TEXT);
    uint32_t len = (uint32_t)prefix.len, most = call->option & WHOLE_TEXT ? len : UINT32_MAX;
    Pattern pattern = pattern_of(prefix);
    if (casing) { /* a letter's case bit is not compared */
        uint8_t case_bits[16];
        SxVec lower = sx_vec_or(sx_vec_load(prefix.ptr), sx_vec_splat(0x20));
        sx_vec_store(case_bits, sx_vec_and(sx_vec_between(lower, 'a', 'z'), sx_vec_splat(0x20)));
        pattern.first_mask &= ~sx_load64(case_bits);
        pattern.second_mask &= ~sx_load64(case_bits + 8);
    }
    if (SX_ONE_ROW) {
        SxText text = reg->one.text;
        call->out->one.truth = text.len - len <= most - len && !mismatch(text.ptr, pattern, true);
    } else {
        SX_WITH_TEXTS(texts, reg, {
            SX_TEST_ROWS(row, sx_length_at(texts, row) - len <= most - len);
            confirm(call, texts, prefix, pattern);
        });
    }
    if (casing && !reg->ascii && sx_has_foreign_twin(prefix, casing)) {
        SxRowList foreign;
        SxTexts texts = sx_texts(reg);
        sx_list_foreign(call, reg, &foreign);
        SX_EACH_LISTED (row, foreign) {
            SxText text = sx_text_at(texts, row);
            if (sx_may_have_twin(text.ptr))
                sx_set_truth(call->out, row, starts_with_slowly(text, prefix, casing, most == len));
        }
    }
    return SX_OK;
}

SX_INLINE bool only_spaces(SxText text)
{
    for (size_t at = 0; at < text.len; at += 16) {
        SxVec spaces = sx_vec_equal(sx_vec_load(text.ptr + at), sx_vec_splat(' '));
        if (sx_vec_leading(spaces) < sx_min(text.len - at, 16))
            return false;
    }
    return true;
}

/* Whether trimming would leave nothing. Only a row that starts with a space is read further. */
static SxStatus is_blank(const SxCall *call)
{
    SxRegister *reg = call->argument[0];
    if (SX_ONE_ROW || reg->constant) {
        bool blank = only_spaces(reg->one.text);
        SX_EACH_WORD (w)
            sx_set_truths(call->out, w, blank ? UINT64_MAX : 0);
        return SX_OK;
    }
    const uint32_t *heads = heads_of(call, reg);
    if (!heads)
        return sx_no_room(call);
    SxMask spaced;
    SxRowList list;
    SX_TEST_ROWS(row, heads[row] < 1 << 24);
    SX_FIND_ROWS(&spaced, row, (heads[row] & 0xFF) == ' ');
    sx_list_suspects(call, &list, &spaced);
    SxTexts texts = sx_texts(reg);
    SX_EACH_LISTED (row, list) {
        SxText text = sx_text_at(texts, row);
        size_t spaces = sx_vec_leading(sx_vec_equal(sx_vec_load(text.ptr), sx_vec_splat(' ')));
        sx_add_row(&call->out->truth, row,
                   SX_UNLIKELY(spaces == 16) ? only_spaces(text) : spaces >= text.len);
    }
    return SX_OK;
}
