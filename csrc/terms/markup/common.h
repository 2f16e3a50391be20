/* What the finders of markup share. Each is called at a sign, and says where to go on. */
#ifndef SX_TERMS_MARKUP_COMMON_H
#define SX_TERMS_MARKUP_COMMON_H

#include "base/compiler.h"

/* What is left in place of markup. Each is a boundary, and the tagger tells them apart. */
#define SX_AS_NAME "\x1a"  /* for an address or code, which a sentence uses like a name */
#define SX_AS_SEAM "\x1f"  /* for what a reader does not see, inside a sentence */
#define SX_AS_BREAK "\n\n" /* for what ends a sentence */

typedef struct {
    const uint8_t *start, *end;
    const uint8_t *kept; /* the text from here on is still as it was written */
    unsigned unclosed;   /* a bit for each of SX_ENCLOSURES that has no end in the rest */
} SxCleaner;

/* `filler` replaces the bytes from `start` to `end`. If it is NULL, they are plain text. */
typedef struct {
    const uint8_t *start, *end;
    const char *filler;
} SxMarkup;

SX_INLINE SxMarkup sx_markup(const uint8_t *start, const uint8_t *end, const char *filler)
{
    SxMarkup markup = {start, end, filler};
    return markup;
}

SX_INLINE SxMarkup sx_plain_until(const uint8_t *end) { return sx_markup(end, end, NULL); }

SX_INLINE bool sx_is_alpha(uint8_t byte) { return (uint8_t)((byte | 32) - 'a') < 26; }
SX_INLINE bool sx_is_alnum(uint8_t byte) { return sx_is_alpha(byte) || (uint8_t)(byte - '0') < 10; }

/* With a constant `set` this unrolls into a few comparisons, where strchr is a call. */
SX_INLINE bool sx_is_among(uint8_t byte, const char *set)
{
    bool is_found = false;
    for (size_t k = 0; k < strlen(set); k++)
        is_found |= byte == (uint8_t)set[k];
    return is_found;
}

/* The end of `word`, which is in lower case, if the text has it in any case; or else NULL. */
SX_INLINE const uint8_t *sx_after(const uint8_t *at, const char *word)
{
    for (; *word; word++, at++)
        if ((sx_is_alpha(*at) ? *at | 32 : *at) != *word)
            return NULL;
    return at;
}

/* Whether the text from `start` to `end` is one of `words`, which end with NULL. */
SX_INLINE bool sx_is_one_of(const uint8_t *start, const uint8_t *end, const char *const *words)
{
    while (*words && sx_after(start, *words) != end)
        words++;
    return *words != NULL;
}

#endif
