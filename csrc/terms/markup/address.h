/* Finds web and mail addresses. */
#ifndef SX_TERMS_MARKUP_ADDRESS_H
#define SX_TERMS_MARKUP_ADDRESS_H

#include "terms/characters.h"
#include "terms/markup/common.h"

/* Whether the two bytes are an accented Latin letter: U+00C0 to U+027F. */
SX_INLINE bool sx_is_latin(const uint8_t *at)
{
    return at[0] >= 0xC3 && at[0] <= 0xC9 && (at[1] & 0xC0) == 0x80;
}

/* A name is a mailbox or a host. */
SX_INLINE bool sx_is_in_name(uint8_t byte)
{
    return sx_is_alnum(byte) || byte == '.' || byte == '-' || byte == '_' || byte == '+';
}

SX_INLINE const uint8_t *sx_name_start(const uint8_t *at, const uint8_t *least)
{
    while (at > least && (sx_is_in_name(at[-1]) || (at - 1 > least && sx_is_latin(at - 2))))
        at -= at[-1] < 0x80 ? 1 : 2;
    return at;
}

/* A mailbox may go on before the name at `name`, over an apostrophe between letters: o'brien. */
SX_INLINE const uint8_t *sx_mailbox_start(const uint8_t *name, const uint8_t *least)
{
    if (name - least >= 2 && name[-1] == '\'' && sx_is_alpha(name[-2]) && sx_is_alpha(*name))
        return sx_name_start(name - 1, least);
    return name;
}

SX_INLINE const uint8_t *sx_name_end(const uint8_t *at)
{
    while (sx_is_in_name(*at) || sx_is_latin(at))
        at += *at < 0x80 ? 1 : 2;
    return at;
}

/* Where an address ends that holds all before `from`. Closing punctuation is the sentence's. */
SX_INLINE const uint8_t *sx_path_end(const uint8_t *from)
{
    const uint8_t *at = from;
    while (*at > ' ' && !sx_is_among(*at, "<>\"`|")) {
        if (*at >= 0x80 && sx_read_character(at).kind < SX_COMBINING)
            break;
        if ((*at == ']' && at[1] == '(') || (*at == '&' && sx_after(at, "&nbsp;")))
            break;
        at += *at < 0x80 ? 1 : sx_read_character(at).size;
    }
    while (at > from && sx_is_among(at[-1], ".,;:!?')]*"))
        at--;
    return at;
}

/* The end of the host whose name runs from `start` to `end`, less closing signs. */
SX_INLINE const uint8_t *sx_host_end(const uint8_t *start, const uint8_t *end)
{
    while (end > start && end[-1] < 0x80 && !sx_is_alnum(end[-1]))
        end--;
    return end;
}

/* Whether a host has a dot, and letters alone after the last: not so in pandas@2.1.4 or bob@noon. */
SX_INLINE bool sx_has_domain(const uint8_t *start, const uint8_t *end)
{
    const uint8_t *at = end;
    while (at > start && sx_is_alpha(at[-1]))
        at--;
    return end - at >= 2 && at - start >= 2 && at[-1] == '.';
}

/* Without a scheme, only these tell a host from README.md, ASP.NET or socket.io. */
SX_INLINE bool sx_is_web_host(const uint8_t *start, const uint8_t *end)
{
    static const char *const domains[] = {".com", ".org", ".edu", ".gov", NULL};
    if (sx_after(start, "www.") && sx_is_alnum(start[4]))
        return true;
    if (end - start > 3 && end[-3] == '.' && sx_is_alpha(end[-2]) && sx_is_alpha(end[-1]))
        end -= 3; /* a country */
    return end - start > 4 && sx_is_one_of(end - 4, end, domains);
}

/* `at` is a period, a colon or an @. */
SX_INLINE SxMarkup sx_address(const SxCleaner *cleaner, const uint8_t *at)
{
    const uint8_t *start = sx_name_start(at, cleaner->kept), *end = sx_name_end(at);
    if (start == end)
        return sx_plain_until(end + 1);

    if (sx_after(end, "://") && sx_is_alnum(end[-1])) {
        const uint8_t *scheme = end;
        while (scheme > start && (sx_is_alnum(scheme[-1]) || scheme[-1] == '+'))
            scheme--;
        return sx_markup(scheme, sx_path_end(end + 3), SX_AS_NAME);
    }
    if (sx_after(start, "mailto:") && sx_is_alnum(end[1]))
        return sx_markup(start, sx_path_end(end + 1), SX_AS_NAME);
    if (*end == '@') {
        const uint8_t *host_end = sx_host_end(end + 1, sx_name_end(end + 1));
        if (sx_has_domain(end + 1, host_end))
            return sx_markup(sx_mailbox_start(start, cleaner->kept), host_end, SX_AS_NAME);
    }
    const uint8_t *host_end = sx_host_end(start, end);
    if (sx_is_web_host(start, host_end)) {
        bool has_path = sx_is_among(*host_end, "/:?#");
        return sx_markup(start, has_path ? sx_path_end(host_end) : host_end, SX_AS_NAME);
    }
    return sx_plain_until(end + (*end == '@' || *end == ':'));
}

#endif
