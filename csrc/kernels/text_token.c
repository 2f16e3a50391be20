/* TOKEN and TOKENCOUNT. Each unit of the second argument is a delimiter, and no token is empty. */
#include "base/search.h"
#include "kernels/marks.h"
#include "vm/text_results.h"

enum { FEW_DELIMITERS = 8, UNIT_SET_BYTES = 0x10000 / 8 };

/* A short list is searched; a long one becomes a set, so that time stays linear. */
typedef struct {
    SxText list;
    bool few_ascii;
    uint8_t set[UNIT_SET_BYTES];
} Delimiters;

SX_INLINE void use_delimiters(Delimiters *delimiters, SxText list)
{
    if (list.ptr == delimiters->list.ptr && list.len == delimiters->list.len)
        return;
    delimiters->list = list;
    delimiters->few_ascii = list.len <= FEW_DELIMITERS && sx_is_ascii(list);
    if (list.len <= SX_SHORT_NEEDLE)
        return;
    memset(delimiters->set, 0, sizeof delimiters->set);
    for (const uint8_t *at = list.ptr; at < list.ptr + list.len;) {
        uint16_t unit = sx_next_unit(&at);
        delimiters->set[unit / 8] |= (uint8_t)(1 << unit % 8);
    }
}

/* One bit for each of the first `len` bytes, at most 32, that belongs to a delimiter. */
SX_NOINLINE static uint64_t delimiter_bytes_slowly(const Delimiters *delimiters,
                                                   const uint8_t *start, size_t len)
{
    uint64_t bits = 0;
    const uint8_t *at = start;
    while (sx_is_continuation(*at)) /* the stretch may start inside a unit */
        at--;
    while (at < start + len) {
        const uint8_t *first = at;
        uint16_t unit = sx_next_unit(&at);
        SxText bytes = {first, (size_t)(at - first)};
        if (delimiters->list.len > SX_SHORT_NEEDLE
                ? delimiters->set[unit / 8] >> unit % 8 & 1
                : sx_find_short(delimiters->list, bytes, 0) != SX_NOT_FOUND)
            bits |= sx_low_bits((size_t)(at - start)) &
                    ~sx_low_bits(first > start ? (size_t)(first - start) : 0);
    }
    return bits;
}

SX_INLINE SxVec any_of(SxVec bytes, SxText list)
{
    SxVec found = sx_vec_splat(0);
    for (size_t k = 0; k < list.len; k++)
        found = sx_vec_or(found, sx_vec_equal(bytes, sx_vec_splat(list.ptr[k])));
    return found;
}

/* One bit for each of the 32 bytes from `at` on that is inside a token. */
SX_INLINE uint64_t token_bytes(const Delimiters *delimiters, SxText text, size_t at)
{
    size_t len = sx_min(text.len - at, 32);
    uint64_t bits = delimiters->few_ascii
                        ? sx_vec_bits32(any_of(sx_vec_load(text.ptr + at), delimiters->list),
                                        any_of(sx_vec_load(text.ptr + at + 16), delimiters->list))
                        : delimiter_bytes_slowly(delimiters, text.ptr + at, len);
    return ~bits & sx_low_bits(len);
}

SX_NOINLINE static SxText nth_token(const Delimiters *delimiters, SxText text, int64_t nth)
{
    size_t start = text.len;
    /* An edge is where a token starts or ends; the token wanted starts at edge 2 * nth - 1. */
    uint64_t edges_left = (uint64_t)nth <= text.len ? 2 * (uint64_t)nth : 0, inside = 0;
    for (size_t at = 0; at < text.len && edges_left; at += 32) {
        uint64_t before = inside >> 31;
        inside = token_bytes(delimiters, text, at);
        for (uint64_t edges = (uint32_t)(inside ^ (inside << 1 | before)); edges;
             edges &= edges - 1) {
            if (--edges_left == 1)
                start = at + sx_lowest_bit(edges);
            else if (!edges_left)
                return (SxText){text.ptr + start, at + sx_lowest_bit(edges) - start};
        }
    }
    return sx_text_from(text, start);
}

/* `delimiters` has a bit for each byte of the text, which has fewer than 63. */
SX_INLINE SxText nth_token_of_short(SxText text, uint64_t delimiters, int64_t nth)
{
    uint64_t end = (uint64_t)1 << text.len, inside = ~delimiters & (end - 1);
    uint64_t starts = inside & ~(inside << 1);
    for (int64_t k = 1; k < nth; k++)
        starts &= starts - 1;
    size_t start = sx_lowest_bit(starts | end);
    return (SxText){text.ptr + start, sx_lowest_bit(~(inside >> start))};
}

/* The same ASCII delimiters and one position, for every row. */
SX_INLINE void marked_tokens(const SxCall *call, const SxMarks *marks, const Delimiters *delimiters,
                             int64_t nth)
{
    SxText *SX_RESTRICT out = SX_RESULT;
    SX_WITH_TEXTS(
        texts, call->argument[0], SX_EACH_SLOW_ROW (row) {
            SxText text = sx_text_at(texts, row);
            out[row] = SX_LIKELY(text.len <= SX_MARKS_READ)
                           ? nth_token_of_short(text, sx_marks_of(marks, text), nth)
                           : nth_token(delimiters, text, nth);
        });
}

static void require_delimiters(const SxCall *call)
{
    const SxText *list = SX_ARGUMENT(1);
    if (!call->argument[1]->constant || !list->len)
        SX_EACH_ROW (row)
            if (!list[row].len)
                sx_fail(call, row, SX_NO_DELIMITERS);
}

static SxStatus token(const SxCall *call)
{
    const SxText *list = sx_expanded(call->argument[1]);
    const int64_t *nth = SX_ARGUMENT(2);
    SxText *SX_RESTRICT out = SX_RESULT;
    Delimiters delimiters;
    delimiters.list = (SxText){NULL, 0};
    use_delimiters(&delimiters, *list);
    if (sx_can_mark(call->argument[0]) && call->argument[1]->constant && delimiters.few_ascii &&
        call->argument[2]->constant && *nth < 32) {
        SxMarks marks;
        SxVec first = sx_vec_splat(*list->ptr);
        if (list->len == 1)
            SX_MARK(&marks, call->argument[0], sx_vec_equal(sx_vec_load(at), first));
        else
            SX_MARK(&marks, call->argument[0], any_of(sx_vec_load(at), *list));
        /* The first few are the usual ones, and a fixed count leaves no loop. */
        if (*nth <= 1)
            marked_tokens(call, &marks, &delimiters, 1);
        else if (*nth == 2)
            marked_tokens(call, &marks, &delimiters, 2);
        else if (*nth == 3)
            marked_tokens(call, &marks, &delimiters, 3);
        else
            marked_tokens(call, &marks, &delimiters, *nth);
    } else {
        const SxText *text = sx_expanded(call->argument[0]);
        SX_EACH_ROW (row) {
            if (list[row].len == 1 && text[row].len < 63 && nth[row] < 32) {
                SxVec delimiter = sx_vec_splat(*list[row].ptr);
                uint64_t bits = sx_bytes_equal_to(text[row].ptr, delimiter) |
                                sx_bytes_equal_to(text[row].ptr + 32, delimiter) << 32;
                out[row] = nth_token_of_short(text[row], bits, nth[row]);
            } else {
                use_delimiters(&delimiters, list[row]);
                out[row] = nth_token(&delimiters, text[row], nth[row]);
            }
        }
    }
    require_delimiters(call);
    sx_require_at_least(call, 2, 1, SX_BAD_OCCURRENCE);
    return sx_borrowed(call);
}

static SxStatus token_count(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0), *list = SX_ARGUMENT(1);
    int32_t *out = SX_RESULT;
    Delimiters delimiters;
    delimiters.list = (SxText){NULL, 0};
    SX_EACH_ROW (row) {
        use_delimiters(&delimiters, list[row]);
        uint64_t count = !text[row].len, inside = 0; /* empty text counts as one token */
        for (size_t at = 0; at < text[row].len; at += 32) {
            uint64_t before = inside >> 31;
            inside = token_bytes(&delimiters, text[row], at);
            count += sx_count_bits(inside & ~(inside << 1 | before));
        }
        out[row] = (int32_t)count;
    }
    require_delimiters(call);
    return SX_OK;
}
