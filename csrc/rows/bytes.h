/* Finding and moving the bytes of delimited text. */
#ifndef SX_ROWS_BYTES_H
#define SX_ROWS_BYTES_H

#include "base/simd.h"

/* What a buffer for sx_copy_short needs past its last byte. */
#define SX_COPY_SLACK 32

/* A zeroed set is empty. One comparison finds NUL, tab, LF and CR, so `printing` has the rest. */
typedef struct {
    uint8_t printing[256];
    uint32_t count;
    uint8_t last_control;
    bool has[256];
} SxByteSet;

SX_INLINE void sx_byte_set_add(SxByteSet *set, uint8_t byte)
{
    if (byte > '\r' && !set->has[byte])
        set->printing[set->count++] = byte;
    if (byte <= '\r' && byte > set->last_control)
        set->last_control = byte;
    set->has[byte] = true;
}

/* The lanes of 64 bytes that are in `set`, and perhaps others from NUL to CR. */
SX_INLINE void sx_candidate_lanes(const SxByteSet *set, const uint8_t *text, SxVec found[4])
{
    SxVec control = sx_vec_splat(set->last_control);
    SxVec first = sx_vec_splat(set->printing[0]), second = sx_vec_splat(set->printing[1]);
    for (size_t part = 0; part < 4; part++) {
        SxVec bytes = sx_vec_load(text + 16 * part);
        found[part] = sx_vec_or(sx_vec_or(sx_vec_equal(bytes, first), sx_vec_equal(bytes, second)),
                                sx_vec_at_most(bytes, control));
    }
    for (uint32_t k = 2; SX_UNLIKELY(k < set->count); k++) {
        SxVec member = sx_vec_splat(set->printing[k]);
        for (size_t part = 0; part < 4; part++)
            found[part] =
                sx_vec_or(found[part], sx_vec_equal(sx_vec_load(text + 16 * part), member));
    }
}

/* Copies `size` bytes, and up to SX_COPY_SLACK more, which must be there. Returns `to + size`. */
SX_INLINE uint8_t *sx_copy_short(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t done = 0;
    do {
        SxVec low = sx_vec_load(from + done), high = sx_vec_load(from + done + 16);
        sx_vec_store(to + done, low);
        sx_vec_store(to + done + 16, high);
    } while (SX_UNLIKELY((done += SX_COPY_SLACK) < size));
    return to + size;
}

/* How often `byte` occurs. */
SX_INLINE size_t sx_count_byte(const uint8_t *text, size_t size, uint8_t byte)
{
    size_t count = 0, at = 0;
    SxVec wanted = sx_vec_splat(byte), none = sx_vec_splat(0);
    while (size - at >= 64) {
        SxVec sums[4] = {none, none, none, none};
        uint8_t lanes[64];
        for (int round = 0; round < 255 && size - at >= 64; round++, at += 64)
            for (size_t part = 0; part < 4; part++)
                sums[part] = sx_vec_subtract(
                    sums[part], sx_vec_equal(sx_vec_load(text + at + 16 * part), wanted));
        for (size_t part = 0; part < 4; part++)
            sx_vec_store(lanes + 16 * part, sums[part]);
        for (size_t k = 0; k < 64; k++)
            count += lanes[k];
    }
    for (; at < size; at++)
        count += text[at] == byte;
    return count;
}

#endif
