/* A result going out as the buffers of an Arrow array. The caller owns them all. */
#ifndef SX_OUTPUT_H
#define SX_OUTPUT_H

#include "vm/frame.h"

typedef struct SxOutput SxOutput;

/* Several outputs may fill one array, if each starts at a multiple of eight rows. Each then has
 * its own `data`, and sx_rebase_offsets joins them. */
struct SxOutput {
    uint8_t *validity;
    uint8_t *values; /* bits, values of `width` bytes, or offsets of `width` bytes */
    size_t width;
    bool exact_times; /* in the form of ssisexpr/dtypes/times.py */
    size_t null_count;
    uint8_t *data; /* of text and bytes */
    size_t data_used, data_size;
    /* Makes `data` at least `size` bytes, keeping its contents. `row` rows are written. */
    bool (*grow)(SxOutput *output, size_t size, size_t row);
    void *owner;
};

/* Has the next block compute its result in place, where the machine holds it as Arrow does. The
 * result's register holds nothing else. */
void sx_aim_at_output(const SxOutput *output, SxFrame *frame, size_t first);

/* Writes the frame's result as rows from `first` on. A row is NULL where `null` says so. */
SxStatus sx_store(SxOutput *output, const SxFrame *frame, const uint8_t *null, size_t first);

/* Adds `base` to the end offsets of the rows from `first` up to `end`. */
void sx_rebase_offsets(const SxOutput *output, size_t first, size_t end, size_t base);

#endif
