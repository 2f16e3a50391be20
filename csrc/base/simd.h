/* Sixteen bytes at a time, in NEON, SSE2 or plain C.
 *
 * A comparison gives 0xFF in each lane where it holds and 0 elsewhere. The functions that take
 * `lanes` want such a result. */
#ifndef SX_SIMD_H
#define SX_SIMD_H

#include "base/compiler.h"

#if !defined(SX_PORTABLE) && (defined(__aarch64__) || defined(_M_ARM64))
#include <arm_neon.h>

typedef uint8x16_t SxVec;

SX_INLINE SxVec sx_vec_load(const void *from) { return vld1q_u8((const uint8_t *)from); }
SX_INLINE void sx_vec_store(void *to, SxVec v) { vst1q_u8((uint8_t *)to, v); }
SX_INLINE SxVec sx_vec_splat(uint8_t byte) { return vdupq_n_u8(byte); }
SX_INLINE SxVec sx_vec_and(SxVec a, SxVec b) { return vandq_u8(a, b); }
SX_INLINE SxVec sx_vec_or(SxVec a, SxVec b) { return vorrq_u8(a, b); }
SX_INLINE SxVec sx_vec_xor(SxVec a, SxVec b) { return veorq_u8(a, b); }
SX_INLINE SxVec sx_vec_subtract(SxVec a, SxVec b) { return vsubq_u8(a, b); }
SX_INLINE SxVec sx_vec_equal(SxVec a, SxVec b) { return vceqq_u8(a, b); }
SX_INLINE SxVec sx_vec_at_most(SxVec a, SxVec b) { return vcleq_u8(a, b); }

SX_INLINE SxVec sx_vec_choose(SxVec lanes, SxVec a, SxVec b) { return vbslq_u8(lanes, a, b); }
SX_INLINE SxVec sx_vec_has_bit(SxVec v, SxVec bit) { return vtstq_u8(v, bit); }

SX_INLINE SxVec sx_vec_low_halves(SxVec a, SxVec b)
{
    return vreinterpretq_u8_u64(vzip1q_u64(vreinterpretq_u64_u8(a), vreinterpretq_u64_u8(b)));
}

SX_INLINE size_t sx_vec_leading(SxVec lanes)
{
    uint8x8_t nibbles = vshrn_n_u16(vreinterpretq_u16_u8(lanes), 4);
    return sx_lowest_bit_or_64(~vget_lane_u64(vreinterpret_u64_u8(nibbles), 0)) / 4;
}

SX_INLINE SxVec sx_vec_less_signed(SxVec a, SxVec b)
{
    return vcltq_s8(vreinterpretq_s8_u8(a), vreinterpretq_s8_u8(b));
}

SX_INLINE bool sx_vec_any(SxVec lanes)
{
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpmaxq_u8(lanes, lanes)), 0) != 0;
}

SX_INLINE bool sx_vec_is_zero(SxVec v) { return !sx_vec_any(v); }

SX_INLINE bool sx_vec_any_below_one(SxVec a, SxVec b, SxVec c, SxVec d)
{
    int8x16_t least = vminq_s8(vminq_s8(vreinterpretq_s8_u8(a), vreinterpretq_s8_u8(b)),
                               vminq_s8(vreinterpretq_s8_u8(c), vreinterpretq_s8_u8(d)));
    return sx_vec_any(vclezq_s8(least));
}

SX_INLINE size_t sx_count_bits_of(const uint64_t *words, size_t count)
{
    SxVec sums = sx_vec_splat(0);
    for (size_t k = 0; k < count; k += 2)
        sums = vaddq_u8(sums, vcntq_u8(sx_vec_load(words + k)));
    return vaddlvq_u8(sums);
}

SX_INLINE SxVec sx_vec_weigh(SxVec lanes)
{
    return vandq_u8(lanes, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201u)));
}

SX_INLINE uint32_t sx_vec_bits32(SxVec a, SxVec b)
{
    SxVec sums = vpaddq_u8(sx_vec_weigh(a), sx_vec_weigh(b));
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
}

SX_INLINE uint64_t sx_vec_bits64(SxVec a, SxVec b, SxVec c, SxVec d)
{
    SxVec sums = vpaddq_u8(vpaddq_u8(sx_vec_weigh(a), sx_vec_weigh(b)),
                           vpaddq_u8(sx_vec_weigh(c), sx_vec_weigh(d)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

#else

#if !defined(SX_PORTABLE) && (defined(__SSE2__) || defined(_M_X64))
#include <emmintrin.h>

typedef __m128i SxVec;

SX_INLINE SxVec sx_vec_load(const void *from) { return _mm_loadu_si128((const __m128i *)from); }
SX_INLINE void sx_vec_store(void *to, SxVec v) { _mm_storeu_si128((__m128i *)to, v); }
SX_INLINE SxVec sx_vec_splat(uint8_t byte) { return _mm_set1_epi8((char)byte); }
SX_INLINE SxVec sx_vec_and(SxVec a, SxVec b) { return _mm_and_si128(a, b); }
SX_INLINE SxVec sx_vec_or(SxVec a, SxVec b) { return _mm_or_si128(a, b); }
SX_INLINE SxVec sx_vec_xor(SxVec a, SxVec b) { return _mm_xor_si128(a, b); }
SX_INLINE SxVec sx_vec_subtract(SxVec a, SxVec b) { return _mm_sub_epi8(a, b); }
SX_INLINE SxVec sx_vec_equal(SxVec a, SxVec b) { return _mm_cmpeq_epi8(a, b); }
SX_INLINE SxVec sx_vec_at_most(SxVec a, SxVec b) { return _mm_cmpeq_epi8(_mm_min_epu8(a, b), a); }
SX_INLINE SxVec sx_vec_less_signed(SxVec a, SxVec b) { return _mm_cmplt_epi8(a, b); }
SX_INLINE SxVec sx_vec_low_halves(SxVec a, SxVec b) { return _mm_unpacklo_epi64(a, b); }
SX_INLINE uint32_t sx_vec_bits16(SxVec lanes) { return (uint32_t)_mm_movemask_epi8(lanes); }

#else

typedef struct {
    uint8_t lane[16];
} SxVec;

#define SX_LANEWISE(name, result)                                                                  \
    SX_INLINE SxVec name(SxVec left, SxVec right)                                                  \
    {                                                                                              \
        for (size_t k = 0; k < 16; k++) {                                                          \
            uint8_t a = left.lane[k], b = right.lane[k];                                           \
            left.lane[k] = (uint8_t)(result);                                                      \
        }                                                                                          \
        return left;                                                                               \
    }

SX_LANEWISE(sx_vec_and, (a & b))
SX_LANEWISE(sx_vec_or, a | b)
SX_LANEWISE(sx_vec_xor, a ^ b)
SX_LANEWISE(sx_vec_subtract, a - b)
SX_LANEWISE(sx_vec_equal, a == b ? 0xFF : 0)
SX_LANEWISE(sx_vec_at_most, a <= b ? 0xFF : 0)
SX_LANEWISE(sx_vec_less_signed, (a ^ 0x80) < (b ^ 0x80) ? 0xFF : 0)

SX_INLINE SxVec sx_vec_load(const void *from)
{
    SxVec v;
    memcpy(v.lane, from, 16);
    return v;
}

SX_INLINE void sx_vec_store(void *to, SxVec v) { memcpy(to, v.lane, 16); }

SX_INLINE SxVec sx_vec_splat(uint8_t byte)
{
    SxVec v;
    memset(v.lane, byte, 16);
    return v;
}

/* The first eight bytes of each. */
SX_INLINE SxVec sx_vec_low_halves(SxVec a, SxVec b)
{
    memcpy(a.lane + 8, b.lane, 8);
    return a;
}

SX_INLINE uint32_t sx_vec_bits16(SxVec lanes)
{
    uint32_t bits = 0;
    for (size_t k = 0; k < 16; k++)
        bits |= (uint32_t)(lanes.lane[k] & 1) << k;
    return bits;
}

#endif

SX_INLINE bool sx_vec_any(SxVec lanes) { return sx_vec_bits16(lanes) != 0; }

SX_INLINE bool sx_vec_is_zero(SxVec v)
{
    return sx_vec_bits16(sx_vec_equal(v, sx_vec_splat(0))) == 0xFFFF;
}

/* `bit` has one bit set in each lane. */
SX_INLINE SxVec sx_vec_has_bit(SxVec v, SxVec bit) { return sx_vec_equal(sx_vec_and(v, bit), bit); }

/* How many lanes are set before the first that is not. */
SX_INLINE size_t sx_vec_leading(SxVec lanes) { return sx_lowest_bit(~sx_vec_bits16(lanes)); }

/* `a` in the lanes that are set, and `b` in the others. */
SX_INLINE SxVec sx_vec_choose(SxVec lanes, SxVec a, SxVec b)
{
    return sx_vec_xor(b, sx_vec_and(lanes, sx_vec_xor(a, b)));
}

/* Whether any byte is 0 or above 7F. */
SX_INLINE bool sx_vec_any_below_one(SxVec a, SxVec b, SxVec c, SxVec d)
{
    SxVec one = sx_vec_splat(1);
    return sx_vec_any(sx_vec_or(sx_vec_or(sx_vec_less_signed(a, one), sx_vec_less_signed(b, one)),
                                sx_vec_or(sx_vec_less_signed(c, one), sx_vec_less_signed(d, one))));
}

/* `count` is even, and at most 62. */
SX_INLINE size_t sx_count_bits_of(const uint64_t *words, size_t count)
{
    size_t total = 0;
    for (size_t k = 0; k < count; k++)
        total += sx_count_bits(words[k]);
    return total;
}

/* One bit for each lane, the first lane lowest. */
SX_INLINE uint32_t sx_vec_bits32(SxVec a, SxVec b)
{
    return sx_vec_bits16(a) | sx_vec_bits16(b) << 16;
}

SX_INLINE uint64_t sx_vec_bits64(SxVec a, SxVec b, SxVec c, SxVec d)
{
    return sx_vec_bits32(a, b) | (uint64_t)sx_vec_bits32(c, d) << 32;
}

#endif

/* The lanes from `low` to `high`, both included. */
SX_INLINE SxVec sx_vec_between(SxVec v, uint8_t low, uint8_t high)
{
    return sx_vec_at_most(sx_vec_subtract(v, sx_vec_splat(low)),
                          sx_vec_splat((uint8_t)(high - low)));
}

#endif
