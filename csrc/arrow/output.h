/* A result going out as the buffers of an Arrow array. The caller owns them all. */
#ifndef SX_OUTPUT_H
#define SX_OUTPUT_H

#include "arrow/column.h"

typedef struct SxOutput SxOutput;

/* Several outputs may fill one array, if each starts at a multiple of eight rows. Each then has
 * its own `data`, and sx_rebase_offsets joins them. */
struct SxOutput {
    uint8_t *validity;
    uint8_t *values; /* bits, values of `width` bytes, or offsets of `width` bytes */
    size_t width;
    bool exact_times; /* in the form of ssisexpr/dtypes/times.py */
    size_t first_row, null_count;
    /* While every row that is not NULL is that of this column, only `validity` is written. */
    const SxColumn *lender;
    uint8_t *data; /* of text and bytes */
    size_t data_used, data_size;
    /* Makes `data` at least `size` bytes, keeping its contents. `row` rows are written. */
    bool (*grow)(SxOutput *output, size_t size, size_t row);
    void *owner;
};

/* Where a block from row `first` on can be computed in place; or NULL, unless the machine holds the
 * type as Arrow does. */
void *sx_place_in_output(const SxOutput *output, const SxType *type, size_t first);

/* Writes a block as the rows from `first` on. A row is NULL unless it is in `valid`. `columns` are
 * those that the register's `column` counts in. */
SxStatus sx_store(SxOutput *output, SxFrame *frame, const SxResult *result, const SxMask *valid,
                  const SxColumn *columns, size_t first);

/* Copies the rows before `end` from the lender, if there is one, and does without it from then on.
 */
SxStatus sx_stop_borrowing(SxOutput *output, size_t end);

/* Adds `base` to the end offsets of the rows from `first` up to `end`. */
void sx_rebase_offsets(const SxOutput *output, size_t first, size_t end, size_t base);

/* For store.c. `rejoin` turns pairs of surrogates into UTF-8. */
SxStatus sx_store_views(SxLookahead *ahead, SxOutput *output, SxRegister *reg, size_t first,
                        size_t rows, bool rejoin);
SxStatus sx_copy_lent_views(SxOutput *output, size_t end);

#endif
