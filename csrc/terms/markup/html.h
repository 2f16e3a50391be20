/* Finds HTML's tags, comments, scripts, styles and entities. */
#ifndef SX_TERMS_MARKUP_HTML_H
#define SX_TERMS_MARKUP_HTML_H

#include "terms/markup/common.h"

/* What is left out with all that it holds: how it opens, and how its closing begins. */
static const char *const SX_ENCLOSURES[][2] = {
    {"<!--", "--"}, {"<script", "</script"}, {"<style", "</style"}};

/* The end of enclosure number `kind`, looking from `at`; or else NULL. */
SX_INLINE const uint8_t *sx_enclosure_end(SxCleaner *cleaner, const uint8_t *at, unsigned kind)
{
    for (; at < cleaner->end && !(cleaner->unclosed >> kind & 1); at++) {
        const uint8_t *after = sx_after(at, SX_ENCLOSURES[kind][1]);
        if (after && *after == '>')
            return after + 1;
    }
    cleaner->unclosed |= 1u << kind;
    return NULL;
}

SX_INLINE bool sx_is_html_blank(uint8_t byte) { return sx_is_among(byte, " \t\r\n"); }

/* The end of a tag whose name ends at `at`, or else NULL. Two words with no = are prose, as in
 * "if a<b and c>d", unless the tag `is_free`. No tag holds a second <, or an empty line. */
SX_INLINE const uint8_t *sx_tag_end(const uint8_t *at, bool is_free)
{
    size_t words = 0;
    if (!sx_is_html_blank(*at) && *at != '>' && !sx_after(at, "/>"))
        return NULL;
    for (; *at != '>'; at++) {
        if (at[-1] == '=' && (*at == '"' || *at == '\''))
            for (uint8_t quote = *at++; *at != quote && *at != '<' && *at != 0;)
                at++;
        if (*at == '<' || *at == 0 || sx_after(at, "\n\n") || sx_after(at, "\n\r\n"))
            return NULL;
        words += sx_is_html_blank(at[-1]) && !sx_is_html_blank(*at) && *at != '/';
        is_free |= *at == '=';
    }
    return is_free || words <= 1 ? at + 1 : NULL;
}

SX_INLINE SxMarkup sx_html_tag(SxCleaner *cleaner, const uint8_t *at)
{
    static const char *const within_a_sentence[] = {
        "a", "b", "code", "em", "font", "i", "kbd", "span", "strong", "sub", "sup", "u", NULL};
    const uint8_t *name = at + 1 + sx_is_among(at[1], "/!?"), *name_end = name, *end;
    if ((end = sx_after(at, SX_ENCLOSURES[0][0])) && (end = sx_enclosure_end(cleaner, end, 0)))
        return sx_markup(at, end, SX_AS_SEAM);

    while (sx_is_alnum(*name_end) || *name_end == ':' || *name_end == '-')
        name_end++;
    if (!sx_is_alpha(*name) || !(end = sx_tag_end(name_end, at[1] == '!' || at[1] == '?')))
        return sx_plain_until(at + 1);
    for (unsigned kind = 1; kind < sizeof SX_ENCLOSURES / sizeof *SX_ENCLOSURES; kind++)
        if (sx_after(at, SX_ENCLOSURES[kind][0]) == name_end) {
            const uint8_t *closed = sx_enclosure_end(cleaner, end, kind);
            end = closed ? closed : end;
        }
    bool is_inline = sx_is_one_of(name, name_end, within_a_sentence);
    return sx_markup(at, end, is_inline ? SX_AS_SEAM : SX_AS_BREAK);
}

/* An apostrophe stays one, or don&#39;t would leave the words "don" and "t". */
SX_INLINE SxMarkup sx_html_entity(const uint8_t *at)
{
    static const char *const apostrophes[] = {"apos", "rsquo", "#39",    "#039",
                                              "#x27", "#8217", "#x2019", NULL};
    const uint8_t *end = at + 2;
    if (at[1] != '#' && !sx_is_alpha(at[1]))
        return sx_plain_until(at + 1);
    while (sx_is_alnum(*end))
        end++;
    if (end == at + 2 || *end != ';')
        return sx_plain_until(at + 1);
    return sx_markup(at, end + 1, sx_is_one_of(at + 1, end, apostrophes) ? "'" : SX_AS_SEAM);
}

#endif
