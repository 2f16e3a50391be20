/* A Bloom filter that tells where in a text a reference term may start.
 *
 * An entry is an owner and a member, both sketches. The owner chooses a word of the filter, and how
 * far apart two bits lie in it; the member chooses where the first of them lies. A term's first
 * token owns its second, or else itself, so one load tests a token both alone and with the next.
 * A token that starts many terms fills its word, so each pair is also entered under a sketch of
 * both, for a second test. */
#ifndef SX_TERMS_FILTER_H
#define SX_TERMS_FILTER_H

#include "base/compiler.h"

#define SX_SIFTED_AT_ONCE 64

typedef struct {
    uint64_t *words;
    uint64_t seed;  /* odd */
    unsigned shift; /* there are 2 ** (64 - shift) words */
} SxFilter;

/* A bit for each token where a term may start. */
typedef struct {
    uint64_t singles; /* a term of one token */
    uint64_t pairs;   /* a longer one */
} SxSifted;

/* A hash of a token's size and first eight bytes, at half the cost of its key's. */
SX_INLINE uint64_t sx_sketch(const SxFilter *filter, uint64_t head, uint32_t size)
{
    uint32_t counted = size < 8 ? size : 8;
    return (sx_reversed_bytes(head) >> ((0 - 8 * counted) & 63) ^ size) * filter->seed;
}

SX_INLINE uint64_t sx_paired(uint64_t first, uint64_t second) { return 3 * first + second; }
SX_INLINE unsigned sx_distance(uint64_t owner) { return (unsigned)(owner >> 36) & 63; }
SX_INLINE unsigned sx_place(uint64_t member) { return (unsigned)(member >> 42) & 63; }

/* A bit at the place of each member that `owner` may have. */
SX_INLINE uint64_t sx_members(const SxFilter *filter, uint64_t owner)
{
    uint64_t word = filter->words[owner >> filter->shift];
    return word & (word >> sx_distance(owner) | word << ((0 - sx_distance(owner)) & 63));
}

SX_INLINE void sx_enter(SxFilter *filter, uint64_t owner, uint64_t member)
{
    unsigned one = sx_place(member), other = (one + sx_distance(owner)) & 63;
    filter->words[owner >> filter->shift] |= (uint64_t)1 << one | (uint64_t)1 << other;
}

SX_INLINE void sx_enter_single(SxFilter *filter, uint64_t only) { sx_enter(filter, only, only); }

SX_INLINE void sx_enter_pair(SxFilter *filter, uint64_t first, uint64_t second)
{
    sx_enter(filter, first, second);
    sx_enter_single(filter, sx_paired(first, second));
}

/* Tests from 1 to SX_SIFTED_AT_ONCE tokens. The sketch of one more must follow theirs. */
SX_INLINE SxSifted sx_sift(const SxFilter *filter, const uint64_t *sketches, size_t count)
{
    uint64_t singles = 0, pairs = 0;
    for (size_t at = 0; at < count; at++) {
        uint64_t members = sx_members(filter, sketches[at]);
        singles = singles >> 1 | members >> sx_place(sketches[at]) << 63;
        pairs = pairs >> 1 | members >> sx_place(sketches[at + 1]) << 63;
    }
    SxSifted sifted = {singles >> (64 - count), pairs >> (64 - count)};
    for (uint64_t left = sifted.pairs; left; left &= left - 1) {
        unsigned at = sx_lowest_bit(left);
        uint64_t both = sx_paired(sketches[at], sketches[at + 1]);
        sifted.pairs ^= (~sx_members(filter, both) >> sx_place(both) & 1) << at;
    }
    return sifted;
}

#endif
