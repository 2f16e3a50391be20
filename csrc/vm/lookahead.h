/* Fetching the input of a later block while this one computes.
 *
 * The processor fetches ahead only while a loop reads memory, and drops requests that come in a
 * burst. So the loops of kernels each ask for a few lines now and then. */
#ifndef SX_LOOKAHEAD_H
#define SX_LOOKAHEAD_H

#include "base/compiler.h"

enum { SX_CACHE_LINE = 64, SX_FETCHED_BYTES = 256, SX_MOST_FETCHES = 256, SX_MOST_EXTENTS = 24 };

/* The rows between two fetches, in a loop that vectorises and in one that does not. */
enum { SX_RUN = 64, SX_SLOW_RUN = 32 };

/* The address is an integer, since it may lie past a buffer. */
typedef struct {
    uintptr_t start;
    size_t size;
} SxExtent;

SX_INLINE SxExtent sx_extent(const void *start, size_t size)
{
    return (SxExtent){(uintptr_t)start, size};
}

typedef struct {
    size_t next, count, extent_count;
    SxExtent extents[SX_MOST_EXTENTS];
    struct {
        uint16_t extent, offset;
    } fetches[SX_MOST_FETCHES];
} SxLookahead;

/* Takes from each extent in turn, which memory serves faster than one after another. The last plan
 * serves again, from the new starts, while the extents keep about their sizes. */
void sx_plan_fetches(SxLookahead *ahead, const SxExtent *extents, size_t count);

SX_INLINE void sx_fetch_some(SxLookahead *ahead)
{
    if (ahead->next < ahead->count) {
        size_t k = ahead->next++;
        uintptr_t address =
            ahead->extents[ahead->fetches[k].extent].start + ahead->fetches[k].offset;
        for (size_t at = 0; at < SX_FETCHED_BYTES; at += SX_CACHE_LINE)
            SX_PREFETCH(address + at);
    }
}

/* Where the run of up to `run` rows from `start` ends. It fetches some on the way. */
SX_INLINE size_t sx_next_run(SxLookahead *ahead, size_t start, size_t run, size_t rows)
{
    sx_fetch_some(ahead);
    return start + run < rows ? start + run : rows;
}

/* Copies `rows` values of `width` bytes. With a `step` of 0, `from` holds 64 rows to repeat. */
SX_INLINE void sx_copy_rows(SxLookahead *ahead, uint8_t *SX_RESTRICT to, const uint8_t *from,
                            size_t step, size_t rows, size_t width)
{
    for (; rows >= 64; rows -= 64, to += 64 * width, from += 64 * step) {
        sx_fetch_some(ahead);
        for (size_t at = 0; at < 64 * width; at += 64)
            memcpy(to + at, from + at, 64);
    }
    memcpy(to, from, rows * width);
}

/* total = join(total, value) for each index below `count`, where `total` starts as 0. It keeps 64
 * bytes of partial totals, since with one each step would wait for the step before. */
#define SX_REDUCE(ahead, Type, total, join, index, count, value)                                   \
    do {                                                                                           \
        enum { LANES_ = 64 / sizeof(Type) };                                                       \
        Type lanes_[LANES_] = {0};                                                                 \
        size_t count_ = (count), whole_ = count_ / SX_RUN * SX_RUN;                                \
        for (size_t run_ = 0; run_ < whole_; run_ += SX_RUN) {                                     \
            sx_fetch_some(ahead);                                                                  \
            for (size_t start_ = run_; start_ < run_ + SX_RUN; start_ += LANES_)                   \
                for (size_t lane_ = 0; lane_ < LANES_; lane_++) {                                  \
                    size_t index = start_ + lane_;                                                 \
                    Type next_ = (value);                                                          \
                    lanes_[lane_] = join(lanes_[lane_], next_);                                    \
                }                                                                                  \
        }                                                                                          \
        for (size_t index = whole_; index < count_; index++) {                                     \
            Type next_ = (value);                                                                  \
            total = join(total, next_);                                                            \
        }                                                                                          \
        for (size_t lane_ = 0; whole_ && lane_ < LANES_; lane_++)                                  \
            total = join(total, lanes_[lane_]);                                                    \
    } while (0)

#define SX_OR(a, b) ((a) | (b))
#define SX_SUM(a, b) ((a) + (b))
#define SX_MOST(a, b) ((a) > (b) ? (a) : (b))

#endif
