/* A libFuzzer target for the routines that read numbers, dates and text.
 *
 * The first byte picks a locale and the second a type; the rest is the text. Every buffer has
 * exactly the size that its contract promises, so AddressSanitizer sees any step beyond. */
#undef NDEBUG

#include "base/date_text.h"
#include "base/encodings.h"
#include "base/search.h"
#include "base/unicode.h"

#include <assert.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PADDED(literal) {(const uint8_t[sizeof(literal) + SX_PADDING]){literal}, sizeof(literal) - 1}
#define LOCALE(date, time, am, pm, decimal, group, currency)                                       \
    {PADDED(date),    PADDED(time),  PADDED(am),      PADDED(pm),                                  \
     PADDED(decimal), PADDED(group), PADDED(currency)}

static const SxLocale locales[] = {
    LOCALE("M/d/yyyy", "h:mm:ss tt", "AM", "PM", ".", ",", "$"),
    LOCALE("dd.MM.yyyy", "HH:mm:ss", "", "", ",", ".", ""),
    LOCALE("d. M. yyyy.", "H.mm.ss", "dop.", "odp.", ",", " ", "kr"),
    LOCALE("yyyy-MM-dd", "tt h:mm:ss", "\xEC\x98\xA4", "\xED\x9B\x84", "\xD9\xAB", "'", ""),
};

#define EXACT(name, places, high, low)                                                             \
    {.id = SX_DT_##name, .scale = places, .wide_least = {~(low), ~(high)}, .wide_most = {low, high}}

static const SxType exact_types[] = {
    EXACT(I1, 0, 0, UINT64_C(127)),
    EXACT(CY, 4, 0, (uint64_t)INT64_MAX),
    EXACT(DECIMAL, 28, INT64_C(0xFFFFFFFF), UINT64_MAX),
    EXACT(NUMERIC, 0, INT64_C(1) << 61, UINT64_MAX),
    EXACT(NUMERIC, 38, INT64_C(1) << 61, UINT64_MAX),
};

static const SxType temporal_types[] = {
    {.id = SX_DT_DATE, .kind = SX_TIME},
    {.id = SX_DT_DBTIME2, .kind = SX_TIME, .scale = 7},
    {.id = SX_DT_DBTIMESTAMP, .kind = SX_TIME, .scale = 3},
    {.id = SX_DT_DBTIMESTAMP2, .kind = SX_TIME, .scale = 7},
    {.id = SX_DT_DBTIMESTAMPOFFSET, .kind = SX_ZONED, .scale = 7},
    {.id = SX_DT_FILETIME, .kind = SX_TIME, .scale = 3},
};

static uint8_t *held[32];
static size_t held_count;

/* Padded room that lasts for one input. Digits in it would mislead a reader that looked there. */
static uint8_t *room(size_t size)
{
    assert(held_count < COUNT(held));
    return held[held_count++] = memset(malloc(size + SX_PADDING), '7', size + SX_PADDING);
}

static SxText between(const uint8_t *start, const uint8_t *end)
{
    return (SxText){start, (size_t)(end - start)};
}

static SxText copy_of(SxText text)
{
    return (SxText){memcpy(room(text.len), text.ptr, text.len), text.len};
}

/* What is read strictly is read the same by a cast, and survives being written. */
static void check_exact(SxText text, const SxLocale *locale, const SxType *type)
{
    SxDec cast, again;
    SxFault fault = sx_read_exact(text, locale, SX_AS_CAST, type, &cast);
    for (SxReading strictly = SX_STRICT; strictly <= SX_STRICT_WITHOUT_LOCALE; strictly++)
        if (!sx_read_exact(text, locale, strictly, type, &again))
            assert(!fault && !memcmp(&cast, &again, sizeof cast));
    if (fault)
        return;
    uint8_t *to = room(SX_NUMBER_ROOM);
    uint8_t *end = sx_put_dec(to, cast, type->scale, type->id == SX_DT_NUMERIC, locale->decimal);
    assert(!sx_read_exact(between(to, end), locale, SX_STRICT, type, &again));
    assert(!memcmp(&cast, &again, sizeof cast));
}

/* The C library is the oracle for plain decimal text. */
static void check_real(SxText text, const SxLocale *locale, const SxType *type)
{
    double cast, strict;
    uint8_t truth;
    SxFault fault = sx_read_real(text, locale, SX_AS_CAST, type, &cast);
    if (!sx_read_real(text, locale, SX_STRICT, type, &strict))
        assert(!fault && cast == strict);
    if (!fault) {
        assert(!sx_read_truth(text, locale, SX_AS_CAST, &truth) && (truth || cast == 0));
        sx_put_real(room(SX_NUMBER_ROOM), cast, sx_shown_digits(type), locale->decimal);
    }
    char *plain = memcpy(room(text.len), text.ptr, text.len), *end;
    plain[text.len] = 0;
    double expected = sx_real_as(strtod(plain, &end), type);
    if (locale == locales && text.len && strspn(plain, "0123456789.eE+-") == text.len && !*end)
        assert(sx_is_finite(expected) ? !fault && cast == expected : fault == SX_CAST_OVERFLOW);
}

static void check_moment(SxText text, const SxLocale *locale, SxReading reading, const SxType *type)
{
    SxMoment read, again;
    if (sx_read_moment(text, locale, reading, type, &read))
        return;
    assert(read.ticks >= 0 && read.ticks < SX_END_OF_TIME);
    uint8_t *to = room(sx_moment_room(locale));
    uint8_t *end = sx_put_moment(to, read.ticks - read.offset * SX_MINUTE, read.offset, type, locale);
    assert(!sx_read_moment(between(to, end), locale, SX_AS_CAST, type, &again));
    int64_t unit = type->scale == 7 ? 1 : SX_SECOND;
    assert(again.ticks / unit == read.ticks / unit && again.offset == read.offset);
}

/* The text as the machine holds it, or no pointer if the bytes are not UTF-8. */
static SxText check_encodings(SxText bytes)
{
    uint8_t *to = room(bytes.len * 3 / 2), *end = sx_from_utf8(to, bytes);
    bool as_it_is = end == to + bytes.len && !memchr(bytes.ptr, 0, bytes.len);
    assert(sx_is_plain_utf8(bytes) == as_it_is);
    sx_decode(room(3 * bytes.len), bytes, NULL);
    if (!end)
        return (SxText){NULL, 0};
    SxText text = copy_of(between(to, end));
    uint8_t *back = room(text.len), *wide = room(2 * text.len);
    assert(sx_to_utf8(back, text) == back + bytes.len && !memcmp(back, bytes.ptr, bytes.len));
    assert(sx_encode(wide, text, NULL) == wide + 2 * sx_count_units(text));
    return text;
}

static SxText sort_key(SxText text)
{
    uint8_t *to = room(sx_sort_key_room(text));
    return between(to, sx_put_sort_key(to, text, 0));
}

static void check_order(SxText a, SxText b)
{
    SxText x = sort_key(a), y = sort_key(b);
    int by_key = memcmp(x.ptr, y.ptr, sx_min(x.len, y.len));
    by_key = by_key ? by_key : (x.len > y.len) - (x.len < y.len);
    int order = sx_collate(a, b);
    assert((order < 0) == (by_key < 0) && (order == 0) == (by_key == 0));
}

static void check_search(SxText text, SxText needle, bool overlapping)
{
    SxArena arena = {.limit = SIZE_MAX};
    SxSearch search;
    assert(!sx_search_start(&search, text, needle, overlapping, &arena));
    for (size_t at = 0; at + needle.len <= text.len; at++) {
        if (!memcmp(text.ptr + at, needle.ptr, needle.len)) {
            assert(sx_search_next(&search) == at);
            at += overlapping ? 0 : needle.len - 1;
        }
    }
    assert(sx_search_next(&search) == SX_NOT_FOUND);
    sx_arena_reset(&arena, 0);
}

static void check_text(SxText text, size_t units)
{
    uint8_t *to = room(text.len * 3 / 2);
    SxText cased = between(to, sx_put_cased(to, text, units % 2 ? SX_UPPER : SX_LOWER));
    assert(sx_count_units(cased) == sx_count_units(text));

    SxText head = copy_of((SxText){text.ptr, sx_bytes_of_units(text, units)});
    assert(sx_count_units(head) == sx_min(units, sx_count_units(text)));
    check_order(head, sx_text_from(text, head.len));
    if (head.len)
        check_search(text, head, units % 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    const SxLocale *locale = &locales[data[0] % COUNT(locales)];
    size_t choice = data[1];
    SxText text = check_encodings((SxText){data + 2, size - 2});
    if (text.ptr) {
        check_exact(text, locale, &exact_types[choice % COUNT(exact_types)]);
        check_real(text, locale, &(SxType){.id = choice % 2 ? SX_DT_R4 : SX_DT_R8});
        check_moment(text, locale, (SxReading)(data[0] / COUNT(locales) % 3),
                     &temporal_types[choice % COUNT(temporal_types)]);
        check_text(text, choice);
    }
    while (held_count)
        free(held[--held_count]);
    return 0;
}
