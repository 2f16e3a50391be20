/* The state of one evaluation: registers that each hold a block of rows, and the rows' faults. */
#ifndef SX_FRAME_H
#define SX_FRAME_H

#include "base/arena.h"
#include "vm/lookahead.h"
#include "vm/register.h"

/* A block of several rows that needs more text than this is run again in halves. */
#define SX_BLOCK_TEXT_BYTES ((size_t)32 << 20)

typedef struct SxFrame SxFrame;
typedef struct SxCall SxCall;
typedef SxStatus SxKernel(const SxCall *call);

/* A step, with its numbers turned into pointers into one frame. */
struct SxCall {
    SxKernel *kernel;
    SxFrame *frame;
    SxRegister *out;
    const SxType *type, *argument_type[2];
    int32_t option, argument_count;
    const SxCall *target, *guard;
    SxRegister *argument[SX_MOST_ARGUMENTS];
};

/* Some of a branch's rows: where each stands in the rows outside the branch, and in the block. */
typedef struct {
    size_t count;
    uint16_t *place, *origin;
} SxSelection;

typedef struct {
    SxSelection outer, pending, chosen;
} SxBranch;

typedef struct {
    int64_t local, utc;
} SxClock;

struct SxFrame {
    const SxProgram *program;
    size_t capacity;
    SxSelection rows; /* what kernels see: inside a branch, only the rows that took it */
    SxCall *calls;
    SxRegister *registers;
    SxBranch *branches;
    uint16_t *identity;
    bool *clean;        /* for each result so far, whether this block gave it no fault */
    size_t fault_count; /* rows of the block with a fault; the caller clears them */
    uint8_t *fault;
    uint32_t *fault_step;
    bool in_output; /* the step writes the output array, which is slow to go over twice */
    /* Where the program's only result is decimals, their place in the output array. Its last step
     * may fill that and leave its register empty. */
    uint8_t *wide_place;
    bool has_surrogates; /* some text may hold one */
    SxClock clock;
    SxArena arena;
    SxMask present; /* as many rows as `rows` has */
    SxMask faulted;
    SxLookahead ahead;
};

SX_INLINE void sx_enter_rows(SxFrame *frame, SxSelection rows)
{
    if (rows.count != frame->rows.count)
        sx_first_rows(&frame->present, rows.count);
    frame->rows = rows;
}

/* The same kernels, compiled for blocks and for exactly one row. */
extern SxKernel *const sx_block_kernels[], *const sx_row_kernels[];

/* Each gives NULL when memory runs out. A block frame may hold fewer rows than asked for. */
SxFrame *sx_block_frame(const SxProgram *program, size_t rows);
SxFrame *sx_row_frame(const SxProgram *program);
void sx_frame_free(SxFrame *frame);

/* Gives up the last block's text. Load the inputs after this, and then run. */
void sx_begin_block(SxFrame *frame, size_t rows);

void sx_clear_faults(SxFrame *frame);

/* Checks what was loaded for an "input" step. */
void sx_check_input(const SxCall *input);

/* Runs the body of one result. Its last step may write to `place`, unless that is NULL. */
SxStatus sx_run_block(SxFrame *frame, const SxResult *result, void *place);

SxStatus sx_run_row(SxFrame *frame);

/* Runs a row up to its first error. Each step that ran gets 1 + its fault in `outcome`. */
SxStatus sx_trace_row(SxFrame *frame, uint8_t *outcome);

/* Readies a row frame for the next row. */
SX_INLINE void sx_end_row(SxFrame *frame)
{
    frame->fault[0] = SX_NO_FAULT;
    sx_arena_reset_again(&frame->arena, 1 << 16);
}

#endif
