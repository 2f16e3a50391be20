/* Finds Markdown's link targets and code. */
#ifndef SX_TERMS_MARKUP_MARKDOWN_H
#define SX_TERMS_MARKUP_MARKDOWN_H

#include "terms/markup/common.h"

/* `at` is the ] of [text](target "title"). A target has no blank, and its parentheses pair up. */
SX_INLINE SxMarkup sx_link_target(const uint8_t *at)
{
    const uint8_t *end = at + 2;
    if (at[1] != '(')
        return sx_plain_until(at + 1);
    bool is_nested = false;
    for (; *end > ' ' && *end != ']' && *end != (is_nested ? '(' : ')'); end++)
        is_nested ^= *end == '(' || *end == ')';
    if (sx_after(end, " \"")) {
        for (end += 2; *end >= ' ' && *end != ']' && *end != '"';)
            end++;
        if (*end++ != '"')
            return sx_plain_until(at + 1);
    }
    return *end == ')' && !is_nested ? sx_markup(at + 1, end + 1, SX_AS_SEAM)
                                     : sx_plain_until(at + 1);
}

/* How many times the byte at `at`, which is not NUL, stands in a row. */
SX_INLINE size_t sx_run_length(const uint8_t *at)
{
    size_t length = 1;
    while (at[length] == *at)
        length++;
    return length;
}

/* Three backticks or more are closed by the next such; one or two by as many on the same line. */
SX_INLINE SxMarkup sx_code(const SxCleaner *cleaner, const uint8_t *at)
{
    size_t opening = sx_run_length(at);
    bool is_fence = opening >= 3;
    if (!is_fence && at > cleaner->start && sx_is_alnum(at[-1])) /* typed for an apostrophe */
        return sx_plain_until(at + opening);
    for (const uint8_t *end = at + opening; end < cleaner->end && (is_fence || *end != '\n');) {
        size_t closing = *end == '`' ? sx_run_length(end) : 0;
        end += closing ? closing : 1;
        if (is_fence ? closing >= 3 : closing == opening)
            return sx_markup(at, end, is_fence ? SX_AS_BREAK : SX_AS_NAME);
    }
    return sx_plain_until(at + opening);
}

/* Just three tildes that open a line. More of them are usually a rule under a heading. */
SX_INLINE bool sx_is_tilde_fence(const SxCleaner *cleaner, const uint8_t *at)
{
    return (at == cleaner->start || at[-1] == '\n') && sx_after(at, "~~~") && at[3] != '~';
}

SX_INLINE SxMarkup sx_tilde_fence(const SxCleaner *cleaner, const uint8_t *at)
{
    if (sx_is_tilde_fence(cleaner, at))
        for (const uint8_t *end = at + 3; end < cleaner->end; end++)
            if (sx_is_tilde_fence(cleaner, end))
                return sx_markup(at, end + 3, SX_AS_BREAK);
    return sx_plain_until(at + 1);
}

#endif
