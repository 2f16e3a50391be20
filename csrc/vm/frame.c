#include "vm/frame.h"

#include "base/memory.h"

/* Long expressions get shorter blocks, so that their registers stay near this size. */
#define REGISTER_BYTES ((size_t)8 << 20)

/* Hands out parts of one allocation. With no base it only measures. */
typedef struct {
    uint8_t *base;
    size_t used;
} Layout;

static void *part(Layout *layout, size_t count, size_t size)
{
    void *start = layout->base ? layout->base + layout->used : NULL;
    layout->used += (count * size + 15) / 16 * 16;
    return start;
}

static void lay_out(SxFrame *frame, Layout *layout)
{
    const SxProgram *program = frame->program;
    size_t rows = frame->capacity;
    part(layout, 1, sizeof *frame);
    frame->calls = part(layout, program->step_count, sizeof *frame->calls);
    frame->registers = part(layout, program->register_count, sizeof *frame->registers);
    frame->branches = part(layout, program->branch_depth, sizeof *frame->branches);
    frame->identity = part(layout, rows, sizeof *frame->identity);
    frame->clean = part(layout, program->result_count, sizeof *frame->clean);
    frame->fault = part(layout, rows, 1);
    frame->fault_step = part(layout, rows, sizeof *frame->fault_step);
    for (size_t k = 0; k < program->register_count; k++) {
        int64_t *own = part(layout, rows, sizeof(SxValue));
        if (own)
            frame->registers[k] =
                (SxRegister){.column = SX_NOWHERE, .data = own, .own = own, .high = own + rows};
    }
    for (size_t k = 0; k < program->branch_depth; k++) {
        uint16_t *lists = part(layout, 4 * rows, sizeof *lists);
        if (lists)
            frame->branches[k] = (SxBranch){.pending = {0, lists, lists + rows},
                                            .chosen = {0, lists + 2 * rows, lists + 3 * rows}};
    }
}

static void link_calls(SxFrame *frame, SxKernel *const *kernels)
{
    const SxProgram *program = frame->program;
    for (size_t k = 0; k < program->step_count; k++) {
        const SxStep *step = program->steps + k;
        SxCall *call = frame->calls + k;
        *call = (SxCall){
            .kernel = kernels[step->kernel],
            .frame = frame,
            .out = frame->registers + step->out,
            .type = program->types + step->type,
            .argument_type = {program->types + step->argument_type[0],
                              program->types + step->argument_type[1]},
            .option = step->option,
            .argument_count = step->argument_count,
            .target = step->target == SX_NOWHERE ? NULL : frame->calls + step->target,
            .guard = step->guard == SX_NOWHERE ? NULL : frame->calls + step->guard,
        };
        for (int32_t n = 0; n < step->argument_count; n++)
            call->argument[n] = frame->registers + step->argument[n];
    }
}

static void fill_constant(SxFrame *frame, const SxConstant *constant)
{
    SxRegister *reg = frame->registers + constant->reg;
    unsigned kind = frame->program->types[constant->type].kind;
    if (constant->null) {
        sx_set_null(reg, kind);
        sx_all_rows(&reg->null);
    } else {
        sx_set_value(reg, kind, constant->value,
                     kind == SX_TEXT && sx_is_ascii(constant->value.text));
    }
    if (kind & SX_INT && reg->one.i64 != INT64_MIN)
        reg->reach = sx_magnitude(kind == SX_I32 ? reg->one.i32 : reg->one.i64);
    reg->constant = true;
    if (kind != SX_BOOL || reg->one.truth)
        sx_all_rows(kind == SX_BOOL ? &reg->truth : &reg->foreign);
    if (kind & SX_VIEW)
        sx_set_compact(reg, (SxCompact){.form = SX_EVEN,
                                        .rows = frame->capacity,
                                        .base = (uintptr_t)reg->one.text.ptr,
                                        .len = reg->one.text.len});
    if (kind & (SX_VIEW | SX_BOOL))
        return;
    /* Each copy doubles the rows that are filled. */
    size_t width = sx_width(kind), size = frame->capacity * width;
    memcpy(reg->own, &reg->one, width);
    for (size_t filled = width; filled < size; filled *= 2)
        memcpy((uint8_t *)reg->own + filled, reg->own, sx_min(filled, size - filled));
    for (size_t row = 0; kind & SX_PAIR && row < frame->capacity; row++)
        reg->high[row] = reg->one.pair.high;
}

static SxFrame *new_frame(const SxProgram *program, size_t rows, SxKernel *const *kernels)
{
    SxFrame start = {.program = program, .capacity = rows, .arena.limit = program->row_limit};
    Layout layout = {NULL, 0};
    lay_out(&start, &layout);
    SxFrame *frame = sx_calloc(1, layout.used);
    if (!frame)
        return NULL;
    *frame = start;
    lay_out(frame, &(Layout){(uint8_t *)frame, 0});
    link_calls(frame, kernels);
    for (size_t row = 0; row < rows; row++)
        frame->identity[row] = (uint16_t)row;
    for (size_t k = 0; k < program->constant_count; k++)
        fill_constant(frame, program->constants + k);
    return frame;
}

SxFrame *sx_block_frame(const SxProgram *program, size_t rows)
{
    size_t affordable = REGISTER_BYTES / sizeof(SxValue) / program->register_count;
    rows = sx_min(sx_min(rows, SX_MOST_BLOCK_ROWS), sx_max(affordable, 64));
    return new_frame(program, sx_max(rows, 1), sx_block_kernels);
}

SxFrame *sx_row_frame(const SxProgram *program)
{
    SxFrame *frame = new_frame(program, 1, sx_row_kernels);
    if (frame)
        sx_begin_block(frame, 1);
    return frame;
}

void sx_frame_free(SxFrame *frame)
{
    if (frame)
        sx_arena_reset(&frame->arena, 0);
    sx_free(frame);
}

void sx_clear_faults(SxFrame *frame)
{
    if (frame->fault_count) {
        memset(frame->fault, SX_NO_FAULT, frame->capacity);
        sx_no_rows(&frame->faulted);
    }
    frame->fault_count = 0;
}

void sx_begin_block(SxFrame *frame, size_t rows)
{
    sx_clear_faults(frame);
    sx_enter_rows(frame, (SxSelection){rows, frame->identity, frame->identity});
    frame->has_surrogates = frame->program->has_surrogates;
    frame->arena.limit = frame->program->row_limit;
    if (rows > 1)
        frame->arena.limit = sx_min(frame->program->value_limit, SX_BLOCK_TEXT_BYTES);
    sx_arena_reset(&frame->arena, sx_min(frame->arena.limit, SX_BLOCK_TEXT_BYTES) / 2);
}
