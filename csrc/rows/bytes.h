/* Finding and moving the bytes of delimited text. */
#ifndef SX_ROWS_BYTES_H
#define SX_ROWS_BYTES_H

#include "base/simd.h"

/* What a buffer for sx_copy_short needs past its last byte. */
#define SX_COPY_SLACK 16

typedef struct {
    uint8_t members[256];
    uint32_t count;
    bool has[256];
} SxByteSet;

SX_INLINE void sx_byte_set_add(SxByteSet *set, uint8_t byte)
{
    if (!set->has[byte])
        set->members[set->count++] = byte;
    set->has[byte] = true;
}

/* A bit for each of the next 64 bytes that is in `set`. Only `left` of them are read. */
SX_INLINE uint64_t sx_bytes_in(const SxByteSet *set, const uint8_t *text, size_t left)
{
    if (SX_UNLIKELY(left < 64)) {
        uint64_t bits = 0;
        for (size_t k = 0; k < left; k++)
            bits |= (uint64_t)set->has[text[k]] << k;
        return bits;
    }
    SxVec none = sx_vec_splat(0), found[4] = {none, none, none, none};
    for (uint32_t k = 0; k < set->count; k++) {
        SxVec member = sx_vec_splat(set->members[k]);
        for (size_t part = 0; part < 4; part++)
            found[part] =
                sx_vec_or(found[part], sx_vec_equal(sx_vec_load(text + 16 * part), member));
    }
    return sx_vec_bits64(found[0], found[1], found[2], found[3]);
}

/* Copies `size` bytes, and perhaps a few more of those before `end`. Returns `to + size`. */
SX_INLINE uint8_t *sx_copy_short(uint8_t *to, const uint8_t *from, size_t size, const uint8_t *end)
{
    if (SX_UNLIKELY(size > 128 || (size_t)(end - from) < size + SX_COPY_SLACK)) {
        memcpy(to, from, size);
    } else {
        size_t done = 0;
        do {
            sx_vec_store(to + done, sx_vec_load(from + done));
            done += 16;
        } while (done < size);
    }
    return to + size;
}

/* How often `byte` occurs. */
SX_INLINE size_t sx_count_byte(const uint8_t *text, size_t size, uint8_t byte)
{
    size_t count = 0, at = 0;
    SxVec wanted = sx_vec_splat(byte);
    while (size - at >= 16) {
        SxVec sums = sx_vec_splat(0);
        uint8_t lanes[16];
        for (int round = 0; round < 255 && size - at >= 16; round++, at += 16)
            sums = sx_vec_subtract(sums, sx_vec_equal(sx_vec_load(text + at), wanted));
        sx_vec_store(lanes, sums);
        for (size_t k = 0; k < 16; k++)
            count += lanes[k];
    }
    for (; at < size; at++)
        count += text[at] == byte;
    return count;
}

#endif
