/* Byte strings as keys of a hash table. */
#ifndef SX_KEY_H
#define SX_KEY_H

#include "base/compiler.h"

/* A key's text is followed by readable memory up to this many bytes from its start. */
#define SX_KEY_PREFIX 16

typedef struct {
    uint64_t head, tail; /* the first sixteen bytes, padded with zeros */
    uint64_t hash;
    const uint8_t *text;
    uint32_t size;
    uint32_t context; /* equal texts in different contexts are different keys */
} SxKey;

SX_INLINE uint64_t sx_mix(uint64_t a, uint64_t b)
{
    uint64_t high, low = sx_multiply_wide(a, b, &high);
    return low ^ high;
}

/* `seed` is two random words, so that nobody can prepare texts that collide. */
SX_INLINE SxKey sx_key(const uint8_t *text, uint32_t size, uint32_t context, const uint64_t *seed)
{
    static const uint64_t window[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const uint8_t *keep = (const uint8_t *)window + (size < 16 ? 16 - size : 0);
    SxKey key = {sx_load64(text) & sx_load64(keep), sx_load64(text + 8) & sx_load64(keep + 8),
                 0, text, size, context};

    key.hash = sx_mix(key.head ^ seed[0], key.tail ^ (seed[1] + context * seed[0]));
    for (uint32_t done = 16; SX_UNLIKELY(done < size); done += 16) {
        const uint8_t *next = text + (size - done < 16 ? size - 16 : done);
        key.hash = sx_mix(sx_load64(next) ^ seed[0], sx_load64(next + 8) ^ (key.hash + size));
    }
    return key;
}

#endif
