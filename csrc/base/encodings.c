#include "base/encodings.h"

static bool is_surrogate(uint32_t code) { return code - 0xD800 < 0x800; }

/* The lanes that break the rules, each judged with the two bytes before it. */
SX_INLINE SxVec flaws(const uint8_t *at)
{
    SxVec byte = sx_vec_load(at), back1 = sx_vec_load(at - 1);
    SxVec expected = sx_vec_or(sx_vec_at_most(sx_vec_splat(0xC0), back1),
                               sx_vec_at_most(sx_vec_splat(0xE0), sx_vec_load(at - 2)));
    SxVec continues = sx_vec_less_signed(byte, sx_vec_splat(0xC0));
    SxVec low = sx_vec_less_signed(byte, sx_vec_splat(0xA0));
    /* After E0 a low byte is overlong; after ED a high one is a surrogate. */
    SxVec wrong_lead = sx_vec_xor(sx_vec_splat(0xED), sx_vec_and(low, sx_vec_splat(0x0D)));
    SxVec bad = sx_vec_or(sx_vec_xor(expected, continues), sx_vec_equal(back1, wrong_lead));
    bad = sx_vec_or(bad, sx_vec_between(byte, 0xC0, 0xC1));
    return sx_vec_or(bad, sx_vec_between(byte, 0xF0, 0x00)); /* wraps round to take U+0000 */
}

/* As flaws, where the text has spaces before and after it. */
static SxVec flaws_at_edge(SxText bytes, size_t at)
{
    uint8_t window[2 + 16];
    size_t back = sx_min(at, 2);
    memset(window, ' ', sizeof window);
    memcpy(window + 2 - back, bytes.ptr + at - back, back + sx_min(bytes.len - at, 16));
    return flaws(window + 2);
}

bool sx_is_plain_utf8(SxText bytes)
{
    SxVec bad = flaws_at_edge(bytes, 0);
    size_t at = 16;
    for (; at + 16 <= bytes.len; at += 16)
        bad = sx_vec_or(bad, flaws(bytes.ptr + at));
    if (at <= bytes.len) /* takes in the byte after the last, to catch a character cut short */
        bad = sx_vec_or(bad, flaws_at_edge(bytes, at));
    return !sx_vec_any(bad);
}

bool sx_surely_mappable(SxText text, const SxCodePage *page)
{
    const uint16_t *table = page->bytes_of_unit;
    /* A character that starts with C3 is a letter of Latin-1. */
    SxVec usual = sx_vec_splat(0xC3), spared = sx_vec_splat(page->has_latin_letters ? 0xFF : 0);
    for (size_t at = 0; at < text.len; at += 64) {
        SxVec leads[4];
        for (size_t k = 0; k < 4; k++) {
            SxVec bytes = sx_vec_load(text.ptr + at + 16 * k);
            leads[k] = sx_vec_xor(sx_vec_at_most(sx_vec_splat(0xC0), bytes),
                                  sx_vec_and(sx_vec_equal(bytes, usual), spared));
        }
        uint64_t bits = sx_vec_bits64(leads[0], leads[1], leads[2], leads[3]);
        for (bits &= text.len - at < 64 ? sx_low_bits(text.len - at) : bits; bits;
             bits &= bits - 1) {
            const uint8_t *lead = text.ptr + at + sx_lowest_bit(bits);
            uint16_t unit = sx_next_unit(&lead);
            if (table ? !table[unit] : is_surrogate(unit))
                return false;
        }
    }
    return true;
}

uint8_t *sx_from_utf8(uint8_t *to, SxText bytes)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    for (size_t at = 0; at < bytes.len;) {
        uint32_t code = bytes.ptr[at++];
        if (code >= 0x80) {
            size_t more = 1 + (code >= 0xE0) + (code >= 0xF0);
            if (code < 0xC0 || code >= 0xF8 || more > bytes.len - at)
                return NULL;
            code &= 0x3Fu >> more;
            for (size_t k = 0; k < more; k++) {
                if (!sx_is_continuation(bytes.ptr[at]))
                    return NULL;
                code = code << 6 | (bytes.ptr[at++] & 0x3Fu);
            }
            if (code < least[more] || code > 0x10FFFF || is_surrogate(code))
                return NULL;
        }
        to = sx_put_code_point(to, code);
    }
    return to;
}

uint8_t *sx_from_code_points(uint8_t *to, const void *codes, size_t count, size_t width)
{
    for (size_t k = 0; k < count; k++)
        to = sx_put_code_point(to, width == 1   ? ((const uint8_t *)codes)[k]
                                   : width == 2 ? ((const uint16_t *)codes)[k]
                                                : ((const uint32_t *)codes)[k]);
    return to;
}

/* The next unit, or the character that it and the one after it make. */
static uint32_t next_character(const uint8_t **at, const uint8_t *end)
{
    uint32_t unit = sx_next_unit(at);
    if (unit - 0xD800 < 0x400 && *at < end && (*at)[0] == 0xED && (*at)[1] >= 0xB0)
        return ((unit - 0xD7C0) << 10) + (sx_next_unit(at) & 0x3FFu);
    return unit;
}

static uint8_t *put_utf8(uint8_t *to, uint32_t code)
{
    if (code < 0x10000)
        return sx_put_unit(to, (uint16_t)(is_surrogate(code) ? 0xFFFD : code));
    *to++ = (uint8_t)(0xF0 | code >> 18);
    for (int shift = 12; shift >= 0; shift -= 6)
        *to++ = (uint8_t)(0x80 | (code >> shift & 0x3F));
    return to;
}

uint8_t *sx_to_utf8(uint8_t *to, SxText text)
{
    for (const uint8_t *at = text.ptr, *end = at + text.len; at < end;)
        to = put_utf8(to, next_character(&at, end));
    return to;
}

static uint8_t *put_encoded(uint8_t *to, uint32_t code, const SxCodePage *page)
{
    if (!page->bytes_of_unit)
        return is_surrogate(code) ? NULL : put_utf8(to, code);
    uint16_t bytes = code < 0x10000 ? page->bytes_of_unit[code] : 0;
    if (!bytes && code)
        return NULL;
    if (bytes > 0xFF)
        *to++ = (uint8_t)(bytes >> 8);
    *to = (uint8_t)bytes;
    return to + 1;
}

uint8_t *sx_encode(uint8_t *to, SxText text, const SxCodePage *page)
{
    for (const uint8_t *at = text.ptr, *end = at + text.len; to && at < end;) {
        if (page) {
            to = put_encoded(to, next_character(&at, end), page);
        } else {
            uint16_t unit = sx_next_unit(&at);
            memcpy(to, &unit, 2);
            to += 2;
        }
    }
    return to;
}

uint8_t *sx_decode(uint8_t *to, SxText bytes, const SxCodePage *page)
{
    if (page && !page->unit_of_bytes)
        return sx_from_utf8(to, bytes);
    for (size_t at = 0; at < bytes.len;) {
        unsigned first = bytes.ptr[at++];
        uint16_t unit = page ? page->unit_of_bytes[first] : 0;
        if (!page || (first && !unit)) {
            if (at == bytes.len)
                return NULL;
            unsigned second = bytes.ptr[at++];
            unit =
                page ? page->unit_of_bytes[first << 8 | second] : (uint16_t)(second << 8 | first);
            if (page && !unit)
                return NULL;
        }
        to = sx_put_unit(to, unit);
    }
    return to;
}

uint8_t *sx_best_fit(uint8_t *to, SxText text, const SxCodePage *page)
{
    for (const uint8_t *at = text.ptr, *end = at + text.len; at < end;) {
        if (page->bytes_of_unit) {
            uint16_t unit = sx_next_unit(&at);
            if (unit && !page->bytes_of_unit[unit])
                unit = page->best_fit[unit] ? page->best_fit[unit] : '?';
            to = sx_put_unit(to, unit);
        } else {
            uint32_t code = next_character(&at, end);
            to = sx_put_code_point(to, is_surrogate(code) ? 0xFFFD : code);
        }
    }
    return to;
}

SxEncodedSize sx_encoded_size(SxText text, const SxCodePage *page, size_t length)
{
    if (sx_is_ascii(text)) /* every code page has each of these in one byte */
        return (SxEncodedSize){true, text.len, sx_min(text.len, length)};
    SxEncodedSize size = {true, 0, 0};
    for (const uint8_t *at = text.ptr, *end = at + text.len; at < end;) {
        uint8_t encoded[4], *after = put_encoded(encoded, next_character(&at, end), page);
        if (!after)
            return (SxEncodedSize){false, 0, 0};
        size.bytes += (size_t)(after - encoded);
        if (size.bytes <= length)
            size.fitting = (size_t)(at - text.ptr);
    }
    return size;
}
