/* Sixteen running sums of signed bytes, in NEON, SSE2 or plain C. */
#ifndef SX_TERMS_SUMS_H
#define SX_TERMS_SUMS_H

#include "base/simd.h"

#if !defined(SX_PORTABLE) && (defined(__aarch64__) || defined(_M_ARM64))

/* Adds `count` rows of sixteen bytes from `table` to `sums`. */
SX_INLINE void sx_add_rows(int16_t *sums, const int8_t *table, const uint32_t *rows, size_t count)
{
    int16x8_t low = vld1q_s16(sums), high = vld1q_s16(sums + 8);
    for (size_t k = 0; k < count; k++) {
        int8x16_t row = vld1q_s8(table + (size_t)rows[k] * 16);
        low = vaddw_s8(low, vget_low_s8(row));
        high = vaddw_high_s8(high, row);
    }
    vst1q_s16(sums, low);
    vst1q_s16(sums + 8, high);
}

/* A bit for each sum that is at most `margin` below the greatest. */
SX_INLINE uint32_t sx_near_greatest(const int16_t *sums, int16_t margin)
{
    static const uint16_t bits[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    int16x8_t low = vld1q_s16(sums), high = vld1q_s16(sums + 8);
    int16x8_t least = vsubq_s16(vdupq_n_s16(vmaxvq_s16(vmaxq_s16(low, high))), vdupq_n_s16(margin));
    uint16x8_t near = vsliq_n_u16(vcgeq_s16(low, least), vcgeq_s16(high, least), 8);
    return vaddvq_u16(vandq_u16(near, vmulq_n_u16(vld1q_u16(bits), 0x101)));
}

#elif !defined(SX_PORTABLE) && (defined(__SSE2__) || defined(_M_X64))

SX_INLINE void sx_add_rows(int16_t *sums, const int8_t *table, const uint32_t *rows, size_t count)
{
    SxVec low = sx_vec_load(sums), high = sx_vec_load(sums + 8);
    for (size_t k = 0; k < count; k++) {
        SxVec row = sx_vec_load(table + (size_t)rows[k] * 16);
        low = _mm_add_epi16(low, _mm_srai_epi16(_mm_unpacklo_epi8(row, row), 8));
        high = _mm_add_epi16(high, _mm_srai_epi16(_mm_unpackhi_epi8(row, row), 8));
    }
    sx_vec_store(sums, low);
    sx_vec_store(sums + 8, high);
}

SX_INLINE uint32_t sx_near_greatest(const int16_t *sums, int16_t margin)
{
    SxVec low = sx_vec_load(sums), high = sx_vec_load(sums + 8), most = _mm_max_epi16(low, high);
    most = _mm_max_epi16(most, _mm_shuffle_epi32(most, 0x4E));
    most = _mm_max_epi16(most, _mm_shuffle_epi32(most, 0xB1));
    most = _mm_max_epi16(most, _mm_or_si128(_mm_slli_epi32(most, 16), _mm_srli_epi32(most, 16)));
    SxVec far = _mm_sub_epi16(most, _mm_set1_epi16((int16_t)(margin + 1)));
    return sx_vec_bits16(_mm_packs_epi16(_mm_cmpgt_epi16(low, far), _mm_cmpgt_epi16(high, far)));
}

#else

SX_INLINE void sx_add_rows(int16_t *sums, const int8_t *table, const uint32_t *rows, size_t count)
{
    for (size_t k = 0; k < count; k++)
        for (size_t lane = 0; lane < 16; lane++)
            sums[lane] = (int16_t)(sums[lane] + table[(size_t)rows[k] * 16 + lane]);
}

SX_INLINE uint32_t sx_near_greatest(const int16_t *sums, int16_t margin)
{
    int16_t greatest = INT16_MIN;
    uint32_t near = 0;
    for (size_t lane = 0; lane < 16; lane++)
        greatest = sums[lane] > greatest ? sums[lane] : greatest;
    for (size_t lane = 0; lane < 16; lane++)
        near |= (uint32_t)(sums[lane] >= greatest - margin) << lane;
    return near;
}

#endif

/* The index of the greatest sum, and the first of equals. */
SX_INLINE uint8_t sx_greatest(const int16_t *sums)
{
    return (uint8_t)sx_lowest_bit(sx_near_greatest(sums, 0));
}

#endif
