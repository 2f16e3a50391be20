/* Sets of a block's rows, as one bit for each row or as a list. */
#ifndef SX_MASK_H
#define SX_MASK_H

#include "base/simd.h"
#include "vm/program.h"

enum { SX_MASK_WORDS = SX_MOST_BLOCK_ROWS / 64, SX_LIST_SLACK = 4 };

/* Laid out as Arrow's bitmaps are. */
typedef struct {
    uint64_t word[SX_MASK_WORDS];
} SxMask;

typedef struct {
    size_t count;
    uint16_t row_at[SX_MOST_BLOCK_ROWS + SX_LIST_SLACK];
} SxRowList;

SX_INLINE bool sx_has_row(const SxMask *mask, size_t row)
{
    return mask->word[row / 64] >> row % 64 & 1;
}

SX_INLINE void sx_add_row(SxMask *mask, size_t row, bool wanted)
{
    mask->word[row / 64] |= (uint64_t)wanted << row % 64;
}

SX_INLINE void sx_no_rows(SxMask *mask)
{
    for (size_t w = 0; w < SX_MASK_WORDS; w += 2)
        sx_vec_store(mask->word + w, sx_vec_splat(0));
}

SX_INLINE void sx_all_rows(SxMask *mask)
{
    for (size_t w = 0; w < SX_MASK_WORDS; w += 2)
        sx_vec_store(mask->word + w, sx_vec_splat(0xFF));
}

SX_INLINE void sx_first_rows(SxMask *mask, size_t count)
{
    sx_all_rows(mask);
    for (size_t w = count / 64; w < SX_MASK_WORDS; w++)
        mask->word[w] = w == count / 64 ? ((uint64_t)1 << count % 64) - 1 : 0;
}

SX_INLINE void sx_add_rows(SxMask *SX_RESTRICT mask, const SxMask *more)
{
    for (size_t w = 0; w < SX_MASK_WORDS; w++)
        mask->word[w] |= more->word[w];
}

SX_INLINE void sx_keep_rows(SxMask *SX_RESTRICT mask, const SxMask *kept)
{
    for (size_t w = 0; w < SX_MASK_WORDS; w++)
        mask->word[w] &= kept->word[w];
}

SX_INLINE void sx_drop_rows(SxMask *SX_RESTRICT mask, const SxMask *dropped)
{
    for (size_t w = 0; w < SX_MASK_WORDS; w++)
        mask->word[w] &= ~dropped->word[w];
}

SX_INLINE bool sx_any_row(const SxMask *mask)
{
    uint64_t bits = 0;
    for (size_t w = 0; w < SX_MASK_WORDS; w++)
        bits |= mask->word[w];
    return bits;
}

SX_INLINE size_t sx_count_rows(const SxMask *mask)
{
    return sx_count_bits_of(mask->word, SX_MASK_WORDS);
}

/* Writes the place of each set bit, and up to SX_LIST_SLACK more entries that mean nothing. Taking
 * a few bits of every word, set or not, leaves hardly a branch to mispredict where they are rare.
 */
SX_OUT_OF_LINE size_t sx_list_bits(uint16_t *places, const uint64_t *words, size_t word_count)
{
    size_t count = 0;
    for (size_t w = 0; w < word_count; w++) {
        uint64_t bits = words[w];
        uint16_t *to = places + count;
        count += sx_count_bits(bits);
        do {
            for (size_t k = 0; k < SX_LIST_SLACK; k++, bits &= bits - 1) {
                size_t place = 64 * w + sx_lowest_bit_or_64(bits);
                SX_KEEP_SCALAR(place);
                *to++ = (uint16_t)place;
            }
        } while (bits);
    }
    return count;
}

SX_INLINE void sx_list_rows(SxRowList *list, const SxMask *mask)
{
    list->count = sx_any_row(mask) ? sx_list_bits(list->row_at, mask->word, SX_MASK_WORDS) : 0;
}

/* Each flag is 0xFF or 0. There is room for one for each row of the largest block. */
SX_OUT_OF_LINE void sx_pack_flags(SxMask *mask, uint8_t *flags, size_t count)
{
    if (count % 64)
        memset(flags + count, 0, 64 - count % 64);
    size_t w = 0;
    for (const uint8_t *at = flags; at < flags + count; at += 64)
        mask->word[w++] = sx_vec_bits64(sx_vec_load(at), sx_vec_load(at + 16), sx_vec_load(at + 32),
                                        sx_vec_load(at + 48));
    while (w < SX_MASK_WORDS)
        mask->word[w++] = 0;
}

#endif
