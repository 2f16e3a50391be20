/* Between Arrow's bitmaps, which may start at any bit, and the machine's masks. */
#ifndef SX_BITS_H
#define SX_BITS_H

#include "vm/mask.h"

enum { SX_BITS_AT_ONCE = SX_MOST_BLOCK_ROWS / 2 };

/* Each word is XOR `flip`. Only the bytes that hold these bits are read. */
SX_INLINE void sx_read_bits(SxMask *SX_RESTRICT mask, const uint8_t *bitmap, size_t first,
                            size_t count, uint64_t flip)
{
    const uint8_t *from = bitmap + first / 8;
    unsigned shift = first % 8;
    if (!shift && count % SX_BITS_AT_ONCE == 0) {
        for (size_t w = 0; w < count / 64; w += SX_BITS_AT_ONCE / 64)
            for (size_t k = w; k < w + SX_BITS_AT_ONCE / 64; k++)
                mask->word[k] = sx_load64(from + 8 * k) ^ flip;
        return;
    }
    uint64_t words[SX_MASK_WORDS + 1] = {0};
    memcpy(words, from, (shift + count + 7) / 8);
    for (size_t w = 0; w < SX_MASK_WORDS; w++)
        mask->word[w] = (words[w] >> shift | words[w + 1] << 1 << (63 - shift)) ^ flip;
}

/* Bitmaps are written in order, and only in the bytes that hold these rows. The mask has no bit set
 * past them. */
SX_INLINE void sx_write_bits(uint8_t *bitmap, size_t first, const SxMask *mask, size_t count)
{
    uint8_t *to = bitmap + first / 8;
    unsigned shift = first % 8;
    if (!shift && count % SX_BITS_AT_ONCE == 0) {
        for (size_t w = 0; w < count / 64; w += SX_BITS_AT_ONCE / 64)
            memcpy(to + 8 * w, mask->word + w, SX_BITS_AT_ONCE / 8);
        return;
    }
    uint64_t words[SX_MASK_WORDS + 1] = {shift ? *to & ((1u << shift) - 1) : 0};
    for (size_t w = 0; w < SX_MASK_WORDS; w++) {
        words[w] |= mask->word[w] << shift;
        words[w + 1] = mask->word[w] >> 1 >> (63 - shift);
    }
    memcpy(to, words, (shift + count + 7) / 8);
}

#endif
