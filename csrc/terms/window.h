/* Cuts 64 bytes of plain ASCII into tokens with bit masks. Whatever needs a second look is left to
 * the scanner's general rules, which this must agree with. */
#ifndef SX_TERMS_WINDOW_H
#define SX_TERMS_WINDOW_H

#include "base/simd.h"

#define SX_WINDOW 64

/* One bit for each byte of the window, the first byte lowest. */
typedef struct {
    uint64_t starts; /* the first byte of each token */
    uint64_t lasts;  /* the last byte of each token that is settled; may have fewer bits */
    uint64_t words;  /* the bytes of words; any other token is a mark of one byte */
    uint64_t spaced; /* the bytes that follow a blank */
    bool stopped;    /* the general rules must take the next token */
} SxWindow;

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

/* Quicker than memcpy for a word. Both ends must have room for fifteen bytes more. */
SX_INLINE void sx_copy_padded(uint8_t *to, const uint8_t *text, size_t size)
{
    for (size_t at = 0; at < size; at += 16)
        sx_vec_store(to + at, sx_vec_load(text + sx_scalar(at)));
}

/* The same, in lower case if asked. Returns true only if the text was ASCII, though not always. */
SX_INLINE bool sx_copy_ascii(uint8_t *to, const uint8_t *text, size_t size, bool fold_case)
{
    SxVec seen = sx_vec_splat(0);
    for (size_t at = 0; at < size; at += 16) {
        SxVec v = sx_vec_load(text + at);
        sx_vec_store(to + at, sx_vec_lower(v, fold_case ? 32 : 0));
        seen = sx_vec_or(seen, v);
    }
    return !sx_vec_any(sx_vec_is_high(seen));
}

/* `text` is where a token has just ended. Copies the window to `keys`, in lower case if asked. */
SX_INLINE SxWindow sx_cut_window(const uint8_t *text, uint8_t *keys, bool fold_case)
{
    SxVec a = sx_vec_load(text), b = sx_vec_load(text + 16);
    SxVec c = sx_vec_load(text + 32), d = sx_vec_load(text + 48);
    uint8_t bit = fold_case ? 32 : 0;
    sx_vec_store(keys, sx_vec_lower(a, bit));
    sx_vec_store(keys + 16, sx_vec_lower(b, bit));
    sx_vec_store(keys + 32, sx_vec_lower(c, bit));
    sx_vec_store(keys + 48, sx_vec_lower(d, bit));

#define SX_WHERE(test) sx_vec_bits64(test(a), test(b), test(c), test(d))
    uint64_t unsure = SX_WHERE(sx_vec_is_rare);
    uint64_t letters = SX_WHERE(sx_vec_is_letter) | unsure; /* a rare byte may be part of one */
    uint64_t alnums = letters | SX_WHERE(sx_vec_is_digit);
    uint64_t spaces = SX_WHERE(sx_vec_is_space);
    uint64_t line_feeds = SX_WHERE(sx_vec_is_line_feed);
    uint64_t connectors = SX_WHERE(sx_vec_is_connector);
    uint64_t joiners = SX_WHERE(sx_vec_is_joiner);
#undef SX_WHERE

    uint64_t by_letter = connectors & (letters << 1 | letters >> 1);
    uint64_t words = alnums | (by_letter & alnums << 1 & alnums >> 1);
    uint64_t blanks = spaces | line_feeds;
    uint64_t marks = ~(words | blanks);

    unsure |= by_letter & ~words;                        /* a connector that may dangle */
    unsure |= joiners & alnums << 1 & letters >> 1;      /* an acronym or an ending */
    unsure |= ((line_feeds << 1) + spaces) & line_feeds; /* an empty line */

    /* A token is settled when the byte after it is sure. The window's last byte never is. */
    uint64_t settled = (((uint64_t)1 << sx_lowest_bit(unsure | (uint64_t)1 << 63)) - 1) >> 1;
    SxWindow window = {(words & ~(words << 1)) | marks, ((words & ~(words >> 1)) | marks) & settled,
                       words, blanks << 1, false};
    window.stopped = unsure || !window.lasts;
    return window;
}

/* One bit for each of the first sixteen bytes of a token, which must all be readable. */
typedef struct {
    uint32_t capitals, small, digits, connectors;
} SxSurvey;

SX_INLINE SxSurvey sx_survey(const uint8_t *text, size_t size)
{
    SxVec v = sx_vec_load(text);
    uint32_t inside = (1u << (size < 16 ? size : 16)) - 1;
    uint64_t bits = sx_vec_bits64(sx_vec_between(v, 'A', 'Z'), sx_vec_between(v, 'a', 'z'),
                                  sx_vec_is_digit(v), sx_vec_is_connector(v));
    SxSurvey survey = {(uint32_t)bits & inside, (uint32_t)(bits >> 16) & inside,
                       (uint32_t)(bits >> 32) & inside, (uint32_t)(bits >> 48) & inside};
    return survey;
}

#endif
