/* Reads Arrow's format strings. */
#include "arrow/column.h"
#include "base/calendar.h"

#include <stdlib.h>

enum { NUMBERS = SX_EXACT | SX_REAL, TIME_OF_DAY = SX_ANY + 1 };

#define UNIX (SX_UNIX_EPOCH * SX_DAY)

static const struct {
    const char *prefix;
    unsigned kinds; /* those that may be read from it */
    SxFormat format;
} known[] = {
    {"n", SX_ANY | TIME_OF_DAY, {SX_LAYOUT_NULL, 0, 0, 0, 0}},
    {"b", SX_BOOL, {SX_LAYOUT_BITS, 0, 0, 0, 0}},
    {"c", NUMBERS, {SX_LAYOUT_SIGNED, 1, 0, 0, 0}},
    {"s", NUMBERS, {SX_LAYOUT_SIGNED, 2, 0, 0, 0}},
    {"i", NUMBERS, {SX_LAYOUT_SIGNED, 4, 0, 0, 0}},
    {"l", NUMBERS, {SX_LAYOUT_SIGNED, 8, 0, 0, 0}},
    {"C", NUMBERS, {SX_LAYOUT_UNSIGNED, 1, 0, 0, 0}},
    {"S", NUMBERS, {SX_LAYOUT_UNSIGNED, 2, 0, 0, 0}},
    {"I", NUMBERS, {SX_LAYOUT_UNSIGNED, 4, 0, 0, 0}},
    {"L", NUMBERS, {SX_LAYOUT_UNSIGNED, 8, 0, 0, 0}},
    {"f", NUMBERS, {SX_LAYOUT_FLOAT, 4, 0, 0, 0}},
    {"g", NUMBERS, {SX_LAYOUT_FLOAT, 8, 0, 0, 0}},
    {"d:", NUMBERS, {SX_LAYOUT_SIGNED, 16, 0, 0, 0}},
    {"u", SX_TEXT, {SX_LAYOUT_OFFSETS, 4, 0, 0, 0}},
    {"U", SX_TEXT, {SX_LAYOUT_OFFSETS, 8, 0, 0, 0}},
    {"vu", SX_TEXT, {SX_LAYOUT_VIEWS, 16, 0, 0, 0}},
    {"z", SX_BYTES, {SX_LAYOUT_OFFSETS, 4, 0, 0, 0}},
    {"Z", SX_BYTES, {SX_LAYOUT_OFFSETS, 8, 0, 0, 0}},
    {"vz", SX_BYTES, {SX_LAYOUT_VIEWS, 16, 0, 0, 0}},
    {"w:", SX_BYTES, {SX_LAYOUT_FIXED, 0, 0, 0, 0}},
    {"w:8", SX_TEMPORAL, {SX_LAYOUT_EXACT_TIME, 8, 0, 0, 0}},
    {"w:10", SX_ZONED, {SX_LAYOUT_EXACT_TIME, 10, 0, 0, 0}},
    {"tdD", SX_TEMPORAL, {SX_LAYOUT_SIGNED, 4, 0, SX_DAY, UNIX}},
    {"tdm", SX_TEMPORAL, {SX_LAYOUT_SIGNED, 8, 0, SX_MILLISECOND, UNIX}},
    {"tss:", SX_TEMPORAL, {SX_LAYOUT_SIGNED, 8, 0, SX_SECOND, UNIX}},
    {"tsm:", SX_TEMPORAL, {SX_LAYOUT_SIGNED, 8, 0, SX_MILLISECOND, UNIX}},
    {"tsu:", SX_TEMPORAL, {SX_LAYOUT_SIGNED, 8, 0, 10, UNIX}},
    {"tsn:", SX_TEMPORAL, {SX_LAYOUT_SIGNED, 8, 0, 0, UNIX}},
    {"tts", TIME_OF_DAY, {SX_LAYOUT_SIGNED, 4, 0, SX_SECOND, 0}},
    {"ttm", TIME_OF_DAY, {SX_LAYOUT_SIGNED, 4, 0, SX_MILLISECOND, 0}},
    {"ttu", TIME_OF_DAY, {SX_LAYOUT_SIGNED, 8, 0, 10, 0}},
    {"ttn", TIME_OF_DAY, {SX_LAYOUT_SIGNED, 8, 0, 0, 0}},
};

/* "precision,scale" with an optional ",bits". */
static bool read_decimal(SxFormat *format, const char *parameters)
{
    char *rest;
    long scale = strtol(strchr(parameters, ',') + 1, &rest, 10);
    format->scale = (int)scale;
    if (*rest)
        format->width = strtoul(rest + 1, NULL, 10) / 8;
    return labs(scale) <= 76 && format->width <= 16;
}

static bool read_format(SxFormat *format, const char *text, unsigned kind)
{
    for (size_t k = 0; k < sizeof known / sizeof *known; k++) {
        size_t len = strlen(known[k].prefix);
        if (strncmp(text, known[k].prefix, len) != 0 || !(known[k].kinds & kind))
            continue;
        *format = known[k].format;
        if (format->layout == SX_LAYOUT_EXACT_TIME)
            return !text[len];
        if (*text == 'w')
            format->width = strtoul(text + len, NULL, 10);
        /* A time zone follows a timestamp's colon, and only DT_DBTIMESTAMPOFFSET can keep it. */
        return *text == 'd' ? read_decimal(format, text + len)
                            : *text != 't' || !text[len] || kind == SX_ZONED;
    }
    return false;
}

bool sx_describe_column(SxColumn *column, const struct ArrowSchema *schema, const SxType *type)
{
    column->indexes.layout = SX_LAYOUT_NULL;
    if (schema->dictionary) {
        read_format(&column->indexes, schema->format, SX_I64);
        schema = schema->dictionary;
    }
    unsigned kind = sx_is_time_of_day(type) ? TIME_OF_DAY : type->kind;
    return !schema->dictionary && read_format(&column->values, schema->format, kind);
}
