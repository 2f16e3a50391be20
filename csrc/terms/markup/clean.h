/* Takes addresses, HTML and Markdown's link targets and code out of a text, in place.
 * tests/terms/twin.py states the same rules plainly.
 *
 * The text is followed by a NUL, and is readable for sixteen bytes more. Time is linear: a search
 * that fails either stops where the next such search could begin, or cannot fail twice. */
#ifndef SX_TERMS_MARKUP_CLEAN_H
#define SX_TERMS_MARKUP_CLEAN_H

#include "terms/markup/address.h"
#include "terms/markup/html.h"
#include "terms/markup/markdown.h"
#include "terms/window.h"

/* The next byte from `at` that may be a sign of markup, or else a place from `end` on. */
SX_INLINE const uint8_t *sx_next_sign(const uint8_t *at, const uint8_t *end)
{
    for (; at < end; at += 16) {
        SxVec v = sx_vec_load(at);
        SxVec is_joined = sx_vec_less_signed(sx_vec_splat('.'), sx_vec_load(at + 1));
        SxVec signs = sx_vec_or(sx_vec_is_either(v, '<', '&'), sx_vec_is_either(v, '@', ']'));
        signs = sx_vec_or(signs, sx_vec_is_either(v, '`', '~'));
        signs = sx_vec_or(signs, sx_vec_and(sx_vec_is_either(v, '.', ':'), is_joined));
        if (sx_vec_any(signs))
            return at + sx_lowest_bit(sx_vec_bits32(signs, signs));
    }
    return at;
}

SX_OUT_OF_LINE SxMarkup sx_markup_at(SxCleaner *cleaner, const uint8_t *at)
{
    switch (*at) {
    case '<': return sx_html_tag(cleaner, at);
    case '&': return sx_html_entity(at);
    case ']': return sx_link_target(at);
    case '`': return sx_code(cleaner, at);
    case '~': return sx_tilde_fence(cleaner, at);
    default: return sx_address(cleaner, at);
    }
}

/* Returns the new size, which is no greater. */
SX_INLINE size_t sx_clean(uint8_t *text, size_t size)
{
    SxCleaner cleaner = {text, text + size, text, 0};
    uint8_t *to = text;
    for (const uint8_t *at = text; (at = sx_next_sign(at, cleaner.end)) < cleaner.end;) {
        SxMarkup found = sx_markup_at(&cleaner, at);
        if (found.filler) {
            /* A filler is shorter than its markup, so the byte before `kept` is never written. */
            memmove(to, cleaner.kept, (size_t)(found.start - cleaner.kept));
            to += found.start - cleaner.kept;
            for (const char *filler = found.filler; *filler; filler++)
                *to++ = (uint8_t)*filler;
            cleaner.kept = found.end;
        }
        at = found.end;
    }
    if (to != cleaner.kept)
        memmove(to, cleaner.kept, (size_t)(cleaner.end - cleaner.kept));
    return (size_t)(to - text) + (size_t)(cleaner.end - cleaner.kept);
}

#endif
