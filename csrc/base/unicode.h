/* Case mapping and SSIS's text order. tools/unicode_tables.py defines both. */
#ifndef SX_UNICODE_H
#define SX_UNICODE_H

#include "base/text.h"

typedef enum { SX_AS_IS, SX_UPPER, SX_LOWER } SxCasing;

/* SSIS's ComparisonFlags. */
enum {
    SX_IGNORE_CASE = 1,
    SX_IGNORE_ACCENTS = 2,
    SX_IGNORE_SYMBOLS = 4,
    SX_PUNCTUATION_AS_SYMBOLS = 0x1000,
    SX_IGNORE_KANA_TYPE = 0x10000,
    SX_IGNORE_WIDTH = 0x20000,
};

/* Changes the case of ASCII letters and leaves other bytes alone. */
SX_INLINE SxVec sx_vec_cased(SxVec bytes, SxCasing casing)
{
    if (casing == SX_AS_IS)
        return bytes;
    uint8_t first = casing == SX_UPPER ? 'a' : 'A';
    SxVec letters = sx_vec_between(bytes, first, (uint8_t)(first + 25));
    return sx_vec_xor(bytes, sx_vec_and(letters, sx_vec_splat(0x20)));
}

/* Three characters outside ASCII have their other case inside it: dotless i and long s become I
 * and S, and the Kelvin sign becomes k. These are the lanes that may hold one's first byte. */
SX_INLINE SxVec sx_twin_leads(const uint8_t *at)
{
    SxVec bytes = sx_vec_load(at);
    return sx_vec_or(sx_vec_between(bytes, 0xC4, 0xC5), sx_vec_equal(bytes, sx_vec_splat(0xE2)));
}

SX_INLINE bool sx_may_have_twin(const uint8_t *sixteen_bytes)
{
    return sx_vec_any(sx_twin_leads(sixteen_bytes));
}

/* Whether one of those three may stand for a character of this ASCII text. */
SX_INLINE bool sx_has_foreign_twin(SxText text, SxCasing casing)
{
    for (size_t k = 0; k < text.len; k++)
        if (casing == SX_UPPER ? text.ptr[k] == 'I' || text.ptr[k] == 'S' : text.ptr[k] == 'k')
            return true;
    return false;
}

/* Needs room for 3/2 of the text. */
uint8_t *sx_put_cased(uint8_t *to, SxText text, SxCasing casing);

/* Writes over a copy of the text only the characters that are not ASCII. Gives false where one
 * would change its length. */
bool sx_case_in_place(uint8_t *copy, SxText text, SxCasing casing);

/* Negative, zero or positive as `a` comes before, with or after `b`. */
int sx_collate(SxText a, SxText b);

/* Bytes that compare as the text does under `flags`. */
uint8_t *sx_put_sort_key(uint8_t *to, SxText text, unsigned flags);

SX_INLINE size_t sx_sort_key_room(SxText text) { return 8 * text.len + 3; }

#endif
