/* Between the machine's CESU-8 and UTF-8, UTF-16 and Windows' code pages.
 *
 * A converter writes at `to` and returns the end of what it wrote, or NULL for input that is not
 * valid. Its comment gives the room that it needs. */
#ifndef SX_ENCODINGS_H
#define SX_ENCODINGS_H

#include "base/text.h"

/* Whether the bytes are UTF-8 from U+0001 to U+FFFF, and so CESU-8 as they stand. */
bool sx_is_plain_utf8(SxText bytes);

/* True only if the code page has every character. It gives up on half of a surrogate pair. */
bool sx_surely_mappable(SxText text, const SxCodePage *page);

uint8_t *sx_from_utf8(uint8_t *to, SxText bytes); /* 3/2 of the bytes */

/* From `count` code points of 1, 2 or 4 bytes each. 3/2 of their bytes, or twice for width 1. */
uint8_t *sx_from_code_points(uint8_t *to, const void *codes, size_t count, size_t width);

/* Joins surrogate pairs; a lone half becomes U+FFFD. As many bytes as the text. */
uint8_t *sx_to_utf8(uint8_t *to, SxText text);

/* A NULL code page means UTF-16LE. */
uint8_t *sx_decode(uint8_t *to, SxText bytes, const SxCodePage *page); /* 3 times the bytes */
uint8_t *sx_encode(uint8_t *to, SxText text, const SxCodePage *page);  /* twice the bytes */

/* Replaces each unit that the code page lacks by its best fit or "?", and in UTF-8 half a surrogate
 * pair by U+FFFD. 3/2 of the bytes. */
uint8_t *sx_best_fit(uint8_t *to, SxText text, const SxCodePage *page);

/* Between a GUID's bytes in memory and a UUID's, whose first three groups are big-endian. */
SX_INLINE void sx_swap_guid(uint8_t *SX_RESTRICT to, const uint8_t *from)
{
    static const uint8_t order[16] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t k = 0; k < 16; k++)
        to[k] = from[order[k]];
}

typedef struct {
    bool mappable;
    size_t bytes;   /* of the whole text, encoded */
    size_t fitting; /* bytes of CESU-8 in the whole characters that encode within the length */
} SxEncodedSize;

SxEncodedSize sx_encoded_size(SxText text, const SxCodePage *page, size_t length);

#endif
