/* One value for each row of a block, and what is known of them all. */
#ifndef SX_REGISTER_H
#define SX_REGISTER_H

#include "base/decimal.h"
#include "base/text.h"
#include "vm/lookahead.h"
#include "vm/mask.h"

#define SX_UNBOUNDED UINT64_MAX

/* Ways to hold a block that are cheaper to load, test and store than one machine value a row. */
typedef enum {
    SX_NO_FORM,
    SX_OFFSETS, /* texts that follow each other; `values` has a uint32_t offset for each edge */
    SX_EVEN,    /* texts of `len` bytes, each `stride` after the last */
    SX_CODES,   /* `values` has a uint8_t for each row, which picks one of `len` texts at `base` */
    SX_MICROSECONDS, /* `values` has Arrow's int64_t timestamps, from 1753 to 9999 */
    SX_DAYS,         /* `values` has Arrow's int32_t dates, from 1753 to 9999 */
} SxForm;

/* The few rows whose text is not what the offsets say, in order. */
typedef struct {
    size_t count;
    const uint16_t *row;
    const SxText *text;
} SxPatches;

/* All that it points to lasts as long as the block, so one register may copy another's. */
typedef struct {
    SxForm form;
    size_t rows;
    const void *values;
    uintptr_t base; /* where the text at offset 0, or that of row 0, starts */
    size_t len, stride;
    SxPatches patches;
} SxCompact;

/* Every row in use holds a value that is safe to compute with, NULL or not. The bits of a mask mean
 * nothing past those rows. A row frame uses only the fields up to `reach`. */
typedef struct {
    SxValue one; /* the value of a row frame, or of a constant */
    bool has_null;
    bool ascii;    /* no text has a byte above 7F */
    bool constant; /* every row is the same */
    /* No exact number is further from 0 than this, and no text has more bytes; SX_MICROSECONDS run
     * from 0 to this. A decimal or zoned register has its high halves only where this is
     * SX_UNBOUNDED. */
    uint64_t reach;

    bool unchecked;  /* of dates that are only compared: a compact form may hold any count */
    bool mappable;   /* of an input: its own code page has every character */
    bool is_input;   /* nothing else is put here, so others may point to its `data` */
    bool unexpanded; /* `data` is yet to be filled from `compact` */
    /* Unless it is SX_NOWHERE, each row, NULL or not, is as it stands in this column. */
    int32_t column;
    void *data; /* `own`, an input's, or an Arrow buffer */
    void *own;
    int64_t *high;
    SxCompact compact;
    const uint8_t *wide;   /* of decimals: the same values in Arrow's 16 bytes each, or NULL */
    SxText stretch;        /* unless it is empty, holds every text that is not */
    const uint32_t *heads; /* see kernels/text_compare.c; NULL until they are needed */
    SxExtent read[3];      /* of an input: the memory of its validity, its values, and its text */
    SxMask null;           /* empty unless `has_null` */
    union {
        SxMask truth;   /* of a Boolean, which has no `data` */
        SxMask foreign; /* unless `ascii`, the rows whose text may not be */
    };
} SxRegister;

/* Says that nothing is known of where a register's values lie, and that it will hold them itself.
 */
SX_INLINE void sx_forget_layout(SxRegister *reg)
{
    reg->data = reg->own;
    reg->unexpanded = reg->unchecked = reg->mappable = false;
    reg->column = SX_NOWHERE;
    reg->compact.form = SX_NO_FORM;
    reg->stretch.len = 0;
    reg->heads = NULL;
    reg->wide = NULL;
}

SX_INLINE void sx_set_compact(SxRegister *reg, SxCompact compact)
{
    reg->compact = compact;
    reg->unexpanded = true;
}

void sx_expand_now(SxRegister *reg);

/* Fills `data`, if that is still to do. The compact form stays true. */
SX_INLINE void sx_expand(SxRegister *reg)
{
    if (reg->unexpanded)
        sx_expand_now(reg);
}

/* Writes the texts that SX_OFFSETS, SX_EVEN or SX_CODES stands for. */
void sx_write_views(SxText *views, const SxCompact *compact);

/* The bytes of the longest text, or more than 2^31 if any offset is less than the one before. */
uint32_t sx_longest_step(SxLookahead *ahead, const uint32_t *offsets, size_t rows);

/* The reach of `count` integers of a kind. */
uint64_t sx_reach_of_integers(SxLookahead *ahead, const void *values, unsigned kind, size_t count);

/* `bits` is the OR of every value, each with its bits flipped if it is negative. */
SX_INLINE uint64_t sx_reach_of(uint64_t bits) { return bits < INT64_MAX ? bits + 1 : SX_UNBOUNDED; }

/* A row frame's registers. */
SX_INLINE void sx_set_value(SxRegister *reg, unsigned kind, SxValue value, bool ascii)
{
    reg->one = value;
    reg->has_null = false;
    reg->ascii = ascii;
    reg->reach = kind & SX_VIEW ? value.text.len : SX_UNBOUNDED;
    if (kind == SX_DEC && sx_dec_is_small(value.pair) && value.i64 != INT64_MIN)
        reg->reach = sx_magnitude(value.i64);
}

SX_INLINE void sx_set_null(SxRegister *reg, unsigned kind)
{
    sx_set_value(reg, kind,
                 kind & SX_VIEW ? (SxValue){.text = SX_EMPTY} : (SxValue){.pair = {0, 0}}, true);
    reg->has_null = true;
}

SX_INLINE SxValue sx_get_value(const SxRegister *reg, unsigned kind)
{
    if (kind == SX_DEC && reg->reach != SX_UNBOUNDED)
        return (SxValue){.pair = sx_dec(reg->one.i64)};
    return reg->one;
}

#endif
