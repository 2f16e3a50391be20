/* Loads NULLs, dictionaries, Booleans and numbers. */
#include "arrow/bits.h"
#include "arrow/column.h"
#include "vm/intake.h"
#include "vm/numbers.h"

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
        sx_set_truth(call->out, row, value.truth);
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
        else if (slots[row] == SX_SLOT_MISFIT)
            sx_fail(call, row, SX_MISFIT);
        else if (slots[row] == SX_SLOT_CUT && sx_need(call) != SX_NEEDS_NULLS)
            sx_fail(call, row, SX_TRUNCATION);
    }
    call->frame->has_surrogates |= call->type->kind == SX_TEXT;
    sx_measure(call);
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
                        : sx_intake_exact(sx_integer_at(&format, values, position), format.scale,
                                          &type, &value);
        if (SX_LIKELY(fits))
            set_value(call, type.kind, row, value);
        else
            sx_fail(call, row, SX_MISFIT);
    }
    sx_measure(call);
}

/* Takes the low halves of 128-bit decimals, if they are the whole of every value. Most columns have
 * no negative value, and need only the first, cheaper pass. */
static bool load_small_decimals(const SxCall *call, const uint8_t *values)
{
    uint64_t *SX_RESTRICT out = SX_RESULT, bits = 0, wide = 0;
    SxVec all = sx_vec_splat(0);
    size_t row = 0;
    for (size_t rows = sx_rows(call); row + 2 <= rows; row += 2) {
        SxVec first = sx_vec_load(values + 16 * row), second = sx_vec_load(values + 16 * row + 16);
        sx_vec_store(out + row, sx_vec_low_halves(first, second));
        all = sx_vec_or(all, sx_vec_or(first, second));
    }
    uint64_t halves[2];
    sx_vec_store(halves, all);
    bits = halves[0];
    if (row < sx_rows(call) || halves[1] || bits >> 63) {
        bits = 0;
        SX_EACH_ROW (each) {
            uint64_t low = out[each] = sx_load64(values + 16 * each), sign = 0 - (low >> 63);
            SX_KEEP_SCALAR(low);
            bits |= low ^ sign;
            wide |= sx_load64(values + 16 * each + 8) ^ sign;
        }
    }
    call->out->reach = wide ? SX_UNBOUNDED : sx_reach_of(bits);
    return call->out->reach != SX_UNBOUNDED;
}

/* Decimals of 64 bits stay where they are, unless one has its top bit set. */
static bool borrow_small_decimals(const SxCall *call, const uint64_t *values)
{
    uint64_t bits = 0;
    SX_REDUCE(&call->frame->ahead, uint64_t, bits, SX_OR, row, sx_rows(call), values[row]);
    if ((call->out->reach = sx_reach_of(bits)) == SX_UNBOUNDED)
        return false;
    call->out->data = (void *)values;
    return true;
}

/* Integers into a kind of another width. Gives false if any is outside it. */
SX_INLINE bool resize_integers(const SxCall *call, const uint8_t *values, SxLayout layout,
                               size_t width, unsigned kind)
{
    const SxFormat format = {.layout = layout, .width = width};
    int32_t *SX_RESTRICT narrow = SX_RESULT;
    int64_t *SX_RESTRICT wide = SX_RESULT;
    uint64_t distances = 0;
    SX_FOR_ROWS(row, {
        int64_t value = (int64_t)sx_integer_at(&format, values, row).low;
        if (kind == SX_I32)
            narrow[row] = (int32_t)value;
        else
            wide[row] = value;
        if (width == 8)
            distances |= (uint64_t)value - (uint64_t)INT32_MIN;
    });
    if (width < 4)
        call->out->reach = (uint64_t)1 << 8 * width;
    return distances <= UINT32_MAX;
}

/* Integers into DT_I8 or a smaller type. */
static bool load_integers(const SxCall *call, const SxFormat *format, const uint8_t *values)
{
    bool is_signed = format->layout == SX_LAYOUT_SIGNED;
    if (call->type->kind == SX_I64)
        return format->width == 4 &&
               (is_signed ? resize_integers(call, values, SX_LAYOUT_SIGNED, 4, SX_I64)
                          : resize_integers(call, values, SX_LAYOUT_UNSIGNED, 4, SX_I64));
    if (format->width == 1)
        return is_signed ? resize_integers(call, values, SX_LAYOUT_SIGNED, 1, SX_I32)
                         : resize_integers(call, values, SX_LAYOUT_UNSIGNED, 1, SX_I32);
    if (format->width == 2)
        return is_signed ? resize_integers(call, values, SX_LAYOUT_SIGNED, 2, SX_I32)
                         : resize_integers(call, values, SX_LAYOUT_UNSIGNED, 2, SX_I32);
    return format->width == 8 && is_signed &&
           resize_integers(call, values, SX_LAYOUT_SIGNED, 8, SX_I32);
}

static bool load_singles(const SxCall *call, const uint8_t *values)
{
    const SxFormat format = {.width = sizeof(float)};
    double *SX_RESTRICT out = SX_RESULT;
    SX_FOR_ROWS(row, out[row] = real_at(&format, values, row));
    return true;
}

/* Whether Arrow's type is the one that results of this type have. */
static bool is_own_format(const SxFormat *format, const SxType *type)
{
    if (type->kind == SX_REAL)
        return format->layout == SX_LAYOUT_FLOAT &&
               format->width == (type->id == SX_DT_R4 ? 4u : 8u);
    if (type->kind == SX_DEC && type->id != SX_DT_UI8)
        return format->width == 16;
    return format->layout == (type->least < 0 ? SX_LAYOUT_SIGNED : SX_LAYOUT_UNSIGNED) &&
           8 * format->width == 1 + sx_highest_bit(type->wide_most.low - type->wide_least.low);
}

/* The ways that need no work for each row, or no check. */
static bool load_numbers_quickly(const SxCall *call, const SxFormat *format, const uint8_t *values)
{
    const SxType *type = call->type;
    SxRegister *reg = call->out;
    bool is_float = format->layout == SX_LAYOUT_FLOAT, done;
    if (format->scale != type->scale || is_float != (type->kind == SX_REAL))
        return false;
    bool is_own = is_own_format(format, type);
    if (format->width == 16) {
        done = type->kind == SX_DEC && load_small_decimals(call, values);
        reg->wide = done ? values : NULL;
    } else if (format->width != sx_width(type->kind)) {
        done = is_float ? load_singles(call, values)
                        : type->kind & SX_INT && load_integers(call, format, values);
    } else if ((uintptr_t)values % format->width ||
               !(is_own || format->layout == SX_LAYOUT_SIGNED)) {
        done = false;
    } else if (type->kind == SX_DEC) {
        done = borrow_small_decimals(call, (const uint64_t *)(const void *)values);
    } else {
        done = true;
        reg->data = (void *)values;
    }
    reg->column = done && is_own ? call->option : SX_NOWHERE;
    return done;
}

static void load_fixed(const SxCall *call, const SxFormat *format, const uint8_t *values,
                       size_t first, const size_t *positions)
{
    unsigned kind = call->type->kind;
    if (!positions && kind != SX_BOOL)
        call->out->read[1] =
            sx_extent(values + first * format->width, sx_rows(call) * format->width);
    if (kind == SX_BOOL && positions)
        SX_TEST_ROWS(row, sx_bit(values, positions[row]));
    else if (kind == SX_BOOL)
        sx_read_bits(&call->out->truth, values, first, sx_rows(call), 0);
    else if (kind & SX_TEMPORAL)
        sx_load_times(call, format, values, first, positions);
    else if (positions || !load_numbers_quickly(call, format, values + first * format->width))
        convert_numbers(call, *format, values, first, positions);
}

/* Finds each row's place in the dictionary. A NULL row gets the first. */
static SxStatus look_up(const SxCall *call, const SxFormat *indexes, const struct ArrowArray *array,
                        size_t first, size_t *positions)
{
    const struct ArrowArray *dictionary = array->dictionary;
    const uint8_t *validity = sx_validity(dictionary);
    SX_EACH_ROW (row) {
        uint64_t index = sx_is_null(call->out, row)
                             ? 0
                             : sx_integer_at(indexes, array->buffers[1], first + row).low;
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
    bool is_all_null = format->layout == SX_LAYOUT_NULL || chunk->null_count == chunk->length;
    sx_reset(reg, call->type->kind, !is_all_null && sx_validity(chunk));
    reg->is_input = true;
    first += (size_t)chunk->offset;
    if (format->layout == SX_LAYOUT_VALUES) {
        load_machine_values(call, chunk, first);
        return SX_OK;
    }
    if (is_all_null) {
        SX_EACH_ROW (row)
            sx_make_null(call, row);
        return SX_OK;
    }
    if (reg->has_null) {
        reg->read[0] = sx_extent(sx_validity(chunk) + first / 8, sx_rows(call) / 8);
        sx_read_bits(&reg->null, sx_validity(chunk), first, sx_rows(call), UINT64_MAX);
    }

    size_t places[SX_MOST_BLOCK_ROWS], *positions = NULL;
    if (column->indexes.layout != SX_LAYOUT_NULL) {
        if (look_up(call, &column->indexes, chunk, first, positions = places))
            return SX_CORRUPT;
        chunk = chunk->dictionary;
    }
    if (sx_reads_only_nulls(call, column)) {
        reg->reach = 0;
        return SX_OK;
    }
    if (call->type->kind & SX_VIEW)
        return sx_load_views(call, format, chunk, first, positions);
    load_fixed(call, format, chunk->buffers[1], first, positions);
    return SX_OK;
}
