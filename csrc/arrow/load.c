/* Loads NULLs, dictionaries and values of fixed width. */
#include "arrow/bits.h"
#include "arrow/column.h"
#include "base/calendar.h"
#include "vm/intake.h"
#include "vm/numbers.h"

/* Arrow only recommends alignment, so values are read through memcpy. */
SX_INLINE SxDec integer_at(const SxFormat *format, const uint8_t *values, size_t position)
{
    const uint8_t *at = values + position * format->width;
    uint64_t bits = 0;
    if (format->width == 16)
        return (SxDec){sx_load64(at), (int64_t)sx_load64(at + 8)};
    if (format->width == 8)
        bits = sx_load64(at);
    else if (format->width == 4)
        memcpy(&bits, at, 4);
    else
        bits = format->width == 2 ? (uint64_t)(at[0] | at[1] << 8) : at[0];
    if (format->layout == SX_LAYOUT_UNSIGNED)
        return (SxDec){bits, 0};
    uint64_t sign = (uint64_t)1 << (8 * format->width - 1);
    return sx_dec((int64_t)((bits ^ sign) - sign));
}

SX_INLINE double real_at(const SxFormat *format, const uint8_t *values, size_t position)
{
    float single;
    double full;
    if (format->width == sizeof single)
        return memcpy(&single, values + position * sizeof single, sizeof single), single;
    return memcpy(&full, values + position * sizeof full, sizeof full), full;
}

SX_INLINE void set_value(const SxCall *call, unsigned kind, size_t row, SxValue value)
{
    if (kind == SX_BOOL)
        ((uint8_t *)SX_RESULT)[row] = value.truth;
    else if (kind == SX_I32)
        ((int32_t *)SX_RESULT)[row] = value.i32;
    else if (kind & SX_VIEW)
        ((SxText *)SX_RESULT)[row] = value.text;
    else
        sx_store64((int64_t *)SX_RESULT + row, value.pair.low);
    if (kind & SX_PAIR)
        call->out->high[row] = value.pair.high;
}

static void load_machine_values(const SxCall *call, const struct ArrowArray *array, size_t first)
{
    const SxValue *values = (const SxValue *)array->buffers[1] + first;
    const uint8_t *slots = (const uint8_t *)array->buffers[2] + first;
    SX_EACH_ROW (row) {
        if (slots[row] <= SX_SLOT_CUT)
            set_value(call, call->type->kind, row, values[row]);
        if (slots[row] == SX_SLOT_NULL)
            sx_make_null(call, row);
        else if (slots[row] != SX_SLOT_VALUE)
            sx_fail(call, row, slots[row] == SX_SLOT_CUT ? SX_TRUNCATION : SX_MISFIT);
    }
    call->frame->has_surrogates |= call->type->kind == SX_TEXT;
    sx_measure(call);
}

SX_INLINE void load_times(const SxCall *call, SxFormat format, const uint8_t *values, size_t first,
                          const size_t *positions)
{
    int64_t *out = SX_RESULT, unit = format.unit ? format.unit : 1;
    int64_t least = -format.epoch / unit, most = (SX_END_OF_TIME - 1 - format.epoch) / unit;
    SX_EACH_ROW (row) {
        int64_t count =
            (int64_t)integer_at(&format, values, positions ? positions[row] : first + row).low;
        bool whole = format.unit || count % 100 == 0;
        count = format.unit ? count : count / 100;
        if (SX_LIKELY(whole && count >= least && count <= most))
            out[row] = format.epoch + count * unit;
        else
            sx_fail(call, row, SX_MISFIT);
    }
}

static void load_exact_times(const SxCall *call, size_t width, const uint8_t *values, size_t first,
                             const size_t *positions)
{
    SX_EACH_ROW (row) {
        const uint8_t *at = values + (positions ? positions[row] : first + row) * width;
        uint64_t ticks = 0;
        for (size_t k = 0; k < 8; k++)
            ticks = ticks << 8 | at[k];
        int64_t offset = width == 8 ? 0 : ((at[8] << 8 | at[9]) ^ 0x8000) - 0x8000;
        uint64_t local = ticks + (uint64_t)(offset * SX_MINUTE);
        if (ticks < SX_END_OF_TIME && local < SX_END_OF_TIME &&
            sx_magnitude(offset) <= SX_MOST_OFFSET_MINUTES)
            set_value(call, call->type->kind, row, (SxValue){.pair = {ticks, offset}});
        else
            sx_fail(call, row, SX_MISFIT);
    }
}

/* The usual timestamp. Gives false if any row needs a closer look. */
static bool load_microseconds(const SxCall *call, const uint8_t *values, int64_t epoch)
{
    uint64_t *SX_RESTRICT out = SX_RESULT, bits = 0;
    SX_EACH_ROW (row) {
        uint64_t count = sx_load64(values + 8 * row) + (uint64_t)epoch / 10;
        SX_KEEP_SCALAR(count);
        out[row] = count * 10;
        bits |= count;
    }
    return bits < SX_END_OF_TIME / 10;
}

/* Any number into any numeric type, a row at a time. */
SX_INLINE void convert_numbers(const SxCall *call, SxFormat format, const uint8_t *values,
                               size_t first, const size_t *positions)
{
    const SxType type = *call->type;
    SX_EACH_ROW (row) {
        size_t position = positions ? positions[row] : first + row;
        SxValue value = {.pair = {0, 0}};
        bool fits = format.layout == SX_LAYOUT_FLOAT
                        ? sx_intake_real(real_at(&format, values, position), format.width == 4,
                                         &type, &value)
                        : sx_intake_exact(integer_at(&format, values, position), format.scale,
                                          &type, &value);
        if (SX_LIKELY(fits))
            set_value(call, type.kind, row, value);
        else
            sx_fail(call, row, SX_MISFIT);
    }
    sx_measure(call);
}

/* Takes the low halves of 128-bit decimals, if they are the whole of every value. */
static bool load_small_decimals(const SxCall *call, const uint8_t *values)
{
    uint64_t *SX_RESTRICT out = SX_RESULT, bits = 0, wide = 0;
    SX_EACH_ROW (row) {
        uint64_t low = out[row] = sx_load64(values + 16 * row), sign = 0 - (low >> 63);
        SX_KEEP_SCALAR(low);
        bits |= low ^ sign;
        wide |= sx_load64(values + 16 * row + 8) ^ sign;
    }
    call->out->reach = wide ? SX_UNBOUNDED : sx_reach_of(bits);
    return call->out->reach != SX_UNBOUNDED;
}

/* Most columns have no negative value, and need only the first, cheaper pass. */
#define REACH_OF_INTEGERS(name, Bits)                                                              \
    static uint64_t name(const Bits *values, size_t count)                                         \
    {                                                                                              \
        Bits bits = 0;                                                                             \
        for (size_t row = 0; row < count; row++)                                                   \
            bits |= values[row];                                                                   \
        if (bits >> (8 * sizeof bits - 1)) {                                                       \
            bits = 0;                                                                              \
            for (size_t row = 0; row < count; row++)                                               \
                bits |= values[row] ^ (0 - (values[row] >> (8 * sizeof bits - 1)));                \
        }                                                                                          \
        return sx_reach_of(bits);                                                                  \
    }

SX_NOINLINE REACH_OF_INTEGERS(reach_of_i32, uint32_t)
SX_NOINLINE REACH_OF_INTEGERS(reach_of_i64, uint64_t)

/* Signed integers of another width. Gives false if any is outside the result's kind. */
SX_INLINE bool resize_integers(const SxCall *call, const uint8_t *values, size_t width,
                               unsigned kind)
{
    const SxFormat format = {.layout = SX_LAYOUT_SIGNED, .width = width};
    uint64_t bits = 0;
    SX_EACH_ROW (row) {
        int64_t value = (int64_t)integer_at(&format, values, row).low;
        sx_set_int(call->out, kind, row, value);
        bits |= (uint64_t)(value < 0 ? ~value : value);
    }
    call->out->reach = sx_reach_of(bits);
    return kind == SX_I64 || bits <= INT32_MAX;
}

/* The ways that need no work for each row, or no check. */
static bool load_numbers_quickly(const SxCall *call, const SxFormat *format, const uint8_t *values)
{
    const SxType *type = call->type;
    if (format->scale != type->scale)
        return false;
    if (type->kind == SX_DEC)
        return format->width == 16 && load_small_decimals(call, values);
    if (type->kind & SX_INT && format->layout == SX_LAYOUT_SIGNED &&
        format->width != sx_width(type->kind))
        return format->width == 8 ? resize_integers(call, values, 8, SX_I32)
               : format->width == 4
                   ? resize_integers(call, values, 4, SX_I64)
                   : format->width < 4 && resize_integers(call, values, format->width, type->kind);
    bool same = type->kind & SX_INT ? format->layout == SX_LAYOUT_SIGNED
                                    : format->layout == SX_LAYOUT_FLOAT && type->id == SX_DT_R8;
    if (!same || format->width != sx_width(type->kind) || (uintptr_t)values % format->width)
        return false;
    call->out->data = (void *)values;
    call->out->reach = type->kind == SX_REAL  ? sx_reach_of_reals(SX_RESULT, sx_rows(call))
                       : type->kind == SX_I32 ? reach_of_i32(SX_RESULT, sx_rows(call))
                                              : reach_of_i64(SX_RESULT, sx_rows(call));
    return true;
}

static void load_fixed(const SxCall *call, const SxFormat *format, const uint8_t *values,
                       size_t first, const size_t *positions)
{
    unsigned kind = call->type->kind;
    if (!positions && kind != SX_BOOL)
        sx_expect(call->frame, values + first * format->width, sx_rows(call) * format->width);
    if (kind == SX_BOOL && positions) {
        SX_EACH_ROW (row)
            ((uint8_t *)SX_RESULT)[row] = sx_bit(values, positions[row]);
    } else if (kind == SX_BOOL) {
        sx_unpack_bits(SX_RESULT, values, first, sx_rows(call), 0);
    } else if (format->layout == SX_LAYOUT_EXACT_TIME) {
        load_exact_times(call, format->width, values, first, positions);
    } else if (kind & SX_TEMPORAL) {
        if (positions || format->unit != 10 ||
            !load_microseconds(call, values + 8 * first, format->epoch))
            load_times(call, *format, values, first, positions);
        if (kind == SX_ZONED)
            memset(call->out->high, 0, sx_rows(call) * sizeof(int64_t));
    } else if (positions || !load_numbers_quickly(call, format, values + first * format->width)) {
        convert_numbers(call, *format, values, first, positions);
    }
}

SX_INLINE const uint8_t *validity_of(const struct ArrowArray *array)
{
    return array->null_count ? array->buffers[0] : NULL;
}

/* Finds each row's place in the dictionary. A NULL row gets the first. */
static SxStatus look_up(const SxCall *call, const SxFormat *indexes, const struct ArrowArray *array,
                        size_t first, size_t *positions)
{
    const struct ArrowArray *dictionary = array->dictionary;
    const uint8_t *validity = validity_of(dictionary);
    SX_EACH_ROW (row) {
        uint64_t index =
            call->out->null[row] ? 0 : integer_at(indexes, array->buffers[1], first + row).low;
        if (index >= (uint64_t)dictionary->length)
            return SX_CORRUPT;
        positions[row] = (size_t)dictionary->offset + (size_t)index;
        if (validity && !sx_bit(validity, positions[row]))
            sx_make_null(call, row);
    }
    return SX_OK;
}

SxStatus sx_load_column(const SxCall *call, const SxColumn *column, const struct ArrowArray *chunk,
                        size_t first)
{
    SxRegister *reg = call->out;
    const SxFormat *format = &column->values;
    reg->data = reg->own;
    reg->ascii = false;
    sx_forget_layout(reg);
    reg->reach = SX_UNBOUNDED;
    sx_clear_nulls(call);
    first += (size_t)chunk->offset;
    if (format->layout == SX_LAYOUT_VALUES) {
        load_machine_values(call, chunk, first);
        return SX_OK;
    }
    if (format->layout == SX_LAYOUT_NULL || chunk->null_count == chunk->length) {
        SX_EACH_ROW (row)
            sx_make_null(call, row);
        return SX_OK;
    }
    if (validity_of(chunk)) {
        SX_PREFETCH((uintptr_t)validity_of(chunk) + first / 8 + 2 * SX_CACHE_LINE);
        sx_unpack_bits(sx_fresh_nulls(call), validity_of(chunk), first, sx_rows(call), 1);
    }

    size_t places[SX_MOST_BLOCK_ROWS], *positions = NULL;
    if (column->indexes.layout != SX_LAYOUT_NULL) {
        if (look_up(call, &column->indexes, chunk, first, positions = places))
            return SX_CORRUPT;
        chunk = chunk->dictionary;
    }
    if (call->type->kind & SX_VIEW)
        return sx_load_views(call, format, chunk, first, positions);
    load_fixed(call, format, chunk->buffers[1], first, positions);
    return SX_OK;
}
