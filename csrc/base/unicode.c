#include "base/unicode.h"

/* A mapping is held as the distance from the unit, so that pages of the tables repeat. */
typedef struct {
    uint16_t upper, lower;
} SxCase;

typedef struct {
    uint16_t base, second_base;
    uint8_t group, accent, variant;
} SxWeights;

enum { MARK, SKIPPED, SYMBOL };
enum { WIDTH = 1, UPPER = 2, KATAKANA = 4 };

#include "tables/case.inc"
#include "tables/collation.inc"

#define RECORD(table, unit)                                                                        \
    sx_##table##_record[sx_##table##_index[sx_##table##_page[(unit) / 64] * 64 + (unit) % 64]]

SX_INLINE uint16_t cased(uint16_t unit, SxCasing casing)
{
    SxCase mapping = RECORD(case, unit);
    return (uint16_t)(unit + (casing == SX_UPPER ? mapping.upper : mapping.lower));
}

bool sx_case_in_place(uint8_t *copy, SxText text, SxCasing casing)
{
    for (size_t done = 0; done < text.len; done += 32) {
        uint64_t leads =
            sx_bytes_below(text.ptr + done, 0) & ~sx_bytes_below(text.ptr + done, 0xC0);
        for (leads &= sx_low_bits(sx_min(text.len - done, 32)); leads; leads &= leads - 1) {
            size_t start = done + sx_lowest_bit(leads);
            const uint8_t *at = text.ptr + start;
            if (sx_put_unit(copy + start, cased(sx_next_unit(&at), casing)) - copy != at - text.ptr)
                return false;
        }
    }
    return true;
}

uint8_t *sx_put_cased(uint8_t *to, SxText text, SxCasing casing)
{
    for (const uint8_t *at = text.ptr, *end = at + text.len; at < end;) {
        if (*at < 0x80) {
            uint64_t stops = sx_bytes_below(at, 0) | (uint64_t)1 << sx_min((size_t)(end - at), 16);
            sx_vec_store(to, sx_vec_cased(sx_vec_load(at), casing));
            at += sx_lowest_bit(stops);
            to += sx_lowest_bit(stops);
        } else {
            to = sx_put_unit(to, cased(sx_next_unit(&at), casing));
        }
    }
    return to;
}

typedef enum { BASES, ACCENTS, VARIANTS, TIES } Level;

/* Reads one level's weights from a text. */
typedef struct {
    const uint8_t *at, *end;
    unsigned flags;
    uint32_t held; /* the weight of a second letter, still to give */
} Reader;

SX_INLINE Reader reader_of(SxText text, unsigned flags)
{
    return (Reader){text.ptr, text.ptr + text.len, flags, 0};
}

static unsigned accent_with_marks(const Reader *reader, unsigned accent)
{
    for (const uint8_t *at = reader->at; at < reader->end && *at >= 0x80 && accent < 255;) {
        uint16_t unit = sx_next_unit(&at);
        SxWeights next = RECORD(collation, unit);
        if (next.group != MARK)
            break;
        accent += next.accent;
    }
    return accent < 255 ? accent : 255;
}

/* The next weight, or 0 at the end. */
SX_INLINE uint32_t next_weight(Reader *reader, Level level)
{
    unsigned flags = reader->flags;
    uint32_t held = reader->held;
    reader->held = 0;
    while (!held && reader->at < reader->end) {
        uint16_t unit = sx_next_unit(&reader->at);
        if (level == TIES && !flags)
            return unit + 1u;
        SxWeights weights = RECORD(collation, unit);
        unsigned group = weights.group;
        if (group == SKIPPED && (level == TIES || flags & SX_PUNCTUATION_AS_SYMBOLS))
            group = SYMBOL;
        if (group < SYMBOL || (group == SYMBOL && flags & SX_IGNORE_SYMBOLS))
            continue;
        uint32_t first = (uint16_t)(unit + weights.base), second = weights.second_base;
        if (level == ACCENTS) {
            first = 1 + accent_with_marks(reader, second ? 0 : weights.accent);
            reader->held = second ? first : 0;
            return second ? 1u + weights.accent : first;
        }
        if (level == VARIANTS) {
            unsigned ignored = (flags & SX_IGNORE_CASE ? UPPER : 0) |
                               (flags & SX_IGNORE_WIDTH ? WIDTH : 0) |
                               (flags & SX_IGNORE_KANA_TYPE ? KATAKANA : 0);
            first = 1 + (weights.variant & ~ignored);
            reader->held = second ? first : 0;
            return first;
        }
        reader->held = second ? group << 16 | second : 0;
        return group << 16 | first;
    }
    return held;
}

SX_INLINE int compare_level(SxText a, SxText b, Level level)
{
    Reader left = reader_of(a, 0), right = reader_of(b, 0);
    for (;;) {
        uint32_t x = next_weight(&left, level), y = next_weight(&right, level);
        if (x != y || !x)
            return (x > y) - (x < y);
    }
}

int sx_collate(SxText a, SxText b)
{
    if (sx_same_text(a, b))
        return 0;
    int order = compare_level(a, b, BASES);
    for (Level level = ACCENTS; !order; level++)
        order = compare_level(a, b, level);
    return order;
}

/* Writes a weight so that bytes compare as weights do, and none starts with the 0 that ends a
 * level. An ASCII base takes two bytes; an accent or variant mostly one. */
SX_INLINE uint8_t *put_weight(uint8_t *to, uint32_t weight, Level level)
{
    if (level == ACCENTS || level == VARIANTS) {
        *to++ = (uint8_t)(weight < 255 ? weight : 255);
        if (weight >= 255)
            *to++ = (uint8_t)(weight - 255);
        return to;
    }
    bool wide = (uint16_t)weight > 0xFF;
    *to++ = (uint8_t)(1 + 2 * (weight >> 16) + wide);
    if (wide)
        *to++ = (uint8_t)(weight >> 8);
    *to = (uint8_t)weight;
    return to + 1;
}

/* Texts with the same bases have as many accents and variants as each other, so the plain ones
 * with which those levels end can be left off. */
SX_INLINE uint8_t *put_level(uint8_t *to, SxText text, unsigned flags, Level level)
{
    Reader reader = reader_of(text, flags);
    uint8_t *end = to;
    for (uint32_t weight; (weight = next_weight(&reader, level)) != 0;) {
        to = put_weight(to, weight, level);
        end = weight > 1 || level == BASES || level == TIES ? to : end;
    }
    return end;
}

uint8_t *sx_put_sort_key(uint8_t *to, SxText text, unsigned flags)
{
    to = put_level(to, text, flags, BASES);
    *to++ = 0;
    if (!(flags & SX_IGNORE_ACCENTS) && !sx_is_ascii(text))
        to = put_level(to, text, flags, ACCENTS);
    *to++ = 0;
    to = put_level(to, text, flags, VARIANTS);
    *to++ = 0;
    if (flags)
        return put_level(to, text, flags, TIES);
    memcpy(to, text.ptr, text.len); /* CESU-8's bytes are in the order of its units */
    return to + text.len;
}
