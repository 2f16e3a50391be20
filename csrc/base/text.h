/* Stepping through, copying and comparing padded CESU-8 text. */
#ifndef SX_TEXT_H
#define SX_TEXT_H

#include "base/simd.h"
#include "base/values.h"

#define SX_HIGH_BITS 0x8080808080808080u

extern const uint8_t sx_zeros[SX_PADDING];
#define SX_EMPTY ((SxText){sx_zeros, 0})

SX_INLINE size_t sx_min(size_t a, size_t b) { return a < b ? a : b; }
SX_INLINE size_t sx_max(size_t a, size_t b) { return a > b ? a : b; }

/* The lowest `count` bits, for a count below 64. */
SX_INLINE uint64_t sx_low_bits(size_t count) { return ((uint64_t)1 << count) - 1; }

/* A mask of the first `count` bytes of a word, or of all eight. */
SX_INLINE uint64_t sx_first_bytes(size_t count)
{
    return count >= 8 ? UINT64_MAX : sx_low_bits(8 * count);
}

SX_INLINE bool sx_is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }
SX_INLINE bool sx_is_letter(uint8_t byte) { return (uint8_t)((byte | 0x20) - 'a') < 26; }
SX_INLINE bool sx_is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* The value of a hexadecimal digit, or 16. */
SX_INLINE unsigned sx_hex_value(uint8_t byte)
{
    unsigned letter = (uint8_t)((byte | 0x20) - 'a');
    return sx_is_digit(byte) ? (unsigned)(byte - '0') : letter < 6 ? letter + 10 : 16;
}

/* Reads the unit at *at and steps over it. */
SX_INLINE uint16_t sx_next_unit(const uint8_t **at)
{
    const uint8_t *p = *at;
    if (p[0] < 0x80) {
        *at += 1;
        return p[0];
    }
    if (p[0] < 0xE0) {
        *at += 2;
        return (uint16_t)((p[0] & 0x1F) << 6 | (p[1] & 0x3F));
    }
    *at += 3;
    return (uint16_t)(p[0] << 12 | (p[1] & 0x3F) << 6 | (p[2] & 0x3F));
}

/* Like every writer here, returns the end of what it wrote. */
SX_INLINE uint8_t *sx_put_unit(uint8_t *to, uint16_t unit)
{
    if (unit < 0x80) {
        *to = (uint8_t)unit;
        return to + 1;
    }
    if (unit < 0x800) {
        *to++ = (uint8_t)(0xC0 | unit >> 6);
    } else {
        *to++ = (uint8_t)(0xE0 | unit >> 12);
        *to++ = (uint8_t)(0x80 | (unit >> 6 & 0x3F));
    }
    *to = (uint8_t)(0x80 | (unit & 0x3F));
    return to + 1;
}

SX_INLINE uint8_t *sx_put_code_point(uint8_t *to, uint32_t code)
{
    if (code < 0x10000)
        return sx_put_unit(to, (uint16_t)code);
    to = sx_put_unit(to, (uint16_t)(0xD7C0 + (code >> 10)));
    return sx_put_unit(to, (uint16_t)(0xDC00 | (code & 0x3FF)));
}

/* Copies padded text to padded room. */
SX_INLINE uint8_t *sx_put_text(uint8_t *to, SxText text)
{
    SxVec first = sx_vec_load(text.ptr), second = sx_vec_load(text.ptr + 16);
    sx_vec_store(to, first);
    sx_vec_store(to + 16, second);
    if (SX_UNLIKELY(text.len > 32))
        memcpy(to, text.ptr, text.len);
    return to + text.len;
}

/* One bit for each of the 32 bytes at `at` that equals the byte in `wanted`. */
SX_INLINE uint64_t sx_bytes_equal_to(const uint8_t *at, SxVec wanted)
{
    return sx_vec_bits32(sx_vec_equal(sx_vec_load(at), wanted),
                         sx_vec_equal(sx_vec_load(at + 16), wanted));
}

/* One bit for each of the 32 bytes at `at` that is below `bound` as a signed byte. */
SX_INLINE uint64_t sx_bytes_below(const uint8_t *at, uint8_t bound)
{
    return sx_vec_bits32(sx_vec_less_signed(sx_vec_load(at), sx_vec_splat(bound)),
                         sx_vec_less_signed(sx_vec_load(at + 16), sx_vec_splat(bound)));
}

SX_INLINE bool sx_is_ascii(SxText text)
{
    for (size_t at = 0; at < text.len; at += 32)
        if (sx_bytes_below(text.ptr + at, 0) & sx_low_bits(sx_min(text.len - at, 32)))
            return false;
    return true;
}

SX_INLINE size_t sx_count_units(SxText text)
{
    size_t units = text.len;
    for (size_t at = 0; at < text.len; at += 32) {
        uint64_t continuations = sx_bytes_below(text.ptr + at, 0xC0);
        units -= sx_count_bits(continuations & sx_low_bits(sx_min(text.len - at, 32)));
    }
    return units;
}

size_t sx_bytes_of_units_slowly(SxText text, size_t units);

/* The bytes that the first `units` units take, or all if there are fewer. */
SX_INLINE size_t sx_bytes_of_units(SxText text, size_t units)
{
    size_t bytes = sx_min(units, text.len);
    if (SX_LIKELY(units >= text.len ||
                  (units <= 32 && !(sx_bytes_below(text.ptr, 0) & sx_low_bits(units)))))
        return bytes;
    return sx_bytes_of_units_slowly(text, units);
}

SX_INLINE bool sx_same_bytes(const uint8_t *a, const uint8_t *b, size_t len)
{
    if ((sx_load64(a) ^ sx_load64(b)) & sx_first_bytes(len))
        return false;
    return len <= 8 || memcmp(a, b, len) == 0;
}

SX_INLINE bool sx_same_text(SxText a, SxText b)
{
    return a.len == b.len && sx_same_bytes(a.ptr, b.ptr, a.len);
}

SX_INLINE SxText sx_text_from(SxText text, size_t start)
{
    return (SxText){text.ptr + start, text.len - start};
}

/* A string column's value ends at its first U+0000; a BLOB's does not. Gives whether that lost
 * anything but more U+0000. */
SX_INLINE bool sx_end_at_zero(SxText *text, const SxType *type)
{
    size_t len = text->len;
    if (type->id != SX_DT_WSTR && type->id != SX_DT_STR)
        return false;
    for (size_t at = 0; at < text->len; at += 32) {
        uint64_t zeros = sx_bytes_equal_to(text->ptr + at, sx_vec_splat(0));
        if (zeros)
            text->len = sx_min(len, at + sx_lowest_bit(zeros));
    }
    for (size_t at = text->len; at < len; at++)
        if (text->ptr[at])
            return true;
    return false;
}

/* Steps over `prefix` if the text starts with it, and it is not empty. */
SX_INLINE bool sx_take(SxText *text, SxText prefix)
{
    if (!prefix.len || prefix.len > text->len || !sx_same_bytes(text->ptr, prefix.ptr, prefix.len))
        return false;
    *text = sx_text_from(*text, prefix.len);
    return true;
}

SX_INLINE bool sx_take_byte(SxText *text, uint8_t byte)
{
    if (!text->len || *text->ptr != byte)
        return false;
    *text = sx_text_from(*text, 1);
    return true;
}

/* Steps over `word`, given in lower-case ASCII, if the text starts with it in any case. */
bool sx_take_word(SxText *text, const char *word, size_t len);

/* Without the outer spaces, tabs, line breaks and U+00A0 that conversions ignore. */
SxText sx_without_blanks(SxText text);

#endif
