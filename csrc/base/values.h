/* Values, types and locales as the machine holds them. */
#ifndef SX_VALUES_H
#define SX_VALUES_H

#include "base/compiler.h"

/* What stops a whole call. Bad data fails only its row, with an SxFault. */
typedef enum {
    SX_OK,
    SX_JUMP, /* from a control kernel to the interpreter, and no further */
    SX_NO_MEMORY,
    SX_TOO_LARGE,   /* a value or a row passes its limit */
    SX_CORRUPT,     /* an Arrow array points outside itself */
    SX_OUTPUT_FULL, /* 32-bit offsets cannot hold the result */
} SxStatus;

typedef enum {
    SX_NO_FAULT,
#define SX_FAULT(name) SX_##name,
#include "faults.def"
#undef SX_FAULT
} SxFault;

/* Physical kinds. They are bits, so that a kernel can take several. */
enum {
    SX_NONE = 0,
    SX_BOOL = 1,    /* a bit; in one row, a uint8_t */
    SX_I32 = 2,     /* int32_t */
    SX_I64 = 4,     /* int64_t */
    SX_DEC = 8,     /* SxDec, in units of the type's last digit */
    SX_REAL = 16,   /* double; a DT_R4 is one that a float holds exactly */
    SX_TIME = 32,   /* int64_t ticks of 100 ns since 0001-01-01, or since midnight */
    SX_ZONED = 64,  /* ticks in UTC, with the offset in minutes as the high half */
    SX_TEXT = 128,  /* SxText, each UTF-16 unit encoded alone (CESU-8) */
    SX_BYTES = 256, /* SxText; a GUID is its 16 bytes in memory order */

    SX_INT = SX_I32 | SX_I64,
    SX_EXACT = SX_INT | SX_DEC,
    SX_TEMPORAL = SX_TIME | SX_ZONED,
    SX_WIDE = SX_I64 | SX_DEC,
    SX_PAIR = SX_DEC | SX_ZONED,
    SX_VIEW = SX_TEXT | SX_BYTES,
    SX_ANY = 511,
};

typedef enum {
#define SX_TYPE(name, kind) SX_DT_##name,
#include "types.def"
#undef SX_TYPE
} SxTypeId;

/* A view of bytes that something else owns. SX_PADDING more bytes after it may be read, so that
 * kernels can work a vector at a time; what they hold means nothing. */
typedef struct {
    const uint8_t *ptr;
    size_t len;
} SxText;

enum { SX_PADDING = 96 };

/* 128 bits in two's complement. */
typedef struct {
    uint64_t low;
    int64_t high;
} SxDec;

typedef union {
    uint8_t truth;
    int32_t i32;
    int64_t i64;
    double real;
    SxDec pair;
    SxText text;
} SxValue;

/* Each table has 65,536 entries, and 0 where there is no mapping but for U+0000. Two bytes are
 * lead * 256 + trail. `best_fit` is the unit that stands for one that the page lacks. UTF-8 has no
 * tables. */
typedef struct {
    const uint16_t *bytes_of_unit, *unit_of_bytes, *best_fit;
    bool has_latin_letters; /* U+00C0 to U+00FF */
} SxCodePage;

typedef struct {
    SxTypeId id;
    unsigned kind;
    int scale;                   /* digits after the point, of a number or of a second */
    size_t length;               /* SIZE_MAX where there is none */
    int64_t least, most;         /* the range of an exact or temporal type, within int64_t */
    SxDec wide_least, wide_most; /* the whole range of an exact type */
    SxCodePage code_page;
} SxType;

/* The patterns are those of ssisexpr.dtypes.locales. */
typedef struct {
    SxText date_pattern, time_pattern, am, pm, decimal, group, currency;
} SxLocale;

/* How text is read: as a cast does, or strictly, which never rounds or guesses. */
typedef enum { SX_AS_CAST, SX_STRICT, SX_STRICT_WITHOUT_LOCALE } SxReading;

/* The bytes that one value takes in a register, Booleans and the high half of a pair aside. */
SX_INLINE size_t sx_width(unsigned kind)
{
    return kind == SX_I32 ? 4 : kind & SX_VIEW ? sizeof(SxText) : 8;
}

SX_INLINE bool sx_is_time_of_day(const SxType *type)
{
    return type->id == SX_DT_DBTIME || type->id == SX_DT_DBTIME2;
}

#endif
