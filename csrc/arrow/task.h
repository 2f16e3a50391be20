/* One thread's share of evaluating a program over columns. */
#ifndef SX_TASK_H
#define SX_TASK_H

#include "arrow/output.h"

typedef struct {
    uint64_t row;
    uint32_t step, fault;
} SxFailure;

/* Where one of the program's results goes. */
typedef struct {
    SxOutput output;
    bool keep_truncated; /* a row that was only truncated keeps its value */
    SxFailure *failures; /* in row order; the caller frees them */
    size_t failure_count, failure_room;
} SxSink;

/* Zero it, set the first group of fields, and call sx_task_advance until `row` reaches `end`. */
typedef struct {
    const SxProgram *program;
    const SxColumn *columns;
    SxSink *sinks; /* one for each result */
    size_t row, end, block_rows;
    bool stop_at_failure; /* moves `end` up to the block of the first failed row */
    SxClock clock;

    SxFrame *frame;
    SxCursor *cursors;
    size_t next_block_rows;
    bool fetches_ahead, runs_circuit;
} SxTask;

/* Runs for some milliseconds, so that the caller can look for an interrupt. After any status but
 * SX_OK, `row` is the first row of the block at fault. A block that is too large is run again in
 * halves, unless the program has several results. */
SxStatus sx_task_advance(SxTask *task);
void sx_task_free(SxTask *task);

#endif
