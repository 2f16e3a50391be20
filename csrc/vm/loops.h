/* The loops of kernels, which are compiled twice: for blocks, and with SX_ONE_ROW set. */
#ifndef SX_LOOPS_H
#define SX_LOOPS_H

#include "vm/frame.h"

#ifndef SX_ONE_ROW
#define SX_ONE_ROW 0
#endif

enum {
    SX_MOST_ROWS = SX_ONE_ROW ? 1 : SX_MOST_BLOCK_ROWS,
    SX_WORDS = SX_ONE_ROW ? 1 : SX_MASK_WORDS,
};

SX_INLINE size_t sx_rows(const SxCall *call) { return SX_ONE_ROW ? 1 : call->frame->rows.count; }

SX_INLINE size_t sx_start_run(const SxCall *call, size_t start, size_t run)
{
    return SX_ONE_ROW ? 1 : sx_next_run(&call->frame->ahead, start, run, sx_rows(call));
}

#define SX_IN_RUNS(row, run)                                                                       \
    for (size_t row = 0, rows_ = sx_rows(call); row < rows_;)                                      \
        for (size_t end_ = sx_start_run(call, row, run); row < end_; row++)

/* The second is for a loop that does not vectorise. */
#define SX_EACH_ROW(row) SX_IN_RUNS(row, SX_RUN)
#define SX_EACH_SLOW_ROW(row) SX_IN_RUNS(row, SX_SLOW_RUN)

/* As SX_EACH_ROW, for a statement so short that the ends of each run would count: it is written
 * twice, once for whole runs. */
#define SX_FOR_ROWS(row, statement)                                                                \
    do {                                                                                           \
        size_t count_ = sx_rows(call), whole_ = count_ / SX_RUN * SX_RUN;                          \
        for (size_t run_ = 0; run_ < whole_; run_ += SX_RUN) {                                     \
            sx_fetch_some(&call->frame->ahead);                                                    \
            for (size_t k_ = 0; k_ < SX_RUN; k_++) {                                               \
                size_t row = run_ + k_;                                                            \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
        for (size_t row = whole_; row < count_; row++) {                                           \
            if (!SX_ONE_ROW)                                                                       \
                SX_KEEP_SCALAR(row);                                                               \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

#define SX_EACH_WORD(w) for (size_t w = 0; w < SX_WORDS; w++)

#endif
