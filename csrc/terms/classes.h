/* Sorts 64 bytes into the classes that the scanner tells apart. */
#ifndef SX_TERMS_CLASSES_H
#define SX_TERMS_CLASSES_H

#include "base/simd.h"

/* One bit for each byte, the first byte lowest. A rare byte may be part of a letter, so it is also
 * among the letters and the alphanumerics. */
typedef struct {
    uint64_t letters, alnums, spaces, line_feeds, connectors, joiners, rare;
} SxClasses;

SX_INLINE SxVec sx_vec_is(SxVec v, uint8_t byte) { return sx_vec_equal(v, sx_vec_splat(byte)); }
SX_INLINE SxVec sx_vec_is_high(SxVec v) { return sx_vec_less_signed(v, sx_vec_splat(0)); }

SX_INLINE SxVec sx_vec_is_either(SxVec v, uint8_t one, uint8_t other)
{
    return sx_vec_or(sx_vec_is(v, one), sx_vec_is(v, other));
}

SX_INLINE SxVec sx_vec_is_digit(SxVec v) { return sx_vec_between(v, '0', '9'); }
SX_INLINE SxVec sx_vec_is_space(SxVec v) { return sx_vec_is(v, ' '); }
SX_INLINE SxVec sx_vec_is_line_feed(SxVec v) { return sx_vec_is(v, '\n'); }
SX_INLINE SxVec sx_vec_is_connector(SxVec v) { return sx_vec_is_either(v, '-', '_'); }
SX_INLINE SxVec sx_vec_is_joiner(SxVec v) { return sx_vec_is_either(v, '.', '\''); }

/* More than ASCII, a tab or a carriage return. Those two differ in one bit. */
SX_INLINE SxVec sx_vec_is_rare(SxVec v)
{
    return sx_vec_or(sx_vec_is_high(v), sx_vec_is(sx_vec_or(v, sx_vec_splat('\t' ^ '\r')), '\r'));
}

SX_INLINE SxVec sx_vec_is_letter(SxVec v)
{
    return sx_vec_between(sx_vec_or(v, sx_vec_splat(32)), 'a', 'z');
}

/* Adds `bit`, which is 32 or 0, to the ASCII capitals. */
SX_INLINE SxVec sx_vec_lower(SxVec v, uint8_t bit)
{
    return sx_vec_or(v, sx_vec_and(sx_vec_is_letter(v), sx_vec_splat(bit)));
}

#if !defined(SX_PORTABLE) && (defined(__aarch64__) || defined(_M_ARM64))

/* Two masks from the classes of 64 bytes, which are dealt in turn to the four vectors. For each
 * class, `table` has 0x0F if it is in the first mask and 0xF0 if it is in the second. */
SX_INLINE void sx_two_masks(uint8x16x4_t classes, SxVec table, uint64_t *first, uint64_t *second)
{
    SxVec a = vqtbl1q_u8(table, classes.val[0]), b = vqtbl1q_u8(table, classes.val[1]);
    SxVec c = vqtbl1q_u8(table, classes.val[2]), d = vqtbl1q_u8(table, classes.val[3]);
    SxVec odd = sx_vec_splat(0xAA);
    SxVec nibbles = vbslq_u8(sx_vec_splat(0xCC), vbslq_u8(odd, d, c), vbslq_u8(odd, b, a));
    uint16x8_t pairs = vreinterpretq_u16_u8(nibbles);
    uint8x8_t low = vmovn_u16(pairs), high = vshrn_n_u16(pairs, 8);
    *first = vget_lane_u64(vreinterpret_u64_u8(vsli_n_u8(low, high, 4)), 0);
    *second = vget_lane_u64(vreinterpret_u64_u8(vsri_n_u8(high, low, 4)), 0);
}

/* NEON looks bytes up in a table with fewer instructions than it needs to compare them. */
SX_INLINE SxClasses sx_classify(const uint8_t *text)
{
    enum { L = 1, D, S, F, C, J, R }; /* letter, digit, space, feed, connector, joiner, rare */
    static const uint8_t ascii[128] = {
        0, 0, 0, 0, 0, 0, 0, 0, 0, R, F, 0, 0, R, 0, 0, /* 00 */
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, /* 10 */
        S, 0, 0, 0, 0, 0, 0, J, 0, 0, 0, 0, 0, C, J, 0, /* 20 */
        D, D, D, D, D, D, D, D, D, D, 0, 0, 0, 0, 0, 0, /* 30 */
        0, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, /* 40 */
        L, L, L, L, L, L, L, L, L, L, L, 0, 0, 0, 0, C, /* 50 */
        0, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, /* 60 */
        L, L, L, L, L, L, L, L, L, L, L, 0, 0, 0, 0, 0, /* 70 */
    };
    static const uint8_t major[16] = {[L] = 0x0F, [D] = 0x0F, [R] = 0x0F, [S] = 0xF0, [F] = 0xF0};
    static const uint8_t minor[16] = {[L] = 0x0F, [F] = 0x0F, [J] = 0x0F, [C] = 0xF0, [R] = 0xFF};

    uint8x16x4_t bytes = vld4q_u8(text), classes;
    uint8x16x4_t below = vld1q_u8_x4(ascii), above = vld1q_u8_x4(ascii + 64);
    for (size_t k = 0; k < 4; k++) {
        SxVec v = bytes.val[k], found = vqtbx4q_u8(sx_vec_splat(R), below, v);
        classes.val[k] = vqtbx4q_u8(found, above, sx_vec_subtract(v, sx_vec_splat(64)));
    }

    /* Four masks are enough to tell the classes apart. */
    uint64_t alnums, blanks, x, y;
    sx_two_masks(classes, sx_vec_load(major), &alnums, &blanks);
    sx_two_masks(classes, sx_vec_load(minor), &x, &y);
    SxClasses is;
    is.alnums = alnums, is.letters = alnums & x, is.rare = alnums & y;
    is.spaces = blanks & ~x, is.line_feeds = blanks & x;
    is.connectors = y & ~alnums, is.joiners = x & ~(alnums | blanks);
    return is;
}

#else

SX_INLINE SxClasses sx_classify(const uint8_t *text)
{
    SxVec a = sx_vec_load(text), b = sx_vec_load(text + 16);
    SxVec c = sx_vec_load(text + 32), d = sx_vec_load(text + 48);

    SxClasses is;
#define SX_WHERE(test) sx_vec_bits64(test(a), test(b), test(c), test(d))
    is.rare = SX_WHERE(sx_vec_is_rare);
    is.letters = is.rare | SX_WHERE(sx_vec_is_letter);
    is.alnums = is.letters | SX_WHERE(sx_vec_is_digit);
    is.spaces = SX_WHERE(sx_vec_is_space);
    is.line_feeds = SX_WHERE(sx_vec_is_line_feed);
    is.connectors = SX_WHERE(sx_vec_is_connector);
    is.joiners = SX_WHERE(sx_vec_is_joiner);
#undef SX_WHERE
    return is;
}

#endif

#endif
