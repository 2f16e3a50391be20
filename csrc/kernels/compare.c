/* Comparisons, and keys that compare as text does. */
#include "base/unicode.h"
#include "vm/numbers.h"
#include "vm/text_results.h"
#include "vm/times.h"

typedef enum { SX_EQUAL, SX_UNEQUAL, SX_LESS, SX_AT_MOST, SX_GREATER, SX_AT_LEAST } SxComparison;

/* `second` is an expression of the row. Not a number is neither less nor more than any other, so
 * only the test for equality may be inverted. */
#define COMPARE_ROWS(first, second)                                                                \
    do {                                                                                           \
        if (call->option == SX_LESS)                                                               \
            SX_TEST_ROWS(row, (first)[row] < (second));                                            \
        else if (call->option == SX_AT_MOST)                                                       \
            SX_TEST_ROWS(row, (first)[row] <= (second));                                           \
        else if (call->option == SX_GREATER)                                                       \
            SX_TEST_ROWS(row, (first)[row] > (second));                                            \
        else if (call->option == SX_AT_LEAST)                                                      \
            SX_TEST_ROWS(row, (first)[row] >= (second));                                           \
        else                                                                                       \
            SX_TEST_ROWS(row, (first)[row] == (second));                                           \
        if (call->option == SX_UNEQUAL)                                                            \
            sx_invert(call->out);                                                                  \
    } while (0)

/* Compares `a` with `b`, or with the one value at `b`. */
#define COMPARE_ARRAYS(name, Type)                                                                 \
    static SxStatus name(const SxCall *call, const Type *a, const Type *b, bool one_value)         \
    {                                                                                              \
        Type value = *b;                                                                           \
        if (SX_ONE_ROW || one_value)                                                               \
            COMPARE_ROWS(a, value);                                                                \
        else                                                                                       \
            COMPARE_ROWS(a, b[row]);                                                               \
        return SX_OK;                                                                              \
    }

COMPARE_ARRAYS(compare_narrow, int32_t)
COMPARE_ARRAYS(compare_wide, int64_t)
COMPARE_ARRAYS(compare_doubles, double)

#define COMPARE_KERNEL(name, arrays)                                                               \
    static SxStatus name(const SxCall *call)                                                       \
    {                                                                                              \
        return arrays(call, SX_ARGUMENT(0), SX_ARGUMENT(1), call->argument[1]->constant);          \
    }

COMPARE_KERNEL(compare_i32, compare_narrow)
COMPARE_KERNEL(compare_i64, compare_wide)
COMPARE_KERNEL(compare_real, compare_doubles)

static SxStatus compare_time(const SxCall *call)
{
    SxRegister *a = call->argument[0], *b = call->argument[1];
    SxForm form = sx_form(a);
    if (!sx_has_time_form(b, form))
        return compare_wide(call, sx_expanded(a), sx_expanded(b), b->constant);
    int64_t count = b->constant ? sx_count_in(form, b->one.i64) : 0;
    int32_t day = (int32_t)count;
    if (form == SX_DAYS)
        return compare_narrow(call, a->compact.values, b->constant ? &day : b->compact.values,
                              b->constant);
    return compare_wide(call, a->compact.values, b->constant ? &count : b->compact.values,
                        b->constant);
}

SX_INLINE bool comparison_holds(const SxCall *call, bool less, bool equal)
{
    /* For each comparison, a bit for when it holds: greater, less, equal. */
    static const uint8_t holds[] = {4, 1 | 2, 2, 2 | 4, 1, 1 | 4};
    return holds[call->option] >> (less + 2 * equal) & 1;
}

static SxStatus compare_bool(const SxCall *call)
{
    uint64_t if_greater = comparison_holds(call, false, false) ? UINT64_MAX : 0;
    uint64_t if_less = comparison_holds(call, true, false) ? UINT64_MAX : 0;
    uint64_t if_equal = comparison_holds(call, false, true) ? UINT64_MAX : 0;
    SX_EACH_WORD (w) {
        uint64_t a = sx_truths(call->argument[0], w), b = sx_truths(call->argument[1], w);
        sx_set_truths(call->out, w,
                      (a & ~b & if_greater) | (~a & b & if_less) | (~(a ^ b) & if_equal));
    }
    return SX_OK;
}

/* The first `count` decimals with `zeros` appended, which fit. */
SX_INLINE const int64_t *shifted(const int64_t *values, size_t count, int zeros, int64_t *room)
{
    int64_t factor = (int64_t)sx_power_of_ten[zeros];
    for (size_t row = 0; zeros && row < count; row++)
        room[row] = values[row] * factor;
    return zeros ? room : values;
}

/* On magnitudes, a shift that overflows is still larger than the other side. */
static bool compare_exactly(const SxCall *call, SxDec a, int a_zeros, SxDec b, int b_zeros)
{
    a = sx_dec_with_sign(sx_dec_shift(sx_dec_abs(a), a_zeros, SX_CUT), a.high < 0);
    b = sx_dec_with_sign(sx_dec_shift(sx_dec_abs(b), b_zeros, SX_CUT), b.high < 0);
    return comparison_holds(call, sx_dec_less(a, b), a.low == b.low && a.high == b.high);
}

static SxStatus compare_dec(const SxCall *call)
{
    const SxRegister *a = call->argument[0], *b = call->argument[1];
    int gap = call->argument_type[0]->scale - call->argument_type[1]->scale;
    int a_zeros = gap < 0 ? -gap : 0, b_zeros = gap > 0 ? gap : 0;
    if ((sx_reach_shifted(a->reach, a_zeros) | sx_reach_shifted(b->reach, b_zeros)) > INT64_MAX) {
        SX_TEST_ROWS(row,
                     compare_exactly(call, sx_dec_at(a, row), a_zeros, sx_dec_at(b, row), b_zeros));
        return SX_OK;
    }
    int64_t room[SX_MOST_ROWS]; /* for the one side that has zeros */
    return compare_wide(call, shifted(SX_ARGUMENT(0), sx_rows(call), a_zeros, room),
                        shifted(SX_ARGUMENT(1), b->constant ? 1 : sx_rows(call), b_zeros, room),
                        b->constant);
}

/* Where two texts have the same ASCII up to a digit or letter that differs, that one decides. */
SX_INLINE unsigned is_decisive(uint8_t byte)
{
    return (unsigned)sx_is_digit(byte) | sx_is_letter(byte);
}

SX_INLINE int order_of(SxText a, SxText b)
{
    SxVec first = sx_vec_load(a.ptr);
    SxVec alike = sx_vec_and(sx_vec_equal(first, sx_vec_load(b.ptr)),
                             sx_vec_at_most(first, sx_vec_splat(0x7F)));
    size_t at = sx_vec_leading(alike);
    int x = a.ptr[at] | 0x20, y = b.ptr[at] | 0x20;
    bool decides =
        is_decisive(a.ptr[at]) & is_decisive(b.ptr[at]) & (x != y) & (at < sx_min(a.len, b.len));
    return SX_LIKELY(decides) ? x - y : sx_collate(a, b);
}

enum { DECIDING_BYTES = 8, UNDECIDED = 1 };

/* The same rule for the first bytes of a constant: what the comparison gives, 0xFF or 0, by where a
 * text first differs from it and by its byte there. The last row of the table is for no such place.
 */
static void tabulate(const SxCall *call, SxText constant, uint8_t verdicts[DECIDING_BYTES + 1][256])
{
    uint8_t less = comparison_holds(call, true, false) ? 0xFF : 0, more = (uint8_t)~less;
    memset(verdicts, UNDECIDED, (DECIDING_BYTES + 1) * 256);
    for (size_t at = 0; at < sx_min(constant.len, DECIDING_BYTES) && constant.ptr[at] < 0x80;
         at++) {
        uint8_t own = constant.ptr[at] | 0x20;
        if (is_decisive(constant.ptr[at]))
            for (uint8_t byte = 0; byte < 0x80; byte++) {
                uint8_t folded = byte | 0x20;
                bool decides = is_decisive(byte) & (folded != own);
                verdicts[at][byte] = !decides ? UNDECIDED : folded < own ? less : more;
            }
    }
}

SX_INLINE void look_up_verdicts(const SxCall *call, SxTexts texts, SxText constant,
                                uint8_t *SX_RESTRICT flags, bool all_long)
{
    uint8_t verdicts[DECIDING_BYTES + 1][256];
    tabulate(call, constant, verdicts);
    uint64_t first = sx_load64(constant.ptr);
    SX_EACH_ROW (row) {
        SxText text = sx_text_at(texts, row);
        size_t at = sx_lowest_bit_or_64(sx_load64(text.ptr) ^ first) / 8;
        flags[row] = verdicts[all_long || at < text.len ? at : DECIDING_BYTES][text.ptr[at]];
    }
}

/* Order only; equality is in text_compare.c. */
static SxStatus compare_text(const SxCall *call)
{
    SxRegister *left = call->argument[0], *right = call->argument[1];
    uint8_t flags[SX_MOST_ROWS];
    if (SX_ONE_ROW || !right->constant || !sx_mostly_valued(call))
        memset(flags, UNDECIDED, sx_rows(call));
    else if (sx_form(left) == SX_EVEN && left->compact.len >= DECIDING_BYTES)
        look_up_verdicts(call, sx_by_views(left), right->one.text, flags, true);
    else
        SX_WITH_TEXTS(texts, left, look_up_verdicts(call, texts, right->one.text, flags, false));
    SxMask undecided;
    SxRowList rows;
    SX_FIND_ROWS(&undecided, row, flags[row] == UNDECIDED);
    sx_list_suspects(call, &rows, &undecided);
    SxTexts a = sx_texts(left), b = sx_texts(right);
    SX_EACH_LISTED (row, rows) {
        int order = order_of(sx_text_at(a, row), sx_text_at(b, row));
        flags[row] = comparison_holds(call, order < 0, order == 0) ? 0xFF : 0;
    }
    SX_TEST_ROWS(row, flags[row]);
    return SX_OK;
}

static SxStatus sort_key(const SxCall *call)
{
    const SxText *text = SX_ARGUMENT(0);
    SxText *out = SX_RESULT;
    SX_EACH_VALUE (row) {
        uint8_t *to = sx_room(call, sx_sort_key_room(text[row]));
        if (!to)
            return sx_no_room(call);
        out[row] = sx_keep_text(call, sx_put_sort_key(to, text[row], (unsigned)call->option));
    }
    return SX_OK;
}
