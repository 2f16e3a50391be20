/* Cuts 64 bytes of plain ASCII into tokens with bit masks. Whatever needs a second look is left to
 * the scanner's general rules, which this must agree with. */
#ifndef SX_TERMS_WINDOW_H
#define SX_TERMS_WINDOW_H

#include "terms/classes.h"

#define SX_WINDOW 64

/* One bit for each byte of the window, the first byte lowest. */
typedef struct {
    uint64_t starts; /* the first byte of each token */
    uint64_t lasts;  /* the last byte of each token that is settled; may have fewer bits */
    uint64_t words;  /* the bytes of words; any other token is a mark of one byte */
    uint64_t spaced; /* the bytes that follow a blank */
    bool stopped;    /* the general rules must take the next token */
} SxWindow;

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
    SxClasses is = sx_classify(text);
    sx_copy_ascii(keys, text, SX_WINDOW, fold_case);
    uint64_t letters = is.letters, alnums = is.alnums, unsure = is.rare;
    uint64_t by_letter = is.connectors & (letters << 1 | letters >> 1);
    uint64_t words = alnums | (by_letter & alnums << 1 & alnums >> 1);
    uint64_t blanks = is.spaces | is.line_feeds;
    uint64_t marks = ~(words | blanks);

    unsure |= by_letter & ~words;                                 /* a connector that may dangle */
    unsure |= is.joiners & alnums << 1 & letters >> 1;            /* an acronym or an ending */
    unsure |= ((is.line_feeds << 1) + is.spaces) & is.line_feeds; /* an empty line */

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
